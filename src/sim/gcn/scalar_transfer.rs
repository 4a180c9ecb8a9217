//! Scalar memory instructions.

use super::address::{Access, Located};
use super::code::Decoded;
use super::counters::Kind;
use super::wave::Wave;
use super::{Core, Fault, require};
use crate::isa::gcn::{Field::*, *};
use crate::sim::memory::access;
use crate::spec::{Space, Trait};
use crate::tables::feature;

const PAGE: u64 = 4096;

impl Wave {
    pub fn scalar_transfer(
        &mut self,
        core: &mut Core,
        decoded @ Decoded { instruction, .. }: &Decoded,
        Access { registers, data, .. }: &Access,
    ) -> Result<(), Fault> {
        let result = decoded.result.unwrap_or_default();
        let is_old = !core.chip.has(feature::GCN3_ENCODING);
        let [_, base, register] = *registers;
        let register = register.map_or(0, |register| {
            self.scalar(instruction, register, 32) << if register.code == LITERAL { 2 } else { 0 }
        });
        let number = if instruction[IsImmediate] == 0 {
            0
        } else {
            i64::from(instruction[Offset] as i32) << if is_old { 2 } else { 0 }
        };
        let (first_sgpr, offset) = (base.unwrap_or_default().code, register as i64 + number);
        let (base, size) = match (self.pair(first_sgpr), instruction.row().is(Trait::TakesResource)) {
            (start, true) => {
                let records = u64::from(self.sgprs[usize::from(first_sgpr) + 2]);
                (start & 0xffff_ffff_ffff, records * (start >> 48 & 0x3fff).max(1))
            }
            (address, false) => (address, u64::MAX),
        };
        require(offset >= 0, "scalar-offset", "the offsets of a scalar load may not add up to less than 0")?;
        require(
            (base | offset as u64).is_multiple_of(4),
            "alignment",
            "a scalar load drops the low bits of its base and of its offset",
        )?;
        let (first, bytes) = (base.wrapping_add(offset as u64), 4 * u64::from(result.dwords));
        let room = size.saturating_sub(offset as u64);
        if let Some(data) = data.first() {
            let data = data.registers().rfold(0, |all, sgpr| all << 32 | u128::from(self.sgprs[sgpr]));
            let old =
                self.scalar_update(core, decoded, Located { space: Space::Global, address: first, room }, data)?;
            result.registers().zip(0..).for_each(|(sgpr, dword)| self.sgprs[sgpr] = (old >> (32 * dword)) as u32);
            self.counters.issue(Kind::Scalar, result);
            return Ok(());
        }
        core.insist(
            !core.chip.has(feature::XNACK)
                || first % PAGE + bytes <= PAGE
                || !decoded.reads.iter().any(|read| read.overlaps(result)),
            "xnack-own-address",
            "it crosses a page, so it may be replayed after a part of it has overwritten its address",
        )?;
        let is_plain = core.conditions.takes_shortcuts
            && bytes <= room
            && !core.caches.exist()
            && !core.written.meets(first, result.dwords);
        match is_plain.then(|| core.global.span(first, bytes as u32, false)).flatten() {
            Some(bytes) => {
                for (&dword, code) in bytes.as_chunks().0.iter().zip(result.code..) {
                    self.set_scalar(Operand::new(code, 1), u32::from_le_bytes(dword).into());
                }
            }
            None => self.load_each_dword(core, result, first, room)?,
        }
        self.is_vccz_stale |= core.chip.has(feature::VCCZ_BUG);
        self.counters.issue(Kind::Scalar, result);
        Ok(())
    }

    fn load_each_dword(&mut self, core: &mut Core, result: Operand, first: u64, room: u64) -> Result<(), Fault> {
        for dword in 0..result.dwords {
            let address = first.wrapping_add(4 * u64::from(dword));
            if 4 * u64::from(dword) >= room {
                self.set_scalar(Operand::new(result.code + dword, 1), 0);
                continue;
            }
            let is_stale = core.written.meets(address, 1);
            core.insist(!is_stale, "stale-scalar-load", "the scalar cache does not see what the kernel has stored")?;
            let value = access(core.global.bytes(address, 4, false), Space::Constant, address, 4, None);
            let value = value.map_err(|reason| ("out-of-bounds", reason))?;
            let value = if core.caches.exist() { core.caches.load(core.unit, true, address, 4, value) } else { value };
            self.set_scalar(Operand::new(result.code + dword, 1), value as u64);
        }
        Ok(())
    }
}
