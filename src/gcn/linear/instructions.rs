//! Turns each op into instructions, in the shortest encoding that its registers allow.

use super::memory_model::effective_scope;
use super::writer::{Writer, scalar};
use crate::error::Result;
use crate::gcn::parts::{can_be_sdwa, mixed_form};
use crate::gcn::{accumulating_form, address_mode, bank, dwords, is_tied, is_tuple};
use crate::ir::*;
use crate::isa::gcn::{Field::*, *};
use crate::spec::{Form, OpCode, Rounding, Space, Trait};
use crate::tables::{feature, gcn, generic};

/// `s_getreg`'s operand for the top 16 bits of the private aperture; those of the shared one follow.
const PRIVATE_BASE_FIELD: u32 = 15 | 15 << 11;

/// `s_setreg`'s operand for the two bits of MODE that round f32; those for f64 follow.
const ROUNDING_FIELD: u32 = 1 | 1 << 11;

impl Writer<'_, '_> {
    pub fn register(&self, value: Value) -> u16 {
        self.operand(value, 32).0
    }

    pub fn instruction(&mut self, op: &Op) -> Result<()> {
        let (row, dst) = (op.code.row(), op.results.iter().next().map_or(0, |result| self.register(result)));
        if let Some(&tied) =
            (if row.form.is_salu() { op.operands.first() } else { op.operands.last() }).filter(|_| is_tied(op))
        {
            self.copy_all(vec![(dst, tied)]);
        }
        match (op.code, row.form) {
            (gcn::S_BARRIER, _) if self.is_in_lockstep => {}
            (gcn::FENCE, _) if effective_scope(op.access(), self.is_in_lockstep) == Scope::Wavefront => {}
            (gcn::MASK_OF_SCC, _) if self.f.as_constant(op.operands[0]).is_some() => {
                self.push(scalar(gcn::S_MOV_B64, dst, &[self.register(op.operands[0])]))
            }
            (gcn::MASK_OF_SCC, _) => self.push(scalar(row.instruction, dst, &[MINUS_ONE, ZERO])),
            (gcn::SCC_OF_MASK, _) => self.push(scalar(row.instruction, VCC, &[EXEC, self.register(op.operands[0])])),
            (gcn::BALLOT, _) => self.push(scalar(row.instruction, dst, &[EXEC, self.register(op.operands[0])])),
            (gcn::MOV_DPP, _) => {
                let mov = Instruction::new(row.instruction, Encoding::Vop1).with(Dst, dst);
                self.dpp(op, mov.with(Src0, self.register(op.operands[0])), self.f.immediate(op.operands[1]))?
            }
            (gcn::SWIZZLE, _) => {
                let swizzle = Instruction::new(row.instruction, Encoding::Ds).with(Dst, dst);
                let pattern = self.f.immediate(op.operands[1]);
                if pattern >= 0xc000 {
                    return op.loc.fail("the swizzles that rotate, or serve an FFT, are not supported");
                }
                self.push(swizzle.with(Address, self.register(op.operands[0])).with(Offset, pattern))
            }
            (generic::INLINE_ASM, _) => self.inline_asm(op)?,
            _ if let Some((control, encoding)) = op.attrs.get(Key::Dpp).zip(short_encoding(row, self.chip)) => {
                self.dpp(op, self.with_modifiers(Instruction::new(op.code, encoding).with(Dst, dst), op), control)?
            }
            (gcn::S_MOV_B32 | gcn::V_MOV_B32, _) => self.copy_all(vec![(dst, op.operands[0])]),
            (_, Form::Source) => {}
            (_, Form::Pseudo) => self.pseudo(op, dst)?,
            (_, Form::Smem | Form::Ds | Form::Vmem) => self.access(op, dst)?,
            (_, Form::Halves | Form::Packed) => self.packed(op, dst),
            (_, Form::Valu) if let Some(code) = mixed_form(op.code, self.chip).filter(|_| op.attrs.has_parts()) => {
                self.mixed(op, code, dst)
            }
            (_, Form::Valu) if row.rounding != 0 => self.rounded(op, dst),
            (_, Form::Valu) if op.attrs.has_parts() => self.sdwa(op, dst)?,
            (_, Form::Valu) => self.vector(op, dst),
            (_, Form::Mask | Form::Sop1 | Form::Sop2 | Form::Sopc | Form::Sopp) => {
                let instruction = self.with_sources(Instruction::scalar(row.instruction).with(Dst, dst), op);
                self.push(instruction);
            }
            _ => return op.loc.fail(format!("'{}' cannot be encoded from the IR", op.name())),
        }
        Ok(())
    }

