//! Builds a program: Clover makes the bitcode, and loads what amdopt makes of it as a second program.

use super::ffi::opencl::{Device, OpenCl, Program, Status};
use crate::error::{Error, FileNames, Result};
use crate::import::{self, ENABLE_DOUBLES, Source, with_doubles_if_needed};
use crate::object::r600::Object;
use crate::object::r600::clover::Container;
use crate::pipeline::{catch_fault, on_large_stack, warnings};
use crate::preload::{KnownText, Settings};
use crate::spec::Chip;
use crate::tables::find_chip;
use bumpalo::Bump;
use std::fmt::Write;

/// LLVM would put them in an address space that the chip does not have.
const NO_SWITCH_TABLES: &str = "-fno-jump-tables";
/// Clover hands its options to clang's front end, which spells this flag its own way.
const CLOVER_LINE_TABLES: &str = "-debug-info-kind=line-tables-only -dwarf-version=4";

/// What stands behind a program that amdopt has been given.
pub struct Build {
    /// Nothing if amdopt has refused it.
    pub executable: Option<Program>,
    pub log: String,
}

/// A build for devices that are all TeraScale's under Clover.
pub struct Request<'r> {
    settings: &'r Settings,
    opencl: OpenCl,
    devices: Vec<Device>,
    chips: Vec<&'static Chip>,
}

impl<'r> Request<'r> {
    pub fn new(settings: &'r Settings, opencl: OpenCl, devices: Vec<Device>) -> Option<Request<'r>> {
        // As in "AMD CYPRESS (DRM 2.50.0, LLVM 15.0.6)".
        let chip = |&device: &Device| {
            let name =
                opencl.device_name(device).ok().filter(|_| opencl.platform_name(device).as_deref() == Ok("Clover"))?;
            find_chip(name.split(' ').nth(1)?).ok().filter(|chip| !chip.is_gcn())
        };
        let chips = devices
            .iter()
            .map(chip)
            .collect::<Option<Vec<_>>>()
            .filter(|chips| settings.compiles && !chips.is_empty())?;
        Some(Request { settings, opencl, devices, chips })
    }

    /// Nothing if Clover's own compiler is to take over.
    pub fn build(&self, program: Program, source: &str, options: &str) -> Result<Option<Build>, Status> {
        let lines = if self.settings.asks_for_lines { CLOVER_LINE_TABLES } else { "" };
        let compile = |adds_doubles: bool| {
            let doubles = if adds_doubles { ENABLE_DOUBLES } else { "" };
            self.opencl.compile(program, &self.devices, &format!("{options} {NO_SWITCH_TABLES} {doubles} {lines}"))
        };
        with_doubles_if_needed(self.chips[0], source, compile)?;
        let library = self.opencl.link_library(&[program], &self.devices)?;
        let build = self.finish(library);
        self.opencl.release(library);
        build
    }

    pub fn link_library(&self, programs: &[Program]) -> Result<Program, Status> {
        self.opencl.link_library(programs, &self.devices)
    }

    pub fn finish(&self, library: Program) -> Result<Option<Build>, Status> {
        let (mut log, mut binaries) = (String::new(), Vec::new());
        for (container, chip) in self.opencl.binaries(library)?.iter().zip(&self.chips) {
            let binary = on_large_stack(|| FileNames::default().enter(|| self.generate(container, chip, &mut log)));
            match binary {
                Ok(binary) => binaries.push(binary),
                Err(gives_way) => return Ok((!gives_way).then_some(Build { executable: None, log })),
            }
        }
        Ok(Some(Build { executable: Some(self.opencl.load(library, &self.devices, &binaries)?), log }))
    }

    /// Fails with whether Clover's own compiler is to take over.
    fn generate(&self, container: &[u8], chip: &'static Chip, log: &mut String) -> Result<Vec<u8>, bool> {
        let mut source = Source::new("module.ll", "");
        let compile = || {
            let container = Container::read(container);
            let bitcode = container
                .as_ref()
                .and_then(Container::bitcode)
                .ok_or_else(|| Error::new("this Clover keeps its bitcode in a way that is not supported"))?;
            source = self.settings.kept_source(Source::from_bitcode("module.bc", bitcode)?.text);
            let ((compiler, front_ends), arena) = (self.settings.compiler_for(&source, chip), Bump::new());
            let mut module = import::read(&arena, &source, compiler.chip, &front_ends)?;
            let (object, binary) =
                compiler.clover_binary(&mut module, &mut |compiler, module| compiler.compile(module, &mut ()))?;
            warnings(&module, &object).iter().for_each(|warning| _ = writeln!(log, "{warning}"));
            self.settings.keep(&format!("{}.bin", source.path.trim_end_matches(".ll")), &binary);
            for Object { text, kernels, lines, .. } in
                Container::read(&binary).iter().flat_map(Container::parts).flatten()
            {
                let kernels = kernels.into_iter().map(|kernel| (kernel.name, kernel.code.start)).collect();
                KnownText { text, kernels, lines }.remember();
            }
            Ok(binary)
        };
        catch_fault(compile).map_err(|error| self.settings.gives_way(&source, &error, log))
    }
}
