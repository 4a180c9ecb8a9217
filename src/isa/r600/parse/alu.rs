//! ALU clauses.

use super::*;
use crate::ir::SLOT_NAMES;
use crate::spec::{Storage, Unit};

const MAX_LITERALS: usize = 4;

impl Parser<'_, '_> {
    pub(super) fn alu_clause(&mut self, op: OpCode) -> Result<AluClause> {
        let mut clause = AluClause { op, barrier: true, ..AluClause::default() };
        for lock in &mut clause.locks {
            if self.s.on_same_line() && self.s.peek() != b'{' {
                *lock = self.lock()?;
            }
        }
        let mut words = 0;
        while clause.groups.is_empty() || self.s.peek() == b'{' {
            let group = self.after(b'{')?.group(&clause.locks)?;
            words += group.words();
            if words > MAX_ALU_CLAUSE {
                return Err(self.blame_last(format!(
                    "[alu-clause-size] a clause holds {MAX_ALU_CLAUSE} slots, with its literals"
                )));
            }
            clause.groups.push(group);
        }
        Ok(clause)
    }

    fn lock(&mut self) -> Result<Lock> {
        let buffer = self.word("a lock, such as KC0[0-15]", |word| word.strip_prefix("KC")?.parse().ok())?;
        let lock = self.after(b'[')?.word("one or two lines of 16 constants, such as 16-47", |word| {
            let (first, last) = word.split_once('-')?;
            let (first, last): (u16, u16) = (first.parse().ok()?, last.parse().ok()?);
            let lines = [15, 31].into_iter().position(|more| last.checked_sub(first) == Some(more))? as u8 + 1;
            Some(Lock { buffer, lines, first_line: (first / 16).try_into().ok().filter(|_| first % 16 == 0)? })
        })?;
        self.s.expect(b']').map(|()| lock)
    }

    fn group(&mut self, locks: &[Lock; 2]) -> Result<Group> {
        let mut group = Group::default();
        while group.ops.is_empty() || !self.s.eat(b'}') {
            let is_slot = |word: &str| SLOT_NAMES.iter().position(|name| name.eq_ignore_ascii_case(word));
            let slot = self.word("a slot, from 'x:' to 't:'", is_slot)?;
            let alu = self.after(b':')?.alu(slot, &mut group, locks)?;
            let previous = group.slots(self.chip).last().map(|(slot, _)| slot);
            group.ops.push(alu);
            let taken = group.slots(self.chip).last().map_or(slot, |(slot, _)| slot);
            if previous.is_some_and(|previous| previous >= slot) {
                return Err(self.blame_last("[slot-order] slots go in the order x, y, z, w, t, each once"));
            }
            if taken != slot {
                let is_trans = alu.op.row().unit[self.chip.generation] == Unit::Trans;
                let reason = if is_trans {
                    "it runs nowhere else"
                } else {
                    "an op takes its destination's channel, and t only after that"
                };
                return Err(
                    self.blame_last(format!("[slot-order] this op goes to slot {}: {reason}", SLOT_NAMES[taken]))
                );
            }
        }
        // The copies of a replicated op differ from it only in their channel, and in not writing.
        let written = Vec::from_iter(group.ops.iter().copied().filter(|alu| alu.writes));
        for alu in &mut group.ops {
            if let Unit::ThreeSlots | Unit::FourSlots = alu.op.row().unit[self.chip.generation]
                && let Some(original) = written.iter().find(|other| other.op == alu.op && !alu.writes)
            {
                alu.register = original.register;
            }
        }
        group.literals.resize(group.literals.len().next_multiple_of(2), 0);
        Ok(group)
    }

    fn alu(&mut self, slot: usize, group: &mut Group, locks: &[Lock; 2]) -> Result<Alu> {
        let mut alu = Alu::new(self.instruction("ALU instruction", &[Form::Alu, Form::Lds])?);
        let row = alu.op.row();
        alu.channel = if slot == TRANS { 0 } else { slot as u8 };
        if !row.results.is_empty() {
            self.destination(&mut alu)?;
        }
        for index in 0..row.operands.len() {
            if index > 0 || !row.results.is_empty() {
                self.s.expect(b',')?;
            }
            alu.sources[index] = self.source(group, locks)?;
        }
        let swizzles = Vec::from_iter(swizzle_names(slot));
        let swizzles = Vec::from_iter(swizzles.iter().map(String::as_str));
        let known = [&["CLAMP", "UPDATE_EXEC", "UPDATE_PRED"][..], &OUTPUT_MODIFIERS, &PREDICATES, &swizzles].concat();
        while !self.is_at_label()
            && let Some(flag) = self.flag(&known)?
        {
            let among = |names: &[&str]| names.iter().position(|name| *name == flag).map(|index| index as u8);
            alu.clamp |= flag == "CLAMP";
            alu.updates_mask |= flag == "UPDATE_EXEC";
            alu.updates_predicate |= flag == "UPDATE_PRED";
            alu.output_modifier = among(&OUTPUT_MODIFIERS).unwrap_or(alu.output_modifier);
            alu.predicate = among(&PREDICATES).unwrap_or(alu.predicate);
            alu.swizzle = among(&swizzles).unwrap_or(alu.swizzle);
        }
        Ok(alu)
    }

