//! The reference interpreter. It runs the IR of any stage. Work-items take turns, and meet at convergent ops.

mod frames;
mod groups;
mod ops;
mod view;

use super::memory::{Memory, Objects, filled};
use super::races::Races;
use super::schedule::run_groups;
use super::{Conditions, Launch};
use crate::abi::hsa::{self, Segment};
use crate::abi::{TABLE_TAG, table_contents};
use crate::ir::*;
use crate::spec::{Chip, Space};
use frames::{Layout, Program};
use groups::Interpreter;
pub use ops::{NO_ASSEMBLY, is_wave_op};

/// Returns any warnings.
pub fn interpret(
    module: &Module,
    kernel: &str,
    chip: &Chip,
    launch: &mut Launch,
    conditions: Conditions,
) -> Result<super::Report, String> {
    let index =
        module.functions.iter().position(|f| f.name == kernel).ok_or(format!("there is no kernel '{kernel}'"))?;
    let f = &module.functions[index];
    let (chip, local_bytes) = (&f.chip_in_mode(chip), f.frame.local_bytes);
    let mut memory = if chip.is_gcn() {
        let segment = Segment::with_hidden(f, chip, module.version(), hsa::ANY | hsa::DYNAMIC_LOCAL);
        let mut memory = Memory::for_hsa(launch, &segment.arguments, segment.size, local_bytes, conditions.garbage)?;
        memory.implicit_offset = segment.hidden_offset;
        memory
    } else {
        Memory::for_r600(launch, local_bytes, conditions.garbage)?
    };
    if !f.params().is_empty() && f.params().len() != memory.argument_offsets.len() {
        return Err(format!("the kernel takes {} arguments", f.params().len()));
    }
    let program = Program {
        addresses: place_globals(module, local_bytes, &mut memory, conditions)?,
        layouts: module.functions.iter().map(Layout::new).collect(),
        module,
        sizes: [launch.group_counts(), launch.global_size, launch.local_size],
    };
    let (fresh_local, races) = (memory.local.clone(), Races::new());
    let mut interpreter =
        Interpreter { program: &program, kernel: index, launch, memory, fresh_local, races, chip, conditions };
    run_groups(&mut interpreter, program.sizes[0], conditions)?;
    let overrun = interpreter.memory.finish(launch, conditions.allows_overrun)?;
    Ok(super::Report { warnings: Vec::from_iter(overrun), stats: None })
}

/// Each global is an object of its own. Once the ABI is lowered, one of them holds all the tables.
fn place_globals(
    module: &Module,
    static_local: u32,
    memory: &mut Memory,
    conditions: Conditions,
) -> Result<Vec<u64>, String> {
    let mut far = memory.global.far_address();
    let place = |global: &Global| match global.space {
        Space::Local if global.is_dynamic_local() => static_local.into(),
        Space::Local if let Some(offset) = global.attrs.get(Key::Offset) => offset.into(),
        Space::Local => memory.local.add(0, filled(global.size, conditions.garbage)),
        _ if let Some(dispatch) = &mut memory.dispatch => {
            far += 2 << 32;
            dispatch.tables = if global.space == Space::Table { far } else { dispatch.tables };
            far
        }
        Space::Constant => memory.tables.add(TABLE_TAG, filled(global.size, 0)),
        _ => {
            memory.tables = Objects::single(filled(global.size, 0));
            0
        }
    };
    let addresses: Vec<u64> = module.globals.iter().map(place).collect();
    for (global, &address) in module.globals.iter().zip(&addresses).filter(|(global, _)| global.space != Space::Local) {
        if global.is_declared() {
            return Err(format!("'{}' is not defined: link the module with one that defines it", global.name));
        } else if memory.dispatch.is_some() {
            memory.add_section(address, table_contents(global, &addresses, Type::I64), global.space == Space::Global);
        } else if let Some(place) = memory.tables.bytes(address, global.size) {
            place.copy_from_slice(&table_contents(global, &addresses, Type::I32));
        }
    }
    Ok(addresses)
}
