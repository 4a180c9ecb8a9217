#!/usr/bin/env python3
"""Run piglit's .shader_test files for GLSL 1.10 to 1.30, or those with a compute shader and no image, on the simulator.

The run fails if the tests that fail are not exactly those that shader-tests-known.toml explains.
Skipped tests are counted by what they need.
"""

import re
import sys
import tomllib
from collections import Counter
from pathlib import Path

from common import CACHE, command_line, run, unpack

SUITES = {
    "generated": "usr/lib/*/piglit/generated_tests/spec/glsl-1.[123]0/execution/built-in-functions/[vf]s-*.shader_test",
    "written": "usr/lib/*/piglit/tests/spec/glsl-1.[123]0/execution/**/*.shader_test",
    "compute": "usr/lib/*/piglit/tests/spec/**/*.shader_test",
}


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("suite", choices=list(SUITES))
    parser.add_argument("--cpu", required=True)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run each Nth test")
    parser.add_argument("--cache", type=Path, default=CACHE, help="as for corpus.py")
    args = parser.parse_args()

    unpack("piglit", args.cache)
    tests = sorted(args.cache.glob(SUITES[args.suite]))
    if args.suite == "compute":
        tests = [test for test in tests if "[compute shader" in (text := test.read_text("latin-1")) and not re.search("(?i)image|sampler", text)]
    tests = tests[:: args.every]
    done = run(args.amdopt, "run", f"--mcpu={args.cpu}", *tests)
    results = re.findall(r"(?m)^(PASS|FAIL|SKIP) .*/spec/(\S+)\.shader_test: \w+:? ?(.*)", done.stdout)
    if not tests or len(results) != len(tests):
        sys.exit(f"{len(results)} results for {len(tests)} tests\n{done.stderr[-2000:]}")

    known = tomllib.loads(Path(__file__).with_name("shader-tests-known.toml").read_text())["known"]
    causes: Counter[str] = Counter()
    surprises = 0
    for outcome, name, detail in results:
        cause = next((entry["cause"] for entry in known if re.search(entry["tests"], name)), None)
        if outcome == "SKIP":
            causes["skipped: " + re.sub(r" [-\d].*'$", "'", detail)] += 1
        elif (outcome == "PASS") == (cause is not None):
            surprises += 1
            print(f"UNEXPECTED {outcome} {name}: {detail}")
        elif cause:
            causes[f"failed: {cause}"] += 1
    for cause, count in sorted(causes.items()):
        print(f"{count:>4} {cause}")
    print(f"{done.stdout.splitlines()[-1]}; {surprises} unexpected")
    sys.exit(1 if surprises else 0)


if __name__ == "__main__":
    main()
