//! Removes the branches that are not worth their time, and brings the rest within reach.

use super::flow::insert;
use crate::ir::{Function, Label, Line};
use crate::isa::gcn::*;
use crate::spec::{Chip, Form, OpCode, Trait};
use crate::tables::gcn;
use hashbrown::{HashMap, HashSet};
use std::collections::BTreeMap;

/// Up to this many instructions run faster with no lanes than a branch around them does.
const SHORT_RUN: usize = 10;
/// A branch has a signed offset of 16 bits, in dwords.
const REACH: usize = 4 << 15;
const OPPOSITES: [[OpCode; 2]; 2] =
    [[gcn::S_CBRANCH_SCC0, gcn::S_CBRANCH_SCC1], [gcn::S_CBRANCH_EXECZ, gcn::S_CBRANCH_EXECNZ]];

pub fn tidy(mut lines: Vec<Line>) -> Vec<Line> {
    for _ in 0..3 {
        let (count, has_threaded) = (lines.len(), thread_jumps(&mut lines));
        drop_unreachable(&mut lines);
        shorten(&mut lines);
        if lines.len() == count && !has_threaded {
            break;
        }
    }
    lines
}

/// Returns whether there was a jump to thread.
fn thread_jumps(lines: &mut [Line]) -> bool {
    let (mut onward, mut next) = (HashMap::new(), None);
    for line in lines.iter().rev() {
        match line {
            Line::Label(label) => onward.extend(next.map(|to| (*label, to))),
            Line::Code(instruction, _) => next = line.target().filter(|_| instruction.op == gcn::S_BRANCH),
        }
    }
    for line in lines.iter_mut().filter(|_| !onward.is_empty()) {
        if let (Some(&to), Line::Code(branch, _)) = (line.target().and_then(|label| onward.get(&label)), line) {
            branch[Field::Offset] = to;
        }
    }
    !onward.is_empty()
}

fn drop_unreachable(lines: &mut Vec<Line>) {
    let (used, mut is_reached) = (HashSet::<Label>::from_iter(lines.iter().filter_map(Line::target)), true);
    lines.retain(|line| match line {
        Line::Label(label) => {
            is_reached |= used.contains(label);
            used.contains(label)
        }
        Line::Code(instruction, _) => {
            std::mem::replace(&mut is_reached, false) && {
                is_reached = instruction.falls_through();
                true
            }
        }
    });
}

/// Whether it does no harm, and takes no long time, when EXEC is 0.
fn runs_without_lanes(instruction: &Instruction) -> bool {
    let row = instruction.row();
    let is_store = matches!(row.form, Form::Ds | Form::Vmem) && row.results.is_empty();
    (row.form.is_salu() || row.form.is_valu() || is_store)
        && !row.is(Trait::Special)
        && !matches!(instruction.op, gcn::V_READFIRSTLANE_B32 | gcn::V_READLANE_B32)
}

/// How many instructions it is to a label among the next lines, if all of them are as wanted.
fn distance<'l>(
    lines: impl Iterator<Item = &'l Line>,
    label: Label,
    is_wanted: fn(&Instruction) -> bool,
) -> Option<usize> {
    let mut count = 0;
    for line in lines.take(4 * SHORT_RUN) {
        match line {
            Line::Label(own) if *own == label => return Some(count),
            Line::Label(_) => {}
            Line::Code(instruction, _) if is_wanted(instruction) && !line.is_verbatim() => count += 1,
            Line::Code(..) => break,
        }
    }
    None
}

