//! Strength reduction: an address that moves by a fixed stride becomes a variable of its loop.
//!
//! A counter is a parameter that each round adds an invariant step to. An address that is linear in the counters is
//! then linear in the number of rounds, so adding its stride each round keeps the new variable equal to its polynomial.
//! That is the address wherever it is used: see [`super::polynomial`]. A counter may be widened only if its sum
//! promises not to wrap.

use super::dce;
use super::polynomial::{Atom, Expander, Polynomial, no_wrap};
use crate::analysis::{Uniformity, greatest, uniformity};
use crate::ir::*;
use crate::spec::{OpCode, Space};
use crate::tables::{amdil, generic::*};
use hashbrown::{HashMap, HashSet};

/// Each takes registers through the whole loop. With more addresses than this, `fold-offsets` does better.
const MAX_VARIABLES: usize = 6;

/// With `has_scalar_unit`, an address whose moving part is uniform keeps that part apart.
pub fn reduce_strength(f: &mut Function, has_scalar_unit: bool) {
    let edges = f.region_edges();
    let loops = Vec::from_iter(edges.iter().filter(|edge| edge.op == edge.owner).map(|edge| edge.op));
    if loops.is_empty() {
        return;
    }
    let mut latches = HashMap::<OpId, Vec<OpId>>::new();
    for edge in edges.iter().filter(|edge| f.ops[edge.op].code == CONTINUE) {
        latches.entry(edge.owner).or_default().push(edge.op);
    }
    let parents = f.all_blocks().into_iter().flat_map(|block| f.owners(block).map(move |op| (op, block)));
    let parents = HashMap::<OpId, BlockId>::from_iter(parents.filter(|&(op, _)| f.ops[op].code == LOOP));
    let (uniformity, mut preheaders) = (has_scalar_unit.then(|| uniformity(f)), HashMap::new());
    let mut renamed = Substitution::default();
    for id in loops {
        let body = f.ops[id].blocks[0];
        if latches.get(&id).is_some_and(|own| own[..] == [f.terminator(body)]) {
            let preheader = f.new_block();
            let mut reducer = Reducer::new(Builder::new(f, preheader), id, uniformity.as_ref());
            reducer.make_counters_scalar();
            reducer.reduce_addresses();
            reducer.reduce_products(&mut renamed);
            reducer.count_last();
            preheaders.insert(id, preheader);
        }
    }
    for block in HashSet::<BlockId>::from_iter(preheaders.keys().map(|id| parents[id])) {
        let mut b = Builder::new(f, block);
        for id in b.refill(block) {
            if b.f.ops[id].code == LOOP
                && let Some(&preheader) = preheaders.get(&id)
            {
                std::mem::take(&mut b.f.blocks[preheader].ops).into_iter().for_each(|op| b.append(op));
            }
            b.append(id);
        }
    }
    f.substitute(&renamed);
    dce(f);
}

#[derive(Clone, Copy)]
struct Counter {
    first: Value,
    step: Value,
    /// The op that adds the step.
    sum: OpId,
}

/// An operand that is to be the value of a polynomial.
struct Use {
    op: OpId,
    index: usize,
    value: Polynomial,
}

struct Reducer<'r, 'a> {
    /// Appends to what goes before the loop.
    b: Builder<'r, 'a>,
    id: OpId,
    body: BlockId,
    /// The loop's ops, but for those of inner loops.
    ops: Vec<OpId>,
    /// What those and the loop itself define.
    varying: ValueSet,
    counters: HashMap<Value, Counter>,
    uniformity: Option<&'r Table<Value, Uniformity>>,
}

