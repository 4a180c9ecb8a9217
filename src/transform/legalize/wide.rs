//! The integer primitives on more than 64 bits, as two limbs.

use super::{Lane, Lanes, Legalizer};
use crate::ir::*;
use crate::meaning::Domain;
use crate::spec::OpCode;
use crate::tables::generic::*;

impl Legalizer<'_, '_> {
    pub(super) fn wide(&mut self, op: OpCode, bits: u8, operands: &[Lane]) -> Lane {
        if bits == 128 || matches!(op, ADD | SUB | MUL | AND | OR | XOR | SELECT | POISON) {
            return self.on_limbs(op, operands);
        }
        let extension = |index: usize| if op == SLT || op == ASHR && index == 0 { SEXT } else { ZEXT };
        let mut operands: Lanes =
            operands.iter().enumerate().map(|(at, &lane)| self.resize(extension(at), lane, bits, 128)).collect();
        let spare = self.constant((128 - bits).into(), 128);
        if op == UMULH {
            operands[0] = self.on_limbs(SHL, &[operands[0], spare]);
        }
        let result = self.on_limbs(op, &operands);
        match op {
            CTLZ => self.on_limbs(SUB, &[result, spare]),
            BSWAP | BITREVERSE => self.on_limbs(LSHR, &[result, spare]),
            _ => result,
        }
    }

    fn limb(&mut self, op: OpCode, operands: &[Value]) -> Value {
        self.apply(op, [64, 0], &operands.iter().map(|&operand| operand.into()).collect::<Lanes>()).low
    }

    fn on_limbs(&mut self, op: OpCode, operands: &[Lane]) -> Lane {
        let zero = self.b.f.constant(Type::I64, 0);
        let [a, b] = [0, 1].map(|index| operands.get(index).copied().unwrap_or(zero.into()));
        let (low, high) = match op {
            POISON => (zero, zero),
            AND | OR | XOR => (self.limb(op, &[a.low, b.low]), self.limb(op, &[a.high, b.high])),
            SELECT => (self.b.select(a.low, b.low, operands[2].low), self.b.select(a.low, b.high, operands[2].high)),
            BSWAP | BITREVERSE => (self.limb(op, &[a.high]), self.limb(op, &[a.low])),
            ADD | SUB => {
                let (low, high) = (self.limb(op, &[a.low, b.low]), self.limb(op, &[a.high, b.high]));
                let carry = self.limb(ULT, &if op == ADD { [low, a.low] } else { [a.low, b.low] });
                let carry = self.b.resize(carry, 64, ZEXT);
                (low, self.limb(op, &[high, carry]))
            }
            MUL => {
                let terms = [
                    self.limb(UMULH, &[a.low, b.low]),
                    self.limb(MUL, &[a.low, b.high]),
                    self.limb(MUL, &[a.high, b.low]),
                ];
                let partial = self.limb(ADD, &terms[..2]);
                (self.limb(MUL, &[a.low, b.low]), self.limb(ADD, &[partial, terms[2]]))
            }
            EQ | ULT | SLT => {
                let [highs_equal, by_low] =
                    [self.limb(EQ, &[a.high, b.high]), self.limb(if op == EQ { EQ } else { ULT }, &[a.low, b.low])];
                let by_high = self.limb(op, &[a.high, b.high]);
                return self.b.select(highs_equal, by_low, by_high).into();
            }
            CTPOP => {
                let counts = [self.limb(op, &[a.low]), self.limb(op, &[a.high])];
                (self.limb(ADD, &counts), zero)
            }
            CTLZ => {
                let [in_low, in_high, is_small] =
                    [self.limb(op, &[a.low]), self.limb(op, &[a.high]), self.limb(EQ, &[a.high, zero])];
                let past_high = self.b.with_constant(ADD, in_low, 64);
                (self.b.select(is_small, past_high, in_high), zero)
            }
            SHL | LSHR | ASHR => self.shift(op, a, b.low),
            UMULH => return self.high_product(a, b),
            _ => return self.divide(a, b),
        };
        Lane { low, high }
    }

