//! Gives a 64-bit division a short way, for when both of its operands turn out to fit in 32 bits.

use super::dce;
use crate::ir::*;
use crate::tables::generic::*;
use hashbrown::HashMap;

/// By the operands, and whether they are signed: the quotient and the remainder.
type Divisions = HashMap<([Value; 2], bool), [Value; 2]>;

pub fn shorten_divisions(f: &mut Function) {
    if f.has_op(|op| is_long_division(f, op)) {
        let (entry, mut renamed) = (f.entry(), Substitution::default());
        shorten_in(&mut Builder::new(f, entry), entry, Divisions::new(), &mut renamed);
        f.substitute(&renamed);
        dce(f);
    }
}

/// Rules find better ways for a constant divisor, and for operands that are known to be short.
fn is_long_division(f: &Function, op: &Op) -> bool {
    matches!(op.code, UDIV | UREM | SDIV | SREM)
        && f.ty(op.result()) == Type::I64
        && f.as_constant(op.operands[1]).is_none()
        && !op.operands.iter().all(|&operand| f.is_defined_by(operand, ZEXT))
}

fn shorten_in(b: &mut Builder, block: BlockId, mut known: Divisions, renamed: &mut Substitution) {
    for id in b.refill(block) {
        let op = b.f.ops[id];
        op.regions().iter().for_each(|&region| shorten_in(b, region, known.clone(), renamed));
        (b.block, b.loc) = (block, op.loc);
        if is_long_division(b.f, &op) {
            let key = ([op.operands[0], op.operands[1]], matches!(op.code, SDIV | SREM));
            let results = *known.entry(key).or_insert_with(|| divide(b, key.0, key.1));
            renamed.insert(op.result(), results[usize::from(matches!(op.code, UREM | SREM))]);
        } else {
            b.append(id);
        }
    }
}

/// Numbers whose high halves are 0 are not negative, so the short way is unsigned either way.
fn divide(b: &mut Builder, [n, d]: [Value; 2], is_signed: bool) -> [Value; 2] {
    let both = b.binary(OR, n, d);
    // A division of poison is poison, but a branch on it is undefined.
    let both = b.value(FREEZE, &[both], Type::I64);
    let high = b.with_constant(LSHR, both, 32);
    let is_short = b.compare_constant(EQ, high, 0);
    let (outer, (op, [short, long])) = (b.block, b.empty_if(is_short, &[Type::I64; 2]));

    b.block = short;
    let [low_n, low_d] = [n, d].map(|operand| b.resize(operand, 32, ZEXT));
    let narrow = [UDIV, UREM].map(|code| b.binary(code, low_n, low_d));
    let results = narrow.map(|result| b.resize(result, 64, ZEXT));
    b.op(YIELD, &results, &[]);

    b.block = long;
    let results = if is_signed { [SDIV, SREM] } else { [UDIV, UREM] }.map(|code| b.binary(code, n, d));
    b.op(YIELD, &results, &[]);

    b.block = outer;
    [0, 1].map(|index| b.f.ops[op].results.at(index))
}
