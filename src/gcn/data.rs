//! Puts the module's globals into the object's sections.

use crate::abi::pointer_addend;
use crate::error::Result;
use crate::ir::{Global, Key, Module};
use crate::object::hsa::{CodeObject, Relocation, RelocationKind, Section, Target, Variable};
use crate::spec::Space;

/// What a relocation against a global names. The object's variables are the globals, less the table.
pub fn target_of(module: &Module, index: u32) -> Option<Target> {
    let is_table = |global: &&Global| global.space == Space::Table;
    let earlier = module.globals.get(..=index as usize)?;
    Some(match earlier.last().filter(is_table) {
        Some(_) => Target::Section(CodeObject::RODATA),
        None => Target::Variable(index as usize - earlier.iter().filter(is_table).count()),
    })
}

pub fn add_globals(object: &mut CodeObject, module: &Module) -> Result<()> {
    // Code finds the table at the start of its section.
    if let Some(table) = module.globals.iter().find(|global| global.space == Space::Table) {
        object.sections[CodeObject::RODATA].append(&table.data, table.size, table.align);
    }
    for global in module.globals.iter().filter(|global| global.space != Space::Table) {
        let place = (!global.is_declared() && global.space != Space::Local)
            .then(|| define(object, module, global))
            .transpose()?;
        let (name, linkage, size) = (global.name.to_owned(), global.linkage(), global.size.into());
        object.variables.push(Variable { name, linkage, place, size });
    }
    Ok(())
}

/// Returns its section, and its offset there.
fn define(object: &mut CodeObject, module: &Module, global: &Global) -> Result<(usize, u64)> {
    // A loader writes the pointers.
    let is_writable = global.space == Space::Global || !global.pointers.is_empty();
    let name = module.text(global.attrs, Key::Section).unwrap_or(match global.space {
        _ if !is_writable => ".rodata",
        Space::Global if global.pointers.is_empty() && global.data.iter().all(|&byte| byte == 0) => ".bss",
        Space::Global => ".data",
        _ => ".data.rel.ro",
    });
    if !Section::can_be_named(name) || name == ".rodata" && is_writable {
        return global.loc.fail(format!("'@{}' cannot go into the section {name:?}", global.name));
    }
    let index = object.sections.iter().position(|section| section.name == name).unwrap_or_else(|| {
        object.sections.push(Section::new(name));
        object.sections.len() - 1
    });
    let section = &mut object.sections[index];
    section.is_writable |= is_writable;
    // A scalar load reads a whole dword.
    let offset = section.append(
        &global.data,
        global.size.checked_next_multiple_of(4).unwrap_or(global.size),
        global.align.max(4),
    );
    for &(at, target) in &global.pointers {
        let Some(target) = target_of(module, target) else { continue };
        let (offset, addend) = (offset + u64::from(at), pointer_addend(global, at) as i64);
        section.relocations.push(Relocation { offset, kind: RelocationKind::Absolute, target, addend });
        section.bytes.iter_mut().skip(offset as usize).take(8).for_each(|byte| *byte = 0);
    }
    Ok((index, offset))
}
