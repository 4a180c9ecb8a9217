//! Looks for inputs on which a kernel stays in bounds, does something, and has one right result.

use super::run::Signature;
use crate::abi::parameter_shapes;
use crate::ir::{Function, Key, Module};
use crate::prove::interesting;
use crate::sim::{Argument, Conditions, Launch, interpret};
use crate::spec::{Chip, Space};
use fastrand::Rng;

const WANTED: usize = 2;
const BUFFER_DWORDS: usize = 1 << 15;
const LOCAL_BYTES: u32 = 4096;
const SEARCH: Conditions = Conditions { max_steps: 4_000_000, ..Conditions::STRICT };
const RACE: &str = "a data race: the order of work-items matters";
const INTERLEAVINGS: u64 = 8;

/// Fails with the reason why there are none.
pub fn find_launches(
    module: &Module,
    kernel: &Function,
    chip: &Chip,
    seed: u64,
    attempts: usize,
) -> Result<Vec<Trial>, String> {
    let (mut rng, mut trials, mut reason) = (Rng::with_seed(seed), Vec::new(), None);
    let module = &super::execute::with_regions(module);
    for attempt in 0..attempts {
        let launch = launch(kernel, &mut rng, attempt);
        let run = |conditions: Conditions| {
            let mut launch = launch.clone();
            interpret(module, kernel.name, chip, &mut launch, conditions).map(|_| launch.arguments)
        };
        let varies = |expected: &[Argument], conditions| {
            run(conditions).map_or_else(Some, |other| first_difference(expected, &other))
        };
        // The further an input got, the more its reason says.
        let obstacle = match run(SEARCH) {
            Err(fault) => (0, format!("no in-bounds inputs found: {fault}")),
            Ok(expected) if expected == launch.arguments => (1, "it writes nothing on the inputs tried".to_owned()),
            Ok(expected)
                if let Some(sign) = [true, false].into_iter().find_map(|is_reversed| {
                    varies(&expected, Conditions { is_reversed, detects_races: true, ..SEARCH })
                }) =>
            {
                (3, format!("{RACE}: {sign}"))
            }
            Ok(expected) if varies(&expected, Conditions { garbage: !SEARCH.garbage, ..SEARCH }).is_some() => {
                (2, "it stores unspecified values".to_owned())
            }
            Ok(expected) => {
                trials.push(Trial { launch, expected });
                match trials.len() {
                    WANTED => break,
                    _ => continue,
                }
            }
        };
        reason = reason.max(Some(obstacle));
    }
    if trials.is_empty() { Err(reason.unwrap_or_default().1) } else { Ok(trials) }
}

/// A plain access that races with atomics shows only when work-items take short turns, which is too slow for each search.
pub fn find_race_by_turns(module: &Module, kernel: &str, chip: &Chip, trials: &[Trial]) -> Option<String> {
    let module = &super::execute::with_regions(module);
    trials.iter().find_map(|trial| {
        let run = |seed: u64| {
            let mut launch = trial.launch.clone();
            interpret(module, kernel, chip, &mut launch, Conditions { seed, ..SEARCH }).ok().map(|_| launch.arguments)
        };
        let in_turn = run(0)?;
        (1..=INTERLEAVINGS)
            .find_map(|seed| first_difference(&in_turn, &run(seed)?))
            .map(|sign| format!("{RACE}: {sign}"))
    })
}

/// The first attempts have two waves, the second partly filled. Later ones are smaller, and have tamer values.
pub fn launch(kernel: &Function, rng: &mut Rng, attempt: usize) -> Launch {
    let signature = Signature::of(kernel);
    let fits = |size: &[u32; 3]| size[0] * size[1] <= signature.max_group_size.unwrap_or(u32::MAX);
    let sizes = [[72, 1, 1], [8, 2, 1], [4, 1, 1], [1, 1, 1]];
    let local_size = signature.required_size.or(sizes.into_iter().skip(attempt / 4 % 4).find(fits)).unwrap_or([1; 3]);
    let groups = if attempt % 8 < 4 { 2 } else { 1 };
    let (dimensions, global_size) =
        (if local_size[1] > 1 { 2 } else { 1 }, [local_size[0].saturating_mul(groups), local_size[1], local_size[2]]);

    let common = rng.choice([1, 2, 4, 8, 16, 32, 64]).filter(|_| attempt.is_multiple_of(3));
    let shapes = parameter_shapes(kernel);
    let argument = |((&param, attrs), &(size, _)): ((&crate::ir::Value, &crate::ir::Attrs), &(u32, u32))| match (
        attrs.space(),
        kernel.ty(param),
    ) {
        (Some(Space::Local), _) => Argument::Local(LOCAL_BYTES),
        (Some(_), _) => Argument::Buffer(dwords(rng, attempt, BUFFER_DWORDS)),
        _ if attrs.has(Key::BufferSize) => Argument::Value((4 * BUFFER_DWORDS as u32).to_le_bytes().into()),
        // Push constants are mostly sizes and strides, which must agree with each other.
        _ if let (Some(size), Some(common)) =
            (attrs.get(Key::ByValue).filter(|_| kernel.attrs.has(Key::Compute)), common) =>
        {
            Argument::Value((common as u32).to_le_bytes().repeat(size as usize / 4))
        }
        _ if attrs.get(Key::ByValue).is_some() => {
            Argument::Value(dwords(rng, attempt, (size as usize).div_ceil(4))[..size as usize].to_vec())
        }
        (_, ty) => {
            let mut lane = |_| match ty.is_float && ty.bits == 32 {
                true => u128::from((0.25 + 2.0 * rng.f32()).to_bits()),
                false => common.or(rng.choice([0, 1, 1, 2, 3, 4, 8, 16, 64])).unwrap_or(1),
            };
            let lanes = (0..ty.lanes())
                .flat_map(|index| lane(index).to_le_bytes().into_iter().take(ty.scalar().bytes() as usize));
            Argument::Value(lanes.chain(std::iter::repeat(0)).take(size as usize).collect())
        }
    };
    let arguments = kernel.params().iter().zip(&kernel.param_attrs).zip(&shapes).map(argument).collect();
    Launch { dimensions, global_size, local_size, global_offset: [0; 3], arguments, shapes: Some(shapes) }
}

/// In turn: edge values, ordinary floats, small integers, and zeros and ones.
fn dwords(rng: &mut Rng, attempt: usize, count: usize) -> Vec<u8> {
    let dword = |_| match attempt % 4 {
        0 => interesting(rng, 32, &[]) as u32,
        1 => (2.0 * rng.f32() - 0.25).to_bits(),
        2 => rng.u32(..12),
        _ => rng.u32(..2),
    };
    (0..count).map(dword).flat_map(u32::to_le_bytes).collect()
}

/// A launch, and the arguments as it should leave them.
pub struct Trial {
    pub launch: Launch,
    pub expected: Vec<Argument>,
}

pub fn first_difference(expected: &[Argument], actual: &[Argument]) -> Option<String> {
    expected.iter().zip(actual).enumerate().find_map(|(index, pair)| {
        let (Argument::Buffer(expected), Argument::Buffer(actual)) = pair else { return None };
        let mut dwords = expected.as_chunks().0.iter().zip(actual.as_chunks().0).enumerate();
        let (at, (&expected, &actual)) = dwords.find(|(_, (expected, actual))| expected != actual)?;
        let [expected, actual] = [expected, actual].map(u32::from_le_bytes);
        Some(format!("buffer {index}, dword {at}: expected {expected:#x}, actual {actual:#x}"))
    })
}
