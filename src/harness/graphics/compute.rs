//! The commands of a `.shader_test` file that has a compute shader.

use super::commands::Stop;
use crate::error::{Error, Result};
use crate::ir::{GlslType, Key, Module, Scalar, Usage, Variable, extent};
use crate::meaning::{signed, to_f64};
use crate::object::Binary;
use crate::pipeline::Compiler;
use crate::sim::{Argument, Conditions, Launch, simulate};
use crate::spec::Invocation;
use hashbrown::HashMap;

const MAX_BYTES: usize = 1 << 24;

pub struct Context<'a> {
    module: Module<'a>,
    object: Binary,
    launch: Launch,
    conditions: Conditions,
    /// By kind and binding.
    buffers: HashMap<(&'a str, u32), Vec<u8>>,
    push_constants: Vec<u8>,
}

fn number(word: &str) -> Result<usize, Stop> {
    word.parse().ok().filter(|&number| number <= MAX_BYTES).ok_or(Stop::Lacks)
}

fn scalar_named(name: &str) -> Result<Scalar, Stop> {
    let found = GlslType::named(name).or_else(|| GlslType::named(&format!("{name}_t")));
    if let Some(GlslType::Numbers { scalar, .. }) = found { Ok(scalar) } else { Err(Stop::Lacks) }
}

/// Writes scalars at their offsets.
fn write(
    bytes: &mut Vec<u8>,
    scalar: Scalar,
    texts: &[&str],
    offsets: impl Iterator<Item = usize>,
) -> Result<(), Stop> {
    for (text, offset) in texts.iter().zip(offsets) {
        let size = scalar.bytes() as usize;
        bytes.resize(bytes.len().max(offset + size), 0);
        bytes[offset..][..size].copy_from_slice(&scalar.parse(text)?.to_le_bytes()[..size]);
    }
    Ok(())
}

impl<'a> Context<'a> {
    pub fn new(
        mut module: Module<'a>,
        compiler: &Compiler,
        pipeline: Option<&[Invocation]>,
        conditions: Conditions,
    ) -> Result<Self> {
        let kernel = module.functions.first().ok_or_else(|| Error::new("there is no shader to compile"))?;
        let (size, shapes) =
            (extent(kernel.bounds.group_size).unwrap_or([1; 3]), Some(crate::abi::parameter_shapes(kernel)));
        let launch = Launch {
            dimensions: 3,
            global_size: size,
            local_size: size,
            global_offset: [0; 3],
            arguments: Vec::new(),
            shapes,
        };
        compiler.lower(&mut module, pipeline, &mut ())?;
        let (object, mut push_constants) = (compiler.emit(&module)?, Vec::new());
        for uniform in &module.interface {
            for (offset, dword) in uniform.scalar_offsets().zip(uniform.initial.chunks(4)) {
                push_constants.resize(push_constants.len().max(offset as usize + 4), 0);
                push_constants[offset as usize..][..4].copy_from_slice(dword);
            }
        }
        Ok(Context { module, object, launch, conditions, buffers: HashMap::new(), push_constants })
    }

    fn buffer(&mut self, kind: &'a str, binding: &str) -> Result<&mut Vec<u8>, Stop> {
        Ok(self.buffers.entry((kind, number(binding)? as u32)).or_default())
    }

