//! Builds the right side of a rule that has matched the source, lane by lane.

use super::view::{Node, Subject};
use crate::ir::*;
use crate::spec::{Chip, Class, Rule, StepId, Term};
use crate::tables::generic;

pub fn right_side(
    b: &mut Builder,
    chip: &Chip,
    root: &Op,
    rule: &Rule,
    nodes: &[Node],
    bound: &[Option<Subject>],
) -> Value {
    let ty = b.f.ty(root.result());
    b.loc = root.loc;
    // The new ops may be regrouped as the old ones could. A promise about values does not carry over to other values.
    let inherited = Flags::from_bits_truncate(rule.needs.into()) & (Flags::REASSOC | Flags::CONTRACT | Flags::ARCP);
    let flags_at = |step: StepId| {
        let own = Flags::from_bits_truncate(rule.on_source.as_ref().map_or(0, |source| source.flags_at(step)).into());
        match rule.steps[step as usize].term {
            Term::Apply(op, ..)
                if op.row().results.iter().any(|port| port.class == Class::Float) && !op.row().dialect.is_machine() =>
            {
                own | inherited
            }
            _ => own,
        }
    };
    let mut terms = TermBuilder { b, chip };
    let lane = |lane: usize| {
        let mut values = vec![None; rule.steps.len()];
        for (value, subject) in values.iter_mut().zip(bound) {
            *value = subject.map(|subject| build(&mut terms, nodes, subject, lane));
        }
        let value = terms.step(rule, rule.to, &mut values, &flags_at);
        terms.cast(value, ty.scalar())
    };
    let lanes = Vec::from_iter((0..ty.lanes()).map(lane));
    if ty.is_vector() { b.value(generic::BUILD, &lanes, ty) } else { lanes[0] }
}

fn build(terms: &mut TermBuilder, nodes: &[Node], subject: Subject, lane: usize) -> Value {
    match subject {
        Subject::Constant(value, bits) => terms.constant(value, bits),
        Subject::Value(value) if terms.b.f.ty(value).is_vector() => terms.b.extract(value, lane),
        Subject::Value(value) => value,
        Subject::Inner(index) => {
            let Node { op, widths, operands, .. } = &nodes[index];
            let operands = Vec::from_iter(operands.iter().map(|&operand| build(terms, nodes, operand, lane)));
            terms.op(*op, *widths, &operands, Flags::empty())
        }
    }
}
