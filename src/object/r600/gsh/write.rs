//! GX2VertexShader and GX2PixelShader, from an object and the interfaces of its shaders.

use super::*;
use crate::abi::shader::{Linkage, MAX_LOCATIONS};
use crate::error::{Error, Result};
use crate::ir::{Key, Usage, Variable, uniform_blocks};
use crate::isa::r600::Resources;
use crate::object::r600::Object;
use crate::object::r600::config::*;
use crate::spec::Chip;
use std::collections::BTreeMap;

/// Up to 4,095 turns, from 0 in steps of 1: what Mesa and CafeGLSL set for LOOP_START_DX10.
const LOOP_CONSTANT: u32 = 0x0100_0fff;
const EARLY_Z_THEN_LATE_Z: u32 = 1 << 4;
/// With more parameters, fewer vertices fit in the cache.
const MOST_FOR_FULL_REUSE: u32 = 21;
/// The chip fetches code in units of this.
const CODE_UNIT: usize = 256;

/// An entry of one of a shader's lists: a name, if it has one, and its other fields.
type Entry<'n> = (Option<&'n str>, Vec<u32>);

/// `interfaces` has one for each of the object's shaders.
pub fn write(object: &Object, interfaces: &[&[Variable]]) -> Result<Vec<u8>> {
    let mut blocks = Vec::new();
    for (kernel, interface) in object.kernels.iter().zip(interfaces) {
        let linkage =
            kernel.resources.linkage.ok_or_else(|| Error::new("a .gsh file holds shaders, and this is a kernel"))?;
        let mut code = object.text[kernel.code.clone()].to_vec();
        code.resize(code.len().next_multiple_of(CODE_UNIT), 0);
        let header = structure(object.chip, kernel.resources, &linkage, code.len() as u32, interface)?;
        blocks.extend(block_kinds(linkage.stage).into_iter().zip([header, code]));
    }
    // The first zero says that the blocks are not aligned.
    let mut file = [MAGIC, &bytes_of([HEADER_BYTES].into_iter().chain(VERSIONS).chain([0; 3]))].concat();
    for ((kind, data), id) in blocks.into_iter().chain([(END_OF_FILE, Vec::new())]).zip(0..) {
        file.extend(bytes_of([BLOCK_MAGIC, HEADER_BYTES, 1, 0, kind, data.len() as u32, id, 0]));
        file.extend(data);
    }
    Ok(file)
}

fn bytes_of(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_be_bytes).collect()
}

fn structure(
    chip: &Chip,
    resources: Resources,
    linkage: &Linkage,
    code_bytes: u32,
    interface: &[Variable],
) -> Result<Vec<u8>> {
    let config = BTreeMap::from_iter(resources.config(chip));
    let mut lists = uniform_lists(interface, resources.uniform_registers)?;
    lists.extend([vec![(None, vec![0, LOOP_CONSTANT])], samplers(interface)?]);
    // After the lists come the fields for geometry shaders and stream-out, and a GX2RBuffer, which are all unused.
    let (mut words, unused) = match linkage.stage {
        ShaderStage::Vertex => {
            lists.push(attributes(interface)?);
            (vertex_registers(&config, linkage), 10)
        }
        ShaderStage::Fragment => (pixel_registers(&config, linkage), 4),
    };
    words.extend([code_bytes, 0, (!resources.uniform_registers).into()]);
    let (first_list, mut pointers, mut names) = (words.len(), Vec::new(), Vec::new());
    words.resize(first_list + 2 * lists.len() + unused, 0);
    for (list, at) in lists.into_iter().zip((first_list..).step_by(2)).filter(|(list, _)| !list.is_empty()) {
        (words[at], words[at + 1]) = (list.len() as u32, DATA_TAG | (4 * words.len()) as u32);
        pointers.push(DATA_TAG | (4 * (at + 1)) as u32);
        for (name, fields) in list {
            names.extend(name.map(|name| (words.len(), name)));
            words.extend(name.map(|_| 0).into_iter().chain(fields));
        }
    }
    let (text_start, mut text) = (4 * words.len() as u32, Vec::new());
    for (at, name) in names {
        words[at] = TEXT_TAG | (text_start + text.len() as u32);
        pointers.push(TEXT_TAG | (4 * at) as u32);
        text.extend(name.bytes());
        text.resize((text.len() + 1).next_multiple_of(4), 0);
    }
    let (text_bytes, count) = (text.len() as u32, pointers.len() as u32);
    let end = text_start + text_bytes;
    if end > OFFSET_MASK {
        return Err(Error::new("a shader's names and lists take at most 1 MiB of a .gsh file"));
    }
    let relocation =
        [RELOCATION_MAGIC, 40, 0, end, DATA_TAG, text_bytes, DATA_TAG | text_start, 0, count, DATA_TAG | end];
    Ok([bytes_of(words), text, bytes_of(pointers.into_iter().chain(relocation))].concat())
}

type Config = BTreeMap<u32, u32>;

