//! Each of the simulator's fast ways, against the general one.

use super::*;
use crate::meaning::{Env, Perturbation, Row, evaluate, lane_function};
use crate::object::Binary;
use crate::prove::interesting;
use crate::sim::{Argument, Conditions, Launch, simulate};
use crate::spec::{Form, MAX_OPERANDS, OpCode, mask};
use crate::tables::generic;
use fastrand::Rng;

const CHIPS: [&str; 6] = ["cypress", "cayman", "tahiti", "hawaii", "gfx803", "gfx906"];

#[test]
fn a_lane_function_gives_what_its_op_does_in_each_lane() {
    let mut rng = Rng::with_seed(1);
    for (op, function) in OpCode::all().filter_map(|op| Some((op, lane_function(op)?))) {
        for round in 0..8 {
            let perturbation = if round < 6 { Perturbation::None } else { Perturbation::Seeded(round) };
            let mut env = Env { flushes: round % 2 == 0, perturbation, ..Env::new(find_chip("cypress").unwrap()) };
            let (mut sources, mut expected) = ([[0; 64]; MAX_OPERANDS], Vec::new());
            for lane in 0..rng.usize(1..=64) {
                let (mut operands, mut rows) = (Vec::new(), sources.iter_mut());
                for bits in op.row().operands.iter().map(|port| port.width.fixed()) {
                    let value = interesting(&mut rng, bits, &operands);
                    (0..bits).step_by(32).zip(&mut rows).for_each(|(shift, row)| row[lane] = (value >> shift) as u32);
                    operands.push(value);
                }
                let (value, is_specified) = evaluate(&mut env, op, [0, 0], &operands);
                expected.push(if is_specified || op.row().form == Form::Slots { value } else { env.garbage });
            }
            let (mut results, bits): ([Row; 4], _) = ([[0; 64]; 4], op.row().result_width().fixed());
            function(&env, &sources.each_ref(), &mut results, expected.len());
            for (lane, expected) in expected.into_iter().enumerate() {
                let actual = results.iter().rfold(0, |all, row| all << 32 | u128::from(row[lane]));
                assert_eq!(actual, expected & mask(bits.next_multiple_of(32)), "{}", op.row().name);
            }
        }
    }
}

#[test]
fn the_primitives_that_avoid_the_library_agree_with_it() {
    let (mut rng, mut env) = (Rng::with_seed(1), Env { flushes: false, ..Env::new(find_chip("gfx900").unwrap()) });
    for round in 0..200_000 {
        let (bits, to) = ([16, 32, 64][round % 3], rng.choice([1, 8, 32, 64, 128]).unwrap());
        let operands = [interesting(&mut rng, bits, &[]), (rng.i32(..) >> rng.u8(..32)) as u32 as u128];
        let a = env.float(operands[0], bits);
        for (op, expected) in [
            (generic::LDEXP, env.round(libm::ldexp(a, (operands[1] as i32).clamp(-4096, 4096)), bits)),
            (generic::FPTOSI, a as i128 as u128 & mask(to)),
            (generic::FPTOUI, a as u128 & mask(to)),
        ] {
            assert_eq!(evaluate(&mut env, op, [bits, to], &operands).0, expected, "{} {operands:x?}", op.row().name);
        }
    }
}

#[test]
fn each_f16_and_each_tie_between_two_converts_rightly() {
    let env = Env::new(find_chip("gfx900").unwrap());
    for bits in 0..=u16::MAX {
        let (value, expected) = (env.float(bits.into(), 16), half::f16::from_bits(bits).to_f64());
        assert!(value.to_bits() == expected.to_bits() || value.is_nan() && expected.is_nan(), "{bits:#x}");
        if value.is_finite() {
            let tie = value.midpoint(env.float((bits + 1).into(), 16).clamp(-65536.0, 65536.0));
            let around = [value, f64::from_bits(tie.to_bits() - 1), tie, f64::from_bits(tie.to_bits() + 1)];
            assert_eq!(around.map(|value| env.round(value, 16) as u16), [bits, bits, bits + bits % 2, bits + 1]);
        }
    }
}

fn compiled(chip: &str, module: &mut Module) -> Binary {
    let compiler = compiler(chip);
    compiler.run(module, &compiler.default_pipeline(module).unwrap(), &mut ()).unwrap();
    compiler.emit(module).unwrap()
}

/// Says whether the kernel has run without a fault.
fn runs_alike(object: &Binary, kernel: &str, launch: &Launch, conditions: Conditions) -> bool {
    let [fast, general] = [true, false].map(|takes_shortcuts| {
        let mut launch = launch.clone();
        (simulate(object, kernel, &mut launch, Conditions { takes_shortcuts, ..conditions }), launch.arguments)
    });
    assert_eq!(fast.0, general.0, "on {}", object.chip().name);
    assert!(fast.1 == general.1, "the buffers differ on {}", object.chip().name);
    fast.0.is_ok()
}

