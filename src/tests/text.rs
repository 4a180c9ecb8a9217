//! The readers and the printer.

use super::*;
use crate::error::FileId;
use crate::harness::generate;
use crate::object::r600;
use crate::pipeline::Observer;
use crate::sim::{Argument, Conditions, Launch, interpret, simulate};
use crate::spec::Pass;
use crate::syntax::{PrintOptions, print};
use proptest::prelude::*;

const LLVM: &str = include_str!("../../testdata/r600/memory.ll");

const LLVM_FOR_GCN: &str = include_str!("../../testdata/gcn/control.ll");

const SAXPY: &str = "
define amdgpu_kernel void @saxpy(ptr addrspace(1) %x, ptr addrspace(1) %y, float %a, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %work, label %done
work:
  %px = getelementptr float, ptr addrspace(1) %x, i32 %i
  %py = getelementptr float, ptr addrspace(1) %y, i32 %i
  %vx = load float, ptr addrspace(1) %px
  %vy = load float, ptr addrspace(1) %py
  %product = fmul float %a, %vx
  %sum = fadd float %product, %vy
  store float %sum, ptr addrspace(1) %py
  br label %done
done:
  ret void
}";

struct Texts(Vec<String>);

impl Observer<'_> for Texts {
    fn after_pass(&mut self, _: &Pass, module: &Module) {
        self.0.push(print(module, PrintOptions { locations: true, generic_form: false }));
    }
}

