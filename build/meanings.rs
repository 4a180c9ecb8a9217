//! Turns each op's meaning into a Rust function, for the folder, the interpreter and the simulator.
//!
//! Where an op's widths are known, it gets a function for just those, on the smallest types that hold them. That is
//! what lets a loop over the lanes of a wave become vector instructions.

use crate::spec::*;
use std::collections::BTreeMap;
use std::fmt::{Error, Write};

/// A meaning of up to this many primitives is always inlined, since a call keeps a loop from being vectorized.
const SMALL: usize = 48;

/// An op's index, with its widths if they are known.
type Instance = (usize, Option<Widths>);

struct Generator<'o> {
    ops: &'o [Op],
    code: String,
    /// The functions written so far, each with the number of primitives that it comes to.
    sizes: BTreeMap<String, usize>,
}

#[derive(Clone, Copy)]
enum Part {
    Value,
    Defined,
}

pub fn generate(ops: &[Op]) -> Result<String, Error> {
    let mut generator = Generator { ops, code: String::new(), sizes: BTreeMap::new() };
    let (mut by_op, mut by_wave) = (String::new(), String::new());
    for (index, op) in ops.iter().enumerate().filter(|(_, op)| !op.is(Trait::Structural) && !op.is(Trait::Special)) {
        if op.canonical.index() == index {
            generator.entry(index)?;
        }
        writeln!(by_op, "{index} => op_{}(env, widths, operands),", op.canonical.index())?;
        if runs_on_rows(op, ops) {
            generator.lane_function(index)?;
            writeln!(by_wave, "{index} => Some(lanes_{index}),")?;
        }
    }
    let mut code = generator.code;
    writeln!(code, "fn dispatch(env: &mut Env, op: OpCode, widths: Widths, operands: &[u128]) -> (u128, bool) {{")?;
    writeln!(code, "match op.0 {{ {by_op} _ => (0, false) }} }}")?;
    writeln!(code, "fn dispatch_lanes(op: OpCode) -> Option<LaneFunction> {{ match op.0 {{ {by_wave} _ => None }} }}")?;
    Ok(code)
}

fn runs_on_rows(op: &Op, ops: &[Op]) -> bool {
    let is_narrow = op.operands.iter().all(|port| port.width.fixed() <= 64);
    let is_instruction = matches!(op.form, Form::Alu | Form::Slots | Form::Valu | Form::Packed) && op.rounding == 0;
    is_instruction && is_narrow && !reaches_effect(op, ops)
}

fn reaches_effect(op: &Op, ops: &[Op]) -> bool {
    let does = |step: &Step| matches!(step.term, Term::Apply(inner, ..) if reaches_effect(&ops[inner.index()], ops));
    op.has_effect() || op.steps.iter().any(does)
}

