//! Checks an allocation, and shares no liveness or interference with the allocator.
//!
//! It runs the kernel on names in place of numbers: each register holds a dword of some value, or nothing known. Where
//! paths meet, a register keeps what all of them agree on. If every operand is then found in its registers, the code
//! computes what the IR does. VGPRs follow one lane's path. SGPRs and SCC follow the wave's, which goes through both
//! arms of a divergent `if`, and on from a `break` in one.

use super::launch::{describe, input_register, is_input};
use super::{bank, dwords, is_divergent_if, is_part, is_tuple, register_operands};
use crate::error::Result;
use crate::ir::*;
use crate::isa::gcn::VCC;
use crate::object::hsa::Setting;
use crate::spec::{Chip, Form};
use crate::tables::{gcn, generic};
use hashbrown::HashMap;

#[derive(Clone, Copy, PartialEq)]
enum Name {
    Unknown,
    Dword(Value, u16),
    Mask(OpId, Key),
    ScratchResource,
}

/// Nothing where no path leads.
type State = Option<Vec<Name>>;

fn meet(into: &mut State, other: &State) -> bool {
    match (into, other) {
        (_, None) => false,
        (Some(names), Some(others)) => {
            let differing =
                names.iter_mut().zip(others).filter(|(name, other)| *name != *other && **name != Name::Unknown);
            differing.map(|(name, _)| *name = Name::Unknown).count() > 0
        }
        (unreached, _) => {
            unreached.clone_from(other);
            true
        }
    }
}

pub fn check_allocation(f: &Function, chip: &Chip) -> Result<()> {
    let descriptor = describe(f, chip);
    for bank in [Bank::Scalar, Bank::Vector, Bank::Scc] {
        let mut checker =
            Checker { f, bank, headers: HashMap::new(), loops: Vec::new(), escaped: None, is_stale: true, chip };
        let mut entry = vec![Name::Unknown; 260];
        if bank == Bank::Scalar && descriptor.get(Setting::ScratchResource) != 0 {
            entry[..4].fill(Name::ScratchResource);
        }
        for op in f.all_ops().into_iter().map(|op| &f.ops[op]).filter(|op| is_input(op)) {
            if f.values[op.result()].place.register.map(u16::from) != input_register(f, op, &descriptor) {
                return op.loc.fail("allocation: this input arrives in another register");
            }
            checker.write(op, op.result(), &mut entry)?;
        }
        while std::mem::take(&mut checker.is_stale) {
            checker.block(f.entry(), None, entry.clone())?;
        }
    }
    Ok(())
}

struct Checker<'c, 'a> {
    f: &'c Function<'a>,
    chip: &'c Chip,
    bank: Bank,
    /// What is known so far at the start of each loop.
    headers: HashMap<OpId, State>,
    /// The open loops, each with the state after it.
    loops: Vec<(OpId, State)>,
    /// The states in which lanes have left the arm at hand.
    escaped: State,
    is_stale: bool,
}

impl Checker<'_, '_> {
    /// A copy goes by the name of what it copies.
    fn name(&self, value: Value, dword: u16) -> Name {
        match self.f.defining_op(value) {
            Some(op) if is_part(op) => self.name(op.operands[0], super::part_index(self.f, op)),
            Some(op) if is_tuple(op) && bank(self.f, op.operands[usize::from(dword)]).is_some() => {
                self.name(op.operands[usize::from(dword)], 0)
            }
            _ => Name::Dword(value, dword),
        }
    }

    /// Nothing for a value of another bank.
    fn registers(&self, op: &Op, value: Value) -> Result<std::ops::Range<usize>> {
        let (place, count) = (self.f.values[value].place, usize::from(dwords(self.f, value)));
        let first = usize::from(place.register.unwrap_or(0));
        let is_sound = match self.bank {
            _ if place.bank != Some(self.bank) => return Ok(0..0),
            Bank::Scc => return Ok(0..1),
            Bank::Scalar => {
                first.is_multiple_of(count) && (first + count <= self.chip.sgprs.into() || first == usize::from(VCC))
            }
            Bank::Vector => first + count <= 256,
        };
        if is_sound && place.register.is_some() {
            Ok(first..first + count)
        } else {
            op.loc.fail("allocation: a value has no register, or a misaligned one")
        }
    }

