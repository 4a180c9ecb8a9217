#!/usr/bin/env python3
"""Build an LLVM IR corpus for amdopt from HIP that ships in packages.

Writes OUTDIR/<cpu>/<name>.ll, one kernel each, linked against ROCm's device libraries
and at -O3, and OUTDIR/<cpu>/index.tsv. Needs clang-22, llvm-22, apt, pip and micromamba.
Nothing is installed: Debian 13's packages come through apt with lists of its own.

A manifest pins `debian`, `debian_source`, `conda` and `pip` packages, which are unpacked
into one tree, and has `[[source]]` tables with these keys:

  name     prefix of the module names
  file     path in the tree, in which * stands for each word of `each`
  options  for clang; {root} stands for the tree
  kernels  regex; only the kernels whose demangled name it is found in
  take     kernels for each file (default 1), of different templates, chosen by a hash;
           one that optimizes to nothing is left out
"""

import argparse
import hashlib
import re
import shlex
import shutil
import sys
import tempfile
import tomllib
from functools import partial
from pathlib import Path
from typing import Any

from common import CACHE, Failure, in_parallel, output_of

Source = dict[str, Any]

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
# The headers are older than clang-22, which no longer defines the size of a wave.
CLANG = shlex.split("""clang-22 -x hip --cuda-device-only -mcode-object-version=5 -O3 -std=c++17 -w -DNDEBUG
    -D__HIP_PLATFORM_AMD__ -D__AMDGCN_WAVEFRONT_SIZE=64 -nogpuinc -cuid=0
    -isystem /usr/lib/llvm-22/lib/clang/22/include/cuda_wrappers -include __clang_hip_runtime_wrapper.h
    -Xclang -disable-llvm-passes -S -emit-llvm -o -""")


def apt(root: Path, *command: str, cwd: Path) -> None:
    state = root / "apt"
    get = ["apt-get", f"-oDir::Etc::SourceList={state}/sources.list", f"-oDir::Etc::SourceParts={state}/none",
           f"-oDir::State::Lists={state}/lists", f"-oDir::Cache={state}"]
    if not (state / "updated").exists():
        (state / "lists/partial").mkdir(parents=True, exist_ok=True)
        mirror = output_of("apt-get", "indextargets", "--format=$(REPO_URI)", "Label: Debian").split()[0]
        suite = f"[signed-by={KEYRING}] {mirror} trixie main"
        (state / "sources.list").write_text(f"deb {suite}\ndeb-src {suite}\n")
        output_of(*get, "update")
        (state / "updated").touch()
    output_of(*get, *command, cwd=cwd)


def unpack(kind: str, package: str, root: Path) -> None:
    marker = root / "have" / f"{kind}-{package}"
    if marker.exists():
        return
    marker.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if kind == "debian":
            apt(root, "download", package, cwd=scratch)
            output_of("dpkg-deb", "-x", *scratch.glob("*.deb"), root)
        elif kind == "debian_source":
            apt(root, "source", "--download-only", package, cwd=scratch)
            for archive in scratch.glob("*.orig*.tar.?z"):
                output_of("tar", "-xf", archive, "-C", root)
        elif kind == "conda":
            output_of("micromamba", "create", "-y", "--no-deps", "-c", "conda-forge", "-p", scratch / "env", package)
            shutil.copytree(scratch / "env/lib", root / "lib", dirs_exist_ok=True)
        else:
            output_of(sys.executable, "-m", "pip", "download", "--no-deps", package, cwd=scratch)
            archive = next(scratch.iterdir())
            shutil.unpack_archive(archive, root, "zip" if archive.suffix == ".whl" else None)
    marker.touch()


def keep(ir: str, kernels: list[str], passes: str, cpu: str) -> str:
    """Drop all but these kernels. Variables that the host may touch stay visible, as in the whole file."""
    ir = re.sub(r"(?m)^@llvm\.(compiler\.)?used = .*\n", "", ir)
    ir = output_of("opt-22", "-S", "-passes=internalize,globaldce",
             f"-internalize-public-api-list={','.join(kernels)}", stdin=ir)
    ir = re.sub(r"(?m)^(@\S+ =) internal (addrspace\(\d\) externally_initialized)", r"\1 protected \2", ir)
    return output_of("opt-22", "-S", f"-mcpu={cpu}", f"-passes={passes}", stdin=ir) if passes else ir


def choose(ir: str, source: Source) -> dict[str, str]:
    """Return symbols by the name of their template."""
    symbols = re.findall(r"(?m)^define .*amdgpu_kernel void @(\w+)\(", ir)
    names = output_of("llvm-cxxfilt-22", stdin="\n".join(symbols)).replace("(anonymous namespace)", "").splitlines()
    chosen: dict[str, str] = {}
    for symbol, name in sorted(zip(symbols, names), key=lambda pair: hashlib.sha256(pair[0].encode()).digest()):
        if len(chosen) < source.get("take", 1) and re.search(source.get("kernels", ""), name):
            chosen.setdefault(re.findall(r"(\w+)(?:[<(]|$)", name)[0], symbol)
    return chosen


def build(job: tuple[Source, str], root: Path, out: Path) -> list[tuple[str, ...]]:
    source, word = job
    file, prefix = source["file"].replace("*", word), f"{source['name']}-{Path(word).stem}"
    options = shlex.split(source.get("options", "").replace("{root}", "."))
    try:
        ir = output_of(*CLANG, f"--offload-arch={out.name}", "--rocm-device-lib-path=lib/amdgcn/bitcode",
                 *options, "-isystem", "usr/include", file, cwd=root)
        if not (chosen := choose(ir, source)):
            raise Failure("no kernel selected")
        ir = keep(ir, [*chosen.values()], "", out.name)
        modules = {template: keep(ir, [symbol], "default<O3>,strip-dead-prototypes", out.name)
                   for template, symbol in chosen.items()}
    except Failure as error:
        return [(prefix, "rejected", file, str(error))]
    useful = [template for template, module in modules.items() if not re.search(r"\{\n  ret void", module)]
    for template in useful:
        (out / f"{prefix}-{template}.ll").write_text(modules[template], "latin-1")
    return [(f"{prefix}-{template}", "ok", file, chosen[template]) for template in useful]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("outdir", type=Path)
    parser.add_argument("--cpu", nargs="+", default=["gfx906"])
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--cache", type=Path, default=CACHE.with_name("hip"), help="the tree")
    args = parser.parse_args()
    manifest, root = tomllib.loads(args.manifest.read_text()), args.cache.resolve()
    pins = [(kind, pin) for kind in ("debian", "debian_source", "conda", "pip") for pin in manifest.get(kind, [])]
    for kind, pin in pins:
        unpack(kind, pin, root)
    jobs = [(source, word) for source in manifest["source"] for word in source["each"].split()]
    for out in (args.outdir / cpu for cpu in args.cpu):
        out.mkdir(parents=True, exist_ok=True)
        rows = sorted(row for rows in in_parallel(partial(build, root=root, out=out), jobs, args.jobs) for row in rows)
        versions = [pin for _, pin in pins] + output_of("clang-22", "--version").splitlines()[:1]
        (out / "index.tsv").write_text("\n".join([f"# {'; '.join(versions)}", *map("\t".join, rows), ""]))
        built = sum(row[1] == "ok" for row in rows)
        print(f"{out.name}: {len(jobs)} files -> {built} ok, {len(rows) - built} rejected (see {out}/index.tsv)")


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError, tomllib.TOMLDecodeError) as error:
        sys.exit(f"hip_corpus.py: {error}")
