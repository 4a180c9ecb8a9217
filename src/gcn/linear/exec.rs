//! Lays regions out in a line. A uniform one branches on SCC; a divergent one narrows EXEC, and widens it again.
//!
//! It is right because at every instruction EXEC holds exactly the lanes whose own path is there. A divergent `if` keeps
//! the lanes of its other arm in its mask, and a loop those that entered it; each gives them back at its end. Lanes that
//! break or continue are simply missing from EXEC until then.
//!
//! Wherever EXEC may have become empty, a branch skips to the end of the innermost divergent region, so that no scalar
//! load, barrier or uniform loop ever runs without a lane.

use super::branches::tidy;
use super::writer::{Writer, scalar};
use crate::error::Result;
use crate::gcn::{dwords, is_divergent_if, launch};
use crate::ir::*;
use crate::isa::gcn::{Field::*, *};
use crate::object::hsa::{Descriptor, Setting};
use crate::spec::{Chip, Form, OpCode};
use crate::tables::{feature, gcn, generic};

#[derive(Clone, Copy)]
struct Loop {
    op: OpId,
    top: Label,
    end: Label,
}

#[derive(Clone, Copy)]
struct Place {
    parent: Option<OpId>,
    in_loop: Option<Loop>,
    /// Where to go on once no lane is left.
    skip: Label,
}

pub fn lower_exec(f: &mut Function, chip: &Chip, texts: &[&str]) -> Result<()> {
    let (mut vgprs, mut uses_lds, ops) = (0u16, false, f.all_ops());
    for op in ops.iter().map(|&op| &f.ops[op]) {
        uses_lds |= op.code == generic::INLINE_ASM;
        uses_lds |= op.code.row().form == Form::Ds || f.space_of(op) == Some(crate::spec::Space::Flat);
        let mut count = |value: Value| {
            if let crate::ir::Place { bank: Some(Bank::Vector), register: Some(first), .. } = f.values[value].place {
                vgprs = vgprs.max(u16::from(first) + dwords(f, value));
            }
        };
        op.results.iter().for_each(&mut count);
        op.blocks.iter().for_each(|&region| f.blocks[region].params.iter().copied().for_each(&mut count));
    }
    if !launch::has_room(f, u32::from(vgprs) + launch::lane_vgprs(f)) {
        return f.loc.fail("this kernel spills more SGPRs than the VGPRs can hold");
    }
    let mut writer = Writer {
        f,
        chip,
        texts,
        assembler: None,
        lines: Vec::with_capacity(f.ops.len() * 5 / 4 + 16),
        note: Note { loc: f.loc, ..Note::default() },
        first_lanes: FIRST_VGPR + vgprs,
        is_in_lockstep: launch::is_in_lockstep(f),
        labels: 1,
    };
    writer.prologue(&launch::describe(f, chip), uses_lds);
    writer.block(f.entry(), Place { parent: None, in_loop: None, skip: 0 })?;
    writer.lines.push(Line::Label(0));
    writer.push(Instruction::scalar(gcn::S_ENDPGM));
    f.lines = tidy(writer.lines);
    let (entry, inputs) = (f.entry(), ops.into_iter().filter(|&op| launch::is_input(&f.ops[op])));
    f.blocks[entry].ops = Vec::from_iter(inputs.chain([f.terminator(entry)]));
    Ok(())
}

fn branch(op: OpCode, target: Label) -> Instruction {
    Instruction::scalar(op).with(Offset, target)
}

impl Writer<'_, '_> {
    pub fn label(&mut self) -> Label {
        self.labels += 1;
        self.labels - 1
    }

    fn prologue(&mut self, descriptor: &Descriptor, uses_lds: bool) {
        if let Some(wave) = descriptor.input(Setting::WaveOffset) {
            let (flat, is_address) = (flat_scratch(self.chip), self.chip.has(feature::SCRATCH_ADDRESS));
            let mut add_wave = |to: u16, from: u16| {
                self.push(scalar(gcn::S_ADD_U32, to, &[from, wave]));
                self.push(scalar(gcn::S_ADDC_U32, to + 1, &[from + 1, ZERO]));
            };
            add_wave(0, 0);
            match descriptor.input(Setting::FlatScratchInit) {
                Some(init) if is_address => add_wave(flat, init),
                // Before gfx9 it holds a lane's size, and the wave's offset in units of 256 bytes.
                Some(init) => {
                    self.push(scalar(gcn::S_MOV_B32, flat, &[init + 1]));
                    self.push(scalar(gcn::S_ADD_U32, init, &[init, wave]));
                    self.push(scalar(gcn::S_LSHR_B32, flat + 1, &[init, ZERO + 8]));
                }
                None => {}
            }
        }
        if uses_lds && self.chip.has(feature::LDS_M0) {
            self.push(scalar(gcn::S_MOV_B32, M0, &[MINUS_ONE]));
        }
    }

