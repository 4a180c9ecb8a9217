//! Operands: the values and blocks that names stand for, and constants as ops.

use super::constants::{Constant, number};
use super::function::{FunctionReader, Parts};
use super::names::{Name, NameMap};
use super::types::Ty;
use crate::abi::pointer_type;
use crate::error::{Error, Loc, Result};
use crate::ir::*;
use crate::spec::Space;
use crate::tables::generic;
use smallvec::smallvec;

/// What a name stands for. One that has only been used so far has stand-ins.
#[derive(Clone, Copy)]
struct Named<T> {
    meaning: T,
    /// An index into [`Scope::early_uses`], until it is defined.
    early_use: Option<u32>,
}

/// Where the IR values of an LLVM value are in [`Scope::parts`].
#[derive(Clone, Copy)]
struct Stretch {
    start: u32,
    count: u32,
}

/// The names of one function.
pub struct Scope<'t> {
    values: NameMap<'t, Named<Stretch>>,
    parts: Vec<Value>,
    labels: NameMap<'t, Named<BlockId>>,
    /// The first use of each name that came before its definition, in the order of the text. A definition clears it.
    early_uses: Vec<Option<(Name<'t>, Loc)>>,
    /// The number of the next unnamed value or block.
    unnamed: u32,
    /// From stand-ins to what has been defined since.
    pub forward: Substitution,
}

impl<'t> Scope<'t> {
    /// For a function of about so many names.
    pub fn new(size: usize) -> Self {
        Scope {
            values: NameMap::new(size),
            parts: Vec::with_capacity(size),
            labels: NameMap::new(size),
            early_uses: Vec::new(),
            unnamed: 0,
            forward: Substitution::default(),
        }
    }

    pub fn check_all_defined(&self) -> Result<()> {
        match self.early_uses.iter().flatten().next() {
            Some((name, loc)) => loc.fail(format!("'%{name}' is not defined")),
            None => Ok(()),
        }
    }

    /// The name of a definition: its own, or the next number.
    #[inline]
    fn name_definition(&mut self, name: Option<Name<'t>>) -> Name<'t> {
        let name = name.unwrap_or(Name::Number(self.unnamed));
        if let Some(number) = name.number() {
            self.unnamed = number.wrapping_add(1);
        }
        name
    }

    #[inline]
    fn store(&mut self, parts: &[Value]) -> Stretch {
        let start = self.parts.len() as u32;
        match *parts {
            [only] => self.parts.push(only),
            _ => self.parts.extend(parts),
        }
        Stretch { start, count: parts.len() as u32 }
    }

    #[inline]
    fn parts_of(&self, stretch: Stretch) -> &[Value] {
        &self.parts[stretch.start as usize..][..stretch.count as usize]
    }

    fn used_early<T>(&mut self, meaning: T, name: &Name<'t>, loc: Loc) -> Option<Named<T>> {
        self.early_uses.push(Some((name.clone(), loc)));
        Some(Named { meaning, early_use: Some(self.early_uses.len() as u32 - 1) })
    }
}

#[cold]
fn wrong_type(name: &Name, loc: Loc) -> Error {
    loc.error(format!("'%{name}' does not have the type given here"))
}

impl<'t> FunctionReader<'_, 't, '_> {
    #[inline]
    pub fn define(&mut self, name: Option<Name<'t>>, parts: &[Value], loc: Loc) -> Result<()> {
        let name = self.scope.name_definition(name);
        let defined = Named { meaning: self.scope.store(parts), early_use: None };
        match self.scope.values.entry(&name).replace(defined) {
            None => Ok(()),
            Some(earlier) => self.replace_stand_ins(&name, earlier, parts, loc),
        }
    }

