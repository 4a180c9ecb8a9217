//! An object as a whole file of assembly in LLVM's syntax, with its directives.

use super::{CodeObject, Kernel, Setting, extra_sgprs};
use crate::isa::encoding_comment;
use crate::isa::gcn::{Program, print};
use crate::spec::{Chip, Generation};
use crate::syntax::quoted;
use crate::tables::{feature, gcn};
use std::collections::BTreeSet;
use std::fmt::Write;

const DATA_LABEL: &str = ".Ldata";

/// A name that the assembler reads as one symbol.
fn symbol(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
    if is_plain {
        name.to_owned()
    } else {
        format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
    }
}

pub fn disassemble(object: &CodeObject, shows_encoding: bool) -> Result<String, String> {
    let (chip, program) = (object.chip, Program::decode(&object.text, object.chip)?);
    let mut out = format!("\t.amdgcn_target \"{}\"\n\t.amdhsa_code_object_version 5\n\t.text\n", object.target());
    let targets = BTreeSet::from_iter((0..program.instructions.len()).filter_map(|index| program.target(index)));
    let mut is_padding = false;
    for (index, instruction) in program.instructions.iter().enumerate() {
        let (start, end) = (program.offsets[index], program.offsets[index + 1]);
        for name in object
            .kernels
            .iter()
            .filter(|kernel| kernel.code.start == start)
            .map(|kernel| symbol(&kernel.metadata.name))
        {
            let _ =
                writeln!(out, "\t.protected {name}\n\t.globl {name}\n\t.p2align 8\n\t.type {name},@function\n{name}:");
            is_padding = false;
        }
        is_padding &= instruction.op == gcn::S_NOP
            && object.kernels.iter().any(|kernel| kernel.code.start == start.next_multiple_of(256));
        if is_padding {
            continue;
        }
        if targets.contains(&index) {
            let _ = writeln!(out, ".L{start:x}:");
        }
        let reference =
            object.references.iter().find(|reference| reference.offset + 4 == end && instruction.has_literal());
        let reference =
            reference.map(|to| format!("{DATA_LABEL}@rel32@{}{:+}", if to.is_high { "hi" } else { "lo" }, to.addend));
        let named = program.target(index).map(|target| format!(".L{:x}", program.offsets[target])).or(reference);
        let text = print(instruction, chip, named.as_deref());
        let _ = match shows_encoding {
            true => writeln!(out, "\t{text:<56}{}", encoding_comment(&object.text[start..end])),
            false => writeln!(out, "\t{text}"),
        };
        for name in
            object.kernels.iter().filter(|kernel| kernel.code.end == end).map(|kernel| symbol(&kernel.metadata.name))
        {
            let _ = writeln!(out, "\t.size {name}, .-{name}");
            is_padding = true;
        }
    }
    out += "\n\t.section .rodata,\"a\",@progbits\n\t.p2align 6\n";
    if !object.data.is_empty() {
        let _ = writeln!(out, "\t.p2align {}\n{DATA_LABEL}:", object.data_align.ilog2());
        for line in object.data.chunks(16) {
            let _ =
                writeln!(out, "\t.byte {}", Vec::from_iter(line.iter().map(|byte| format!("{byte:#04x}"))).join(", "));
        }
        out += "\t.p2align 6\n";
    }
    object.kernels.iter().for_each(|kernel| print_descriptor(kernel, chip, &mut out));
    let _ = writeln!(
        out,
        "\n\t.amdgpu_metadata\n---\namdhsa.target: {}\namdhsa.version: [1, 2]\namdhsa.kernels:",
        object.target()
    );
    object.kernels.iter().for_each(|kernel| print_metadata(kernel, &mut out));
    Ok(out + "...\n\t.end_amdgpu_metadata\n")
}

fn print_descriptor(kernel: &Kernel, chip: &Chip, out: &mut String) {
    let descriptor = &kernel.descriptor;
    let _ = writeln!(out, "\t.amdhsa_kernel {}", symbol(&kernel.metadata.name));
    let has_flat_scratch = descriptor.get(Setting::FlatScratchInit) != 0;
    // On gfx6 the assembler counts FLAT_SCRATCH, and has no directive that says otherwise.
    let counts_flat_scratch = has_flat_scratch || chip.generation == Generation::Gfx6;
    let named = descriptor.sgprs().saturating_sub(extra_sgprs(chip, true, counts_flat_scratch));
    let counts = [("next_free_vgpr", descriptor.vgprs()), ("next_free_sgpr", named.min(chip.sgprs.into()))];
    let flat = (chip.generation != Generation::Gfx6).then_some(("reserve_flat_scratch", has_flat_scratch.into()));
    let xnack = chip.has(feature::XNACK).then_some(("reserve_xnack_mask", 1));
    let settings = Setting::directives().map(|(setting, name)| (name, descriptor.get(setting)));
    for (name, value) in settings.chain(counts).chain(flat).chain(xnack) {
        let _ = writeln!(out, "\t\t.amdhsa_{name} {value}");
    }
    *out += "\t.end_amdhsa_kernel\n";
}

fn print_metadata(kernel: &Kernel, out: &mut String) {
    // Without the tag, the assembler would take a kernel that is called `true` or `1` for no string.
    let text = |text: &str| format!("!str {}", quoted(text.as_bytes()).replace('\\', "\\x"));
    let metadata = &kernel.metadata;
    let _ = writeln!(out, "  - .name: {}\n    .symbol: {}", text(&metadata.name), text(&metadata.symbol));
    let numbers = [
        ("group_segment_fixed_size", metadata.group_segment_fixed_size),
        ("private_segment_fixed_size", metadata.private_segment_fixed_size),
        ("kernarg_segment_size", metadata.kernarg_segment_size),
        ("kernarg_segment_align", metadata.kernarg_segment_align),
        ("max_flat_workgroup_size", metadata.max_flat_workgroup_size),
        ("sgpr_count", metadata.sgpr_count),
        ("vgpr_count", metadata.vgpr_count),
        ("wavefront_size", metadata.wavefront_size),
    ];
    for (key, value) in
        numbers.into_iter().chain(metadata.uniform_work_group_size.map(|value| ("uniform_work_group_size", value)))
    {
        let _ = writeln!(out, "    .{key}: {value}");
    }
    if let Some(size) = metadata.reqd_workgroup_size {
        let _ = writeln!(out, "    .reqd_workgroup_size: {size:?}");
    }
    *out += if metadata.args.is_empty() { "    .args: []\n" } else { "    .args:\n" };
    for argument in &metadata.args {
        let space = argument
            .address_space
            .as_ref()
            .map_or(String::new(), |space| format!(", .address_space: {}", space.escape_default()));
        let align = argument.pointee_align.map_or(String::new(), |align| format!(", .pointee_align: {align}"));
        let (offset, size, kind) = (argument.offset, argument.size, argument.value_kind.escape_default());
        let _ = writeln!(out, "      - {{.offset: {offset}, .size: {size}, .value_kind: {kind}{space}{align}}}");
    }
}