fn vertex_registers(config: &Config, linkage: &Linkage) -> Vec<u32> {
    let (inputs, outputs) = (linkage.inputs.count_ones(), linkage.outputs.count_ones());
    let mut semantics = [NO_SEMANTIC as u8; 4 * VS_OUT_IDS];
    let given = config.range(SPI_VS_OUT_ID_0..).flat_map(|(_, ids)| ids.to_le_bytes()).take(outputs as usize);
    semantics.iter_mut().zip(given).for_each(|(semantic, given)| *semantic = given);
    let attribute = |index: u32| config.get(&(SQ_VTX_SEMANTIC_0 + 4 * index)).copied().unwrap_or(NO_SEMANTIC);
    let reuse = if outputs > MOST_FOR_FULL_REUSE { [2, 4] } else { [14, 16] };
    let mut words = vec![config[&SQ_PGM_RESOURCES_VS], 0, config[&SPI_VS_OUT_CONFIG], outputs.div_ceil(4).max(1)];
    words.extend(semantics.as_chunks().0.iter().map(|&four| u32::from_le_bytes(four)));
    words.extend([config[&PA_CL_VS_OUT_CNTL], u32::MAX.unbounded_shl(inputs), inputs]);
    words.extend((0..MAX_LOCATIONS).map(attribute).chain([0]).chain(reuse));
    words
}

fn pixel_registers(config: &Config, linkage: &Linkage) -> Vec<u32> {
    let control = |index: u32| config.get(&(SPI_PS_INPUT_CNTL_0 + 4 * index)).copied();
    let mut words = Vec::from(
        [SQ_PGM_RESOURCES_PS, SQ_PGM_EXPORTS_PS, SPI_PS_IN_CONTROL_0, SPI_PS_IN_CONTROL_1].map(|at| config[&at]),
    );
    words.push((0..MAX_LOCATIONS).map_while(control).count() as u32);
    words.extend((0..MAX_LOCATIONS).map(|index| control(index).unwrap_or(0)));
    // CB_SHADER_CONTROL has a bit for each target.
    words.extend([
        config[&CB_SHADER_MASK],
        linkage.outputs,
        config[&DB_SHADER_CONTROL] | EARLY_Z_THEN_LATE_Z,
        config[&SPI_INPUT_Z],
    ]);
    words
}

fn of_usage<'v>(interface: &'v [Variable<'v>], usage: Usage) -> impl Iterator<Item = &'v Variable<'v>> {
    interface.iter().filter(move |variable| variable.usage == usage)
}

fn type_number(variable: &Variable, ty: GlslType, mut types: impl Iterator<Item = Option<GlslType>>) -> Result<u32> {
    let number = types.position(|other| other == Some(ty));
    number
        .map(|number| number as u32)
        .ok_or_else(|| variable.loc.error(format!("GX2 has no type for '{}', a {}", variable.name, ty.name())))
}

/// The blocks, the uniforms and their initial values. An offset counts dwords in registers, and bytes in a block.
fn uniform_lists<'v>(interface: &'v [Variable<'v>], in_registers: bool) -> Result<Vec<Vec<Entry<'v>>>> {
    let blocks = if in_registers { Vec::new() } else { uniform_blocks(interface) };
    let (unit, mut variables, mut rows) = (if in_registers { 4 } else { 1 }, Vec::new(), BTreeMap::new());
    for uniform in of_usage(interface, Usage::Uniform) {
        let block = blocks
            .iter()
            .position(|block| block.buffer == uniform.get(Key::Buffer))
            .map_or(NO_BLOCK, |index| index as u32);
        let ty = type_number(uniform, uniform.ty, variable_types())?;
        variables.push((Some(uniform.name), vec![ty, uniform.get(Key::Count), uniform.get(Key::Offset) / unit, block]));
        for (offset, &dword) in uniform.scalar_offsets().zip(uniform.initial.as_chunks().0) {
            rows.entry(offset & !15).or_insert([0; 4])[offset as usize / 4 % 4] = u32::from_le_bytes(dword);
        }
    }
    let blocks = blocks.iter().map(|block| (Some(block.name), vec![block.buffer, block.size]));
    let rows = rows.into_iter().map(|(offset, row)| (None, [&row[..], &[offset / unit]].concat()));
    Ok(vec![blocks.collect(), variables, rows.collect()])
}

/// An array has an entry for each element. GX2 lists no sampler without its texture.
fn samplers<'v>(interface: &'v [Variable<'v>]) -> Result<Vec<Entry<'v>>> {
    let mut entries = Vec::new();
    for sampler in of_usage(interface, Usage::Sampler) {
        let GlslType::Sampler(..) = sampler.ty else {
            return sampler
                .loc
                .fail(format!("GX2 binds a texture with its sampler, and '{}' is only one of the two", sampler.name));
        };
        let ty = type_number(sampler, sampler.ty, sampler_types())?;
        entries.extend(sampler.locations().map(|location| (Some(sampler.name), vec![ty, location])));
    }
    Ok(entries)
}

fn attributes<'v>(interface: &'v [Variable<'v>]) -> Result<Vec<Entry<'v>>> {
    let entry = |input: &'v Variable<'v>| {
        Ok((
            Some(input.name),
            vec![type_number(input, input.ty, variable_types())?, input.get(Key::Count), input.get(Key::Location)],
        ))
    };
    of_usage(interface, Usage::Input).map(entry).collect()
}
