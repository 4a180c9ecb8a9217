//! The primitive ops, on concrete values. The generated code calls each by its name in the tables, and masks the result.
//!
//! All are total, and agree with SMT-LIB where an op's `defined` leaves the result open.

use super::{Env, Gathered, Perturbation, signed};
use crate::spec::{OpCode, Rounding, Space, Widths, mask};
use crate::tables::{amdil, generic};
use rustc_apfloat::{Float, Round, ieee};
use std::f64::consts::TAU;

/// Declares `name(a, b) = value`, where `env` and the widths `w` are in scope.
macro_rules! primitives {
    ($env:ident, $w:ident: $($name:ident($($operand:ident),*) = $value:expr;)*) => {$(
        #[inline(always)]
        #[allow(unused_variables, clippy::too_many_arguments, reason = "the rows decide the signatures")]
        pub fn $name($env: &mut Env, $w: Widths, $($operand: u128),*) -> u128 {
            $value
        }
    )*};
}

primitives! { env, w:
    poison() = { env.is_opaque = true; env.garbage };
    add(a, b) = a.wrapping_add(b);
    sub(a, b) = a.wrapping_sub(b);
    mul(a, b) = a.wrapping_mul(b);
    umulh(a, b) = high_product(a, b, w[0]);
    udiv(a, b) = a.checked_div(b).unwrap_or(u128::MAX);
    and(a, b) = a & b;
    or(a, b) = a | b;
    xor(a, b) = a ^ b;
    eq(a, b) = (a == b).into();
    ult(a, b) = (a < b).into();
    slt(a, b) = (signed(a, w[0]) < signed(b, w[0])).into();
    // As a branch it would keep a loop over lanes from being vectorized.
    select(c, a, b) = std::hint::select_unpredictable(c != 0, a, b);
    shl(a, n) = match w[0] {
        _ if n >= w[0].into() => 0,
        ..=32 => ((a as u32) << n).into(),
        33..=64 => ((a as u64) << n).into(),
        _ => a << n,
    };
    lshr(a, n) = match w[0] {
        _ if n >= w[0].into() => 0,
        ..=32 => (a as u32 >> n).into(),
        33..=64 => (a as u64 >> n).into(),
        _ => a >> n,
    };
    ashr(a, n) = match w[0] {
        32 => (a as i32 >> (n as u32).min(31)) as u128,
        64 => (a as i64 >> (n as u64).min(63)) as u128,
        _ => (signed(a, w[0]) >> n.min(u128::from(w[0]) - 1)) as u128,
    };
    zext(a) = a;
    sext(a) = signed(a, w[0]) as u128;
    trunc(a) = a;
    ctlz(a) = if w[0] == 32 { (a as u32).leading_zeros() } else { a.leading_zeros() - spare(w[0]) }.into();
    ctpop(a) = a.count_ones().into();
    bswap(a) = a.swap_bytes() >> spare(w[0]);
    bitreverse(a) = a.reverse_bits() >> spare(w[0]);

    denormal(a) = (a & infinity(w[0]) == 0 && a & mask(w[0] - 1) != 0).into();
    canonicalize(a) = env.round(env.float(a, w[0]), w[0]);
    // An f64 has more than twice the digits of an f32, so rounding these twice is the same as rounding them once.
    fadd(a, b) = env.round(env.float(a, w[0]) + env.float(b, w[0]), w[0]);
    fmul(a, b) = env.round(env.float(a, w[0]) * env.float(b, w[0]), w[0]);
    fdiv(a, b) = env.round(env.float(a, w[0]) / env.float(b, w[0]), w[0]);
    sqrt(a) = env.round(env.float(a, w[0]).sqrt(), w[0]);
    fma(a, b, c) = env.round(fused(env.float(a, w[0]), env.float(b, w[0]), env.float(c, w[0]), w[0]), w[0]);
    fma_rounded(a, b, c, rounding) = {
        let (operands, rounding) = ([a, b, c].map(|operand| env.flush(operand, w[0])), Rounding::from_bits(rounding as u32));
        let bits = match w[0] {
            16 => fused_in_direction::<ieee::Half>(operands, rounding),
            32 => fused_in_direction::<ieee::Single>(operands, rounding),
            _ => fused_in_direction::<ieee::Double>(operands, rounding),
        };
        canonicalize(env, w, bits)
    };
    trig_preop(a, n) = piece_of_two_over_pi((a >> 52 & 0x7ff) as u32, n as u32 & 31).to_bits().into();
    fma_scaled(a, b, c, n) = if n == 0 && w[0] != 16 { fma(env, w, a, b, c) } else { env.fused_and_scaled([a, b, c], n as i32, w[0]) };
    ldexp(a, n) = match w[0] {
        64 => env.round(libm::ldexp(env.float(a, 64), (n as i32).clamp(-4096, 4096)), 64),
        _ => env.round(env.float(a, w[0]) * power_of_two((n as i32).clamp(-512, 512)), w[0]),
    };
    floor(a) = env.round(env.float(a, w[0]).floor(), w[0]);
    ceil(a) = env.round(env.float(a, w[0]).ceil(), w[0]);
    ftrunc(a) = env.round(env.float(a, w[0]).trunc(), w[0]);
    rint(a) = env.round(env.float(a, w[0]).round_ties_even(), w[0]);
    foeq(a, b) = (env.float(a, w[0]) == env.float(b, w[0])).into();
    folt(a, b) = (env.float(a, w[0]) < env.float(b, w[0])).into();
    fole(a, b) = (env.float(a, w[0]) <= env.float(b, w[0])).into();
    fconvert(a) = env.round(env.float(a, w[0]), w[1]);
    sitofp(a) = env.round(if w[1] == 32 { (signed(a, w[0]) as f32).into() } else { signed(a, w[0]) as f64 }, w[1]);
    uitofp(a) = env.round(if w[1] == 32 { (a as f32).into() } else { a as f64 }, w[1]);
    fptosi(a) = to_small_integer(env.float(a, w[0])).unwrap_or_else(|large| large as i128) as u128;
    fptoui(a) = to_small_integer(env.float(a, w[0])).map_or_else(|large| large as u128, |small| small.max(0) as u128);
    fits_signed(a, like) = (-power_of_two(i32::from(w[1]) - 1)..power_of_two(i32::from(w[1]) - 1)).contains(&env.float(a, w[0]).trunc()).into();
    fits_unsigned(a, like) = (0.0..power_of_two(w[1].into())).contains(&env.float(a, w[0]).trunc()).into();

    exp2(a) = env.within_an_ulp(generic::EXP2, a, w[0]);
    log2(a) = env.within_an_ulp(generic::LOG2, a, w[0]);
    exp(a) = env.within_an_ulp(generic::EXP, a, w[0]);
    log(a) = env.within_an_ulp(generic::LOG, a, w[0]);
    exp10(a) = env.within_an_ulp(generic::EXP10, a, w[0]);
    log10(a) = env.within_an_ulp(generic::LOG10, a, w[0]);
    sin(a) = env.within_an_ulp(generic::SIN, a, w[0]);
    cos(a) = env.within_an_ulp(generic::COS, a, w[0]);
    rcp(a) = env.flushing().within_an_ulp(amdil::RCP, a, 32);
    rsq(a) = env.flushing().within_an_ulp(amdil::RSQ, a, 32);
    root(a) = env.flushing().within_an_ulp(amdil::ROOT, a, 32);
    rcp64(a) = env.to_single_precision(amdil::RCP, a);
    rsq64(a) = env.to_single_precision(amdil::RSQ, a);
    sin_turns(a) = env.within_a_distance(amdil::SIN_TURNS, a);
    cos_turns(a) = env.within_a_distance(amdil::COS_TURNS, a);

    read(space, address) = env.on_machine(space, |machine, space| machine.read(space, address as u64, bytes(w[1])));
    write(space, address, value) = env.on_machine(space, |machine, space| {
        machine.write(space, address as u64, bytes(w[1]), value);
        0
    });
    exchange(space, address, value) = {
        let old = read(env, w, space, address);
        write(env, w, space, address, value);
        old
    };
    texture(how, x, y, z, reference, amount) = {
        env.is_opaque = true;
        env.machine.as_mut().map_or(0, |machine| machine.texture([how, x, y, z, reference, amount].map(|bits| bits as u32)))
    };
    both(first, second) = 0;
    ballot(c) = env.across_lanes(c, 0, |wave| {
        wave.lanes.iter().rfold(0, |mask, lane| mask << 1 | lane.map_or(0, |[holds, _]| u64::from(holds)))
    });
    shuffle(a, lane) = env.across_lanes(a, 0, |wave| wave.lanes[lane as usize % 64].map_or(0, |[value, _]| value.into()));
    send(a, lane) = env.across_lanes(a, lane, |wave| {
        wave.lanes.iter().flatten().rfind(|[_, to]| *to as usize % 64 == wave.own).map_or(0, |&[value, _]| value.into())
    });
    barrier() = env.signal(true, |machine| machine.barrier());
    fence() = env.signal(true, |machine| machine.fence());
    discard_if(c) = env.signal(c != 0, |machine| machine.discard());
}

