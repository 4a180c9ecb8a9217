//! Where all lanes of a wave update one address, one of them does it for all.
//!
//! It is right because the lanes could have taken their turns in order, with nothing in between. Each gets the value that
//! it would then have found.

use super::dce;
use crate::analysis::{Uniformity, uniformity};
use crate::ir::*;
use crate::spec::{OpCode, Space, Trait};
use crate::tables::{amdil, gcn, generic::*};

/// The atomics whose turns have a closed form, with what each does.
const UPDATES: [(OpCode, OpCode); 9] = [
    (ATOMIC_ADD, ADD),
    (ATOMIC_SUB, SUB),
    (ATOMIC_XOR, XOR),
    (ATOMIC_AND, AND),
    (ATOMIC_OR, OR),
    (ATOMIC_SMIN, SMIN),
    (ATOMIC_SMAX, SMAX),
    (ATOMIC_UMIN, UMIN),
    (ATOMIC_UMAX, UMAX),
];

pub fn combine_atomics(f: &mut Function, has_wave_ops: bool) {
    if has_wave_ops && f.has_op(|op| is_shared_update(f, op)) {
        let (entry, levels, uses, mut renamed) = (f.entry(), uniformity(f), f.use_counts(), Substitution::default());
        Combiner { b: Builder::new(f, entry), levels, uses, renamed: &mut renamed }.block(entry);
        f.substitute(&renamed);
        dce(f);
    }
}

/// A flat address may be a private one, which is another place for each lane.
fn is_shared_update(f: &Function, op: &Op) -> bool {
    (op.code == ATOMIC_CMPXCHG || UPDATES.iter().any(|&(atomic, _)| atomic == op.code))
        && matches!(f.space_of(op), Some(Space::Global | Space::Local))
        && !op.flags.contains(Flags::VOLATILE)
}

struct Combiner<'c, 'a> {
    b: Builder<'c, 'a>,
    levels: Table<Value, Uniformity>,
    uses: Table<Value, u32>,
    renamed: &'c mut Substitution,
}

