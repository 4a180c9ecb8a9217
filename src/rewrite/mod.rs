//! The rewriting engine: a function's values go into one e-graph, rules add to it as they arrive, the cheapest legal
//! DAG is extracted, and its ops are placed among the effects and regions, which kept their order in a skeleton.

mod banks;
mod book;
mod classes;
mod compiled;
mod emit;
mod extract;
#[cfg(all(test, feature = "cli"))]
mod firing;
mod graph;
mod matcher;
mod node;
mod place;
mod skeleton;
mod source;
mod trace;

pub use book::RuleBook;
pub use source::apply_to_source;
pub use trace::Trace;

use crate::error::Result;
use crate::ir::Function;
use crate::spec::{Chip, Dialect};
use crate::transform::dce;
use tracing::debug_span;

#[derive(Clone, Copy)]
pub struct Settings<'s> {
    pub book: &'s RuleBook,
    pub chip: &'s Chip,
    /// The rule sets to use, a bit each.
    pub sets: u64,
    /// The dialects that may remain, the preferred one first.
    pub keep: &'s [Dialect],
    /// Whether the optional rules run.
    pub optimizes: bool,
    /// How many `Explore` matches each source op may pay for.
    pub fuel: u32,
    /// How deep `Explore` rules apply to each other's results.
    pub depth: u32,
    /// Of extraction.
    pub rounds: u32,
}

pub fn rewrite(f: &mut Function, settings: Settings, trace: Option<&mut Trace>) -> Result<()> {
    let mut graph = graph::Graph::new(settings, trace, f.ops.len());
    let skeleton = debug_span!("pass", name = "match").in_scope(|| skeleton::Skeleton::build(f, &mut graph))?;
    let extraction = debug_span!("pass", name = "extract").in_scope(|| extract::extract(&graph, &skeleton, f))?;
    if let Some(trace) = graph.trace.take() {
        trace.record_extraction(&graph, &extraction, &skeleton, f);
    }
    let _span = debug_span!("pass", name = "place").entered();
    // A bundle has free slots, so on TeraScale work before a branch often costs nothing.
    *f = emit::emit(&extraction, &skeleton, f, settings.chip.is_gcn());
    dce(f);
    Ok(())
}
