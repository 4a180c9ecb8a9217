//! Writes a code object: for a linker, or linked, in the layout that lld gives it.

use super::*;
use object::write::elf::{FileHeader, ProgramHeader, Rel, SectionHeader, SectionIndex, Sym, Writer};
use object::write::{Result, StringId};
use object::{Endianness, elf};

const ELFOSABI_AMDGPU_HSA: u8 = 64;
const PAGE: u64 = 0x1000;
const DESCRIPTOR_BYTES: u64 = 64;
const DYNAMIC_ENTRIES: usize = 7;

/// A section with its place in the file, and in memory.
#[derive(Clone, Copy)]
struct Placed {
    index: SectionIndex,
    name: StringId,
    offset: u64,
    address: u64,
    size: u64,
    align: u64,
}

impl Placed {
    fn reserve(writer: &mut Writer, name: &'static str, size: usize, align: u64) -> Placed {
        let (index, name, size) =
            (writer.reserve_section_index(), writer.add_section_name(name.as_bytes()), size as u64);
        Placed { index, name, offset: writer.reserve(size, align), address: 0, size, align }
    }

    fn write(&self, writer: &mut Writer, contents: &[u8]) {
        writer.pad_until(self.offset);
        writer.write(contents);
    }

    fn write_header(&self, writer: &mut Writer, sh_type: elf::SectionType, sh_flags: elf::SectionFlags) {
        let Placed { offset: sh_offset, address: sh_addr, size: sh_size, align: sh_addralign, .. } = *self;
        let (sh_name, rest) = (writer.section_name_offset(Some(self.name)), SectionHeader::default());
        writer.write_section_header(&SectionHeader {
            sh_name,
            sh_type,
            sh_flags,
            sh_addr,
            sh_offset,
            sh_size,
            sh_addralign,
            ..rest
        });
    }
}

/// A kernel's code, or its descriptor.
#[derive(Clone, Copy)]
struct Symbol<'o> {
    name: &'o [u8],
    is_code: bool,
    offset: u64,
    size: u64,
}

impl Symbol<'_> {
    fn entry(&self, st_name: u32, text: Placed, rodata: Placed) -> Sym {
        let (section, kind) = if self.is_code { (text, elf::STT_FUNC) } else { (rodata, elf::STT_OBJECT) };
        Sym {
            section: Some(section.index.0),
            st_name,
            st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, kind),
            st_other: elf::SymbolOther::default().with_visibility(elf::STV_PROTECTED),
            st_shndx: Default::default(),
            st_value: section.address + self.offset,
            st_size: self.size,
        }
    }
}

impl CodeObject {
    /// The descriptors follow the tables.
    fn descriptor_offset(&self, kernel: usize) -> u64 {
        (self.data.len() as u64).next_multiple_of(DESCRIPTOR_BYTES) + kernel as u64 * DESCRIPTOR_BYTES
    }

    fn rodata(&self, text_distance: Option<u64>) -> Vec<u8> {
        let mut bytes = self.data.clone();
        bytes.resize(self.descriptor_offset(0) as usize, 0);
        for kernel in &self.kernels {
            let entry = text_distance.map_or(0, |distance| distance + kernel.code.start as u64 - bytes.len() as u64);
            let mut descriptor = kernel.descriptor.0;
            descriptor.as_chunks_mut().0[ENTRY_OFFSET / 8] = entry.to_le_bytes();
            bytes.extend(descriptor);
        }
        bytes
    }

    fn note(&self) -> Vec<u8> {
        let kernels = self.kernels.iter().map(|kernel| kernel.metadata.clone()).collect();
        let metadata = Metadata { kernels, target: self.target(), version: [1, 2] };
        let packed = rmp_serde::to_vec_named(&metadata).expect("the metadata holds only numbers, strings and lists");
        let header = [7, packed.len() as u32, NT_AMDGPU_METADATA].map(u32::to_le_bytes);
        let mut note = [header.as_flattened(), b"AMDGPU\0\0", &packed].concat();
        note.resize(note.len().next_multiple_of(4), 0);
        note
    }

