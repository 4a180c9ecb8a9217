//! A block as the schedulers see it: its ops and its own values, by dense numbers, with their facts worked out once.

use crate::gcn::{bank, dwords, is_tuple};
use crate::ir::*;
use crate::spec::{Form, Trait};
use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

/// The producer of a parameter.
const NO_OP: u32 = u32::MAX;

pub fn is_load(op: &Op) -> bool {
    let row = op.code.row();
    matches!(row.form, Form::Smem | Form::Ds | Form::Vmem) && !row.is(Trait::Writes)
}

pub struct Entry {
    pub form: Form,
    pub has_effect: bool,
    pub is_load: bool,
    /// Nothing moves across a region, or a terminator.
    pub is_boundary: bool,
    /// Moving it would part a condition in SCC from its reader.
    pub touches_scc: bool,
    /// It gives a value that the next round of its loop gets.
    is_carried: bool,
    /// The SGPRs and VGPRs of its results.
    pub size: [i32; 2],
    pub results: Range<u32>,
    operands: Range<u32>,
    producers: Range<u32>,
}

impl Entry {
    /// Tuples, their parts and address modes only name registers.
    #[inline]
    pub fn is_transparent(&self) -> bool {
        matches!(self.form, Form::Pseudo | Form::Source)
    }
}

/// A parameter of the block, or a result of one of its ops.
pub struct Local {
    value: Value,
    producer: u32,
    uses: u32,
    /// Its SGPRs and VGPRs.
    pub size: [i32; 2],
}

impl Local {
    #[inline]
    pub fn producer(&self) -> Option<usize> {
        (self.producer != NO_OP).then_some(self.producer as usize)
    }
}

pub struct Listing<'l, 'a> {
    pub f: &'l Function<'a>,
    pub ops: &'l [OpId],
    pub entries: Vec<Entry>,
    pub locals: Vec<Local>,
    /// Of each op in turn: its operands that are local, and the ops that give those.
    operands: Vec<u32>,
    producers: Vec<u32>,
    /// For each local that the next round gets: the parameter that it replaces, and the tuples and addresses that have that.
    replaced: HashMap<u32, SmallVec<[u32; 2]>>,
}

impl<'l, 'a> Listing<'l, 'a> {
    /// `numbers` is room for the number of each local. What it held before does not matter.
    pub fn of(f: &'l Function<'a>, block: BlockId, numbers: &mut Table<Value, u32>, uses: &Table<Value, u32>) -> Self {
        let (Block { ops, params }, count) = (&f.blocks[block], f.blocks[block].ops.len());
        let (entries, locals) = (Vec::with_capacity(count), Vec::with_capacity(2 * count + params.len()));
        let (operands, producers) = (Vec::with_capacity(3 * count), Vec::with_capacity(3 * count));
        let mut listing = Listing { f, ops, entries, locals, operands, producers, replaced: HashMap::new() };
        params.iter().for_each(|&param| _ = listing.define(param, NO_OP, numbers, uses));
        ops.iter().for_each(|&op| listing.push(&f.ops[op], numbers, uses));
        if !params.is_empty() {
            listing.find_replaced(params.len() as u32, numbers);
        }
        listing
    }

    #[inline(always)]
    fn define(
        &mut self,
        value: Value,
        producer: u32,
        numbers: &mut Table<Value, u32>,
        uses: &Table<Value, u32>,
    ) -> [i32; 2] {
        let size = match bank(self.f, value) {
            Some(Bank::Scalar) => [dwords(self.f, value).into(), 0],
            Some(Bank::Vector) => [0, dwords(self.f, value).into()],
            _ => [0; 2],
        };
        numbers[value] = self.locals.len() as u32;
        self.locals.push(Local { value, producer, uses: uses[value], size });
        size
    }

    #[inline(always)]
    fn number(&self, value: Value, numbers: &Table<Value, u32>) -> Option<u32> {
        Some(numbers[value]).filter(|&number| self.locals.get(number as usize).is_some_and(|own| own.value == value))
    }