/// Each work-item has three offsets in `plan`. It takes a value through memory of one space, unless the first is -1.
fn mover(ty: &str, align: u32, base: &str, space: u32, extends: &str) -> String {
    let pointer = format!("ptr addrspace({space})");
    let result = if extends.is_empty() { format!("{ty} %back") } else { "i32 %wide".to_owned() };
    let widen = if extends.is_empty() { String::new() } else { format!("%wide = {extends} {ty} %back to i32") };
    format!(
        "@local = internal addrspace(3) global [1024 x i8] poison, align 16
        define amdgpu_kernel void @k(ptr addrspace(1) %plan, ptr addrspace(1) %global, ptr addrspace(1) %out) {{
          %private = alloca [1024 x i8], align 16, addrspace(5)
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %own = getelementptr <4 x i32>, ptr addrspace(1) %plan, i32 %id
          %offsets = load <4 x i32>, ptr addrspace(1) %own
          %from = extractelement <4 x i32> %offsets, i32 0
          %to = extractelement <4 x i32> %offsets, i32 1
          %again = extractelement <4 x i32> %offsets, i32 2
          %skips = icmp eq i32 %from, -1
          br i1 %skips, label %done, label %move
        move:
          %source = getelementptr i8, ptr addrspace(1) %global, i32 %from
          %value = load {ty}, ptr addrspace(1) %source, align {align}
          %place = getelementptr i8, {pointer} {base}, i32 %to
          store {ty} %value, {pointer} %place, align {align}
          %other = getelementptr i8, {pointer} {base}, i32 %again
          %back = load {ty}, {pointer} %other, align {align}
          {widen}
          %result = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
          store {result}, ptr addrspace(1) %result, align 16
          br label %done
        done:
          ret void
        }}"
    )
}

#[test]
fn whole_waves_move_what_their_lanes_would_and_meet_the_same_faults() {
    let (mut rng, mut runs) = (Rng::with_seed(1), [0; 2]);
    let narrow = [("i8", 1, "zext"), ("i8", 1, "sext"), ("i16", 2, "zext"), ("i16", 2, "sext"), ("i32", 4, "")];
    let wide =
        [("<2 x i32>", 4), ("<2 x i32>", 8), ("<3 x i32>", 16), ("<4 x i32>", 4), ("<4 x i32>", 8), ("<4 x i32>", 16)];
    for (ty, align, extends) in narrow.into_iter().chain(wide.map(|(ty, align)| (ty, align, ""))) {
        for (chip, (base, space)) in
            CHIPS.into_iter().flat_map(|chip| [("%global", 1), ("@local", 3), ("%private", 5)].map(|at| (chip, at)))
        {
            let arena = Bump::new();
            let object = compiled(chip, &mut read_for(&arena, chip, &mover(ty, align, base, space, extends)));
            for _ in 0..24 {
                let (items, skipped) = (rng.choice([1, 13, 64, 100]).unwrap(), rng.choice([0, 0, 5]).unwrap());
                let mut plan = Vec::from_iter((0..4 * items).map(|_| rng.u32(..980) / align * align));
                plan.iter_mut()
                    .step_by(4)
                    .for_each(|from| *from = if rng.u8(..10) < skipped { u32::MAX } else { *from });
                // One lane may be unaligned, at an end, in the slack, or far away.
                let stray =
                    rng.choice([1, 2, 6, 992, 1000, 1008, 1020, 1024, 1 << 20, 1 << 31, -16i32 as u32]).unwrap();
                plan[rng.usize(..4 * items as usize)] = if rng.bool() { stray } else { 0 };
                let plan = plan.into_iter().flat_map(u32::to_le_bytes).collect();
                let buffers = [plan, (0..1000).map(|_| rng.u8(..)).collect(), vec![0; 1600]];
                let (size, arguments) = ([items, 1, 1], buffers.map(Argument::Buffer).into());
                let launch = Launch {
                    dimensions: 1,
                    global_size: size,
                    local_size: size,
                    global_offset: [0; 3],
                    arguments,
                    shapes: None,
                };
                let (seed, is_lenient, allows_overrun) = (rng.u64(..4).saturating_sub(2), rng.bool(), rng.bool());
                let conditions = Conditions { seed, is_lenient, allows_overrun, ..Conditions::STRICT };
                runs[usize::from(runs_alike(&object, "k", &launch, conditions))] += 1;
            }
        }
    }
    assert!(runs.iter().all(|&count| count > 500), "{runs:?} runs with a fault and without");
}

#[test]
fn random_programs_run_alike() {
    let (mut rng, mut passed) = (Rng::with_seed(1), 0);
    for (seed, chip) in (0..120).zip(CHIPS.into_iter().cycle()) {
        let arena = Bump::new();
        let mut module = crate::harness::generate(&arena, seed, find_chip(chip).unwrap());
        let kernel = module.functions.iter().find(|f| f.is_entry_point()).unwrap();
        let (name, launches) =
            (kernel.name, [0, 1, 6].map(|attempt| crate::harness::launch(kernel, &mut rng, attempt)));
        let object = compiled(chip, &mut module);
        passed += launches.iter().filter(|launch| runs_alike(&object, name, launch, Conditions::STRICT)).count();
    }
    assert!(passed > 300, "only {passed} runs were without a fault");
}
