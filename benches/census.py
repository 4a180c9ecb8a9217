#!/usr/bin/env python3
"""Compile one small kernel for each intrinsic, and each instruction and type of LLVM IR, that llc takes.

The intrinsics come from LLVM's own tables (Debian's llvm-22-dev). An overloaded one is tried with several types, and
counts as compiled only if all that llc takes are. With --run, llc's code is also simulated against our reading of the IR.
"""

import argparse
import itertools
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import command_line, in_parallel, output_of, run

Record = dict[str, Any]

INCLUDE = Path("/usr/lib/llvm-22/include")
OUTSIDE = {
    "calls": r"coro\.|eh\.|seh\.|va_|call\.|trampoline|stack(map|guard|protector)|patchpoint|\.gc\.|gc(root|read|write)|objc\.|"
    r"deoptimize|\.guard$|icall|local(escape|recover|address)|instrprof|xray|asan\.|ptrauth|cs\.chain|init\.whole|callbr|sponentry|"
    r"addressofreturnaddress|type\.(test|checked)|lds\.kernel\.id|(start|set|test|decrement|test\.s(tart|et))\.loop|loop\.decrement",
    "images": r"\.image\.|tbuffer|\.format$",
    "graphics": r"\.(interp|exp|init\.exec|ps\.live|live\.mask|kill|wqm|softwqm|strict\.wqm|lds\.param|lds\.direct|pops|"
    r"implicit\.buffer|ds\.ordered)(\.|$)",
    # Only LLVM's own passes make these.
    "internal": r"amdgcn\.(if|else|loop|end\.cf|unreachable|dead|reloc|fdiv\.fast)|\.preserve\.|dbg\.|reloc\.none",
}
# Instructions that no chip before gfx908 has. llc takes its time to fail on each of their forms.
LATER = r"amdgcn\.(mfma|smfmac|s?wmma|swmmac|cvt\.scale|cvt\.sr|tensor|cluster|cooperative)"

INTEGERS = ["i1", "i8", "i16", "i24", "i32", "i48", "i64", "i128", "i200", "i256", "<2 x i16>", "<4 x i8>", "<3 x i32>", "<2 x i64>"]
FLOATS = ["half", "bfloat", "float", "double", "<2 x half>", "<2 x bfloat>", "<3 x float>", "<2 x double>"]
POINTERS = ["ptr", "ptr addrspace(1)", "ptr addrspace(3)", "ptr addrspace(4)", "ptr addrspace(5)", "ptr addrspace(6)", "ptr addrspace(7)",
            "ptr addrspace(8)", "<2 x ptr addrspace(1)>"]  # fmt: skip
AGGREGATES = ["{i8, float}", "[3 x i16]", "<{i8, i32}>"]
CHOICES = {
    "iAny": ["i32", "i64", "i16", "<4 x i32>"],
    "fAny": ["float", "double", "half", "<4 x float>"],
    "vAny": ["<4 x i32>", "<4 x float>", "<8 x i32>", "<4 x i1>", "<4 x ptr addrspace(1)>"],
    "pAny": ["ptr addrspace(1)", "ptr addrspace(3)", "ptr addrspace(5)", "ptr addrspace(8)"],
    "Any": ["i32", "float", "i64", "i16", "<4 x i32>"],
}
# An argument that must be a constant is 0, unless that is not allowed, or does nothing.
CONSTANTS = {"amdgcn.icmp": [36], "amdgcn.fcmp": [4], "amdgcn.update.dpp": [273, 15, 15, 0], "amdgcn.mov.dpp": [321, 15, 15, 1],
             "amdgcn.s.getreg": [2049], "amdgcn.s.setreg": [2049], "is.fpclass": [519], "amdgcn.ds.swizzle": [1055],
             "amdgcn.s.sendmsg": [1], "amdgcn.s.sendmsghalt": [1], "mul.fix": [3], "div.fix": [3], "splice": [1]}  # fmt: skip
ROUNDING, EXCEPTIONS = 'metadata !"round.tonearest"', 'metadata !"fpexcept.ignore"'


@dataclass
class Case:
    """One line of IR, in which `{0}` is a value of the first of `operands`."""

    construct: str
    line: str
    operands: list[str]
    result: str


def element(ty: str) -> str:
    return re.sub(r"<\d+ x (.*)>", r"\1", ty)


def shaped(like: str, scalar: str) -> str:
    return re.sub(r"(<\d+ x ).*>", rf"\g<1>{scalar}>", like) if like.startswith("<") else scalar


