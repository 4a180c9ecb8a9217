//! Tries a goal on every value of the bits that it depends on.

use super::Case;
use super::claim::{Effects, Goal, Logic, is_closed, obligation, value_of};
use super::inputs::widths;
use crate::meaning::{Domain, Env, Perturbation, evaluate, unfold};
use crate::spec::{OpCode, StepId, Trait, Widths, mask};
use crate::tables::amdil::{RCP, ROOT, RSQ};
use crate::tables::generic::*;
use hashbrown::HashMap;
use rayon::prelude::*;
use smallvec::SmallVec;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Node {
    /// Takes each of its values in turn. The number tells it from the others.
    Free(usize),
    Constant(u128),
    Unspecified,
    Apply(OpCode, Widths, SmallVec<[usize; 4]>),
}

/// Primitives in a straight line, each with its width.
#[derive(Default)]
struct Tape {
    nodes: Vec<(Node, u8)>,
    indices: HashMap<(Node, u8), usize>,
}

impl Tape {
    fn push(&mut self, node: Node, bits: u8) -> usize {
        *self.indices.entry((node.clone(), bits)).or_insert_with(|| {
            self.nodes.push((node, bits));
            self.nodes.len() - 1
        })
    }

    fn constant_at(&self, index: usize) -> Option<u128> {
        if let Node::Constant(value) = self.nodes[index].0 { Some(value) } else { None }
    }

    /// For each node, the bits that can reach one of the roots.
    fn demanded_bits(&self, roots: [usize; 2]) -> Vec<u128> {
        let mut demanded = vec![0; self.nodes.len()];
        roots.into_iter().for_each(|root| demanded[root] = 1);
        for (index, (node, _)) in self.nodes.iter().enumerate().rev() {
            let (Node::Apply(op, _, operands), wanted @ 1..) = (node, demanded[index]) else { continue };
            for (position, &operand) in operands.iter().enumerate() {
                let other = (operands.len() == 2).then(|| self.constant_at(operands[1 - position])).flatten();
                let count = other.filter(|&count| position == 0 && count < 128);
                let bits = match *op {
                    AND => wanted & other.unwrap_or(u128::MAX),
                    OR => wanted & !other.unwrap_or(0),
                    XOR | ZEXT | TRUNC => wanted,
                    SHL => count.map_or(u128::MAX, |count| wanted >> count),
                    LSHR => count.map_or(u128::MAX, |count| wanted << count),
                    _ => u128::MAX,
                };
                demanded[operand] |= bits & mask(self.nodes[operand].1);
            }
        }
        demanded
    }
}

impl Domain for Tape {
    type Value = usize;

    fn constant(&mut self, value: u128, bits: u8) -> usize {
        self.push(Node::Constant(value), bits)
    }

    fn apply(&mut self, op: OpCode, widths: Widths, operands: &[usize]) -> usize {
        let (row, constants) =
            (op.row(), SmallVec::<[_; 4]>::from_iter(operands.iter().map(|&at| self.constant_at(at))));
        let bits = row.result_width().resolve(widths);
        match (op, &constants[..]) {
            (SELECT, [Some(holds), ..]) => operands[if *holds != 0 { 1 } else { 2 }],
            (AND | OR | XOR | ADD | SUB | SHL | EQ | ULT, &[Some(a), Some(b)]) => {
                self.constant(evaluate(&mut Env::with_mode(false, Perturbation::None), op, widths, &[a, b]).0, bits)
            }
            _ => unfold(self, op, widths, operands)
                .unwrap_or_else(|| self.push(Node::Apply(op, widths, operands.into()), bits)),
        }
    }
}

/// Only for closed rules, which have neither poison nor effects.
impl Logic for Tape {
    fn unspecified(&mut self, op: OpCode, widths: Widths, _: &[usize]) -> usize {
        self.push(Node::Unspecified, op.row().result_width().resolve(widths))
    }

    fn set_poison(&mut self, _: Option<usize>) {}

    fn take_effects(&mut self) -> Effects<usize> {
        let no = self.constant(0, 1);
        Effects { state: self.constant(0, 64), is_read: no, is_written: no }
    }
}

pub enum Outcome {
    /// With the number of inputs that pass the guards.
    Holds(u64),
    /// The goal fails here, or depends on an unspecified value. What was forgotten may never have the values that it was given.
    FailsAt(Vec<u128>),
}

