//! The bit layout of each instruction, written once for both directions.

use super::*;
use crate::spec::{Chip, Form, Generation, Op, OpCode};
use crate::tables::r600;

/// An instruction's bits, on their way into or out of its fields.
struct Codec {
    bits: u128,
    is_decoding: bool,
    /// The bits that some field covers.
    covered: u128,
}

trait Field: Copy + Into<u32> {
    fn from_bits(bits: u32) -> Self;
}

macro_rules! fields {
    ($($ty:ty = $convert:expr),*) => {$(
        impl Field for $ty {
            fn from_bits(bits: u32) -> Self {
                $convert(bits)
            }
        }
    )*};
}

fields!(bool = |bits| bits != 0, u8 = |bits| bits as u8, u16 = |bits| bits as u16, u32 = |bits| bits);

impl Codec {
    fn encoder() -> Codec {
        Codec { bits: 0, is_decoding: false, covered: 0 }
    }

    fn decoder(bits: impl Into<u128>) -> Codec {
        Codec { bits: bits.into(), is_decoding: true, covered: 0 }
    }

    /// `width` bits from bit `low` of dword `dword`.
    #[inline(always)]
    fn field<T: Field>(&mut self, dword: u32, low: u32, width: u32, value: &mut T) {
        let (shift, mask) = (32 * dword + low, (1u128 << width) - 1);
        self.covered |= mask << shift;
        match self.is_decoding {
            true => *value = T::from_bits((self.bits >> shift & mask) as u32),
            false => self.bits |= (u128::from((*value).into()) & mask) << shift,
        }
    }

    /// A field that follows from the op, or from the instruction's place.
    #[inline(always)]
    fn implied(&mut self, dword: u32, low: u32, width: u32, value: impl TryInto<u32>) {
        self.field(dword, low, width, &mut value.try_into().unwrap_or(0));
    }

    /// A set bit that we have no field for would change what the instruction does.
    fn finish<T>(&self, instruction: T) -> Result<T, String> {
        match self.bits & !self.covered {
            0 => Ok(instruction),
            stray => Err(format!("the instruction {:#x} sets the reserved or unsupported bits {stray:#x}", self.bits)),
        }
    }
}

fn bits(word: u64, low: u32, width: u32) -> u16 {
    (word >> low & ((1 << width) - 1)) as u16
}

/// The three-source opcode under which all LDS ops go.
const LDS_IDX_OP: u16 = 0x11;
/// The VC_INST of a memory read.
const MEMORY_READ: u16 = 2;
const FORMAT_32_32_32_32: u16 = 0x22;

#[inline]
fn code(op: OpCode, chip: &Chip) -> u16 {
    op.row().code[chip.generation].unwrap_or(0)
}

fn find(chip: &Chip, form: Form, number: u16, fits: impl Fn(&Op) -> bool) -> Result<OpCode, String> {
    let is_it =
        |op: &OpCode| op.row().form == form && op.row().exists_on(chip) && code(*op, chip) == number && fits(op.row());
    OpCode::all()
        .find(is_it)
        .ok_or_else(|| format!("{} has no {form:?} instruction {number:#x} that we know", chip.name))
}

