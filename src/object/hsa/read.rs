//! Reads code objects, relocatable or linked, whichever compiler made them.

use super::*;
use crate::ir::{Binding, Visibility};
use crate::tables::chip_of_flags;
use hashbrown::HashMap;
use object::read::elf::{ElfFile64, ElfSymbol64, FileHeader, NoteIterator, SectionHeader};
use object::{
    LittleEndian, Object as _, ObjectKind, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationFlags,
    RelocationTarget, SectionIndex, SymbolIndex, elf,
};

type File<'b> = ElfFile64<'b, LittleEndian>;
type Symbol<'b, 'f> = ElfSymbol64<'b, 'f, LittleEndian>;

/// For the zero-filled data, which the file's size does not bound.
const MAX_SECTION_BYTES: u64 = 1 << 32;

fn malformed(error: impl std::fmt::Display) -> String {
    format!("this is no HSA code object: {error}")
}

struct Reader<'b, 'f> {
    file: &'f File<'b>,
    object: CodeObject,
    /// What has become of each of the file's sections, and its offset there.
    homes: HashMap<SectionIndex, (Target, u64)>,
    variables: HashMap<SymbolIndex, usize>,
}

impl CodeObject {
    pub fn read(bytes: &[u8]) -> Result<CodeObject, String> {
        let file = &File::parse(bytes).map_err(malformed)?;
        let header = file.elf_header();
        let chip =
            chip_of_flags(header.e_flags(LittleEndian).0).filter(|_| header.e_machine(LittleEndian) == elf::EM_AMDGPU);
        let chip = chip.ok_or("this object is for none of the chips that --mcpu=help lists")?;
        let version = CodeObjectVersion::new(u32::from(header.e_ident.abi_version) + u32::from(ABI_VERSION_BIAS))?;
        let object = CodeObject { is_linked: file.kind() != ObjectKind::Relocatable, ..CodeObject::new(chip, version) };
        let mut reader = Reader { file, object, homes: HashMap::new(), variables: HashMap::new() };
        let notes = file.elf_section_table().iter().filter_map(|section| section.notes(LittleEndian, bytes).ok()?);
        let metadata = metadata_in(notes)?;
        reader.object.printf_formats = metadata.printf;
        reader.read_sections()?;
        let descriptors = reader.read_kernels(metadata.kernels)?;
        reader.read_variables()?;
        // Descriptors at the end of the read-only data are no part of its contents.
        let rodata = &mut reader.object.sections[CodeObject::RODATA];
        while let Some(&start) = descriptors.iter().find(|&&start| start + 64 == rodata.size) {
            rodata.size = start;
        }
        rodata.bytes.truncate(rodata.size as usize);
        reader.read_relocations()?;
        let start = file.section_by_name(".text").filter(|_| reader.object.is_linked).map_or(0, |text| text.address());
        let text = start..start.saturating_add(reader.object.text.len() as u64);
        reader.object.lines = LineTable::from_dwarf(|name| reader.debug_section(name), text);
        Ok(reader.object)
    }
}

