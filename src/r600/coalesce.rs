//! Leaves SSA's freedom behind: after this, whatever must share a register can, in the order that the ops have.
//!
//! Every operand with such a demand, and every loop parameter, gets a copy of its own, which makes all demands
//! satisfiable. Then each copy goes again if its two cells never hold different values at once (Boissinot et al.).

use super::cells::Cells;
use super::channel_constraints::*;
use super::liveness::Liveness;
use super::*;
use crate::error::Result;
use crate::ir::*;
use crate::regalloc::{Segment, Track};
use crate::tables::generic;
use smallvec::SmallVec;

pub fn coalesce(f: &mut Function, target: Target) -> Result<()> {
    let entry = f.entry();
    let mut copier =
        Copier { b: Builder::new(f, entry), chip: target.chip, copies: Vec::new(), renamed: Substitution::default() };
    copier.block(entry)?;
    let mut copies = copier.copies;
    if copies.is_empty() {
        return Ok(());
    }
    let ends = |copy: OpId| (f.ops[copy].operands[0], f.ops[copy].result());
    copies.retain(|&copy| is_in_register(f, ends(copy).0));
    let mut originals = Substitution::default();
    copies.iter().for_each(|&copy| originals.insert(ends(copy).1, ends(copy).0));

    let (mut cells, liveness) = (Cells::of(f, target.chip)?, Liveness::new(f));
    let sources = copies.iter().flat_map(|&copy| <[Value; 2]>::from(ends(copy)));
    let constrained =
        liveness.values.iter().copied().filter(|&value| cells.is_shared(value) || cells.tuple(value).is_some());
    let mut tracks = Tracks::new(f, &cells, &liveness, &originals, sources.chain(constrained));

    // Joining two tuples ties up the most, so it comes last. Later copies come first: those before a `continue` run most.
    copies.reverse();
    copies.sort_by_key(|&copy| cells.tuple(ends(copy).0).is_some());
    for &copy in &copies {
        let (source, result) = ends(copy);
        // When registers are short, a value that lives on is not tied to the channel of one write.
        let lives_on = liveness.extent(source).1 > liveness.extent(result).1;
        let merges =
            cells.plan(source, result).filter(|_| target.attempt < 2 || !lives_on || cells.channel(result).is_none());
        if let Some(merges) = merges.filter(|merges| merges.iter().all(|&(a, b)| tracks.agree(a, b))) {
            cells.merge(&merges);
            merges.iter().for_each(|&(a, b)| tracks.join(a, b, cells.find(a)));
        }
    }

    let (mut is_removed, mut same) = (f.ops.parallel(false), Substitution::default());
    for copy in copies.into_iter().filter(|&copy| cells.find(ends(copy).0) == cells.find(ends(copy).1)) {
        is_removed[copy] = true;
        same.insert(ends(copy).1, ends(copy).0);
    }
    f.all_blocks().into_iter().for_each(|block| f.blocks[block].ops.retain(|&op| !is_removed[op]));
    f.substitute(&same);
    Ok(())
}

/// What the cells hold that a copy may join. A content is the first of its chain of copies.
///
/// Time runs backwards here, as the copies are visited, so that most segments are added at the end of their track.
struct Tracks {
    /// By cell. Those without a track of their own have the first, which stays empty.
    index: Table<Value, u32>,
    tracks: Vec<Track>,
}

impl Tracks {
    fn new(
        f: &Function,
        cells: &Cells,
        liveness: &Liveness,
        originals: &Substitution,
        values: impl Iterator<Item = Value>,
    ) -> Tracks {
        let (mut index, mut is_seen) = (f.values.parallel(0), f.values.parallel(false));
        let mut tracks = vec![Track::default()];
        values.for_each(|value| {
            let cell = cells.find(value);
            if index[cell] == 0 {
                index[cell] = tracks.len() as u32;
                tracks.push(Track::default());
            }
            for member in [value, cell] {
                if !std::mem::replace(&mut is_seen[member], true) {
                    let (segments, content) = (&mut tracks[index[cell] as usize].0, originals.resolve(member).0);
                    liveness.for_each_span(member, |(start, end)| {
                        segments.push(Segment { start: !end, end: !start, content })
                    });
                }
            }
        });
        for track in tracks.iter_mut().filter(|track| track.0.len() > 1) {
            let mut segments = std::mem::take(&mut track.0);
            segments.sort_unstable_by_key(|segment| (segment.start, segment.end, segment.content));
            segments.iter().for_each(|&segment| track.insert(segment));
        }
        Tracks { index, tracks }
    }

    /// Whether two cells never hold different values at once.
    fn agree(&self, a: Value, b: Value) -> bool {
        self.tracks[self.index[a] as usize].obstacle(&self.tracks[self.index[b] as usize]).is_none()
    }

