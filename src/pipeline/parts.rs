//! Compiles the kernels of one large module on several threads.

use super::backend::backend_of;
use super::compiler::Compiler;
use super::reproducer::catch_fault;
use super::threads::spawn_worker;
use crate::error::Result;
use crate::ir::{Function, Module};
use crate::object::Binary;
use bumpalo::Bump;

/// Below this many ops, a thread costs more than it saves.
const LEAST_OPS: usize = 5000;

impl Compiler {
    /// Gives the bytes that `compile` gives. The module is left at some stage on the way.
    pub fn compile_in_parts(&self, module: &mut Module, threads: impl FnOnce() -> usize) -> Result<Binary> {
        let size = |module: &Module| module.functions.iter().map(|f| f.ops.len()).sum::<usize>();
        // -O3 chooses one way for the whole module.
        let is_worth = module.functions.len() > 1 && size(module) >= LEAST_OPS && self.level < 3;
        let (pipeline, abi) = (self.default_pipeline(module)?, backend_of(self.chip_for(module)?).abi());
        let Some((head, tail)) = is_worth.then(|| self.split_after(&pipeline, abi)).flatten() else {
            return self.compile(module, &mut ());
        };
        self.run(module, &head, &mut ())?;
        let (share, mut taken) = (size(module).div_ceil(threads()).max(1), 0);
        let part_of = |f: &Function| {
            taken += f.ops.len();
            (taken - f.ops.len().div_ceil(2)) / share
        };
        let numbers = Vec::from_iter(module.functions.iter().map(part_of));
        let compile_part = |part: Module<()>| {
            let arena = Bump::new();
            let mut part = part.with_arena(&arena);
            self.run(&mut part, &tail, &mut ())?;
            self.emit(&part)
        };
        let in_parts = std::thread::scope(|scope| {
            let (mut functions, mut workers) = (module.functions.iter(), Vec::new());
            for run in numbers.chunk_by(|a, b| a == b).filter(|run| run.len() < numbers.len()) {
                let part = module.part(functions.by_ref().take(run.len()));
                workers.push(spawn_worker(scope, || catch_fault(|| compile_part(part))).ok()?);
            }
            let objects: Option<Vec<Binary>> = workers.into_iter().map(|worker| worker.join().ok()?.ok()).collect();
            objects?.into_iter().reduce(Binary::joined)
        });
        // If a part fails, one thread finds the error that comes first.
        in_parts.map_or_else(|| self.run(module, &tail, &mut ()).and_then(|()| self.emit(module)), Ok)
    }
}
