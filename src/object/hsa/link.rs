//! Writes the shared object that a runtime loads: read-only data, code and writable data, each in a segment.
//!
//! The first two are laid out as lld would. ROCr reads the dynamic symbols and relocations, while HIP and OpenCL
//! read the note and `.symtab`.

use super::image::Addresses;
use super::write::{Placed, Places, Symbol, SymbolTable};
use super::*;
use crate::ir::{Binding, Visibility};
use object::write::elf::{ProgramHeader, Rel, SectionIndex, Writer};
use object::{Endianness, elf};

const PAGE: u64 = 0x1000;
const RELOCATION_BYTES: u64 = 24;

impl CodeObject {
    pub fn to_linked(&self) -> Result<Vec<u8>, String> {
        self.check_names()?;
        self.write_linked().map_err(|error| error.to_string())
    }

    /// Those that the symbol table has, and those that a loader sees, with the undefined ones first.
    fn linked_symbols(&self) -> (Vec<Symbol<'_>>, Vec<Symbol<'_>>) {
        let mut all = self.symbols();
        for symbol in
            all.iter_mut().filter(|symbol| symbol.linkage.visibility == Visibility::Hidden && symbol.home.is_some())
        {
            symbol.linkage.binding = Binding::Local;
        }
        let dynamic = all.iter().copied().filter(|symbol| symbol.linkage.binding != Binding::Local).collect();
        (all, dynamic)
    }

    fn write_linked(&self) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let (note_bytes, (all_symbols, mut symbols), mut bytes) = (self.note(), self.linked_symbols(), Vec::new());
        let (count, defined) =
            (symbols.len() as u32, symbols.iter().filter(|symbol| symbol.home.is_some()).count() as u32);
        let (buckets, bloom_words) = ((defined / 4).max(1), (defined * 12 / 64 + 1).next_power_of_two());
        symbols.sort_by_key(|symbol| symbol.home.map(|_| elf::gnu_hash(symbol.name) % buckets));
        let relocations = self.sections.iter().map(|section| section.relocations.len()).sum::<usize>();
        let mut order = Vec::from_iter(0..self.sections.len());
        order.sort_by_key(|&index| (self.sections[index].is_writable, self.sections[index].is_zero_filled()));
        let (read_only, writable) = order.split_at(order.partition_point(|&index| !self.sections[index].is_writable));

        let mut writer = Writer::new(Endianness::Little, true, &mut bytes);
        writer.reserve_file_header();
        let headers_start = writer.reserved_len();
        writer.reserve_program_headers(8);
        let headers_size = writer.reserved_len() - headers_start;
        let mut note = Placed::note(&mut writer, &note_bytes);
        writer.reserve_null_dynamic_symbol_index();
        symbols.iter().for_each(|_| _ = writer.reserve_dynamic_symbol_index());
        let names = Vec::from_iter(symbols.iter().map(|symbol| writer.add_dynamic_string(symbol.name)));
        let (dynsym_index, dynsym) = (writer.reserve_dynsym_section_index(), writer.reserve_dynsym());
        let (_, gnu_hash) =
            (writer.reserve_gnu_hash_section_index(), writer.reserve_gnu_hash(bloom_words, buckets, defined));
        let (_, hash) = (writer.reserve_hash_section_index(), writer.reserve_hash(count + 1, count + 1));
        let (_, dynstr) = (writer.reserve_dynstr_section_index(), writer.reserve_dynstr()?);
        let rela = (relocations != 0).then(|| {
            writer.reserve_section_index();
            (writer.add_section_name(b".rela.dyn"), writer.reserve_relocations(relocations, true))
        });
        let mut sections =
            Vec::from_iter(read_only.iter().map(|&index| (index, self.reserve_section(&mut writer, index))));
        let read_only_end = writer.reserved_len();
        let mut text = self.reserve_text(&mut writer);
        let mut entries = vec![(elf::DT_SYMTAB, dynsym), (elf::DT_SYMENT, 24), (elf::DT_STRTAB, dynstr)];
        entries.extend([
            (elf::DT_STRSZ, writer.dynstr_len().into()),
            (elf::DT_GNU_HASH, gnu_hash),
            (elf::DT_HASH, hash),
        ]);
        if let Some((_, offset)) = rela {
            let size = RELOCATION_BYTES * relocations as u64;
            entries.extend([(elf::DT_RELA, offset), (elf::DT_RELASZ, size), (elf::DT_RELAENT, RELOCATION_BYTES)]);
        }
        entries.push((elf::DT_NULL, 0));
        let (_, dynamic) = (writer.reserve_dynamic_section_index(), writer.reserve_dynamic(entries.len()));
        sections.extend(writable.iter().map(|&index| (index, self.reserve_section(&mut writer, index))));
        let writable_size = writer.reserved_len() - dynamic;
        let comment = Placed::comment(&mut writer);

