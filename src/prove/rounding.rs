//! A float in the theory of integers: some bits and, if it is finite, the real that arithmetic takes it for.
//!
//! An op's result is near its exact value, as in the standard model of rounding (Higham, Accuracy and Stability of
//! Numerical Algorithms, 2.2). That holds far from overflow and from the denormals; of other results nothing is said.

use super::bit_vectors::format_of;
use super::formula::Formula;
use super::name::Name;
use crate::meaning::to_f64;
use crate::spec::{OpCode, Widths, mask};
use crate::tables::amdil::RCP;
use crate::tables::generic::*;

/// Sizes from 2 to the minus this, up to 2 to this, are far enough from both ends for an f32 and an f64.
const SAFE_EXPONENT: i32 = 100;

fn power(exponent: i32) -> String {
    let size = format!("(* {}.0 {}.0)", 1u128 << (exponent.abs() / 2), 1u128 << ((exponent.abs() + 1) / 2));
    if exponent < 0 { format!("(/ 1.0 {size})") } else { size }
}

fn is_safe(real: &str) -> String {
    format!("(<= {} (abs {real}) {})", power(-SAFE_EXPONENT), power(SAFE_EXPONENT))
}

/// The terms for what arithmetic sees of a float.
#[derive(Clone)]
pub struct Float {
    pub real: String,
    pub is_finite: String,
    /// It is an integer by the way that it is made.
    is_whole: bool,
}

impl Formula {
    pub(super) fn as_float(&mut self, float: Name) -> Float {
        let (exponent_bits, precision) = format_of(float.bits);
        let finite = |real: String, is_whole| Float { real, is_finite: "true".to_owned(), is_whole };
        if float.constant.is_some_and(|bits| bits & mask(float.bits - 1) == 0) {
            return finite("0.0".to_owned(), true);
        }
        // With one sign and one exponent, the real is linear in the bits.
        if let Some([top, same]) = self.bounds_of(float).map(|bounds| bounds.map(|bound| bound >> (precision - 1)))
            && let exponent = (top as u128 & mask(exponent_bits)) as i32 - mask(exponent_bits - 1) as i32
            && top == same
            && exponent.abs() <= SAFE_EXPONENT
        {
            let digits = format!("(to_real (- {float} {}))", (top - 1) << (precision - 1));
            let size = format!("(* {digits} {})", power(exponent + 1 - i32::from(precision)));
            let is_whole = float.constant.is_some_and(|bits| to_f64(bits, float.bits).fract() == 0.0);
            return finite(if top >> exponent_bits == 0 { size } else { format!("(- {size})") }, is_whole);
        }
        self.unknown_float(float, false)
    }

    /// The first call for a term settles whether it is whole.
    fn unknown_float(&mut self, float: Name, is_whole: bool) -> Float {
        let declare = || {
            let [value, is_finite] = ["value", "finite"].map(|kind| format!("{kind}{}", float.id));
            self.script.declare(&value, "", if is_whole { "Int" } else { "Real" });
            self.script.declare(&is_finite, "", "Bool");
            Float { real: if is_whole { format!("(to_real {value})") } else { value }, is_finite, is_whole }
        };
        self.floats.entry(float).or_insert_with(declare).clone()
    }

    /// What is known of a result that is rounded from `exact`. `is_whole` says that this is an integer.
    fn rounds(&mut self, result: Name, exact: &str, is_whole: bool) -> String {
        let (Float { real, is_finite, .. }, precision) =
            (self.unknown_float(result, is_whole), i32::from(format_of(result.bits).1));
        let is_near = format!("(<= (abs (- {real} {exact})) (* {} (abs {exact})))", power(-precision));
        let near = format!("(=> (or (= {exact} 0.0) {}) (and {is_finite} {is_near}))", is_safe(exact));
        if !is_whole {
            return near;
        }
        let nearest = format!("nearest{}", result.bits);
        self.script.declare(&nearest, "Real", "Int");
        let fits = format!("(=> (<= (abs {exact}) {}) (= {real} {exact}))", power(precision));
        format!("(and {near} {fits} (or (= {exact} 0.0) (= {result} ({nearest} {exact}))))")
    }

