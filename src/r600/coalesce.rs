//! Leaves SSA's freedom behind: after this, whatever must share a register can, in the order that the ops have.
//!
//! Every operand with such a demand, and every loop parameter, gets a copy of its own, which makes all demands
//! satisfiable. Then each copy goes again if its two cells never hold different values at once (Boissinot et al.).

use super::cells::Cells;
use super::liveness::Liveness;
use super::*;
use crate::error::Result;
use crate::ir::*;
use crate::tables::generic;

/// A span in which a cell holds a value, named by the first of its chain of copies.
type Tenancy = (u32, u32, Value);

pub fn coalesce(f: &mut Function, target: Target) -> Result<()> {
    let (entry, mut copies, mut renamed) = (f.entry(), Vec::new(), Substitution::default());
    insert_copies(&mut Builder::new(f, entry), entry, &mut copies, &mut renamed);
    if copies.is_empty() {
        return Ok(());
    }
    let ends = |copy: OpId| (f.ops[copy].operands[0], f.ops[copy].result());
    copies.retain(|&copy| is_in_register(f, ends(copy).0));
    let mut originals = Substitution::default();
    copies.iter().for_each(|&copy| originals.insert(ends(copy).1, ends(copy).0));

    let (mut cells, liveness) = (Cells::of(f, target.chip)?, Liveness::new(f));
    let mut members: Table<Value, smallvec::SmallVec<[Value; 2]>> = Table::default();
    let sources = copies.iter().flat_map(|&copy| <[Value; 2]>::from(ends(copy)));
    let constrained =
        liveness.values.iter().copied().filter(|&value| cells.is_shared(value) || cells.tuple(value).is_some());
    sources.chain(constrained).for_each(|value| members.entry(cells.find(value)).push(value));
    let mut tenancies: Table<Value, Vec<Tenancy>> = f.values.parallel(Vec::new());
    for cell in members.ids().filter(|&cell| !members[cell].is_empty()) {
        for &value in members[cell].iter().chain([&cell]) {
            liveness.spans[value]
                .iter()
                .for_each(|&(start, end)| occupy(&mut tenancies[cell], (start, end, originals.resolve(value))));
        }
    }

    // Joining two tuples ties up the most, so it comes last. Later copies come first: those before a `continue` run most.
    copies.reverse();
    copies.sort_by_key(|&copy| cells.tuple(ends(copy).0).is_some());
    for &copy in &copies {
        let (source, result) = ends(copy);
        // When registers are short, a value that lives on is not tied to the channel of one write.
        let lives_on = liveness.extent(source).1 > liveness.extent(result).1;
        let merges =
            cells.plan(source, result).filter(|_| target.attempt < 2 || !lives_on || cells.channel(result).is_none());
        if let Some(merges) =
            merges.filter(|merges| merges.iter().all(|&(a, b)| !conflict(&tenancies[a], &tenancies[b])))
        {
            cells.merge(&merges);
            for (a, b) in merges {
                let (mut larger, mut smaller) = (std::mem::take(&mut tenancies[a]), std::mem::take(&mut tenancies[b]));
                if larger.len() < smaller.len() {
                    std::mem::swap(&mut larger, &mut smaller);
                }
                smaller.into_iter().for_each(|tenancy| occupy(&mut larger, tenancy));
                tenancies[cells.find(a)] = larger;
            }
        }
    }

    let (mut is_removed, mut same) = (f.ops.parallel(false), Substitution::default());
    for copy in copies.into_iter().filter(|&copy| cells.find(ends(copy).0) == cells.find(ends(copy).1)) {
        is_removed[copy] = true;
        same.insert(ends(copy).1, ends(copy).0);
    }
    f.all_blocks().into_iter().for_each(|block| f.blocks[block].ops.retain(|&op| !is_removed[op]));
    f.substitute(&same);
    Ok(())
}

fn overlapping(tenancies: &[Tenancy], (start, end, _): Tenancy) -> std::ops::Range<usize> {
    tenancies.partition_point(|other| other.1 <= start)..tenancies.partition_point(|other| other.0 < end)
}

fn conflict(a: &[Tenancy], b: &[Tenancy]) -> bool {
    let (few, many) = if a.len() < b.len() { (a, b) } else { (b, a) };
    few.iter().any(|&tenancy| many[overlapping(many, tenancy)].iter().any(|other| other.2 != tenancy.2))
}

/// Keeps the list in order, and joins the spans that overlap, which hold the same value.
fn occupy(tenancies: &mut Vec<Tenancy>, tenancy: Tenancy) {
    let range = overlapping(tenancies, tenancy);
    let joined =
        tenancies[range.clone()].iter().fold(tenancy, |all, other| (all.0.min(other.0), all.1.max(other.1), all.2));
    tenancies.splice(range, [joined]);
}

fn insert_copies(b: &mut Builder, block: BlockId, copies: &mut Vec<OpId>, renamed: &mut Substitution) {
    let ops = b.refill(block);
    let copy = |b: &mut Builder, copies: &mut Vec<OpId>, value: Value| {
        copies.push(b.op(r600::MOV, &[value], &[b.f.ty(value)]));
        b.f.ops[copies[copies.len() - 1]].result()
    };
    for param in b.f.blocks[block].params.clone() {
        renamed.insert(param, copy(b, copies, param));
    }
    for id in ops {
        b.f.map_operands(id, |value| renamed.resolve(value));
        let op = b.f.ops[id];
        let is_handover = matches!(op.code, generic::LOOP | generic::YIELD | generic::BREAK | generic::CONTINUE);
        if is_handover || matches!(engine(&op), Engine::Fetch | Engine::ControlFlow) {
            b.loc = op.loc;
            let operand = |(index, &value): (usize, &Value)| {
                let needs_copy = match (engine(&op), register_address(&op) == Some(index)) {
                    (Engine::Fetch, is_address) => is_address && !is_in_register(b.f, value),
                    (_, true) => true,
                    _ => location(b.f, value) != Location::Undefined && (is_handover || index > 0),
                };
                if needs_copy { copy(b, copies, value) } else { value }
            };
            let operands: Vec<Value> = op.operands.iter().enumerate().map(operand).collect();
            b.f.set_operands(id, &operands);
        }
        b.append(id);
        op.regions().iter().for_each(|&region| insert_copies(b, region, copies, renamed));
        b.block = block;
    }
}
