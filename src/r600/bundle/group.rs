//! One ALU group while it fills up: slots, read ports, literals and constants.

use super::ports::{Choices, Ports, Read, Registers, Reserved};
use crate::ir::OpId;
use crate::spec::Unit;
use smallvec::SmallVec;

/// A set of at most `N` numbers.
#[derive(Clone, Copy)]
pub struct Few<const N: usize> {
    items: [u32; N],
    count: u32,
}

impl<const N: usize> Default for Few<N> {
    #[inline]
    fn default() -> Self {
        Few { items: [0; N], count: 0 }
    }
}

impl<const N: usize> Few<N> {
    #[inline]
    pub fn as_slice(&self) -> &[u32] {
        &self.items[..self.count as usize]
    }

    #[inline]
    pub fn insert(&mut self, item: u32) -> Option<()> {
        if self.as_slice().iter().all(|&other| other != item) {
            *self.items.get_mut(self.count as usize)? = item;
            self.count += 1;
        }
        Some(())
    }
}

/// A group reads two halves of constants, and a clause locks two sets of 32 vec4s.
const DWORDS_PER_HALF: u32 = 2;
pub const DWORDS_PER_LOCK: u32 = 128;

/// What an op asks of a group.
pub struct Demand {
    pub op: OpId,
    pub unit: Unit,
    /// The channel that its result must have.
    pub channel: Option<u8>,
    pub reads: [Read; 3],
    /// The slots and the reads of an op that fills several.
    pub together: u8,
    pub reserved: Option<Box<Reserved>>,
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

/// An op that is in a group.
#[derive(Clone, Copy)]
pub struct Member {
    pub op: OpId,
    pub unit: Unit,
    channel: Option<u8>,
    fixed_slots: u8,
    reads: [Read; 3],
}

/// How many vector slots an op with these fixed ones takes.
fn slot_count(fixed_slots: u8) -> u8 {
    const COUNTS: [u8; 16] = [1, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4];
    COUNTS[usize::from(fixed_slots & 0b1111)]
}

#[derive(Default)]
pub struct Group {
    members: SmallVec<[Member; 5]>,
    /// These two are by member.
    choices: [Choices; 5],
    pub swizzles: [u8; 5],
    /// The member in slot t.
    pub in_trans: Option<usize>,
    has_trans_slot: bool,
    /// The vector slots that are spoken for, and how many are in use.
    fixed_slots: u8,
    used_slots: u8,
    registers: Registers,
    ports: Ports,
    /// Those of `ports` that an op of several slots has.
    reserved: Ports,
    constants: Constants,
    exclusive: u8,
}

#[derive(Clone, Copy, Default)]
struct Constants {
    literals: Few<4>,
    halves: Few<2>,
    locks: Few<2>,
}

impl Constants {
    fn with(mut self, demand: &Demand) -> Option<Constants> {
        demand.literals.as_slice().iter().try_for_each(|&literal| self.literals.insert(literal))?;
        if demand.reads_row {
            [u32::MAX, u32::MAX - 1].into_iter().try_for_each(|half| self.halves.insert(half))?;
        }
        for &dword in demand.kcache_dwords.as_slice() {
            self.halves.insert(dword / DWORDS_PER_HALF)?;
            self.locks.insert(dword / DWORDS_PER_LOCK)?;
        }
        Some(self)
    }
}

impl Group {
    pub fn new(has_trans_slot: bool) -> Group {
        Group { has_trans_slot, ..Group::default() }
    }

    /// Makes it an empty group of a clause with these locks.
    pub fn clear(&mut self, locks: Few<2>) {
        self.members.clear();
        (self.in_trans, self.fixed_slots, self.used_slots, self.exclusive) = Default::default();
        (self.registers, self.ports, self.reserved) = Default::default();
        self.constants = Constants { locks, ..Constants::default() };
    }

    pub fn members(&self) -> &[Member] {
        &self.members
    }

    pub fn locks(&self) -> Few<2> {
        self.constants.locks
    }

