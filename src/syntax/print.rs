//! Prints a module. Values and blocks are numbered in the order of the text, so that printing is stable.

use super::Scanner;
use crate::error::Loc;
use crate::ir::*;
use crate::meaning::{signed, to_f64};
use crate::spec::Space;
use crate::tables::generic;
use std::fmt::{self, Write};

#[derive(Clone, Copy, Default)]
pub struct PrintOptions {
    pub locations: bool,
}

pub fn print(module: &Module, options: PrintOptions) -> String {
    let mut out = String::new();
    print_module(module, options, &mut out).expect("writing to a string cannot fail");
    out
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

fn location(loc: Loc, options: PrintOptions) -> String {
    match options.locations && loc.line != 0 {
        true => format!(" loc({}:{}:{})", quoted(loc.file.path().as_bytes()), loc.line, loc.column),
        false => String::new(),
    }
}

fn print_module(module: &Module, options: PrintOptions, out: &mut String) -> fmt::Result {
    match module.cpu {
        Some(cpu) => writeln!(out, "module attributes {{generic.cpu = {}}} {{", quoted(cpu.as_bytes()))?,
        None => writeln!(out, "module {{")?,
    }
    for global in &module.globals {
        let (name, space) = (symbol(global.name), global.space.name());
        write!(out, "  generic.global @{name} {{space = {space}, size = {}, align = {}}}", global.size, global.align)?;
        if !global.data.is_empty() {
            write!(out, " = {}", quoted(&global.data))?;
        }
        for &(offset, target) in &global.pointers {
            write!(out, ", @{} at {offset}", symbol(module.globals[target as usize].name))?;
        }
        writeln!(out, "{}", location(global.loc, options))?;
    }
    for variable in &module.interface {
        let entries = joined(variable.attrs.0.iter().map(|(key, value)| format!("{} = {value}", key.name())));
        let keyword = Usage::KEYWORDS[variable.usage as usize].1;
        write!(out, "  {keyword} @{} : {} {{{entries}}}", symbol(variable.name), variable.ty.name())?;
        if !variable.initial.is_empty() {
            write!(out, " = {}", quoted(&variable.initial))?;
        }
        writeln!(out, "{}", location(variable.loc, options))?;
    }
    for f in &module.functions {
        let (numbers, labels) = (f.values.parallel(None), f.blocks.parallel(0));
        Printer { module, f, options, out, numbers, labels, count: 0 }.function()?;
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
}

impl Printer<'_, '_> {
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
        let Place { register, channel, bank } = self.f.values[value].place;
        if let Some(bank) = bank {
            let name = BANK_NAMES[bank as usize].1;
            return format!(
                "{}<{name}{}>",
                self.value(value),
                register.map_or(String::new(), |register| register.to_string())
            );
        }
        let register = register.map_or(String::new(), |register| format!("T{register}."));
        let place = channel.map_or(String::new(), |channel| format!("<{register}{}>", SLOT_NAMES[channel as usize]));
        format!("{}{place}", self.value(value))
    }

    fn entries(&self, flags: Flags, attrs: Attrs) -> Vec<String> {
        let entry = |&(key, value): &(Key, u32)| match key {
            Key::NoAlias => key.name().to_owned(),
            Key::Space => format!("space = {}", Space::from_number(value.into()).map_or("", Space::name)),
            Key::Shader => format!("shader = {}", ShaderStage::NAMES[value as usize].1),
            Key::Slot => format!("slot = {}", SLOT_NAMES[value as usize]),
            Key::Callee => format!("callee = @{}", symbol(self.module.functions[value as usize].name)),
            Key::Global => format!("global = @{}", symbol(self.module.globals[value as usize].name)),
            _ => format!("{} = {value}", key.name()),
        };
        attrs.0.iter().map(entry).chain(flags.iter_names().map(|(name, _)| name.to_lowercase())).collect()
    }

    fn dictionary(&self, flags: Flags, attrs: Attrs) -> String {
        let entries = self.entries(flags, attrs);
        if entries.is_empty() { String::new() } else { format!(" {{{}}}", joined(entries)) }
    }

    fn params(&self, block: BlockId, attrs: &[Attrs]) -> String {
        joined(self.f.blocks[block].params.iter().enumerate().map(|(index, &param)| {
            let attrs = self.dictionary(Flags::empty(), attrs.get(index).copied().unwrap_or_default());
            format!("{}: {}{attrs}", self.definition(param), self.f.ty(param))
        }))
    }

    fn function(&mut self) -> fmt::Result {
        let f = self.f;
        for (label, &block) in f.body.iter().enumerate() {
            self.labels[block] = label;
            self.number_values(block);
        }
        let (kind, params) = (if f.is_kernel { "kernel" } else { "func" }, self.params(f.entry(), &f.param_attrs));
        write!(self.out, "  generic.{kind} @{}({params})", symbol(f.name))?;
        if !f.result_types.is_empty() {
            write!(self.out, " -> {}", joined(f.result_types.iter().map(Type::to_string)))?;
        }
        let mut attributes = self.entries(Flags::empty(), f.attrs);
        attributes.extend((f.stage != Stage::Branching).then(|| format!("stage = {}", f.stage.name())));
        if !attributes.is_empty() {
            write!(self.out, " attributes {{{}}}", joined(attributes))?;
        }
        writeln!(self.out, " {{")?;
        self.constants()?;
        for (label, &block) in f.body.iter().enumerate() {
            match (label, self.params(block, &[])) {
                (0, _) => {}
                (_, params) if params.is_empty() => writeln!(self.out, "  ^bb{label}:")?,
                (_, params) => writeln!(self.out, "  ^bb{label}({params}):")?,
            }
            f.blocks[block].ops.iter().try_for_each(|&op| self.op(&f.ops[op], 4))?;
        }
        writeln!(self.out, "  }}{}", location(f.loc, self.options))
    }

    fn constants(&mut self) -> fmt::Result {
        let f = self.f;
        for &operand in f.all_ops().into_iter().flat_map(|op| f.ops[op].operands) {
            if let Some(bits) = f.as_constant(operand)
                && self.numbers[operand].replace(0).is_none()
            {
                let (name, literal) = (self.value(operand), self.literal(operand, bits));
                writeln!(self.out, "    {name} = generic.const {literal} : {}", f.ty(operand))?;
            }
        }
        Ok(())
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

    fn op(&mut self, op: &Op, indent: usize) -> fmt::Result {
        let f = self.f;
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
            ops.iter().try_for_each(|&inner| self.op(&f.ops[inner], indent + 2))?;
            write!(self.out, "{:indent$}}}", "")?;
        }
        writeln!(self.out, "{}", location(op.loc, self.options))
    }
}
