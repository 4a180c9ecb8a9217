//! ALU clauses.

use super::*;

/// By slot: the results of the group before.
type Forwarded = [Value; 5];
const NO_VALUE: Value = Value(u32::MAX);
const NONE_FORWARDED: Forwarded = [NO_VALUE; 5];

impl Emitter<'_, '_> {
    pub(super) fn alu_clause(&mut self, block: BlockId) -> AluClause {
        let f = self.f;
        let mut clause = AluClause {
            op: r600::ALU,
            barrier: true,
            groups: Vec::with_capacity(f.blocks[block].ops.len()),
            ..AluClause::default()
        };
        let mut previous = NONE_FORWARDED;
        for bundle in f.blocks[block].ops.iter().map(|&op| &f.ops[op]) {
            let (group, mut results) = (clause.groups.push_mut(Group::default()), NONE_FORWARDED);
            for op in f.blocks[bundle.blocks[0]].ops.iter().map(|&op| &f.ops[op]) {
                let slot = op.attrs.get(Key::Slot).unwrap_or(0) as usize;
                if op.code.row().form == Form::Slots {
                    if is_double(op.code) {
                        self.resources.double_denormals = !f.attrs.has(Key::CloverScratch);
                        self.slots(op, &NONE_FORWARDED, group, &mut clause.locks);
                        continue;
                    }
                    self.slots(op, &previous, group, &mut clause.locks);
                    // A sum is forwarded from x, wherever it is written.
                    let first = first_result_channel(f, op, self.chip).unwrap_or(0).into();
                    results[first..].iter_mut().zip(op.results.iter()).for_each(|(slot, result)| *slot = result);
                    continue;
                }
                let mut alu = self.alu(op, slot);
                for (index, &value) in alu_sources(op).iter().enumerate() {
                    let (neg, abs) = (op.flags.intersects(Flags::neg(index)), op.flags.intersects(Flags::abs(index)));
                    let (select, channel) = self.source(value, &previous, group, &mut clause.locks);
                    alu.sources[index] = Source { select, channel, relative: false, neg, abs };
                }
                results[slot] =
                    op.results.iter().next().filter(|&result| is_in_register(f, result)).unwrap_or(NO_VALUE);
                let copies = match op.code.row().unit[self.chip.generation] {
                    Unit::ThreeSlots => 0..alu.channel.max(2) + 1,
                    Unit::FourSlots => 0..4,
                    _ => {
                        self.add(group, alu, op);
                        continue;
                    }
                };
                for channel in copies {
                    self.add(group, Alu { channel, writes: alu.writes && channel == alu.channel, ..alu }, op);
                }
            }
            if group.literals.len() % 2 == 1 {
                group.literals.push(0);
            }
            previous = results;
        }
        clause
    }

    fn slots(&mut self, op: &Op, previous: &Forwarded, group: &mut Group, locks: &mut [Lock; 2]) {
        let (f, row) = (self.f, op.code.row());
        for (operands, channel) in row.slot_operands(self.chip.generation).zip(0..) {
            let is_here = |result: &Value| f.values[*result].place.channel == Some(channel);
            let written = op.results.iter().find(is_here).filter(|&result| f.values[result].place.register.is_some());
            let mut alu = Alu {
                op: row.instruction,
                register: written.map_or(0, |result| self.place(result).0),
                channel,
                writes: written.is_some(),
                clamp: op.flags.contains(Flags::CLAMP),
                swizzle: fixed_swizzle(row.instruction),
                ..Alu::default()
            };
            for (source, index) in alu.sources.iter_mut().zip(operands) {
                source.relative = op.code == r600::CONSTANT_ROW;
                (source.select, source.channel) = match row.operands[index].immediate {
                    true if source.relative => (constant_register(f.immediate(op.operands[index]) / 4), channel),
                    true => (select::PARAMETER + f.immediate(op.operands[index]) as u16 / 4 % 32, channel),
                    false => self.source(op.operands[index], previous, group, locks),
                };
            }
            self.resources.dx10_clamp |= alu.clamp;
            self.add(group, alu, op);
        }
    }

