//! Writes a code object for a linker, and what a linked one has in common with that.

use super::*;
use crate::ir::{Binding, Visibility};
use crate::object::dwarf::DebugSection;
use gimli::write::RelocationTarget;
use object::write::elf::{FileHeader, Rel, SectionHeader, SectionIndex, Sym, Writer};
use object::write::{Result, StringId};
use object::{Endianness, elf};

const ELFOSABI_AMDGPU_HSA: u8 = 64;
const DESCRIPTOR_BYTES: u64 = 64;

/// A relocation as a file has it: its offset, its ELF type, its target and its addend.
type Entry = (u64, u32, Target, i64);

/// A section with its place in the file, and in memory.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub index: SectionIndex,
    name: StringId,
    pub offset: u64,
    pub address: u64,
    pub size: u64,
    align: u64,
    kind: elf::SectionType,
    flags: elf::SectionFlags,
}

impl Placed {
    fn reserve<'w>(
        writer: &mut Writer<'w>,
        name: &'w str,
        size: u64,
        align: u64,
        kind: elf::SectionType,
        flags: elf::SectionFlags,
    ) -> Placed {
        let (index, name) = (writer.reserve_section_index(), writer.add_section_name(name.as_bytes()));
        let offset = writer.reserve(if kind == elf::SHT_NOBITS { 0 } else { size }, align);
        Placed { index, name, offset, address: 0, size, align, kind, flags }
    }

    pub fn note(writer: &mut Writer, bytes: &[u8]) -> Placed {
        Placed::reserve(writer, ".note", bytes.len() as u64, 4, elf::SHT_NOTE, elf::SHF_ALLOC)
    }

    pub fn comment(writer: &mut Writer) -> Placed {
        Placed::reserve(
            writer,
            ".comment",
            PRODUCER.len() as u64 + 1,
            1,
            elf::SHT_PROGBITS,
            elf::SHF_MERGE | elf::SHF_STRINGS,
        )
    }

    pub fn debug(writer: &mut Writer, section: &DebugSection) -> Placed {
        let size = section.bytes().len() as u64;
        Placed::reserve(writer, section.id.name(), size, 1, elf::SHT_PROGBITS, elf::SectionFlags(0))
    }

    pub fn write(&self, writer: &mut Writer, contents: &[u8]) {
        writer.pad_until(self.offset);
        writer.write(contents);
        writer.pad_until(self.offset + if self.kind == elf::SHT_NOBITS { 0 } else { self.size });
    }

    pub fn write_header(&self, writer: &mut Writer) {
        writer.write_section_header(&SectionHeader {
            sh_name: writer.section_name_offset(Some(self.name)),
            sh_type: self.kind,
            sh_flags: self.flags,
            sh_addr: self.address,
            sh_offset: self.offset,
            sh_size: self.size,
            sh_addralign: self.align,
            sh_entsize: self.flags.contains(elf::SHF_STRINGS).into(),
            ..SectionHeader::default()
        });
    }
}

/// The text and the sections, in a file.
pub(super) struct Places {
    pub text: Placed,
    pub sections: Vec<Placed>,
}

#[derive(Clone, Copy)]
pub(super) struct Symbol<'o> {
    pub name: &'o [u8],
    pub linkage: Linkage,
    kind: elf::SymbolType,
    /// The text or a section, unless it is undefined.
    pub home: Option<Target>,
    offset: u64,
    size: u64,
    /// What relocations call it.
    pub stands_for: Option<Target>,
}

impl Symbol<'_> {
    pub fn entry(&self, st_name: u32, places: &Places) -> Sym {
        let section =
            self.home.map(|home| if let Target::Section(index) = home { places.sections[index] } else { places.text });
        let binding = [elf::STB_LOCAL, elf::STB_GLOBAL, elf::STB_WEAK][self.linkage.binding as usize];
        let visibility = match self.linkage.visibility {
            Visibility::Default => elf::STV_DEFAULT,
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
        };
        Sym {
            section: section.map(|section| section.index.0),
            st_name,
            st_info: elf::SymbolInfo::new(binding, self.kind),
            st_other: elf::SymbolOther::default().with_visibility(visibility),
            st_shndx: Default::default(),
            st_value: section.map_or(0, |section| section.address + self.offset),
            st_size: self.size,
        }
    }
}

