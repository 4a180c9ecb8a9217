//! Turns each op's meaning into a Rust function, for the folder, the interpreter and the simulator.

use crate::spec::*;
use std::fmt::{Error, Write};

pub fn generate(ops: &[Op]) -> Result<String, Error> {
    let [mut code, mut by_op, mut by_wave, mut by_wide_wave] = [const { String::new() }; 4];
    for (index, op) in ops.iter().enumerate().filter(|(_, op)| !op.is(Trait::Structural) && !op.is(Trait::Special)) {
        let id = op.canonical.index();
        let operands: String = (0..op.operands.len()).map(|at| format!(", operands[{at}]")).collect();
        writeln!(by_op, "{index} => (value_{id}(env, widths{operands}), defined_{id}(env, widths{operands})),")?;
        if id != index {
            continue;
        }
        let parameters: String = (0..op.operands.len()).map(|at| format!(", a{at}: u128")).collect();
        let signature = format!("(env: &mut Env, widths: Widths{parameters})");
        let value = match op.means {
            Some(step) => expression(op, step),
            None => {
                let operands: String = (0..op.operands.len()).map(|at| format!(", a{at}")).collect();
                format!("primitive::{}(env, widths{operands}) & mask({})", op.mnemonic(), width(op.result_width()))
            }
        };
        let defined = op.defined.map_or("true".to_owned(), |step| format!("0 != {{ {} }}", expression(op, step)));
        writeln!(code, "#[inline] pub fn value_{id}{signature} -> u128 {{ {value} }}")?;
        writeln!(code, "#[inline] fn defined_{id}{signature} -> bool {{ {defined} }}")?;
        if op.form == Form::Alu || op.form.is_valu() && !op.has_effect() {
            let operands: String = (0..op.operands.len()).map(|at| format!(", operands[{at}]")).collect();
            let call = format!("(value_{id}(env, [0, 0]{operands}), defined_{id}(env, [0, 0]{operands}))");
            let arms = if op.form == Form::Alu { &mut by_wave } else { &mut by_wide_wave };
            writeln!(arms, "{index} => each_lane(env.garbage, sources, results, |operands| {call}),")?;
        }
    }
    writeln!(code, "fn dispatch(env: &mut Env, op: OpCode, widths: Widths, operands: &[u128]) -> (u128, bool) {{")?;
    writeln!(code, "match op.0 {{ {by_op} _ => (0, false) }} }}")?;
    writeln!(code, "fn dispatch_lanes(env: &mut Env, op: OpCode, sources: [&[u32]; 3], results: &mut [u32]) {{")?;
    writeln!(code, "match op.0 {{ {by_wave} _ => {{}} }} }}")?;
    writeln!(code, "fn dispatch_wide_lanes(env: &mut Env, op: OpCode, sources: [&[u64]; 4], results: &mut [u64]) {{")?;
    writeln!(code, "match op.0 {{ {by_wide_wave} _ => {{}} }} }}")?;
    Ok(code)
}

fn width(width: Width) -> String {
    match width {
        Width::Bits(bits) => bits.to_string(),
        Width::Variable(index) => format!("widths[{index}]"),
    }
}

/// The steps that `result` needs, then its name.
fn expression(op: &Op, result: StepId) -> String {
    let mut needed = vec![false; op.steps.len()];
    needed[result as usize] = true;
    let mut lines = vec![format!("s{result}")];
    for (index, step) in op.steps.iter().enumerate().rev() {
        if !needed[index] {
            continue;
        }
        let value = match step.term {
            Term::Input(at) => format!("a{at}"),
            Term::Literal(value) => format!("{value:#x} & mask({})", width(step.width)),
            Term::BitCount => format!("{} as u128", width(step.width)),
            Term::SignBit => format!("sign_bit({})", width(step.width)),
            Term::Apply(inner, [first, second], operands) => {
                operands.iter().for_each(|&operand| needed[operand as usize] = true);
                let operands: String = operands.iter().map(|operand| format!(", s{operand}")).collect();
                format!("value_{}(env, [{}, {}]{operands})", inner.0, width(first), width(second))
            }
        };
        lines.push(format!("let s{index}: u128 = {value};"));
    }
    lines.reverse();
    lines.join(" ")
}
