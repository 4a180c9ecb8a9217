//! The instruction set GLSL.std.450. The formulas for scalars are rows of `dialects/graphics/glsl.ron`.

use super::function::Body;
use super::malformed;
use crate::error::Result;
use crate::ir::{Type, Value};
use crate::spec::OpCode;
use crate::tables::amdil;
use crate::tables::generic::*;
use rspirv::dr::Operand;
use rspirv::spirv::{GlslStd450Op as Std, Word};

fn by_component(op: Std) -> Option<OpCode> {
    Some(match op {
        Std::Round | Std::RoundEven => RINT,
        Std::Trunc => FTRUNC,
        Std::FAbs => FABS,
        Std::SAbs => ABS,
        Std::FSign => SSG,
        Std::SSign => SIGN,
        Std::Floor => FLOOR,
        Std::Ceil => CEIL,
        Std::Fract => FRACTIONAL,
        Std::Radians => RADIANS,
        Std::Degrees => DEGREES,
        Std::Sin => SIN,
        Std::Cos => COS,
        Std::Tan => TAN,
        Std::Asin => ASIN,
        Std::Acos => ACOS,
        Std::Atan => ATAN,
        Std::Sinh => SINH,
        Std::Cosh => COSH,
        Std::Tanh => TANH,
        Std::Asinh => ASINH,
        Std::Acosh => ACOSH,
        Std::Atanh => ATANH,
        Std::Atan2 => ATAN2,
        Std::Pow => POWR,
        Std::Exp => EXP,
        Std::Log => LOG,
        Std::Exp2 => EXP2,
        Std::Log2 => LOG2,
        Std::Sqrt => SQRT,
        Std::InverseSqrt => INVERSE_SQRT,
        Std::FMin | Std::NMin => FMIN,
        Std::UMin => UMIN,
        Std::SMin => SMIN,
        Std::FMax | Std::NMax => FMAX,
        Std::UMax => UMAX,
        Std::SMax => SMAX,
        Std::FClamp | Std::NClamp => FCLAMP,
        Std::UClamp => UCLAMP,
        Std::SClamp => SCLAMP,
        Std::FMix => MIX,
        Std::Step => STEP,
        Std::SmoothStep => SMOOTHSTEP,
        Std::Fma => FMULADD,
        Std::Ldexp => LDEXP,
        Std::FindILsb => LOWEST_BIT,
        Std::FindUMsb => HIGHEST_BIT,
        Std::FindSMsb => HIGHEST_SIGNED_BIT,
        _ => return None,
    })
}

/// A square matrix without one column and one row.
fn minor(matrix: &[Value], column: usize, row: usize) -> Vec<Value> {
    let size = matrix.len().isqrt();
    (0..matrix.len()).filter(|index| index / size != column && index % size != row).map(|index| matrix[index]).collect()
}

