//! Samples, gathers, texel fetches and size queries.

use super::function::{Body, Item};
use super::memory::Place;
use super::targets::*;
use super::types::{Image, Shape};
use super::{malformed, unsupported};
use crate::abi::shader::unit_operand;
use crate::error::Result;
use crate::ir::{Scalar, ShaderStage, Type, Value};
use crate::tables::generic::*;
use crate::tables::{amdil, feature};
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
    /// Those of a gather that the instruction has no room for: one pair, or a pair for each texel.
    wide_offsets: Vec<Value>,
    /// The number of a pixel's sample.
    number: Option<Value>,
}

impl Body<'_, '_> {
    /// Where an index chooses the sampler, all that it may choose are sampled.
    pub fn image(&mut self, instruction: &Instruction, words: &[Word], types: &[Type]) -> Result<Vec<Value>> {
        let (ty, place, sampler) = match self.item(words.first().copied().unwrap_or(0))? {
            Item::Place(ty, place) => (ty, place, None),
            Item::Sampled(ty, place, sampler) => (ty, place, Some(sampler)),
            Item::Data(..) => return Err(malformed(self.loc)),
        };
        let (&Shape::Image(image), Place::Uniform(layout, indexing)) = (&ty.shape, place) else {
            return Err(malformed(self.loc));
        };
        let mut each = Vec::new();
        for texture in layout.unit..=layout.unit + indexing.unit_range {
            let unit = self.f.int32(unit_operand(texture, sampler.unwrap_or(texture)));
            each.push(self.use_unit(instruction, &words[1..], unit, image)?);
        }
        let channel = |(index, &ty): (usize, &Type)| {
            let value = indexing
                .units
                .map_or(each[0][index], |chosen| self.pick(&Vec::from_iter(each.iter().map(|one| one[index])), chosen));
            self.b().bitcast(value, ty)
        };
        Ok(types.iter().take(4).enumerate().map(channel).collect())
    }

