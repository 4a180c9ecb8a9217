//! Lays allocated kernels out as control flow and clauses, and collects them in an object.

use super::bundle::DWORDS_PER_LOCK;
use super::*;
use crate::abi::RETURN_BUFFER;
use crate::error::Result;
use crate::ir::{BlockId, Flags, Key, Module, Place};
use crate::isa::r600::*;
use crate::object::r600::{CODE_ALIGN, Kernel, Object, Resources};
use crate::spec::{Generation, OpCode, Space, Trait, Unit};
use crate::tables::{feature, generic};

/// With `checks`, each program must pass the rules of the hardware.
pub fn emit(module: &Module, chip: &'static Chip, checks: bool) -> Result<Object> {
    let tables = module.globals.iter().find(|global| global.space == Space::Table);
    let mut object =
        Object { chip, text: tables.map_or(Vec::new(), |tables| tables.data.clone()), kernels: Vec::new() };
    for f in &module.functions {
        let (program, resources) = emit_kernel(f, chip)?;
        let code = program.encode(chip);
        if checks {
            let decoded = Program::decode(&code, chip).map_err(|reason| f.loc.error(format!("encoding: {reason}")))?;
            check(&decoded, resources, chip)
                .first()
                .map_or(Ok(()), |violation| f.loc.fail(format!("bundling: {violation}")))?;
        }
        let start = object.text.len().next_multiple_of(CODE_ALIGN);
        object.text.resize(start, 0);
        object.text.extend(code);
        object.kernels.push(Kernel { name: f.name.to_owned(), code: start..object.text.len(), resources });
    }
    Ok(object)
}

fn emit_kernel(f: &Function, chip: &Chip) -> Result<(Program, Resources)> {
    let attr = |key: Key| f.attrs.get(key).unwrap_or(0);
    let resources = Resources {
        // The launch writes T0 and T1.
        registers: attr(Key::IndexedDwords).max(2),
        lds_dwords: attr(Key::LocalBytes).div_ceil(4),
        scratch_dwords: attr(Key::ScratchDwords).saturating_mul(4),
        ..Resources::default()
    };
    let mut emitter = Emitter { f, chip, cf: Vec::new(), resources, loops: 0, pushes: 0, jumps: Vec::new() };
    emitter.block(f.entry(), true);
    let Emitter { mut cf, resources, .. } = emitter;
    if resources.stack_size > 255 {
        return f.loc.fail("control flow nests too deep for the hardware's stack of 255 rows");
    }
    match cf.last_mut() {
        _ if chip.generation >= Generation::Cayman => cf.push(flow(r600::CF_END, 0, 0)),
        Some(Cf::Write(last)) => last.end_of_program = true,
        _ => cf.push(Cf::Flow(Flow { op: r600::CF_NOP, end_of_program: true, barrier: true, ..Flow::default() })),
    }
    let mut program = Program { cf };
    program.lay_out();
    Ok((program, resources))
}

fn flow(op: OpCode, address: usize, pop_count: u8) -> Cf {
    Cf::Flow(Flow { op, address: address as u32, pop_count, barrier: true, ..Flow::default() })
}

struct Emitter<'e, 'a> {
    f: &'e Function<'a>,
    chip: &'e Chip,
    cf: Vec<Cf>,
    resources: Resources,
    loops: u32,
    pushes: u32,
    /// The breaks and continues of the open loops, which point at a LOOP_END that is still to come.
    jumps: Vec<usize>,
}

impl Emitter<'_, '_> {
    fn push(&mut self, cf: Cf) -> usize {
        self.cf.push(cf);
        self.cf.len() - 1
    }

    fn aim(&mut self, at: usize, target: usize, pop_count: u8) {
        self.cf[at] = flow(self.cf[at].op(), target, pop_count);
    }

    /// In a loop's own block, a `continue` only falls into LOOP_END.
    fn block(&mut self, block: BlockId, is_loop_body: bool) {
        let f = self.f;
        for op in f.blocks[block].ops.iter().map(|&op| &f.ops[op]) {
            let cf = match op.code {
                r600::ALU_CLAUSE => Cf::Alu(self.alu_clause(op.blocks[0])),
                r600::FETCH_CLAUSE => {
                    let fetches = f.blocks[op.blocks[0]].ops.iter().map(|&op| self.fetch(&f.ops[op])).collect();
                    Cf::Flow(Flow { op: r600::TEX, barrier: true, fetches, ..Flow::default() })
                }
                r600::WAIT_ACK => flow(op.code, 0, 0),
                generic::BREAK | generic::CONTINUE if op.code == generic::BREAK || !is_loop_body => {
                    self.jumps.push(self.cf.len());
                    flow(if op.code == generic::BREAK { r600::LOOP_BREAK } else { r600::LOOP_CONTINUE }, 0, 0)
                }
                generic::IF => self.conditional(op),
                generic::LOOP => self.repeat(op),
                _ if engine(op) == Engine::ControlFlow => Cf::Write(self.write(op)),
                _ => continue,
            };
            self.cf.push(cf);
        }
    }