impl<'b, 'f> Reader<'b, 'f> {
    /// A relocatable object may have a section of code for each function. Those become one text.
    fn read_sections(&mut self) -> Result<(), String> {
        let text = self.file.section_by_name(".text").ok_or_else(|| malformed("it has no section .text"))?;
        for section in self.file.sections() {
            let header = section.elf_section_header();
            let (flags, name) = (header.sh_flags(LittleEndian), section.name().map_err(malformed)?);
            if !flags.contains(elf::SHF_ALLOC)
                || ![elf::SHT_PROGBITS, elf::SHT_NOBITS].contains(&header.sh_type(LittleEndian))
            {
                continue;
            }
            let bytes = section.data().map_err(malformed)?;
            if flags.contains(elf::SHF_EXECINSTR) {
                if !self.object.text.len().is_multiple_of(4) || self.object.is_linked && section.index() != text.index()
                {
                    return Err(malformed(format!("the code in {name} cannot follow the rest")));
                }
                self.homes.insert(section.index(), (Target::Text, self.object.align_text() as u64));
                self.object.text.extend(bytes);
                continue;
            }
            let distance = self.object.is_linked.then(|| section.address().wrapping_sub(text.address()) as i64);
            if section.size() > MAX_SECTION_BYTES
                || distance.is_some_and(|distance| distance.unsigned_abs() > MAX_SECTION_BYTES)
            {
                return Err(malformed(format!("the section {name} is too large, or too far from the code")));
            }
            // Nothing merges entries here, and an assembler refuses a name such as `.rodata.cst16` without that flag.
            let name = if flags.contains(elf::SHF_MERGE) { ".rodata.unmerged" } else { name };
            let own = Section {
                is_writable: flags.contains(elf::SHF_WRITE),
                bytes: bytes.to_vec(),
                size: section.size(),
                align: section.align().clamp(1, 4096),
                distance,
                ..Section::new(name)
            };
            let sections = &mut self.object.sections;
            let is_first_rodata = name == ".rodata" && sections[CodeObject::RODATA].size == 0;
            self.homes.insert(section.index(), (Target::Section(if is_first_rodata { 0 } else { sections.len() }), 0));
            if is_first_rodata { sections[CodeObject::RODATA] = own } else { sections.push(own) }
        }
        Ok(())
    }

    /// With offsets in the text for the addresses that a linker would fill in.
    fn debug_section(&self, name: &str) -> Option<Vec<u8>> {
        let section = self.file.section_by_name(name)?;
        let mut bytes = section.data().ok()?.to_vec();
        for (offset, relocation) in section.relocations().filter(|_| !self.object.is_linked) {
            let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
                (relocation.target(), relocation.flags())
            else {
                return None;
            };
            let symbol = self.file.symbol_by_index(symbol).ok()?;
            let start = self.place(&symbol).map_or(symbol.address(), |(_, bytes)| bytes.start);
            let size = if r_type.0 == R_AMDGPU_ABS64 { 8 } else { 4 };
            let value = start.wrapping_add_signed(relocation.addend()).to_le_bytes();
            bytes.get_mut(offset as usize..)?.get_mut(..size)?.copy_from_slice(&value[..size]);
        }
        Some(bytes)
    }

    /// What holds a symbol, and its bytes there.
    fn place(&self, symbol: &Symbol) -> Option<(Target, std::ops::Range<u64>)> {
        let section = self.file.section_by_index(symbol.section_index()?).ok()?;
        let (&(target, base), start) =
            (self.homes.get(&section.index())?, symbol.address().checked_sub(section.address())?);
        let end = start.checked_add(symbol.size()).filter(|&end| end <= section.size())?;
        Some((target, base + start..base + end))
    }

    /// A linked object may have been stripped of all but its dynamic symbols.
    fn symbols(&self) -> impl Iterator<Item = Symbol<'b, 'f>> + use<'b, 'f> {
        if self.file.symbols().next().is_some() { self.file.symbols() } else { self.file.dynamic_symbols() }
    }

    /// Returns the offsets of the descriptors that are in `.rodata`.
    fn read_kernels(&mut self, kernels: Vec<KernelMetadata>) -> Result<Vec<u64>, String> {
        let symbols =
            HashMap::<_, _>::from_iter(self.symbols().filter_map(|symbol| Some((symbol.name().ok()?, symbol))));
        let mut descriptors = Vec::new();
        for metadata in kernels {
            let missing = || malformed(format!("it lacks the code or the descriptor of '{}'", metadata.name));
            let place = |name: &str| self.place(symbols.get(name)?);
            let (Some((Target::Text, code)), Some((Target::Section(index), bytes))) =
                (place(&metadata.name), place(&metadata.symbol))
            else {
                return Err(missing());
            };
            let section = &self.object.sections[index];
            let descriptor = section.bytes.get(bytes.start as usize..bytes.end as usize).and_then(<[u8]>::first_chunk);
            let descriptor = Descriptor(*descriptor.ok_or_else(missing)?);
            let entry =
                section.distance.map(|distance| descriptor.entry_offset().wrapping_add(distance + bytes.start as i64));
            if entry.is_some_and(|entry| entry != code.start as i64) {
                return Err(malformed(format!("the descriptor of '{}' does not point to its code", metadata.name)));
            }
            descriptors.extend((index == CodeObject::RODATA).then_some(bytes.start));
            let linkage = Linkage { binding: linkage_of(&symbols[&*metadata.name]).binding, ..Linkage::EXPORTED };
            self.object.kernels.push(Kernel {
                instructions: None,
                code: code.start as usize..code.end as usize,
                descriptor,
                metadata,
                linkage,
            });
        }
        Ok(descriptors)
    }

