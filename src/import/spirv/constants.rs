//! Specialization constants: the values that the user gives them, and the arithmetic on them.

use super::arithmetic::{by_component, part_range};
use super::declarations::Declarations;
use super::malformed;
use super::types::{DataType, Shape};
use crate::error::{Result, Warning};
use crate::meaning::{Env, evaluate, signed};
use crate::spec::{Width, mask};
use crate::tables::{CHIPS, generic};
use rspirv::spirv::{Op, Word};

impl Declarations<'_> {
    fn is_meant(&self, id: Word, name: &str) -> bool {
        let decorations = self.decorations(id);
        decorations.spec_id.is_some_and(|number| decorations.name == name || name.parse() == Ok(number))
    }

    /// The last value that is given for it.
    pub fn specialized(&self, id: Word, ty: &DataType) -> Result<Option<u64>> {
        let given = self.reading.choices.constants.iter().rfind(|(name, _)| self.is_meant(id, name));
        let (Some((name, text)), &Shape::Scalar(scalar)) = (given, &ty.shape) else { return Ok(None) };
        scalar.parse(text).map(Some).map_err(|reason| self.loc.error(format!("the constant '{name}': {reason}")))
    }

    /// It is no error, since the other stage may have the constant.
    pub fn warn_of_unknown_constants(&mut self) {
        for (name, _) in &self.reading.choices.constants {
            if !self.constants.keys().any(|&id| self.is_meant(id, name)) {
                self.warnings
                    .push(Warning { loc: self.loc, message: format!("there is no specialization constant '{name}'") });
            }
        }
    }

    pub fn fold(&self, op: Op, operands: &[Word], result: &DataType) -> Result<Vec<u64>> {
        let typed = |id: &Word| self.constants.get(id).ok_or_else(|| malformed(self.loc));
        let range = |ty: &DataType, indices: &[Word]| part_range(ty, indices).ok_or_else(|| malformed(self.loc));
        Ok(match (op, operands) {
            (Op::CompositeExtract, [whole, indices @ ..]) => {
                typed(whole)?.1[range(&typed(whole)?.0, indices)?].to_vec()
            }
            (Op::CompositeInsert, [part, whole, indices @ ..]) => {
                let (ty, mut bits) = typed(whole)?.clone();
                bits.splice(range(&ty, indices)?, typed(part)?.1.iter().copied());
                bits
            }
            (Op::VectorShuffle, [first, second, picks @ ..]) => {
                let both = [&typed(first)?.1[..], &typed(second)?.1].concat();
                picks.iter().map(|&pick| both.get(pick as usize).copied().unwrap_or(0)).collect()
            }
            (Op::UConvert | Op::SConvert, [operand]) if let Some(from) = typed(operand)?.0.scalar_types().first() => {
                let to = result.scalar_types().first().map_or(0, |scalar| scalar.bits);
                let widened =
                    |&bits: &u64| if op == Op::SConvert { signed(bits.into(), from.bits) as u64 } else { bits };
                typed(operand)?.1.iter().map(|bits| widened(bits) & mask(to) as u64).collect()
            }
            (_, [first, ..])
                if let Some(code) = by_component(op).or((op == Op::FConvert).then_some(generic::FCONVERT)) =>
            {
                let width = |ty: &DataType| {
                    ty.scalar_types().first().map(|scalar| scalar.bits).ok_or_else(|| malformed(self.loc))
                };
                let (from, to) = (
                    width(&typed(if op == Op::Select { &operands[operands.len() - 1] } else { first })?.0)?,
                    width(result)?,
                );
                let has_two_types = code.row().results[0].width == Width::Variable(1);
                let lists = operands.iter().map(|id| Ok(&typed(id)?.1)).collect::<Result<Vec<_>>>()?;
                if lists.len() != code.row().operands.len()
                    || lists.iter().any(|list| list.is_empty())
                    || code.row().accepts([from, to]).is_err()
                {
                    return Err(malformed(self.loc));
                }
                let component = |index: usize| {
                    let bits = Vec::from_iter(lists.iter().map(|list| u128::from(list[index % list.len()])));
                    evaluate(&mut Env::new(&CHIPS[0]), code, [from, if has_two_types { to } else { 0 }], &bits).0 as u64
                };
                (0..result.scalars as usize).map(component).collect()
            }
            _ => return self.loc.fail(format!("SPIR-V's Op{op:?} is not supported on specialization constants")),
        })
    }
}
