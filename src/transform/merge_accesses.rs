//! Joins accesses to neighbouring dwords of global memory into wider ones, and a narrow load with the half that it joins.

use super::dce;
use crate::ir::*;
use crate::meaning::signed;
use crate::spec::{Chip, OpCode, Space, Trait};
use crate::tables::{amdil, feature, generic};
use hashbrown::HashMap;
use std::collections::BTreeMap;

/// How many groups stay open to further accesses. It keeps the pass linear.
const OPEN_GROUPS: usize = 16;
const LOADS: [OpCode; 3] = [amdil::LOAD, amdil::LOAD2, amdil::LOAD4];
const STORES: [OpCode; 3] = [amdil::STORE, amdil::STORE2, amdil::STORE4];

/// Loads, or stores, from one base that can all move to the place of any of them.
struct Group {
    base: Value,
    /// In the order of the text, each with its offset.
    members: Vec<(OpId, i64)>,
}

pub fn merge_accesses(f: &mut Function, chip: &Chip) {
    let mut renamed = Substitution::default();
    for block in f.all_blocks() {
        let groups = find_groups(f, block);
        let mut b = Builder::new(f, block);
        let mut replacements = HashMap::new();
        groups.iter().for_each(|group| merge(&mut b, group, &mut replacements, &mut renamed));
        let ops =
            b.refill(block).into_iter().flat_map(|op| replacements.remove(&op).unwrap_or(smallvec::smallvec![op]));
        b.f.blocks[block].ops = ops.collect();
    }
    f.substitute(&renamed);
    if chip.has(feature::D16) {
        load_halves(f);
    }
    dce(f);
}

fn base_and_offset(f: &Function, mut address: Value) -> (Value, i64) {
    let mut offset = 0i64;
    while let Some(sum) = f.defining_op(address).filter(|op| op.code == generic::ADD)
        && let Some(constant) = f.as_constant(sum.operands[1])
    {
        (address, offset) = (sum.operands[0], offset.wrapping_add(signed(constant, f.ty(address).bits) as i64));
    }
    (address, offset)
}

fn find_groups(f: &Function, block: BlockId) -> Vec<Group> {
    let (mut open, mut closed) = (Vec::<Group>::new(), Vec::new());
    for &id in f.blocks[block].ops.iter().filter(|&&op| f.ops[op].code.row().has_effect()) {
        let op = &f.ops[id];
        let is_plain = (LOADS.contains(&op.code) || STORES.contains(&op.code)) && !op.flags.contains(Flags::VOLATILE);
        let place = (is_plain && matches!(f.space_of(op), Some(Space::Global | Space::Constant)))
            .then(|| base_and_offset(f, op.operands[1]));
        let place = place.filter(|(_, offset)| offset % 4 == 0 && offset.unsigned_abs() < 1 << 40);
        let takes = |group: &Group| {
            let first = &f.ops[group.members[0].0];
            place.is_some_and(|(base, _)| base == group.base)
                && first.results.is_empty() == op.results.is_empty()
                && first.operands[0] == op.operands[0]
        };
        closed.extend(open.extract_if(.., |group| !takes(group) && f.must_keep_order(&f.ops[group.members[0].0], op)));
        match (place, open.iter_mut().find(|group| takes(group))) {
            (Some((_, offset)), Some(group)) => group.members.push((id, offset)),
            (Some((base, offset)), None) => open.push(Group { base, members: vec![(id, offset)] }),
            (None, _) => {}
        }
        closed.extend(open.drain(..open.len().saturating_sub(OPEN_GROUPS)));
    }
    closed.into_iter().chain(open).filter(|group| group.members.len() > 1).collect()
}

