//! The files that hold machine code.

mod dwarf;
mod facts;
pub mod hsa;
mod lines;
pub mod r600;
mod reflect;

pub use facts::Facts;
pub use lines::{LineTable, SourceLine};
pub use reflect::reflect;

use crate::spec::Chip;

const PRODUCER: &str = concat!("amdopt ", env!("CARGO_PKG_VERSION"));

/// A compiled module, for either family.
#[derive(Clone)]
pub enum Binary {
    TeraScale(r600::Object),
    Gcn(hsa::CodeObject),
}

impl Binary {
    pub fn read(bytes: &[u8]) -> Result<Binary, String> {
        match object::FileKind::parse(bytes) {
            Ok(object::FileKind::Elf64) => hsa::CodeObject::read(bytes).map(Binary::Gcn),
            _ if bytes.starts_with(b"__CLANG_OFFLOAD_BUNDLE__") => {
                Err("this is a bundle of objects: take one out with `clang-offload-bundler --unbundle`".to_owned())
            }
            _ if bytes.starts_with(r600::gsh::MAGIC) => {
                r600::gsh::read(&bumpalo::Bump::new(), bytes).map(|(object, _)| Binary::TeraScale(object))
            }
            _ if let Some(container) = r600::clover::Container::read(bytes) => {
                container.to_object().map(Binary::TeraScale)
            }
            _ => r600::Object::read(bytes).map(Binary::TeraScale),
        }
    }

    pub fn chip(&self) -> &'static Chip {
        match self {
            Binary::TeraScale(object) => object.chip,
            Binary::Gcn(object) => object.chip,
        }
    }

    pub fn lines_mut(&mut self) -> &mut LineTable {
        match self {
            Binary::TeraScale(object) => &mut object.lines,
            Binary::Gcn(object) => &mut object.lines,
        }
    }

    /// For two objects with different kernels of one module.
    pub fn joined(mut self, other: Binary) -> Binary {
        match (&mut self, other) {
            (Binary::TeraScale(object), Binary::TeraScale(other)) => {
                other.kernels.iter().for_each(|kernel| object.adopt(&other, kernel))
            }
            (Binary::Gcn(object), Binary::Gcn(other)) => {
                let start = object.align_text();
                object.lines.adopt(&other.lines, 0..other.text.len(), start);
                object.text.extend(other.text);
                let moved = |reference: hsa::Relocation| hsa::Relocation {
                    offset: start as u64 + reference.offset,
                    ..reference
                };
                object.references.extend(other.references.into_iter().map(moved));
                let moved = |kernel: hsa::Kernel| hsa::Kernel {
                    code: start + kernel.code.start..start + kernel.code.end,
                    ..kernel
                };
                object.kernels.extend(other.kernels.into_iter().map(moved));
            }
            _ => unreachable!("a module has one chip"),
        }
        self
    }

    pub fn disassemble(&self, shows_encoding: bool) -> Result<String, String> {
        match self {
            Binary::TeraScale(object) => object.disassemble(shows_encoding),
            Binary::Gcn(object) => hsa::disassemble(object, shows_encoding),
        }
    }

    pub fn to_relocatable(&self) -> Result<Vec<u8>, String> {
        match self {
            Binary::TeraScale(object) => object.to_elf().map_err(|error| error.to_string()),
            Binary::Gcn(object) => object.to_relocatable(),
        }
    }

    /// The file that an HSA runtime loads.
    pub fn to_linked(&self) -> Result<Vec<u8>, String> {
        match self {
            Binary::TeraScale(object) => Err(format!(
                "an hsaco is for GCN; a driver for {} loads --filetype=obj, clover or gsh",
                object.chip.name
            )),
            Binary::Gcn(object) => object.to_linked(),
        }
    }
}
