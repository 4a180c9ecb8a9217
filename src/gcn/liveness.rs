//! Where each dword of each value is live, as segments of the text.
//!
//! An op reads at an even point and writes at the next. A region's results and a loop's parameters start where control
//! joins; the copies into them are made on the way there, all at once. A value that only an `else` reads is dead in the
//! other arm, unless it is in an SGPR and a wave may run both.

use super::launch::is_input;
use super::{Target, bank, dwords, for_each_register_operand, is_divergent_if, is_part, is_tied, is_tuple};
use crate::ir::*;
use crate::regalloc::Point;
use crate::spec::{Form, Trait};
use crate::tables::{feature, gcn, generic};
use smallvec::SmallVec;
use std::ops::Range;

/// One dword of a value.
pub struct Cell {
    pub owner: Value,
    pub bank: Bank,
    /// The cell that it is a copy of, or itself. Cells with the same content can share a register.
    pub content: u32,
    /// In order, and apart.
    pub segments: SmallVec<[Range<Point>; 2]>,
    scope: u32,
}

#[derive(Clone, Copy)]
struct Read {
    value: Value,
    scope: u32,
    until: Point,
}

struct Scope {
    parent: u32,
    /// The op that has the region, and the point at which it reads.
    owner: (OpId, Point),
    start: Point,
    /// The innermost loop's body, and the innermost `else`, that it is or is in; or 0.
    in_loop: u32,
    in_else: u32,
}

pub struct Liveness {
    pub cells: Vec<Cell>,
    /// The cells that need consecutive registers.
    pub tuples: Vec<Range<u32>>,
    pub first_cell: Table<Value, u32>,
    /// From where each op reads to just past where its results start.
    pub spans: Table<OpId, Range<Point>>,
    pub end: Point,
    scopes: Vec<Scope>,
}

impl Liveness {
    pub fn of(f: &Function, target: Target) -> Liveness {
        let mut live = Liveness {
            cells: Vec::with_capacity(f.values.len()),
            tuples: Vec::with_capacity(f.values.len()),
            first_cell: f.values.parallel(u32::MAX),
            spans: f.ops.parallel(0..0),
            end: 2,
            scopes: vec![Scope { parent: 0, owner: (OpId(0), 0), start: 0, in_loop: 0, in_else: 0 }],
        };
        let mut reads = Vec::with_capacity(2 * f.ops.len());
        live.block(f, target, f.entry(), 0, &mut reads);
        for Read { value, scope, until } in reads {
            live.cells_of(f, value).for_each(|cell| live.extend(f, cell as usize, scope, until));
        }
        for cell in live.cells.iter_mut().filter(|cell| cell.segments.len() > 1) {
            cell.segments.sort_unstable_by_key(|segment| segment.start);
            cell.segments.dedup_by(|next, kept| {
                let touches = next.start <= kept.end;
                kept.end = if touches { kept.end.max(next.end) } else { kept.end };
                touches
            });
        }
        live
    }

    #[inline]
    pub fn cells_of(&self, f: &Function, value: Value) -> Range<u32> {
        let first = self.first_cell[value];
        first..first.saturating_add(dwords(f, value).into())
    }

    fn tick(&mut self) -> Point {
        self.end += 2;
        self.end - 2
    }

    #[inline(always)]
    fn define(&mut self, f: &Function, values: impl Iterator<Item = Value>, scope: u32, start: Point) {
        let first = self.cells.len() as u32;
        for owner in values {
            let Some(bank @ (Bank::Scalar | Bank::Vector)) = bank(f, owner) else { continue };
            self.first_cell[owner] = self.cells.len() as u32;
            for _ in 0..dwords(f, owner) {
                let segments = SmallVec::from_buf_and_len([start..start + 1, 0..0], 1);
                self.cells.push(Cell { owner, bank, content: self.cells.len() as u32, segments, scope });
            }
        }
        if first < self.cells.len() as u32 {
            self.tuples.push(first..self.cells.len() as u32);
        }
    }

    fn block(&mut self, f: &Function, target: Target, block: BlockId, scope: u32, reads: &mut Vec<Read>) {
        // With XNACK, memory instructions that follow each other keep all that they read. This is their form, and the first of their reads.
        let (mut run, mut has_loaded, has_xnack) = ((Form::Abstract, 0), false, target.chip.has(feature::XNACK));
        // Where registers are short, an `s_nop` breaks the run instead. So it does before a store that follows a load.
        let keeps_runs = has_xnack && target.attempt == 0;
        for &id in &f.blocks[block].ops {
            let (op, row, at) = (&f.ops[id], f.ops[id].code.row(), self.tick());
            let first_read = reads.len();
            // A tied result is written before the instruction, if it is not in its place already.
            let is_early = has_xnack && may_arrive_in_parts(f, op) || op.code == generic::INLINE_ASM;
            let is_tied = is_tied(op);
            let until = |value| at + 1 + u32::from(is_early || is_tied && Some(&value) != op.operands.last());
            let goes_on = || run.0 == row.form && keeps_runs && !(has_loaded && row.is(Trait::Writes));
            for_each_register_operand(f, op, |value| reads.push(Read { value, scope, until: until(value) }));
            match row.form {
                Form::Smem | Form::Vmem if goes_on() && reads.len() - run.1 < 64 => {
                    reads[run.1..].iter_mut().for_each(|read| read.until = at + 2);
                    has_loaded |= !op.results.is_empty();
                }
                Form::Source => {}
                _ if is_part(op) || op.code == gcn::UNDEFINED => {}
                form => (run, has_loaded) = ((form, first_read), !op.results.is_empty()),
            }
            for (index, &region) in op.blocks.iter().enumerate() {
                let (inner, start) = (self.scopes.len() as u32, self.tick());
                let Scope { in_loop, in_else, .. } = self.scopes[scope as usize];
                let in_loop = if op.code == generic::LOOP { inner } else { in_loop };
                let in_else = if index == 1 { inner } else { in_else };
                self.scopes.push(Scope { parent: scope, owner: (id, at), start, in_loop, in_else });
                f.blocks[region].params.iter().for_each(|&param| self.define(f, [param].into_iter(), inner, start + 1));
                self.block(f, target, region, inner, reads);
            }
            let written = if op.blocks.is_empty() { at + 1 } else { self.tick() + 1 };
            self.spans[id] = at..written + 1;
            self.define_results(f, op, scope, written);
        }
    }

