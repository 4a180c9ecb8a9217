#!/usr/bin/env python3
"""Hold amdopt against Mesa's Clover. The real driver makes the command streams, and the simulator runs them.

  dispatch  Clover loads the binary of each module of --corpus, takes its arguments, and launches it with its largest group
  faults    a kernel that the simulator stops has its line named
  piglit    cl-program-tester on its program tests, which amdopt compiles under `amdopt exec`
  api       piglit's cl-api programs

A program of the last two must pass if it does with Clover's own compiler, unless clover-known.toml gives the cause.
"""

import argparse
import re
import sys
import tempfile
import tomllib
from collections import Counter
from functools import partial
from pathlib import Path

from common import absolute, command_line, expect, in_parallel, installed

from rocm import CLIENTS, HERE, PIGLIT, Checks, NoControl, judge, run_apart

# What Clover's state rules out: docs/clover.md.
REFUSED = re.compile(r"error: .*Clover.*")


def simulated(args: argparse.Namespace, *command: str | Path, flags: tuple[str, ...], preloaded: str = "") -> str:
    # On the shim Clover gives the device no version, and piglit would skip every test.
    versions = dict.fromkeys(["CLOVER_DEVICE_VERSION_OVERRIDE", "CLOVER_DEVICE_CLC_VERSION_OVERRIDE", "CLOVER_PLATFORM_VERSION_OVERRIDE"], "1.2")
    env = versions | ({"LD_PRELOAD": preloaded} if preloaded else {})
    return run_apart(args.clover / "run", args.amdopt, "exec", f"--simulate={args.cpu}", *flags, "--", *command, env=env)[1]


def dispatch(args: argparse.Namespace) -> Checks:
    def check(module: Path) -> None:
        with tempfile.TemporaryDirectory() as folder:
            binary = Path(folder) / "program.bin"
            status, output = run_apart(args.amdopt, f"--mcpu={args.cpu}", "--filetype=clover", module, "-o", binary)
            if refusal := REFUSED.search(output):
                raise NoControl(refusal[0])
            expect(status == 0, output)
            # The arguments are zeros, so it is stopped at its first step, after all checks of the launch.
            output = simulated(args, sys.executable, CLIENTS / "dispatch.py", binary, module, flags=("--strict", "--max-steps=0"))
            expect("a kernel is stopped" in output and "[endless-loop]" in output, output)

    for module in sorted((args.corpus or sys.exit("clover.py: dispatch needs --corpus")).resolve().glob("*.ll")):
        yield module.stem, partial(check, module)


def against_control(args: argparse.Namespace, *command: str | Path) -> None:
    def attempt(*flags: str) -> tuple[str, str]:
        output = simulated(args, *command, flags=flags)
        results = re.findall(r'PIGLIT: {"result": "(\w+)"', output)
        return results[-1] if results else "crash", "\n".join(re.findall(r"(?m)^.*(?:error: |Error at ).*$", output)[:2]) or output

    with tempfile.TemporaryDirectory() as kept:
        result, reason = attempt("--strict", f"--keep={kept}")
        expect(result != "pass" or len(command) == 1 or any(Path(kept).glob("*.bin")), "amdopt has not made the code")
    if refusal := REFUSED.search(reason):
        raise NoControl(refusal[0])
    if result != "pass" and (control := attempt("--compiler=runtime")[0]) != "pass":
        raise NoControl(f"{control}; amdopt: {result}" + (f"; {reason[-300:]}" if result != "skip" else ""))
    expect(result == "pass", reason)


def piglit(args: argparse.Namespace) -> Checks:
    tester = installed(PIGLIT / "bin" / "cl-program-tester", "piglit")
    tests = [path for folder in ("tests/cl/program/execute", "generated_tests/cl") for path in (PIGLIT / folder).rglob("*")]
    for test in sorted(path for path in tests if path.suffix in (".cl", ".program_test")):
        yield f"{test.parent.name}/{test.name}", partial(against_control, args, tester, test)


def api(args: argparse.Namespace) -> Checks:
    installed(PIGLIT / "bin" / "cl-api-build-program", "piglit")
    for program in sorted(PIGLIT.glob("bin/cl-api-*")):
        yield program.name, partial(against_control, args, program)


def faults(args: argparse.Namespace) -> Checks:
    def names_line() -> None:
        output = simulated(args, sys.executable, CLIENTS / "overrun.py", flags=("-g",), preloaded="libOpenCL.so.1")
        expect(re.search(r"out-of-bounds.*, from \S+:3:", output), output)

    def names_old_loader() -> None:
        output = simulated(args, sys.executable, CLIENTS / "overrun.py", flags=())
        expect("knows no layers" in output, output)

    yield "lines", names_line
    yield "the loader in pyopencl's wheel", names_old_loader


SUITES = {suite.__name__: suite for suite in (dispatch, faults, piglit, api)}


def main() -> None:
    parser = command_line(__doc__, only="checks")
    parser.add_argument("suites", nargs="+", choices=SUITES)
    parser.add_argument("--clover", type=absolute, required=True, help="what unpack-clover.sh has made")
    parser.add_argument("--corpus", type=Path, help="a folder of modules for the chip, as benches/corpus.py makes them")
    parser.add_argument("--cpu", default="cypress")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth check")
    args = parser.parse_args()
    causes = {entry["programs"]: entry["cause"] for entry in tomllib.loads((HERE / "clover-known.toml").read_text()).get("known", [])}
    has_failed = False
    for suite in args.suites:
        checks = [check for check in SUITES[suite](args) if re.search(args.only, check[0])][:: args.every]
        verdicts = Counter(in_parallel(lambda check: judge(check[0], check[1], causes), checks))
        left_out = verdicts.pop("no control", 0)
        print(f"{suite} on {args.cpu}: {verdicts['pass']} of {verdicts.total()} pass; {left_out} more are refused, or fail in the control", flush=True)
        has_failed |= verdicts["FAIL"] > 0 or not verdicts["pass"]
    sys.exit(int(has_failed))


if __name__ == "__main__":
    main()
