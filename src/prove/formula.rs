//! Builds a query in SMT-LIB. Its names are all our own, so no text of a rule reaches the solver.

use super::claim::{Effects, Goal, LAUNCH_SPACES, Logic, obligation, value_of};
use super::name::Name;
use super::{Case, inputs};
use crate::meaning::{Domain, Env, GARBAGE, Perturbation, Unfolding, evaluate, unfold};
use crate::spec::{Class, OpCode, Port, Rounding, Rule, StepId, Term, Trait, Widths};
use crate::tables::amdil::{BOTH, HI, LO, PAIR};
use crate::tables::generic::*;
use hashbrown::{HashMap, HashSet};
use std::fmt::Write;

#[derive(Clone, Copy, PartialEq)]
pub enum Theory {
    /// Bit vectors, with any function in place of each product, quotient and float operation.
    Abstract,
    BitVectors,
    /// Each value is an integer in its range, which suits products and quotients.
    Integers,
}

pub struct Query {
    /// Satisfiable if the goal fails for some input.
    pub text: String,
    pub variables: usize,
    /// The goal holds by the form of its terms.
    pub is_trivial: bool,
    /// Nothing stands for "any function", so a model is a real counterexample.
    pub is_precise: bool,
    pub is_worth_asking: bool,
}

pub struct Formula {
    theory: Theory,
    pub flushes: bool,
    text: String,
    terms: HashMap<String, Name>,
    functions: HashSet<String>,
    halves: HashMap<Name, [Name; 2]>,
    is_precise: bool,
    poison: Option<Name>,
    /// Some byte of memory, by its space and address, and what it holds now.
    probe: [Name; 2],
    probed: Option<Name>,
    /// For each read, and for each write: whether it has reached that byte.
    touches: [Vec<Name>; 2],
    /// How many unknown values this side has made. Each is its own, and stands for the other side's of the same number.
    poisons: u32,
    signals: Vec<Name>,
}

impl Query {
    pub fn new(case: Case, goal: Goal, assumed: &[StepId], theory: Theory) -> Query {
        let (nothing, (terms, functions, halves)) = (Name { id: 0, bits: 0, constant: None }, Default::default());
        let (text, probe) = (String::new(), [nothing; 2]);
        let mut f = Formula {
            theory,
            flushes: case.flushes,
            text,
            terms,
            functions,
            halves,
            is_precise: true,
            poison: None,
            probe,
            probed: None,
            touches: Default::default(),
            poisons: 0,
            signals: Vec::new(),
        };
        let mut variables: Vec<Name> =
            inputs::widths(case.rule).into_iter().zip(0..).map(|(bits, index)| f.variable(index, bits)).collect();
        f.probe = [("space", 32), ("address", 64)].map(|(name, bits)| f.function(name, &[], bits));
        if let Some((step, branch)) = case.rule.cases.zip(case.branch) {
            let term = Unfolding::new(&case.rule.steps, [0, 0], &variables).value(&mut f, step);
            f.pin(term, branch);
            f.solve_guards(case.rule, &mut variables);
        }
        if let Some(step) =
            assumed.last().and_then(|&lemma| subject_of(case.rule, lemma)).filter(|_| theory == Theory::Integers)
        {
            let term = value_of(&mut f, case.rule, &variables, step);
            let any = f.function("subject", &[], term.bits);
            f.rename(term, any);
        }
        let found = obligation(&mut f, case.rule, goal, assumed, &variables);
        let (yes, no) = (f.constant(1, 1), f.constant(0, 1));
        let _ = writeln!(f.text, "(assert (= {} {yes}))\n(assert (= {} {no}))", found.applies, found.holds);
        // Multiplying out lets equal products meet.
        f.text += if theory == Theory::Integers {
            "(check-sat-using (then (using-params simplify :som true) smt))\n"
        } else {
            "(check-sat)\n"
        };
        let multiplies = case
            .rule
            .steps
            .iter()
            .any(|step| matches!(step.term, Term::Apply(MUL | UMULH | SMULH | UDIV | SDIV | UREM | SREM, ..)));
        let approximates = super::concrete::perturbations(case.rule).len() > 1;
        let is_worth_asking = match theory {
            Theory::Abstract => !f.is_precise,
            Theory::BitVectors => !(multiplies && approximates),
            Theory::Integers => multiplies,
        };
        let is_precise = f.is_precise && theory != Theory::Integers;
        Query { text: f.text, variables: variables.len(), is_trivial: found.holds == yes, is_precise, is_worth_asking }
    }
}

