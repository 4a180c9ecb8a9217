//! Reads the assembly of one program. Mnemonics, registers and flags may be in any letter case.
//!
//! The number in front of a control-flow instruction is only a label, as `name:` is, so lines can be added freely.

mod alu;
mod transfers;

use super::print::*;
use super::*;
use crate::error::{Error, Loc, Result};
use crate::spec::{Chip, Form, Generation, OpCode, unknown};
use crate::syntax::Scanner;
use crate::tables::r600;
use hashbrown::HashMap;

struct Parser<'p, 't> {
    s: &'p mut Scanner<'t>,
    chip: &'p Chip,
    resources: &'p Resources,
    /// The chip's instructions, by their spelling.
    ops: Vec<(&'static str, OpCode)>,
    locs: Vec<Loc>,
}

impl Program {
    /// Reads up to the next directive. Also returns the place of each instruction, in the order of the text.
    pub fn parse(s: &mut Scanner, chip: &Chip, resources: &Resources) -> Result<(Program, Vec<Loc>)> {
        let exists =
            |op: &OpCode| op.row().dialect.is_machine() && op.row().form.is_encoded() && op.row().exists_on(chip);
        let spelling =
            |op: OpCode| if op.row().form == Form::Rat { rat_name(op) } else { op.row().spelling(Generation::R600) };
        let ops = OpCode::all().filter(exists).map(|op| (spelling(op), op)).collect();
        let mut parser = Parser { s, chip, resources, ops, locs: Vec::new() };
        Ok((parser.program()?, parser.locs))
    }
}

impl<'t> Parser<'_, 't> {
    fn program(&mut self) -> Result<Program> {
        let (mut program, mut labels, mut jumps) = (Program::default(), HashMap::new(), Vec::new());
        while !self.is_at_end() {
            let (loc, at) = (self.s.loc(), program.cf.len());
            if let Some(label) = self.label()
                && labels.insert(label, at as u32).is_some()
            {
                return loc.fail(format!("the label '{label}' is used twice"));
            }
            let op = self.instruction("control-flow instruction", &[Form::ControlFlow, Form::AluClause])?;
            program.cf.push(match op {
                _ if op.row().form == Form::AluClause => Cf::Alu(self.alu_clause(op)?),
                r600::EXPORT | r600::EXPORT_DONE => Cf::Export(self.export(op)?),
                r600::MEM_RAT | r600::MEM_RAT_CACHELESS | r600::MEM_SCRATCH => Cf::Write(self.write(op)?),
                _ => {
                    if has_target(op) {
                        jumps.push((at, self.s.loc(), self.s.name(b'@')?));
                    }
                    Cf::Flow(self.flow(op)?)
                }
            });
        }
        if !program.cf.last().is_some_and(Cf::ends_program) {
            let end = if self.chip.generation < Generation::CAYMAN { "the flag END_OF_PROGRAM" } else { "CF_END" };
            return self.locs.last().unwrap_or(&self.s.loc()).fail(format!("a program ends with {end}"));
        }
        for (at, loc, label) in jumps {
            if let Cf::Flow(flow) = &mut program.cf[at] {
                flow.address = *labels.get(&*label).ok_or_else(|| loc.error(format!("there is no label '{label}'")))?;
            }
        }
        program.lay_out();
        Ok(program)
    }

    fn is_at_end(&self) -> bool {
        self.s.at_end() || self.s.peek() == b'.'
    }

