"""What the benchmarks and the outside suites share. tests/outside/common.py is a link to this file."""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "amdopt" / "corpus"
TERASCALE, GCN = ("cypress", "cayman"), ("tahiti", "gfx803", "gfx900", "gfx906")
TIME_LIMIT_S = 1800

Item = TypeVar("Item")
Result = TypeVar("Result")
Done = subprocess.CompletedProcess[str]


class Failure(Exception):
    """A program has refused its input, or a check has not held."""


def installed(program: str | Path, package: str) -> str:
    return os.path.abspath(shutil.which(program) or sys.exit(f"{program} is missing: install {package}"))


def absolute(path: str) -> Path:
    return Path(path).resolve()


def command_line(description: str | None, only: str = "") -> argparse.ArgumentParser:
    """With --amdopt, and with --only if there are things of a kind to choose among."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--amdopt", type=lambda path: installed(path, "it with `cargo build --release`"),
                        default=str(ROOT / "target/release/amdopt"), help="default: the release build")
    if only:
        parser.add_argument("--only", default="", help=f"regex on the names of {only}")
    return parser


def matching(paths: Iterable[Path], only: str) -> list[Path]:
    return sorted(path for path in paths if re.search(only, path.stem))


def modules_of(args: argparse.Namespace) -> list[Path]:
    """Those of a corpus that --cpu and --only ask for."""
    folder = args.corpus / args.cpu
    return matching(folder.glob("*.ll"), args.only) or sys.exit(f"there are no such modules in {folder}: run corpus.py first")


def run(*command: str | Path, stdin: str = "", cwd: str | Path | None = None, env: Mapping[str, str] | None = None,
        time_limit: int = TIME_LIMIT_S) -> Done:
    """`env` adds to ours. The text is Latin-1, so that any bytes pass through."""
    try:
        return subprocess.run(command, input=stdin, cwd=cwd, env={**os.environ, **(env or {})}, timeout=time_limit,
                              capture_output=True, encoding="latin-1", check=False)
    except FileNotFoundError:
        sys.exit(f"{command[0]} is not installed")
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 124, "", f"error: no result after {time_limit} s")


def output_of(*command: str | Path, stdin: str = "", cwd: str | Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """It must succeed."""
    done = run(*command, stdin=stdin, cwd=cwd, env=env)
    if done.returncode:
        first_error = re.search(r"(?im)(error|^E): .*", done.stderr)
        reason = first_error[0] if first_error else f"exit {done.returncode}: {(done.stdout + done.stderr).strip()[-1500:]}"
        raise Failure(f"{Path(command[0]).name}: {reason}")
    return done.stdout


def expect(holds: object, output: str) -> None:
    if not holds:
        raise Failure(output.strip()[-1500:])


def timed(*command: str | Path) -> tuple[Done, float]:
    """With its processor time in seconds. No other child may end meanwhile."""
    before, done, after = resource.getrusage(resource.RUSAGE_CHILDREN), run(*command), resource.getrusage(resource.RUSAGE_CHILDREN)
    return done, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item], jobs: int | None = None) -> list[Result]:
    with ThreadPoolExecutor(jobs or os.cpu_count()) as pool:
        return list(pool.map(work, items))


def unpack(package: str, root: Path) -> str:
    """Unpacks a Debian package under root, once, and returns its version."""
    marker = root / f"{package}.version"
    if not marker.exists():
        root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            output_of("apt-get", "download", package, cwd=scratch)
            deb = next(Path(scratch).glob("*.deb"))
            output_of("dpkg-deb", "-x", deb, root)
            marker.write_text(output_of("dpkg-deb", "-f", deb, "Version").strip())
    return marker.read_text()


def spirv_instructions(words: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """The opcode of each, and where it starts and ends."""
    at = 5
    while at < len(words):
        end = at + (words[at] >> 16)
        yield words[at] & 0xFFFF, at, end
        at = end
