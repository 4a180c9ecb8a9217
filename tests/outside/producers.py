#!/usr/bin/env python3
"""Compile what other front ends make, and run it on the simulator. Each kernel multiplies four floats by 3.

Needs mlir-opt-22; clang, opt and llvm-link of LLVM 14 and 19; and the Python packages tinygrad and ziglang.
The old libclc and OpenMP's device library are unpacked from Debian's packages, which cannot be installed side by side.
"""

import re
import sys
import tempfile
from pathlib import Path

from common import Failure, command_line, output_of, unpack

IN, OUT = "buffer float[4] 1 2 3 4", "buffer float[4] 3 6 9 12"
PLAIN = f"arg_out: 0 {OUT}\narg_in: 1 {IN}"

ZIG = """
export fn scale(out: [*]addrspace(.global) f32, in: [*]addrspace(.global) const f32) callconv(.kernel) void {
    const id = @workGroupId(0) * @workGroupSize(0) + @workItemId(0);
    out[id] = in[id] * 3;
}"""
MLIR = """
gpu.module @kernels {
  gpu.func @scale(%out: memref<4xf32>, %in: memref<4xf32>) kernel {
    %id = gpu.thread_id x
    %own = memref.load %in[%id] : memref<4xf32>
    %one = arith.constant 1 : i32
    %width = arith.constant 64 : i32
    %other, %valid = gpu.shuffle xor %own, %one, %width : f32
    %back, %still = gpu.shuffle xor %other, %one, %width : f32
    %three = arith.constant 3.0 : f32
    %product = arith.mulf %back, %three : f32
    memref.store %product, %out[%id] : memref<4xf32>
    gpu.return
  }
}"""
OPENMP = """
void scale(float *out, const float *in) {
#pragma omp target teams distribute parallel for is_device_ptr(out, in)
  for (int i = 0; i < 4; i++) out[i] = in[i] * 3;
}"""
OPENCL = """
kernel void scale(global float *out, global const float *in) {
  local float shared[4];
  event_t done = async_work_group_copy(shared, in, get_local_size(0), 0);
  wait_group_events(1, &done);
  out[get_global_id(0)] = fabs(shared[get_local_id(0)]) * 3;
}"""
TINYGRAD = """
from tinygrad import Tensor
from tinygrad.codegen import to_program
from tinygrad.helpers import Target
from tinygrad.renderer.llvmir import AMDLLVMRenderer
from tinygrad.runtime.support import compiler_llvm
compiler_llvm.AMDLLVMCompiler.__init__ = lambda *_: None
compiler_llvm.AMDLLVMCompiler.compile_cached = lambda *_: b""
tree = (Tensor.empty(4, device="NULL").bfloat16() * 3).float().schedule_linear().src[-1].src[0]
program = to_program(tree, AMDLLVMRenderer(Target("AMD", arch="gfx906")))
print(next(part.arg for part in program.src if part.op.name == "SOURCE"))
"""


class Workshop:
    def __init__(self, amdopt: str, folder: Path) -> None:
        self.amdopt, self.folder = amdopt, folder

    def run(self, *command: str | Path) -> str:
        return output_of(*command, cwd=self.folder)

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return name

    def unpack(self, package: str) -> Path:
        unpack(package, self.folder / package)
        return self.folder / package / "usr/lib"

    def passes(self, module: str, arguments: str = PLAIN, flags: tuple[str, ...] = (), items: int = 4) -> None:
        self.run(self.amdopt, "--mcpu=gfx906", "--filetype=obj", *flags, module, "-o", "k.o")
        (name,) = re.findall(r"\.amdhsa_kernel (\S+)", self.run(self.amdopt, "dis", "k.o"))
        test = f"/*!\n[test]\nkernel_name: {name}\nglobal_size: {items}\nlocal_size: {items}\n{arguments}\n!*/\n"
        self.run(self.amdopt, "run", "--object", "k.o", self.write("test.ll", test))


def zig(shop: Workshop) -> None:
    flags = ["-target", "amdgcn-amdhsa", "-mcpu=gfx906", "-OReleaseFast", "-fno-emit-bin", "-femit-llvm-bc=k.bc"]
    shop.run(sys.executable, "-m", "ziglang", "build-obj", *flags, shop.write("k.zig", ZIG))
    shop.passes("k.bc")


def mlir(shop: Workshop) -> None:
    lowering = "gpu.module(convert-gpu-to-rocdl{chipset=gfx906 use-bare-ptr-memref-call-conv},reconcile-unrealized-casts)"
    shop.run("mlir-opt-22", f"--pass-pipeline=builtin.module({lowering})", shop.write("k.mlir", MLIR), "-o", "lowered.mlir")
    shop.passes("lowered.mlir")


def tinygrad(shop: Workshop) -> None:
    shop.passes(shop.write("k.ll", shop.run(sys.executable, "-c", TINYGRAD)), items=1)


def openmp(shop: Workshop) -> None:
    """The first argument is the runtime's own."""
    flags = ["-fopenmp", "--offload-arch=gfx906", "--offload-device-only", "-O2", "-nogpulib", "-emit-llvm", "-c"]
    shop.run("clang-19", *flags, shop.write("k.c", OPENMP), "-o", "own.bc")
    library = shop.unpack("libomp-19-dev") / "llvm-19/lib/libomptarget-amdgpu-gfx906.bc"
    shop.run("llvm-link-19", "own.bc", "--only-needed", "--internalize", library, "-o", "linked.bc")
    shop.run("opt-19", "-passes=lto<O2>", "linked.bc", "-o", "k.bc")
    shop.passes("k.bc", f"arg_in: 0 buffer int[8] repeat 0\narg_out: 1 {OUT}\narg_in: 2 {IN}", items=64)


def older_clangs(shop: Workshop) -> None:
    for version in (14, 19):
        library = shop.unpack(f"libclc-{version}") / "clc"
        shop.passes(shop.write("k.cl", OPENCL), flags=(f"--clang=clang-{version}", f"--libclc={library}"))
        flags = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx906", "-O2", "-nogpulib", "-emit-llvm", "-c"]
        plain = "kernel void k(global float *a, global float *b) { for (int i = 0; i < 4; i++) a[i] = 3 * b[i]; }"
        shop.run(f"clang-{version}", *flags, shop.write("plain.cl", plain), "-o", "k.bc")
        shop.passes("k.bc", items=1)


def main() -> int:
    amdopt, failures = command_line(__doc__).parse_args().amdopt, 0
    for producer in (zig, mlir, tinygrad, openmp, older_clangs):
        with tempfile.TemporaryDirectory() as folder:
            try:
                producer(Workshop(amdopt, Path(folder)))
                print(f"pass {producer.__name__}")
            except Failure as failure:
                print(f"FAIL {producer.__name__}: {failure}")
                failures += 1
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
