//! Orderings and scopes, and the read-modify-writes: as one instruction, as a loop, or as a load and a store.

use super::function::{FunctionReader, Parts};
use super::memory::Region;
use super::metadata::integers;
use super::types::Ty;
use crate::error::Result;
use crate::ir::*;
use crate::spec::{OpCode, Space, mask};
use crate::tables::generic::*;
use smallvec::smallvec;

/// What a read-modify-write does to the old value.
#[derive(Clone, Copy)]
pub struct Update<'n> {
    /// As `atomicrmw` names it, or `cmpxchg`.
    pub operation: &'n str,
    pub operand: Value,
    pub expected: Option<Value>,
    pub ty: Ty<'n>,
}

fn hardware_op(operation: &str) -> Option<OpCode> {
    Some(match operation {
        "xchg" => ATOMIC_XCHG,
        "add" => ATOMIC_ADD,
        "sub" => ATOMIC_SUB,
        "and" => ATOMIC_AND,
        "or" => ATOMIC_OR,
        "xor" => ATOMIC_XOR,
        "min" => ATOMIC_SMIN,
        "max" => ATOMIC_SMAX,
        "umin" => ATOMIC_UMIN,
        "umax" => ATOMIC_UMAX,
        "uinc_wrap" => ATOMIC_INC,
        "udec_wrap" => ATOMIC_DEC,
        "cmpxchg" => ATOMIC_CMPXCHG,
        _ => return None,
    })
}

