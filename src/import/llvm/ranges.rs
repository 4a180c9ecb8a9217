//! What `!range`, `range()` and `llvm.assume` promise of integers of 32 and 64 bits. It becomes `generic.within`,
//! or `surely_within` where a value outside of the range is undefined behaviour, as `noundef` makes it.

use super::function::{FunctionReader, Parts};
use crate::ir::*;
use crate::spec::{mask, sign_bit};
use crate::syntax::Scanner;
use crate::tables::generic::*;

/// How many conjunctions deep an assumption is followed.
const MAX_DEPTH: u32 = 8;

impl FunctionReader<'_, '_, '_> {
    fn within(&mut self, value: Value, low: u128, high: u128, is_sure: bool) -> Value {
        let ty = self.b.f.ty(value);
        if ![Type::I32, Type::I64].contains(&ty) || self.b.f.as_constant(value).is_some() {
            return value;
        }
        let [low, high] = [low, high].map(|end| self.b.f.constant(ty, end & mask(ty.bits)));
        self.b.value(if is_sure { SURELY_WITHIN } else { WITHIN }, &[value, low, high], ty)
    }

    /// `ends` lists where each range starts, and where it has ended, as in `i32 0, 10`. The gaps between them are lost.
    pub fn with_range(&mut self, value: Value, ends: &str, is_sure: bool) -> Value {
        let numbers =
            Vec::from_iter(ends.split([' ', '\t', ',', ')', '}']).filter_map(|word| word.parse::<i128>().ok()));
        let span = |low: i128, end: i128| end.wrapping_sub(low) as u128 & mask(self.b.f.ty(value).bits);
        match numbers[..] {
            [low, .., end]
                if numbers.windows(2).map(|pair| span(pair[0], pair[1])).fold(0, u128::saturating_add)
                    == span(low, end) =>
            {
                self.within(value, low as u128, end.wrapping_sub(1) as u128, is_sure)
            }
            _ => value,
        }
    }

    /// For the result of the load or the call at `start`.
    pub fn with_stated_range(&mut self, mut parts: Parts, start: &Scanner) -> Parts {
        if let ([value], "load" | "call" | "tail") = (&mut parts[..], start.peek_word()) {
            *value = self.with_range_in_line(*value, start.rest_of_code());
        }
        parts
    }

    /// An intrinsic's own meaning says as much as its range does.
    fn with_range_in_line(&mut self, value: Value, line: &str) -> Value {
        if ![Type::I32, Type::I64].contains(&self.b.f.ty(value)) || !line.contains("range") || line.contains("@llvm.") {
            return value;
        }
        let line = line.split(';').next().unwrap_or(line);
        let is_sure =
            line.split_once('@').is_some_and(|(head, _)| head.contains(" noundef ")) || line.contains("!noundef");
        let attribute =
            line.split_once('@').and_then(|(head, _)| Some(head.split_once(" range(")?.1.split_once(')')?.0));
        attribute.or(self.r.attachment(line, "!range")).map_or(value, |ends| self.with_range(value, ends, is_sure))
    }

    /// A comparison with a constant narrows the later uses of a value, if they all come after it: the value must be
    /// of this block, or a parameter while this is the first.
    pub fn assume(&mut self, condition: Value, depth: u32) {
        let Some(&op) = self.b.f.defining_op(condition).filter(|op| op.operands.len() == 2 && depth < MAX_DEPTH) else {
            return;
        };
        if op.code == AND {
            return op.operands.iter().for_each(|&operand| self.assume(operand, depth + 1));
        }
        let (value, f) = (self.narrowed.resolve(op.operands[0]), &*self.b.f);
        let (Some(limit), sign) = (f.as_constant(op.operands[1]), sign_bit(f.ty(value).bits)) else { return };
        let (least, most) =
            if matches!(op.code, SLT | SLE | SGT | SGE) { (sign, sign - 1) } else { (0, mask(f.ty(value).bits)) };
        let (low, high) = match op.code {
            ULT | SLT => (least, limit.wrapping_sub(1)),
            ULE | SLE => (least, limit),
            UGT | SGT => (limit.wrapping_add(1), most),
            UGE | SGE => (limit, most),
            NE => (limit.wrapping_add(1), limit.wrapping_sub(1)),
            _ => return,
        };
        let is_first = f.body.iter().all(|&block| block == f.entry() || block == self.b.block);
        let is_local = match f.values[value].definition {
            Definition::Op(id) => is_first || f.blocks[self.b.block].ops.iter().rev().any(|&other| other == id),
            _ => is_first || f.blocks[self.b.block].params.contains(&value),
        };
        if is_local {
            let narrow = self.within(value, low, high, true);
            self.narrowed.insert(value, narrow);
        }
    }
}
