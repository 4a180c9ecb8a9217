//! Reads the shaders of a file, ours or another compiler's.

use super::*;
use crate::abi::shader::{MAX_LOCATIONS, MAX_SAMPLERS, MAX_UNIFORM_BUFFERS, UNIFORM_BUFFER_BYTES};
use crate::error::Loc;
use crate::ir::{Key, Usage, Variable};
use crate::isa::r600::Resources;
use crate::object::r600::Object;
use crate::object::r600::config::*;
use crate::tables::find_chip;
use bumpalo::Bump;

const DAMAGED: &str = "this .gsh file is cut short or damaged";
const SPRITE: u32 = 1 << 17;

/// Big-endian words, from some place in a block on.
#[derive(Clone, Copy)]
struct Cursor<'b> {
    block: &'b [u8],
    at: usize,
}

impl<'b> Cursor<'b> {
    fn take(&mut self, count: usize) -> Result<&'b [u8], &'static str> {
        let bytes = self.block.get(self.at..).and_then(|rest| rest.get(..count)).ok_or(DAMAGED)?;
        self.at += count;
        Ok(bytes)
    }

    fn words<const COUNT: usize>(&mut self) -> Result<[u32; COUNT], &'static str> {
        let words = self.take(4 * COUNT)?.as_chunks().0;
        Ok(std::array::from_fn(|index| u32::from_be_bytes(words[index])))
    }

    /// A count and a pointer, to entries of `WORDS` each.
    fn list<const WORDS: usize>(&mut self) -> Result<Vec<[u32; WORDS]>, &'static str> {
        let [count, pointer] = self.words()?;
        let mut entries = Cursor { at: (pointer & OFFSET_MASK) as usize, ..*self };
        (0..count).map(|_| entries.words()).collect()
    }

    fn name(self, pointer: u32) -> Result<&'b str, &'static str> {
        let rest = self.block.get((pointer & OFFSET_MASK) as usize..).ok_or(DAMAGED)?;
        std::ffi::CStr::from_bytes_until_nul(rest).ok().and_then(|name| name.to_str().ok()).ok_or(DAMAGED)
    }
}

/// The shaders, and the interface of each. A varying is named after its semantic.
pub fn read<'a>(arena: &'a Bump, bytes: &[u8]) -> Result<(Object, Vec<Vec<Variable<'a>>>), String> {
    let mut file = Cursor { block: bytes, at: MAGIC.len() };
    let [header_bytes, major] = file.words()?;
    if major != VERSIONS[0] {
        return Err(format!("this .gsh file has the version {major}, and only {} is supported", VERSIONS[0]));
    }
    let mut blocks = Vec::new();
    file.at = header_bytes as usize;
    while let [magic, header_bytes, _, _, kind, size, ..] = file.words::<8>()?
        && kind != END_OF_FILE
    {
        file.take(header_bytes.checked_sub(HEADER_BYTES).filter(|_| magic == BLOCK_MAGIC).ok_or(DAMAGED)? as usize)?;
        blocks.push((kind, file.take(size as usize)?));
    }
    if let Some((kind, _)) = blocks.iter().find(|(kind, _)| matches!(kind, 8 | 14)) {
        return Err(format!(
            "this .gsh file has a {} shader, which is not supported",
            if *kind == 8 { "geometry" } else { "compute" }
        ));
    }
    let (mut object, mut interfaces) = (Object::new(find_chip("latte")?, Vec::new()), Vec::new());
    for (stage, name) in ShaderStage::NAMES {
        let [headers, programs] =
            block_kinds(stage).map(|wanted| Vec::from_iter(blocks.iter().filter(|(kind, _)| *kind == wanted)));
        for (index, (_, block)) in headers.into_iter().enumerate() {
            let mut reader =
                Reader { arena, words: Cursor { block, at: 0 }, config: Vec::new(), interface: Vec::new() };
            reader.structure(stage)?;
            let resources = Resources::from_config(&reader.config, object.chip).pop().ok_or(DAMAGED)?;
            let name = if index == 0 { name.to_owned() } else { format!("{name}{index}") };
            object.add(name, programs.get(index).ok_or(DAMAGED)?.1, resources);
            interfaces.push(reader.interface);
        }
    }
    if interfaces.is_empty() { Err("this .gsh file has no shader".to_owned()) } else { Ok((object, interfaces)) }
}

