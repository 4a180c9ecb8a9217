//! Turns a control-flow graph into `if` and `loop` regions, without copying code.
//!
//! The output follows the dominator tree. A block with one predecessor goes in that branch's arm. A merge follows its
//! dominator, and a loop's exits follow the loop. Control that is on its way to such a block is *pending*: regions
//! hand on the block's arguments, in [`slots`], and, where several blocks are pending, a label that says which one is meant.
//!
//! It is right because code is guarded so that it runs only while no block is pending, or its own is. In a reducible
//! graph every edge but a loop's back edge leads to a block that comes later in this order, so pending control always meets
//! its block, and a work-item runs the same blocks in the same order as before.

mod detach;
mod irreducible;
mod plan;
mod slots;

use super::dce;
use crate::error::Result;
use crate::ir::*;
use crate::tables::generic;
use irreducible::make_reducible;
use plan::Plan;
use std::collections::BTreeSet;

pub fn structurize(f: &mut Function) -> Result<()> {
    if f.stage >= Stage::Structured {
        return Ok(());
    }
    let cfg = make_reducible(f);
    let (entry, exit, out) = (f.entry(), f.new_block(), f.new_block());
    for ty in f.result_types.clone() {
        f.add_param(exit, ty);
    }
    let plan = Plan::new(f, &cfg);
    let params = f.params().to_vec();
    f.blocks[out].params = params.clone();
    let labels = f.blocks.parallel(None);
    let b = Builder::new(f, out);
    let mut s = Structurizer {
        b,
        plan,
        exit,
        current: Table::default(),
        labels,
        label_count: 0,
        free_labels: BTreeSet::new(),
        loops: Vec::new(),
        depth: 0,
        ops: Vec::new(),
    };
    let end = s.sequence(Pending::only(entry, params), vec![entry])?;
    let results = s.arguments_for(&end, exit);
    s.b.op(generic::RETURN, &results, &[]);
    (f.body, f.stage) = (vec![out], Stage::Structured);
    dce(f);
    Ok(())
}

/// The blocks that control may be on its way to, with their arguments. There are none after `unreachable`.
#[derive(Default)]
struct Pending {
    targets: BTreeSet<BlockId>,
    slots: Vec<Value>,
    /// Says which, if there are several.
    label: Option<Value>,
}

impl Pending {
    fn only(target: BlockId, arguments: Vec<Value>) -> Self {
        Pending { targets: [target].into(), slots: arguments, label: None }
    }

    fn with_targets(&self, targets: BTreeSet<BlockId>) -> Pending {
        Pending { targets, slots: self.slots.clone(), label: self.label }
    }

    fn only_target(&self) -> Option<BlockId> {
        self.targets.first().copied().filter(|_| self.targets.len() == 1)
    }
}

/// A region's last block, the control that leaves it, and the values that its terminator hands on as well.
type Ending = (BlockId, Pending, Vec<Value>);

struct Structurizer<'s, 'a> {
    b: Builder<'s, 'a>,
    plan: Plan<'s>,
    /// Stands for the function's end. Its parameters are the results.
    exit: BlockId,
    /// What stands for a block's parameter, or for a value of a loop that has been closed.
    current: Table<Value, Option<Value>>,
    labels: Table<BlockId, Option<u32>>,
    /// Numbers are used again, since rules know more about small ones.
    free_labels: BTreeSet<u32>,
    label_count: u32,
    /// The open loops, each with its breaks so far.
    loops: Vec<(BlockId, Vec<Ending>)>,
    depth: usize,
    /// Room for those of one block.
    ops: Vec<OpId>,
}

impl Structurizer<'_, '_> {
    fn value(&self, value: Value) -> Value {
        self.current.get(value).copied().flatten().unwrap_or(value)
    }

    fn label(&mut self, target: BlockId) -> Value {
        let number = *self.labels[target].get_or_insert_with(|| {
            self.free_labels.pop_first().unwrap_or_else(|| {
                self.label_count += 1;
                self.label_count - 1
            })
        });
        self.b.f.int32(number)
    }

    fn is_bound_for(&mut self, pending: &Pending) -> Value {
        let label = pending.label.expect("several targets are pending");
        let tests: Vec<Value> = pending.targets.iter().map(|&target| self.label(target)).collect();
        let tests: Vec<Value> = tests.into_iter().map(|number| self.b.compare(generic::EQ, label, number)).collect();
        tests.into_iter().reduce(|any, test| self.b.binary(generic::OR, any, test)).expect("some target was taken")
    }

