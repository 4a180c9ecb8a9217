//! Turns private variables into values, where every access has a constant offset and no two overlap in part.

use super::dce;
use super::split_variables::split_variables;
use crate::ir::*;
use crate::tables::generic;
use hashbrown::{HashMap, HashSet};
use std::collections::{BTreeMap, BTreeSet};

/// An array of up to `most_lanes` elements may have variable indices.
pub fn promote_allocas(f: &mut Function, most_lanes: u32) {
    promote(f);
    if most_lanes > 0 && super::small_arrays::vectorize_arrays(f, most_lanes) {
        promote(f);
    }
}

/// Returns how many accesses have gone.
pub(super) fn promote(f: &mut Function) -> usize {
    let mut count = 0;
    // A pointer that was kept in one variable can be followed once that variable is a value.
    while f.all_ops().into_iter().any(|op| f.ops[op].code == generic::ALLOCA) {
        let (accesses, types) = find_variables(f);
        if accesses.is_empty() {
            if split_variables(f) { continue } else { break }
        }
        count += accesses.len();
        let entry = f.entry();
        let mut b = Builder::new(f, entry);
        let ops = b.refill(entry);
        let current = types.iter().map(|&ty| b.poison(ty)).collect();
        b.f.blocks[entry].ops.extend(ops);
        let mut promoter =
            Promoter { b, accesses, types, current, renamed: Substitution::default(), loops: Vec::new() };
        promoter.block(entry);
        promoter.b.f.substitute(&promoter.renamed);
        dce(f);
    }
    count
}

/// The variable that each promotable load and store accesses, and each variable's type.
fn find_variables(f: &Function) -> (HashMap<OpId, usize>, Vec<Type>) {
    let mut addresses: HashMap<Value, (Value, u32)> = HashMap::new();
    let mut slices: BTreeMap<(Value, u32), (Type, Vec<OpId>)> = BTreeMap::new();
    let mut kept = HashSet::new();
    for id in f.all_ops() {
        let op = &f.ops[id];
        if op.code == generic::ALLOCA {
            addresses.insert(op.result(), (op.result(), 0));
        }
        for (index, operand) in op.operands.iter().enumerate() {
            let Some(&(alloca, offset)) = addresses.get(operand) else { continue };
            let is_followed = match (op.code, index) {
                (generic::PTRADD, 0) => f.as_constant(op.operands[1]).is_some_and(|step| {
                    addresses.insert(op.result(), (alloca, offset.wrapping_add(step as u32)));
                    true
                }),
                (generic::LOAD | generic::STORE, 0) if !op.is_pinned() => {
                    let ty = f.ty(if op.code == generic::LOAD { op.result() } else { op.operands[1] });
                    let (first, accesses) = slices.entry((alloca, offset)).or_insert((ty, Vec::new()));
                    accesses.push(id);
                    first.total_bits() == ty.total_bits()
                }
                _ => false,
            };
            kept.extend((!is_followed).then_some(alloca));
        }
    }
    for (((alloca, offset), (ty, _)), (next, next_offset)) in slices.iter().zip(slices.keys().skip(1)) {
        kept.extend((alloca == next && next_offset - offset < ty.bytes()).then_some(*alloca));
    }
    slices.retain(|(alloca, _), _| !kept.contains(alloca));
    let accesses =
        slices.values().enumerate().flat_map(|(variable, (_, ops))| ops.iter().map(move |&op| (op, variable)));
    (accesses.collect(), slices.values().map(|(ty, _)| *ty).collect())
}

struct Promoter<'p, 'a> {
    b: Builder<'p, 'a>,
    accesses: HashMap<OpId, usize>,
    types: Vec<Type>,
    current: Vec<Value>,
    renamed: Substitution,
    /// The variables that each enclosing loop carries.
    loops: Vec<Vec<usize>>,
}

impl Promoter<'_, '_> {
    fn block(&mut self, block: BlockId) {
        for id in self.b.refill(block) {
            let op = self.b.f.ops[id];
            self.b.loc = op.loc;
            match (op.code, self.accesses.get(&id).copied()) {
                (generic::LOAD, Some(variable)) => {
                    let value = self.b.bitcast(self.current[variable], self.b.f.ty(op.result()));
                    self.renamed.insert(op.result(), value);
                }
                (_, Some(variable)) => self.current[variable] = self.b.bitcast(op.operands[1], self.types[variable]),
                (code, None) => {
                    self.b.append(id);
                    match code {
                        generic::IF | generic::LOOP => self.regions(id),
                        generic::BREAK | generic::CONTINUE => {
                            self.hand_over(id, &self.loops.last().cloned().unwrap_or_default())
                        }
                        _ => {}
                    }
                    self.b.block = block;
                }
            }
        }
    }

    fn hand_over(&mut self, op: OpId, variables: &[usize]) {
        self.b.f.add_operands(op, &Vec::from_iter(variables.iter().map(|&variable| self.current[variable])));
    }

    fn assign(&mut self, variables: &[usize], values: &[Value]) {
        variables.iter().zip(values).for_each(|(&variable, &value)| self.current[variable] = value);
    }

    fn regions(&mut self, id: OpId) {
        let (op, mut inner) = (self.b.f.ops[id], Vec::new());
        op.blocks.iter().for_each(|&region| self.b.f.collect_ops(region, &mut inner));
        inner.retain(|&op| self.b.f.ops[op].code == generic::STORE);
        let written = Vec::from_iter(BTreeSet::from_iter(inner.iter().filter_map(|op| self.accesses.get(op).copied())));
        let (types, before): (Vec<Type>, Vec<Value>) =
            written.iter().map(|&at| (self.types[at], self.current[at])).unzip();
        if op.code == generic::LOOP {
            self.hand_over(id, &written);
            let params: Vec<Value> = types.iter().map(|&ty| self.b.f.add_param(op.blocks[0], ty)).collect();
            self.assign(&written, &params);
            self.loops.push(written.clone());
            self.block(op.blocks[0]);
            self.loops.pop();
        } else {
            for &arm in op.blocks {
                self.assign(&written, &before);
                self.block(arm);
                let end = self.b.f.terminator(arm);
                if self.b.f.ops[end].code == generic::YIELD {
                    self.hand_over(end, &written);
                }
            }
        }
        let results = self.b.f.add_results(id, &types, &mut self.renamed);
        self.assign(&written, &results);
    }
}
