#!/usr/bin/env python3
"""Count the wave instructions that the simulator runs in a second: on hash.cl, and on the kernels of a corpus.

An instruction is what `--stats` calls issued, so on TeraScale it is an ALU group. The objects are compiled first. The
first kernel of each module gets made-up arguments, and counts if it runs on them without a fault. The processor time
and the instructions of a small launch are taken from those of a large one, which leaves out starting and decoding.
With --beside, a second binary runs the same objects, and must print and write the same.
"""

import argparse
import re
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common import GCN, TERASCALE, command_line, run, timed

HASH = Path(__file__).with_name("hash.cl")
TYPES = {"i8": "char", "i16": "short", "i32": "int", "i64": "long", "half": "half", "float": "float", "double": "double"}
BUFFERS = ["float[32768] repeat 0.5 1.25 -0.125 0.8 0.3 1.7 0.05", "int[32768] repeat 1 0 3 2 7 5 4"]
INTEGERS = [256, 32, 4, 1]
GROUPS = 4


@dataclass
class Result:
    issued: int
    seconds: float
    output: list[str | bytes]


def argument(parameter: str, integer: int, buffer: str) -> str | None:
    if parameter.startswith("ptr") and not re.search("byref|byval", parameter):
        return "buffer int[1024] NULL" if "addrspace(3)" in parameter else f"buffer {buffer}"
    found = re.match(r"(?:<(\d+) x )?(\w+)", parameter)
    if not found or found[2] not in TYPES:
        return None
    return TYPES[found[2]] + (found[1] or "") + f" {integer if found[2][0] == 'i' else 0.75}" * int(found[1] or 1)


def guesses(module: Path) -> list[str]:
    """Tests of the module's first kernel, those with the most work first."""
    text = module.read_text("latin-1")
    kernel = re.search(r"^define .*amdgpu_kernel void @(\w+)\((.*%[\w.]+)\)(?:.*!reqd_work_group_size (!\d+))?", text, re.MULTILINE)
    if not kernel:
        return []
    required = re.search(rf"^{kernel[3]} = !{{i32 (\d+), i32 (\d+), i32 (\d+)}}", text, re.MULTILINE)
    x, y, z = map(int, required.groups()) if required else (64, 1, 1)
    head = f"/*!\n[test]\nkernel_name: {kernel[1]}\ndimensions: 3\nlocal_size: {x} {y} {z}\nglobal_size: {GROUPS * x} {y} {z}\n"
    parameters = re.split(r"%[\w.]+(?:, |$)", kernel[2])[:-1]
    lists = [[argument(parameter, integer, buffer) for parameter in parameters] for integer in INTEGERS for buffer in BUFFERS]
    return [head + "".join(f"arg_in: {index} {one}\n" for index, one in enumerate(given)) + "!*/\n" for given in lists if all(given)]


def deepened(test: str, times: int) -> str:
    """Few kernels look at z, so most then do the same work again."""
    return re.sub(r"(global_size: \d+ \d+) (\d+)", lambda size: f"{size[1]} {int(size[2]) * times}", test)


def launch(amdopt: str, code: Path, test: str, flags: list[str]) -> Result:
    path = code.with_name("test.cl")
    path.write_text(test)
    with tempfile.TemporaryDirectory() as folder:
        done, seconds = timed(amdopt, "run", "--stats", "--object", code, "--write-buffers", folder, *flags, path)
        buffers = [file.read_bytes() for file in sorted(Path(folder).iterdir())]
    issued = re.search(r"^PASS .*\bissued=(\d+)", done.stdout, re.MULTILINE)
    return Result(int(issued[1]) if issued else 0, seconds, [done.stdout, done.stderr, *buffers])


def rates(args: argparse.Namespace, source: Path, code: Path) -> list[float]:
    """For each binary, in millions a second. Nothing if the kernel does not run."""

    def on_each(test: str, repeats: int) -> list[Result]:
        rounds = [[launch(amdopt, code, test, args.flags) for amdopt in (args.amdopt, *args.beside)] for _ in range(repeats)]
        if any(result.output != rounds[0][0].output for result in rounds[0]):
            sys.exit(f"the binaries differ on {source}:\n{test}" + "".join(str(result.output[0]) for result in rounds[0]))
        return [min(results, key=lambda result: result.seconds) for results in zip(*rounds)]

    if run(args.amdopt, f"--mcpu={args.cpu}", "--filetype=obj", source, "-o", code).returncode:
        return []
    if source == HASH:
        large = HASH.read_text()
        small = re.sub(r"arg_out.*\n", "", large).replace("global_size: 1024", "global_size: 64")
    else:
        small, issued = next(((test, count) for test in guesses(source) if (count := on_each(test, 1)[0].issued)), ("", 0))
        if not issued:
            return []
        large = deepened(small, 2 + args.instructions // issued)
    pairs = zip(on_each(large, args.repeats), on_each(small, args.repeats))
    found = [(many.issued - few.issued) / (many.seconds - few.seconds) / 1e6 for many, few in pairs if many.issued and many.seconds > few.seconds]
    return found if len(found) == 1 + len(args.beside) else []


def show(name: str, figures: list[float]) -> None:
    print(f"{name:40}", *(f"{figure:7.2f}" for figure in figures), *(f"{figures[0] / other:6.2f}x" for other in figures[1:]), flush=True)


def main() -> None:
    parser = command_line(__doc__, only="modules")
    parser.add_argument("corpus", type=Path, nargs="?", help="the OUTDIR given to corpus.py")
    parser.add_argument("--cpu", required=True, choices=[*TERASCALE, *GCN[1:]])
    parser.add_argument("--beside", action="append", default=[], metavar="AMDOPT")
    parser.add_argument("--flag", dest="flags", action="append", default=[], help="for `amdopt run`, as in --flag=--seed=1")
    parser.add_argument("--instructions", type=int, default=200_000, help="about how many a large launch runs")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest run counts")
    parser.add_argument("--each", action="store_true", help="a line per module")
    args = parser.parse_args()
    modules = sorted((args.corpus / args.cpu).glob("*.ll")) if args.corpus else []
    rows = []
    print("millions of instructions a second:", args.amdopt, *args.beside)
    with tempfile.TemporaryDirectory() as folder:
        for source in filter(lambda source: re.search(args.only, source.stem), [HASH, *modules]):
            figures = rates(args, source, Path(folder, "code.o"))
            if figures and (args.each or source == HASH):
                show(source.name, figures)
            if figures and source != HASH:
                rows.append(figures)
    if rows:
        show(f"geometric mean of {len(rows)} kernels", [statistics.geometric_mean(column) for column in zip(*rows)])
        show("as many instructions of each", [statistics.harmonic_mean(column) for column in zip(*rows)])


if __name__ == "__main__":
    main()
