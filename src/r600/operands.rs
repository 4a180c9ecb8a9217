//! Makes every operand one that its instruction can take.
//!
//! Modifiers fold into float operands. A value in the LDS queue, in AR or in the predicate gets its reader right
//! beside its writer, and the later passes keep them so.

use super::bundle::Few;
use super::*;
use crate::abi::shader::{MAX_UNIFORM_BUFFERS, UNIFORM_BUFFER_BYTES};
use crate::error::Result;
use crate::ir::*;
use crate::spec::{Class, OpCode, Unit};
use crate::tables::{feature, generic};
use crate::transform::dce;
use hashbrown::HashMap;
use smallvec::SmallVec;

const SIGN: u32 = 0x8000_0000;
const CONSTANT_BYTES: u32 = MAX_UNIFORM_BUFFERS * UNIFORM_BUFFER_BYTES;

type Whole = (OpCode, SmallVec<[Value; 6]>);

pub fn fold_operands(f: &mut Function, chip: &Chip) -> Result<()> {
    let (entry, uses) = (f.entry(), f.use_counts());
    let mut folder = Folder {
        b: Builder::new(f, entry),
        chip,
        uses,
        wholes: HashMap::new(),
        in_scope: Vec::new(),
        renamed: Substitution::default(),
        sources: HashMap::new(),
        prologue: Vec::new(),
    };
    folder.block(entry)?;
    folder.b.f.blocks[entry].ops.splice(0..0, folder.prologue);
    dce(f);
    Ok(())
}

struct Folder<'f, 'a> {
    b: Builder<'f, 'a>,
    chip: &'f Chip,
    uses: Table<Value, u32>,
    /// The ops with several results that are in scope, by their operands.
    wholes: HashMap<Whole, OpId>,
    /// Their keys, those of the innermost region last.
    in_scope: Vec<Whole>,
    renamed: Substitution,
    /// Each source once, at the start of the kernel.
    sources: HashMap<(OpCode, SmallVec<[u32; 2]>), Value>,
    prologue: Vec<OpId>,
}

impl Folder<'_, '_> {
    fn block(&mut self, block: BlockId) -> Result<()> {
        let outer = self.in_scope.len();
        for id in self.b.refill(block) {
            self.b.f.map_operands(id, |value| self.renamed.resolve(value));
            let op = self.b.f.ops[id];
            self.b.loc = op.loc;
            match (op.code, op.code.row().form) {
                (code, _) if !code.row().exists_on(self.chip) => {
                    return op.loc.fail(format!("{} has no such instruction as '{}'", self.chip.name, op.name()));
                }
                (code, _) if is_part(code) => self.part(&op),
                (r600::VTX_READ_ROW, _) if self.b.f.attrs.has(Key::UniformRegisters) => self.constant_row(id),
                (_, Form::Slots) => self.slots(id),
                (r600::NEG, _) => self.become_op(id, r600::XOR_INT, SIGN),
                (r600::ABS, _) => self.become_op(id, r600::AND_INT, !SIGN),
                (r600::CLAMP, _) => self.clamp(id),
                (_, Form::Source) => self.hoist_source(&op)?,
                (r600::INDEXED_READ | r600::INDEXED_WRITE, _) => self.indexed(id),
                (generic::IF, _) => self.branch(id)?,
                (_, Form::Alu | Form::Lds) => self.alu(id),
                _ => self.b.append(id),
            }
            if matches!(self.b.f.ops[id].code.row().storage, Storage::LdsQueue | Storage::ReturnBuffer) {
                self.take_result(id);
            }
            op.regions().iter().try_for_each(|&region| self.block(region))?;
            self.b.block = block;
        }
        self.in_scope.drain(outer..).for_each(|whole| _ = self.wholes.remove(&whole));
        Ok(())
    }

    fn become_op(&mut self, id: OpId, code: OpCode, constant: u32) {
        let operands = [self.b.f.ops[id].operands[0], self.b.f.int32(constant)];
        self.b.f.ops[id].code = code;
        self.b.f.set_operands(id, &operands);
        self.alu(id);
    }

    fn source(&mut self, code: OpCode, immediates: SmallVec<[u32; 2]>) -> Value {
        *self.sources.entry((code, immediates)).or_insert_with_key(|(_, immediates)| {
            let operands: Vec<Value> = immediates.iter().map(|&immediate| self.b.f.int32(immediate)).collect();
            self.prologue.push(self.b.f.new_op(code, &operands, &[Type::I32], self.b.loc));
            self.b.f.ops[self.prologue[self.prologue.len() - 1]].result()
        })
    }

