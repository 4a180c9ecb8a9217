#!/usr/bin/env python3
"""Run real HIP and OpenCL programs under `amdopt exec`, on the simulator or, with --card, on the GPU of this machine.

Every module that a program builds must be compiled by amdopt. The suites are:

  hip       the programs in clients/, built with `amdopt clang-flags`
  faults    programs that the simulator must stop, and a module that amdopt must refuse
  python    pyopencl and tinygrad against numpy, and OpenCL's printf
  clblast   CLBlast's tests of axpy, dot, gemv and gemm
  hashcat   recovers an MD5
  piglit    cl-program-tester on its program tests
  api       piglit's cl-api programs
  hiptests  HIP's own tests of its device library, of kernels and of printf; needs --rocm
  hipcub    hipCUB's examples for a whole device; needs --rocm

A program of the last four must pass if it does with the runtime's own compiler, unless rocm-known.toml gives the cause.
"""

import hashlib
import re
import shutil
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from common import ROOT, Failure, command_line, expect, in_parallel, installed, output_of, run

HERE = Path(__file__).resolve().parent
CLIENTS = HERE / "clients"
PIGLIT = Path("/usr/lib/x86_64-linux-gnu/piglit")
# The clients that load a code object, and what it is made of.
MODULES: dict[str, list[str | Path]] = {"module": ["-cl-std=CL2.0", CLIENTS / "module.cl"], "shader": [CLIENTS / "shader.comp"]}


class NoControl(Exception):
    """A program does not pass with the runtime's compiler either."""


def run_apart(*command: str | Path, env: dict[str, str] | None = None) -> tuple[int, str]:
    """In a folder of its own, since some programs leave files. Gives the status and both streams."""
    with tempfile.TemporaryDirectory() as folder:
        done = run(*command, cwd=folder, env=env)
    return done.returncode, done.stdout + done.stderr


def is_ours(file: Path) -> bool:
    """Whether it holds our .comment section."""
    return re.search(rb"amdopt \d[\d.]*\0", file.read_bytes()) is not None


@dataclass(frozen=True)
class Machine:
    amdopt: str
    cpu: str
    is_card: bool
    rocm: Path | None
    always_controls: bool

    def exec(self, *command: str | Path, flags: tuple[str, ...] = ("--strict",), builds: bool = False) -> tuple[int, str]:
        """Each run has empty caches, so that no kernel comes from an earlier one."""
        with tempfile.TemporaryDirectory() as folder:
            homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"], folder)
            kept = Path(folder) / "kept"
            gpu = [flag for flag in flags if flag != "--strict"] if self.is_card else [f"--simulate={self.cpu}", *flags]
            launcher = [self.rocm / "run"] if self.rocm else []
            keep = [f"--keep={kept}"] if builds else []
            status, output = run_apart(self.amdopt, "exec", *gpu, *keep, "--", *launcher, *command,
                                       env=homes | {"DEV": "CL", "PYOPENCL_CTX": "AMD"})
            if builds and status == 0:
                objects = list(kept.glob("*.o"))
                expect(objects and all(is_ours(path) for path in objects), "amdopt has not made the code")
            return status, output

    def passes(self, *command: str | Path, builds: bool = True) -> str:
        status, output = self.exec(*command, builds=builds)
        expect(status == 0, output)
        return output

    def build_hip(self, source: Path, folder: str, *options: str, is_control: bool = False) -> Path:
        program = Path(folder) / source.stem
        flags = [*options, *([] if is_control else output_of(self.amdopt, "clang-flags").split())]
        if self.rocm:
            output_of(self.rocm / "hipcc", self.cpu, source, program, *flags)
        else:
            output_of(installed("hipcc", "hipcc"), f"--offload-arch={self.cpu}", "-O2", *flags, source, "-o", program)
        has_kernel = b"__global__ void" in source.read_bytes().split(b'R"(')[0]
        expect(is_control or not has_kernel or is_ours(program), "amdopt has not made the code")
        return program


Checks = Iterator[tuple[str, Callable[[], None]]]


def hip(machine: Machine) -> Checks:
    def check(source: Path) -> None:
        with tempfile.TemporaryDirectory() as folder:
            arguments = [f"{folder}/module.hsaco"] if source.stem in MODULES else []
            for hsaco in arguments:
                output_of(machine.amdopt, f"--mcpu={machine.cpu}", "--filetype=hsaco", *MODULES[source.stem], "-o", hsaco)
            machine.passes(machine.build_hip(source, folder), *arguments, builds=source.stem == "rtc")

    for source in [ROOT / "examples" / "saxpy.hip", *sorted(CLIENTS.glob("*.hip"))]:
        if source.stem != "faults":
            yield source.name, partial(check, source)


