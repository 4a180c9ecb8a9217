//! Constants.

use super::Reader;
use super::limbs::parse_limbs;
use super::types::{Ty, starts_type};
use crate::error::Result;
use crate::ir::Type;
use crate::spec::{OpCode, mask};
use crate::tables::generic;

#[derive(Clone)]
pub enum Constant {
    Poison,
    /// All bits zero, of any type.
    Zero,
    Bits(u128),
    /// A global's address, plus an offset.
    Address(u32, u64),
    /// A flat pointer to where this one, of this address space, points.
    Flat(Box<Constant>, u32),
    Members(Vec<Constant>),
    /// A sum or a difference that only code can compute.
    Combined(OpCode, Box<[Constant; 2]>),
}

impl Constant {
    pub fn member(&self, index: u64) -> &Constant {
        match self {
            Constant::Members(members) => &members[index as usize],
            uniform => uniform,
        }
    }

    fn plus(self, offset: u64) -> Constant {
        match self {
            Constant::Address(global, at) => Constant::Address(global, at.wrapping_add(offset)),
            Constant::Bits(bits) => Constant::Bits((bits as u64).wrapping_add(offset).into()),
            Constant::Flat(pointer, space) => Constant::Flat(Box::new(pointer.plus(offset)), space),
            Constant::Zero => Constant::Bits(offset.into()),
            Constant::Combined(..) => Constant::Combined(generic::ADD, Box::new([self, Constant::Bits(offset.into())])),
            other => other,
        }
    }
}

/// Local and private memory start at address 0, so their null pointer is all ones.
pub fn null_pointer(space: u32) -> u32 {
    if matches!(space, 3 | 5) { u32::MAX } else { 0 }
}

impl Reader<'_, '_> {
    pub fn constant(&mut self, ty: Ty) -> Result<Constant> {
        // Tables are mostly this.
        if let Ty::Number(scalar) = ty
            && !scalar.is_vector()
            && let Some(bits) = number(self.s.peek_word(), scalar)
        {
            self.s.skip_word();
            return Ok(Constant::Bits(bits));
        }
        let (before, word) = (self.s, self.s.word());
        let scalar = ty.as_type().filter(|ty| !ty.is_vector());
        match (word, scalar) {
            ("poison" | "undef", _) => Ok(Constant::Poison),
            ("zeroinitializer" | "null" | "false", _) => Ok(Constant::Zero),
            ("true", Some(_)) => Ok(Constant::Bits(1)),
            ("getelementptr", Some(_)) => self.nested(Self::constant_address),
            ("add" | "sub", Some(_)) => self.nested(|this| this.constant_sum(word == "sub")),
            ("bitcast" | "addrspacecast" | "inttoptr" | "ptrtoint", Some(_)) => {
                self.nested(|this| this.constant_cast(word))
            }
            ("", Some(_)) if self.s.peek() == b'@' => match self.aliasee(&self.s.clone().name(b'@')?) {
                Some(place) => self.s.name(b'@').and_then(|_| self.visit(place, Self::aliased_constant)),
                None => Ok(Constant::Address(self.global()?, 0)),
            },
            _ if let Ty::Wide(bits) = ty => {
                let limbs =
                    parse_limbs(word, bits).ok_or_else(|| before.expected(&format!("a value of type i{bits}")))?;
                Ok(Constant::Members(limbs.into_iter().map(|limb| Constant::Bits(limb.into())).collect()))
            }
            (_, Some(_)) if let Ty::Bfloat(_) = ty => {
                let bits = word.strip_prefix("0xR").and_then(|bits| u16::from_str_radix(bits, 16).ok());
                let bits = bits.or_else(|| number(word, Type::F32).map(|bits| (bits >> 16) as u16));
                bits.map(|bits| Constant::Bits(bits.into())).ok_or_else(|| before.expected("a value of type bfloat"))
            }
            (_, Some(ty)) => {
                number(word, ty).map(Constant::Bits).ok_or_else(|| before.expected(&format!("a value of type {ty}")))
            }
            _ => {
                let members = self.nested(|this| this.members(ty, word))?;
                match members.len() as u64 == ty.member_count() {
                    true => Ok(Constant::Members(members)),
                    false => before.loc().fail(format!("this constant needs {} members", ty.member_count())),
                }
            }
        }
    }

    /// An expression may stand without its type there.
    fn aliased_constant(&mut self) -> Result<Constant> {
        let ty = if starts_type(self.s.peek(), self.s.peek_word()) { self.ty()? } else { self.pointer_to(1) };
        self.constant(ty)
    }

