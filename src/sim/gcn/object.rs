//! Launches a kernel of a code object, with the simulator in the runtime's place too.

use super::{Code, LoadedKernel, Packet, dispatch};
use crate::object::hsa::{CodeObject, Setting};
use crate::sim::memory::Memory;
use crate::sim::{Conditions, Launch, Report};

pub fn simulate(
    object: &CodeObject,
    name: &str,
    launch: &mut Launch,
    conditions: Conditions,
) -> Result<Report, String> {
    let found = object.kernels.iter().find(|kernel| kernel.metadata.name == name);
    let kernel = found.ok_or(format!("there is no kernel '{name}'"))?;
    let (descriptor, metadata) = (kernel.descriptor, &kernel.metadata);
    let static_local = descriptor.get(Setting::LocalBytes);
    let mut memory =
        Memory::for_hsa(launch, &metadata.args, metadata.kernarg_segment_size, static_local, conditions.garbage)?;
    let image = object.load(memory.global.far_address())?;
    let base = image.text_address;
    memory.global.insert(base, image.text);
    for ((address, bytes), section) in image.sections.into_iter().zip(&object.sections) {
        memory.add_section(address, bytes, section.is_writable);
    }
    let pointers = memory.dispatch.unwrap_or_default();
    let packet = Packet {
        address: pointers.packet,
        queue: pointers.queue,
        index: 0,
        grid_size: launch.global_size,
        group_size: launch.local_size,
        local_bytes: memory.local_end,
        private_bytes: 0,
        kernarg: pointers.kernarg,
    };
    let entry = base + kernel.code.start as u64;
    let kernel = LoadedKernel {
        chip: object.chip,
        descriptor,
        entry,
        base,
        metadata: Some(metadata),
        lines: (&object.lines, base),
    };
    let mut report = dispatch(&kernel, &packet, &mut memory, &mut Code::default(), conditions)?;
    report.warnings.extend(memory.finish(launch, conditions.allows_overrun)?);
    Ok(report)
}
