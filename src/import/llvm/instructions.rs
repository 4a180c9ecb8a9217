//! The instructions, apart from calls and those on memory.

use super::casts::CASTS;
use super::constants::Constant;
use super::function::{FunctionReader, Parts};
use super::names::Name;
use super::types::Ty;
use crate::error::Result;
use crate::ir::*;
use crate::spec::OpCode;
use crate::tables::feature;
use crate::tables::generic::{self, *};
use smallvec::smallvec;

#[inline]
pub fn binary_op(name: &str) -> Option<OpCode> {
    Some(match name {
        "add" => ADD,
        "sub" => SUB,
        "mul" => MUL,
        "udiv" => UDIV,
        "sdiv" => SDIV,
        "urem" => UREM,
        "srem" => SREM,
        "and" => AND,
        "or" => OR,
        "xor" => XOR,
        "shl" => SHL,
        "lshr" => LSHR,
        "ashr" => ASHR,
        "fadd" => FADD,
        "fsub" => FSUB,
        "fmul" => FMUL,
        "fdiv" => FDIV,
        _ => return None,
    })
}

/// The generic op with this name after a prefix: its conditions and most casts are named as LLVM's are.
pub fn generic_op(prefix: &str, name: &str, among: &[OpCode]) -> Option<OpCode> {
    among.iter().copied().find(|code| code.row().mnemonic().strip_prefix(prefix) == Some(name))
}

const INTEGER_CONDITIONS: [OpCode; 10] = [EQ, NE, ULT, SLT, SGT, UGT, ULE, UGE, SLE, SGE];
const FLOAT_CONDITIONS: [OpCode; 14] =
    [FOEQ, FOLT, FOLE, FOGT, FOGE, FONE, FORD, FUNE, FUEQ, FULT, FULE, FUGT, FUGE, FUNO];

pub fn condition_op(is_float: bool, name: &str) -> Option<OpCode> {
    if is_float { generic_op("f", name, &FLOAT_CONDITIONS) } else { generic_op("", name, &INTEGER_CONDITIONS) }
}

impl<'a> FunctionReader<'_, '_, 'a> {
    #[inline]
    pub fn flags(&mut self) -> Flags {
        // No flag starts as the commonest types do.
        let is_at_type = matches!(self.r.s.peek(), b'i' | b'<' | b'p') || self.r.s.is_at_word("float");
        if is_at_type { Flags::empty() } else { self.flag_words() }
    }

    fn flag_words(&mut self) -> Flags {
        let mut flags = Flags::empty();
        loop {
            let word = self.r.s.peek_word();
            flags |= match word {
                "nuw" => Flags::NUW,
                "nsw" => Flags::NSW,
                "exact" => Flags::EXACT,
                "disjoint" => Flags::DISJOINT,
                "volatile" => Flags::VOLATILE,
                "atomic" => Flags::ATOMIC,
                "nnan" => Flags::NNAN,
                "ninf" => Flags::NINF,
                "nsz" => Flags::NSZ,
                "arcp" => Flags::ARCP,
                "contract" => Flags::CONTRACT,
                "afn" => Flags::AFN,
                "reassoc" => Flags::REASSOC,
                "fast" => Flags::from_bits_truncate(Flags::INEXACT.bits() - 1),
                "nneg" | "samesign" | "weak" => Flags::empty(),
                _ => return flags,
            };
            self.r.s.skip_word();
        }
    }

    #[inline]
    pub fn flagged(&mut self, code: OpCode, operands: &[Value], ty: Type, flags: Flags) -> Value {
        let op = self.b.op(code, operands, &[ty]);
        self.b.f.ops[op].flags = flags;
        self.b.f.ops[op].result()
    }

