#!/usr/bin/env python3
"""Run compute shaders on lavapipe and on the simulator, and compare the buffers that they leave.

ROOT is what benches/vulkan/setup.sh and benches/vulkan_corpus.py have made. Push constants are guessed from their names in
the modules of ROOT/plain. A guess counts if the simulator finds no fault with it, and the shader writes something. Integers
must be equal. Floats may differ by a share of their buffer's typical size, since Vulkan lets each driver fuse and approximate.
"""

import argparse
import json
import random
import re
import struct
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import absolute, command_line, in_parallel, matching, run, spirv_instructions

from rocm import run_apart

BUFFER_BYTES = 1 << 20
# For results of each width. A shader that computes in halves has that tolerance for all: Vulkan lets a sum of 256 be off by 12%.
TOLERANCES = {4: 1e-4, 2: 5e-2}
# OpCapability GroupNonUniform.
SUBGROUPS = struct.pack("<II", 2 << 16 | 17, 61)
# ggml's quantized matrix products need a BK of 32, which is not the constant's default. By id.
SPECIALIZED = {r"matmul_.*(q\d|mxfp4)": {3: 32}}
EXTENTS = [32, 4, 2, 1]


def element_types(module: bytes) -> tuple[dict[int, str], bool]:
    """By binding, numpy's name for what its array holds, or "" for structures. And whether halves are computed with."""
    words = memoryview(module).cast("I")
    types, bindings, found, has_halves = dict[int, str](), dict[int, int](), dict[int, str](), False
    for op, at, end in spirv_instructions(words):
        operands = words[at + 1 : end]
        has_halves |= op == 17 and operands[0] == 9
        if op == 71 and operands[1] == 33:
            bindings[operands[0]] = operands[2]
        elif op in (21, 22):
            types[operands[0]] = f"{'u' if op == 21 else 'f'}{operands[1] // 8}"
        elif op in (23, 24, 29, 32) or op == 30 and len(operands) == 2:
            types[operands[0]] = types.get(operands[2 if op == 32 else 1], "")
        elif op == 59 and operands[1] in bindings:
            found.setdefault(bindings[operands[1]], types.get(operands[0], ""))
    return found, has_halves


def specialized(module: Path) -> bytes:
    values = next((values for names, values in SPECIALIZED.items() if re.search(names, module.stem)), {})
    words, wanted = memoryview(bytearray(module.read_bytes())).cast("I"), dict[int, int]()
    for _, at, _ in spirv_instructions(words):
        if words[at] == 4 << 16 | 71 and words[at + 2] == 1 and words[at + 3] in values:
            wanted[words[at + 1]] = values[words[at + 3]]
        elif words[at] == 4 << 16 | 50:
            words[at + 3] = wanted.get(words[at + 2], words[at + 3])
    return words.tobytes()


def named_value(name: str, usual: int) -> int:
    """For a contiguous tensor with the EXTENTS, in ggml's words."""
    if found := re.fullmatch(r"n([eb])\d(\d)", name):
        return EXTENTS[int(found[2])] if found[1] == "e" else int(np.prod(EXTENTS[: int(found[2])]))
    if found := re.fullmatch(r"ne\d_(\d+)L", name):
        return int(np.log2(np.prod(EXTENTS[: len(found[1])])))
    if re.search(r"offset|^mode$|^has_|^mask$|^p[01]$", name):
        return 0
    return 1 if re.search(r"mp$|broadcast|^k_num$|^gqa_ratio$|^nei0$", name) else usual


