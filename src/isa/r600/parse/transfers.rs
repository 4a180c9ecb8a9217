//! Fetches, samples, writes and exports.

use super::*;

impl Parser<'_, '_> {
    fn swizzled(&mut self) -> Result<(u8, [u8; 4])> {
        let read = |word: &str| register(word).and_then(|(number, letters)| Some((number, selects(letters)?)));
        self.word("a register with four selects, such as T1.XY0_", read)
    }

    fn address(&mut self) -> Result<(u8, u8)> {
        let (loc, source) = (self.s.loc(), self.register_operand()?);
        if source.relative {
            loc.fail("only an ALU instruction can use AR")
        } else {
            Ok((source.select as u8, source.channel))
        }
    }

    fn resource(&mut self) -> Result<u8> {
        Ok(self.after(b',')?.after(b'#')?.s.number_below(256)? as u8)
    }

    fn offset(&mut self) -> Result<u16> {
        Ok(self.s.number_below(1 << 16)? as u16)
    }

    pub(super) fn fetch(&mut self) -> Result<Fetch> {
        let op = self.instruction("fetch", &[Form::Fetch, Form::Texture, Form::Scratch])?;
        if op.row().form == Form::Scratch && op.row().results.is_empty() {
            return Err(self.blame_last("scratch memory is written by MEM_SCRATCH, outside a clause"));
        }
        let (register, selects) = self.swizzled()?;
        self.s.expect(b',')?;
        if op.row().form == Form::Texture {
            return Ok(Fetch { register, selects, ..self.sample(op)? });
        }
        let (source, source_channel) = if op == r600::READ_SCRATCH_AT { (0, 0) } else { self.address()? };
        let offset = if op == r600::READ_SCRATCH_AT { self.offset() } else { self.after(b',')?.offset() }?;
        let buffer = if op.row().form == Form::Scratch { 0 } else { self.resource()? };
        self.flag(&[])?;
        Ok(Fetch { register, selects, source, source_channel, offset, ..Fetch::new(op, buffer, self.resources) })
    }

    fn sample(&mut self, op: OpCode) -> Result<Fetch> {
        let ((source, selects), buffer, sampler) = (self.swizzled()?, self.resource()?, self.resource()?);
        let mut sampling = Sampling { selects, sampler, normalized: 0b1111, ..Sampling::default() };
        let normalized = |word: &str| {
            let bits = word
                .bytes()
                .rev()
                .try_fold(0u32, |bits, letter| b"UN".contains(&letter).then(|| bits << 1 | u32::from(letter == b'N')));
            bits.filter(|_| word.len() == 4).map(|bits| bits as u8)
        };
        let half_texels = |word: &str| {
            let halves = 2.0 * word.parse::<f32>().ok()?;
            (halves.fract() == 0.0 && (-16.0..16.0).contains(&halves)).then_some(halves as i16 as u16 & 31)
        };
        while let Some(flag) = self.flag(&["CT", "OFFSET", "MOD"])? {
            match flag {
                "CT" => {
                    sampling.normalized = self.after(b':')?.word("N or U for each of four coordinates", normalized)?
                }
                "MOD" => sampling.modifier = self.after(b':')?.s.number_below(4)? as u8,
                _ => {
                    for axis in 0..3 {
                        sampling.offsets |=
                            self.after(b':')?.word("half texels, from -8 to 7.5", half_texels)? << (5 * axis);
                    }
                }
            }
        }
        Ok(Fetch { source, sampling, ..Fetch::new(op, buffer, self.resources) })
    }

    pub(super) fn export(&mut self, op: OpCode) -> Result<Export> {
        let kind = self.word("PIXEL, POS or PARAM", |word| EXPORT_KINDS.iter().position(|name| *name == word))?;
        let base = self.s.number_below(1 << 13)? as u16;
        let mut export = Export::new(op, kind as u8, base, self.after(b',')?.swizzled()?);
        let burst = |word: &str| word.parse::<u8>().ok()?.checked_sub(1).filter(|&more| more < 16);
        while let Some(flag) = self.flag(&["BURST", "END_OF_PROGRAM"])? {
            match flag {
                "BURST" => export.burst = self.after(b':')?.word("a count from 1 to 16", burst)?,
                _ => export.end_of_program = true,
            }
        }
        Ok(export)
    }

    pub(super) fn write(&mut self, kind: OpCode) -> Result<Write> {
        let rat = (kind != r600::MEM_SCRATCH).then(|| self.mnemonic("RAT instruction", &[Form::Rat])).transpose()?;
        let (loc, (data, selects)) = (self.s.loc(), self.swizzled()?);
        if selects.iter().zip(0..).any(|(&select, channel)| select != channel && select != MASKED) {
            return loc.fail("a write has no swizzle: each channel is in its place, or is '_'");
        }
        let channel_mask = (0..4).filter(|&channel| selects[channel] != MASKED).map(|channel| 1 << channel).sum();
        let indexed = self.after(b',')?.s.peek().eq_ignore_ascii_case(&b'T');
        let read_index = |word: &str| register(word).filter(|(_, letter)| *letter == "X").map(|(number, _)| number);
        let index = if indexed { self.word("an index in channel X", read_index)? } else { 0 };
        if indexed {
            self.s.expect(b',')?;
        }
        let base = if rat.is_some() { self.after(b'#')?.offset() } else { self.offset() }?;
        let mut flags = Vec::new();
        while let Some(flag) = self.flag(&["ACK", "READ", "END_OF_PROGRAM"])? {
            flags.push(flag);
        }
        let op = rat.unwrap_or(match (flags.contains(&"READ"), indexed) {
            (true, true) => r600::READ_SCRATCH,
            (true, false) => r600::READ_SCRATCH_AT,
            (false, true) => r600::WRITE_SCRATCH,
            (false, false) => r600::WRITE_SCRATCH_AT,
        });
        let write = Write::new(op, flags.contains(&"ACK") || flags.contains(&"READ"), self.chip, self.resources);
        let end_of_program = flags.contains(&"END_OF_PROGRAM");
        Ok(Write { kind, data, channel_mask, indexed, index, base, end_of_program, ..write })
    }
}
