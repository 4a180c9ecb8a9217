//! The work-groups of a dispatch, each with its waves and its local memory.

use super::wave::{State, Wave};
use super::{Code, Core, Packet};
use crate::sim::launch::points;
use crate::sim::memory::filled;
use crate::sim::schedule::{Device, Order, Progress, UNITS};

/// How many instructions a wave runs before the next has its turn. It is prime, so that turns end all over a loop.
const TURN: u32 = 61;

pub struct Gpu<'g, 'c> {
    core: &'g mut Core<'c>,
    code: &'g mut Code,
    entry: usize,
    /// The size of the last group to start, and its local ids.
    ids: ([u32; 3], Vec<[u32; 3]>),
}

impl<'g, 'c> Gpu<'g, 'c> {
    pub fn new(core: &'g mut Core<'c>, code: &'g mut Code, entry: usize) -> Self {
        Gpu { core, code, entry, ids: Default::default() }
    }
}

pub struct Group {
    id: [u32; 3],
    unit: usize,
    waves: Vec<Wave>,
    local: Vec<u8>,
    steps: u64,
}

impl Device for Gpu<'_, '_> {
    type Group = Group;

    fn capacity(&self) -> usize {
        let waves = self.core.packet.group_size.iter().product::<u32>().div_ceil(64);
        self.core.global.wave_slots().map_or(UNITS, |slots| (slots / waves).max(1) as usize)
    }

    fn start(&mut self, id: [u32; 3], unit: usize) -> Group {
        let (Packet { grid_size, group_size, local_bytes, .. }, conditions) = (self.core.packet, self.core.conditions);
        let size = [0, 1, 2].map(|axis| group_size[axis].min(grid_size[axis] - id[axis] * group_size[axis]));
        if self.ids.0 != size {
            self.ids = (size, points(size).collect());
        }
        let mut waves = Vec::from_iter(
            self.ids.1.chunks(64).zip(0..).map(|(ids, index)| Wave::new(self.core, self.entry, index, ids, id)),
        );
        self.core.waves += waves.len() as u64;
        if conditions.is_reversed {
            waves.reverse();
        }
        if conditions.seed != 0 {
            self.core.caches.extend_to(unit + 1);
        }
        Group { id, unit, waves, local: filled(local_bytes, conditions.garbage), steps: 0 }
    }

    fn advance(&mut self, group: &mut Group, order: &mut Order) -> Result<Progress, String> {
        let core = &mut *self.core;
        (core.unit, core.steps, core.has_polled, core.local) =
            (group.unit, group.steps, false, std::mem::take(&mut group.local));
        for wave in &mut group.waves {
            wave.run(core, &self.code.instructions, order.turn(TURN))?;
            if let State::Jumping(address) = wave.state {
                wave.resume_at(core.find(self.code, address)?);
            }
            if wave.state == State::Ended || order.pick(16) == Some(0) {
                wave.settle_local(core);
            }
        }
        core.caches.trickle(order, core.global);
        group.waves.retain(|wave| wave.state != State::Ended);
        if group.waves.iter().all(|wave| wave.state == State::AtBarrier) {
            group.waves.iter_mut().for_each(|wave| wave.state = State::Running);
            core.races.pass_barrier(group.id);
        }
        (group.steps, group.local) = (core.steps, std::mem::take(&mut core.local));
        Ok(match (group.waves.is_empty(), core.has_polled) {
            (true, _) => Progress::Ended,
            (_, true) => Progress::Polling,
            _ => Progress::Working,
        })
    }
}