/// The last temporary of the right side that a lemma speaks of. What follows needs only the lemma, and not how it is made.
fn subject_of(rule: &Rule, step: StepId) -> Option<StepId> {
    match rule.steps[step as usize].term {
        Term::Apply(..) if step <= rule.to => Some(step),
        Term::Apply(_, _, operands) => operands.iter().filter_map(|&operand| subject_of(rule, operand)).max(),
        _ => None,
    }
}

impl Formula {
    fn sort(&self, bits: u8) -> String {
        if self.theory == Theory::Integers { "Int".to_owned() } else { format!("(_ BitVec {bits})") }
    }

    /// Equal texts get one name.
    pub fn term(&mut self, text: String, bits: u8, constant: Option<u128>) -> Name {
        let (name, sort) = (Name { id: self.terms.len(), bits, constant }, self.sort(bits));
        *self.terms.entry(format!("{bits} {text}")).or_insert_with(|| {
            let _ = writeln!(self.text, "(define-fun {name} () {sort} {text})");
            name
        })
    }

    /// An application of a function about which nothing is known but the range of its results.
    pub fn function(&mut self, function: &str, operands: &[Name], bits: u8) -> Name {
        if self.functions.insert(function.to_owned()) {
            let sorts = Vec::from_iter(operands.iter().map(|operand| self.sort(operand.bits))).join(" ");
            let _ = writeln!(self.text, "(declare-fun {function} ({sorts}) {})", self.sort(bits));
        }
        let arguments: String = operands.iter().map(|operand| format!(" {operand}")).collect();
        let name = self.term(
            if operands.is_empty() { function.to_owned() } else { format!("({function}{arguments})") },
            bits,
            None,
        );
        if self.theory == Theory::Integers {
            let _ = writeln!(self.text, "(assert (<= 0 {name} {}))", crate::spec::mask(bits));
        }
        name
    }

    /// In integers, a wide variable is two halves, so that a product of two is a polynomial in those.
    fn variable(&mut self, index: usize, bits: u8) -> Name {
        if self.theory != Theory::Integers || bits != 64 {
            return self.function(&format!("v{index}"), &[], bits);
        }
        let halves = ["low", "high"].map(|half| self.function(&format!("{half}{index}"), &[], 32));
        let whole = self.apply(PAIR, [0, 0], &halves);
        let _ = writeln!(self.text, "(define-fun v{index} () Int {whole})");
        whole
    }

    /// Makes a term the constant `branch` from here on. The last branch, past its width, is for all larger values.
    fn pin(&mut self, term: Name, branch: u8) {
        let (constant, is_last) = (self.constant(branch.into(), term.bits), branch > term.bits);
        let (holds, yes) = (self.binary(if is_last { UGE } else { EQ }, term, constant), self.constant(1, 1));
        let _ = writeln!(self.text, "(assert (= {holds} {yes}))");
        if !is_last {
            self.rename(term, constant);
        }
    }

    fn rename(&mut self, old: Name, new: Name) {
        self.terms.values_mut().filter(|name| **name == old).for_each(|name| *name = new);
    }

    /// Where a guard says that a variable equals what is now a constant, the variable becomes that constant.
    fn solve_guards(&mut self, rule: &Rule, variables: &mut [Name]) {
        for &(guard, _) in rule.guards.iter() {
            if let Term::Apply(EQ, _, operands) = rule.steps[guard as usize].term
                && let Term::Input(index) = rule.steps[operands[0] as usize].term
                && let value = Unfolding::new(&rule.steps, [0, 0], variables).value(self, operands[1])
                && value.constant.is_some()
            {
                let _ = writeln!(
                    self.text,
                    "(assert (= {} {value}))",
                    std::mem::replace(&mut variables[index as usize], value)
                );
            }
        }
    }

    /// Any function of the operands as arithmetic sees them, and in either order if the op commutes.
    fn abstracted(&mut self, op: OpCode, widths: Widths, operands: &[Name]) -> Name {
        let seen = |(port, &operand): (&Port, &Name)| {
            if port.class == Class::Float { self.apply(CANONICALIZE, [operand.bits, 0], &[operand]) } else { operand }
        };
        let mut operands: Vec<Name> = op.row().operands.iter().zip(operands).map(seen).collect();
        if let ([a, b, ..], true) = (&mut operands[..], op.row().is(Trait::Commutes)) {
            (*a, *b) = (self.binary(UMIN, *a, *b), self.binary(UMAX, *a, *b));
        }
        if let (FPTOSI | FPTOUI, [a]) = (op, &mut operands[..]) {
            *a = self.apply(FTRUNC, [a.bits, 0], &[*a]);
        }
        self.opaque(op, widths, &operands)
    }

