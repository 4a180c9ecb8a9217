//! Reads our objects, and llc's.

use super::*;
use crate::tables::CHIPS;
use object::read::elf::{ElfFile32, FileHeader};
use object::{LittleEndian, Object as _, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind, elf};

impl Object {
    pub fn read(bytes: &[u8]) -> Result<Object, String> {
        let malformed = |error: object::Error| format!("this is no r600 object: {error}");
        let file = ElfFile32::<LittleEndian>::parse(bytes).map_err(malformed)?;
        let header = file.elf_header();
        let is_for = |chip: &&Chip| {
            !chip.is_gcn()
                && header.e_machine(LittleEndian) == elf::EM_AMDGPU
                && header.e_flags(LittleEndian).0 == chip.elf_flags
        };
        let chip = CHIPS.iter().find(is_for).ok_or("this object is for none of the chips that --mcpu=help lists")?;
        let section = |name: &str| file.section_by_name(name).ok_or(format!("this object has no section {name}"));

        let relocated = |name: &str| {
            let mut bytes = section(name)?.data().map_err(malformed)?.to_vec();
            for (offset, relocation) in section(name)?.relocations() {
                let RelocationTarget::Symbol(symbol) = relocation.target() else { continue };
                let address = file.symbol_by_index(symbol).map_err(malformed)?.address() as u32;
                let dword = bytes.get_mut(offset as usize..).and_then(<[u8]>::first_chunk_mut);
                let dword = dword.ok_or_else(|| format!("a relocation lies outside {name}"))?;
                *dword = u32::from_le_bytes(*dword).wrapping_add(address).to_le_bytes();
            }
            Ok::<_, String>(bytes)
        };
        let text = relocated(".text")?;
        let lines = LineTable::from_dwarf(|name| relocated(name).ok(), 0..text.len() as u64);

        let pairs = section(CONFIG_SECTION)?.data().map_err(malformed)?.as_chunks::<8>().0;
        let pairs = pairs.iter().map(|&pair| u64::from_le_bytes(pair)).map(|pair| (pair as u32, (pair >> 32) as u32));
        let resources = Resources::from_config(&Vec::from_iter(pairs), chip);
        let mut symbols: Vec<_> =
            file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition()).collect();
        symbols.sort_by_key(ObjectSymbol::address);
        if symbols.len() != resources.len()
            || symbols.iter().any(|symbol| symbol.address() + symbol.size() > text.len() as u64)
        {
            return Err(format!("the functions of this object do not match its .text and {CONFIG_SECTION}"));
        }
        let kernels = symbols.iter().zip(resources).map(|(symbol, resources)| Kernel {
            name: String::from_utf8_lossy(symbol.name_bytes().unwrap_or_default()).into_owned(),
            code: symbol.address() as usize..(symbol.address() + symbol.size()) as usize,
            resources,
        });
        Ok(Object { kernels: kernels.collect(), lines, ..Object::new(chip, text) })
    }
}
