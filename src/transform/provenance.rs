//! Finds the object that each pointer derives from.

use crate::ir::*;
use crate::tables::generic;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A null pointer, or poison.
    Nothing,
    /// One of the objects that the caller numbered alike.
    Object(u32),
    Unknown,
}

impl Origin {
    fn join(self, other: Origin) -> Origin {
        match (self, other) {
            (Origin::Nothing, only) | (only, Origin::Nothing) => only,
            _ if self == other => self,
            _ => Origin::Unknown,
        }
    }
}

/// Follows pointers from `roots` through `ptradd`, selects and regions.
pub fn origins(f: &Function, roots: &[(Value, u32)]) -> Table<Value, Origin> {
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
    for handover in f.handovers() {
        edges.extend(f.ops[handover.op].operands.iter().copied().zip(handover.targets));
    }
    roots.iter().for_each(|&(root, object)| origins[root] = Origin::Object(object));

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
