//! Breaks good code in one place, and requires the simulator or a checker to name the rule.

use super::{Bump, Result, compiler, read};
use crate::isa::r600::*;
use crate::object::Binary;
use crate::r600::verify;
use crate::sim::{Argument, Conditions, Launch, simulate};
use crate::tables::r600;

/// It has a loop, a branch, LDS, a barrier, an indexed array, a multiply, and a store that is read back.
const KERNEL: &str = "
@shared = addrspace(3) global [4 x i32] undef
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
entry:
  %array = alloca [4 x i32], addrspace(5)
  %id = call i32 @llvm.r600.read.tidig.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %id
  %cell = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  %slot = getelementptr i32, ptr addrspace(5) %array, i32 %id
  store i32 %id, ptr addrspace(3) %cell
  store i32 %n, ptr addrspace(5) %slot
  call void @llvm.r600.group.barrier()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = load i32, ptr addrspace(1) %own
  %b = load i32, ptr addrspace(3) %cell
  %c = load i32, ptr addrspace(5) %slot
  %product = mul i32 %a, %b
  %mixed = call i32 @llvm.fshr.i32(i32 %product, i32 %c, i32 %i)
  store i32 %mixed, ptr addrspace(1) %own
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}";

fn run(chip: &str, damage: impl FnOnce(&mut Program, &mut Resources)) -> Result<Vec<String>, String> {
    let arena = Bump::new();
    let Binary::TeraScale(mut object) =
        compiler(chip).compile(&mut read(&arena, "k.ll", KERNEL).unwrap(), &mut ()).unwrap()
    else {
        panic!()
    };
    let mut program = Program::decode(&object.text, object.chip).unwrap();
    damage(&mut program, &mut object.kernels[0].resources);
    program.lay_out();
    object.text = program.encode(object.chip);
    object.kernels[0].code = 0..object.text.len();
    let arguments = vec![Argument::Buffer(vec![1; 16]), Argument::Value(vec![2, 0, 0, 0])];
    let mut launch = Launch {
        dimensions: 1,
        global_size: [4, 1, 1],
        local_size: [4, 1, 1],
        global_offset: [0; 3],
        arguments,
        shapes: None,
    };
    simulate(&Binary::TeraScale(object), "k", &mut launch, Conditions::STRICT).map(|report| report.warnings)
}

#[track_caller]
fn expect(chip: &str, rule: &str, damage: impl FnOnce(&mut Program, &mut Resources)) {
    let fault = run(chip, damage).unwrap_err();
    assert!(fault.starts_with(&format!("[{rule}]")), "{fault}");
}

fn clauses(program: &mut Program) -> impl Iterator<Item = &mut AluClause> {
    program.cf.iter_mut().filter_map(|cf| if let Cf::Alu(clause) = cf { Some(clause) } else { None })
}

fn flow(program: &mut Program, op: crate::spec::OpCode) -> &mut Flow {
    program
        .cf
        .iter_mut()
        .find_map(|cf| if let Cf::Flow(flow) = cf { Some(flow).filter(|flow| flow.op == op) } else { None })
        .unwrap()
}

fn alu(program: &mut Program, op: crate::spec::OpCode) -> &mut Alu {
    clauses(program)
        .flat_map(|clause| &mut clause.groups)
        .flat_map(|group| &mut group.ops)
        .find(|alu| alu.op == op)
        .unwrap()
}

/// Puts a group at the start of the program.
fn prepend(program: &mut Program, ops: &[Alu]) {
    clauses(program).next().unwrap().groups.insert(0, Group { ops: ops.into(), ..Group::default() });
}

fn op(op: crate::spec::OpCode, channel: u8, sources: &[(u16, u8)]) -> Alu {
    let mut alu = Alu { op, channel, ..Alu::default() };
    alu.sources
        .iter_mut()
        .zip(sources)
        .for_each(|(source, &(select, channel))| *source = Source { select, channel, ..Source::default() });
    alu
}

#[test]
fn undamaged_code_runs() {
    ["cypress", "cedar", "barts", "cayman"]
        .into_iter()
        .for_each(|chip| assert_eq!(run(chip, |_, _| ()), Ok(Vec::new())));
}

#[test]
fn rules_of_a_group() {
    let (kcache, mov) = (select::KCACHE, |channel, source| op(r600::MOV, channel, &[source]));
    let groups: [(&str, &[Alu]); 10] = [
        ("read-ports", &[mov(0, (0, 0)), mov(1, (1, 0))]),
        ("forwarding", &[mov(0, (select::PREVIOUS_VECTOR, 0))]),
        ("slot-order", &[mov(1, (0, 0)), mov(0, (0, 0))]),
        ("vector-only", &[mov(0, (0, 0)), op(r600::BCNT_INT, 0, &[(248, 0)])]),
        ("constant-ports", &[mov(0, (kcache, 0)), mov(1, (kcache, 2)), mov(2, (kcache + 1, 0))]),
        ("trans-constants", &[mov(0, (0, 0)), op(r600::CNDE_INT, 0, &[(248, 0), (249, 0), (250, 0)])]),
        ("kcache-lock", &[mov(0, (kcache + 32, 0))]),
        ("lds-queue", &[mov(0, (select::LDS_QUEUE_POP, 0))]),
        ("clause-temporary", &[mov(0, (127, 3))]),
        ("ends-clause", &[op(r600::GROUP_BARRIER, 0, &[])]),
    ];
    groups.into_iter().for_each(|(rule, ops)| expect("cypress", rule, |program, _| prepend(program, ops)));
    expect("cayman", "replicated", |program, _| prepend(program, &[op(r600::SIN, 0, &[(248, 0)])]));
    expect("cypress", "integer-modifier", |program, _| alu(program, r600::MULLO_INT).sources[0].neg = true);
    expect("cypress", "address-register", |program, _| alu(program, r600::MOVA_INT).op = r600::MOV);
}

#[test]
fn rules_of_control_flow_and_memory() {
    expect("cypress", "missing-wait-ack", |program, _| flow(program, r600::WAIT_ACK).op = r600::CF_NOP);
    expect("cypress", "jump-target", |program, _| flow(program, r600::LOOP_BREAK).address -= 1);
    expect("cypress", "stack-balance", |program, _| flow(program, r600::JUMP).pop_count = 0);
    expect("cypress", "barrier-bit", |program, _| flow(program, r600::TEX).barrier = false);
    expect("cypress", "unaligned-fetch", |program, _| flow(program, r600::TEX).fetches[0].offset = 2);
    expect("cedar", "vertex-cache", |program, _| flow(program, r600::TEX).op = r600::VTX);
    expect("cypress", "stack-overflow", |_, resources| resources.stack_size -= 1);
    expect("cypress", "register-count", |_, resources| resources.registers -= 1);
    expect("cypress", "out-of-bounds", |_, resources| resources.lds_dwords -= 1);
}

#[test]
fn the_checker_finds_two_values_in_one_register() {
    let (arena, compiler) = (Bump::new(), compiler("cypress"));
    let mut module = read(&arena, "k.ll", KERNEL).unwrap();
    compiler.compile(&mut module, &mut ()).unwrap();
    let f = &mut module.functions[0];
    let by = |code| {
        f.values
            .ids()
            .filter(|&value| f.values[value].place.register.is_some())
            .find(|&value| f.is_defined_by(value, code))
    };
    let (fetched, address) = (by(r600::VTX_READ_32).unwrap(), by(r600::LSHR).unwrap());
    f.values[fetched].place = f.values[address].place;
    assert!(verify(f, compiler.chip.unwrap()).unwrap_err().message().contains("does not hold it"));
}