    fn read_variables(&mut self) -> Result<(), String> {
        let descriptors =
            hashbrown::HashSet::<_>::from_iter(self.object.kernels.iter().map(|kernel| &*kernel.metadata.symbol));
        for symbol in self.symbols() {
            let (name, is_data) = (symbol.name().map_err(malformed)?, symbol.elf_symbol().st_type() == elf::STT_OBJECT);
            let place = match self.place(&symbol) {
                Some((Target::Section(index), bytes)) if is_data && !descriptors.contains(name) => {
                    Some((index, bytes.start))
                }
                None if symbol.is_undefined() && !name.is_empty() => None,
                _ => continue,
            };
            self.variables.insert(symbol.index(), self.object.variables.len());
            self.object.variables.push(Variable {
                name: name.to_owned(),
                linkage: linkage_of(&symbol),
                place,
                size: symbol.size(),
            });
        }
        Ok(())
    }

    fn read_relocations(&mut self) -> Result<(), String> {
        if self.object.is_linked {
            let mut relocations = self.file.dynamic_relocations().into_iter().flatten();
            return relocations
                .try_for_each(|(address, own)| self.dynamic_relocation(address, &own).ok_or_else(|| unknown(address)));
        }
        let mut slots = HashMap::new();
        for section in self.file.sections() {
            let Some(&(home, base)) = self.homes.get(&section.index()) else { continue };
            for (offset, relocation) in section.relocations() {
                self.relocation(home, base.saturating_add(offset), &relocation, &mut slots)
                    .ok_or_else(|| unknown(offset))?;
            }
        }
        Ok(())
    }

