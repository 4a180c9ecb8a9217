//! An object as a whole file of assembly in LLVM's syntax, with its directives.

use super::*;
use crate::ir::{Binding, Visibility};
use crate::isa::encoding_comment;
use crate::isa::gcn::{Program, print};
use crate::object::SourceLine;
use crate::tables::{feature, gcn};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

/// A name that the assembler reads as one symbol.
fn symbol(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
    if is_plain { name.to_owned() } else { quoted(name) }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r"))
}

fn print_source_line(lines: &LineTable, source: Option<SourceLine>, out: &mut String) {
    let Some(source) = source else { return *out += "\t.loc 1 0 0\n" };
    let file = 1 + lines.files().iter().take_while(|path| *path != source.path).count();
    let _ = writeln!(out, "\t.loc {file} {} {} ; {source}", source.line, source.column);
}

fn label(object: &CodeObject, target: Target) -> String {
    match target {
        Target::Text => ".Ltext".to_owned(),
        Target::Section(CodeObject::RODATA) => ".Ldata".to_owned(),
        Target::Section(index) => format!(".Ldata{index}"),
        Target::Variable(index) => symbol(&object.variables[index].name),
    }
}

fn print_linkage(name: &str, linkage: Linkage, out: &mut String) {
    let visibility =
        (linkage.visibility != Visibility::Default).then(|| Visibility::NAMES[linkage.visibility as usize].1);
    let binding =
        (linkage.binding != Binding::Local).then_some(if linkage.binding == Binding::Weak { "weak" } else { "globl" });
    visibility.into_iter().chain(binding).for_each(|directive| _ = writeln!(out, "\t.{directive} {name}"));
}

