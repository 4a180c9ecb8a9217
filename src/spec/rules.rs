//! What a rule says.

use super::*;
use serde::Deserialize;

/// What the engine does with a match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Role {
    /// The result replaces the op. Needed, so it ignores fuel.
    Lower,
    /// The result replaces the op. Optional.
    Simplify,
    /// The result joins the op's class. Needed, so it ignores fuel.
    Select,
    /// The result joins the op's class. Optional, and uses fuel.
    #[default]
    Explore,
}

impl Role {
    pub fn replaces(self) -> bool {
        matches!(self, Role::Lower | Role::Simplify)
    }
}

/// How the right side stands to the left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub enum Claim {
    /// The same value, and unspecified in the same cases.
    #[default]
    Exact,
    /// One of the values that the left side allows, given the freedoms in `needs`.
    Refines,
    /// Within this many units in the last place.
    Ulps(f64),
    /// Within this absolute error.
    Absolute(f64),
}

/// A flag that a matched op must have. The order is that of the IR's flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Freedom {
    Nnan,
    Ninf,
    Nsz,
    Arcp,
    Contract,
    Afn,
    Reassoc,
    /// `!fpmath` of 2.5 ulp or more.
    Inexact,
    Nsw,
    Nuw,
    Exact,
    Disjoint,
}

impl Freedom {
    #[rustfmt::skip]
    const NAMES: [(Freedom, &str); 12] = [
        (Freedom::Nnan, "nnan"), (Freedom::Ninf, "ninf"), (Freedom::Nsz, "nsz"), (Freedom::Arcp, "arcp"),
        (Freedom::Contract, "contract"), (Freedom::Afn, "afn"), (Freedom::Reassoc, "reassoc"), (Freedom::Inexact, "inexact"),
        (Freedom::Nsw, "nsw"), (Freedom::Nuw, "nuw"), (Freedom::Exact, "exact"), (Freedom::Disjoint, "disjoint"),
    ];

    pub fn named(name: &str) -> Option<Freedom> {
        Freedom::NAMES.iter().find(|(_, other)| *other == name).map(|(freedom, _)| *freedom)
    }

    pub fn name(self) -> &'static str {
        Freedom::NAMES[self as usize].1
    }

    pub fn bit(self) -> u16 {
        1 << self as u16
    }

    pub fn is_float(self) -> bool {
        self.bit() <= Freedom::Inexact.bit()
    }

    /// The op that says what an integer op with this flag promises, as `add_nsw` does.
    pub fn promise(self, op: OpCode, ops: &[Op]) -> Option<OpCode> {
        let name = format!("{}_{}", ops[op.index()].name, self.name());
        ops.iter().find(|other| other.name == name).map(|other| other.canonical)
    }

    /// Whether the op can have this flag.
    pub fn fits(self, op: OpCode, ops: &[Op]) -> bool {
        let row = &ops[op.index()];
        let has_floats = row.operands.iter().any(|port| port.class == Class::Float) || row.name == "generic.select";
        if self.is_float() { has_floats } else { self.promise(op, ops).is_some() }
    }
}

/// What a rule that matches before `legalize` asks beyond its pattern. There poison spreads, as in LLVM.
#[derive(Clone, Debug)]
pub struct OnSource {
    /// A bit for each [`Freedom`] that the op at a step has.
    pub flags: Shared<[(StepId, u16)]>,
    /// The op at a step gives poison unless this op holds of its operands.
    pub promises: Shared<[(StepId, OpCode)]>,
    /// The steps whose values have no other use.
    pub once: Shared<[StepId]>,
    /// Those that are the same in all lanes of a wave.
    pub uniform: Shared<[StepId]>,
}

impl OnSource {
    pub fn flags_at(&self, step: StepId) -> u16 {
        self.flags.iter().filter(|(at, _)| *at == step).fold(0, |all, (_, flag)| all | flag)
    }
}

/// One instance of a rule: a single choice of type and of `each` row.
#[derive(Clone, Debug)]
pub struct Rule {
    pub name: Text,
    /// Tells the instances of one rule apart, as in `i64` or `add`.
    pub instance: Text,
    /// The index of its file among the rule sets.
    pub set: u8,
    pub line: u32,
    pub role: Role,
    pub claim: Claim,
    /// A bit for each float [`Freedom`] of its root.
    pub needs: u8,
    /// Nothing for a rule of the e-graph.
    pub on_source: Option<OnSource>,
    pub has: Features,
    pub lacks: Features,
    /// A bit for each generation that has all of its ops.
    pub generations: u16,
    /// It builds a scalar instruction, which is of no use on a divergent value.
    pub is_scalar: bool,
    /// Their names: `?x` is any value and `#c` a constant. Variable `i` is `Term::Input(i)`.
    pub variables: Shared<[Text]>,
    pub steps: Shared<[Step]>,
    pub from: StepId,
    pub to: StepId,
    pub guards: Shared<[(StepId, Text)]>,
    /// The inputs over which an approximation's bound is stated.
    pub over: Option<StepId>,
    /// Facts about named temporaries that the prover establishes in turn.
    pub lemmas: Shared<[Lemma]>,
    /// For the claim.
    pub directions: Directions,
}

impl Rule {
    pub fn needs(&self, freedom: Freedom) -> bool {
        u16::from(self.needs) & freedom.bit() != 0
    }

    /// The directions for each lemma, then those for the claim.
    pub fn proof(&self) -> impl Iterator<Item = &Directions> {
        self.lemmas.iter().map(|lemma| &lemma.directions).chain([&self.directions])
    }

    pub fn is_approximate(&self) -> bool {
        matches!(self.claim, Claim::Ulps(_) | Claim::Absolute(_))
    }

    /// The ops that a term applies, each step once, and the term's own first.
    pub fn ops_of(&self, root: StepId) -> Vec<(StepId, OpCode)> {
        let (mut is_used, mut ops) = (vec![false; root as usize + 1], Vec::new());
        is_used[root as usize] = true;
        for step in (0..=root).rev() {
            if let (Term::Apply(op, _, operands), true) = (self.steps[step as usize].term, is_used[step as usize]) {
                operands.iter().for_each(|&operand| is_used[operand as usize] = true);
                ops.push((step, op));
            }
        }
        ops
    }

    pub fn applies_to(&self, chip: &Chip) -> bool {
        chip.has(self.has) && chip.features & self.lacks == 0 && self.generations >> chip.generation.0 & 1 != 0
    }
}

/// The most variables, and the most operands in all, that a pattern of the e-graph may have.
pub const MAX_PATTERN_OPERANDS: usize = 24;