    /// Mesa's count, or LLVM's where that is larger: it has one more element inside loops.
    fn note_stack(&mut self) {
        let extra = u32::from(self.loops > 0 && self.pushes > 0 && self.chip.generation < Generation::Cayman);
        self.resources.stack_size =
            self.resources.stack_size.max((stack_elements(self.chip, self.loops, self.pushes) + extra).div_ceil(4));
    }

    /// Returns the instruction that ends it, as `repeat` does.
    fn conditional(&mut self, op: &Op) -> Cf {
        self.pushes += 1;
        self.note_stack();
        // LLVM avoids ALU_PUSH_BEFORE from the first row's end on, and Mesa at the end of each.
        let is_past_first_row = self.chip.has(feature::PUSH_BUG) && self.pushes + 2 >= self.chip.stack_row.into();
        let compare = self.cf.len().saturating_sub(1);
        if is_past_first_row || hits_push_bug(self.chip, self.loops, self.pushes) {
            self.cf.insert(compare, flow(r600::PUSH, compare + 1, 0));
        } else if let Some(Cf::Alu(clause)) = self.cf.last_mut() {
            clause.op = r600::ALU_PUSH_BEFORE;
        }
        let mut last_jump = self.push(flow(r600::JUMP, 0, 0));
        self.block(op.blocks[0], false);
        let otherwise = &self.f.blocks[op.blocks[1]].ops;
        if otherwise.iter().any(|&op| self.f.ops[op].code != generic::YIELD) {
            let at = self.push(flow(r600::ELSE, 0, 0));
            self.aim(std::mem::replace(&mut last_jump, at), at, 0);
            self.block(op.blocks[1], false);
        }
        self.pushes -= 1;
        let end = match self.cf.pop_if(|last| last.op() == r600::ALU) {
            Some(Cf::Alu(clause)) => Cf::Alu(AluClause { op: r600::ALU_POP_AFTER, ..clause }),
            _ => flow(r600::POP, self.cf.len() + 1, 1),
        };
        self.aim(last_jump, self.cf.len() + 1, 1);
        end
    }

    fn repeat(&mut self, op: &Op) -> Cf {
        let (start, outer_jumps) = (self.push(flow(r600::LOOP_START_DX10, 0, 0)), self.jumps.len());
        self.loops += 1;
        self.note_stack();
        self.block(op.blocks[0], true);
        self.loops -= 1;
        let end = self.cf.len();
        self.jumps.split_off(outer_jumps).into_iter().for_each(|jump| self.aim(jump, end, 0));
        self.aim(start, end + 1, 0);
        flow(r600::LOOP_END, start + 1, 0)
    }

    /// A value's register and channel.
    fn place(&mut self, value: Value) -> (u8, u8) {
        let Place { register, channel, .. } = self.f.values[value].place;
        if let Some(register) = register.filter(|&register| register < FIRST_TEMPORARY) {
            self.resources.registers = self.resources.registers.max(u32::from(register) + 1);
        }
        (register.unwrap_or(0), channel.unwrap_or(0))
    }

    fn alu_clause(&mut self, block: BlockId) -> AluClause {
        let f = self.f;
        let mut clause = AluClause {
            op: r600::ALU,
            barrier: true,
            groups: Vec::with_capacity(f.blocks[block].ops.len()),
            ..AluClause::default()
        };
        let mut previous = [None; 5];
        for bundle in f.blocks[block].ops.iter().map(|&op| &f.ops[op]) {
            let (mut group, mut results) = (Group::default(), [None; 5]);
            for op in f.blocks[bundle.blocks[0]].ops.iter().map(|&op| &f.ops[op]) {
                let slot = op.attrs.get(Key::Slot).unwrap_or(0) as usize;
                let mut alu = self.alu(op, slot);
                for (index, &value) in alu_sources(op).iter().enumerate() {
                    let (neg, abs) = (op.flags.intersects(Flags::neg(index)), op.flags.intersects(Flags::abs(index)));
                    let (select, channel) = self.source(value, &previous, &mut group, &mut clause.locks);
                    alu.sources[index] = Source { select, channel, relative: false, neg, abs };
                }
                results[slot] = op.results.iter().next().filter(|&result| is_in_register(f, result));
                let copies = match op.code.row().unit[self.chip.generation.column()] {
                    Unit::ThreeSlots => 0..alu.channel.max(2) + 1,
                    Unit::FourSlots => 0..4,
                    _ => alu.channel..alu.channel + 1,
                };
                group.ops.extend(copies.map(|channel| Alu {
                    channel,
                    writes: alu.writes && channel == alu.channel,
                    ..alu
                }));
            }
            group.literals.resize(group.literals.len().next_multiple_of(2), 0);
            clause.groups.push(group);
            previous = results;
        }
        clause
    }

