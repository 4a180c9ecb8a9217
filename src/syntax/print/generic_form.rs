//! MLIR's generic form, which its tools read without knowing our dialects.
//!
//! In MLIR no value outlives its region. So a bundle or a clause has none here: it `spans` the ops that follow it.

use super::*;

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", joined(items))
}

fn text(key: &str, text: impl AsRef<[u8]>) -> String {
    format!("{key} = {}", quoted(text.as_ref()))
}

pub(super) fn print_module(module: &Module, options: PrintOptions, printed: &mut Printed) -> fmt::Result {
    let out = &mut printed.text;
    writeln!(out, "\"builtin.module\"() ({{\n^bb0:")?;
    let mut declare = |name: &str, mut entries: Vec<String>, data: &[u8], loc: Loc| {
        entries.extend((!data.is_empty()).then(|| text("data", data)));
        writeln!(out, "  \"{name}\"(){} : () -> (){}", braced(entries), location(loc, options))
    };
    for global in &module.globals {
        let mut entries = vec![text("sym_name", global.name)];
        entries.extend(global_entries(module, global, options));
        let pointer = |&(offset, target): &(u32, u32)| {
            format!("[{offset}, @{}]", quoted(module.globals[target as usize].name.as_bytes()))
        };
        let pointers = list(global.pointers.iter().map(pointer));
        entries.extend((!global.pointers.is_empty()).then(|| format!("pointers = {pointers}")));
        declare("generic.global", entries, &global.data, global.loc)?;
    }
    for variable in &module.interface {
        let mut entries = vec![text("name", variable.name), text("type", variable.ty.name())];
        entries.extend(variable_entries(module, variable));
        declare(Usage::KEYWORDS[variable.usage as usize].1, entries, &variable.initial, variable.loc)?;
    }
    for f in &module.functions {
        let mut printer = Printer::new(module, f, options, out);
        printer.generic_function()?;
        printed.starts.push(printer.starts);
    }
    writeln!(out, "}}){} : () -> ()", braced(module_entries(module)))
}

impl Printer<'_, '_> {
    fn types(&self, values: impl IntoIterator<Item = Value>) -> String {
        joined(values.into_iter().map(|value| self.f.ty(value).to_string()))
    }

    fn places(&self, key: &str, values: impl IntoIterator<Item = Value>) -> Option<String> {
        let names = Vec::from_iter(values.into_iter().map(|value| place_name(self.f.values[value].place)));
        let is_placed = names.iter().any(|name| !name.is_empty());
        is_placed.then(|| format!("{key} = {}", list(names.iter().map(|name| self.word(name)))))
    }

    fn generic_label(&mut self, block: BlockId, indent: usize) -> fmt::Result {
        let params = self.f.blocks[block].params.iter();
        match joined(params.map(|&param| format!("{}: {}", self.value(param), self.f.ty(param)))) {
            params if !params.is_empty() => writeln!(self.out, "{:indent$}^bb{}({params}):", "", self.labels[block]),
            _ if self.labels[block] != 0 => writeln!(self.out, "{:indent$}^bb{}:", "", self.labels[block]),
            _ => Ok(()),
        }
    }

    fn generic_function(&mut self) -> fmt::Result {
        let f = self.f;
        writeln!(self.out, "  \"generic.{}\"() ({{", if f.is_entry_point() { "kernel" } else { "func" })?;
        for &block in &f.body {
            self.generic_label(block, 2)?;
            for (constant, bits) in if block == f.entry() { self.constants() } else { Vec::new() } {
                let (name, ty) = (self.value(constant), f.ty(constant));
                // MLIR reads a decimal as an f64 first, and so may round twice.
                let literal = if ty.is_float { format!("{bits:#x}") } else { self.literal(constant, bits) };
                writeln!(self.out, "    {name} = \"generic.const\"() {{value = {literal} : {ty}}} : () -> {ty}")?;
            }
            f.blocks[block].ops.iter().try_for_each(|&op| self.generic_op(op, 4))?;
        }
        let mut entries = vec![text("sym_name", f.name)];
        let params = f.param_attrs.iter().map(|&attrs| format!("{{{}}}", joined(self.entries(Flags::empty(), attrs))));
        entries.extend((!f.param_attrs.is_empty()).then(|| format!("arg_attrs = {}", list(params))));
        let results = list(f.result_types.iter().map(Type::to_string));
        entries.extend((!f.result_types.is_empty()).then(|| format!("results = {results}")));
        entries.extend(self.function_entries());
        writeln!(self.out, "  }}){} : () -> (){}", braced(entries), location(f.loc, self.options))
    }

    fn generic_op(&mut self, id: OpId, indent: usize) -> fmt::Result {
        let (f, op) = (self.f, &self.f.ops[id]);
        if op.code == generic::RETURN {
            self.lines()?;
        }
        self.starts[id] = Some(self.out.len());
        let results = joined(op.results.iter().map(|result| self.value(result)));
        let (equals, operands) = (if results.is_empty() { "" } else { " = " }, self.values(op.operands));
        write!(self.out, "{:indent$}{results}{equals}\"{}\"({operands})", "", op.name())?;

        let mut entries = self.entries(op.flags, op.attrs);
        entries.extend(self.places("places", op.results.iter()));
        let spanned = if is_grouping(op.code) { &f.blocks[op.blocks[0]].ops[..] } else { &[] };
        if is_grouping(op.code) {
            entries.push(format!("spans = {}", spanned.len()));
        } else if op.is_branch() {
            write!(self.out, "{}", list(op.blocks.iter().map(|&target| format!("^bb{}", self.labels[target]))))?;
        } else if let Some(&first) = op.blocks.first() {
            entries.extend(self.places("arg_places", f.blocks[first].params.iter().copied()));
            for &region in op.blocks {
                writeln!(self.out, "{}{{", if region == first { " (" } else { ", " })?;
                self.generic_label(region, indent)?;
                f.blocks[region].ops.iter().try_for_each(|&inner| self.generic_op(inner, indent + 2))?;
                write!(self.out, "{:indent$}}}", "")?;
            }
            write!(self.out, ")")?;
        }
        let (takes, gives) = (self.types(op.operands.iter().copied()), self.types(op.results.iter()));
        let gives = if op.results.len() == 1 { gives } else { format!("({gives})") };
        writeln!(self.out, "{} : ({takes}) -> {gives}{}", braced(entries), location(op.loc, self.options))?;
        spanned.iter().try_for_each(|&inner| self.generic_op(inner, indent + 2))
    }
}
