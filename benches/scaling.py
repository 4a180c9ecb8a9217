#!/usr/bin/env python3
"""Compile kernels of 1,000, 10,000 and 100,000 instructions in several shapes, and show how time and memory grow.

The run fails if ten times the instructions cost more than --most times as much of either.
"""

import argparse
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

from score import compile_once

OPS = ["add", "xor", "mul", "sub"]
Lines = Iterator[str]


def load(name: str, index: int) -> Lines:
    yield f"%{name}.at = getelementptr i32, ptr addrspace(1) %own, i32 {index}"
    yield f"%{name} = load i32, ptr addrspace(1) %{name}.at"


def store(value: str) -> str:
    return f"store i32 {value}, ptr addrspace(1) %own"


def block(size: int) -> Lines:
    """Sixteen values that keep mixing."""
    for at in range(16):
        yield from load(f"v{at}", at)
    for at in range(16, size):
        yield f"%v{at} = {OPS[at % 4]} i32 %v{at - 16}, %v{at - 1 - at * 7 % 13}"
    yield store(f"%v{size - 1}")


def chain(size: int) -> Lines:
    yield from load("v0", 0)
    for at in range(1, size):
        yield f"%v{at} = {OPS[at % 3]} i32 %v{at - 1}, {at if at % 3 else '%id'}"
    yield store(f"%v{size - 1}")


def live(size: int) -> Lines:
    """Rounds in which 2,000 values, or fewer in a small kernel, are all live at once."""
    count = min(size // 2, 2000)
    yield from load("s0", 0)
    for first in range(0, size // 2, count):
        for at in range(first, first + count):
            yield f"%v{at} = {OPS[at % 3]} i32 {f'%s{first}' if at == first else f'%v{at - 1}'}, {at if at % 3 else '%id'}"
        for at in range(first, first + count):
            yield f"%s{at + 1} = {OPS[at % 2]} i32 {f'%v{first + count - 1}' if at == first else f'%s{at}'}, %v{2 * first + count - 1 - at}"
    yield store(f"%s{first + count}")


def branches(size: int) -> Lines:
    yield from (*load("v0", 0), "br label %b0", "b0:")
    for at in range(size // 6):
        yield from (f"%c{at} = icmp ult i32 %v{at}, {at * 7919}", f"br i1 %c{at}, label %t{at}, label %b{at + 1}", f"t{at}:")
        yield from (f"%w{at} = mul i32 %v{at}, %id", store(f"%w{at}"), f"br label %b{at + 1}", f"b{at + 1}:")
        yield f"%v{at + 1} = phi i32 [ %v{at}, %b{at} ], [ %w{at}, %t{at} ]"


def switch(size: int) -> Lines:
    cases = range(size // 4)
    yield from (*load("v", 0), "switch i32 %v, label %end [", *(f"i32 {3 * at}, label %c{at}" for at in cases), "]")
    for at in cases:
        yield from (f"c{at}:", f"%w{at} = xor i32 %id, {at}", store(f"%w{at}"), "br label %end")
    yield "end:"


def nesting(size: int) -> Lines:
    """Nests of 500 `if`s, or fewer in a small kernel. The hardware's stack holds about 1,000."""
    depth = min(size // 6, 500)
    yield from load("v0", 0)
    for first in range(0, size // 6 - depth + 1, depth):
        for at in range(first, first + depth):
            yield from (f"%v{at + 1} = {OPS[at % 3]} i32 %v{at if at > first else 0}, {at + 2}", f"%c{at} = icmp ne i32 %v{at + 1}, %id")
            yield from (f"br i1 %c{at}, label %in{at}, label %out{at}", f"in{at}:")
        for at in reversed(range(first, first + depth)):
            yield from (f"br label %out{at}", f"out{at}:", store(str(at)))


def memory(size: int) -> Lines:
    for at in range(size // 5):
        yield from (*load(f"v{at}", 3 * at), f"%w{at} = add i32 %v{at}, %id")
        yield from (f"%to{at} = getelementptr i32, ptr addrspace(1) %q, i32 %w{at}", f"store i32 %w{at}, ptr addrspace(1) %to{at}")


SHAPES: list[Callable[[int], Lines]] = [block, chain, live, branches, switch, nesting, memory]


def kernel(body: Lines, cpu: str) -> Lines:
    query = "r600.read.tidig.x" if cpu in ("cypress", "cayman") else "amdgcn.workitem.id.x"
    yield from ("define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %q) {", f"%id = call i32 @llvm.{query}()")
    yield "%own = getelementptr i32, ptr addrspace(1) %p, i32 %id"
    yield from body
    yield from ("ret void", "}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cpu", action="append", help="cypress and gfx900 by default")
    parser.add_argument("--only", default="", help="regex on the shapes' names")
    parser.add_argument("--runs", type=int, default=3, help="the best counts")
    parser.add_argument("--most", type=float, default=13)
    parser.add_argument("--amdopt", default="target/release/amdopt")
    parser.add_argument("--keep", type=Path, help="a folder for the kernels")
    args = parser.parse_args()
    worst = 0.0
    with tempfile.TemporaryDirectory() as temporary:
        folder, log = args.keep or Path(temporary), Path(temporary, "log")
        for cpu in args.cpu or ["cypress", "gfx900"]:
            for shape in (shape for shape in SHAPES if re.search(args.only, shape.__name__)):
                costs = []
                for size in (1000, 10_000, 100_000):
                    module = folder / f"{cpu}-{shape.__name__}-{size}.ll"
                    # Line by line, since a child's peak memory starts at this script's.
                    with module.open("w") as file:
                        file.writelines(f"{line}\n" for line in kernel(shape(size), cpu))
                    command = [args.amdopt, f"--mcpu={cpu}", "--filetype=obj", str(module), "-o", f"{temporary}/k.o"]
                    status, seconds, peak = min(compile_once(command, log) for _ in range(args.runs))
                    if status:
                        sys.exit(f"{module.name}: exit {status}: {log.read_text()[:300]}")
                    costs.append((seconds, peak))
                growth = [max(b[kind] / a[kind] for a, b in pairwise(costs)) for kind in (0, 1)]
                worst = max(worst, *growth)
                cells = "".join(f"{seconds * 1e3:>9.1f} ms{peak / 1024:>5.0f} MB" for seconds, peak in costs)
                print(f"{cpu:<8}{shape.__name__:<9}{cells}   time x{growth[0]:.1f}, memory x{growth[1]:.1f}", flush=True)
    sys.exit(0 if 0 < worst <= args.most else 1)


if __name__ == "__main__":
    main()
