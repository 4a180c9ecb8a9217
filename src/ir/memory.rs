//! What an access or a fence promises to other work-items, in the terms of LLVM's memory model.

use super::{Flags, Op};
use crate::spec::{OpCode, Trait};
use crate::tables::{gcn, generic};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordering {
    NotAtomic,
    Monotonic,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

/// The work-items that an ordering is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Wavefront,
    Workgroup,
    /// All of one GPU.
    Agent,
    System,
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub ordering: Ordering,
    pub scope: Scope,
    /// It orders only the accesses to its own address space.
    pub is_for_one_space: bool,
    pub is_volatile: bool,
    /// Its data will not be used again soon.
    pub is_nontemporal: bool,
    reads: bool,
    writes: bool,
}

impl Access {
    /// Unless its flags say otherwise, a fence is sequentially consistent and a read-modify-write is monotonic.
    pub fn new(code: OpCode, flags: Flags) -> Access {
        let (row, is_fence) = (code.row(), code == gcn::FENCE || code.row().canonical == generic::FENCE);
        let (reads, writes) = (row.is(Trait::Reads) || is_fence, row.is(Trait::Writes));
        let ordering = match (flags.contains(Flags::ACQUIRE), flags.contains(Flags::RELEASE)) {
            _ if flags.contains(Flags::SEQ_CST) => Ordering::Sequential,
            (true, true) => Ordering::AcquireRelease,
            (true, false) => Ordering::Acquire,
            (false, true) => Ordering::Release,
            _ if is_fence => Ordering::Sequential,
            _ if flags.contains(Flags::ATOMIC) || reads && writes => Ordering::Monotonic,
            _ => Ordering::NotAtomic,
        };
        let scopes =
            [(Flags::AGENT, Scope::Agent), (Flags::WORKGROUP, Scope::Workgroup), (Flags::WAVEFRONT, Scope::Wavefront)];
        Access {
            ordering,
            scope: scopes.into_iter().find(|&(flag, _)| flags.contains(flag)).map_or(Scope::System, |(_, scope)| scope),
            is_for_one_space: flags.contains(Flags::ONE_AS),
            is_volatile: flags.contains(Flags::VOLATILE),
            is_nontemporal: flags.contains(Flags::NONTEMPORAL),
            reads,
            writes,
        }
    }

    pub fn is_atomic(self) -> bool {
        self.ordering != Ordering::NotAtomic
    }

    /// No later access may be seen to come before it.
    pub fn acquires(self) -> bool {
        self.reads && matches!(self.ordering, Ordering::Acquire | Ordering::AcquireRelease | Ordering::Sequential)
    }

    /// No earlier access may be seen to come after it. That holds for a sequentially consistent load too.
    pub fn follows_all(self) -> bool {
        self.ordering == Ordering::Sequential
            || self.writes && matches!(self.ordering, Ordering::Release | Ordering::AcquireRelease)
    }
}

impl Op<'_> {
    pub fn access(&self) -> Access {
        Access::new(self.code, self.flags)
    }

    /// Whether others may watch or feed this access, so that it is never dropped, merged or split.
    #[inline]
    pub fn is_pinned(&self) -> bool {
        self.flags.intersects(Flags::VOLATILE | Flags::ATOMIC | Flags::ORDERINGS)
    }

    /// Pinned, or a read-modify-write.
    pub fn synchronizes(&self) -> bool {
        self.is_pinned() || self.code.row().is(Trait::Reads) && self.code.row().is(Trait::Writes)
    }
}
