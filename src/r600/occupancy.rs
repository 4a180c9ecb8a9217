//! Which channels of which registers are taken at each point of a function, a bit each.

use super::liveness::Span;
use crate::isa::r600::FIRST_TEMPORARY;

const REGISTERS: usize = 128;

pub struct Occupancy {
    /// The words of one channel of one register.
    words: usize,
    /// By `row`, channel and point. It ends at the last register that has been used.
    bits: Vec<u64>,
}

/// The temporaries come first, since every kernel uses those.
fn row(register: u8) -> usize {
    (usize::from(register) + REGISTERS - usize::from(FIRST_TEMPORARY)) % REGISTERS
}

/// The words that a span is in, each with its bits there.
#[inline]
fn masks((start, end): Span) -> impl Iterator<Item = (usize, u64)> {
    let (first, last) = (start as usize / 64, (end as usize - 1) / 64);
    (first..last + 1).map(move |word| {
        let from_start = if word == first { !0 << (start % 64) } else { !0u64 };
        (word, if word == last { from_start & !0 >> (63 - (end - 1) % 64) } else { from_start })
    })
}

impl Occupancy {
    pub fn new(points: u32) -> Self {
        Occupancy { words: points.div_ceil(64) as usize, bits: Vec::new() }
    }

    #[inline]
    fn start_of(&self, register: u8, channel: u8) -> usize {
        (4 * row(register) + usize::from(channel)) * self.words
    }

    #[inline]
    fn is_clear(&self, word: usize, mask: u64) -> bool {
        self.bits.get(word).is_none_or(|bits| bits & mask == 0)
    }

    #[inline]
    pub fn is_free(&self, register: u8, channel: u8, spans: &[Span]) -> bool {
        let start = self.start_of(register, channel);
        spans.iter().all(|&span| masks(span).all(|(word, mask)| self.is_clear(start + word, mask)))
    }

    /// The first of `choices` in which the channel is free for all the spans. They are all temporaries, or none is.
    #[inline]
    pub fn first_free(&self, mut choices: std::ops::Range<u8>, channel: u8, spans: &[Span]) -> Option<u8> {
        // Most registers are ruled out where the value is born.
        let (word, mask) = masks(spans[0]).next()?;
        let mut at = self.start_of(choices.start, channel) + word;
        choices.find(|&register| {
            let is_clear = self.is_clear(at, mask);
            at += 4 * self.words;
            is_clear && self.is_free(register, channel, spans)
        })
    }

    #[inline]
    pub fn take(&mut self, register: u8, channel: u8, spans: &[Span]) {
        let start = self.start_of(register, channel);
        if self.bits.len() <= start {
            self.bits.resize(self.start_of(register, 3) + self.words, 0);
        }
        spans.iter().for_each(|&span| masks(span).for_each(|(word, mask)| self.bits[start + word] |= mask));
    }
}