impl Alu {
    #[inline(always)]
    fn layout(&mut self, c: &mut Codec, chip: &Chip, is_last: bool) {
        let (row, code) = (self.op.row(), code(self.op, chip));
        let has_third = row.form == Form::Lds || row.operands.len() == 3;
        for (source, (dword, low)) in
            self.sources.iter_mut().zip([(0, 0), (0, 13), (1, 0)]).take(2 + usize::from(has_third))
        {
            let moved = select::CONSTANT_FILE / 2;
            let mut select = source.constant_register().map_or(source.select, |register| moved + register);
            c.field(dword, low, 9, &mut select);
            source.select = select + if chip.generation < Generation::EVERGREEN { select & moved } else { 0 };
            c.field(dword, low + 9, 1, &mut source.relative);
            c.field(dword, low + 10, 2, &mut source.channel);
            if row.form != Form::Lds {
                c.field(dword, low + 12, 1, &mut source.neg);
            }
        }
        c.field(0, 26, 3, &mut self.index_mode);
        c.field(0, 29, 2, &mut self.predicate);
        c.implied(0, 31, 1, is_last);
        c.field(1, 18, 3, &mut self.swizzle);
        c.field(1, 29, 2, &mut self.channel);
        if row.form == Form::Lds {
            c.implied(1, 13, 5, LDS_IDX_OP);
            return c.implied(1, 21, 6, code);
        }
        c.field(1, 21, 7, &mut self.register);
        c.field(1, 28, 1, &mut self.relative);
        c.field(1, 31, 1, &mut self.clamp);
        if has_third {
            self.writes = true;
            return c.implied(1, 13, 5, code);
        }
        c.field(1, 0, 1, &mut self.sources[0].abs);
        c.field(1, 1, 1, &mut self.sources[1].abs);
        c.field(1, 2, 1, &mut self.updates_mask);
        c.field(1, 3, 1, &mut self.updates_predicate);
        c.field(1, 4, 1, &mut self.writes);
        // R600 has FOG_MERGE here.
        let shift = u32::from(chip.generation == Generation::R600);
        c.field(1, 5 + shift, 2, &mut self.output_modifier);
        c.implied(1, 7 + shift, 11 - shift, code);
    }

    fn decode(word: u64, chip: &Chip) -> Result<Alu, String> {
        let op = match bits(word, 45, 5) {
            LDS_IDX_OP if chip.generation >= Generation::EVERGREEN => {
                find(chip, Form::Lds, bits(word, 53, 6), |_| true)
            }
            0..4 => find(chip, Form::Alu, bits(word, 39, 11) >> u8::from(chip.generation == Generation::R600), |row| {
                row.operands.len() < 3
            }),
            code => find(chip, Form::Alu, code, |row| row.operands.len() == 3),
        };
        let (mut alu, mut c) = (Alu { op: op?, ..Alu::default() }, Codec::decoder(word));
        alu.layout(&mut c, chip, false);
        c.finish(alu)
    }
}

impl Sampling {
    fn layout(&mut self, c: &mut Codec, chip: &Chip) {
        if chip.generation >= Generation::EVERGREEN {
            c.field(0, 5, 2, &mut self.modifier);
        }
        c.field(1, 28, 4, &mut self.normalized);
        c.field(2, 0, 15, &mut self.offsets);
        c.field(2, 15, 5, &mut self.sampler);
        (0..4).for_each(|channel| c.field(2, 20 + 3 * channel, 3, &mut self.selects[channel as usize]));
    }
}

impl Fetch {
    fn layout(&mut self, c: &mut Codec, chip: &Chip) {
        c.field(0, 16, 7, &mut self.source);
        c.field(1, 0, 7, &mut self.register);
        (0..4).for_each(|channel| c.field(1, 9 + 3 * channel, 3, &mut self.selects[channel as usize]));
        if self.op.row().form == Form::Texture {
            c.implied(0, 0, 5, code(self.op, chip));
            c.field(0, 8, 8, &mut self.buffer);
            return self.sampling.layout(c, chip);
        }
        c.field(0, 24, 2, &mut self.source_channel);
        c.field(1, 28, 2, &mut self.number_format);
        c.field(1, 30, 1, &mut self.is_signed);
        c.field(1, 31, 1, &mut self.no_zero_clamp);
        if self.op.row().form == Form::Scratch {
            c.implied(0, 0, 5, MEMORY_READ);
            c.field(0, 5, 2, &mut self.element_size);
            c.field(0, 11, 1, &mut self.uncached);
            c.implied(0, 12, 1, self.op == r600::READ_SCRATCH);
            c.implied(1, 22, 6, FORMAT_32_32_32_32);
            c.field(2, 0, 13, &mut self.offset);
            return c.field(2, 20, 12, &mut self.array_size);
        }
        c.field(0, 5, 2, &mut self.fetch_type);
        c.field(0, 8, 8, &mut self.buffer);
        c.implied(1, 22, 6, code(self.op, chip));
        c.field(2, 0, 16, &mut self.offset);
        // Cayman gives these bits other meanings, such as STRUCTURED_READ and LDS_REQ.
        if chip.generation < Generation::CAYMAN {
            c.field(0, 26, 6, &mut self.mega_fetch_count);
            c.field(2, 19, 1, &mut self.mega_fetch);
        }
    }

