//! Runs pipelines of passes, as `passes/` and the user define them.

mod native;
mod reproducer;

pub use reproducer::{Reproducer, catch_fault};

use crate::error::{Cause, Error, Result};
use crate::ir::{Function, Key, Module, Op, Stage, verify};
use crate::object::Binary;
use crate::rewrite::{self, RuleBook, Trace};
use crate::spec::{Action, Chip, Dialect, Invocation, List, Pass, TableFile, load_passes, parse_pipeline};
use crate::tables::{PASSES, RULE_SETS, find_chip};
use crate::transform::structurize;
use crate::{gcn, r600};
use native::{Native, Work};
use std::borrow::Cow;

/// The most that any chip has.
pub const MAX_REGISTERS: u32 = 256;
/// By then, spilling has left nothing in registers but each op's own operands.
const MAX_ATTEMPTS: u32 = 24;

/// Everything that decides what code a module becomes.
#[derive(Clone)]
pub struct Compiler {
    /// Overrides the chip that the input names.
    pub chip: Option<&'static Chip>,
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
        match (self.chip, module.cpu) {
            (Some(chip), _) => Ok(chip),
            (_, Some(name)) => find_chip(name).map_err(Error::new),
            _ => Err(Error::new("the input names no chip: pass --mcpu (--mcpu=help lists the chips)")),
        }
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
        module.cpu = self.chip.map(|chip| chip.name).or(module.cpu);
        let mut runner = Runner { compiler: self, observer, attempts: Vec::new(), function: 0 };
        pipeline.iter().try_for_each(|invocation| runner.invoke(module, invocation))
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

struct Runner<'r, 'a> {
    compiler: &'r Compiler,
    observer: &'r mut dyn Observer<'a>,
    /// For each function, how often it has run out of registers.
    attempts: Vec<u32>,
    /// The function that a pass worked on last.
    function: usize,
}

/// What a pass knows besides its IR.
struct Context<'c> {
    /// Fails if no chip is known, which not every pass minds.
    chip: &'c dyn Fn() -> Result<&'static Chip>,
    max_registers: u32,
    /// How many times allocation has failed.
    attempt: u32,
    pass: &'c Pass,
    invocation: &'c Invocation,
}

impl Context<'_> {
    fn r600(&self) -> Result<r600::Target<'static>> {
        let registers = self.max_registers.min(crate::isa::r600::MAX_REGISTERS);
        Ok(r600::Target { chip: (self.chip)()?, registers, attempt: self.attempt })
    }

    fn gcn(&self) -> Result<gcn::Target> {
        Ok(gcn::Target { chip: (self.chip)()?, registers: self.max_registers, attempt: self.attempt })
    }

    fn option(&self, name: &str) -> u32 {
        let mut values = self.invocation.options.iter().rev().chain(self.pass.options.iter());
        values.find(|(other, _)| *other == name).map_or(0, |(_, value)| *value)
    }
}