    fn with_sources(&self, mut instruction: Instruction, op: &Op) -> Instruction {
        let (row, mut fields) = (op.code.row(), SOURCES.into_iter());
        for (port, &operand) in
            row.operands.iter().zip(op.operands).skip(usize::from(row.is(Trait::Tied) && row.form.is_salu()))
        {
            let (code, literal) = self.operand(operand, number_width(port));
            instruction[Literal] |= if port.immediate { self.f.immediate(operand) } else { literal };
            if let Some(field) = (!port.immediate).then(|| fields.next()).flatten() {
                instruction[field] = code.into();
            }
        }
        instruction
    }

    fn with_modifiers(&self, instruction: Instruction, op: &Op) -> Instruction {
        let mut instruction = self.with_sources(instruction, op);
        for index in 0..op.operands.len().min(3) {
            instruction[Neg] |= u32::from(op.flags.contains(Flags::neg(index))) << index;
            instruction[Abs] |= u32::from(op.flags.contains(Flags::abs(index))) << index;
        }
        instruction.with(Clamp, op.flags.contains(Flags::CLAMP) || instruction.row().clamped == Some(op.code))
    }

    fn pseudo(&mut self, op: &Op, dst: u16) -> Result<()> {
        let f = self.f;
        match op.code {
            _ if is_tuple(op) && bank(f, op.result()).is_some() => {
                self.copy_all((dst..).zip(op.operands.iter().copied()).collect())
            }
            gcn::TABLE_POINTER | gcn::SYMBOL_ADDRESS => {
                self.note.global = op.operands.first().map(|&index| f.immediate(index));
                self.push_noted(scalar(gcn::S_GETPC_B64, dst, &[]));
                self.push(scalar(gcn::S_ADD_U32, dst, &[dst, LITERAL]));
                self.push(scalar(gcn::S_ADDC_U32, dst + 1, &[dst + 1, LITERAL]));
            }
            gcn::APERTURE => {
                let shift = if f.immediate(op.operands[0]) == Space::Local as u32 { 16 } else { 0 };
                self.push(scalar(gcn::S_GETREG_B32, dst, &[]).with(Offset, PRIVATE_BASE_FIELD | shift << 6));
                self.push(scalar(gcn::S_LSHL_B32, dst, &[dst, ZERO + 16]));
            }
            gcn::FENCE => self.push_noted(Instruction::scalar(gcn::FENCE)),
            gcn::SPILL_SGPR => {
                let sgprs = Operand::new(self.register(op.operands[1]), dwords(f, op.operands[1]));
                self.move_lanes(gcn::V_WRITELANE_B32, sgprs, f.immediate(op.operands[0]));
            }
            gcn::RELOAD_SGPR => self.move_lanes(
                gcn::V_READLANE_B32,
                Operand::new(dst, dwords(f, op.result())),
                f.immediate(op.operands[0]),
            ),
            gcn::NEG | gcn::ABS | gcn::CLAMP | gcn::ARGUMENT => {
                return op.loc.fail(format!("'{}' is not allowed here: run 'gcn-finish' on it", op.name()));
            }
            _ => {}
        }
        Ok(())
    }

    fn rounded(&mut self, op: &Op, dst: u16) {
        let field = ROUNDING_FIELD | if self.f.ty(op.result()).bits == 64 { 2 << 6 } else { 0 };
        let set =
            |rounding: u8| Instruction::scalar(gcn::S_SETREG_IMM32_B32).with(Offset, field).with(Literal, rounding);
        self.push(set(op.code.row().rounding));
        self.vector(&Op { code: op.code.row().instruction, ..*op }, dst);
        self.push(set(Rounding::Nearest as u8));
    }

