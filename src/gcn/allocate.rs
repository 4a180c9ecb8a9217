//! Gives each web the lowest registers that are free whenever it needs them: the wide ones first, in the order of
//! the text. A lane mask takes VCC if it can, which the short encodings need.

use super::coalesce::{Web, Webs, copies};
use super::divergence::divergent_regions;
use super::launch::{describe, input_register, is_input};
use super::liveness::Liveness;
use super::{Target, accumulating_form, bank};
use crate::error::{Cause, Result};
use crate::ir::*;
use crate::isa::gcn::VCC;
use crate::object::hsa::Setting;
use crate::regalloc::{Segment, Track};
use crate::spec::{Form, Implicit};
use smallvec::{SmallVec, smallvec};

/// After this many failures, copies are kept, so that each value is free to go anywhere.
const COALESCING_ATTEMPTS: u32 = super::spill::FINE_ATTEMPTS + 1;
/// The content of a register that is reserved, or overwritten on the side.
const NOTHING: u32 = u32::MAX;

/// How many masks of nested regions are kept in SGPRs. Those further in go to lanes of a VGPR.
pub(super) fn masks_in_sgprs(f: &Function, target: Target) -> u32 {
    target.limit(f, Bank::Scalar) / 8
}

/// A carry or a condition that has no value of its own goes to VCC, and so does an operand that is read from there.
#[inline]
fn overwrites_vcc(op: &Op) -> bool {
    let row = op.code.row();
    row.form == Form::Valu && row.flag.is_some() && op.results.len() == 1
        || row.writes.iter().chain(row.reads.iter()).any(|&register| register == Implicit::Vcc)
}

struct Files {
    /// The scalar registers by their operand codes, and the VGPRs: what the webs of the width at hand have taken. Those come
    /// in order, so they go to the end of a track.
    tracks: [Vec<Track>; 2],
    /// What was taken before them.
    settled: [Vec<Track>; 2],
    /// For each register, what last stood in a web's way. Webs come in order, so it mostly stands in the next one's too.
    obstacles: [[Segment; 256]; 2],
}

impl Files {
    fn reserve(&mut self, registers: std::ops::Range<u16>, start: u32, end: u32) {
        registers.for_each(|register| {
            self.tracks[0][usize::from(register)].insert(Segment { start, end, content: NOTHING })
        });
    }

    #[inline]
    fn admit(&mut self, web: &Web, first: usize) -> bool {
        let bank = web.bank as usize;
        let (file, settled, obstacles) = (&self.tracks[bank], &self.settled[bank], &mut self.obstacles[bank]);
        let is_free = |(track, register): (&Track, usize)| {
            let obstacle = || file[register].obstacle(track).or_else(|| settled.get(register)?.obstacle(track));
            !track.0[0].conflicts(obstacles[register]) && obstacle().map(|found| obstacles[register] = found).is_none()
        };
        first + web.tracks.len() <= file.len() && web.tracks.iter().zip(first..).all(is_free)
    }

    /// Before the webs of the next width. A short track takes them in its middle at less cost than a second one has.
    fn settle(&mut self) {
        const SHORT: usize = 64;
        for (file, settled) in self.tracks.iter_mut().zip(&mut self.settled) {
            for (register, track) in file.iter_mut().enumerate().filter(|(_, track)| track.0.len() > SHORT) {
                settled.resize_with(settled.len().max(register + 1), Track::default);
                settled[register].absorb(std::mem::take(track));
            }
        }
    }

    /// The lowest place for a web below `limit`. Most are ruled out by their obstacles, with no look at their tracks.
    fn search(&mut self, web: &Web, limit: usize) -> Option<usize> {
        let (wanted, alignment, end) =
            (web.tracks[0].0[0], web.alignment(), (limit + 1).checked_sub(web.tracks.len())?);
        let mut first = 0;
        loop {
            first +=
                self.obstacles[web.bank as usize].get(first..end)?.iter().position(|held| !held.conflicts(wanted))?;
            if first.is_multiple_of(alignment) && self.admit(web, first) {
                return Some(first);
            }
            first += 1;
        }
    }

    fn occupy(&mut self, web: &Web, first: usize) {
        self.obstacles[web.bank as usize][first] = web.tracks[0].0[0];
        for (track, held) in web.tracks.iter().zip(&mut self.tracks[web.bank as usize][first..]) {
            track.0.iter().for_each(|&segment| held.insert(segment));
        }
    }
}

