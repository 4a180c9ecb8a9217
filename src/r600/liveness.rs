//! Where each value needs its register.
//!
//! Writes are masked by lane, so this is the liveness of a single work-item: a value that only an `else` arm uses is
//! dead in the other arm. Instruction `n` reads at point `2n` and writes at `2n + 1`; a bundle is one instruction.

use super::{is_forwarded, is_in_register, is_input};
use crate::ir::*;
use crate::tables::{generic, r600};
use hashbrown::HashMap;
use smallvec::SmallVec;

/// From the point of a write to just past that of the last read.
pub type Span = (u32, u32);

pub struct Liveness {
    /// The last span of each value in a register, and (0, 0) for the others.
    last: Table<Value, Span>,
    /// Where its first span starts.
    born: Table<Value, u32>,
    /// The spans before the last. Few values have any.
    earlier: HashMap<Value, SmallVec<[Span; 2]>>,
    /// Whether something reads the register, and not just PV or PS.
    pub is_read: Table<Value, bool>,
    /// The values that are in registers, in the order of their definitions.
    pub values: Vec<Value>,
    pub alu_clauses: Vec<Span>,
    /// No span goes past this.
    pub points: u32,
}

impl Liveness {
    pub fn new(f: &Function) -> Liveness {
        let result = Liveness {
            last: f.values.parallel((0, 0)),
            born: f.values.parallel(0),
            earlier: HashMap::new(),
            is_read: f.values.parallel(false),
            values: Vec::with_capacity(f.values.len()),
            alu_clauses: Vec::new(),
            points: 0,
        };
        let mut walker = Walker { f, result, point: 0, open: Vec::new(), loops: Vec::new(), clause_start: u32::MAX };
        walker.region(f.entry(), false, 0);
        Liveness { points: walker.point, ..walker.result }
    }

    #[inline]
    pub fn extent(&self, value: Value) -> Span {
        (self.born[value], self.last[value].1)
    }

    /// In order and apart. A value that is never read from its register has the one point of its write.
    #[inline]
    pub fn for_each_span(&self, value: Value, mut visit: impl FnMut(Span)) {
        let last = self.last[value];
        if last.0 != self.born[value] {
            self.earlier[&value].iter().copied().for_each(&mut visit);
        }
        if last.1 != 0 {
            visit(last);
        }
    }
}

struct OpenRegion {
    start: u32,
    /// Where control enters it from: its start, except in an `else` arm.
    entered_from: u32,
}

struct OpenLoop {
    start: u32,
    /// The values from outside that it uses, which live to its end.
    borrowed: Vec<Value>,
}

struct Walker<'w, 'a> {
    f: &'w Function<'a>,
    result: Liveness,
    /// Where the instruction at hand reads.
    point: u32,
    open: Vec<OpenRegion>,
    loops: Vec<OpenLoop>,
    /// Of the ALU clause at hand.
    clause_start: u32,
}

impl Walker<'_, '_> {
    #[inline]
    fn define(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values {
            if is_in_register(self.f, value) {
                // The launch writes the inputs.
                let start = if self.f.defining_op(value).is_some_and(is_input) { 0 } else { self.point + 1 };
                (self.result.born[value], self.result.last[value]) = (start, (start, self.point + 2));
                self.result.values.push(value);
            }
        }
    }

    #[inline]
    fn read(&mut self, op: &Op) {
        for &value in op.operands {
            let (born, end) = self.result.extent(value);
            if end == 0 || born + 1 == self.point && born > self.clause_start && is_forwarded(self.f, value, op) {
                continue;
            }
            self.result.is_read[value] = true;
            if self.loops.last().is_some_and(|innermost| innermost.start > born) {
                let outermost = self.loops.partition_point(|open| open.start <= born);
                self.loops[outermost].borrowed.push(value);
            } else {
                self.extend(value, self.open.len(), self.point + 1);
            }
        }
    }

    /// Makes a value live up to `end` in the innermost of the first `depth` open regions.
    #[inline]
    fn extend(&mut self, value: Value, depth: usize, end: u32) {
        let last = &mut self.result.last[value];
        if last.0 == self.result.born[value] && last.1 >= self.open[depth - 1].start {
            last.1 = last.1.max(end);
        } else {
            self.extend_over_holes(value, depth, end);
        }
    }

    fn extend_over_holes(&mut self, value: Value, depth: usize, end: u32) {
        let OpenRegion { start, entered_from } = self.open[depth - 1];
        // A hole in an earlier `if` of this region closes, since the value is needed after it.
        if let Some(earlier) = self.result.earlier.get_mut(&value) {
            while let Some(&before) = earlier.last().filter(|before| before.1 >= start) {
                self.result.last[value] = before;
                earlier.pop();
            }
        }
        if self.result.last[value].1 < entered_from {
            self.extend(value, depth - 1, entered_from);
        }
        let last = &mut self.result.last[value];
        if last.1 >= start {
            last.1 = last.1.max(end);
        } else {
            self.result.earlier.entry(value).or_default().push(std::mem::replace(last, (start, end)));
        }
    }

    fn region(&mut self, block: BlockId, is_loop: bool, entered_from: u32) {
        self.open.push(OpenRegion { start: self.point, entered_from });
        self.loops.extend(is_loop.then_some(OpenLoop { start: self.point, borrowed: Vec::new() }));
        self.define(self.f.blocks[block].params.iter().copied());
        self.point += 2;
        self.ops(block);
        self.open.pop();
        for value in self.loops.pop_if(|_| is_loop).map_or(Vec::new(), |closed| closed.borrowed) {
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
                    ops.for_each(|op| self.define(op.results.iter()));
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
