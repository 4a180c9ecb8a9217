//! Forward dataflow over lines, for a pass that adds instructions as it learns what they are needed for.

use crate::ir::{Line, Note};
use crate::isa::gcn::Instruction;

/// What a pass knows at a place in the code, about all paths that lead there.
pub trait Flow: Clone {
    /// Returns whether it has learnt anything.
    fn merge(&mut self, other: &Self) -> bool;
    /// Appends an instruction, after whatever it needs.
    fn step(&mut self, instruction: Instruction, note: Note, out: &mut Vec<Line>);
    /// Appends what is better done once, before a loop, than in it.
    fn enter_loop(&mut self, _body: &[Line], _out: &mut Vec<Line>) {}
}

/// Goes over the code until every loop's start knows what its end does.
pub fn follow<F: Flow>(lines: &[Line], start: F) -> Vec<Line> {
    let labels = lines.iter().filter_map(Line::label).max().map_or(0, |last| last as usize + 1);
    let mut at_labels: Vec<Option<F>> = vec![None; labels];
    let mut last_branch = vec![0; labels];
    lines
        .iter()
        .enumerate()
        .for_each(|(at, line)| line.target().into_iter().for_each(|to| last_branch[to as usize] = at));
    loop {
        let (mut out, mut state, mut is_stale) =
            (Vec::with_capacity(lines.len() + lines.len() / 4), Some(start.clone()), false);
        let mut is_passed = vec![false; labels];
        for (at, line) in lines.iter().enumerate() {
            match *line {
                Line::Label(label) => {
                    if let Some(state) = &mut state {
                        lines
                            .get(at..last_branch[label as usize])
                            .into_iter()
                            .for_each(|body| state.enter_loop(body, &mut out));
                        at_labels[label as usize].get_or_insert_with(|| state.clone()).merge(state);
                    }
                    (state, is_passed[label as usize]) = (at_labels[label as usize].clone(), true);
                    out.push(*line);
                }
                Line::Code(instruction, note) => {
                    let current = state.get_or_insert_with(|| start.clone());
                    current.step(instruction, note, &mut out);
                    if let Some(target) = line.target().map(|label| label as usize) {
                        let is_new = at_labels[target].is_none();
                        is_stale |= (at_labels[target].get_or_insert_with(|| current.clone()).merge(current) || is_new)
                            && is_passed[target];
                    }
                    state.take_if(|_| !instruction.falls_through());
                }
            }
        }
        if !is_stale {
            return out;
        }
    }
}
