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
    let mut edges: Vec<(Value, Value)> = Vec::new();
    f.params().iter().for_each(|&param| origins[param] = Origin::Unknown);
    for op in f.all_ops().into_iter().map(|op| &f.ops[op]) {
        match op.code {
            generic::PTRADD if f.as_constant(op.operands[0]).is_none() => edges.push((op.operands[0], op.result())),
            generic::FREEZE => edges.push((op.operands[0], op.result())),
            generic::SELECT => edges.extend(op.operands[1..].iter().map(|&arm| (arm, op.result()))),
            generic::POISON | generic::IF | generic::LOOP => {}
            _ => op.results.iter().for_each(|result| origins[result] = Origin::Unknown),
        }
    }
    for edge in f.region_edges() {
        edges.extend(f.ops[edge.op].operands.iter().copied().zip(edge.targets));
    }
    roots(f, globals).into_iter().for_each(|(root, object)| origins[root] = Origin::Object(object));

    edges.sort_unstable();
    let mut work: Vec<Value> =
        edges.iter().map(|&(from, _)| from).filter(|&from| origins[from] != Origin::Nothing).collect();
    work.dedup();
    while let Some(from) = work.pop() {
        let first = edges.partition_point(|&(other, _)| other < from);
        for &(_, to) in edges[first..].iter().take_while(|&&(other, _)| other == from) {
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

fn roots(f: &Function, globals: &[Global]) -> Vec<(Value, u32)> {
    let own = |value: Value| FIRST_OWN + globals.len() as u32 + value.0;
    let params = f.params().iter().zip(&f.param_attrs).filter_map(|(&param, attrs)| match attrs.space() {
        _ if attrs.get(Key::ByValue).is_some() => Some((param, ARGUMENTS)),
        Some(Space::Global | Space::Local) if attrs.get(Key::NoAlias).is_some() => Some((param, own(param))),
        space => space.map(|_| (param, BUFFERS)),
    });
    let ops =
        f.all_ops().into_iter().map(|op| &f.ops[op]).filter_map(|op| match (op.code, op.attrs.get(Key::Global)) {
            (generic::ALLOCA, _) => Some((op.result(), own(op.result()))),
            (generic::ADDRESS_OF, Some(index)) => Some((op.result(), object_of(&globals[index as usize], index))),
            _ => None,
        });
    params.chain(ops).collect()
}
