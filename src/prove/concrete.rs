//! Tries a rule on concrete inputs, with the arithmetic that the interpreter and the simulator use.

use super::Case;
use super::claim::{Goal, Logic, Obligation, Side, obligation};
use super::inputs::Inputs;
use crate::meaning::{Domain, Env, GARBAGE, Machine, Perturbation, evaluate};
use crate::spec::{OpCode, Rule, Space, Term, Trait, Widths, mask};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// Memory that is a function of the seed, and what has been done to it.
#[derive(Default)]
struct World {
    seed: u64,
    changed: BTreeMap<(u8, u64), u8>,
    signals: [bool; 3],
}

impl World {
    fn initial(&self, space: Space, address: u64) -> u8 {
        hash((self.seed, space, address)) as u8
    }
}

impl Machine for World {
    fn read(&mut self, space: Space, address: u64, bytes: u32) -> u128 {
        (0..bytes).map(|at| u128::from(self.initial(space, address.wrapping_add(at.into()))) << (8 * at)).sum()
    }

    fn write(&mut self, space: Space, address: u64, bytes: u32, value: u128) {
        for (address, byte) in (0..bytes).map(|at| address.wrapping_add(at.into())).zip(value.to_le_bytes()) {
            if byte != self.initial(space, address) {
                self.changed.insert((space as u8, address), byte);
            }
        }
    }

    fn barrier(&mut self) {
        self.signals[0] = true;
    }

    fn fence(&mut self) {
        self.signals[1] = true;
    }

    fn discard(&mut self) {
        self.signals[2] = true;
    }

    fn texture(&mut self, operands: [u32; 6]) -> u128 {
        u128::from(hash((self.seed, operands))) << 64 | u128::from(hash(operands))
    }
}

pub struct Concrete {
    flushes: bool,
    perturbation: Perturbation,
    world: World,
    poison: Option<u128>,
}

impl Concrete {
    pub fn new(case: Case, perturbation: Perturbation, seed: u64) -> Concrete {
        Concrete { flushes: case.flushes, perturbation, world: World { seed, ..World::default() }, poison: None }
    }
}

impl Domain for Concrete {
    type Value = u128;

    fn constant(&mut self, value: u128, _: u8) -> u128 {
        value
    }

    fn apply(&mut self, op: OpCode, widths: Widths, operands: &[u128]) -> u128 {
        let (flushes, perturbation, garbage) = (self.flushes, self.perturbation, self.poison.unwrap_or(GARBAGE));
        evaluate(
            &mut Env { flushes, perturbation, garbage, machine: Some(&mut self.world), is_opaque: false },
            op,
            widths,
            operands,
        )
        .0
    }
}

impl Logic for Concrete {
    fn unspecified(&mut self, op: OpCode, widths: Widths, operands: &[u128]) -> u128 {
        u128::from(hash((self.world.seed, op, operands))) & mask(op.row().result_width().resolve(widths))
    }

    fn set_poison(&mut self, value: Option<u128>) {
        self.poison = value;
    }

    fn take_effects(&mut self) -> u128 {
        let (changed, signals) = (std::mem::take(&mut self.world.changed), std::mem::take(&mut self.world.signals));
        if changed.is_empty() && signals == [false; 3] { 0 } else { hash((changed, signals)).into() }
    }
}

/// The ways in which a rule's approximate ops are made to err.
pub fn perturbations(rule: &Rule) -> &'static [Perturbation] {
    let approximates =
        rule.steps.iter().any(|step| matches!(step.term, Term::Apply(op, ..) if op.row().is(Trait::Approximate)));
    if approximates { &[Perturbation::None, Perturbation::Up, Perturbation::Down] } else { &[Perturbation::None] }
}

/// "?x = 0x1, #c = 0x2".
pub fn describe(rule: &Rule, inputs: &[u128]) -> String {
    let pairs = rule.variables.iter().zip(inputs).map(|(name, value)| format!("{name} = {value:#x}"));
    if inputs.is_empty() { "any input".to_owned() } else { Vec::from_iter(pairs).join(", ") }
}

#[derive(Default)]
pub struct Trial {
    /// How many inputs passed the guards.
    pub passed: u64,
    pub counterexample: Option<String>,
}

impl Trial {
    /// Stops at the first counterexample.
    pub fn run(case: Case, goal: Goal, inputs: impl Iterator<Item = Inputs>) -> Trial {
        let (mut trial, perturbations) = (Trial::default(), perturbations(case.rule));
        for (inputs, seed) in inputs.zip(0..) {
            for &perturbation in perturbations {
                let found = obligation(&mut Concrete::new(case, perturbation, seed), case.rule, goal, &[], &inputs);
                if found.applies != 0 && found.holds == 0 {
                    return Trial { counterexample: Some(explain(case.rule, goal, &inputs, &found)), ..trial };
                }
                trial.passed += u64::from(found.applies != 0 && perturbation == Perturbation::None);
            }
        }
        trial
    }

    /// The solver's values, with several choices for memory and for what is unspecified.
    pub fn confirm(case: Case, goal: Goal, values: Vec<u128>) -> Option<String> {
        Trial::run(case, goal, std::iter::repeat_n(values.into(), 1024)).counterexample
    }

    pub fn join(self, other: Trial) -> Trial {
        Trial { passed: self.passed + other.passed, counterexample: self.counterexample.or(other.counterexample) }
    }
}

fn explain(rule: &Rule, goal: Goal, inputs: &[u128], found: &Obligation<u128>) -> String {
    let ([left, right], inputs) = (found.sides, describe(rule, inputs));
    let show =
        |side: Side<u128>| if side.is_specified != 0 { format!("{:#x}", side.value) } else { "unspecified".to_owned() };
    let values = format!("left {}, right {}", show(left), show(right));
    match goal {
        Goal::Lemma(_) => format!("at {inputs}: it does not hold"),
        _ if left.is_specified == 0 => {
            format!("at {inputs}: {values}; the sides differ in what they leave unspecified, so claim Refines")
        }
        _ if left.effects != right.effects => format!("at {inputs}: the sides have different effects"),
        _ => format!("at {inputs}: {values}"),
    }
}
