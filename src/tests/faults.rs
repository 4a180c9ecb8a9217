//! What happens on a fault of our own, and on input that has been cut off or is no input at all.

use super::*;
use crate::error::Cause;
use crate::pipeline::{Reproducer, catch_fault};
use crate::syntax::{PrintOptions, print};
use crate::tables::generic;

const KERNEL: &str = include_str!("../../testdata/examples/saxpy.ll");

#[test]
fn a_panic_names_its_pass_and_leaves_the_ir_before_it() {
    let (arena, compiler) = (Bump::new(), Compiler { verifies: false, ..compiler("cypress") });
    let mut module = read(&arena, "k.ll", KERNEL).unwrap();
    let pipeline = compiler.default_pipeline(&module).unwrap();
    assert!(Reproducer::find(&compiler, module.clone(), &pipeline).is_none());

    // No reader lets a store without a value through.
    let f = &mut module.functions[0];
    let store = f.all_ops().into_iter().find(|&op| f.ops[op].code == generic::STORE).unwrap();
    f.set_operands(store, &f.ops[store].operands[..1]);
    let error = catch_fault(|| compiler.compile(&mut module.clone(), &mut ())).err().unwrap();
    assert_eq!(error.cause(), Cause::Fault);
    let found = Reproducer::find(&compiler, module, &pipeline).unwrap();
    assert_eq!(found.pass, "legalize");
    assert!(found.ir.contains("generic.store") && found.ir.contains("stage = structured"), "{}", found.ir);
}

#[test]
fn a_module_cut_off_inside_a_function_has_a_located_error() {
    let arena = Bump::new();
    let llvm = include_str!("../../testdata/gcn/control.ll");
    let ours = print(&read(&arena, "k.ll", KERNEL).unwrap(), PrintOptions::default());
    for (path, text, opening, closing) in
        [("k.ll", llvm, "\ndefine", "\n}"), ("k.mlir", &ours, "generic.kernel", "\n  }")]
    {
        for (start, _) in text.match_indices(opening) {
            for end in start + 2..start + text[start..].find(closing).unwrap() + closing.len() {
                let error = read(&Bump::new(), path, &text[..end]).err().unwrap_or_else(|| panic!("{}", &text[..end]));
                assert!(error.loc().line > 0, "{error}");
            }
        }
    }
}

#[test]
fn spirv_that_its_parser_would_trust() {
    let refusal = |instruction: &[u32]| {
        let words = [0x0723_0203, 0x10000, 0, 9, 0].iter().chain(instruction);
        let source =
            Source { binary: Some(words.flat_map(|word| word.to_le_bytes()).collect()), ..Source::new("s.spv", "") };
        import::read(&Bump::new(), &source, None, &FrontEnds::default()).err().unwrap().to_string()
    };
    assert_eq!(refusal(&[200 << 16 | 10, 0x6161_6161]), "s.spv: error: this SPIR-V ends inside an instruction");
    // An OpConstant inside an OpSpecConstantOp.
    assert_eq!(refusal(&[5 << 16 | 52, 1, 2, 43, 0]), "s.spv: error: this SPIR-V has no entry point");
}

#[test]
fn the_fuzz_targets_take_each_others_input() {
    use crate::fuzz::*;
    let object = compiler("gfx900")
        .compile(&mut read(&Bump::new(), "k.ll", "define amdgpu_kernel void @k() { ret void }").unwrap(), &mut ());
    let elf = object.unwrap().to_relocatable().unwrap();
    for bytes in
        [KERNEL.as_bytes(), include_bytes!("../../rewrites/combine.ron"), &elf, &elf[..99], b"\x03\x02\x23\x07"]
    {
        [ir_text, llvm_ir, terms, piglit_header, spirv, assembly, crate::fuzz::object]
            .into_iter()
            .for_each(|target| target(bytes));
    }
}