    fn overwrite(&self, op: &Op, state: &mut [Name], register: usize, name: Name) -> Result<()> {
        match state.get_mut(register) {
            Some(held) if *held != Name::ScratchResource => *held = name,
            _ => return op.loc.fail("allocation: this overwrites a reserved register"),
        }
        Ok(())
    }

    fn write(&self, op: &Op, value: Value, state: &mut [Name]) -> Result<()> {
        self.registers(op, value)?
            .zip(0..)
            .try_for_each(|(register, dword)| self.overwrite(op, state, register, self.name(value, dword)))
    }

    fn read(&self, op: &Op, value: Value, state: &[Name]) -> Result<()> {
        match self.registers(op, value)?.zip(0..).all(|(register, dword)| state[register] == self.name(value, dword)) {
            true => Ok(()),
            false => op.loc.fail(format!("allocation: an operand of '{}' is no longer in its register", op.name())),
        }
    }

    /// The registers that an op overwrites without naming them.
    fn side_effects(&self, op: &Op) -> std::ops::Range<usize> {
        let row = op.code.row().instruction.row();
        let has_spilled_mask = op
            .attrs
            .0
            .iter()
            .any(|&(key, place)| matches!(key, Key::Mask | Key::ContinueMask) && place >= SPILLED_MASK);
        let uses_vcc =
            row.form == Form::Valu && (row.flag.is_some() && op.results.len() == 1 || row.operands.len() == 4);
        let uses_scc = row.form.is_salu() && row.flag.is_some()
            || matches!(op.code, gcn::TABLE_POINTER | gcn::SYMBOL_ADDRESS | gcn::APERTURE)
            || !op.blocks.is_empty();
        let [uses_vcc, uses_scc] = [uses_vcc, uses_scc].map(|uses| uses || op.code == generic::INLINE_ASM);
        match self.bank {
            Bank::Scalar if uses_vcc || has_spilled_mask || op.code == gcn::SCC_OF_MASK => {
                usize::from(VCC)..usize::from(VCC) + 2
            }
            Bank::Scc
                if uses_scc
                    || is_tuple(op)
                        && bank(self.f, op.result()) == Some(Bank::Scalar)
                        && register_operands(self.f, op).len() > 1 =>
            {
                0..1
            }
            _ => 0..0,
        }
    }

    fn masks(&self, id: OpId) -> impl Iterator<Item = (usize, Name)> {
        let kept = self.f.ops[id]
            .attrs
            .0
            .iter()
            .filter(|&&(key, place)| matches!(key, Key::Mask | Key::ContinueMask) && place < SPILLED_MASK);
        kept.filter(|_| self.bank == Bank::Scalar)
            .flat_map(move |&(key, place)| [0, 1].map(|half| (place as usize + half, Name::Mask(id, key))))
    }

    fn check_masks(&self, id: OpId, state: &mut State) -> Result<()> {
        let (op, Some(state)) = (&self.f.ops[id], state) else { return Ok(()) };
        state[self.side_effects(op)].fill(Name::Unknown);
        match self.masks(id).all(|(register, name)| state[register] == name) {
            true => Ok(()),
            false => op.loc.fail("allocation: this region's mask is overwritten inside it"),
        }
    }

