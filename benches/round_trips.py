#!/usr/bin/env python3
"""Take each module of a corpus, or each shader, through the tools that read our text.

- At each level, mlir-opt reads our generic form, and what it prints compiles to the same bytes as our own text does.
- On TeraScale, `amdopt as` makes our object from our assembly, and `amdopt dis` gives that assembly back.
"""

import re
import subprocess
import sys
from pathlib import Path

from common import command_line

MLIR_OPT = ["mlir-opt-22", "--allow-unregistered-dialect"]


def output(command: list[str], text: bytes = b"") -> bytes:
    return subprocess.run(command, input=text, capture_output=True, check=True).stdout


def differences(amdopt: str, cpu: str, path: Path) -> list[str]:
    compiler = [amdopt, f"--mcpu={cpu}", "-j1"]
    assembly = output([*compiler, str(path)])
    family = "gcn" if b".amdgcn_target" in assembly else "r600"
    levels = {
        "generic": ["--pipeline="],
        "amdil": ["--level-by-level", "--stop-after=generic-to-amdil"],
        "selected": [f"--stop-after=generic-to-{family}"],
        "allocated": [f"--pipeline={family}"],
    }
    found = []
    for level, flags in levels.items():
        ours = output([*compiler, *flags, str(path)])
        theirs = output(MLIR_OPT, output([*compiler, *flags, "--mlir-print-op-generic", str(path)]))
        if output([*compiler, "--filetype=obj"], theirs) != output([*compiler, "--filetype=obj"], ours):
            found.append(f"mlir-opt changes the code, at the level {level}")
    if family == "r600":
        assembled = output([amdopt, "as", "-o", "-"], assembly)
        if assembled != output([*compiler, "--filetype=obj", str(path)]) or output([amdopt, "dis"], assembled) != assembly:
            found.append("the assembler changes the code")
    return found


def main() -> None:
    parser = command_line(__doc__, only="files")
    parser.add_argument("folder", type=Path, help="what corpus.py built, or benches/shaders")
    parser.add_argument("--cpu", default="cypress")
    args = parser.parse_args()

    files = [*args.folder.glob(f"{args.cpu}/*.ll"), *args.folder.glob("*.vert"), *args.folder.glob("*.frag")]
    files = sorted(path for path in files if re.search(args.only, path.name))
    held = 0
    for path in files:
        try:
            found = differences(args.amdopt, args.cpu, path)
        except subprocess.CalledProcessError as error:
            found = [f"{error.cmd[0]} fails: {error.stderr.decode()[:300]}"]
        held += not found
        for difference in found:
            print(f"{path.name}: {difference}", flush=True)
    print(f"the round trips hold for {held} of {len(files)} files on {args.cpu}")
    sys.exit(0 if files and held == len(files) else 1)


if __name__ == "__main__":
    main()
