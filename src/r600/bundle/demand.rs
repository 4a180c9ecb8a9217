//! What each op asks of the group that takes it.

use super::Bundler;
use super::group::Demand;
use super::ports::{Read, Reserved};
use crate::ir::*;
use crate::isa::r600::fixed_swizzle;
use crate::r600::*;
use crate::spec::Unit;
use crate::tables::feature;

const USES_LDS: u8 = 1;
const USES_ADDRESS_REGISTER: u8 = 2;
const USES_PREDICATE: u8 = 4;
/// Two followers might not fit in one group.
const LEADS: u8 = 8;

impl Bundler<'_, '_> {
    #[inline(always)]
    fn read(&self, source: Value, demand: &mut Demand) -> Read {
        let f = &*self.b.f;
        match location(f, source) {
            Location::Register
                if self.forwarded_in[source] == self.groups && is_forwarded(f, source, &f.ops[demand.op]) =>
            {
                Read::Forwarded
            }
            Location::Register => {
                Read::Register(self.cells.find(source).0 + 1, f.values[source].place.channel.unwrap_or(0))
            }
            Location::Special(_) => Read::Queue,
            Location::Literal(bits) => demand.literals.insert(bits).map_or(Read::Nothing, |()| Read::Constant),
            Location::Kcache(dword) => demand.kcache_dwords.insert(dword).map_or(Read::Nothing, |()| Read::Constant),
            Location::Selector(_) | Location::Undefined => Read::Constant,
        }
    }

    /// The errata of the first chips: a relative write, and the MOVA before a relative read, need an empty group.
    #[inline]
    pub(super) fn needs_pause_after(&self, op: &Op) -> bool {
        let is_relative_write = op.code == r600::INDEXED_WRITE && self.b.f.as_constant(op.operands[0]).is_none();
        op.code == r600::MOVA_GPR_INT || is_relative_write && self.target.chip.has(feature::RELATIVE_WRITE_BUG)
    }

    pub(super) fn demand(&self, id: OpId) -> Demand {
        let (f, op) = (&*self.b.f, &self.b.f.ops[id]);
        let (row, (reads, literals, kcache_dwords)) = (op.code.row(), Default::default());
        let channel = op.results.iter().next().and_then(|result| self.cells.channel(result));
        let mut demand = Demand {
            op: id,
            unit: row.unit[self.target.chip.generation],
            channel,
            reads,
            together: 0,
            reads_row: false,
            reserved: None,
            literals,
            kcache_dwords,
            exclusive: 0,
        };
        if row.form == Form::Slots {
            self.demand_slots(op, &mut demand);
            return demand;
        }
        for (index, &source) in alu_sources(op).iter().enumerate() {
            demand.reads[index] = self.read(source, &mut demand);
        }
        if demand.reads[0] == Read::Queue || row.form == Form::Lds {
            demand.exclusive = USES_LDS;
        } else if row.storage == Storage::Predicate || row.form == Form::Alu && row.has_effect() {
            demand.exclusive = USES_PREDICATE;
        }
        match op.code {
            r600::MOVA_INT | r600::MOVA_GPR_INT => demand.exclusive = USES_ADDRESS_REGISTER,
            r600::INDEXED_READ => demand.reads[0] = Read::Register(u32::MAX - id.0, INDEXED_CHANNEL),
            r600::INDEXED_WRITE => demand.channel = Some(INDEXED_CHANNEL),
            _ => {}
        }
        if row.form == Form::Abstract && f.as_constant(op.operands[0]).is_none() {
            demand.exclusive = USES_ADDRESS_REGISTER;
        }
        // The NOP after it could not follow the clause's last group.
        if self.needs_pause_after(op) {
            demand.exclusive |= USES_PREDICATE;
        }
        if matches!(row.storage, Storage::LdsQueue | Storage::AddressRegister) {
            demand.exclusive |= LEADS;
        }
        if row.form == Form::Abstract || demand.reads[0] == Read::Queue {
            demand.unit = Unit::Vector;
        }
        demand
    }

    /// For an op that fills several.
    fn demand_slots(&self, op: &Op, demand: &mut Demand) {
        let (row, generation) = (op.code.row(), self.target.chip.generation);
        demand.unit = Unit::Together;
        demand.channel = demand.channel.filter(|_| op.results.len() == 1);
        demand.together = (1 << row.slot_operands(generation).count()) - 1;
        if op.code == r600::CONSTANT_ROW {
            demand.exclusive = USES_ADDRESS_REGISTER;
            demand.reads_row = true;
            return;
        }
        let mut reserved = Box::<Reserved>::default();
        for operands in row.slot_operands(generation) {
            let mut reads = [Read::Nothing; 3];
            for (read, at) in reads.iter_mut().zip(operands).filter(|(_, at)| !row.operands[*at].immediate) {
                *read = self.read(op.operands[at], demand);
            }
            reserved.add(&reads, fixed_swizzle(row.instruction));
        }
        demand.reserved = Some(reserved);
    }
}
