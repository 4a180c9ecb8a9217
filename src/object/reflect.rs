//! What a driver needs to know about a shader, as JSON.

use super::Binary;
use crate::abi::shader::{Builtins, FIRST_TEXTURE_RESOURCE, Linkage, locations, mode};
use crate::ir::{Key, Module, ShaderStage, Usage, Variable};
use serde_json::{Map, Value, json};

/// Nothing for a kernel.
pub fn reflect(module: &Module, binary: &Binary) -> Option<String> {
    let (Binary::TeraScale(object), [f]) = (binary, &module.functions[..]) else { return None };
    let (resources, linkage) = (object.kernels[0].resources, Linkage::of(f)?);
    let list = |usage: Usage| {
        Vec::from_iter(
            module
                .interface
                .iter()
                .filter(|variable| variable.usage == usage)
                .map(|variable| describe(variable, &linkage)),
        )
    };
    let registers = resources
        .config(object.chip)
        .into_iter()
        .map(|(register, value)| (format!("{register:#x}"), Value::from(value)));
    let whole = json!({
        "version": 1,
        "chip": object.chip.name,
        "stage": linkage.stage.name(),
        "entry": f.name,
        "origin": if f.attrs.get(Key::OriginUpperLeft).is_some() { "upper_left" } else { "lower_left" },
        "builtins": Vec::from_iter(Builtins::iter_names(&linkage.builtins).map(|(name, _)| name.to_lowercase())),
        "inputs": list(Usage::Input),
        "outputs": list(Usage::Output),
        "uniforms": list(Usage::Uniform),
        "samplers": list(Usage::Sampler),
        "gprs": resources.registers,
        "stack_size": resources.stack_size,
        "scratch_dwords": resources.scratch_dwords,
        "kills": resources.kills,
        "registers": Map::from_iter(registers),
    });
    Some(format!("{whole:#}\n"))
}

fn describe(variable: &Variable, linkage: &Linkage) -> Map<String, Value> {
    let mut fields = Map::from_iter(variable.attrs.0.iter().map(|&(key, value)| (key.name().to_owned(), value.into())));
    let mut add = |name: &str, value: Value| drop(fields.insert(name.to_owned(), value));
    add("name", variable.name.into());
    add("type", variable.ty.name().into());
    let first = variable.get(Key::Location);
    let used = |mask: u32| {
        Vec::from_iter(locations(mask).filter(|location| (first..first + variable.location_count()).contains(location)))
    };
    match (variable.usage, linkage.stage) {
        (Usage::Input, ShaderStage::Vertex) => add("active", (!used(linkage.inputs).is_empty()).into()),
        (Usage::Input, ShaderStage::Fragment) => {
            let how = used(linkage.inputs).first().map(|&location| linkage.mode(location));
            add("active", how.is_some().into());
            if let Some(how) = how {
                add("interpolation", ["smooth", "noperspective", "flat", "flat"][(how / mode::LINEAR) as usize].into());
                add("centroid", (how & mode::CENTROID != 0).into());
            }
        }
        (Usage::Output, _) => add("active", (!used(linkage.outputs).is_empty()).into()),
        (Usage::Sampler, _) => add("resource", (first + u32::from(FIRST_TEXTURE_RESOURCE)).into()),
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
