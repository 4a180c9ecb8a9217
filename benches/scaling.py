#!/usr/bin/env python3
"""Compile kernels of 1,000, 10,000 and 100,000 instructions in several shapes, and show how time and memory grow.

The run fails if ten times the input costs more than --most times as much of either. With --instructions, callgrind
counts what the compiler executes, which is the same in every run.
"""

import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

from common import TERASCALE, command_line
from score import compile_once, count_instructions

OPS = ["add", "xor", "mul", "sub"]
Lines = Iterator[str]
NEXT_KERNEL = "; the next kernel"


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
            yield from (
                f"%v{at + 1} = {OPS[at % 3]} i32 %v{at if at > first else 0}, {at + 2}",
                f"%c{at} = icmp ne i32 %v{at + 1}, %id",
            )
            yield from (f"br i1 %c{at}, label %in{at}, label %out{at}", f"in{at}:")
        for at in reversed(range(first, first + depth)):
            yield from (f"br label %out{at}", f"out{at}:", store(str(at)))


def memory(size: int) -> Lines:
    for at in range(size // 5):
        yield from (*load(f"v{at}", 3 * at), f"%w{at} = add i32 %v{at}, %id")
        yield from (
            f"%to{at} = getelementptr i32, ptr addrspace(1) %q, i32 %w{at}",
            f"store i32 %w{at}, ptr addrspace(1) %to{at}",
        )


def kernels(size: int) -> Lines:
    for at in range(size // 25):
        yield from (*([NEXT_KERNEL] if at else []), *chain(20))


def exits(size: int) -> Lines:
    """One loop, each of whose exits does something of its own with a value from it."""
    count = size // 7
    yield from (
        *load("first", 0),
        "br label %head",
        "head:",
        f"%v0 = phi i32 [ %first, %entry ], [ %v{count}, %b{count} ]",
        "br label %b0",
    )
    for at in range(count):
        yield from (
            f"b{at}:",
            f"%w{at} = mul i32 %v{at}, %id",
            f"%v{at + 1} = add i32 %w{at}, {at + 1}",
            f"%c{at} = icmp eq i32 %v{at + 1}, 77",
        )
        yield from (
            f"br i1 %c{at}, label %out{at}, label %b{at + 1}",
            f"out{at}:",
            f"%x{at} = xor i32 %w{at}, {at}",
            store(f"%x{at}"),
            "br label %end",
        )
    yield from (f"b{count}:", "br label %head", "end:")


def falls(size: int) -> Lines:
    """A switch whose cases fall through, as in a hash's tail."""
    count = size // 6
    yield from (*load("v", 0), f"switch i32 %v, label %c{count} [", *(f"i32 {at}, label %c{at}" for at in range(count)), "]")
    for at in range(count + 1):
        yield from (f"c{at}:", f"%a{at} = phi i32 [ %id, %entry ]" + (f", [ %x{at - 1}, %c{at - 1} ]" if at else ""))
        yield from (
            f"%w{at} = mul i32 %a{at}, %v",
            f"%x{at} = xor i32 %w{at}, {at}",
            f"br label %c{at + 1}" if at < count else store(f"%x{at}"),
        )


def gotos(size: int) -> Lines:
    """Machines of 500 states, or fewer in a small kernel. A state goes on or jumps far, so loops have many entries."""
    count = min(size // 6, 500)
    yield from (*load("first", 0), "br label %m0")
    for first in range(0, size // 6 - count + 1, count):
        jumps = {at: first + (7 * at + 3) % count for at in range(first, first + count)}
        yield from (f"m{first}:", f"br label %s{first}")
        for at, far in jumps.items():
            incoming = [f"[ %x{source}, %s{source} ]" for source, target in jumps.items() if target == at]
            incoming.append(f"[ %x{at - 1}, %s{at - 1} ]" if at > first else f"[ {f'%x{at - 1}' if at else '%first'}, %m{at} ]")
            yield from (f"s{at}:", f"%v{at} = phi i32 {', '.join(incoming)}", f"%w{at} = mul i32 %v{at}, %id")
            yield from (f"%x{at} = add i32 %w{at}, {at + 1}", f"%c{at} = icmp ult i32 %x{at}, {at * 7919 + 1}")
            yield f"br i1 %c{at}, label %s{far}, label %{'s' if at + 1 in jumps else 'm'}{at + 1}"
    yield from (f"m{first + count}:", store(f"%x{first + count - 1}"))


def carried(size: int) -> Lines:
    """One loop that carries a value round for each 50 instructions."""
    count, steps = size // 50, 45
    for at in range(count):
        yield from load(f"a{at}", at)
    yield from ("br label %loop", "loop:")
    yield from (f"%v0.{at} = phi i32 [ %a{at}, %entry ], [ %v{steps}.{at}, %loop ]" for at in range(count))
    for step in range(steps):
        yield from (f"%v{step + 1}.{at} = {OPS[step % 3]} i32 %v{step}.{at}, %v{step}.{(at + 1) % count}" for at in range(count))
    yield from (f"%c = icmp eq i32 %v{steps}.0, %id", "br i1 %c, label %after, label %loop", "after:")
    yield from (f"store i32 %v{steps}.{at}, ptr addrspace(1) %a{at}.at" for at in range(count))


SHAPES: list[Callable[[int], Lines]] = [
    block,
    chain,
    live,
    branches,
    switch,
    nesting,
    memory,
    kernels,
    exits,
    falls,
    gotos,
    carried,
]


def module_of(body: Lines, cpu: str) -> Lines:
    query = "r600.read.tidig.x" if cpu in TERASCALE else "amdgcn.workitem.id.x"
    for number, line in enumerate(line for part in ([NEXT_KERNEL], body) for line in part):
        if line != NEXT_KERNEL:
            yield line
            continue
        yield from ("ret void", "}") if number else ()
        yield from (f"define amdgpu_kernel void @k{number or ''}(ptr addrspace(1) %p, ptr addrspace(1) %q) {{", "entry:")
        yield from (f"%id = call i32 @llvm.{query}()", "%own = getelementptr i32, ptr addrspace(1) %p, i32 %id")
    yield from ("ret void", "}")


def timed(command: list[str], log: Path, runs: int) -> tuple[int, dict[str, float], str]:
    """The exit status, the costs by name, and a cell of the table."""
    status, seconds, peak = min(compile_once(command, log) for _ in range(runs))
    return status, {"time": seconds, "memory": peak}, f"{seconds * 1e3:>9.1f} ms{peak / 1024:>5.0f} MB"


def counted(command: list[str], log: Path, profile: Path) -> tuple[int, dict[str, float], str]:
    status, count = count_instructions(command, log, profile)
    return status, {"instructions": count}, f"{count / 1e6:>11.1f} M"


def main() -> None:
    parser = command_line(__doc__, only="shapes")
    parser.add_argument("--cpu", action="append", help="cypress and gfx900 by default")
    parser.add_argument("--runs", type=int, default=3, help="the best counts")
    parser.add_argument("--instructions", action="store_true", help="count with callgrind, in place of time and memory")
    parser.add_argument("--most", type=float, help="13 by default, and 11.5 with --instructions")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000, 100_000], help="each ten times the last")
    parser.add_argument("--keep", type=Path, help="a folder for the kernels, and for their profiles")
    args = parser.parse_args()
    worst = 0.0
    with tempfile.TemporaryDirectory() as temporary:
        folder, log = args.keep or Path(temporary), Path(temporary, "log")
        for cpu in args.cpu or ["cypress", "gfx900"]:
            for shape in (shape for shape in SHAPES if re.search(args.only, shape.__name__)):
                costs, cells = [], ""
                for size in args.sizes:
                    module = folder / f"{cpu}-{shape.__name__}-{size}.ll"
                    # Line by line, since a child's peak memory starts at this script's.
                    with module.open("w") as file:
                        file.writelines(f"{line}\n" for line in module_of(shape(size), cpu))
                    command = [args.amdopt, f"--mcpu={cpu}", "--filetype=obj", str(module), "-o", f"{temporary}/k.o"]
                    status, cost, cell = (
                        counted(command, log, module.with_suffix(".cg")) if args.instructions else timed(command, log, args.runs)
                    )
                    if status:
                        sys.exit(f"{module.name}: exit {status}: {log.read_text()[:300]}")
                    costs.append(cost)
                    cells += cell
                growth = {kind: max(b[kind] / a[kind] for a, b in pairwise(costs)) for kind in costs[0]}
                worst = max(worst, *growth.values())
                print(
                    f"{cpu:<8}{shape.__name__:<9}{cells}   {', '.join(f'{kind} x{factor:.1f}' for kind, factor in growth.items())}",
                    flush=True,
                )
    sys.exit(0 if 0 < worst <= (args.most or (11.5 if args.instructions else 13)) else 1)


if __name__ == "__main__":
    main()
