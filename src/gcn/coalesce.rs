//! Joins the two sides of each copy into one web, which gets its registers as a whole, wherever they never conflict.

use super::liveness::Liveness;
use super::{bank, is_tied, is_tuple};
use crate::ir::*;
use crate::regalloc::{Segment, Track};
use smallvec::SmallVec;
use std::ops::Range;

/// Cells with fixed distances between their registers.
pub struct Web {
    pub bank: Bank,
    /// A track for each register. One that has been joined to another has none.
    pub tracks: SmallVec<[Track; 1]>,
    pub cells: SmallVec<[u32; 2]>,
    /// Where an input arrives.
    pub fixed: Option<u16>,
}

impl Web {
    pub fn alignment(&self) -> usize {
        if self.bank == Bank::Scalar { self.tracks.len().min(4) } else { 1 }
    }
}

pub struct Webs {
    pub webs: Vec<Web>,
    /// For each cell: its web, and its register in that.
    pub homes: Vec<(usize, usize)>,
}

impl Webs {
    pub fn new(live: &Liveness) -> Webs {
        let mut webs =
            Webs { webs: Vec::with_capacity(live.tuples.len() + 32), homes: Vec::with_capacity(live.cells.len()) };
        for cells in &live.tuples {
            let own = &live.cells[cells.start as usize..cells.end as usize];
            if let [cell] = own
                && let [Range { start, end }] = cell.segments[..]
            {
                let track = Track::of(Segment { start, end, content: cell.content });
                let (tracks, cells) = (SmallVec::from_buf([track]), SmallVec::from_buf_and_len([cells.start, 0], 1));
                webs.homes.push((webs.webs.len(), 0));
                webs.webs.push(Web { bank: cell.bank, tracks, cells, fixed: None });
                continue;
            }
            // A load writes its unused dwords too, and may do so until the others have been waited for.
            let arrival = own
                .iter()
                .map(|cell| &cell.segments[0])
                .filter(|first| first.len() > 1)
                .map(|first| first.end)
                .min()
                .unwrap_or(0);
            let track = |cell: &super::liveness::Cell| {
                let mut track = Track::default();
                let first = cell.segments[0].start..if own.len() > 1 && cell.segments[0].len() == 1 {
                    arrival.min(cell.segments[0].end + 64)
                } else {
                    0
                };
                let segments = cell.segments.iter().cloned().chain(Some(first).filter(|first| !first.is_empty()));
                segments.for_each(|range| {
                    track.insert(Segment { start: range.start, end: range.end, content: cell.content })
                });
                track
            };
            webs.homes.extend((0..own.len()).map(|index| (webs.webs.len(), index)));
            webs.webs.push(Web {
                bank: own[0].bank,
                tracks: own.iter().map(track).collect(),
                cells: cells.clone().collect(),
                fixed: None,
            });
        }
        webs
    }

    /// Gives two cells one register, if one's web then lies within the other's.
    pub fn join(&mut self, a: u32, b: u32) -> bool {
        let size = |&(web, _): &(usize, usize)| (self.webs[web].tracks.len(), self.webs[web].cells.len());
        let mut homes = [self.homes[a as usize], self.homes[b as usize]];
        homes.sort_by_key(size);
        let [(small, inner), (large, outer)] = homes;
        let Ok([from, to]) = self.webs.get_disjoint_mut([small, large]) else { return inner == outer };
        let Some(offset) = outer
            .checked_sub(inner)
            .filter(|offset| offset + from.tracks.len() <= to.tracks.len() && offset % from.alignment() == 0)
        else {
            return false;
        };
        if from.fixed.or(to.fixed).is_some()
            || !from.tracks.iter().zip(&to.tracks[offset..]).all(|(track, other)| other.obstacle(track).is_none())
        {
            return false;
        }
        for (track, other) in std::mem::take(&mut from.tracks).into_iter().zip(&mut to.tracks[offset..]) {
            track.0.into_iter().for_each(|segment| other.insert(segment));
        }
        for cell in std::mem::take(&mut from.cells) {
            self.homes[cell as usize] = (large, offset + self.homes[cell as usize].1);
            to.cells.push(cell);
        }
        true
    }
}

/// The pairs of cells between which a copy is needed unless they share a register, those in deeper regions first.
pub fn copies(f: &Function, live: &Liveness) -> Vec<(u32, u32)> {
    let mut pairs = Vec::new();
    let mut relate = |op: OpId, source: Value, target: Value, index: usize| {
        if bank(f, source).is_some() && bank(f, source) == bank(f, target) {
            pairs.push((op, live.first_cell[source], live.first_cell[target] + index as u32));
        }
    };
    for RegionEdge { op, targets, .. } in f.region_edges() {
        f.ops[op].operands.iter().zip(targets).for_each(|(&source, target)| relate(op, source, target, 0));
    }
    let (mut depths, loops) = (f.ops.parallel(0), f.loop_depths());
    for block in loops.ids().filter(|&block| loops[block] > 0) {
        f.blocks[block].ops.iter().for_each(|&op| depths[op] = loops[block]);
    }
    f.for_each_op(|id, op| match op.operands.last() {
        _ if is_tuple(op) => {
            op.operands.iter().enumerate().for_each(|(index, &part)| relate(id, part, op.result(), index))
        }
        Some(&tied) if is_tied(op) || super::overwrites_data(f, op) => relate(id, tied, op.result(), 0),
        _ => {}
    });
    // A `break` runs once, where the rest of its loop runs in each round.
    pairs.sort_by_key(|&(op, ..)| {
        std::cmp::Reverse(2 * depths[op] - u32::from(f.ops[op].code == crate::tables::generic::BREAK))
    });
    pairs.into_iter().map(|(_, source, target)| (source, target)).collect()
}