/// `.symtab`, and the names of the symbols and of the sections, which end a file. Local symbols come first.
pub(super) struct SymbolTable<'o> {
    symbols: Vec<Symbol<'o>>,
    names: Vec<Option<StringId>>,
    index: SectionIndex,
}

impl<'o> SymbolTable<'o> {
    pub fn reserve(writer: &mut Writer<'o>, mut symbols: Vec<Symbol<'o>>) -> Result<Self> {
        symbols.sort_by_key(|symbol| symbol.linkage.binding != Binding::Local);
        writer.reserve_null_symbol_index();
        symbols.iter().for_each(|_| _ = writer.reserve_symbol_index(None));
        let names =
            symbols.iter().map(|symbol| (!symbol.name.is_empty()).then(|| writer.add_string(symbol.name))).collect();
        let index = writer.reserve_symtab_section_index();
        writer.reserve_symtab();
        writer.reserve_strtab_section_index();
        writer.reserve_strtab()?;
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab()?;
        writer.reserve_section_headers();
        Ok(SymbolTable { symbols, names, index })
    }

    pub fn write(&self, writer: &mut Writer, places: &Places) {
        writer.write_null_symbol();
        for (symbol, &name) in self.symbols.iter().zip(&self.names) {
            writer.write_symbol(&symbol.entry(writer.string_offset(name), places));
        }
        writer.write_strtab();
        writer.write_shstrtab();
    }

    pub fn write_headers(&self, writer: &mut Writer) {
        let locals = self.symbols.iter().filter(|symbol| symbol.linkage.binding == Binding::Local).count();
        writer.write_symtab_section_header(1 + locals as u32);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
    }
}

impl CodeObject {
    fn descriptor_offset(&self, kernel: usize) -> u64 {
        self.sections[Self::RODATA].size.next_multiple_of(DESCRIPTOR_BYTES) + kernel as u64 * DESCRIPTOR_BYTES
    }

    pub(super) fn reserve_text(&self, writer: &mut Writer) -> Placed {
        let flags = elf::SHF_ALLOC | elf::SHF_EXECINSTR;
        Placed::reserve(writer, ".text", self.text.len() as u64, CODE_ALIGN as u64, elf::SHT_PROGBITS, flags)
    }