impl<'r, 'a> Reducer<'r, 'a> {
    fn new(b: Builder<'r, 'a>, id: OpId, uniformity: Option<&'r Table<Value, Uniformity>>) -> Self {
        let (f, body) = (&*b.f, b.f.ops[id].blocks[0]);
        let (mut ops, mut next) = (f.blocks[body].ops.clone(), 0);
        while let Some(op) = ops.get(next).map(|&op| &f.ops[op]) {
            op.blocks.iter().filter(|_| op.code == IF).for_each(|&arm| ops.extend(&f.blocks[arm].ops));
            next += 1;
        }
        let params = &f.blocks[body].params;
        let varying =
            ValueSet::from_iter(ops.iter().flat_map(|&op| f.ops[op].results.iter()).chain(params.iter().copied()));
        let counter = |((&param, &first), &next): ((&Value, &Value), &Value)| {
            let Definition::Op(sum) = f.values[next].definition else { return None };
            let step = match (f.ops[sum].code, f.ops[sum].operands) {
                (ADD | PTRADD, &[own, step]) | (ADD, &[step, own]) if own == param => step,
                _ => return None,
            };
            (!varying.contains(&step) && !f.ty(param).is_vector()).then_some((param, Counter { first, step, sum }))
        };
        let carried = params.iter().zip(f.ops[id].operands).zip(f.ops[f.terminator(body)].operands);
        let counters = carried.filter_map(counter).collect();
        Reducer { b, id, body, ops, varying, counters, uniformity }
    }

    fn is_uniform(&self, value: Value) -> bool {
        self.uniformity.is_some_and(|levels| levels.get(value) == Some(&Uniformity::Scalar))
    }

    /// A uniform counter that starts from the vector unit's result would stay there, and so would its tests.
    fn make_counters_scalar(&mut self) {
        let Some(levels) = self.uniformity else { return };
        let is_stranded =
            |f: &Function, value: Value| levels.get(value) == Some(&Uniformity::Uniform) && f.ty(value) == Type::I32;
        let mut first = self.b.f.ops[self.id].operands.to_vec();
        for (index, param) in self.b.f.blocks[self.body].params.clone().into_iter().enumerate() {
            let Some(counter) = self.counters.get_mut(&param).filter(|_| is_stranded(self.b.f, param)) else {
                continue;
            };
            if is_stranded(self.b.f, first[index]) {
                first[index] = self.b.value(amdil::FIRST_LANE, &[first[index]], Type::I32);
                counter.first = first[index];
            }
            let own = [param, self.b.f.ops[counter.sum].result()];
            for &op in self
                .ops
                .iter()
                .filter(|&&op| {
                    op == counter.sum || self.b.f.ops[op].results.iter().any(|own| self.b.f.ty(own) == Type::I1)
                })
                .collect::<Vec<_>>()
            {
                let mut operands = self.b.f.ops[op].operands.to_vec();
                if let [a, b] = &mut operands[..]
                    && let Some(other) = if own.contains(a) { Some(b) } else { own.contains(b).then_some(a) }
                    && is_stranded(self.b.f, *other)
                    && !self.varying.contains(other)
                {
                    *other = self.b.value(amdil::FIRST_LANE, &[*other], Type::I32);
                    self.b.f.set_operands(op, &operands);
                }
            }
        }
        self.b.f.set_operands(self.id, &first);
    }

    /// Whether it moves, by a fixed stride, and is more work than one addition.
    fn is_worth_reducing(&self, value: &Polynomial, bits: u8, is_fetch: bool) -> bool {
        let counts = |(value, extension): Atom| {
            let promise = extension.map_or(Flags::empty(), no_wrap);
            self.counters.get(&value).is_some_and(|counter| self.b.f.ops[counter.sum].flags.contains(promise))
        };
        // On TeraScale, any work before a round's first fetch is a clause more.
        let (mut is_costly, needs_clause) = (false, is_fetch && self.uniformity.is_none());
        for &((a, b), coefficient) in &value.terms {
            let atom = match (self.varying.contains(&a.0), b.filter(|b| self.varying.contains(&b.0))) {
                (false, None) => continue,
                (true, None) if counts(a) => a,
                (false, Some(b)) if counts(b) => b,
                _ => return false,
            };
            is_costly |= needs_clause && (coefficient != 1 || value.terms.len() > 1)
                || b.is_some()
                || !coefficient.is_power_of_two()
                || bits == 64 && (coefficient != 1 || atom.1.is_some());
        }
        is_costly
    }

