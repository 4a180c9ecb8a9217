//! The library's interface. `docs/library.md` introduces it.

mod error;
#[allow(unsafe_code, reason = "the edge that talks to C")]
mod ffi;
mod object;

pub use error::{Diagnostic, Error};
pub use object::{Argument, Kernel, Object, Parameter};

use crate::abi::shader::UniformMode;
use crate::error::{Error as Failure, FileNames, Loc};
use crate::import::{self, FrontEnds, Source, text_of};
use crate::ir::Module;
use crate::pipeline::{self, catch_fault, on_large_stack};
use crate::spec::TableFile;
use crate::tables::find_chip;
use bumpalo::Bump;
use std::fmt;

/// A module to compile.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Input<'a> {
    /// Kernels, as the text of LLVM IR.
    Llvm(&'a str),
    /// Kernels or a shader, as the text of amdopt's own IR at any level.
    Mlir(&'a str),
    /// A vertex, fragment or compute shader, as a SPIR-V binary.
    SpirV(&'a [u8]),
    /// Kernels, as the bitcode of LLVM 14 to 22.
    Bitcode(&'a [u8]),
    /// Any file that the command takes. Its language follows from its extension, or else from how it starts.
    ///
    /// OpenCL C starts clang, GLSL starts glslang, and MLIR's own dialects start its tools.
    File {
        /// For messages and line tables. The file need not exist.
        name: &'a str,
        /// Its text or its binary.
        contents: &'a [u8],
    },
}

/// How hard to try, as with `-O`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Only what lowering needs.
    O0,
    /// Little search.
    O1,
    /// The default.
    #[default]
    O2,
    /// The best of several searches, in several times as long.
    O3,
}

/// Compiles modules for one chip. Any number of threads may use one at once.
#[derive(Clone)]
pub struct Compiler(pipeline::Compiler);

impl Compiler {
    /// Takes any name that `amdopt --mcpu=help` lists, in any letter case.
    pub fn new(chip: &str) -> Result<Compiler, Error> {
        let chip = find_chip(chip).map_err(|_| Error::UnknownChip(chip.to_owned()))?;
        Ok(Compiler(pipeline::Compiler { chip: Some(chip), ..Default::default() }))
    }

    /// Sets the optimization level.
    #[must_use]
    pub fn with_level(self, level: Level) -> Compiler {
        Compiler(pipeline::Compiler { level: level as u8, ..self.0 })
    }

    /// Adds the rules of a rule file, or replaces those with the same names.
    ///
    /// They are not proved here: `amdopt prove` does that.
    ///
    /// ```
    /// let rules = r#"(version: 1, rules: [
    ///     (name: "triple", from: "(mul ?x 3)", to: "(add (add ?x ?x) ?x)", role: Simplify),
    /// ])"#;
    /// let compiler = amdopt::Compiler::new("cypress")?.with_rules(rules)?;
    /// # Ok::<(), amdopt::Error>(())
    /// ```
    pub fn with_rules(self, text: &str) -> Result<Compiler, Error> {
        let add = || self.0.rules.clone().add(TableFile { path: "rules", text: &text_of(text.as_bytes()) });
        Ok(Compiler(pipeline::Compiler { rules: guarded(Error::Rules, add)?, ..self.0 }))
    }

    /// Gives each object DWARF line tables, as `-g` does. A launch that is stopped then names the line.
    #[must_use]
    pub fn with_line_tables(self) -> Compiler {
        Compiler(pipeline::Compiler { has_lines: true, ..self.0 })
    }

    /// Puts a shader's uniforms in blocks, as `--uniform-mode=blocks` does, even where they would fit in registers.
    #[must_use]
    pub fn with_uniform_blocks(mut self) -> Compiler {
        self.0.driver.uniform_mode = Some(UniformMode::Blocks);
        self
    }

    /// Compiles every kernel of a module, or its shader.
    pub fn compile(&self, input: Input) -> Result<Object, Error> {
        in_arena(|arena| {
            let mut module = self.read(arena, input)?;
            let shapes = object::shapes(&module);
            let binary = self.0.compile(&mut module, &mut ())?;
            Object::new(&[module], binary, shapes).map_err(Failure::new)
        })
    }

    /// Compiles kernels for TeraScale under Mesa's Clover. [`Object::clover`] then has the program binary.
    pub fn compile_for_clover(&self, input: Input) -> Result<Object, Error> {
        in_arena(|arena| {
            let mut module = self.read(arena, input)?;
            let shapes = object::shapes(&module);
            let (binary, file) =
                self.0.clover_binary(&mut module, &mut |compiler, module| compiler.compile(module, &mut ()))?;
            let mut object = Object::new(&[module], binary, shapes).map_err(Failure::new)?;
            object.clover = Some(file);
            Ok(object)
        })
    }

    /// Compiles and links a vertex shader and a fragment shader for `latte`, or one alone. [`Object::gsh`] then has the file.
    pub fn compile_for_gx2(&self, shaders: &[Input]) -> Result<Object, Error> {
        in_arena(|arena| {
            let mut stages = Vec::new();
            for shader in shaders {
                stages.extend(import::read_stages(arena, &shader.source()?, self.0.chip, &FrontEnds::default())?);
            }
            let (binary, file) =
                self.0.gsh_file(&mut stages, &mut |compiler, module| compiler.compile(module, &mut ()))?;
            let mut object = Object::new(&stages, binary, Default::default()).map_err(Failure::new)?;
            object.gsh = Some(file);
            Ok(object)
        })
    }

    fn read<'a>(&self, arena: &'a Bump, input: Input) -> Result<Module<'a>, Failure> {
        let source = input.source()?;
        let front_ends = FrontEnds { follows_debug_lines: self.0.has_lines, ..FrontEnds::default() };
        let module = import::read(arena, &source, self.0.chip, &front_ends)?;
        if module.exports_anything() {
            Ok(module)
        } else {
            Loc::of_file(&source.path).fail("there is no kernel to compile")
        }
    }
}

impl Input<'_> {
    fn source(self) -> Result<Source, Failure> {
        Ok(match self {
            Input::Llvm(text) => Source::new("input.ll", text_of(text.as_bytes())),
            Input::Mlir(text) => Source::new("input.mlir", text_of(text.as_bytes())),
            Input::SpirV(bytes) => Source { binary: Some(bytes.to_vec()), ..Source::new("input.spv", "") },
            Input::Bitcode(bytes) => Source::from_bitcode("input.bc", bytes)?,
            Input::File { name, contents } => Source::from_bytes(name.to_owned(), contents.to_vec())?,
        })
    }
}

fn in_arena(compile: impl FnOnce(&Bump) -> Result<Object, Failure>) -> Result<Object, Error> {
    guarded(Error::Input, || compile(&Bump::new()))
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let chip = self.0.chip.map_or("", |chip| chip.name);
        f.debug_struct("Compiler").field("chip", &chip).field("level", &self.0.level).finish_non_exhaustive()
    }
}

/// Neither the size of the caller's stack nor a fault of ours may take its process down.
fn guarded<T>(kind: fn(Diagnostic) -> Error, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Error> {
    on_large_stack(|| FileNames::default().enter(|| catch_fault(work).map_err(|error| Error::of(&error, kind))))
}
