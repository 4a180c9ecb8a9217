#!/usr/bin/env python3
"""Run piglit's OpenCL programs on the simulator: compiled by amdopt or, with --llc, by llc-22.

CORPUS is what corpus.py built from piglit.toml. A program passes if all of its cases do. The run fails if the
programs that do not pass are not exactly those that piglit-known.toml explains. With --llc, each object must also
decode and encode back to the same bytes.
"""

import argparse
import re
import sys
import tempfile
import tomllib
from pathlib import Path

from common import CACHE, command_line, in_parallel, run


def succeeds(*command: str | Path) -> bool:
    return run(*command).returncode == 0


def passes(args: argparse.Namespace, module: Path, test: Path) -> bool | None:
    """None if llc writes no object."""
    if not args.llc:
        return succeeds(args.amdopt, "run", f"--mcpu={args.cpu}", *args.flags, test)
    with tempfile.NamedTemporaryFile(suffix=".o", delete=False) as file:
        code = Path(file.name)
    try:
        if not succeeds("llc-22", "-O2", f"-mcpu={args.cpu}", "-filetype=obj", module, "-o", code):
            return None
        return succeeds(args.amdopt, "dis", "--reencode", code) and succeeds(args.amdopt, "run", "--object", code, test)
    finally:
        code.unlink(missing_ok=True)


def main() -> None:
    parser = command_line(__doc__, only="modules")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--cpu", required=True)
    parser.add_argument("--llc", action="store_true")
    parser.add_argument("--flag", dest="flags", action="append", default=[], help="for amdopt run, as in --flag=--perturb")
    parser.add_argument("--cache", type=Path, default=CACHE, help="as for corpus.py")
    args = parser.parse_args()

    folder = args.corpus / args.cpu
    rows = [line.split("\t") for line in (folder / "index.tsv").read_text().splitlines()[1:]]
    tests = {name: args.cache / origin for name, status, origin, _ in rows if status == "ok" and re.search(args.only, name)}
    results = dict(zip(tests, in_parallel(lambda name: passes(args, folder / f"{name}.ll", tests[name]), tests)))

    known = tomllib.loads(Path(__file__).with_name("piglit-known.toml").read_text())
    family = "r600" if args.cpu in ("cypress", "cayman") else "gcn"
    side = "llc" if args.llc else "source"
    groups = ["test", side, f"{side}-{family}", f"{side}-{args.cpu}"]
    causes = {entry["programs"]: entry["cause"] for group in groups for entry in known.get(group, [])}
    surprises = 0
    for name, result in results.items():
        cause = next((cause for programs, cause in causes.items() if re.fullmatch(programs, name)), None)
        if result is not None and result == (cause is not None):
            surprises += 1
            print(f"UNEXPECTED {name}: {'passes' if result else 'fails'}")
        elif result is False:
            print(f"known {name}: {cause}")
    outcomes = list(results.values())
    print(f"{outcomes.count(True)} of {len(outcomes) - outcomes.count(None)} programs pass; {surprises} unexpected")
    sys.exit(1 if surprises or not any(outcomes) else 0)


if __name__ == "__main__":
    main()
