//! The primitives in the theories of bit vectors and IEEE floats. A float is kept as its bits.

use super::formula::Formula;
use super::name::Name;
use crate::meaning::Domain;
use crate::spec::{OpCode, Trait, Widths, mask};
use crate::tables::generic::*;

/// The bits of the exponent, and of the significand with its hidden bit.
pub fn format_of(bits: u8) -> (u8, u8) {
    match bits {
        16 => (5, 11),
        32 => (8, 24),
        _ => (11, 53),
    }
}

fn to_fp(bits: u8) -> String {
    format!("(_ to_fp {} {})", format_of(bits).0, format_of(bits).1)
}

fn bit(condition: String) -> String {
    format!("(ite {condition} #b1 #b0)")
}

impl Formula {
    fn flushed(&self, value: Name) -> String {
        match self.flushes && value.bits == 32 {
            true => format!("(ite (= ((_ extract 30 23) {value}) #x00) (bvand {value} #x80000000) {value})"),
            false => value.to_string(),
        }
    }

    fn float(&self, value: Name) -> String {
        format!("({} {})", to_fp(value.bits), self.flushed(value))
    }

    fn bits_of(&mut self, float: String, bits: u8) -> String {
        let nan = mask(format_of(bits).0 + 1) << (format_of(bits).1 - 2);
        let value = self.term(
            format!("(let ((r {float})) (ite (fp.isNaN r) (_ bv{nan} {bits}) (fp.to_ieee_bv r)))"),
            bits,
            None,
        );
        self.flushed(value)
    }

    /// Nothing for an op that is no primitive.
    pub(super) fn in_bit_vectors(&mut self, op: OpCode, widths: Widths, operands: &[Name]) -> Option<String> {
        let (&a, [w, to]) = (operands.first().filter(|_| op.row().is(Trait::Primitive))?, widths);
        let (b, c) = (operands.get(1).copied().unwrap_or(a), operands.get(2).copied().unwrap_or(a));
        let binary = |name: &str| format!("({name} {a} {b})");
        let slice = |high: u8, low: u8| format!("((_ extract {high} {low}) {a})");
        let reversed = |step: u8| {
            (0..w / step)
                .map(|at| slice(at * step + step - 1, at * step))
                .reduce(|all, one| format!("(concat {all} {one})"))
        };
        Some(match op {
            ADD => binary("bvadd"),
            SUB => binary("bvsub"),
            MUL => binary("bvmul"),
            UDIV => binary("bvudiv"),
            AND => binary("bvand"),
            OR => binary("bvor"),
            XOR => binary("bvxor"),
            SHL => binary("bvshl"),
            LSHR => binary("bvlshr"),
            ASHR => binary("bvashr"),
            EQ => bit(binary("=")),
            ULT => bit(binary("bvult")),
            SLT => bit(binary("bvslt")),
            UMULH => format!(
                "((_ extract {} {w}) (bvmul ((_ zero_extend {w}) {a}) ((_ zero_extend {w}) {b})))",
                2 * u32::from(w) - 1
            ),
            SELECT => format!("(ite (= {a} #b1) {b} {c})"),
            ZEXT => format!("((_ zero_extend {}) {a})", to - w),
            SEXT => format!("((_ sign_extend {}) {a})", to - w),
            TRUNC => slice(to - 1, 0),
            CTLZ => (0..w).fold(format!("(_ bv{w} {w})"), |rest, at| {
                format!("(ite (= {} #b1) (_ bv{} {w}) {rest})", slice(at, at), w - 1 - at)
            }),
            CTPOP => (0..w).fold(format!("(_ bv0 {w})"), |sum, at| {
                format!("(bvadd {sum} ((_ zero_extend {}) {}))", w - 1, slice(at, at))
            }),
            BSWAP => reversed(8).filter(|_| w % 8 == 0)?,
            BITREVERSE => reversed(1)?,
            _ => return self.in_floats(op, widths, [a, b, c]),
        })
    }

    fn in_floats(&mut self, op: OpCode, widths: Widths, [first, second, third]: [Name; 3]) -> Option<String> {
        let ([a, b, c], [w, to]) = ([first, second, third].map(|operand| self.float(operand)), widths);
        // A bound that is too large for an f32 becomes its infinity, which is right. In an f16 it would not be.
        let fits = |least: f64, limit: f64| {
            let wide = to_fp(w.max(32));
            let [least, limit] =
                [least, limit].map(|bound| format!("({wide} RNE ({} (_ bv{} 64)))", to_fp(64), bound.to_bits()));
            let value = if w == 16 { format!("({wide} RNE {a})") } else { a.clone() };
            bit(format!("(let ((r (fp.roundToIntegral RTZ {value}))) (and (fp.leq {least} r) (fp.lt r {limit})))"))
        };
        let result = match op {
            DENORMAL => return Some(bit(format!("(fp.isSubnormal ({} {first}))", to_fp(w)))),
            FOEQ => return Some(bit(format!("(fp.eq {a} {b})"))),
            FOLT => return Some(bit(format!("(fp.lt {a} {b})"))),
            FOLE => return Some(bit(format!("(fp.leq {a} {b})"))),
            FPTOSI => return Some(format!("((_ fp.to_sbv {to}) RTZ {a})")),
            FPTOUI => return Some(format!("((_ fp.to_ubv {to}) RTZ {a})")),
            FITS_SIGNED => return Some(fits(-(2f64.powi(i32::from(to) - 1)), 2f64.powi(i32::from(to) - 1))),
            FITS_UNSIGNED => return Some(fits(0.0, 2f64.powi(to.into()))),
            CANONICALIZE => a,
            FADD => format!("(fp.add RNE {a} {b})"),
            FMUL => format!("(fp.mul RNE {a} {b})"),
            FDIV => format!("(fp.div RNE {a} {b})"),
            FMA => format!("(fp.fma RNE {a} {b} {c})"),
            SQRT => format!("(fp.sqrt RNE {a})"),
            FLOOR => format!("(fp.roundToIntegral RTN {a})"),
            CEIL => format!("(fp.roundToIntegral RTP {a})"),
            FTRUNC => format!("(fp.roundToIntegral RTZ {a})"),
            RINT => format!("(fp.roundToIntegral RNE {a})"),
            FCONVERT => format!("({} RNE {a})", to_fp(to)),
            SITOFP => format!("({} RNE {first})", to_fp(to)),
            UITOFP => format!("((_ to_fp_unsigned {} {}) RNE {first})", format_of(to).0, format_of(to).1),
            // The exact product has the digits of an f32, and any exponent within 400 of one.
            LDEXP if w == 32 => {
                let [low, high] = [-400i32, 400].map(|bound| self.constant((bound as u32).into(), 32));
                let above = self.apply(SMAX, [32, 0], &[second, low]);
                let n = self.apply(SMIN, [32, 0], &[above, high]);
                let scale = format!("(fp #b0 (bvadd ((_ extract 10 0) {n}) (_ bv1023 11)) (_ bv0 23))");
                format!("({} RNE (fp.mul RNE ((_ to_fp 11 24) RNE {a}) {scale}))", to_fp(32))
            }
            _ if op.row().is(Trait::Approximate) => {
                let operand = self.apply(CANONICALIZE, [first.bits, 0], &[first]);
                let result = self.opaque(op, widths, &[operand]);
                self.float(result)
            }
            _ => return None,
        };
        Some(self.bits_of(result, op.row().result_width().resolve(widths)))
    }
}