    fn hoist_source(&mut self, op: &Op) -> Result<()> {
        let immediates: SmallVec<[u32; 2]> = op.operands.iter().map(|&operand| self.b.f.immediate(operand)).collect();
        let value = match (op.code, &immediates[..]) {
            (r600::LOCAL_SIZE, &[axis @ 0..3]) => self.source(r600::KCACHE, SmallVec::from_elem(24 + 4 * axis, 1)),
            (r600::INPUT, [0..2, 0..3])
            | (r600::PRELOADED, [0..40, 0..4])
            | (r600::KCACHE, [0..CONSTANT_BYTES])
            | (r600::UNDEFINED, []) => self.source(op.code, immediates),
            (r600::HARDWARE, &[selector]) if [select::WAVE_ID, select::ENGINE_ID].contains(&(selector as u16)) => {
                self.source(op.code, immediates)
            }
            _ => return op.loc.fail(format!("the hardware has no such '{}'", op.name())),
        };
        self.renamed.insert(op.result(), value);
        Ok(())
    }

    fn part(&mut self, op: &Op) {
        let (code, operands, index) = match op.operands {
            &[i, j, slot] if op.code == r600::INTERP_PART => {
                let slot = self.b.f.immediate(slot);
                let code = if slot % 4 < 2 { r600::INTERP_XY_SLOTS } else { r600::INTERP_ZW_SLOTS };
                (code, SmallVec::from_slice(&[i, j, self.b.f.int32(slot & !3)]), slot % 2)
            }
            _ => (op.code.row().instruction, op.operands[1..].into(), self.b.f.immediate(op.operands[0])),
        };
        let (key, count) = ((code, operands), code.row().results.len());
        if !self.wholes.contains_key(&key) {
            let ty = if is_double(code) { Type::I32 } else { Type::F32 };
            let whole = self.b.f.new_op(code, &key.1, &[ty; 4][..count], op.loc);
            self.slots(whole);
            self.wholes.insert(key.clone(), whole);
            self.in_scope.push(key.clone());
        }
        self.renamed.insert(op.result(), self.b.f.ops[self.wholes[&key]].results.at(index as usize % count));
    }

    /// With uniforms in registers, an index goes through AR.
    fn constant_row(&mut self, id: OpId) {
        let op = self.b.f.ops[id];
        let address = self.address_register(op.operands[1]);
        self.b.f.ops[id].code = r600::CONSTANT_ROW;
        self.b.f.set_operands(id, &[address, op.operands[2]]);
        self.b.append(id);
    }

    fn address_register(&mut self, index: Value) -> Value {
        let code = if self.chip.has(feature::ADDRESS_BUG) { r600::MOVA_GPR_INT } else { r600::MOVA_INT };
        self.b.value(code, &[index], Type::I32)
    }

    /// A group has four literals and two halves of constants. Any more go through registers.
    fn slots(&mut self, id: OpId) {
        let op = self.b.f.ops[id];
        let (mut operands, mut literals, mut halves) = (op.operands.to_vec(), Few::<4>::default(), Few::<2>::default());
        for (operand, _) in operands.iter_mut().zip(op.code.row().operands.iter()).filter(|(_, port)| !port.immediate) {
            let fits = match location(self.b.f, *operand) {
                Location::Literal(bits) => literals.insert(bits),
                Location::Kcache(dword) => halves.insert(dword / 2),
                _ => Some(()),
            };
            *operand = fits.map_or_else(|| self.b.value(r600::MOV, &[*operand], Type::I32), |()| *operand);
        }
        self.b.f.set_operands(id, &operands);
        self.b.append(id);
    }

    fn clamp(&mut self, id: OpId) {
        let (op, f) = (self.b.f.ops[id], &mut *self.b.f);
        let gives_float = |producer: &Op| {
            engine(producer) == Engine::Alu
                && producer.results.len() == 1
                && producer.code.row().results[0].class == Class::Float
        };
        match f.values[op.operands[0]].definition {
            Definition::Op(producer) if gives_float(&f.ops[producer]) && self.uses.get(op.operands[0]) == Some(&1) => {
                f.ops[producer].flags |= Flags::CLAMP;
                self.uses[op.operands[0]] = self.uses[op.result()];
                self.renamed.insert(op.result(), op.operands[0]);
            }
            _ => {
                f.ops[id].flags |= Flags::CLAMP;
                self.become_op(id, r600::ADD, 0);
            }
        }
    }

    /// A value without the sign changes that led to it, and whether they come to abs and to neg.
    fn without_modifiers(&mut self, mut value: Value, takes_abs: bool) -> (Value, bool, bool) {
        let (mut abs, mut neg) = (false, false);
        while let Some(&Op { code, operands: &[inner, constant], .. }) = self.b.f.defining_op(value) {
            match (code, self.b.f.immediate(constant)) {
                (r600::XOR_INT, SIGN) => neg ^= !abs,
                (r600::AND_INT, mask) if mask == !SIGN && takes_abs => abs = true,
                _ => break,
            }
            value = inner;
        }
        let negated = self.b.f.immediate(value) ^ SIGN;
        match location(self.b.f, value) {
            Location::Literal(_) if !abs && [0.0, 0.5, 1.0].map(f32::to_bits).contains(&negated) => {
                (self.b.f.constant(Type::F32, negated.into()), abs, !neg)
            }
            _ => (value, abs, neg),
        }
    }

