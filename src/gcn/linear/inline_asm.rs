//! Assembles the template of an `inline_asm`. Its instructions then get their waits and wait states as all others do.

use super::writer::{Writer, scalar};
use crate::error::Result;
use crate::gcn::dwords;
use crate::ir::*;
use crate::isa::gcn::*;
use crate::tables::{feature, gcn};

impl Writer<'_, '_> {
    pub fn inline_asm(&mut self, op: &Op) -> Result<()> {
        let template = op.attrs.get(Key::Template).map_or("", |index| self.texts[index as usize]);
        let text = self.with_registers(template, op).map_err(|reason| op.loc.error(reason))?;
        let statements = Vec::from_iter(text.lines().flat_map(statements));
        let labels = Vec::from_iter(statements.iter().enumerate().filter_map(|(at, statement)| match statement {
            Statement::Label(name) => Some((at, *name, self.label())),
            Statement::Code(_) => None,
        }));
        let (chip, mut writes_m0) = (self.chip, false);
        for (at, statement) in statements.iter().enumerate() {
            let &Statement::Code(text) = statement else {
                self.lines.extend(labels.iter().find(|(own, ..)| *own == at).map(|&(.., label)| Line::Label(label)));
                continue;
            };
            let fail = |reason: String| op.loc.error(format!("in the assembly `{text}`: {reason}"));
            let numbered = match text.rsplit_once(char::is_whitespace) {
                Some((start, name)) if is_branch_mnemonic(start) => {
                    let label = find_label(&labels, name, at)
                        .ok_or_else(|| fail("this label is not defined here".to_owned()))?;
                    format!("{start} .L{label}")
                }
                _ => text.to_owned(),
            };
            let instruction =
                self.assembler.get_or_insert_with(|| Assembler::new(chip)).parse(&numbered).map_err(fail)?;
            if let Some((rule, reason)) = check_instruction(&instruction, chip) {
                return Err(fail(format!("[{rule}] {reason}")));
            }
            writes_m0 |= instruction.writes().contains(&Operand::new(M0, 1));
            self.lines.push(Line::Code(instruction, Note { loc: op.loc, flags: Flags::VERBATIM, ..Note::default() }));
        }
        if writes_m0 && chip.has(feature::LDS_M0) {
            self.push(scalar(gcn::S_MOV_B32, M0, &[MINUS_ONE]));
        }
        Ok(())
    }

    fn with_registers(&self, template: &str, op: &Op) -> Result<String, String> {
        let values = Vec::from_iter(op.results.iter().chain(op.operands.iter().copied()));
        expand_template(template, |name| {
            let numbers: Vec<u16> =
                name.split('.').map(|number| number.parse::<u8>().ok().map(u16::from)).collect::<Option<_>>()?;
            let value = *values.get(usize::from(numbers[0]))?;
            let (first, count) = match numbers[1..] {
                [] => (0, dwords(self.f, value)),
                [dword] => (dword, 1),
                [first, count] if count > 0 => (first, count),
                _ => return None,
            };
            let own = Operand::new(self.register(value) + first, count);
            (first + count <= dwords(self.f, value)).then(|| print_register(own, self.chip))
        })
    }
}

/// `1b` is the last `1:` before a statement, and `1f` the next.
fn find_label(labels: &[(usize, &str, Label)], name: &str, at: usize) -> Option<Label> {
    let is_local = name.starts_with(|c: char| c.is_ascii_digit());
    let found = match name.split_at_checked(name.len().checked_sub(1)?).filter(|_| is_local) {
        Some((number, "b")) => labels.iter().rfind(|&&(own, other, _)| own < at && other == number),
        Some((number, "f")) => labels.iter().find(|&&(own, other, _)| own > at && other == number),
        _ => labels.iter().find(|&&(_, other, _)| other == name && !is_local),
    };
    found.map(|&(.., label)| label)
}
