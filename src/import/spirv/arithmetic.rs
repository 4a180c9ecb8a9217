//! The core instructions that compute: by component, on composites, and on matrices.

use super::function::Body;
use super::types::DataType;
use super::{malformed, unsupported};
use crate::error::Result;
use crate::ir::{Flags, Type, Value};
use crate::spec::{OpCode, Trait};
use crate::tables::generic::*;
use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};

pub fn by_component(op: Op) -> Option<OpCode> {
    Some(match op {
        Op::SNegate => NEG,
        Op::FNegate => FNEG,
        Op::IAdd => ADD,
        Op::FAdd => FADD,
        Op::ISub => SUB,
        Op::FSub => FSUB,
        Op::IMul => MUL,
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => FMUL,
        Op::UDiv => UDIV,
        Op::SDiv => SDIV,
        Op::FDiv => FDIV,
        Op::UMod => UREM,
        Op::SRem => SREM,
        Op::SMod => SMOD,
        Op::FRem => FREM,
        Op::FMod => FMOD,
        Op::ShiftLeftLogical => SHL,
        Op::ShiftRightLogical => LSHR,
        Op::ShiftRightArithmetic => ASHR,
        Op::BitwiseAnd | Op::LogicalAnd => AND,
        Op::BitwiseOr | Op::LogicalOr => OR,
        Op::BitwiseXor | Op::LogicalNotEqual => XOR,
        Op::Not | Op::LogicalNot => NOT,
        Op::BitFieldInsert => INSERT_FIELD,
        Op::BitFieldUExtract => UNSIGNED_FIELD,
        Op::BitFieldSExtract => SIGNED_FIELD,
        Op::BitCount => CTPOP,
        Op::BitReverse => BITREVERSE,
        Op::IEqual | Op::LogicalEqual => EQ,
        Op::INotEqual => NE,
        Op::ULessThan => ULT,
        Op::ULessThanEqual => ULE,
        Op::UGreaterThan => UGT,
        Op::UGreaterThanEqual => UGE,
        Op::SLessThan => SLT,
        Op::SLessThanEqual => SLE,
        Op::SGreaterThan => SGT,
        Op::SGreaterThanEqual => SGE,
        Op::FOrdEqual => FOEQ,
        Op::FOrdNotEqual => FONE,
        Op::FOrdLessThan => FOLT,
        Op::FOrdLessThanEqual => FOLE,
        Op::FOrdGreaterThan => FOGT,
        Op::FOrdGreaterThanEqual => FOGE,
        Op::FUnordEqual => FUEQ,
        Op::FUnordNotEqual => FUNE,
        Op::FUnordLessThan => FULT,
        Op::FUnordLessThanEqual => FULE,
        Op::FUnordGreaterThan => FUGT,
        Op::FUnordGreaterThanEqual => FUGE,
        Op::IsNan => IS_NAN,
        Op::IsInf => IS_INFINITE,
        Op::ConvertFToS => FPTOSI,
        Op::ConvertFToU => FPTOUI,
        Op::ConvertSToF => SITOFP,
        Op::ConvertUToF => UITOFP,
        Op::Select => SELECT,
        _ => return None,
    })
}

/// The scalars of a part of a composite.
pub fn part_range(whole: &DataType, indices: &[Word]) -> Option<std::ops::Range<usize>> {
    let (part, first) = indices.iter().try_fold((whole, 0), |(ty, before), &index| {
        ty.part(index).map(|(part, first, _)| (&**part, before + first))
    })?;
    Some(first as usize..(first + part.scalars) as usize)
}

pub fn transpose(matrix: &[Value], columns: usize) -> Vec<Value> {
    let rows = matrix.len() / columns.max(1);
    (0..rows).flat_map(|row| matrix.iter().copied().skip(row).step_by(rows)).collect()
}

impl Body<'_, '_> {
    /// An op with the freedoms that GLSL grants it.
    pub fn apply(&mut self, code: OpCode, operands: &[Value], ty: Type) -> Value {
        if let Some(value) = self.adapted(code, operands, ty) {
            return value;
        }
        let op = self.b().op(code, operands, &[ty]);
        let is_formula = code.row().is(Trait::Shorthand) && code.row().type_variables == 0;
        if code == POWR {
            self.f.ops[op].flags = Flags::AFN;
        } else if ty.is_float && ty.bits < 64 && (is_formula || matches!(code, FDIV | SQRT | EXP | FMIN | FMAX)) {
            self.f.ops[op].flags = if self.is_precise { Flags::INEXACT } else { Flags::AFN | Flags::NSZ };
        }
        self.f.ops[op].result()
    }

