//! Prints a module. Values and blocks are numbered in the order of the text, so that printing is stable.

mod generic_form;

use super::{ASSEMBLY, Scanner};
use crate::error::Loc;
use crate::ir::*;
use crate::isa::gcn::print_with_label;
use crate::meaning::{signed, to_f64};
use crate::spec::Space;
use crate::tables::{find_chip, generic};
use std::fmt::{self, Write};

#[derive(Clone, Copy, Default)]
pub struct PrintOptions {
    pub locations: bool,
    /// The form that any MLIR tool reads.
    pub generic_form: bool,
}

/// A module's text and, for each of its functions, the byte at which each op's line starts.
#[derive(Default)]
pub struct Printed {
    pub text: String,
    pub starts: Vec<Table<OpId, Option<usize>>>,
}

pub fn print(module: &Module, options: PrintOptions) -> String {
    print_with_places(module, options).text
}

pub fn print_with_places(module: &Module, options: PrintOptions) -> Printed {
    let mut printed = Printed::default();
    let print = if options.generic_form { generic_form::print_module } else { print_module };
    print(module, options, &mut printed).expect("writing to a string cannot fail");
    printed
}

pub fn quoted(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => (byte as char).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

/// A name from the input, quoted unless it is one plain word.
pub fn symbol(name: &str) -> String {
    match !name.is_empty() && name.bytes().all(Scanner::is_word_byte) {
        true => name.to_owned(),
        false => quoted(name.as_bytes()),
    }
}

fn joined(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

/// With a space in front, or nothing if there are no entries.
fn braced(entries: Vec<String>) -> String {
    if entries.is_empty() { String::new() } else { format!(" {{{}}}", joined(entries)) }
}

fn location(loc: Loc, options: PrintOptions) -> String {
    match options.locations && loc.line != 0 {
        true => format!(" loc({}:{}:{})", quoted(loc.file.path().as_bytes()), loc.line, loc.column),
        false => String::new(),
    }
}

/// As in `T3.x` or `v7`; only the channel or the bank until there is a register.
fn place_name(Place { register, channel, bank }: Place) -> String {
    match (bank, channel, register) {
        (Some(bank), _, Some(register)) => format!("{}{register}", BANK_NAMES[bank as usize].1),
        (Some(bank), _, None) => BANK_NAMES[bank as usize].1.to_owned(),
        (_, Some(channel), Some(register)) => format!("T{register}.{}", SLOT_NAMES[channel as usize]),
        (_, Some(channel), None) => SLOT_NAMES[channel as usize].to_owned(),
        _ => String::new(),
    }
}

fn variable_entries(module: &Module, variable: &Variable) -> impl Iterator<Item = String> {
    variable.attrs.0.iter().map(|&own| entry(module, own, PrintOptions::default()))
}

/// MLIR has no bare words among its attributes.
fn word(word: &str, options: PrintOptions) -> String {
    if options.generic_form { quoted(word.as_bytes()) } else { symbol(word) }
}

fn entry(module: &Module, (key, value): (Key, u32), options: PrintOptions) -> String {
    let (word, index) = (|text: &str| word(text, options), value as usize);
    let text = match key {
        _ if key.is_marker() => return key.name().to_owned(),
        _ if key.is_text() => quoted(module.texts[index].as_bytes()),
        Key::Space => word(Space::from_number(value.into()).map_or("", Space::name)),
        Key::Shader => word(ShaderStage::NAMES[index].1),
        Key::Slot => word(SLOT_NAMES[index]),
        Key::Binding => word(Binding::NAMES[index].1),
        Key::Visibility => word(Visibility::NAMES[index].1),
        Key::Callee => format!("@{}", word(module.functions[index].name)),
        Key::Global => format!("@{}", word(module.globals[index].name)),
        _ => value.to_string(),
    };
    format!("{} = {text}", key.name())
}

fn global_entries(module: &Module, global: &Global, options: PrintOptions) -> Vec<String> {
    let shape = [(Key::Space, global.space as u32), (Key::Size, global.size), (Key::Align, global.align)];
    shape.iter().chain(global.attrs.0).map(|&attribute| entry(module, attribute, options)).collect()
}

fn module_entries(module: &Module) -> Vec<String> {
    let formats = joined(module.printf_formats.iter().map(|format| quoted(format)));
    let entries = [
        module.cpu.map(|cpu| format!("generic.cpu = {}", quoted(cpu.as_bytes()))),
        module.code_object_version.map(|version| format!("generic.code_object_version = {}", version as u32)),
        (!formats.is_empty()).then(|| format!("generic.printf = [{formats}]")),
    ];
    entries.into_iter().flatten().collect()
}

fn print_module(module: &Module, options: PrintOptions, Printed { text: out, starts }: &mut Printed) -> fmt::Result {
    match module_entries(module) {
        entries if entries.is_empty() => writeln!(out, "module {{")?,
        entries => writeln!(out, "module attributes{} {{", braced(entries))?,
    }
    for global in &module.globals {
        write!(out, "  generic.global @{}{}", symbol(global.name), braced(global_entries(module, global, options)))?;
        if !global.data.is_empty() {
            write!(out, " = {}", quoted(&global.data))?;
        }
        for &(offset, target) in &global.pointers {
            write!(out, ", @{} at {offset}", symbol(module.globals[target as usize].name))?;
        }
        writeln!(out, "{}", location(global.loc, options))?;
    }
    for variable in &module.interface {
        let entries = joined(variable_entries(module, variable));
        let keyword = Usage::KEYWORDS[variable.usage as usize].1;
        write!(out, "  {keyword} @{} : {} {{{entries}}}", symbol(variable.name), variable.ty.name())?;
        if !variable.initial.is_empty() {
            write!(out, " = {}", quoted(&variable.initial))?;
        }
        writeln!(out, "{}", location(variable.loc, options))?;
    }
    for f in &module.functions {
        let mut printer = Printer::new(module, f, options, out);
        printer.function()?;
        starts.push(printer.starts);
    }
    writeln!(out, "}}")
}

struct Printer<'p, 'a> {
    module: &'p Module<'a>,
    f: &'p Function<'a>,
    options: PrintOptions,
    out: &'p mut String,
    numbers: Table<Value, Option<u32>>,
    labels: Table<BlockId, usize>,
    count: u32,
    starts: Table<OpId, Option<usize>>,
}

impl<'p, 'a> Printer<'p, 'a> {
    fn new(module: &'p Module<'a>, f: &'p Function<'a>, options: PrintOptions, out: &'p mut String) -> Self {
        let (numbers, labels, starts) = (f.values.parallel(None), f.blocks.parallel(0), f.ops.parallel(None));
        let mut printer = Printer { module, f, options, out, numbers, labels, count: 0, starts };
        for (label, &block) in f.body.iter().enumerate() {
            printer.labels[block] = label;
            printer.number_values(block);
        }
        printer
    }

    fn number_values(&mut self, block: BlockId) {
        let f = self.f;
        f.blocks[block].params.iter().for_each(|&param| self.number(param));
        for op in f.blocks[block].ops.iter().map(|&op| &f.ops[op]) {
            op.results.iter().for_each(|result| self.number(result));
            op.regions().iter().for_each(|&region| self.number_values(region));
        }
    }

    fn number(&mut self, value: Value) {
        self.numbers[value] = Some(self.count);
        self.count += 1;
    }

    fn literal(&self, value: Value, bits: u128) -> String {
        let ty = self.f.ty(value);
        match (ty.is_float, signed(bits, ty.bits)) {
            (true, _) if ty.bits == 32 && f32::from_bits(bits as u32).is_finite() => {
                format!("{:?}", f32::from_bits(bits as u32))
            }
            (true, _) if ty.bits == 64 && to_f64(bits, 64).is_finite() => format!("{:?}", to_f64(bits, 64)),
            (false, _) if ty.bits == 1 => bits.to_string(),
            (false, small @ -65536..=65536) => small.to_string(),
            _ => format!("{bits:#x}"),
        }
    }

    /// A constant is named after its value, as MLIR names them.
    fn value(&self, value: Value) -> String {
        match self.f.as_constant(value) {
            Some(bits) => format!("%c{}_{}", self.literal(value, bits), self.f.ty(value)),
            None => self.numbers[value].map_or("%undefined".to_owned(), |number| format!("%{number}")),
        }
    }

    fn values(&self, values: &[Value]) -> String {
        joined(values.iter().map(|&value| self.value(value)))
    }

    fn definition(&self, value: Value) -> String {
        match place_name(self.f.values[value].place) {
            place if place.is_empty() => self.value(value),
            place => format!("{}<{place}>", self.value(value)),
        }
    }

    fn word(&self, text: &str) -> String {
        word(text, self.options)
    }

    fn entries(&self, flags: Flags, attrs: Attrs) -> Vec<String> {
        let attributes = attrs.0.iter().map(|&attribute| entry(self.module, attribute, self.options));
        attributes.chain(flags.names()).collect()
    }

    fn dictionary(&self, flags: Flags, attrs: Attrs) -> String {
        braced(self.entries(flags, attrs))
    }

    fn function_entries(&self) -> Vec<String> {
        let stage = (self.f.stage != Stage::Branching).then(|| format!("stage = {}", self.word(self.f.stage.name())));
        self.f.all_attrs().map(|attribute| entry(self.module, attribute, self.options)).chain(stage).collect()
    }

    fn params(&self, block: BlockId, attrs: &[Attrs]) -> String {
        joined(self.f.blocks[block].params.iter().enumerate().map(|(index, &param)| {
            let attrs = self.dictionary(Flags::empty(), attrs.get(index).copied().unwrap_or_default());
            format!("{}: {}{attrs}", self.definition(param), self.f.ty(param))
        }))
    }

    fn function(&mut self) -> fmt::Result {
        let f = self.f;
        let (kind, params) =
            (if f.is_entry_point() { "kernel" } else { "func" }, self.params(f.entry(), &f.param_attrs));
        write!(self.out, "  generic.{kind} @{}({params})", symbol(f.name))?;
        if !f.result_types.is_empty() {
            write!(self.out, " -> {}", joined(f.result_types.iter().map(Type::to_string)))?;
        }
        let attributes = self.function_entries();
        if !attributes.is_empty() {
            write!(self.out, " attributes {{{}}}", joined(attributes))?;
        }
        writeln!(self.out, " {{")?;
        for (constant, bits) in self.constants() {
            let (name, literal) = (self.value(constant), self.literal(constant, bits));
            writeln!(self.out, "    {name} = generic.const {literal} : {}", f.ty(constant))?;
        }
        for (label, &block) in f.body.iter().enumerate() {
            match (label, self.params(block, &[])) {
                (0, _) => {}
                (_, params) if params.is_empty() => writeln!(self.out, "  ^bb{label}:")?,
                (_, params) => writeln!(self.out, "  ^bb{label}({params}):")?,
            }
            f.blocks[block].ops.iter().try_for_each(|&op| self.op(op, 4))?;
        }
        writeln!(self.out, "  }}{}", location(f.loc, self.options))
    }

    fn lines(&mut self) -> fmt::Result {
        let Some(chip) = self.module.cpu.and_then(|name| find_chip(name).ok()) else { return Ok(()) };
        for line in &self.f.lines {
            let (text, note) = match line {
                Line::Code(instruction, note) => (print_with_label(instruction, chip), *note),
                Line::Label(label) => (format!(".L{label}:"), Note::default()),
            };
            let attrs = [(Key::Space, note.space.map(|space| space as u32)), (Key::Global, note.global)];
            let attrs = Vec::from_iter(attrs.into_iter().filter_map(|(key, value)| Some((key, value?))));
            let (mut entries, loc) = (self.entries(note.flags, Attrs(&attrs)), location(note.loc, self.options));
            if self.options.generic_form {
                entries.insert(0, format!("text = \"{text}\""));
                writeln!(self.out, "    \"{ASSEMBLY}\"(){} : () -> (){loc}", braced(entries))?;
            } else {
                let indent = if line.label().is_some() { 2 } else { 4 };
                writeln!(self.out, "{:indent$}{ASSEMBLY} \"{text}\"{}{loc}", "", braced(entries))?;
            }
        }
        Ok(())
    }

    /// In the order of their first uses.
    fn constants(&self) -> Vec<(Value, u128)> {
        let (f, mut is_listed) = (self.f, self.f.values.parallel(false));
        let operands = f.all_ops().into_iter().flat_map(|op| f.ops[op].operands.iter().copied());
        let firsts = operands.filter(|&operand| !std::mem::replace(&mut is_listed[operand], true));
        firsts.filter_map(|operand| Some((operand, f.as_constant(operand)?))).collect()
    }

    fn operands(&self, op: &Op) -> String {
        if !op.is_branch() {
            return self.values(op.operands);
        }
        let condition = (op.code == generic::COND_BR).then(|| self.value(op.operands[0]));
        joined(condition.into_iter().chain(self.f.edges(op).map(|(target, arguments)| match &op.operands[arguments] {
            [] => format!("^bb{}", self.labels[target]),
            arguments => format!("^bb{}({})", self.labels[target], self.values(arguments)),
        })))
    }

    fn op(&mut self, id: OpId, indent: usize) -> fmt::Result {
        let (f, op) = (self.f, &self.f.ops[id]);
        if op.code == generic::RETURN {
            self.lines()?;
        }
        self.starts[id] = Some(self.out.len());
        let mut line = format!("{} {}", op.name(), self.operands(op)).trim_end().to_owned();
        let dictionary = self.dictionary(op.flags, op.attrs);
        if !dictionary.is_empty() && !op.regions().is_empty() {
            line += " attributes";
        }
        line += &dictionary;
        if !op.results.is_empty() {
            let results = joined(op.results.iter().map(|result| self.definition(result)));
            line = format!("{results} = {line} : {}", joined(op.results.iter().map(|result| f.ty(result).to_string())));
        }
        write!(self.out, "{:indent$}{line}", "")?;
        for (index, &region) in op.regions().iter().enumerate() {
            let ops = &f.blocks[region].ops;
            if index == 1 && op.results.is_empty() && ops.len() == 1 && f.ops[ops[0]].code == generic::YIELD {
                continue;
            }
            writeln!(self.out, "{} {{", if index == 0 { "" } else { " else" })?;
            if let params = self.params(region, &[])
                && !params.is_empty()
            {
                writeln!(self.out, "{:indent$}^bb({params}):", "")?;
            }
            ops.iter().try_for_each(|&inner| self.op(inner, indent + 2))?;
            write!(self.out, "{:indent$}}}", "")?;
        }
        writeln!(self.out, "{}", location(op.loc, self.options))
    }
}
