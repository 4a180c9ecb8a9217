//! Runs pipelines of passes, as `passes/` and the user define them.

mod native;
mod reproducer;
mod runner;
mod slice;

pub use reproducer::{Reproducer, catch_fault};

use crate::error::{Error, Result, Warning};
use crate::ir::{CodeObjectVersion, Function, Module, Op, Stage};
use crate::object::Binary;
use crate::rewrite::{RuleBook, Trace};
use crate::spec::{
    Action, Chip, Dialect, Invocation, List, Pass, TableFile, TargetSetting, load_passes, parse_pipeline,
};
use crate::tables::{PASSES, RULE_SETS, find_chip};
use crate::{gcn, r600};
use std::borrow::Cow;

/// The most that any chip has.
pub const MAX_REGISTERS: u32 = 256;
/// The passes recurse over regions, which may nest `MAX_NESTING` deep. Only what is used gets memory.
pub const STACK_BYTES: usize = 64 << 20;

/// Everything that decides what code a module becomes.
#[derive(Clone)]
pub struct Compiler {
    /// Overrides the chip that the input names.
    pub chip: Option<&'static Chip>,
    /// Override the settings of that chip.
    pub settings: Vec<(TargetSetting, bool)>,
    /// For a module that names none.
    pub code_object_version: Option<CodeObjectVersion>,
    /// The machine dialect that the chip must have.
    pub family: Option<Dialect>,
    pub level: u8,
    /// Overrides the fuel of each rewrite pass.
    pub fuel: Option<u32>,
    pub rules: RuleBook,
    pub passes: Cow<'static, [Pass]>,
    pub max_registers: u32,
    /// Lowers one level at a time, in place of all in one e-graph.
    pub by_level: bool,
    /// Runs the verifier after each pass, and the back end's checkers.
    pub verifies: bool,
}

impl Default for Compiler {
    fn default() -> Self {
        let (rules, passes) = (RuleBook::default(), Cow::Borrowed(PASSES));
        Compiler {
            chip: None,
            settings: Vec::new(),
            code_object_version: None,
            family: None,
            level: 2,
            fuel: None,
            rules,
            passes,
            max_registers: MAX_REGISTERS,
            by_level: false,
            verifies: false,
        }
    }
}