impl Body<'_, '_> {
    pub fn extended(&mut self, set: Word, number: Word, arguments: &[Word], types: &[Type]) -> Result<Vec<Value>> {
        let import = self.declarations.source.ext_inst_imports.iter().find(|import| import.result_id == Some(set));
        let op = match import.map(|import| &import.operands[..]) {
            Some([Operand::LiteralString(name)]) if name.starts_with("NonSemantic.") => return Ok(Vec::new()),
            Some([Operand::LiteralString(name)]) if name == "GLSL.std.450" => {
                Std::from_u32(number).ok_or_else(|| malformed(self.loc))?
            }
            _ => return self.loc.fail("of the extended instruction sets, only GLSL.std.450 is supported"),
        };
        if let Some(code) = by_component(op) {
            return self.map_ids(code, arguments, types);
        }
        let count = if matches!(op, Std::Modf | Std::Frexp) { 1 } else { 3 };
        let operands = arguments.iter().take(count).map(|&id| self.data(id)).collect::<Result<Vec<_>>>()?;
        Ok(match (op, &operands[..]) {
            (Std::Modf | Std::ModfStruct | Std::Frexp | Std::FrexpStruct, [x]) => {
                let [result, other] = match op {
                    Std::Modf | Std::ModfStruct => {
                        let whole = self.map_floats(FTRUNC, &[x]);
                        [self.map_floats(FSUB, &[x, &whole]), whole]
                    }
                    _ => [self.map_floats(amdil::MANTISSA, &[x]), self.map(amdil::EXPONENT, &[x], Type::I32)],
                };
                match arguments.get(1) {
                    Some(&pointer) => self.store(pointer, &other).map(|()| result)?,
                    None => [result, other].concat(),
                }
            }
            (Std::PackDouble2x32 | Std::UnpackDouble2x32, [x]) => {
                self.reinterpreted(x, types).ok_or_else(|| malformed(self.loc))?
            }
            (_, [x]) if let Some(values) = self.packing(op, x) => values,
            (Std::Length, [x]) => vec![self.length(x)],
            (Std::Distance, [a, b]) => {
                let difference = self.map_floats(FSUB, &[a, b]);
                vec![self.length(&difference)]
            }
            (Std::Normalize, [x]) if x.len() == 1 => self.map_floats(SSG, &[x]),
            (Std::Normalize, [x]) => {
                let square = self.dot(x, x);
                let scale = self.float(INVERSE_SQRT, &[square]);
                self.map_floats(FMUL, &[x, &[scale]])
            }
            (Std::Cross, [a, b]) if a.len() == 3 && b.len() == 3 => {
                let forward = self.map_floats(FMUL, &[&[a[1], a[2], a[0]], &[b[2], b[0], b[1]]]);
                let backward = self.map_floats(FMUL, &[&[a[2], a[0], a[1]], &[b[1], b[2], b[0]]]);
                self.map_floats(FSUB, &[&forward, &backward])
            }
            (Std::FaceForward, [normal, incident, reference]) => {
                let (cosine, flipped) = (self.dot(reference, incident), self.map_floats(FNEG, &[normal]));
                let faces = self.b().compare_constant(FOLT, cosine, 0);
                self.map_floats(SELECT, &[&[faces], normal, &flipped])
            }
            (Std::Reflect, [incident, normal]) => {
                let cosine = self.dot(normal, incident);
                let twice = self.float(FADD, &[cosine, cosine]);
                let along = self.map_floats(FMUL, &[&[twice], normal]);
                self.map_floats(FSUB, &[incident, &along])
            }
            (Std::Refract, [incident, normal, ratio]) if ratio.len() == 1 => self.refract(incident, normal, ratio[0]),
            (Std::Determinant, [matrix]) if matches!(matrix.len(), 4 | 9 | 16) => vec![self.determinant(matrix)],
            (Std::MatrixInverse, [matrix]) if matches!(matrix.len(), 4 | 9 | 16) => {
                let (size, operands) =
                    (matrix.len().isqrt(), [self.number_like(1.0, matrix), self.determinant(matrix)]);
                let scale = self.float(FDIV, &operands);
                let adjugate =
                    Vec::from_iter((0..matrix.len()).map(|index| self.cofactor(matrix, index % size, index / size)));
                self.map_floats(FMUL, &[&adjugate, &[scale]])
            }
            _ => return self.loc.fail(format!("GLSL.std.450's {op:?} is not supported in this form")),
        })
    }

    fn length(&mut self, x: &[Value]) -> Value {
        if let [scalar] = x {
            return self.float(FABS, &[*scalar]);
        }
        let square = self.dot(x, x);
        self.float(SQRT, &[square])
    }

    fn refract(&mut self, incident: &[Value], normal: &[Value], ratio: Value) -> Vec<Value> {
        let (cosine, zero, one) =
            (self.dot(normal, incident), self.number_like(0.0, normal), self.number_like(1.0, normal));
        let ratio =
            if self.f.ty(ratio) == self.f.ty(one) { ratio } else { self.apply(FCONVERT, &[ratio], self.f.ty(one)) };
        let squares = self.map_floats(FMUL, &[&[cosine, ratio], &[cosine, ratio]]);
        let sine_squared = self.float(FSUB, &[one, squares[0]]);
        let bent = self.float(FMUL, &[squares[1], sine_squared]);
        let rest = self.float(FSUB, &[one, bent]);
        let (root, is_total) = (self.float(SQRT, &[rest]), self.b().compare(FOLT, rest, zero));
        let share = self.float(FMULADD, &[ratio, cosine, root]);
        let (straight, along) =
            (self.map_floats(FMUL, &[&[ratio], incident]), self.map_floats(FMUL, &[&[share], normal]));
        let refracted = self.map_floats(FSUB, &[&straight, &along]);
        self.map_floats(SELECT, &[&[is_total], &[zero], &refracted])
    }

    /// The e-graph finds the minors that repeat.
    fn determinant(&mut self, matrix: &[Value]) -> Value {
        if let [only] = matrix {
            return *only;
        }
        let mut sum = None;
        for row in 0..matrix.len().isqrt() {
            let operands = [matrix[row], self.cofactor(matrix, 0, row)];
            let term = self.float(FMUL, &operands);
            sum = Some(sum.map_or(term, |sum| self.float(FADD, &[sum, term])));
        }
        sum.unwrap_or(matrix[0])
    }

    fn cofactor(&mut self, matrix: &[Value], column: usize, row: usize) -> Value {
        let determinant = self.determinant(&minor(matrix, column, row));
        if (column + row).is_multiple_of(2) { determinant } else { self.float(FNEG, &[determinant]) }
    }
}
