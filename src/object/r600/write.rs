//! Writes a relocatable object. Tables come first in `.text`, at known addresses, so it needs no relocations.

use super::*;
use object::write::elf::{FileHeader, SectionHeader, Sym, Writer};
use object::{Endianness, elf};

impl Object {
    pub fn to_elf(&self) -> object::write::Result<Vec<u8>> {
        let all = self.kernels.iter().map(|kernel| &kernel.resources);
        let needed = Resources::pairs_needed(all.clone(), self.chip);
        let pairs = all.flat_map(|resources| resources.config_with(needed, self.chip));
        let config: Vec<u8> = pairs.flat_map(<[u32; 2]>::from).flat_map(u32::to_le_bytes).collect();
        let debug = self.lines.to_dwarf(0, self.text.len(), 4);
        let mut sections = vec![
            (".text", &self.text[..], CODE_ALIGN as u64, elf::SHF_ALLOC | elf::SHF_EXECINSTR),
            (CONFIG_SECTION, &config, 4, elf::SectionFlags(0)),
        ];
        sections.extend(debug.iter().map(|section| (section.id.name(), section.bytes(), 1, elf::SectionFlags(0))));
        let mut bytes = Vec::new();
        let mut writer = Writer::new(Endianness::Little, false, &mut bytes);

        writer.reserve_file_header();
        let reserved = Vec::from_iter(sections.iter().map(|&(name, contents, align, _)| {
            (
                writer.reserve_section_index(),
                writer.add_section_name(name.as_bytes()),
                writer.reserve(contents.len() as u64, align),
            )
        }));
        let text_index = reserved[0].0;
        let names = self.kernels.iter().map(|kernel| {
            writer.reserve_symbol_index(Some(text_index));
            writer.add_string(kernel.name.as_bytes())
        });
        let names: Vec<_> = names.collect();
        writer.reserve_symtab_section_index();
        writer.reserve_symtab();
        writer.reserve_strtab_section_index();
        writer.reserve_strtab()?;
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab()?;
        writer.reserve_section_headers();

        writer.write_file_header(&FileHeader {
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            e_type: elf::ET_REL,
            e_machine: elf::EM_AMDGPU,
            e_entry: 0,
            e_flags: elf::FileFlags(self.chip.elf_flags),
        })?;
        for &(_, contents, align, _) in &sections {
            writer.write_align(align);
            writer.write(contents);
        }
        writer.write_null_symbol();
        for (kernel, name) in self.kernels.iter().zip(names) {
            writer.write_symbol(&Sym {
                section: Some(text_index.0),
                st_name: writer.string_offset(Some(name)),
                st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_FUNC),
                st_other: Default::default(),
                st_shndx: Default::default(),
                st_value: kernel.code.start as u64,
                st_size: kernel.code.len() as u64,
            });
        }
        writer.write_strtab();
        writer.write_shstrtab();

        writer.write_null_section_header();
        for ((_, contents, sh_addralign, sh_flags), (_, name, sh_offset)) in sections.into_iter().zip(reserved) {
            let (sh_name, sh_size) = (writer.section_name_offset(Some(name)), contents.len() as u64);
            let rest = SectionHeader::default();
            writer.write_section_header(&SectionHeader {
                sh_name,
                sh_type: elf::SHT_PROGBITS,
                sh_flags,
                sh_offset,
                sh_size,
                sh_addralign,
                ..rest
            });
        }
        writer.write_symtab_section_header(1);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        Ok(bytes)
    }
}