impl FunctionReader<'_, '_, '_> {
    /// Reads any scope and orderings. A compare-exchange gets the stronger of its two.
    pub fn ordering(&mut self) -> Result<Flags> {
        let mut flags = if self.r.s.eat_word("syncscope") { self.scope()? } else { Flags::empty() };
        loop {
            let word = self.r.s.peek_word();
            flags |= match word {
                "unordered" | "monotonic" => Flags::empty(),
                "acquire" => Flags::ACQUIRE,
                "release" => Flags::RELEASE,
                "acq_rel" => Flags::ACQUIRE | Flags::RELEASE,
                "seq_cst" => Flags::SEQ_CST,
                _ => return Ok(flags),
            };
            self.r.s.skip_word();
        }
    }

    fn scope(&mut self) -> Result<Flags> {
        self.r.s.expect(b'(')?;
        let name = String::from_utf8_lossy(&self.r.s.string()?).into_owned();
        self.r.s.expect(b')')?;
        let one_space = name.strip_suffix("one-as").map(|scope| scope.trim_end_matches('-'));
        let scope = match one_space.unwrap_or(&name) {
            "singlethread" | "wavefront" => Flags::WAVEFRONT,
            "workgroup" => Flags::WORKGROUP,
            "agent" | "cluster" => Flags::AGENT,
            "" => Flags::empty(),
            _ => {
                self.r.warn(
                    self.b.loc,
                    format!("the scope '{}' is unknown, and is taken for the system", name.escape_debug()),
                );
                return Ok(Flags::empty());
            }
        };
        Ok(if one_space.is_some() { scope | Flags::ONE_AS } else { scope })
    }

    pub fn check_atomic(&self, bytes: u32, at: Region) -> Result<()> {
        // One fetch or write of TeraScale moves 64 bits.
        let most = if self.r.is_gcn || at.space != Space::Local { 8 } else { 4 };
        if at.space != Space::Private && (!bytes.is_power_of_two() || bytes > most.min(at.align)) {
            return self
                .b
                .loc
                .fail(format!("an atomic access is aligned to its size, and here has at most {} bits", 8 * most));
        }
        Ok(())
    }

    pub fn read_modify_write(&mut self, is_compare_exchange: bool, flags: Flags) -> Result<Parts> {
        let operation = if is_compare_exchange { "cmpxchg" } else { self.r.s.word() };
        let (pointer, space) = self.pointer()?;
        self.r.s.expect(b',')?;
        let (ty, _) = self.r.first_class_type()?;
        let first = self.value(ty)?;
        let update = match is_compare_exchange {
            true => Update { operation, operand: self.next_operand()?, expected: Some(first), ty },
            false => Update { operation, operand: first, expected: None, ty },
        };
        let (flags, align) = (flags | self.ordering()?, self.alignment(Ty::Number(self.b.f.ty(first)))?);
        let old = self.atomic(Region { pointer, space, align }, update, flags)?;
        Ok(if is_compare_exchange { smallvec![old, self.b.compare(EQ, old, first)] } else { smallvec![old] })
    }

    /// Gives the old value.
    pub fn atomic(&mut self, at: Region, update: Update, flags: Flags) -> Result<Value> {
        let ty = self.b.f.ty(update.operand);
        self.check_atomic(ty.bytes(), at)?;
        match at.space {
            Space::Private => self.private_update(at, update),
            Space::Constant | Space::Arguments => self.b.loc.fail("constant memory cannot be written"),
            _ if ty.bytes() == 8 && !self.r.is_gcn => self.b.loc.fail("TeraScale's atomics have at most 32 bits"),
            // The two dwords of a value in scratch memory lie in different rows, so no instruction reaches both at once.
            Space::Flat if ty.bytes() == 8 && self.may_be_private() => {
                let [own, shared, done] = [(); 3].map(|()| self.b.f.new_block());
                let is_private = self.is_in_aperture(at.pointer, Space::Private);
                self.b.branch_if(is_private, (own, &[]), (shared, &[]));
                self.start_block(own);
                let pointer = self.b.resize(at.pointer, 32, ZEXT);
                let old = self.private_update(Region { pointer, space: Space::Private, ..at }, update)?;
                self.b.branch(done, &[old]);
                self.start_block(shared);
                let old = self.shared_update(at, update, flags)?;
                self.b.branch(done, &[old]);
                self.start_block(done);
                Ok(self.b.f.add_param(done, ty))
            }
            _ => self.shared_update(at, update, flags),
        }
    }

    fn may_be_private(&self) -> bool {
        let ranges =
            self.r.attachment(self.r.s.rest_of_statement(), "!noalias.addrspace").map(integers).unwrap_or_default();
        !ranges.as_chunks().0.iter().any(|&[first, end]| (first..end).contains(&5))
    }

    fn private_update(&mut self, at: Region, update: Update) -> Result<Value> {
        let old = self.access(LOAD, at, &[], &[self.b.f.ty(update.operand)], Flags::empty()).at(0);
        let new = self.updated(old, update)?;
        self.access(STORE, at, &[new], &[], Flags::empty());
        Ok(old)
    }

    fn shared_update(&mut self, at: Region, update: Update, flags: Flags) -> Result<Value> {
        let ty = self.b.f.ty(update.operand);
        let Some(code) = hardware_op(update.operation).filter(|_| ty.bytes() >= 4) else {
            return self.exchange_loop(at, update, flags);
        };
        let (space, integer) = (self.b.f.int32(at.space as u32), Type::int(ty.total_bits() as u8));
        let values = update.expected.into_iter().chain([update.operand]).map(|value| self.b.bitcast(value, integer));
        let operands = Vec::from_iter([space, at.pointer].into_iter().chain(values));
        let old = self.flagged(code, &operands, integer, flags);
        Ok(self.b.bitcast(old, ty))
    }

    /// Compares and exchanges until nothing has come between. A byte or a short is changed in the dword around it.
    fn exchange_loop(&mut self, at: Region, update: Update, flags: Flags) -> Result<Value> {
        let ty = self.b.f.ty(update.operand);
        let (bits, space) = (ty.total_bits() as u8, self.b.f.int32(at.space as u32));
        let (word, mut pointer, mut shift) = (Type::int(bits.max(32)), at.pointer, None);
        if bits < 32 {
            let low = self.b.resize(pointer, 32, ZEXT);
            let byte = self.b.with_constant(AND, low, 3);
            let wide_byte = self.b.resize(byte, self.b.f.ty(pointer).bits, ZEXT);
            let back = self.b.value(NEG, &[wide_byte], self.b.f.ty(pointer));
            (pointer, shift) = (self.b.binary(PTRADD, pointer, back), Some(self.b.with_constant(SHL, byte, 3)));
        }
        let (retry, done, zero) = (self.b.f.new_block(), self.b.f.new_block(), self.b.f.constant(word, 0));
        let guess = self.b.f.add_param(retry, word);
        self.b.branch(retry, &[zero]);
        self.start_block(retry);
        let old = shift.map_or(guess, |shift| self.b.binary(LSHR, guess, shift));
        let old = self.b.resize(old, bits, ZEXT);
        let old = self.b.bitcast(old, ty);
        let new = self.updated(old, update)?;
        let mut new = self.b.bitcast(new, Type::int(bits));
        if let Some(shift) = shift {
            let parts = [self.b.f.constant(word, mask(bits)), self.b.resize(new, 32, ZEXT)];
            let [field, placed] = parts.map(|part| self.b.binary(SHL, part, shift));
            let outside = self.b.value(NOT, &[field], word);
            let rest = self.b.binary(AND, guess, outside);
            new = self.b.binary(OR, rest, placed);
        }
        let found = self.flagged(ATOMIC_CMPXCHG, &[space, pointer, guess, new], word, flags);
        let succeeded = self.b.compare(EQ, found, guess);
        self.b.branch_if(succeeded, (done, &[]), (retry, &[found]));
        self.start_block(done);
        Ok(old)
    }

    fn updated(&mut self, old: Value, update @ Update { operation, operand, expected, .. }: Update) -> Result<Value> {
        if let (Ty::Bfloat(_), true) = (update.ty, operation.starts_with('f')) {
            let [old, operand] = [old, operand].map(|value| self.widened(value, update.ty));
            let new = self.updated(old, Update { operand, ty: Ty::Empty, ..update })?;
            return Ok(self.rounded(new, update.ty));
        }
        let (b, candidates) =
            (&mut self.b, [ADD, SUB, AND, OR, XOR, UMIN, UMAX, USUB_SAT, FADD, FSUB, FMIN, FMAX, FMINIMUM, FMAXIMUM]);
        let ty = b.f.ty(old);
        let (holds, chosen, other) = match (operation, expected) {
            (_, Some(expected)) => (b.compare(EQ, old, expected), operand, old),
            ("xchg", _) => return Ok(operand),
            ("min", _) => return Ok(b.binary(SMIN, old, operand)),
            ("max", _) => return Ok(b.binary(SMAX, old, operand)),
            ("nand", _) => {
                let both = b.binary(AND, old, operand);
                return Ok(b.value(NOT, &[both], ty));
            }
            ("uinc_wrap", _) => (b.compare(ULT, old, operand), b.with_constant(ADD, old, 1), b.splat_constant(ty, 0)),
            // 0 wraps to the highest number, which no limit exceeds.
            ("udec_wrap", _) => {
                let less = b.with_constant(SUB, old, 1);
                return Ok(b.binary(UMIN, less, operand));
            }
            ("usub_cond", _) => (b.compare(ULT, old, operand), old, b.binary(SUB, old, operand)),
            _ => {
                let code = super::instructions::generic_op("", operation, &candidates);
                let code =
                    code.ok_or_else(|| b.loc.error(format!("'atomicrmw {operation}' is unknown or not supported")))?;
                return Ok(b.binary(code, old, operand));
            }
        };
        Ok(b.select(holds, chosen, other))
    }
}
