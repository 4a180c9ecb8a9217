//! The default command: one input through a pipeline, to IR, assembly or an object.

use super::arguments::{CompileOptions, FileType};
use super::{jobs, output, parts, rendered, status_of, timing};
use crate::error::{Cause, Error, Loc, Result};
use crate::import::{self, Language, Source};
use crate::ir::Module;
use crate::object::Binary;
use crate::pipeline::{Compiler, Observer, Reproducer, catch_fault};
use crate::rewrite::Trace;
use crate::spec::{Action, Invocation, Pass};
use crate::syntax::{PrintOptions, print};
use crate::tables::{CHIPS, FEATURES};
use bumpalo::Bump;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

pub fn compile(options: CompileOptions) -> Result<ExitCode> {
    if options.code.mcpu.as_deref() == Some("help") {
        return output::write(None, list_chips().as_bytes()).map(|()| ExitCode::SUCCESS);
    }
    let compiler = Compiler { verifies: options.verify_each, ..options.code.compiler()? };
    if options.list_passes {
        return output::write(None, list_passes(&compiler.passes).as_bytes()).map(|()| ExitCode::SUCCESS);
    }
    options.explain.iter().flatten().try_for_each(|name| compiler.rules.check_name(name))?;
    let pipeline = options.code.pipeline.as_deref().map(|text| compiler.parse_pipeline(text)).transpose()?;
    let job = Job { options: &options, compiler: &compiler, pipeline: pipeline.as_deref() };
    let (mut status, outputs) = (0, job.outputs()?);
    let files = Vec::from_iter(options.inputs.iter().zip(&outputs));
    let finish = |_: &_, (own, notes): (u8, Vec<String>)| {
        notes.iter().for_each(|note| output::note(note));
        status = status.max(own);
        Ok(())
    };
    jobs::in_order(&files, options.code.jobs, |(input, output)| job.run(input, output.as_deref()), finish)?;
    Ok(ExitCode::from(status))
}

struct Job<'j> {
    options: &'j CompileOptions,
    compiler: &'j Compiler,
    pipeline: Option<&'j [Invocation]>,
}

impl Job<'_> {
    /// Where each input's result goes.
    fn outputs(&self) -> Result<Vec<Option<PathBuf>>> {
        let CompileOptions { inputs, output, out_dir, filetype, .. } = self.options;
        let Some(folder) = out_dir else {
            return if inputs.len() == 1 {
                Ok(vec![output.clone()])
            } else {
                Err(Error::new("several inputs need --out-dir"))
            };
        };
        let extension = match filetype {
            Some(FileType::Obj) => "o",
            Some(FileType::Hsaco) => "hsaco",
            None if self.pipeline.is_some() => "mlir",
            _ => "s",
        };
        let mut taken = HashMap::new();
        let name = |input: &PathBuf| {
            // Two stages of one program differ in their extensions alone.
            let is_shader = matches!(Source::new(input.display().to_string(), "").language(), Language::Glsl(_));
            let stem = if is_shader { input.file_name() } else { input.file_stem() };
            let path = folder.join(stem.unwrap_or_default()).with_added_extension(extension);
            match taken.insert(path.clone(), input.clone()) {
                Some(other) => Err(Error::new(format!(
                    "{} and {} would both go to {}",
                    other.display(),
                    input.display(),
                    path.display()
                ))),
                None => Ok(Some(path)),
            }
        };
        let outputs = inputs.iter().map(name).collect::<Result<_>>()?;
        let made = std::fs::create_dir_all(folder);
        made.map(|()| outputs)
            .map_err(|error| Loc::of_file(&folder.display().to_string()).error(format!("cannot make it: {error}")))
    }

    /// Returns the exit status, and the notes that have yet to be printed.
    fn run(&self, input: &Path, output: Option<&Path>) -> (u8, Vec<String>) {
        let source = match Source::read(input) {
            Ok(source) => source,
            Err(error) => return (1, vec![error.to_string()]),
        };
        let mut watcher = Watcher::new(self.options);
        let timings = self.options.time_passes.then(timing::start);
        let outcome = catch_fault(|| translate(&source, self, &mut watcher));
        timings.into_iter().for_each(|timings| watcher.note(timings.table()));
        let outcome = outcome.and_then(|bytes| {
            let mut files = watcher.finish(self.options)?;
            files.extend(bytes.map(|bytes| (output, bytes)));
            output::write_all(&files)
        });
        let Err(error) = outcome else { return (0, watcher.notes) };
        watcher.note(rendered(&error, Some(&source.text)));
        if error.cause() == Cause::Fault {
            let path = catch_fault(|| write_reproducer(&source, self));
            let evidence = path.map_or("the input and the command".to_owned(), |path| path.display().to_string());
            watcher.note(format!("note: please report it, with {evidence}"));
        }
        (status_of(&error), watcher.notes)
    }
}

