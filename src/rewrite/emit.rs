//! Builds the new function from the skeleton and the placed ops.

use super::extract::Extraction;
use super::node::{Kind, Time};
use super::place::place;
use super::skeleton::{Item, Skeleton};
use crate::ir::*;
use crate::spec::{Class, MAX_OPERANDS, Trait};
use egg::Language;
use smallvec::SmallVec;

pub fn emit<'a>(extraction: &Extraction, skeleton: &Skeleton, source: &Function<'a>, sinks: bool) -> Function<'a> {
    let schedule = place(extraction, skeleton, sinks);
    let mut f =
        source.empty_like(schedule.iter().map(Vec::len).sum::<usize>() * 3 / 2 + 2 * skeleton.leaf_types.len() + 32);
    let entry = f.entry();
    let values = vec![Value::default(); extraction.classes.len()];
    let leaves = vec![Value::default(); skeleton.leaf_types.len()];
    Emitter { b: Builder::new(&mut f, entry), extraction, skeleton, source, schedule: &schedule, values, leaves }
        .scope(0);
    f
}

struct Emitter<'e, 'a> {
    b: Builder<'e, 'a>,
    extraction: &'e Extraction,
    skeleton: &'e Skeleton,
    source: &'e Function<'a>,
    schedule: &'e [Vec<(Time, usize)>],
    /// The first result of each class's op, where it was last computed.
    values: Vec<Value>,
    leaves: Vec<Value>,
}

impl Emitter<'_, '_> {
    fn value(&mut self, class: usize, is_float: bool) -> Value {
        let node = self.extraction.node(class);
        match node.kind {
            Kind::Constant if is_float => self.b.f.constant(Type::float(node.widths[0]), node.constant_value().into()),
            Kind::Constant => self.b.f.constant(Type::int(node.widths[0]), node.constant_value().into()),
            Kind::Leaf => self.leaves[node.token as usize],
            Kind::Edge => self.value(node.children()[0].into(), is_float),
            Kind::Op | Kind::Relaxed => self.values[class],
        }
    }

    fn scope(&mut self, index: usize) {
        let (scope, mut ops) = (&self.skeleton.scopes[index], self.schedule[index].iter().peekable());
        for leaf in scope.params.clone() {
            self.leaves[leaf as usize] = self.b.f.add_param(self.b.block, self.skeleton.leaf_types[leaf as usize]);
        }
        for item in &scope.items {
            while let Some(&(time, class)) = ops.next_if(|(time, _)| *time <= item.end) {
                self.op(class, time);
            }
            self.item(item);
        }
    }

    fn op(&mut self, class: usize, time: Time) {
        let (node, source) = (self.extraction.node(class), &self.source.ops[self.skeleton.timeline[time as usize].0]);
        let row = node.op.row();
        let mut operands = [Value::default(); MAX_OPERANDS];
        for ((operand, port), &child) in operands.iter_mut().zip(row.operands.iter()).zip(node.children()) {
            *operand = self.value(child.into(), port.class == Class::Float);
        }
        let ty = row.results.first().map_or(Type::I32, |port| match port.class {
            Class::Float => Type::float(port.width.resolve(node.widths)),
            _ => Type::int(port.width.resolve(node.widths)),
        });
        self.b.loc = source.loc;
        let op = self.b.op(node.op, &operands[..row.operands.len()], &[ty; 4][..row.results.len()]);
        let op = &mut self.b.f.ops[op];
        if row.has_effect() {
            (op.flags, op.attrs) = (source.flags, source.attrs);
        } else if source.code.row().canonical == row.canonical {
            op.flags = source.flags;
        }
        self.values[class] = op.results.iter().next().unwrap_or_default();
    }

    fn item(&mut self, item: &Item) {
        let (source, leaves) = (&self.source.ops[item.source], item.leaves.start as usize..item.leaves.end as usize);
        let roots = item.roots.iter().filter_map(|&root| self.extraction.index(root));
        let operands: SmallVec<[Value; 4]> = roots.map(|root| self.value(root, false)).collect();
        let mut first_result = operands.first().copied().unwrap_or_default();
        if source.code.row().is(Trait::Structural) {
            self.b.loc = source.loc;
            let (op, outer) =
                (self.b.op(source.code, &operands, &self.skeleton.leaf_types[leaves.clone()]), self.b.block);
            (self.b.f.ops[op].flags, self.b.f.ops[op].attrs) = (source.flags, source.attrs);
            let blocks: Vec<BlockId> = item.regions.iter().map(|_| self.b.f.new_block()).collect();
            self.b.f.set_blocks(op, &blocks);
            for (&block, &region) in blocks.iter().zip(&item.regions) {
                self.b.block = block;
                self.scope(region);
            }
            self.b.block = outer;
            first_result = self.b.f.ops[op].results.iter().next().unwrap_or_default();
        }
        self.leaves[leaves].iter_mut().zip(first_result.0..).for_each(|(leaf, result)| *leaf = Value(result));
    }
}
