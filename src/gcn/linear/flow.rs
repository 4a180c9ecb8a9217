//! Forward dataflow over lines, for a pass that adds instructions as it learns what they are needed for.

use crate::ir::{Label, Line, Note};
use crate::isa::gcn::Instruction;
use std::ops::Range;

/// What a pass knows at a place in the code, about all paths that lead there.
pub trait Flow: Clone {
    /// Returns whether it has learnt anything.
    fn merge(&mut self, other: &Self) -> bool;
    /// Returns what an instruction needs before it.
    fn step(&mut self, instruction: &Instruction, note: &Note) -> Option<Instruction>;
    /// Appends what is better done once, before a loop, than in it.
    fn enter_loop(&mut self, _body: &[Line], _out: &mut Vec<Line>) {}
}

/// The code from the start, or from a label, up to the next label.
struct Stretch<F> {
    lines: Range<usize>,
    /// Nothing as long as no path is known to lead there.
    at_start: Option<F>,
    /// More is known at its start than when it was last gone over.
    is_stale: bool,
    /// The last branch to its label.
    last_branch: usize,
    /// Each with the line that it goes before.
    added: Vec<(usize, Line)>,
}

impl<F: Flow> Stretch<F> {
    fn learn(&mut self, state: &F) {
        match &mut self.at_start {
            Some(known) => self.is_stale |= known.merge(state),
            None => (self.at_start, self.is_stale) = (Some(state.clone()), true),
        }
    }
}

/// Goes over the code until every loop's start knows what its end does. Returns the lines to add, for [`insert`].
pub fn follow<F: Flow>(lines: &[Line], start: F) -> Vec<(usize, Line)> {
    let stretch = |lines| Stretch { lines, at_start: None, is_stale: true, last_branch: 0, added: Vec::new() };
    let (mut stretches, mut by_label, mut first, mut branches) = (Vec::new(), Vec::new(), 0, Vec::new());
    for (at, line) in lines.iter().enumerate() {
        if let Line::Label(label) = *line {
            stretches.push(stretch(std::mem::replace(&mut first, at + 1)..at));
            by_label.resize(by_label.len().max(label as usize + 1), 0);
            by_label[label as usize] = stretches.len();
        }
        branches.extend(line.target().map(|label| (at, label)));
    }
    stretches.push(stretch(first..lines.len()));
    let index_of = |label: Label| by_label[label as usize];
    branches.into_iter().for_each(|(at, label)| stretches[index_of(label)].last_branch = at);
    stretches[0].learn(&start);
    while stretches.iter().any(|stretch| stretch.is_stale) {
        for index in 0..stretches.len() {
            if !std::mem::take(&mut stretches[index].is_stale) {
                continue;
            }
            let (range, mut state) = (stretches[index].lines.clone(), stretches[index].at_start.clone());
            let mut added = Vec::new();
            for at in range.clone() {
                let Line::Code(instruction, note) = &lines[at] else { continue };
                let current = state.get_or_insert_with(|| start.clone());
                if let Some(needed) = current.step(instruction, note) {
                    added.push((at, Line::at(needed, note.loc)));
                }
                if let Some(label) = lines[at].target() {
                    stretches[index_of(label)].learn(current);
                }
                state.take_if(|_| !instruction.falls_through());
            }
            if let Some((state, next)) = state.as_mut().zip(stretches.get_mut(index + 1)) {
                let mut before = Vec::new();
                lines.get(range.end..next.last_branch).into_iter().for_each(|body| state.enter_loop(body, &mut before));
                added.extend(before.into_iter().map(|line| (range.end, line)));
                next.learn(state);
            }
            stretches[index].added = added;
        }
    }
    stretches.into_iter().flat_map(|stretch| stretch.added).collect()
}

/// Puts each added line before the one that it names. They are in order.
pub fn insert(lines: &mut Vec<Line>, added: &[(usize, Line)]) {
    let mut end = lines.len();
    lines.extend(added.iter().map(|(_, line)| line));
    for (earlier, &(at, line)) in added.iter().enumerate().rev() {
        lines.copy_within(at..end, at + earlier + 1);
        (lines[at + earlier], end) = (line, at);
    }
}
