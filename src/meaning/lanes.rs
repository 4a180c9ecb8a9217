//! An op across the lanes of a wave.
//!
//! On x86-64 the loops are compiled twice, and the processor that they run on decides whether they use AVX2 and FMA.

use super::Env;
use crate::spec::MAX_OPERANDS;
use multiversion::multiversion;

/// A dword for each lane.
pub type Row = [u32; 64];

/// The dwords of an op's operands, in order. A condition is the lowest bit of its row.
pub type Sources<'s> = [&'s Row; MAX_OPERANDS];

/// Fills a row for each dword of the result, in at least so many of the first lanes. An unspecified result is garbage.
pub type LaneFunction = fn(&Env, &Sources, &mut [Row], usize);

/// The loop of a [`LaneFunction`]. `op` gives a lane's value, and whether that is specified.
#[multiversion(targets("x86_64+avx2+fma+lzcnt+popcnt"))]
pub(super) fn each_lane<const DWORDS: usize>(
    env: &Env,
    sources: &Sources,
    results: &mut [Row; DWORDS],
    count: usize,
    op: impl Fn(&mut Env, &Sources, usize) -> (u128, bool),
) {
    // Whole vectors leave no remainder. Iterators would have to be optimized away again for each of 500 ops.
    let (mut env, mut lane, count) = (env.detached(), 0, count.div_ceil(8).min(8) * 8);
    while lane < count {
        let (value, is_specified) = op(&mut env, sources, lane);
        let value = if is_specified { value } else { env.garbage };
        let mut dword = 0;
        while dword < DWORDS {
            results[dword][lane] = (value >> (32 * dword)) as u32;
            dword += 1;
        }
        lane += 1;
    }
}

/// Lets `work`, and what is inlined into it, use the same instructions as the loops.
#[multiversion(targets("x86_64+avx2+fma+lzcnt+popcnt"))]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    work()
}

impl Env<'_> {
    /// A copy without the machine, which a loop can keep in registers.
    #[inline(always)]
    pub fn detached(&self) -> Env<'static> {
        Env { machine: None, ..*self }
    }
}
