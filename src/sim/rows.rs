//! Rows and masks of lanes, in loops that become vector instructions.

pub use crate::meaning::Row;
use multiversion::multiversion;

/// Each lane's bit in its half of a mask.
const BITS: [u32; 32] = {
    let (mut bits, mut lane) = ([0; 32], 0);
    while lane < 32 {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// The lanes of a mask.
#[inline]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// How many lanes there are up to the last of a mask.
#[inline]
pub fn lanes_through(mask: u64) -> usize {
    64 - mask.leading_zeros() as usize
}

/// All ones if the lane is in the half of a mask.
#[inline(always)]
fn spelled(half: u32, lane: usize) -> u32 {
    if half & BITS[lane] == BITS[lane] { u32::MAX } else { 0 }
}

/// Sets all bits in the lanes of the mask, and none in the others.
#[inline(always)]
pub fn spell_out(mask: u64, row: &mut Row) {
    for lane in 0..32 {
        (row[lane], row[32 + lane]) = (spelled(mask as u32, lane), spelled((mask >> 32) as u32, lane));
    }
}

/// The lanes whose lowest bit is set.
#[multiversion(targets("x86_64+avx2"))]
pub fn to_mask(row: &Row) -> u64 {
    let (mut low, mut high) = (0, 0);
    for lane in 0..32 {
        low |= (row[lane] & 1).wrapping_neg() & BITS[lane];
        high |= (row[32 + lane] & 1).wrapping_neg() & BITS[lane];
    }
    u64::from(high) << 32 | u64::from(low)
}

/// Writes the lanes of the mask.
#[inline(always)]
pub fn write(row: &mut Row, values: &Row, mask: u64) {
    if mask == u64::MAX { *row = *values } else { blend(row, values, mask) }
}

#[multiversion(targets("x86_64+avx2"))]
fn blend(row: &mut Row, values: &Row, mask: u64) {
    let mut chosen = [0; 64];
    spell_out(mask, &mut chosen);
    for lane in 0..64 {
        row[lane] ^= (row[lane] ^ values[lane]) & chosen[lane];
    }
}

/// Clears some bits and then flips some, as the modifiers abs and neg do.
#[inline(always)]
pub fn change_signs(row: &mut Row, cleared: u32, flipped: u32) {
    for value in row {
        *value = *value & !cleared ^ flipped;
    }
}
