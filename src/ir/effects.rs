//! What memory an op touches, and which ops must keep their order.

use super::*;
use crate::spec::{Form, Trait};
use crate::tables::generic;

/// Which operand is the address, in an access that has not been selected yet.
#[inline]
pub fn address_operand(op: &Op) -> Option<usize> {
    match op.code {
        generic::LOAD | generic::STORE => Some(0),
        code => (code.row().has_effect() && code.row().operands.first()?.name == "s").then_some(1),
    }
}

pub fn types_may_alias(a: u32, b: u32) -> bool {
    a == b || a >> 16 != b >> 16
}

impl Op<'_> {
    pub fn alias_type(&self) -> u32 {
        self.attrs.get(Key::AliasType).unwrap_or(0)
    }

    /// For `inline_asm`: whether the result or operand with this number is in an SGPR. The results come first.
    pub fn is_scalar_at(&self, index: usize) -> bool {
        self.attrs.get(Key::Scalars).is_some_and(|bits| bits.checked_shr(index as u32).unwrap_or(0) & 1 != 0)
    }
}

impl Function<'_> {
    /// Nothing for an op that is no access, or whose space only TeraScale's back end knows.
    #[inline]
    pub fn space_of(&self, op: &Op) -> Option<Space> {
        match op.code.row().form {
            Form::Ds if op.code.row().is(Trait::CrossesLanes) => None,
            Form::Ds => Some(Space::Local),
            Form::Smem => Some(Space::Constant),
            _ if address_operand(op)? == 0 => op.attrs.space(),
            _ => Space::from_number(self.as_constant(op.operands[0])?),
        }
    }

    /// Like [`Self::must_keep_order`], but it also goes by types, so it speaks for these two accesses alone.
    pub fn may_swap(&self, a: &Op, b: &Op) -> bool {
        !self.must_keep_order(a, b)
            || !a.is_pinned() && !b.is_pinned() && !types_may_alias(a.alias_type(), b.alias_type())
    }

    /// For two ops with effects. One that is no access, such as a barrier or a region, keeps its place among all
    /// accesses to memory that can change. So does one that acquires or releases.
    pub fn must_keep_order(&self, a: &Op, b: &Op) -> bool {
        let writes = |op: &Op| op.code.row().is(Trait::Writes);
        let are_apart = a.attrs.get(Key::Alias).zip(b.attrs.get(Key::Alias)).is_some_and(|(a, b)| a != b);
        let space =
            |op: &Op| if op.flags.contains(Flags::OVERWRITABLE) { Some(Space::Global) } else { self.space_of(op) };
        match (space(a), space(b)) {
            _ if a.is_pinned() && b.is_pinned() || !a.blocks.is_empty() || !b.blocks.is_empty() => true,
            _ if a.code.row().is_wave_op() || b.code.row().is_wave_op() => false,
            (Some(Space::Constant | Space::Arguments), _) | (_, Some(Space::Constant | Space::Arguments)) => false,
            _ if (a.flags | b.flags).intersects(Flags::ORDERINGS) => true,
            (Some(first), Some(second)) => {
                (writes(a) || writes(b))
                    && !are_apart
                    && (first == second || first == Space::Flat || second == Space::Flat)
            }
            _ => true,
        }
    }
}
