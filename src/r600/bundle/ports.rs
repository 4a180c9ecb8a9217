//! Finds bank swizzles. A group has three read cycles, and in each, every channel reads one register.

use crate::isa::r600::{TRANS_CYCLES, VECTOR_CYCLES};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Read {
    #[default]
    Nothing,
    /// A number that tells registers apart, never 0, and the channel.
    Register(u32, u8),
    Forwarded,
    Constant,
    /// Readable in cycle 0 only.
    Queue,
}

/// An instruction's sources, and how it reads them.
#[derive(Clone, Copy, Default)]
pub struct Reader {
    pub reads: [Read; 3],
    pub is_trans: bool,
    pub swizzle: u8,
}

/// By cycle and channel; 0 where free.
#[derive(Clone, Copy, Default)]
pub struct Ports([[u32; 4]; 3]);

impl Ports {
    /// Reserves what a reader with a fixed swizzle needs.
    pub fn reserve(self, reader: &Reader) -> Option<Ports> {
        self.with(reader, &VECTOR_CYCLES[reader.swizzle as usize])
    }

    #[inline]
    fn with(mut self, reader: &Reader, cycles: &[u8; 3]) -> Option<Ports> {
        // Slot t reads its constants first.
        let constants =
            if reader.is_trans { reader.reads.iter().filter(|&&read| read == Read::Constant).count() as u8 } else { 0 };
        for (index, (&read, &cycle)) in reader.reads.iter().zip(cycles).enumerate() {
            match read {
                Read::Register(..) | Read::Forwarded if cycle < constants => return None,
                Read::Queue if cycle != 0 => return None,
                Read::Register(..) if index == 1 && !reader.is_trans && read == reader.reads[0] => {}
                Read::Register(register, channel) => {
                    let port = &mut self.0[cycle as usize][channel as usize];
                    if *port != 0 && *port != register {
                        return None;
                    }
                    *port = register;
                }
                _ => {}
            }
        }
        (constants <= 2).then_some(self)
    }

    /// Gives each reader a swizzle that fits beside what is reserved, if there is a way. It changes none otherwise.
    pub fn fit(self, readers: &mut [Reader]) -> Option<Ports> {
        let Some((reader, rest)) = readers.split_first_mut() else { return Some(self) };
        let table = if reader.is_trans { &TRANS_CYCLES[..] } else { &VECTOR_CYCLES[..] };
        let mut last_tried = None;
        for (swizzle, cycles) in (0..).zip(table) {
            let Some(ports) = self.with(reader, cycles).filter(|ports| last_tried != Some(ports.0)) else { continue };
            if let Some(ports) = ports.fit(rest) {
                reader.swizzle = swizzle;
                return Some(ports);
            }
            last_tried = Some(ports.0);
        }
        None
    }
}