fn write_reproducer(source: &Source, &Job { options, compiler, pipeline }: &Job) -> Result<PathBuf> {
    let arena = Bump::new();
    let module = import::read(&arena, source, compiler.chip, &options.code.front_ends())?;
    let own = pipeline.map_or_else(|| compiler.default_pipeline(&module).map(|own| own.0), Ok)?;
    let Reproducer { pass, ir, .. } =
        Reproducer::find(compiler, module, own).ok_or_else(|| Error::new("it is not in a pass"))?;
    let flags = std::env::args_os().skip(1).filter(|word| !options.inputs.contains(&word.into()));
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
    &Job { options, compiler, pipeline }: &Job,
    watcher: &mut Watcher,
) -> Result<Option<Vec<u8>>> {
    let (arena, front_ends) = (Bump::with_capacity(source.text.len()), options.code.front_ends());
    let source = &*front_ends.prepare(source, compiler.chip)?;
    let mut module = import::read(&arena, source, compiler.chip, &front_ends)?;
    if module.functions.iter().all(|f| !f.is_kernel) && (pipeline.is_none() || options.filetype.is_some()) {
        return Loc::of_file(&source.path).fail("there is no kernel to compile");
    }
    let object = match (pipeline, options.filetype) {
        (None, _)
            if watcher.is_idle(options)
                && let Some(object) = parts::compile(source, &module, compiler, options.code.jobs) =>
        {
            object
        }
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
            .filter(|f| f.is_kernel)
            .zip(&object.kernels)
            .filter(|(_, kernel)| kernel.resources.lds_dwords > object.chip.lds_dwords)
        {
            let (needed, most) = (kernel.resources.lds_dwords, object.chip.lds_dwords);
            watcher.note(format!(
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
    /// In a batch, notes wait for those of the files before.
    holds_notes: bool,
    notes: Vec<String>,
}

impl Observer<'_> for Watcher {
    fn after_pass(&mut self, pass: &Pass, module: &Module) {
        if self.prints_after_all {
            self.note(format!("// -----// IR Dump After {} //----- //\n{}", pass.name, print(module, self.printing)));
        }
    }

    fn trace(&mut self) -> Option<&mut Trace> {
        self.trace.as_mut()
    }
}

impl Watcher {
    fn new(options: &CompileOptions) -> Watcher {
        let traces = options.explain.is_some() || options.rule_stats || options.dump_egraph.is_some();
        Watcher {
            printing: PrintOptions { locations: options.mlir_print_debuginfo },
            prints_after_all: options.print_after_all,
            trace: traces.then(|| Trace::new(options.explain.clone().flatten(), options.dump_egraph.is_some())),
            reflection: None,
            holds_notes: options.inputs.len() > 1,
            notes: Vec::new(),
        }
    }

    /// Whether nothing watches the passes, and no other file wants the cores.
    fn is_idle(&self, options: &CompileOptions) -> bool {
        self.trace.is_none() && !(self.prints_after_all || self.holds_notes || options.time_passes)
    }

    fn note(&mut self, text: String) {
        if self.holds_notes { self.notes.push(text) } else { output::note(&text) }
    }

    /// Prints its notes, and returns the files to write.
    fn finish<'o>(&mut self, options: &'o CompileOptions) -> Result<Vec<output::File<'o>>> {
        let mut files = Vec::new();
        if let Some(path) = options.reflect.as_deref() {
            let json =
                self.reflection.take().ok_or_else(|| Error::new("--reflect needs finished code: add --filetype"))?;
            files.push((Some(path), json.into_bytes()));
        }
        let Some(trace) = self.trace.take() else { return Ok(files) };
        match &options.explain {
            Some(Some(rule)) if trace.verdicts.is_empty() => {
                self.note(format!("'{rule}' did not fire: no op has the name and type of its root"))
            }
            Some(Some(_)) => self.note(trace.verdicts.join("\n")),
            Some(None) => self.note(trace.chains.trim_end().to_owned()),
            None => {}
        }
        if options.rule_stats {
            let rows: String = trace
                .counts
                .iter()
                .map(|(name, (fired, extracted))| format!("\n{fired:>7} {extracted:>9}  {name}"))
                .collect();
            self.note(format!("matched extracted  rule{rows}"));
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