    fn packed(&mut self, op: &Op, dst: u16) {
        let mut instruction =
            self.with_modifiers(Instruction::new(op.code.row().instruction, Encoding::Vop3p).with(Dst, dst), op);
        for index in 0..SOURCES.len() {
            instruction[OpSel] |= u32::from(op.attrs.part(index) == Some(Part::HIGH_TWICE)) << index;
            instruction[OpSelHi] |= u32::from(op.attrs.part(index) != Some(Part::LOW_TWICE)) << index;
        }
        self.push(instruction);
    }

    fn mixed(&mut self, op: &Op, code: OpCode, dst: u16) {
        let mut instruction = self.with_modifiers(Instruction::new(code, Encoding::Vop3p).with(Dst, dst), op);
        for index in 0..SOURCES.len() {
            instruction[OpSel] |= u32::from(op.attrs.part(index) == Some(Part::HIGH_AS_F32)) << index;
            instruction[OpSelHi] |= u32::from(op.attrs.part(index).is_some()) << index;
        }
        self.push(instruction);
    }

    fn dpp(&mut self, op: &Op, mut instruction: Instruction, control: u32) -> Result<()> {
        if !is_dpp_pattern(control & !(ALL_BANKS_AND_ROWS | BOUND_CTRL)) {
            return op.loc.fail(format!("{} has no DPP pattern {:#x}", self.chip.name, control & 0x1ff));
        }
        instruction.is_dpp = true;
        self.push(instruction.with(Dpp, control));
        Ok(())
    }

    fn sdwa(&mut self, op: &Op, dst: u16) -> Result<()> {
        const DWORD: u32 = 6;
        let encoding = short_encoding(op.code.row(), self.chip).filter(|_| can_be_sdwa(op, self.chip));
        let encoding =
            encoding.ok_or_else(|| op.loc.error(format!("'{}' cannot read a part of a register", op.name())))?;
        let mut instruction =
            self.with_sources(Instruction::new(op.code, encoding).with(Dst, dst).with(DstSel, DWORD), op);
        for (index, field) in [Sel0, Sel1].into_iter().enumerate().take(op.operands.len()) {
            let Part(part) = op.attrs.part(index).unwrap_or(Part(DWORD));
            instruction[field] = part % Part::SIGNED;
            instruction[Sext] |= u32::from(part & Part::SIGNED != 0) << index;
        }
        instruction.is_sdwa = true;
        self.push(instruction);
        Ok(())
    }

    fn vector(&mut self, op: &Op, dst: u16) {
        let row = op.code.row();
        let mut instruction = self.with_modifiers(Instruction::new(row.instruction, Encoding::Vop3).with(Dst, dst), op);
        let is_comparison = self.f.ty(op.result()) == Type::I1;
        let mask_out =
            if is_comparison { dst } else { op.results.iter().nth(1).map_or(VCC, |flag| self.register(flag)) };
        let mask_in =
            op.operands.last().filter(|&&last| self.f.ty(last) == Type::I1).map_or(VCC, |&mask| self.register(mask));
        if op.operands.len() == 4 && mask_in != VCC {
            self.push(scalar(gcn::S_MOV_B64, VCC, &[mask_in]));
        }
        let has_vector_second = op.operands.len() == 1 || instruction[Src1] >= FIRST_VGPR.into();
        let can_be_short = has_vector_second
            && mask_in == VCC
            && mask_out == VCC
            && instruction[Neg] | instruction[Abs] | instruction[Clamp] == 0
            || !has_long_form(row, self.chip);
        if can_be_short && instruction[Src2] == u32::from(dst) {
            instruction.op = accumulating_form(op.code, self.chip).unwrap_or(instruction.op);
        }
        match short_encoding(instruction.row(), self.chip).filter(|_| can_be_short) {
            Some(encoding) => instruction.encoding = encoding,
            None if row.flag.is_some() => instruction[FlagDst] = mask_out.into(),
            None => {}
        }
        // VOP3 has no literal. The mask that kept it from being short is free until the instruction writes it.
        if instruction.encoding == Encoding::Vop3 && instruction[Src0] == u32::from(LITERAL) {
            self.copy(mask_out, LITERAL, instruction[Literal]);
            instruction[Src0] = mask_out.into();
        }
        self.push(instruction);
    }

