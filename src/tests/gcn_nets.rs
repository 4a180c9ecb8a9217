//! Breaks good GCN code in one place, and requires the simulator or a checker to name the rule.

use super::{Bump, compiler, read};
use crate::gcn::verify;
use crate::ir::Bank;
use crate::isa::gcn::{Field::*, *};
use crate::object::Binary;
use crate::object::hsa::{CodeObject, Setting};
use crate::sim::{Argument, Conditions, Launch, simulate};
use crate::spec::OpCode;
use crate::tables::gcn;

const TRIPLE: &str = "target triple = \"amdgcn-amd-amdhsa\"\n";
/// It has no branch, so instructions can be put in and taken out.
const KERNEL: &str = "
@shared = addrspace(3) global [4 x i32] undef
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
  %array = alloca [16 x i32], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %id
  %cell = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  %slot = getelementptr i32, ptr addrspace(5) %array, i32 %id
  %a = load i32, ptr addrspace(1) %own
  store i32 %n, ptr addrspace(5) %slot
  store i32 %a, ptr addrspace(3) %cell
  call void @llvm.amdgcn.s.barrier()
  %b = load i32, ptr addrspace(3) @shared
  %c = load i32, ptr addrspace(5) %slot
  %sum = add i32 %b, %c
  store i32 %sum, ptr addrspace(1) %own
  ret void
}";

fn compile(chip: &str, text: &str) -> CodeObject {
    match compiler(chip).compile(&mut read(&Bump::new(), "k.ll", &format!("{TRIPLE}{text}")).unwrap(), &mut ()).unwrap()
    {
        Binary::Gcn(object) => object,
        Binary::TeraScale(_) => panic!("{chip} is no GCN chip"),
    }
}

fn launch(object: CodeObject, n: u8) -> Result<Vec<u8>, String> {
    let arguments = vec![Argument::Buffer(vec![1; 16]), Argument::Value(vec![n, 0, 0, 0])];
    let mut launch = Launch {
        dimensions: 1,
        global_size: [4, 1, 1],
        local_size: [4, 1, 1],
        global_offset: [0; 3],
        arguments,
        shapes: None,
    };
    simulate(&Binary::Gcn(object), "k", &mut launch, Conditions::STRICT)?;
    let Argument::Buffer(bytes) = launch.arguments.remove(0) else { unreachable!() };
    Ok(bytes)
}

fn damaged(chip: &str, damage: impl FnOnce(&mut Vec<Instruction>)) -> CodeObject {
    let mut object = compile(chip, KERNEL);
    let mut instructions = Program::decode(&object.text, object.chip).unwrap().instructions;
    damage(&mut instructions);
    object.text.clear();
    Program::new(instructions, object.chip).encode(object.chip, &mut object.text);
    object.kernels[0].descriptor.set(Setting::VgprBlocks, 3);
    object
}

#[track_caller]
fn expect(rule: &str, object: CodeObject) {
    let fault = launch(object, 2).unwrap_err();
    assert!(fault.starts_with(&format!("[{rule}]")), "{fault}");
}

fn before_the_end(chip: &str, extra: &[Instruction]) -> CodeObject {
    damaged(chip, |code| _ = code.splice(code.len() - 1..code.len() - 1, extra.iter().copied()))
}

fn vector(op: OpCode, encoding: Encoding, dst: u16, sources: &[u16]) -> Instruction {
    SOURCES
        .into_iter()
        .zip(sources)
        .fold(Instruction::new(op, encoding).with(Dst, dst), |all, (field, &source)| all.with(field, source))
}

const V: u16 = FIRST_VGPR + 10;

#[test]
fn undamaged_code_runs() {
    for chip in ["tahiti", "hawaii", "gfx803", "gfx900"] {
        assert_eq!(launch(damaged(chip, |_| ()), 2), Ok([3, 1, 1, 1].repeat(4)));
    }
}

#[test]
fn each_wait_is_needed() {
    for chip in ["tahiti", "gfx803", "gfx900"] {
        let code =
            Program::decode(&compile(chip, KERNEL).text, crate::tables::find_chip(chip).unwrap()).unwrap().instructions;
        let waits = Vec::from_iter((0..code.len()).filter(|&index| code[index].op == gcn::S_WAITCNT));
        assert!(waits.len() >= 3);
        for index in waits {
            let object = damaged(chip, |code| code[index] = Instruction::scalar(gcn::S_NOP));
            assert_eq!(
                check_waits(&Program::decode(&object.text, object.chip).unwrap(), object.chip).unwrap_err().rule,
                "waitcnt"
            );
            expect("waitcnt", object);
        }
    }
}

