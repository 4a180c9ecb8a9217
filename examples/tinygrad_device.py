#!/usr/bin/env python3
"""Makes amdopt tinygrad's compiler, and its simulator tinygrad's GPU. Importing this file adds the device AMDOPT.

Run as a program, it trains a small network there and on tinygrad's CPU device, which needs clang, and compares the two.
It is written for tinygrad 0.14.
"""

import sys
from typing import Any

import amdopt
import numpy as np
from tinygrad import nn
from tinygrad.device import Compiled, CompileError, Compiler, Program, TinyELF
from tinygrad.helpers import PARALLEL, Context, Target
from tinygrad.renderer.llvmir import AMDLLVMRenderer, LLVMRenderer
from tinygrad.runtime.ops_python import PythonAllocator
from tinygrad.tensor import Tensor

CHIP = "gfx906"


class AmdoptCompiler(Compiler):
    def compile(self, src: str) -> bytes:
        try:
            return amdopt.compile(src, cpu=CHIP).hsaco
        except amdopt.CompileError as error:
            raise CompileError(str(error)) from error

    def disassemble(self, lib: bytes) -> None:
        print(amdopt.load(lib).assembly)


class AmdoptRenderer(AMDLLVMRenderer):
    def __init__(self, target: Target) -> None:
        # The base class would load LLVM.
        LLVMRenderer.__init__(self, target)
        self.compiler, self.tensor_cores, self.is_cdna = AmdoptCompiler(), [], False


class AmdoptProgram(Program["AmdoptDevice"]):
    def __init__(self, dev: "AmdoptDevice", obj: TinyELF) -> None:
        self.code = amdopt.load(obj.lib)

    def __call__(self, *bufs: memoryview, global_size: tuple[int, int, int] = (1, 1, 1), local_size: tuple[int, int, int] = (1, 1, 1),
                 vals: tuple[int, ...] = (), wait: bool = False, **_: Any) -> None:
        (kernel,) = self.code.kernels
        values = [value.to_bytes(own.size, "little", signed=value < 0) for value, own in zip(vals, kernel.parameters[len(bufs) :])]
        # tinygrad counts work-groups, and amdopt work-items.
        items = [groups * size for groups, size in zip(global_size, local_size)]
        self.code.launch(kernel.name, items, local_size, *bufs, *values)


class AmdoptDevice(Compiled):
    def __init__(self, device: str) -> None:
        host: Any = self
        super().__init__(device, PythonAllocator(host), [AmdoptRenderer], AmdoptProgram, arch=CHIP)


# tinygrad looks for a device's class in a module of its name.
sys.modules["tinygrad.runtime.ops_amdopt"] = sys.modules[__name__]
# Its workers would not have this file, and take longer to start than amdopt takes to compile.
PARALLEL.value = 0


def train(device: str, steps: int = 8) -> tuple[list[float], list[np.ndarray]]:
    """A convolution and two dense layers learn which quarter of a picture is bright. Gives the losses and the weights."""
    random = np.random.default_rng(1)
    labels = random.integers(0, 4, 32).astype(np.int32)
    pictures = random.normal(0, 0.3, (32, 1, 8, 8)) + np.kron(np.eye(4)[labels].reshape(32, 1, 2, 2), np.ones((4, 4)))
    shapes = [(4, 1, 3, 3), (36, 16), (16, 4)]
    weights = [Tensor(random.normal(0, 0.2, shape).astype(np.float32), device=device).contiguous().realize() for shape in shapes]
    inputs, targets = Tensor(pictures.astype(np.float32), device=device), Tensor(labels, device=device)
    optimizer, losses = nn.optim.Adam(weights, lr=0.02), []
    with Context(TRAINING=1):  # type: ignore[no-untyped-call]
        for _ in range(steps):
            optimizer.zero_grad()
            hidden = inputs.conv2d(weights[0]).relu().avg_pool2d().flatten(1).dot(weights[1]).tanh()
            loss = hidden.dot(weights[2]).sparse_categorical_crossentropy(targets).backward()
            loss.realize(*optimizer.schedule_step())
            losses.append(float(loss.item()))
    return losses, [weight.numpy() for weight in weights]


if __name__ == "__main__":
    (losses, weights), (cpu_losses, cpu_weights) = train("AMDOPT"), train("CPU")
    for step, (loss, cpu_loss) in enumerate(zip(losses, cpu_losses)):
        print(f"step {step}: loss {loss:.6f} on {CHIP}, {cpu_loss:.6f} on the CPU")
    np.testing.assert_allclose(losses, cpu_losses, rtol=1e-4)
    for ours, theirs in zip(weights, cpu_weights):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
    assert losses[-1] < losses[0] / 2, "it has not learnt"
    print("the losses and the weights agree")
