//! Holds each way to write a primitive for the solver against the interpreter's arithmetic.

use super::formula::Formula;
use super::interesting;
use super::solver::{Answer, Solver};
use crate::meaning::{Domain, Env, Perturbation, evaluate};
use crate::spec::{Class, Method, OpCode, Widths, mask};
use crate::tables::amdil::{RCP, ROOT};
use crate::tables::generic::*;
use fastrand::Rng;

fn operands(rng: &mut Rng, op: OpCode, widths: Widths) -> Vec<(u128, u8)> {
    let mut values = Vec::new();
    for port in op.row().operands.iter() {
        let (bits, earlier) = (port.width.resolve(widths), Vec::from_iter(values.iter().map(|&(value, _)| value)));
        let whole = f64::from(rng.i32(..) >> rng.u8(..32));
        let value = match (port.class, bits, rng.u8(..4)) {
            (Class::Float, 32, 0) => (whole as f32).to_bits().into(),
            (Class::Float, 64, 0) => whole.to_bits().into(),
            _ => interesting(rng, bits, &earlier),
        };
        values.push((value & mask(bits), bits));
    }
    values
}

fn expected(op: OpCode, widths: Widths, operands: &[(u128, u8)], flushes: bool, perturbation: Perturbation) -> u128 {
    let env = &mut Env::with_mode(flushes, perturbation);
    evaluate(env, op, widths, &Vec::from_iter(operands.iter().map(|&(value, _)| value))).0
}

fn circuits() -> Vec<(OpCode, Widths)> {
    let mut all = vec![(MUL, [32, 0]), (MUL, [64, 0]), (LDEXP, [32, 0]), (LDEXP, [64, 0])];
    for bits in [16, 32, 64] {
        all.extend([FADD, FMUL, FMA, FDIV, SQRT].map(|op| (op, [bits, 0])));
        all.extend([16, 32, 64].into_iter().filter(|&to| to != bits).map(|to| (FCONVERT, [bits, to])));
        all.extend([SITOFP, UITOFP].into_iter().flat_map(|op| [(op, [32, bits]), (op, [64, bits])]));
    }
    all
}

#[test]
fn circuits_on_constants_give_what_the_interpreter_does() {
    let mut rng = Rng::with_seed(1);
    for (op, widths) in circuits().into_iter().flat_map(|circuit| std::iter::repeat_n(circuit, 400)) {
        let (values, flushes) = (operands(&mut rng, op, widths), rng.bool());
        let mut f = Formula::new(Method::Significands, flushes);
        let names = Vec::from_iter(values.iter().map(|&(value, bits)| f.constant(value, bits)));
        assert_eq!(
            f.in_significands(op, widths, &names).and_then(|result| result.constant),
            Some(expected(op, widths, &values, flushes, Perturbation::None)),
            "{} {widths:?} of {values:x?}, flushing: {flushes}",
            op.row().name
        );
    }
}

/// A query in which the operands are unknowns that have these values, and the result is, or is not, the right one.
fn query(rng: &mut Rng, method: Method, (op, widths): (OpCode, Widths), is_right: bool) -> String {
    let (values, flushes) = (operands(rng, op, widths), rng.bool());
    let mut f = Formula::new(method, flushes);
    let operand = |(index, &(value, bits)): (usize, &(u128, u8))| {
        let (unknown, constant) = (f.variable(index, bits), f.constant(value, bits));
        f.script.assert(&format!("(= {unknown} {constant})"));
        // The model of rounding knows the real of a constant alone.
        let is_float = op.row().operands[index].class == Class::Float;
        if method == Method::Integers && is_float || index == 1 && rng.bool() { constant } else { unknown }
    };
    let names = Vec::from_iter(values.iter().enumerate().map(operand));
    let result = match method {
        Method::Integers => f.in_integers(op, widths, &names).unwrap_or_else(|| f.apply(op, widths, &names)),
        _ => f.apply(op, widths, &names),
    };
    let perturbation = [Perturbation::None, Perturbation::Up, Perturbation::Down][rng.usize(..3)];
    let right = f.constant(expected(op, widths, &values, flushes, perturbation), result.bits);
    f.script.assert(&format!("({} {result} {right})", if is_right { "=" } else { "distinct" }));
    if method == Method::Integers && op.row().results[0].class == Class::Float {
        let [said, real] = [result, right].map(|float| f.as_float(float));
        f.script.assert(&format!("(= {} {})", said.is_finite, real.is_finite));
        f.script.assert(&format!("(=> {} (= {} {}))", said.is_finite, said.real, real.real));
    }
    f.script.finish("(check-sat)\n")
}

fn expect_of_all(method: Method, ops: &[(OpCode, Widths)], count: usize, is_right: bool) {
    let (solver, mut rng) = (Solver { program: "z3".into(), seconds: 20 }, Rng::with_seed(2));
    for op in ops.iter().flat_map(|&op| std::iter::repeat_n(op, count)) {
        let text = query(&mut rng, method, op, is_right);
        let wanted = if is_right { Answer::Satisfiable(Vec::new()) } else { Answer::Unsatisfiable };
        assert!(solver.ask(&text, 0, 1).unwrap() == wanted, "{} {:?}:\n{text}", op.0.row().name, op.1);
    }
}

#[test]
#[ignore = "needs z3"]
fn integers_give_what_the_interpreter_does() {
    let binary = [ADD, SUB, MUL, UMULH, SMULH, UDIV, SHL, LSHR, ASHR, EQ, ULT, SLT, CTLZ, UMIN, SMAX, ABS];
    let mut ops = Vec::from_iter(binary.into_iter().flat_map(|op| [(op, [32, 0]), (op, [64, 0])]));
    ops.extend([(ADD, [128, 0]), (SLT, [128, 0]), (SEXT, [1, 32]), (SEXT, [32, 128]), (TRUNC, [64, 8]), (XOR, [1, 0])]);
    expect_of_all(Method::Integers, &ops, 6, false);
    expect_of_all(Method::Integers, &[AND, OR, XOR, FSHL].map(|op| (op, [32, 0])), 20, true);
}

#[test]
#[ignore = "needs z3"]
fn what_is_said_of_floats_allows_the_right_result() {
    let mut ops = vec![(RCP, [0, 0])];
    for bits in [32, 64] {
        ops.extend([FADD, FMUL, FMA, FLOOR, FTRUNC].map(|op| (op, [bits, 0])));
        ops.extend([FPTOSI, FPTOUI, FITS_SIGNED, FITS_UNSIGNED].map(|op| (op, [bits, 32])));
        ops.extend([SITOFP, UITOFP].map(|op| (op, [64, bits])));
    }
    expect_of_all(Method::Integers, &ops, 12, true);
    let open = [(MUL, [32, 0]), (FMUL, [16, 0]), (FMUL, [32, 0]), (FDIV, [32, 0]), (SQRT, [32, 0]), (ROOT, [0, 0])];
    expect_of_all(Method::Significands, &open, 8, true);
}
