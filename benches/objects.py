#!/usr/bin/env python3
"""Hold amdopt's GCN output against LLVM's tools, for each module of a corpus that corpus.py built.

- llvm-mc makes the same text, descriptors and note from our assembly as are in our object.
- So does `amdopt as`, and from llc's assembly it makes llc's text.
- `amdopt dis` gives that assembly back, and from llc's object an assembly with llc's text, spelled as by llvm-objdump.
- The note gives the same argument layout as llc's.
- ld.lld links our object, to the same dynamic symbols, descriptors and text as our hsaco has.
"""

import re
import sys
import tempfile
from itertools import zip_longest
from pathlib import Path

from common import Failure, command_line, in_parallel, modules_of, output_of

LAYOUT_KEYS = r"\.(offset|size|value_kind|address_space|pointee_align|kernarg_segment_size|kernarg_segment_align|symbol):"


def section(path: Path, name: str) -> str:
    return output_of("llvm-readelf-22", f"--hex-dump={name}", path).partition("\n0x")[2]


def layout(path: Path, beside: Path | None = None) -> list[str]:
    """llc declares the size of dynamic local memory even where nothing reads it, and we do not (docs/gcn.md)."""
    note, entry = output_of("llvm-readelf-22", "--notes", path), "hidden_dynamic_lds_size"
    if beside and entry.encode() not in beside.read_bytes():
        note = re.sub(rf".*\.offset:.*\n.*\.size:.*\n.*{entry}\n", "", note)
    lines = note.splitlines()
    return [line.strip(" -") for line in lines if re.search(LAYOUT_KEYS, line)]


def dynamic_symbols(path: Path) -> list[list[str]]:
    rows = [line.split()[1:] for line in output_of("llvm-readelf-22", "--dyn-syms", "--wide", path).splitlines()[4:]]
    return sorted(rows)


def instructions(listing: str) -> list[str]:
    """Without the padding between kernels, and without the targets of branches and relocations, for which we have names."""
    lines = re.findall(r"(?m)^\t([a-z]\w+.*?)\s*(?://.*)?$", listing.partition(".amdhsa_kernel")[0])
    text = re.sub(r"(?m)^(s_c?branch\w*) .*|\S+@rel32@\S+|lit\(0x0\)", r"\1", "\n".join(lines) + "\n")
    return re.sub(r"(s_endpgm|s_branch|s_setpc_b64.*)\n(s_nop 0\n)+", r"\1\n", text).splitlines()


def code(path: Path) -> str:
    """The dwords of all sections of code, without the padding between kernels."""
    dwords = re.findall(r"// [0-9A-F]{12}: ([0-9A-F ]+)", output_of("llvm-objdump-22", "--disassemble", "--disassemble-zeroes", path))
    return re.sub(r"(BF810000|BF82....) +(BF800000 )+", r"\1 ", " ".join(dwords) + " ")


def same(what: str, ours: object, theirs: object) -> None:
    if ours != theirs or not ours:
        raise Failure(f"{what} differs")


def compare(amdopt: str, cpu: str, module: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        names = ("k.s", "k.o", "k.hsaco", "mc.o", "lld.hsaco", "llc.o", "llc.s", "again.o")
        asm, obj, hsaco, assembled, linked, llc, llc_asm, again = (Path(folder) / name for name in names)
        for filetype, path in (("asm", asm), ("obj", obj), ("hsaco", hsaco)):
            output_of(amdopt, f"--mcpu={cpu}", f"--filetype={filetype}", module, "-o", path)
        assemble = ("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={cpu}", "-filetype=obj")
        output_of(*assemble, asm, "-o", assembled)
        for name in (".text", ".rodata", ".note"):
            same(f"llvm-mc's {name}", section(obj, name), section(assembled, name))
        output_of(amdopt, "as", asm, "-o", again)
        for name in (".text", ".rodata", ".note"):
            same(f"our assembler's {name}", section(obj, name), section(again, name))
        output_of(amdopt, "dis", hsaco)
        output_of(amdopt, "dis", obj, "-o", llc_asm)
        output_of(*assemble, llc_asm, "-o", again)
        same("the text of our object, disassembled", section(obj, ".text"), section(again, ".text"))
        output_of("llc-22", "-O2", f"-mcpu={cpu}", "-filetype=obj", module, "-o", llc)
        same("llc's argument layout", layout(obj), layout(llc, beside=obj))
        output_of(amdopt, "dis", llc, "-o", llc_asm)
        output_of(*assemble, llc_asm, "-o", again)
        same("the text of llc's object, disassembled", code(llc), code(again))
        listing = output_of("llvm-objdump-22", "--disassemble", "--disassemble-zeroes", llc)
        for ours, theirs in zip_longest(instructions(llc_asm.read_text("latin-1")), instructions(listing)):
            same(f"`{ours}`, which llvm-objdump prints as `{theirs}`,", ours, theirs)
        output_of("llc-22", "-O2", f"-mcpu={cpu}", module, "-o", llc_asm)
        if "gotpcrel" not in llc_asm.read_text("latin-1"):
            output_of(amdopt, "as", llc_asm, "-o", again)
            same("the text of llc's assembly, assembled", code(llc), code(again))
        output_of("ld.lld-22", "-shared", obj, "-o", linked)
        same("lld's table of dynamic symbols", dynamic_symbols(hsaco), dynamic_symbols(linked))
        for name in (".text", ".rodata"):
            same(f"lld's {name}", section(hsaco, name), section(linked, name))


def main() -> None:
    parser = command_line(__doc__, only="modules")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--cpu", required=True)
    args = parser.parse_args()
    modules = modules_of(args)

    def agrees(module: Path) -> bool:
        try:
            compare(args.amdopt, args.cpu, module)
        except Failure as mismatch:
            print(f"{module.stem}: {mismatch}", flush=True)
            return False
        return True

    count = sum(in_parallel(agrees, modules))
    print(f"{count} of {len(modules)} modules agree")
    sys.exit(0 if count == len(modules) else 1)


if __name__ == "__main__":
    main()
