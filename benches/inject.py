#!/usr/bin/env python3
"""Test the nets: build the compiler with each fault of faults.toml in turn, and require a check to catch it.

It works on a copy of the tree. A fault counts as caught if a checker or the simulator objects on random programs,
or on a litmus test, that pass without it; a panic does not count.
"""

import argparse
import re
import shutil
import sys
import tomllib
from pathlib import Path

from common import ROOT, output_of, run


def objection(tree: Path, cpu: str, litmus: str, count: int) -> str | None:
    output_of("cargo", "build", "--quiet", "--target-dir=../target", cwd=tree)
    commands = [["check", "--quick", "--random=20", f"--seed={seed}"] for seed in range(1, count, 20)]
    for arguments in [["run", "--seeds=1000", f"testdata/litmus/{litmus}.ll"]] if litmus else commands:
        command = [str(tree.resolve().parent / "target/debug/amdopt"), *arguments, f"--mcpu={cpu}"]
        done = run(*command, cwd=tree)
        if "panicked" not in done.stderr and (found := re.search(r"(?m)^FAIL (.*)", done.stdout)):
            return found[1]
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default="", help="regex on the faults' names")
    parser.add_argument("--count", type=int, default=400, help="random programs for each fault, at most")
    parser.add_argument("--tree", type=Path, default=ROOT / "target" / "inject", help="where the copy and its build go")
    args = parser.parse_args()

    table = tomllib.loads(Path(__file__).with_name("faults.toml").read_text())
    faults = {name: fault for name, fault in table.items() if re.search(args.only, name)}
    # A file that is left from an earlier copy may clash with a module that has moved.
    shutil.rmtree(tree := args.tree / "copy", ignore_errors=True)
    shutil.copytree(ROOT, tree, ignore=shutil.ignore_patterns("target", ".*"), copy_function=shutil.copy)
    for cpu, litmus in sorted({(fault["cpu"], fault.get("litmus", "")) for fault in faults.values()}):
        if found := objection(tree, cpu, litmus, args.count):
            sys.exit(f"{cpu} fails without a fault: {found}")
    caught = 0
    for name, fault in faults.items():
        path = tree / fault["file"]
        sound = path.read_text()
        if sound.count(fault["old"]) != 1:
            sys.exit(f"{name}: its text is not in {fault['file']} exactly once")
        path.write_text(sound.replace(fault["old"], fault["new"]))
        found = objection(tree, fault["cpu"], fault.get("litmus", ""), args.count)
        path.write_text(sound)
        caught += found is not None
        print(f"{'caught' if found else 'MISSED'} {name}: {(found or '')[:150]}", flush=True)
    print(f"{caught} of {len(faults)} faults are caught")
    sys.exit(0 if faults and caught == len(faults) else 1)


if __name__ == "__main__":
    main()