    fn destination(&mut self, alu: &mut Alu) -> Result<()> {
        let word = self.s.peek_word().to_ascii_uppercase();
        match (alu.op.row().storage, &word[..]) {
            (Storage::LdsQueue, "OQA") | (Storage::AddressRegister, "AR") => return self.s.skip_token(),
            (Storage::LdsQueue, _) => return Err(self.s.expected("'OQA'")),
            (Storage::AddressRegister, _) => return Err(self.s.expected("'AR'")),
            _ if word.starts_with('_') => {
                alu.channel = self.word("a channel, as in _.X", |word| channel(word.strip_prefix("_.")?))?
            }
            _ => {
                let Source { select, channel, relative, .. } = self.register_operand()?;
                (alu.register, alu.channel, alu.relative, alu.writes) = (select as u8, channel, relative, true);
            }
        }
        Ok(())
    }

    pub(super) fn register_operand(&mut self) -> Result<Source> {
        let source = |(number, channel): (u8, u8), relative| Source {
            select: number.into(),
            channel,
            relative,
            ..Source::default()
        };
        if !self.s.peek_word().eq_ignore_ascii_case("T") {
            let read = |word: &str| register(word).and_then(|(number, letter)| Some((number, channel(letter)?)));
            return Ok(source(self.word("a register, from T0.X to T127.W", read)?, false));
        }
        self.s.word();
        let read = |word: &str| word.strip_suffix("+AR")?.parse().ok().filter(|&number| number < 128);
        let number = self.after(b'[')?.word("an index, as in T[3+AR]", read)?;
        Ok(source((number, self.channel_after_bracket()?), true))
    }

    fn channel_after_bracket(&mut self) -> Result<u8> {
        self.after(b']')?.word("a channel, from .X to .W", |word| channel(word.strip_prefix('.')?))
    }

    fn source(&mut self, group: &mut Group, locks: &[Lock; 2]) -> Result<Source> {
        let neg = !self.is_at_number() && self.s.eat(b'-');
        let close = [*b"||", *b"()"].into_iter().find(|&[open, _]| self.s.eat(open)).map(|[_, close]| close);
        let source = if self.is_at_number() { self.constant(group)? } else { self.named_source(locks)? };
        close.map_or(Ok(()), |close| self.s.expect(close))?;
        let abs = close == Some(b'|');
        Ok(Source { neg: neg != (source.neg && !abs), abs, ..source })
    }

    fn is_at_number(&self) -> bool {
        self.s.peek_word().trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
    }

    fn constant(&mut self, group: &mut Group) -> Result<Source> {
        if let Some((select, neg)) = inline_named(self.s.peek_word()) {
            return self.s.skip_token().map(|()| Source { select, neg, ..Source::default() });
        }
        let bits = self.word("a number of 32 bits", |word| match word.strip_prefix("0X") {
            Some(hex) => u32::from_str_radix(hex, 16).ok(),
            None if word.contains(['.', 'E']) => {
                word.parse().ok().filter(|float: &f32| float.is_finite()).map(f32::to_bits)
            }
            None => word.parse().ok().or(word.parse().ok().map(i32::cast_unsigned)),
        })?;
        let index = group.literals.iter().position(|&other| other == bits).unwrap_or(group.literals.len());
        if index == MAX_LITERALS {
            return Err(self.blame_last(format!("[literals] a group has at most {MAX_LITERALS} literals")));
        }
        group.literals.resize(group.literals.len().max(index + 1), bits);
        Ok(Source { select: select::LITERAL, channel: index as u8, ..Source::default() })
    }

    fn named_source(&mut self, locks: &[Lock; 2]) -> Result<Source> {
        let word = self.s.peek_word().to_ascii_uppercase();
        if word.starts_with('T') {
            return self.register_operand();
        }
        if word == "C" {
            return self.constant_register();
        }
        let (select, channel) = match word.strip_prefix("KC").and_then(|buffer| buffer.parse().ok()) {
            Some(buffer) => self.s.skip_token().and_then(|()| self.locked_constant(buffer, locks))?,
            None => self.word("an operand", |word| match word.split_once('.') {
                Some(("PV", letter)) => Some((select::PREVIOUS_VECTOR, channel(letter)?)),
                Some((name, letter)) => {
                    let number: u16 = name.strip_prefix("PARAM")?.parse().ok().filter(|&number| number < 32)?;
                    Some((select::PARAMETER + number, channel(letter)?))
                }
                None => SELECTORS.iter().find(|(_, name)| *name == word).map(|&(select, _)| (select, 0)),
            })?,
        };
        Ok(Source { select, channel, ..Source::default() })
    }

    fn constant_register(&mut self) -> Result<Source> {
        self.s.word();
        let (register, relative) = self.after(b'[')?.word("a constant register, as in C[3] or C[3+AR]", |word| {
            let number = word.strip_suffix("+AR");
            Some((number.unwrap_or(word).parse::<u8>().ok()?, number.is_some()))
        })?;
        let (select, channel) = (select::CONSTANT_FILE + u16::from(register), self.channel_after_bracket()?);
        Ok(Source { select, channel, relative, ..Source::default() })
    }

    fn locked_constant(&mut self, buffer: u8, locks: &[Lock; 2]) -> Result<(u16, u8)> {
        let index = self.after(b'[')?.s.number_below(1 << 16)? as u16;
        let select = locks.iter().zip([select::KCACHE, select::KCACHE + 32]).find_map(|(lock, first)| {
            let within = index.checked_sub(16 * u16::from(lock.first_line))?;
            (lock.buffer == buffer && within < 16 * u16::from(lock.lines)).then(|| first + within)
        });
        let select =
            select.ok_or_else(|| self.blame_last("[kcache-lock] the clause has not locked this line of constants"))?;
        Ok((select, self.channel_after_bracket()?))
    }
}