    fn block(&mut self, block: BlockId, parent: Option<OpId>, mut state: Vec<Name>) -> Result<State> {
        let f = self.f;
        for &id in &f.blocks[block].ops {
            let op = &f.ops[id];
            let in_scc = op.operands.iter().copied().filter(|&operand| bank(f, operand) == Some(Bank::Scc));
            register_operands(f, op)
                .into_iter()
                .chain(in_scc)
                .try_for_each(|operand| self.read(op, operand, &state))?;
            state[self.side_effects(op)].fill(Name::Unknown);
            let owner = if op.code == generic::YIELD { parent } else { self.loops.last().map(|(owner, _)| *owner) };
            match (op.code, owner) {
                (generic::IF | generic::LOOP, _) => match self.region(id, state)? {
                    Some(after) => state = after,
                    None => return Ok(None),
                },
                (generic::YIELD | generic::BREAK, Some(owner)) => {
                    f.ops[owner].results.iter().try_for_each(|result| self.write(op, result, &mut state))?;
                    let state = Some(state);
                    if let Some((_, after)) = self.loops.last_mut().filter(|_| op.code == generic::BREAK) {
                        meet(after, &state);
                        meet(&mut self.escaped, &state);
                        return Ok(None);
                    }
                    return Ok(state);
                }
                (generic::CONTINUE, Some(owner)) => {
                    f.blocks[f.ops[owner].blocks[0]]
                        .params
                        .iter()
                        .try_for_each(|&param| self.write(op, param, &mut state))?;
                    let mut state = Some(state);
                    self.check_masks(owner, &mut state)?;
                    self.is_stale |= meet(self.headers.entry(owner).or_default(), &state);
                    meet(&mut self.escaped, &state);
                    return Ok(None);
                }
                _ if is_part(op) || is_input(op) => {}
                _ => self.results(op, &mut state)?,
            }
        }
        Ok(Some(state))
    }

    fn results(&self, op: &Op, state: &mut [Name]) -> Result<()> {
        let register = |value: Value| self.f.values[value].place.register.map(usize::from);
        let is_load = matches!(op.code.row().form, Form::Smem | Form::Ds | Form::Vmem) && op.results.len() > 1;
        if is_load
            && !op
                .results
                .iter()
                .zip(0..)
                .all(|(result, index)| register(result) == register(op.result()).map(|first| first + index))
        {
            return op.loc.fail("allocation: the results of a load need consecutive registers");
        }
        if super::overwrites_data(self.f, op) {
            state[self.registers(op, op.operands[2])?].fill(Name::Unknown);
        }
        op.results.iter().try_for_each(|result| self.write(op, result, state))?;
        // Assembly may write a result before it has read its last operand.
        let late = op.operands.iter().filter(|_| op.code == generic::INLINE_ASM);
        late.into_iter().try_for_each(|&operand| self.read(op, operand, state))
    }

    fn region(&mut self, id: OpId, mut state: Vec<Name>) -> Result<State> {
        let (f, op) = (self.f, &self.f.ops[id]);
        f.blocks[op.blocks[0]].params.iter().try_for_each(|&param| self.write(op, param, &mut state))?;
        self.masks(id).try_for_each(|(register, name)| self.overwrite(op, &mut state, register, name))?;
        let (outer, mut after) = (self.escaped.take(), None);
        if op.code == generic::LOOP {
            let header = self.headers.entry(id).or_default();
            meet(header, &Some(state));
            let start = header.clone().unwrap_or_default();
            self.loops.push((id, None));
            self.block(op.blocks[0], Some(id), start)?;
            (after, self.escaped) = (self.loops.pop().and_then(|(_, after)| after), None);
        } else if self.bank != Bank::Vector && is_divergent_if(f, op) {
            after = Some(state);
            for &arm in op.blocks {
                let mut end = self.block(arm, Some(id), after.clone().unwrap_or_default())?;
                meet(&mut end, &self.escaped);
                meet(&mut after, &end);
                self.check_masks(id, &mut after)?;
            }
        } else {
            for &arm in op.blocks {
                let end = self.block(arm, Some(id), state.clone())?;
                meet(&mut after, &end);
            }
        }
        meet(&mut self.escaped, &outer);
        self.check_masks(id, &mut after)?;
        Ok(after)
    }
}
