//! Reads code objects, relocatable or linked, whichever compiler made them.

use super::*;
use crate::tables::CHIPS;
use object::read::elf::{ElfFile64, FileHeader, SectionHeader};
use object::{
    LittleEndian, Object as _, ObjectKind, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, elf,
};

type File<'b> = ElfFile64<'b, LittleEndian>;

fn malformed(error: impl std::fmt::Display) -> String {
    format!("this is no HSA code object: {error}")
}

impl CodeObject {
    pub fn read(bytes: &[u8]) -> Result<CodeObject, String> {
        let file = File::parse(bytes).map_err(malformed)?;
        let header = file.elf_header();
        // The higher bits say which settings of XNACK and ECC the code suits.
        let is_for = |chip: &&Chip| chip.is_gcn() && header.e_flags(LittleEndian).0 as u8 == chip.elf_flags as u8;
        let chip = CHIPS.iter().find(is_for).filter(|_| header.e_machine(LittleEndian) == elf::EM_AMDGPU);
        let chip = chip.ok_or("this object is for none of the chips that --mcpu=help lists")?;
        let section =
            |name: &str| file.section_by_name(name).ok_or_else(|| malformed(format!("it has no section {name}")));
        let (text, rodata) = (section(".text")?, section(".rodata")?);
        let mut object = CodeObject {
            chip,
            text: text.data().map_err(malformed)?.to_vec(),
            data: rodata.data().map_err(malformed)?.to_vec(),
            data_align: rodata.align().clamp(1, 4096),
            references: Vec::new(),
            data_distance: (file.kind() != ObjectKind::Relocatable)
                .then(|| rodata.address().wrapping_sub(text.address()) as i64),
            kernels: Vec::new(),
        };
        let mut descriptors = Vec::new();
        for metadata in read_metadata(&file)?.kernels {
            let place = |name: &str, section: &object::read::elf::ElfSection64<LittleEndian>| {
                let symbol = file.symbols().chain(file.dynamic_symbols()).find(|symbol| symbol.name() == Ok(name));
                let symbol = symbol.filter(|symbol| symbol.section_index() == Some(section.index()))?;
                let start = symbol.address().checked_sub(section.address())?;
                Some(start as usize..start.checked_add(symbol.size()).filter(|&end| end <= section.size())? as usize)
            };
            let missing = || malformed(format!("it lacks the code or the descriptor of '{}'", metadata.name));
            let (code, bytes) =
                place(&metadata.name, &text).zip(place(&metadata.symbol, &rodata)).ok_or_else(missing)?;
            let descriptor =
                Descriptor(*object.data.get(bytes.clone()).and_then(<[u8]>::first_chunk).ok_or_else(missing)?);
            let entry = i64::from_le_bytes(descriptor.0.as_chunks().0[ENTRY_OFFSET / 8]);
            if object
                .data_distance
                .is_some_and(|distance| entry.wrapping_add(distance) != code.start as i64 - bytes.start as i64)
            {
                return Err(malformed(format!("the descriptor of '{}' does not point to its code", metadata.name)));
            }
            descriptors.push(bytes);
            object.kernels.push(Kernel { code, descriptor, metadata });
        }
        // Descriptors at the end of the data are no part of the tables.
        while let Some(last) = descriptors.iter().find(|bytes| bytes.end == object.data.len()) {
            object.data.truncate(last.start);
        }
        object.read_relocations(&file)?;
        Ok(object)
    }

    /// Resolves calls, and notes the references to data. LLVM keeps small tables in sections of their own.
    fn read_relocations(&mut self, file: &File) -> Result<(), String> {
        let Some(text) = file.section_by_name(".text").filter(|_| self.data_distance.is_none()) else { return Ok(()) };
        let mut starts = hashbrown::HashMap::new();
        for (offset, relocation) in text.relocations() {
            let unknown = || {
                format!("the relocation at {offset:#x} is of a kind, or against a symbol, that amdopt does not load")
            };
            let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
                (relocation.target(), relocation.flags())
            else {
                return Err(unknown());
            };
            let symbol = file.symbol_by_index(symbol).map_err(malformed)?;
            let section = file.section_by_index(symbol.section_index().ok_or_else(unknown)?).map_err(malformed)?;
            let (offset, addend) = (offset as usize, relocation.addend().wrapping_add(symbol.address() as i64));
            let is_high =
                [R_AMDGPU_REL32_LO, R_AMDGPU_REL32_HI].iter().position(|&kind| kind == r_type.0).ok_or_else(unknown)?
                    == 1;
            let dword = self.text.get_mut(offset..).and_then(<[u8]>::first_chunk_mut).ok_or_else(unknown)?;
            if section.index() == text.index() {
                *dword = ((addend.wrapping_sub(offset as i64) >> if is_high { 32 } else { 0 }) as u32).to_le_bytes();
                continue;
            }
            if section.name() != Ok(".rodata") && !starts.contains_key(&section.index()) {
                self.data.resize(self.data.len().next_multiple_of(64), 0);
                starts.insert(section.index(), self.data.len() as i64);
                self.data.extend(section.data().map_err(malformed)?);
            }
            self.references.push(Reference {
                offset,
                is_high,
                addend: addend.wrapping_add(*starts.get(&section.index()).unwrap_or(&0)),
            });
        }
        Ok(())
    }
}

fn read_metadata(file: &File) -> Result<Metadata, String> {
    for section in file.elf_section_table().iter() {
        let Some(mut notes) = section.notes(LittleEndian, file.data()).map_err(malformed)? else { continue };
        while let Some(note) = notes.next().map_err(malformed)? {
            if note.name() == b"AMDGPU" && note.n_type(LittleEndian).0 == NT_AMDGPU_METADATA {
                return rmp_serde::from_slice(note.desc()).map_err(malformed);
            }
        }
    }
    Err(malformed("it has no metadata note"))
}