/// A load goes to the first that it stands for. All stores go to the last of the group, since they may overlap.
fn merge(
    b: &mut Builder,
    group: &Group,
    replacements: &mut HashMap<OpId, smallvec::SmallVec<[OpId; 2]>>,
    renamed: &mut Substitution,
) {
    let (first, last) = (b.f.ops[group.members[0].0], group.members.len() - 1);
    let is_store = first.code.row().is(Trait::Writes);
    let mut dwords = BTreeMap::<i64, Vec<(usize, Value)>>::new();
    for (position, &(id, offset)) in group.members.iter().enumerate() {
        let op = &b.f.ops[id];
        let values = op.operands[2..].iter().copied().chain(op.results.iter());
        values
            .zip((offset..).step_by(4))
            .for_each(|(value, offset)| dwords.entry(offset).or_default().push((position, value)));
    }
    let dwords = Vec::from_iter(dwords);
    let runs = dwords
        .chunk_by(|a, b| a.0 + 4 == b.0)
        .flat_map(|run| run.chunks(4))
        .flat_map(|run| run.chunks(if run.len() == 3 { 2 } else { 4 }));
    let runs = Vec::from_iter(runs);
    if runs.len() >= group.members.len() {
        return;
    }
    replacements.extend(group.members.iter().map(|&(id, _)| (id, Default::default())));
    for run in runs {
        let earliest = run.iter().map(|(_, values)| values[0].0).min().unwrap_or(0);
        let (home, ty) = (group.members[if is_store { last } else { earliest }].0, b.f.ty(group.base));
        let (offset, loc) = (b.f.constant(ty, run[0].0 as u128), b.f.ops[home].loc);
        let sum = b.f.new_op(generic::ADD, &[group.base, offset], &[ty], loc);
        let stored = run.iter().filter(|_| is_store).map(|(_, values)| values[values.len() - 1].1);
        let operands = Vec::from_iter([first.operands[0], b.f.ops[sum].result()].into_iter().chain(stored));
        let code = if is_store { STORES } else { LOADS }[run.len().ilog2() as usize];
        let access = b.f.new_op(code, &operands, &[Type::I32; 4][..code.row().results.len()], loc);
        b.f.ops[access].attrs = first.attrs;
        for ((_, values), result) in run.iter().zip(b.f.ops[access].results.iter()) {
            values.iter().for_each(|&(_, value)| renamed.insert(value, result));
        }
        replacements.entry(home).or_default().extend([sum, access]);
    }
}

/// Finds `low & 0xffff | high << 16` where one half is loaded for this alone, after the other is known.
fn load_halves(f: &mut Function) {
    let (uses, mut position, mut renamed) = (f.use_counts(), f.values.parallel(0), Substitution::default());
    let mut replaced = HashMap::new();
    for (id, at) in f.all_ops().into_iter().zip(1..) {
        let op = f.ops[id];
        op.results.iter().for_each(|result| position[result] = at);
        op.regions().iter().flat_map(|&region| &f.blocks[region].params).for_each(|&param| position[param] = at);
        let operand_of = |value: Value, code: OpCode, constant: u128| {
            f.defining_op(value)
                .filter(|op| op.code == code && f.as_constant(op.operands[1]) == Some(constant))
                .map(|op| op.operands[0])
        };
        let halves = (op.code == generic::OR && f.ty(op.result()) == Type::I32).then(|| {
            operand_of(op.operands[0], generic::AND, 0xffff).zip(operand_of(op.operands[1], generic::SHL, 16))
        });
        let Some((low, high)) = halves.flatten() else { continue };
        let is_high = position[high] > position[low];
        let (new, old, wrapper) = if is_high { (high, low, op.operands[1]) } else { (low, high, op.operands[0]) };
        let Definition::Op(load) = f.values[new].definition else { continue };
        let codes = match f.ops[load].code {
            amdil::LOAD_U8 | amdil::LOAD_ANY8 => [amdil::LOAD_LOW_U8, amdil::LOAD_HIGH_U8],
            amdil::LOAD_S8 => [amdil::LOAD_LOW_S8, amdil::LOAD_HIGH_S8],
            amdil::LOAD_U16 | amdil::LOAD_S16 | amdil::LOAD_ANY16 => [amdil::LOAD_LOW_U16, amdil::LOAD_HIGH_U16],
            _ => continue,
        };
        // The other half has to be in scope at the load: so it is if it is in scope here, and comes first.
        let is_region_result = f.defining_op(old).is_some_and(|op| !op.regions().is_empty());
        if uses[new] == 1 && uses[wrapper] == 1 && !is_region_result && f.space_of(&f.ops[load]) == Some(Space::Local) {
            replaced.insert(load, (codes[usize::from(is_high)], old, is_high));
            renamed.insert(op.result(), new);
        }
    }
    for block in f.all_blocks().into_iter().filter(|_| !replaced.is_empty()) {
        let mut b = Builder::new(f, block);
        for id in b.refill(block) {
            if let Some(&(code, old, is_high)) = replaced.get(&id) {
                b.loc = b.f.ops[id].loc;
                let kept = if is_high { old } else { b.with_constant(generic::SHL, old, 16) };
                b.f.add_operands(id, &[kept]);
                b.f.ops[id].code = code;
            }
            b.append(id);
        }
    }
    f.substitute(&renamed);
}
