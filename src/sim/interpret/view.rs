//! Memory and the launch, as one work-item sees them.

use crate::error::Loc;
use crate::meaning::{Gathered, Machine};
use crate::sim::memory::{Memory, Objects, access};
use crate::sim::races::{Actor, Races, Touch, describe, work_item};
use crate::sim::runtime::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::spec::{OpCode, Space};

pub type Site = (OpCode, Loc);

pub struct Own {
    pub actor: Actor,
    pub local_id: [u32; 3],
    pub private: Objects,
    pub indexed: Objects,
    pub is_discarded: bool,
}

impl Own {
    pub fn lane(&self) -> usize {
        self.actor.index as usize % 64
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Barrier,
    /// Before an op that looks at other lanes.
    WaveOp,
    Discarded,
}

pub struct View<'v> {
    pub memory: &'v mut Memory,
    /// Those of the globals.
    pub addresses: &'v [u64],
    pub own: &'v mut Own,
    /// If races are looked for.
    pub races: Option<&'v mut Races<Site>>,
    /// The op at hand, and whether it is atomic or volatile.
    pub site: (Site, bool),
    pub fault: Option<String>,
    pub stop: Option<Stop>,
    /// While lanes run an op together: what they hand in at each point of its meaning, and the next point.
    pub wave: Option<(&'v mut Exchanges, usize)>,
}

pub type Exchanges = Vec<[Option<[u32; 2]>; 64]>;

/// The space that a flat pointer leads to, and the address there.
pub fn resolved(space: Space, address: u64) -> (Space, u64) {
    match (space, (address >> 32) as u32) {
        (Space::Flat, SHARED_APERTURE) => (Space::Local, address & 0xffff_ffff),
        (Space::Flat, PRIVATE_APERTURE) => (Space::Private, address & 0xffff_ffff),
        (Space::Flat, _) => (Space::Global, address),
        _ => (space, address),
    }
}

impl View<'_> {
    /// The dwords that `dialects/` reads from the space `dispatch`.
    fn dispatch(&self) -> Vec<u32> {
        let dispatch = self.memory.dispatch.unwrap_or_default();
        let apertures = u64::from(SHARED_APERTURE) | u64::from(PRIVATE_APERTURE) << 32;
        let wide =
            [dispatch.kernarg, dispatch.packet, dispatch.tables, apertures, dispatch.queue, 0, self.own.lane() as u64];
        let halves = wide.iter().chain(self.addresses).flat_map(|&value| [value as u32, (value >> 32) as u32]);
        self.own.local_id.into_iter().chain(self.own.actor.group).chain(halves).collect()
    }

    pub fn place(&mut self, space: Space, address: u64, count: u32, writes: bool) -> Option<&mut [u8]> {
        let (space, address) = resolved(space, address);
        match space {
            Space::Private => self.own.private.bytes(address, count),
            Space::Indexed => self.own.indexed.bytes(address, count),
            _ => self.memory.shared(space, address, count, writes),
        }
    }

    /// A store of what is there already races with nothing.
    pub fn check_race(&mut self, space: Space, address: u64, count: u32, stored: Option<&[u8]>) {
        if self.races.is_none() || stored.is_some() && stored == self.place(space, address, count, false).as_deref() {
            return;
        }
        let ((space, address), (site, synchronizes), writes) = (resolved(space, address), self.site, stored.is_some());
        let touch = Touch { actor: self.own.actor, local_id: self.own.local_id, writes, synchronizes, site };
        if let Some(earlier) = self.races.as_mut().and_then(|races| races.touch(space, address, count, touch)) {
            let (code, loc) = earlier.site;
            let reason = describe(space, address, writes, &earlier, &format!("'{}' ({loc})", code.row().name));
            self.fault = Some(format!("[data-race] {reason} by {}", work_item(touch.local_id, touch.actor.group)));
        }
    }

    fn transfer(&mut self, space: Space, address: u64, count: u32, value: Option<u128>) -> u128 {
        self.check_race(
            space,
            address,
            count,
            value.map(u128::to_le_bytes).as_ref().map(|bytes| &bytes[..count as usize]),
        );
        let outcome = access(self.place(space, address, count, value.is_some()), space, address, count, value);
        outcome.map_err(|fault| self.fault.get_or_insert(fault)).unwrap_or(0)
    }
}

impl Machine for View<'_> {
    fn read(&mut self, space: Space, address: u64, bytes: u32) -> u128 {
        match space {
            Space::Dispatch => self
                .dispatch()
                .iter()
                .skip(address as usize / 4)
                .take(bytes as usize / 4)
                .rfold(0, |all, &dword| all << 32 | u128::from(dword)),
            _ => self.transfer(space, address, bytes, None),
        }
    }

    fn write(&mut self, space: Space, address: u64, bytes: u32, value: u128) {
        self.transfer(space, address, bytes, Some(value));
    }

    fn gather(&mut self, handed: [u32; 2]) -> Gathered {
        let own = self.own.lane();
        let Some((exchanges, next)) = &mut self.wave else { return Gathered { lanes: [None; 64], own } };
        *next += 1;
        exchanges.resize(exchanges.len().max(*next), [None; 64]);
        exchanges[*next - 1][own] = Some(handed);
        Gathered { lanes: exchanges[*next - 1], own }
    }

    fn barrier(&mut self) {
        self.stop = Some(Stop::Barrier);
    }

    fn discard(&mut self) {
        (self.stop, self.own.is_discarded) = (Some(Stop::Discarded), true);
    }
}
