//! A shared library with no code: a name, and the libraries whose symbols it offers, in order.
//!
//! Some builds of HIP open comgr by name and look its functions up there, which passes over a preloaded library. The
//! dynamic linker gives them the first library that it has loaded with that name, so a shim can put ours in front.

use object::elf::{self, Dyn64, FileHeader64, ProgramHeader64};
use object::{I64, LittleEndian, U16, U32, U64, bytes_of};

pub fn shim(soname: &str, needed: &[&[u8]]) -> Vec<u8> {
    const LE: LittleEndian = LittleEndian;
    let (mut strings, mut entries) = (vec![0], Vec::new());
    for (tag, name) in needed.iter().map(|&name| (elf::DT_NEEDED, name)).chain([(elf::DT_SONAME, soname.as_bytes())]) {
        entries.push((tag, strings.len()));
        strings.extend(name.iter().chain([&0]));
    }
    // The symbol table holds the null symbol alone. With no hash table, nothing is looked up there.
    let (header_bytes, segment_bytes) =
        (size_of::<FileHeader64<LittleEndian>>(), size_of::<ProgramHeader64<LittleEndian>>());
    let (symbols, symbol_bytes) = (header_bytes + 3 * segment_bytes, size_of::<elf::Sym64<LittleEndian>>());
    let dynamic = (symbols + symbol_bytes + strings.len()).next_multiple_of(8);
    entries.extend([
        (elf::DT_SYMTAB, symbols),
        (elf::DT_STRTAB, symbols + symbol_bytes),
        (elf::DT_STRSZ, strings.len()),
        (elf::DT_NULL, 0),
    ]);
    let end = dynamic + entries.len() * size_of::<Dyn64<LittleEndian>>();
    let wide = |value: usize| U64::new(LE, value as u64);
    let header = FileHeader64 {
        e_ident: elf::Ident {
            magic: elf::ELFMAG,
            class: elf::ELFCLASS64,
            data: elf::ELFDATA2LSB,
            version: elf::EV_CURRENT,
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            padding: [0; 7],
        },
        e_type: U16::new(LE, elf::ET_DYN),
        e_machine: U16::new(LE, if cfg!(target_arch = "aarch64") { elf::EM_AARCH64 } else { elf::EM_X86_64 }),
        e_version: U32::new(LE, 1),
        e_entry: wide(0),
        e_phoff: wide(header_bytes),
        e_shoff: wide(0),
        e_flags: Default::default(),
        e_ehsize: U16::new(LE, header_bytes as u16),
        e_phentsize: U16::new(LE, segment_bytes as u16),
        e_phnum: U16::new(LE, 3),
        e_shentsize: Default::default(),
        e_shnum: Default::default(),
        e_shstrndx: Default::default(),
    };
    let mut bytes = bytes_of(&header).to_vec();
    // Without the last, the library would ask for a stack that can be executed.
    for (kind, start, end, align) in
        [(elf::PT_LOAD, 0, end, 1 << 16), (elf::PT_DYNAMIC, dynamic, end, 8), (elf::PT_GNU_STACK, 0, 0, 16)]
    {
        bytes.extend(bytes_of(&ProgramHeader64 {
            p_type: U32::new(LE, kind),
            p_flags: U32::new(LE, elf::PF_R | elf::PF_W),
            p_offset: wide(start),
            p_vaddr: wide(start),
            p_paddr: wide(start),
            p_filesz: wide(end - start),
            p_memsz: wide(end - start),
            p_align: wide(align),
        }));
    }
    bytes.resize(symbols + symbol_bytes, 0);
    bytes.extend(strings);
    bytes.resize(dynamic, 0);
    entries
        .into_iter()
        .for_each(|(tag, value)| bytes.extend(bytes_of(&Dyn64 { d_tag: I64::new(LE, tag), d_val: wide(value) })));
    bytes
}