    /// Writes code that reads or writes a region's mask. One that is kept in lanes passes through VCC.
    fn with_mask(&mut self, op: &Op, key: Key, [reads, writes]: [bool; 2], code: impl FnOnce(&mut Self, u16)) {
        let place = op.attrs.get(key).unwrap_or(0);
        let Some(slot) = place.checked_sub(SPILLED_MASK) else { return code(self, place as u16) };
        self.move_lanes(gcn::V_READLANE_B32, Operand::new(VCC, 2 * u16::from(reads)), slot);
        code(self, VCC);
        self.move_lanes(gcn::V_WRITELANE_B32, Operand::new(VCC, 2 * u16::from(writes)), slot);
    }

    /// Returns whether lanes may leave the block for their loop's end or its next round, other than by its terminator.
    fn block(&mut self, block: BlockId, place: Place) -> Result<bool> {
        let (f, mut escapes) = (self.f, false);
        for &id in &f.blocks[block].ops {
            let op = &f.ops[id];
            self.note = Note { loc: op.loc, flags: op.flags, ..Note::default() };
            match (op.code, place.in_loop) {
                (generic::IF, _) => {
                    let own = if is_divergent_if(f, op) {
                        self.divergent_if(id, place)?
                    } else {
                        self.uniform_if(id, place)?
                    };
                    escapes |= own;
                    if own && is_divergent_if(f, op) {
                        self.push(branch(gcn::S_CBRANCH_EXECZ, place.skip));
                    }
                }
                (generic::LOOP, _) => self.repeat(id, place)?,
                (generic::YIELD, _) => {
                    self.hand_over(op, place.parent.into_iter().flat_map(|parent| f.ops[parent].results.iter()))
                }
                (generic::BREAK | generic::CONTINUE, Some(inner)) => self.escape(op, inner, place),
                (generic::RETURN, _) => {}
                _ => self.instruction(op)?,
            }
        }
        Ok(escapes)
    }

    fn escape(&mut self, op: &Op, inner: Loop, place: Place) {
        let (f, owner) = (self.f, &self.f.ops[inner.op]);
        match op.code {
            generic::BREAK => self.hand_over(op, owner.results.iter()),
            _ => self.hand_over(op, f.blocks[owner.blocks[0]].params.iter().copied()),
        }
        if owner.attrs.get(Key::Mask).is_none() {
            return self.push(branch(gcn::S_BRANCH, if op.code == generic::BREAK { inner.end } else { inner.top }));
        }
        if op.code == generic::CONTINUE {
            if place.parent == Some(inner.op) {
                return;
            }
            self.with_mask(owner, Key::ContinueMask, [true; 2], |this, mask| {
                this.push(scalar(gcn::S_OR_B64, mask, &[mask, EXEC]))
            });
        }
        self.push(scalar(gcn::S_MOV_B64, EXEC, &[ZERO]));
        self.push(branch(gcn::S_BRANCH, place.skip));
    }

    fn ends_in_escape(&self, arm: BlockId) -> bool {
        self.f.ops[self.f.terminator(arm)].code != generic::YIELD
    }

    fn uniform_if(&mut self, id: OpId, place: Place) -> Result<bool> {
        let (arms, otherwise, end) = (self.f.ops[id].blocks, self.label(), self.label());
        let place = Place { parent: Some(id), ..place };
        self.push(branch(gcn::S_CBRANCH_SCC0, otherwise));
        let mut escapes = self.block(arms[0], place)?;
        self.push(branch(gcn::S_BRANCH, end));
        self.lines.push(Line::Label(otherwise));
        escapes |= self.block(arms[1], place)?;
        self.lines.push(Line::Label(end));
        Ok(escapes || arms.iter().any(|&arm| self.ends_in_escape(arm)))
    }

