//! What an HSA runtime does before a dispatch: it places the buffers, and fills the arguments and the packet.

use super::memory::{Dispatch, Memory, Objects, filled};
use super::{Argument, Launch};
use crate::abi::hsa::{ArgumentMetadata, QUEUE_SHARED_BASE};

/// The high halves of flat pointers to local and to private memory.
pub const SHARED_APERTURE: u32 = 0x0001_0000;
pub const PRIVATE_APERTURE: u32 = 0x0002_0000;

/// The hidden argument of this kind, if the runtime has a value for it.
fn hidden(kind: &str, launch: &Launch, dynamic_local: u32) -> Option<u64> {
    let (name, axis) = match kind.rsplit_once('_') {
        Some((name, axis @ ("x" | "y" | "z"))) => (name, usize::from(axis.as_bytes()[0] - b'x')),
        _ => (kind, 0),
    };
    let value = match name {
        "hidden_block_count" => launch.global_size[axis] / launch.local_size[axis],
        "hidden_group_size" => launch.local_size[axis],
        "hidden_remainder" => launch.global_size[axis] % launch.local_size[axis],
        "hidden_global_offset" => launch.global_offset[axis],
        "hidden_grid_dims" => launch.dimensions,
        "hidden_dynamic_lds_size" => dynamic_local,
        "hidden_private_base" => PRIVATE_APERTURE,
        "hidden_shared_base" => SHARED_APERTURE,
        _ => return None,
    };
    Some(value.into())
}

impl Memory {
    pub fn for_hsa(
        launch: &Launch,
        layout: &[ArgumentMetadata],
        size: u32,
        static_local: u32,
        garbage: u128,
    ) -> Result<Memory, String> {
        launch.validate()?;
        let own = Vec::from_iter(layout.iter().filter(|argument| !argument.is_hidden()));
        // One more, of local memory, is the dynamic part.
        let dynamic_local = match launch.arguments.get(own.len()..) {
            Some([]) => 0,
            Some(&[Argument::Local(bytes)]) => bytes,
            _ => {
                return Err(format!(
                    "the kernel takes {} arguments, but {} are given",
                    own.len(),
                    launch.arguments.len()
                ));
            }
        };
        let mut memory = Memory::empty(static_local.saturating_add(dynamic_local));
        let mut segment = filled(size.min(1 << 24), garbage);
        let mut put = |argument: &ArgumentMetadata, bytes: &[u8]| {
            let place =
                segment.get_mut(argument.offset as usize..).and_then(|rest| rest.get_mut(..argument.size as usize));
            place
                .zip(bytes.get(..argument.size as usize))
                .map(|(place, bytes)| place.copy_from_slice(bytes))
                .ok_or("an argument lies outside its segment")
        };
        for (index, (&argument, given)) in own.iter().zip(&launch.arguments).enumerate() {
            let bytes = match given {
                Argument::Value(bytes) if bytes.len() != argument.size as usize => {
                    return Err(format!(
                        "argument {index} takes {} bytes, but {} are given",
                        argument.size,
                        bytes.len()
                    ));
                }
                Argument::Value(bytes) => bytes.clone(),
                Argument::Null => vec![0; 8],
                Argument::Buffer(bytes) => memory.add_buffer(bytes, true, garbage).to_le_bytes().to_vec(),
                Argument::Local(bytes) => u64::from(memory.add_local(*bytes)).to_le_bytes().to_vec(),
            };
            put(argument, &bytes)?;
        }
        for argument in layout {
            if let Some(value) = hidden(&argument.value_kind, launch, memory.local_end.saturating_sub(static_local)) {
                put(argument, &value.to_le_bytes())?;
            }
        }
        // An allocation is at least this coarse, which LLVM's wide scalar loads rely on.
        segment.resize(segment.len().next_multiple_of(16), garbage as u8);
        let kernarg = memory.global.add_far(segment);
        let [x, y, z] = launch.local_size;
        let words = [&[launch.dimensions << 16, x | y << 16, z][..], &launch.global_size, &[0, memory.local_end, 0, 0]];
        let mut packet =
            Vec::from_iter(words.concat().into_iter().flat_map(u32::to_le_bytes).chain(kernarg.to_le_bytes()));
        packet.resize(64, 0);
        let mut queue = filled(QUEUE_SHARED_BASE, garbage);
        queue.extend([SHARED_APERTURE, PRIVATE_APERTURE].map(u32::to_le_bytes).as_flattened());
        let [packet, queue] = [packet, queue].map(|bytes| memory.global.add_far(bytes));
        memory.dispatch = Some(Dispatch { kernarg, packet, queue, tables: 0 });
        memory.argument_offsets = own.iter().map(|argument| argument.offset).collect();
        memory.local = Objects::single(filled(memory.local_end, garbage));
        Ok(memory)
    }
}