/// The real function that a float op rounds or approximates, to the precision of an f64.
#[inline(always)]
pub fn exact_value(op: OpCode, operands: &[f64]) -> Option<f64> {
    let &a = operands.first()?;
    Some(match op {
        generic::FDIV => a / operands[1],
        generic::SQRT | amdil::ROOT => a.sqrt(),
        generic::EXP2 => libm::exp2(a),
        generic::LOG2 => libm::log2(a),
        generic::EXP => libm::exp(a),
        generic::LOG => libm::log(a),
        generic::EXP10 => libm::exp10(a),
        generic::LOG10 => libm::log10(a),
        generic::SIN => libm::sin(a),
        generic::COS => libm::cos(a),
        amdil::RCP => a.recip(),
        amdil::RSQ => a.sqrt().recip(),
        amdil::SIN_TURNS => libm::sin(a * TAU),
        amdil::COS_TURNS => libm::cos(a * TAU),
        _ => return None,
    })
}

/// The value of a float of 16, 32 or 64 bits.
#[inline(always)]
pub fn to_f64(bits: u128, width: u8) -> f64 {
    match width {
        16 => from_half(bits as u32).into(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits as u64),
    }
}

/// The conversion to 128 bits is a call.
#[inline(always)]
fn to_small_integer(value: f64) -> Result<i128, f64> {
    if value.abs() < power_of_two(63) { Ok((value as i64).into()) } else { Err(value) }
}