impl<'a> Runner<'_, 'a> {
    fn pass(&self, invocation: &Invocation) -> Pass {
        *self
            .compiler
            .passes
            .iter()
            .find(|pass| pass.name == invocation.pass)
            .expect("the pipeline's parser has checked the name")
    }

    fn sequence(&mut self, module: &mut Module<'a>, steps: &[Invocation]) -> Result<()> {
        let level = self.compiler.level;
        steps
            .iter()
            .try_for_each(|step| if self.pass(step).level <= level { self.invoke(module, step) } else { Ok(()) })
    }

    /// Only the run that counts is observed. If every way fails, that is the first.
    fn best(&mut self, module: &mut Module<'a>, ways: &[Invocation]) -> Result<()> {
        let outcome = |way: &&Invocation| {
            let mut copy = module.clone();
            let outcome = self.compiler.run(&mut copy, std::slice::from_ref(way), &mut ());
            outcome.map(|()| cost(&copy)).map_err(|error| error.cause() != Cause::Fault)
        };
        // A fault of our own must not hide behind a way that works.
        let rank = |way: &&Invocation| {
            outcome(way).map_or_else(|is_refusal| (if is_refusal { 2 } else { 0 }, (0, 0)), |cost| (1, cost))
        };
        ways.iter().min_by_key(rank).map_or(Ok(()), |way| self.invoke(module, way))
    }

    fn retry(&mut self, module: &mut Module<'a>, steps: &[Invocation]) -> Result<()> {
        self.attempts = vec![0; module.functions.len()];
        let before = module.functions.clone();
        loop {
            match self.sequence(module, steps) {
                Err(error)
                    if error.cause() == Cause::Registers
                        && self.attempts.get(self.function).is_some_and(|&made| made < MAX_ATTEMPTS) =>
                {
                    self.attempts[self.function] += 1;
                    module.functions = before.clone();
                }
                outcome => return outcome,
            }
        }
    }

    fn invoke(&mut self, module: &mut Module<'a>, invocation: &Invocation) -> Result<()> {
        let pass = self.pass(invocation);
        match pass.action {
            Action::Sequence(steps) => return self.sequence(module, &steps),
            Action::Best(ways) => return self.best(module, &ways),
            _ => {}
        }
        self.observer.before_pass(&pass, module);
        if let Action::Retry(steps) = pass.action {
            return self.retry(module, &steps);
        }
        let came_allocated = module.functions.iter().any(|f| f.stage == Stage::Allocated);
        tracing::info_span!("pass", name = pass.name).in_scope(|| self.transform(module, &pass, invocation))?;
        for f in module.functions.iter().filter(|_| self.compiler.verifies) {
            let blame = |error: Error| {
                let error = error.loc().error(format!("after '{}': {}", pass.name, error.message()));
                if came_allocated { error } else { error.because(Cause::Fault) }
            };
            verify(f, f.stage).map_err(blame)?;
            if f.stage == Stage::Allocated {
                let chip = self.compiler.chip_for(module)?;
                let check = if chip.is_gcn() { gcn::check_allocation } else { r600::check_allocation };
                check(f, chip).map_err(blame)?;
            }
        }
        self.observer.after_pass(&pass, module);
        Ok(())
    }

    /// A function that is past a pass's stage is left alone, so that a pipeline can take up what any pass has printed.
    fn transform(&mut self, module: &mut Module<'a>, pass: &Pass, invocation: &Invocation) -> Result<()> {
        let (compiler, named) = (self.compiler, Module { cpu: module.cpu, ..Module::default() });
        let chip = &|| compiler.chip_for(&named);
        let context = |attempt: u32| Context { chip, max_registers: compiler.max_registers, attempt, pass, invocation };
        let Native { takes, gives, work } = match pass.action {
            Action::Rewrite { keep, .. } if keep.iter().all(|dialect| dialect.is_machine()) => {
                Native::rewrite(Stage::Selected)
            }
            Action::Rewrite { .. } => Native::rewrite(Stage::Scalar),
            _ => native::find(pass.name)
                .ok_or_else(|| Error::new(format!("no Rust code implements the pass '{}'", pass.name)))?,
        };
        module.functions.iter_mut().try_for_each(|f| advance(f, *takes.start(), pass))?;
        if let Some(dialect) = [Dialect::R600, Dialect::Gcn]
            .into_iter()
            .find(|dialect| matches!(pass.action, Action::Native) && pass.name.starts_with(dialect.name()))
        {
            let chip = chip().ok();
            if let Some(chip) = chip.filter(|chip| chip.generation.dialect() != dialect) {
                return Err(Error::new(format!("'{}' is no pass for {}", pass.name, chip.name)));
            }
            module.functions.iter().try_for_each(|f| check_family(f, dialect))?;
        }
        if let Work::Module(run) = work {
            let applies = module.functions.iter().all(|f| takes.contains(&f.stage));
            return if applies { run(module, &context(0)) } else { Ok(()) };
        }
        for (index, f) in module.functions.iter_mut().enumerate().filter(|(_, f)| takes.contains(&f.stage)) {
            self.function = index;
            let context = context(self.attempts.get(index).copied().unwrap_or(0));
            match (work, pass.action) {
                (Work::Function(run), _) => run(f, &context)?,
                (_, Action::Rewrite { sets, keep }) => {
                    let fuel = context.option("fuel");
                    let fuel = [0, fuel.min(1), fuel, fuel.saturating_mul(4)];
                    let (chip, optimizes, fuel) = (
                        &f.chip_in_mode(chip()?),
                        compiler.level > 0,
                        compiler.fuel.unwrap_or(fuel[compiler.level as usize]),
                    );
                    let settings = rewrite::Settings {
                        book: &compiler.rules,
                        chip,
                        sets,
                        keep: &keep,
                        optimizes,
                        fuel,
                        rounds: [1, 1, 2, 3][compiler.level as usize],
                    };
                    rewrite::rewrite(f, settings, self.observer.trace())?;
                }
                _ => {}
            }
            f.stage = f.stage.max(gives);
        }
        Ok(())
    }
}

/// Scratch memory, and then the bundles and clauses, or the instructions by their rates.
fn cost(module: &Module) -> (u32, u64) {
    let of_op = |op: &Op| match op.code.row() {
        row if row.dialect == Dialect::R600 => u64::from(!op.blocks.is_empty()),
        row => u64::from(row.cost + 1) / 4,
    };
    let ops = module.functions.iter().flat_map(|f| f.all_ops().into_iter().map(|op| of_op(&f.ops[op])));
    (module.functions.iter().filter_map(|f| f.attrs.get(Key::ScratchDwords)).sum(), ops.sum())
}

/// Brings a function to the stage that a pass needs. Text that names no stage may meet its demands already.
fn advance(f: &mut Function, needed: Stage, pass: &Pass) -> Result<()> {
    if needed >= Stage::Structured {
        structurize(f)?;
    }
    if f.stage < needed {
        verify(f, needed.min(Stage::Selected))?;
        if needed > Stage::Selected {
            return f.loc.fail(format!(
                "'{}' needs a function at the stage '{}', but this one is '{}'",
                pass.name,
                needed.name(),
                f.stage.name()
            ));
        }
        f.stage = needed;
    }
    Ok(())
}

fn check_family(f: &Function, dialect: Dialect) -> Result<()> {
    let is_foreign = |op: &&Op| op.code.row().dialect.is_machine() && op.code.row().dialect != dialect;
    match f.ops.ids().map(|op| &f.ops[op]).find(is_foreign) {
        Some(op) => op.loc.fail(format!("'{}' is an op of the other family", op.name())),
        None => Ok(()),
    }
}