        // Each segment has pages of its own, and lies in them as it does in the file.
        let after = |end: u64, offset: u64, page: u64| end.next_multiple_of(page) + offset % page;
        (note.address, text.address) = (note.offset, after(read_only_end, text.offset, PAGE));
        let debug = self.lines.to_dwarf(text.address, self.text.len(), 8);
        let debug = Vec::from_iter(debug.iter().map(|section| (Placed::debug(&mut writer, section), section.bytes())));
        let symtab = SymbolTable::reserve(&mut writer, all_symbols)?;
        let page = writable.iter().map(|&index| self.sections[index].align).fold(PAGE, u64::max);
        let (dynamic_address, dynamic_size) =
            (after(text.address + text.size, dynamic, page), 16 * entries.len() as u64);
        let mut end = dynamic_address + dynamic_size;
        for (index, section) in &mut sections {
            section.address = section.offset;
            if self.sections[*index].is_writable {
                section.address =
                    (section.offset - dynamic + dynamic_address).max(end).next_multiple_of(self.sections[*index].align);
                end = section.address + section.size;
            }
        }
        let in_file = sections.clone();
        sections.sort_by_key(|(index, _)| *index);
        let places = Places { text, sections: sections.into_iter().map(|(_, section)| section).collect() };
        let addresses =
            Addresses { text: text.address, sections: places.sections.iter().map(|section| section.address).collect() };

        self.write_header(&mut writer, elf::ET_DYN)?;
        let (read, read_write) = (elf::PF_R, elf::PF_R | elf::PF_W);
        let segments = [
            (elf::PT_PHDR, read, headers_start, headers_start, [headers_size; 2], 8),
            (elf::PT_LOAD, read, 0, 0, [read_only_end; 2], PAGE),
            (elf::PT_LOAD, read | elf::PF_X, text.offset, text.address, [text.size; 2], PAGE),
            (
                elf::PT_LOAD,
                read_write,
                dynamic,
                dynamic_address,
                [writable_size, writable_size.max(end - dynamic_address)],
                PAGE,
            ),
            (elf::PT_DYNAMIC, read_write, dynamic, dynamic_address, [dynamic_size; 2], 8),
            (elf::PT_GNU_RELRO, read, dynamic, dynamic_address, [dynamic_size; 2], 1),
            (elf::PT_GNU_STACK, read_write, 0, 0, [0; 2], 0),
            (elf::PT_NOTE, read, note.offset, note.address, [note.size; 2], 4),
        ];
        writer.write_align_program_headers();
        for (p_type, p_flags, p_offset, p_vaddr, [p_filesz, p_memsz], p_align) in segments {
            writer.write_program_header(&ProgramHeader {
                p_type,
                p_flags,
                p_offset,
                p_vaddr,
                p_paddr: p_vaddr,
                p_filesz,
                p_memsz,
                p_align,
            });
        }
        note.write(&mut writer, &note_bytes);
        writer.write_null_dynamic_symbol();
        for (symbol, name) in symbols.iter().zip(names) {
            writer.write_dynamic_symbol(&symbol.entry(writer.dynamic_string_offset(Some(name)), &places));
        }
        let hashed = &symbols[(count - defined) as usize..];
        writer.write_gnu_hash(1 + count - defined, 26, bloom_words, buckets, defined, |index| {
            elf::gnu_hash(hashed[index as usize].name)
        });
        writer.write_hash(count + 1, count + 1, |index| Some(elf::hash(symbols[index.checked_sub(1)? as usize].name)));
        writer.write_dynstr();
        for relocation in self.dynamic_relocations(&symbols, &addresses)? {
            writer.write_align_relocation();
            writer.write_relocation(true, &relocation);
        }
        let (before, behind) = in_file.split_at(read_only.len());
        for (index, section) in before {
            section.write(&mut writer, &self.section_bytes(*index, Some(text.address - section.address)));
        }
        let mut code = self.text.clone();
        self.relocate(&mut code, text.address, &self.references, &addresses)?;
        text.write(&mut writer, &code);
        writer.write_align_dynamic();
        entries.into_iter().try_for_each(|(tag, value)| writer.write_dynamic(tag, value))?;
        behind.iter().for_each(|(index, section)| section.write(&mut writer, &self.section_bytes(*index, None)));
        comment.write(&mut writer, PRODUCER.as_bytes());
        debug.iter().for_each(|(section, bytes)| section.write(&mut writer, bytes));
        symtab.write(&mut writer, &places);