#[inline(always)]
fn fused(a: f64, b: f64, c: f64, bits: u8) -> f64 {
    if bits == 32 { (a as f32).mul_add(b as f32, c as f32).into() } else { a.mul_add(b, c) }
}

fn fused_in_direction<F: Float>(operands: [u128; 3], rounding: Rounding) -> u128 {
    let [a, b, c] = operands.map(F::from_bits);
    let round = [Round::NearestTiesToEven, Round::TowardPositive, Round::TowardNegative, Round::TowardZero];
    a.mul_add_r(b, c, round[rounding as usize]).value.to_bits()
}

/// The hardware holds 1,201 bits. A larger argument skips those whose product with it is a whole number of turns.
fn piece_of_two_over_pi(biased_exponent: u32, piece: u32) -> f64 {
    #[rustfmt::skip]
    const BITS: [u64; 19] = [
        0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
        0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
        0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
        0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000,
    ];
    let first = 53 * piece + biased_exponent.saturating_sub(1077);
    let word = |index: u32| BITS.get(index as usize).map_or(0, |&word| u128::from(word));
    let digits = (word(first / 64) << 64 | word(first / 64 + 1)) << (first % 64) >> (128 - 53);
    libm::ldexp(digits as f64, if biased_exponent >= 1968 { 128 } else { 0 } - 53 - first as i32)
}

#[inline(always)]
fn from_half(bits: u32) -> f32 {
    let (sign, magnitude) = (bits << 16 & 1 << 31, bits & 0x7fff);
    let bias = if magnitude < 0x7c00 { 127 - 15 } else { 255 - 31 };
    let denormal = magnitude as i32 as f32 / (1 << 24) as f32;
    f32::from_bits(sign | if magnitude < 0x400 { denormal.to_bits() } else { (magnitude << 13) + (bias << 23) })
}

/// A sum whose last digit is that of the f16 does the rounding. Its low bits are then the significand.
#[inline(always)]
fn to_half(value: f64) -> u32 {
    let magnitude = if value.abs() < 65536.0 { value.abs() } else { 65536.0 };
    let exponent = if magnitude > power_of_two(-14) { magnitude } else { power_of_two(-14) }.to_bits() >> 52;
    let significand = (magnitude + f64::from_bits((exponent + 42) << 52)).to_bits() as u32;
    ((value.to_bits() >> 48) as u32 & 0x8000) | (((exponent as u32 - (1023 - 14)) << 10) + significand)
}

#[inline(always)]
fn spare(bits: u8) -> u32 {
    128 - u32::from(bits)
}

fn bytes(bits: u8) -> u32 {
    u32::from(bits).div_ceil(8)
}

#[inline(always)]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

#[inline(always)]
fn infinity(bits: u8) -> u128 {
    match bits {
        16 => 0x7c00,
        32 => 0x7f80_0000,
        _ => 0x7ff << 52,
    }
}

#[inline(always)]
fn high_product(a: u128, b: u128, bits: u8) -> u128 {
    if bits <= 32 {
        return ((a as u64 * b as u64) >> bits).into();
    } else if bits <= 64 {
        return (a * b) >> bits;
    }
    let (low, high) = a.carrying_mul(b, 0);
    high << spare(bits) | low.unbounded_shr(bits.into())
}