def faults(machine: Machine) -> Checks:
    fill = r"the kernel 'fill\(int\*\)'.*\[out-of-bounds\].*`\w+_store_dword .*`, in work-item "
    messages = {
        "overrun": fill + r"\(36, 0, 0\) of work-group \(1, 0, 0\).* 0 bytes past the end of the allocation of 400 bytes",
        "freed": fill + r"\(0, 0, 0\)",
        "host": fill + r"\(0, 0, 0\).*memory of the host",
        "endless": r"the kernel 'spin\(int volatile\*\)'.*\[endless-loop\].*in work-item",
    }

    def stops() -> None:
        with tempfile.TemporaryDirectory() as folder:
            program = machine.build_hip(CLIENTS / "faults.hip", folder)
            for fault, message in messages.items():
                status, output = machine.exec(program, fault)
                expect(status != 0 and re.search(f"before the launch\n.*{message}", output), output)

    def names_lines(is_control: bool) -> None:
        with tempfile.TemporaryDirectory() as folder:
            program = machine.build_hip(CLIENTS / "faults.hip", folder, "-g", is_control=is_control)
            _, output = machine.exec(program, "overrun", flags=())
            expect(re.search(r"out-of-bounds.*, from \S*faults\.hip:5:", output), output)
            _, output = machine.exec(program, "race", flags=("--races",))
            expect(re.search(r"data-race.*, from \S*faults\.hip:9:.*, from \S*faults\.hip:9:", output), output)

    def names_lines_of_opencl(*flags: str) -> None:
        _, output = machine.exec(sys.executable, CLIENTS / "overrun.py", flags=("-g", *flags))
        expect(re.search(r"out-of-bounds.*, from \S+:3:", output), output)

    def refuses() -> None:
        with tempfile.TemporaryDirectory() as folder:
            program = machine.build_hip(CLIENTS / "rtc.hip", folder)
            status, output = machine.exec(program, "refused")
            expect(status == 3 and re.search(r"build log: .*\.ll:\d+:\d+: error: .*assembly", output), output)
            _, output = machine.exec(program, "refused", flags=("--fallback",))
            expect("the runtime's compiler takes over" in output and "build log" not in output, output)

    # On a card these would be real faults.
    if not machine.is_card:
        yield "stopped", stops
        yield "refused", refuses
        yield "lines", partial(names_lines, False)
        yield "lines of LLVM's code", partial(names_lines, True)
        yield "lines of OpenCL", names_lines_of_opencl
        yield "lines of the runtime's code", partial(names_lines_of_opencl, "--compiler=runtime")


def python(machine: Machine) -> Checks:
    def check(script: str, line: str) -> None:
        output = machine.passes(sys.executable, CLIENTS / script)
        expect(line in output, output)

    yield "opencl.py", partial(check, "opencl.py", "printf: 42 1.50 42,-42 0x10000000000 z\n")
    yield "network.py", partial(check, "network.py", "")


def clblast(machine: Machine) -> Checks:
    def check(program: str) -> None:
        output = machine.passes(program)
        expect(re.search(r"[1-9]\d* test\(s\) passed", output) and not re.search(r"[1-9]\d* test\(s\) failed", output), output)

    for routine in ("gemm", "gemv", "axpy", "dot"):
        yield routine, partial(check, installed(f"clblast_test_x{routine}", "clblast-tests and libblas3"))


def hashcat(machine: Machine) -> Checks:
    def beside_data(rocm: Path, folder: Path) -> Path:
        """hashcat looks for its files beside /proc/self/exe, which is the unpacked dynamic linker."""
        linker = next(rocm.glob("root/usr/lib/*/ld-linux-x86-64.so.2"))
        shutil.copy(linker, folder)
        Path(shutil.copy(rocm / "run", folder)).write_text((rocm / "run").read_text().replace(str(linker), str(folder / linker.name)))
        for entry in Path("/usr/share/hashcat").iterdir():
            (folder / entry.name).symlink_to(entry)
        return folder

    def check(program: str) -> None:
        digest = hashlib.md5(b"gcn").hexdigest()
        flags = "-m 0 -a 3 -O -n1 -u1 -T64 --force --quiet --potfile-disable --logfile-disable --hwmon-disable --backend-ignore-hip"
        with tempfile.TemporaryDirectory() as folder:
            own = machine if machine.rocm is None else replace(machine, rocm=beside_data(machine.rocm, Path(folder)))
            output = own.passes(program, *flags.split(), digest, "?l?l?l")
        expect(f"{digest}:gcn" in output, output)

    yield "md5", partial(check, installed("hashcat", "hashcat"))


def against_control(machine: Machine, *command: str | Path) -> None:
    def attempt(*flags: str) -> tuple[str, str]:
        _, output = machine.exec(*command, flags=flags)
        results = re.findall(r'PIGLIT: {"result": "(\w+)"', output)
        reasons = re.findall(r"(?m)^.*(?:error: |Error at ).*$", output)
        return results[-1] if results else "crash", "\n".join(reasons[:2]) or output

    result, reason = attempt()
    if result != "pass" or machine.always_controls:
        control, control_reason = attempt("--compiler=runtime")
        if control != "pass":
            raise NoControl(f"{control}; amdopt: {result}" + (f"; {control_reason[-300:]}" if control != "skip" else ""))
    expect(result == "pass", reason)


