//! Ops as terms of SMT-LIB, with memory and the wave.

use super::claim::{Effects, LAUNCH_SPACES, Logic};
use super::integers::Integer;
use super::name::Name;
use super::rounding::Float;
use super::script::Script;
use crate::meaning::{Domain, Env, Perturbation, evaluate, unfold};
use crate::spec::{Class, Method, OpCode, Port, Rounding, Trait, Widths};
use crate::tables::amdil::{BOTH, HI, LO, PAIR};
use crate::tables::generic::*;
use hashbrown::HashMap;

pub struct Formula {
    pub method: Method,
    pub flushes: bool,
    pub script: Script,
    /// Nothing stands for "any function" or "any value".
    pub is_precise: bool,
    halves: HashMap<Name, [Name; 2]>,
    pub integers: HashMap<Name, Integer>,
    pub floats: HashMap<Name, Float>,
    /// For a float that was converted from a narrower one, that one.
    pub widened: HashMap<Name, Name>,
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

impl Formula {
    pub fn new(method: Method, flushes: bool) -> Formula {
        let mut f = Formula {
            method,
            flushes,
            script: Script::default(),
            is_precise: true,
            halves: HashMap::new(),
            integers: HashMap::new(),
            floats: HashMap::new(),
            widened: HashMap::new(),
            poison: None,
            probe: [Name { id: 0, bits: 0, constant: None }; 2],
            probed: None,
            touches: Default::default(),
            poisons: 0,
            signals: Vec::new(),
        };
        f.probe = [("space", 32), ("address", 64)].map(|(name, bits)| f.function(name, &[], bits));
        f
    }

    fn sort(&self, bits: u8) -> String {
        if self.method == Method::Integers { "Int".to_owned() } else { format!("(_ BitVec {bits})") }
    }

    pub fn term(&mut self, text: String, bits: u8, constant: Option<u128>) -> Name {
        self.script.define(&text, &self.sort(bits), bits, constant)
    }

    /// An application of a function about which nothing is known but the range of its results.
    pub fn function(&mut self, function: &str, operands: &[Name], bits: u8) -> Name {
        let sorts = Vec::from_iter(operands.iter().map(|operand| self.sort(operand.bits))).join(" ");
        self.script.declare(function, &sorts, &self.sort(bits));
        let arguments: String = operands.iter().map(|operand| format!(" {operand}")).collect();
        let name = self.term(
            if operands.is_empty() { function.to_owned() } else { format!("({function}{arguments})") },
            bits,
            None,
        );
        if self.method == Method::Integers {
            self.script.state(name, &format!("(<= 0 {name} {})", crate::spec::mask(bits)));
        }
        name
    }

    /// In integers, a wide variable is two halves, so that a product of two is a polynomial in those.
    pub fn variable(&mut self, index: usize, bits: u8) -> Name {
        if self.method != Method::Integers || bits != 64 {
            return self.function(&format!("v{index}"), &[], bits);
        }
        let halves = ["low", "high"].map(|half| self.function(&format!("{half}{index}"), &[], 32));
        self.apply(PAIR, [0, 0], &halves)
    }

    /// From here on the term is any value. Its own is one of those, so what holds of all holds of it.
    pub fn forget(&mut self, term: Name) {
        if term.constant.is_none() {
            let any = self.function(&format!("any{}", term.id), &[], term.bits);
            self.integers.insert(any, Integer::of(any));
            self.script.rename(term, any);
            self.is_precise = false;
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

    pub fn binary(&mut self, op: OpCode, a: Name, b: Name) -> Name {
        self.apply(op, [a.bits, 0], &[a, b])
    }

    pub fn resize(&mut self, value: Name, bits: u8) -> Name {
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
            let mut env = Env::with_mode(self.flushes, Perturbation::None);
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
        let text = if self.method == Method::Integers { value.to_string() } else { format!("(_ bv{value} {bits})") };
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
            (MUL | UMULH | UDIV | FADD | FMUL | FDIV | FMA | FPTOSI | FPTOUI, _) if self.method == Method::Opaque => {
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
                let known = match self.method {
                    Method::Integers => self.in_integers(op, widths, &operands),
                    _ => self
                        .in_significands(op, widths, &operands)
                        .or_else(|| self.in_bit_vectors(op, widths, &operands).map(|text| self.term(text, bits, None))),
                };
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
