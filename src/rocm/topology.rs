//! The machine as the driver describes it: a CPU, and a GPU behind PCIe. The records are those of `hsakmttypes.h`.

use super::device::Device;
use crate::abi::hsa::MAX_WAVES;
use crate::sim::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::tables::find_setting;

pub const CPU: u32 = 0;
pub const GPU: u32 = 1;
pub const MEMORY_BYTES: u64 = 8 << 30;
/// Few, since programs size their work by it.
pub const COMPUTE_UNITS: u32 = 4;

#[repr(C, packed(4))]
#[derive(Default)]
pub struct Node {
    cpu_cores: u32,
    simds: u32,
    memory_banks: u32,
    caches: u32,
    links: u32,
    first_core: u32,
    first_simd: u32,
    capabilities: u32,
    waves_per_simd: u32,
    lds_kib: u32,
    gds_kib: u32,
    wave_size: u32,
    shader_banks: u32,
    arrays: u32,
    units_per_array: u32,
    simds_per_unit: u32,
    scratch_slots: u32,
    engine: u32,
    vendor: u16,
    device: u16,
    location: u32,
    local_memory_bytes: u64,
    gpu_mhz: u32,
    cpu_mhz: u32,
    render_minor: i32,
    marketing_name: [[u16; 32]; 2],
    name: [[u8; 32]; 2],
    sdma_firmware: u32,
    debug_properties: u64,
    hive: u64,
    sdma_engines: u32,
    xgmi_engines: u32,
    sdma_queues: u8,
    compute_queues: u8,
    global_wave_syncs: u8,
    is_integrated: u8,
    domain: u32,
    unique_id: u64,
    vgpr_bytes: u32,
    sgpr_bytes: u32,
    chiplets: u32,
    driver_id: u32,
    family: u32,
}

#[repr(C, packed(4))]
#[derive(Default)]
pub struct MemoryBank {
    heap: u32,
    bytes: u64,
    flags: u32,
    width: u32,
    mhz: u32,
    base: u64,
}

#[repr(C)]
#[derive(Default)]
pub struct Cache {
    first_processor: u32,
    level: u32,
    size: u32,
    line_bytes: u32,
    lines_per_tag: u32,
    ways: u32,
    latency: u32,
    kind: u32,
    siblings: [[u32; 32]; 8],
}

#[repr(C)]
#[derive(Default)]
pub struct Link {
    kind: u32,
    version: [u32; 2],
    from: u32,
    to: u32,
    weight: u32,
    latencies: [u32; 2],
    bandwidths: [u32; 2],
    transfer_bytes: u32,
    flags: u32,
}

const _: () = assert!(size_of::<Node>() == 356 && size_of::<MemoryBank>() == 32);
const _: () = assert!(size_of::<Cache>() == 1056 && size_of::<Link>() == 48);

/// The id of the GPU's first SIMD, as the real driver counts.
const FIRST_SIMD: u32 = 0x8000_1000;

pub fn node(device: &Device, node: u32) -> Node {
    const AQL_DOORBELL: u32 = 2 << 12;
    const SRAM_ECC: u32 = 1 << 26;
    const FIRMWARE: u32 = 1000;
    let (chip, mut marketing_name) = (device.chip, [[0; 32]; 2]);
    let name = if node == CPU { "CPU".to_owned() } else { format!("amdopt's simulator of {}", chip.name) };
    marketing_name.as_flattened_mut().iter_mut().zip(name.encode_utf16()).for_each(|(place, unit)| *place = unit);
    let (memory_banks, caches) = (memory_banks(device, node).len() as u32, caches(node).len() as u32);
    let common = Node { memory_banks, caches, links: 1, marketing_name, ..Node::default() };
    if node == CPU {
        let cpu_cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
        return Node { cpu_cores, cpu_mhz: 1000, ..common };
    }
    // A chip's name is its version: gfx90c is 9.0.12.
    let version = u32::from_str_radix(chip.name.trim_start_matches("gfx"), 16).unwrap_or_default();
    let has_ecc = find_setting("sramecc").and_then(|setting| setting.value(chip)) == Some(true);
    Node {
        simds: 4 * COMPUTE_UNITS,
        first_simd: FIRST_SIMD,
        capabilities: AQL_DOORBELL | if has_ecc { SRAM_ECC } else { 0 },
        waves_per_simd: MAX_WAVES,
        lds_kib: chip.lds_dwords / 256,
        wave_size: chip.wave_size.into(),
        shader_banks: 1,
        arrays: 1,
        units_per_array: COMPUTE_UNITS,
        simds_per_unit: 4,
        scratch_slots: 32,
        engine: FIRMWARE | version >> 8 << 10 | (version >> 4 & 15) << 16 | (version & 15) << 24,
        vendor: 0x1002,
        location: 0x100,
        local_memory_bytes: MEMORY_BYTES,
        gpu_mhz: (Device::CLOCK_HZ / 1_000_000) as u32,
        render_minor: 128,
        sdma_firmware: FIRMWARE,
        sdma_engines: 2,
        sdma_queues: 2,
        compute_queues: 24,
        global_wave_syncs: 64,
        vgpr_bytes: 4 * 4 * 64 * u32::from(chip.gprs),
        sgpr_bytes: 16 << 10,
        chiplets: 1,
        driver_id: 1,
        family: chip.driver_family,
        ..common
    }
}

pub fn memory_banks(device: &Device, node: u32) -> Vec<MemoryBank> {
    const SYSTEM: u32 = 0;
    const FRAME_BUFFER: u32 = 2;
    const LDS: u32 = 4;
    const SCRATCH: u32 = 5;
    const REGISTERS: u32 = 7;
    let bank = |heap, bytes, base| MemoryBank { heap, bytes, base, width: 64, mhz: 1000, flags: 0 };
    match node {
        CPU => vec![bank(SYSTEM, 2 * MEMORY_BYTES, 0)],
        _ => vec![
            bank(FRAME_BUFFER, MEMORY_BYTES, 0),
            bank(LDS, 4 * u64::from(device.chip.lds_dwords), u64::from(SHARED_APERTURE) << 32),
            bank(SCRATCH, 1 << 32, u64::from(PRIVATE_APERTURE) << 32),
            bank(REGISTERS, 4096, device.registers),
        ],
    }
}

/// A GPU's sizes are in KiB, and a CPU's in bytes.
pub fn caches(node: u32) -> Vec<Cache> {
    const DATA: u32 = 1;
    let (first_processor, kind) = if node == CPU { (0, DATA | 4) } else { (FIRST_SIMD, DATA | 8) };
    let cache = |level, size| Cache { first_processor, level, size, line_bytes: 64, kind, ..Cache::default() };
    if node == CPU { vec![cache(1, 32 << 10)] } else { vec![cache(1, 16), cache(2, 4096)] }
}

pub fn links(node: u32) -> Vec<Link> {
    const PCIE: u32 = 2;
    vec![Link { kind: PCIE, from: node, to: if node == CPU { GPU } else { CPU }, weight: 20, ..Link::default() }]
}
