//! How large a value can be, from the few ops that make it.

use crate::ir::*;
use crate::spec::mask;
use crate::tables::{amdil, generic::*};

const MAX_DEPTH: u32 = 6;

/// As an unsigned number. Nothing if it may be any.
pub fn greatest(f: &Function, value: Value) -> Option<u64> {
    within(f, value, MAX_DEPTH)
}

fn within(f: &Function, value: Value, depth: u32) -> Option<u64> {
    if let Some(constant) = f.as_constant(value) {
        return constant.try_into().ok();
    }
    let op = f.defining_op(value).filter(|_| depth > 0 && !f.ty(value).is_vector())?;
    let of = |index: usize| within(f, op.operands[index], depth - 1);
    let count = || f.as_constant(op.operands[1]).filter(|&count| count < 64).map(|count| count as u32);
    let most = match op.code {
        amdil::LOCAL_ID_WITHIN => of(1)?,
        ZEXT => of(0).or(mask(f.ty(op.operands[0]).bits).try_into().ok())?,
        TRUNC | FREEZE | UDIV => of(0)?,
        AND | UMIN => of(0).into_iter().chain(of(1)).min()?,
        UREM => of(1)?,
        ADD | OR | XOR => of(0)?.checked_add(of(1)?)?,
        MUL => of(0)?.checked_mul(of(1)?)?,
        SHL => of(0)?.checked_mul(1 << count()?)?,
        LSHR => of(0)? >> count()?,
        _ => return None,
    };
    (u128::from(most) <= mask(f.ty(value).bits)).then_some(most)
}
