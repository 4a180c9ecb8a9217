//! Constants, and the global variables that they initialize.

use super::types::Ty;
use super::{Lazy, MAX_VARIABLE, Reader, Symbol};
use crate::error::{Loc, Result};
use crate::ir::{Global, Type};
use crate::spec::{Space, mask};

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
        let (before, word) = (self.s, self.s.word());
        let scalar = ty.as_type().filter(|ty| !ty.is_vector());
        match (word, scalar) {
            ("poison" | "undef", _) => Ok(Constant::Poison),
            ("zeroinitializer" | "null" | "false", _) => Ok(Constant::Zero),
            ("true", Some(_)) => Ok(Constant::Bits(1)),
            ("getelementptr", Some(_)) => self.nested(Self::constant_address),
            ("bitcast" | "addrspacecast" | "inttoptr" | "ptrtoint", Some(_)) => {
                self.nested(|this| this.constant_cast(word))
            }
            ("", Some(_)) if self.s.peek() == b'@' => Ok(Constant::Address(self.global()?, 0)),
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

    fn constant_cast(&mut self, cast: &str) -> Result<Constant> {
        let loc = self.s.loc();
        self.s.expect(b'(')?;
        let (from_ty, from) = self.first_class_type()?;
        let constant = self.constant(from_ty)?;
        self.s.expect_word("to")?;
        let to = self.ty()?;
        self.s.expect(b')')?;
        match (constant, to) {
            (Constant::Zero, Ty::Pointer(_, space)) if cast == "addrspacecast" => {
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

    /// The index of the global that is named next.
    fn global(&mut self) -> Result<u32> {
        let (loc, name) = (self.s.loc(), self.s.name(b'@')?);
        match self.symbols.get_mut(&name) {
            Some(Symbol::Global(Lazy::Read(index))) => Ok(*index),
            Some(Symbol::Global(global @ Lazy::Unread(_))) => {
                let index = self.module.globals.len() as u32;
                if let Lazy::Unread(place) = std::mem::replace(global, Lazy::Read(index)) {
                    self.visit(place, Self::global_definition)?;
                }
                Ok(index)
            }
            Some(Symbol::Function(_)) => loc.fail("pointers to functions are not supported"),
            None => loc.fail(format!("'@{name}' is not defined")),
        }
    }

    fn global_definition(&mut self) -> Result<()> {
        let loc = self.locate_line();
        let name = self.arena.alloc_str(&self.s.name(b'@')?);
        let (mut number, mut is_external) = (0, false);
        while !matches!(self.s.peek_word(), "global" | "constant") {
            is_external |= self.s.peek_word() == "external";
            match self.s.peek_word() {
                "addrspace" => number = self.address_space()?,
                _ if self.s.on_same_line() => self.s.skip_token()?,
                _ => return loc.fail("expected a variable: 'global' or 'constant'"),
            }
        }
        self.s.word();
        let (space, ty) = (self.space(number, loc)?, self.ty()?);
        if !matches!(space, Space::Local | Space::Constant) || is_external && space == Space::Constant {
            return loc.fail(format!("'@{name}' is neither in local memory nor a constant with a value"));
        }
        if ty.size() > MAX_VARIABLE {
            return loc.fail(format!("a variable has at most {MAX_VARIABLE} bytes"));
        }
        let index = self.module.globals.len();
        let (size, align) = (ty.size() as u32, ty.align() as u32);
        self.module.globals.push(Global { name, space, size, align, data: Vec::new(), pointers: Vec::new(), loc });
        let initial = if is_external { Constant::Poison } else { self.constant(ty)? };
        if space == Space::Local && !matches!(initial, Constant::Poison) {
            return loc.fail("a variable in local memory cannot have an initial value");
        }
        while self.s.on_same_line() {
            match self.s.eat_word("align") {
                true => self.module.globals[index].align = self.s.number()?,
                false => self.s.skip_token()?,
            }
        }
        lay_out(&initial, ty, 0, &mut self.module.globals[index], loc)
    }
}

fn lay_out(constant: &Constant, ty: Ty, offset: usize, global: &mut Global, loc: Loc) -> Result<()> {
    let bits = match *constant {
        Constant::Poison | Constant::Zero => return Ok(()),
        Constant::Bits(bits) => bits,
        Constant::Flat(..) => return loc.fail("a table cannot hold a generic pointer to local memory"),
        Constant::Address(target, at) => {
            global.pointers.push((offset as u32, target));
            at.into()
        }
        Constant::Members(_) if ty.as_type().is_some_and(|ty| ty.bits % 8 != 0) => {
            return loc.fail("a table cannot hold vectors whose lanes are not whole bytes");
        }
        Constant::Members(ref members) => {
            let places = (0..).map_while(|index| ty.member(index));
            let mut members = members.iter().zip(places);
            return members.try_for_each(|(member, (ty, at))| lay_out(member, ty, offset + at as usize, global, loc));
        }
    };
    let bytes = ty.as_type().map_or(0, Type::bytes) as usize;
    global.data.resize(global.data.len().max(offset + bytes), 0);
    global.data[offset..offset + bytes].copy_from_slice(&bits.to_le_bytes()[..bytes]);
    Ok(())
}

/// LLVM writes a float of any width as the bits of a double, or in decimal.
#[inline]
pub fn number(word: &str, ty: Type) -> Option<u128> {
    if !ty.is_float {
        return Some(word.parse::<i128>().map(|value| value as u128).or_else(|_| word.parse()).ok()? & mask(ty.bits));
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
