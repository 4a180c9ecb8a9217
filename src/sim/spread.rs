//! A plain load or store of a whole wave, as distances from its lowest address.
//!
//! The simulators check the two ends of such an access, and then move all lanes at once. If anything is amiss they have
//! changed nothing, and go lane by lane through the op's meaning, which alone reports faults.

use super::rows::{Row, lanes_of, spell_out};
use crate::meaning::vectorized;

/// Lanes that are further apart are in no one object.
const MAX_REACH: u32 = 1 << 30;

pub struct Spread {
    mask: u64,
    /// The least of the values, and the greatest.
    pub ends: [u64; 2],
    /// The distance between those.
    pub reach: u32,
    /// Each lane's from the least.
    pub distances: Row,
    /// The bits that any of them has.
    pub bits: u32,
}

/// What a register takes from memory, or gives to it.
#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Byte,
    SignedByte,
    Short,
    SignedShort,
    Dword,
}

impl Element {
    pub fn bytes(self) -> u32 {
        match self {
            Element::Byte | Element::SignedByte => 1,
            Element::Short | Element::SignedShort => 2,
            Element::Dword => 4,
        }
    }
}

impl Spread {
    /// Of the values in the lanes of a mask. Without high halves they may wrap at 32 bits.
    #[inline]
    pub fn of(low: &Row, high: Option<&Row>, mask: u64) -> Option<Spread> {
        vectorized(
            #[inline(always)]
            || Spread::measure(low, high, mask),
        )
    }

    #[inline(always)]
    fn measure(low: &Row, high: Option<&Row>, mask: u64) -> Option<Spread> {
        let (first, mut active) = (lanes_of(mask).next()?, [0; 64]);
        spell_out(mask, &mut active);
        let (origin, mut distances) = (low[first], [0; 64]);
        let (mut least, mut greatest, mut bits) = (0, 0, 0);
        for lane in 0..64 {
            distances[lane] = low[lane].wrapping_sub(origin) & active[lane];
            (least, greatest) = (least.min(distances[lane] as i32), greatest.max(distances[lane] as i32));
        }
        let ends = match high {
            None => [least, greatest].map(|distance| origin.wrapping_add_signed(distance).into()),
            Some(high) => {
                let mut strays = 0;
                for lane in 0..64 {
                    let carry = i32::from(low[lane] < origin) + (distances[lane] as i32 >> 31);
                    strays |= (high[lane] ^ high[first].wrapping_add_signed(carry)) & active[lane];
                }
                let origin = (strays == 0).then_some(u64::from(high[first]) << 32 | u64::from(origin))?;
                [least, greatest].map(|distance| origin.wrapping_add_signed(distance.into()))
            }
        };
        for lane in 0..64 {
            distances[lane] = distances[lane].wrapping_sub(least as u32) & active[lane];
            bits |= distances[lane];
        }
        let reach = greatest.abs_diff(least);
        (reach < MAX_REACH).then_some(Spread { mask, ends, reach, distances, bits })
    }

    /// Each lane reads at its distance into the bytes.
    pub fn load(&self, element: Element, bytes: &[u8], row: &mut Row) {
        match element {
            Element::Byte => self.gather(bytes, row, |raw| u8::from_le_bytes(raw).into()),
            Element::SignedByte => self.gather(bytes, row, |raw| i8::from_le_bytes(raw) as u32),
            Element::Short => self.gather(bytes, row, |raw| u16::from_le_bytes(raw).into()),
            Element::SignedShort => self.gather(bytes, row, |raw| i16::from_le_bytes(raw) as u32),
            Element::Dword => self.gather(bytes, row, u32::from_le_bytes),
        }
    }

    /// Each row goes to its offset. Where lanes overlap the last wins, with all of its parts.
    pub fn store(&self, element: Element, bytes: &mut [u8], parts: &[(usize, &Row)]) {
        match (element.bytes(), parts) {
            (1, &[part]) => self.scatter::<1>(bytes, &[part]),
            (2, &[part]) => self.scatter::<2>(bytes, &[part]),
            (_, &[part]) => self.scatter::<4>(bytes, &[part]),
            _ => self.scatter::<4>(bytes, parts),
        }
    }

    /// Visits the distance and the length of what the lanes reach with `count` bytes each: once, if they are in a row.
    #[inline]
    pub fn each_run(&self, count: u32, mut visit: impl FnMut(u32, u32)) {
        let strays = self.distances.iter().zip(0..).fold(0, |bits, (distance, lane)| bits | distance ^ (lane * count));
        match strays {
            0 => visit(0, 64 * count),
            _ => self.each_lane(|_, distance| visit(distance as u32, count)),
        }
    }

    #[inline(always)]
    pub fn each_lane(&self, mut visit: impl FnMut(usize, usize)) {
        let visit = |lane: usize| visit(lane, self.distances[lane] as usize);
        if self.mask == u64::MAX { (0..64).for_each(visit) } else { lanes_of(self.mask).for_each(visit) }
    }

    #[inline(always)]
    fn gather<const N: usize>(&self, bytes: &[u8], row: &mut Row, extend: impl Fn([u8; N]) -> u32) {
        self.each_lane(|lane, at| row[lane] = extend(bytes[at..at + N].try_into().expect("it has N bytes")));
    }

    #[inline(always)]
    fn scatter<const N: usize>(&self, bytes: &mut [u8], parts: &[(usize, &Row)]) {
        self.each_lane(|lane, at| {
            for &(offset, row) in parts {
                bytes[at + offset..][..N].copy_from_slice(&row[lane].to_le_bytes()[..N]);
            }
        });
    }
}