    /// `slots` has the section that stands for the GOT's entry of each target.
    fn relocation(
        &mut self,
        home: Target,
        offset: u64,
        own: &object::Relocation,
        slots: &mut HashMap<(Target, i64), usize>,
    ) -> Option<()> {
        let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) = (own.target(), own.flags()) else {
            return None;
        };
        let (mut target, mut start) = match self.variables.get(&symbol) {
            Some(&variable) => (Target::Variable(variable), 0),
            None => self
                .place(&self.file.symbol_by_index(symbol).ok()?)
                .map(|(target, bytes)| (target, bytes.start as i64))?,
        };
        let kind = match r_type.0 {
            R_AMDGPU_REL32_LO | R_AMDGPU_GOTPCREL32_LO => RelocationKind::RelativeLow,
            R_AMDGPU_REL32_HI | R_AMDGPU_GOTPCREL32_HI => RelocationKind::RelativeHigh,
            R_AMDGPU_ABS64 => RelocationKind::Absolute,
            // That of a descriptor's entry, which its kernel says too.
            R_AMDGPU_REL64 if target == Target::Text => return Some(()),
            _ => return None,
        };
        if matches!(r_type.0, R_AMDGPU_GOTPCREL32_LO | R_AMDGPU_GOTPCREL32_HI) {
            let sections = &mut self.object.sections;
            let slot = *slots.entry((target, start)).or_insert_with(|| {
                let relocations = vec![Relocation { offset: 0, kind: RelocationKind::Absolute, target, addend: start }];
                let name = format!(".data.rel.ro.{}", sections.len());
                sections.push(Section { is_writable: true, size: 8, align: 8, relocations, ..Section::new(&name) });
                sections.len() - 1
            });
            (target, start) = (Target::Section(slot), 0);
        }
        let relocation = Relocation { offset, kind, target, addend: own.addend().wrapping_add(start) };
        if (home, target) == (Target::Text, Target::Text) && kind != RelocationKind::Absolute {
            let distance = relocation.addend.wrapping_sub(offset as i64)
                >> if kind == RelocationKind::RelativeHigh { 32 } else { 0 };
            *self.object.text.get_mut(offset as usize..)?.first_chunk_mut()? = (distance as u32).to_le_bytes();
            return Some(());
        }
        self.add(home, relocation)
    }

    fn dynamic_relocation(&mut self, address: u64, own: &object::Relocation) -> Option<()> {
        let at = |address: u64| {
            let sections = self.file.sections().filter(|section| self.homes.contains_key(&section.index()));
            let section =
                sections.filter(|section| section.address() <= address).max_by_key(|section| section.address())?;
            Some((self.homes[&section.index()].0, address - section.address()))
        };
        let ((home, offset), RelocationFlags::Elf { r_type }) = (at(address)?, own.flags()) else { return None };
        let (target, addend) = match (r_type.0, own.target()) {
            (R_AMDGPU_RELATIVE64, _) => at(own.addend() as u64)?,
            (R_AMDGPU_ABS64, RelocationTarget::Symbol(index)) => {
                let symbol = self.file.dynamic_symbol_table()?.symbol_by_index(index).ok()?;
                let named = self.object.variables.iter().position(|variable| symbol.name() == Ok(&variable.name));
                let (target, start) =
                    named.map(|index| (Target::Variable(index), 0)).or_else(|| at(symbol.address()))?;
                (target, start.wrapping_add_signed(own.addend()))
            }
            _ => return None,
        };
        self.add(home, Relocation { offset, kind: RelocationKind::Absolute, target, addend: addend as i64 })
    }

    fn add(&mut self, home: Target, relocation: Relocation) -> Option<()> {
        let (list, size) = match home {
            Target::Section(index) => {
                self.object.sections.get_mut(index).map(|own| (&mut own.relocations, own.size))?
            }
            _ => (&mut self.object.references, self.object.text.len() as u64),
        };
        let end = relocation.offset.checked_add(if relocation.kind == RelocationKind::Absolute { 8 } else { 4 })?;
        (end <= size).then(|| list.push(relocation))
    }
}

fn unknown(offset: u64) -> String {
    format!("the relocation at {offset:#x} is of a kind, or against a symbol, that amdopt does not load")
}

fn linkage_of(symbol: &Symbol) -> Linkage {
    let binding = match symbol.elf_symbol().st_bind() {
        elf::STB_LOCAL => Binding::Local,
        elf::STB_WEAK => Binding::Weak,
        _ => Binding::Global,
    };
    let visibility = match symbol.elf_symbol().st_visibility() {
        elf::STV_DEFAULT => Visibility::Default,
        elf::STV_PROTECTED => Visibility::Protected,
        _ => Visibility::Hidden,
    };
    Linkage { binding, visibility }
}

/// A linker keeps the note of each of its inputs.
pub(super) fn metadata_in<'b>(
    lists: impl Iterator<Item = NoteIterator<'b, elf::FileHeader64<LittleEndian>>>,
) -> Result<Metadata, String> {
    let mut all: Option<Metadata> = None;
    for mut notes in lists {
        while let Some(note) = notes.next().map_err(malformed)? {
            if note.name() == b"AMDGPU" && note.n_type(LittleEndian).0 == NT_AMDGPU_METADATA {
                let own: Metadata = rmp_serde::from_slice(note.desc()).map_err(malformed)?;
                match &mut all {
                    Some(all) => all.kernels.extend(own.kernels),
                    None => all = Some(own),
                }
            }
        }
    }
    all.ok_or_else(|| malformed("it has no metadata note"))
}
