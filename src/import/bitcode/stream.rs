//! LLVM's bitstream: nested blocks of records, each a code and a list of numbers.

use super::{Result, damaged};
use hashbrown::HashMap;
use std::ops::Range;
use std::rc::Rc;

const BLOCK_INFO: u32 = 0;
const MAX_DEPTH: u32 = 8;

pub struct Record<'b> {
    pub code: u32,
    fields: Range<usize>,
    pub blob: &'b [u8],
}

#[derive(Default)]
pub struct Block<'b> {
    pub id: u32,
    pub records: Vec<Record<'b>>,
    pub blocks: Vec<Block<'b>>,
    fields: Vec<u64>,
}

impl<'b> Block<'b> {
    /// Each record's code and numbers.
    pub fn each(&self) -> impl Iterator<Item = (u32, &[u64])> {
        self.records.iter().map(|record| (record.code, self.fields_of(record)))
    }

    pub fn fields_of(&self, record: &Record) -> &[u64] {
        &self.fields[record.fields.clone()]
    }

    pub fn inner(&self, id: u32) -> impl Iterator<Item = &Block<'b>> {
        self.blocks.iter().filter(move |block| block.id == id)
    }
}

/// A part of an abbreviation, which says how a record is written.
#[derive(Clone, Copy)]
enum Piece {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    /// Of the piece that follows.
    Array,
    Char6,
    Blob,
}

pub struct Bits<'b> {
    bytes: &'b [u8],
    at: usize,
    /// The abbreviations that each kind of block starts with.
    shared: HashMap<u32, Vec<Rc<[Piece]>>>,
    /// A field can take no bits, so their number has a bound of its own.
    fields_left: usize,
}

impl<'b> Bits<'b> {
    pub fn new(bytes: &'b [u8]) -> Self {
        Bits { bytes, at: 0, shared: HashMap::new(), fields_left: 4 * bytes.len() }
    }

    #[inline]
    fn fixed(&mut self, width: u32) -> Result<u64> {
        let (first, end) = (self.at / 8, self.at + width as usize);
        let bytes = self.bytes.get(first..end.div_ceil(8)).ok_or_else(|| damaged("it ends early"))?;
        let word = bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        Ok(word >> (std::mem::replace(&mut self.at, end) % 8) & !(u64::MAX << width))
    }

    /// In chunks, whose highest bit says that another follows.
    #[inline]
    pub fn variable(&mut self, width: u32) -> Result<u64> {
        let (more, mut value) = (1 << (width - 1), 0);
        for shift in (0..64).step_by(width as usize - 1) {
            let chunk = self.fixed(width)?;
            value |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return Ok(value);
            }
        }
        Err(damaged("a number has over 64 bits"))
    }

    fn align(&mut self) {
        self.at = self.at.next_multiple_of(32);
    }

    fn count(&mut self, count: u64) -> Result<u64> {
        self.fields_left =
            self.fields_left.checked_sub(count as usize).ok_or_else(|| damaged("a record is too long"))?;
        Ok(count)
    }

    /// From after the magic number.
    pub fn top_level(&mut self) -> Result<Vec<Block<'b>>> {
        let mut blocks = Vec::new();
        // An archiver may have padded it.
        while self.at / 8 + 8 < self.bytes.len() && self.fixed(2)? == 1 {
            blocks.push(self.block(0)?);
        }
        Ok(blocks)
    }

    fn block(&mut self, depth: u32) -> Result<Block<'b>> {
        let (id, width) = (self.variable(8)? as u32, self.variable(4)?);
        if depth == MAX_DEPTH || !(2..=32).contains(&width) {
            return Err(damaged("a block is malformed"));
        }
        self.align();
        self.fixed(32)?;
        let (mut block, mut own) =
            (Block { id, ..Block::default() }, self.shared.get(&id).cloned().unwrap_or_default());
        self.count(own.len() as u64)?;
        loop {
            match self.fixed(width as u32)? {
                0 => break,
                1 => block.blocks.push(self.block(depth + 1)?),
                2 => {
                    let abbreviation = self.abbreviation()?;
                    let described =
                        block.records.iter().rev().take(64).find(|record| id == BLOCK_INFO && record.code == 1);
                    match described.and_then(|record| block.fields_of(record).first()) {
                        Some(&kind) => self.shared.entry(kind as u32).or_default().push(abbreviation),
                        None => own.push(abbreviation),
                    }
                }
                3 => self.record(&[Piece::Variable(6), Piece::Array, Piece::Variable(6)], &mut block)?,
                index => self.record(
                    own.get(index as usize - 4).ok_or_else(|| damaged("an abbreviation is missing"))?,
                    &mut block,
                )?,
            }
        }
        self.align();
        Ok(block)
    }

    fn abbreviation(&mut self) -> Result<Rc<[Piece]>> {
        let count = self.variable(5)?;
        let piece = |_| {
            Ok(match if self.fixed(1)? == 1 { 0 } else { self.fixed(3)? } {
                0 => Piece::Literal(self.variable(8)?),
                kind @ (1 | 2) => match (kind, self.variable(5)?) {
                    (_, 0) => Piece::Literal(0),
                    (1, width @ ..=32) => Piece::Fixed(width as u32),
                    (_, width @ 2..=32) => Piece::Variable(width as u32),
                    _ => return Err(damaged("a field has an impossible width")),
                },
                3 => Piece::Array,
                4 => Piece::Char6,
                5 => Piece::Blob,
                _ => return Err(damaged("an abbreviation is malformed")),
            })
        };
        (0..count).map(piece).collect()
    }

    #[inline]
    fn scalar(&mut self, piece: Option<&Piece>) -> Result<u64> {
        const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match piece {
            Some(&Piece::Literal(value)) => Ok(value),
            Some(&Piece::Fixed(width)) => self.fixed(width),
            Some(&Piece::Variable(width)) => self.variable(width),
            Some(Piece::Char6) => Ok(CHAR6[self.fixed(6)? as usize].into()),
            _ => Err(damaged("an abbreviation is malformed")),
        }
    }

    fn record(&mut self, pieces: &[Piece], block: &mut Block<'b>) -> Result<()> {
        self.count(pieces.len() as u64)?;
        let (start, mut pieces, mut blob) = (block.fields.len(), pieces.iter(), &[][..]);
        while let Some(piece) = pieces.next() {
            match piece {
                Piece::Array => {
                    let (length, element) = (self.variable(6)?, pieces.next());
                    for _ in 0..self.count(length)? {
                        block.fields.push(self.scalar(element)?);
                    }
                }
                Piece::Blob => {
                    let length = self.variable(6)? as usize;
                    self.align();
                    let rest = self.bytes.get(self.at / 8..).and_then(|rest| rest.get(..length));
                    blob = rest.ok_or_else(|| damaged("it ends early"))?;
                    self.at += 8 * length;
                    self.align();
                }
                _ => block.fields.push(self.scalar(Some(piece))?),
            }
        }
        let code = *block.fields.get(start).ok_or_else(|| damaged("a record has no code"))? as u32;
        block.records.push(Record { code, fields: start + 1..block.fields.len(), blob });
        Ok(())
    }
}