    fn decode([low, high]: [u64; 2], chip: &Chip) -> Result<Fetch, String> {
        let op = match (bits(low, 0, 5), bits(low, 12, 1)) {
            (MEMORY_READ, 0) => r600::READ_SCRATCH_AT,
            (MEMORY_READ, _) => r600::READ_SCRATCH,
            (0, _) => find(chip, Form::Fetch, bits(low, 54, 6), |_| true)?,
            (code, _) => find(chip, Form::Texture, code, |_| true)?,
        };
        let (mut fetch, mut c) =
            (Fetch { op, ..Fetch::default() }, Codec::decoder(u128::from(high) << 64 | u128::from(low)));
        fetch.layout(&mut c, chip);
        c.finish(fetch)
    }
}

impl AluClause {
    fn layout(&mut self, c: &mut Codec, chip: &Chip, words: usize) {
        c.field(0, 0, 22, &mut self.address);
        for (lock, index) in self.locks.iter_mut().zip(0..) {
            c.field(0, 22 + 4 * index, 4, &mut lock.buffer);
            c.field(0, 30 + 2 * index, 2, &mut lock.lines);
            c.field(1, 2 + 8 * index, 8, &mut lock.first_line);
        }
        c.implied(1, 18, 7, words - 1);
        c.implied(1, 26, 4, code(self.op, chip));
        c.field(1, 31, 1, &mut self.barrier);
    }

    fn decode(word: u64, code: &[u64], chip: &Chip) -> Result<AluClause, String> {
        let (op, count) =
            (find(chip, Form::AluClause, bits(word, 58, 4), |_| true)?, usize::from(bits(word, 50, 7)) + 1);
        let (mut clause, mut c) = (AluClause { op, ..AluClause::default() }, Codec::decoder(word));
        clause.layout(&mut c, chip, count);
        let mut words = clause_words(code, clause.address, count)?.iter().copied();
        while words.len() > 0 {
            let (mut group, mut next) = (Group::default(), || words.next().ok_or("an ALU clause ends inside a group"));
            loop {
                let word = next()?;
                group.ops.push(Alu::decode(word, chip)?);
                if bits(word, 31, 1) != 0 {
                    break;
                }
            }
            // A literal selector counts even in a source that the op does not read.
            let literals =
                group.ops.iter().flat_map(|alu| alu.sources).filter(|source| source.select == select::LITERAL);
            for _ in 0..literals.map(|source| source.channel / 2 + 1).max().unwrap_or(0) {
                let pair = next()?;
                group.literals.extend([pair as u32, (pair >> 32) as u32]);
            }
            clause.groups.push(group);
        }
        c.finish(clause)
    }
}

fn clause_words(code: &[u64], address: u32, count: usize) -> Result<&[u64], &'static str> {
    code.get(address as usize..address as usize + count).ok_or("a clause lies outside its kernel")
}

/// The fields that every control-flow instruction has but those of ALU clauses.
fn common_layout(c: &mut Codec, chip: &Chip, op: OpCode, end_of_program: &mut bool, barrier: &mut bool) {
    if chip.generation < Generation::CAYMAN {
        c.field(1, 21, 1, end_of_program);
    }
    c.implied(1, opcode_shift(chip), 30 - opcode_shift(chip), code(op, chip));
    c.field(1, 31, 1, barrier);
}

fn opcode_shift(chip: &Chip) -> u32 {
    if chip.generation < Generation::EVERGREEN { 23 } else { 22 }
}

impl Export {
    fn layout(&mut self, c: &mut Codec, chip: &Chip) {
        c.field(0, 0, 13, &mut self.base);
        c.field(0, 13, 2, &mut self.kind);
        c.field(0, 15, 7, &mut self.register);
        c.field(0, 30, 2, &mut self.element_size);
        (0..4).for_each(|channel| c.field(1, 3 * channel, 3, &mut self.selects[channel as usize]));
        c.field(1, opcode_shift(chip) - 6, 4, &mut self.burst);
        common_layout(c, chip, self.op, &mut self.end_of_program, &mut self.barrier);
    }

