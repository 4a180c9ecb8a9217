#!/usr/bin/env python3
"""Print the functions that compiling some corpora runs, for build/layout.txt: those that all run, then those of each.

The names are mangled and lack their hashes, so they outlast most changes. One that is out of date only costs a page fault.
"""

import re
import tempfile
from pathlib import Path

from common import command_line, output_of
from score import count_instructions

SAMPLES, LONGEST = 12, 140


def functions_run(amdopt: str, module: Path, scratch: Path) -> set[str]:
    command = [amdopt, f"--mcpu={module.parent.name}", "--filetype=obj", str(module), "-o", str(scratch / "out.o")]
    count_instructions(command, scratch / "log", scratch / "profile", "--demangle=no")
    return set(re.findall(r"(?m)^c?fn=\(\d+\) ([^'\n]+)", (scratch / "profile").read_text()))


def pattern_of(name: str) -> str:
    """The start of a symbol, with a star for the hash of each crate that it names."""
    return re.sub(r"Cs[0-9A-Za-z]{9,11}_", "Cs*_", re.sub(r"(?<=17h)[0-9a-f]{16}E.*|\.\w+\.\d+$", "", name)[:LONGEST])


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="of .ll files, each named after its chip")
    args = parser.parse_args()
    own = set(re.findall(r"(?m)^\w+ [tT] (.*)", output_of("nm", args.amdopt)))
    users: dict[str, set[int]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for index, folder in enumerate(args.folders):
            modules = sorted(folder.glob("*.ll"))
            for module in modules[::max(len(modules) // SAMPLES, 1)]:
                for name in functions_run(args.amdopt, module, Path(scratch)) & own:
                    users.setdefault(pattern_of(name), set()).add(index)
    print(*sorted(users, key=lambda name: (-len(users[name]), sorted(users[name]), name)), sep="\n")


if __name__ == "__main__":
    main()