def guesses(members: list[dict[str, Any]], size: int) -> Iterator[bytes]:
    for by_name, usual in [(True, 256), (False, 256), (True, 64), (False, 32), (True, 8), (False, 4), (False, 2), (False, 1)]:
        constants = bytearray(struct.pack("<I", usual) * (size // 4))
        for member in members:
            value = named_value(member["name"], usual) if by_name else usual
            packed = struct.pack("<f", random.Random(member["name"]).uniform(0.25, 1)) if member["type"] == "float" else struct.pack("<I", value)
            constants[member["offset"] : member["offset"] + 4] = packed
        yield bytes(constants)


def contents(kind: str, seed: int) -> bytes:
    """Arrays of integers are taken for indices. The halves in a structure are mostly scales."""
    generator = np.random.default_rng(seed)
    if kind in ("u4", "u8"):
        return generator.integers(0, 2, BUFFER_BYTES // int(kind[1])).astype(kind).tobytes()
    if kind in ("f2", "f4"):
        return generator.uniform(-1, 2, BUFFER_BYTES // int(kind[1])).astype(kind).tobytes()
    return (generator.integers(0x2000, 0x3C00, BUFFER_BYTES // 2) | generator.integers(0, 2, BUFFER_BYTES // 2) << 15).astype("u2").tobytes()


def difference(before: bytes, ours: bytes, theirs: bytes, kind: str, has_halves: bool) -> str:
    if ours == theirs:
        return ""
    old, a, b = (np.frombuffer(data, kind or "u1").astype(float) for data in (before, ours, theirs))
    if not kind.startswith("f"):
        return f"{np.count_nonzero(a != b)} integers differ"
    written = np.abs(b[(b != old) & np.isfinite(b)])
    tolerance = TOLERANCES[2 if has_halves else int(kind[1])]
    wrong = np.flatnonzero(~np.isclose(a, b, tolerance, tolerance * np.median(written) if written.size else 0, equal_nan=True))
    return f"{wrong.size} floats differ, such as {a[wrong[0]]} and {b[wrong[0]]} at {wrong[0]}" if wrong.size else ""


def judge(args: argparse.Namespace, module: Path) -> tuple[str, str]:
    def reflect(path: Path) -> Any:
        status, text = run_apart(args.amdopt, f"--mcpu={args.cpu}", "--filetype=null", "--reflect=-", path)
        return None if status else json.loads(text)

    reflection, (kinds, has_halves) = reflect(module), element_types(module.read_bytes())
    if not reflection or not reflection["bindings"]:
        return "has no bindings" if reflection else "is refused", ""
    if any(own["set"] or own["element"] for own in reflection["bindings"]):
        return "has bindings that vkpeer cannot make", ""
    pushed = (reflect(args.root / "plain" / module.name) or reflection)["push_constants"] or {"members": [], "size": 0}
    bindings = {own["binding"]: own["argument"] for own in reflection["bindings"]}
    inputs = [contents(kinds.get(binding, ""), binding) for binding in range(max(bindings) + 1)]
    mesa = {"LD_LIBRARY_PATH": f"{args.root}/mesa/usr/lib/x86_64-linux-gnu", "VK_ICD_FILENAMES": str(next(args.root.glob("mesa/usr/share/vulkan/icd.d/lvp*")))}
    with tempfile.TemporaryDirectory() as temporary:
        folder, reason = Path(temporary), ""
        code, module = specialized(module), folder / module.name
        module.write_bytes(code)
        files = [folder / f"{binding}.in" for binding in range(len(inputs))]
        for file, data in zip(files, inputs):
            file.write_bytes(data)
        sizes = reflection["workgroup_size"]
        lines = [f"[config]\nprogram_source_file: {module}\n[test]\nkernel_name: {reflection['entry']}\ndimensions: 3\nglobal_size: {' '.join(map(str, sizes))}"]
        lines += [f"arg_in: {argument} buffer uint[{BUFFER_BYTES // 4}] file {binding}.in" for binding, argument in bindings.items()]
        lines += [f"arg_in: {own['argument']} buffer uint[{own['size'] // 4}] file push" for own in [reflection["push_constants"]] if own]
        (folder / "t.program_test").write_text("\n".join(lines))
        simulate = [args.amdopt, "run", f"--mcpu={args.cpu}", *args.flags, "--strict", folder / "t.program_test"]
        for constants in guesses(pushed["members"], pushed["size"]):
            (folder / "push").write_bytes(constants)
            status, reason = run_apart(*simulate, "--max-steps=400000", f"--write-buffers={folder}")
            if status and not re.search("out-of-bounds|out of bounds|endless-loop|buffer-slack", reason):
                return "DIFFERS", reason.strip()[-300:]
            if status:
                continue
            ours = {binding: next(folder.glob(f"t*.{argument}.bin")).read_bytes() for binding, argument in bindings.items()}
            buffers = [word for file in files for word in ("--buffer", str(file))]
            command = [args.root / "vkpeer", "--run", "1,1,1", *(["--push", f"{folder}/push"] if constants else []), *buffers, module]
            if (peer := run(*command, env=mesa)).returncode:
                return "fails on lavapipe", f"status {peer.returncode} {peer.stderr.strip()[-200:]}"
            theirs = {binding: Path(f"{files[binding]}.out").read_bytes() for binding in bindings}
            faults = [difference(inputs[binding], ours[binding], theirs[binding], kinds[binding], has_halves) for binding in bindings]
            if all(ours[binding] == theirs[binding] == inputs[binding] for binding in bindings):
                reason = "it writes nothing"
                continue
            if not any(faults):
                return "is identical" if ours == theirs else "is close", ""
            if SUBGROUPS in module.read_bytes():
                return "needs a subgroup of 64, where lavapipe's has 8", "; ".join(filter(None, faults))
            if "[data-race]" not in run_apart(*simulate, "--races")[1]:
                return "DIFFERS", "; ".join(filter(None, faults))
            reason = "it races"
        return "has no inputs", reason.strip().split("\n")[0][-100:]


def main() -> None:
    parser = command_line(__doc__, only="modules")
    parser.add_argument("root", type=absolute)
    parser.add_argument("--form", choices=["open", "plain"], default="open", help="with spirv-opt, or without")
    parser.add_argument("--cpu", default="gfx900")
    parser.add_argument("--flag", dest="flags", action="append", default=[], help="for amdopt run, as in --flag=--bounds-checks")
    args = parser.parse_args()
    modules = matching((args.root / args.form).glob("*.spv"), args.only)
    tally: Counter[str] = Counter()
    for module, (verdict, detail) in zip(modules, in_parallel(partial(judge, args), modules)):
        tally[verdict] += 1
        if detail:
            print(f"{module.stem} {verdict}: {detail}")
    print(f"of {len(modules)} on {args.cpu}:", ", ".join(f"{count} {verdict}" for verdict, count in tally.most_common()))
    sys.exit(1 if tally["DIFFERS"] or not tally["is identical"] + tally["is close"] else 0)


if __name__ == "__main__":
    main()