    fn alu(&mut self, id: OpId) {
        let op = self.b.f.ops[id];
        // Two integers need nothing, and most ops have no more.
        if op.operands.len() < 3 && op.code.row().operands.iter().all(|port| port.class != Class::Float) {
            return self.b.append(id);
        }
        let (mut operands, mut flags) = (SmallVec::<[Value; 3]>::from(op.operands), op.flags);
        let mut halves = SmallVec::<[u32; 3]>::new();
        for (index, (operand, port)) in operands.iter_mut().zip(op.code.row().operands.iter()).enumerate() {
            if port.class == Class::Float && !flags.intersects(Flags::abs(index) | Flags::neg(index)) {
                let (plain, abs, neg) = self.without_modifiers(*operand, op.operands.len() < 3);
                *operand = plain;
                flags.set(Flags::abs(index), abs);
                flags.set(Flags::neg(index), neg);
            }
            // A group reads two halves of constants at most.
            if let Location::Kcache(dword) = location(self.b.f, *operand)
                && !halves.contains(&(dword / 2))
            {
                halves.push(dword / 2);
                *operand = if halves.len() > 2 { self.b.value(r600::MOV, &[*operand], Type::I32) } else { *operand };
            }
        }
        // Slot t reads two constants at most.
        if let [_, _, third] = operands[..]
            && op.code.row().unit[self.chip.generation] == Unit::Trans
            && !operands.iter().any(|&operand| is_in_register(self.b.f, operand))
        {
            operands[2] = self.b.value(r600::MOV, &[third], Type::I32);
        }
        if operands[..] != *op.operands {
            self.b.f.set_operands(id, &operands);
        }
        self.b.f.ops[id].flags = flags;
        self.b.append(id);
    }

    fn indexed(&mut self, id: OpId) {
        let mut operands = self.b.f.ops[id].operands.to_vec();
        // A constant that the clause has not locked would end the clause, and AR with it.
        if let Some(value) =
            operands.get_mut(2).filter(|value| matches!(location(self.b.f, **value), Location::Kcache(_)))
        {
            *value = self.b.value(r600::MOV, &[*value], Type::I32);
        }
        match self.b.f.as_constant(operands[0]) {
            Some(index) => {
                // What lies past the array is undefined, so any register of it will do.
                let last = self.b.f.frame.indexed_dwords.saturating_sub(1);
                let register = (index as u32).wrapping_add(self.b.f.immediate(operands[1])).min(last);
                (operands[0], operands[1]) = (self.b.f.int32(0), self.b.f.int32(register));
            }
            None => operands[0] = self.address_register(operands[0]),
        }
        self.b.f.set_operands(id, &operands);
        self.b.append(id);
    }

    fn branch(&mut self, id: OpId) -> Result<()> {
        let Some(&compare) = self.b.f.defining_op(self.b.f.ops[id].operands[0]) else {
            return self.b.loc.fail("the condition of an `if` must come from a PRED_SET");
        };
        let copy = self.b.op(compare.code, compare.operands, &[Type::I1]);
        self.b.f.ops[copy].flags = compare.flags;
        self.b.f.set_operands(id, &[self.b.f.ops[copy].result()]);
        self.b.append(id);
        Ok(())
    }

    /// Fetches what an LDS op or an atomic has left aside, or does without it.
    fn take_result(&mut self, id: OpId) {
        let (op, row) = (self.b.f.ops[id], self.b.f.ops[id].code.row());
        let (is_used, slot) = (self.uses[op.result()] > 0, op.operands[op.operands.len() - 1]);
        match (row.storage, row.plain) {
            (_, Some(plain)) if !is_used => {
                self.b.f.ops[id].code = plain;
                self.b.f.renew_results(id, &[]);
                if row.storage == Storage::ReturnBuffer {
                    let nowhere = self.source(r600::UNDEFINED, SmallVec::new());
                    self.b.f.set_operands(id, &[&op.operands[..op.operands.len() - 1], &[nowhere]].concat());
                }
            }
            (Storage::LdsQueue, _) => {
                // The queue must be emptied even if the value is not needed.
                let pop = self.b.op(r600::MOV, &[op.result()], &[Type::I32]);
                self.b.f.ops[pop].flags =
                    if is_used && !row.is(crate::spec::Trait::Writes) { Flags::empty() } else { Flags::VOLATILE };
                self.renamed.insert(op.result(), self.b.f.ops[pop].result());
            }
            _ => self.renamed.insert(op.result(), self.b.value(r600::VTX_READ_RETURN, &[op.result(), slot], Type::I32)),
        }
    }
}
