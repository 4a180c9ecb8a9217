//! Removes what nothing needs: ops, whole `if`s, and the parameters and results of regions.

use crate::ir::*;
use crate::spec::Trait;
use crate::tables::generic;

pub fn dce(f: &mut Function) {
    let region_edges = f.region_edges();
    let sources = Sources::of(f, &region_edges);
    forward_invariants(f, &region_edges, &sources);
    let mut marker = Marker {
        sources: &sources,
        parents: f.ops.parallel(OpId::default()),
        live_ops: f.ops.parallel(false),
        live_values: f.values.parallel(false),
        work: Vec::with_capacity(f.values.len()),
        f,
    };
    f.body.iter().for_each(|&block| marker.mark_roots(block, None));
    marker.propagate();
    let Marker { live_ops, live_values, .. } = marker;

    for edge in &region_edges {
        if edge.targets.iter().any(|&target| !live_values[target]) {
            let pairs = f.ops[edge.op].operands.iter().zip(&edge.targets);
            let kept: Vec<Value> = pairs.filter(|(_, target)| live_values[**target]).map(|(value, _)| *value).collect();
            f.set_operands(edge.op, &kept);
        }
    }
    let mut renamed = Substitution::default();
    for block in f.body.clone() {
        sweep(f, block, &live_ops, &live_values, &mut renamed);
    }
    f.substitute(&renamed);
}

/// For each parameter and result of a region, the operands that are handed to it, in the order of the text.
struct Sources {
    heads: Table<Value, Head>,
    /// An op, and the index of its operand.
    lists: Lists<(OpId, u32)>,
}

impl Sources {
    fn of(f: &Function, region_edges: &[RegionEdge]) -> Sources {
        let (mut heads, mut lists) = (f.values.parallel(Head::default()), Lists::with_capacity(0));
        for edge in region_edges.iter().rev() {
            for (&target, index) in edge.targets.iter().zip(0..f.ops[edge.op].operands.len() as u32) {
                lists.push(&mut heads[target], (edge.op, index));
            }
        }
        Sources { heads, lists }
    }

    #[inline]
    fn handed_to(&self, f: &Function, target: Value) -> impl Iterator<Item = Value> {
        self.lists.iter(self.heads[target]).map(|(op, index)| f.ops[op].operands[index as usize])
    }
}

/// Replaces a loop parameter that never changes, and a result that is the same value from outside in both arms.
fn forward_invariants(f: &mut Function, region_edges: &[RegionEdge], sources: &Sources) {
    let mut same = Substitution::default();
    for edge in region_edges.iter().rev() {
        let is_param = edge.op == edge.owner;
        if !is_param && f.ops[edge.op].code != generic::YIELD {
            continue;
        }
        for &target in &edge.targets {
            let mut incoming = sources.handed_to(f, target).map(|value| same.resolve(value));
            let Some(first) = incoming.next() else { continue };
            let others = incoming.try_fold(0, |count, value| [first, target].contains(&value).then_some(count + 1));
            drop(incoming);
            if others.is_some_and(|count| is_param || count == 1) {
                same.insert(target, first);
            }
        }
    }
    f.substitute(&same);
}

struct Marker<'m, 'a> {
    f: &'m Function<'a>,
    sources: &'m Sources,
    /// The op whose region each is in. At the top that is the op itself.
    parents: Table<OpId, OpId>,
    live_ops: Table<OpId, bool>,
    live_values: Table<Value, bool>,
    /// The live values that have not been followed yet.
    work: Vec<Value>,
}

impl Marker<'_, '_> {
    fn mark_roots(&mut self, block: BlockId, parent: Option<OpId>) {
        let f = self.f;
        for &id in &f.blocks[block].ops {
            let op = &f.ops[id];
            let row = op.code.row();
            self.parents[id] = parent.unwrap_or(id);
            let matters = row.is(Trait::Writes) || row.is(Trait::Terminator) || op.is_pinned();
            if matters && !matches!(op.code, generic::IF | generic::YIELD) {
                self.mark(id);
            }
            if !op.blocks.is_empty() {
                op.regions().iter().for_each(|&region| self.mark_roots(region, Some(id)));
            }
        }
    }

    #[inline(always)]
    fn need(&mut self, value: Value) {
        if !std::mem::replace(&mut self.live_values[value], true) {
            self.work.push(value);
        }
    }

    #[inline(always)]
    fn mark(&mut self, mut id: OpId) {
        while !std::mem::replace(&mut self.live_ops[id], true) {
            let op = &self.f.ops[id];
            if !matches!(op.code, generic::LOOP | generic::BREAK | generic::CONTINUE) {
                op.operands.iter().for_each(|&operand| self.need(operand));
            }
            id = self.parents[id];
        }
    }

    fn propagate(&mut self) {
        let (f, sources) = (self.f, self.sources);
        while let Some(value) = self.work.pop() {
            sources.handed_to(f, value).for_each(|source| self.need(source));
            if let Definition::Op(op) = f.values[value].definition {
                self.mark(op);
            }
        }
    }
}

fn sweep(
    f: &mut Function,
    block: BlockId,
    ops: &Table<OpId, bool>,
    values: &Table<Value, bool>,
    renamed: &mut Substitution,
) {
    let mut kept = std::mem::take(&mut f.blocks[block].ops);
    kept.retain(|&op| ops[op] || f.ops[op].code == generic::YIELD);
    for &id in &kept {
        if f.ops[id].blocks.is_empty() {
            continue;
        }
        let op = f.ops[id];
        for &region in op.regions() {
            f.blocks[region].params.retain(|&param| values[param]);
            sweep(f, region, ops, values, renamed);
        }
        if !op.regions().is_empty() && op.results.iter().any(|result| !values[result]) {
            let live: Vec<Value> = op.results.iter().filter(|&result| values[result]).collect();
            let results = f.renew_results(id, &f.types_of(live.iter().copied()));
            live.into_iter().zip(results.iter()).for_each(|(old, new)| renamed.insert(old, new));
        }
    }
    f.blocks[block].ops = kept;
}
