//! Finds the values that are the same in all active lanes of a wave.

use crate::ir::*;
use crate::spec::{Class, Space, Trait};
use crate::tables::generic;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Uniformity {
    /// Uniform, and computed by the scalar unit. Before selection the second is a guess.
    #[default]
    Scalar,
    Uniform,
    Divergent,
}

pub fn uniformity(f: &Function) -> Table<Value, Uniformity> {
    let mut walker = Walker { f, uniformity: f.values.parallel(Uniformity::Scalar), is_stale: false };
    walker.block(f.entry(), None, &mut Escapes::default(), false);
    walker.uniformity
}

/// The innermost loop, and how lanes leave its body.
#[derive(Default)]
struct Escapes {
    owner: Option<OpId>,
    is_divergent: bool,
    continues_early: bool,
}

struct Walker<'w, 'a> {
    f: &'w Function<'a>,
    uniformity: Table<Value, Uniformity>,
    /// A loop's parameter has changed after its users were visited.
    is_stale: bool,
}

impl Walker<'_, '_> {
    fn raise(&mut self, value: Value, level: Uniformity) -> bool {
        let old = self.uniformity[value];
        self.uniformity[value] = old.max(level);
        level > old
    }

    fn hand_over(&mut self, values: &[Value], targets: impl Iterator<Item = Value>) -> bool {
        values
            .iter()
            .zip(targets)
            .fold(false, |changed, (&value, target)| self.raise(target, self.uniformity[value]) | changed)
    }

    /// `is_partial`: some lanes of the innermost loop may have gone another way.
    fn block(&mut self, block: BlockId, parent: Option<OpId>, escapes: &mut Escapes, is_partial: bool) {
        let f = self.f;
        for &id in &f.blocks[block].ops {
            let op = &f.ops[id];
            if op.blocks.is_empty() && !op.results.is_empty() && op.code != generic::INLINE_ASM {
                self.computation(op);
                continue;
            }
            match (op.code, if op.code == generic::YIELD { parent } else { escapes.owner }) {
                (generic::IF, _) => {
                    let diverges = self.uniformity[op.operands[0]] == Uniformity::Divergent;
                    op.blocks.iter().for_each(|&arm| self.block(arm, Some(id), escapes, is_partial || diverges));
                    op.results
                        .iter()
                        .filter(|_| diverges)
                        .for_each(|result| self.uniformity[result] = Uniformity::Divergent);
                }
                (generic::LOOP, Some(_)) => self.round(id),
                // Nothing leads back to before an outermost loop.
                (generic::LOOP, None) => loop {
                    self.round(id);
                    if !std::mem::take(&mut self.is_stale) {
                        break;
                    }
                },
                (generic::YIELD | generic::BREAK, Some(owner)) => {
                    escapes.is_divergent |= is_partial && op.code == generic::BREAK;
                    self.hand_over(op.operands, f.ops[owner].results.iter());
                }
                (generic::CONTINUE, Some(owner)) => {
                    escapes.is_divergent |= is_partial;
                    escapes.continues_early |= parent != Some(owner);
                    self.is_stale |= self.hand_over(op.operands, params(f, owner));
                }
                (generic::INLINE_ASM, _) => {
                    for (index, result) in op.results.iter().enumerate() {
                        let bank = f.values[result].place.bank;
                        if !op.is_scalar_at(index) && bank != Some(Bank::Scalar) {
                            self.uniformity[result] = Uniformity::Divergent;
                        }
                    }
                }
                _ => {}
            }
        }
    }

    fn round(&mut self, id: OpId) {
        let (f, op) = (self.f, &self.f.ops[id]);
        self.hand_over(op.operands, params(f, id));
        let mut own = Escapes { owner: Some(id), ..Escapes::default() };
        self.block(op.blocks[0], Some(id), &mut own, false);
        // Lanes that leave at different times take different values with them.
        op.results
            .iter()
            .filter(|_| own.is_divergent)
            .for_each(|result| self.uniformity[result] = Uniformity::Divergent);
        for param in params(f, id).filter(|_| own.is_divergent && own.continues_early) {
            self.is_stale |= self.raise(param, Uniformity::Divergent);
        }
    }

    #[inline(always)]
    fn computation(&mut self, op: &Op) {
        if self.uniformity[op.result()] == Uniformity::Divergent {
            return;
        }
        let operands = op.operands.iter().fold(Uniformity::Scalar, |all, &operand| all.max(self.uniformity[operand]));
        let level = uniformity_of_op(self.f, op, operands);
        op.results.iter().for_each(|result| self.uniformity[result] = level);
    }
}

fn params(f: &Function, owner: OpId) -> impl Iterator<Item = Value> {
    f.blocks[f.ops[owner].blocks[0]].params.iter().copied()
}

#[inline(always)]
fn uniformity_of_op(f: &Function, op: &Op, operands: Uniformity) -> Uniformity {
    let row = op.code.row();
    let space = if row.has_effect() { f.space_of(op) } else { None };
    let is_own = matches!(space, Some(Space::Private | Space::Flat)) || row.is(Trait::Reads) && row.is(Trait::Writes);
    let has_floats = || row.operands.iter().chain(row.results.iter()).any(|port| port.class == Class::Float);
    match row.dialect.is_machine() {
        _ if row.is(Trait::Divergent) || is_own || op.attrs.has(Key::Dpp) => Uniformity::Divergent,
        _ if row.form.is_scalar() || row.results.first().is_some_and(|port| port.scalar) => Uniformity::Scalar,
        _ if operands != Uniformity::Scalar => operands,
        true if row.form.is_vector() => Uniformity::Uniform,
        false if has_floats() || matches!(space, Some(Space::Global | Space::Local)) => Uniformity::Uniform,
        _ => operands,
    }
}
