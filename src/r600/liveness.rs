//! Where each value needs its register.
//!
//! Writes are masked by lane, so this is the liveness of a single work-item: a value that only an `else` arm uses is
//! dead in the other arm. Instruction `n` reads at point `2n` and writes at `2n + 1`; a bundle is one instruction.

use super::{is_forwarded, is_in_register, is_input};
use crate::ir::*;
use crate::tables::{generic, r600};
use smallvec::SmallVec;

/// From the point of a write to just past that of the last read.
pub type Span = (u32, u32);
pub type Spans = SmallVec<[Span; 1]>;

pub struct Liveness {
    /// In order and apart. A value that is never read from its register has the one point of its write.
    pub spans: Table<Value, Spans>,
    /// Whether something reads the register, and not just PV or PS.
    pub is_read: Table<Value, bool>,
    /// The values that are in registers, in the order of their definitions.
    pub values: Vec<Value>,
    pub alu_clauses: Vec<Span>,
}

impl Liveness {
    pub fn new(f: &Function) -> Liveness {
        let (spans, is_read) = (f.values.parallel(Spans::new()), f.values.parallel(false));
        let result = Liveness { spans, is_read, values: Vec::with_capacity(f.values.len()), alu_clauses: Vec::new() };
        let mut walker = Walker { f, result, point: 0, open: Vec::new(), clause_start: u32::MAX };
        walker.region(f.entry(), false, 0);
        walker.result
    }

    pub fn extent(&self, value: Value) -> Span {
        let spans = &self.spans[value];
        (spans[0].0, spans[spans.len() - 1].1)
    }
}

struct OpenRegion {
    start: u32,
    /// Where control enters it from: its start, except in an `else` arm.
    entered_from: u32,
    /// If it is a loop: the values from outside that it uses, which live to its end.
    borrowed: Option<Vec<Value>>,
}

struct Walker<'w, 'a> {
    f: &'w Function<'a>,
    result: Liveness,
    /// Where the instruction at hand reads.
    point: u32,
    open: Vec<OpenRegion>,
    /// Of the ALU clause at hand.
    clause_start: u32,
}

impl Walker<'_, '_> {
    fn define(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values.into_iter().filter(|&value| is_in_register(self.f, value)) {
            // The launch writes the inputs.
            let start = if self.f.defining_op(value).is_some_and(is_input) { 0 } else { self.point + 1 };
            self.result.spans[value].push((start, self.point + 2));
            self.result.values.push(value);
        }
    }

    fn read(&mut self, op: &Op) {
        for &value in op.operands {
            let Some(&(born, _)) = self.result.spans[value].first() else { continue };
            if born + 1 == self.point && born > self.clause_start && is_forwarded(self.f, value, op) {
                continue;
            }
            self.result.is_read[value] = true;
            let outer = self.open.partition_point(|region| region.start <= born);
            match self.open[outer..].iter().position(|region| region.borrowed.is_some()) {
                Some(index) => self.open[outer + index].borrowed.iter_mut().for_each(|borrowed| borrowed.push(value)),
                None => self.extend(value, self.open.len(), self.point + 1),
            }
        }
    }

    /// Makes a value live up to `end` in the innermost of the first `depth` open regions.
    fn extend(&mut self, value: Value, depth: usize, end: u32) {
        let OpenRegion { start, entered_from, .. } = self.open[depth - 1];
        let spans = &mut self.result.spans[value];
        // A hole in an earlier `if` of this region closes, since the value is needed after it.
        while spans.len() > 1 && spans[spans.len() - 2].1 >= start {
            spans.pop();
        }
        if spans[spans.len() - 1].1 < entered_from {
            self.extend(value, depth - 1, entered_from);
        }
        let spans = &mut self.result.spans[value];
        match spans.last_mut().filter(|last| last.1 >= start) {
            Some(last) => last.1 = last.1.max(end),
            None => spans.push((start, end)),
        }
    }

    fn region(&mut self, block: BlockId, is_loop: bool, entered_from: u32) {
        self.open.push(OpenRegion { start: self.point, entered_from, borrowed: is_loop.then(Vec::new) });
        self.define(self.f.blocks[block].params.iter().copied());
        self.point += 2;
        self.ops(block);
        for value in self.open.pop().and_then(|region| region.borrowed).unwrap_or_default() {
            self.extend(value, self.open.len(), self.point);
        }
        self.point += 2;
    }

    fn ops(&mut self, block: BlockId) {
        let f = self.f;
        for op in f.blocks[block].ops.iter().map(|&op| &f.ops[op]) {
            match op.code {
                r600::BUNDLE => {
                    let ops = f.blocks[op.blocks[0]].ops.iter().map(|&op| &f.ops[op]);
                    ops.clone().for_each(|op| self.read(op));
                    self.define(ops.flat_map(|op| op.results.iter()));
                }
                r600::ALU_CLAUSE => {
                    self.clause_start = self.point;
                    self.ops(op.blocks[0]);
                    self.result.alu_clauses.push((std::mem::replace(&mut self.clause_start, u32::MAX), self.point));
                }
                r600::FETCH_CLAUSE => self.ops(op.blocks[0]),
                _ => {
                    self.read(op);
                    let entered_from = self.point + 2;
                    for &region in op.blocks {
                        self.point += 2;
                        self.region(region, op.code == generic::LOOP, entered_from);
                    }
                    self.define(op.results.iter());
                }
            }
            self.point += 2;
        }
    }
}