    /// Reads one instruction, and says whether it ends its block.
    pub fn instruction(&mut self) -> Result<bool> {
        if self.r.s.peek() == b'#' {
            // A debug record, such as #dbg_value.
            self.r.s.skip_line();
            return Ok(false);
        }
        let name = if self.r.s.peek() == b'%' { Some(Name::read(&mut self.r.s)?) } else { None };
        if name.is_some() {
            self.r.s.expect(b'=')?;
        }
        let (start, loc) = (self.r.s, self.r.locate_line());
        self.b.loc = if loc.line == 0 { self.b.loc } else { loc };
        self.b.f.check_size(self.b.loc)?;
        let opcode = self.r.s.word();
        let ends_block = matches!(opcode, "br" | "switch" | "ret" | "unreachable");
        let parts = match opcode {
            _ if let Some(code) = binary_op(opcode) => self.binary(code)?,
            "" => return Err(start.expected("an instruction")),
            _ if ends_block => {
                self.require_nearest_rounding().and_then(|()| self.terminator(opcode))?;
                Parts::new()
            }
            "tail" | "notail" | "musttail" | "call" => self.call(&start)?,
            "alloca" | "load" | "store" | "getelementptr" | "atomicrmw" | "cmpxchg" | "fence" => self.memory(&start)?,
            _ => self.computation(opcode)?,
        };
        if name.is_some() || !parts.is_empty() {
            self.define(name, &parts, start.loc())?;
        }
        if self.r.s.eat(b',') {
            self.r.s.expect(b'!')?;
            self.r.s.skip_line();
        }
        Ok(ends_block)
    }

    fn binary(&mut self, code: OpCode) -> Result<Parts> {
        let mut flags = self.flags();
        flags.set(Flags::INEXACT, code == FDIV && self.r.is_inexact(self.r.s.rest_of_code()));
        let ty = self.number_type()?;
        if let Ty::Wide(bits) = ty {
            let (a, b) = self.parts_pair(ty)?;
            return self.limb_arithmetic(code, &a, &b, bits);
        }
        let a = self.value(ty)?;
        self.r.s.expect(b',')?;
        let b = self.value(ty)?;
        let (a, b) = (self.widened(a, ty), self.widened(b, ty));
        let fused = self.contracted(code, [a, b], flags);
        let value = fused.unwrap_or_else(|| self.flagged(code, &[a, b], self.b.f.ty(a), flags));
        Ok(smallvec![self.rounded(value, ty)])
    }

    fn computation(&mut self, opcode: &str) -> Result<Parts> {
        let flags = self.flags();
        let value = match opcode {
            "select" if flags.freedoms() != 0 => {
                let first = self.b.f.ops.len();
                return self.on_any_type(opcode).inspect(|parts| self.grant(parts, first, flags));
            }
            "fcmp" => {
                let first = self.b.f.ops.len();
                self.comparison(true).inspect(|&value| self.grant(&[value], first, flags))?
            }
            "phi" | "freeze" | "select" | "extractvalue" | "insertvalue" => return self.on_any_type(opcode),
            "icmp" => self.comparison(false)?,
            "fneg" => match self.r.first_class_type().and_then(|(ty, _)| Ok((ty, self.value(ty)?)))? {
                (Ty::Bfloat(_), a) => self.b.with_constant(XOR, a, 0x8000),
                (_, a) => self.b.value(FNEG, &[a], self.b.f.ty(a)),
            },
            "frem" => {
                let (ty, a, b) = self.operand_pair()?;
                let [a, b] = [a[0], b[0]].map(|operand| self.widened(operand, ty));
                if !self.b.f.ty(a).is_float {
                    return self.b.loc.fail("'frem' needs floats");
                }
                let rest = self.remainder(a, b);
                self.rounded(rest, ty)
            }
            "extractelement" => {
                let (vector, index) = (self.operand()?, self.next_operand()?);
                self.b.value(EXTRACT, &[vector, index], self.b.f.ty(vector).scalar())
            }
            "insertelement" => {
                let operands = [self.operand()?, self.next_operand()?, self.next_operand()?];
                self.b.value(INSERT, &operands, self.b.f.ty(operands[0]))
            }
            "shufflevector" => self.shuffle()?,
            "bitcast" | "fpext" | "fptrunc" | "ptrtoint" | "inttoptr" | "addrspacecast" => return self.cast(opcode),
            "ptrtoaddr" => return self.cast("ptrtoint"),
            _ if generic_op("", opcode, &CASTS).is_some() => return self.cast(opcode),
            _ => return self.b.loc.fail(format!("the instruction '{opcode}' is unknown or not supported")),
        };
        Ok(smallvec![value])
    }

