//! The work-items of a group: their start, their turns, and where they meet.
//!
//! A work-item stops before an op that looks at other lanes. Once none of its wave runs, those that are furthest behind
//! run the op together. The others have been through that place, in that round of each loop, or have gone around it.

use super::frames::{Frame, Lanes, Program, unpack};
use super::ops::Runner;
use super::view::{Exchanges, Own, Site, Stop, View};
use crate::abi::ARGUMENT_TAG;
use crate::ir::{BlockId, Key};
use crate::sim::launch::points;
use crate::sim::memory::{Memory, Objects, filled};
use crate::sim::races::{Actor, Races};
use crate::sim::schedule::{Device, Order, Progress};
use crate::sim::{Conditions, Launch};
use crate::spec::{Chip, Space};

pub struct Interpreter<'i, 'a> {
    pub program: &'i Program<'i, 'a>,
    pub kernel: usize,
    pub launch: &'i Launch,
    pub memory: Memory,
    pub fresh_local: Objects,
    pub races: Races<Site>,
    pub chip: &'i Chip,
    pub conditions: Conditions,
}

pub struct Group {
    id: [u32; 3],
    items: Vec<WorkItem>,
    local: Objects,
    steps_left: u64,
}

struct WorkItem {
    frames: Vec<Frame>,
    own: Own,
    stop: Option<Stop>,
}

impl WorkItem {
    fn new(
        program: &Program,
        kernel: usize,
        actor: Actor,
        local_id: [u32; 3],
        memory: &mut Memory,
        conditions: Conditions,
    ) -> WorkItem {
        let (f, mut arguments) = (&program.module.functions[kernel], Lanes::new());
        let segment = memory.dispatch.map_or(ARGUMENT_TAG.into(), |dispatch| dispatch.kernarg);
        for ((&param, attrs), offset) in f.params().iter().zip(&f.param_attrs).zip(memory.argument_offsets.clone()) {
            match (attrs.get(Key::ByValue), f.ty(param)) {
                (Some(_), _) => arguments.push((segment + u64::from(offset)).into()),
                (None, ty) => arguments
                    .extend(unpack(memory.shared(Space::Arguments, offset, ty.bytes(), false).unwrap_or_default(), ty)),
            }
        }
        let frame_of = |dwords: u32| Objects::single(filled(dwords.min(1 << 20) * 4, conditions.garbage));
        let own = Own {
            actor,
            local_id,
            private: frame_of(f.frame.scratch_dwords),
            indexed: frame_of(f.frame.spilled_sgprs.max(f.frame.indexed_dwords)),
            is_discarded: false,
        };
        WorkItem { frames: vec![program.frame(kernel, &arguments)], own, stop: None }
    }

    /// In the order in which a wave gets there. Either arm of an `if` may come first.
    fn progress(&self) -> impl Iterator<Item = (BlockId, u64, usize)> {
        let places = self.frames.iter().flat_map(|frame| {
            let rounds = frame.rounds.iter().copied().chain(std::iter::repeat(0));
            frame.places.iter().zip(rounds).map(|(&(block, next), round)| (block, round, next))
        });
        // One that waits just after a region has the index of those inside it, and is ahead of them.
        places.chain([(BlockId(u32::MAX), 0, 0)])
    }

    fn is_running(&self) -> bool {
        self.stop.is_none() && !self.frames.is_empty()
    }
}

impl Interpreter<'_, '_> {
    /// The lanes run the op twice: first to hand in their values, and then with those of all.
    fn meet(&mut self, wave: &mut [WorkItem], steps: &mut u64) -> Result<(), String> {
        let waits = |item: &&WorkItem| item.stop == Some(Stop::WaveOp);
        let earliest = wave.iter().filter(waits).min_by(|a, b| a.progress().cmp(b.progress()));
        let Some(earliest) = earliest.filter(|_| !wave.iter().any(WorkItem::is_running)) else { return Ok(()) };
        if earliest.frames.iter().any(|frame| self.program.module.functions[frame.function].body.len() > 1) {
            return Err("an op that looks at other lanes needs regions: run 'structurize' first".to_owned());
        }
        let is_there = Vec::from_iter(wave.iter().map(|item| waits(&item) && item.progress().eq(earliest.progress())));
        let mut exchanges = Exchanges::new();
        for is_final in [false, true] {
            for (item, _) in wave.iter_mut().zip(&is_there).filter(|(_, is_there)| **is_there) {
                let mut runner = self.runner(&mut item.own);
                runner.view.wave = Some((&mut exchanges, 0));
                runner.run(&mut item.frames, steps, 1)?;
                match item.frames.last_mut().and_then(|frame| frame.places.last_mut()) {
                    Some((_, next)) if !is_final => *next -= 1,
                    _ => item.stop = None,
                }
            }
        }
        Ok(())
    }

    fn runner<'r>(&'r mut self, own: &'r mut Own) -> Runner<'r, 'r> {
        let Interpreter { program, chip, conditions, .. } = *self;
        let (races, site, fault, stop) =
            (conditions.detects_races.then_some(&mut self.races), Default::default(), None, None);
        let view =
            View { memory: &mut self.memory, addresses: &program.addresses, own, races, site, fault, stop, wave: None };
        Runner { program, view, polls: 0, chip, conditions }
    }
}

impl Device for Interpreter<'_, '_> {
    type Group = Group;

    fn start(&mut self, id: [u32; 3], _: usize) -> Group {
        let item = |(local_id, index)| {
            WorkItem::new(
                self.program,
                self.kernel,
                Actor { group: id, index },
                local_id,
                &mut self.memory,
                self.conditions,
            )
        };
        let mut items = Vec::from_iter(points(self.launch.size_of_group(id)).zip(0..).map(item));
        if self.conditions.is_reversed {
            items.reverse();
        }
        Group { id, items, local: self.fresh_local.clone(), steps_left: self.conditions.max_steps }
    }

    fn advance(&mut self, group: &mut Group, order: &mut Order) -> Result<Progress, String> {
        std::mem::swap(&mut self.memory.local, &mut group.local);
        let mut polls = 0;
        for item in group.items.iter_mut().filter(|item| item.is_running()) {
            let mut runner = self.runner(&mut item.own);
            runner.run(&mut item.frames, &mut group.steps_left, order.turn(u32::MAX))?;
            (item.stop, polls) = (runner.view.stop, polls + runner.polls);
        }
        for wave in group.items.chunk_by_mut(|a, b| a.own.actor.index / 64 == b.own.actor.index / 64) {
            self.meet(wave, &mut group.steps_left)?;
        }
        std::mem::swap(&mut self.memory.local, &mut group.local);
        if group.items.iter().any(|item| item.stop == Some(Stop::WaveOp))
            || group.items.iter().any(WorkItem::is_running)
        {
            return Ok(if polls > 0 { Progress::Polling } else { Progress::Working });
        }
        group.items.retain(|item| !item.own.is_discarded);
        let place = |item: &WorkItem| item.frames.last().map(|frame| frame.places.clone());
        if group.items.iter().any(|item| place(item) != place(&group.items[0])) {
            return Err("the work-items of a group do not all reach the same barrier".to_owned());
        }
        group.items.retain_mut(|item| item.stop.take().is_some());
        self.races.pass_barrier(group.id);
        Ok(if group.items.is_empty() { Progress::Ended } else { Progress::Working })
    }
}