impl Env<'_> {
    fn across_lanes(&mut self, first: u128, second: u128, result: impl FnOnce(Gathered) -> u64) -> u128 {
        self.is_opaque = true;
        self.machine.as_mut().map_or(0, |machine| result(machine.gather([first as u32, second as u32])).into())
    }

    #[inline(always)]
    fn flush(&self, bits: u128, width: u8) -> u128 {
        if width != 32 {
            return bits;
        }
        let (bits, lost) = (bits as u32, u32::from(self.flushes).wrapping_neg() >> 1);
        (bits & !if bits & infinity(32) as u32 == 0 { lost } else { 0 }).into()
    }

    #[inline(always)]
    pub fn float(&self, bits: u128, width: u8) -> f64 {
        to_f64(self.flush(bits, width), width)
    }

    /// Every NaN becomes the positive quiet one without a payload.
    #[inline(always)]
    pub fn round(&self, value: f64, width: u8) -> u128 {
        match width {
            // Nothing here looks at the f64, so that the compiler can do the arithmetic before it on f32s.
            32 => self.flush(if (value as f32).is_nan() { 0x7fc0_0000 } else { (value as f32).to_bits() }.into(), 32),
            _ if value.is_nan() => (infinity(width) | infinity(width) >> 1) & mask(width - 1),
            16 => to_half(value).into(),
            _ => value.to_bits().into(),
        }
    }

    fn fused_and_scaled(&self, operands: [u128; 3], n: i32, bits: u8) -> u128 {
        let [a, b, c] = operands.map(|operand| self.float(operand, bits));
        let scaled = |sum: f64| self.round(libm::ldexp(sum, n), bits);
        // Rounding to a denormal may meet a tie that the first rounding made. What that one lost breaks it.
        let sum = fused(a, b, c, bits);
        let lost = a.mul_add(b, c - sum);
        let is_tiny = scaled(sum) & infinity(bits) == 0
            || scaled(sum) & mask(bits - 1) == infinity(bits) & !(infinity(bits) << 1);
        let half = libm::ldexp(1.0, if bits == 32 { -150i32 } else { -1075 }.saturating_sub(n));
        let is_tie = is_tiny && (sum / half).abs() % 2.0 == 1.0;
        scaled(if is_tie && lost != 0.0 { sum + half.copysign(lost) } else { sum })
    }

    /// -1, 0 or 1.
    fn direction(&self, operand: u128) -> f64 {
        match self.perturbation {
            Perturbation::None => 0.0,
            Perturbation::Up => 1.0,
            Perturbation::Down => -1.0,
            Perturbation::Seeded(seed) => fastrand::Rng::with_seed(seed ^ operand as u64).i8(-1..=1).into(),
        }
    }

    #[inline(always)]
    fn within_an_ulp(&mut self, op: OpCode, operand: u128, width: u8) -> u128 {
        let exact = exact_value(op, &[self.float(operand, width)]).unwrap_or(f64::NAN);
        match self.perturbation {
            Perturbation::None => self.round(exact, width),
            _ => self.perturbed(exact, operand, width),
        }
    }

    fn perturbed(&self, exact: f64, operand: u128, width: u8) -> u128 {
        let (nearest, direction) = (exact as f32, self.direction(operand));
        let moved = if direction > 0.0 { nearest.next_up() } else { nearest.next_down() };
        // The neighbour is within an ulp unless rounding has already gone that way.
        let may_move = width == 32 && direction != 0.0 && (f64::from(nearest) - exact) * direction <= 0.0;
        self.round(if may_move && nearest.is_normal() && moved.is_normal() { moved.into() } else { exact }, width)
    }

    /// For the instructions that flush denormals in either mode.
    #[inline(always)]
    fn flushing(&self) -> Env<'static> {
        Env { flushes: true, ..self.detached() }
    }

    /// The f64 estimates are good to 2^-23.
    fn to_single_precision(&self, op: OpCode, operand: u128) -> u128 {
        let exact = exact_value(op, &[self.float(operand, 64)]).unwrap_or(f64::NAN);
        let moved = exact * (1.0 + self.direction(operand) / f64::from(1 << 23));
        self.round(if moved.is_finite() { moved } else { exact }, 64)
    }

    fn within_a_distance(&mut self, op: OpCode, operand: u128) -> u128 {
        // 2^-20, less what rounding adds.
        const DISTANCE: f64 = 15.0 / (1 << 24) as f64;
        let exact = exact_value(op, &[self.float(operand, 32)]).unwrap_or(f64::NAN);
        self.round(exact + self.direction(operand) * DISTANCE, 32)
    }

    fn on_machine(&mut self, space: u128, act: impl FnOnce(&mut dyn super::Machine, Space) -> u128) -> u128 {
        self.is_opaque = true;
        match (&mut self.machine, Space::from_number(space)) {
            (Some(machine), Some(space)) => act(*machine, space),
            _ => 0,
        }
    }

    fn signal(&mut self, happens: bool, act: impl FnOnce(&mut dyn super::Machine)) -> u128 {
        self.is_opaque = true;
        if let Some(machine) = self.machine.as_mut().filter(|_| happens) {
            act(*machine);
        }
        0
    }
}