    /// Gives fast-math flags to a comparison or a select, if it is an op from number `first` on.
    fn grant(&mut self, values: &[Value], first: usize, flags: Flags) {
        for &value in values {
            if let Definition::Op(id) = self.b.f.values[value].definition
                && id.index() >= first
                && self.b.f.ops[id].operands.last().is_some_and(|&last| self.b.f.ty(last).is_float)
                && !self.b.f.ops[id].code.row().is(crate::spec::Trait::Structural)
            {
                self.b.f.ops[id].flags = flags & (Flags::NNAN | Flags::NINF | Flags::NSZ);
            }
        }
    }

    /// A sum with a product in it may round once, if both ops say so. TeraScale gains nothing by that.
    fn contracted(&mut self, code: OpCode, mut terms: [Value; 2], flags: Flags) -> Option<Value> {
        if !self.r.is_gcn || !matches!(code, FADD | FSUB) {
            return None;
        }
        let is_product = |term: &Value| {
            self.b
                .f
                .defining_op(*term)
                .is_some_and(|op| op.code == FMUL && (op.flags & flags).contains(Flags::CONTRACT))
        };
        let (index, ty) = (terms.iter().position(is_product)?, self.b.f.ty(terms[0]));
        let factors = self.b.f.defining_op(terms[index])?.operands;
        terms[index] = factors[0];
        if code == FSUB {
            terms[1] = self.b.value(FNEG, &terms[1..], ty);
        }
        Some(self.flagged(self.multiply_add(ty), &[terms[index], factors[1], terms[1 - index]], ty, flags))
    }

    /// For a product and a sum that may round once. Rules decide for the types that they see.
    pub fn multiply_add(&self, ty: Type) -> OpCode {
        if ty.bits == 16 && self.r.has(feature::F16) { FMA } else { FMULADD }
    }

