#!/usr/bin/env python3
"""Build the C example and clients/interface.c with the shared and the static library, as C and as C++, and run them under valgrind."""

import re
import tempfile
from pathlib import Path

from common import ROOT, command_line, expect, in_parallel, output_of

SOURCES = [ROOT / "examples/embed.c", ROOT / "tests/outside/clients/interface.c"]
VALGRIND = ["valgrind", "--quiet", "--leak-check=full", "--error-exitcode=1"]


def main() -> None:
    build = Path(command_line(__doc__).parse_args().amdopt).parent
    declared = set(re.findall(r"\b(amdopt_\w+)\(", (ROOT / "include/amdopt.h").read_text()))
    exported = set(re.findall(r" T (amdopt_\w+)", output_of("nm", "--dynamic", build / "libamdopt.so")))
    expect(declared == exported, f"the header and the library differ in {declared ^ exported}")
    ways = [
        ("cc", "-std=c99", [f"-L{build}", f"-Wl,-rpath,{build}", "-lamdopt"]),
        ("c++", "-xc++", ["-xnone", f"{build}/libamdopt.a", "-Wl,--strip-debug"]),
    ]

    def check(job: tuple[Path, tuple[str, str, list[str]]]) -> None:
        source, (compiler, language, library) = job
        with tempfile.TemporaryDirectory() as folder:
            program = f"{folder}/program"
            output_of(compiler, language, "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{ROOT}/include", source, *library, "-o", program)
            output_of(*VALGRIND, program)

    print(len(in_parallel(check, [(source, way) for source in SOURCES for way in ways])), "programs are clean under valgrind")


if __name__ == "__main__":
    main()
