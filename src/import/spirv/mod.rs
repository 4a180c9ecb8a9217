//! Reads a vertex, fragment or compute shader from SPIR-V.
//!
//! Every value becomes its scalars, and every variable but the uniforms private memory. The shader itself is a wrapper
//! that fills the inputs, calls the entry point and exports the outputs, so the usual passes do the rest. That of a
//! compute shader is a kernel.

mod arithmetic;
mod atomics;
mod buffers;
mod constants;
mod conversions;
mod declarations;
mod decode;
mod extended;
mod function;
mod images;
mod interface;
mod kernel;
mod kills;
mod load;
mod memory;
mod packing;
mod subgroups;
mod tables;
mod targets;
mod types;
mod uniforms;

use super::glsl;
use crate::error::{FileId, Loc, Result};
use crate::ir::{Key, Module, ShaderStage, verify_module};
use crate::spec::{Chip, Features};
use bumpalo::Bump;
use declarations::Declarations;
use function::{Body, Instances};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::Word;

pub const MAGIC: [u8; 4] = rspirv::spirv::MAGIC_NUMBER.to_le_bytes();

/// The most functions that specializing for their samplers may give.
const MAX_INSTANCES: usize = 10_000;

/// What the user has chosen among all that a module offers.
#[derive(Clone, Default)]
pub struct Choices {
    /// The names that the entry point may have. Any will do if there are none.
    pub entries: Vec<String>,
    /// Specialization constants, by name or number, with their values.
    pub constants: Vec<(String, String)>,
    /// In a compute shader, a read outside a buffer gives 0, a write there does nothing, and other indices are clamped.
    pub checks_bounds: bool,
}

#[derive(Clone, Copy)]
pub struct Reading<'r> {
    pub file: FileId,
    pub chip: Option<&'r Chip>,
    pub choices: &'r Choices,
    /// That of the entry point, if it matters.
    pub stage: Option<ShaderStage>,
    pub glsl: Option<&'r glsl::Origin>,
}

impl Reading<'_> {
    fn loc(&self) -> Loc {
        Loc { file: self.file, line: 0, column: 0 }
    }

    /// Without a chip, a compute shader is read for GCN.
    fn is_gcn(&self) -> bool {
        self.chip.is_none_or(Chip::is_gcn)
    }

    fn has(&self, features: Features) -> bool {
        self.chip.is_some_and(|chip| chip.has(features))
    }
}

/// Those of the entry points that may be chosen.
pub fn stages(bytes: &[u8], reading: &Reading) -> Result<Vec<ShaderStage>> {
    let source = load::parse(bytes, reading.loc())?;
    let entries = load::entry_points(&source, reading)?;
    if entries.iter().all(|entry| entry.stage.is_none()) {
        return reading.loc().fail("this is a compute shader, which is a kernel and no stage");
    }
    Ok(ShaderStage::NAMES
        .map(|(stage, _)| stage)
        .into_iter()
        .filter(|&stage| entries.iter().any(|entry| entry.stage == Some(stage)))
        .collect())
}

pub fn read<'a>(arena: &'a Bump, bytes: &[u8], reading: &Reading) -> Result<Module<'a>> {
    let loc = reading.loc();
    let source = load::parse(bytes, loc)?;
    let entry = match &load::entry_points(&source, reading)?[..] {
        [only] => only.clone(),
        several => {
            let names = Vec::from_iter(several.iter().map(|entry| entry.name)).join(", ");
            return loc.fail(format!("this module has several entry points: choose one with --entry ({names})"));
        }
    };
    let mut declarations = Declarations::read(&source, &entry, reading)?;
    let interface = if entry.stage.is_some() { declarations.place_uniforms(arena)? } else { Vec::new() };
    let mut module = Module { interface, warnings: std::mem::take(&mut declarations.warnings), ..Module::default() };
    let mut instances = Instances::default();
    let name = &*arena.alloc_str(entry.name);
    let (mut shader, variables) = match entry.stage {
        Some(stage) => Body::wrapper(arena, &declarations, &mut instances, (name, stage), entry.id)?,
        None => Body::kernel(arena, &declarations, &mut instances, &mut module, name, entry.id)?,
    };
    shader.set_attr(Key::Unoptimized, 1);
    module.interface.splice(0..0, variables);
    module.functions.push(shader);
    while let Some(instance) = instances.list.get(module.functions.len() - 1).cloned() {
        if module.functions.len() > MAX_INSTANCES {
            return loc.fail(format!("a shader may have at most {MAX_INSTANCES} functions"));
        }
        let f = Body::function(arena, &declarations, &mut instances, &instance, module.functions.len())?;
        module.functions.push(f);
    }
    for (index, id) in instances.tables.into_iter().enumerate() {
        module.globals.push(declarations.table(arena, index, id));
    }
    verify_module(&module)?;
    Ok(module)
}

/// An instruction's ids and numbers, in order. Its other operands are left out.
fn words(instruction: &Instruction) -> Vec<Word> {
    let word = |operand: &Operand| match *operand {
        Operand::IdRef(word)
        | Operand::IdScope(word)
        | Operand::IdMemorySemantics(word)
        | Operand::LiteralBit32(word)
        | Operand::LiteralExtInstInteger(word) => Some(word),
        _ => None,
    };
    instruction.operands.iter().filter_map(word).collect()
}

/// A number of any width.
fn literal(operand: &Operand) -> Option<u64> {
    match *operand {
        Operand::LiteralBit32(word) => Some(word.into()),
        Operand::LiteralBit64(bits) => Some(bits),
        _ => None,
    }
}

fn malformed(loc: Loc) -> crate::error::Error {
    loc.error("this SPIR-V is malformed: spirv-val says how")
}

fn unsupported(loc: Loc, instruction: &Instruction) -> crate::error::Error {
    loc.error(format!("SPIR-V's Op{} is not supported in this form", instruction.class.opname))
}