struct Reader<'a, 'b> {
    arena: &'a Bump,
    words: Cursor<'b>,
    config: Vec<(u32, u32)>,
    interface: Vec<Variable<'a>>,
}

/// Locations rise with the registers. They are the semantics less `first` if those do, and otherwise just count.
fn locations_for(semantics: &[u32], first: u32) -> Vec<u32> {
    let own = Vec::from_iter(semantics.iter().map(|semantic| semantic.wrapping_sub(first)));
    let is_usable = own.is_sorted_by(|a, b| a < b) && own.iter().all(|&location| location < MAX_LOCATIONS);
    if is_usable { own } else { (0..MAX_LOCATIONS).take(semantics.len()).collect() }
}

fn type_of(number: u32, mut types: impl Iterator<Item = Option<GlslType>>) -> Result<GlslType, String> {
    types.nth(number as usize).flatten().ok_or_else(|| format!("GX2's type {number} is not supported"))
}

impl Reader<'_, '_> {
    fn declare(&mut self, usage: Usage, name: &str, ty: GlslType, attrs: &[(Key, u32)]) {
        self.interface.push(Variable::new(self.arena, usage, name, ty, attrs, Loc::default()));
    }

    fn declare_varyings(&mut self, usage: Usage, semantics: &[u32]) -> Vec<u32> {
        let (locations, ty) =
            (locations_for(semantics, 1), GlslType::Numbers { scalar: Scalar::Float, rows: 4, columns: 1 });
        for (semantic, &location) in semantics.iter().zip(&locations) {
            self.declare(usage, &format!("{VARYING}{semantic}"), ty, &[(Key::Location, location)]);
        }
        locations
    }

    fn structure(&mut self, stage: ShaderStage) -> Result<(), String> {
        let fetched = if stage == ShaderStage::Vertex {
            self.vertex_registers()?
        } else {
            self.pixel_registers().map(|()| Vec::new())?
        };
        let [_, _, mode] = self.words.words()?;
        self.config.push((SQ_CONFIG, (mode == 0).into()));
        self.uniforms(mode == 0)?;
        self.words.list::<2>()?;
        let samplers = self.words.list::<3>()?;
        for array in samplers.chunk_by(|a, b| self.words.name(a[0]) == self.words.name(b[0])).collect::<Vec<_>>() {
            let [name, ty, location] = array[0];
            let attrs = [(Key::Location, location), (Key::Count, array.len() as u32)];
            if location.saturating_add(array.len() as u32) > MAX_SAMPLERS {
                return Err(format!("a shader has at most {MAX_SAMPLERS} samplers"));
            }
            self.declare(
                Usage::Sampler,
                self.words.name(name)?,
                type_of(ty, sampler_types())?,
                &attrs[..array.len().min(2)],
            );
        }
        let locations = locations_for(&fetched, 0);
        for [name, ty, count, semantic] in if stage == ShaderStage::Vertex { self.words.list()? } else { Vec::new() } {
            // One that is not fetched keeps its number, if the others have.
            let own = fetched.iter().position(|&other| other == semantic).map(|index| locations[index]);
            let location = own.unwrap_or(if locations == fetched { semantic } else { MAX_LOCATIONS });
            let attrs = [(Key::Location, location), (Key::Count, count.clamp(1, MAX_LOCATIONS))];
            self.declare(Usage::Input, self.words.name(name)?, type_of(ty, variable_types())?, &attrs);
        }
        Ok(())
    }

    /// Returns the semantic of each attribute's register.
    fn vertex_registers(&mut self) -> Result<Vec<u32>, String> {
        let [resources, _, out_config, _] = self.words.words()?;
        let ids = self.words.words::<VS_OUT_IDS>()?.into_iter().flat_map(u32::to_le_bytes).map(u32::from);
        let outputs =
            self.declare_varyings(Usage::Output, &Vec::from_iter(ids.take(1 + (out_config >> 1 & 31) as usize)));
        let ([control, _, count], semantics) = (self.words.words()?, self.words.words::<32>()?);
        let fetched = Vec::from_iter(semantics.into_iter().take(count as usize));
        self.words.words::<3>()?;
        self.config.extend([
            (SQ_PGM_RESOURCES_VS, resources),
            (SPI_VS_OUT_CONFIG, out_config),
            (PA_CL_VS_OUT_CNTL, control),
        ]);
        self.config.extend((SQ_VTX_SEMANTIC_0..).step_by(4).zip(locations_for(&fetched, 0)));
        let packed = outputs.chunks(4).map(|four| four.iter().rfold(0, |all, location| all << 8 | (location + 1)));
        self.config.extend((SPI_VS_OUT_ID_0..).step_by(4).zip(packed));
        Ok(fetched)
    }

