//! What each of TeraScale's stages demands, beyond what all IR must hold.

use super::check_allocation::check_allocation;
use super::{is_in_register, is_part};
use crate::error::Result;
use crate::ir::*;
use crate::spec::{Chip, Form, Trait};
use crate::tables::r600;

pub fn verify(f: &Function, chip: &Chip) -> Result<()> {
    if f.stage == Stage::Scheduled || f.stage > Stage::Allocated {
        return f.loc.fail(format!("'{}' is a stage of GCN's", f.stage.name()));
    }
    f.body.iter().try_for_each(|&block| verify_block(f, block, None, chip))?;
    if f.stage == Stage::Allocated { check_allocation(f, chip) } else { Ok(()) }
}

fn verify_block(f: &Function, block: BlockId, parent: Option<&Op>, chip: &Chip) -> Result<()> {
    for op in f.blocks[block].ops.iter().map(|&op| &f.ops[op]) {
        let outcome = allowed(op, parent, f.stage).and_then(|()| placed(f, op));
        outcome.map_err(|reason| op.loc.error(format!("'{}' {reason}", op.name())))?;
        if f.stage >= Stage::Folded && !op.code.row().exists_on(chip) {
            return op.loc.fail(format!("'{}' cannot stand here, on {}", op.name(), chip.name));
        }
        op.regions().iter().try_for_each(|&region| verify_block(f, region, Some(op), chip))?;
    }
    Ok(())
}

fn allowed(op: &Op, parent: Option<&Op>, stage: Stage) -> Result<(), &'static str> {
    let row = op.code.row();
    if row.form == Form::Alu && row.is(Trait::Special) {
        return Err("is one slot of several: use the op that fills them all, whose name ends in '.slots'");
    }
    if stage < Stage::Bundled && is_grouping(op.code) {
        return Err("needs a function at the stage 'bundled'");
    }
    if stage >= Stage::Folded
        && (matches!(op.code, r600::NEG | r600::ABS | r600::CLAMP | r600::LOCAL_SIZE) || is_part(op.code))
    {
        return Err("is not allowed here: run 'r600-operands' first");
    }
    if stage >= Stage::Bundled {
        let home = match row.form {
            _ if op.code == r600::BUNDLE => Some(r600::ALU_CLAUSE),
            _ if matches!(op.code, r600::INDEXED_READ | r600::INDEXED_WRITE) => Some(r600::BUNDLE),
            Form::Alu | Form::Slots | Form::Lds => Some(r600::BUNDLE),
            Form::Texture => Some(r600::FETCH_CLAUSE),
            Form::Fetch | Form::Scratch if !op.results.is_empty() => Some(r600::FETCH_CLAUSE),
            _ => None,
        };
        let has_slot = op.attrs.get(Key::Slot).is_some_and(|slot| slot < 5);
        if home != parent.filter(|op| is_grouping(op.code)).map(|op| op.code)
            || has_slot != (home == Some(r600::BUNDLE))
        {
            return Err("is not in the bundle, slot or clause that it needs: run 'r600-bundle' first");
        }
    }
    Ok(())
}

fn placed(f: &Function, op: &Op) -> Result<(), &'static str> {
    let params = op.regions().iter().flat_map(|&region| f.blocks[region].params.iter().copied());
    let slot = op.attrs.get(Key::Slot).filter(|&slot| slot < 4 && op.code.row().form != Form::Slots);
    for value in op.results.iter().chain(params) {
        match f.values[value].place {
            Place { bank: Some(_), .. } => return Err("has a bank, and TeraScale has channels"),
            Place { register: Some(_), .. } if f.stage < Stage::Allocated => {
                return Err("has a register, which needs the stage 'allocated'");
            }
            Place { register: Some(_), .. } if !is_in_register(f, value) => {
                return Err("gives its result in no register");
            }
            Place { channel: Some(channel), .. } if slot.is_some_and(|slot| slot != u32::from(channel)) => {
                return Err("stands in the slot of one channel and writes another");
            }
            _ => {}
        }
    }
    Ok(())
}
