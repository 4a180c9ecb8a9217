//! The work-items of a group: their start, their turns and their barriers.

use super::frames::{Frame, Lanes, Program, unpack};
use super::ops::Runner;
use super::view::{Own, Site, Stop, View};
use crate::abi::ARGUMENT_TAG;
use crate::ir::Key;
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

    fn is_running(&self) -> bool {
        self.stop.is_none() && !self.frames.is_empty()
    }
}

impl Interpreter<'_, '_> {
    fn runner<'r>(&'r mut self, own: &'r mut Own) -> Runner<'r, 'r> {
        let Interpreter { program, chip, conditions, .. } = *self;
        let (races, site, fault, stop) =
            (conditions.detects_races.then_some(&mut self.races), Default::default(), None, None);
        let view = View { memory: &mut self.memory, addresses: &program.addresses, own, races, site, fault, stop };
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
        std::mem::swap(&mut self.memory.local, &mut group.local);
        if group.items.iter().any(WorkItem::is_running) {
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