    fn trans_is_free(&self) -> bool {
        self.has_trans_slot && self.in_trans.is_none()
    }

    pub fn is_full(&self) -> bool {
        self.used_slots == 4 && !self.trans_is_free()
    }

    pub fn words(&self) -> usize {
        let literal_pairs = self.constants.literals.count.div_ceil(2) as usize;
        usize::from(self.used_slots) + usize::from(self.in_trans.is_some()) + literal_pairs
    }

    /// Whether the op goes to t, and which other one moves there to make room. An op that any slot can run goes to t
    /// only when the slot of its channel is taken, since that is how the hardware tells.
    fn find_slot(&self, demand: &Demand) -> Option<(bool, Option<usize>)> {
        let (fixed, used, wanted) = (self.fixed_slots, self.used_slots, demand.fixed_slots());
        if demand.unit != Unit::Trans && fixed & wanted == 0 && used + slot_count(wanted) <= 4 {
            return Some((false, None));
        }
        let makes_room =
            |other: &Member| other.unit == Unit::AnySlot && (fixed & wanted == 0 || other.fixed_slots == wanted);
        match demand.unit {
            _ if !self.trans_is_free() => None,
            Unit::Trans | Unit::AnySlot => Some((true, None)),
            Unit::Together if used + slot_count(wanted) > 5 => None,
            Unit::Together => {
                let frees_all =
                    |other: &Member| other.unit == Unit::AnySlot && fixed & wanted & !other.fixed_slots == 0;
                Some((false, Some(self.members.iter().position(frees_all)?)))
            }
            _ => Some((false, Some(self.members.iter().position(makes_room)?))),
        }
    }

    pub fn add(&mut self, demand: &Demand) -> Option<()> {
        let (is_trans, moved) = self.find_slot(demand).filter(|_| self.exclusive & demand.exclusive == 0)?;
        let (constants, mut registers, count) = (self.constants.with(demand)?, self.registers, self.members.len());
        self.choices[count] = registers.choices(&demand.reads, is_trans)?;
        let reserved = demand.reserved.as_ref().map_or(Some(self.reserved), |own| own.ports(&mut registers))?;
        self.ports = match moved {
            Some(moved) => {
                let mut choices = self.choices;
                choices[moved] = registers.choices(&self.members[moved].reads, true)?;
                let ports = reserved.fit(&choices[..=count], &mut self.swizzles)?;
                (self.choices, self.in_trans) = (choices, Some(moved));
                self.fixed_slots &= !self.members[moved].fixed_slots;
                self.used_slots -= 1;
                ports
            }
            None => {
                let is_simple = demand.unit != Unit::Together;
                let beside_the_others =
                    is_simple.then(|| self.ports.fit(&self.choices[count..=count], &mut self.swizzles[count..]));
                beside_the_others.flatten().or_else(|| reserved.fit(&self.choices[..=count], &mut self.swizzles))?
            }
        };
        let (&Demand { op, unit, channel, reads, .. }, fixed_slots) = (demand, demand.fixed_slots());
        if is_trans {
            self.in_trans = Some(count);
        } else {
            self.fixed_slots |= fixed_slots;
            self.used_slots += slot_count(fixed_slots);
        }
        (self.constants, self.registers, self.reserved) = (constants, registers, reserved);
        self.exclusive |= demand.exclusive;
        self.members.push(Member { op, unit, channel, fixed_slots, reads });
        Some(())
    }

    /// The channels that member `index` may choose from, given the vector slots that the free ones before it took.
    #[inline]
    pub fn channels_for(&self, index: usize, taken: u8) -> u8 {
        match self.members[index] {
            Member { channel: Some(channel), .. } => 1 << channel,
            _ if self.in_trans == Some(index) => 0b1111,
            Member { fixed_slots: 0, .. } => 0b1111 & !self.fixed_slots & !taken,
            Member { fixed_slots, .. } => fixed_slots,
        }
    }
}
