//! The rules of exports and samples, and what each stage's program must have.

use super::checker::Checker;
use super::*;
use crate::abi::shader::{Builtins, export, locations};
use crate::ir::ShaderStage;
use crate::tables::{feature, r600};

fn exports(cf: &[Cf]) -> impl Iterator<Item = &Export> {
    cf.iter().filter_map(|cf| if let Cf::Export(export) = cf { Some(export) } else { None })
}

fn targets(export: &Export) -> impl Iterator<Item = (u8, u16)> {
    (export.base..=export.base + u16::from(export.burst)).map(|index| (export.kind, index))
}

/// The hardware waits for exactly the exports that its registers announce.
pub(super) fn check_stage(c: &mut Checker, program: &Program) {
    let mut found = Vec::from_iter(exports(&program.cf).flat_map(targets));
    let Some(linkage) = c.resources.linkage else {
        return c.require(found.is_empty(), "export-set", "a kernel has no exports");
    };
    let has = |builtin: Builtins, kind: u8, index: u16| linkage.builtins.contains(builtin).then_some((kind, index));
    let mut announced: Vec<(u8, u16)> = match linkage.stage {
        ShaderStage::Vertex => {
            let calls_first = program.cf[0].op() == r600::CALL_FS && c.resources.stack_size > 0;
            c.require(calls_first, "fetch-shader", "a vertex shader starts with CALL_FS, which needs a stack");
            let positions = [
                Some((export::POSITION, export::VERTEX_POSITION)),
                has(Builtins::POINT_SIZE, export::POSITION, export::POINT_SIZE),
                has(Builtins::CLIP_LOW, export::POSITION, export::FIRST_CLIP),
                has(Builtins::CLIP_HIGH, export::POSITION, export::FIRST_CLIP + 1),
            ];
            let parameters = (0..linkage.outputs.count_ones().max(1) as u16).map(|index| (export::PARAMETER, index));
            positions.into_iter().flatten().chain(parameters).collect()
        }
        ShaderStage::Fragment => {
            let has_gap = linkage.outputs & linkage.outputs.wrapping_add(1) != 0;
            c.require(
                !has_gap || !c.chip.has(feature::DX10_ONLY),
                "export-set",
                "before Evergreen, no colour target may be skipped",
            );
            let colors = locations(linkage.outputs.max(1)).map(|index| (export::PIXEL, index as u16));
            colors.chain(has(Builtins::DEPTH, export::PIXEL, export::DEPTH)).collect()
        }
    };
    found.sort_unstable();
    announced.sort_unstable();
    c.require(found == announced, "export-set", "the exports are not those that the stage's registers announce");
    c.require(
        c.resources.registers >= linkage.preloaded_registers(c.chip),
        "register-count",
        "the inputs need more registers",
    );
}

pub(super) fn check_export(c: &mut Checker, export: &Export, later: &[Cf]) {
    if export.selects.iter().any(|&select| select < SELECT_ZERO) {
        c.register(export.register.saturating_add(export.burst), false);
    }
    let is_last = exports(later).all(|other| other.kind != export.kind);
    c.require(
        is_last == (export.op == r600::EXPORT_DONE),
        "export-done",
        "the last export of each kind, and no other, is EXPORT_DONE",
    );
    let kills =
        |cf: &Cf| matches!(cf, Cf::Alu(clause) if clause.groups.iter().flat_map(|group| &group.ops).any(Alu::kills));
    c.require(!later.iter().any(kills), "kill-after-export", "a pixel that has been exported cannot be killed");
}

pub(super) fn check_sample(c: &mut Checker, clause: &[Fetch], index: usize) {
    if matches!(clause[index].op, r600::TEX_SAMPLE_G | r600::TEX_SAMPLE_C_G) {
        let is_set = |op| clause[index.saturating_sub(2)..index].iter().any(|earlier| earlier.op == op);
        let are_set = is_set(r600::TEX_SET_GRADIENTS_H) && is_set(r600::TEX_SET_GRADIENTS_V);
        c.require(are_set, "gradients", "both gradients are set just before their sample, in its clause");
    }
}
