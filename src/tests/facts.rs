//! The known-bits analysis is Rust that the prover cannot read, so it is held against the ops' meanings here.

use super::*;
use crate::meaning::{Env, Fact, Facts, Known, evaluate};
use crate::prove::interesting;
use crate::spec::{OpCode, Trait, mask};
use proptest::prelude::*;

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn known_bits_hold(seed: u64) {
        let (mut rng, chip) = (fastrand::Rng::with_seed(seed), find_chip(["cypress", "gfx900"][seed as usize % 2]).unwrap());
        for op in OpCode::all().filter(|op| !op.row().is(Trait::Structural) && !op.row().has_effect() && !op.row().is(Trait::Special)) {
            let row = op.row();
            let widths = [0, 1].map(|index| if index < row.type_variables { rng.choice([1, 8, 32, 32, 64]).unwrap() } else { 0 });
            if row.accepts(widths).is_err() || row.results.is_empty() || row.result_width().resolve(widths) > 64 || row.operands.iter().any(|port| port.width.resolve(widths) > 64) {
                continue;
            }
            let (mut values, mut facts) = (Vec::new(), Vec::new());
            for bits in row.operands.iter().map(|port| port.width.resolve(widths)) {
                let value = interesting(&mut rng, bits, &values);
                let (hidden, exact) = (interesting(&mut rng, bits, &[]) as u64, Known::exactly(value as u64));
                values.push(value);
                facts.push(Fact::from(Known { maybe: exact.maybe | hidden, ones: exact.ones & !hidden, ..exact }));
            }
            let (value, is_specified) = evaluate(&mut Env::new(chip), op, widths, &values);
            let bits = row.result_width().resolve(widths);
            let value = if is_specified { value } else { interesting(&mut rng, bits, &[]) } & mask(bits);
            let (known, float) = (Facts(chip).of_op(op, widths, &facts).known(), f32::from_bits(value as u32));
            prop_assert!(value as u64 & !known.maybe == 0 && known.ones & !value as u64 == 0, "{} {values:x?} {known:x?}", row.name);
            prop_assert!(bits != 32 || !known.is_flushed || !float.is_subnormal(), "{} {values:x?}", row.name);
        }
    }
}
