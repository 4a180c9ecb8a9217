//! Moves values to scratch memory until few enough are live at once.
//!
//! A spilled value is written where it is defined, and read again before its uses. One that a region carries is handed
//! over through an element of its own, so that no terminator needs them all in registers.
//!
//! It is right because a value has one definition, which comes before each of its uses, and an element of its own: so each
//! read finds what that write left, once `r600-waits` has waited for it.

use super::liveness::Liveness;
use super::*;
use crate::error::Result;
use crate::ir::*;
use crate::isa::r600::MAX_SCRATCH_ARRAY;
use crate::regalloc::SpillSlots;
use hashbrown::HashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A value that has been read back serves the uses among this many more ops.
const REUSE_DISTANCE: usize = 6;

/// `most` of 0 spills nothing at first, and more with each failed attempt from the second on.
pub fn spill(f: &mut Function, target: Target, most: u32) -> Result<()> {
    let room = (4 * target.registers).saturating_sub(f.frame.indexed_dwords);
    let most = match (most, target.attempt) {
        (0, 0..2) => return Ok(()),
        (0, attempt) => (1..attempt).fold(room, |most, _| most * 3 / 4),
        _ => most,
    };
    let liveness = Liveness::new(f);
    let mut area = SpillSlots::after(f.frame.scratch_dwords);
    let with_home = |value: Value| {
        let (start, end) = liveness.extent(value);
        (value, area.take(1, start, end))
    };
    let homes = HashMap::from_iter(choose(f, &liveness, most as usize).into_iter().map(with_home));
    let mut transfers = HashMap::new();
    let mut targets = HashMap::new();
    for edge in f.region_edges() {
        for &target in edge.targets.iter().filter(|&target| homes.contains_key(target)) {
            transfers.entry(target).or_insert_with(|| area.reserve(1));
        }
        targets.insert(edge.op, edge.targets);
    }
    if area.end > 2 * MAX_SCRATCH_ARRAY - 1 {
        return f.loc.fail(format!(
            "this kernel needs {} dwords of scratch memory, and there are {}",
            area.end,
            2 * MAX_SCRATCH_ARRAY - 1
        ));
    }
    if !homes.is_empty() {
        f.frame.scratch_dwords = area.end;
        let (entry, reuse_distance) = (f.entry(), if most < 16 { 0 } else { REUSE_DISTANCE });
        let mut spiller = Spiller {
            b: Builder::new(f, entry),
            homes,
            transfers,
            targets,
            reuse_distance,
            renamed: Substitution::default(),
        };
        spiller.block(entry);
        spiller.b.f.substitute(&spiller.renamed);
    }
    Ok(())
}

/// A linear scan that gives up, of the live values, the one that is longest for each use. In order of definition.
fn choose(f: &Function, liveness: &Liveness, most: usize) -> Vec<Value> {
    let (uses, mut is_spilled, mut has_ended) = (f.use_counts(), f.values.parallel(false), f.values.parallel(false));
    let (mut by_end, mut by_merit, mut live) = (BinaryHeap::new(), BinaryHeap::new(), 0);
    for &value in &liveness.values {
        let (start, end) = liveness.extent(value);
        while let Some(&Reverse((_, old))) = by_end.peek().filter(|Reverse((end, _))| *end <= start) {
            by_end.pop();
            has_ended[old] = true;
            live -= usize::from(!is_spilled[old]);
        }
        by_end.push(Reverse((end, value)));
        by_merit.push(((end - start) / (uses[value] + 1), value));
        live += 1;
        while live > most
            && let Some((_, victim)) = by_merit.pop()
        {
            is_spilled[victim] = !has_ended[victim];
            live -= usize::from(is_spilled[victim]);
        }
    }
    liveness.values.iter().copied().filter(|&value| is_spilled[value]).collect()
}

