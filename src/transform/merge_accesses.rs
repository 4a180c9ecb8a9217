//! Joins accesses to neighbouring dwords into wider ones, and a narrow load with the half that it joins.

use super::dce;
use crate::analysis::Alignments;
use crate::analysis::{Uniformity, uniformity};
use crate::ir::*;
use crate::meaning::signed;
use crate::spec::{Chip, OpCode, Space, Trait};
use crate::tables::{amdil, feature, generic};
use hashbrown::HashMap;
use std::cell::OnceCell;
use std::collections::BTreeMap;

/// How many groups stay open to further accesses. It keeps the pass linear.
const OPEN_GROUPS: usize = 16;
/// The loads and the stores of one to four dwords.
const ACCESSES: [[OpCode; 4]; 2] = [
    [amdil::LOAD, amdil::LOAD2, amdil::LOAD3, amdil::LOAD4],
    [amdil::STORE, amdil::STORE2, amdil::STORE3, amdil::STORE4],
];
/// Those of LDS, which has none of three dwords.
const ALIGNED: [[OpCode; 4]; 2] = [
    [amdil::LOAD, amdil::LOAD2_ALIGNED, amdil::LOAD, amdil::LOAD4_ALIGNED],
    [amdil::STORE, amdil::STORE2_ALIGNED, amdil::STORE, amdil::STORE4_ALIGNED],
];

/// What decides how wide an access can be. Most kernels need neither analysis.
struct Widths<'c> {
    chip: &'c Chip,
    alignments: OnceCell<Alignments>,
    uniformity: OnceCell<Table<Value, Uniformity>>,
}

impl Widths<'_> {
    /// How many of `dwords` dwords one access can take.
    fn most(&self, f: &Function, space: Option<Space>, (base, offset): (Value, i64), dwords: usize) -> usize {
        // The scalar unit has no load of three.
        let is_vector = || {
            space == Some(Space::Global)
                || self.uniformity.get_or_init(|| uniformity(f)).get(base) == Some(&Uniformity::Divergent)
        };
        match dwords.min(4) {
            dwords @ 2.. if space == Some(Space::Local) => {
                let align =
                    align_at(self.alignments.get_or_init(|| Alignments::of(f)).bytes(f, base), offset as u32) as usize;
                1 << dwords.min(align / 4).clamp(1, if self.chip.has(feature::LDS_B128) { 4 } else { 2 }).ilog2()
            }
            3 if !self.chip.has(feature::THREE_DWORDS) || !is_vector() => 2,
            dwords => dwords,
        }
    }
}

/// Loads, or stores, from one base that can all move to the place of any of them.
struct Group {
    base: Value,
    /// In the order of the text, each with its offset.
    members: Vec<(OpId, i64)>,
}

