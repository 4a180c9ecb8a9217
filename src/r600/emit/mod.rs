//! Lays allocated kernels out as control flow and clauses, and collects them in an object.

mod alu;
mod predication;
mod sources;
mod transfers;

use super::bundle::DWORDS_PER_LOCK;
use super::channel_constraints::*;
use super::*;
use crate::abi::RETURN_BUFFER;
use crate::abi::shader::{TABLE_RESOURCE, UNIFORM_BUFFER_BYTES, UNIFORM_REGISTERS, first_resources, units_of};
use crate::error::Result;
use crate::ir::{BlockId, Flags, Key, Module, Place, ShaderStage};
use crate::isa::r600::*;
use crate::object::r600::Object;
use crate::spec::{Generation, OpCode, Space, Unit};
use crate::tables::{feature, generic};
use sources::Sources;

const MAX_POPS: u8 = 7;

/// With `checks`, each program must pass the rules of the hardware.
pub fn emit(module: &Module, chip: &'static Chip, checks: bool, has_lines: bool) -> Result<Object> {
    let tables = module.globals.iter().find(|global| global.space == Space::Table);
    let mut object = Object::new(chip, tables.map_or(Vec::new(), |tables| tables.data.clone()));
    for f in &module.functions {
        let (program, resources, sources) = emit_kernel(f, chip, has_lines.then(Sources::default))?;
        let locs = sources.map(|sources| sources.by_offset(&program));
        let code = program.encode(chip);
        if checks {
            let decoded = Program::decode(&code, chip).map_err(|reason| f.loc.error(format!("encoding: {reason}")))?;
            check(&decoded, resources, chip)
                .first()
                .map_or(Ok(()), |violation| f.loc.fail(format!("bundling: {violation}")))?;
        }
        let start = object.add(f.name.to_owned(), &code, resources);
        locs.into_iter().for_each(|locs| object.lines.add_kernel(start, f.loc, locs));
    }
    Ok(object)
}

fn emit_kernel(f: &Function, chip: &Chip, sources: Option<Sources>) -> Result<(Program, Resources, Option<Sources>)> {
    if f.frame.scratch_dwords > 0 && chip.has(feature::GX2) {
        return f.loc.fail("this needs scratch memory for its arrays or its values, and GX2 sets up none");
    }
    let linkage = Linkage::of(f);
    let fetches_vertices = f.shader_stage() == Some(ShaderStage::Vertex);
    let resources = Resources {
        // A kernel's launch writes T0 and T1.
        registers: f.frame.indexed_dwords.max(linkage.map_or(2, |linkage| linkage.preloaded_registers(chip).max(1))),
        stack_size: fetches_vertices.into(),
        linkage,
        lds_dwords: f.frame.local_bytes.div_ceil(4),
        // An element of the ring has four dwords.
        scratch_dwords: f.frame.scratch_dwords.saturating_mul(if f.attrs.has(Key::CloverScratch) { 1 } else { 4 }),
        uniform_registers: f.attrs.has(Key::UniformRegisters),
        ..Resources::default()
    };
    let (cf, jumps, landings) = Default::default();
    let mut emitter = Emitter { f, chip, cf, resources, loops: 0, pushes: 0, jumps, landings, sources };
    emitter.cf.extend(fetches_vertices.then(|| flow(r600::CALL_FS, 0, 0)));
    emitter.block(f.entry(), true);
    let Emitter { mut cf, resources, sources, .. } = emitter;
    let mut kinds_done = [false; 4];
    for cf in cf.iter_mut().rev() {
        if let Cf::Export(export) = cf
            && !std::mem::replace(&mut kinds_done[usize::from(export.kind)], true)
        {
            export.op = r600::EXPORT_DONE;
        }
    }
    if resources.stack_size > 255 {
        return f.loc.fail("control flow nests too deep for the hardware's stack of 255 rows");
    }
    match cf.last_mut() {
        _ if chip.generation >= Generation::CAYMAN => cf.push(flow(r600::CF_END, 0, 0)),
        Some(Cf::Write(last)) => last.end_of_program = true,
        Some(Cf::Export(last)) => last.end_of_program = true,
        _ => cf.push(Cf::Flow(Flow { op: r600::CF_NOP, end_of_program: true, barrier: true, ..Flow::default() })),
    }
    let mut program = Program { cf };
    program.lay_out();
    Ok((program, resources, sources))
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
    /// The jumps that land past the last pop, from the innermost.
    landings: Vec<usize>,
    /// Only for a line table.
    sources: Option<Sources>,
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
                r600::ALU_CLAUSE => {
                    let clause = self.alu_clause(op.blocks[0]);
                    self.append_clause(clause);
                    continue;
                }
                r600::FETCH_CLAUSE => {
                    self.fetch_clauses(op.blocks[0]);
                    continue;
                }
                r600::EXPORT => Cf::Export(self.export(op)),
                r600::WAIT_ACK => flow(op.code, 0, 0),
                generic::BREAK | generic::CONTINUE if op.code == generic::BREAK || !is_loop_body => {
                    self.jumps.push(self.cf.len());
                    flow(if op.code == generic::BREAK { r600::LOOP_BREAK } else { r600::LOOP_CONTINUE }, 0, 0)
                }
                generic::IF if self.predicate(op) => continue,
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
        let extra = u32::from(self.loops > 0 && self.pushes > 0 && self.chip.generation < Generation::CAYMAN);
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
        // An inner `if` that ends here too pops for both, and so do the jumps that land past it.
        let (end, joins) = match self.cf.pop_if(|last| matches!(last.op(), r600::ALU | r600::ALU_POP_AFTER | r600::POP))
        {
            Some(Cf::Alu(clause)) if clause.op == r600::ALU => {
                (Cf::Alu(AluClause { op: r600::ALU_POP_AFTER, ..clause }), false)
            }
            Some(Cf::Alu(clause)) => (Cf::Alu(AluClause { op: r600::ALU_POP2_AFTER, ..clause }), true),
            Some(Cf::Flow(pop)) if pop.pop_count < MAX_POPS => {
                (Cf::Flow(Flow { pop_count: pop.pop_count + 1, ..pop }), true)
            }
            other => {
                self.cf.extend(other);
                (flow(r600::POP, self.cf.len() + 1, 1), false)
            }
        };
        self.landings.retain(|_| joins);
        self.landings.push(last_jump);
        for (jump, pops) in self.landings.clone().into_iter().rev().zip(1..) {
            self.aim(jump, self.cf.len() + 1, pops);
        }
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
    #[inline]
    fn place(&mut self, value: Value) -> (u8, u8) {
        let Place { register, channel, .. } = self.f.values[value].place;
        if let Some(register) = register.filter(|&register| register < FIRST_TEMPORARY) {
            self.resources.registers = self.resources.registers.max(u32::from(register) + 1);
        }
        (register.unwrap_or(0), channel.unwrap_or(0))
    }
}
