//! What the targets in `.fuzz/` run. Each takes any bytes, and panics on a fault of ours.

use crate::error::{Cause, FileId, Result};
use crate::harness::piglit::TestFile;
use crate::import::{self, FrontEnds, Language, Source, text_of};
use crate::object::{Binary, hsa, r600};
use crate::pipeline::Compiler;
use crate::spec::TableFile;
use crate::syntax::{PrintOptions, print};
use crate::tables::find_chip;
use bumpalo::Bump;

const TERASCALE: [&str; 4] = ["cypress", "cayman", "rv770", "r600"];
const GCN: [&str; 4] = ["tahiti", "hawaii", "gfx803", "gfx900"];

fn expect_no_fault<T>(outcome: Result<T>) {
    if let Err(error) = outcome {
        assert!(error.cause() != Cause::Fault, "{error}");
    }
}

/// The input chooses its chip, within the family that it seems to be for.
fn compiler_for(bytes: &[u8]) -> Compiler {
    let chips = if memchr::memmem::find(bytes, b"gcn").is_some() { GCN } else { TERASCALE };
    Compiler { chip: find_chip(chips[bytes.len() % chips.len()]).ok(), verifies: true, ..Compiler::default() }
}

fn compile(compiler: &Compiler, source: &Source) -> Result<()> {
    let arena = Bump::new();
    let mut module = import::read(&arena, source, compiler.chip, &FrontEnds::default())?;
    print(&module, PrintOptions::default());
    let object = compiler.compile(&mut module, &mut ())?;
    _ = (object.to_relocatable(), object.disassemble(true));
    Ok(())
}

pub fn ir_text(bytes: &[u8]) {
    expect_no_fault(compile(&compiler_for(bytes), &Source::new("fuzz.mlir", text_of(bytes))));
}

pub fn bitcode(bytes: &[u8]) {
    let compiler = Compiler { chip: find_chip(GCN[bytes.len() / 4 % GCN.len()]).ok(), ..compiler_for(bytes) };
    expect_no_fault(Source::from_bitcode("fuzz.bc", bytes).and_then(|source| compile(&compiler, &source)));
}

pub fn llvm_ir(bytes: &[u8]) {
    expect_no_fault(compile(&compiler_for(bytes), &Source::new("fuzz.ll", text_of(bytes))));
}

pub fn spirv(bytes: &[u8]) {
    for chips in [TERASCALE, GCN] {
        let compiler = Compiler { chip: find_chip(chips[bytes.len() / 4 % 4]).ok(), ..compiler_for(bytes) };
        expect_no_fault(compile(&compiler, &Source { binary: Some(bytes.to_vec()), ..Source::new("fuzz.spv", "") }));
    }
}

pub fn terms(bytes: &[u8]) {
    let (compiler, text) = (compiler_for(&bytes[..bytes.len() % 2]), text_of(bytes));
    let kernel = Source::new("memory.ll", include_str!("../testdata/r600/memory.ll"));
    let rules = compiler.rules.clone().add(TableFile { path: "fuzz.ron", text: &text });
    expect_no_fault(rules.and_then(|rules| compile(&Compiler { rules, ..compiler }, &kernel)));
}

pub fn piglit_header(bytes: &[u8]) {
    expect_no_fault(TestFile::parse(Source::new("fuzz.ll", text_of(bytes))).and_then(|test| {
        match test.program.language() {
            Language::Llvm | Language::Mlir => compile(&compiler_for(bytes), &test.program),
            _ => Ok(()),
        }
    }));
}

pub fn object(bytes: &[u8]) {
    if let Ok(object) = Binary::read(bytes) {
        _ = object.disassemble(true);
    }
}

pub fn assembly(bytes: &[u8]) {
    let gcn = find_chip(GCN[bytes.len() % GCN.len()]).expect("the table has these chips");
    if let Ok((object, _)) = hsa::assemble(&text_of(bytes), FileId::new("fuzz.s"), gcn) {
        let object = Binary::Gcn(object);
        _ = (object.to_relocatable(), object.disassemble(true));
    }
    if let Ok(object) = r600::Object::assemble(&text_of(bytes), FileId::new("fuzz.s"), None) {
        let text = object.disassemble(false).unwrap();
        let again = r600::Object::assemble(&text, FileId::new("again.s"), None).unwrap();
        assert_eq!(again.disassemble(false).unwrap(), text);
    }
}
