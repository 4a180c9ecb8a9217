//! Gathers what the flags ask to see of one module's compilation.

use super::options::{CompileOptions, StatsFormat};
use super::pass_statistics::PassStatistics;
use super::{stats, timing};
use crate::cli::report::Report;
use crate::cli::{message, output, status_of};
use crate::error::{Error, Loc, Result, Warning};
use crate::import::Source;
use crate::ir::Module;
use crate::object::{Binary, reflect};
use crate::pipeline::{Observer, warnings};
use crate::rewrite::Trace;
use crate::spec::{Action, Pass};
use crate::syntax::{PrintOptions, print};
use hashbrown::HashMap;

/// Text for standard error. In a batch, it waits for that of the files before.
pub struct Notes(Option<Vec<String>>);

impl Notes {
    pub fn new(waits: bool) -> Notes {
        Notes(waits.then(Vec::new))
    }

    pub fn add(&mut self, text: String) {
        match &mut self.0 {
            Some(held) => held.push(text),
            None => output::note(&text),
        }
    }

    /// Returns the exit status that it calls for.
    pub fn error(&mut self, error: &Error, stdin: &str) -> u8 {
        self.add(message::error(error, stdin));
        status_of(error)
    }

    pub fn flush(self) {
        self.0.iter().flatten().for_each(|text| output::note(text));
    }
}

pub struct Watcher<'o, 'n> {
    options: &'o CompileOptions,
    notes: &'n mut Notes,
    pub printing: PrintOptions,
    trace: Option<Trace>,
    timings: Option<timing::Timings>,
    report: Option<Report>,
    statistics: Option<PassStatistics>,
    /// For `--mlir-print-ir-after-change`: the IR at the last start of each pass.
    texts_before: HashMap<&'static str, String>,
    warnings: Vec<Warning>,
    files: Vec<output::File<'o>>,
}

impl Observer<'_> for Watcher<'_, '_> {
    fn before_pass(&mut self, pass: &Pass, module: &Module) {
        self.statistics.iter_mut().for_each(|statistics| statistics.before_pass(module));
        self.before(pass, module, self.options.mlir_print_ir_before_all && !matches!(pass.action, Action::Retry(_)));
    }

    fn after_pass(&mut self, pass: &Pass, module: &Module) {
        self.after(pass, module, self.options.dumps_after_all());
        self.statistics.iter_mut().for_each(|statistics| statistics.after_pass(pass.name, module));
        self.report.iter_mut().for_each(|report| report.add_pass(pass.name, module));
    }

    fn before_pipeline(&mut self, pipeline: &Pass, module: &Module) {
        self.before(pipeline, module, false);
    }

    fn after_pipeline(&mut self, pipeline: &Pass, module: &Module) {
        self.after(pipeline, module, false);
    }

    fn trace(&mut self) -> Option<&mut Trace> {
        self.trace.as_mut()
    }
}

impl<'o, 'n> Watcher<'o, 'n> {
    pub fn new(options: &'o CompileOptions, notes: &'n mut Notes) -> Self {
        let reports = options.report.is_some();
        let traces = options.explain.is_some() || options.rule_stats || options.dump_egraph.is_some() || reports;
        Watcher {
            options,
            notes,
            printing: PrintOptions {
                locations: options.mlir_print_debuginfo,
                generic_form: options.mlir_print_op_generic,
            },
            trace: traces.then(|| Trace::new(options.explain.clone().flatten(), options.dump_egraph.is_some())),
            timings: (options.mlir_timing || reports).then(timing::start),
            report: reports.then(Report::default),
            statistics: options.mlir_pass_statistics.then(PassStatistics::default),
            texts_before: HashMap::new(),
            warnings: Vec::new(),
            files: Vec::new(),
        }
    }

    /// Whether nothing watches the passes, and no other file wants the cores.
    pub fn is_idle(&self) -> bool {
        let gathers = self.trace.is_some() || self.timings.is_some() || self.statistics.is_some();
        !gathers && !self.options.dumps_ir() && self.options.inputs.len() == 1
    }

