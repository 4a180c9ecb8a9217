//! What ops compute. All of it comes from the `means` of their rows, and from a closed list of primitives.

mod known;
mod lanes;
mod primitive;
mod range;

pub use known::*;
pub use lanes::{LaneFunction, Row, Sources, vectorized};
pub use primitive::{exact_value, to_f64};
pub use range::{Bounds, Ranges};

use crate::spec::{Chip, OpCode, Space, Step, StepId, Term, Widths, mask, sign_bit};
use crate::tables::{feature, generic};
use smallvec::SmallVec;

/// What the ops with effects act on. An implementation records its own faults.
pub trait Machine {
    fn read(&mut self, space: Space, address: u64, bytes: u32) -> u128;
    fn write(&mut self, space: Space, address: u64, bytes: u32, value: u128);
    fn barrier(&mut self) {}
    fn fence(&mut self) {}
    fn discard(&mut self) {}

    /// Hands `own` to the wave, and gives what each lane that runs this op with it has handed in at the same point.
    fn gather(&mut self, own: [u32; 2]) -> Gathered {
        Gathered { lanes: std::array::from_fn(|lane| (lane == 0).then_some(own)), own: 0 }
    }

    /// The operands are those of `generic.texture`.
    fn texture(&mut self, _operands: [u32; 6]) -> u128 {
        0
    }
}

pub struct Gathered {
    pub lanes: [Option<[u32; 2]>; 64],
    pub own: usize,
}

/// How approximate ops err, within the bounds that we assume of the hardware.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Perturbation {
    #[default]
    None,
    Up,
    Down,
    /// Up, down or not at all, by a hash of this seed and the operand.
    Seeded(u64),
}

pub struct Env<'m> {
    pub flushes: bool,
    pub perturbation: Perturbation,
    /// What `poison` and an unspecified result are.
    pub garbage: u128,
    pub machine: Option<&'m mut dyn Machine>,
    /// Set when a value came from outside the operands: from memory, or from `poison`.
    pub is_opaque: bool,
}

impl Env<'_> {
    #[inline]
    pub fn new(chip: &Chip) -> Self {
        Env::with_mode(!chip.has(feature::DENORMALS), Perturbation::None)
    }

    #[inline]
    pub fn with_mode(flushes: bool, perturbation: Perturbation) -> Self {
        Env { flushes, perturbation, garbage: GARBAGE, machine: None, is_opaque: false }
    }
}

#[allow(unused_variables, unused_parens, unused_braces, clippy::all, reason = "generated")]
mod generated {
    use super::lanes::each_lane;
    use super::*;
    include!(concat!(env!("OUT_DIR"), "/meanings.rs"));

    /// The op's value, and whether it is specified.
    #[inline]
    pub fn evaluate(env: &mut Env, op: OpCode, widths: Widths, operands: &[u128]) -> (u128, bool) {
        dispatch(env, op, widths, operands)
    }

    /// Nothing unless the op is an ALU instruction whose operands, of up to 64 bits, are all that it depends on.
    pub fn lane_function(op: OpCode) -> Option<LaneFunction> {
        dispatch_lanes(op)
    }
}

pub use generated::{evaluate, lane_function};

/// What stands in for an unspecified value. It is unlike any plausible result, so that relying on it shows.
pub const GARBAGE: u128 = 0xdead_beef_dead_beef_dead_beef_dead_beef;

/// Something that terms can be evaluated into: facts about bits, IR, or a solver's formulas.
pub trait Domain {
    type Value: Copy;

    fn constant(&mut self, value: u128, bits: u8) -> Self::Value;
    fn apply(&mut self, op: OpCode, widths: Widths, operands: &[Self::Value]) -> Self::Value;

    /// The value of a condition, if it is certain. The other arm of a select on it is then never built.
    fn as_condition(&self, _: Self::Value) -> Option<bool> {
        None
    }
}

/// Evaluates steps on demand, each once.
pub struct Unfolding<'s, V> {
    steps: &'s [Step],
    widths: Widths,
    inputs: &'s [V],
    /// By step, as far as ops have been evaluated.
    values: SmallVec<[Option<V>; 8]>,
}

impl<'s, V: Copy> Unfolding<'s, V> {
    #[inline(always)]
    pub fn new(steps: &'s [Step], widths: Widths, inputs: &'s [V]) -> Self {
        Unfolding { steps, widths, inputs, values: SmallVec::new() }
    }

    #[inline]
    pub fn value(&mut self, domain: &mut impl Domain<Value = V>, step: StepId) -> V {
        match self.steps[step as usize].term {
            Term::Input(index) => self.inputs[index as usize],
            _ if let Some(&Some(value)) = self.values.get(step as usize) => value,
            _ => self.evaluate(domain, step),
        }
    }

    fn evaluate(&mut self, domain: &mut impl Domain<Value = V>, step: StepId) -> V {
        let Step { term, width } = &self.steps[step as usize];
        let bits = width.resolve(self.widths);
        let value = match *term {
            Term::Input(index) => return self.inputs[index as usize],
            Term::Literal(value) => return domain.constant(value & mask(bits), bits),
            Term::BitCount => return domain.constant(bits.into(), bits),
            Term::SignBit => return domain.constant(sign_bit(bits), bits),
            Term::Apply(generic::SELECT, _, operands)
                if let condition = self.value(domain, operands[0])
                    && let Some(holds) = domain.as_condition(condition) =>
            {
                self.value(domain, operands[if holds { 1 } else { 2 }])
            }
            Term::Apply(op, widths, operands) => {
                let widths = widths.map(|width| width.resolve(self.widths));
                let mut value = |step: StepId| self.value(domain, step);
                match *operands {
                    [a] => {
                        let operands = [value(a)];
                        domain.apply(op, widths, &operands)
                    }
                    [a, b] => {
                        let operands = [value(a), value(b)];
                        domain.apply(op, widths, &operands)
                    }
                    _ => {
                        let operands: SmallVec<[V; 4]> = operands.iter().map(|&operand| value(operand)).collect();
                        domain.apply(op, widths, &operands)
                    }
                }
            }
        };
        if self.values.len() <= step as usize {
            self.values.resize(step as usize + 1, None);
        }
        self.values[step as usize] = Some(value);
        value
    }
}

/// An op's meaning in a domain, or nothing for a primitive.
pub fn unfold<D: Domain>(domain: &mut D, op: OpCode, widths: Widths, operands: &[D::Value]) -> Option<D::Value> {
    let row = op.row();
    Some(Unfolding::new(&row.steps, widths, operands).value(domain, row.means?))
}

/// Reads the low `bits` bits as a signed number.
#[inline]
pub fn signed(value: u128, bits: u8) -> i128 {
    match bits {
        32 => (value as i32).into(),
        _ => (value << (128 - u32::from(bits))) as i128 >> (128 - u32::from(bits)),
    }
}
