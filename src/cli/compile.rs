//! The default command: one input through a pipeline, to IR, assembly or an object.

use super::arguments::{CompileOptions, FileType};
use super::{output, report, timing};
use crate::error::{Error, Loc, Result};
use crate::import::{self, Source};
use crate::ir::Module;
use crate::object::Binary;
use crate::pipeline::{Compiler, Observer};
use crate::rewrite::Trace;
use crate::spec::{Action, Invocation, Pass};
use crate::syntax::{PrintOptions, print};
use crate::tables::{CHIPS, FEATURES};
use bumpalo::Bump;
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
    let outcome = translate(&source, &options, &compiler, pipeline.as_deref(), &mut watcher);
    timings.into_iter().for_each(|timings| output::note(&timings.table()));
    match outcome {
        Ok(bytes) => {
            watcher.finish(&options)?;
            bytes.map_or(Ok(()), |bytes| output::write(options.output.as_deref(), &bytes)).map(|()| ExitCode::SUCCESS)
        }
        Err(error) => {
            report(&error, Some(&source.text));
            Ok(ExitCode::FAILURE)
        }
    }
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

    fn finish(self, options: &CompileOptions) -> Result<()> {
        if let Some(path) = &options.reflect {
            let json = self.reflection.ok_or_else(|| Error::new("--reflect needs finished code: add --filetype"))?;
            output::write(Some(path), json.as_bytes())?;
        }
        let Some(trace) = self.trace else { return Ok(()) };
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
        options.dump_egraph.as_deref().map_or(Ok(()), |path| output::write(Some(path), trace.drawing.as_bytes()))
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
            Action::Sequence(steps) | Action::Retry(steps) => {
                format!(": {}", Vec::from_iter(steps.iter().map(|step| step.pass)).join(", "))
            }
            _ => String::new(),
        };
        format!("{:<26}{}{steps}\n", format!("{}{options}", pass.name), pass.summary)
    };
    passes.iter().map(row).collect()
}