    fn symbols(&self) -> Vec<Symbol<'_>> {
        let pairs = self.kernels.iter().enumerate().map(|(index, Kernel { code, metadata, .. })| {
            [
                Symbol {
                    name: metadata.name.as_bytes(),
                    is_code: true,
                    offset: code.start as u64,
                    size: code.len() as u64,
                },
                Symbol {
                    name: metadata.symbol.as_bytes(),
                    is_code: false,
                    offset: self.descriptor_offset(index),
                    size: DESCRIPTOR_BYTES,
                },
            ]
        });
        pairs.flatten().collect()
    }

    fn write_header(&self, writer: &mut Writer, e_type: elf::FileType) -> Result<()> {
        let (os_abi, e_flags) = (elf::OsAbi(ELFOSABI_AMDGPU_HSA), elf::FileFlags(self.chip.elf_flags));
        writer.write_file_header(&FileHeader {
            os_abi,
            abi_version: ABI_VERSION,
            e_type,
            e_machine: elf::EM_AMDGPU,
            e_entry: 0,
            e_flags,
        })
    }

    pub fn to_relocatable(&self) -> Result<Vec<u8>> {
        let (note_bytes, rodata_bytes, symbols, mut bytes) =
            (self.note(), self.rodata(None), self.symbols(), Vec::new());
        let mut writer = Writer::new(Endianness::Little, true, &mut bytes);
        writer.reserve_file_header();
        let text = Placed::reserve(&mut writer, ".text", self.text.len(), CODE_ALIGN as u64);
        let rodata = Placed::reserve(&mut writer, ".rodata", rodata_bytes.len(), self.data_align.max(DESCRIPTOR_BYTES));
        let note = Placed::reserve(&mut writer, ".note", note_bytes.len(), 4);
        // Symbol 1 is the section of the data. Each kernel's two follow.
        let to_data = self.references.iter().map(|&Reference { offset, is_high, addend }| {
            let r_type = elf::RelocationType(if is_high { R_AMDGPU_REL32_HI } else { R_AMDGPU_REL32_LO });
            Rel { r_offset: offset as u64, r_sym: 1, r_type, r_addend: addend }
        });
        let to_code = (0..self.kernels.len()).map(|index| Rel {
            r_offset: self.descriptor_offset(index) + ENTRY_OFFSET as u64,
            r_sym: 2 + 2 * index as u32,
            r_type: elf::RelocationType(R_AMDGPU_REL64),
            r_addend: ENTRY_OFFSET as i64,
        });
        let lists = [(".rela.text", text, Vec::from_iter(to_data)), (".rela.rodata", rodata, Vec::from_iter(to_code))];
        let lists =
            Vec::from_iter(lists.into_iter().filter(|(.., list)| !list.is_empty()).map(|(name, section, list)| {
                writer.reserve_section_index();
                (writer.add_section_name(name.as_bytes()), section, writer.reserve_relocations(list.len(), true), list)
            }));
        (0..=symbols.len()).for_each(|_| _ = writer.reserve_symbol_index(None));
        let names = Vec::from_iter(symbols.iter().map(|symbol| writer.add_string(symbol.name)));
        let symtab = writer.reserve_symtab_section_index();
        writer.reserve_symtab();
        writer.reserve_strtab_section_index();
        writer.reserve_strtab()?;
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab()?;
        writer.reserve_section_headers();

        self.write_header(&mut writer, elf::ET_REL)?;
        text.write(&mut writer, &self.text);
        rodata.write(&mut writer, &rodata_bytes);
        note.write(&mut writer, &note_bytes);
        for (.., list) in &lists {
            writer.write_align_relocation();
            list.iter().for_each(|relocation| writer.write_relocation(true, relocation));
        }
        writer.write_null_symbol();
        let section = Symbol { name: b"", is_code: false, offset: 0, size: 0 }.entry(0, text, rodata);
        writer.write_symbol(&Sym {
            st_info: elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_SECTION),
            st_other: Default::default(),
            ..section
        });
        for (symbol, name) in symbols.iter().zip(names) {
            writer.write_symbol(&symbol.entry(writer.string_offset(Some(name)), text, rodata));
        }
        writer.write_strtab();
        writer.write_shstrtab();
        writer.write_null_section_header();
        text.write_header(&mut writer, elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR);
        rodata.write_header(&mut writer, elf::SHT_PROGBITS, elf::SHF_ALLOC);
        note.write_header(&mut writer, elf::SHT_NOTE, elf::SHF_ALLOC);
        for (name, section, offset, list) in lists {
            writer.write_relocation_section_header(name, section.index, symtab, offset, list.len(), true);
        }
        writer.write_symtab_section_header(2);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        Ok(bytes)
    }

    pub fn to_linked(&self) -> Result<Vec<u8>> {
        let (note_bytes, mut symbols, mut bytes) = (self.note(), self.symbols(), Vec::new());
        let count = symbols.len() as u32;
        let (buckets, bloom_words) = ((count / 4).max(1), (count * 12 / 64 + 1).next_power_of_two());
        symbols.sort_by_key(|symbol| elf::gnu_hash(symbol.name) % buckets);
        let mut writer = Writer::new(Endianness::Little, true, &mut bytes);
        writer.reserve_file_header();
        let headers_start = writer.reserved_len();
        writer.reserve_program_headers(8);
        let headers_size = writer.reserved_len() - headers_start;
        let mut note = Placed::reserve(&mut writer, ".note", note_bytes.len(), 4);
        symbols.iter().for_each(|_| _ = writer.reserve_dynamic_symbol_index());
        let names = Vec::from_iter(symbols.iter().map(|symbol| writer.add_dynamic_string(symbol.name)));
        let (_, dynsym) = (writer.reserve_dynsym_section_index(), writer.reserve_dynsym());
        let (_, gnu_hash) =
            (writer.reserve_gnu_hash_section_index(), writer.reserve_gnu_hash(bloom_words, buckets, count));
        let (_, hash) = (writer.reserve_hash_section_index(), writer.reserve_hash(count + 1, count + 1));
        let (_, dynstr) = (writer.reserve_dynstr_section_index(), writer.reserve_dynstr()?);
        let rodata_size = self.descriptor_offset(self.kernels.len()) as usize;
        let mut rodata = Placed::reserve(&mut writer, ".rodata", rodata_size, self.data_align.max(DESCRIPTOR_BYTES));
        let mut text = Placed::reserve(&mut writer, ".text", self.text.len(), CODE_ALIGN as u64);
        let (_, dynamic) = (writer.reserve_dynamic_section_index(), writer.reserve_dynamic(DYNAMIC_ENTRIES));
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab()?;
        writer.reserve_section_headers();
        // Each segment has pages of its own, and lies in them as it does in the file.
        let after = |end: u64, offset: u64| end.next_multiple_of(PAGE) + offset % PAGE;
        (note.address, rodata.address, text.address) =
            (note.offset, rodata.offset, after(rodata.offset + rodata.size, text.offset));
        let (dynamic_address, dynamic_size) = (after(text.address + text.size, dynamic), 16 * DYNAMIC_ENTRIES as u64);

        self.write_header(&mut writer, elf::ET_DYN)?;
        let (read, read_write) = (elf::PF_R, elf::PF_R | elf::PF_W);
        let segments = [
            (elf::PT_PHDR, read, headers_start, headers_start, headers_size, 8),
            (elf::PT_LOAD, read, 0, 0, rodata.offset + rodata.size, PAGE),
            (elf::PT_LOAD, read | elf::PF_X, text.offset, text.address, text.size, PAGE),
            (elf::PT_LOAD, read_write, dynamic, dynamic_address, dynamic_size, PAGE),
            (elf::PT_DYNAMIC, read_write, dynamic, dynamic_address, dynamic_size, 8),
            (elf::PT_GNU_RELRO, read, dynamic, dynamic_address, dynamic_size, 1),
            (elf::PT_GNU_STACK, read_write, 0, 0, 0, 0),
            (elf::PT_NOTE, read, note.offset, note.address, note.size, 4),
        ];
        writer.write_align_program_headers();
        for (p_type, p_flags, p_offset, p_vaddr, p_filesz, p_align) in segments {
            writer.write_program_header(&ProgramHeader {
                p_type,
                p_flags,
                p_offset,
                p_vaddr,
                p_paddr: p_vaddr,
                p_filesz,
                p_memsz: p_filesz,
                p_align,
            });
        }
        note.write(&mut writer, &note_bytes);
        writer.write_null_dynamic_symbol();
        for (symbol, name) in symbols.iter().zip(names) {
            writer.write_dynamic_symbol(&symbol.entry(writer.dynamic_string_offset(Some(name)), text, rodata));
        }
        writer.write_gnu_hash(1, 26, bloom_words, buckets, count, |index| elf::gnu_hash(symbols[index as usize].name));
        writer.write_hash(count + 1, count + 1, |index| Some(elf::hash(symbols[index.checked_sub(1)? as usize].name)));
        writer.write_dynstr();
        rodata.write(&mut writer, &self.rodata(Some(text.address - rodata.address)));
        text.write(&mut writer, &self.relocated_text(rodata.address.wrapping_sub(text.address) as i64));
        writer.write_align_dynamic();
        let entries: [_; DYNAMIC_ENTRIES] = [
            (elf::DT_SYMTAB, dynsym),
            (elf::DT_SYMENT, 24),
            (elf::DT_STRTAB, dynstr),
            (elf::DT_STRSZ, writer.dynstr_len().into()),
            (elf::DT_GNU_HASH, gnu_hash),
            (elf::DT_HASH, hash),
            (elf::DT_NULL, 0),
        ];
        entries.into_iter().try_for_each(|(tag, value)| writer.write_dynamic(tag, value))?;
        writer.write_shstrtab();
        writer.write_null_section_header();
        note.write_header(&mut writer, elf::SHT_NOTE, elf::SHF_ALLOC);
        writer.write_dynsym_section_header(dynsym, 1);
        writer.write_gnu_hash_section_header(gnu_hash);
        writer.write_hash_section_header(hash);
        writer.write_dynstr_section_header(dynstr);
        rodata.write_header(&mut writer, elf::SHT_PROGBITS, elf::SHF_ALLOC);
        text.write_header(&mut writer, elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR);
        writer.write_dynamic_section_header(dynamic_address);
        writer.write_shstrtab_section_header();
        Ok(bytes)
    }
}