    fn replace_stand_ins(&mut self, name: &Name, earlier: Named<Stretch>, parts: &[Value], loc: Loc) -> Result<()> {
        let Some((_, used)) = earlier.early_use.and_then(|index| self.scope.early_uses[index as usize].take()) else {
            return loc.fail(format!("'%{name}' is defined twice"));
        };
        let (stand_ins, ty) = (Parts::from_slice(self.scope.parts_of(earlier.meaning)), |&part| self.b.f.ty(part));
        if !stand_ins.iter().map(ty).eq(parts.iter().map(ty)) {
            return Err(wrong_type(name, used));
        }
        stand_ins.iter().zip(parts).for_each(|(&stand_in, &value)| self.scope.forward.insert(stand_in, value));
        Ok(())
    }

    pub fn define_label(&mut self, name: Option<Name<'t>>, loc: Loc) -> Result<BlockId> {
        let name = self.scope.name_definition(name);
        let entry = self.scope.labels.entry(&name);
        let block = match *entry {
            None => self.b.f.new_block(),
            Some(Named { early_use: None, .. }) => return loc.fail(format!("the label '%{name}' is defined twice")),
            Some(Named { meaning, early_use: Some(index) }) => {
                self.scope.early_uses[index as usize] = None;
                meaning
            }
        };
        *entry = Some(Named { meaning: block, early_use: None });
        Ok(block)
    }

    /// `%name`, as a block.
    pub fn target(&mut self) -> Result<BlockId> {
        let (loc, name) = (self.r.s.loc(), Name::read(&mut self.r.s)?);
        if let Some(named) = self.scope.labels.entry(&name) {
            return Ok(named.meaning);
        }
        let block = self.b.f.new_block();
        *self.scope.labels.entry(&name) = self.scope.used_early(block, &name, loc);
        Ok(block)
    }

    /// For a name that is still to be defined.
    fn stand_ins(&mut self, name: &Name<'t>, ty: Ty, loc: Loc) -> Result<Parts> {
        let parts: Parts =
            self.r.leaves(ty)?.iter().map(|&(ty, _)| self.b.f.new_value(ty, Definition::Param)).collect();
        let stretch = self.scope.store(&parts);
        *self.scope.values.entry(name) = self.scope.used_early(stretch, name, loc);
        Ok(parts)
    }

    /// A value whose type has been read.
    #[inline]
    pub fn parts(&mut self, ty: Ty) -> Result<Parts> {
        if ty.as_type().is_some() { Ok(smallvec![self.value(ty)?]) } else { self.aggregate_parts(ty) }
    }

    fn aggregate_parts(&mut self, ty: Ty) -> Result<Parts> {
        if self.r.s.peek() != b'%' {
            self.r.leaves(ty)?;
            return self.constant_parts(ty);
        }
        let (loc, name) = (self.r.s.loc(), Name::read(&mut self.r.s)?);
        let Some(named) = *self.scope.values.entry(&name) else { return self.stand_ins(&name, ty, loc) };
        let parts = self.scope.parts_of(named.meaning);
        let agrees = self.r.leaves(ty)?.iter().map(|&(ty, _)| ty).eq(parts.iter().map(|&part| self.b.f.ty(part)));
        if agrees { Ok(Parts::from_slice(parts)) } else { Err(wrong_type(&name, loc)) }
    }

    /// As `parts`, for a type that is one value in the IR.
    pub fn value(&mut self, ty: Ty) -> Result<Value> {
        if self.r.s.peek() != b'%' {
            return self.constant_value(ty);
        }
        let (loc, name) = (self.r.s.loc(), Name::read(&mut self.r.s)?);
        let Some(named) = *self.scope.values.entry(&name) else { return Ok(self.stand_ins(&name, ty, loc)?[0]) };
        match (ty, self.scope.parts_of(named.meaning)) {
            (Ty::Number(ty), &[value]) if self.b.f.ty(value) == ty => Ok(self.narrowed.resolve(value)),
            // An `alloca` that names no address space gives a flat pointer.
            (Ty::Pointer(Type::I64, 0), [variable]) if let Some(&flat) = self.flat_variables.get(variable) => Ok(flat),
            // A pointer is not narrowed, so that it can be traced to its object.
            (Ty::Pointer(ty, _) | Ty::Bfloat(ty), &[value]) if self.b.f.ty(value) == ty => Ok(value),
            _ => Err(wrong_type(&name, loc)),
        }
    }