impl Generator<'_> {
    /// Inlined, these would make one function that is slow to compile and to enter.
    fn entry(&mut self, index: usize) -> Result<(), Error> {
        let op = &self.ops[index];
        let operands = Vec::from_iter((0..op.operands.len()).map(|at| format!("operands[{at}]")));
        let [value, defined] = self.calls((index, (op.type_variables == 0).then_some([0, 0])), &operands)?;
        let signature = "(env: &mut Env, widths: Widths, operands: &[u128]) -> (u128, bool)";
        writeln!(self.code, "#[inline(never)] fn op_{index}{signature} {{ ({value}, {defined}) }}")
    }

    /// The op's value as a `u128`, and whether that is specified.
    fn calls(&mut self, instance: Instance, operands: &[String]) -> Result<[String; 2], Error> {
        let defined = match self.ops[instance.0].defined {
            Some(_) => self.call(Part::Defined, instance, "widths", operands)?.0 + " != 0",
            None => "true".to_owned(),
        };
        Ok([self.call(Part::Value, instance, "widths", operands)?.0, defined])
    }

    /// A call, and the size of the function, which is written if it is new.
    fn call(
        &mut self,
        part: Part,
        instance @ (id, known): Instance,
        widths: &str,
        operands: &[String],
    ) -> Result<(String, usize), Error> {
        let stem = if matches!(part, Part::Value) { "value" } else { "defined" };
        let (name, widths) = match known {
            Some([first, second]) => (format!("{stem}_{id}_{first}_{second}"), String::new()),
            None => (format!("{stem}_{id}"), format!(", {widths}")),
        };
        if !self.sizes.contains_key(&name) {
            self.function(&name, part, instance)?;
        }
        let operands: String = operands.iter().map(|operand| format!(", {operand} as _")).collect();
        Ok((format!("({name}(env{widths}{operands}) as u128)"), self.sizes[&name]))
    }

    fn function(&mut self, name: &str, part: Part, instance @ (id, known): Instance) -> Result<(), Error> {
        let op = &self.ops[id];
        let (step, result) = match part {
            Part::Value => (op.means, op.result_width()),
            Part::Defined => (op.defined, Width::Bits(1)),
        };
        let (body, size) = match step {
            Some(step) => self.expression(instance, step)?,
            None => {
                let operands: String = (0..op.operands.len()).map(|at| format!(", a{at} as u128")).collect();
                let widths = known.map_or("widths".to_owned(), |widths| format!("{widths:?}"));
                (format!("primitive::{}(env, {widths}{operands}) & {}", op.mnemonic(), mask_of(result, known)), 1)
            }
        };
        let ports = op.operands.iter().enumerate();
        let parameters: String = ports.map(|(at, port)| format!(", a{at}: {}", holder(port.width, known))).collect();
        let widths = if known.is_some() { "" } else { ", widths: Widths" };
        let inline = if known.is_some() && size <= SMALL { "inline(always)" } else { "inline" };
        let result = holder(result, known);
        self.sizes.insert(name.to_owned(), size);
        writeln!(self.code, "#[{inline}] fn {name}(env: &mut Env{widths}{parameters}) -> {result} {{")?;
        writeln!(self.code, "({{ {body} }}) as {result} }}")
    }

    /// The steps that `result` needs, then its name; and how many primitives they come to.
    fn expression(&mut self, (id, known): Instance, result: StepId) -> Result<(String, usize), Error> {
        let steps = self.ops[id].steps;
        let mut needed = vec![false; steps.len()];
        needed[result as usize] = true;
        let (mut lines, mut size) = (vec![format!("s{result}")], 0);
        for (index, step) in steps.iter().enumerate().rev() {
            if !needed[index] {
                continue;
            }
            let value = match (step.term, bits_of(step.width, known)) {
                (Term::Input(at), _) => format!("a{at} as u128"),
                (Term::Literal(value), _) => format!("{value:#x} & {}", mask_of(step.width, known)),
                (Term::BitCount, _) => format!("{} as u128", spelled(step.width, known)),
                (Term::SignBit, Some(bits)) => format!("{:#x}", sign_bit(bits)),
                (Term::SignBit, None) => format!("sign_bit({})", spelled(step.width, known)),
                (Term::Apply(inner, [first, second], operands), _) => {
                    operands.iter().for_each(|&operand| needed[operand as usize] = true);
                    let operands = Vec::from_iter(operands.iter().map(|operand| format!("s{operand}")));
                    let inner = (inner.index(), bits_of(first, known).zip(bits_of(second, known)).map(Widths::from));
                    let widths = format!("[{}, {}]", spelled(first, known), spelled(second, known));
                    let (call, inner_size) = self.call(Part::Value, inner, &widths, &operands)?;
                    size += inner_size;
                    call
                }
            };
            lines.push(format!("let s{index}: u128 = {value};"));
        }
        lines.reverse();
        Ok((lines.join(" "), size))
    }

    fn lane_function(&mut self, index: usize) -> Result<(), Error> {
        let (op, mut row) = (&self.ops[index], 0);
        let operand = |port: &Port| {
            let (first, bits) = (row, port.width.fixed());
            row += bits.div_ceil(32);
            match bits {
                1 => format!("(sources[{first}][lane] & 1)"),
                64 => format!("(sources[{first}][lane] as u64 | (sources[{}][lane] as u64) << 32)", first + 1),
                _ => format!("sources[{first}][lane]"),
            }
        };
        let operands = Vec::from_iter(op.operands.iter().map(operand));
        let [value, defined] = self.calls((op.canonical.index(), Some([0, 0])), &operands)?;
        // The simulator takes an op of several slots at its value.
        let defined = if op.form == Form::Slots { "true" } else { &defined };
        let dwords = op.result_width().fixed().div_ceil(32);
        writeln!(
            self.code,
            "fn lanes_{index}(env: &Env, sources: &Sources, results: &mut [Row], count: usize) {{
                let results = results.first_chunk_mut::<{dwords}>().expect(\"each dword has a row\");
                each_lane(env, sources, results, count, #[inline(always)] |env, sources, lane| ({value}, {defined}))
            }}"
        )
    }
}

fn bits_of(width: Width, known: Option<Widths>) -> Option<u8> {
    match width {
        Width::Bits(bits) => Some(bits),
        Width::Variable(_) => known.map(|widths| width.resolve(widths)),
    }
}

fn spelled(width: Width, known: Option<Widths>) -> String {
    match (width, known) {
        (Width::Variable(index), None) => format!("widths[{index}]"),
        _ => width.resolve(known.unwrap_or_default()).to_string(),
    }
}

fn mask_of(width: Width, known: Option<Widths>) -> String {
    bits_of(width, known).map_or(format!("mask({})", spelled(width, known)), |bits| format!("{:#x}", mask(bits)))
}

/// The type that holds a value.
fn holder(width: Width, known: Option<Widths>) -> &'static str {
    match bits_of(width, known) {
        Some(..=32) => "u32",
        Some(..=64) => "u64",
        _ => "u128",
    }
}
