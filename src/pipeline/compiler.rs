//! The settings of a compilation.

use super::backend::backend_of;
use crate::error::{Error, Result, Warning};
use crate::ir::{CodeObjectVersion, Module};
use crate::r600::Driver;
use crate::rewrite::RuleBook;
use crate::spec::{
    Action, Chip, Dialect, Invocation, List, Pass, TableFile, TargetSetting, load_passes, parse_pipeline,
};
use crate::tables::{PASSES, RULE_SETS, find_chip};
use std::borrow::Cow;

/// The most that any chip has.
pub const MAX_REGISTERS: u32 = 256;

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
    /// The same for its depth.
    pub depth: Option<u32>,
    pub rules: RuleBook,
    pub passes: Cow<'static, [Pass]>,
    pub max_registers: u32,
    /// Lowers one level at a time, in place of all in one e-graph.
    pub by_level: bool,
    /// Runs the verifier after each pass, and the back end's checkers.
    pub verifies: bool,
    /// Gives each object a line table.
    pub has_lines: bool,
    pub driver: Driver,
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
            depth: None,
            rules,
            passes,
            max_registers: MAX_REGISTERS,
            by_level: false,
            verifies: false,
            has_lines: false,
            driver: Driver::default(),
        }
    }
}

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
        let chip = match (self.chip, module.cpu) {
            (Some(chip), _) => chip,
            (_, Some(name)) => find_chip(name).and_then(|named| find_chip(named.name)).map_err(Error::new)?,
            _ => return Err(Error::new("the input names no chip: pass --mcpu (--mcpu=help lists the chips)")),
        };
        let set = self.settings.iter().try_fold(chip, |chip, &(setting, is_on)| chip.with_setting(setting, is_on));
        let mut chip = set.map_err(Error::new)?;
        if let Some(name) = module.cpu
            && let Ok(named) = find_chip(name)
        {
            chip = chip.completed_by(named);
        }
        match self.family {
            Some(family) if family != chip.generation.dialect() => {
                Err(Error::new(format!("{} is not of the family that --march or --mtriple names", chip.name)))
            }
            _ => Ok(chip),
        }
    }

    pub(super) fn pass(&self, invocation: &Invocation) -> Pass {
        *self.passes.iter().find(|pass| pass.name == invocation.pass).expect("the pipeline's parser has checked it")
    }

    /// The steps of a sequence that run at this `-O` level.
    pub(super) fn at_level<'s>(&'s self, steps: &'s [Invocation]) -> impl Iterator<Item = &'s Invocation> {
        steps.iter().filter(|step| self.pass(step).level <= self.level)
    }

    pub(super) fn invocation(&self, name: &str) -> Result<Invocation> {
        let pass = self.passes.iter().find(|pass| pass.name == name);
        let pass = pass.ok_or_else(|| Error::new(format!("there is no pass '{name}'")))?;
        Ok(Invocation { pass: pass.name, options: List(&[]) })
    }

    /// The chip's named pipeline, and what follows it in its family.
    pub fn default_pipeline(&self, module: &Module) -> Result<Vec<Invocation>> {
        let way = match self.level {
            _ if self.by_level => "-by-level",
            3 => "-best",
            _ => "",
        };
        let chip = self.chip_for(module)?;
        let own = format!("{}{way}", chip.pipeline);
        [&*own].into_iter().chain(backend_of(chip).emission()).map(|name| self.invocation(name)).collect()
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
}
