//! The program binary of Mesa's Clover, which is the same from 22.3 to 25.0. See docs/clover.md.
//!
//! Clover writes its structures as a little-endian 64-bit host holds them, with a count of four bytes before each list.
//! That happens to be Borsh.

use super::{Kernel, Object};
use crate::abi::clover::SCRATCH_LANES;
use crate::abi::{local_alignment, parameter_shapes};
use crate::ir::{Function, Key, Module, extent};
use crate::spec::Space;
use borsh::{BorshDeserialize, BorshSerialize};

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Container {
    symbols: Vec<Symbol>,
    sections: Vec<Section>,
    printf_formats: Vec<(Vec<u32>, Vec<u8>)>,
    has_printf_strings: u32,
}

/// A kernel, as `clSetKernelArg` sees it.
#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub struct Symbol {
    name: String,
    attributes: String,
    required_size: Vec<u64>,
    section: u32,
    offset: u32,
    arguments: Vec<Argument>,
}

#[derive(Clone, BorshSerialize, BorshDeserialize)]
struct Argument {
    kind: u32,
    host_size: u32,
    size: u32,
    /// For a `local` pointer, that of what it points to.
    align: u32,
    extends_sign: u32,
    source: u32,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct Section {
    id: u32,
    kind: u32,
    size: u32,
    data: Vec<u8>,
}

mod argument {
    pub const SCALAR: u32 = 0;
    /// Clover has no way to bind a `constant` argument on these chips, so those are global too.
    pub const GLOBAL: u32 = 2;
    pub const LOCAL: u32 = 3;
}

/// Where an argument's value comes from.
mod source {
    pub const PROGRAM: u32 = 0;
    pub const DIMENSIONS: u32 = 1;
    pub const GLOBAL_OFFSET: u32 = 2;
    /// A buffer that starts as a copy of the section [`super::section::CONSTANTS`]. Each kernel object has its own.
    pub const CONSTANTS: u32 = 5;
}

mod section {
    pub const LIBRARY: u32 = 1;
    pub const EXECUTABLE: u32 = 2;
    pub const CONSTANTS: u32 = 3;
}

impl Argument {
    fn new(kind: u32, (size, align): (u32, u32), source: u32) -> Argument {
        Argument { kind, host_size: size, size, align, extends_sign: 0, source }
    }
}

/// What the kernels take, which lowering does away with.
pub fn symbols(module: &Module) -> Vec<Symbol> {
    module.functions.iter().filter(|f| f.is_entry_point()).map(|f| symbol(module, f)).collect()
}

fn symbol(module: &Module, f: &Function) -> Symbol {
    let given = f.param_attrs.iter().zip(parameter_shapes(f)).map(|(&attrs, shape)| match attrs.space() {
        _ if attrs.has(Key::ByValue) => Argument::new(argument::SCALAR, shape, source::PROGRAM),
        Some(Space::Local) => Argument::new(argument::LOCAL, (shape.0, local_alignment(attrs)), source::PROGRAM),
        Some(_) => Argument::new(argument::GLOBAL, shape, source::PROGRAM),
        None => Argument::new(argument::SCALAR, shape, source::PROGRAM),
    });
    let implicit =
        [source::DIMENSIONS, source::GLOBAL_OFFSET].map(|from| Argument::new(argument::SCALAR, (4, 4), from));
    let (required, hint) = (extent(f.bounds.group_size), extent(Key::GROUP_HINT.map(|key| f.attrs.get(key))));
    let attributes = [
        module.text(f.attrs, Key::VectorHint).map(|ty| format!("vec_type_hint({ty})")),
        hint.map(|[x, y, z]| format!("work_group_size_hint({x},{y},{z})")),
        required.map(|[x, y, z]| format!("reqd_work_group_size({x},{y},{z})")),
    ];
    Symbol {
        name: f.name.to_owned(),
        attributes: Vec::from_iter(attributes.into_iter().flatten()).join(" "),
        required_size: required.unwrap_or_default().map(u64::from).into(),
        section: 0,
        offset: 0,
        arguments: given.chain(implicit).collect(),
    }
}

impl Container {
    /// The kernels that need a buffer for scratch memory have sections of their own, so that the others get no buffer.
    pub fn new(object: &Object, mut symbols: Vec<Symbol>) -> Result<Container, String> {
        let mut sections = Vec::new();
        for (id, has_scratch) in [(0, false), (1, true)] {
            let is_here = |kernel: &&Kernel| (kernel.resources.scratch_dwords > 0) == has_scratch;
            let mut kernels = Vec::from_iter(object.kernels.iter().filter(is_here));
            if kernels.is_empty() && (has_scratch || !object.kernels.is_empty()) {
                continue;
            }
            // Mesa gives every kernel at least the registers of the first.
            kernels.sort_by_key(|kernel| kernel.resources.registers);
            let mut part = Object::new(object.chip, object.tables().to_vec());
            kernels.into_iter().for_each(|kernel| part.adopt(object, kernel));
            for symbol in &mut symbols {
                let Some(kernel) = part.kernels.iter().find(|kernel| kernel.name == symbol.name) else { continue };
                (symbol.section, symbol.offset) = (id, kernel.code.start as u32);
                symbol
                    .arguments
                    .extend(has_scratch.then(|| Argument::new(argument::GLOBAL, (4, 4), source::CONSTANTS)));
            }
            let elf = part.to_elf().map_err(|error| error.to_string())?;
            let size = elf.len() as u32;
            sections.push(Section {
                id,
                kind: section::EXECUTABLE,
                size,
                data: [&size.to_le_bytes(), &elf[..]].concat(),
            });
            let dwords = part.kernels.iter().map(|kernel| kernel.resources.scratch_dwords).max();
            let size = 4 * SCRATCH_LANES * dwords.unwrap_or(0);
            sections.extend(has_scratch.then(|| Section {
                id,
                kind: section::CONSTANTS,
                size,
                data: vec![0; size as usize],
            }));
        }
        Ok(Container { symbols, sections, printf_formats: Vec::new(), has_printf_strings: 0 })
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>, String> {
        borsh::to_vec(self).map_err(|error| error.to_string())
    }

    /// It has no magic number, so it is one if all of it reads as one.
    pub fn read(bytes: &[u8]) -> Option<Container> {
        borsh::from_slice(bytes).ok()
    }

    /// What `clLinkProgram` leaves with `-create-library`.
    pub fn bitcode(&self) -> Option<&[u8]> {
        self.sections.iter().find(|section| section.kind == section::LIBRARY).map(|section| &section.data[..])
    }

    /// The objects that Mesa loads one by one.
    pub fn parts(&self) -> impl Iterator<Item = Result<Object, String>> {
        let code = self.sections.iter().filter(|section| section.kind == section::EXECUTABLE);
        // An ELF file comes after its length.
        code.map(|section| Object::read(section.data.get(4..).unwrap_or_default()))
    }

    pub fn to_object(&self) -> Result<Object, String> {
        let mut parts = self.parts();
        let mut object = parts.next().ok_or("this binary of Clover's has no machine code")??;
        for part in parts {
            let part = part?;
            part.kernels.iter().for_each(|kernel| object.adopt(&part, kernel));
        }
        Ok(Object { is_for_clover: true, ..object })
    }
}