    #[inline]
    fn add(&mut self, group: &mut Group, alu: Alu, op: &Op) {
        group.ops.push(alu);
        if let Some(sources) = &mut self.sources {
            sources.alus.push(op.loc);
        }
    }

    /// All of an instruction but its ordinary sources.
    fn alu(&mut self, op: &Op, slot: usize) -> Alu {
        let (row, result) = (op.code.row(), op.results.iter().next());
        let (register, channel) = result.map_or((0, 0), |result| self.place(result));
        let sets_predicate = row.storage == Storage::Predicate;
        let mut alu = Alu {
            register,
            channel: if slot == TRANS { channel } else { slot as u8 },
            writes: result.is_some_and(|result| self.f.values[result].place.register.is_some()),
            clamp: op.flags.contains(Flags::CLAMP),
            swizzle: op.attrs.get(Key::Swizzle).unwrap_or(0) as u8,
            updates_mask: sets_predicate,
            updates_predicate: sets_predicate,
            ..Alu::new(op.code)
        };
        self.resources.dx10_clamp |= alu.clamp;
        self.resources.kills |= row.form == Form::Alu && row.has_effect() && op.code != r600::GROUP_BARRIER;
        if op.code == r600::INTERP_LOAD_P0 {
            let select = select::PARAMETER + self.f.immediate(op.operands[0]) as u16 / 4 % 32;
            alu.sources[0] = Source { select, channel: alu.channel, ..Source::default() };
        }
        if let r600::INDEXED_READ | r600::INDEXED_WRITE = op.code {
            let (base, relative) =
                (self.f.immediate(op.operands[1]) as u8, self.f.as_constant(op.operands[0]).is_none());
            alu.op = r600::MOV;
            match result {
                Some(_) => {
                    alu.sources[0] =
                        Source { select: base.into(), channel: INDEXED_CHANNEL, relative, ..Source::default() }
                }
                None => (alu.register, alu.relative, alu.writes) = (base, relative, true),
            }
        }
        alu
    }

    #[inline(always)]
    fn source(&mut self, value: Value, previous: &Forwarded, group: &mut Group, locks: &mut [Lock; 2]) -> (u16, u8) {
        match (location(self.f, value), previous.iter().position(|&result| result == value)) {
            (_, Some(TRANS)) => (select::PREVIOUS_SCALAR, 0),
            (_, Some(slot)) => (select::PREVIOUS_VECTOR, slot as u8),
            (Location::Register, _) => {
                let (register, channel) = self.place(value);
                (register.into(), channel)
            }
            (Location::Selector(select), _) => (select, 0),
            (Location::Undefined, _) => (select::INLINE[0].0, 0),
            (Location::Special(_), _) => (select::LDS_QUEUE_POP, 0),
            (Location::Literal(bits), _) => {
                let index = group.literals.iter().position(|&other| other == bits).unwrap_or(group.literals.len());
                if index == group.literals.len() {
                    group.literals.push(bits);
                }
                (select::LITERAL, index as u8)
            }
            (Location::Kcache(dword), _) if self.resources.uniform_registers => {
                (constant_register(dword), (dword % 4) as u8)
            }
            (Location::Kcache(dword), _) => {
                let (buffer, dword) = ((4 * dword / UNIFORM_BUFFER_BYTES) as u8, dword % (UNIFORM_BUFFER_BYTES / 4));
                let (first_line, within) = ((dword / DWORDS_PER_LOCK * 2) as u8, dword % DWORDS_PER_LOCK);
                let set = locks
                    .iter()
                    .position(|lock| lock.lines == 0 || (lock.buffer, lock.first_line) == (buffer, first_line))
                    .unwrap_or(0);
                locks[set] =
                    Lock { buffer, first_line, lines: locks[set].lines.max(1 + (2 * within / DWORDS_PER_LOCK) as u8) };
                (select::KCACHE + 32 * set as u16 + (within / 4) as u16, (dword % 4) as u8)
            }
        }
    }
}

fn constant_register(dword: u32) -> u16 {
    select::CONSTANT_FILE + (dword / 4 % UNIFORM_REGISTERS) as u16
}
