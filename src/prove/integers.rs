//! Arithmetic in the theory of integers, where a product is one term and not thousands of gates.
//!
//! A primitive with no encoding here is taken as any function, which can only make a proof fail.

use super::name::Name;
use crate::spec::{OpCode, Widths, mask};
use crate::tables::amdil::{HI, LO, PAIR};
use crate::tables::generic::*;

/// 2 to the power of up to 128.
fn power(exponent: u8) -> String {
    1u128.checked_shl(exponent.into()).map_or_else(|| format!("(+ {} 1)", u128::MAX), |power| power.to_string())
}

fn signed(value: Name) -> String {
    format!("(ite (< {value} {}) {value} (- {value} {}))", power(value.bits - 1), power(value.bits))
}

pub fn encode(op: OpCode, [w, to]: Widths, operands: &[Name]) -> Option<String> {
    let (&a, b) = (operands.first()?, operands[operands.len().min(2) - 1]);
    let wrap = |value: String| format!("(mod {value} {})", power(w));
    let bit = |condition: String| format!("(ite {condition} 1 0)");
    // A case for each count keeps a shift linear.
    let shift = |by: &dyn Fn(String) -> String| match b.constant {
        Some(count) => by(power(count.min(w.into()) as u8)),
        None => (0..w).fold(by(power(w)), |rest, count| format!("(ite (= {b} {count}) {} {rest})", by(power(count)))),
    };
    Some(match (op, b.constant) {
        (ADD, _) => format!("(let ((r (+ {a} {b}))) (ite (< r {0}) r (- r {0})))", power(w)),
        (SUB, _) => format!("(let ((r (- {a} {b}))) (ite (< r 0) (+ r {}) r))", power(w)),
        (MUL, _) => wrap(format!("(* {a} {b})")),
        (UMULH, _) => format!("(div (* {a} {b}) {})", power(w)),
        (SMULH, _) => wrap(format!("(div (* {} {}) {})", signed(a), signed(b), power(w))),
        (UDIV, _) => format!("(ite (= {b} 0) {} (div {a} {b}))", mask(w)),
        (SHL, _) => shift(&|factor| wrap(format!("(* {a} {factor})"))),
        (LSHR, _) => shift(&|factor| format!("(div {a} {factor})")),
        (ASHR, _) => shift(&|factor| wrap(format!("(div {} {factor})", signed(a)))),
        (EQ, _) => bit(format!("(= {a} {b})")),
        (ULT, _) => bit(format!("(< {a} {b})")),
        (SLT, _) => bit(format!("(< {} {})", signed(a), signed(b))),
        (SELECT, _) => format!("(ite (= {a} 1) {b} {})", operands[2]),
        (ZEXT, _) => format!("(+ {a} 0)"),
        (SEXT, _) => format!("(ite (< {a} {}) {a} (+ {a} {}))", power(w - 1), mask(to) - mask(w)),
        (TRUNC, _) => format!("(mod {a} {})", power(to)),
        (LO, _) => format!("(mod {a} {})", power(32)),
        (HI, _) => format!("(div {a} {})", power(32)),
        (PAIR, _) => format!("(+ {a} (* {b} {}))", power(32)),
        (CTLZ, _) => {
            (0..w).fold(w.to_string(), |rest, at| format!("(ite (>= {a} {}) {} {rest})", power(at), w - 1 - at))
        }
        (AND, _) if w == 1 => bit(format!("(= (+ {a} {b}) 2)")),
        (OR, _) if w == 1 => bit(format!("(> (+ {a} {b}) 0)")),
        (XOR, _) if w == 1 => bit(format!("(distinct {a} {b})")),
        (XOR, Some(ones)) if ones == mask(w) => format!("(- {ones} {a})"),
        (AND, Some(ones)) if ones & ones.wrapping_add(1) == 0 => {
            format!("(mod {a} {})", power(ones.count_ones() as u8))
        }
        _ => return None,
    })
}
