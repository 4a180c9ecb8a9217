//! The memory operations that a wave has issued and not waited for. Until then their registers may not be touched.

use super::{Core, Fault, require};
use crate::isa::gcn::{Counts, FIRST_VGPR, Operand};
use crate::sim::stats::cycles;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Vector,
    /// It may go to LDS, so it is on two counters and in no order.
    Flat {
        reached_lds: bool,
    },
    Lds,
    Scalar,
    /// On gfx6, a store that has yet to read its data.
    StoreData,
}

struct Event {
    kind: Kind,
    registers: Operand,
    /// The waits so far would have covered it if FLAT accesses to global memory kept their order.
    is_done_if_ordered: bool,
    /// The counters that it is still on.
    is_on_vm: bool,
    is_on_lgkm: bool,
    issued: u64,
    arrives: u64,
}

/// Some registers, and maybe others: VGPRs that are 128 apart share a bit.
#[derive(Clone, Copy, Default)]
pub struct Registers([u64; 4]);

impl Registers {
    pub fn of(operands: impl Iterator<Item = Operand>) -> Registers {
        let mut registers = Registers::default();
        operands.for_each(|operand| registers.insert(operand));
        registers
    }

    fn insert(&mut self, operand: Operand) {
        for code in operand.registers() {
            self.0[2 * usize::from(code >= FIRST_VGPR.into()) + code / 64 % 2] |= 1 << (code % 64);
        }
    }

    #[inline]
    fn meet(&self, other: &Registers) -> bool {
        (0..4).fold(0, |common, word| common | self.0[word] & other.0[word]) != 0
    }
}

#[derive(Default)]
pub struct Counters {
    events: Vec<Event>,
    /// At least those of the events.
    guarded: Registers,
    /// The wave's clock, which a wait moves on.
    pub now: u64,
}

impl Counters {
    pub fn issue(&mut self, kind: Kind, registers: Operand) {
        let is_on_lgkm = matches!(kind, Kind::Lds | Kind::Scalar | Kind::Flat { reached_lds: true });
        let is_on_vm = matches!(kind, Kind::Vector | Kind::Flat { .. });
        let arrives = self.now
            + if is_on_vm {
                cycles::MEMORY
            } else if is_on_lgkm {
                cycles::NEAR_MEMORY
            } else {
                0
            };
        self.guarded.insert(registers);
        self.events.push(Event {
            kind,
            registers,
            is_done_if_ordered: false,
            is_on_vm,
            is_on_lgkm,
            issued: self.now,
            arrives,
        });
        // `expcnt` has three bits, so a store is issued only once no more than six others hold their data.
        let holding = self.events.iter().enumerate().rev().filter(|(_, event)| event.kind == Kind::StoreData);
        if kind == Kind::StoreData
            && let Some(oldest) = holding.map(|(index, _)| index).nth(7)
        {
            self.events.remove(oldest);
        }
        // Of the stores that guard no register, a few are enough to count and to stop a barrier.
        if self.events.len() > 512
            && let Some(oldest) =
                self.events.iter().position(|event| event.registers.dwords == 0 || event.is_done_if_ordered)
        {
            self.events.remove(oldest);
        }
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.events.iter().any(|event| event.kind == kind)
    }

    /// When the oldest access to global memory that may still be in flight was issued.
    pub fn oldest_vector_access(&self) -> Option<u64> {
        self.events.iter().find(|event| event.is_on_vm && !event.is_done_if_ordered).map(|event| event.issued)
    }

    /// An event is over once more than `count` of those that return in order with it would otherwise be left.
    pub fn wait(&mut self, counts: Counts, most: Counts) {
        let (mut vector, mut any_vector, mut lds, mut stores) = (0, 0, 0, 0);
        // Scalar loads return in any order, so beside one only a wait for 0 says anything.
        let most = Counts { lgkm: if self.has(Kind::Scalar) { 1 } else { most.lgkm }, ..most };
        let covers = |count: u8, most: u8, later: u32| count < most && later >= count.into();
        for event in self.events.iter_mut().rev() {
            let is_flat = matches!(event.kind, Kind::Flat { .. });
            event.is_done_if_ordered |= event.is_on_vm && !event.is_on_lgkm && covers(counts.vm, most.vm, any_vector);
            event.is_on_vm &= !covers(counts.vm, most.vm, if is_flat { 0 } else { vector });
            event.is_on_lgkm &= !covers(counts.lgkm, most.lgkm, if event.kind == Kind::Lds { lds } else { 0 });
            if event.kind == Kind::StoreData && covers(counts.exp, most.exp, stores) {
                event.registers.dwords = 0;
            }
            if !event.is_on_lgkm && (!event.is_on_vm || event.is_done_if_ordered) {
                self.now = self.now.max(event.arrives);
            }
            vector += u32::from(event.kind == Kind::Vector);
            any_vector += u32::from(event.kind == Kind::Vector || is_flat);
            lds += u32::from(event.kind == Kind::Lds);
            stores += u32::from(event.kind == Kind::StoreData);
        }
        self.events.retain(|event| {
            event.is_on_vm || event.is_on_lgkm || event.kind == Kind::StoreData && event.registers.dwords != 0
        });
        self.guarded = Registers::of(self.events.iter().map(|event| event.registers));
    }

    /// Otherwise there is nothing for `check` to find.
    #[inline]
    pub fn may_guard(&self, registers: &Registers) -> bool {
        self.guarded.meet(registers)
    }

    /// A load of the same kind may overwrite a result, since it returns later.
    pub fn check(
        &self,
        core: &mut Core,
        reads: &[Operand],
        writes: &[Operand],
        kind: Option<Kind>,
    ) -> Result<(), Fault> {
        for event in self.events.iter().filter(|event| event.registers.dwords != 0) {
            let touches = |operands: &[Operand]| operands.iter().any(|operand| operand.overlaps(event.registers));
            let is_in_order = kind == Some(event.kind) && matches!(event.kind, Kind::Vector | Kind::Lds);
            let is_read = event.kind != Kind::StoreData && touches(reads);
            if !is_read && (is_in_order || !touches(writes)) {
                continue;
            }
            let are_flat = !is_read
                && event.kind == (Kind::Flat { reached_lds: false })
                && matches!(kind, Some(Kind::Flat { .. } | Kind::Vector));
            require(
                event.is_done_if_ordered || are_flat,
                "waitcnt",
                "it touches a register of a memory operation that it has not waited for",
            )?;
            core.insist(false, "flat-in-order", "after a FLAT access only a wait for 0 is safe")?;
        }
        Ok(())
    }

    pub fn check_barrier(&self) -> Result<(), Fault> {
        let is_drained = self.events.iter().all(|event| matches!(event.kind, Kind::Scalar | Kind::StoreData));
        require(is_drained, "waitcnt", "a barrier waits for no memory, and some accesses are still in flight")
    }
}