    fn reduce_addresses(&mut self) {
        let (f, mut addresses) = (&*self.b.f, Vec::new());
        let mut expanders = [Expander::default(), Expander::within(&self.varying)];
        for &op in self.ops.iter().filter(|_| !self.counters.is_empty()) {
            let Some(index) = address_operand(&f.ops[op]) else { continue };
            let (address, ty) = (f.ops[op].operands[index], f.ty(f.ops[op].operands[index]));
            let is_fetch = f.ops[op].code == LOAD
                && matches!(f.space_of(&f.ops[op]), Some(Space::Global | Space::Constant | Space::Table));
            let [full, short] = expanders.each_mut().map(|expander| expander.address(f, address));
            let splits =
                self.is_worth_reducing(&full, ty.bits, is_fetch) && !self.lane_offset(&full, ty).terms.is_empty();
            let value = if splits { full } else { short };
            addresses.extend(self.is_worth_reducing(&value, ty.bits, is_fetch).then_some(Use { op, index, value }));
        }
        self.replace(addresses);
    }

    /// Does the same for the sums with a product that are left, such as an index that may wrap before it is widened. At their
    /// own width they are linear whether or not they wrap.
    fn reduce_products(&mut self, renamed: &mut Substitution) {
        let f = &*self.b.f;
        // Whether each linear value has a product in it.
        let mut linear = HashMap::<Value, bool>::from_iter(self.counters.keys().map(|&counter| (counter, false)));
        for op in self.ops.iter().map(|&op| &f.ops[op]).filter(|op| matches!(op.code, ADD | SUB | MUL | SHL)) {
            let [a, b] = [0, 1].map(|index| linear.get(&op.operands[index]).copied());
            let is_known = op.operands.iter().all(|own| linear.contains_key(own) || !self.varying.contains(own));
            let (has_product, constant) = (a == Some(true) || b == Some(true), f.as_constant(op.operands[1]));
            let outcome = match op.code {
                _ if !is_known || a.or(b).is_none() => continue,
                // Its neighbours have the same base.
                ADD if has_product && constant.is_some() => continue,
                ADD | SUB => has_product,
                MUL if a.and(b).is_none() => has_product || !constant.is_some_and(u128::is_power_of_two),
                SHL if constant.is_some_and(|count| count < f.ty(op.result()).bits.into()) => has_product,
                _ => continue,
            };
            linear.insert(op.result(), outcome);
        }
        if !linear.values().any(|&has_product| has_product) {
            return;
        }
        let mut all = Vec::new();
        f.collect_ops(self.body, &mut all);
        let readers =
            all.iter().map(|&op| &f.ops[op]).filter(|op| !op.results.iter().any(|own| linear.contains_key(&own)));
        let products = ValueSet::from_iter(linear.iter().filter(|(_, has_product)| **has_product).map(|(&own, _)| own));
        let read = readers.flat_map(|op| op.operands).filter(|&own| products.contains(own) && !self.is_uniform(*own));
        let roots = std::collections::BTreeSet::from_iter(read.copied());
        let (mut lines, count) = (HashMap::new(), roots.len());
        for root in roots.into_iter().filter(|_| count <= MAX_VARIABLES) {
            self.b.loc = self.b.f.defining_op(root).map_or(self.b.loc, |op| op.loc);
            let [first, stride] = self.line(root, &mut lines);
            renamed.insert(root, self.add_variable(first, stride));
        }
    }

    /// A linear value's first and its stride.
    fn line(&mut self, value: Value, lines: &mut HashMap<Value, [Value; 2]>) -> [Value; 2] {
        if let Some(line) = self.counters.get(&value).map(|own| [own.first, own.step]).or(lines.get(&value).copied()) {
            return line;
        }
        let Some(&op) = self.b.f.defining_op(value).filter(|_| self.varying.contains(&value)) else {
            return [value, self.b.f.constant(self.b.f.ty(value), 0)];
        };
        let [a, b] = [0, 1].map(|index| self.line(op.operands[index], lines));
        let steps = match op.code {
            ADD | SUB => [a[1], b[1]],
            _ if self.varying.contains(&op.operands[0]) => [a[1], b[0]],
            _ => [a[0], b[1]],
        };
        let line = [self.b.binary(op.code, a[0], b[0]), self.b.binary(op.code, steps[0], steps[1])];
        *lines.entry(value).or_insert(line)
    }

