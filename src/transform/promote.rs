//! Turns private variables into values, where every access has a constant offset and no two overlap in part.

use super::dce;
use super::split_variables::split_variables;
use crate::ir::*;
use crate::tables::generic;
use hashbrown::HashMap;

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
    while has_variables(f) {
        let Variables { accesses, access_count, types, overlap } = find_variables(f);
        if access_count == 0 {
            if overlap && split_variables(f) { continue } else { break }
        }
        count += access_count;
        let mut written = HashMap::new();
        find_written(f, f.entry(), &accesses, &mut Vec::new(), &mut written);
        let entry = f.entry();
        let mut b = Builder::new(f, entry);
        let ops = b.refill(entry);
        let current = types.iter().map(|&ty| b.poison(ty)).collect();
        b.f.blocks[entry].ops.extend(ops);
        let mut promoter =
            Promoter { b, accesses, written, types, current, renamed: Substitution::default(), loops: Vec::new() };
        promoter.block(entry);
        promoter.b.f.substitute(&promoter.renamed);
        dce(f);
    }
    count
}

/// The table of ops is quicker to search than the function, and has all of its ops.
fn has_variables(f: &Function) -> bool {
    f.ops.ids().any(|op| f.ops[op].code == generic::ALLOCA) && f.has_op(|op| op.code == generic::ALLOCA)
}

/// The slices of private memory that can become values, numbered by their allocas and offsets.
struct Variables {
    /// The variable that a load or a store accesses.
    accesses: Table<OpId, Option<u32>>,
    access_count: usize,
    types: Vec<Type>,
    /// Whether some alloca stays only because its accesses overlap in part.
    overlap: bool,
}

fn find_variables(f: &Function) -> Variables {
    let (mut addresses, mut is_kept, mut found) = (f.values.parallel(None), f.values.parallel(false), Vec::new());
    f.for_each_op(|id, op| {
        if op.code == generic::ALLOCA {
            addresses[op.result()] = Some((op.result(), 0u32));
        }
        for (index, &operand) in op.operands.iter().enumerate() {
            let Some((alloca, offset)) = addresses[operand] else { continue };
            match (op.code, index) {
                (generic::PTRADD, 0) if let Some(step) = f.as_constant(op.operands[1]) => {
                    addresses[op.result()] = Some((alloca, offset.wrapping_add(step as u32)));
                }
                (generic::LOAD, 0) if !op.is_pinned() => found.push(((alloca, offset), id, f.ty(op.result()))),
                (generic::STORE, 0) if !op.is_pinned() => found.push(((alloca, offset), id, f.ty(op.operands[1]))),
                _ => is_kept[alloca] = true,
            }
        }
    });
    found.retain(|&((alloca, _), ..)| !is_kept[alloca]);
    let constant_accesses = found.len();
    // A slice has the type of its first access.
    found.sort_by_key(|&((alloca, offset), ..)| u64::from(alloca.0) << 32 | u64::from(offset));
    for (&((alloca, offset), _, ty), &((next, next_offset), _, next_ty)) in found.iter().zip(found.iter().skip(1)) {
        let is_apart = next_offset.wrapping_sub(offset) >= ty.bytes();
        let is_same = next_offset == offset && next_ty.total_bits() == ty.total_bits();
        is_kept[alloca] |= alloca == next && !is_apart && !is_same;
    }
    found.retain(|&((alloca, _), ..)| !is_kept[alloca]);
    let (mut accesses, mut types) = (f.ops.parallel(None), Vec::new());
    for slice in found.chunk_by(|a, b| a.0 == b.0) {
        slice.iter().for_each(|&(_, op, _)| accesses[op] = Some(types.len() as u32));
        types.push(slice[0].2);
    }
    Variables { accesses, access_count: found.len(), types, overlap: found.len() < constant_accesses }
}

/// Adds the variables that a block stores to `own`, and notes those of each `if` and `loop` in it, in order.
fn find_written(
    f: &Function,
    block: BlockId,
    accesses: &Table<OpId, Option<u32>>,
    own: &mut Vec<usize>,
    written: &mut HashMap<OpId, Vec<usize>>,
) {
    for &id in &f.blocks[block].ops {
        let op = &f.ops[id];
        if op.code == generic::STORE {
            own.extend(accesses[id].map(|variable| variable as usize));
        } else if !op.blocks.is_empty() {
            let mut inner = Vec::new();
            op.regions().iter().for_each(|&region| find_written(f, region, accesses, &mut inner, written));
            inner.sort_unstable();
            inner.dedup();
            own.extend(&inner);
            written.insert(id, inner);
        }
    }
}

struct Promoter<'p, 'a> {
    b: Builder<'p, 'a>,
    accesses: Table<OpId, Option<u32>>,
    written: HashMap<OpId, Vec<usize>>,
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
            match (op.code, self.accesses.get(id).copied().flatten().map(|variable| variable as usize)) {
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
        let (op, written) = (self.b.f.ops[id], self.written.remove(&id).unwrap_or_default());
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
