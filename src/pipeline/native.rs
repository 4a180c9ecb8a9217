//! The passes that are written in Rust, with the stages that each takes and gives.

use super::compiler::Compiler;
use crate::error::{Error, Result};
use crate::ir::Stage::*;
use crate::ir::{CodeObjectVersion, Function, Module, Stage};
use crate::spec::{Chip, Invocation, Pass};
use crate::{gcn, r600, transform};
use std::ops::RangeInclusive;

/// What a pass knows besides its IR.
pub struct Context<'c> {
    pub compiler: &'c Compiler,
    /// Or why none is known, which not every pass minds.
    pub chip: Result<&'static Chip, &'c str>,
    pub version: CodeObjectVersion,
    pub texts: &'c [&'c str],
    /// How many times allocation has failed.
    pub attempt: u32,
    pub pass: &'c Pass,
    pub invocation: &'c Invocation,
}

impl Context<'_> {
    pub fn chip(&self) -> Result<&'static Chip> {
        self.chip.map_err(Error::new)
    }

    fn is_gcn(&self) -> bool {
        self.chip.is_ok_and(|chip| chip.is_gcn())
    }

    pub fn r600(&self) -> Result<r600::Target<'static>> {
        let registers = self.compiler.max_registers.min(crate::isa::r600::MAX_REGISTERS);
        Ok(r600::Target { chip: self.chip()?, registers, attempt: self.attempt })
    }

    pub fn gcn(&self) -> Result<gcn::Target> {
        Ok(gcn::Target {
            chip: self.chip()?,
            version: self.version,
            registers: self.compiler.max_registers,
            attempt: self.attempt,
        })
    }

    pub fn option(&self, name: &str) -> u32 {
        let mut values = self.invocation.options.iter().rev().chain(self.pass.options.iter());
        values.find(|(other, _)| *other == name).map_or(0, |(_, value)| *value)
    }
}

#[derive(Clone, Copy)]
pub enum Work {
    Module(fn(&mut Module, &Context) -> Result<()>),
    Function(fn(&mut Function, &Context) -> Result<()>),
    Rewrite,
    SourceRules,
}

pub struct Native {
    pub takes: RangeInclusive<Stage>,
    pub gives: Stage,
    pub work: Work,
}

impl Native {
    pub fn rewrite(gives: Stage) -> Native {
        Native { takes: Scalar..=Scalar, gives, work: Work::Rewrite }
    }
}

