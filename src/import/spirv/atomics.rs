//! Atomics and barriers, with their scopes and semantics.

use super::function::Body;
use super::malformed;
use super::memory::Place;
use crate::error::Result;
use crate::ir::{Flags, Key, Type, Value};
use crate::spec::{OpCode, Space};
use crate::tables::generic::*;
use rspirv::spirv::{MemorySemantics as Semantics, Op, Scope, Word};

/// The chip's atomic, or else the op to repeat until a compare-exchange succeeds.
fn update_of(op: Op) -> Option<OpCode> {
    Some(match op {
        Op::AtomicExchange => ATOMIC_XCHG,
        Op::AtomicCompareExchange => ATOMIC_CMPXCHG,
        Op::AtomicIAdd | Op::AtomicIIncrement => ATOMIC_ADD,
        Op::AtomicISub | Op::AtomicIDecrement => ATOMIC_SUB,
        Op::AtomicSMin => ATOMIC_SMIN,
        Op::AtomicUMin => ATOMIC_UMIN,
        Op::AtomicSMax => ATOMIC_SMAX,
        Op::AtomicUMax => ATOMIC_UMAX,
        Op::AtomicAnd => ATOMIC_AND,
        Op::AtomicOr => ATOMIC_OR,
        Op::AtomicXor => ATOMIC_XOR,
        Op::AtomicFAddEXT => FADD,
        Op::AtomicFMinEXT => FMIN,
        Op::AtomicFMaxEXT => FMAX,
        Op::AtomicLoad => LOAD,
        Op::AtomicStore => STORE,
        _ => return None,
    })
}

impl Body<'_, '_> {
    pub fn number_of(&self, id: Word) -> Result<u32> {
        if let &[number] = self.declarations.constant(id)? { Ok(number as u32) } else { Err(malformed(self.loc)) }
    }

    fn scope(&self, id: Word) -> Result<Flags> {
        Ok(match Scope::from_u32(self.number_of(id)?) {
            Some(Scope::Invocation | Scope::Subgroup) => Flags::WAVEFRONT,
            Some(Scope::Workgroup) => Flags::WORKGROUP,
            Some(Scope::Device | Scope::QueueFamily) => Flags::AGENT,
            _ => Flags::empty(),
        })
    }

    /// The ordering, and whether it is for any memory but the work-group's own.
    fn semantics(&self, id: Word) -> Result<(Flags, bool)> {
        let semantics = Semantics::from_bits_truncate(self.number_of(id)?);
        let both = Semantics::ACQUIRE_RELEASE | Semantics::SEQUENTIALLY_CONSISTENT;
        let all = [
            (Semantics::ACQUIRE | both, Flags::ACQUIRE),
            (Semantics::RELEASE | both, Flags::RELEASE),
            (Semantics::VOLATILE, Flags::VOLATILE),
        ];
        let buffers = Semantics::UNIFORM_MEMORY | Semantics::CROSS_WORKGROUP_MEMORY | Semantics::ATOMIC_COUNTER_MEMORY;
        Ok((
            all.into_iter().filter(|(wanted, _)| semantics.intersects(*wanted)).map(|(_, flag)| flag).collect(),
            semantics.intersects(buffers),
        ))
    }

    fn fence(&mut self, flags: Flags) {
        if flags.intersects(Flags::ORDERINGS) {
            let op = self.b().op(FENCE, &[], &[]);
            self.f.ops[op].flags = flags - Flags::VOLATILE;
        }
    }

    /// It orders memory for `scope`.
    pub fn barrier(&mut self, scope: Flags) {
        self.fence(Flags::RELEASE | scope);
        self.b().op(BARRIER, &[], &[]);
        self.fence(Flags::ACQUIRE | scope);
    }

    /// Returns whether it was a barrier or an atomic store.
    pub fn synchronization(&mut self, op: Op, words: &[Word]) -> Result<bool> {
        let (meeting, scope, semantics) = match (op, words) {
            (Op::ControlBarrier, &[meeting, scope, semantics]) => (Some(self.scope(meeting)?), scope, semantics),
            (Op::MemoryBarrier, &[scope, semantics]) => (None, scope, semantics),
            (Op::AtomicStore, _) => return self.atomic(op, words).map(|_| true),
            _ => return Ok(false),
        };
        let ((ordering, is_for_buffers), scope) = (self.semantics(semantics)?, self.scope(scope)?);
        let scope = if is_for_buffers || scope == Flags::WAVEFRONT { scope } else { Flags::WORKGROUP };
        match meeting {
            // GLSL's barrier orders shared memory, though old compilers do not say so.
            Some(Flags::WORKGROUP) => self.barrier(if scope == Flags::WAVEFRONT { Flags::WORKGROUP } else { scope }),
            Some(Flags::WAVEFRONT) => self.fence(Flags::ACQUIRE | Flags::RELEASE | scope),
            Some(_) => return self.loc.fail("a barrier is for a work-group or a subgroup"),
            None => self.fence(ordering | scope),
        }
        Ok(true)
    }