    fn join(&mut self, a: Value, b: Value, joined: Value) {
        let [mut larger, mut smaller] = [a, b].map(|cell| std::mem::take(&mut self.index[cell]) as usize);
        if self.tracks[larger].0.len() < self.tracks[smaller].0.len() {
            std::mem::swap(&mut larger, &mut smaller);
        }
        std::mem::take(&mut self.tracks[smaller]).0.iter().for_each(|&segment| self.tracks[larger].insert(segment));
        self.index[joined] = larger as u32;
    }
}

struct Copier<'c, 'a> {
    b: Builder<'c, 'a>,
    chip: &'c Chip,
    copies: Vec<OpId>,
    renamed: Substitution,
}

impl Copier<'_, '_> {
    fn copy(&mut self, value: Value) -> Value {
        let copy = self.b.op(r600::MOV, &[value], &[self.b.f.ty(value)]);
        self.copies.push(copy);
        self.b.f.ops[copy].result()
    }

    fn needs_copy(&self, op: &Op, index: usize) -> bool {
        let (f, value) = (&*self.b.f, op.operands[index]);
        match engine(op) {
            _ if let Some(swizzled) = swizzled_operands(op) => {
                index >= op.operands.len() - swizzled.len() && constant_select(f, op, value).is_none()
            }
            Engine::Alu => is_in_register(f, value),
            _ if operand_channel(op, index, self.chip).is_some() => true,
            Engine::Fetch => register_address(op) == Some(index) && !is_in_register(f, value),
            engine => location(f, value) != Location::Undefined && (engine == Engine::None || index > 0),
        }
    }

    fn block(&mut self, block: BlockId) -> Result<()> {
        let ops = self.b.refill(block);
        for param in self.b.f.blocks[block].params.clone() {
            let copy = self.copy(param);
            self.renamed.insert(param, copy);
        }
        // They must be in the clause of their sample, so they wait until its operands are ready too.
        let mut gradients = [None; 2];
        for id in ops {
            self.b.f.map_operands(id, |value| self.renamed.resolve(value));
            if self.b.f.ops[id].code.row().form == Form::Alu {
                self.b.append(id);
                continue;
            }
            let op = self.b.f.ops[id];
            let is_handover = matches!(op.code, generic::LOOP | generic::YIELD | generic::BREAK | generic::CONTINUE);
            if is_handover
                || matches!(engine(&op), Engine::Fetch | Engine::ControlFlow)
                || op.code.row().form == Form::Slots
            {
                self.copy_operands(id);
            }
            match op.code {
                generic::IF => self.preset_results(&op),
                r600::TEX_SET_GRADIENTS_H | r600::TEX_SET_GRADIENTS_V => {
                    gradients[usize::from(op.code == r600::TEX_SET_GRADIENTS_V)] = Some(id);
                    continue;
                }
                r600::TEX_SAMPLE_G | r600::TEX_SAMPLE_C_G => match std::mem::take(&mut gradients) {
                    [Some(horizontal), Some(vertical)] => {
                        [horizontal, vertical].into_iter().for_each(|op| self.b.append(op))
                    }
                    _ => {
                        return op.loc.fail(
                            "a sample with gradients needs two ops of its own, before it in its block, to set them",
                        );
                    }
                },
                _ => {}
            }
            self.b.append(id);
            op.regions().iter().try_for_each(|&region| self.block(region))?;
            self.b.block = block;
        }
        Ok(())
    }

    /// An `else` that only gives constants needs no clause of its own, if all lanes get those before the test.
    fn preset_results(&mut self, op: &Op) {
        let [only] = self.b.f.blocks[op.blocks[1]].ops[..] else { return };
        if self.b.f.ops[only].code != generic::YIELD {
            return;
        }
        let (mut operands, test) = (self.b.f.ops[only].operands.to_vec(), self.b.f.blocks[self.b.block].ops.pop());
        for operand in &mut operands {
            if !matches!(location(self.b.f, *operand), Location::Register | Location::Undefined) {
                *operand = self.b.value(r600::MOV, &[*operand], self.b.f.ty(*operand));
            }
        }
        test.into_iter().for_each(|test| self.b.append(test));
        self.b.f.set_operands(only, &operands);
    }

    fn copy_operands(&mut self, id: OpId) {
        let op = self.b.f.ops[id];
        self.b.loc = op.loc;
        let mut operands = SmallVec::<[Value; 8]>::from_slice(op.operands);
        for index in 0..operands.len() {
            if self.needs_copy(&op, index) {
                // A swizzle can repeat a channel, and so can the two sources of a slot.
                let may_share = |earlier: usize| {
                    swizzled_operands(&op).is_some() || ((index - earlier) as u8).is_multiple_of(channel_period(&op))
                };
                let is_same = |earlier: usize| {
                    op.operands[earlier] == op.operands[index] && operands[earlier] != op.operands[index]
                };
                let can_repeat = swizzled_operands(&op).is_some() || op.code.row().form == Form::Slots;
                let shared =
                    (0..if can_repeat { index } else { 0 }).find(|&earlier| may_share(earlier) && is_same(earlier));
                operands[index] = shared.map_or_else(|| self.copy(op.operands[index]), |earlier| operands[earlier]);
            }
        }
        self.b.f.set_operands(id, &operands);
    }
}
