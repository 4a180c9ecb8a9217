//! The default command: one input through a pipeline, to IR, assembly or an object.

use super::arguments::{CompileOptions, FileType};
use super::{output, report, timing};
use crate::error::{Cause, Error, Loc, Result};
use crate::import::{self, Source};
use crate::ir::Module;
use crate::object::Binary;
use crate::pipeline::{Compiler, Observer, Reproducer, catch_fault};
use crate::rewrite::Trace;
use crate::spec::{Action, Invocation, Pass};
use crate::syntax::{PrintOptions, print};
use crate::tables::{CHIPS, FEATURES};
use bumpalo::Bump;
use std::path::PathBuf;
use std::process::ExitCode;

pub fn compile(options: CompileOptions) -> Result<ExitCode> {
    if options.code.mcpu.as_deref() == Some("help") {
        return output::write(None, list_chips().as_bytes()).map(|()| ExitCode::SUCCESS);
    }
    let compiler = Compiler { verifies: options.verify_each, ..options.code.compiler()? };
    if options.list_passes {
        return output::write(None, list_passes(&compiler.passes).as_bytes()).map(|()| ExitCode::SUCCESS);
    }
    let pipeline = options.code.pipeline.as_deref().map(|text| compiler.parse_pipeline(text)).transpose()?;
    let (mut watcher, source) = (Watcher::new(&options, &compiler)?, Source::read(&options.input)?);
    let timings = options.time_passes.then(timing::start);
    let outcome = catch_fault(|| translate(&source, &options, &compiler, pipeline.as_deref(), &mut watcher));
    timings.into_iter().for_each(|timings| output::note(&timings.table()));
    match outcome {
        Ok(bytes) => {
            let mut files = watcher.finish(&options)?;
            files.extend(bytes.map(|bytes| (options.output.as_deref(), bytes)));
            output::write_all(&files).map(|()| ExitCode::SUCCESS)
        }
        Err(error) => {
            let status = report(&error, Some(&source.text));
            if error.cause() == Cause::Fault {
                let path = catch_fault(|| write_reproducer(&source, &options, &compiler, pipeline.as_deref()));
                output::note(&path.map_or_else(
                    |_| "note: please report it, with the input and the command".to_owned(),
                    |path| format!("note: please report it, with {}", path.display()),
                ));
            }
            Ok(status)
        }
    }
}

fn write_reproducer(
    source: &Source,
    options: &CompileOptions,
    compiler: &Compiler,
    pipeline: Option<&[Invocation]>,
) -> Result<PathBuf> {
    let arena = Bump::new();
    let module = import::read(&arena, source, compiler.chip, &options.code.front_ends())?;
    let own = pipeline.map_or_else(|| compiler.default_pipeline(&module).map(|own| own.0), Ok)?;
    let Reproducer { pass, ir, .. } =
        Reproducer::find(compiler, module, own).ok_or_else(|| Error::new("it is not in a pass"))?;
    let flags = std::env::args_os().skip(1).filter(|word| *word != options.input);
    let flags = flags.map(|word| word.to_string_lossy().replace(char::is_control, "?"));
    let command = shlex::try_join(Vec::from_iter(flags).iter().map(String::as_str)).unwrap_or_default();
    let version = env!("CARGO_PKG_VERSION");
    let text = format!("// amdopt {version} fails in '{pass}'.\n// RUN: amdopt {command} %s\n{ir}");
    let file = tempfile::Builder::new().prefix("amdopt-fault-").suffix(".mlir").disable_cleanup(true).tempfile();
    let path = file.map_err(|error| Error::new(error.to_string()))?.path().to_owned();
    output::write(Some(&path), text.as_bytes()).map(|()| path)
}

