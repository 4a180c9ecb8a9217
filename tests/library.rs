//! The library, as a program that embeds it sees it.

/// A program of the first release, unchanged.
#[path = "../testdata/compat/v1/Inputs/program.rs"]
mod released;

use amdopt::{Argument, Compiler, Error, Input, Object};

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
fn a_stored_object_is_loaded_and_launched() {
    let (gcn, terascale) =
        (compile("gfx906:xnack-", Input::Llvm(TRIPLE)).unwrap(), compile("cypress", Input::Llvm(TRIPLE)).unwrap());
    for file in [gcn.elf(), gcn.hsaco().unwrap()] {
        let loaded = Object::load(file).unwrap();
        assert_eq!((loaded.kernels(), loaded.hsaco(), run(&loaded, 14)), (gcn.kernels(), gcn.hsaco(), Ok(42)));
    }
    assert_eq!(run(&Object::load(terascale.elf()).unwrap(), 14), Ok(42));
    assert!(matches!(Object::load(&gcn.elf()[..100]), Err(Error::Input(_))));
}

#[test]
fn a_host_keeps_nothing_of_its_rules_and_file_names() {
    let round = |number: u32| {
        let rules =
            format!(r#"(version: 1, rules: [(name: "r{number}", from: "(mul ?x 3)", to: "(add (shl ?x 1) ?x)")])"#);
        let text = format!("generic.kernel @k() {{\n  generic.return loc(\"source-{number}.cl\":1:1)\n}}");
        Compiler::new("gfx900").unwrap().with_rules(&rules).unwrap().compile(Input::Mlir(&text)).unwrap();
    };
    round(0);
    let allocations = allocation_counter::measure(|| (1..20).for_each(round));
    assert!(allocations.count_total > 0);
    assert_eq!(allocations.bytes_current, 0);
}

#[test]
fn a_rule_may_name_more_variables_than_its_pattern_has_operands() {
    let unused = String::from_iter((0..14).map(|index| format!("t{index} = (add ?a{index} ?b{index}) ")));
    let rules =
        format!(r#"(version: 1, rules: [(name: "r", from: "{unused}(mul ?x 3)", to: "(add ?x 1)", role: Simplify)])"#);
    let object = Compiler::new("gfx900").unwrap().with_rules(&rules).unwrap().compile(Input::Llvm(TRIPLE)).unwrap();
    assert_eq!(run(&object, 7).unwrap(), 8);
}

#[cfg(feature = "cli")]
#[test]
fn the_files_of_the_loaders_are_the_commands() {
    let command = |flags: [&str; 3]| {
        std::process::Command::new(env!("CARGO_BIN_EXE_amdopt")).args(flags).output().unwrap().stdout
    };
    let kernels = Input::Llvm(include_str!("../testdata/r600/clover.ll"));
    let object = Compiler::new("cypress").unwrap().compile_for_clover(kernels).unwrap();
    assert_eq!(object.clover().unwrap(), command(["-mcpu=cypress", "-filetype=clover", "testdata/r600/clover.ll"]));
    let shader = Input::Mlir(include_str!("../testdata/shaders/inputs.mlir"));
    let object = Compiler::new("latte").unwrap().compile_for_gx2(&[shader]).unwrap();
    assert_eq!(object.gsh().unwrap(), command(["-mcpu=latte", "-filetype=gsh", "testdata/shaders/inputs.mlir"]));
    assert_eq!(
        Object::load(object.gsh().unwrap()).unwrap().kernels()[0].facts.groups,
        object.kernels()[0].facts.groups
    );
    assert!(matches!(Compiler::new("latte").unwrap().compile_for_gx2(&[shader, shader]), Err(Error::Input(_))));
}

#[test]
fn a_named_file_is_named_in_errors_and_in_faults() {
    let compile =
        |compiler: &Compiler, text: &str| compiler.compile(Input::File { name: "a b.ll", contents: text.as_bytes() });
    for chip in ["gfx900", "cypress"] {
        let compiler = Compiler::new(chip).unwrap().with_line_tables();
        let Err(Error::Input(mistake)) = compile(&compiler, &TRIPLE.replace("mul", "mull")) else { panic!() };
        assert_eq!((mistake.file.as_deref(), mistake.line), (Some("a b.ll"), Some(3)));
        let object = Object::load(compile(&compiler, TRIPLE).unwrap().elf()).unwrap();
        let fault = object.launch("k", &[1], &[1], &mut [Argument::Value(&[0]), Argument::Null]).unwrap_err();
        assert!(fault.to_string().ends_with("a b.ll:2:8"), "{fault}");
    }
}
