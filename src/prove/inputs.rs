//! The inputs that rules are tried on: edges, random values, and whole small spaces.

use crate::spec::{Rule, Term, mask, sign_bit};
use fastrand::Rng;
use rayon::prelude::*;
use smallvec::SmallVec;

/// A value for each variable.
pub type Inputs = SmallVec<[u128; 4]>;

pub fn widths(rule: &Rule) -> Vec<u8> {
    rule.steps.iter().filter(|step| matches!(step.term, Term::Input(_))).map(|step| step.width.fixed()).collect()
}

const FLOAT_EDGES: [f32; 12] = [
    0.0,
    1.0,
    0.5,
    2.0,
    3.0,
    10.0,
    f32::MIN_POSITIVE,
    f32::MAX,
    f32::INFINITY,
    f32::NAN,
    2_147_483_648.0,
    4_294_967_296.0,
];

/// Mostly values at which some op changes its behaviour, and those that relate to the `earlier` ones.
pub fn interesting(rng: &mut Rng, bits: u8, earlier: &[u128]) -> u128 {
    let nudge = rng.choice([0, 0, 1, u128::MAX]).unwrap_or(0);
    let sign = if rng.bool() { sign_bit(bits) } else { 0 };
    let value = match (rng.u8(..12), rng.choice(earlier.iter().copied())) {
        (0, _) => nudge,
        (1, _) => rng.u128(..=65),
        (2, _) => (1u128 << rng.u8(..bits)).wrapping_add(nudge),
        (3, _) => rng.u128(..) >> (128 - rng.u8(1..=bits)),
        (4, _) => !(rng.u128(..) >> (128 - rng.u8(1..=bits))),
        (5, _) if bits == 32 => {
            u128::from(FLOAT_EDGES[rng.usize(..FLOAT_EDGES.len())].to_bits()).wrapping_add(nudge) ^ sign
        }
        (6, _) if bits == 32 => rng.u128(0x3a00_0000..0x4400_0000) ^ sign,
        (7, _) if bits == 32 => (rng.u128(..256) << 23).wrapping_add(nudge) ^ sign,
        (5..=7, _) if bits == 16 => (rng.u128(..32) << 10).wrapping_add(nudge) ^ sign,
        (5, _) if bits == 64 => {
            u128::from(f64::from(f32::from_bits(interesting(rng, 32, &[]) as u32)).to_bits()).wrapping_add(nudge)
        }
        (6 | 7, _) if bits == 64 => interesting(rng, 32, &[]) << 32 | interesting(rng, 32, &[]),
        (8, Some(other)) => other.wrapping_add(nudge) ^ if rng.u8(..4) == 0 { sign } else { 0 },
        (9, Some(other)) => (other / interesting(rng, bits, &[]).max(1)).wrapping_add(nudge),
        _ => rng.u128(..),
    };
    value & mask(bits)
}

/// The same ones on every run. The rule's own constants count as edges.
pub fn samples(rule: &Rule, count: usize) -> impl Iterator<Item = Inputs> {
    let literals: Vec<u128> = rule
        .steps
        .iter()
        .filter_map(|step| if let Term::Literal(value) = step.term { Some(value) } else { None })
        .collect();
    let (mut rng, widths) = (Rng::with_seed(1), widths(rule));
    (0..count).map(move |_| {
        let mut inputs = Inputs::new();
        for &bits in &widths {
            let earlier = if rng.u8(..3) == 0 || inputs.is_empty() { &literals[..] } else { &inputs[..] };
            inputs.push(interesting(&mut rng, bits, earlier));
        }
        inputs
    })
}

/// The width of each variable.
pub struct Space(Vec<u8>);

impl Space {
    pub fn of(rule: &Rule) -> Space {
        Space(widths(rule))
    }

    pub fn bits(&self) -> u32 {
        self.0.iter().copied().map(u32::from).sum()
    }

    fn point(&self, mut index: u64) -> Inputs {
        let take = |&bits: &u8| {
            let value = u128::from(index) & mask(bits);
            index = index.unbounded_shr(bits.into());
            value
        };
        self.0.iter().map(take).collect()
    }

    /// Visits every input, in parallel.
    pub fn exhaust<T: Default + Send>(
        &self,
        visit: impl Fn(&mut dyn Iterator<Item = Inputs>) -> T + Sync,
        join: fn(T, T) -> T,
    ) -> T {
        let (all, chunk) = (1u64 << self.bits(), 1 << 16);
        let part = |part: u64| visit(&mut (part * chunk..all.min((part + 1) * chunk)).map(|index| self.point(index)));
        (0..all.div_ceil(chunk)).into_par_iter().map(part).reduce(T::default, join)
    }

    /// Every input with `total` bits shared out among the variables: first their lowest bits, then their highest.
    pub fn narrowed(&self, total: u32) -> impl Iterator<Item = Inputs> {
        let each = (total as usize / self.0.iter().filter(|&&bits| bits > 0).count().max(1)) as u8;
        let small = Space(self.0.iter().map(|&bits| bits.min(each)).collect());
        (0..1 << small.bits()).flat_map(move |index| {
            let low = small.point(index);
            let high = low.iter().zip(&self.0).map(|(value, &bits)| value << bits.saturating_sub(each)).collect();
            [low, high]
        })
    }
}
