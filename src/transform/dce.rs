//! Removes what nothing needs: ops, whole `if`s, and the parameters and results of regions.

use crate::ir::*;
use crate::spec::Trait;
use crate::tables::generic;
use smallvec::SmallVec;

/// For each parameter and result of a region, what is handed to it.
type Sources = Table<Value, SmallVec<[Value; 2]>>;

pub fn dce(f: &mut Function) {
    let region_edges = f.region_edges();
    forward_invariants(f, &region_edges);
    let mut marker = Marker {
        sources: sources(f, &region_edges),
        parents: f.ops.parallel(None),
        live_ops: f.ops.parallel(false),
        live_values: f.values.parallel(false),
        work: Vec::new(),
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

fn sources(f: &Function, region_edges: &[RegionEdge]) -> Sources {
    let mut sources = Sources::default();
    for edge in region_edges {
        let pairs = edge.targets.iter().zip(f.ops[edge.op].operands);
        pairs.for_each(|(&target, &value)| sources.entry(target).push(value));
    }
    sources
}

/// Replaces a loop parameter that never changes, and a result that is the same value from outside in both arms.
fn forward_invariants(f: &mut Function, region_edges: &[RegionEdge]) {
    let (mut sources, mut same) = (sources(f, region_edges), Substitution::default());
    for edge in region_edges.iter().rev() {
        let is_param = edge.op == edge.owner;
        if !is_param && f.ops[edge.op].code != generic::YIELD {
            continue;
        }
        for &target in &edge.targets {
            let incoming = sources.entry(target);
            let first = same.resolve(incoming[0]);
            let agree = incoming.iter().all(|&value| [first, target].contains(&same.resolve(value)));
            if agree && (is_param || incoming.len() == 2) {
                same.insert(target, first);
            }
        }
    }
    f.substitute(&same);
}

struct Marker<'m, 'a> {
    f: &'m Function<'a>,
    sources: Sources,
    parents: Table<OpId, Option<OpId>>,
    live_ops: Table<OpId, bool>,
    live_values: Table<Value, bool>,
    work: Vec<Value>,
}

impl Marker<'_, '_> {
    fn mark_roots(&mut self, block: BlockId, parent: Option<OpId>) {
        let f = self.f;
        for &id in &f.blocks[block].ops {
            let op = &f.ops[id];
            let row = op.code.row();
            self.parents[id] = parent;
            let matters = row.is(Trait::Writes) || row.is(Trait::Terminator) || op.is_pinned();
            if matters && !matches!(op.code, generic::IF | generic::YIELD) {
                self.mark(id);
            }
            op.regions().iter().for_each(|&region| self.mark_roots(region, Some(id)));
        }
    }

    fn mark(&mut self, id: OpId) {
        let mut next = Some(id);
        while let Some(id) = next.filter(|&id| !std::mem::replace(&mut self.live_ops[id], true)) {
            let op = &self.f.ops[id];
            if !matches!(op.code, generic::LOOP | generic::BREAK | generic::CONTINUE) {
                self.work.extend(op.operands);
            }
            next = self.parents[id];
        }
    }

    fn propagate(&mut self) {
        while let Some(value) = self.work.pop() {
            if !std::mem::replace(&mut self.live_values[value], true) {
                self.work.extend(self.sources.get(value).into_iter().flatten());
                if let Definition::Op(op) = self.f.values[value].definition {
                    self.mark(op);
                }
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