    fn constant_value(&mut self, ty: Ty) -> Result<Value> {
        if let Ty::Number(scalar) = ty
            && !scalar.is_vector()
            && let Some(bits) = number(self.r.s.peek_word(), scalar)
        {
            self.r.s.skip_word();
            return Ok(self.b.f.constant(scalar, bits));
        }
        Ok(self.constant_parts(ty)?[0])
    }

    fn constant_parts(&mut self, ty: Ty) -> Result<Parts> {
        let (constant, mut parts) = (self.r.constant(ty)?, Parts::new());
        let block = std::mem::replace(&mut self.b.block, self.b.f.entry());
        self.materialize(&constant, ty, &mut parts);
        self.b.block = block;
        Ok(parts)
    }

    fn materialize(&mut self, constant: &Constant, ty: Ty, parts: &mut Parts) {
        let members = |this: &mut Self, parts: &mut Parts| {
            for (index, (member, _)) in (0..ty.member_count()).filter_map(|index| Some((index, ty.member(index)?))) {
                this.materialize(constant.member(index), member, parts);
            }
        };
        let Some(ty) = ty.as_type() else {
            return if ty.leaf_count() > 0 {
                members(self, parts)
            };
        };
        let value = match *constant {
            Constant::Poison => self.b.poison(ty),
            Constant::Zero => self.b.splat_constant(ty, 0),
            Constant::Bits(bits) => self.b.splat_constant(ty, bits),
            Constant::Address(global, offset) => {
                let base = *self.addresses.entry(global).or_insert_with(|| {
                    let op = self.b.op(
                        generic::ADDRESS_OF,
                        &[],
                        &[pointer_type(self.r.module.globals[global as usize].space, self.r.is_gcn)],
                    );
                    self.b.attach(op, &[(Key::Global, global)]);
                    self.b.f.ops[op].result()
                });
                let address = self.displaced(base, offset);
                self.b.resize(address, ty.bits, generic::ZEXT)
            }
            Constant::Flat(ref pointer, space) => {
                let mut narrow = Parts::new();
                self.materialize(pointer, Ty::Pointer(Type::I32, space), &mut narrow);
                self.cast_to_flat(narrow[0], if space == 3 { Space::Local } else { Space::Private })
            }
            Constant::Combined(code, ref operands) => {
                let mut values = Parts::new();
                operands.iter().for_each(|operand| self.materialize(operand, Ty::Number(ty), &mut values));
                self.b.value(code, &values, ty)
            }
            Constant::Members(_) => {
                let mut lanes = Parts::new();
                members(self, &mut lanes);
                self.b.value(generic::BUILD, &lanes, ty)
            }
        };
        parts.push(value);
    }

    /// A type that is one value in the IR, and such a value.
    pub fn operand(&mut self) -> Result<Value> {
        let (ty, _) = self.r.first_class_type()?;
        self.value(ty)
    }

    #[inline]
    pub fn next_operand(&mut self) -> Result<Value> {
        self.r.s.expect(b',')?;
        self.operand()
    }

    pub fn pointer(&mut self) -> Result<(Value, Space)> {
        match (self.r.s.loc(), self.r.ty()?) {
            (loc, ty @ Ty::Pointer(Type::I32 | Type::I64, number)) => Ok((self.value(ty)?, self.r.space(number, loc)?)),
            (loc, _) => loc.fail("expected a pointer"),
        }
    }

    pub fn constant_of(&self, value: Value) -> Result<u32> {
        let constant = self.b.f.as_constant(value).map(|bits| bits as u32);
        constant.ok_or_else(|| self.b.loc.error("an argument of this intrinsic must be a constant"))
    }
}