/// From the end, so that an inner branch goes first.
fn shorten(lines: &mut Vec<Line>) {
    // The later lines that stay, the next one last.
    let mut kept: Vec<usize> = Vec::with_capacity(lines.len());
    for at in (0..lines.len()).rev() {
        let ahead = || kept.iter().rev().map(|&later| &lines[later]);
        let is_at_end =
            || ahead().take(4 * SHORT_RUN).find_map(Line::instruction).is_some_and(|next| next.op == gcn::S_ENDPGM);
        match (lines[at].instruction().map(|own| own.op), lines[at].target()) {
            (Some(op), Some(label)) => {
                let most = if op == gcn::S_CBRANCH_EXECZ { SHORT_RUN } else { 0 };
                if distance(ahead(), label, runs_without_lanes).is_some_and(|count| count <= most) {
                    continue;
                }
                let opposite =
                    OPPOSITES.iter().find_map(|pair| Some(pair[1 - pair.iter().position(|&own| own == op)?]));
                let jump = ahead().next().and_then(Line::instruction).filter(|jump| jump.op == gcn::S_BRANCH);
                let jump = jump.filter(|_| distance(ahead().skip(1), label, |_| false).is_some());
                if let Some((opposite, to)) = opposite.zip(jump.map(|jump| jump[Field::Offset]))
                    && let Line::Code(branch, _) = &mut lines[at]
                {
                    (branch.op, branch[Field::Offset]) = (opposite, to);
                    kept.pop();
                }
            }
            (Some(op), None) if op.row().form.is_salu() && is_at_end() => continue,
            _ => {}
        }
        kept.push(at);
    }
    for (to, &from) in kept.iter().rev().enumerate().filter(|(to, from)| to != *from) {
        lines[to] = lines[from];
    }
    lines.truncate(kept.len());
}

/// The offset of each line, and of each label.
pub fn offsets(lines: &[Line], chip: &Chip) -> (Vec<usize>, HashMap<Label, usize>) {
    let (mut offsets, mut labels, mut at) = (Vec::with_capacity(lines.len()), HashMap::new(), 0);
    for line in lines {
        offsets.push(at);
        match line {
            Line::Code(instruction, _) => at += instruction.bytes(chip),
            Line::Label(label) => _ = labels.insert(*label, at),
        }
    }
    (offsets, labels)
}

/// A branch that cannot reach its target goes to an island on the way, which needs no registers.
pub fn relax(f: &mut Function, chip: &Chip) {
    let lines = &mut f.lines;
    // No instruction has more than 8 bytes.
    while 8 * lines.len() >= REACH {
        let (offsets, labels) = offsets(lines, chip);
        let mut fresh = labels.keys().max().map_or(0, |last| last + 1)..;
        // By the line that each goes before and its target: its label, and where it leads. They lie on a grid, so that
        // branches share them.
        let mut islands = BTreeMap::new();
        for index in 0..lines.len() {
            let Some((label, to)) = lines[index].target().map(|label| (label, labels[&label])) else { continue };
            let (mut from, mut stops, mut next) = (offsets[index], Vec::new(), label);
            while to.abs_diff(from + 4) >= REACH {
                from = if to > from { from / (REACH / 4) + 3 } else { from / (REACH / 4) - 2 } * (REACH / 4);
                let stop = (offsets.partition_point(|&offset| offset < from), label);
                if let Some(&(known, _)) = islands.get(&stop) {
                    next = known;
                    break;
                }
                stops.push(stop);
            }
            for stop in stops.into_iter().rev() {
                let own = fresh.next().unwrap_or(0);
                islands.insert(stop, (own, std::mem::replace(&mut next, own)));
            }
            if let Line::Code(branch, _) = &mut lines[index] {
                branch[Field::Offset] = next;
            }
        }
        if islands.is_empty() {
            return;
        }
        let mut added = Vec::new();
        for ((mut index, _), (island, label)) in islands.into_iter().rev() {
            // The additions after `s_getpc_b64` must stay where it points.
            let is_getpc =
                |line: &Line| line.instruction().is_some_and(|instruction| instruction.op == gcn::S_GETPC_B64);
            index += lines[index - 2..index].iter().position(is_getpc).map_or(0, |at| at + 1);
            let (past, jump) = (fresh.next().unwrap_or(0), |to: Label| {
                Line::at(Instruction::scalar(gcn::S_BRANCH).with(Field::Offset, to), f.loc)
            });
            added.extend([Line::Label(past), jump(label), Line::Label(island), jump(past)].map(|line| (index, line)));
        }
        added.reverse();
        added.sort_by_key(|&(index, _)| index);
        insert(lines, &added);
    }
}
