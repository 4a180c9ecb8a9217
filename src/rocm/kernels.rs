//! Runs a dispatch packet on the simulator, with the kernel as the runtime has loaded it.

use super::RUNTIME_KERNELS;
use super::address_space::Region;
use super::device::Device;
use super::view::View;
use crate::object::LineTable;
use crate::object::hsa::{Descriptor, KernelMetadata, LoadedKernels};
use crate::preload::{KnownText, warn};
use crate::sim::{Code, Conditions, GlobalMemory, LoadedKernel, Packet, dispatch};
use hashbrown::{HashMap, HashSet};
use std::sync::{Arc, Weak};

/// With the address of the text.
type Lines = (Arc<KnownText>, u64);

/// An allocation with code in it.
struct LoadedObject {
    region: Weak<Region>,
    /// ROCr's own kernels are in no ELF file.
    contents: Option<LoadedKernels>,
    /// By the address of the descriptor.
    code: HashMap<u64, (Code, Option<Lines>)>,
}

#[derive(Default)]
pub struct Kernels {
    objects: Vec<LoadedObject>,
    /// The tolerated rules that have been reported, each with its kernel.
    reported: HashSet<(String, String)>,
}

impl Kernels {
    /// `address` is that of the kernel's descriptor.
    pub fn launch(&mut self, device: &Device, address: u64, packet: &Packet) -> Result<(), String> {
        let missing = || format!("a dispatch names a kernel at {address:#x}, where none is loaded");
        let region = device.memory.find(address, 64).ok_or_else(missing)?;
        let LoadedObject { contents, code, .. } = object_in(&mut self.objects, &region);
        let own = contents.iter().flat_map(|object| &object.kernels).find(|(at, _)| region.start + at == address);
        let metadata = own.map(|(_, metadata)| metadata);
        // A user can do nothing about the runtime's own kernels.
        let is_users = metadata.is_some_and(|metadata| !metadata.name.starts_with(RUNTIME_KERNELS));
        let asked = device.simulation.conditions();
        let conditions =
            if is_users { asked } else { Conditions { is_lenient: true, seed: 0, detects_races: false, ..asked } };
        let mut view = View::new(&device.memory, &device.events, conditions.is_lenient);
        let descriptor = view.bytes(address, 64, false).and_then(|bytes| bytes.first_chunk().copied());
        let descriptor = Descriptor(descriptor.ok_or_else(missing)?);
        let entry = address.wrapping_add_signed(descriptor.entry_offset());
        let find_lines = || metadata.and_then(|metadata| lines_of(&region, &metadata.name, entry));
        let (code, lines) = code.entry(address).or_insert_with(|| (Code::default(), find_lines()));
        let kernel = LoadedKernel {
            chip: contents.as_ref().map_or(device.chip, |object| object.chip.completed_by(device.chip)),
            descriptor,
            entry,
            base: region.start,
            metadata,
            lines: lines.as_ref().map_or((LineTable::EMPTY, 0), |(known, text)| (&known.lines, *text)),
        };

        let report = dispatch(&kernel, packet, &mut view, code, conditions);
        let place = |address: u64| device.memory.describe(address);
        let report = report.map_err(|reason| {
            let note = view.refused.filter(|_| reason.contains("[out-of-bounds]")).map(place);
            format!(
                "{} is stopped: {reason}{}",
                title(metadata),
                note.map_or(String::new(), |note| format!("; {note}"))
            )
        })?;
        let overrun =
            view.overrun.map(|at| format!("[buffer-slack] the read at {at:#x} is out of bounds; {}", place(at)));
        for warning in report.warnings.into_iter().chain(overrun).filter(|_| is_users) {
            if self.reported.insert((title(metadata), warning.split(']').take(1).collect())) {
                warn(&format!("in {}: tolerated {warning}", title(metadata)));
            }
        }
        Ok(())
    }
}

fn object_in<'o>(objects: &'o mut Vec<LoadedObject>, region: &Arc<Region>) -> &'o mut LoadedObject {
    objects.retain(|object| object.region.strong_count() != 0);
    let index = objects.iter().position(|object| object.region.as_ptr() == Arc::as_ptr(region)).unwrap_or_else(|| {
        let contents = region.memory.bytes(region.start, region.size as usize).and_then(|all| LoadedKernels::read(all));
        objects.push(LoadedObject { region: Arc::downgrade(region), contents, code: HashMap::new() });
        objects.len() - 1
    });
    &mut objects[index]
}

fn lines_of(region: &Region, kernel: &str, entry: u64) -> Option<Lines> {
    KnownText::latest_first().into_iter().find_map(|known| {
        let text = entry.checked_sub(known.kernels.iter().find(|(name, _)| name == kernel)?.1 as u64)?;
        (*region.memory.bytes(text, known.text.len())? == known.text).then_some((known, text))
    })
}

/// A name from C++ is given in both forms.
fn title(metadata: Option<&KernelMetadata>) -> String {
    let Some(KernelMetadata { name, .. }) = metadata else { return "a copy or a fill of the runtime".to_owned() };
    let symbol = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()).flatten();
    let plain = symbol.and_then(|symbol| symbol.demangle(&Default::default()).ok());
    plain.map_or_else(|| format!("the kernel '{name}'"), |plain| format!("the kernel '{plain}' ({name})"))
}
