#!/usr/bin/env python3
"""Run the manual's blocks of `bash` and of `python`, page by page. `cargo test` runs those of `sh` and `console`.

They run in a folder that looks like the project's after a release build, with the amdopt under test in that place.
The lines that install or build are left to install.py and to .ci/run, and those that end in `# on a card` to its owner.
"""

import os
import re
import sys
import tempfile
from pathlib import Path

from common import ROOT, absolute, command_line, run

LEFT_OUT = re.compile(r"(?m)^(?:(?:apt-get|pip|maturin|cargo (?:build|install)|tests/outside/unpack-)\b.*|.*# on a card)\n")


def main() -> None:
    parser = command_line(__doc__, only="pages")
    parser.add_argument("--rocm", type=absolute, required=True, help="what unpack-rocm.sh has made")
    parser.add_argument("--clover", type=absolute, required=True, help="what unpack-clover.sh has made")
    args, outcomes = parser.parse_args(), []
    build = Path(args.amdopt).parent
    links = {name: ROOT / name for name in ("examples", "include", "testdata", "tests")}
    links |= {"target/release": build, "target/rocm": args.rocm, "target/clover": args.clover}
    for page in (page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if re.search(args.only, page.stem)):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "target").mkdir()
            for name, place in links.items():
                Path(folder, name).symlink_to(place)
            env = {"PATH": os.pathsep.join([str(build), *os.get_exec_path()]), "XDG_CACHE_HOME": f"{folder}/cache"}
            for language, block in re.findall(r"(?ms)^```(bash|python)\n(.*?)^```$", page.read_text()):
                shell = ["bash", "-e", "-o", "pipefail", "-c", LEFT_OUT.sub("", block)]
                done = run(*(shell if language == "bash" else [sys.executable, "-c", block]), cwd=folder, env=env)
                outcomes.append(done.returncode == 0)
                if done.returncode:
                    print(f"FAIL {page.name}:\n{block}{(done.stdout + done.stderr)[-1500:]}", flush=True)
    print(f"{sum(outcomes)} of {len(outcomes)} blocks run")
    sys.exit(0 if outcomes and all(outcomes) else 1)


if __name__ == "__main__":
    main()