#[test]
fn hazards() {
    let read_lane = vector(gcn::V_READFIRSTLANE_B32, Encoding::Vop1, 0, &[V]);
    let store = Instruction::new(gcn::STORE_DWORDX4, Encoding::Mubuf).with(Data0, V).with(ScalarOffset, ZERO);
    let load = Instruction::new(gcn::LOAD_DWORD, Encoding::Mubuf).with(Data0, V).with(ScalarOffset, ZERO);
    let set_mode = Instruction::scalar(gcn::S_SETREG_IMM32_B32).with(Offset, 0x901u32);
    let set_m0 = Instruction::scalar(gcn::S_MOV_B32).with(Dst, M0).with(Src0, ZERO);
    let compare = vector(gcn::V_CMP_EQ_U32, Encoding::Vopc, 0, &[V, V]);
    let pairs = [
        ("gfx803", "sgpr-to-memory", read_lane, store),
        ("tahiti", "early-sgpr-to-memory", read_lane, store),
        (
            "tahiti",
            "sgpr-to-scalar-load",
            read_lane,
            Instruction::scalar(gcn::S_LOAD_DWORD).with(Dst, 4u16).with(IsImmediate, true),
        ),
        ("gfx900", "sgpr-to-lane", read_lane, vector(gcn::V_READLANE_B32, Encoding::Vop3, 4, &[V, 0])),
        ("gfx900", "vcc-to-div-fmas", compare, vector(gcn::V_DIV_FMAS_F32, Encoding::Vop3, V, &[V; 3])),
        ("gfx900", "zero-flag-as-data", compare, vector(gcn::V_MOV_B32, Encoding::Vop1, V, &[VCCZ])),
        ("hawaii", "store-data", store, vector(gcn::V_MOV_B32, Encoding::Vop1, V + 3, &[ZERO])),
        ("gfx803", "setreg", set_mode, set_mode),
        ("gfx803", "m0", set_m0, Instruction::scalar(gcn::S_SENDMSG)),
        ("gfx900", "xnack-replay", load.with(Data0, V + 1), load.with(Offen, true).with(Address, V)),
    ];
    for (chip, rule, first, second) in pairs {
        let nop = Instruction::scalar(gcn::S_NOP).with(Offset, 4u32);
        expect(rule, before_the_end(chip, &[nop, first, second]));
        let apart = before_the_end(chip, &[nop, first, nop, second]);
        assert!(check(&Program::decode(&apart.text, apart.chip).unwrap(), apart.chip).is_empty(), "{rule}");
    }
}

#[test]
fn rules_of_one_instruction() {
    expect("constant-bus", before_the_end("gfx900", &[vector(gcn::V_ADD_F32, Encoding::Vop3, V, &[0, 1])]));
    expect("constant-bus", before_the_end("gfx900", &[vector(gcn::V_CNDMASK_B32, Encoding::Vop2, V, &[0, V])]));
    expect("literal", before_the_end("gfx900", &[vector(gcn::V_ADD_F32, Encoding::Vop3, V, &[LITERAL, V])]));
    expect("operand", before_the_end("tahiti", &[vector(gcn::V_MOV_B32, Encoding::Vop1, V, &[248])]));
    expect(
        "sgpr-alignment",
        before_the_end("gfx900", &[Instruction::scalar(gcn::S_MOV_B64).with(Dst, 5u16).with(Src0, ZERO)]),
    );
    expect("register-count", before_the_end("gfx900", &[vector(gcn::V_MOV_B32, Encoding::Vop1, V + 20, &[ZERO])]));
    expect(
        "register-count",
        before_the_end("gfx900", &[Instruction::scalar(gcn::S_MOV_B32).with(Dst, 60u16).with(Src0, ZERO)]),
    );
}

