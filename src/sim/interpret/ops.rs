//! Runs the ops of one work-item.

use super::frames::{Frame, Lanes, Program, current_op, pack, unpack};
use super::view::{Stop, View, resolved};
use crate::ir::*;
use crate::meaning::{Env, Machine, evaluate};
use crate::sim::Conditions;
use crate::sim::memory::{access, filled};
use crate::spec::{Chip, MAX_OPERANDS, OpCode, Space, Trait, mask, sign_bit};
use crate::tables::{amdil, gcn, generic};

const LAUNCH_SIZES: [OpCode; 3] = [generic::NUM_GROUPS, generic::GLOBAL_SIZE, generic::LOCAL_SIZE];
const MAX_CALL_DEPTH: usize = 1000;
/// After this many atomic or volatile reads a work-item may be waiting, and lets the others run.
const POLLS: u32 = 16;

pub const NO_ASSEMBLY: &str = "the interpreter does not run assembly";

pub fn is_wave_op(op: &Op) -> bool {
    op.code.row().is_wave_op() || op.attrs.has(Key::Dpp)
}

pub struct Runner<'r, 'a> {
    pub program: &'r Program<'r, 'a>,
    pub view: View<'r>,
    /// How often it has read what others may be writing.
    pub polls: u32,
    pub chip: &'r Chip,
    pub conditions: Conditions,
}

impl Runner<'_, '_> {
    /// Runs for one turn, or to a convergent op, or to the end, where no frames are left.
    pub fn run(&mut self, frames: &mut Vec<Frame>, steps: &mut u64, turn: u32) -> Result<(), String> {
        let last = steps.checked_sub(turn.into());
        while let Some(frame) =
            frames.last_mut().filter(|_| self.view.stop.is_none() && self.polls < POLLS && Some(*steps) != last)
        {
            let f = &self.program.module.functions[frame.function];
            let Some((block, next)) = frame.places.last_mut() else { break };
            let Some(&id) = f.blocks[*block].ops.get(*next) else {
                // The end of a bundle or a clause.
                frame.places.pop();
                continue;
            };
            if is_wave_op(&f.ops[id]) && self.view.wave.is_none() {
                self.view.stop = Some(Stop::WaveOp);
                break;
            }
            *next += 1;
            match steps.checked_sub(1) {
                Some(left) => *steps = left,
                None => {
                    self.view.fault =
                        Some(format!("the work-group has run {} ops: is a loop endless?", self.conditions.max_steps))
                }
            }
            let op = &f.ops[id];
            self.view.site = ((op.code, op.loc), op.synchronizes());
            self.polls += u32::from(self.view.site.1 && op.code.row().is(Trait::Reads));
            self.step(frames, f, id);
            if let Some(fault) = self.view.fault.take() {
                return Err(format!("{fault}, at '{}' ({})", op.name(), op.loc));
            }
        }
        if self.view.stop == Some(Stop::Discarded) {
            frames.clear();
        }
        Ok(())
    }

    fn step(&mut self, frames: &mut Vec<Frame>, f: &Function, id: OpId) {
        let (program, op, depth) = (self.program, &f.ops[id], frames.len());
        let frame = &mut frames[depth - 1];
        let operands = program.gather(frame, op.operands);
        let enter = |frame: &mut Frame, block: BlockId, lanes: &[u128]| {
            program.assign(frame, f.blocks[block].params.iter().copied(), lanes);
            frame.rounds.resize(frame.places.len(), 0);
            frame.places.push((block, 0));
        };
        match op.code {
            generic::IF => enter(frame, op.blocks[usize::from(operands[0] == 0)], &[]),
            generic::BR | generic::COND_BR => {
                let taken = f.edges(op).nth(usize::from(op.code == generic::COND_BR && operands[0] == 0));
                frame.places.pop();
                taken.into_iter().for_each(|(target, arguments)| {
                    enter(frame, target, &program.gather(frame, &op.operands[arguments]))
                });
            }
            generic::YIELD | generic::BREAK | generic::CONTINUE => {
                let wanted = if op.code == generic::YIELD { generic::IF } else { generic::LOOP };
                let owner = std::iter::from_fn(|| frame.places.pop().and_then(|_| current_op(f, frame)))
                    .find(|owner| owner.code == wanted);
                match owner {
                    Some(owner) if op.code == generic::CONTINUE => {
                        let round = frame.rounds.get(frame.places.len()).map_or(1, |round| round + 1);
                        enter(frame, owner.blocks[0], &operands);
                        frame.rounds.push(round);
                    }
                    _ => program.assign(frame, owner.into_iter().flat_map(|owner| owner.results.iter()), &operands),
                }
            }
            generic::CALL if depth == MAX_CALL_DEPTH => {
                self.view.fault = Some(format!("calls nest at most {MAX_CALL_DEPTH} deep"))
            }
            generic::CALL => frames.push(program.frame(op.attrs.get(Key::Callee).unwrap_or(0) as usize, &operands)),
            generic::RETURN => {
                frames.pop();
                if let Some(caller) = frames.last_mut() {
                    let call = current_op(&program.module.functions[caller.function], caller);
                    program.assign(caller, call.into_iter().flat_map(|call| call.results.iter()), &operands);
                }
            }
            generic::INLINE_ASM if op.attrs.has(Key::Hint) => {}
            generic::INLINE_ASM => self.view.fault = Some(NO_ASSEMBLY.to_owned()),
            generic::UNREACHABLE => self.view.fault = Some("control has reached what it should not".to_owned()),
            _ if !op.blocks.is_empty() => enter(frame, op.blocks[0], &operands),
            _ => {
                let results = self.compute(frame, f, id, operands);
                program.assign(frame, op.results.iter(), &results);
            }
        }
    }