    fn members(&mut self, ty: Ty, word: &str) -> Result<Vec<Constant>> {
        if word == "c" && ty.member(0).is_some_and(|(member, _)| member == Ty::Number(Type::I8)) {
            return Ok(self.s.string()?.iter().map(|&byte| Constant::Bits(byte.into())).collect());
        }
        let is_packed = matches!(ty, Ty::Struct(_)) && self.s.eat(b'<');
        let close = match (word, self.s.peek()) {
            ("splat", b'(') if ty.as_type().is_some() => b')',
            ("", open @ (b'<' | b'[' | b'{')) => open + 2,
            _ => return Err(self.s.expected("a constant")),
        };
        self.s.skip_token()?;
        let (mut members, mut first) = (Vec::new(), true);
        while self.s.more(close, &mut first)? {
            let (loc, member) = (self.s.loc(), self.ty()?);
            if ty.member(members.len() as u64).is_none_or(|(expected, _)| expected != member) {
                return loc.fail("this member does not have the type that its aggregate gives it");
            }
            members.push(self.constant(member)?);
        }
        if is_packed {
            self.s.expect(b'>')?;
        }
        Ok(if let ("splat", [lane]) = (word, &members[..]) {
            vec![lane.clone(); ty.member_count() as usize]
        } else {
            members
        })
    }

    fn constant_sum(&mut self, subtracts: bool) -> Result<Constant> {
        while self.s.eat_word("nuw") || self.s.eat_word("nsw") {}
        let mut operand = |before: u8| {
            self.s.expect(before)?;
            let (ty, _) = self.first_class_type()?;
            self.constant(ty)
        };
        let operands = [operand(b'(')?, operand(b',')?];
        self.s.expect(b')')?;
        match operands {
            [address @ Constant::Address(..), Constant::Bits(number)] => {
                Ok(address.plus(if subtracts { number.wrapping_neg() } else { number } as u64))
            }
            operands => Ok(Constant::Combined(if subtracts { generic::SUB } else { generic::ADD }, operands.into())),
        }
    }

    fn constant_cast(&mut self, cast: &str) -> Result<Constant> {
        let loc = self.s.loc();
        self.s.expect(b'(')?;
        let (from_ty, from) = self.first_class_type()?;
        let constant = self.constant(from_ty)?;
        self.s.expect_word("to")?;
        let to = self.ty()?;
        self.s.expect(b')')?;
        match (constant, to) {
            // In local and private memory `null` is address 0, which is a valid one.
            (Constant::Zero, Ty::Pointer(_, space))
                if cast == "addrspacecast" && (from == Type::I64 || !self.is_gcn) =>
            {
                Ok(Constant::Bits(null_pointer(space).into()))
            }
            (constant, _)
                if cast == "addrspacecast"
                    && self.is_gcn
                    && let (Ty::Pointer(_, space), Ty::Pointer(Type::I64, _)) = (from_ty, to) =>
            {
                Ok(if from == Type::I64 { constant } else { Constant::Flat(Box::new(constant), space) })
            }
            _ if cast == "addrspacecast" || from.is_vector() => loc.fail("this constant cast is not supported"),
            (constant, _) => Ok(constant),
        }
    }

    pub fn skip_address_flags(&mut self) {
        while self.s.eat_word("inbounds") || self.s.eat_word("nuw") || self.s.eat_word("nusw") {}
    }

    fn constant_address(&mut self) -> Result<Constant> {
        self.skip_address_flags();
        self.s.expect(b'(')?;
        let mut ty = self.ty()?;
        self.s.expect(b',')?;
        let pointer = self.ty()?;
        let (mut address, mut is_first) = (self.constant(pointer)?, true);
        while self.s.eat(b',') {
            let (loc, (index_ty, width)) = (self.s.loc(), self.first_class_type()?);
            let Constant::Bits(index) = self.constant(index_ty)? else { return loc.fail("expected a constant index") };
            let index = crate::meaning::signed(index, width.bits) as u64;
            let member = if std::mem::take(&mut is_first) {
                Some((ty, ty.size().wrapping_mul(index)))
            } else {
                ty.member(index)
            };
            let (inner, offset) = member.ok_or_else(|| loc.error("this index names no member"))?;
            (ty, address) = (inner, address.plus(offset));
        }
        self.s.expect(b')')?;
        Ok(address)
    }
}

/// LLVM writes a float of any width as the bits of a double, or in decimal.
#[inline]
pub fn number(word: &str, ty: Type) -> Option<u128> {
    if !ty.is_float {
        let wide = || word.parse::<i128>().map(|value| value as u128).or_else(|_| word.parse()).ok();
        return Some(word.parse::<i64>().ok().map(|value| value as u128).or_else(wide)? & mask(ty.bits));
    }
    if let Some(bits) = word.strip_prefix("0xH") {
        return u16::from_str_radix(bits, 16).ok().map(u128::from);
    }
    let double = match word.strip_prefix("0x") {
        Some(bits) => f64::from_bits(u64::from_str_radix(bits, 16).ok()?),
        None => word.parse().ok()?,
    };
    let bits = double.to_bits();
    Some(match ty.bits {
        16 => half::f16::from_f64(double).to_bits().into(),
        // A conversion would make a signalling NaN quiet.
        32 if double.is_nan() => (bits >> 32 & 0x8000_0000 | 0x7f80_0000 | bits >> 29 & 0x7f_ffff).into(),
        32 => (double as f32).to_bits().into(),
        _ => bits.into(),
    })
}