    /// A type that is one value in the IR, or an integer of any width.
    #[inline]
    pub fn number_type(&mut self) -> Result<Ty<'a>> {
        match (self.r.s.loc(), self.r.ty()?) {
            (_, ty) if ty.as_type().is_some() || matches!(ty, Ty::Wide(_)) => Ok(ty),
            (loc, _) => loc.fail("expected a number, a pointer or a vector"),
        }
    }

    fn operand_pair(&mut self) -> Result<(Ty<'a>, Parts, Parts)> {
        let ty = self.number_type()?;
        self.parts_pair(ty).map(|(a, b)| (ty, a, b))
    }

    #[inline]
    fn parts_pair(&mut self, ty: Ty) -> Result<(Parts, Parts)> {
        let a = self.parts(ty)?;
        self.r.s.expect(b',')?;
        Ok((a, self.parts(ty)?))
    }

    fn comparison(&mut self, is_float: bool) -> Result<Value> {
        let (before, condition) = (self.r.s, self.r.s.word());
        let (ty, a_limbs, b_limbs) = self.operand_pair()?;
        let [a, b] = [a_limbs[0], b_limbs[0]].map(|operand| self.widened(operand, ty));
        match (condition_op(is_float, condition), condition) {
            (Some(code), _) if a_limbs.len() > 1 => Ok(self.limb_comparison(code, &a_limbs, &b_limbs)),
            (Some(code), _) => Ok(self.b.compare(code, a, b)),
            (None, "true" | "false") => {
                Ok(self.b.splat_constant(self.b.f.ty(a).with_element(Type::I1), (condition == "true").into()))
            }
            _ => Err(before.expected("a condition")),
        }
    }

    fn shuffle(&mut self) -> Result<Value> {
        let sources = [self.operand()?, self.next_operand()?];
        self.r.s.expect(b',')?;
        let (mask_ty, shape) = self.r.first_class_type()?;
        let (mask, ty) = (self.r.constant(mask_ty)?, self.b.f.ty(sources[0]));
        if !ty.is_vector() || !shape.is_vector() || self.b.f.ty(sources[1]) != ty {
            return self.b.loc.fail("'shufflevector' takes two vectors of one type, and a mask");
        }
        let lane = |index: usize| {
            let picked = match *mask.member(index as u64) {
                Constant::Zero => 0,
                Constant::Bits(picked) => picked as usize,
                _ => usize::MAX,
            };
            match sources.get(picked / ty.lanes()) {
                Some(&source) => self.b.extract(source, picked % ty.lanes()),
                None => self.b.poison(ty.scalar()),
            }
        };
        let lanes: Vec<Value> = (0..shape.lanes()).map(lane).collect();
        Ok(self.b.value(BUILD, &lanes, shape.with_element(ty)))
    }

    fn on_any_type(&mut self, opcode: &str) -> Result<Parts> {
        let ty = self.r.ty()?;
        if opcode == "phi" {
            return self.phi(ty);
        }
        let mut parts = self.parts(ty)?;
        match opcode {
            "select" => {
                let [chosen, other] = [self.next_parts()?, self.next_parts()?];
                let ([condition], true) = (&parts[..], chosen.len() == other.len()) else {
                    return self.b.loc.fail("'select' takes a condition and two values of one type");
                };
                Ok(chosen.iter().zip(&other).map(|(&a, &b)| self.select(*condition, a, b)).collect())
            }
            "extractvalue" => Ok(parts[self.member_range(ty)?].into()),
            "insertvalue" => {
                let (member, range) = (self.next_parts()?, self.member_range(ty)?);
                if member.len() != range.len() {
                    return self.b.loc.fail("the inserted value does not have the member's type");
                }
                parts[range].copy_from_slice(&member);
                Ok(parts)
            }
            _ => Ok(parts.iter().map(|&part| self.b.value(FREEZE, &[part], self.b.f.ty(part))).collect()),
        }
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        let shape = self.b.f.ty(a).with_element(Type::I1);
        let condition = if self.b.f.ty(condition) == Type::I1 { self.b.splat(shape, condition) } else { condition };
        self.b.select(condition, a, b)
    }

    fn next_parts(&mut self) -> Result<Parts> {
        self.r.s.expect(b',')?;
        let ty = self.r.ty()?;
        self.parts(ty)
    }

    /// Reads `, 1, 0` and returns which of an aggregate's values that member has.
    fn member_range(&mut self, mut ty: Ty) -> Result<std::ops::Range<usize>> {
        let mut first = 0;
        while let mut ahead = self.r.s
            && ahead.eat(b',')
            && ahead.peek().is_ascii_digit()
        {
            let index = ahead.number()?.into();
            let member = ty.member(index).filter(|_| index < ty.member_count() && ty.as_type().is_none());
            let (member, _) = member.ok_or_else(|| self.r.s.loc().error("this index names no member"))?;
            first += match ty {
                Ty::Array(_) => index * member.leaf_count(),
                _ => (0..index).filter_map(|earlier| ty.member(earlier)).map(|(earlier, _)| earlier.leaf_count()).sum(),
            };
            (ty, self.r.s) = (member, ahead);
        }
        Ok(first as usize..(first + ty.leaf_count()) as usize)
    }

    fn labelled(&mut self) -> Result<BlockId> {
        self.r.s.expect_word("label")?;
        self.target()
    }

    pub fn next_label(&mut self) -> Result<BlockId> {
        self.r.s.expect(b',')?;
        self.labelled()
    }

    fn terminator(&mut self, opcode: &str) -> Result<()> {
        match opcode {
            "br" if self.r.s.peek_word() == "label" => {
                let target = self.labelled()?;
                self.jump(None, &[target]);
            }
            "br" => {
                let (condition, targets) = (self.operand()?, [self.next_label()?, self.next_label()?]);
                self.jump(Some(condition), &targets);
            }
            "switch" => self.switch()?,
            "ret" => {
                let ty = self.r.ty()?;
                let values = if ty == Ty::Empty { Parts::new() } else { self.parts(ty)? };
                self.b.op(generic::RETURN, &values, &[]);
            }
            _ => _ = self.b.op(UNREACHABLE, &[], &[]),
        }
        Ok(())
    }
}