impl<'a> Combiner<'_, 'a> {
    fn is_uniform(&self, value: Value) -> bool {
        self.levels[value] != Uniformity::Divergent
    }

    /// As `if (id == 0)` does. That is only a guess, but a wrong one leaves right code.
    fn picks_one_lane(&self, condition: Value, depth: u32) -> bool {
        self.b.f.defining_op(condition).is_some_and(|op| match op.code {
            EQ => !self.is_uniform(condition),
            AND if depth > 0 => op.operands.iter().any(|&part| self.picks_one_lane(part, depth - 1)),
            OR if depth > 0 => op.operands.iter().all(|&part| self.picks_one_lane(part, depth - 1)),
            // How LLVM writes `&&` and `||`.
            SELECT if depth > 0 => match self.b.f.as_constant(op.operands[2]) {
                Some(0) => op.operands[..2].iter().any(|&part| self.picks_one_lane(part, depth - 1)),
                _ => [op.operands[0], op.operands[2]].iter().all(|&part| self.picks_one_lane(part, depth - 1)),
            },
            NOT => self.b.f.is_defined_by(op.operands[0], NE) && !self.is_uniform(condition),
            _ => false,
        })
    }

    fn block(&mut self, block: BlockId) {
        for id in self.b.refill(block) {
            let op = self.b.f.ops[id];
            let skipped = usize::from(op.code == IF && self.picks_one_lane(op.operands[0], 3));
            op.regions()[skipped..].iter().for_each(|&region| self.block(region));
            (self.b.block, self.b.loc) = (block, op.loc);
            match UPDATES.iter().find(|&&(atomic, _)| atomic == op.code) {
                Some(&(_, update))
                    if is_shared_update(self.b.f, &op) && op.operands.iter().all(|&own| self.is_uniform(own)) =>
                {
                    self.combine(&op, update)
                }
                _ if let Some(at) = self.exchange_in(&op) => self.combine_exchanges(id, at),
                _ => self.b.append(id),
            }
        }
    }

    /// The number of active lanes below each.
    fn rank(&mut self, active: Value) -> Value {
        let zero = self.b.f.int32(0);
        [(amdil::LO, gcn::V_MBCNT_LO_U32_B32), (amdil::HI, gcn::V_MBCNT_HI_U32_B32)].into_iter().fold(
            zero,
            |sum, (half, count)| {
                let lanes = self.b.value(half, &[active], Type::I32);
                self.b.binary(count, lanes, sum)
            },
        )
    }

    fn count(&mut self, mask: Value) -> Value {
        let count = self.b.value(CTPOP, &[mask], Type::I64);
        self.b.resize(count, 32, ZEXT)
    }

    fn active(&mut self) -> Value {
        let always = self.b.f.constant(Type::I1, 1);
        self.b.value(BALLOT, &[always], Type::I64)
    }

    /// Applies a wave op to each dword.
    fn across(&mut self, code: OpCode, value: Value, lane: &[Value]) -> Value {
        if self.b.f.ty(value).bits == 32 {
            return self.b.value(code, &[&[value], lane].concat(), Type::I32);
        }
        let halves = [amdil::LO, amdil::HI].map(|half| {
            let dword = self.b.value(half, &[value], Type::I32);
            self.across(code, dword, lane)
        });
        self.b.value(amdil::PAIR, &halves, Type::I64)
    }

    /// Has the first lane alone do an access like `model`. All get its result, if `is_read`.
    fn elect(&mut self, is_first: Value, model: &Op<'a>, values: &[Value], is_read: bool) -> Value {
        let (outer, ty) = (self.b.block, self.b.f.ty(model.result()));
        let (branch, [then, otherwise]) = self.b.empty_if(is_first, &[ty]);
        self.b.block = then;
        let atomic = self.b.op(model.code, &[&model.operands[..2], values].concat(), &[ty]);
        (self.b.f.ops[atomic].flags, self.b.f.ops[atomic].attrs) = (model.flags, model.attrs);
        self.b.op(YIELD, &[self.b.f.ops[atomic].result()], &[]);
        self.b.block = otherwise;
        let unread = self.b.poison(ty);
        self.b.op(YIELD, &[unread], &[]);
        self.b.block = outer;
        let old = self.b.f.ops[branch].result();
        if is_read { self.across(amdil::FIRST_LANE, old, &[]) } else { old }
    }

    fn combine(&mut self, op: &Op<'a>, update: OpCode) {
        let (operand, active) = (op.operands[2], self.active());
        let (all, earlier) = (self.count(active), self.rank(active));
        let is_first = self.b.compare_constant(EQ, earlier, 0);
        // The operand that does what so many turns do. After the first turn, the other updates change nothing.
        let repeated = |b: &mut Builder, turns: Value| {
            let turns = if update == XOR { b.with_constant(AND, turns, 1) } else { turns };
            let turns = b.resize(turns, b.f.ty(operand).bits, ZEXT);
            if matches!(update, ADD | SUB | XOR) { b.binary(MUL, operand, turns) } else { operand }
        };
        let (total, before) = (repeated(&mut self.b, all), repeated(&mut self.b, earlier));
        let old = self.elect(is_first, op, &[total], self.uses[op.result()] > 0);
        let later = self.b.binary(update, old, before);
        self.renamed.insert(op.result(), if before == operand { self.b.select(is_first, old, later) } else { later });
    }

    /// For a loop that only computes from a guess, exchanges that at a uniform address, and tries again with what it has
    /// found: the place of the exchange.
    fn exchange_in(&self, op: &Op) -> Option<usize> {
        let (f, body) = (&*self.b.f, &self.b.f.blocks[*op.blocks.first().filter(|_| op.code == LOOP)?]);
        let (&[guess], &[.., test, exit, next]) = (&body.params[..], &body.ops[..]) else { return None };
        let (at, [test, exit, next]) = (body.ops.len().checked_sub(4)?, [test, exit, next].map(|op| &f.ops[op]));
        let (exchange, before) = (&f.ops[body.ops[at]], &body.ops[..at]);
        let is_only =
            |arm: usize, code: OpCode| matches!(f.blocks[exit.blocks[arm]].ops[..], [only] if f.ops[only].code == code);
        let is_pure = |&op: &OpId| !f.ops[op].code.row().has_effect() && f.ops[op].blocks.is_empty();
        let matches = exchange.code == ATOMIC_CMPXCHG
            && is_shared_update(f, exchange)
            && self.is_uniform(exchange.operands[1])
            && !before.iter().any(|&op| f.ops[op].results.iter().any(|result| result == exchange.operands[1]))
            && exchange.operands[2] == guess
            && (test.code == EQ
                && [[exchange.result(), guess], [guess, exchange.result()]].iter().any(|own| own == test.operands))
            && (exit.code == IF && exit.operands == [test.result()] && is_only(0, BREAK) && is_only(1, YIELD))
            && (next.code == CONTINUE && next.operands == [exchange.result()])
            && before.iter().all(is_pure);
        matches.then_some(at)
    }

    /// Runs the lanes' updates one after the other in registers, and exchanges once. Of the old loop one round is left, in
    /// which each lane's guess is right.
    fn combine_exchanges(&mut self, id: OpId, at: usize) {
        let (outer, body) = (self.b.block, self.b.f.ops[id].blocks[0]);
        let (exchange, guess) = (self.b.f.ops[self.b.f.blocks[body].ops[at]], self.b.f.blocks[body].params[0]);
        let (ty, active) = (self.b.f.ty(guess), self.active());
        let (rank, lane) = (self.rank(active), self.b.value(amdil::LANE_ID, &[], Type::I32));
        let is_first = self.b.compare_constant(EQ, rank, 0);
        let (first, unknown) = (self.peek(&exchange), self.b.poison(ty));

        let (attempts, [seen]) = self.open_loop([first], &[ty]);
        let attempt = self.b.block;
        // Where all lanes do the same, a turn is only a number. Otherwise it is the lowest bit of a mask.
        let before = self.b.f.blocks[body].ops[..at].to_vec();
        let is_own = |value: Value| value == guess || before.iter().any(|&op| self.b.f.ops[op].result() == value);
        let inputs = before.iter().flat_map(|&op| self.b.f.ops[op].operands).chain(&exchange.operands[3..]);
        let is_alike = inputs.copied().all(|value| is_own(value) || self.is_uniform(value))
            && !before.iter().any(|&op| self.b.f.ops[op].code.row().is(Trait::Divergent));
        let all = if is_alike { self.count(active) } else { active };
        let (turns, [current, own, left]) = self.open_loop([seen, unknown, all], &[ty, ty]);
        let turn = if is_alike { self.b.binary(SUB, all, left) } else { self.b.value(CTTZ, &[left], Type::I64) };
        let turn = self.b.resize(turn, 32, ZEXT);
        let is_own = self.b.compare(EQ, if is_alike { rank } else { lane }, turn);
        let own = self.b.select(is_own, current, own);
        let mut copies = Substitution::default();
        copies.insert(guess, current);
        for &op in &before {
            let op = self.b.f.ops[op];
            let operands = Vec::from_iter(op.operands.iter().map(|&operand| copies.resolve(operand)));
            let copy = self.b.op(op.code, &operands, &[self.b.f.ty(op.result())]);
            (self.b.f.ops[copy].flags, self.b.f.ops[copy].attrs) = (op.flags, op.attrs);
            copies.insert(op.result(), self.b.f.ops[copy].result());
        }
        let (updated, less) = (copies.resolve(exchange.operands[3]), self.b.with_constant(SUB, left, 1));
        let (updated, left) = match is_alike {
            true => (updated, less),
            false => (self.across(amdil::READ_LANE, updated, &[turn]), self.b.binary(AND, left, less)),
        };
        let is_last = self.b.compare_constant(EQ, left, 0);
        self.b.break_if(is_last, &[updated, own]);
        self.b.op(CONTINUE, &[updated, own, left], &[]);

        self.b.block = attempt;
        let found = self.elect(is_first, &exchange, &[seen, turns.at(0)], true);
        let has_succeeded = self.b.compare(EQ, found, seen);
        self.b.break_if(has_succeeded, &[turns.at(1)]);
        self.b.op(CONTINUE, &[found], &[]);

        self.b.block = outer;
        let (ops, results) = (std::mem::take(&mut self.b.f.blocks[body].ops), self.b.f.ops[id].results);
        ops[..at].iter().chain([&ops[at + 1]]).for_each(|&op| self.b.append(op));
        [guess, exchange.result()].into_iter().for_each(|value| self.renamed.insert(value, attempts.at(0)));
        let exit = self.b.f.terminator(self.b.f.ops[ops[at + 2]].blocks[0]);
        results.iter().zip(self.b.f.ops[exit].operands).for_each(|(result, &value)| self.renamed.insert(result, value));
    }

    /// What is there now, which is the best guess.
    fn peek(&mut self, exchange: &Op) -> Value {
        let (ty, space) = (self.b.f.ty(exchange.result()), self.b.f.immediate(exchange.operands[0]));
        let load = self.b.op(LOAD, &exchange.operands[1..2], &[ty]);
        self.b.attach(load, &[(Key::Space, space), (Key::Align, ty.bytes())]);
        self.b.f.ops[load].flags =
            Flags::ATOMIC | exchange.flags & (Flags::WAVEFRONT | Flags::WORKGROUP | Flags::AGENT);
        self.across(amdil::FIRST_LANE, self.b.f.ops[load].result(), &[])
    }

    /// Goes on in its body. Returns its results and parameters.
    fn open_loop<const N: usize>(&mut self, first: [Value; N], results: &[Type]) -> (Results, [Value; N]) {
        let (op, body) = (self.b.op(LOOP, &first, results), self.b.f.new_block());
        self.b.f.set_blocks(op, &[body]);
        self.b.block = body;
        (self.b.f.ops[op].results, first.map(|value| self.b.f.add_param(body, self.b.f.ty(value))))
    }
}