    pub fn run(&mut self, words: &[&str]) -> Result<(), Stop> {
        match words {
            ["link", "success"] | ["memory", "barrier", ..] => {}
            ["atomic", "counters", count] => *self.buffer("counters", "0")? = vec![0; 4 * number(count)?],
            ["atomic", "counter", "buffer", binding, count] => {
                *self.buffer("counters", binding)? = vec![0; 4 * number(count)?]
            }
            ["atomic", "counter", binding, index, value] => {
                write(self.buffer("counters", binding)?, Scalar::Uint, &[value], [4 * number(index)?].into_iter())?
            }
            ["ssbo", binding, size] => *self.buffer("storage", binding)? = vec![0; number(size)?],
            ["ssbo", binding, "subdata", ty, offset, values @ ..] => {
                let scalar = scalar_named(ty)?;
                write(
                    self.buffer("storage", binding)?,
                    scalar,
                    values,
                    (number(offset)?..).step_by(scalar.bytes() as usize),
                )?
            }
            ["uniform", _, name, values @ ..] => {
                let found = self.module.interface.iter().find(|own| own.usage == Usage::Uniform && own.name == *name);
                let Some(uniform @ &Variable { ty: GlslType::Numbers { scalar, .. }, .. }) = found else {
                    return Err(Stop::Lacks);
                };
                write(&mut self.push_constants, scalar, values, uniform.scalar_offsets().map(|offset| offset as usize))?
            }
            ["compute", x, y, z] => self.dispatch([number(x)?, number(y)?, number(z)?].map(|count| count as u32))?,
            ["probe", "atomic", "counter", "buffer", binding, index, relation, expected] => {
                probe(self.buffer("counters", binding)?, Scalar::Uint, 4 * number(index)?, relation, &[expected])?
            }
            ["probe", "atomic", "counter", index, relation, expected] => {
                probe(self.buffer("counters", "0")?, Scalar::Uint, 4 * number(index)?, relation, &[expected])?
            }
            ["probe", "ssbo", ty, binding, offset, relation, expected @ ..] => {
                probe(self.buffer("storage", binding)?, scalar_named(ty)?, number(offset)?, relation, expected)?
            }
            _ => return Err(Stop::Lacks),
        }
        Ok(())
    }

    fn dispatch(&mut self, counts: [u32; 3]) -> Result<(), String> {
        let (mut launch, mut bound) = (self.launch.clone(), Vec::new());
        for block in self.module.interface.iter().filter(|own| own.usage == Usage::Block) {
            let Some(kind) = self.module.text(block.attrs, Key::Kind) else {
                self.push_constants.resize(block.get(Key::Size) as usize, 0);
                launch.arguments.push(Argument::Value(self.push_constants.clone()));
                continue;
            };
            for key in
                (block.get(Key::BindingPoint)..).take(block.get(Key::Count) as usize).map(|binding| (kind, binding))
            {
                let bytes = self.buffers.get(&key).cloned().unwrap_or_default();
                bound.push((key, launch.arguments.len()));
                launch.arguments.extend([
                    Argument::Buffer(bytes.clone()),
                    Argument::Value((bytes.len() as u32).to_le_bytes().into()),
                ]);
            }
        }
        launch.global_size = [0, 1, 2].map(|axis| counts[axis].saturating_mul(launch.local_size[axis]));
        if !counts.contains(&0) {
            simulate(&self.object, self.module.functions[0].name, &mut launch, self.conditions)?;
        }
        for (key, index) in bound {
            if let Argument::Buffer(bytes) = &launch.arguments[index] {
                self.buffers.insert(key, bytes.clone());
            }
        }
        Ok(())
    }
}

fn probe(bytes: &[u8], scalar: Scalar, offset: usize, relation: &str, expected: &[&str]) -> Result<(), Stop> {
    let size = scalar.bytes() as usize;
    for (text, offset) in expected.iter().zip((offset..).step_by(size)) {
        let own = bytes.get(offset..offset + size).ok_or("the probe reaches outside the buffer".to_owned())?;
        let (actual, wanted, ty) =
            (own.iter().rfold(0, |all, &byte| all << 8 | u128::from(byte)), scalar.parse(text)?.into(), scalar.ty());
        let order = match Scalar::of(ty, true) == Some(scalar) {
            true if ty.is_float => to_f64(actual, ty.bits).partial_cmp(&to_f64(wanted, ty.bits)),
            true => Some(signed(actual, ty.bits).cmp(&signed(wanted, ty.bits))),
            false => Some(actual.cmp(&wanted)),
        };
        let allowed =
            ["<", "==", "<=", ">", "!=", ">="].iter().position(|other| *other == relation).ok_or(Stop::Lacks)? + 1;
        // Its bits are for less, equal and greater.
        if order.map_or(relation != "!=", |order| allowed >> (order as i8 + 1) & 1 == 0) {
            return Err(format!("at byte {offset}: expected {relation} {text}, actual {actual:#x}").into());
        }
    }
    Ok(())
}
