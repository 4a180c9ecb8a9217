//! Copies a loop: round by round if it is known to end, and that pays.
//!
//! The count only decides. The rounds are copied until the walk itself comes to a `break`, so a wrong count leaves right code.
//! If some other exit stays undecided, the rounds go in a loop that runs once.

use super::memory::write_of;
use super::{Values, Walk};
use crate::ir::*;
use crate::spec::Space;
use crate::tables::generic::*;
use hashbrown::HashMap;
use smallvec::SmallVec;

/// The most rounds, and how many times the usual size the copies may have: for any loop, and for one that the source wants
/// unrolled or that indexes a private array.
const USUAL: (usize, usize) = (32, 1);
const WANTED: (usize, usize) = (256, 64);
/// No loop is unrolled in a function that has grown past this.
const MAX_OPS: usize = 200_000;

#[derive(Clone, Default)]
pub struct Loop {
    /// The spaces that it writes. Nothing stands for any.
    writes: SmallVec<[Option<Space>; 4]>,
    indexes_private: bool,
    continues_early: bool,
}

pub struct Loops {
    all: HashMap<OpId, Loop>,
    /// The block of each op.
    pub homes: Table<OpId, Option<BlockId>>,
}

pub fn survey(f: &Function) -> Loops {
    fn block(f: &Function, at: BlockId, is_body: bool, own: &mut Loop, loops: &mut Loops) {
        for (id, op) in f.blocks[at].ops.iter().map(|&id| (id, &f.ops[id])) {
            loops.homes[id] = Some(at);
            if op.blocks.is_empty() && !op.code.row().has_effect() && op.code != CONTINUE && !op.is_pinned() {
                continue;
            }
            let mut inner = Loop::default();
            op.regions().iter().for_each(|&region| block(f, region, op.code == LOOP, &mut inner, loops));
            inner.writes.extend(write_of(f, op));
            for &space in &inner.writes {
                if !own.writes.contains(&space) {
                    own.writes.push(space);
                }
            }
            own.indexes_private |= inner.indexes_private || op.attrs.space() == Some(Space::Private);
            own.continues_early |= op.code == CONTINUE && !is_body || op.code == IF && inner.continues_early;
            if op.code == LOOP {
                loops.all.insert(id, inner);
            }
        }
    }
    let mut loops = Loops { all: HashMap::new(), homes: f.ops.parallel(None) };
    block(f, f.entry(), false, &mut Loop::default(), &mut loops);
    loops
}

impl<'a> Walk<'_, 'a> {
    pub(super) fn repeat(&mut self, id: OpId, first: &[Value]) {
        let (op, own) = (&self.source.ops[id], self.loops.all[&id].clone());
        let hint = op.attrs.get(Key::Unroll);
        let (most_rounds, factor) = if hint == Some(1) || own.indexes_private { WANTED } else { USUAL };
        let most_rounds = if hint == Some(0) { 1 } else { most_rounds };
        let rounds = if own.continues_early { None } else { self.count_rounds(op, first, most_rounds) };
        let budget = (factor * self.most_unrolled).min(MAX_OPS.saturating_sub(self.b.f.ops.len()));
        if rounds.is_some_and(|rounds| self.unroll(op, first, rounds, budget)) {
            return;
        }
        own.writes.iter().for_each(|&space| self.memory.write(space, None));
        self.memory.pass_exit();
        self.rounds.push(false);
        let (body, ()) = self.region(|this| {
            for &param in &this.source.blocks[op.blocks[0]].params {
                this.copies[param] = this.b.f.add_param(this.b.block, this.source.ty(param));
            }
            let end = this.block(op.blocks[0]);
            this.finish(end);
        });
        self.rounds.pop();
        self.b.loc = op.loc;
        let copy = self.append(op, first);
        self.b.f.set_blocks(copy, &[body]);
    }

    /// Returns false, and leaves nothing, if the copies would take more than `budget` ops.
    fn unroll(&mut self, op: &Op<'a>, first: &[Value], rounds: usize, budget: usize) -> bool {
        let (outer, start, marks) = (self.b.block, self.b.f.ops.len(), (self.shared.mark(), self.decided.mark()));
        let (block, mut state) = (self.b.f.new_block(), Values::from(first));
        self.b.block = block;
        self.rounds.push(false);
        let mut last = None;
        for done in 1..=rounds + 1 {
            self.bind(self.source.blocks[op.blocks[0]].params.iter().copied(), state);
            let end = self.block(op.blocks[0]);
            state = end.values;
            if end.code == BREAK {
                last = Some(state);
                break;
            }
            if rounds > 1 && (self.b.f.ops.len() - start) / done * rounds > budget {
                break;
            }
        }
        let has_exit = self.rounds.pop() == Some(true);
        last.iter().filter(|_| has_exit).for_each(|values| _ = self.b.op(BREAK, values, &[]));
        self.b.block = outer;
        if has_exit || last.is_none() {
            self.shared.forget(marks.0);
            self.decided.forget(marks.1);
            self.memory.pass_exit();
        }
        let Some(values) = last else { return false };
        if has_exit {
            let once = self.append(op, &[]);
            self.b.f.set_blocks(once, &[block]);
        } else {
            let ops = std::mem::take(&mut self.b.f.blocks[block].ops);
            self.b.f.blocks[outer].ops.extend(ops);
            self.bind(op.results.iter(), values);
        }
        true
    }
}