    fn decode(op: OpCode, word: u64, chip: &Chip) -> Result<Export, String> {
        let (mut export, mut c) = (Export { op, ..Export::default() }, Codec::decoder(word));
        export.layout(&mut c, chip);
        c.finish(export)
    }
}

impl Write {
    fn layout(&mut self, c: &mut Codec, chip: &Chip) {
        if self.kind == r600::MEM_SCRATCH {
            c.field(0, 0, 13, &mut self.base);
        } else {
            c.field(0, 0, 4, &mut self.base);
            c.implied(0, 4, 6, code(self.op, chip));
        }
        c.field(0, 13, 1, &mut self.indexed);
        c.field(0, 14, 1, &mut self.acknowledged);
        c.field(0, 15, 7, &mut self.data);
        c.field(0, 23, 7, &mut self.index);
        c.field(0, 30, 2, &mut self.element_size);
        c.field(1, 0, 12, &mut self.array_size);
        c.field(1, 12, 4, &mut self.channel_mask);
        if chip.generation >= Generation::EVERGREEN {
            c.field(1, 30, 1, &mut self.mark);
        }
        common_layout(c, chip, self.kind, &mut self.end_of_program, &mut self.barrier);
    }

    fn decode(kind: OpCode, word: u64, chip: &Chip) -> Result<Write, String> {
        // The plain stores share an opcode, and differ in how many channels they write.
        let fits_mask =
            |row: &Op| !row.mnemonic().starts_with("STORE") || 1 << (row.operands.len() - 1) == bits(word, 44, 4) + 1;
        let is_read = chip.generation == Generation::R600 && bits(word, 14, 1) != 0;
        let op = match (kind, bits(word, 13, 1)) {
            (r600::MEM_SCRATCH, 0) if is_read => r600::READ_SCRATCH_AT,
            (r600::MEM_SCRATCH, _) if is_read => r600::READ_SCRATCH,
            (r600::MEM_SCRATCH, 0) => r600::WRITE_SCRATCH_AT,
            (r600::MEM_SCRATCH, _) => r600::WRITE_SCRATCH,
            _ => find(chip, Form::Rat, bits(word, 4, 6), fits_mask)?,
        };
        let (mut write, mut c) = (Write { kind, op, ..Write::default() }, Codec::decoder(word));
        write.layout(&mut c, chip);
        c.finish(write)
    }
}

impl Flow {
    /// `last_fetch` is the index of the clause's last instruction.
    fn layout(&mut self, c: &mut Codec, chip: &Chip, last_fetch: &mut u8) {
        c.field(0, 0, 24, &mut self.address);
        c.field(1, 0, 3, &mut self.pop_count);
        if matches!(self.op, r600::TEX | r600::VTX) {
            let (mut low, mut high) = (*last_fetch % 8, *last_fetch / 8);
            c.field(1, 10, 3, &mut low);
            match chip.generation {
                Generation::R600 => {}
                Generation::R700 => c.field(1, 19, 1, &mut high),
                _ => c.field(1, 13, 3, &mut high),
            }
            *last_fetch = 8 * high + low;
        }
        common_layout(c, chip, self.op, &mut self.end_of_program, &mut self.barrier);
    }

    fn decode(op: OpCode, word: u64, code: &[u64], chip: &Chip) -> Result<Flow, String> {
        let (mut flow, mut c) = (Flow { op, ..Flow::default() }, Codec::decoder(word));
        let mut last_fetch = 0;
        flow.layout(&mut c, chip, &mut last_fetch);
        if matches!(op, r600::TEX | r600::VTX) {
            let words = clause_words(code, flow.address, 2 * usize::from(last_fetch + 1))?;
            flow.fetches =
                words.as_chunks().0.iter().map(|&fetch| Fetch::decode(fetch, chip)).collect::<Result<_, _>>()?;
        }
        c.finish(flow)
    }
}

