//! Builds kernels from the left side of a rule, so that `check` has something on which it fires.
//!
//! Each work-item takes its inputs from a row of a table, or each work-group does if they must be uniform. All rows
//! pass the guards and leave the left side specified, and masks make the guards known to the compiler.

use crate::abi::pointer_type;
use crate::error::Loc;
use crate::ir::*;
use crate::meaning::{Bounds, Domain, Facts, Ranges, Unfolding};
use crate::prove::{fails_on, is_exercised_by, samples, widths};
use crate::spec::{Chip, Rule, Space, StepId, Term, mask};
use crate::tables::{feature, generic::*};
use bumpalo::Bump;

const SAMPLES: usize = 20_000;
const KERNELS: usize = 6;
const ROWS: usize = 32;
const ROW_BYTES: u32 = 8;

/// Nothing for a rule with effects or instructions on its left, which only real kernels lead to.
pub fn from_rule<'a>(arena: &'a Bump, rule: &Rule, chip: &Chip) -> Option<Module<'a>> {
    let flushing = Chip { features: chip.features & !feature::DENORMALS, ..*chip };
    let modes = Vec::from_iter([*chip, flushing].into_iter().filter(|chip| rule.applies_to(chip)));
    if modes.is_empty()
        || rule.ops_of(rule.from).iter().any(|(_, op)| op.row().has_effect() || op.row().dialect.is_machine())
    {
        return None;
    }
    let (mut module, all) = (Module::default(), Vec::from_iter(samples(rule, SAMPLES).map(|sample| sample.to_vec())));
    for chip in &modes {
        // An input on which the prover's arithmetic tells the sides apart is the best one to run.
        let mut seeds =
            Vec::from_iter(all.iter().filter(|sample| is_exercised_by(rule, chip, sample)).take(SAMPLES / 10));
        seeds.sort_by_cached_key(|sample| !fails_on(rule, chip, sample));
        for seed in seeds.into_iter().take(KERNELS / modes.len()) {
            let free = free_bits(rule, chip, seed);
            let like_seed = |sample: &Vec<u128>| {
                Vec::from_iter((0..seed.len()).map(|at| sample[at] & free[at] | seed[at] & !free[at]))
            };
            let others = all
                .iter()
                .skip(ROWS * module.functions.len())
                .map(like_seed)
                .filter(|row| is_exercised_by(rule, chip, row));
            let rows = Vec::from_iter([seed.clone()].into_iter().chain(others).take(ROWS));
            let data = Vec::from_iter(
                rows.iter().cycle().take(ROWS).flatten().flat_map(|&value| (value as u64).to_le_bytes()),
            );
            let (index, loc) = (module.functions.len(), Loc::of_file(&format!("<rule {}>", rule.name)));
            let name = arena.alloc_str(&format!("rows_{index}"));
            module.globals.push(Global {
                data,
                ..Global::new(name, Space::Constant, (ROWS * seed.len()) as u32 * ROW_BYTES, 8, loc)
            });
            let mut f = Function::new(arena, arena.alloc_str(&format!("left_{index}")), loc, 64);
            f.mode.flushes_denormals = chip.is_gcn() && !chip.has(feature::DENORMALS);
            kernel(&mut f, rule, chip, index, seed, &free);
            module.functions.push(f);
        }
    }
    Some(module).filter(|module| !module.functions.is_empty())
}

/// For each variable, the bits that may differ from the seed's while the guards are still known to hold.
fn free_bits(rule: &Rule, chip: &Chip, seed: &[u128]) -> Vec<u128> {
    let (widths, mut free, mut ranges) = (widths(rule), vec![0; seed.len()], Ranges(Facts(chip)));
    let mut guards_hold = |free: &[u128]| {
        let masked = |at: usize| {
            let [kept, set] = [free[at], seed[at] & !free[at]].map(|bits| ranges.constant(bits, widths[at]));
            let kept = ranges.apply(AND, [widths[at], 0], &[Bounds::nothing(widths[at]), kept]);
            ranges.apply(OR, [widths[at], 0], &[kept, set])
        };
        let inputs = Vec::from_iter((0..seed.len()).map(masked));
        let mut terms = Unfolding::new(&rule.steps, [0, 0], &inputs);
        rule.guards.iter().all(|&(guard, _)| terms.value(&mut ranges, guard).fact.is_true())
    };
    for bit in 0..64 {
        for at in (0..seed.len()).filter(|&at| rule.variables[at].starts_with('?') && bit < widths[at]) {
            free[at] ^= 1 << bit;
            free[at] ^= u128::from(!guards_hold(&free)) << bit;
        }
    }
    free
}

fn kernel(f: &mut Function, rule: &Rule, chip: &Chip, index: usize, seed: &[u128], free: &[u128]) {
    let (entry, pointer) = (f.entry(), pointer_type(Space::Global, chip.is_gcn()));
    f.param_attrs.push(Attrs(f.arena.alloc_slice_copy(&[(Key::Space, Space::Global as u32)])));
    let output = f.add_param(entry, pointer);
    let mut b = Builder::new(f, entry);
    let table = b.address_of(index as u32, pointer);
    let axis = b.f.int32(0);
    let [local_id, group] = [LOCAL_ID, GROUP_ID].map(|query| b.value(query, &[axis], Type::I32));
    let element = |b: &mut Builder, base: Value, index: Value, bytes: u32| {
        let offset = b.with_constant(MUL, index, bytes.into());
        let offset = b.resize(offset, pointer.bits, ZEXT);
        b.binary(PTRADD, base, offset)
    };

    let is_uniform = rule.is_scalar || rule.on_source.as_ref().is_some_and(|source| !source.uniform.is_empty());
    let row = b.with_constant(AND, if is_uniform { group } else { local_id }, ROWS as u128 - 1);
    let row = element(&mut b, table, row, seed.len() as u32 * ROW_BYTES);
    let mut values = vec![None; rule.steps.len()];
    for (value, step) in values.iter_mut().zip(rule.steps.iter()) {
        let (Term::Input(variable), bits) = (step.term, step.width.fixed()) else { continue };
        let (at, address) = (usize::from(variable), b.offset(row, u32::from(variable) * ROW_BYTES));
        let wide = b.load(address, Space::Constant, ROW_BYTES, Type::int(bits.next_power_of_two().max(32)));
        let loaded = b.resize(wide, bits, ZEXT);
        *value = Some(match free[at] {
            0 => b.f.constant(Type::int(bits), seed[at]),
            all if all == mask(bits) => loaded,
            some => {
                let kept = b.with_constant(AND, loaded, some);
                b.with_constant(OR, kept, seed[at] & !some)
            }
        });
    }
    let flags_at = |step: StepId| {
        let on_root = if step == rule.from { rule.needs.into() } else { 0 };
        Flags::from_bits_truncate(rule.on_source.as_ref().map_or(on_root, |source| source.flags_at(step)).into())
    };
    let mut terms = TermBuilder { b: &mut b, chip };
    let result = terms.step(rule, rule.from, &mut values, &flags_at);
    let result = terms.cast(result, Type::int(terms.b.f.ty(result).bits));
    let (result, first) = (b.resize(result, 64, ZEXT), b.with_constant(SHL, group, 7));
    let id = b.binary(ADD, first, local_id);
    let address = element(&mut b, output, id, 8);
    b.store(address, Space::Global, 8, result);
    b.op(RETURN, &[], &[]);
}
