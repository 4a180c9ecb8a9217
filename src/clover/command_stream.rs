//! Evergreen's command processor, as far as Clover uses it. A kernel is launched with nothing but what the packets say.

use crate::object::LineTable;
use crate::object::r600::kernel_resources;
use crate::preload::{KnownText, Simulation, warn};
use crate::sim::Dispatch;
use crate::spec::Chip;
use std::collections::HashMap;
use std::ops::{DerefMut, Range};

mod packet {
    pub const NOP: u32 = 0x10;
    pub const DISPATCH_DIRECT: u32 = 0x15;
    pub const CP_DMA: u32 = 0x41;
    pub const SET_CONTEXT_REG: u32 = 0x69;
    pub const SET_RESOURCE: u32 = 0x6d;
    /// Those that order, flush or time work, or set what a kernel does not use.
    pub const IDLE: [u32; 12] = [0x14, 0x28, 0x3c, 0x3d, 0x42, 0x43, 0x46, 0x47, 0x68, 0x6c, 0x6e, 0x6f];
}

const CONTEXT_REGISTERS: u32 = 0x28000;
const SPI_COMPUTE_NUM_THREAD_X: u32 = 0x286ec;
const SQ_DYN_GPR_RESOURCE_LIMIT_1: u32 = 0x28838;
const SQ_PGM_START_LS: u32 = 0x288d0;
const SQ_LDS_ALLOC: u32 = 0x288e8;
const CB_COLOR0_BASE: u32 = 0x28c60;
const ALU_CONST_CACHE_LS_0: u32 = 0x28f40;
const ALU_CONST_BUFFER_SIZE_LS_0: u32 = 0x28fc0;
/// A kernel's fetch resources start here. Its second is global memory, its third the code and its fourth the arguments.
const FIRST_RESOURCE: u32 = 816;

/// The kernel's buffer objects.
pub trait Buffers {
    type Mapping: DerefMut<Target = [u8]>;

    fn map(&self, handle: u32) -> Option<Self::Mapping>;
}

pub enum Ring {
    Graphics,
    Dma,
}

/// One command stream. Its addresses count from the starts of buffers, which relocations name.
pub struct Submission<'s, B> {
    pub chip: &'static Chip,
    pub simulation: &'s Simulation,
    /// For each relocation.
    pub handles: &'s [u32],
    pub buffers: &'s B,
}

/// A buffer's handle, and an offset.
type Address = (u32, usize);

/// No stream may rely on the state that another has left.
#[derive(Default)]
struct State {
    registers: HashMap<u32, u32>,
    /// For the registers that hold addresses.
    addresses: HashMap<u32, Address>,
    /// With their sizes.
    resources: HashMap<u32, (Address, usize)>,
}

const DAMAGED: &str = "the driver's command stream is cut short, or reaches outside a buffer";

fn span((_, offset): Address, size: usize) -> Range<usize> {
    offset..offset + size
}