def fixed_type(records: Record, record: Record) -> str:
    kind = record["VT"]["def"]
    if "LLVMQualPointerType" in record["!superclasses"]:
        return f"ptr addrspace({record['Sig'][-1]})" if len(record["Sig"]) > 1 else "ptr"
    lanes, scalar = re.findall(r"^(?:v(\d+))?(.*)", kind)[0]
    scalar = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double", "MetadataVT": "metadata"}.get(scalar, scalar)
    return f"<{lanes} x {scalar}>" if lanes else scalar


def dependent_type(records: Record, record: Record, other: str) -> str:
    classes = record["!superclasses"]
    if "LLVMScalarOrSameVectorWidth" in classes:
        return shaped(other, fixed_type(records, records[record["ElTy"]["def"]]) if "ElTy" in record else "i1")
    if "LLVMVectorElementType" in classes:
        return element(other)
    if "LLVMVectorOfAnyPointersToElt" in classes:
        return shaped(other, "ptr addrspace(1)")
    if "LLVMOneNthElementsVectorType" in classes:
        return re.sub(r"^<(\d+)", lambda lanes: f"<{max(int(lanes[1]) // record['Sig'][-1], 1)}", other)
    return other


def intrinsic_cases(records: Record, name: str, intrinsic: Record) -> Iterator[Case]:
    types = [records[own["def"]] for own in intrinsic["RetTypes"] + intrinsic["ParamTypes"]]
    properties = [records[own["def"]] for own in intrinsic["IntrProperties"]]
    immediates = [own["ArgNo"] - 1 for own in properties if "ImmArg" in own["!superclasses"]]
    overloaded = [own for own in types if own["VT"]["def"] in CHOICES and own.get("Number") is None]
    # With several overloaded types, the later ones have few choices.
    choices = [CHOICES[own["VT"]["def"]][: None if index < 2 else 2] for index, own in enumerate(overloaded)]
    for chosen in itertools.product(*choices):
        # The verifier lets a scalar stand for a vector, which means nothing.
        lanes = {ty.startswith("<") for ty, own in zip(chosen, overloaded, strict=True) if own["VT"]["def"] in ("iAny", "fAny")}
        if len(lanes) > 1 or name.endswith(("powi", "fp16")) and chosen[-1].startswith("<"):
            continue
        free = iter(chosen)
        spelled = [
            dependent_type(records, own, chosen[min(own["Number"], len(chosen) - 1)])
            if own.get("Number") is not None
            else next(free, "i32") if own["VT"]["def"] in CHOICES else fixed_type(records, own)
            for own in types
        ]
        results, parameters = spelled[: len(intrinsic["RetTypes"])], spelled[len(intrinsic["RetTypes"]) :]
        constants = iter(next((values for key, values in CONSTANTS.items() if key in name), []))
        notes = [ROUNDING, EXCEPTIONS][2 - min(parameters.count("metadata"), 2) :]
        if "cmp" in name:
            notes = [f'metadata !"{"ult"}"', EXCEPTIONS]
        elif "register" in name or name == "llvm.fptrunc.round":
            notes = ["metadata !0" if "register" in name else 'metadata !"round.upward"']
        arguments, operands = [], list[str]()
        for index, ty in enumerate(parameters):
            if ty == "metadata":
                arguments.append(notes.pop(0) if notes else "metadata !0")
            elif index in immediates:
                arguments.append(f"{ty} {next(constants, 0)}")
            elif ty != "isVoid":
                arguments.append(f"{ty} {{{len(operands)}}}")
                operands.append(ty)
        result = "void" if not results else results[0] if len(results) == 1 else "{" + ", ".join(results) + "}"
        escaped = result.replace("{", "{{").replace("}", "}}")
        yield Case(name, f"call {escaped} @{name}({', '.join(arguments)})", operands, result)


def intrinsics() -> Iterator[Case]:
    table = INCLUDE / "llvm/IR/Intrinsics.td"
    records = json.loads(output_of("llvm-tblgen-22", "--dump-json", "-I", INCLUDE, table))
    for key in records["!instanceof"]["Intrinsic"]:
        name = records[key]["LLVMName"] or "llvm." + key[4:].replace("_", ".")
        if records[key]["TargetPrefix"] in ("", "amdgcn") and not re.search("|".join([*OUTSIDE.values(), LATER]), name):
            yield from intrinsic_cases(records, name, records[key])