    /// Gives the old value. Nothing for any other instruction.
    pub fn atomic(&mut self, op: Op, words: &[Word]) -> Result<Option<Vec<Value>>> {
        let (Some(code), &[pointer, scope, semantics, ref rest @ ..]) = (update_of(op), words) else { return Ok(None) };
        let (target, Place::Memory(pointer)) = self.place(pointer)? else {
            return self.loc.fail("an atomic is for a buffer or for shared memory");
        };
        let &[ty] = &target.scalar_types()[..] else { return Err(malformed(self.loc)) };
        if ty.bits < 32
            || ty.bits == 64 && !self.declarations.reading.is_gcn()
            || pointer.space == Space::Constant && code != LOAD
        {
            return self.loc.fail("an atomic changes 32 bits of writable memory, or on GCN 64");
        }
        let scope = if pointer.space == Space::Local { Flags::WORKGROUP } else { self.scope(scope)? };
        let flags = self.semantics(semantics)?.0 | scope | pointer.flags & Flags::VOLATILE;
        let values = match (op, rest) {
            (Op::AtomicIIncrement | Op::AtomicIDecrement, []) => vec![self.f.constant(ty, 1)],
            (Op::AtomicCompareExchange, &[_, new, expected]) => vec![self.scalar(expected)?, self.scalar(new)?],
            _ => rest.iter().map(|&id| self.scalar(id)).collect::<Result<_>>()?,
        };
        if values.len() != usize::from(code != LOAD) + usize::from(code == ATOMIC_CMPXCHG)
            || values.iter().any(|&value| self.f.ty(value) != ty)
        {
            return Err(malformed(self.loc));
        }
        let types = &[ty][..usize::from(code != STORE)];
        Ok(Some(self.in_bounds(pointer, pointer.layout.offset.saturating_add(ty.bytes()), types, |this| {
            let start = this.start_of(pointer);
            let address = this.b().offset(start, pointer.layout.offset);
            match code {
                LOAD | STORE => {
                    let op = this.b().op(code, &[&[address], &values[..]].concat(), types);
                    this.b().attach(op, &[(Key::Space, pointer.space as u32), (Key::Align, ty.bytes())]);
                    this.f.ops[op].flags = flags | Flags::ATOMIC;
                    this.f.ops[op].results.iter().collect()
                }
                FADD | FMIN | FMAX => vec![this.exchange_loop(code, (pointer.space, address), values[0], flags)],
                _ => vec![this.read_modify_write(code, (pointer.space, address), &values, flags)],
            }
        })))
    }

    fn read_modify_write(
        &mut self,
        code: OpCode,
        (space, address): (Space, Value),
        values: &[Value],
        flags: Flags,
    ) -> Value {
        let (ty, space, mut b) = (self.f.ty(values[0]), self.f.int32(space as u32), self.b());
        let bits = Vec::from_iter(values.iter().map(|&value| b.bitcast(value, Type::int(ty.bits))));
        let op = b.op(code, &[&[space, address], &bits[..]].concat(), &[Type::int(ty.bits)]);
        b.f.ops[op].flags = flags;
        b.bitcast(b.f.ops[op].result(), ty)
    }

    fn exchange_loop(&mut self, code: OpCode, place: (Space, Value), operand: Value, flags: Flags) -> Value {
        let ty = self.f.ty(operand);
        let zero = self.f.constant(Type::int(ty.bits), 0);
        let old = self.repeat(&[zero], |this, guess| {
            let old = this.b().bitcast(guess[0], ty);
            let new = this.b().binary(code, old, operand);
            let new = this.b().bitcast(new, Type::int(ty.bits));
            let found = this.read_modify_write(ATOMIC_CMPXCHG, place, &[guess[0], new], flags);
            let has_succeeded = this.b().compare(EQ, found, guess[0]);
            this.b().break_if(has_succeeded, guess);
            vec![found]
        });
        self.b().bitcast(old[0], ty)
    }
}
