//! A line table as DWARF, and back.

use super::{LineTable, PRODUCER, SourceLine};
use gimli::write::{Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString, RelocateWriter};
use gimli::write::{Relocation, RelocationTarget, Sections, Writer};
use gimli::{EndianSlice, LittleEndian, SectionId};

/// Its bytes are right for a text at the address that it was written for. The relocations are for a linker that moves it.
#[derive(Clone)]
pub struct DebugSection {
    pub id: SectionId,
    bytes: EndianVec<LittleEndian>,
    /// The one symbol is the start of the text.
    pub relocations: Vec<Relocation>,
}

impl DebugSection {
    pub fn bytes(&self) -> &[u8] {
        self.bytes.slice()
    }
}

impl RelocateWriter for DebugSection {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

impl LineTable {
    /// One unit that covers the text, or no section for an empty table. Their sizes do not depend on the text's address.
    pub fn to_dwarf(&self, text_address: u64, text_bytes: usize, address_size: u8) -> Vec<DebugSection> {
        let Some(first) = self.files().first() else { return Vec::new() };
        let encoding = gimli::Encoding { format: gimli::Format::Dwarf32, version: 4, address_size };
        let folder = std::env::current_dir().unwrap_or_else(|_| ".".into()).display().to_string();
        let string = |text: &str| LineString::String(text.into());
        let mut program = LineProgram::new(encoding, Default::default(), string(&folder), None, string(first), None);
        let start = Address::Symbol { symbol: 0, addend: 0 };
        program.begin_sequence(Some(start));
        for (offset, source) in self.rows().filter(|&(offset, _)| offset < text_bytes) {
            let SourceLine { path, line, column } = source.unwrap_or(SourceLine { path: first, line: 0, column: 0 });
            let file = program.add_file(string(path), program.default_directory(), None);
            let row = program.row();
            (row.address_offset, row.file, row.line, row.column) = (offset as u64, file, line.into(), column.into());
            program.generate_row();
        }
        program.end_sequence(text_bytes as u64);

        let mut dwarf = DwarfUnit::new(encoding);
        dwarf.unit.line_program = program;
        let root = dwarf.unit.get_mut(dwarf.unit.root());
        root.set(gimli::DW_AT_producer, AttributeValue::String(PRODUCER.into()));
        root.set(gimli::DW_AT_name, AttributeValue::String(first.clone().into()));
        root.set(gimli::DW_AT_comp_dir, AttributeValue::String(folder.into()));
        root.set(gimli::DW_AT_low_pc, AttributeValue::Address(start));
        root.set(gimli::DW_AT_high_pc, AttributeValue::Udata(text_bytes as u64));

        let blank =
            DebugSection { id: SectionId::DebugInfo, bytes: EndianVec::new(LittleEndian), relocations: Vec::new() };
        let (mut all, mut written) = (Sections::new(blank), Vec::new());
        let keep = |id: SectionId, section: &mut DebugSection| {
            for &Relocation { offset, size, target, addend, .. } in &section.relocations {
                let base = if matches!(target, RelocationTarget::Symbol(_)) { text_address } else { 0 };
                section.bytes.write_udata_at(offset, base + addend as u64, size)?;
            }
            written.extend((!section.bytes().is_empty()).then(|| DebugSection { id, ..section.clone() }));
            Ok(())
        };
        dwarf.write(&mut all).and_then(|()| all.for_each_mut(keep)).expect("every value fits its field");
        written
    }

    /// `section` gives a section's relocated bytes. Code runs without its lines, so those that cannot be read are left out.
    pub fn from_dwarf(section: impl Fn(&str) -> Option<Vec<u8>>, text: std::ops::Range<u64>) -> LineTable {
        let read = || {
            let load = |id: SectionId| section(id.name()).or((id != SectionId::DebugLine).then(Vec::new)).ok_or(());
            let sections = gimli::DwarfSections::load(load).ok()?;
            let context =
                addr2line::Context::from_dwarf(sections.borrow(|bytes| EndianSlice::new(bytes, LittleEndian)));
            let (context, mut table) = (context.ok()?, LineTable::default());
            let mut spans = Vec::from_iter(context.find_location_range(text.start, text.end).ok()?);
            spans.sort_by_key(|span| span.0);
            for (address, length, own) in spans.into_iter().filter(|span| text.contains(&span.0)) {
                let (mut frames, mut calls) = (context.find_frames(address).skip_all_loads().ok()?, Vec::new());
                while let Some(frame) = frames.next().ok()? {
                    calls.extend(frame.location.as_ref().and_then(source_line));
                }
                // What a header has put there belongs to the line of the kernel's own file that called it.
                let in_kernels_file = calls.last().and_then(|outer| calls.iter().find(|call| call.path == outer.path));
                let offset = (address - text.start) as usize;
                table.push(offset, in_kernels_file.copied().or(source_line(&own)));
                table.push(offset.saturating_add(length as usize), None);
            }
            Some(table)
        };
        read().unwrap_or_default()
    }
}

fn source_line<'c>(location: &addr2line::Location<'c>) -> Option<SourceLine<'c>> {
    Some(SourceLine { path: location.file?, line: location.line?, column: location.column.unwrap_or(0) })
}
