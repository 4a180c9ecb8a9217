//! The library, as a program that embeds it sees it.

use amdopt::{Argument, Compiler, Error, Input, Level, Object};

const SAXPY: &str = include_str!("saxpy.ll");
const TRIPLE: &str = "define amdgpu_kernel void @k(i8 %unused, ptr addrspace(1) %p) {
  %a = load i32, ptr addrspace(1) %p
  %b = mul i32 %a, 3
  store i32 %b, ptr addrspace(1) %p
  ret void
}";

fn compile(chip: &str, input: Input) -> Result<Object, Error> {
    Compiler::new(chip)?.compile(input)
}

fn run(object: &Object, input: u32) -> Result<u32, Error> {
    let mut bytes = input.to_le_bytes();
    object.launch("k", &[1], &[1], &mut [Argument::Value(&[0]), Argument::Buffer(&mut bytes)])?;
    Ok(u32::from_le_bytes(bytes))
}

#[test]
fn kernels_run_at_every_level_and_say_where_their_arguments_go() {
    for (chip, layout) in [("Cypress", [(36, 1), (40, 4)]), ("tahiti", [(0, 1), (8, 8)])] {
        for level in [Level::O0, Level::O1, Level::O2, Level::O3] {
            let object = Compiler::new(chip).unwrap().with_level(level).compile(Input::Llvm(TRIPLE)).unwrap();
            let kernel = &object.kernels()[0];
            assert_eq!(Vec::from_iter(kernel.parameters.iter().map(|each| (each.offset, each.size))), layout);
            assert_eq!(object.hsaco().is_some(), kernel.facts.scalar_registers.is_some());
            assert_eq!(run(&object, 14), Ok(42));
        }
    }
}

#[test]
fn added_rules_are_applied() {
    let wrong = "\u{feff}(version: 1,\r\n rules: [(name: \"wrong\", from: \"(mul ?x 3)\", to: \"(add ?x 1)\", role: Simplify)])";
    let compiler = Compiler::new("gfx900").unwrap().with_rules(wrong).unwrap();
    assert_eq!(run(&compiler.compile(Input::Llvm(TRIPLE)).unwrap(), 14), Ok(15));
    let Err(Error::Rules(mistake)) = compiler.with_rules(&wrong.replace("add", "ad")) else { panic!() };
    assert_eq!((mistake.line, mistake.message.contains("did you mean 'add'")), (Some(2), true));
}

#[test]
fn each_failure_has_its_kind() {
    assert_eq!(Compiler::new("cypres").unwrap_err().to_string(), "unknown chip 'cypres'; did you mean 'cypress'?");
    for input in [Input::Llvm(""), Input::Mlir("module {"), Input::SpirV(b"junk"), Input::Llvm(SAXPY)] {
        assert!(matches!(compile("gfx900", input), Err(Error::Input(_))), "{input:?}");
    }
    let object = compile("cayman", Input::Llvm(TRIPLE)).unwrap();
    let launches = [
        object.launch("kk", &[1], &[1], &mut []),
        object.launch("k", &[1], &[1], &mut []),
        object.launch("k", &[], &[], &mut [Argument::Value(&[0]), Argument::Buffer(&mut [0; 4])]),
        object.launch("k", &[3], &[2], &mut [Argument::Value(&[0]), Argument::Buffer(&mut [0; 4])]),
        object.launch("k", &[1], &[1], &mut [Argument::Value(&[0; 9]), Argument::Buffer(&mut [0; 4])]),
        object.launch("k", &[1], &[1], &mut [Argument::Value(&[0]), Argument::Null]),
        object.launch("k", &[1], &[1], &mut [Argument::Value(&[0]), Argument::Buffer(&mut [])]),
    ];
    assert!(launches.iter().all(|outcome| matches!(outcome, Err(Error::Launch(_)))), "{launches:#?}");
}

#[test]
fn a_shader_has_a_reflection_and_no_launch() {
    let object = compile("rv770", Input::Mlir(include_str!("../shader.mlir"))).unwrap();
    assert!(object.reflection().unwrap().contains("\"stage\": \"fragment\""));
    assert!(matches!(object.launch(&object.kernels()[0].name, &[1], &[1], &mut []), Err(Error::Launch(_))));
}

#[test]
fn threads_with_small_stacks_share_a_compiler() {
    let compiler = Compiler::new("cypress").unwrap();
    let compile = || compiler.compile(Input::Llvm(SAXPY)).unwrap();
    let objects = std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().stack_size(64 << 10).spawn_scoped(scope, compile).unwrap();
        [(); 4].map(spawn).map(|thread| thread.join().unwrap())
    });
    assert!(objects.iter().all(|object| object.elf() == compile().elf()));
    assert!(objects[0].assembly().unwrap().contains("MULADD_IEEE"));
}
