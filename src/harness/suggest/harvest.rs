//! Finds the short expressions in selected code. An inner instruction has no other use, so it would go with its user.

use super::tree::{MAX_VARIABLES, Tree, is_plain};
use crate::ir::{Function, Module, Stage, Table, Value};
use crate::pipeline::{Observer, cost};
use crate::spec::{Action, Pass};

const MAX_OPS: usize = 3;

#[derive(Default)]
pub struct Harvest {
    /// Each expression, once for each place. Nothing if only the cost is wanted.
    pub trees: Option<Vec<Tree>>,
    /// Of the code, once it has its registers.
    pub cost: i64,
}

/// An expression whose leaves are still values.
#[derive(Clone)]
enum Cut {
    Leaf(Value),
    Op(Value, Vec<Cut>),
}

impl<'a> Observer<'a> for Harvest {
    fn after_pass(&mut self, pass: &Pass, module: &Module<'a>) {
        if module.functions.iter().all(|f| f.stage == Stage::Allocated) {
            self.cost = cost(module).1 as i64;
        }
        let (Some(all), Action::Rewrite { .. }) = (&mut self.trees, pass.action) else { return };
        for f in module.functions.iter().filter(|f| f.stage == Stage::Selected) {
            let uses = f.use_counts();
            for value in f.all_ops().into_iter().flat_map(|op| f.ops[op].results.iter()) {
                let trees = cuts(f, &uses, value, MAX_OPS).into_iter().filter(|(_, size)| *size > 1);
                all.extend(trees.filter_map(|(cut, _)| tree(f, &cut, &mut Vec::new())));
            }
        }
    }
}

/// All ways to cut the code above `value` that take at most `most` instructions, with their sizes.
fn cuts(f: &Function, uses: &Table<Value, u32>, value: Value, most: usize) -> Vec<(Cut, usize)> {
    let mut whole = vec![(Cut::Leaf(value), 0)];
    let Some(op) = f.defining_op(value).filter(|op| most > 0 && is_plain(op.code)) else { return whole };
    let mut partial = vec![(Vec::new(), 1)];
    for &operand in op.operands {
        let extend = |(operands, size): (Vec<Cut>, usize)| {
            let choices = cuts(f, uses, operand, if uses[operand] == 1 { most - size } else { 0 });
            choices.into_iter().map(move |(cut, own)| ([operands.clone(), vec![cut]].concat(), size + own))
        };
        partial = partial.into_iter().flat_map(extend).collect();
    }
    whole.extend(partial.into_iter().map(|(operands, size)| (Cut::Op(value, operands), size)));
    whole
}

fn tree(f: &Function, cut: &Cut, variables: &mut Vec<Value>) -> Option<Tree> {
    match cut {
        Cut::Op(value, operands) => {
            let operands = operands.iter().map(|operand| tree(f, operand, variables)).collect::<Option<_>>()?;
            Some(Tree::Op(f.defining_op(*value)?.code, operands))
        }
        Cut::Leaf(value) if let Some(constant) = f.as_constant(*value) => Some(Tree::Constant(constant as u32)),
        Cut::Leaf(value) => {
            let index = variables.iter().position(|other| other == value).unwrap_or(variables.len());
            variables.extend((index == variables.len()).then_some(*value));
            (index < MAX_VARIABLES).then(|| Tree::Variable(index as u8, f.ty(*value).bits))
        }
    }
}
