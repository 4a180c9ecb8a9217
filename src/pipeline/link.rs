//! Joins a vertex shader and a fragment shader: each input of the second moves to the location of the output that feeds it.

use crate::abi::shader::{CLIP_LOCATION, Linkage, MAX_LOCATIONS};
use crate::error::{Loc, Result};
use crate::ir::*;
use crate::tables::generic;

/// The inputs that no output feeds, with their locations. That is an error only for one that turns out to be read.
#[derive(Default)]
pub struct Unfed(Vec<(u32, String, Loc)>);

impl Unfed {
    pub fn check(&self, compiled: &Module) -> Result<()> {
        let linkages = compiled.functions.iter().filter_map(Linkage::of);
        let read = linkages
            .filter(|linkage| linkage.stage == ShaderStage::Fragment)
            .fold(0, |all, linkage| all | linkage.inputs);
        match self.0.iter().find(|(locations, ..)| locations & read != 0) {
            Some((_, name, loc)) => loc.fail(format!("the vertex shader has no output for the input '{name}'")),
            None => Ok(()),
        }
    }
}

fn mask(locations: std::ops::Range<u32>) -> u32 {
    locations.take_while(|&location| location < MAX_LOCATIONS).fold(0, |all, location| all | 1 << location)
}

/// The outputs that feed nothing are dropped.
pub fn link<'a>(vertex: &mut Module<'a>, fragment: &mut Module<'a>) -> Result<Unfed> {
    let is_lowered = |f: &&Function| Linkage::of(f).is_some_and(|linkage| linkage.outputs != 0);
    if let Some(f) = vertex.functions.iter().chain(&fragment.functions).find(is_lowered) {
        return f.loc.fail("a shader is linked before 'r600-abi'");
    }
    let Some(arena) = fragment.functions.first().map(|f| f.arena) else { return Ok(Unfed::default()) };
    let outputs = vertex.interface.iter().filter(|output| output.usage == Usage::Output);
    let mut taken = outputs.fold(mask(CLIP_LOCATION..MAX_LOCATIONS), |all, output| all | mask(output.locations()));
    let (mut moved, mut unfed) = (Vec::from_iter(0..MAX_LOCATIONS), Unfed::default());
    for input in fragment.interface.iter_mut().filter(|input| input.usage == Usage::Input) {
        let (own, count) = (input.locations(), input.location_count());
        let first = match output_for(&vertex.interface, input, true) {
            Some(output) if output.ty != input.ty && !input.attrs.has(Key::FixedLocation) => {
                return input.loc.fail(format!(
                    "'{}' is a {} here, and a {} in the vertex shader",
                    input.name,
                    input.ty.name(),
                    output.ty.name()
                ));
            }
            Some(output) => output.get(Key::Location),
            None => {
                let is_free = |&first: &u32| {
                    first.saturating_add(count) <= MAX_LOCATIONS && mask(first..first + count) & taken == 0
                };
                let first = [own.start].into_iter().chain(0..MAX_LOCATIONS).find(is_free);
                let first = first.ok_or_else(|| {
                    input.loc.error(format!("the two stages need more than {CLIP_LOCATION} locations"))
                })?;
                taken |= mask(first..first + count);
                // OpenGL leaves its own inputs undefined.
                unfed.0.extend(
                    (!input.name.starts_with("gl_"))
                        .then(|| (mask(first..first + count), input.name.to_owned(), input.loc)),
                );
                first
            }
        };
        moved
            .iter_mut()
            .skip(own.start as usize)
            .zip(first..first.saturating_add(count))
            .for_each(|(old, new)| *old = new);
        input.attrs = input.attrs.with(arena, Key::Location, first);
    }
    let mut wanted = 0;
    for f in &mut fragment.functions {
        for id in f.all_ops().into_iter().filter(|&op| f.ops[op].code == generic::VARYING).collect::<Vec<_>>() {
            let mut operands = f.ops[id].operands.to_vec();
            let Some(&location) = moved.get(f.immediate(operands[0]) as usize) else { continue };
            (operands[0], wanted) = (f.int32(location), wanted | mask(location..location.saturating_add(1)));
            f.set_operands(id, &operands);
        }
    }
    for f in &mut vertex.functions {
        let is_unread = |op: &Op| {
            op.code.row().canonical == generic::EXPORT_PARAMETER
                && wanted.checked_shr(f.immediate(op.operands[0])).is_some_and(|rest| rest & 1 == 0)
        };
        let entry = f.entry();
        f.blocks[entry].ops = f.blocks[entry].ops.iter().copied().filter(|&op| !is_unread(&f.ops[op])).collect();
    }
    Ok(unfed)
}