pub fn allocate(f: &mut Function, target: Target) -> Result<()> {
    let (live, descriptor) = (Liveness::of(f, target), describe(f, target.chip));
    let (mut webs, mut files) = (
        Webs::new(&live),
        Files {
            tracks: [128, 256].map(|count| std::iter::repeat_with(Track::default).take(count).collect()),
            settled: Default::default(),
            obstacles: [[Segment::default(); 256]; 2],
        },
    );
    files.reserve(0..4 * descriptor.get(Setting::ScratchResource) as u16, 0, live.end);
    // A cell, and one whose register it would like.
    let mut hints = Vec::new();
    f.for_each_op(|id, op| {
        let span = &live.spans[id];
        if is_input(op)
            && let Some(&(web, _)) = webs.homes.get(live.first_cell[op.result()] as usize)
        {
            webs.webs[web].fixed = input_register(f, op, &descriptor);
        }
        if overwrites_vcc(op) {
            files.reserve(VCC..VCC + 2, span.start + 1, span.end);
        }
        // In the register of its addend it becomes the shorter `v_mac` or `v_fmac`.
        if accumulating_form(op.code, target.chip).is_some() && bank(f, op.operands[2]) == Some(Bank::Vector) {
            hints.push((live.first_cell[op.result()], live.first_cell[op.operands[2]]));
        }
    });
    for (a, b) in copies(f, &live) {
        if target.attempt >= COALESCING_ATTEMPTS || !webs.join(a, b) {
            hints.extend([(a, b), (b, a)]);
        }
    }
    hints.sort_by_key(|&(cell, _)| cell);
    let mut first_hints = vec![hints.len(); live.cells.len()];
    hints.iter().enumerate().rev().for_each(|(index, &(cell, _))| first_hints[cell as usize] = index);
    let masks = add_masks(f, target, &live, &mut webs, &mut files);
    let limits = [Bank::Scalar, Bank::Vector].map(|bank| target.limit(f, bank) as usize);
    let (mut firsts, mut width) = (vec![None; webs.webs.len()], 0);
    for index in order(&webs.webs) {
        let (web, mut first) = (&webs.webs[index], None);
        let limit = limits[web.bank as usize];
        if web.fixed.is_none() && std::mem::replace(&mut width, web.tracks.len()) != width {
            files.settle();
        }
        if let Some(register) = web.fixed {
            first = Some(register.into()).filter(|&first| files.admit(web, first));
        } else {
            let is_mask = |&cell: &u32| f.ty(live.cells[cell as usize].owner) == Type::I1;
            if web.bank == Bank::Scalar && web.cells.first().is_some_and(is_mask) && files.admit(web, VCC.into()) {
                first = Some(VCC.into());
            }
            let mut hinted = |&cell: &u32| {
                let own = hints[first_hints[cell as usize]..].iter().take_while(|hint| hint.0 == cell);
                let mut places = own.filter_map(|&(_, partner)| {
                    let (other, offset) = webs.homes[partner as usize];
                    usize::checked_sub(firsts[other]? + offset, webs.homes[cell as usize].1)
                });
                let is_within =
                    |first: usize| first + web.tracks.len() <= limit && first.is_multiple_of(web.alignment());
                places.find(|&first| is_within(first) && files.admit(web, first))
            };
            first = first.or_else(|| web.cells.iter().find_map(&mut hinted)).or_else(|| files.search(web, limit));
        }
        let Some(first) = first else {
            let kind = if web.bank == Bank::Vector { "VGPRs" } else { "SGPRs" };
            return Err(f
                .loc
                .error(format!("this kernel does not fit in {} {kind}", limits[web.bank as usize]))
                .because(Cause::Registers));
        };
        files.occupy(web, first);
        firsts[index] = Some(first);
    }
    for value in live.first_cell.ids() {
        if let Some(&(web, offset)) = webs.homes.get(live.first_cell[value] as usize) {
            f.values[value].place.register = firsts[web].map(|first| (first + offset) as u8);
        }
    }
    for (op, key, web) in masks {
        f.ops[op].attrs = f.ops[op].attrs.with(f.arena, key, firsts[web].unwrap_or(0) as u32);
    }
    Ok(())
}

/// The inputs, then the widest, and those of one width by their starts.
fn order(webs: &[Web]) -> impl Iterator<Item = usize> + use<> {
    let (mut wide, mut narrow) = (Vec::new(), Vec::with_capacity(webs.len()));
    for (index, web) in webs.iter().enumerate() {
        match (&web.tracks[..], web.tracks.iter().map(|track| track.0[0].start).min()) {
            (_, None) => {}
            ([_], Some(start)) if web.fixed.is_none() => narrow.push((start, index)),
            (tracks, start) => wide.push((web.fixed.is_none(), std::cmp::Reverse(tracks.len()), start, index)),
        }
    }
    wide.sort_unstable();
    // These are nearly in order already, which the stable sort gains from.
    narrow.sort_by_key(|&(start, _)| start);
    wide.into_iter().map(|key| key.3).chain(narrow.into_iter().map(|key| key.1))
}

/// Makes a web for each mask that a region keeps in SGPRs, and gives the others their lanes. Those pass through VCC.
fn add_masks(
    f: &mut Function,
    target: Target,
    live: &Liveness,
    webs: &mut Webs,
    files: &mut Files,
) -> Vec<(OpId, Key, usize)> {
    let (mut masks, in_sgprs, first_lane) = (Vec::new(), masks_in_sgprs(f, target), f.frame.spilled_sgprs);
    for region in divergent_regions(f) {
        let span = &live.spans[region.op];
        for (key, depth) in
            [Key::Mask, Key::ContinueMask].into_iter().zip(region.depth..).take(1 + usize::from(region.continues_early))
        {
            if let Some(excess) = depth.checked_sub(in_sgprs) {
                let lane = first_lane + 2 * excess;
                f.ops[region.op].attrs = f.ops[region.op].attrs.with(f.arena, key, SPILLED_MASK + lane);
                f.frame.spilled_sgprs = f.frame.spilled_sgprs.max(lane + 2);
                files.reserve(VCC..VCC + 2, span.start + 1, span.end);
                continue;
            }
            let track =
                Track::of(Segment { start: span.start + 1, end: span.end, content: NOTHING - 1 - masks.len() as u32 });
            masks.push((region.op, key, webs.webs.len()));
            webs.webs.push(Web {
                bank: Bank::Scalar,
                tracks: smallvec![track; 2],
                cells: SmallVec::new(),
                fixed: None,
            });
        }
    }
    masks
}