    fn before(&mut self, pass: &Pass, module: &Module, dumps_all: bool) {
        if self.options.mlir_print_ir_after_change {
            self.texts_before.insert(pass.name, print(module, self.printing));
        }
        if dumps_all || self.options.mlir_print_ir_before.iter().any(|name| name == pass.name) {
            self.dump("Before", pass, &print(module, self.printing));
        }
    }

    fn after(&mut self, pass: &Pass, module: &Module, dumps_all: bool) {
        if dumps_all || self.options.mlir_print_ir_after.iter().any(|name| name == pass.name) {
            let text = print(module, self.printing);
            if self.texts_before.get(pass.name) != Some(&text) {
                self.dump("After", pass, &text);
            }
        }
    }

    fn dump(&mut self, when: &str, pass: &Pass, text: &str) {
        self.notes.add(format!("// -----// IR Dump {when} {} //----- //\n{text}", pass.name));
    }

    pub fn after_reading(&mut self, module: &Module) {
        self.report.iter_mut().for_each(|report| report.add_pass("read", module));
    }

    /// Takes in the result.
    pub fn describe(&mut self, source: &Source, modules: &[Module], object: Option<&Binary>) -> Result<()> {
        let options = self.options;
        let counts = options.stats.is_some() || options.stats_file.is_some() || self.report.is_some();
        let facts = object.filter(|_| counts).map_or(Ok(Vec::new()), Binary::facts).map_err(Error::new)?;
        self.report
            .iter_mut()
            .zip(modules.last())
            .for_each(|(report, module)| report.add_result(module, stats::lines(&facts)));
        let Some(object) = object else { return Ok(()) };
        self.report.iter_mut().try_for_each(|report| report.add_code(object)).map_err(Error::new)?;
        self.warnings = modules.iter().flat_map(|module| warnings(module, object)).collect();
        if let Some(path) = options.reflect.as_deref() {
            let not_a_shader =
                || Loc::of_file(&source.path).error("--reflect describes a shader, and this is a kernel");
            self.files.push((Some(path), reflect(modules, object).ok_or_else(not_a_shader)?.into_bytes()));
        }
        let json = || stats::json(object.chip(), &facts);
        self.files.extend(options.stats_file.as_deref().map(|path| (Some(path), (json() + "\n").into_bytes())));
        match options.stats {
            Some(StatsFormat::Text) => self.notes.add(stats::lines(&facts).join("\n")),
            Some(StatsFormat::Json) => self.notes.add(json()),
            None => {}
        }
        Ok(())
    }

    /// Prints its notes, adds its files to `files`, and returns the warnings.
    pub fn finish(mut self, source: &Source, has_succeeded: bool, files: &mut Vec<output::File<'o>>) -> Vec<Warning> {
        let options = self.options;
        self.timings.iter().filter(|_| options.mlir_timing).for_each(|timings| self.notes.add(timings.table()));
        self.statistics.iter().for_each(|statistics| self.notes.add(statistics.table()));
        if !has_succeeded {
            return Vec::new();
        }
        files.append(&mut self.files);
        let Some(trace) = self.trace else { return self.warnings };
        if let (Some(report), Some(timings)) = (self.report, self.timings) {
            files.push((options.report.as_deref(), report.page(source, &trace, &timings.rows()).into_bytes()));
        }
        match &options.explain {
            Some(Some(rule)) if trace.verdicts.is_empty() => {
                self.notes.add(format!("'{rule}' did not fire: no op has the name and type of its root"))
            }
            Some(Some(_)) => self.notes.add(trace.verdicts.join("\n")),
            Some(None) => self.notes.add(trace.chains.trim_end().to_owned()),
            None => {}
        }
        if options.rule_stats {
            let row =
                |(name, (fired, extracted)): (&String, &(u32, u32))| format!("\n{fired:>7} {extracted:>9}  {name}");
            self.notes.add(format!("matched extracted  rule{}", String::from_iter(trace.counts.iter().map(row))));
        }
        files.extend(options.dump_egraph.as_deref().map(|path| (Some(path), trace.drawing.into_bytes())));
        self.warnings
    }
}
