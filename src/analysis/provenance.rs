//! Finds the object that each pointer derives from.

use crate::ir::*;
use crate::spec::Space;
use crate::tables::generic;

/// Objects, which are alias sets too. Any other object is numbered from `FIRST_OWN` on.
pub const BUFFERS: u32 = 0;
pub const TABLES: u32 = 1;
pub const ARGUMENTS: u32 = 2;
const FIRST_OWN: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A null pointer, or poison.
    Nothing,
    /// One of the objects that the caller numbered alike.
    Object(u32),
    Unknown,
}

impl Origin {
    pub fn object(self) -> Option<u32> {
        if let Origin::Object(object) = self { Some(object) } else { None }
    }

    fn join(self, other: Origin) -> Origin {
        match (self, other) {
            (Origin::Nothing, only) | (only, Origin::Nothing) => only,
            _ if self == other => self,
            _ => Origin::Unknown,
        }
    }
}

/// Follows pointers from parameters and variables through `ptradd`, selects and regions.
pub fn origins(f: &Function, globals: &[Global]) -> Table<Value, Origin> {
    let mut origins = f.values.parallel(Origin::Nothing);
    let (mut heads, mut derived) = (f.values.parallel(Head::default()), Lists::with_capacity(0));
    let mut derive = |from: Value, to: Value| derived.push(&mut heads[from], to);
    let own = |value: Value| FIRST_OWN + globals.len() as u32 + value.0;
    f.params().iter().for_each(|&param| origins[param] = Origin::Unknown);
    for (&param, attrs) in f.params().iter().zip(&f.param_attrs) {
        origins[param] = match attrs.space() {
            _ if attrs.has(Key::ByValue) => Origin::Object(ARGUMENTS),
            Some(Space::Global | Space::Local) if attrs.has(Key::NoAlias) => Origin::Object(own(param)),
            space => space.map_or(Origin::Unknown, |_| Origin::Object(BUFFERS)),
        };
    }
    f.for_each_op(|_, op| match op.code {
        generic::PTRADD if f.as_constant(op.operands[0]).is_none() => derive(op.operands[0], op.result()),
        generic::FREEZE => derive(op.operands[0], op.result()),
        generic::SELECT => op.operands[1..].iter().for_each(|&arm| derive(arm, op.result())),
        generic::POISON | generic::IF | generic::LOOP => {}
        generic::ALLOCA => origins[op.result()] = Origin::Object(own(op.result())),
        generic::ADDRESS_OF if let Some(index) = op.attrs.get(Key::Global) => {
            origins[op.result()] = Origin::Object(object_of(&globals[index as usize], index))
        }
        _ => op.results.iter().for_each(|result| origins[result] = Origin::Unknown),
    });
    for edge in f.region_edges() {
        f.ops[edge.op].operands.iter().zip(edge.targets).for_each(|(&from, to)| derive(from, to));
    }

    let mut work =
        Vec::from_iter(heads.ids().filter(|&from| !heads[from].is_empty() && origins[from] != Origin::Nothing));
    while let Some(from) = work.pop() {
        for to in derived.iter(heads[from]) {
            let joined = origins[to].join(origins[from]);
            if std::mem::replace(&mut origins[to], joined) != joined {
                work.push(to);
            }
        }
    }
    origins
}

/// The host can pass a variable's address as an argument, and all dynamic local memory starts at one address.
fn object_of(global: &Global, index: u32) -> u32 {
    match global.space {
        Space::Global => BUFFERS,
        Space::Local if global.is_dynamic_local() || global.attrs.has(Key::Offset) => BUFFERS,
        Space::Local => FIRST_OWN + index,
        _ => TABLES,
    }
}
