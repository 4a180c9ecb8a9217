//! Takes a module through passes, and through the pipelines that they make up.

use super::backend::{backend_of, check_family};
use super::compiler::Compiler;
use super::native::{self, Context, Native, Work};
use super::observer::Observer;
use crate::error::{Cause, Error, Result};
use crate::ir::{Function, Module, Op, Stage, verify};
use crate::object::Binary;
use crate::rewrite;
use crate::spec::{Action, Chip, Dialect, Invocation, Pass};
use crate::transform::structurize;

/// By then, spilling has left nothing in registers but each op's own operands.
const MAX_ATTEMPTS: u32 = 24;

impl Compiler {
    pub fn run<'a>(
        &self,
        module: &mut Module<'a>,
        pipeline: &[Invocation],
        observer: &mut dyn Observer<'a>,
    ) -> Result<()> {
        if self.chip.is_some() || module.cpu.is_some() && !self.settings.is_empty() {
            let (id, linear) = (self.chip_for(module)?.id, module.functions.iter().find(|f| f.stage >= Stage::Linear));
            let own = Compiler::default().chip_for(module).map(|chip| chip.id);
            if let (Some(f), Ok(own)) = (linear, own)
                && own != id
            {
                return f.loc.fail(format!("these instructions are for {own}, and not for {id}"));
            }
            module.cpu = Some(id);
        }
        self.choose_version(module);
        if module.has_machine_text {
            module.functions.iter().try_for_each(|f| self.verify_for_chip(f, module))?;
        }
        let chip = self.chip_for(module).map_err(|error| error.message().to_owned());
        let chip = chip.as_ref().copied().map_err(String::as_str);
        let mut runner = Runner { compiler: self, chip, observer, retry: None, family: None };
        pipeline.iter().try_for_each(|invocation| runner.invoke(module, invocation))
    }

    fn verify_for_chip(&self, f: &Function, module: &Module) -> Result<()> {
        let Ok(chip) = self.chip_for(module) else { return Ok(()) };
        check_family(f, chip.generation.dialect())?;
        backend_of(chip).verify(f, chip)
    }

    fn checks(&self, module: &Module) -> bool {
        self.verifies || module.has_machine_text
    }

    /// Encodes a module that has its registers.
    pub fn emit(&self, module: &Module) -> Result<Binary> {
        let chip = self.chip_for(module)?;
        if let Some(f) = module.functions.iter().find(|f| f.stage < Stage::Allocated) {
            let (name, pipeline) = (f.name, chip.pipeline);
            return f
                .loc
                .fail(format!("'@{name}' has no registers yet: the pipeline must end with '{pipeline}-allocate'"));
        }
        let (backend, mut finished) = (backend_of(chip), None);
        if let Some(name) = backend.emission()
            && module.functions.iter().any(|f| f.stage < backend.last_stage())
        {
            self.run(finished.insert(module.clone()), &[self.invocation(name)?], &mut ())?;
        }
        let _span = tracing::info_span!("pass", name = "encode").entered();
        backend.encode(finished.as_ref().unwrap_or(module), chip, self.checks(module), self.has_lines)
    }

    /// Runs these passes, or else the chip's own.
    pub fn lower<'a>(
        &self,
        module: &mut Module<'a>,
        pipeline: Option<&[Invocation]>,
        observer: &mut dyn Observer<'a>,
    ) -> Result<()> {
        let own = self.default_pipeline(module)?;
        self.run(module, pipeline.unwrap_or(&own), observer)
    }

    pub fn compile<'a>(&self, module: &mut Module<'a>, observer: &mut dyn Observer<'a>) -> Result<Binary> {
        self.lower(module, None, observer)?;
        self.emit(module)
    }
}

/// A function, in a round of passes that are retried.
#[derive(Clone, Copy)]
enum Attempt {
    /// With how often it has run out of registers.
    Running(u32),
    Failed(u32),
    Done,
}

