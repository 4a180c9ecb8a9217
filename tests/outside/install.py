#!/usr/bin/env python3
"""Install amdopt in each way into an empty folder, and run a kernel, and a HIP program under `exec --simulate`.

Each way builds the commit at HEAD, from nothing. CARGO_PROFILE_RELEASE_OPT_LEVEL=0 and CARGO_PROFILE_RELEASE_LTO=off make that quicker.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from common import ROOT, Failure, absolute, expect, output_of, run

URL = ROOT.as_uri()
LAUNCH = """
import amdopt, pathlib
code = amdopt.compile("define amdgpu_kernel void @k(ptr addrspace(1) %p) {\\n store i8 42, ptr addrspace(1) %p\\n ret void\\n}", cpu="gfx906")
code.launch("k", 1, 1, data := bytearray(1))
assert data[0] == 42 and pathlib.Path(amdopt.__file__).with_name("py.typed").exists()
"""


def cargo_git(prefix: Path) -> None:
    output_of("cargo", "install", "--locked", "--root", prefix, "--git", URL, cwd=prefix)


def cargo_package(prefix: Path) -> None:
    output_of("git", "clone", URL, prefix / "clone")
    output_of("cargo", "package", "--locked", "--no-verify", "--target-dir", prefix, cwd=prefix / "clone")
    shutil.rmtree(prefix / "clone")
    output_of("tar", "-xf", *prefix.glob("package/*.crate"), cwd=prefix)
    output_of("cargo", "install", "--locked", "--root", prefix, "--path", *prefix.glob("amdopt-*"))


def pip_git(prefix: Path) -> None:
    output_of(sys.executable, "-m", "venv", prefix)
    output_of(prefix / "bin/pip", "install", f"git+{URL}", cwd=prefix)


def pip_wheel(prefix: Path) -> None:
    output_of(sys.executable, "-m", "venv", prefix)
    output_of("maturin", "build", "--release", "--out", prefix, cwd=ROOT)
    output_of(prefix / "bin/pip", "install", "--no-index", *prefix.glob("*.whl"), env=without_rust(prefix))


def without_rust(prefix: Path) -> dict[str, str]:
    others = [folder for folder in os.get_exec_path() if not any(Path(folder, name).exists() for name in ("cargo", "rustc", "amdopt"))]
    return {"PATH": os.pathsep.join([str(prefix / "bin"), *others]), "XDG_CACHE_HOME": str(prefix / "cache"), "PYTHONPATH": ""}


def use(prefix: Path, rocm: Path) -> None:
    env, program = without_rust(prefix), prefix / "saxpy"
    output_of("amdopt", "run", "--mcpu=cypress", ROOT / "testdata/examples/saxpy.ll", cwd=prefix, env=env)
    if (prefix / "bin/python").exists():
        output_of("python", "-c", LAUNCH, cwd=prefix, env=env)
    else:
        advice = run("amdopt", "exec", "--", "true", env=env).stderr
        expect(command := re.findall(r"run this:\n *(.*)", advice), advice)
        output_of("sh", "-c", command[0], cwd=prefix)
    output_of(rocm / "hipcc", "gfx906", ROOT / "examples/saxpy.hip", program, *output_of("amdopt", "clang-flags", env=env).split())
    output = output_of("amdopt", "exec", "--simulate=gfx906", "--", rocm / "run", program, cwd=prefix, env=env)
    expect(output == "42\n", output)


WAYS = {way.__name__: way for way in (pip_wheel, pip_git, cargo_git, cargo_package)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--way", action="append", choices=WAYS, help="default: all")
    parser.add_argument("--rocm", type=absolute, required=True, help="what unpack-rocm.sh has made")
    args, has_failed = parser.parse_args(), False
    for name in args.way or WAYS:
        with tempfile.TemporaryDirectory() as prefix:
            # In a shared one, cargo would take one way's build for the next.
            os.environ["CARGO_TARGET_DIR"] = f"{prefix}/target"
            try:
                WAYS[name](Path(prefix))
                use(Path(prefix), args.rocm)
                print(f"pass {name}", flush=True)
            except Failure as failure:
                has_failed = True
                print(f"FAIL {name}: {failure}", flush=True)
    sys.exit(int(has_failed))


if __name__ == "__main__":
    main()