    fn pixel_registers(&mut self) -> Result<(), String> {
        let ([resources, _, first, second, count], controls) = (self.words.words()?, self.words.words::<32>()?);
        let [mask, _, depth_control, _] = self.words.words()?;
        // The position and the face count as inputs. They must follow the varyings.
        let builtins = Vec::from_iter(
            [(first, 10), (second, 12)]
                .into_iter()
                .filter(|(control, _)| control >> 8 & 1 != 0)
                .map(|(control, shift)| control >> shift & 31),
        );
        let varyings = count.min(MAX_LOCATIONS).saturating_sub(builtins.len() as u32);
        if !builtins.iter().copied().eq((varyings..).take(builtins.len())) {
            return Err(
                "this pixel shader has its position or its face before a varying, which is not supported".to_owned()
            );
        }
        let controls = &controls[..varyings as usize];
        let (declared, locations) = (
            self.interface.len(),
            self.declare_varyings(Usage::Input, &Vec::from_iter(controls.iter().map(|control| control & 255))),
        );
        for (input, _) in
            self.interface[declared..].iter_mut().zip(controls).filter(|(_, control)| *control & SPRITE != 0)
        {
            input.name = "gl_PointCoord";
        }
        self.config.extend([
            (SQ_PGM_RESOURCES_PS, resources),
            (SPI_PS_IN_CONTROL_0, first),
            (SPI_PS_IN_CONTROL_1, second),
        ]);
        self.config.extend([(CB_SHADER_MASK, mask), (DB_SHADER_CONTROL, depth_control)]);
        let renumbered = controls.iter().zip(locations).map(|(control, location)| control & !255 | (location + 1));
        self.config.extend((SPI_PS_INPUT_CNTL_0..).step_by(4).zip(renumbered));
        Ok(())
    }

    /// The file does not give strides, so they are those of std140.
    fn uniforms(&mut self, in_registers: bool) -> Result<(), String> {
        let (blocks, uniforms, rows) = (self.words.list::<3>()?, self.words.list::<5>()?, self.words.list::<5>()?);
        let unit = if in_registers { 4 } else { 1 };
        for &[name, buffer, size] in &blocks {
            if buffer >= MAX_UNIFORM_BUFFERS || size > UNIFORM_BUFFER_BYTES {
                return Err(DAMAGED.to_owned());
            }
            self.declare(
                Usage::Block,
                self.words.name(name)?,
                GlslType::Block,
                &[(Key::Buffer, buffer), (Key::Size, size)],
            );
        }
        for [name, ty, count, offset, block] in uniforms {
            let (ty, offset, count) = (type_of(ty, variable_types())?, offset.saturating_mul(unit), count.max(1));
            let stride = if let GlslType::Numbers { columns, .. } = ty { 16 * columns } else { 16 };
            if offset.saturating_add((count - 1).saturating_mul(stride)) >= UNIFORM_BUFFER_BYTES {
                return Err(DAMAGED.to_owned());
            }
            let block = blocks.get(block as usize);
            let attrs = [
                (Key::Buffer, block.map_or(0, |block| block[1])),
                (Key::Offset, offset),
                (Key::Count, count),
                (Key::Stride, stride),
                (Key::MatrixStride, 16),
            ];
            let mut uniform =
                Variable::new(self.arena, Usage::Uniform, self.words.name(name)?, ty, &attrs, Loc::default());
            let initial = |offset: u32| {
                Some(rows.iter().find(|row| row[4] == (offset & !15) / unit)?[offset as usize / 4 % 4].to_le_bytes())
            };
            if block.is_none_or(|block| self.words.name(block[0]) == Ok("default")) {
                uniform.initial = uniform.scalar_offsets().map_while(initial).flatten().collect();
            }
            self.interface.push(uniform);
        }
        Ok(())
    }
}