    #[inline(always)]
    fn define_results(&mut self, f: &Function, op: &Op, scope: u32, written: Point) {
        match op.code.row().form {
            _ if is_part(op) => {
                self.first_cell[op.result()] =
                    self.first_cell[op.operands[0]].saturating_add(super::part_index(f, op).into())
            }
            _ if is_input(op) => self.define(f, op.results.iter(), 0, 1),
            Form::Smem | Form::Ds | Form::Vmem => self.define(f, op.results.iter(), scope, written),
            _ => op.results.iter().for_each(|result| self.define(f, [result].into_iter(), scope, written)),
        }
        if is_tuple(op) && bank(f, op.result()).is_some() {
            for (cell, &part) in self.cells_of(f, op.result()).zip(op.operands) {
                if let Some(source) = self.cells.get(self.first_cell[part] as usize) {
                    self.cells[cell as usize].content = source.content;
                }
            }
        }
        // What an atomic overwrites is no copy that anything else could share.
        if super::overwrites_data(f, op) {
            self.cells_of(f, op.operands[2]).for_each(|cell| self.cells[cell as usize].content = cell);
        }
        if is_input(op)
            && let Some(cells) = self.tuples.last().cloned()
        {
            cells.for_each(|cell| self.cells[cell as usize].segments[0].end = written + 1);
        }
    }

    /// Makes a cell live from its start to a read, and through every loop that the read is in and the start is not.
    #[inline]
    fn extend(&mut self, f: &Function, cell: usize, mut scope: u32, mut until: Point) {
        let Some(cell) = self.cells.get_mut(cell) else { return };
        if scope > cell.scope {
            while let body = self.scopes[scope as usize].in_loop
                && body > cell.scope
            {
                let Scope { parent, owner: (owner, _), .. } = self.scopes[body as usize];
                (scope, until) = (parent, self.spans[owner].end - 1);
            }
            while let arm = self.scopes[scope as usize].in_else
                && arm > cell.scope
            {
                let Scope { parent, owner: (owner, at), start, .. } = self.scopes[arm as usize];
                if !(cell.bank == Bank::Scalar && is_divergent_if(f, &f.ops[owner])) {
                    // An earlier read in this arm has made the cell live up to it.
                    if let Some(own) = cell.segments[1..].iter_mut().rev().take(2).find(|own| own.start == start) {
                        own.end = own.end.max(until);
                        return;
                    }
                    cell.segments.push(start..until);
                    until = at + 2;
                }
                scope = parent;
            }
        }
        let first = &mut cell.segments[0];
        first.end = first.end.max(until);
    }

    /// How many dwords of a bank are live at each point.
    pub fn pressure(&self, bank: Bank) -> Vec<u32> {
        self.count_live(self.cells.iter().filter(|cell| cell.bank == bank))
    }

    /// How many of some cells are live at each point.
    pub fn count_live<'c>(&self, cells: impl Iterator<Item = &'c Cell>) -> Vec<u32> {
        let mut counts = vec![0u32; self.end as usize + 1];
        for cell in cells {
            for segment in &cell.segments {
                counts[segment.start as usize] = counts[segment.start as usize].wrapping_add(1);
                counts[segment.end as usize] = counts[segment.end as usize].wrapping_sub(1);
            }
        }
        counts.iter_mut().fold(0, |live, count| {
            *count = count.wrapping_add(live);
            *count
        });
        counts
    }
}

/// A scalar load that crosses a page can be replayed after its first part has arrived. Arguments are aligned to 16.
#[inline]
fn may_arrive_in_parts(f: &Function, op: &Op) -> bool {
    let bytes = 4 * op.results.len() as u128;
    let is_aligned = |mode: &Op| {
        f.is_defined_by(mode.operands[0], gcn::KERNARG_POINTER)
            && f.as_constant(mode.operands[1]).is_some_and(|offset| bytes <= 16 && offset % bytes == 0)
    };
    op.code.row().form == Form::Smem
        && bytes > 4
        && super::address_mode(f, op.operands[0]).is_some_and(|mode| !is_aligned(mode))
}