    fn access(&mut self, op: &Op, dst: u16) -> Result<()> {
        let (f, row) = (self.f, op.code.row());
        let operands = || row.operands.iter().zip(op.operands.iter().copied());
        let mode = operands().find_map(|(_, operand)| address_mode(f, operand));
        let mode = mode.ok_or_else(|| op.loc.error(format!("'{}' needs an address mode", op.name())))?;
        let (first, offset) = (self.register(mode.operands[0]), f.immediate(mode.operands[1]));
        let new =
            |encoding| Instruction::new(op.code, encoding).with(Dst, dst).with(Address, first).with(Offset, offset);
        let base = mode.operands.get(2).map_or(NO_BASE, |&base| self.register(base));
        let (mut instruction, offsets) = match mode.code {
            gcn::SCALAR_ADDRESS => {
                (self.scalar_offset(new(Encoding::Smem).with(Base, first), mode.operands[1]), 0..=i32::MAX)
            }
            gcn::LDS_ADDRESS => (new(Encoding::Ds), 0..=0xffff),
            gcn::FLAT_ADDRESS => (new(Encoding::Flat), 0..=if self.chip.has(feature::GLOBAL) { 4095 } else { 0 }),
            gcn::GLOBAL_ADDRESS | gcn::BASED_ADDRESS => (new(Encoding::Global).with(Base, base), -4096..=4095),
            gcn::PRIVATE_ADDRESS if first == ZERO => {
                (new(Encoding::Mubuf).with(Address, 0u16).with(ScalarOffset, ZERO), 0..=4095)
            }
            gcn::PRIVATE_ADDRESS => (new(Encoding::Mubuf).with(Offen, true).with(ScalarOffset, ZERO), 0..=4095),
            _ => (new(Encoding::Mubuf).with(Addr64, true).with(Base, base).with(ScalarOffset, ZERO), 0..=4095),
        };
        if !offsets.contains(&(offset as i32)) && row.form != Form::Smem {
            return mode.loc.fail(format!(
                "the offset {} does not fit in '{}' on {}",
                offset as i32,
                op.name(),
                self.chip.name
            ));
        }
        if instruction.encoding == Encoding::Mubuf {
            instruction[Data0] = dst.into();
        }
        let data = operands().filter(|(port, _)| !port.immediate && !["at", "old"].contains(&port.name));
        data.zip([Data0, Data1]).for_each(|((_, operand), field)| instruction[field] = self.register(operand).into());
        let elements = operands().filter(|(port, _)| port.immediate && row.form == Form::Ds);
        elements.zip([0, 8]).for_each(|((_, operand), shift)| instruction[Offset] |= f.immediate(operand) << shift);
        if row.form == Form::Vmem {
            // An atomic gives its old value only with GLC.
            instruction[Glc] = (row.is(Trait::Writes) && !op.results.is_empty()).into();
            self.note.space = f.space_of(op);
        }
        self.push_noted(instruction);
        // MUBUF returns an atomic's old value in place of its data.
        if instruction.encoding == Encoding::Mubuf && row.is(Trait::Writes) && !op.results.is_empty() {
            let data = instruction[Data0] as u16;
            self.copy_registers((dst..).zip(data..data + dwords(f, op.result())));
        }
        Ok(())
    }

    /// gfx6 and gfx7 count a constant offset in dwords.
    fn scalar_offset(&self, load: Instruction, offset: Value) -> Instruction {
        let bytes = self.f.immediate(offset);
        match self.f.as_constant(offset) {
            None => load.with(Offset, self.register(offset)),
            _ if self.chip.has(feature::GCN3_ENCODING) => load.with(IsImmediate, true),
            _ if bytes < 1024 => load.with(IsImmediate, true).with(Offset, bytes / 4),
            _ => load.with(Offset, LITERAL).with(Literal, bytes / 4),
        }
    }
}
