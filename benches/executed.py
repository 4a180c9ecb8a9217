#!/usr/bin/env python3
"""Run amdopt's and llc's code for a corpus on the simulator, on the same generated inputs, and compare the counts.

The ratios are geometric means over the modules on which both run without a fault. `static` is the same ratio for
those modules from the bytes alone: groups, or instructions. `cycles` has each wave run alone, and on GCN `shared_cycles`
has all that fit a SIMD share it. The run fails if `amdopt check` does on our code, or a ratio passes its --at-most.
"""

import argparse
import math
import re
import statistics
import sys
import tempfile
from pathlib import Path

from common import GCN, TERASCALE, command_line, in_parallel, modules_of, run
from score import EXACT_FLOAT_OP, LLC, Figures, MalformedObject, gcn_figures, terascale_figures


def counts(log: str, code: Path, cpu: str) -> Figures | None:
    found = {name: int(count) for name, count in re.findall(r"\b(issued|fetches|cycles|shared_cycles)=(\d+)", log.partition("\n")[0])}
    try:
        static = terascale_figures(code)["groups"] if cpu in TERASCALE else gcn_figures(code, cpu)["issue"]
    except MalformedObject:
        return None
    return {"static": static} | found if found else None


def compare(args: argparse.Namespace, module: Path) -> tuple[str, Figures | None, Figures | None]:
    """The first line of our check, our counts, and llc's."""
    flags = [f"--mcpu={args.cpu}", f"-O{args.level}", str(module)]
    log = run(args.amdopt, "check", "--quick", "--stats", *flags).stdout
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours.o"), Path(folder, "theirs.o")
        if args.unoptimized:
            run(args.amdopt, *flags, "--filetype=obj", "-o", theirs)
            unoptimized = args.unoptimized / args.cpu / module.name
            if error := run(args.amdopt, *flags[:2], unoptimized, "--filetype=obj", "-o", ours).stderr:
                return f"FAIL {module.stem}: {error.splitlines()[0]}", None, None
            own_log = run(args.amdopt, "check", "--stats", "--object", ours, *flags).stdout
            # The two forms may round differently, so the one from -O0 is held against its own IR.
            verdict = run(args.amdopt, "check", "--quick", *flags[:2], unoptimized).stdout
            return (log if log.startswith("FAIL") else verdict).splitlines()[0], counts(own_log, ours, args.cpu), counts(log, theirs, args.cpu)
        is_inexact = args.cpu in TERASCALE and EXACT_FLOAT_OP.search(module.read_text("latin-1"))
        if is_inexact or "issued=" not in log or run(LLC, "-O2", f"-mcpu={args.cpu}", "-filetype=obj", module, "-o", theirs).returncode:
            return log.splitlines()[0], None, None
        run(args.amdopt, *flags, "--filetype=obj", "-o", ours)
        their_log = run(args.amdopt, "check", "--stats", "--object", theirs, *flags).stdout
        return log.splitlines()[0], counts(log, ours, args.cpu), counts(their_log, theirs, args.cpu)


def main() -> None:
    parser = command_line(__doc__, only="modules")
    parser.add_argument("corpus", type=Path, help="the OUTDIR given to corpus.py")
    parser.add_argument("--cpu", required=True, choices=[*TERASCALE, *GCN[1:]])
    parser.add_argument("-O", dest="level", default="2", choices="0123")
    parser.add_argument("--unoptimized", type=Path, metavar="CORPUS", help="from corpus.py -O0: compare our code for it with ours for the other")
    parser.add_argument("--each", action="store_true", help="a line per module, on standard error")
    parser.add_argument("--at-most", nargs="+", default=[], metavar="FIGURE=RATIO")
    args = parser.parse_args()
    modules = modules_of(args)
    if args.unoptimized:
        count, modules = len(modules), [module for module in modules if (args.unoptimized / args.cpu / module.name).exists()]
        print(f"{count - len(modules)} of {count} modules have no form from -O0")
    rows = in_parallel(lambda module: compare(args, module), modules)
    failures = [line for line, _, _ in rows if line.startswith("FAIL")]
    pairs = [(ours, theirs) for _, ours, theirs in rows if ours and theirs]
    print(*failures, f"{sum(line.startswith('PASS') for line, _, _ in rows)} of {len(rows)} agree; both run {len(pairs)}", sep="\n")
    for module, (_, ours, theirs) in zip(modules, rows):
        if args.each and ours and theirs:
            print(module.stem, ours, "| llc", theirs, file=sys.stderr)
    names = pairs[0][0] if pairs else {}
    ratios = {name: statistics.geometric_mean(max(a[name], 1) / max(b[name], 1) for a, b in pairs) for name in names}
    print(*(f"{name} {ratio:.3f}" for name, ratio in ratios.items()), sep="\n")
    limits = dict(limit.split("=") for limit in args.at_most)
    worse = [f"{name} is not at most {limit}" for name, limit in limits.items() if ratios.get(name, math.inf) > float(limit)]
    sys.exit("; ".join(worse) or (1 if failures or not pairs else 0))


if __name__ == "__main__":
    main()