    /// All of an instruction but its ordinary sources.
    fn alu(&mut self, op: &Op, slot: usize) -> Alu {
        let (row, result) = (op.code.row(), op.results.iter().next());
        let (register, channel) = result.map_or((0, 0), |result| self.place(result));
        let sets_predicate = row.storage == Storage::Predicate;
        let mut alu = Alu {
            op: op.code,
            register,
            channel: if slot == TRANS { channel } else { slot as u8 },
            writes: result.is_some_and(|result| self.f.values[result].place.register.is_some()),
            clamp: op.flags.contains(Flags::CLAMP),
            swizzle: op.attrs.get(Key::Swizzle).unwrap_or(0) as u8,
            updates_mask: sets_predicate,
            updates_predicate: sets_predicate,
            ..Alu::default()
        };
        self.resources.dx10_clamp |= alu.clamp;
        self.resources.kills |= row.form == Form::Alu && row.has_effect() && op.code != r600::GROUP_BARRIER;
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

    fn source(
        &mut self,
        value: Value,
        previous: &[Option<Value>; 5],
        group: &mut Group,
        locks: &mut [Lock; 2],
    ) -> (u16, u8) {
        match (location(self.f, value), previous.iter().position(|&result| result == Some(value))) {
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
                group.literals.resize(group.literals.len().max(index + 1), bits);
                (select::LITERAL, index as u8)
            }
            (Location::Kcache(dword), _) => {
                let (first_line, within) = ((dword / DWORDS_PER_LOCK * 2) as u8, dword % DWORDS_PER_LOCK);
                let set = locks.iter().position(|lock| lock.lines == 0 || lock.first_line == first_line).unwrap_or(0);
                locks[set] = Lock {
                    buffer: 0,
                    first_line,
                    lines: locks[set].lines.max(1 + (2 * within / DWORDS_PER_LOCK) as u8),
                };
                (select::KCACHE + 32 * set as u16 + (within / 4) as u16, (dword % 4) as u8)
            }
        }
    }

    fn last_scratch_element(&self) -> u16 {
        (self.resources.scratch_dwords / 4).clamp(1, MAX_SCRATCH_ARRAY) as u16 - 1
    }

    fn fetch(&mut self, op: &Op) -> Fetch {
        let (source, source_channel) = register_address(op).map_or((0, 0), |index| self.place(op.operands[index]));
        let mut fetch =
            Fetch { op: op.code, source, source_channel, selects: [MASKED; 4], number_format: 1, ..Fetch::default() };
        for (result, dword) in op.results.iter().zip(0..) {
            let (register, channel) = self.place(result);
            (fetch.register, fetch.selects[channel as usize]) = (register, dword);
        }
        let immediate = |index: usize| self.f.immediate(op.operands[index]);
        let vertex_fetch =
            Fetch { fetch_type: 2, mega_fetch: true, mega_fetch_count: 4 * op.results.len() as u8, ..fetch };
        match op.code {
            r600::READ_SCRATCH | r600::READ_SCRATCH_AT => {
                let offset = if op.code == r600::READ_SCRATCH_AT { immediate(0) as u16 } else { 0 };
                Fetch { offset, element_size: 3, uncached: true, array_size: self.last_scratch_element(), ..fetch }
            }
            r600::VTX_READ_RETURN => Fetch {
                op: r600::VTX_READ_32,
                buffer: RETURN_BUFFER,
                no_zero_clamp: true,
                mega_fetch_count: 15,
                ..vertex_fetch
            },
            _ => Fetch { buffer: immediate(0) as u8, offset: immediate(2) as u16, ..vertex_fetch },
        }
    }

    fn write(&mut self, op: &Op) -> Write {
        let (row, is_acknowledged) = (op.code.row(), op.flags.contains(Flags::ACK));
        let data: Vec<(Value, u8)> = data_operands(op, self.chip).collect();
        let write = Write {
            kind: r600::MEM_RAT_CACHELESS,
            op: op.code,
            indexed: register_address(op).is_some(),
            acknowledged: is_acknowledged,
            mark: is_acknowledged,
            data: data
                .iter()
                .find(|&&(value, _)| is_in_register(self.f, value))
                .map_or(0, |&(value, _)| self.place(value).0),
            index: register_address(op).map_or(0, |index| self.place(op.operands[index]).0),
            channel_mask: data.iter().fold(0, |mask, (_, channel)| mask | 1 << channel),
            barrier: true,
            ..Write::default()
        };
        match (op.code, row.is(Trait::Reads)) {
            (r600::WRITE_SCRATCH, _) => {
                Write { kind: r600::MEM_SCRATCH, element_size: 3, array_size: self.last_scratch_element(), ..write }
            }
            (r600::WRITE_SCRATCH_AT, _) => Write {
                kind: r600::MEM_SCRATCH,
                element_size: 3,
                base: self.f.immediate(op.operands[0]) as u16,
                ..write
            },
            (_, true) => Write { kind: r600::MEM_RAT, channel_mask: 0b1111, ..write },
            _ => write,
        }
    }
}