def piglit(machine: Machine) -> Checks:
    tester = installed(PIGLIT / "bin" / "cl-program-tester", "piglit")
    tests = [path for folder in ("tests/cl/program", "generated_tests/cl") for path in (PIGLIT / folder).rglob("*")]
    for test in sorted(path for path in tests if path.suffix in (".cl", ".program_test")):
        yield f"{test.parent.name}/{test.name}", partial(against_control, machine, tester, test)


def api(machine: Machine) -> Checks:
    installed(PIGLIT / "bin" / "cl-api-build-program", "piglit")
    for program in sorted(PIGLIT.glob("bin/cl-api-*")):
        yield program.name, partial(against_control, machine, program)


def hip_against_control(machine: Machine, source: Path, options: list[str], runs: list[list[str]]) -> None:
    def attempt(is_control: bool) -> None:
        with tempfile.TemporaryDirectory() as folder:
            program = machine.build_hip(source, folder, *options, is_control=is_control)
            for arguments in runs:
                status, output = machine.exec(program, *arguments, flags=())
                expect(status == 0 and not re.search(r"\bFAIL", output), output)

    try:
        attempt(is_control=False)
    except Failure as failure:
        try:
            attempt(is_control=True)
        except Failure as control:
            raise NoControl(f"{str(control)[-300:]}; amdopt: {str(failure)[-300:]}") from None
        raise


def unpacked(machine: Machine, pattern: str) -> Path:
    found = sorted(machine.rocm.glob(f"source/{pattern}")) if machine.rocm else []
    return found[-1] if found else sys.exit(f"rocm.py: {pattern} is missing: pass --rocm, with what unpack-rocm.sh has made")


def hiptests(machine: Machine) -> Checks:
    """Each file's header says how to build it and how to run it."""
    tests = unpacked(machine, "HIP-*/tests/src")
    for source in sorted(path for folder in ("deviceLib", "kernel", "printf") for path in (tests / folder).glob("*.cpp")):
        text = source.read_text("latin-1")
        build = re.search(r"\* BUILD: .*", text)
        if build and not re.search(r"EXCLUDE_HIP_PLATFORM.*\b(amd|all)\b", build[0]):
            options = [f"-I{tests}", *(["-include", str(tests / "test_common.cpp")] if "test_common" in build[0] else [])]
            runs = [re.sub(r"EXCLUDE_.*", "", line).split() for line in re.findall(r"\* TEST(?:: %t|_NAMED: %t \S+)(.*)", text)]
            yield f"{source.parent.name}/{source.name}", partial(hip_against_control, machine, source, options, runs)


def hipcub(machine: Machine) -> Checks:
    for source in sorted(unpacked(machine, "hipCUB-*/examples/device").glob("*.cpp")):
        yield source.name, partial(hip_against_control, machine, source, ["-std=c++14", "-D__HIP_PLATFORM_AMD__"], [["--n=3000"]])


SUITES = {suite.__name__: suite for suite in (hip, faults, python, clblast, hashcat, piglit, api, hiptests, hipcub)}


def judge(name: str, check: Callable[[], None], causes: dict[str, str]) -> str:
    cause = next((cause for programs, cause in causes.items() if re.fullmatch(programs, name)), None)
    try:
        check()
        verdict, detail = ("FAIL", "it passes, and is listed as known") if cause else ("pass", "")
    except NoControl as control:
        verdict, detail = "no control", str(control)
    except Failure as failure:
        verdict, detail = ("known", cause) if cause else ("FAIL", str(failure))
    if detail:
        print(f"{verdict} {name}: {detail}", flush=True)
    return verdict


def main() -> None:
    parser = command_line(__doc__, only="checks")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="default: all")
    parser.add_argument("--cpu", default="gfx900", help="the chip to simulate, or that of the card")
    parser.add_argument("--card", action="store_true", help="use the real GPU")
    parser.add_argument("--rocm", type=Path, help="what unpack-rocm.sh has made; default: the installed runtimes")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth program of the last four suites")
    parser.add_argument("--control", action="store_true", help="run the control for the programs that pass too")
    args = parser.parse_args()
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"there is no suite {min(unknown)}")
    machine = Machine(args.amdopt, args.cpu, args.card, args.rocm and args.rocm.resolve(), args.control)
    known = tomllib.loads((HERE / "rocm-known.toml").read_text()).get("known", [])
    causes = {entry["programs"]: entry["cause"] for entry in known}
    everything = []
    for suite in args.suites or SUITES:
        checks = [check for check in SUITES[suite](machine) if re.search(args.only, check[0])]
        verdicts = in_parallel(lambda check: judge(check[0], check[1], causes), checks[::args.every if suite in ("piglit", "api", "hiptests", "hipcub") else 1])
        left_out = verdicts.count("no control")
        note = f"; {left_out} more do not pass in the control" if left_out else ""
        print(f"{suite} on {args.cpu}: {verdicts.count('pass')} of {len(verdicts) - left_out} pass{note}", flush=True)
        everything += verdicts
    sys.exit(1 if "FAIL" in everything or "pass" not in everything else 0)


if __name__ == "__main__":
    main()
