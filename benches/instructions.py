#!/usr/bin/env python3
"""Count the instructions that amdopt executes, by callgrind, with a process for each module of a corpus.

The count is steady where times are not. `start_up` is that for an empty kernel, and `net` the sum over the modules, less
start-up; both are in millions. The run fails if one is over 3% above its --expect.
"""

import sys
import tempfile
from pathlib import Path

from common import GCN, TERASCALE, command_line, in_parallel, modules_of
from score import count_instructions, empty_kernel

TOLERANCE = 1.03


def main() -> None:
    parser = command_line(__doc__, only="modules")
    parser.add_argument("corpus", type=Path, help="the OUTDIR given to corpus.py")
    parser.add_argument("--cpu", required=True, choices=TERASCALE + GCN)
    parser.add_argument("--each", action="store_true", help="a line per module, on standard error")
    parser.add_argument("--expect", nargs="+", default=[], metavar="FIGURE=MILLIONS")
    args = parser.parse_args()
    modules = modules_of(args)
    with tempfile.TemporaryDirectory() as folder:

        def millions(module: Path) -> float:
            log, profile, out = (Path(folder, module.name + suffix) for suffix in (".log", ".cg", ".o"))
            command = [args.amdopt, f"--mcpu={args.cpu}", "--filetype=obj", str(module), "-o", str(out)]
            status, count = count_instructions(command, log, profile)
            if status:
                sys.exit(f"{module.name}: exit {status}: {log.read_text()[:300]}")
            return count / 1e6

        start_up, *counts = in_parallel(millions, [empty_kernel(Path(folder), args.cpu), *modules])
    for module, count in zip(modules, counts) if args.each else ():
        print(f"{count:8.2f} {module.stem}", file=sys.stderr)
    figures = {"start_up": start_up, "net": sum(counts) - len(counts) * start_up}
    print(f"{len(modules)} modules:", *(f"{name}={value:.3f}" for name, value in figures.items()))
    expected = (word.split("=") for word in args.expect)
    grown = [f"{name} has grown from {value}" for name, value in expected if figures[name] > TOLERANCE * float(value)]
    sys.exit("\n".join(grown) or 0)


if __name__ == "__main__":
    main()
