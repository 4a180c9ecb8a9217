#!/usr/bin/env python3
"""Look for wrong code: run random programs under random settings, and print the command for each that fails.

Programs in `generic` are held against the interpreter. Those in OpenCL C go through clang, and are held against
what the host's C compiler makes of the same text. A refusal is a failure too.
"""

import argparse
import random
import shlex
import shutil
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from common import Done, command_line, in_parallel, run
from corpus import TARGETS
from random_opencl import Generator

BATCH = 20
CLANG_SETTINGS = ["-O0", "-O1", "-O2", "-O2", "-O3", "-Os", "-O0 -g", "-O3 -g", "-O2 -fno-discard-value-names"]
Tally = Counter[tuple[str, str, bool]]


def settings(rng: random.Random, cpu: str) -> list[str]:
    return [
        f"--mcpu={cpu}",
        f"-O{rng.choice([0, 1, 2, 2, 2, 3])}",
        *rng.choice([[], [], [], [f"--fuel={rng.choice([0, 1, 2, 30])}"]]),
        *rng.choice([[], [], [f"--max-registers={rng.choice([8, 10, 16, 24, 40])}"]]),
        *rng.choice([[], [], [], ["--level-by-level"]]),
    ]


def complain(command: list[str], done: Done) -> None:
    reasons = [line for line in (done.stdout + done.stderr).splitlines() if not line.startswith("PASS")]
    print(f"FAIL {shlex.join(command)}\n" + "".join(f"  {line[:200]}\n" for line in reasons[:4]), end="", flush=True)


def check_generic(args: argparse.Namespace, cpu: str, seeds: range) -> Tally:
    flags = settings(random.Random(f"{cpu} {seeds[0]}"), cpu)
    command = [args.amdopt, "check", "--quick", "-j1", f"--random={len(seeds)}", f"--seed={seeds[0]}", *flags]
    done = run(*command)
    if done.returncode:
        complain(command, done)
    passed = sum(line.startswith("PASS") for line in done.stdout.splitlines())
    return Counter({(cpu, "generic", True): passed, (cpu, "generic", False): len(seeds) - passed})


def check_opencl(args: argparse.Namespace, cpu: str, seed: int) -> Tally:
    rng, target = random.Random(f"{cpu} {seed}"), TARGETS[cpu].flags[0]
    kernel = Generator(seed, has_doubles="amdgcn" in target).kernel()
    clang = [rng.choice(args.clang or ["clang-22"]), *rng.choice(CLANG_SETTINGS).split(), target, f"-mcpu={cpu}", "-nogpulib"]
    clang += ["-cl-std=CL1.2", "-cl-no-stdinc", "-cl-fp32-correctly-rounded-divide-sqrt", "-w", "-S", "-emit-llvm", "-o", "-"]
    with tempfile.TemporaryDirectory() as temporary:
        source, host, module = (Path(temporary, f"{cpu}-{seed}{suffix}") for suffix in (".cl", "", ".ll"))
        source.write_text(kernel.text)
        built = run("cc", "-w", "-ffp-contract=off", *kernel.host_macros(), "-x", "c", source, "-o", host, "-lm")
        steps = [built, built if built.returncode else run(host), run(*clang, source)]
        if broken := next((step for step in steps if step.returncode), None):
            sys.exit(f"{shlex.join(map(str, broken.args))}\n{broken.stderr[:2000]}")
        module.write_text(kernel.test_header(steps[1].stdout) + steps[2].stdout)
        command = [args.amdopt, "run", "--strict", f"--perturb={seed}", *settings(rng, cpu)]
        done = run(*command, module)
        if done.returncode:
            args.keep.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, args.keep)
            complain([*command, str(shutil.copy(module, args.keep))], done)
    return Counter({(cpu, "OpenCL C", done.returncode == 0): 1})


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--seed", type=int, default=1, help="of the first program")
    parser.add_argument("--count", type=int, default=100, help="programs for each chip")
    parser.add_argument("--opencl", type=int, help="how many of them are OpenCL C; a tenth by default")
    parser.add_argument("--cpu", action="append", choices=list(TARGETS), help="cypress, cayman, tahiti and gfx900 by default")
    parser.add_argument("--clang", action="append", help="each program gets one of these; clang-22 by default")
    parser.add_argument("--keep", type=Path, default=Path("target/campaign"), help="where failing programs go")
    args = parser.parse_args()

    cpus, seeds = args.cpu or ["cypress", "cayman", "tahiti", "gfx900"], range(args.seed, args.seed + args.count)
    opencl = args.count // 10 if args.opencl is None else args.opencl
    jobs = [partial(check_opencl, args, cpu, seed) for seed in seeds[:opencl] for cpu in cpus]
    batches = (seeds[first : first + BATCH] for first in range(opencl, args.count, BATCH))
    jobs += [partial(check_generic, args, cpu, batch) for batch in batches for cpu in cpus]
    tally: Tally = sum(in_parallel(lambda job: job(), jobs), Counter())
    for cpu, kind in sorted({key[:2] for key in tally}):
        print(f"{cpu}, {kind}: {tally[cpu, kind, True]} passed, {tally[cpu, kind, False]} failed")
    sys.exit(0 if tally and all(passed for _, _, passed in tally) else 1)


if __name__ == "__main__":
    main()
