//! Where a work-item keeps its values, and its place in the program.

use crate::ir::*;
use crate::spec::mask;
use hashbrown::HashMap;
use smallvec::SmallVec;

pub struct Program<'p, 'a> {
    pub module: &'p Module<'a>,
    pub addresses: Vec<u64>,
    /// The number of groups, the global size and the local size.
    pub sizes: [[u32; 3]; 3],
    pub layouts: Vec<Layout>,
}

/// Where the lanes of a function's values are in its frames.
pub struct Layout {
    pub first: Table<Value, u32>,
    /// A frame that holds the constants.
    pub initial: Vec<u128>,
}

impl Layout {
    pub fn new(f: &Function) -> Layout {
        let mut layout = Layout { first: f.values.parallel(0), initial: Vec::new() };
        let mut is_placed = f.values.parallel(false);
        let params = f.all_blocks().into_iter().flat_map(|block| f.blocks[block].params.iter().copied());
        let ops =
            f.all_ops().into_iter().flat_map(|op| f.ops[op].operands.iter().copied().chain(f.ops[op].results.iter()));
        for value in params.chain(ops).filter(|&value| !std::mem::replace(&mut is_placed[value], true)) {
            layout.first[value] = layout.initial.len() as u32;
            layout.initial.extend(std::iter::repeat_n(f.as_constant(value).unwrap_or(0), f.ty(value).lanes()));
        }
        layout
    }
}

pub struct Frame {
    pub function: usize,
    pub lanes: Vec<u128>,
    /// For each open block, outermost first, the index of its next op.
    pub places: Vec<(BlockId, usize)>,
    /// At the depth of each open loop's body: how often it has started again.
    pub rounds: Vec<u64>,
    pub allocas: HashMap<OpId, u64>,
}

impl Program<'_, '_> {
    pub fn frame(&self, function: usize, arguments: &[u128]) -> Frame {
        let f = &self.module.functions[function];
        let mut frame = Frame {
            function,
            lanes: self.layouts[function].initial.clone(),
            places: vec![(f.entry(), 0)],
            rounds: Vec::new(),
            allocas: HashMap::new(),
        };
        self.assign(&mut frame, f.params().iter().copied(), arguments);
        frame
    }

    pub fn range(&self, frame: &Frame, value: Value) -> std::ops::Range<usize> {
        let first = self.layouts[frame.function].first[value] as usize;
        first..first + self.module.functions[frame.function].ty(value).lanes()
    }

    pub fn gather(&self, frame: &Frame, values: &[Value]) -> Lanes {
        values.iter().flat_map(|&value| frame.lanes[self.range(frame, value)].iter().copied()).collect()
    }

    pub fn assign(&self, frame: &mut Frame, targets: impl Iterator<Item = Value>, lanes: &[u128]) {
        let mut lanes = lanes.iter();
        for target in targets {
            let range = self.range(frame, target);
            frame.lanes[range].iter_mut().zip(&mut lanes).for_each(|(place, lane)| *place = *lane);
        }
    }
}

pub type Lanes = SmallVec<[u128; 8]>;

/// The lanes of a value in memory, where they follow each other bit by bit.
pub fn unpack(bytes: &[u8], ty: Type) -> Lanes {
    let bit = |index: usize| bytes.get(index / 8).map_or(0, |byte| u128::from(byte >> (index % 8)));
    let (bits, step) = (usize::from(ty.bits), if ty.bits.is_multiple_of(8) { 8 } else { 1 });
    let lane = |lane: usize| (0..bits).step_by(step).map(|at| (bit(lane * bits + at) & mask(step as u8)) << at).sum();
    (0..ty.lanes()).map(lane).collect()
}

pub fn pack(lanes: &[u128], ty: Type) -> SmallVec<[u8; 16]> {
    let (bits, step) = (usize::from(ty.bits), if ty.bits.is_multiple_of(8) { 8 } else { 1 });
    let mut bytes = SmallVec::from_elem(0, ty.bytes() as usize);
    for at in (0..bits * lanes.len()).step_by(step) {
        bytes[at / 8] |= ((lanes[at / bits] >> (at % bits) & mask(step as u8)) as u8) << (at % 8);
    }
    bytes
}

/// The op of a frame's innermost open block that is running.
pub fn current_op<'f, 'a>(f: &'f Function<'a>, frame: &Frame) -> Option<&'f Op<'a>> {
    frame.places.last().map(|&(block, next)| &f.ops[f.blocks[block].ops[next - 1]])
}
