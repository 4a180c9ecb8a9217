//! Cache bits, waits and invalidations, after "Memory Model GFX6-GFX9" in LLVM's AMDGPUUsage.
//!
//! The waves of a work-group share one vector cache, which keeps their accesses in order, and one LDS, which does too.
//! So within a group only LDS has to be held in step with global memory. Between groups, a write has reached the cache
//! that all share once `vmcnt` has fallen, and a load finds it there with GLC or after an invalidation.
//!
//! The waits are demands: `gcn-waits` drops those for which nothing is in flight.

use crate::gcn::launch::is_in_lockstep;
use crate::ir::*;
use crate::isa::gcn::*;
use crate::spec::{Chip, Form, Space, Trait};
use crate::tables::gcn;

/// The memories that an instruction can reach, or that its ordering is for.
#[derive(Clone, Copy)]
struct Spaces {
    global: bool,
    local: bool,
}

impl Spaces {
    const BOTH: Spaces = Spaces { global: true, local: true };

    fn of(line: &Line) -> Spaces {
        let reaches = |space: Space| line.space().is_none_or(|own| own == space || own == Space::Flat);
        Spaces { global: reaches(Space::Global), local: reaches(Space::Local) }
    }
}

pub fn effective_scope(access: Access, is_in_lockstep: bool) -> Scope {
    if is_in_lockstep && access.scope == Scope::Workgroup { Scope::Wavefront } else { access.scope }
}

pub fn order_memory(f: &mut Function, chip: &Chip) {
    let is_ordered = |line: &Line| matches!(line, Line::Code(code, note) if code.op == gcn::FENCE || note.flags.intersects(Flags::ACCESS) && code.is_memory());
    if !f.lines.iter().any(is_ordered) {
        return;
    }
    let (is_in_lockstep, room) = (is_in_lockstep(f), Vec::with_capacity(2 * f.lines.len()));
    for line in std::mem::replace(&mut f.lines, room) {
        match line {
            Line::Code(code, note) if is_ordered(&line) => {
                let mut expansion = Expansion { out: &mut f.lines, note, chip };
                let access = Access::new(code.op, note.flags);
                match access.is_atomic() {
                    true => expansion.atomic(code, access, Spaces::of(&line), effective_scope(access, is_in_lockstep)),
                    false => expansion.hinted(code, access, Spaces::of(&line)),
                }
            }
            _ => f.lines.push(line),
        }
    }
}

struct Expansion<'e> {
    out: &'e mut Vec<Line>,
    note: Note,
    chip: &'e Chip,
}

impl Expansion<'_> {
    fn wait(&mut self, vector: bool, local: bool) {
        let most = Counts::most(self.chip);
        let counts = Counts { vm: if vector { 0 } else { most.vm }, lgkm: if local { 0 } else { most.lgkm }, ..most };
        let wait = Instruction::scalar(gcn::S_WAITCNT).with(Field::Offset, counts.encode());
        self.out.extend((counts != most).then_some(Line::at(wait, self.note.loc)));
    }

    fn atomic(&mut self, mut instruction: Instruction, access: Access, reached: Spaces, scope: Scope) {
        let (row, ordered) = (instruction.row(), if access.is_for_one_space { reached } else { Spaces::BOTH });
        // No other group can see local memory.
        let leaves_group = scope >= Scope::Agent && reached.global;
        let joins_spaces = scope >= Scope::Workgroup && !access.is_for_one_space && (reached.global || reached.local);
        if access.follows_all() {
            self.wait(leaves_group && ordered.global, joins_spaces);
        }
        if leaves_group && row.form == Form::Vmem && !row.is(Trait::Writes) {
            instruction[Field::Glc] = 1;
        }
        self.out.extend((instruction.op != gcn::FENCE).then_some(Line::Code(instruction, self.note)));
        if access.acquires() && !(instruction.op == gcn::FENCE && access.follows_all()) {
            self.wait(leaves_group, joins_spaces && reached.local);
        }
        if access.acquires() && leaves_group {
            let code = if gcn::WBINVL1_VOL.row().exists_on(self.chip) { gcn::WBINVL1_VOL } else { gcn::WBINVL1 };
            self.out.push(Line::at(Instruction::new(code, Encoding::Mubuf), self.note.loc));
        }
    }

    /// A volatile access goes past the cache, and has ended before the next starts. A nontemporal one streams.
    fn hinted(&mut self, mut instruction: Instruction, access: Access, reached: Spaces) {
        if instruction.row().form == Form::Vmem && access.is_volatile {
            instruction[Field::Glc] |= u32::from(instruction.result().is_some());
        } else if instruction.row().form == Form::Vmem && access.is_nontemporal {
            (instruction[Field::Glc], instruction[Field::Slc]) = (1, 1);
        }
        self.out.push(Line::Code(instruction, self.note));
        self.wait(access.is_volatile && reached.global, false);
    }
}