    pub(super) fn with_rounding_error(&mut self, op: OpCode, widths: Widths, operands: &[Name]) -> Option<Name> {
        let float_bits = match op {
            FADD | FMUL | FMA | FLOOR | FTRUNC | FPTOSI | FPTOUI | FITS_SIGNED | FITS_UNSIGNED => widths[0],
            SITOFP | UITOFP => widths[1],
            RCP => 32,
            _ => return None,
        };
        if float_bits == 16 {
            return None;
        }
        let result = self.opaque(op, widths, operands);
        let fact = match op {
            SITOFP | UITOFP => {
                let value = if op == SITOFP { self.signed(operands[0]).to_string() } else { operands[0].to_string() };
                let rounds = self.rounds(result, &format!("(to_real {value})"), true);
                format!("(and {rounds} (=> (= {value} 0) (= {result} 0)))")
            }
            FPTOSI | FPTOUI | FITS_SIGNED | FITS_UNSIGNED => self.conversion(op, widths[1], operands[0], result),
            _ => self.arithmetic(op, operands, result),
        };
        self.script.state(result, &fact);
        Some(result)
    }

    fn conversion(&mut self, op: OpCode, bits: u8, float: Name, result: Name) -> String {
        let (Float { real, is_finite, .. }, is_signed) = (self.as_float(float), matches!(op, FPTOSI | FITS_SIGNED));
        let limit = power(i32::from(bits) - i32::from(is_signed));
        let least = if is_signed { format!("(- {limit})") } else { "0.0".to_owned() };
        let fits = format!("(and {is_finite} (< (- {least} 1.0) {real} {limit}))");
        match op {
            FPTOSI => format!("(=> {fits} (= {} {}))", self.signed(result), truncated(&real)),
            FPTOUI => format!("(=> {fits} (= {result} {}))", truncated(&real)),
            _ => format!("(= (= {result} 1) {fits})"),
        }
    }

    fn arithmetic(&mut self, op: OpCode, operands: &[Name], result: Name) -> String {
        let floats = Vec::from_iter(operands.iter().map(|&operand| self.as_float(operand)));
        let are_finite: String = floats.iter().map(|float| format!(" {}", float.is_finite)).collect();
        let ([a, b, c], last) =
            ([0, 1, 2].map(|at| &floats[at.min(floats.len() - 1)].real), operands[operands.len() - 1]);
        let is_whole =
            matches!(op, FLOOR | FTRUNC) || matches!(op, FADD | FMA) && floats.iter().all(|float| float.is_whole);
        let Float { real, is_finite, .. } = self.unknown_float(result, is_whole);
        let factor = operands.iter().take(2).find_map(|operand| operand.constant);
        let fact = match op {
            FLOOR => format!("(and {is_finite} (= {real} (to_real (to_int {a}))))"),
            FTRUNC => format!("(and {is_finite} (= {real} (to_real {})))", truncated(a)),
            RCP => format!("(=> {} (and {is_finite} (<= (abs (- (* {real} {a}) 1.0)) {})))", is_safe(a), power(-23)),
            FMUL => {
                let exact = format!("(* {a} {b})");
                let keeps_digits = factor.is_some_and(|bits| bits & mask(format_of(result.bits).1 - 1) == 0);
                let scales = format!("(=> (and {keeps_digits} {}) (= {real} {exact}))", is_safe(&exact));
                format!("(and {} {scales})", self.rounds(result, &exact, false))
            }
            _ => {
                let exact = if op == FMA { format!("(+ (* {a} {b}) {c})") } else { format!("(+ {a} {c})") };
                // A sum is -0 only if both of its terms are.
                let cancels = format!("(=> (and (= {exact} 0.0) (or (= {last} 0) (distinct {c} 0.0))) (= {result} 0))");
                format!("(and {} {cancels})", self.rounds(result, &exact, is_whole))
            }
        };
        format!("(=> (and{are_finite}) {fact})")
    }
}

fn truncated(real: &str) -> String {
    format!("(ite (< {real} 0.0) (- (to_int (- {real}))) (to_int {real}))")
}
