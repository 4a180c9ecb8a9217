//! Reads a vertex or fragment shader from SPIR-V.
//!
//! Every value becomes its scalars, and every variable but the uniforms private memory. The shader itself is a wrapper
//! that fills the inputs, calls the entry point and exports the outputs, so the usual passes do the rest.

mod arithmetic;
mod declarations;
mod extended;
mod function;
mod images;
mod interface;
mod kills;
mod memory;
mod targets;
mod types;

use crate::error::{FileId, Loc, Result};
use crate::ir::{Module, ShaderStage, verify_module};
use bumpalo::Bump;
use declarations::Declarations;
use function::{Body, Instances};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{ExecutionModel, Op, Word};

pub const MAGIC: [u8; 4] = rspirv::spirv::MAGIC_NUMBER.to_le_bytes();

/// The most functions that specializing for their samplers may give.
const MAX_INSTANCES: usize = 10_000;

/// With `is_generated`, line numbers refer to `file`, whatever the module calls its source.
pub fn read<'a>(arena: &'a Bump, bytes: &[u8], file: FileId, is_generated: bool) -> Result<Module<'a>> {
    let loc = Loc { file, line: 0, column: 0 };
    screen(bytes, loc)?;
    let source =
        rspirv::dr::load_bytes(bytes).map_err(|error| loc.error(format!("this is no valid SPIR-V: {error}")))?;
    let (stage, entry, name) = match source.entry_points.iter().map(|entry| &entry.operands[..]).collect::<Vec<_>>()[..]
    {
        [[Operand::ExecutionModel(model), Operand::IdRef(entry), Operand::LiteralString(name), ..]] => match model {
            ExecutionModel::Vertex => (ShaderStage::Vertex, *entry, name),
            ExecutionModel::Fragment => (ShaderStage::Fragment, *entry, name),
            _ => {
                return loc
                    .fail(format!("only vertex and fragment shaders are supported, and this is a {model:?} shader"));
            }
        },
        _ => return loc.fail("a SPIR-V module must have exactly one entry point"),
    };
    let mut declarations = Declarations::read(&source, stage, loc, is_generated)?;
    let mut module = Module { interface: declarations.place_uniforms(arena)?, ..Module::default() };
    let mut instances = Instances::default();
    let (shader, variables) = Body::wrapper(arena, &declarations, &mut instances, arena.alloc_str(name), entry)?;
    module.interface.splice(0..0, variables);
    module.functions.push(shader);
    while let Some(instance) = instances.list.get(module.functions.len() - 1).cloned() {
        if module.functions.len() > MAX_INSTANCES {
            return loc.fail(format!("a shader may have at most {MAX_INSTANCES} functions"));
        }
        let f = Body::function(arena, &declarations, &mut instances, &instance, module.functions.len())?;
        module.functions.push(f);
    }
    verify_module(&module)?;
    Ok(module)
}

/// Refuses what rspirv would panic on: it trusts lengths, and the opcode inside an OpSpecConstantOp.
fn screen(bytes: &[u8], loc: Loc) -> Result<()> {
    const HEADER_BYTES: usize = 20;
    let mut rest = bytes.get(HEADER_BYTES..).unwrap_or_default();
    while let [opcode_low, opcode_high, low, high, ..] = *rest {
        if u16::from_le_bytes([opcode_low, opcode_high]) == Op::SpecConstantOp as u16 {
            return loc.fail("SPIR-V's OpSpecConstantOp is not supported");
        }
        let length = 4 * usize::from(u16::from_le_bytes([low, high])).max(1);
        rest = rest.get(length..).ok_or_else(|| loc.error("this SPIR-V ends inside an instruction"))?;
    }
    Ok(())
}

/// An instruction's ids and numbers, in order. Its other operands are left out.
fn words(instruction: &Instruction) -> Vec<Word> {
    let word = |operand: &Operand| match *operand {
        Operand::IdRef(word) | Operand::LiteralBit32(word) | Operand::LiteralExtInstInteger(word) => Some(word),
        _ => None,
    };
    instruction.operands.iter().filter_map(word).collect()
}

fn malformed(loc: Loc) -> crate::error::Error {
    loc.error("this SPIR-V is malformed: spirv-val says how")
}

fn unsupported(loc: Loc, instruction: &Instruction) -> crate::error::Error {
    loc.error(format!("SPIR-V's Op{} is not supported in this form", instruction.class.opname))
}
