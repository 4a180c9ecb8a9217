#!/usr/bin/env python3
"""Run our object and llc's for each module of a HIP corpus on the same inputs, under AMD's runtime, and compare the buffers.

Both compile the module without its `contract` flags, so that neither may choose which sums round once. launches.toml says
how to launch some kernels. For the others, inputs are guessed until llc's code runs on them and changes a buffer.
"""

import itertools
import json
import random
import re
import struct
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from math import isnan
from pathlib import Path
from typing import Any

from common import Failure, command_line, in_parallel, modules_of, output_of

from rocm import CLIENTS, HERE, Machine

Launch = dict[str, Any]

BUFFER_DWORDS = 1 << 16
MAX_STEPS = "--max-steps=2000000"
# Our approximations of functions such as exp are not llc's.
TOLERANCE = {"f": 1e-4, "e": 4e-3}


def buffer(kind: str, rng: random.Random) -> bytes:
    name, _, number = kind.partition(":")
    if name in ("f", "h"):
        count, letter = (BUFFER_DWORDS, "f") if name == "f" else (2 * BUFFER_DWORDS, "e")
        return struct.pack(f"<{count}{letter}", *(rng.uniform(-1, 1) for _ in range(count)))
    values = (rng.randrange(int(number)) if name == "i" else index * int(number) for index in range(BUFFER_DWORDS))
    return struct.pack(f"<{BUFFER_DWORDS}I", *values)


def value(word: str, size: int) -> bytes:
    if "," in word:
        members = word.split(",")
        layout = "".join("f" if "." in member else "q" if "l" in member else "i" for member in members)
        return struct.pack(layout, *(json.loads(member.rstrip("l")) for member in members))
    if "." in word:
        return struct.pack({2: "e", 4: "f", 8: "d"}[size], float(word))
    number = int(word.replace("null", "0"))
    # In a struct whose members are not known, each dword is the number.
    return number.to_bytes(size, "little") if size <= 8 else (number.to_bytes(4, "little") * size)[:size]


def guesses(parameters: list[tuple[int, int, bool]], most: int) -> Iterator[Launch]:
    for number, kind in itertools.product((64, 8, 1, 0), ("i:8", "f", "ramp:1", "i:1")):
        arguments = " ".join(kind if is_buffer else str(number) for _, _, is_buffer in parameters)
        yield {"arguments": arguments, "size": [64 if most == 1024 else most, 1, 1]}


def are_close(ours: bytes, theirs: bytes) -> bool:
    def agree(letter: str) -> bool:
        pairs = zip(struct.iter_unpack(letter, ours), struct.iter_unpack(letter, theirs), strict=True)
        return all(a == b or abs(a - b) <= TOLERANCE[letter] * max(abs(b), 1e-3) or (isnan(a) and isnan(b)) for (a,), (b,) in pairs)

    return ours == theirs or any(map(agree, TOLERANCE))


def compare(machine: Machine, launcher: Path, module: Path, given: Launch | None, folder: Path) -> str:
    source, theirs, ours = folder / "k.ll", folder / "llc.hsaco", folder / "amdopt.hsaco"
    source.write_text(re.sub(r" contract\b", "", module.read_text()))
    output_of("llc-22", "-O2", f"-mcpu={machine.cpu}", "-filetype=obj", source, "-o", folder / "k.o")
    output_of("ld.lld-22", "-shared", folder / "k.o", "-o", theirs)
    output_of(machine.amdopt, f"--mcpu={machine.cpu}", "--filetype=hsaco", source, "-o", ours)
    note = output_of("llvm-readelf-22", "--notes", theirs)
    rows = re.findall(r"\.offset: +(\d+)\s+(?:\.pointee.*\s+)?\.size: +(\d+)\s+\.value_kind: +(by_value|global_buffer)", note)
    parameters = [(int(offset), int(size), kind == "global_buffer") for offset, size, kind in rows]
    name, most = (re.findall(rf"\.{key}: +'?([^'\s]+)", note)[-1] for key in ("symbol", "max_flat_workgroup_size"))

    def attempt(code: Path, launch: Launch) -> tuple[list[bytes], list[bytes]]:
        rng, arguments, buffers = random.Random(1), bytearray(max((at + size for at, size, _ in parameters), default=0)), {}
        for (at, size, is_buffer), word in zip(parameters, launch["arguments"].split(), strict=True):
            if is_buffer and word != "null":
                buffers[folder / str(at)] = buffer(word, rng)
            else:
                arguments[at : at + size] = value(word, size).ljust(size, b"\0")
        for path, contents in {**buffers, folder / "arguments": bytes(arguments)}.items():
            path.write_bytes(contents)
        shape = [*launch.get("groups", [2, 1, 1]), *launch.get("size", [64, 1, 1]), launch.get("local_bytes", 4096)]
        files = [word for path in buffers for word in (path.name, str(path))]
        command = [name.removesuffix(".kd"), *map(str, shape), str(folder / "arguments"), *files]
        status, output = machine.exec(launcher, code, *command, flags=(MAX_STEPS, *(["--strict"] if code == ours else [])))
        if status:
            raise Failure(output.strip()[-300:])
        return list(buffers.values()), [path.read_bytes() for path in buffers]

    reason = "it has no buffer"
    for launch in [given] if given else guesses(parameters, int(most)) if any(own[2] for own in parameters) else []:
        try:
            before, expected = attempt(theirs, launch)
        except Failure as failure:
            reason = str(failure)
            continue
        if expected == before:
            reason = "it changes no buffer"
            continue
        actual = attempt(ours, launch)[1]
        if not all(map(are_close, actual, expected)):
            raise Failure(f"the buffers differ, with {launch}")
        return "same" if actual == expected else "close"
    if given:
        raise Failure(reason)
    return "no inputs"


def main() -> None:
    parser = command_line(__doc__, only="modules")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--cpu", default="gfx906")
    parser.add_argument("--rocm", type=Path, required=True, help="what unpack-rocm.sh has made")
    args = parser.parse_args()
    machine = Machine(args.amdopt, args.cpu, False, args.rocm.resolve(), False)
    launches = tomllib.loads((HERE / "launches.toml").read_text())
    modules = modules_of(args)

    def judge(module: Path) -> str:
        given = next((launch for pattern, launch in launches.items() if re.search(pattern, module.stem)), None)
        with tempfile.TemporaryDirectory() as folder:
            try:
                verdict, detail = compare(machine, launcher, module, given, Path(folder)), ""
            except Failure as failure:
                verdict, detail = "FAIL", f": {failure}"
        if verdict != "same":
            print(f"{verdict} {module.stem}{detail}", flush=True)
        return verdict

    with tempfile.TemporaryDirectory() as home:
        launcher = machine.build_hip(CLIENTS / "launch.cpp", home, "-std=c++17", is_control=True)
        verdicts = in_parallel(judge, modules)
    print(", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in ("same", "close", "no inputs", "FAIL")))
    sys.exit(1 if "FAIL" in verdicts or "same" not in verdicts else 0)


if __name__ == "__main__":
    main()