    /// Its result is a float like its last operand.
    pub fn float(&mut self, code: OpCode, operands: &[Value]) -> Value {
        self.apply(code, operands, self.float_type(operands.last().copied()))
    }

    fn float_type(&self, like: Option<Value>) -> Type {
        like.map(|value| self.f.ty(value)).filter(|ty| ty.is_float).unwrap_or(Type::F32)
    }

    pub fn number_like(&mut self, number: f32, like: &[Value]) -> Value {
        self.float_constant(number, self.float_type(like.first().copied()))
    }

    pub fn number(&mut self, number: f32) -> Value {
        self.f.constant(Type::F32, number.to_bits().into())
    }

    /// The results of an op that has four.
    pub fn results(&mut self, code: OpCode, operands: &[Value], ty: Type) -> Vec<Value> {
        let op = self.b().op(code, operands, &[ty; 4]);
        self.f.ops[op].results.iter().collect()
    }

    /// A scalar operand serves every component. It ends with the shortest of the others.
    pub fn map(&mut self, code: OpCode, operands: &[&[Value]], ty: Type) -> Vec<Value> {
        let count = operands.iter().map(|operand| operand.len()).filter(|&count| count != 1).min().unwrap_or(1);
        let component = |index: usize| {
            self.apply(code, &Vec::from_iter(operands.iter().map(|operand| operand[index % operand.len()])), ty)
        };
        (0..count).map(component).collect()
    }

    pub fn map_floats(&mut self, code: OpCode, operands: &[&[Value]]) -> Vec<Value> {
        self.map(code, operands, self.float_type(operands.last().and_then(|last| last.first().copied())))
    }

    pub fn map_ids(&mut self, code: OpCode, ids: &[Word], types: &[Type]) -> Result<Vec<Value>> {
        let operands = ids.iter().map(|&id| self.data(id)).collect::<Result<Vec<_>>>()?;
        let ty = *types.first().ok_or_else(|| malformed(self.loc))?;
        Ok(self.map(code, &Vec::from_iter(operands.iter().map(Vec::as_slice)), ty))
    }

    fn reduce(&mut self, code: OpCode, values: Vec<Value>) -> Option<Value> {
        values.into_iter().reduce(|all, value| self.apply(code, &[all, value], self.f.ty(all)))
    }

    fn sum_of_products(&mut self, a: &[Value], b: &[Value]) -> Value {
        let products = self.map_floats(FMUL, &[a, b]);
        self.reduce(FADD, products).unwrap_or_else(|| self.number(0.0))
    }

    pub fn dot(&mut self, a: &[Value], b: &[Value]) -> Value {
        if self.is_precise || a.len() < 3 || self.declarations.stage.is_none() {
            return self.sum_of_products(a, b);
        }
        let operands = [self.padded::<4>(a), self.padded(b)];
        self.float(DOT4, operands.as_flattened())
    }

    pub fn padded<const N: usize>(&mut self, values: &[Value]) -> [Value; N] {
        let zero = self.number(0.0);
        std::array::from_fn(|index| values.get(index).copied().unwrap_or(zero))
    }

    /// A tree of selects on the bits of the index. One that is out of range may give any of the values.
    pub fn pick(&mut self, values: &[Value], index: Value) -> Value {
        if let [only] = values {
            return *only;
        }
        let half = values.len().next_power_of_two() / 2;
        let [lower, upper] = [&values[..half], &values[half..]].map(|part| self.pick(part, index));
        let mut b = self.b();
        let bit = b.with_constant(AND, index, half as u128);
        let is_lower = b.compare_constant(EQ, bit, 0);
        b.select(is_lower, lower, upper)
    }