fn compile(chip: &str, path: &str, text: &str) -> Result<Vec<u8>> {
    Ok(compiler(chip).compile(&mut read(&Bump::new(), path, text)?, &mut ())?.to_relocatable().unwrap())
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn what_a_pass_prints_parses_back_and_compiles_on(seed: u64) {
        let (arena, mut texts) = (Bump::new(), Texts(Vec::new()));
        let chip = ["cypress", "gfx900"][seed as usize % 2];
        let first = print(&generate(&arena, seed, find_chip(chip).unwrap()), PrintOptions::default());
        Compiler { max_registers: 16, ..compiler(chip) }.compile(&mut read(&arena, "random.mlir", &first).unwrap(), &mut texts).unwrap();
        for text in texts.0 {
            prop_assert_eq!(&print(&read(&arena, "again.mlir", &text).unwrap(), PrintOptions { locations: true, generic_form: false }), &text);
            let generic = print(&read(&arena, "again.mlir", &text).unwrap(), PrintOptions { locations: true, generic_form: true });
            prop_assert_eq!(compile(chip, "again.mlir", &text).unwrap(), compile(chip, "generic.mlir", &generic).unwrap());
        }
    }

    #[test]
    fn assembly_gives_the_object_back(seed: u64) {
        let (arena, chip) = (Bump::new(), ["cypress", "cayman"][seed as usize % 2]);
        let compiler = Compiler { max_registers: 8 << (seed / 2 % 4), ..compiler(chip) };
        let binary = compiler.compile(&mut generate(&arena, seed, find_chip(chip).unwrap()), &mut ()).unwrap();
        let again = r600::Object::assemble(&binary.disassemble(seed % 3 == 0).unwrap(), FileId::new("again.s"), None);
        prop_assert_eq!(again.unwrap().to_elf().unwrap(), binary.to_relocatable().unwrap());
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    /// At any stage, a value in another bank or register, or another operand, is refused or does what the IR says.
    #[test]
    fn a_wrong_place_or_operand_is_refused_or_harmless(seed: u64) {
        let (arena, mut rng, mut texts) = (Bump::new(), fastrand::Rng::with_seed(seed), Texts(Vec::new()));
        let chip = ["cypress", "gfx900"][rng.usize(..2)];
        compiler(chip).compile(&mut read_for(&arena, chip, SAXPY), &mut texts).unwrap();
        texts.0.retain(|text| text.contains('<') && !text.contains("gcn.asm"));
        let text = rng.choice(&texts.0).unwrap();
        let kind = regex::Regex::new([r"<[\w.]+>", r"%\d+"][rng.usize(..2)]).unwrap();
        let found = Vec::from_iter(kind.find_iter(text));
        let (place, other) = (rng.choice(&found).unwrap(), rng.choice(&found).unwrap().as_str());
        let other = if other.starts_with('<') && rng.u8(..4) == 0 { "" } else { other };
        let damaged = format!("{}{other}{}", &text[..place.start()], &text[place.end()..]);
        let checked = read(&arena, "damaged.mlir", &damaged).and_then(|module| {
            let compiler = Compiler { verifies: false, ..compiler(chip) };
            let binary = compiler.compile(&mut module.clone(), &mut ())?;
            let buffer = || Argument::Buffer(Vec::from_iter((0..64u8).flat_map(|index| f32::from(index).to_le_bytes())));
            let arguments = vec![buffer(), buffer(), Argument::Value(2f32.to_le_bytes().into()), Argument::Value(8u32.to_le_bytes().into())];
            let launch = Launch { dimensions: 1, global_size: [8, 1, 1], local_size: [4, 1, 1], global_offset: [0; 3], arguments, shapes: None };
            let [mut ours, mut meant] = [launch.clone(), launch];
            let without_races = Conditions { detects_races: true, ..Conditions::STRICT };
            let is_defined = interpret(&module, "saxpy", find_chip(chip).unwrap(), &mut meant, without_races).is_ok();
            Ok(!is_defined || simulate(&binary, "saxpy", &mut ours, Conditions::STRICT).is_ok() && ours.arguments == meant.arguments)
        });
        prop_assert!(checked.as_ref().map_or_else(|error| error.loc().line > 0, |&agrees| agrees), "{checked:?}\n{damaged}");
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    /// With a piece cut out, or put in from elsewhere, an input compiles or has an error with a place.
    #[test]
    fn damaged_input_has_a_located_error(seed: u64) {
        let (arena, mut rng, mut texts) = (Bump::new(), fastrand::Rng::with_seed(seed), Texts(Vec::new()));
        let (chip, whole) = if rng.bool() { ("cypress", LLVM) } else { ("gfx900", LLVM_FOR_GCN) };
        compiler(chip).compile(&mut read(&arena, "whole.ll", whole).unwrap(), &mut texts).unwrap();
        let (path, text) = if rng.bool() { ("damaged.ll", whole) } else { ("damaged.mlir", rng.choice(&texts.0).unwrap().as_str()) };
        let mut words: Vec<&str> = text.split(' ').collect();
        let (at, other) = (rng.usize(..words.len()), words[rng.usize(..words.len())]);
        match rng.u8(..3) {
            0 => words.truncate(at),
            1 => words[at] = other,
            _ => _ = words.remove(at),
        }
        if let Err(error) = compile(chip, path, &words.join(" ")) {
            prop_assert!(error.loc().line > 0, "{error}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    /// `wave.bc` is what llvm-as-22 makes of `testdata/gcn/wave.ll`.
    #[test]
    fn damaged_bitcode_compiles_or_is_refused(seed: u64) {
        let (mut bytes, mut rng) = (include_bytes!("wave.bc").to_vec(), fastrand::Rng::with_seed(seed));
        let (at, is_whole) = (rng.usize(4..bytes.len()), seed.is_multiple_of(100));
        match rng.u8(..4) {
            _ if is_whole => {}
            0 => bytes.truncate(at),
            _ => bytes[at] ^= 1 << rng.u8(..8),
        }
        let outcome = crate::import::Source::from_bitcode("damaged.bc", &bytes).and_then(|source| compile("gfx906", "damaged.ll", &source.text));
        prop_assert!(outcome.as_ref().map_or_else(|error| !is_whole && error.cause() != crate::error::Cause::Fault, |_| true));
    }
}