    fn divergent_if(&mut self, id: OpId, place: Place) -> Result<bool> {
        let (op, [middle, end]) = (&self.f.ops[id], [self.label(), self.label()]);
        let (start, condition) = (self.lines.len(), self.operand(op.operands[0], 64).0);
        let mut parks = 0;
        self.with_mask(op, Key::Mask, [false, true], |this, mask| {
            this.push(scalar(gcn::S_AND_SAVEEXEC_B64, mask, &[condition]));
            parks = this.lines.len();
            this.push(scalar(gcn::S_ANDN2_B64, mask, &[mask, EXEC]));
        });
        self.push(branch(gcn::S_CBRANCH_EXECZ, middle));
        let body = self.lines.len();
        let escapes_within = self.block(op.blocks[0], Place { parent: Some(id), skip: middle, ..place })?;
        let first_end = self.lines.len();
        self.lines.push(Line::Label(middle));
        self.with_mask(op, Key::Mask, [true; 2], |this, mask| {
            this.push(scalar(gcn::S_ANDN2_SAVEEXEC_B64, mask, &[mask]))
        });
        self.push(branch(gcn::S_CBRANCH_EXECZ, end));
        let second = self.lines.len();
        let escapes_otherwise = self.block(op.blocks[1], Place { parent: Some(id), skip: end, ..place })?
            || self.ends_in_escape(op.blocks[1]);
        let (has_else, leaves) = (self.lines.len() > second, self.ends_in_escape(op.blocks[0]));
        if has_else {
            self.lines.push(Line::Label(end));
        } else {
            self.lines.truncate(first_end + 1);
        }
        let mut rejoin = (gcn::S_OR_B64, false);
        if !has_else && !escapes_within {
            // The mask can stay what EXEC was, and the lanes of an arm that leaves are taken from that.
            if leaves && first_end == body + 2 {
                self.lines.truncate(start);
                self.push(scalar(gcn::S_ANDN2_B64, EXEC, &[EXEC, condition]));
                return Ok(true);
            }
            // Tidying drops a label that nothing goes to.
            let unused = self.label();
            if leaves {
                self.lines[first_end - 2..first_end].fill(Line::Label(unused));
                rejoin = (gcn::S_ANDN2_B64, true);
            }
            self.lines[parks] = Line::Label(unused);
        }
        self.with_mask(op, Key::Mask, [true, false], |this, mask| {
            this.push(scalar(rejoin.0, EXEC, &if rejoin.1 { [mask, EXEC] } else { [EXEC, mask] }))
        });
        Ok(escapes_within || escapes_otherwise || leaves)
    }

    fn repeat(&mut self, id: OpId, place: Place) -> Result<()> {
        let (f, op) = (self.f, &self.f.ops[id]);
        let (inner, latch) = (Loop { op: id, top: self.label(), end: self.label() }, self.label());
        let [diverges, continues_early] = [Key::Mask, Key::ContinueMask].map(|key| op.attrs.get(key).is_some());
        self.hand_over(op, f.blocks[op.blocks[0]].params.iter().copied());
        if diverges {
            self.with_mask(op, Key::Mask, [false, true], |this, mask| this.push(scalar(gcn::S_MOV_B64, mask, &[EXEC])));
        }
        self.lines.push(Line::Label(inner.top));
        if continues_early {
            self.with_mask(op, Key::ContinueMask, [false, true], |this, mask| {
                this.push(scalar(gcn::S_MOV_B64, mask, &[ZERO]))
            });
        }
        self.block(
            op.blocks[0],
            Place { parent: Some(id), in_loop: Some(inner), skip: if diverges { latch } else { place.skip } },
        )?;
        self.lines.extend([Line::Label(latch), Line::Label(inner.end)]);
        if continues_early {
            self.with_mask(op, Key::ContinueMask, [true, false], |this, mask| {
                this.push(scalar(gcn::S_OR_B64, EXEC, &[EXEC, mask]))
            });
        }
        if diverges {
            self.push(branch(gcn::S_CBRANCH_EXECNZ, inner.top));
            self.with_mask(op, Key::Mask, [true, false], |this, mask| this.push(scalar(gcn::S_MOV_B64, EXEC, &[mask])));
        }
        Ok(())
    }
}