    pub(super) fn reserve_section<'o>(&'o self, writer: &mut Writer<'o>, index: usize) -> Placed {
        let section = &self.sections[index];
        let (size, align) = match index {
            Self::RODATA => (self.descriptor_offset(self.kernels.len()), section.align.max(DESCRIPTOR_BYTES)),
            _ => (section.size, section.align),
        };
        let kind = if section.is_zero_filled() { elf::SHT_NOBITS } else { elf::SHT_PROGBITS };
        let flags = if section.is_writable { elf::SHF_ALLOC | elf::SHF_WRITE } else { elf::SHF_ALLOC };
        Placed::reserve(writer, &section.name, size, align, kind, flags)
    }

    /// The first bytes of a section. The descriptors can point to their code if the text's distance is known.
    pub(super) fn section_bytes(&self, index: usize, text_distance: Option<u64>) -> Vec<u8> {
        let mut bytes = self.sections[index].bytes.clone();
        for (number, kernel) in self.kernels.iter().enumerate().filter(|_| index == Self::RODATA) {
            bytes.resize(self.descriptor_offset(number) as usize, 0);
            let entry = text_distance.map_or(0, |distance| distance + kernel.code.start as u64 - bytes.len() as u64);
            let mut descriptor = kernel.descriptor.0;
            descriptor.as_chunks_mut().0[ENTRY_OFFSET / 8] = entry.to_le_bytes();
            bytes.extend(descriptor);
        }
        bytes
    }

    pub(super) fn note(&self) -> Vec<u8> {
        let packed =
            rmp_serde::to_vec_named(&self.metadata()).expect("the metadata holds only numbers, strings and lists");
        let header = [7, packed.len() as u32, NT_AMDGPU_METADATA].map(u32::to_le_bytes);
        let mut note = [header.as_flattened(), b"AMDGPU\0\0", &packed].concat();
        note.resize(note.len().next_multiple_of(4), 0);
        note
    }

    /// Each kernel's code and descriptor, then the variables. A runtime knows an undefined one by its having no type.
    pub(super) fn symbols(&self) -> Vec<Symbol<'_>> {
        let kernels = self.kernels.iter().enumerate().flat_map(|(index, Kernel { code, metadata, linkage, .. })| {
            let (name, offset, size) = (metadata.name.as_bytes(), code.start as u64, code.len() as u64);
            let code = Symbol {
                name,
                linkage: *linkage,
                kind: elf::STT_FUNC,
                home: Some(Target::Text),
                offset,
                size,
                stands_for: None,
            };
            let (name, home, offset) =
                (metadata.symbol.as_bytes(), Some(Target::Section(Self::RODATA)), self.descriptor_offset(index));
            [code, Symbol { name, kind: elf::STT_OBJECT, home, offset, size: DESCRIPTOR_BYTES, ..code }]
        });
        let variables =
            self.variables.iter().enumerate().map(|(index, Variable { name, linkage, place, size })| Symbol {
                name: name.as_bytes(),
                linkage: match (linkage.binding, place) {
                    (Binding::Local, None) => Linkage { binding: Binding::Global, ..*linkage },
                    _ => *linkage,
                },
                kind: place.map_or(elf::STT_NOTYPE, |_| elf::STT_OBJECT),
                home: place.map(|(section, _)| Target::Section(section)),
                offset: place.map_or(0, |(_, offset)| offset),
                size: place.map_or(0, |_| *size),
                stands_for: Some(Target::Variable(index)),
            });
        kernels.chain(variables).collect()
    }

    /// A name ends at its first zero byte.
    pub(super) fn check_names(&self) -> std::result::Result<(), String> {
        match self.symbols().iter().find(|symbol| symbol.name.contains(&0)) {
            Some(symbol) => Err(format!("the name {:?} has a zero byte", String::from_utf8_lossy(symbol.name))),
            None => Ok(()),
        }
    }

    pub(super) fn write_header(&self, writer: &mut Writer, e_type: elf::FileType) -> Result<()> {
        writer.write_file_header(&FileHeader {
            os_abi: elf::OsAbi(ELFOSABI_AMDGPU_HSA),
            abi_version: self.version as u8 - ABI_VERSION_BIAS,
            e_type,
            e_machine: elf::EM_AMDGPU,
            e_entry: 0,
            e_flags: elf::FileFlags(self.chip.elf_flags),
        })
    }

    pub fn to_relocatable(&self) -> std::result::Result<Vec<u8>, String> {
        self.check_names()?;
        self.write_relocatable().map_err(|error| error.to_string())
    }

    /// For the text, each section and each section of DWARF: the name of its table of relocations, and those.
    fn relocation_tables(&self, debug: &[DebugSection]) -> Vec<(Target, String, Vec<Entry>)> {
        let entries = |list: &[Relocation]| {
            let kinds = [R_AMDGPU_REL32_LO, R_AMDGPU_REL32_HI, R_AMDGPU_ABS64];
            Vec::from_iter(list.iter().map(|own| (own.offset, kinds[own.kind as usize], own.target, own.addend)))
        };
        let mut lists = vec![(".text", entries(&self.references))];
        lists.extend(self.sections.iter().map(|section| (&*section.name, entries(&section.relocations))));
        lists[1 + Self::RODATA].1.extend(self.kernels.iter().enumerate().map(|(index, kernel)| {
            let addend = (kernel.code.start + ENTRY_OFFSET) as i64;
            (self.descriptor_offset(index) + ENTRY_OFFSET as u64, R_AMDGPU_REL64, Target::Text, addend)
        }));
        let of_debug = |own: &gimli::write::Relocation| {
            let section = debug.iter().position(|section| own.target == RelocationTarget::Section(section.id));
            let target = section.map_or(Target::Text, |index| Target::Section(self.sections.len() + index));
            (own.offset as u64, if own.size == 8 { R_AMDGPU_ABS64 } else { R_AMDGPU_ABS32 }, target, own.addend)
        };
        lists.extend(debug.iter().map(|own| (own.id.name(), own.relocations.iter().map(of_debug).collect())));
        let homes = [Target::Text].into_iter().chain((0..).map(Target::Section));
        homes.zip(lists).map(|(home, (name, list))| (home, format!(".rela{name}"), list)).collect()
    }

    fn write_relocatable(&self) -> Result<Vec<u8>> {
        let (note_bytes, debug, mut bytes) = (self.note(), self.lines.to_dwarf(0, self.text.len(), 8), Vec::new());
        let lists = self.relocation_tables(&debug);
        let of_section = |&(home, ..): &(Target, _, _)| {
            let (linkage, kind) = (Linkage::INTERNAL, elf::STT_SECTION);
            Symbol { name: b"", linkage, kind, home: Some(home), offset: 0, size: 0, stands_for: Some(home) }
        };
        let symbols = lists.iter().map(of_section).chain(self.symbols()).collect();

        let mut writer = Writer::new(Endianness::Little, true, &mut bytes);
        writer.reserve_file_header();
        let text = self.reserve_text(&mut writer);
        let mut sections =
            Vec::from_iter((0..self.sections.len()).map(|index| self.reserve_section(&mut writer, index)));
        sections.extend(debug.iter().map(|section| Placed::debug(&mut writer, section)));
        let places = Places { text, sections };
        let (note, comment) = (Placed::note(&mut writer, &note_bytes), Placed::comment(&mut writer));
        let mut tables = Vec::new();
        for ((_, name, list), section) in lists.iter().zip([&text].into_iter().chain(&places.sections)) {
            let count = list.len();
            if count != 0 {
                writer.reserve_section_index();
                tables.push((
                    writer.add_section_name(name.as_bytes()),
                    section.index,
                    writer.reserve_relocations(count, true),
                    count,
                ));
            }
        }
        let symtab = SymbolTable::reserve(&mut writer, symbols)?;
        let numbered = symtab.symbols.iter().zip(1..).filter_map(|(symbol, number)| Some((symbol.stands_for?, number)));
        let numbers = hashbrown::HashMap::<Target, u32>::from_iter(numbered);

        self.write_header(&mut writer, elf::ET_REL)?;
        text.write(&mut writer, &self.text);
        let (own, of_debug) = places.sections.split_at(self.sections.len());
        own.iter()
            .enumerate()
            .for_each(|(index, section)| section.write(&mut writer, &self.section_bytes(index, None)));
        of_debug.iter().zip(&debug).for_each(|(placed, section)| placed.write(&mut writer, section.bytes()));
        note.write(&mut writer, &note_bytes);
        comment.write(&mut writer, PRODUCER.as_bytes());
        for &(r_offset, kind, target, r_addend) in lists.iter().flat_map(|(.., list)| list) {
            let (r_sym, r_type) = (numbers[&target], elf::RelocationType(kind));
            writer.write_align_relocation();
            writer.write_relocation(true, &Rel { r_offset, r_sym, r_type, r_addend });
        }
        symtab.write(&mut writer, &places);
        writer.write_null_section_header();
        [&text]
            .into_iter()
            .chain(&places.sections)
            .chain([&note, &comment])
            .for_each(|section| section.write_header(&mut writer));
        for (name, section, offset, count) in tables {
            writer.write_relocation_section_header(name, section, symtab.index, offset, count, true);
        }
        symtab.write_headers(&mut writer);
        Ok(bytes)
    }
}