struct Runner<'r, 'a> {
    compiler: &'r Compiler,
    chip: Result<&'static Chip, &'r str>,
    observer: &'r mut dyn Observer<'a>,
    /// The family that all machine ops are known to be of. No pass brings in those of a chip that is not the module's.
    family: Option<Dialect>,
    /// For each function, while passes are retried.
    retry: Option<Vec<Attempt>>,
}

impl<'a> Runner<'_, 'a> {
    fn sequence(&mut self, module: &mut Module<'a>, steps: &[Invocation]) -> Result<()> {
        self.compiler.at_level(steps).try_for_each(|step| self.invoke(module, step))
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

    /// A function that runs out of registers sits out the rest of the round, and only such functions start again.
    fn retry(&mut self, module: &mut Module<'a>, steps: &[Invocation]) -> Result<()> {
        let before = module.functions.clone();
        let outer = self.retry.replace(vec![Attempt::Running(0); before.len()]);
        loop {
            self.sequence(module, steps)?;
            let mut is_done = true;
            for ((attempt, f), first) in self.retry.iter_mut().flatten().zip(&mut module.functions).zip(&before) {
                *attempt = match *attempt {
                    Attempt::Failed(made) => {
                        (*f, is_done) = (first.clone(), false);
                        Attempt::Running(made + 1)
                    }
                    _ => Attempt::Done,
                };
            }
            if is_done {
                self.retry = outer;
                return Ok(());
            }
        }
    }

    /// How often a function has run out of registers, unless it sits this round out.
    fn attempt(&self, index: usize) -> Option<u32> {
        match self.retry.as_ref().and_then(|attempts| attempts.get(index)) {
            Some(Attempt::Running(made)) => Some(*made),
            Some(_) => None,
            None => Some(0),
        }
    }

    fn invoke(&mut self, module: &mut Module<'a>, invocation: &Invocation) -> Result<()> {
        let pass = self.compiler.pass(invocation);
        if self.retry.is_some() && (0..module.functions.len()).all(|index| self.attempt(index).is_none()) {
            return Ok(());
        }
        match pass.action {
            Action::Sequence(_) | Action::Best(_) => self.observer.before_pipeline(&pass, module),
            _ => self.observer.before_pass(&pass, module),
        }
        match pass.action {
            Action::Sequence(steps) => self.sequence(module, &steps)?,
            Action::Best(ways) => self.best(module, &ways)?,
            Action::Retry(steps) => self.retry(module, &steps)?,
            _ => return self.single(module, &pass, invocation),
        }
        self.observer.after_pipeline(&pass, module);
        Ok(())
    }

    fn single(&mut self, module: &mut Module<'a>, pass: &Pass, invocation: &Invocation) -> Result<()> {
        tracing::info_span!("pass", name = pass.name).in_scope(|| self.transform(module, pass, invocation))?;
        let blame = |error: Error| {
            let error = error.loc().error(format!("after '{}': {}", pass.name, error.message()));
            if module.has_machine_text { error } else { error.because(Cause::Fault) }
        };
        for (index, f) in module.functions.iter().enumerate().filter(|_| self.compiler.checks(module)) {
            if self.attempt(index).is_some() {
                verify(f, f.stage).and_then(|()| self.compiler.verify_for_chip(f, module)).map_err(blame)?;
            }
        }
        // A round in which every function has failed has nothing to show.
        if self.retry.is_none() || (0..module.functions.len()).any(|index| self.attempt(index).is_some()) {
            self.observer.after_pass(pass, module);
        }
        Ok(())
    }

    /// A function that is past a pass's stage is left alone, so that a pipeline can take up what any pass has printed.
    fn transform(&mut self, module: &mut Module<'a>, pass: &Pass, invocation: &Invocation) -> Result<()> {
        let (compiler, chip, version) = (self.compiler, self.chip, module.version());
        let texts = &module.texts.clone();
        let context = |attempt: u32| Context { compiler, chip, version, texts, attempt, pass, invocation };
        let Native { takes, gives, work } = match pass.action {
            Action::Rewrite { keep, .. } if keep.iter().all(|dialect| dialect.is_machine()) => {
                Native::rewrite(Stage::Selected)
            }
            Action::Rewrite { .. } => Native::rewrite(Stage::Scalar),
            _ => native::find(pass.name)
                .ok_or_else(|| Error::new(format!("no Rust code implements the pass '{}'", pass.name)))?,
        };
        let family = [Dialect::R600, Dialect::Gcn]
            .into_iter()
            .find(|dialect| matches!(pass.action, Action::Native) && pass.name.starts_with(dialect.name()));
        let running =
            Vec::from_iter((0..module.functions.len()).filter_map(|index| Some((index, self.attempt(index)?))));
        running.iter().try_for_each(|&(index, _)| advance(&mut module.functions[index], *takes.start(), pass))?;
        if let Some(dialect) = family.filter(|_| family != self.family) {
            if let Some(chip) = chip.ok().filter(|chip| chip.generation.dialect() != dialect) {
                return Err(Error::new(format!("'{}' is no pass for {}", pass.name, chip.name)));
            }
            module.functions.iter().try_for_each(|f| check_family(f, dialect))?;
            self.family = family;
        }
        if let Work::Module(run) = work {
            let applies = module.functions.iter().all(|f| takes.contains(&f.stage));
            return if applies { run(module, &context(0)) } else { Ok(()) };
        }
        for (index, made) in running {
            let f = &mut module.functions[index];
            let outcome = match work {
                _ if !takes.contains(&f.stage) => continue,
                Work::Function(run) => run(f, &context(made)),
                Work::SourceRules => self.apply_source_rules(f, &context(made)),
                _ => self.rewrite(f, &context(made)),
            };
            match (outcome, self.retry.as_mut().and_then(|attempts| attempts.get_mut(index))) {
                (Ok(()), _) => f.stage = f.stage.max(gives),
                (Err(error), Some(attempt)) if error.cause() == Cause::Registers && made < MAX_ATTEMPTS => {
                    *attempt = Attempt::Failed(made)
                }
                (Err(error), _) => return Err(error),
            }
        }
        Ok(())
    }

    fn apply_source_rules(&mut self, f: &mut Function, context: &Context) -> Result<()> {
        rewrite::apply_to_source(f, &self.compiler.rules, &f.chip_in_mode(context.chip()?), self.observer.trace());
        Ok(())
    }

    fn rewrite(&mut self, f: &mut Function, context: &Context) -> Result<()> {
        let Action::Rewrite { sets, keep } = context.pass.action else { return Ok(()) };
        let (compiler, level, fuel) = (self.compiler, usize::from(self.compiler.level), context.option("fuel"));
        let settings = rewrite::Settings {
            book: &compiler.rules,
            chip: &f.chip_in_mode(context.chip()?),
            sets,
            keep: &keep,
            optimizes: level > 0,
            fuel: compiler.fuel.unwrap_or([0, fuel.min(1), fuel, fuel.saturating_mul(4)][level]),
            depth: compiler.depth.unwrap_or(context.option("depth")),
            rounds: [1, 1, 2, 3][level],
        };
        rewrite::rewrite(f, settings, self.observer.trace())
    }
}

/// Scratch memory, and then the bundles and clauses, or the instructions by their rates.
pub fn cost(module: &Module) -> (u32, u64) {
    let of_op = |op: &Op| match op.code.row() {
        row if row.dialect == Dialect::R600 => u64::from(!op.blocks.is_empty()),
        row => u64::from(row.cost + 1) / 4,
    };
    let ops = module.functions.iter().flat_map(|f| f.all_ops().into_iter().map(|op| of_op(&f.ops[op])));
    (module.functions.iter().map(|f| f.frame.scratch_dwords).sum(), ops.sum())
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