/// Nothing if the goal depends on more than `most_bits` bits, or on anything else.
pub fn exhaust(case: Case, goal: Goal, forgets: &[StepId], most_bits: u32) -> Option<Outcome> {
    let (rule, mut tape) = (Some(case.rule).filter(|rule| is_closed(rule))?, Tape::default());
    let inputs = Vec::from_iter(widths(rule).into_iter().enumerate().map(|(at, bits)| tape.push(Node::Free(at), bits)));
    for &step in forgets {
        let index = value_of(&mut tape, rule, &inputs, step);
        if tape.constant_at(index).is_none() {
            tape.nodes[index].0 = Node::Free(index);
        }
    }
    let found = obligation(&mut tape, rule, goal, &[], &inputs);
    let demanded = tape.demanded_bits([found.applies, found.holds]);

    let (mut free_bits, mut program, mut start) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (node, bits)) in tape.nodes.iter().enumerate() {
        start.push(if *node == Node::Unspecified { None } else { Some(tape.constant_at(index).unwrap_or(0)) });
        match node {
            Node::Free(_) => {
                free_bits.extend((0..*bits).filter(|bit| demanded[index] >> bit & 1 != 0).map(|bit| (index, bit)))
            }
            Node::Apply(op, widths, operands) if demanded[index] != 0 => program.push((index, *op, *widths, operands)),
            _ => {}
        }
    }
    // These three are all that one op within an ulp can give. Two ops could also err in opposite ways.
    let estimates = Vec::from_iter(program.iter().map(|step| step.1).filter(|op| op.row().is(Trait::Approximate)));
    let perturbations: &[Perturbation] = match estimates[..] {
        _ if free_bits.len() > most_bits as usize => return None,
        [] => &[Perturbation::None],
        [RCP | RSQ | ROOT] => &[Perturbation::None, Perturbation::Up, Perturbation::Down],
        _ => return None,
    };

    let (outer, inner) = free_bits.split_at(free_bits.len().saturating_sub(16));
    let run_part = |part: u64| {
        let (mut values, mut passed) = (start.clone(), 0);
        let flip = |values: &mut [Option<u128>], (index, bit): (usize, u8)| {
            values[index] = values[index].map(|value| value ^ 1 << bit)
        };
        outer.iter().enumerate().filter(|(at, _)| part >> at & 1 != 0).for_each(|(_, &bit)| flip(&mut values, bit));
        // In the order of a Gray code, so that one bit changes at a time.
        for next in 1..=1u32 << inner.len() {
            for &perturbation in perturbations {
                let env = &mut Env::with_mode(case.flushes, perturbation);
                for &(index, op, widths, operands) in &program {
                    values[index] = run(env, op, widths, operands, &values);
                }
                if values[found.applies] != Some(0) && values[found.holds] != Some(1) {
                    return Err(Vec::from_iter(inputs.iter().filter_map(|&input| values[input])));
                }
            }
            passed += u64::from(values[found.applies] != Some(0));
            inner.get(next.trailing_zeros() as usize).into_iter().for_each(|&bit| flip(&mut values, bit));
        }
        Ok(passed)
    };
    let passed = std::sync::atomic::AtomicU64::new(0);
    let count = |more: u64| passed.fetch_add(more, std::sync::atomic::Ordering::Relaxed);
    let failure = (0..1u64 << outer.len()).into_par_iter().find_map_first(|part| run_part(part).map(count).err());
    Some(failure.map_or(Outcome::Holds(passed.into_inner()), Outcome::FailsAt))
}

/// Nothing stands for a value that is unspecified, or is made from one.
#[inline]
fn run(env: &mut Env, op: OpCode, widths: Widths, operands: &[usize], values: &[Option<u128>]) -> Option<u128> {
    Some(match (op, operands) {
        (SELECT, &[condition, yes, no]) => values[if values[condition]? != 0 { yes } else { no }]?,
        (_, &[a]) => evaluate(env, op, widths, &[values[a]?]).0,
        (_, &[a, b]) => evaluate(env, op, widths, &[values[a]?, values[b]?]).0,
        _ => evaluate(env, op, widths, &operands.iter().map(|&at| values[at]).collect::<Option<SmallVec<[_; 4]>>>()?).0,
    })
}
