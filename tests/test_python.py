"""The installed Python package. Run with: python3 tests/test_python.py"""

import gc
import json
import pickle
import subprocess
import sys
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import amdopt
import numpy as np

DATA = Path(__file__).resolve().parent.parent / "testdata"
SCALE = """define amdgpu_kernel void @scale(ptr addrspace(1) %out, ptr addrspace(1) %in, float %factor) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr float, ptr addrspace(1) %in, i32 %id
  %to = getelementptr float, ptr addrspace(1) %out, i32 %id
  %old = load float, ptr addrspace(1) %from
  %new = fmul float %old, %factor
  store float %new, ptr addrspace(1) %to
  ret void
}"""


def command(*flags, stdin=b""):
    program = Path(sys.executable).with_name("amdopt")
    return subprocess.run([program, *flags], input=stdin, capture_output=True, check=True).stdout


class Compile(unittest.TestCase):
    def test_the_files_are_those_of_the_command(self):
        saved_on_windows = "\ufeff" + SCALE.replace("\n", "\r\n")
        for source in SCALE, SCALE.encode(), bytearray(SCALE.encode()), saved_on_windows, saved_on_windows.encode("utf-16-le"):
            code = amdopt.compile(source, cpu="GFX906")
            for filetype, ours in ("hsaco", code.hsaco), ("obj", code.elf), ("asm", code.assembly.encode()):
                self.assertEqual(ours, command("--mcpu=gfx906", f"--filetype={filetype}", stdin=SCALE.encode()))
        kernels, shader = DATA / "r600/clover.ll", DATA / "shaders/inputs.mlir"
        self.assertEqual(amdopt.compile(kernels, "cypress", loader="clover").clover, command("-mcpu=cypress", "-filetype=clover", kernels))
        code = amdopt.compile({"s.mlir": shader.read_text()}, "latte", loader="gx2")
        self.assertEqual((code.gsh, code.reflection["stage"] in ("vertex", "fragment")), (command("-mcpu=latte", "-filetype=gsh", shader), True))

    def test_the_facts_are_those_of_stats(self):
        for chip, source in ("gfx900", DATA / "gcn/lds.ll"), ("cypress", DATA / "examples/saxpy.ll"):
            stats = json.loads(command(f"--mcpu={chip}", "--filetype=null", "--stats-file=-", source))["kernels"]
            for kernel, expected in zip(amdopt.compile(source, chip).kernels, stats, strict=True):
                facts = {key: value for key, value in vars(kernel).items() if key != "parameters" and value is not None}
                self.assertEqual(facts, {key: value for key, value in expected.items() if value is not None})
        self.assertEqual([(own.offset, own.size) for own in amdopt.compile(SCALE, "fiji").kernels[0].parameters], [(0, 8), (8, 8), (16, 4)])

    def test_errors_have_their_place(self):
        with self.assertRaisesRegex(amdopt.CompileError, "^é.ll:6:10: .*fmull") as caught:
            amdopt.compile(SCALE.replace("fmul", "fmull"), "gfx900", name="é.ll")
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual((error.file, error.line, error.column), ("é.ll", 6, 10))
        self.assertRaisesRegex(amdopt.CompileError, "^k.cl:2:", amdopt.compile, "kernel void k() {\n oops; }", "gfx900", name="k.cl")
        self.assertRaisesRegex(amdopt.CompileError, "^rules:1:", amdopt.compile, SCALE, "gfx900", rules="(")
        self.assertRaises(amdopt.CompileError, amdopt.compile, b"", "gfx900")
        self.assertRaises(amdopt.CompileError, amdopt.load, b"junk")
        self.assertRaisesRegex(ValueError, "did you mean 'cypress'", amdopt.compile, SCALE, "cypres")
        for wrong in {"level": 4}, {"level": 1 << 32}, {"loader": "exe"}, {"name": "a\0b"}:
            self.assertRaises(ValueError, amdopt.compile, SCALE, "gfx900", **wrong)
        self.assertRaises(TypeError, amdopt.compile, 5, "gfx900")
        self.assertRaisesRegex(ValueError, "GCN", lambda: amdopt.compile(DATA / "examples/saxpy.ll", "cypress").hsaco)

    def test_a_warning_is_issued(self):
        with self.assertWarnsRegex(amdopt.CompileWarning, "amdgpu-unheard-of"):
            amdopt.compile(SCALE.replace("%factor) {", '%factor) "amdgpu-unheard-of"="1" {'), "gfx900")

    def test_other_threads_run_meanwhile(self):
        stores = "".join(f"store volatile i32 {index}, ptr addrspace(1) %out\n" for index in range(30_000))
        source, ticks, is_done = SCALE.replace("  ret", stores + "ret").encode(), [], threading.Event()

        def tick():
            while not is_done.wait(0.0005):
                ticks.append(time.monotonic())

        with ThreadPoolExecutor(1) as pool:
            pool.submit(tick)
            start = time.monotonic()
            amdopt.compile(source, "gfx900")
            third = (time.monotonic() - start) / 3
            is_done.set()
        self.assertTrue(any(start + third < moment < start + 2 * third for moment in ticks))


class Launch(unittest.TestCase):
    def setUp(self):
        self.code = amdopt.compile(SCALE, "gfx906", name="scale.ll", line_tables=True)
        self.out, self.values = np.zeros((2, 8), np.float32), np.arange(16, dtype=np.float32)

    def test_arrays_are_written_in_place(self):
        self.values.flags.writeable = False
        for code, factor in (self.code, np.float32(3)), (amdopt.load(self.code.hsaco), np.float32(5).tobytes()):
            gc.collect()
            code.launch("scale", np.int64(16), [16], self.out, self.values, factor)
            np.testing.assert_array_equal(self.out.ravel(), self.values * np.frombuffer(factor, np.float32))

    def test_local_memory_and_opencl(self):
        source = """kernel void mirror(global int *data, local int *shared, global int *unused) {
            int id = get_local_id(0);
            shared[id] = data[id];
            barrier(CLK_LOCAL_MEM_FENCE);
            data[id] = shared[127 - id];
        }"""
        for chip in "cypress", "gfx803":
            data = np.arange(128, dtype=np.int32)
            amdopt.compile(source, chip, name="k.cl").launch("mirror", 128, 128, data, amdopt.Local(512), None)
            np.testing.assert_array_equal(data, np.arange(128)[::-1])

    def test_a_wrong_launch_says_why_and_writes_nothing(self):
        read_only, one = np.broadcast_to(self.out, self.out.shape), np.float32(1)
        for error, message, *arguments in [
            (amdopt.LaunchError, "out-of-bounds.* from scale.ll:5:", "scale", 64, 64, self.out, self.values, one),
            (amdopt.LaunchError, "did you mean 'scale'", "scales", 1, 1),
            (amdopt.LaunchError, "takes 4 bytes, but 8", "scale", 16, 16, self.out, self.values, np.float64(1)),
            (amdopt.LaunchError, "overlap", "scale", 8, 8, self.out, self.out[1], one),
            (amdopt.LaunchError, "read-only", "scale", 16, 16, read_only, self.values, one),
            (amdopt.LaunchError, "axes", "scale", (4, 4), 4, self.out, self.values, one),
            (TypeError, "numpy.float32", "scale", 16, 16, self.out, self.values, 1.0),
            (ValueError, "contiguous", "scale", 8, 8, self.out, self.values[::2], one),
            (ValueError, "between", "scale", -1, 8, self.out, self.values, one),
        ]:
            self.assertRaisesRegex(error, message, self.code.launch, *arguments)
        self.assertFalse(self.out.any())


if __name__ == "__main__":
    unittest.main()
