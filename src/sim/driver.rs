//! What a TeraScale driver does before a dispatch: it places the buffers, and fills the arguments.

use super::memory::{Memory, Objects, access, filled};
use super::{Argument, Launch};
use crate::abi::{self, Shape, clover};
use crate::spec::Space;

/// The constant cache reads whole lines of this many bytes.
const LINE: usize = 256;

impl Memory {
    pub fn for_r600(launch: &Launch, static_local: u32, garbage: u128) -> Result<Memory, String> {
        launch.validate()?;
        if launch.global_size.iter().zip(launch.local_size).any(|(global, local)| !global.is_multiple_of(local)) {
            return Err("the local size must divide the global size".to_owned());
        }
        if let Some(shapes) = launch.shapes.as_ref().filter(|shapes| shapes.len() != launch.arguments.len()) {
            return Err(format!(
                "the kernel takes {} arguments, but {} are given",
                shapes.len(),
                launch.arguments.len()
            ));
        }
        let mut memory = Memory::empty(static_local);
        let passed = launch.arguments.iter().map(|argument| match argument {
            Argument::Value(bytes) => bytes.clone(),
            Argument::Null => vec![0; 4],
            Argument::Buffer(bytes) => (memory.add_buffer(bytes, false, garbage) as u32).to_le_bytes().to_vec(),
            Argument::Local(bytes) => memory.add_local(*bytes).to_le_bytes().to_vec(),
        });
        let passed: Vec<Vec<u8>> = passed.collect();
        let natural = |bytes: &Vec<u8>| -> Shape { (bytes.len() as u32, (bytes.len() as u32).next_power_of_two()) };
        let shapes = launch.shapes.clone().unwrap_or_else(|| passed.iter().map(natural).collect());
        if let Some(index) = shapes.iter().zip(&passed).position(|((size, _), bytes)| *size as usize != bytes.len()) {
            return Err(format!(
                "argument {index} takes {} bytes, but {} are given",
                shapes[index].0,
                passed[index].len()
            ));
        }
        let (argument_offsets, implicit_offset) = abi::argument_offsets(shapes);
        let mut arguments = filled((implicit_offset as usize + 20).next_multiple_of(LINE) as u32, garbage);
        let dwords = |values: &[u32]| -> Vec<u8> { values.iter().flat_map(|value| value.to_le_bytes()).collect() };
        let sizes = dwords([launch.group_counts(), launch.global_size, launch.local_size].as_flattened());
        let implicit = dwords(&[&[launch.dimensions][..], &launch.global_offset].concat());
        for (&offset, bytes) in
            argument_offsets.iter().zip(&passed).chain([(&0, &sizes), (&implicit_offset, &implicit)])
        {
            arguments[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        (memory.arguments, memory.local) =
            (Objects::single(arguments), Objects::single(filled(memory.local_end, garbage)));
        (memory.argument_offsets, memory.implicit_offset) = (argument_offsets, implicit_offset);
        Ok(memory)
    }

    /// Clover passes the buffer for this many dwords of each work-item after the implicit arguments.
    pub fn add_clover_scratch(&mut self, dwords: u32, garbage: u128) -> Result<(), String> {
        if dwords > clover::MAX_SCRATCH_DWORDS {
            return Err("the kernel needs more scratch memory than one buffer holds".to_owned());
        }
        let address = self.add_buffer(&filled(4 * dwords * clover::SCRATCH_LANES, garbage), false, garbage);
        let pointer = self.implicit_offset + clover::SCRATCH_POINTER;
        access(self.arguments.bytes(pointer, 4), Space::Arguments, pointer, 4, Some(address.into())).map(drop)
    }
}
