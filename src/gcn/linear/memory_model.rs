//! Cache bits, waits and invalidations.

use crate::ir::*;
use crate::isa::gcn::*;
use crate::spec::{Chip, Form};
use crate::tables::gcn;

pub fn order_memory(f: &mut Function, chip: &Chip) {
    for line in std::mem::take(&mut f.lines) {
        match line {
            Line::Code(fence, note) if fence.op == gcn::FENCE => {
                f.lines.push(Line::at(Instruction::scalar(gcn::S_WAITCNT), note.loc));
                if !note.flags.contains(Flags::WORKGROUP) {
                    let code = if gcn::WBINVL1_VOL.row().exists_on(chip) { gcn::WBINVL1_VOL } else { gcn::WBINVL1 };
                    f.lines.push(Line::at(Instruction::new(code, Encoding::Mubuf), note.loc));
                }
            }
            Line::Code(load, note)
                if note.flags.contains(Flags::VOLATILE) && load.row().form == Form::Vmem && load.result().is_some() =>
            {
                f.lines.push(Line::Code(load.with(Field::Glc, true), note))
            }
            line => f.lines.push(line),
        }
    }
}
