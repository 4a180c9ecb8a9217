//! Finds the dot products in sums: the products of all four bytes of two dwords, or of both halves, in any order.

use super::parts::whole_of;
use crate::ir::*;
use crate::spec::{Chip, OpCode};
use crate::tables::{feature, gcn};
use crate::transform::dce;

/// The first selection that each reads, how many, and whether with a sign.
const DOTS: [(OpCode, u32, u32, u32); 4] = [
    (gcn::V_DOT4_U32_U8, 0, 4, 0),
    (gcn::V_DOT4_I32_I8, 0, 4, Part::SIGNED),
    (gcn::V_DOT2_U32_U16, 4, 2, 0),
    (gcn::V_DOT2_I32_I16, 4, 2, Part::SIGNED),
];
/// A longer sum is searched in pieces.
const MAX_TERMS: usize = 64;

#[derive(Clone, Copy)]
enum Term {
    Plain(Value),
    /// By this instruction, with the dwords of its factors and the part that it reads of both.
    Product(OpCode, [Value; 2], [Value; 2], Part),
}

/// The instruction that multiplies an op's first two operands as it does, and where its addends start.
fn shape(op: &Op) -> Option<(Option<OpCode>, usize)> {
    match op.code {
        gcn::V_ADD_U32 | gcn::V_ADD3_U32 => Some((None, 0)),
        gcn::V_MUL_U32_U24 | gcn::V_MAD_U32_U24 => Some((Some(gcn::V_MAD_U32_U24), 2)),
        gcn::V_MUL_I32_I24 | gcn::V_MAD_I32_I24 => Some((Some(gcn::V_MAD_I32_I24), 2)),
        _ => None,
    }
}

/// False, with nothing added, if the op is no sum of values and of products of parts.
fn add_terms(f: &Function, op: &Op, uses: &Table<Value, u32>, terms: &mut Vec<Term>, depth: usize) -> bool {
    let Some((multiplier, first)) = shape(op).filter(|_| depth < MAX_TERMS && terms.len() < MAX_TERMS) else {
        return false;
    };
    if let Some(code) = multiplier {
        let factors = [op.operands[0], op.operands[1]];
        let [Some((a, part)), Some((b, other))] = factors.map(|factor| whole_of(f, factor)) else { return false };
        if part != other || part.0 & Part::SIGNED != 0 && code != gcn::V_MAD_I32_I24 {
            return false;
        }
        terms.push(Term::Product(code, factors, [a.min(b), a.max(b)], part));
    }
    for &addend in &op.operands[first..] {
        let inner = f.defining_op(addend).filter(|_| uses[addend] == 1);
        if !inner.is_some_and(|inner| add_terms(f, inner, uses, terms, depth + 1)) {
            terms.push(Term::Plain(addend));
        }
    }
    true
}

/// Takes the terms of one dot product.
fn take_dot(terms: &mut Vec<Term>) -> Option<(OpCode, [Value; 2])> {
    let position = |pair: [Value; 2], wanted: u32| {
        terms.iter().position(|term| matches!(*term, Term::Product(_, _, own, part) if own == pair && part.0 == wanted))
    };
    let (code, pair, mut places) = terms.iter().find_map(|&term| {
        let Term::Product(_, _, pair, part) = term else { return None };
        let (code, _, count, _) = DOTS.into_iter().find(|&(_, first, _, sign)| part.0 == first + sign)?;
        Some((code, pair, (0..count).map(|index| position(pair, part.0 + index)).collect::<Option<Vec<_>>>()?))
    })?;
    places.sort_unstable();
    places.into_iter().rev().for_each(|place| _ = terms.remove(place));
    Some((code, pair))
}

pub fn find_dot_products(f: &mut Function, chip: &Chip) {
    let is_product = |op: &Op| shape(op).is_some_and(|(_, first)| first > 0) && whole_of(f, op.operands[0]).is_some();
    if !chip.has(feature::DOT) || !f.has_op(|op| is_product(op)) {
        return;
    }
    let (uses, mut renamed) = (f.use_counts(), Substitution::default());
    for block in f.all_blocks() {
        let mut b = Builder::new(f, block);
        for id in b.refill(block) {
            let (op, mut terms) = (b.f.ops[id], Vec::new());
            b.append(id);
            add_terms(b.f, &op, &uses, &mut terms, 0);
            let dots = Vec::from_iter(std::iter::from_fn(|| take_dot(&mut terms)));
            if dots.is_empty() {
                continue;
            }
            b.loc = op.loc;
            let zero = b.f.int32(0);
            let mut sum = terms.into_iter().fold(zero, |sum, term| match term {
                Term::Plain(value) if sum == zero => value,
                Term::Plain(value) => b.value(gcn::V_ADD_U32, &[sum, value], Type::I32),
                Term::Product(code, [x, y], ..) => b.value(code, &[x, y, sum], Type::I32),
            });
            for (code, [x, y]) in dots {
                sum = b.value(code, &[x, y, sum], Type::I32);
            }
            renamed.insert(op.result(), sum);
        }
    }
    f.substitute(&renamed);
    dce(f);
}
