//! The occupancy of a register.

use super::Point;
use smallvec::SmallVec;

/// From a write to just past the last read. Segments with one content hold the same bits, and may overlap.
#[derive(Clone, Copy, Default)]
pub struct Segment {
    pub start: Point,
    pub end: Point,
    pub content: u32,
}

impl Segment {
    #[inline]
    pub fn conflicts(self, other: Segment) -> bool {
        self.start < other.end && other.start < self.end && self.content != other.content
    }
}

/// What one register holds, and when. The segments are in order, and apart.
#[derive(Clone, Default)]
pub struct Track(pub SmallVec<[Segment; 2]>);

impl Track {
    #[inline]
    pub fn of(segment: Segment) -> Track {
        Track(SmallVec::from_buf_and_len([segment; 2], 1))
    }

    #[inline]
    fn overlapping(&self, segment: Segment) -> std::ops::Range<usize> {
        // Most questions are about the end.
        let first = match self.0.last() {
            Some(last) if last.end > segment.start => self.0.partition_point(|other| other.end <= segment.start),
            _ => self.0.len(),
        };
        first..first + self.0[first..].iter().take_while(|other| other.start < segment.end).count()
    }

    /// A segment of this track that keeps `other` out.
    #[inline]
    pub fn obstacle(&self, other: &Track) -> Option<Segment> {
        if self.0.len() > other.0.len() {
            other.0.iter().find_map(|&wanted| {
                self.0[self.overlapping(wanted)].iter().copied().find(|held| held.conflicts(wanted))
            })
        } else {
            self.0
                .iter()
                .copied()
                .find(|&held| other.0[other.overlapping(held)].iter().any(|wanted| wanted.conflicts(held)))
        }
    }

    /// Joins it with the segments that it overlaps.
    #[inline]
    pub fn insert(&mut self, segment: Segment) {
        match self.0.last() {
            Some(last) if last.end > segment.start => self.insert_within(segment),
            _ => self.0.push(segment),
        }
    }

    /// Takes all the segments of another, in time that is linear in both.
    pub fn absorb(&mut self, other: Track) {
        let mut all = std::mem::take(&mut self.0);
        all.extend(other.0);
        all.sort_by_key(|segment| segment.start);
        all.into_iter().for_each(|segment| self.insert(segment));
    }

    fn insert_within(&mut self, mut segment: Segment) {
        let range = self.overlapping(segment);
        if range.is_empty() {
            return self.0.insert(range.start, segment);
        }
        for held in self.0.drain(range.clone()) {
            (segment.start, segment.end) = (segment.start.min(held.start), segment.end.max(held.end));
        }
        self.0.insert(range.start, segment);
    }
}