    pub fn opaque(&mut self, op: OpCode, widths: Widths, operands: &[Name]) -> Name {
        self.is_precise = false;
        self.function(
            &format!("op_{}_{}_{}", op.0, widths[0], widths[1]),
            operands,
            op.row().result_width().resolve(widths),
        )
    }

    fn binary(&mut self, op: OpCode, a: Name, b: Name) -> Name {
        self.apply(op, [a.bits, 0], &[a, b])
    }

    fn resize(&mut self, value: Name, bits: u8) -> Name {
        if value.bits == bits {
            value
        } else {
            self.apply(if value.bits < bits { ZEXT } else { TRUNC }, [value.bits, bits], &[value])
        }
    }

    fn byte(&mut self, space: Name, address: Name) -> Name {
        self.function("memory", &[space, address], 8)
    }

    /// Whether an access reaches the probed byte, and that byte's offset in it.
    fn reaches(&mut self, space: Name, address: Name, bits: u8) -> [Name; 2] {
        let (offset, size) = (self.binary(SUB, self.probe[1], address), self.constant(bits.div_ceil(8).into(), 64));
        let [in_space, in_range] = [self.binary(EQ, space, self.probe[0]), self.binary(ULT, offset, size)];
        [self.binary(AND, in_space, in_range), offset]
    }

    fn read(&mut self, space: Name, address: Name, bits: u8) -> Name {
        let (address, wide) = (self.resize(address, 64), bits.next_multiple_of(8));
        let [mut is_hit, _] = self.reaches(space, address, bits);
        for unseen in LAUNCH_SPACES {
            let unseen = self.constant(unseen as u128, 32);
            let is_other = self.binary(NE, space, unseen);
            is_hit = self.binary(AND, is_hit, is_other);
        }
        self.touches[0].extend(Some(is_hit).filter(|is_hit| is_hit.constant != Some(0)));
        let bytes = (0..wide / 8).map(|index| {
            let [offset, shift] =
                [(index, 64), (8 * index, wide)].map(|(value, bits)| self.constant(value.into(), bits));
            let at = self.binary(ADD, address, offset);
            let byte = self.byte(space, at);
            let byte = self.resize(byte, wide);
            self.binary(SHL, byte, shift)
        });
        let whole = Vec::from_iter(bytes).into_iter().reduce(|all, byte| self.binary(OR, all, byte));
        self.resize(whole.unwrap_or(address), bits)
    }

    fn write(&mut self, space: Name, address: Name, value: Name) {
        let ([probe_space, probe_address], address) = (self.probe, self.resize(address, 64));
        let before = self.probed.unwrap_or_else(|| self.byte(probe_space, probe_address));
        let ([is_hit, offset], three) = (self.reaches(space, address, value.bits), self.constant(3, 64));
        let shift = self.binary(SHL, offset, three);
        self.touches[1].push(is_hit);
        let [value, shift] = [value, shift].map(|operand| self.resize(operand, 128));
        let shifted = self.binary(LSHR, value, shift);
        let byte = self.resize(shifted, 8);
        self.probed = Some(self.apply(SELECT, [8, 0], &[is_hit, byte, before]));
    }

    /// What needs no solver: constants, and the identities that make a rename's claim true.
    fn fold(&mut self, op: OpCode, widths: Widths, operands: &[Name]) -> Option<Name> {
        let constants: Option<Vec<u128>> = operands.iter().map(|operand| operand.constant).collect();
        if let Some(constants) = constants.filter(|_| !op.row().is(Trait::Approximate)) {
            let mut env = Env {
                flushes: self.flushes,
                perturbation: Perturbation::None,
                garbage: GARBAGE,
                machine: None,
                is_opaque: false,
            };
            let (value, _) = evaluate(&mut env, op, widths, &constants);
            return (!env.is_opaque).then(|| self.constant(value, op.row().result_width().resolve(widths)));
        }
        match (op, operands) {
            (LO | HI, [whole]) => self.halves.get(whole).map(|halves| halves[usize::from(op == HI)]),
            (EQ, [a, b]) if a == b => Some(self.constant(1, 1)),
            (SELECT, &[c, a, b]) if c == a && b.constant == Some(1) => Some(b),
            (SELECT, &[c, a, b]) if a == b || c.constant.is_some() => Some(if c.constant == Some(0) { b } else { a }),
            (AND, &[a, b] | &[b, a]) if a.bits == 1 && a.constant == Some(1) => Some(b),
            (AND, &[a, _] | &[_, a]) if a.constant == Some(0) => Some(a),
            (OR | XOR, &[a, b] | &[b, a]) if a.constant == Some(0) => Some(b),
            (AND | OR, &[a, b]) if a == b => Some(a),
            _ => None,
        }
    }
}

