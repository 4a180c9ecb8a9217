//! A code object in memory: what a loader makes of one, and what can be read back from there.

use super::*;
use crate::tables::chip_of_flags;
use object::LittleEndian;
use object::elf::{self, FileHeader64, Sym64};
use object::read::elf::{FileHeader, ProgramHeader, Sym};

/// The distance between the sections of an object that is not linked, so that an access past one shows.
const GAP: u64 = 1 << 16;

/// Where the text and each section are.
pub(super) struct Addresses {
    pub text: u64,
    pub sections: Vec<u64>,
}

/// An object, relocated.
pub struct Image {
    pub text_address: u64,
    pub text: Vec<u8>,
    /// The address and the bytes of each section.
    pub sections: Vec<(u64, Vec<u8>)>,
}

impl CodeObject {
    pub(super) fn address_of(&self, target: Target, addresses: &Addresses) -> Result<u64, String> {
        match target {
            Target::Text => Ok(addresses.text),
            Target::Section(index) => Ok(addresses.sections[index]),
            Target::Variable(index) => {
                let Variable { name, place, .. } = &self.variables[index];
                let undefined = || format!("'{name}' is not defined: link the object with one that defines it");
                place.map(|(section, offset)| addresses.sections[section].wrapping_add(offset)).ok_or_else(undefined)
            }
        }
    }

    /// `bytes` lie at `start`, and hold every relocation.
    pub(super) fn relocate(
        &self,
        bytes: &mut [u8],
        start: u64,
        relocations: &[Relocation],
        addresses: &Addresses,
    ) -> Result<(), String> {
        for &Relocation { offset, kind, target, addend } in relocations {
            let address = self.address_of(target, addresses)?.wrapping_add_signed(addend);
            let distance = address.wrapping_sub(start.wrapping_add(offset)).to_le_bytes();
            let value = match kind {
                RelocationKind::RelativeLow => &distance[..4],
                RelocationKind::RelativeHigh => &distance[4..],
                RelocationKind::Absolute => &address.to_le_bytes(),
            };
            bytes[offset as usize..][..value.len()].copy_from_slice(value);
        }
        Ok(())
    }

    /// With its read-only data at about this address, and the rest less than 2^32 bytes before it or anywhere after it.
    pub fn load(&self, rodata: u64) -> Result<Image, String> {
        let distance = self.sections[Self::RODATA]
            .distance
            .unwrap_or(self.text.len().next_multiple_of(CODE_ALIGN) as i64 + GAP as i64);
        let (text, mut next) = (rodata.wrapping_sub(distance as u64) & !(CODE_ALIGN as u64 - 1), rodata);
        let place = |section: &Section| {
            let address = section.distance.map_or(next, |distance| text.wrapping_add_signed(distance));
            next = (next + section.size + GAP).next_multiple_of(GAP);
            address
        };
        let addresses = Addresses { text, sections: self.sections.iter().map(place).collect() };
        let mut image = Image { text_address: text, text: self.text.clone(), sections: Vec::new() };
        self.relocate(&mut image.text, text, &self.references, &addresses)?;
        for (section, &address) in self.sections.iter().zip(&addresses.sections) {
            let mut bytes = section.contents();
            self.relocate(&mut bytes, address, &section.relocations, &addresses)?;
            image.sections.push((address, bytes));
        }
        Ok(image)
    }
}

/// What the first segment of an object says, which a runtime loads with the rest.
pub struct LoadedKernels {
    pub chip: &'static Chip,
    /// Each with the offset of its descriptor.
    pub kernels: Vec<(u64, KernelMetadata)>,
}

impl LoadedKernels {
    /// `image` is the memory from the object's base on.
    pub fn read(image: &[u8]) -> Option<LoadedKernels> {
        let (header, endian) = (FileHeader64::<LittleEndian>::parse(image).ok()?, LittleEndian);
        let segments = header.program_headers(endian, image).ok()?;
        let notes = segments.iter().filter_map(|segment| segment.notes(endian, image).ok()?);
        let metadata = read::metadata_in(notes).ok()?;
        let dynamic = segments.iter().find(|segment| segment.p_type(endian) == elf::PT_DYNAMIC)?;
        let entries = image.get(dynamic.p_vaddr(endian) as usize..)?.get(..dynamic.p_memsz(endian) as usize)?;
        let entries = entries.as_chunks::<16>().0.iter().map(|&entry| u128::from_le_bytes(entry));
        let table =
            |tag: elf::DynamicTag| image.get((entries.clone().find(|&entry| entry as i64 == tag.0)? >> 64) as usize..);
        // The second word of the hash table counts the symbols.
        let count = u32::from_le_bytes(*table(elf::DT_HASH)?.get(4..)?.first_chunk()?);
        let (symbols, _) =
            object::slice_from_bytes::<Sym64<LittleEndian>>(table(elf::DT_SYMTAB)?, count as usize).ok()?;
        let names = table(elf::DT_STRTAB)?;
        let names = object::StringTable::<&[u8]>::new(names);
        let offsets =
            symbols.iter().filter_map(|symbol| Some((symbol.name(endian, names).ok()?, symbol.st_value(endian))));
        let offsets = hashbrown::HashMap::<_, _>::from_iter(offsets);
        let kernels =
            metadata.kernels.into_iter().filter_map(|kernel| Some((*offsets.get(kernel.symbol.as_bytes())?, kernel)));
        Some(LoadedKernels { chip: chip_of_flags(header.e_flags(endian).0)?, kernels: kernels.collect() })
    }
}
