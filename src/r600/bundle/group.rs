//! One ALU group while it fills up: slots, read ports, literals and constants.

use super::ports::{Ports, Read, Reader};
use crate::ir::OpId;
use crate::spec::Unit;

/// A set of at most `N` numbers.
#[derive(Clone, Copy)]
pub struct Few<const N: usize> {
    items: [u32; N],
    count: usize,
}

impl<const N: usize> Default for Few<N> {
    fn default() -> Self {
        Few { items: [0; N], count: 0 }
    }
}

impl<const N: usize> Few<N> {
    pub fn as_slice(&self) -> &[u32] {
        &self.items[..self.count]
    }

    pub fn insert(&mut self, item: u32) -> Option<()> {
        if !self.as_slice().contains(&item) {
            *self.items.get_mut(self.count)? = item;
            self.count += 1;
        }
        Some(())
    }
}

/// A group reads two halves of constants, and a clause locks two sets of 32 vec4s.
const DWORDS_PER_HALF: u32 = 2;
pub const DWORDS_PER_LOCK: u32 = 128;

/// What an op asks of a group.
#[derive(Clone, Copy)]
pub struct Demand {
    pub op: OpId,
    pub unit: Unit,
    /// The channel that its result must have.
    pub channel: Option<u8>,
    pub reads: [Read; 3],
    /// The slots and the reads of an op that fills several.
    pub together: u8,
    pub reserved: Ports,
    pub literals: Few<4>,
    pub kcache_dwords: Few<4>,
    /// It reads both halves of a constant register that AR picks.
    pub reads_row: bool,
    /// What a group has one of, a bit each: the LDS, AR, the predicate and a leader.
    pub exclusive: u8,
}

impl Demand {
    /// The vector slots that it takes if it does not go to t. None means any one.
    fn fixed_slots(&self) -> u8 {
        match (self.unit, self.channel) {
            (Unit::Together, _) => self.together,
            (Unit::FourSlots, _) | (Unit::ThreeSlots, Some(3)) => 0b1111,
            (Unit::ThreeSlots, _) => 0b0111,
            (Unit::SlotX, _) => 0b0001,
            (_, channel) => channel.map_or(0, |channel| 1 << channel),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Group {
    demands: [Option<Demand>; 5],
    pub readers: [Reader; 5],
    pub count: usize,
    ports: Ports,
    has_trans_slot: bool,
    literals: Few<4>,
    halves: Few<2>,
    pub locks: Few<2>,
    exclusive: u8,
}

impl Group {
    pub fn new(has_trans_slot: bool, locks: Few<2>) -> Group {
        let (readers, ports, literals, halves) = Default::default();
        Group { demands: [None; 5], readers, count: 0, ports, has_trans_slot, literals, halves, locks, exclusive: 0 }
    }

    pub fn demands(&self) -> impl Iterator<Item = &Demand> {
        self.demands.iter().flatten()
    }

    fn in_vector_slots(&self) -> impl Iterator<Item = &Demand> {
        self.demands().zip(&self.readers).filter(|(_, reader)| !reader.is_trans).map(|(demand, _)| demand)
    }

    /// The vector slots that are spoken for, and how many are in use.
    fn vector_use(&self) -> (u8, u32) {
        self.in_vector_slots().fold((0, 0), |(fixed, count), demand| {
            (fixed | demand.fixed_slots(), count + demand.fixed_slots().count_ones().max(1))
        })
    }

    fn trans_is_free(&self) -> bool {
        self.has_trans_slot && self.readers[..self.count].iter().all(|reader| !reader.is_trans)
    }

    pub fn is_full(&self) -> bool {
        self.vector_use().1 == 4 && !self.trans_is_free()
    }

    pub fn words(&self) -> usize {
        self.vector_use().1 as usize
            + usize::from(self.has_trans_slot && !self.trans_is_free())
            + self.literals.count.div_ceil(2)
    }

    /// Whether the op goes to t, and which other one moves there to make room. An op that any slot can run goes to t
    /// only when the slot of its channel is taken, since that is how the hardware tells.
    fn find_slot(&self, demand: &Demand) -> Option<(bool, Option<usize>)> {
        let ((fixed, used), wanted) = (self.vector_use(), demand.fixed_slots());
        if demand.unit != Unit::Trans && fixed & wanted == 0 && used + wanted.count_ones().max(1) <= 4 {
            return Some((false, None));
        }
        let makes_room =
            |other: &Demand| other.unit == Unit::AnySlot && (fixed & wanted == 0 || other.fixed_slots() == wanted);
        match demand.unit {
            _ if !self.trans_is_free() => None,
            Unit::Trans | Unit::AnySlot => Some((true, None)),
            Unit::Together if used + wanted.count_ones() > 5 => None,
            Unit::Together => {
                let frees_all =
                    |other: &Demand| other.unit == Unit::AnySlot && fixed & wanted & !other.fixed_slots() == 0;
                Some((false, Some(self.demands().position(frees_all)?)))
            }
            _ => Some((false, Some(self.demands().position(makes_room)?))),
        }
    }

    pub fn add(&mut self, demand: &Demand) -> Option<()> {
        let (is_trans, moved) = self.find_slot(demand).filter(|_| self.exclusive & demand.exclusive == 0)?;
        let (mut literals, mut halves, mut locks) = (self.literals, self.halves, self.locks);
        demand.literals.as_slice().iter().try_for_each(|&literal| literals.insert(literal))?;
        [u32::MAX, u32::MAX - 1].into_iter().filter(|_| demand.reads_row).try_for_each(|half| halves.insert(half))?;
        for &dword in demand.kcache_dwords.as_slice() {
            halves.insert(dword / DWORDS_PER_HALF)?;
            locks.insert(dword / DWORDS_PER_LOCK)?;
        }
        let (mut readers, count) = (self.readers, self.count);
        readers[count] = Reader { reads: demand.reads, is_trans, swizzle: 0 };
        moved.into_iter().for_each(|moved| readers[moved].is_trans = true);
        let is_simple = moved.is_none() && demand.unit != Unit::Together;
        let beside_the_others = if is_simple { self.ports.fit(&mut readers[count..=count]) } else { None };
        let reserved = || self.demands().find(|other| other.unit == Unit::Together).unwrap_or(demand).reserved;
        self.ports = beside_the_others.or_else(|| reserved().fit(&mut readers[..=count]))?;
        (self.literals, self.halves, self.locks, self.readers) = (literals, halves, locks, readers);
        (self.demands[count], self.count, self.exclusive) =
            (Some(*demand), count + 1, self.exclusive | demand.exclusive);
        Some(())
    }

    /// The channels that member `index` may choose from, given the vector slots that the free ones before it took.
    pub fn channels_for(&self, index: usize, taken: u8) -> u8 {
        match self.demands[index] {
            Some(Demand { channel: Some(channel), .. }) => 1 << channel,
            Some(demand) if !self.readers[index].is_trans => match demand.fixed_slots() {
                0 => 0b1111 & !self.vector_use().0 & !taken,
                slots => slots,
            },
            _ => 0b1111,
        }
    }
}