    /// Each row of `rows` times each column of `columns`, both of length `inner`.
    fn product(&mut self, rows: &[Value], columns: &[Value], inner: usize) -> Vec<Value> {
        let pairs =
            columns.chunks(inner.max(1)).flat_map(|column| rows.chunks(inner.max(1)).map(move |row| (row, column)));
        pairs.map(|(row, column)| self.sum_of_products(row, column)).collect()
    }

    pub fn derivative(&mut self, code: OpCode, values: &[Value]) -> Vec<Value> {
        let operands = self.padded::<4>(values);
        self.results(code, &operands, Type::F32).into_iter().take(values.len()).collect()
    }

    pub fn arithmetic(&mut self, instruction: &Instruction, words: &[Word], types: &[Type]) -> Result<Vec<Value>> {
        let (opcode, loc) = (instruction.class.opcode, self.loc);
        let (ty, first) = match (opcode, words) {
            (Op::Undef, _) => return Ok(types.iter().map(|&ty| self.f.constant(ty, 0)).collect()),
            (Op::CompositeConstruct, _) => {
                return Ok(words
                    .iter()
                    .take(types.len())
                    .map(|&part| self.data(part))
                    .collect::<Result<Vec<_>>>()?
                    .concat());
            }
            (Op::Select, &[condition, a, b]) if let [condition] = self.data(condition)?[..] => {
                let (a, b) = (self.data(a)?, self.data(b)?);
                return Ok(a.into_iter().zip(b).map(|(a, b)| self.b().select(condition, a, b)).collect());
            }
            (_, [_, ..]) if let Some(code) = by_component(opcode) => return self.map_ids(code, words, types),
            (_, &[first, ..]) => self.typed(first)?,
            _ => return Err(unsupported(loc, instruction)),
        };
        Ok(match (opcode, &words[1..]) {
            (Op::CopyLogical, []) => first,
            (Op::CompositeExtract, indices) => first[part_range(&ty, indices).ok_or_else(|| malformed(loc))?].to_vec(),
            (Op::CompositeInsert, [whole, indices @ ..]) => {
                let (ty, mut values) = self.typed(*whole)?;
                values.splice(part_range(&ty, indices).ok_or_else(|| malformed(loc))?, first);
                values
            }
            (Op::VectorShuffle, [second, picks @ ..]) => {
                let both = [first, self.data(*second)?].concat();
                picks.iter().filter_map(|&pick| both.get(pick as usize).or(both.first()).copied()).collect()
            }
            (Op::VectorExtractDynamic, &[index]) if !first.is_empty() => {
                let index = self.scalar(index)?;
                vec![self.pick(&first, index)]
            }
            (Op::VectorInsertDynamic, &[new, index]) => {
                let (new, index) = (self.scalar(new)?, self.scalar(index)?);
                let insert = |(old, number): (Value, u128)| {
                    let is_here = self.b().compare_constant(EQ, index, number);
                    self.b().select(is_here, new, old)
                };
                first.into_iter().zip(0..).map(insert).collect()
            }
            (Op::Any, []) => Vec::from_iter(self.reduce(OR, first)),
            (Op::All, []) => Vec::from_iter(self.reduce(AND, first)),
            (Op::Transpose, []) => transpose(&first, ty.len() as usize),
            (Op::DPdx | Op::DPdxCoarse, []) => self.derivative(DDX, &first),
            (Op::DPdy | Op::DPdyCoarse, []) => self.derivative(DDY, &first),
            (Op::Fwidth | Op::FwidthCoarse, []) => {
                let [across, up] =
                    [DDX, DDY].map(|code| self.derivative(code, &first)).map(|slope| self.map_floats(FABS, &[&slope]));
                self.map_floats(FADD, &[&across, &up])
            }
            (
                Op::Dot | Op::OuterProduct | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix,
                &[second],
            ) => {
                let (second, inner) = (self.data(second)?, ty.len() as usize);
                match opcode {
                    _ if first.len().max(second.len()) > 16 => return Err(malformed(loc)),
                    Op::Dot => vec![self.dot(&first, &second)],
                    Op::OuterProduct => self.product(&first, &second, 1),
                    Op::VectorTimesMatrix => self.product(&first, &second, inner),
                    _ => self.product(&transpose(&first, inner), &second, inner),
                }
            }
            _ => return Err(unsupported(loc, instruction)),
        })
    }
}
