//! Compiles the kernels of one large module on several threads.

use crate::cli::jobs;
use crate::error::Result;
use crate::import::{self, FrontEnds, Source};
use crate::ir::Module;
use crate::object::Binary;
use crate::pipeline::{Compiler, catch_fault};
use crate::spec::Space;
use bumpalo::Bump;

/// Below this many ops, a thread costs more than it saves.
const LEAST_OPS: usize = 5000;

/// Nothing if it is not worth it, or if a part fails: one thread then finds the error that comes first.
pub fn compile(source: &Source, module: &Module, compiler: &Compiler, jobs: Option<u16>) -> Option<Binary> {
    let kernels = Vec::from_iter((0..module.functions.len()).filter(|&index| module.functions[index].is_kernel));
    let size = |index: usize| module.functions[index].ops.len();
    // -O3 chooses one way for the whole module.
    if kernels.len() < 2 || (0..module.functions.len()).map(size).sum::<usize>() < LEAST_OPS || compiler.level == 3 {
        return None;
    }
    // Which symbols need a slot for their address depends on all the code.
    if module.globals.iter().any(|global| global.space != Space::Local && global.linkage().is_preemptible()) {
        return None;
    }
    let (share, mut taken) = (kernels.iter().copied().map(size).sum::<usize>().div_ceil(jobs::count(jobs)), 0);
    let part_of = |&index: &usize| {
        taken += size(index);
        (index, (taken - size(index).div_ceil(2)) / share)
    };
    let numbered = Vec::from_iter(kernels.iter().map(part_of));
    let parts = Some(Vec::from_iter(numbered.chunk_by(|a, b| a.1 == b.1))).filter(|parts| parts.len() > 1)?;

    // IR lives in one thread's arena, so each thread reads the text for itself.
    let compile_part = |part: &[(usize, usize)]| -> Result<Binary> {
        let (arena, own) = (Bump::new(), part[0].0..=part[part.len() - 1].0);
        let mut module = import::read(&arena, source, compiler.chip, &FrontEnds::default())?;
        module.functions.iter_mut().enumerate().for_each(|(index, f)| f.is_kernel &= own.contains(&index));
        compiler.compile(&mut module, &mut ())
    };
    let mut objects = Vec::new();
    let collect = |_: &_, object: Result<Binary>| object.map(|object| objects.push(object));
    jobs::in_order(&parts, jobs, |part| catch_fault(|| compile_part(part)), collect).ok()?;
    objects.into_iter().reduce(Binary::joined)
}