pub fn merge_accesses(f: &mut Function, chip: &Chip) {
    let widths = Widths { chip, alignments: OnceCell::new(), uniformity: OnceCell::new() };
    let (blocks, mut renamed, mut replacements) = (f.all_blocks(), Substitution::default(), HashMap::new());
    for group in Vec::from_iter(blocks.iter().flat_map(|&block| find_groups(f, block, chip))) {
        merge(f, &group, &widths, &mut replacements, &mut renamed);
    }
    let changes = !replacements.is_empty();
    for block in blocks.into_iter().filter(|_| changes) {
        let mut b = Builder::new(f, block);
        for op in b.refill(block) {
            match b.f.ops[op].code.row().has_effect().then(|| replacements.get(&op)).flatten() {
                Some(others) => others.iter().for_each(|&other| b.append(other)),
                None => b.append(op),
            }
        }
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

fn find_groups(f: &Function, block: BlockId, chip: &Chip) -> Vec<Group> {
    let (mut open, mut closed) = (Vec::<Group>::new(), Vec::new());
    for &id in f.blocks[block].ops.iter().filter(|&&op| f.ops[op].code.row().has_effect()) {
        let op = &f.ops[id];
        let is_plain = [ACCESSES, ALIGNED].as_flattened().as_flattened().contains(&op.code) && !op.is_pinned();
        let is_wide =
            |space: Space| matches!(space, Space::Global | Space::Constant) || space == Space::Local && chip.is_gcn();
        let place = (is_plain && f.space_of(op).is_some_and(is_wide)).then(|| base_and_offset(f, op.operands[1]));
        let place = place.filter(|(_, offset)| offset % 4 == 0 && offset.unsigned_abs() < 1 << 40);
        let takes = |group: &Group| {
            let first = &f.ops[group.members[0].0];
            place.is_some_and(|(base, _)| base == group.base)
                && first.results.is_empty() == op.results.is_empty()
                && (first.operands[0], first.flags) == (op.operands[0], op.flags)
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
    f: &mut Function,
    group: &Group,
    widths: &Widths,
    replacements: &mut HashMap<OpId, smallvec::SmallVec<[OpId; 2]>>,
    renamed: &mut Substitution,
) {
    let (first, last) = (f.ops[group.members[0].0], group.members.len() - 1);
    let is_store = first.code.row().is(Trait::Writes);
    let mut dwords = BTreeMap::<i64, Vec<(usize, Value)>>::new();
    for (position, &(id, offset)) in group.members.iter().enumerate() {
        let op = &f.ops[id];
        let values = op.operands[2..].iter().copied().chain(op.results.iter());
        values
            .zip((offset..).step_by(4))
            .for_each(|(value, offset)| dwords.entry(offset).or_default().push((position, value)));
    }
    let dwords = Vec::from_iter(dwords);
    let (space, mut runs) = (f.space_of(&first), Vec::new());
    for mut rest in dwords.chunk_by(|a, b| a.0 + 4 == b.0) {
        while let Some(&(offset, _)) = rest.first() {
            runs.extend(rest.split_off(..widths.most(f, space, (group.base, offset), rest.len())));
        }
    }
    if runs.len() >= group.members.len() {
        return;
    }
    let is_mixed = group.members.iter().any(|&(id, _)| f.ops[id].alias_type() != first.alias_type());
    let attrs = if is_mixed { first.attrs.with(f.arena, Key::AliasType, 0) } else { first.attrs };
    replacements.extend(group.members.iter().map(|&(id, _)| (id, Default::default())));
    for run in runs {
        let earliest = run.iter().map(|(_, values)| values[0].0).min().unwrap_or(0);
        let (home, ty) = (group.members[if is_store { last } else { earliest }].0, f.ty(group.base));
        let (offset, loc) = (f.constant(ty, run[0].0 as u128), f.ops[home].loc);
        let sum = f.new_op(generic::ADD, &[group.base, offset], &[ty], loc);
        let stored = run.iter().filter(|_| is_store).map(|(_, values)| values[values.len() - 1].1);
        let operands = Vec::from_iter([first.operands[0], f.ops[sum].result()].into_iter().chain(stored));
        let code = if space == Some(Space::Local) { ALIGNED } else { ACCESSES }[usize::from(is_store)][run.len() - 1];
        let access = f.new_op(code, &operands, &[Type::I32; 4][..code.row().results.len()], loc);
        (f.ops[access].attrs, f.ops[access].flags) = (attrs, first.flags);
        for ((_, values), result) in run.iter().zip(f.ops[access].results.iter()) {
            values.iter().for_each(|&(_, value)| renamed.insert(value, result));
        }
        replacements.entry(home).or_default().extend([sum, access]);
    }
}

/// The loads that do as this one does, into the low half of a register and into the high one.
fn half_loads(load: OpCode) -> Option<[OpCode; 2]> {
    match load {
        amdil::LOAD_U8 | amdil::LOAD_ANY8 => Some([amdil::LOAD_LOW_U8, amdil::LOAD_HIGH_U8]),
        amdil::LOAD_S8 => Some([amdil::LOAD_LOW_S8, amdil::LOAD_HIGH_S8]),
        amdil::LOAD_U16 | amdil::LOAD_S16 | amdil::LOAD_ANY16 => Some([amdil::LOAD_LOW_U16, amdil::LOAD_HIGH_U16]),
        _ => None,
    }
}

/// Finds `low & 0xffff | high << 16` where one half is loaded for this alone, after the other is known.
fn load_halves(f: &mut Function) {
    if !f.has_op(|op| half_loads(op.code).is_some() && f.space_of(op) == Some(Space::Local)) {
        return;
    }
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
        let Some(codes) = half_loads(f.ops[load].code) else { continue };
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