        writer.write_null_section_header();
        note.write_header(&mut writer);
        writer.write_dynsym_section_header(dynsym, 1);
        writer.write_gnu_hash_section_header(gnu_hash);
        writer.write_hash_section_header(hash);
        writer.write_dynstr_section_header(dynstr);
        if let Some((name, offset)) = rela {
            write_relocation_header(&mut writer, name, offset, relocations, dynsym_index);
        }
        before.iter().for_each(|(_, section)| section.write_header(&mut writer));
        text.write_header(&mut writer);
        writer.write_dynamic_section_header(dynamic_address);
        behind.iter().for_each(|(_, section)| section.write_header(&mut writer));
        comment.write_header(&mut writer);
        debug.iter().for_each(|(section, _)| section.write_header(&mut writer));
        symtab.write_headers(&mut writer);
        Ok(bytes)
    }

    /// A pointer to what the object defines only needs its base added.
    fn dynamic_relocations(&self, symbols: &[Symbol], addresses: &Addresses) -> Result<Vec<Rel>, String> {
        let mut all = Vec::new();
        for (section, start) in self.sections.iter().zip(&addresses.sections) {
            for &Relocation { offset, target, addend, .. } in &section.relocations {
                let is_imported =
                    |symbol: &Symbol| symbol.stands_for == Some(target) && symbol.linkage.is_preemptible();
                let imported = symbols.iter().take_while(|symbol| symbol.home.is_none()).position(is_imported);
                let (r_sym, kind, r_addend) = match imported {
                    Some(index) => (1 + index as u32, R_AMDGPU_ABS64, addend),
                    None => (0, R_AMDGPU_RELATIVE64, addend.wrapping_add(self.address_of(target, addresses)? as i64)),
                };
                all.push(Rel { r_offset: start + offset, r_sym, r_type: elf::RelocationType(kind), r_addend });
            }
        }
        Ok(all)
    }
}

fn write_relocation_header(
    writer: &mut Writer,
    name: object::write::StringId,
    offset: u64,
    count: usize,
    symbols: SectionIndex,
) {
    writer.write_section_header(&object::write::elf::SectionHeader {
        sh_name: writer.section_name_offset(Some(name)),
        sh_type: elf::SHT_RELA,
        sh_flags: elf::SHF_ALLOC,
        sh_addr: offset,
        sh_offset: offset,
        sh_size: RELOCATION_BYTES * count as u64,
        sh_link: symbols.0,
        sh_info: 0,
        sh_addralign: 8,
        sh_entsize: RELOCATION_BYTES,
    });
}