    fn add_variable(&mut self, first: Value, stride: Value) -> Value {
        let (ty, at) = (self.b.f.ty(first), self.end_of_round());
        let current = self.b.f.add_param(self.body, ty);
        let sum = self.b.f.new_op(ADD, &[current, stride], &[ty], self.b.loc);
        self.b.f.blocks[self.body].ops.insert(at, sum);
        self.b.f.add_operands(self.id, &[first]);
        self.b.f.add_operands(self.b.f.terminator(self.body), &[self.b.f.ops[sum].result()]);
        current
    }

    /// The terms that are better added in each round: a small offset of each lane, from a base that all share.
    fn lane_offset(&self, value: &Polynomial, ty: Type) -> Polynomial {
        let atoms = |&((a, b), _): &(super::polynomial::Monomial, u64)| [Some(a), b].into_iter().flatten();
        let terms = value.terms.iter().filter(|term| !atoms(term).all(|atom| self.is_uniform(atom.0)));
        let offset = Polynomial { terms: terms.copied().collect(), constant: 0 };
        let bound =
            |atom: Atom| greatest(self.b.f, atom.0).filter(|&most| most < 1 << 31 && !self.varying.contains(&atom.0));
        let most = offset.terms.iter().try_fold(0u64, |sum, term| {
            sum.checked_add(atoms(term).try_fold(term.1, |product, atom| product.checked_mul(bound(atom)?))?)
        });
        let is_small = self.uniformity.is_some() && ty.bits == 64 && most.is_some_and(|most| most < 1 << 31);
        if is_small { offset } else { Polynomial::default() }
    }

    fn replace(&mut self, uses: Vec<Use>) {
        let ty_of = |f: &Function, own: &Use| f.ty(f.ops[own.op].operands[own.index]);
        let mut groups = Vec::<Vec<Use>>::new();
        for own in uses {
            let is_alike =
                |first: &Use| first.value.terms == own.value.terms && ty_of(self.b.f, first) == ty_of(self.b.f, &own);
            match groups.iter().position(|group| is_alike(&group[0])) {
                Some(index) => groups[index].push(own),
                None if groups.len() == MAX_VARIABLES => return,
                None => groups.push(vec![own]),
            }
        }
        let (before, top) = (self.b.block, self.b.f.new_block());
        for group in groups {
            let (ty, whole) = (ty_of(self.b.f, &group[0]), &group[0].value);
            (self.b.block, self.b.loc) = (before, self.b.f.ops[group[0].op].loc);
            let offset = self.lane_offset(whole, ty);
            let value = whole.clone().plus(u64::MAX, &offset, ty.bits);
            let moves = |&&((a, b), _): &&(super::polynomial::Monomial, u64)| {
                self.varying.contains(&a.0) || b.is_some_and(|b| self.varying.contains(&b.0))
            };
            let moving = Polynomial { terms: value.terms.iter().filter(moves).copied().collect(), constant: 0 };
            let first = self.build(&value, ty, |counter| counter.first);
            let stride = self.build(&moving, ty, |counter| counter.step);
            let lane = (!offset.terms.is_empty()).then(|| self.build(&offset, ty, |counter| counter.first));

            let current = self.add_variable(first, stride);
            self.b.block = top;
            let base = lane.map_or(current, |lane| self.b.binary(ADD, current, lane));
            for own in &group {
                let mut operands = self.b.f.ops[own.op].operands.to_vec();
                operands[own.index] =
                    self.b.with_constant(ADD, base, own.value.constant.wrapping_sub(whole.constant).into());
                self.b.f.set_operands(own.op, &operands);
            }
        }
        self.b.block = before;
        let top = std::mem::take(&mut self.b.f.blocks[top].ops);
        self.b.f.blocks[self.body].ops.splice(0..0, top);
    }

