//! Finds bank swizzles. A group has three read cycles, and in each, every channel reads one register.
//!
//! So a channel reads at most three registers in a group, which are numbered as they turn up. A port is then four bits
//! of a word, one for each number and one to spare, and reads fit together if no port has two bits set.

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

/// By cycle, channel and the register's number.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Ports(u64);

const BITS_PER_PORT: u32 = 4;
const BITS_PER_CYCLE: u32 = 4 * BITS_PER_PORT;

impl Ports {
    /// It clashes with itself.
    const IMPOSSIBLE: Ports = Ports(0b11);

    #[inline]
    fn with(self, other: Ports) -> Option<Ports> {
        const LOWEST: u64 = 0x1111_1111_1111;
        const SPARE: u64 = LOWEST << 3;
        // `x & (x - 1)` in each port. The spare bit stops the borrow.
        let both = self.0 | other.0;
        (both & ((both | SPARE) - LOWEST) == 0).then_some(Ports(both))
    }

    /// Gives each reader the first swizzle with which the rest fit too, if there is a way. It changes none otherwise.
    pub fn fit(self, readers: &[Choices], swizzles: &mut [u8]) -> Option<Ports> {
        let Some((choices, rest)) = readers.split_first() else { return Some(self) };
        let mut last_tried = Ports::IMPOSSIBLE;
        for (&wanted, swizzle) in choices.0.iter().zip(0..) {
            let Some(ports) = self.with(wanted).filter(|&ports| ports != last_tried) else { continue };
            if let Some(ports) = if rest.is_empty() { Some(ports) } else { ports.fit(rest, &mut swizzles[1..]) } {
                swizzles[0] = swizzle;
                return Some(ports);
            }
            // No other swizzle leaves more room than one that takes nothing.
            if ports == self {
                break;
            }
            last_tried = ports;
        }
        None
    }
}

/// The ports that an instruction takes with each swizzle.
#[derive(Clone, Copy, Default)]
pub struct Choices([Ports; VECTOR_CYCLES.len()]);

/// The registers that each channel reads in a group, by their numbers; 0 where there is none yet.
#[derive(Clone, Copy, Default)]
pub struct Registers([[u32; 3]; 4]);

impl Registers {
    /// The register's bit in cycle 0. Nothing if it is the channel's fourth.
    #[inline]
    fn port(&mut self, register: u32, channel: u8) -> Option<u64> {
        let known = &mut self.0[channel as usize];
        let number = known.iter().position(|&other| other == register || other == 0)?;
        known[number] = register;
        Some(1 << (u32::from(channel) * BITS_PER_PORT + number as u32))
    }

    /// Nothing if no swizzle could do.
    pub fn choices(&mut self, reads: &[Read; 3], is_trans: bool) -> Option<Choices> {
        // Slot t reads its constants first.
        let constants = if is_trans { reads.iter().filter(|read| matches!(read, Read::Constant)).count() } else { 0 };
        if constants > 2 {
            return None;
        }
        let mut by_cycle = [[0; 3]; 3];
        for (index, (&read, taken)) in reads.iter().zip(&mut by_cycle).enumerate() {
            match read {
                Read::Register(..) if index == 1 && !is_trans && read == reads[0] => {}
                Read::Register(register, channel) => {
                    let port = self.port(register, channel)?;
                    *taken = [port, port << BITS_PER_CYCLE, port << (2 * BITS_PER_CYCLE)];
                }
                Read::Queue => taken[1..].fill(Ports::IMPOSSIBLE.0),
                _ => {}
            }
            if constants > 0 && matches!(read, Read::Register(..) | Read::Forwarded) {
                taken[..constants].fill(Ports::IMPOSSIBLE.0);
            }
        }
        let [first, second, third] = by_cycle;
        let ports = |[a, b, c]: [u8; 3]| Ports(first[a as usize] | second[b as usize] | third[c as usize]);
        let mut choices = [Ports::IMPOSSIBLE; _];
        match is_trans {
            true => (0..TRANS_CYCLES.len()).for_each(|swizzle| choices[swizzle] = ports(TRANS_CYCLES[swizzle])),
            false => (0..VECTOR_CYCLES.len()).for_each(|swizzle| choices[swizzle] = ports(VECTOR_CYCLES[swizzle])),
        }
        Some(Choices(choices))
    }
}

/// What the slots of one op read, with their fixed swizzle: by cycle and channel, and 0 where free.
#[derive(Clone, Copy, Default)]
pub struct Reserved([[u32; 4]; 3]);

impl Reserved {
    /// It adds nothing if the reads do not fit.
    pub fn add(&mut self, reads: &[Read; 3], swizzle: u8) {
        let mut more = self.0;
        for (index, (&read, cycle)) in reads.iter().zip(VECTOR_CYCLES[swizzle as usize]).enumerate() {
            match read {
                Read::Queue if cycle != 0 => return,
                Read::Register(..) if index == 1 && read == reads[0] => {}
                Read::Register(register, channel) => {
                    let before = std::mem::replace(&mut more[cycle as usize][channel as usize], register);
                    if before != 0 && before != register {
                        return;
                    }
                }
                _ => {}
            }
        }
        self.0 = more;
    }

    /// Nothing if a channel has too many registers with these.
    pub fn ports(&self, registers: &mut Registers) -> Option<Ports> {
        let mut ports = 0;
        for (by_channel, cycle) in self.0.iter().zip(0..) {
            for (&register, channel) in by_channel.iter().zip(0..).filter(|&(&register, _)| register != 0) {
                ports |= registers.port(register, channel)? << (cycle * BITS_PER_CYCLE);
            }
        }
        Some(Ports(ports))
    }
}
