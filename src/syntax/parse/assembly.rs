//! The lines of a function at the stage `linear` or later. They are assembled last, once the chip is known.

use super::*;
use crate::isa::gcn::{Assembler, label_number};
use crate::tables::find_chip;

pub(super) struct Unassembled {
    function: usize,
    text: String,
    note: Note,
    /// Where the text is, whatever source the note names.
    loc: Loc,
}

impl Parser<'_, '_> {
    /// From after the op's name.
    pub(super) fn assembly_line(&mut self, is_generic: bool, loc: Loc) -> Result<()> {
        let mut text = None;
        if is_generic {
            self.punctuation("()")?;
        } else {
            text = Some(self.s.bare_name()?);
        }
        let Dictionary { flags, attrs, .. } =
            self.dictionary_with(&["text"], |p, _| p.s.bare_name().map(|own| text = Some(own)))?;
        if is_generic {
            self.punctuation(":()->()")?;
        }
        if let Some((key, _)) = attrs.0.iter().find(|(key, _)| !matches!(key, Key::Space | Key::Global)) {
            return loc.fail(format!("an instruction has no attribute '{}'", key.name()));
        }
        let text = text.ok_or_else(|| loc.error("an instruction needs a 'text'"))?.into_owned();
        let note =
            Note { loc: self.location()?.unwrap_or(loc), flags, space: attrs.space(), global: attrs.get(Key::Global) };
        self.assembly.push(Unassembled { function: self.module.functions.len(), text, note, loc });
        Ok(())
    }

    pub(super) fn assemble(&mut self) -> Result<()> {
        let Some(first) = self.assembly.first() else { return Ok(()) };
        let chip = self.module.cpu.and_then(|name| find_chip(name).ok()).filter(|chip| chip.is_gcn());
        let chip = chip.ok_or_else(|| first.loc.error("instructions need a GCN chip in the module's 'generic.cpu'"))?;
        let mut assembler = Assembler::new(chip);
        assembler.keeps_literals = true;
        for Unassembled { function, text, note, loc } in &self.assembly {
            let line = match text.trim().strip_suffix(':') {
                Some(name) => {
                    label_number(name).map(Line::Label).ok_or_else(|| "a label is .L and a number".to_owned())
                }
                None => assembler.parse(text).map(|instruction| Line::Code(instruction, *note)),
            };
            self.module.functions[*function].lines.push(line.map_err(|reason| loc.error(reason))?);
        }
        Ok(())
    }
}