    /// The place before the last exit test, if the loop ends in one, and else before its `continue`.
    fn end_of_round(&self) -> usize {
        let (f, ops) = (&*self.b.f, &self.b.f.blocks[self.body].ops);
        let is_exit = |op: &Op| op.code == IF && op.blocks.iter().all(|&arm| f.blocks[arm].ops.len() == 1);
        let mut at = ops.len() - 1;
        if let Some(exit) = at.checked_sub(1).map(|before| &f.ops[ops[before]]).filter(|op| is_exit(op)) {
            let mut condition = exit.operands[0];
            at -= 1;
            while at > 0 && f.ty(condition) == Type::I1 && f.values[condition].definition == Definition::Op(ops[at - 1])
            {
                at -= 1;
                condition = f.ops[ops[at]]
                    .operands
                    .first()
                    .copied()
                    .filter(|_| f.ops[ops[at]].code == NOT)
                    .unwrap_or(condition);
            }
        }
        at
    }

    /// The polynomial, with `stand_in` in place of each counter.
    fn build(&mut self, value: &Polynomial, ty: Type, stand_in: fn(&Counter) -> Value) -> Value {
        let mut terms = value.terms.clone();
        // What is uniform is summed first, by the scalar unit.
        terms.sort_by_key(|&((a, b), _)| !(self.is_uniform(a.0) && b.is_none_or(|b| self.is_uniform(b.0))));
        let mut sum = None;
        for ((a, b), coefficient) in terms {
            let mut factor = |(value, extension): (Value, Option<OpCode>)| {
                let value = self.counters.get(&value).map_or(value, stand_in);
                self.b.resize(value, ty.bits, extension.unwrap_or(ZEXT))
            };
            let (a, b) = (factor(a), b.map(factor));
            let product = b.map_or(a, |b| self.b.binary(MUL, a, b));
            let term = if coefficient == 1 { product } else { self.b.with_constant(MUL, product, coefficient.into()) };
            sum = Some(sum.map_or(term, |sum| self.b.binary(ADD, sum, term)));
        }
        let constant = self.b.f.constant(ty, value.constant.into());
        sum.map_or(constant, |sum| self.b.binary(ADD, sum, constant))
    }

    /// Makes each counter's sum the last reader of the counter, so that both can have one register.
    fn count_last(&mut self) {
        let (before, end) = (self.b.block, self.end_of_round());
        let mut counters = Vec::from_iter(self.counters.iter().map(|(&param, &counter)| (param, counter)));
        counters.sort_unstable_by_key(|&(param, _)| param);
        for (param, Counter { step, sum, .. }) in counters.into_iter().take(MAX_VARIABLES) {
            let (next, mut ops) = (self.b.f.ops[sum].result(), std::mem::take(&mut self.b.f.blocks[self.body].ops));
            if let Some(at) = ops[..end].iter().position(|&op| op == sum) {
                let reads =
                    |&op: &OpId| !self.b.f.ops[op].blocks.is_empty() || self.b.f.ops[op].operands.contains(&next);
                let to = ops[at..end].iter().position(reads).map_or(end, |reader| at + reader);
                ops[at..to].rotate_left(1);
                // `i == n` is `i + step == n + step`, also where the sums wrap.
                for &test in &ops[end..] {
                    if let (EQ | NE, &[a, b]) = (self.b.f.ops[test].code, self.b.f.ops[test].operands)
                        && let Some(limit) =
                            [(a, b), (b, a)].into_iter().find(|pair| pair.0 == param).map(|pair| pair.1)
                        && !self.varying.contains(&limit)
                    {
                        (self.b.block, self.b.f.ops[sum].flags) = (before, Flags::empty());
                        let limit = self.b.binary(ADD, limit, step);
                        self.b.f.set_operands(test, &[next, limit]);
                    }
                }
            }
            self.b.f.blocks[self.body].ops = ops;
        }
    }
}