    /// Emits the `waiting` blocks, last first, and what they dominate.
    fn sequence(&mut self, mut pending: Pending, mut waiting: Vec<BlockId>) -> Result<Pending> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return self.b.loc.fail(format!("control flow nests at most {MAX_NESTING} deep"));
        }
        while let Some(block) = waiting.pop() {
            if !pending.targets.contains(&block) {
                continue;
            }
            pending = match pending.only_target() {
                Some(_) => {
                    let arguments = self.arguments_for(&pending, block);
                    self.enter(block, &arguments, &mut waiting)?
                }
                None => {
                    pending.targets.remove(&block);
                    let taken = pending.with_targets([block].into());
                    let condition = self.is_bound_for(&taken);
                    self.branch(condition, [(taken, vec![block]), (pending, Vec::new())])?
                }
            };
        }
        self.depth -= 1;
        Ok(pending)
    }

    fn enter(&mut self, block: BlockId, arguments: &[Value], waiting: &mut Vec<BlockId>) -> Result<Pending> {
        self.free_labels.extend(self.labels[block].take());
        if self.plan.loop_of[block] == Some(block) {
            waiting.extend(&self.plan.exits[block]);
            return self.emit_loop(block, arguments);
        }
        for (&param, &argument) in self.b.f.blocks[block].params.iter().zip(arguments) {
            *self.current.entry(param) = Some(argument);
        }
        self.emit_block(block, waiting)
    }

    fn emit_block(&mut self, block: BlockId, waiting: &mut Vec<BlockId>) -> Result<Pending> {
        if self.current.len() > 0 {
            self.b.f.collect_ops(block, &mut self.ops);
            for op in self.ops.drain(..) {
                self.b.f.map_operands(op, |value| self.current.get(value).copied().flatten().unwrap_or(value));
            }
        }
        let end = self.b.f.ops[self.b.f.terminator(block)];
        let ops = std::mem::take(&mut self.b.f.blocks[block].ops);
        self.b.f.blocks[self.b.block].ops.extend(&ops[..ops.len() - 1]);
        self.b.loc = end.loc;
        waiting.extend(&self.plan.merges[block]);

        let edge = |(target, arguments): (BlockId, std::ops::Range<usize>)| {
            let inline = Vec::from_iter(
                self.plan.is_inline[target].then_some(target).filter(|_| self.plan.cfg.idom[target] == block),
            );
            (Pending::only(target, end.operands[arguments].to_vec()), inline)
        };
        let mut edges: Vec<_> = self.b.f.edges(&end).map(edge).collect();
        let leaves_loop =
            |target: &BlockId| self.loops.last().is_some_and(|&(header, _)| !self.plan.contains(header, *target));
        match (end.code, end.blocks.iter().position(leaves_loop)) {
            (generic::RETURN, _) => return Ok(Pending::only(self.exit, end.operands.to_vec())),
            (generic::UNREACHABLE, _) => return Ok(Pending::default()),
            (generic::COND_BR, None) => return self.branch(end.operands[0], [edges.remove(0), edges.remove(0)]),
            (generic::COND_BR, Some(side)) => {
                let condition =
                    if side == 0 { end.operands[0] } else { self.b.value(generic::NOT, &end.operands[..1], Type::I1) };
                self.break_if(condition, edges.remove(side).0, block);
            }
            _ => {}
        }
        let (pending, inline) = edges.remove(0);
        waiting.extend(inline);
        Ok(pending)
    }

    fn branch(&mut self, mut condition: Value, arms: [(Pending, Vec<BlockId>); 2]) -> Result<Pending> {
        let (outer, loc, mut endings) = (self.b.block, self.b.loc, Vec::new());
        for (pending, waiting) in arms {
            self.b.block = self.b.f.new_block();
            let pending = self.sequence(pending, waiting)?;
            endings.push((self.b.block, pending, Vec::new()));
        }
        (self.b.block, self.b.loc) = (outer, loc);
        let mut regions = [endings[0].0, endings[1].0];
        if self.b.f.blocks[regions[0]].ops.is_empty() && !self.b.f.blocks[regions[1]].ops.is_empty() {
            condition = self.b.value(generic::NOT, &[condition], Type::I1);
            regions.swap(0, 1);
        }
        let op = self.b.op(generic::IF, &[condition], &[]);
        self.b.f.set_blocks(op, &regions);
        Ok(self.join(op, generic::YIELD, endings, &[]).0)
    }

    /// `from` is the block that branches or, after an inner loop, that loop's header.
    fn break_if(&mut self, condition: Value, pending: Pending, from: BlockId) {
        let (_, arms) = self.b.empty_if(condition, &[]);
        let outer = std::mem::replace(&mut self.b.block, arms[1]);
        self.b.op(generic::YIELD, &[], &[]);
        self.b.block = arms[0];
        let Some((header, mut breaks)) = self.loops.pop() else { return };
        let (mut escaping, is_after_loop) = (Vec::new(), from != header && self.plan.loop_of[from] == Some(from));
        for &(value, home) in &self.plan.escaping[header] {
            let is_defined = self.plan.cfg.dominates(home, from) || is_after_loop && self.plan.contains(from, home);
            escaping.push(if is_defined { self.value(value) } else { self.b.poison(self.b.f.ty(value)) });
        }
        breaks.push((arms[0], pending, escaping));
        self.loops.push((header, breaks));
        self.b.block = outer;
    }

    fn emit_loop(&mut self, header: BlockId, arguments: &[Value]) -> Result<Pending> {
        let (outer, op, body) = (self.b.block, self.b.op(generic::LOOP, arguments, &[]), self.b.f.new_block());
        self.b.f.set_blocks(op, &[body]);
        self.b.f.ops[op].attrs = self.b.f.ops[self.b.f.terminator(header)].attrs;
        self.b.f.blocks[body].params = self.b.f.blocks[header].params.clone();
        self.b.block = body;
        self.loops.push((header, Vec::new()));
        let mut waiting = Vec::new();
        let pending = self.emit_block(header, &mut waiting)?;
        let pending = self.sequence(pending, waiting)?;
        let next = self.arguments_for(&pending, header);
        self.b.op(generic::CONTINUE, &next, &[]);

        self.b.block = outer;
        let breaks = self.loops.pop().map_or(Vec::new(), |(_, breaks)| breaks);
        let escaping: Vec<Value> = self.plan.escaping[header].iter().map(|&(value, _)| value).collect();
        let (mut pending, results) =
            self.join(op, generic::BREAK, breaks, &self.b.f.types_of(escaping.iter().copied()));
        escaping.into_iter().zip(results).for_each(|(value, result)| *self.current.entry(value) = Some(result));
        let leaves =
            |&target: &BlockId| self.loops.last().is_some_and(|&(outer, _)| !self.plan.contains(outer, target));
        let leaving = pending.targets.extract_if(.., leaves).collect();
        let leaving = pending.with_targets(leaving);
        if !leaving.targets.is_empty() {
            let condition = self.is_bound_for(&leaving);
            self.break_if(condition, leaving, header);
        }
        Ok(pending)
    }

    fn arguments_for(&mut self, pending: &Pending, target: BlockId) -> Vec<Value> {
        let types = slots::param_types(self.b.f, target);
        slots::pick(&mut self.b, if pending.targets.contains(&target) { &pending.slots } else { &[] }, &types)
    }

    /// Ends each region with a terminator, and gives `op` the results that all of them hand on.
    /// Returns what is pending after it, and the results for the extra values.
    fn join(
        &mut self,
        op: OpId,
        terminator: crate::spec::OpCode,
        mut endings: Vec<Ending>,
        extra: &[Type],
    ) -> (Pending, Vec<Value>) {
        let (outer, mut targets, mut types, mut sole) = (self.b.block, BTreeSet::new(), Vec::new(), Vec::new());
        for (block, pending, _) in &mut endings {
            sole.push(pending.only_target());
            if let Some(target) = pending.only_target() {
                self.b.block = *block;
                pending.slots = self.arguments_for(pending, target);
            } else if pending.targets.is_empty() {
                pending.slots.clear();
            }
            slots::widen(&mut types, &self.b.f.types_of(pending.slots.iter().copied()));
            // The larger set takes in the smaller.
            let mut own = std::mem::take(&mut pending.targets);
            if own.len() > targets.len() {
                std::mem::swap(&mut own, &mut targets);
            }
            targets.extend(own);
        }
        let has_label = targets.len() > 1;
        for ((block, pending, extra), sole) in endings.into_iter().zip(sole) {
            self.b.block = block;
            let label = has_label.then(|| match sole {
                Some(target) => self.label(target),
                None => pending.label.unwrap_or_else(|| self.b.poison(Type::I32)),
            });
            let slots = slots::pick(&mut self.b, &pending.slots, &types);
            self.b.op(terminator, &[label.as_slice(), &slots, &extra].concat(), &[]);
        }
        self.b.block = outer;
        let mut results =
            self.b.f.renew_results(op, &[&[Type::I32][..has_label.into()], &types, extra].concat()).iter();
        let label = if has_label { results.next() } else { None };
        (Pending { targets, slots: results.by_ref().take(types.len()).collect(), label }, results.collect())
    }
}
