//! The barriers of the global wave sync, at which the waves of different work-groups meet.

use super::counters::Kind;
use super::wave::{State, Wave};
use super::{Core, Fault};
use crate::isa::gcn::*;
use crate::tables::gcn;

pub const RESOURCES: usize = 64;

/// Each wave that comes says how many others there are. A dispatch is what `ds_gws_init` has prepared for.
#[derive(Clone, Copy, Default)]
pub struct GridBarrier {
    waiting: u32,
    /// How often it has opened.
    pub round: u64,
}

impl Wave {
    pub fn synchronize_waves(&mut self, core: &mut Core, instruction: &Instruction) -> Result<(), Fault> {
        let resource = ((self.sgprs[usize::from(M0)] >> 16) + instruction[Field::Offset]) as usize % RESOURCES;
        let others = self.row(instruction[Field::Address] as u16)[self.exec().trailing_zeros() as usize % 64];
        let barrier = &mut core.grid_barriers[resource];
        if instruction.op == gcn::DS_GWS_INIT {
            barrier.waiting = 0;
        } else if barrier.waiting < others {
            (barrier.waiting, self.state) = (barrier.waiting + 1, State::AtGridBarrier(resource, barrier.round));
        } else {
            *barrier = GridBarrier { waiting: 0, round: barrier.round + 1 };
            core.races = crate::sim::races::Races::new();
        }
        self.counters.issue(Kind::Lds, Operand::default());
        Ok(())
    }
}