    #[inline(always)]
    fn push(&mut self, op: &Op, numbers: &mut Table<Value, u32>, uses: &Table<Value, u32>) {
        let starts = |own: &Self| [own.locals.len(), own.operands.len(), own.producers.len()].map(|len| len as u32);
        let (row, first, mut touches_scc, mut size) = (op.code.row(), starts(self), false, [0; 2]);
        for &operand in op.operands {
            touches_scc |= bank(self.f, operand) == Some(Bank::Scc);
            if let Some(number) = self.number(operand, numbers) {
                self.operands.push(number);
                if let Some(producer) = self.locals[number as usize].producer() {
                    self.producers.push(producer as u32);
                }
            }
        }
        for result in op.results.iter() {
            let own = self.define(result, self.entries.len() as u32, numbers, uses);
            touches_scc |= bank(self.f, result) == Some(Bank::Scc);
            size = [size[0] + own[0], size[1] + own[1]];
        }
        let end = starts(self);
        self.entries.push(Entry {
            form: row.form,
            has_effect: row.has_effect(),
            is_load: is_load(op),
            is_boundary: !op.blocks.is_empty() || row.is(Trait::Terminator),
            touches_scc,
            is_carried: false,
            size,
            results: first[0]..end[0],
            operands: first[1]..end[1],
            producers: first[2]..end[2],
        });
    }

    fn find_replaced(&mut self, params: u32, numbers: &Table<Value, u32>) {
        let mut names = Vec::<SmallVec<[u32; 2]>>::from_iter((0..params).map(|param| smallvec![param]));
        let mut named = HashMap::<u32, SmallVec<[u32; 2]>>::new();
        for (index, entry) in self.entries.iter().enumerate() {
            if entry.form != Form::Source && !is_tuple(self.op(index)) {
                continue;
            }
            let mut own = SmallVec::<[u32; 2]>::new();
            for part in self.operands(index) {
                own.extend_from_slice(if *part < params {
                    std::slice::from_ref(part)
                } else {
                    named.get(part).map_or(&[], |all| all)
                });
            }
            if !own.is_empty() {
                own.iter().for_each(|&param| names[param as usize].push(entry.results.start));
                named.insert(entry.results.start, own);
            }
        }
        for (&next, names) in self.op(self.ops.len() - 1).operands.iter().zip(names) {
            if let Some(next) = self.number(next, numbers)
                && let Some(producer) = self.locals[next as usize].producer()
            {
                self.entries[producer].is_carried = true;
                self.replaced.insert(next, names);
            }
        }
    }

    #[inline]
    pub fn op(&self, index: usize) -> &'l Op<'a> {
        &self.f.ops[self.ops[index]]
    }

    /// The locals that an op reads.
    #[inline]
    pub fn operands(&self, index: usize) -> &[u32] {
        let Range { start, end } = self.entries[index].operands;
        &self.operands[start as usize..end as usize]
    }

    /// The ops of this block that give an op's operands.
    #[inline]
    pub fn producers(&self, index: usize) -> impl Iterator<Item = usize> {
        let Range { start, end } = self.entries[index].producers;
        self.producers[start as usize..end as usize].iter().map(|&producer| producer as usize)
    }
}

/// For each local, how many of its uses have not been given their place.
pub struct Reads(Vec<u32>);

impl Reads {
    pub fn new(listing: &Listing) -> Reads {
        Reads(listing.locals.iter().map(|local| local.uses).collect())
    }

    /// Counts an op's reads, and returns the SGPRs and VGPRs of the locals whose last read that was.
    #[inline]
    pub fn count(&mut self, listing: &Listing, index: usize) -> [i32; 2] {
        let mut freed = [0; 2];
        for &local in listing.operands(index) {
            self.0[local as usize] -= 1;
            if self.0[local as usize] == 0 {
                let size = listing.locals[local as usize].size;
                freed = [freed[0] + size[0], freed[1] + size[1]];
            }
        }
        freed
    }

    /// How many reads of a local are still to come after an op.
    #[inline]
    pub fn left_after(&self, listing: &Listing, index: usize, local: u32) -> u32 {
        let own = listing.operands(index).iter().fold(0, |count, &operand| count + u32::from(operand == local));
        self.0[local as usize].saturating_sub(own)
    }

    /// Whether an op computes the next round's value while this round's is still needed, which would cost a copy.
    #[inline]
    pub fn overtakes(&self, listing: &Listing, index: usize) -> bool {
        let entry = &listing.entries[index];
        let mut names = entry.results.clone().filter_map(|result| listing.replaced.get(&result)).flatten();
        entry.is_carried && names.any(|&name| self.left_after(listing, index, name) > 0)
    }

    pub fn take_back(&mut self, listing: &Listing, index: usize) {
        listing.operands(index).iter().for_each(|&local| self.0[local as usize] += 1);
    }
}