#[test]
fn state_that_must_be_set_up() {
    expect(
        "lds-m0",
        damaged("gfx803", |code| code.retain(|instruction| instruction.result() != Some(Operand::new(M0, 1)))),
    );
    expect("scratch", damaged("gfx900", |code| _ = code.drain(..2)));
    let half = Instruction::scalar(gcn::S_MOV_B32).with(Dst, VCC).with(Src0, ZERO);
    expect("vccz", before_the_end("gfx900", &[half, Instruction::scalar(gcn::S_CBRANCH_VCCZ)]));
    let no_lanes = Instruction::scalar(gcn::S_MOV_B64).with(Dst, EXEC).with(Src0, ZERO);
    expect("empty-exec", before_the_end("gfx900", &[no_lanes, Instruction::scalar(gcn::S_BARRIER)]));
}

#[test]
fn a_register_that_two_live_values_share() {
    for bank in [Bank::Scalar, Bank::Vector] {
        let (arena, compiler) = (Bump::new(), compiler("gfx900"));
        let with_two_scalars = KERNEL.replace("store i32 %n,", "%square = mul i32 %n, %n\nstore i32 %square,");
        let mut module = read(&arena, "k.ll", &format!("{TRIPLE}{with_two_scalars}")).unwrap();
        super::run_passes(&compiler, &mut module, "gcn");
        let f = &mut module.functions[0];
        let instructions = f.all_ops().into_iter().map(|op| f.ops[op]).filter(|op| op.code.row().form.is_encoded());
        let results = Vec::from_iter(instructions.filter(|op| op.results.len() == 1).flat_map(|op| op.results.iter()));
        for value in results.into_iter().filter(|&value| f.values[value].place.bank == Some(bank)).collect::<Vec<_>>() {
            f.values[value].place.register = Some(if bank == Bank::Scalar { 4 } else { 1 });
        }
        let error = verify(f, compiler.chip.unwrap()).unwrap_err();
        assert!(error.message().contains("no longer in its register"), "{error}");
    }
}

/// The loop's body is more than twice as long as a branch reaches, and the `if` around it longer still.
#[test]
fn long_branches() {
    const STEPS: u32 = 18_000;
    let step = |at: u32| format!("%m{at} = mul i32 %x{at}, %x{at}\n%x{} = xor i32 %m{at}, {}\n", at + 1, 1000 + at);
    let text = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {{
        entry:\n%id = call i32 @llvm.amdgcn.workitem.id.x()\n%skips = icmp eq i32 %n, 0\nbr i1 %skips, label %exit, label %loop
        loop:\n%x0 = phi i32 [ %id, %entry ], [ %x{STEPS}, %loop ]\n%i = phi i32 [ 1, %entry ], [ %next, %loop ]\n{}
        %own = getelementptr i32, ptr addrspace(1) %p, i32 %id\nstore i32 %x{STEPS}, ptr addrspace(1) %own
        %next = add i32 %i, 1\n%done = icmp eq i32 %i, %n\nbr i1 %done, label %exit, label %loop\nexit:\nret void\n}}",
        String::from_iter((0..STEPS).map(step))
    );
    let object = compile("gfx803", &text);
    assert!(object.text.len() > 2 << 17);
    let expected = (0..4u32).map(|id| (0..STEPS).chain(0..STEPS).fold(id, |x, at| x.wrapping_mul(x) ^ (1000 + at)));
    assert_eq!(launch(object.clone(), 2), Ok(expected.flat_map(u32::to_le_bytes).collect()));
    assert_eq!(launch(object, 0), Ok(vec![1; 16]));
}

#[test]
fn lanes_have_hazards() {
    let assembler = Assembler::new(crate::tables::find_chip("gfx900").unwrap());
    for (rule, first, states, second) in [
        ("vgpr-to-dpp", "v_mov_b32 v9, 0", 2, "v_mov_b32 v10, v9 row_shr:1"),
        ("exec-to-dpp", "v_cmpx_eq_u32 vcc, v0, v0", 5, "v_mov_b32 v10, v9 row_shr:1"),
        ("sgpr-to-lane", "v_readfirstlane_b32 s2, v0", 4, "v_readlane_b32 s3, v0, s2"),
    ] {
        let apart = |states: u32| {
            let lines = [first, &format!("s_nop {}", states - 1), second].map(|line| assembler.parse(line).unwrap());
            before_the_end("gfx900", &lines)
        };
        expect(rule, apart(states - 1));
        launch(apart(states), 2).unwrap();
    }
}
