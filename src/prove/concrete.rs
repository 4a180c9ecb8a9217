//! Tries a rule on concrete inputs, with the arithmetic that the interpreter and the simulator use.

use super::Case;
use super::claim::{Effects, Goal, LAUNCH_SPACES, Logic, Obligation, can_be_poison, obligation};
use super::inputs::Inputs;
use super::poison::Spreading;
use crate::meaning::{Domain, Env, GARBAGE, Gathered, Machine, Perturbation, evaluate, unfold};
use crate::spec::{Claim, OpCode, Rule, Space, Term, Trait, Widths, mask};
use crate::tables::generic::POISON;
use std::collections::{BTreeMap, BTreeSet};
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
    /// A byte near the first access, and whether it has been read, and written.
    probe: Option<(Space, u64)>,
    touches: [bool; 2],
    /// What the lane has handed to the others, with the lane that it has named.
    handed: BTreeSet<[u32; 2]>,
}

impl World {
    fn reaches(&mut self, space: Space, address: u64, bytes: u32) -> bool {
        let near = || (space, address.wrapping_add(self.seed % 24).wrapping_sub(4));
        !LAUNCH_SPACES.contains(&space) && {
            let (probed_space, probed) = *self.probe.get_or_insert_with(near);
            probed_space == space && probed.wrapping_sub(address) < bytes.into()
        }
    }

    fn initial(&self, space: Space, address: u64) -> u8 {
        hash((self.seed, space, address)) as u8
    }
}

impl Machine for World {
    fn read(&mut self, space: Space, address: u64, bytes: u32) -> u128 {
        self.touches[0] |= self.reaches(space, address, bytes);
        (0..bytes).map(|at| u128::from(self.initial(space, address.wrapping_add(at.into()))) << (8 * at)).sum()
    }

    fn write(&mut self, space: Space, address: u64, bytes: u32, value: u128) {
        self.touches[1] |= self.reaches(space, address, bytes);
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

    fn gather(&mut self, [value, lane]: [u32; 2]) -> Gathered {
        self.handed.insert([value, lane % 64]);
        // The other lanes have values of their own, and are active or not, as the seed has it.
        let other = |at: usize| {
            Some(hash((self.seed, at))).filter(|bits| bits >> 62 != 0).map(|bits| [bits as u32 & 1, bits as u32])
        };
        Gathered { lanes: std::array::from_fn(|at| if at == 0 { Some([value, lane]) } else { other(at) }), own: 0 }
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
    /// How many unknown values this side has made.
    poisons: u128,
}

impl Concrete {
    pub fn new(case: Case, perturbation: Perturbation, seed: u64) -> Concrete {
        Concrete {
            flushes: case.flushes,
            perturbation,
            world: World { seed, ..World::default() },
            poison: None,
            poisons: 0,
        }
    }
}

impl Domain for Concrete {
    type Value = u128;

    fn constant(&mut self, value: u128, _: u8) -> u128 {
        value
    }

    fn apply(&mut self, op: OpCode, widths: Widths, operands: &[u128]) -> u128 {
        // Each poison in a meaning is its own.
        if let Some(value) = can_be_poison(op).then(|| unfold(self, op, widths, operands)).flatten() {
            return value;
        }
        let (flushes, perturbation) = (self.flushes, self.perturbation);
        let garbage = self.poison.unwrap_or(GARBAGE.wrapping_mul(2 * self.poisons + 1));
        self.poisons += u128::from(op == POISON);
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

    fn take_effects(&mut self) -> Effects<u128> {
        let (changed, signals) = (std::mem::take(&mut self.world.changed), std::mem::take(&mut self.world.signals));
        let state = hash((changed, signals, std::mem::take(&mut self.world.handed))).into();
        let [is_read, is_written] = std::mem::take(&mut self.world.touches).map(u128::from);
        self.poisons = 0;
        Effects { state, is_read, is_written }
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
                    return Trial { counterexample: Some(explain(case, goal, &inputs, &found)), ..trial };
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
}

fn explain(case: Case, goal: Goal, inputs: &[u128], found: &Obligation<u128>) -> String {
    let (rule, [left, right]) = (case.rule, found.sides);
    let is_whole =
        |root| Spreading::new(rule, inputs, None).outcome(&mut Concrete::new(case, Perturbation::None, 0), root).1 != 0;
    let [shown_left, shown_right] =
        [(left, rule.from), (right, rule.to)].map(|(side, root)| match side.is_specified != 0 {
            true if is_whole(root) => format!("{:#x}", side.value),
            true => format!("{:#x} (a part of it is unspecified)", side.value),
            false => "unspecified".to_owned(),
        });
    let (values, inputs) = (format!("left {shown_left}, right {shown_right}"), describe(rule, inputs));
    let leak = found.keeps_poison_in.iter().position(|&keeps| keeps == 0).filter(|_| right.is_specified != 0);
    match (goal, leak) {
        (Goal::Lemma(_), _) => format!("at {inputs}: it does not hold"),
        _ if rule.claim == Claim::Exact && (left.is_specified == 0 || !is_whole(rule.from)) => {
            format!("at {inputs}: {values}; the sides differ in what they leave unspecified, so claim Refines")
        }
        _ if found.has_same_effects == 0 && left.effects.state != right.effects.state => {
            format!("at {inputs}: the sides have different effects")
        }
        _ if found.has_same_effects == 0 => {
            format!("at {inputs}: the sides have different effects: they reach other bytes, or only one is atomic")
        }
        (_, Some(variable)) if left.value == right.value => {
            format!(
                "at {inputs}: if {} is poison, the right side is poison too, or differs, where the left is not",
                &*rule.variables[variable]
            )
        }
        _ => format!("at {inputs}: {values}"),
    }
}