    fn compute(&mut self, frame: &mut Frame, f: &Function, id: OpId, mut operands: Lanes) -> Lanes {
        let (op, garbage) = (&f.ops[id], self.conditions.garbage);
        let one = |value: u64| Lanes::from_elem(value.into(), 1);
        let ty =
            op.results.iter().chain(op.operands.iter().copied().rev()).next().map_or(Type::I1, |value| f.ty(value));
        match op.code {
            generic::ALLOCA => {
                let size = op.attrs.get(Key::Size).unwrap_or(0).min(1 << 24);
                one(*frame.allocas.entry(id).or_insert_with(|| self.view.own.private.add(0, filled(size, garbage))))
            }
            generic::ADDRESS_OF => one(self.program.addresses[op.attrs.get(Key::Global).unwrap_or(0) as usize]),
            generic::IMPLICIT_ARGUMENTS => {
                one(self.view.memory.dispatch.unwrap_or_default().kernarg + u64::from(self.view.memory.implicit_offset))
            }
            // Their meanings read TeraScale's argument buffer.
            code if self.chip.is_gcn()
                && let Some(kind) = LAUNCH_SIZES.iter().position(|&size| size == code.row().canonical) =>
            {
                one(self.program.sizes[kind][operands[0].min(2) as usize].into())
            }
            gcn::S_LOAD_DWORDX8 | gcn::S_LOAD_DWORDX16 => (0..op.results.len() as u64)
                .map(|dword| self.view.read(Space::Constant, (operands[0] as u64).wrapping_add(4 * dword), 4))
                .collect(),
            generic::LOAD | generic::STORE => self.load_or_store(op, ty, &operands),
            generic::BUILD => operands,
            generic::BITCAST => unpack(&pack(&operands, f.ty(op.operands[0])), ty),
            generic::EXTRACT | generic::INSERT => {
                let index = operands
                    .pop()
                    .and_then(|index| usize::try_from(index).ok())
                    .filter(|&index| index < f.ty(op.operands[0]).lanes());
                match (op.code, index) {
                    (_, None) => Lanes::from_elem(garbage & mask(ty.bits), ty.lanes()),
                    (generic::EXTRACT, Some(index)) => Lanes::from_elem(operands[index], 1),
                    (_, Some(index)) => {
                        operands.swap_remove(index);
                        operands
                    }
                }
            }
            _ => self.by_meaning(f, op, ty, &operands),
        }
    }

    fn load_or_store(&mut self, op: &Op, ty: Type, operands: &[u128]) -> Lanes {
        let (space, address) = resolved(op.attrs.space().unwrap_or(Space::Global), operands[0] as u64);
        let stored = (op.code == generic::STORE).then(|| pack(&operands[1..], ty));
        self.view.check_race(space, address, ty.bytes(), stored.as_deref());
        // On TeraScale arguments are aligned from byte 36, so no more than a dword's alignment is ever relied on.
        if !address.is_multiple_of(op.attrs.align().min(if self.chip.is_gcn() { 16 } else { 4 }).into()) {
            self.view.fault = Some(format!("the address {address:#x} lacks the alignment that the IR promises"));
        }
        match (self.view.place(space, address, ty.bytes(), stored.is_some()), stored) {
            (Some(place), None) => return unpack(place, ty),
            (Some(place), Some(bytes)) => place.copy_from_slice(&bytes),
            (None, stored) => self.view.fault = access(None, space, address, ty.bytes(), stored.map(|_| 0)).err(),
        }
        Lanes::new()
    }

    fn by_meaning(&mut self, f: &Function, op: &Op, ty: Type, operands: &[u128]) -> Lanes {
        let (widths, lanes, Conditions { perturbation, garbage, .. }) = (f.widths(op), ty.lanes(), self.conditions);
        let mut env = Env { perturbation, garbage, machine: Some(&mut self.view), ..Env::new(self.chip) };
        let mut results = Lanes::new();
        for lane in 0..lanes {
            let mut values = [0; MAX_OPERANDS];
            let sign = |index: usize, flag: Flags| match op.flags.intersects(flag) {
                true => sign_bit(op.code.row().operands[index].float_width(widths)),
                false => 0,
            };
            for (index, value) in values[..op.operands.len()].iter_mut().enumerate() {
                *value = operands[index * lanes + lane];
                *value = op.attrs.part(index).map_or(*value, |part| part.of(*value as u32).into());
                *value = if index < 3 {
                    *value & !sign(index, Flags::abs(index)) ^ sign(index, Flags::neg(index))
                } else {
                    *value
                };
            }
            let control = op.attrs.get(Key::Dpp).map(u128::from);
            if let Some(control) = control {
                values[0] = evaluate(&mut env, amdil::DPP, [0, 0], &[operands[0], control, 0]).0;
                values[0] = values[0] & !sign(0, Flags::abs(0)) ^ sign(0, Flags::neg(0));
            }
            let (mut value, is_specified) = evaluate(&mut env, op.code, widths, &values);
            if control.is_some_and(|control| evaluate(&mut env, amdil::DPP_WRITES, [0, 0], &[control]).0 == 0) {
                value = operands[operands.len() - 1];
            }
            if op.flags.contains(Flags::CLAMP) {
                value = evaluate(&mut env, amdil::CLAMP, [0, 0], &[value]).0;
            }
            let value = if is_specified { value } else { garbage };
            let own = op.code.row().results.len();
            results.extend((0..own).map(|index| value >> (32 * index) & mask(ty.bits)));
            if let Some(flag) = op.code.row().flag.filter(|_| op.results.len() > own) {
                results.push(evaluate(&mut env, flag, widths, &values).0);
            }
        }
        results
    }
}