pub fn disassemble(object: &CodeObject, shows_encoding: bool) -> Result<String, String> {
    let (chip, program) = (object.chip, Program::decode(&object.text, object.chip)?);
    let (target, version) = (object.target(), object.version as u32);
    let mut out = format!("\t.amdgcn_target \"{target}\"\n\t.amdhsa_code_object_version {version}\n\t.text\n");
    object
        .lines
        .files()
        .iter()
        .zip(1..)
        .for_each(|(path, number)| _ = writeln!(out, "\t.file {number} {}", quoted(path)));
    if object.sections.iter().flat_map(|section| &section.relocations).any(|to| to.target == Target::Text) {
        let _ = writeln!(out, "{}:", label(object, Target::Text));
    }
    let references = BTreeMap::from_iter(object.references.iter().map(|to| (to.offset as usize + 4, to)));
    let targets = BTreeSet::from_iter((0..program.instructions.len()).filter_map(|index| program.target(index)));
    let (mut is_padding, mut source) = (false, None);
    for (index, instruction) in program.instructions.iter().enumerate() {
        let (start, end) = (program.offsets[index], program.offsets[index + 1]);
        for kernel in object.kernels.iter().filter(|kernel| kernel.code.start == start) {
            let name = symbol(&kernel.metadata.name);
            print_linkage(&name, kernel.linkage, &mut out);
            let _ = writeln!(out, "\t.p2align 8\n\t.type {name},@function\n{name}:");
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
        if std::mem::replace(&mut source, object.lines.at(start)) != source {
            print_source_line(&object.lines, source, &mut out);
        }
        let reference = references.get(&end).filter(|_| instruction.has_literal()).map(|to| {
            let half = if to.kind == RelocationKind::RelativeHigh { "hi" } else { "lo" };
            format!("{}@rel32@{half}{:+}", label(object, to.target), to.addend)
        });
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
    for index in 0..object.sections.len() {
        print_section(object, index, &mut out);
    }
    for variable in object.variables.iter().filter(|variable| variable.place.is_none()) {
        print_linkage(&symbol(&variable.name), variable.linkage, &mut out);
    }
    let _ = writeln!(out, "\n\t.ident \"{PRODUCER}\"");
    print_metadata(&object.metadata(), &mut out);
    Ok(out)
}

fn print_section(object: &CodeObject, index: usize, out: &mut String) {
    let section = &object.sections[index];
    let (flags, kind) =
        (if section.is_writable { "aw" } else { "a" }, if section.is_zero_filled() { "nobits" } else { "progbits" });
    let _ = writeln!(out, "\n\t.section {},\"{flags}\",@{kind}", symbol(&section.name));
    if section.size != 0 {
        let _ = writeln!(out, "\t.p2align {}\n{}:", section.align.ilog2(), label(object, Target::Section(index)));
    }
    // The lines that stand at each offset, and how many bytes they give.
    let mut marks = BTreeMap::from([(section.size, (String::new(), 0))]);
    for variable in &object.variables {
        if let Some((_, offset)) = variable.place.filter(|&(own, _)| own == index) {
            let (name, (lines, _)) = (symbol(&variable.name), marks.entry(offset).or_default());
            print_linkage(&name, variable.linkage, lines);
            let _ = writeln!(lines, "\t.type {name},@object\n\t.size {name}, {}\n{name}:", variable.size);
        }
    }
    for to in &section.relocations {
        let (lines, bytes) = marks.entry(to.offset).or_default();
        (_, *bytes) = (writeln!(lines, "\t.quad {}{:+}", label(object, to.target), to.addend), 8);
    }
    let mut at = 0;
    for (offset, (lines, bytes)) in marks {
        let stored = section.bytes.get(at as usize..section.bytes.len().min(offset as usize)).unwrap_or_default();
        for line in stored.chunks(16) {
            let _ =
                writeln!(out, "\t.byte {}", Vec::from_iter(line.iter().map(|byte| format!("{byte:#04x}"))).join(", "));
        }
        if let zeros @ 1.. = offset.saturating_sub(at + stored.len() as u64) {
            let _ = writeln!(out, "\t.zero {zeros}");
        }
        *out += &lines;
        at = offset + bytes;
    }
    if index == CodeObject::RODATA {
        *out += "\t.p2align 6\n";
        object.kernels.iter().for_each(|kernel| print_descriptor(kernel, object, out));
    }
}

fn print_descriptor(kernel: &Kernel, object: &CodeObject, out: &mut String) {
    let (descriptor, chip) = (&kernel.descriptor, object.chip);
    let _ = writeln!(out, "\t.amdhsa_kernel {}", symbol(&kernel.metadata.name));
    let has_flat_scratch = descriptor.get(Setting::FlatScratchInit) != 0;
    // On gfx6 the assembler counts FLAT_SCRATCH, and has no directive that says otherwise.
    let counts_flat_scratch = has_flat_scratch || !chip.has(feature::FLAT);
    let named = descriptor.sgprs().saturating_sub(extra_sgprs(chip, true, counts_flat_scratch));
    let counts = [("next_free_vgpr", descriptor.vgprs()), ("next_free_sgpr", named.min(chip.sgprs.into()))];
    let flat = chip.has(feature::FLAT).then_some(("reserve_flat_scratch", has_flat_scratch.into()));
    let xnack = chip.has(feature::XNACK).then_some(("reserve_xnack_mask", 1));
    let exists =
        |&(setting, _): &(Setting, _)| setting != Setting::DynamicStack || object.version != CodeObjectVersion::V4;
    let settings = Setting::directives().filter(exists).map(|(setting, name)| (name, descriptor.get(setting)));
    for (name, value) in settings.chain(counts).chain(flat).chain(xnack) {
        let _ = writeln!(out, "\t\t.amdhsa_{name} {value}");
    }
    *out += "\t.end_amdhsa_kernel\n";
}

/// In YAML's flow style. Without its tag, the assembler would take a kernel that is called `true` or `1` for no string.
fn yaml(key: &str, value: &Value) -> String {
    match value {
        Value::String(word)
            if KEYWORD_KEYS.contains(&key) && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') =>
        {
            word.clone()
        }
        Value::String(_) => format!("!str {value}"),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(|item| yaml(key, item))).join(", ")),
        Value::Object(map) => {
            format!(
                "{{{}}}",
                Vec::from_iter(map.iter().map(|(key, value)| format!("{key}: {}", yaml(key, value)))).join(", ")
            )
        }
        _ => value.to_string(),
    }
}

/// Their values are from a fixed list of words.
const KEYWORD_KEYS: [&str; 4] = [".value_kind", ".address_space", ".access", ".actual_access"];

fn print_metadata(metadata: &Metadata, out: &mut String) {
    let _ = writeln!(
        out,
        "\t.amdgpu_metadata\n---\namdhsa.target: {}\namdhsa.version: {:?}",
        metadata.target, metadata.version
    );
    if !metadata.printf.is_empty() {
        let _ = writeln!(out, "amdhsa.printf: {}", yaml("", &Value::from(&metadata.printf[..])));
    }
    *out += if metadata.kernels.is_empty() { "amdhsa.kernels: []\n" } else { "amdhsa.kernels:\n" };
    for kernel in &metadata.kernels {
        let Ok(Value::Object(mut map)) = serde_json::to_value(kernel) else { continue };
        let (name, arguments) = (map.remove(".name").unwrap_or_default(), map.remove(".args").unwrap_or_default());
        let _ = writeln!(out, "  - .name: {}", yaml(".name", &name));
        map.iter().for_each(|(key, value)| _ = writeln!(out, "    {key}: {}", yaml(key, value)));
        *out += if kernel.args.is_empty() { "    .args: []\n" } else { "    .args:\n" };
        arguments
            .as_array()
            .into_iter()
            .flatten()
            .for_each(|argument| _ = writeln!(out, "      - {}", yaml("", argument)));
    }
    *out += "...\n\t.end_amdgpu_metadata\n";
}
