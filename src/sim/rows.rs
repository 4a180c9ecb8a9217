//! Rows and masks of lanes, in loops that become vector instructions.

pub use crate::meaning::Row;

/// For each mask of four lanes, all ones in those.
static SPELLED_OUT: [[u32; 4]; 16] = {
    let (mut table, mut at) = ([[0; 4]; 16], 0);
    while at < 64 {
        table[at / 4][at % 4] = 0u32.wrapping_sub((at as u32 / 4) >> (at % 4) & 1);
        at += 1;
    }
    table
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

/// Sets all bits in the lanes of the mask, and none in the others.
#[inline]
pub fn spell_out(mask: u64, row: &mut Row) {
    for (index, four) in row.as_chunks_mut().0.iter_mut().enumerate() {
        *four = SPELLED_OUT[(mask >> (4 * index)) as usize & 15];
    }
}

/// The lanes whose lowest bit is set.
pub fn to_mask(row: &Row) -> u64 {
    let bytes: [u8; 64] = std::array::from_fn(|lane| row[lane] as u8 & 1);
    // The product has the lowest bit of each byte in its highest byte.
    let gathered = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    bytes.as_chunks().0.iter().rfold(0, |mask, eight| mask << 8 | gathered(eight))
}

/// Writes the lanes of the mask.
#[inline]
pub fn write(row: &mut Row, values: &Row, mask: u64) {
    if mask == u64::MAX { copy(row, values) } else { blend(row, values, mask) }
}

/// In pieces, since the whole would be a call to `memcpy`.
#[inline]
pub fn copy(row: &mut Row, values: &Row) {
    for (to, from) in row.as_chunks_mut::<16>().0.iter_mut().zip(values.as_chunks().0) {
        *to = *from;
    }
}

#[inline(never)]
fn blend(row: &mut Row, values: &Row, mut mask: u64) {
    for (old, new) in row.as_chunks_mut::<4>().0.iter_mut().zip(values.as_chunks::<4>().0) {
        let chosen = &SPELLED_OUT[mask as usize & 15];
        *old = std::array::from_fn(|lane| old[lane] & !chosen[lane] | new[lane] & chosen[lane]);
        mask >>= 4;
    }
}

/// Clears some bits and then flips some, as the modifiers abs and neg do.
#[inline]
pub fn change_signs(row: &mut Row, cleared: u32, flipped: u32) {
    row.iter_mut().for_each(|value| *value = *value & !cleared ^ flipped);
}