struct Spiller<'s, 'a> {
    b: Builder<'s, 'a>,
    homes: HashMap<Value, u32>,
    /// The element through which each spilled parameter or result is handed over.
    transfers: HashMap<Value, u32>,
    targets: HashMap<OpId, smallvec::SmallVec<[Value; 4]>>,
    reuse_distance: usize,
    renamed: Substitution,
}

/// The spilled values that are in registers, each with the position of the op that they were read for.
type Reloads = HashMap<Value, (Value, usize)>;

impl Spiller<'_, '_> {
    /// Each element is an alias set of its own, numbered down from the top.
    fn access(&mut self, element: u32, stored: Option<Value>) -> Option<Value> {
        let index = self.b.f.int32(element);
        let op = match stored {
            Some(value) => self.b.op(r600::WRITE_SCRATCH_AT, &[index, value], &[]),
            None => self.b.op(r600::READ_SCRATCH_AT, &[index], &[Type::I32]),
        };
        self.b.attach(op, &[(Key::Alias, u32::MAX - 1 - element)]);
        self.b.f.ops[op].results.iter().next()
    }

    fn reload(&mut self, value: Value, position: usize, reloads: &mut Reloads) -> Value {
        let Some(&element) = self.homes.get(&value) else { return value };
        if let Some(&(copy, _)) = reloads.get(&value).filter(|(_, at)| position <= at + self.reuse_distance) {
            return copy;
        }
        let copy = self.access(element, None).unwrap_or(value);
        reloads.insert(value, (copy, position));
        copy
    }

    fn save(&mut self, value: Value) {
        if let Some(&home) = self.homes.get(&value) {
            let current = self.transfers.get(&value).copied().and_then(|transfer| self.access(transfer, None));
            self.access(home, current.or(Some(value)));
        }
    }

    fn block(&mut self, block: BlockId) {
        let (ops, params, mut reloads) = (self.b.refill(block), self.b.f.blocks[block].params.clone(), Reloads::new());
        self.b.f.blocks[block].params.retain(|param| !self.homes.contains_key(param));
        params.into_iter().for_each(|param| self.save(param));
        for (position, &id) in ops.iter().enumerate() {
            let op = self.b.f.ops[id];
            self.b.loc = op.loc;
            // Nothing may come between a MOVA and the access that it serves.
            if let Some(&next) = ops.get(position + 1).filter(|_| op.code.row().storage == Storage::AddressRegister) {
                self.reload_operands(next, position, &mut reloads);
            }
            self.reload_operands(id, position, &mut reloads);
            self.b.append(id);
            if !op.blocks.is_empty() {
                op.blocks.iter().for_each(|&region| self.block(region));
                (self.b.block, reloads) = (block, Reloads::new());
                let kept: Vec<Value> = op.results.iter().filter(|result| !self.homes.contains_key(result)).collect();
                let results = self.b.f.renew_results(id, &self.b.f.types_of(kept.iter().copied()));
                kept.into_iter().zip(results.iter()).for_each(|(old, new)| self.renamed.insert(old, new));
            }
            // Where no edge leads to a region's end, its results are never defined.
            for result in op.results.iter() {
                if op.blocks.is_empty() || self.transfers.contains_key(&result) {
                    self.save(result);
                }
            }
        }
    }

    fn reload_operands(&mut self, id: OpId, position: usize, reloads: &mut Reloads) {
        let (targets, mut kept) = (self.targets.remove(&id).unwrap_or_default(), Vec::new());
        for (index, &operand) in self.b.f.ops[id].operands.iter().enumerate() {
            match targets.get(index).and_then(|target| self.transfers.get(target)).copied() {
                Some(_) if location(self.b.f, operand) == Location::Undefined => {}
                Some(transfer) => {
                    let value = self.reload(operand, position, &mut Reloads::new());
                    self.access(transfer, Some(value));
                }
                None => kept.push(operand),
            }
        }
        let operands: Vec<Value> = kept.into_iter().map(|operand| self.reload(operand, position, reloads)).collect();
        self.b.f.set_operands(id, &operands);
    }
}