impl<B: Buffers> Submission<'_, B> {
    pub fn run(&self, ring: Ring, words: &[u32]) -> Result<(), String> {
        match ring {
            Ring::Graphics => self.run_packets(words),
            Ring::Dma => self.run_copies(words),
        }
    }

    /// Each copy takes the next two relocations.
    fn run_copies(&self, mut words: &[u32]) -> Result<(), String> {
        let mut handles = self.handles.as_chunks().0.iter();
        while let Some(&header) = words.split_off_first() {
            let unit = match header >> 20 {
                0xf00 => continue,
                0x300 => 4,
                0x340 => 1,
                _ => return Err(format!("the DMA packet {header:#x} is not simulated")),
            };
            let (Some(&[to, from, ..]), Some(&[source, target])) = (words.split_off(..4), handles.next()) else {
                return Err(DAMAGED.to_owned());
            };
            self.write(
                (target, to as usize),
                &self.read((source, from as usize), unit * (header & 0xf_ffff) as usize)?,
            )?;
        }
        Ok(())
    }

    fn run_packets(&self, mut words: &[u32]) -> Result<(), String> {
        let mut packets = Vec::new();
        while let Some(&header) = words.split_off_first() {
            match header >> 30 {
                2 => {}
                3 => packets
                    .push((header >> 8 & 255, words.split_off(..=(header >> 16 & 0x3fff) as usize).ok_or(DAMAGED)?)),
                _ => return Err(format!("the packet {header:#x} is not simulated")),
            }
        }
        let mut state = State::default();
        // The NOPs after a packet name the buffers of its addresses.
        for run in packets.chunk_by(|_, (opcode, _)| *opcode == packet::NOP) {
            let handle = |index: usize| {
                run.get(1 + index).and_then(|(_, body)| self.handles.get(body[0] as usize / 4)).copied().ok_or(DAMAGED)
            };
            match run[0] {
                (packet::SET_CONTEXT_REG, &[index, ref values @ ..]) => {
                    let first = CONTEXT_REGISTERS + 4 * (index & 0xffff);
                    state.registers.extend((first..).step_by(4).zip(values.iter().copied()));
                    state.addresses.extend(
                        handle(0)
                            .ok()
                            .zip(values.first())
                            .map(|(handle, &value)| (first, (handle, 256 * value as usize))),
                    );
                }
                (packet::SET_RESOURCE, &[index, offset, last, ..]) => {
                    state.resources.insert(index / 8, ((handle(0)?, offset as usize), last as usize + 1));
                }
                (packet::CP_DMA, &[from, control, to, _, count]) => {
                    let count = (count & 0x1f_ffff) as usize;
                    match control >> 29 & 3 {
                        0 => self.write((handle(1)?, to as usize), &self.read((handle(0)?, from as usize), count)?)?,
                        _ => self.write((handle(0)?, to as usize), &from.to_le_bytes().repeat(count / 4))?,
                    }
                }
                (packet::DISPATCH_DIRECT, &[x, y, z, _]) => {
                    self.dispatch(&state, [x, y, z]).map_err(|reason| format!("a kernel is stopped: {reason}"))?
                }
                (opcode, _) if opcode == packet::NOP || packet::IDLE.contains(&opcode) => {}
                (opcode, _) => return Err(format!("the packet with the opcode {opcode:#x} is not simulated")),
            }
        }
        Ok(())
    }

    fn read(&self, from: Address, size: usize) -> Result<Vec<u8>, &'static str> {
        Ok(self.buffers.map(from.0).ok_or(DAMAGED)?.get(span(from, size)).ok_or(DAMAGED)?.to_vec())
    }

    fn write(&self, to: Address, bytes: &[u8]) -> Result<(), &'static str> {
        self.buffers
            .map(to.0)
            .ok_or(DAMAGED)?
            .get_mut(span(to, bytes.len()))
            .map(|place| place.copy_from_slice(bytes))
            .ok_or(DAMAGED)
    }

    fn dispatch(&self, state: &State, group_counts: [u32; 3]) -> Result<(), String> {
        let unset = |register: u32| format!("the driver has not set the register {register:#x}");
        let get = |register: u32| state.registers.get(&register).copied().ok_or_else(|| unset(register));
        let address = |register: u32| state.addresses.get(&register).copied().ok_or_else(|| unset(register));
        let resource = |index: u32| state.resources.get(&(FIRST_RESOURCE + index)).copied();
        let group_size =
            [get(SPI_COMPUTE_NUM_THREAD_X)?, get(SPI_COMPUTE_NUM_THREAD_X + 4)?, get(SPI_COMPUTE_NUM_THREAD_X + 8)?];
        if get(SQ_LDS_ALLOC)? >> 14 != group_size.iter().product::<u32>().div_ceil(self.chip.wave_size.into()) {
            return Err("the driver counts the waves of a work-group wrongly".to_owned());
        }
        let (start, constants) = (address(SQ_PGM_START_LS)?, address(ALU_CONST_CACHE_LS_0)?);
        // The simulator has one memory for each of the two, whichever way it is reached.
        let pool = resource(1);
        if resource(3).map(|(own, _)| own) != Some(constants)
            || pool.map(|(own, _)| own) != address(CB_COLOR0_BASE).ok()
        {
            return Err("the driver has bound fetches to other buffers than constants or writes".to_owned());
        }
        let code = self.buffers.map(start.0).ok_or(DAMAGED)?;
        let mut global = pool.map_or(Ok(Vec::new()), |(first, size)| self.read(first, size))?;
        let registers = [SQ_PGM_START_LS + 4, SQ_PGM_START_LS + 8, SQ_LDS_ALLOC]
            .into_iter()
            .map(|register| Ok((register, get(register)?)));
        let known = KnownText::latest_first().into_iter().find(|known| code.starts_with(&known.text));
        let dispatch = Dispatch {
            chip: self.chip,
            code: code.get(start.1..).ok_or(DAMAGED)?,
            resources: kernel_resources(&registers.collect::<Result<Vec<_>, String>>()?, self.chip),
            register_limit: get(SQ_DYN_GPR_RESOURCE_LIMIT_1)
                .ok()
                .map(|limits| 8 * (limits >> 25 & 31))
                .filter(|&limit| limit != 0),
            group_size,
            group_counts,
            arguments: self.read(constants, 256 * get(ALU_CONST_BUFFER_SIZE_LS_0)? as usize)?,
            tables: resource(2).map_or(Ok(Vec::new()), |(first, size)| self.read(first, size))?,
            global: &mut global,
            lines: (known.as_ref().map_or(LineTable::EMPTY, |known| &known.lines), start.1),
        };
        dispatch.run(self.simulation.conditions())?.iter().for_each(|warning| warn(warning));
        Ok(pool.map_or(Ok(()), |(first, _)| self.write(first, &global))?)
    }
}
