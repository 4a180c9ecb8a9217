//! Brings the operands of inline assembly into the registers that it asks for.

use super::copies::Copier;
use super::{bank, tuple_of, value_in};
use crate::analysis::{Uniformity, uniformity};
use crate::error::Result;
use crate::ir::*;
use crate::tables::{amdil, gcn, generic};
use std::ops::Range;

/// The dwords of each result and operand, and its bank.
fn groups(op: &Op) -> Vec<(Range<usize>, Bank)> {
    let (mut groups, joined) = (Vec::<(Range<usize>, Bank)>::new(), op.attrs.get(Key::Joined).unwrap_or(0));
    for index in 0..op.results.len() + op.operands.len() {
        match groups.last_mut().filter(|_| joined >> index & 1 != 0 && index != op.results.len()) {
            Some((dwords, _)) => dwords.end += 1,
            None => groups.push((index..index + 1, if op.is_scalar_at(index) { Bank::Scalar } else { Bank::Vector })),
        }
    }
    groups
}

/// Joins the dwords into tuples, and appends the op.
pub fn assign_banks(c: &mut Copier, id: OpId, dwords: &[Value], renamed: &mut Substitution) -> Result<()> {
    let op = c.b.f.ops[id];
    let (results, operands): (Vec<_>, Vec<_>) =
        groups(&op).into_iter().partition(|(own, _)| own.start < op.results.len());
    if results.iter().chain(&operands).any(|(own, bank)| own.len() > 4 || own.len() == 3 && *bank == Bank::Scalar) {
        return op.loc.fail("an operand of inline assembly has up to 4 VGPRs, or 1, 2 or 4 SGPRs");
    }
    let type_of = |own: &Range<usize>| Type::int(32 * own.len() as u8);
    let mut values = Vec::new();
    for (own, wanted) in &operands {
        let parts = &dwords[own.start - op.results.len()..own.end - op.results.len()];
        let in_reach = |&part: &Value| match parts.len() > 1 && bank(c.b.f, part) != Some(Bank::Vector) {
            true => part,
            false => c.demand(part, *wanted),
        };
        let parts = Vec::from_iter(parts.iter().map(in_reach));
        values.push(if let [only] = parts[..] { only } else { tuple_of(&mut c.b, *wanted, &parts, type_of(own)) });
    }
    c.b.f.set_operands(id, &values);
    let kept = Vec::from_iter(op.attrs.0.iter().copied().filter(|(key, _)| !matches!(key, Key::Scalars | Key::Joined)));
    c.b.attach(id, &kept);
    let wholes = c.b.f.renew_results(id, &Vec::from_iter(results.iter().map(|(own, _)| type_of(own))));
    c.b.append(id);
    for (whole, (own, home)) in wholes.iter().zip(results) {
        c.define(whole, Some(home));
        for index in own.clone() {
            let operands = [whole, c.b.f.int32((index - own.start) as u32)];
            let part = if own.len() == 1 { whole } else { value_in(&mut c.b, home, gcn::PART, &operands, Type::I32) };
            c.define(part, Some(home));
            renamed.insert(op.results.at(index), part);
        }
    }
    Ok(())
}

/// Puts a loop around each op that needs one. In each round, the lanes that agree with the first run it, and leave.
pub fn run_for_each_value(f: &mut Function) {
    let ops = f.all_ops();
    if !ops.iter().any(|&op| f.ops[op].attrs.has(Key::ForEachValue)) {
        return;
    }
    let (uniformity, mut renamed) = (uniformity(f), Substitution::default());
    for block in f.all_blocks() {
        let mut b = Builder::new(f, block);
        for id in b.refill(block) {
            let op = b.f.ops[id];
            let differs = |&index: &usize| {
                op.is_scalar_at(op.results.len() + index) && uniformity[op.operands[index]] == Uniformity::Divergent
            };
            let differing = Vec::from_iter((0..op.operands.len()).filter(differs));
            if !op.attrs.has(Key::ForEachValue) || differing.is_empty() {
                b.append(id);
                continue;
            }
            let (types, body, mut operands) = (b.f.types_of(op.results.iter()), b.f.new_block(), op.operands.to_vec());
            b.loc = op.loc;
            let rounds = b.op(generic::LOOP, &[], &types);
            b.f.set_blocks(rounds, &[body]);
            b.block = body;
            let mut agrees = b.f.constant(Type::I1, 1);
            for index in differing {
                let first = b.value(amdil::FIRST_LANE, &[operands[index]], Type::I32);
                let is_same = b.compare(generic::EQ, first, std::mem::replace(&mut operands[index], first));
                agrees = b.binary(generic::AND, agrees, is_same);
            }
            let (_, [then, otherwise]) = b.empty_if(agrees, &[]);
            b.op(generic::CONTINUE, &[], &[]);
            b.block = otherwise;
            b.op(generic::YIELD, &[], &[]);
            b.block = then;
            let copy = b.op(op.code, &operands, &types);
            (b.f.ops[copy].flags, b.f.ops[copy].attrs) = (op.flags, op.attrs);
            b.op(generic::BREAK, &Vec::from_iter(b.f.ops[copy].results.iter()), &[]);
            b.block = block;
            op.results.iter().zip(b.f.ops[rounds].results.iter()).for_each(|(old, new)| renamed.insert(old, new));
        }
    }
    f.substitute(&renamed);
}
