//! The default command: each input through a pipeline, to IR, assembly or an object.

mod expectations;
mod options;
mod pass_statistics;
mod stats;
mod tasks;
mod timing;
mod translate;
mod watcher;

pub use options::{CompileOptions, FileType};

use super::{jobs, lists, message, output, status_of};
use crate::error::{Cause, Error, Result};
use crate::import::Source;
use crate::pipeline::{Compiler, catch_fault};
use crate::spec::{Invocation, unknown};
use std::path::Path;
use std::process::ExitCode;
use tasks::Task;
use watcher::{Notes, Watcher};

const SEPARATOR: &str = "// -----";

pub fn compile(options: CompileOptions) -> Result<ExitCode> {
    if options.code.mcpu.as_deref() == Some("help") {
        return output::print(lists::chips());
    }
    let has_lines = options.code.line_tables || options.report.is_some() && options.filetype != Some(FileType::Clover);
    let compiler = Compiler { verifies: options.verify_each, has_lines, ..options.code.compiler()? };
    if options.list_passes || options.show_dialects {
        return output::print(if options.list_passes { lists::passes(&compiler.passes) } else { lists::dialects() });
    }
    let pipeline = options.code.pipeline(&compiler)?;
    let job = Job { options: &options, compiler: &compiler, pipeline: pipeline.as_deref() };
    job.check_flags()?;
    let (mut status, tasks) = (0, tasks::tasks(&options, job.prints_ir())?);
    let others = [&options.reflect, &options.report, &options.stats_file, &options.dump_egraph];
    let inputs = options.inputs.iter().chain(&options.link_with).chain(options.code.files());
    output::check_distinct(inputs, tasks.iter().map(|task| &task.output).chain(others).flatten())?;
    let work = |task: &Task| {
        let mut notes = Notes::new(tasks.len() > 1);
        (job.run(task.input, task.partner, task.output.as_deref(), &mut notes), notes)
    };
    let finish = |_: &_, (own, notes): (u8, Notes)| {
        notes.flush();
        status = status.max(own);
        Ok(())
    };
    jobs::in_order(&tasks, options.code.jobs, work, finish)?;
    Ok(ExitCode::from(status))
}

#[derive(Clone, Copy)]
struct Job<'j> {
    options: &'j CompileOptions,
    compiler: &'j Compiler,
    pipeline: Option<&'j [Invocation]>,
}

impl<'j> Job<'j> {
    fn check_flags(&self) -> Result<()> {
        let (options, passes) = (self.options, || self.compiler.passes.iter().map(|pass| pass.name));
        options.explain.iter().flatten().try_for_each(|name| self.compiler.rules.check_name(name))?;
        if let Some(name) = options.dumped_passes().find(|name| passes().all(|pass| pass != *name)) {
            return Err(Error::new(unknown("pass", name, passes())));
        }
        if let Some(flag) = options.needs_code().filter(|_| self.prints_ir()) {
            return Err(Error::new(format!("{flag} needs finished code: add --filetype")));
        }
        if options.code.line_tables && options.filetype == Some(FileType::Gsh) {
            return Err(Error::new("a .gsh file has no place for the line tables of -g"));
        }
        if options.split_input_file && !matches!(options.filetype, None | Some(FileType::Asm | FileType::Null)) {
            return Err(Error::new("--split-input-file writes text, since objects cannot be joined"));
        }
        Ok(())
    }

    /// Whether the flags ask for IR, and not for code.
    fn prints_ir(&self) -> bool {
        let options = self.options;
        options.filetype.is_none() && (self.pipeline.is_some() || options.stop_after.is_some() || self.only_prints())
    }

    /// A flag about the IR's text, with nothing else for it to apply to, asks for the input as it is read.
    fn only_prints(&self) -> bool {
        let options = self.options;
        (options.mlir_print_op_generic || options.mlir_print_debuginfo)
            && !(options.dumps_ir() || options.report.is_some() || options.filetype.is_some())
            && options.start_after.is_none()
            && options.stop_after.is_none()
    }

    /// Returns the exit status.
    fn run(&self, input: &Path, partner: Option<&Path>, output: Option<&'j Path>, notes: &mut Notes) -> u8 {
        let (source, partner) =
            match Source::read(input).and_then(|source| Ok((source, partner.map(Source::read).transpose()?))) {
                Ok(sources) => sources,
                Err(error) => return notes.error(&error, ""),
            };
        let pieces = if self.options.split_input_file { split(source) } else { vec![source] };
        let (mut status, mut files, mut results) = (0, Vec::new(), Vec::new());
        for piece in &pieces {
            let (own, result) = self.run_piece(piece, partner.as_ref(), &mut files, notes);
            status = status.max(own);
            results.push(result);
        }
        let result = match &mut results[..] {
            [only] => only.take(),
            _ if self.options.filetype == Some(FileType::Null) => None,
            _ => Some(
                Vec::from_iter(results.into_iter().map(Option::unwrap_or_default))
                    .join(format!("{SEPARATOR}\n").as_bytes()),
            ),
        };
        // A failed run leaves no file, but a pipe still gets the pieces that worked.
        let is_pipe = output.is_none_or(|path| path == Path::new("-"));
        files.retain(|_| status == 0);
        files.extend(result.filter(|_| status == 0 || is_pipe).map(|bytes| (output, bytes)));
        output::write_all(&files).map_or_else(|error| notes.error(&error, ""), |()| status)
    }

    /// Returns the exit status and the result. What else is to be written goes to `files`.
    fn run_piece(
        &self,
        source: &Source,
        partner: Option<&Source>,
        files: &mut Vec<output::File<'j>>,
        notes: &mut Notes,
    ) -> (u8, Option<Vec<u8>>) {
        let mut watcher = Watcher::new(self.options, notes);
        let outcome = catch_fault(|| self.translate(source, partner, &mut watcher));
        let warnings = watcher.finish(source, outcome.is_ok(), files);
        match outcome {
            Err(error) if error.cause() == Cause::Fault => {
                notes.error(&error, &source.text);
                let path = catch_fault(|| self.write_reproducer(source));
                let evidence = path.map_or("the input and the command".to_owned(), |path| path.display().to_string());
                notes.add(format!("note: please report it, with {evidence}"));
                (status_of(&error), None)
            }
            _ if self.options.verify_diagnostics => {
                let surprises = expectations::compare(source, outcome.as_ref().err(), &warnings);
                let status = surprises.iter().map(|surprise| notes.error(surprise, &source.text)).max();
                (status.unwrap_or(0), outcome.ok().flatten())
            }
            Err(error) => (notes.error(&error, &source.text), None),
            Ok(result) => {
                warnings.iter().for_each(|warning| notes.add(message::warning(warning)));
                (0, result)
            }
        }
    }
}

/// Each piece starts with blank lines in place of those before it, so that locations are those of the file.
fn split(source: Source) -> Vec<Source> {
    let mut texts = vec![String::new()];
    for (index, line) in source.text.lines().enumerate() {
        match texts.last_mut() {
            Some(text) if line.trim() != SEPARATOR => text.extend([line, "\n"]),
            _ => texts.push("\n".repeat(index + 1)),
        }
    }
    let piece = |text: String| Source { binary: source.binary.clone(), ..Source::new(&source.path, text) };
    texts.into_iter().map(piece).collect()
}