    fn use_unit(&mut self, instruction: &Instruction, words: &[Word], unit: Value, image: Image) -> Result<Vec<Value>> {
        let (zero, name, target) = (self.f.int32(0), instruction.class.opname, image.target);
        match (instruction.class.opcode, words) {
            (Op::ImageQuerySize | Op::ImageQuerySizeLod, _) if target_row(target).0 == CUBE_ARRAY_TARGET => {
                self.loc.fail("the chip cannot tell how many cubes an array has: pass its size as a uniform")
            }
            (Op::ImageGather | Op::ImageDrefGather, &[at, other, ref rest @ ..]) => {
                let compares = instruction.class.opcode == Op::ImageDrefGather;
                let channel = if compares { zero } else { self.scalar(other)? };
                let words = if compares { words.to_vec() } else { [&[at], rest].concat() };
                let sample = self.sample_operands(instruction, &words, target, compares)?;
                Ok(self.gather(unit, channel, sample, image.scalar != Scalar::Float))
            }
            (Op::ImageQuerySize, []) => Ok(self.results(TEXTURE_SIZE, &[unit, zero], Type::I32)),
            (Op::ImageQueryLevels, []) => Ok(vec![self.results(TEXTURE_SIZE, &[unit, zero], Type::I32)[3]; 4]),
            (Op::ImageQuerySizeLod, &[level]) => {
                self.scalar(level).map(|level| self.results(TEXTURE_SIZE, &[unit, level], Type::I32))
            }
            (Op::ImageFetch, _) => {
                let Sample { target, mut at, level, offsets, number, .. } =
                    self.sample_operands(instruction, words, target, false)?;
                at.iter_mut()
                    .zip(offsets)
                    .for_each(|(at, offset)| *at = self.b().with_constant(ADD, *at, offset.into()));
                at.resize(3, zero);
                let level = match (number, level) {
                    (Some(number), _) if !self.declarations.reading.has(feature::DX10_ONLY) => {
                        let map = self.results(SAMPLE_MAP, &[unit, at[0], at[1], at[2]], Type::I32)[0];
                        let operands = [map, self.b().with_constant(SHL, number, 2), self.f.int32(4)];
                        self.b().value(amdil::BFE_U, &operands, Type::I32)
                    }
                    (Some(level), _) | (_, Level::Given(level)) => level,
                    _ => zero,
                };
                let operands = [unit, self.f.int32(target), at[0], at[1], at[2], level];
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
            wide_offsets: Vec::new(),
            number: None,
        };
        let gathers = instruction.class.opname.ends_with("Gather");
        for operand in given.into_iter().flatten() {
            match operand {
                ImageOperands::BIAS => sample.level = Level::Bias(self.scalar(next()?)?),
                ImageOperands::LOD => sample.level = Level::Given(self.scalar(next()?)?),
                ImageOperands::GRAD => sample.level = Level::Gradients([self.data(next()?)?, self.data(next()?)?]),
                ImageOperands::SAMPLE => sample.number = Some(self.scalar(next()?)?),
                ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS if gathers => {
                    sample.wide_offsets = self.data(next()?)?
                }
                ImageOperands::CONST_OFFSET => {
                    sample.offsets =
                        self.declarations.constant(next()?)?.iter().map(|&offset| offset as u32).take(3).collect()
                }
                _ => return Err(unsupported(loc, instruction)),
            }
        }
        match sample.offsets.iter().all(|&offset| (-8..8).contains(&(offset as i32))) {
            true => Ok(sample),
            false if gathers => Ok(Sample {
                wide_offsets: sample.offsets.drain(..).map(|offset| self.f.int32(offset)).collect(),
                ..sample
            }),
            false => loc.fail("a texel offset must be from -8 to 7"),
        }
    }

    fn offsets_operand(&mut self, sample: &Sample) -> Value {
        self.f.int32(sample.offsets.iter().rev().fold(0, |all, offset| all << 8 | offset & 255))
    }

    /// The target and the coordinates that the ops take. An array of cubes becomes one of their faces.
    fn coordinates(&mut self, sample: &Sample) -> (Value, [Value; 3]) {
        let [x, y, z, layer] = self.padded(&sample.at);
        if target_row(sample.target).0 != CUBE_ARRAY_TARGET {
            return (self.f.int32(sample.target), [x, y, z]);
        }
        let [s, t, face] = [(ON_FACE, 1), (ON_FACE, 0), (CUBE, 3)].map(|(code, part)| {
            let part = self.f.int32(part);
            self.float(code, &[part, x, y, z])
        });
        let (zero, eight, whole) = (self.number(0.0), self.number(8.0), self.float(RINT, &[layer]));
        let cube = self.float(FMAX, &[whole, zero]);
        (
            self.f.int32(with_comparison(LAYERS_TARGET, sample.reference.is_some())),
            [s, t, self.float(FMULADD, &[cube, eight, face])],
        )
    }

    /// The chip places a gather of integers half a texel further on, so that moves back, as in Mesa.
    fn gather(&mut self, unit: Value, channel: Value, sample: Sample, of_integers: bool) -> Vec<Value> {
        let (plain, zero) = (target_row(sample.target).0, self.f.int32(0));
        let goes_back = of_integers && ![CUBE_TARGET, CUBE_ARRAY_TARGET].contains(&plain);
        let moves = match &sample.wide_offsets[..] {
            [] if goes_back => vec![Some([zero; 2])],
            [] => vec![None],
            pairs => pairs.as_chunks().0.iter().copied().map(Some).collect(),
        };
        let mut each = Vec::new();
        for pair in moves {
            let (target, mut at) = self.coordinates(&sample);
            let sizes = (pair.is_some() && plain != RECTANGLE_TARGET)
                .then(|| self.results(TEXTURE_SIZE, &[unit, zero], Type::I32));
            for (axis, offset) in pair.into_iter().flatten().enumerate() {
                let operands = [self.float(SITOFP, &[offset]), self.number(if goes_back { -0.5 } else { 0.0 })];
                let mut distance = self.float(FADD, &operands);
                if let Some(sizes) = &sizes {
                    let size = self.float(SITOFP, &[sizes[axis]]);
                    distance = self.float(FDIV, &[distance, size]);
                }
                at[axis] = self.float(FADD, &[at[axis], distance]);
            }
            let (offsets, reference) =
                (self.offsets_operand(&sample), sample.reference.unwrap_or_else(|| self.number(0.0)));
            each.push(self.results(
                GATHER,
                &[unit, target, offsets, channel, at[0], at[1], at[2], reference],
                Type::F32,
            ));
        }
        // With a pair for each texel, each is the lower left one of its own gather.
        if let [only] = &each[..] {
            only.clone()
        } else {
            (0..4).filter_map(|index| Some(each.get(index).or(each.first())?[3])).collect()
        }
    }

    fn sample(&mut self, unit: Value, sample: Sample) -> Result<Vec<Value>> {
        let (zero, (target, at), (plain, ..)) =
            (self.number(0.0), self.coordinates(&sample), target_row(sample.target));
        let direction = self.padded::<3>(&sample.at);
        // A comparison on a cube or a 2D array leaves no channel for a level, so gradients stand in.
        let is_full = sample.reference.is_some() && sample.at.len() >= 3;
        let level = match sample.level.clone() {
            Level::Implicit if self.declarations.stage == Some(ShaderStage::Vertex) => Level::Given(zero),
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
        let (code, amount) = match level {
            Level::Implicit => (SAMPLE, None),
            Level::Bias(bias) => (SAMPLE_BIAS, Some(bias)),
            Level::Given(level) => (SAMPLE_LOD, Some(level)),
            Level::Gradients(gradients) => {
                for (code, gradient) in [GRADIENT_H, GRADIENT_V].into_iter().zip(gradients) {
                    let mut gradient = self.padded::<3>(&gradient);
                    if [CUBE_TARGET, CUBE_ARRAY_TARGET].contains(&plain) {
                        let both = [direction, gradient].concat();
                        gradient = [self.float(SLOPE_S, &both), self.float(SLOPE_T, &both), zero];
                    }
                    self.b().op(code, &[&[unit, target][..], &gradient].concat(), &[]);
                }
                (SAMPLE_GRADIENTS, None)
            }
        };
        let offsets = self.offsets_operand(&sample);
        let operands =
            [unit, target, offsets].into_iter().chain(at).chain([sample.reference.unwrap_or(zero)]).chain(amount);
        Ok(self.results(code, &Vec::from_iter(operands), Type::F32))
    }
}
