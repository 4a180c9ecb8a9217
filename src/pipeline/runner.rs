//! Takes a module through passes, and through the pipelines that they make up.

use super::native::{self, Native, Work};
use super::{Compiler, Observer, check_family};
use crate::error::{Cause, Error, Result};
use crate::ir::{CodeObjectVersion, Function, Key, Module, Op, Stage, verify};
use crate::spec::{Action, Chip, Dialect, Invocation, Pass};
use crate::transform::structurize;
use crate::{gcn, r600, rewrite};

/// By then, spilling has left nothing in registers but each op's own operands.
const MAX_ATTEMPTS: u32 = 24;

pub fn run<'a>(
    compiler: &Compiler,
    module: &mut Module<'a>,
    pipeline: &[Invocation],
    observer: &mut dyn Observer<'a>,
) -> Result<()> {
    let mut runner = Runner { compiler, observer, attempts: Vec::new(), function: 0 };
    pipeline.iter().try_for_each(|invocation| runner.invoke(module, invocation))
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
pub struct Context<'c> {
    /// Fails if no chip is known, which not every pass minds.
    pub chip: &'c dyn Fn() -> Result<&'static Chip>,
    version: CodeObjectVersion,
    max_registers: u32,
    /// How many times allocation has failed.
    attempt: u32,
    pass: &'c Pass,
    invocation: &'c Invocation,
}

impl Context<'_> {
    pub fn r600(&self) -> Result<r600::Target<'static>> {
        let registers = self.max_registers.min(crate::isa::r600::MAX_REGISTERS);
        Ok(r600::Target { chip: (self.chip)()?, registers, attempt: self.attempt })
    }

    pub fn gcn(&self) -> Result<gcn::Target> {
        Ok(gcn::Target {
            chip: (self.chip)()?,
            version: self.version,
            registers: self.max_registers,
            attempt: self.attempt,
        })
    }

    pub fn option(&self, name: &str) -> u32 {
        let mut values = self.invocation.options.iter().rev().chain(self.pass.options.iter());
        values.find(|(other, _)| *other == name).map_or(0, |(_, value)| *value)
    }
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
        let pass = self.compiler.pass(invocation);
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
        let came_allocated = module.functions.iter().any(|f| f.stage == Stage::Allocated);
        tracing::info_span!("pass", name = pass.name).in_scope(|| self.transform(module, pass, invocation))?;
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
        self.observer.after_pass(pass, module);
        Ok(())
    }

    /// A function that is past a pass's stage is left alone, so that a pipeline can take up what any pass has printed.
    fn transform(&mut self, module: &mut Module<'a>, pass: &Pass, invocation: &Invocation) -> Result<()> {
        let (compiler, named) = (self.compiler, Module { cpu: module.cpu, ..Module::default() });
        let version = module.version();
        let chip = &|| compiler.chip_for(&named);
        let context =
            |attempt: u32| Context { chip, version, max_registers: compiler.max_registers, attempt, pass, invocation };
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
