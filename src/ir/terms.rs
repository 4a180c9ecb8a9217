//! Builds the terms of rules as IR. They know only widths, so the casts that `generic` needs are added here.

use super::*;
use crate::meaning::{Fact, Facts};
use crate::spec::{Chip, Class, OpCode, Rule, Step, StepId, Term, Widths};

pub struct TermBuilder<'t, 'f, 'a> {
    pub b: &'t mut Builder<'f, 'a>,
    pub chip: &'t Chip,
}

impl TermBuilder<'_, '_, '_> {
    pub fn cast(&mut self, value: Value, ty: Type) -> Value {
        match self.b.f.as_constant(value) {
            Some(bits) => self.b.f.constant(ty, bits),
            None => self.b.bitcast(value, ty),
        }
    }

    pub fn op(&mut self, op: OpCode, widths: Widths, operands: &[Value], flags: Flags) -> Value {
        let (row, f) = (op.row(), &*self.b.f);
        let facts: Option<Vec<Fact>> =
            operands.iter().map(|&operand| f.as_constant(operand).map(Fact::Constant)).collect();
        if let Some(Fact::Constant(value)) = facts.map(|facts| Facts(self.chip).of_op(op, widths, &facts)) {
            return self.constant(value, row.result_width().resolve(widths));
        }
        let takes_floats = flags.freedoms() != 0 || operands.last().is_some_and(|&last| f.ty(last).is_float);
        let type_of = |class: Class, bits: u8| match class {
            Class::Float => Type::float(bits),
            Class::Any if takes_floats && [16, 32, 64].contains(&bits) => Type::float(bits),
            _ => Type::int(bits),
        };
        let cast = |(port, &operand): (&crate::spec::Port, &Value)| {
            self.cast(operand, type_of(port.class, port.width.resolve(widths)))
        };
        let operands = Vec::from_iter(row.operands.iter().zip(operands).map(cast));
        let types = Vec::from_iter(row.results.iter().map(|port| type_of(port.class, port.width.resolve(widths))));
        let id = self.b.op(op, &operands, &types);
        self.b.f.ops[id].flags = flags;
        self.b.f.ops[id].results.iter().next().unwrap_or_default()
    }

    /// The value of a rule's step. `values` holds those that are known, by step; it must have the variables.
    pub fn step(
        &mut self,
        rule: &Rule,
        step: StepId,
        values: &mut [Option<Value>],
        flags_at: &dyn Fn(StepId) -> Flags,
    ) -> Value {
        let Step { term, width } = rule.steps[step as usize];
        let value = match (values[step as usize], term) {
            (Some(value), _) => value,
            (_, Term::Literal(value)) => self.constant(value, width.fixed()),
            (_, Term::Apply(op, widths, operands)) => {
                let operands =
                    Vec::from_iter(operands.iter().map(|&operand| self.step(rule, operand, values, flags_at)));
                self.op(op, widths.map(|width| width.fixed()), &operands, flags_at(step))
            }
            _ => unreachable!("a rule has no type variables, and its own are given"),
        };
        *values[step as usize].insert(value)
    }

    pub fn constant(&mut self, value: u128, bits: u8) -> Value {
        self.b.f.constant(Type::int(bits), value)
    }
}