#[allow(clippy::unit_arg, reason = "a pass on each line")]
pub fn find(name: &str) -> Option<Native> {
    let (takes, gives, work) = match name {
        "structurize" => (Branching..=Branching, Structured, Work::Function(|f, _| transform::structurize(f))),
        "inline" => (Structured..=Structured, Structured, Work::Module(|module, _| transform::inline(module))),
        "promote-allocas" => (
            Structured..=Structured,
            Structured,
            Work::Function(|f, c| Ok(transform::promote_allocas(f, c.option("elements")))),
        ),
        "optimize" => (
            Structured..=Structured,
            Structured,
            Work::Function(|f, c| Ok(transform::optimize(f, c.chip()?, c.option("unroll")))),
        ),
        "canonicalize" => {
            (Structured..=Structured, Structured, Work::Function(|f, c| Ok(transform::canonicalize(f, c.chip.ok()))))
        }
        "cse" => (Structured..=Scalar, Structured, Work::Function(|f, _| Ok(transform::cse(f)))),
        "if-convert" => (
            Structured..=Structured,
            Structured,
            Work::Function(|f, c| {
                Ok(transform::if_convert(f, c.option("cost"), c.is_gcn().then(|| c.option("uniform_cost"))))
            }),
        ),
        "release-in-loops" => {
            (Structured..=Structured, Structured, Work::Function(|f, _| Ok(transform::release_in_loops(f))))
        }
        "bound-discards" => (
            Structured..=Structured,
            Structured,
            Work::Function(|f, c| Ok(transform::bound_discards(f, c.option("iterations")))),
        ),
        "hoist-derivatives" => {
            (Structured..=Structured, Structured, Work::Function(|f, _| Ok(transform::hoist_derivatives(f))))
        }
        "source-rules" => (Structured..=Structured, Structured, Work::SourceRules),
        "legalize" => (
            Structured..=Structured,
            Scalar,
            Work::Function(|f, c| transform::legalize(f, c.chip.map_or(0, |chip| chip.features))),
        ),
        "dce" => (Structured..=Folded, Structured, Work::Function(|f, _| Ok(transform::dce(f)))),
        "r600-abi" => (
            Structured..=Structured,
            Structured,
            Work::Module(|module, c| r600::lower_abi(module, c.r600()?, c.option("indexed"), c.compiler.driver)),
        ),
        "r600-operands" => (Selected..=Selected, Folded, Work::Function(|f, c| r600::fold_operands(f, c.chip()?))),
        "r600-spill" => (
            Folded..=Folded,
            Folded,
            Work::Function(|f, c| r600::spill(f, c.r600()?.narrowed_to(f), c.option("values"))),
        ),
        "r600-clover" => (Folded..=Folded, Folded, Work::Function(|f, c| r600::adapt_to_clover(f, c.chip()?))),
        "r600-waits" => (Folded..=Folded, Folded, Work::Function(|f, c| Ok(r600::insert_waits(f, c.chip()?)))),
        "r600-coalesce" => {
            (Folded..=Folded, Coalesced, Work::Function(|f, c| r600::coalesce(f, c.r600()?.narrowed_to(f))))
        }
        "r600-bundle" => {
            (Coalesced..=Coalesced, Bundled, Work::Function(|f, c| r600::bundle(f, c.r600()?.narrowed_to(f))))
        }
        "r600-allocate" => {
            (Bundled..=Bundled, Allocated, Work::Function(|f, c| r600::allocate(f, c.r600()?.narrowed_to(f))))
        }
        "fold-offsets" => {
            (Structured..=Structured, Structured, Work::Function(|f, c| Ok(transform::fold_offsets(f, c.is_gcn()))))
        }
        "reduce-strength" => {
            (Structured..=Structured, Structured, Work::Function(|f, c| Ok(transform::reduce_strength(f, c.is_gcn()))))
        }
        "reassociate" => {
            (Structured..=Structured, Structured, Work::Function(|f, c| Ok(transform::reassociate(f, c.is_gcn()))))
        }
        "combine-atomics" => {
            (Structured..=Structured, Structured, Work::Function(|f, c| Ok(transform::combine_atomics(f, c.is_gcn()))))
        }
        "shorten-divisions" => {
            (Structured..=Structured, Structured, Work::Function(|f, _| Ok(transform::shorten_divisions(f))))
        }
        "merge-accesses" => {
            (Scalar..=Scalar, Scalar, Work::Function(|f, c| Ok(transform::merge_accesses(f, c.chip()?))))
        }
        "gcn-abi" => (Structured..=Structured, Structured, Work::Module(|module, c| gcn::lower_abi(module, c.chip()?))),
        "gcn-pair" => (Selected..=Selected, Selected, Work::Function(|f, c| Ok(gcn::pair_lds(f, c.chip()?)))),
        "gcn-arguments" => (Selected..=Selected, Selected, Work::Function(|f, c| gcn::load_arguments(f, c.gcn()?))),
        "gcn-operands" => (Selected..=Selected, Folded, Work::Function(|f, c| gcn::fold_operands(f, c.chip()?))),
        "gcn-schedule" => (Folded..=Folded, Folded, Work::Function(|f, c| Ok(gcn::schedule(f, c.gcn()?)))),
        "gcn-scc" => (Folded..=Folded, Scheduled, Work::Function(|f, _| gcn::place_conditions(f))),
        "gcn-spill" => (Scheduled..=Scheduled, Scheduled, Work::Function(|f, c| gcn::spill(f, c.gcn()?))),
        "gcn-allocate" => (Scheduled..=Scheduled, Allocated, Work::Function(|f, c| gcn::allocate(f, c.gcn()?))),
        "gcn-lower-exec" => {
            (Allocated..=Allocated, Linear, Work::Function(|f, c| gcn::lower_exec(f, c.chip()?, c.texts)))
        }
        "gcn-memory-model" => (Linear..=Linear, Ordered, Work::Function(|f, c| Ok(gcn::order_memory(f, c.chip()?)))),
        "gcn-waits" => (Ordered..=Ordered, Awaited, Work::Function(|f, c| Ok(gcn::insert_waits(f, c.chip()?)))),
        "gcn-hazards" => (Awaited..=Awaited, Spaced, Work::Function(|f, c| Ok(gcn::insert_wait_states(f, c.chip()?)))),
        "gcn-relax" => (Spaced..=Spaced, Relaxed, Work::Function(|f, c| Ok(gcn::relax(f, c.chip()?)))),
        _ => return None,
    };
    Some(Native { takes, gives, work })
}
