//! Nearly every scalar instruction overwrites SCC, so a condition is computed again where it has been lost.

use super::{bank, is_tuple, register_operands, sweep};
use crate::error::Result;
use crate::ir::*;
use crate::spec::{Form, Implicit};

pub fn place_conditions(f: &mut Function) -> Result<()> {
    let count = f.ops.len();
    for block in f.all_blocks() {
        let mut placer = Placer { b: Builder::new(f, block), held: None };
        for id in placer.b.refill(block) {
            placer.append(id, None)?;
        }
    }
    if f.ops.len() > count {
        sweep(f);
    }
    Ok(())
}

struct Placer<'p, 'a> {
    b: Builder<'p, 'a>,
    /// The condition that SCC holds, and the value that stands for it now.
    held: Option<(Value, Value)>,
}

impl Placer<'_, '_> {
    /// `original` is the condition that the op computes again.
    fn append(&mut self, id: OpId, original: Option<Value>) -> Result<()> {
        let op = self.b.f.ops[id];
        if let Some(&needed) = op.operands.iter().find(|&&operand| bank(self.b.f, operand) == Some(Bank::Scc)) {
            if self.held.is_none_or(|(condition, _)| condition != needed) {
                self.recompute(needed)?;
            }
            let current = self.held.map_or(needed, |(_, current)| current);
            self.b.f.map_operands(id, |operand| if operand == needed { current } else { operand });
        }
        self.b.append(id);
        match op.results.iter().find(|&result| bank(self.b.f, result) == Some(Bank::Scc)) {
            Some(result) => self.held = Some((original.unwrap_or(result), result)),
            None if overwrites_scc(self.b.f, &op) => self.held = None,
            None => {}
        }
        Ok(())
    }

    fn recompute(&mut self, condition: Value) -> Result<()> {
        let f = &mut *self.b.f;
        let producer = f.defining_op(condition).filter(|op| op.blocks.is_empty()).copied();
        let producer = producer.ok_or_else(|| f.loc.error("a region cannot carry a value in SCC"))?;
        let copy = f.new_op(producer.code, producer.operands, &f.types_of(producer.results.iter()), producer.loc);
        producer
            .results
            .iter()
            .zip(f.ops[copy].results.iter())
            .for_each(|(old, new)| f.values[new].place = f.values[old].place);
        self.append(copy, Some(condition))
    }
}

/// Building a tuple may have to swap two SGPRs, which takes `s_xor`.
fn overwrites_scc(f: &Function, op: &Op) -> bool {
    let row = op.code.row().instruction.row();
    row.flag.is_some() && row.form != Form::Valu
        || op.code.row().writes.contains(&Implicit::Scc)
        || !op.blocks.is_empty()
        || is_tuple(op) && bank(f, op.result()) == Some(Bank::Scalar) && register_operands(f, op).len() > 1
}