    fn label(&mut self) -> Option<&'t str> {
        let mut s = *self.s;
        let word = s.word();
        (s.eat(b':') || word.parse::<u32>().is_ok()).then(|| *self.s = s).map(|()| word)
    }

    fn flow(&mut self, op: OpCode) -> Result<Flow> {
        let mut flow = Flow { op, barrier: true, ..Flow::default() };
        while let Some(flag) = self.flag(&["POP", "END_OF_PROGRAM"])? {
            match flag {
                "POP" => flow.pop_count = self.after(b':')?.s.number_below(8)? as u8,
                _ => flow.end_of_program = true,
            }
        }
        // The clause ends at the next label or control-flow instruction.
        let (has_clause, flow_forms) = (matches!(op, r600::TEX | r600::VTX), [Form::ControlFlow, Form::AluClause]);
        while has_clause && !self.is_at_end() && self.find(&flow_forms).is_none() && !self.is_at_label() {
            flow.fetches.push(self.fetch()?);
        }
        if has_clause && flow.fetches.is_empty() { Err(self.s.expected("a fetch")) } else { Ok(flow) }
    }

    fn is_at_label(&mut self) -> bool {
        let before = *self.s;
        let found = self.label().is_some();
        *self.s = before;
        found
    }

    fn find(&self, forms: &[Form]) -> Option<OpCode> {
        let word = self.s.peek_word();
        self.ops
            .iter()
            .find(|(name, op)| name.eq_ignore_ascii_case(word) && forms.contains(&op.row().form))
            .map(|&(_, op)| op)
    }

    fn mnemonic(&mut self, kind: &str, forms: &[Form]) -> Result<OpCode> {
        let word = self.s.peek_word();
        let is_named = |op: OpCode| forms.contains(&op.row().form) && op.row().mnemonic().eq_ignore_ascii_case(word);
        match self.find(forms) {
            Some(op) => self.s.skip_token().map(|()| op),
            None if word.is_empty() => Err(self.s.expected("a mnemonic")),
            None if OpCode::all().any(is_named) => self.s.loc().fail(format!("{} has no {word}", self.chip.name)),
            None => {
                let known = self.ops.iter().filter(|(_, op)| forms.contains(&op.row().form)).map(|(name, _)| *name);
                self.s.loc().fail(unknown(kind, word, known))
            }
        }
    }

    /// The mnemonic that starts an instruction.
    fn instruction(&mut self, kind: &str, forms: &[Form]) -> Result<OpCode> {
        self.locs.push(self.s.loc());
        self.mnemonic(kind, forms)
    }

    fn after(&mut self, punctuation: u8) -> Result<&mut Self> {
        self.s.expect(punctuation).map(|()| self)
    }

    /// Nothing at the end of the line, or of the group.
    fn flag<'n>(&mut self, known: &[&'n str]) -> Result<Option<&'n str>> {
        let word = self.s.peek_word();
        match known.iter().find(|name| !name.is_empty() && name.eq_ignore_ascii_case(word)) {
            _ if !self.s.on_same_line() || self.s.peek() == b'}' => Ok(None),
            Some(name) => self.s.skip_token().map(|()| Some(*name)),
            None if word.is_empty() => Err(self.s.expected("a flag, or the end of the line")),
            None => self.s.loc().fail(unknown("flag", word, known.iter().copied())),
        }
    }

    /// The next word in capitals, as `read` understands it.
    fn word<T>(&mut self, what: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let item = read(&self.s.peek_word().to_ascii_uppercase()).ok_or_else(|| self.s.expected(what))?;
        self.s.skip_token().map(|()| item)
    }

    fn blame_last(&self, message: impl Into<String>) -> Error {
        self.locs[self.locs.len() - 1].error(message)
    }
}

fn selects<const COUNT: usize>(letters: &str) -> Option<[u8; COUNT]> {
    let selects = letters.chars().map(|letter| Some(CHANNELS.iter().position(|&other| other == letter)? as u8));
    selects.collect::<Option<Vec<u8>>>()?.try_into().ok()
}

fn channel(letter: &str) -> Option<u8> {
    selects(letter).map(|[channel]| channel).filter(|&channel| channel < 4)
}

/// The number in `T3.XY`, and what follows the dot.
fn register(word: &str) -> Option<(u8, &str)> {
    let (number, letters) = word.strip_prefix('T')?.split_once('.')?;
    Some((number.parse().ok().filter(|&number| number < 128)?, letters))
}
