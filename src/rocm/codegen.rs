//! amdopt in the place of comgr's code generator.

use super::RUNTIME_KERNELS;
use super::ffi::comgr::{Action, ActionInfo, Comgr, Data, DataSet, Kind, Status};
use crate::error::{Error, FileNames, Result};
use crate::import::{self, Source, text_of};
use crate::ir::CodeObjectVersion;
use crate::object::Binary;
use crate::pipeline::{catch_fault, on_large_stack, warnings};
use crate::preload::Settings;
use crate::tables::find_chip;
use bumpalo::Bump;
use std::fmt::Write;

/// One call of `amd_comgr_do_action`.
pub struct Request<'r> {
    pub settings: &'r Settings,
    pub comgr: &'r Comgr,
    pub action: Action,
    pub info: ActionInfo,
    pub inputs: DataSet,
    pub results: DataSet,
}

impl Request<'_> {
    pub fn serve(&self) -> Result<(), Status> {
        if [Action::SOURCE_TO_BITCODE, Action::SOURCE_TO_LINKED_BITCODE].contains(&self.action) {
            return self.compile_source();
        }
        let makes_code =
            [Action::TO_RELOCATABLE, Action::TO_ASSEMBLY, Action::SOURCE_TO_RELOCATABLE].contains(&self.action);
        if !makes_code || !self.settings.compiles && self.settings.keep.is_none() || self.is_runtimes_own()? {
            return self.pass_on();
        }
        let mut log = String::new();
        let outcome = FileNames::default().enter(|| self.generate(&mut log));
        outcome.iter().flatten().try_for_each(|result| self.comgr.add(self.results, result))?;
        self.comgr.add(self.results, &Data::log(log))?;
        outcome.map(drop)
    }

    pub fn pass_on(&self) -> Result<(), Status> {
        self.comgr.act(self.action, self.info, self.inputs, self.results)
    }

    /// Its kernels use images and barriers across the GPU, and are no part of the program.
    fn is_runtimes_own(&self) -> Result<bool, Status> {
        let name = format!("{RUNTIME_KERNELS}copyBuffer");
        let modules = self.comgr.contents(self.inputs, Kind::BITCODE)?;
        Ok(modules.iter().any(|module| memchr::memmem::find(&module.bytes, name.as_bytes()).is_some()))
    }

    fn generate(&self, log: &mut String) -> Result<Vec<Data>, Status> {
        let (isa, options) = (self.comgr.isa(self.info)?, self.comgr.options(self.info)?);
        let modules = match self.action {
            Action::SOURCE_TO_RELOCATABLE => {
                let (sources, options) = (self.comgr.input_files(self.inputs)?, self.source_options()?);
                self.comgr.run(Action::SOURCE_TO_LINKED_BITCODE, self.info, &options, &sources, Kind::BITCODE, log)?
            }
            _ => self.comgr.contents(self.inputs, Kind::BITCODE)?,
        };
        let mut results = Vec::new();
        for module in modules {
            let source = self.optimized(&module, &options, log)?;
            let (kind, extension) =
                if self.action == Action::TO_ASSEMBLY { (Kind::SOURCE, "s") } else { (Kind::RELOCATABLE, "o") };
            let bytes = match self.settings.compiles.then(|| self.compile(&source, &isa, &options, log)) {
                Some(Ok(bytes)) => bytes,
                Some(Err(error)) => {
                    if !self.settings.gives_way(&source, &error, log) {
                        return Err(Status::ERROR);
                    }
                    self.by_runtime(module, &options, kind, log)?
                }
                None => self.by_runtime(module, &options, kind, log)?,
            };
            let name = format!("{}.{extension}", source.path.trim_end_matches(".ll"));
            self.settings.keep(&name, &bytes);
            results.push(Data { kind, name: name.rsplit('/').take(1).collect(), bytes });
        }
        Ok(results)
    }

    fn by_runtime(&self, module: Data, options: &[String], kind: Kind, log: &mut String) -> Result<Vec<u8>, Status> {
        let action = if kind == Kind::SOURCE { Action::TO_ASSEMBLY } else { Action::TO_RELOCATABLE };
        Ok(self.comgr.run(action, self.info, options, &[module], kind, log)?.pop().ok_or(Status::ERROR)?.bytes)
    }

    /// comgr's clang optimizes the bitcode as it would for its own back end, and stops there.
    fn optimized(&self, module: &Data, options: &[String], log: &mut String) -> Result<Source, Status> {
        // Without optimization the device libraries keep their code for other chips.
        let at_least_o1 = |option: &String| if option == "-O0" { "-O1".to_owned() } else { option.clone() };
        let options = Vec::from_iter(
            ["-O1".to_owned()].into_iter().chain(options.iter().map(at_least_o1)).chain(["-emit-llvm".to_owned()]),
        );
        let mut texts = self.comgr.run(
            Action::TO_ASSEMBLY,
            self.info,
            &options,
            std::slice::from_ref(module),
            Kind::SOURCE,
            log,
        )?;
        Ok(self.settings.kept_source(text_of(&texts.pop().ok_or(Status::ERROR)?.bytes)))
    }

    fn compile(&self, source: &Source, isa: &str, options: &[String], log: &mut String) -> Result<Vec<u8>> {
        let version =
            options.iter().rev().find_map(|option| option.strip_prefix("-mcode-object-version=")?.parse().ok());
        let compile = || {
            let chip = find_chip(isa.split_once("--").map_or(isa, |(_, id)| id)).map_err(Error::new)?;
            let (mut compiler, front_ends) = self.settings.compiler_for(source, chip);
            compiler.code_object_version = version.map(CodeObjectVersion::new).transpose().map_err(Error::new)?;
            let arena = Bump::with_capacity(source.text.len());
            let mut module = import::read(&arena, source, compiler.chip, &front_ends)?;
            let binary: Binary = compiler.compile(&mut module, &mut ())?;
            warnings(&module, &binary).iter().for_each(|warning| _ = writeln!(log, "{warning}"));
            match self.action {
                Action::TO_ASSEMBLY => binary.disassemble(false).map(String::into_bytes).map_err(Error::new),
                _ => binary.to_relocatable().map_err(Error::new),
            }
        };
        on_large_stack(|| catch_fault(compile))
    }
}
