//! Samples, texel fetches and size queries.

use super::function::Body;
use super::memory::Place;
use super::targets::{CUBE_TARGET, target_row, with_comparison};
use super::types::Shape;
use super::{malformed, unsupported};
use crate::error::Result;
use crate::ir::{ShaderStage, Type, Value};
use crate::tables::generic::*;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{ImageOperands, Op, Word};

#[derive(Clone)]
enum Level {
    Implicit,
    Bias(Value),
    Given(Value),
    Gradients([Vec<Value>; 2]),
}

struct Sample {
    target: u32,
    at: Vec<Value>,
    reference: Option<Value>,
    level: Level,
    offsets: Vec<u32>,
}

impl Body<'_, '_> {
    /// Where an index chooses the sampler, all that it may choose are sampled.
    pub fn image(&mut self, instruction: &Instruction, words: &[Word], types: &[Type]) -> Result<Vec<Value>> {
        let (ty, place) = self.place(words.first().copied().unwrap_or(0))?;
        let (Shape::Image(image), Place::Uniform(layout, indexing)) = (&ty.shape, place) else {
            return Err(malformed(self.loc));
        };
        let mut each = Vec::new();
        for unit in layout.unit..=layout.unit + indexing.unit_range {
            let unit = self.f.int32(unit);
            each.push(self.use_unit(instruction, &words[1..], unit, image.target)?);
        }
        let channel = |(index, &ty): (usize, &Type)| {
            let value = indexing
                .units
                .map_or(each[0][index], |chosen| self.pick(&Vec::from_iter(each.iter().map(|one| one[index])), chosen));
            self.b().bitcast(value, ty)
        };
        Ok(types.iter().take(4).enumerate().map(channel).collect())
    }

    fn use_unit(&mut self, instruction: &Instruction, words: &[Word], unit: Value, target: u32) -> Result<Vec<Value>> {
        let (zero, name) = (self.f.int32(0), instruction.class.opname);
        match (instruction.class.opcode, words) {
            (Op::ImageQuerySize, []) => Ok(self.results(TEXTURE_SIZE, &[unit, zero], Type::I32)),
            (Op::ImageQueryLevels, []) => Ok(vec![self.results(TEXTURE_SIZE, &[unit, zero], Type::I32)[3]; 4]),
            (Op::ImageQuerySizeLod, &[level]) => {
                self.scalar(level).map(|level| self.results(TEXTURE_SIZE, &[unit, level], Type::I32))
            }
            (Op::ImageFetch, _) => {
                let Sample { target, mut at, level, offsets, .. } =
                    self.sample_operands(instruction, words, target, false)?;
                at.iter_mut()
                    .zip(offsets)
                    .for_each(|(at, offset)| *at = self.b().with_constant(ADD, *at, offset.into()));
                at.resize(3, zero);
                let operands = [
                    unit,
                    self.f.int32(target),
                    at[0],
                    at[1],
                    at[2],
                    if let Level::Given(level) = level { level } else { zero },
                ];
                Ok(self.results(TEXEL, &operands, Type::F32))
            }
            _ if name.starts_with("ImageSample") && name.ends_with("Lod") => {
                let mut sample = self.sample_operands(instruction, words, target, name.contains("Dref"))?;
                let (_, _, axes, has_layer) = target_row(target);
                if name.contains("Proj") {
                    let divisor = *sample.at.get(axes).ok_or_else(|| malformed(self.loc))?;
                    sample.at = self.map_floats(FDIV, &[&sample.at, &[divisor]]);
                    sample.reference = sample.reference.map(|reference| self.float(FDIV, &[reference, divisor]));
                }
                sample.at.truncate(axes + usize::from(has_layer));
                self.sample(unit, sample)
            }
            _ => Err(unsupported(self.loc, instruction)),
        }
    }

    fn sample_operands(
        &mut self,
        instruction: &Instruction,
        words: &[Word],
        target: u32,
        compares: bool,
    ) -> Result<Sample> {
        let (loc, mut words) = (self.loc, words.iter().copied());
        let mut next = || words.next().ok_or_else(|| malformed(loc));
        let given = instruction
            .operands
            .iter()
            .find_map(|operand| if let Operand::ImageOperands(given) = operand { Some(*given) } else { None });
        let (at, reference) = (self.data(next()?)?, compares.then(|| self.scalar(next()?)).transpose()?);
        let mut sample = Sample {
            target: with_comparison(target, compares),
            at,
            reference,
            level: Level::Implicit,
            offsets: Vec::new(),
        };
        for operand in given.into_iter().flatten() {
            match operand {
                ImageOperands::BIAS => sample.level = Level::Bias(self.scalar(next()?)?),
                ImageOperands::LOD => sample.level = Level::Given(self.scalar(next()?)?),
                ImageOperands::GRAD => sample.level = Level::Gradients([self.data(next()?)?, self.data(next()?)?]),
                ImageOperands::CONST_OFFSET => {
                    sample.offsets = self.declarations.constant(next()?)?.iter().copied().take(3).collect()
                }
                _ => return Err(unsupported(loc, instruction)),
            }
        }
        match sample.offsets.iter().all(|&offset| (-8..8).contains(&(offset as i32))) {
            true => Ok(sample),
            false => loc.fail("a texel offset must be from -8 to 7"),
        }
    }

    fn sample(&mut self, unit: Value, sample: Sample) -> Result<Vec<Value>> {
        let (zero, target, (plain, ..)) = (self.number(0.0), self.f.int32(sample.target), target_row(sample.target));
        // A comparison on a cube or a 2D array leaves no channel for a level, so gradients stand in.
        let is_full = sample.reference.is_some() && sample.at.len() == 3;
        let level = match sample.level {
            Level::Implicit if self.declarations.stage == ShaderStage::Vertex => Level::Given(zero),
            level => level,
        };
        let level = match level {
            Level::Given(level) if is_full && level == zero => Level::Gradients([vec![], vec![]]),
            Level::Given(_) if is_full => {
                return self.loc.fail("a shadow cube or 2D array cannot be sampled at a given level");
            }
            Level::Bias(bias) if is_full => {
                let scale = self.float(EXP2, &[bias]);
                Level::Gradients(
                    [DDX, DDY]
                        .map(|code| self.derivative(code, &sample.at))
                        .map(|slope| self.map_floats(FMUL, &[&slope, &[scale]])),
                )
            }
            level => level,
        };
        let at = self.padded::<3>(&sample.at);
        let (code, amount) = match level {
            Level::Implicit => (SAMPLE, None),
            Level::Bias(bias) => (SAMPLE_BIAS, Some(bias)),
            Level::Given(level) => (SAMPLE_LOD, Some(level)),
            Level::Gradients(gradients) => {
                for (code, gradient) in [GRADIENT_H, GRADIENT_V].into_iter().zip(gradients) {
                    let mut gradient = self.padded::<3>(&gradient);
                    if plain == CUBE_TARGET {
                        let both = [at, gradient].concat();
                        gradient = [self.float(SLOPE_S, &both), self.float(SLOPE_T, &both), zero];
                    }
                    self.b().op(code, &[&[unit, target][..], &gradient].concat(), &[]);
                }
                (SAMPLE_GRADIENTS, None)
            }
        };
        let offsets = self.f.int32(sample.offsets.iter().rev().fold(0, |all, offset| all << 8 | offset & 255));
        let operands =
            [unit, target, offsets].into_iter().chain(at).chain([sample.reference.unwrap_or(zero)]).chain(amount);
        Ok(self.results(code, &Vec::from_iter(operands), Type::F32))
    }
}
