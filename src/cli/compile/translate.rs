//! One module, from its text to the bytes that are asked for.

use super::Job;
use super::options::FileType;
use super::watcher::Watcher;
use crate::cli::{jobs, output};
use crate::error::{Error, Loc, Result};
use crate::import::{self, FrontEnds, Language, Source};
use crate::ir::{Binding, Global, Module, ShaderStage};
use crate::object::Binary;
use crate::pipeline::{Compiler, Reproducer, Unfed, link};
use crate::spec::Invocation;
use crate::syntax::print;
use bumpalo::Bump;
use std::path::PathBuf;
use std::slice;

impl Job<'_> {
    pub(super) fn translate(
        &self,
        source: &Source,
        partner: Option<&Source>,
        watcher: &mut Watcher,
    ) -> Result<Option<Vec<u8>>> {
        let Job { options, compiler, .. } = *self;
        let (arena, front_ends) = (Bump::with_capacity(source.text.len()), options.code.front_ends());
        let source = &*front_ends.prepare(source, compiler.chip)?;
        if options.filetype == Some(FileType::Gsh) {
            return self.gsh_file(source, partner, &front_ends, watcher).map(Some);
        }
        let mut module = import::read(&arena, source, compiler.chip, &front_ends)?;
        let unfed = match partner {
            Some(partner) => link_either_way(&mut module, import::read(&arena, partner, compiler.chip, &front_ends)?)?,
            None => Unfed::default(),
        };
        compiler.choose_version(&mut module);
        watcher.after_reading(&module);

        // As with mlir-opt, IR for no chip in particular is checked and printed back.
        let has_no_aim = self.pipeline.is_none()
            && (compiler.chip.is_none() && module.cpu.is_none())
            && (options.filetype.is_none() && options.needs_code().is_none() && !self.is_sliced())
            && source.language() == Language::Mlir;
        if has_no_aim || self.prints_ir() {
            let passes = if has_no_aim { Vec::new() } else { self.passes(&module)? };
            compiler.run(&mut module, &passes, watcher)?;
            watcher.describe(source, slice::from_ref(&module), None)?;
            return Ok(Some(print(&module, watcher.printing).into_bytes()));
        }
        // A test's first part often holds its comments alone.
        if module.functions.is_empty() && options.split_input_file {
            return Ok(None);
        }
        if !module.exports_anything() && !options.allow_empty {
            return Loc::of_file(&source.path).fail("there is no kernel to compile");
        }
        let is_missing = |global: &&Global| {
            global.is_declared() && !global.is_dynamic_local() && global.linkage().binding != Binding::Weak
        };
        if let Some(global) = module.globals.iter().find(is_missing).filter(|_| options.no_undefined) {
            return global.loc.fail(format!("'@{}' is used, but not defined", global.name));
        }
        if options.filetype == Some(FileType::Clover) {
            let (object, bytes) =
                compiler.clover_binary(&mut module, &mut |compiler, module| self.compile(compiler, module, watcher))?;
            return watcher.describe(source, &[module], Some(&object)).map(|()| Some(bytes));
        }
        let is_plain = self.pipeline.is_none() && !self.is_sliced();
        // Chosen passes may end anywhere, and with nothing to write there is no need to encode.
        if !is_plain && options.filetype == Some(FileType::Null) && options.needs_code().is_none() {
            let passes = self.passes(&module)?;
            compiler.run(&mut module, &passes, watcher)?;
            return watcher.describe(source, &[module], None).map(|()| None);
        }
        let mut object = match is_plain && watcher.is_idle() {
            true => compiler.compile_in_parts(&mut module, || jobs::count(options.code.jobs))?,
            false => self.compile(compiler, &mut module, watcher)?,
        };
        unfed.check(&module)?;
        watcher.describe(source, slice::from_ref(&module), Some(&object))?;
        // The report has had its use of them.
        if !options.code.line_tables {
            *object.lines_mut() = Default::default();
        }
        let bytes = match options.filetype.unwrap_or(FileType::Asm) {
            FileType::Asm => object.disassemble(options.show_mc_encoding).map(String::into_bytes),
            FileType::Obj => object.to_relocatable(),
            FileType::Hsaco => object.to_linked(),
            FileType::Null => return Ok(None),
            FileType::Clover | FileType::Gsh => unreachable!("those have been written"),
        };
        bytes.map(Some).map_err(Error::new)
    }

    fn gsh_file(
        &self,
        source: &Source,
        partner: Option<&Source>,
        front_ends: &FrontEnds,
        watcher: &mut Watcher,
    ) -> Result<Vec<u8>> {
        let (arena, mut stages) = (Bump::new(), Vec::new());
        for source in [source].into_iter().chain(partner) {
            stages.extend(import::read_stages(&arena, source, self.compiler.chip, front_ends)?);
        }
        let (object, bytes) = self.compiler.gsh_file(&mut stages, &mut |compiler, module| {
            watcher.after_reading(module);
            self.compile(compiler, module, watcher)
        })?;
        watcher.describe(source, &stages, Some(&object)).map(|()| bytes)
    }

    fn compile(&self, compiler: &Compiler, module: &mut Module, watcher: &mut Watcher) -> Result<Binary> {
        let passes = self.passes(module)?;
        compiler.run(module, &passes, watcher)?;
        compiler.emit(module)
    }

    fn is_sliced(&self) -> bool {
        self.options.start_after.is_some() || self.options.stop_after.is_some()
    }

    fn passes(&self, module: &Module) -> Result<Vec<Invocation>> {
        let whole = match self.pipeline {
            Some(pipeline) => pipeline.to_vec(),
            None if self.only_prints() => Vec::new(),
            None => self.compiler.default_pipeline(module)?,
        };
        self.compiler.slice(&whole, self.options.start_after.as_deref(), self.options.stop_after.as_deref())
    }

    pub(super) fn write_reproducer(&self, source: &Source) -> Result<PathBuf> {
        let (Job { options, compiler, .. }, arena) = (*self, Bump::new());
        let module = import::read(&arena, source, compiler.chip, &options.code.front_ends())?;
        let passes = self.passes(&module)?;
        let Reproducer { pass, ir, .. } =
            Reproducer::find(compiler, module, &passes).ok_or_else(|| Error::new("it is not in a pass"))?;
        let flags = std::env::args_os().skip(1).filter(|word| !options.inputs.contains(&word.into()));
        let flags = flags.map(|word| word.to_string_lossy().replace(char::is_control, "?"));
        let command = shlex::try_join(Vec::from_iter(flags).iter().map(String::as_str)).unwrap_or_default();
        let version = env!("CARGO_PKG_VERSION");
        let text = format!("// amdopt {version} fails in '{pass}'.\n// RUN: amdopt {command} %s\n{ir}");
        let file = tempfile::Builder::new().prefix("amdopt-fault-").suffix(".mlir").disable_cleanup(true).tempfile();
        let path = file.map_err(|error| Error::new(error.to_string()))?.path().to_owned();
        output::write(Some(&path), text.as_bytes()).map(|()| path)
    }
}

fn link_either_way<'a>(module: &mut Module<'a>, mut other: Module<'a>) -> Result<Unfed> {
    match (module.shader_stage(), other.shader_stage()) {
        (Some(ShaderStage::Vertex), Some(ShaderStage::Fragment)) => link(module, &mut other),
        (Some(ShaderStage::Fragment), Some(ShaderStage::Vertex)) => link(&mut other, module),
        _ => Err(Error::new("--link-with joins a vertex shader and a fragment shader")),
    }
}
