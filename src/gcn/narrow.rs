//! Drops the last dwords of a load where nothing reads them: their registers could not be used again before a wait.

use crate::ir::*;
use crate::spec::Chip;
use crate::tables::gcn::*;

pub fn narrow_loads(f: &mut Function, chip: &Chip) {
    const LOADS: [crate::spec::OpCode; 4] = [LOAD_DWORD, LOAD_DWORDX2, LOAD_DWORDX3, LOAD_DWORDX4];
    let mut wide = Vec::new();
    f.for_each_op(|id, op| wide.extend(LOADS[1..].contains(&op.code).then_some(id)));
    let Some(uses) = (!wide.is_empty()).then(|| f.use_counts()) else { return };
    for id in wide {
        let op = &mut f.ops[id];
        let needed = (1..=op.results.len()).rfind(|&count| uses[op.results.at(count - 1)] > 0).unwrap_or(1);
        if !op.is_pinned() && LOADS[needed - 1].row().exists_on(chip) {
            (op.code, op.results) = (LOADS[needed - 1], op.results.take(needed));
        }
    }
}
