//! Decides how code reaches each global that is not in local memory.
//!
//! Constants that nothing outside the code can see are packed into one table, so that one address serves them all.
//! Every other global keeps its symbol. The address of one that a loader may bind elsewhere is loaded from a slot.

use crate::abi::{pack, table_contents};
use crate::error::Result;
use crate::ir::*;
use crate::spec::Space;
use bumpalo::Bump;

const MAX_DATA_BYTES: u32 = 1 << 26;

#[derive(Clone, Copy)]
pub enum Home {
    /// Each kernel places those that it uses.
    Local,
    /// At this offset in the table.
    Table(u32),
    /// The global with this new index.
    Symbol(u32),
    /// Wherever the global with this new index points.
    Slot(u32),
}

/// The home of each global, and the globals that the object is to have. Doing this again changes nothing.
pub fn place<'a>(module: &Module<'a>) -> Result<(Vec<Home>, Vec<Global<'a>>)> {
    let globals = &module.globals;
    let [mut is_pointed_to, mut is_named] = [(); 2].map(|()| vec![false; globals.len()]);
    for (global, &(offset, target)) in
        globals.iter().flat_map(|global| global.pointers.iter().map(move |to| (global, to)))
    {
        if globals[target as usize].space == Space::Local || offset as usize + 8 > global.data.len() {
            return global.loc.fail("a pointer in a table has 8 bytes, and does not point to local memory");
        }
        is_pointed_to[target as usize] = true;
    }
    for f in module.functions.iter().filter(|_| !globals.is_empty()) {
        let named = f.all_ops().into_iter().filter_map(|op| f.ops[op].attrs.get(Key::Global));
        named.for_each(|index| is_named[index as usize] = true);
    }
    let is_table = |index: usize| {
        let Global { space, attrs, pointers, .. } = &globals[index];
        matches!(space, Space::Constant | Space::Table)
            && attrs.0.is_empty()
            && pointers.is_empty()
            && !is_pointed_to[index]
    };
    let is_in_file = |global: &&Global| {
        let is_zero_filled = global.space == Space::Global && global.data.is_empty() && !global.attrs.has(Key::Section);
        global.space != Space::Local && !global.is_declared() && !is_zero_filled
    };
    let (_, bytes) = pack(globals.iter().filter(is_in_file).map(|global| (global.size, global.align.max(4))));
    if let Some(last) = globals.last().filter(|_| bytes > MAX_DATA_BYTES) {
        return last
            .loc
            .fail(format!("constant tables take at most {MAX_DATA_BYTES} bytes in all, with other initial values"));
    }

    let (mut homes, mut kept) = (vec![Home::Local; globals.len()], Vec::new());
    for index in (0..globals.len()).filter(|&index| globals[index].space != Space::Local && !is_table(index)) {
        homes[index] = Home::Symbol(kept.len() as u32);
        kept.push(globals[index].clone());
    }
    for (_, target) in kept.iter_mut().flat_map(|global| &mut global.pointers) {
        if let Home::Symbol(new) = homes[*target as usize] {
            *target = new;
        }
    }
    let Some(arena) = module.functions.first().map(|f| f.arena) else { return Ok((homes, kept)) };
    for (index, global) in globals.iter().enumerate().filter(|&(index, _)| is_named[index]) {
        if let (Home::Symbol(target), true) = (homes[index], global.linkage().is_preemptible()) {
            let name = unused_name(arena, format!("{}.address", global.name), &kept);
            homes[index] = Home::Slot(kept.len() as u32);
            let slot = Global::new(name, Space::Constant, 8, 8, global.loc);
            kept.push(Global { data: vec![0; 8], pointers: vec![(0, target)], ..slot });
        }
    }
    let tables = Vec::from_iter((0..globals.len()).filter(|&index| is_table(index)));
    let (offsets, size) = pack(tables.iter().map(|&index| (globals[index].size, globals[index].align.max(4))));
    let mut data = vec![0; size.next_multiple_of(4) as usize];
    for (&index, offset) in tables.iter().zip(offsets) {
        let table = &globals[index];
        data[offset as usize..][..table.size as usize].copy_from_slice(&table_contents(table, &[0u32], Type::I64));
        homes[index] = Home::Table(offset);
    }
    if let Some(&first) = tables.first() {
        let (name, size) = (unused_name(arena, "tables".to_owned(), &kept), data.len() as u32);
        let align = tables.iter().map(|&index| globals[index].align).fold(4, u32::max);
        kept.push(Global { data, ..Global::new(name, Space::Table, size, align, globals[first].loc) });
    }
    Ok((homes, kept))
}

fn unused_name<'a>(arena: &'a Bump, mut name: String, others: &[Global]) -> &'a str {
    while others.iter().any(|other| other.name == name) {
        name.push('_');
    }
    arena.alloc_str(&name)
}