impl Program {
    /// `bytes` are those of one program.
    pub fn decode(bytes: &[u8], chip: &Chip) -> Result<Program, String> {
        Program::decode_from(bytes, chip, true)
    }

    /// Anything may follow the program.
    pub fn decode_first(bytes: &[u8], chip: &Chip) -> Result<Program, String> {
        Program::decode_from(bytes, chip, false)
    }

    fn decode_from(bytes: &[u8], chip: &Chip, is_alone: bool) -> Result<Program, String> {
        let code: Vec<u64> = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
        let mut program = Program::default();
        let mut first_clause = code.len();
        // llc may put a second end after the first.
        let has_more = |program: &Program, first_clause: usize| {
            code[program.cf.len()..first_clause.max(program.cf.len())].iter().any(|&word| word != 0)
        };
        while !program.cf.last().is_some_and(Cf::ends_program) || is_alone && has_more(&program, first_clause) {
            let at = program.cf.len();
            let &word = code.get(at).ok_or("the program has no end")?;
            let cf = match (
                bits(word, 61, 1),
                find(chip, Form::ControlFlow, bits(word, 32 + opcode_shift(chip), 30 - opcode_shift(chip)), |_| true),
            ) {
                (1, _) => AluClause::decode(word, &code, chip).map(Cf::Alu),
                (_, Ok(kind @ (r600::MEM_RAT | r600::MEM_RAT_CACHELESS | r600::MEM_SCRATCH))) => {
                    Write::decode(kind, word, chip).map(Cf::Write)
                }
                (_, Ok(op @ (r600::EXPORT | r600::EXPORT_DONE))) => Export::decode(op, word, chip).map(Cf::Export),
                (_, op) => op.and_then(|op| Flow::decode(op, word, &code, chip)).map(Cf::Flow),
            };
            let cf = cf.map_err(|reason| format!("at CF {at}: {reason}"))?;
            if let Cf::Alu(AluClause { address, .. }) | Cf::Flow(Flow { op: r600::TEX | r600::VTX, address, .. }) = cf {
                first_clause = first_clause.min(address as usize);
            }
            program.cf.push(cf);
        }
        Ok(program)
    }

    pub fn encode(mut self, chip: &Chip) -> Vec<u8> {
        let (mut code, mut words) = (vec![[0; 8]; self.cf.len()], Vec::new());
        for (at, cf) in self.cf.iter_mut().enumerate() {
            let mut c = Codec::encoder();
            let address = match cf {
                Cf::Write(write) => {
                    write.layout(&mut c, chip);
                    0
                }
                Cf::Export(export) => {
                    export.layout(&mut c, chip);
                    0
                }
                Cf::Alu(clause) => {
                    clause.groups.iter_mut().for_each(|group| group.encode(chip, &mut words));
                    clause.layout(&mut c, chip, words.len());
                    clause.address as usize
                }
                Cf::Flow(flow) => {
                    for fetch in &mut flow.fetches {
                        let mut c = Codec::encoder();
                        fetch.layout(&mut c, chip);
                        words.extend([c.bits as u64, (c.bits >> 64) as u64]);
                    }
                    flow.layout(&mut c, chip, &mut (flow.fetches.len().saturating_sub(1) as u8));
                    if words.is_empty() { 0 } else { flow.address as usize }
                }
            };
            code[at] = (c.bits as u64).to_le_bytes();
            code.resize(code.len().max(address + words.len()), [0; 8]);
            code[address..].iter_mut().zip(words.drain(..)).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
        }
        code.into_flattened()
    }
}

impl Group {
    fn encode(&mut self, chip: &Chip, words: &mut Vec<u64>) {
        let count = self.ops.len();
        for (index, alu) in self.ops.iter_mut().enumerate() {
            let mut c = Codec::encoder();
            alu.layout(&mut c, chip, index + 1 == count);
            words.push(c.bits as u64);
        }
        words.extend(self.literals.as_chunks().0.iter().map(|&[low, high]| u64::from(high) << 32 | u64::from(low)));
    }
}