impl Domain for Formula {
    type Value = Name;

    fn constant(&mut self, value: u128, bits: u8) -> Name {
        let text = if self.theory == Theory::Integers { value.to_string() } else { format!("(_ bv{value} {bits})") };
        self.term(text, bits, Some(value))
    }

    fn apply(&mut self, op: OpCode, widths: Widths, operands: &[Name]) -> Name {
        let (row, mut operands) = (op.row(), operands.to_vec());
        let bits = row.result_width().resolve(widths);
        if row.is(Trait::Commutes) {
            operands[..2].sort_by_key(|operand| (operand.constant.is_some(), operand.id));
        }
        if let Some(folded) = self.fold(op, widths, &operands) {
            return folded;
        }
        match (op, &operands[..]) {
            (POISON, _) => {
                self.poisons += 1;
                let name = format!("poison_{bits}_{}", self.poisons);
                return self
                    .poison
                    .filter(|poison| poison.bits == bits)
                    .unwrap_or_else(|| self.function(&name, &[], bits));
            }
            // What a lane hands to the others counts, even where it has no use for their answer.
            (SHUFFLE | SEND | BALLOT, _) => {
                // A lane's number is taken mod 64.
                operands.iter_mut().skip(1).for_each(|lane| *lane = self.resize(*lane, 6));
                let handed = &operands[..if op == SEND { 2 } else { 1 }];
                let signal = self.function(&format!("handed_{}", op.0), handed, 64);
                self.signals.extend(Some(signal).filter(|_| handed.iter().any(|own| own.constant.is_none())));
                return self.opaque(op, widths, &operands);
            }
            (READ, &[space, address]) => return self.read(space, address, bits),
            (EXCHANGE, &[space, address, value]) => {
                self.write(space, address, value);
                return self.read(space, address, bits);
            }
            (MUL | UMULH | UDIV | FADD | FMUL | FDIV | FMA | FPTOSI | FPTOUI, _) if self.theory == Theory::Abstract => {
                return self.abstracted(op, widths, &operands);
            }
            (FMA_ROUNDED, &[a, b, c, rounding]) if rounding.constant == Some(Rounding::Nearest as u128) => {
                return self.apply(FMA, widths, &[a, b, c]);
            }
            (BOTH, _) => {}
            (WRITE, &[space, address, value]) => self.write(space, address, value),
            (BARRIER | FENCE | DISCARD_IF, _) => {
                let happens = operands.first().copied().unwrap_or_else(|| self.constant(1, 1));
                let (happens, mark) = (self.resize(happens, 64), self.constant(8 + u128::from(op.0 - BARRIER.0), 64));
                let signal = self.binary(SHL, happens, mark);
                self.signals.push(signal);
            }
            _ => {
                let text = match self.theory {
                    Theory::Abstract | Theory::BitVectors => self.in_bit_vectors(op, widths, &operands),
                    Theory::Integers => super::integers::encode(op, widths, &operands),
                };
                let known = text.map(|text| self.term(text, bits, None));
                let value = known
                    .or_else(|| unfold(self, op, widths, &operands))
                    .unwrap_or_else(|| self.opaque(op, widths, &operands));
                self.halves.extend((op == PAIR).then(|| (value, [operands[0], operands[1]])));
                return value;
            }
        }
        self.constant(0, 1)
    }
}

impl Logic for Formula {
    fn unspecified(&mut self, op: OpCode, widths: Widths, operands: &[Name]) -> Name {
        self.function(
            &format!("open_{}_{}_{}", op.0, widths[0], widths[1]),
            operands,
            op.row().result_width().resolve(widths),
        )
    }

    fn set_poison(&mut self, value: Option<Name>) {
        self.poison = value;
    }

    fn take_effects(&mut self) -> Effects<Name> {
        let byte = self.probed.take().unwrap_or_else(|| self.byte(self.probe[0], self.probe[1]));
        let (memory, no) = (self.resize(byte, 64), self.constant(0, 1));
        let (signals, touches) = (std::mem::take(&mut self.signals), std::mem::take(&mut self.touches));
        let mut any = |start: Name, all: Vec<Name>| all.into_iter().fold(start, |any, one| self.binary(OR, any, one));
        let (state, [is_read, is_written]) = (any(memory, signals), touches.map(|touches| any(no, touches)));
        self.poisons = 0;
        Effects { state, is_read, is_written }
    }
}
