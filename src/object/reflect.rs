//! What a driver needs to know about a shader, as JSON.

use super::Binary;
use super::r600::Object;
use crate::abi::pointer_type;
use crate::abi::shader::{Builtins, Linkage, TABLE_RESOURCE, first_resources, locations, mode};
use crate::ir::{Function, GlslType, Key, Module, ShaderStage, UniformBlock, Usage, Variable, extent, uniform_blocks};
use crate::isa::r600::Resources;
use crate::spec::{Chip, Space};
use serde_json::{Map, Value, json};

/// Nothing for a kernel, and a list for the two stages of one file.
pub fn reflect(modules: &[Module], binary: &Binary) -> Option<String> {
    if let [module] = modules
        && let [f] = &module.functions[..]
        && f.attrs.has(Key::Compute)
    {
        return Some(format!("{:#}\n", describe_compute(module, f, binary.chip())));
    }
    let Binary::TeraScale(object) = binary else { return None };
    let stages =
        modules.iter().zip(&object.kernels).map(|(module, kernel)| describe_stage(module, object, kernel.resources));
    match <[Value; 1]>::try_from(stages.collect::<Option<Vec<_>>>()?) {
        Ok([only]) => Some(format!("{only:#}\n")),
        Err(stages) => (!stages.is_empty()).then(|| format!("{:#}\n", Value::from(stages))),
    }
}

fn describe_compute(module: &Module, f: &Function, chip: &Chip) -> Value {
    let of_usage = |usage: Usage| module.interface.iter().filter(move |variable| variable.usage == usage);
    let pointer_bytes = pointer_type(Space::Global, chip.is_gcn()).bytes();
    let bindings = |block: &Variable| {
        let element = |index: u32| {
            let offset = block.get(Key::Offset) + 2 * pointer_bytes * index;
            json!({
                "name": block.name,
                "kind": module.text(block.attrs, Key::Kind),
                "set": block.get(Key::DescriptorSet),
                "binding": block.get(Key::BindingPoint),
                "element": index,
                "argument": block.get(Key::Location) + 2 * index,
                "pointer_offset": offset,
                "size_offset": offset + pointer_bytes,
            })
        };
        Vec::from_iter((0..block.get(Key::Count)).map(element))
    };
    let member = |uniform: &Variable| {
        let mut fields = attributes(uniform);
        fields.remove(Key::Buffer.name());
        fields.extend([("name".to_owned(), uniform.name.into()), ("type".to_owned(), uniform.ty.name().into())]);
        fields
    };
    let push_constants = |block: &Variable| {
        let members = Vec::from_iter(of_usage(Usage::Uniform).map(member));
        json!({"argument": block.get(Key::Location), "offset": block.get(Key::Offset), "size": block.get(Key::Size), "members": members})
    };
    let is_bound = |block: &&Variable| block.attrs.has(Key::BindingPoint);
    json!({
        "version": 1,
        "chip": chip.name,
        "stage": "compute",
        "entry": f.name,
        "workgroup_size": extent(f.bounds.group_size),
        "bindings": Vec::from_iter(of_usage(Usage::Block).filter(is_bound).flat_map(bindings)),
        "push_constants": of_usage(Usage::Block).find(|block| !is_bound(block)).map(push_constants),
    })
}

fn describe_stage(module: &Module, object: &Object, resources: Resources) -> Option<Value> {
    let [f] = &module.functions[..] else { return None };
    let linkage = Linkage::of(f)?;
    let (first_buffer, first_texture) = first_resources(object.chip);
    let block = |UniformBlock { name, buffer, size, declared }| {
        let mut fields = declared.map_or(Map::new(), attributes);
        let own = [
            ("name", name.into()),
            ("buffer", buffer.into()),
            ("size", size.into()),
            ("resource", (u32::from(first_buffer) | buffer).into()),
        ];
        fields.extend(own.map(|(key, value): (&str, Value)| (key.to_owned(), value)));
        fields
    };
    let tables = module.globals.first().map(|tables| json!({"resource": TABLE_RESOURCE, "size": tables.size}));
    let list = |usage: Usage| {
        Vec::from_iter(
            module
                .interface
                .iter()
                .filter(|variable| variable.usage == usage)
                .map(|variable| describe(variable, &linkage, first_texture)),
        )
    };
    let registers = resources
        .config(object.chip)
        .into_iter()
        .map(|(register, value)| (format!("{register:#x}"), Value::from(value)));
    Some(json!({
        "version": 1,
        "chip": object.chip.name,
        "stage": linkage.stage.name(),
        "entry": f.name,
        "origin": if f.attrs.get(Key::OriginUpperLeft).is_some() { "upper_left" } else { "lower_left" },
        "builtins": Vec::from_iter(Builtins::iter_names(&linkage.builtins).map(|(name, _)| name.to_lowercase())),
        "inputs": list(Usage::Input),
        "outputs": list(Usage::Output),
        "uniforms": list(Usage::Uniform),
        "blocks": Vec::from_iter(uniform_blocks(&module.interface).into_iter().map(block)),
        "uniform_mode": if resources.uniform_registers { "registers" } else { "blocks" },
        "tables": tables,
        "samplers": list(Usage::Sampler),
        "gprs": resources.registers,
        "stack_size": resources.stack_size,
        "scratch_dwords": resources.scratch_dwords,
        "kills": resources.kills,
        "registers": Map::from_iter(registers),
    }))
}

fn attributes(variable: &Variable) -> Map<String, Value> {
    let name = |key: Key| if key == Key::BindingPoint { "binding" } else { key.name() }.to_owned();
    let shown = variable.attrs.0.iter().filter(|(key, _)| *key != Key::FixedLocation);
    shown.map(|&(key, value)| (name(key), value.into())).collect()
}

fn describe(variable: &Variable, linkage: &Linkage, first_texture: u8) -> Map<String, Value> {
    let mut fields = attributes(variable);
    let mut add = |name: &str, value: Value| drop(fields.insert(name.to_owned(), value));
    add("name", variable.name.into());
    add("type", variable.ty.name().into());
    let first = variable.get(Key::Location);
    let used = |mask: u32| Vec::from_iter(locations(mask).filter(|location| variable.locations().contains(location)));
    match (variable.usage, linkage.stage) {
        (Usage::Input, ShaderStage::Vertex) => add("active", (!used(linkage.inputs).is_empty()).into()),
        (Usage::Input, ShaderStage::Fragment) => {
            let how = used(linkage.inputs).first().map(|&location| linkage.mode(location));
            add("active", how.is_some().into());
            if let Some(how) = how {
                add(
                    "interpolation",
                    ["smooth", "noperspective", "flat", "flat"][(how / mode::LINEAR % 4) as usize].into(),
                );
                add("centroid", (how & mode::CENTROID != 0).into());
            }
        }
        (Usage::Output, _) => add("active", (!used(linkage.outputs).is_empty()).into()),
        (Usage::Sampler, _) if variable.ty != GlslType::SamplerState => {
            add("resource", first.saturating_add(first_texture.into()).into())
        }
        (Usage::Sampler | Usage::Block, _) => {}
        (Usage::Uniform, _) => {
            add("location", (variable.get(Key::Offset) / 16).into());
            if !variable.initial.is_empty() {
                add(
                    "initial_dwords",
                    variable.initial.as_chunks().0.iter().map(|&dword| u32::from_le_bytes(dword)).collect(),
                );
            }
        }
    }
    fields
}