/// Watches a pipeline run.
pub trait Observer<'a> {
    /// Also called for a pass that retries others, but not for a mere sequence.
    fn before_pass(&mut self, _pass: &Pass, _module: &Module<'a>) {}

    fn after_pass(&mut self, _pass: &Pass, _module: &Module<'a>) {}

    /// For a sequence of passes, or a choice of the best.
    fn before_pipeline(&mut self, _pipeline: &Pass, _module: &Module<'a>) {}

    /// For those, and for a pass that retries others.
    fn after_pipeline(&mut self, _pipeline: &Pass, _module: &Module<'a>) {}

    fn trace(&mut self) -> Option<&mut Trace> {
        None
    }
}

impl Observer<'_> for () {}

impl Compiler {
    pub fn add_passes(&mut self, file: TableFile) -> Result<()> {
        let known = self.passes.len();
        load_passes(file, RULE_SETS, self.passes.to_mut())?;
        match self.passes[known..].iter().find(|pass| matches!(pass.action, Action::Native)) {
            Some(pass) => crate::error::Loc::of_file(file.path)
                .fail(format!("'{}' is Native, as only a built-in pass can be", pass.name)),
            None => Ok(()),
        }
    }

    pub fn parse_pipeline(&self, text: &str) -> Result<List<Invocation>> {
        parse_pipeline(text, &self.passes).map_err(|error| Error::new(error.message))
    }

    pub fn chip_for(&self, module: &Module) -> Result<&'static Chip> {
        let named = module.cpu.map(find_chip);
        let chip = match (self.chip, named.clone()) {
            (Some(chip), _) => chip,
            (_, Some(named)) => find_chip(named.map_err(Error::new)?.name).map_err(Error::new)?,
            _ => return Err(Error::new("the input names no chip: pass --mcpu (--mcpu=help lists the chips)")),
        };
        let set = self.settings.iter().try_fold(chip, |chip, &(setting, is_on)| chip.with_setting(setting, is_on));
        let chip = named.into_iter().flatten().fold(set.map_err(Error::new)?, Chip::completed_by);
        match self.family {
            Some(family) if family != chip.generation.dialect() => {
                Err(Error::new(format!("{} is not of the family that --march or --mtriple names", chip.name)))
            }
            _ => Ok(chip),
        }
    }

    fn pass(&self, invocation: &Invocation) -> Pass {
        *self.passes.iter().find(|pass| pass.name == invocation.pass).expect("the pipeline's parser has checked it")
    }

    /// The steps of a sequence that run at this `-O` level.
    fn at_level<'s>(&'s self, steps: &'s [Invocation]) -> impl Iterator<Item = &'s Invocation> {
        steps.iter().filter(|step| self.pass(step).level <= self.level)
    }

    /// The chip's named pipeline.
    pub fn default_pipeline(&self, module: &Module) -> Result<List<Invocation>> {
        let way = match self.level {
            _ if self.by_level => "-by-level",
            3 => "-best",
            _ => "",
        };
        self.parse_pipeline(&format!("{}{way}", self.chip_for(module)?.pipeline))
    }

    pub fn run<'a>(
        &self,
        module: &mut Module<'a>,
        pipeline: &[Invocation],
        observer: &mut dyn Observer<'a>,
    ) -> Result<()> {
        if self.chip.is_some() || module.cpu.is_some() && !self.settings.is_empty() {
            module.cpu = Some(self.chip_for(module)?.id);
        }
        self.choose_version(module);
        runner::run(self, module, pipeline, observer)
    }

    /// The module's own version stands, as with llc: its code already reads that version's hidden arguments.
    pub fn choose_version(&self, module: &mut Module) {
        match (module.code_object_version, self.code_object_version) {
            (Some(own), Some(asked)) if own != asked => {
                let message = format!("the module is for code object version {}, and stays so", own as u32);
                if module.warnings.iter().all(|other| other.message != message) {
                    module.warnings.push(Warning { loc: Default::default(), message });
                }
            }
            (own, asked) => module.code_object_version = own.or(asked),
        }
    }

    /// Encodes a module that has been through its pipeline.
    pub fn emit(&self, module: &Module) -> Result<Binary> {
        let _span = tracing::info_span!("pass", name = "encode").entered();
        let chip = self.chip_for(module)?;
        for f in &module.functions {
            if f.stage != Stage::Allocated {
                return f.loc.fail(format!(
                    "'@{}' has no registers yet: the pipeline must end with '{}-allocate'",
                    f.name, chip.pipeline
                ));
            }
            check_family(f, chip.generation.dialect())?;
        }
        match chip.is_gcn() {
            true => gcn::emit(module, chip, self.verifies).map(Binary::Gcn),
            false => r600::emit(module, chip, self.verifies).map(Binary::TeraScale),
        }
    }

    pub fn compile<'a>(&self, module: &mut Module<'a>, observer: &mut dyn Observer<'a>) -> Result<Binary> {
        self.run(module, &self.default_pipeline(module)?, observer)?;
        self.emit(module)
    }
}

/// What the input has asked for in vain, and what may keep its object from running.
pub fn warnings(module: &Module, binary: &Binary) -> Vec<Warning> {
    let Binary::TeraScale(object) = binary else { return module.warnings.clone() };
    let warning = |(f, kernel): (&Function, &crate::object::r600::Kernel)| {
        let (needed, most) = (kernel.resources.lds_dwords, object.chip.lds_dwords);
        let message = || format!("this kernel needs {needed} dwords of local memory, and drivers give it {most}");
        (needed > most).then(|| Warning { loc: f.loc, message: message() })
    };
    let own = module.functions.iter().filter(|f| f.is_kernel).zip(&object.kernels).filter_map(warning);
    module.warnings.iter().cloned().chain(own).collect()
}

fn check_family(f: &Function, dialect: Dialect) -> Result<()> {
    let is_foreign = |op: &&Op| op.code.row().dialect.is_machine() && op.code.row().dialect != dialect;
    match f.ops.ids().map(|op| &f.ops[op]).find(is_foreign) {
        Some(op) => op.loc.fail(format!("'{}' is an op of the other family", op.name())),
        None => Ok(()),
    }
}