    fn shift(&mut self, op: OpCode, a: Lane, count: Value) -> (Value, Value) {
        let (within, far) = (self.b.with_constant(AND, count, 63), self.b.with_constant(AND, count, 64));
        let is_near = self.b.compare_constant(EQ, far, 0);
        let funnel = self.limb(if op == SHL { FSHL } else { FSHR }, &[a.high, a.low, count]);
        let moved = self.limb(op, &[if op == SHL { a.low } else { a.high }, within]);
        let fill = if op == ASHR { self.b.with_constant(ASHR, a.high, 63) } else { self.b.f.constant(Type::I64, 0) };
        let (emptied, filled) = (self.b.select(is_near, moved, fill), self.b.select(is_near, funnel, moved));
        if op == SHL { (emptied, filled) } else { (filled, emptied) }
    }

    fn high_product(&mut self, a: Lane, b: Lane) -> Lane {
        let zero = self.b.f.constant(Type::I64, 0);
        let widen = |low: Value| Lane { low, high: zero };
        let mut multiply_add = |x: Value, y: Value, addend: Value| {
            let product = self.on_limbs(MUL, &[widen(x), widen(y)]);
            self.on_limbs(ADD, &[product, widen(addend)])
        };
        let lowest = multiply_add(a.low, b.low, zero);
        let first = multiply_add(a.high, b.low, lowest.high);
        let second = multiply_add(a.low, b.high, first.low);
        let top = multiply_add(a.high, b.high, first.high);
        self.on_limbs(ADD, &[top, widen(second.high)])
    }

    /// Long division in a loop, a bit at a time: the numerator shifts out at the top as the quotient shifts in.
    fn divide(&mut self, numerator: Lane, divisor: Lane) -> Lane {
        let dwords = |this: &mut Self, lane: Lane| [0, 1, 2, 3].map(|index| this.dword(lane, 128, index));
        let (zero, outer, body) = (self.b.f.int32(0), self.b.block, self.b.f.new_block());
        let first = [&dwords(self, numerator)[..], &[zero; 5]].concat();
        let op = self.b.op(LOOP, &first, &[Type::I32; 4]);
        self.b.f.set_blocks(op, &[body]);

        self.b.block = body;
        let state = [(); 9].map(|()| self.b.f.add_param(body, Type::I32));
        let is_done = self.b.compare_constant(EQ, state[8], 128);
        self.b.break_if(is_done, &state[..4]);

        let (bits, rest, one) =
            (self.lane_from_dwords(&state[..4]), self.lane_from_dwords(&state[4..8]), self.constant(1, 128));
        let overflows = self.b.compare_constant(SLT, rest.high, 0);
        let rest = Lane {
            low: self.limb(FSHL, &[rest.low, bits.high, one.low]),
            high: self.limb(FSHL, &[rest.high, rest.low, one.low]),
        };
        let reaches = self.apply(UGE, [128, 0], &[rest, divisor]).low;
        let fits = self.b.binary(OR, overflows, reaches);
        let (less, digit) = (self.on_limbs(SUB, &[rest, divisor]), self.resize(ZEXT, fits.into(), 1, 128));
        let (rest, shifted) = (self.on_limbs(SELECT, &[fits.into(), less, rest]), self.on_limbs(SHL, &[bits, one]));
        let bits = self.on_limbs(OR, &[shifted, digit]);
        let next = [&dwords(self, bits)[..], &dwords(self, rest), &[self.b.with_constant(ADD, state[8], 1)]].concat();
        self.b.op(CONTINUE, &next, &[]);

        self.b.block = outer;
        self.lane_from_dwords(&Vec::from_iter(self.b.f.ops[op].results.iter()))
    }
}
