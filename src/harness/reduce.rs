//! Shrinks a module while it goes on failing.

use crate::ir::*;
use crate::spec::Trait;
use crate::tables::generic;
use crate::transform::{dce, inline, structurize};

#[derive(Clone, Copy)]
enum Edit {
    /// The op goes, and its results become this constant.
    Constant(u128),
    /// Its result becomes one of its operands.
    Operand(usize),
    /// An `if` becomes one of its arms.
    Arm(usize),
}

const EDITS: [Edit; 7] = [
    Edit::Constant(0),
    Edit::Arm(0),
    Edit::Arm(1),
    Edit::Operand(0),
    Edit::Operand(1),
    Edit::Operand(2),
    Edit::Constant(1),
];

pub fn reduce<'a>(mut module: Module<'a>, fails: impl Fn(&Module) -> bool) -> Module<'a> {
    let mut flat = module.clone();
    if flat.functions.iter_mut().try_for_each(structurize).and_then(|()| inline(&mut flat)).is_ok() && fails(&flat) {
        module = flat;
    }
    let mut has_shrunk = true;
    while std::mem::take(&mut has_shrunk) {
        for function in 0..module.functions.len() {
            // From the end, so that one removal takes whole chains of dead ops with it.
            for op in module.functions[function].all_ops().into_iter().rev() {
                let attempt = |edit: Edit| {
                    let mut smaller = module.clone();
                    apply(&mut smaller.functions[function], op, edit)?;
                    verify_module(&smaller).ok()?;
                    dce(&mut smaller.functions[function]);
                    fails(&smaller).then_some(smaller)
                };
                if let Some(smaller) = EDITS.into_iter().find_map(attempt) {
                    (module, has_shrunk) = (smaller, true);
                }
            }
        }
    }
    module
}

/// Nothing if the edit does not suit the op, or the op is gone.
fn apply(f: &mut Function, id: OpId, edit: Edit) -> Option<()> {
    let block = f.all_blocks().into_iter().find(|&block| f.blocks[block].ops.contains(&id))?;
    let (op, mut replacement) = (f.ops[id], Vec::new());
    let values = match edit {
        _ if op.code.row().is(Trait::Terminator) => return None,
        Edit::Constant(bits) => {
            let constant = |result: Value| (!f.ty(result).is_vector()).then(|| f.constant(f.ty(result), bits));
            op.results.iter().map(constant).collect::<Option<_>>()?
        }
        Edit::Operand(index) => vec![
            *op.operands.get(index).filter(|&&operand| op.results.len() == 1 && f.ty(operand) == f.ty(op.result()))?,
        ],
        Edit::Arm(arm) => {
            replacement = f.blocks[*op.blocks.get(arm).filter(|_| op.code == generic::IF)?].ops.clone();
            f.ops[replacement.pop_if(|end| f.ops[*end].code == generic::YIELD)?].operands.to_vec()
        }
    };
    let position = f.blocks[block].ops.iter().position(|&other| other == id)?;
    f.blocks[block].ops.splice(position..=position, replacement);
    let mut renamed = Substitution::default();
    op.results.iter().zip(values).for_each(|(result, value)| renamed.insert(result, value));
    f.substitute(&renamed);
    Some(())
}
