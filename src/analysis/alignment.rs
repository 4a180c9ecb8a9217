//! How many low bits of each value are zero. Unlike the e-graph's known bits, it follows values around loops.

use crate::ir::*;
use crate::tables::generic::*;

/// No access asks for more than 16 bytes.
const MOST: u8 = 4;

pub struct Alignments(Table<Value, u8>);

impl Alignments {
    /// Starts from the best, and lowers that until it holds.
    pub fn of(f: &Function) -> Alignments {
        let mut found = Alignments(f.values.parallel(MOST));
        while found.block(f, f.entry(), [None; 2]) {}
        found
    }

    pub fn bytes(&self, f: &Function, value: Value) -> u32 {
        1 << self.zeros(f, value)
    }

    fn zeros(&self, f: &Function, value: Value) -> u8 {
        f.as_constant(value).map_or_else(
            || self.0.get(value).copied().unwrap_or(0),
            |bits| bits.trailing_zeros().min(MOST.into()) as u8,
        )
    }

    fn hand_over(&mut self, f: &Function, values: &[Value], targets: impl Iterator<Item = Value>) -> bool {
        values.iter().zip(targets).fold(false, |changed, (&value, target)| {
            let (old, new) = (self.0[target], self.zeros(f, value));
            self.0[target] = old.min(new);
            changed || new < old
        })
    }

    /// Takes the ops that own the block and its loop. Returns whether a loop's parameter has changed behind it.
    fn block(&mut self, f: &Function, block: BlockId, [parent, in_loop]: [Option<&Op>; 2]) -> bool {
        let (mut is_stale, params) = (false, |owner: &Op| f.blocks[owner.blocks[0]].params.iter().copied());
        for op in f.blocks[block].ops.iter().map(|&op| &f.ops[op]) {
            let zeros = |index: usize| self.zeros(f, op.operands[index]);
            match (op.code, if op.code == YIELD { parent } else { in_loop }) {
                (IF, _) => op.blocks.iter().for_each(|&arm| is_stale |= self.block(f, arm, [Some(op), in_loop])),
                (LOOP, _) => {
                    self.hand_over(f, op.operands, params(op));
                    is_stale |= self.block(f, op.blocks[0], [Some(op); 2]);
                }
                (YIELD | BREAK, Some(owner)) => _ = self.hand_over(f, op.operands, owner.results.iter()),
                (CONTINUE, Some(owner)) => is_stale |= self.hand_over(f, op.operands, params(owner)),
                (code, _) => {
                    let own = match code {
                        ADD | SUB | OR | XOR => zeros(0).min(zeros(1)),
                        AND => zeros(0).max(zeros(1)),
                        MUL => zeros(0) + zeros(1),
                        SHL => zeros(0) + f.as_constant(op.operands[1]).map_or(0, |count| count.min(MOST.into()) as u8),
                        SELECT => zeros(1).min(zeros(2)),
                        _ => 0,
                    };
                    op.results.iter().for_each(|result| self.0[result] = own.min(MOST));
                }
            }
        }
        is_stale
    }
}