def instructions() -> Iterator[Case]:
    for ty in INTEGERS:
        for op in ["add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "and", "or", "xor", "shl", "lshr", "ashr"]:
            yield Case(f"{op} {ty}", f"{op} {ty} {{0}}, {{1}}", [ty, ty], ty)
        for condition in ("eq", "ult", "sge"):
            yield Case(f"icmp {ty}", f"icmp {condition} {ty} {{0}}, {{1}}", [ty, ty], shaped(ty, "i1"))
        for op, other in itertools.product(("zext", "sext", "trunc", "sitofp", "uitofp"), ("i16", "i64", "i160", *FLOATS[:4])):
            if other.startswith("i") != op.endswith("fp"):
                yield Case(f"{op} {ty}", f"{op} {ty} {{0}} to {shaped(ty, other)}", [ty], shaped(ty, other))
    for ty in FLOATS:
        yield Case(f"fneg {ty}", f"fneg {ty} {{0}}", [ty], ty)
        for op in ("fadd", "fsub", "fmul", "fdiv", "frem"):
            yield Case(f"{op} {ty}", f"{op} {ty} {{0}}, {{1}}", [ty, ty], ty)
        for condition in ("oeq", "ult", "uno"):
            yield Case(f"fcmp {ty}", f"fcmp {condition} {ty} {{0}}, {{1}}", [ty, ty], shaped(ty, "i1"))
        for op, other in itertools.product(("fpext", "fptrunc", "fptosi", "fptoui"), ("i8", "i64", "i128", *([] if ty.startswith("<") else ["i200"]), *FLOATS[:4])):
            if other.startswith("i") == op.endswith("i"):
                yield Case(f"{op} {ty}", f"{op} {ty} {{0}} to {shaped(ty, other)}", [ty], shaped(ty, other))
    for ty in INTEGERS + FLOATS + POINTERS + AGGREGATES:
        name = ty.replace("{", "{{").replace("}", "}}")
        yield Case(f"freeze {ty}", f"freeze {name} {{0}}", [ty], ty)
        yield Case(f"select {ty}", f"select i1 {{0}}, {name} {{1}}, {name} {{2}}", ["i1", ty, ty], ty)
        yield Case(f"extractvalue {ty}", f"extractvalue {name} {{0}}, 0", [ty], "i16" if "[" in ty else "i8")
        yield Case(f"extractelement {ty}", f"extractelement {name} {{0}}, i1 {{1}}", [ty, "i1"], element(ty))
        yield Case(f"insertelement {ty}", f"insertelement {name} {{0}}, {element(name)} {{1}}, i1 {{2}}", [ty, element(ty), "i1"], ty)
        yield Case(f"shufflevector {ty}", f"shufflevector {name} {{0}}, {name} {{1}}, <1 x i32> <i32 3>", [ty, ty], f"<1 x {element(ty)}>")
        for other in ("i32", "i64", "i256", "<2 x bfloat>", "<8 x float>", "<25 x i8>"):
            yield Case(f"bitcast {ty}", f"bitcast {name} {{0}} to {other}", [ty], other)
    for pointer in POINTERS:
        yield Case(f"getelementptr {pointer}", f"getelementptr [3 x i16], {pointer} {{0}}, i32 {{1}}, i64 1", [pointer, "i32"], pointer)
        yield Case(f"ptrtoint {pointer}", f"ptrtoint {pointer} {{0}} to {shaped(pointer, 'i64')}", [pointer], shaped(pointer, "i64"))
        yield Case(f"addrspacecast {pointer}", f"addrspacecast {pointer} {{0}} to {shaped(pointer, 'ptr')}", [pointer], shaped(pointer, "ptr"))
        for ty in ("i8", "i32", "<3 x half>"):
            yield Case(f"load {pointer}", f"load {ty}, {pointer} {{0}}", [pointer], ty)
            yield Case(f"store {pointer}", f"store {ty} {{1}}, {pointer} {{0}}", [pointer, ty], "void")
    operations = "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat fadd fsub fmax fmin fmaximum fminimum"
    for pointer, op in itertools.product(POINTERS[:3] + POINTERS[4:5], [*operations.split(), "cmpxchg"]):
        for ty in FLOATS[:6] if op.startswith("f") else ("i8", "i16", "i32", "i64"):
            if op == "cmpxchg":
                line = f"cmpxchg {pointer} {{0}}, {ty} {{1}}, {ty} {{2}} seq_cst monotonic"
                yield Case(f"cmpxchg {pointer}", line, [pointer, ty, ty], f"{{{ty}, i1}}")
            else:
                yield Case(f"atomicrmw {op}", f"atomicrmw {op} {pointer} {{0}}, {ty} {{1}} monotonic", [pointer, ty], ty)
    yield Case("alloca", "alloca i32, i32 4, addrspace(5)", [], "ptr addrspace(5)")
    yield Case("alloca of any size", "alloca i32, i32 {0}, addrspace(5)", ["i32"], "ptr addrspace(5)")
    yield Case("fence", "fence acq_rel", [], "void")


def kernel(case: Case) -> str:
    """Each work-item has 512 bytes of each buffer."""
    lines = ["%id = call i32 @llvm.amdgcn.workitem.id.x()"]
    for index, ty in enumerate(case.operands):
        lines.append(f"%p{index} = getelementptr [8 x [64 x i8]], ptr addrspace(1) %in, i32 %id, i32 {index % 8}")
        if element(ty) == "i1":
            lines.append(f"%b{index} = load {shaped(ty, 'i8')}, ptr addrspace(1) %p{index}")
            lines.append(f"%a{index} = trunc {shaped(ty, 'i8')} %b{index} to {ty}")
        else:
            lines.append(f"%a{index} = load {ty}, ptr addrspace(1) %p{index}")
    line = case.line.format(*(f"%a{index}" for index in range(len(case.operands))))
    lines.append(line if case.result == "void" else f"%r = {line}")
    if case.result not in ("void", "token"):
        lines += ["%q = getelementptr [512 x i8], ptr addrspace(1) %out, i32 %id", f"store {case.result} %r, ptr addrspace(1) %q"]
    attributes = "convergent strictfp" if "constrained" in line else "convergent"
    header = f"define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {attributes} {{"
    return "\n".join(['target triple = "amdgcn-amd-amdhsa"', header, *lines, "ret void", "}", '!0 = !{!"exec"}', ""])


def attempt(*command: str | Path) -> tuple[bool, str]:
    done = run(*command, time_limit=60)
    return done.returncode == 0, done.stdout + done.stderr


def try_case(case: Case, path: Path, args: argparse.Namespace) -> str | None:
    """What is wrong, or an empty text. None if llc does not take it."""
    path.write_text(kernel(case))
    theirs, chip = path.with_suffix(".o"), f"-mcpu={args.cpu}"
    if not attempt("llc-22", "--disable-symbolication", chip, "-filetype=obj", path, "-o", theirs)[0]:
        return None
    # The names of overloaded intrinsics get their types.
    attempt("opt-22", "-S", path, "-o", path)
    # A call of a library that the GPU lacks does not count.
    if attempt("llvm-nm-22", "--undefined-only", theirs)[1].strip():
        return None
    compiles, message = attempt(args.amdopt, chip, "--verify-each", "-filetype=obj", path, "-o", os.devnull)
    if not compiles:
        return "refused: " + message.partition("error: ")[2].partition("\n")[0] + f" ({case.result})"
    agrees, message = attempt(args.amdopt, "check", chip, "--object", theirs, path) if args.run else (True, "")
    return "" if agrees else f"differs: {path}: {message.strip().splitlines()[0]}"


def main() -> int:
    parser = command_line(__doc__, only="constructs")
    parser.add_argument("--cpu", default="gfx906")
    parser.add_argument("--run", action="store_true", help="also simulate llc's code, and report where it differs")
    parser.add_argument("--keep", type=Path, help="a folder for the kernels")
    args = parser.parse_args()
    cases = [case for case in (*instructions(), *intrinsics()) if re.search(args.only, case.construct)]
    with tempfile.TemporaryDirectory() as temporary:
        folder = args.keep or Path(temporary)
        folder.mkdir(exist_ok=True)
        outcomes = in_parallel(lambda index: try_case(cases[index], folder / f"{index}.ll", args), range(len(cases)))
    taken: dict[str, list[str]] = {}
    for case, outcome in zip(cases, outcomes, strict=True):
        if outcome is not None:
            taken.setdefault(case.construct, []).extend(filter(None, [outcome]))
    for construct, faults in taken.items():
        if faults:
            print(f"{construct}: {faults[0]}")
    compiled = sum(not any(fault.startswith("refused") for fault in faults) for faults in taken.values())
    kernels = sum(outcome is not None for outcome in outcomes)
    print(f"{compiled} of {len(taken)} constructs compile ({100 * compiled / len(taken):.1f}%), in {kernels} kernels")
    return int(compiled < 0.95 * len(taken))


if __name__ == "__main__":
    sys.exit(main())