fn translate(
    source: &Source,
    options: &CompileOptions,
    compiler: &Compiler,
    pipeline: Option<&[Invocation]>,
    watcher: &mut Watcher,
) -> Result<Option<Vec<u8>>> {
    let arena = Bump::with_capacity(source.text.len());
    let mut module = import::read(&arena, source, compiler.chip, &options.code.front_ends())?;
    if module.functions.iter().all(|f| !f.is_kernel) && (pipeline.is_none() || options.filetype.is_some()) {
        return Loc::of_file(&source.path).fail("there is no kernel to compile");
    }
    let object = match (pipeline, options.filetype) {
        (None, _) => compiler.compile(&mut module, watcher)?,
        (Some(pipeline), filetype) => {
            compiler.run(&mut module, pipeline, watcher)?;
            match filetype {
                None => return Ok(Some(print(&module, watcher.printing).into_bytes())),
                Some(FileType::Null) => return Ok(None),
                Some(_) => compiler.emit(&module)?,
            }
        }
    };
    if options.reflect.is_some() {
        let json = super::reflect::reflect(&module, &object);
        watcher.reflection =
            Some(json.ok_or_else(|| {
                Loc::of_file(&source.path).error("--reflect describes a shader, and this is a kernel")
            })?);
    }
    if let Binary::TeraScale(object) = &object {
        for (f, kernel) in module
            .functions
            .iter()
            .zip(&object.kernels)
            .filter(|(_, kernel)| kernel.resources.lds_dwords > object.chip.lds_dwords)
        {
            let (needed, most) = (kernel.resources.lds_dwords, object.chip.lds_dwords);
            output::note(&format!(
                "{}: warning: this kernel needs {needed} dwords of local memory, and drivers give it {most}",
                f.loc
            ));
        }
    }
    match options.filetype.unwrap_or(FileType::Asm) {
        FileType::Asm => object.disassemble().map(|text| Some(text.into_bytes())).map_err(Error::new),
        FileType::Obj => object.to_relocatable().map(Some).map_err(Error::new),
        FileType::Hsaco => object.to_linked().map(Some).map_err(Error::new),
        FileType::Null => Ok(None),
    }
}

struct Watcher {
    printing: PrintOptions,
    prints_after_all: bool,
    trace: Option<Trace>,
    reflection: Option<String>,
}

impl Observer<'_> for Watcher {
    fn after_pass(&mut self, pass: &Pass, module: &Module) {
        if self.prints_after_all {
            output::note(&format!(
                "// -----// IR Dump After {} //----- //\n{}",
                pass.name,
                print(module, self.printing)
            ));
        }
    }

    fn trace(&mut self) -> Option<&mut Trace> {
        self.trace.as_mut()
    }
}

impl Watcher {
    fn new(options: &CompileOptions, compiler: &Compiler) -> Result<Watcher> {
        let watched = options.explain.clone().flatten();
        watched.iter().try_for_each(|name| compiler.rules.check_name(name))?;
        let traces = options.explain.is_some() || options.rule_stats || options.dump_egraph.is_some();
        let trace = traces.then(|| Trace::new(watched, options.dump_egraph.is_some()));
        Ok(Watcher {
            printing: PrintOptions { locations: options.mlir_print_debuginfo },
            prints_after_all: options.print_after_all,
            trace,
            reflection: None,
        })
    }

    /// Prints its notes, and returns the files to write.
    fn finish(self, options: &CompileOptions) -> Result<Vec<output::File<'_>>> {
        let mut files = Vec::new();
        if let Some(path) = options.reflect.as_deref() {
            let json = self.reflection.ok_or_else(|| Error::new("--reflect needs finished code: add --filetype"))?;
            files.push((Some(path), json.into_bytes()));
        }
        let Some(trace) = self.trace else { return Ok(files) };
        match &options.explain {
            Some(Some(rule)) if trace.verdicts.is_empty() => {
                output::note(&format!("'{rule}' did not fire: no op has the name and type of its root"))
            }
            Some(Some(_)) => output::note(&trace.verdicts.join("\n")),
            Some(None) => output::note(trace.chains.trim_end()),
            None => {}
        }
        if options.rule_stats {
            let rows: String = trace
                .counts
                .iter()
                .map(|(name, (fired, extracted))| format!("\n{fired:>7} {extracted:>9}  {name}"))
                .collect();
            output::note(&format!("matched extracted  rule{rows}"));
        }
        files.extend(options.dump_egraph.as_deref().map(|path| (Some(path), trace.drawing.into_bytes())));
        Ok(files)
    }
}

fn list_chips() -> String {
    let rows = CHIPS.iter().map(|chip| {
        let features = FEATURES.iter().enumerate().filter(|(bit, _)| chip.has(1 << bit)).map(|(_, name)| *name);
        let (generation, features) = (format!("{:?}", chip.generation), Vec::from_iter(features).join(" "));
        format!("{:<9}{:<36}{generation:<11}{:<6}{features}\n", chip.name, chip.aliases.join(" "), chip.wave_size)
    });
    format!("{:<9}{:<36}{:<11}{:<6}features\n{}", "chip", "aliases", "generation", "wave", rows.collect::<String>())
}

fn list_passes(passes: &[Pass]) -> String {
    let row = |pass: &Pass| {
        let options: String = pass.options.iter().map(|(name, default)| format!("{{{name}={default}}}")).collect();
        let steps = match pass.action {
            Action::Sequence(steps) | Action::Retry(steps) | Action::Best(steps) => {
                format!(": {}", Vec::from_iter(steps.iter().map(|step| step.pass)).join(", "))
            }
            _ => String::new(),
        };
        format!("{:<26}{}{steps}\n", format!("{}{options}", pass.name), pass.summary)
    };
    passes.iter().map(row).collect()
}
