//! The intrinsics that move lanes of vectors, and those that leave out the lanes of a mask.

use super::calls::{Argument, values_of};
use super::function::{FunctionReader, Parts};
use super::instructions::generic_op;
use super::memory::Region;
use super::types::Ty;
use crate::error::Result;
use crate::ir::*;
use crate::tables::generic::*;
use smallvec::smallvec;

/// Where the lanes of a masked access are.
enum Spacing {
    /// This many bytes apart, from one pointer on.
    Strided(Value),
    /// One after the other, with no gap for a lane that is left out.
    Compressed,
    /// Each at a pointer of its own.
    Scattered,
}

impl FunctionReader<'_, '_, '_> {
    /// `ty` is that of the first result.
    pub fn rearranged(&mut self, name: &str, values: &[Value], ty: Type, results: usize) -> Option<Parts> {
        let name = name.strip_prefix("experimental.").unwrap_or(name);
        let number = |value: Value| Some(self.b.f.as_constant(value)? as i32 as isize);
        let (count, last) = (ty.lanes(), values.last().and_then(|&last| number(last)));
        let first = values.first().map_or(0, |&first| self.b.f.ty(first).lanes());
        if !ty.is_vector() || !name.starts_with("vector.") && name != "stepvector" && name != "get.active.lane.mask" {
            return None;
        }
        let all = Vec::from_iter(values.iter().flat_map(|&value| self.lanes(value)));
        let picks: Vec<usize> = match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
            "vector.reverse" => (0..count).rev().collect(),
            "vector.extract" => (usize::try_from(last?).ok()?..).take(count).collect(),
            "vector.splice" | "vector.splice.left" => {
                (last?.rem_euclid(count as isize + isize::from(last? > 0)) as usize..).take(count).collect()
            }
            "vector.splice.right" => (count.checked_sub(usize::try_from(last?).ok()?)?..).take(count).collect(),
            "vector.insert" => {
                let inserted =
                    usize::try_from(last?).ok()?..usize::try_from(last?).ok()? + all.len().checked_sub(count + 1)?;
                (0..count)
                    .map(|lane| if inserted.contains(&lane) { count + lane - inserted.start } else { lane })
                    .collect()
            }
            "vector.interleave" => (0..count)
                .map(|lane| lane.checked_rem(values.len()).map(|own| own * first + lane / values.len()))
                .collect::<Option<_>>()?,
            "vector.deinterleave" => (0..count * results).map(|at| at % count * results + at / count).collect(),
            "vector.compress" if let &[vector, mask, rest] = values => {
                return Some(smallvec![self.compressed(vector, mask, rest)]);
            }
            "vector.partial.reduce.add" | "vector.partial.reduce.fadd" if values.len() == 2 => {
                let (code, mut sums) = (if ty.is_float { FADD } else { ADD }, all.get(..count)?.to_vec());
                all[count..]
                    .iter()
                    .enumerate()
                    .for_each(|(at, &lane)| sums[at % count] = self.b.binary(code, sums[at % count], lane));
                return Some(smallvec![self.with_lanes(&sums, ty)]);
            }
            "vector.match" if let &[vector, wanted, mask] = values => {
                let none = self.b.splat_constant(ty, 0);
                let found = self.lanes(wanted).into_iter().fold(none, |found, one| {
                    let everywhere = self.b.splat(self.b.f.ty(vector), one);
                    let is_it = self.b.compare(EQ, vector, everywhere);
                    self.b.binary(OR, found, is_it)
                });
                return Some(smallvec![self.b.binary(AND, found, mask)]);
            }
            "stepvector" => {
                let lanes = Vec::from_iter((0..count).map(|lane| self.b.f.constant(ty.scalar(), lane as u128)));
                return Some(smallvec![self.with_lanes(&lanes, ty)]);
            }
            "get.active.lane.mask" if let &[base, end] = values => {
                let room = self.b.binary(USUB_SAT, end, base);
                return Some(smallvec![self.first_lanes(room, ty)]);
            }
            _ => return None,
        };
        let lanes: Vec<Value> = picks.into_iter().map(|pick| all.get(pick).copied()).collect::<Option<_>>()?;
        Some(lanes.chunks(count).map(|own| self.with_lanes(own, ty)).collect())
    }

    /// The lanes that a mask picks, and then those of `rest` that are left.
    fn compressed(&mut self, vector: Value, mask: Value, rest: Value) -> Value {
        let (ty, first) = (self.b.f.ty(rest), self.b.f.int32(0));
        let pairs = self.lanes(vector).into_iter().zip(self.lanes(mask));
        let place = |(packed, next): (Value, Value), (lane, is_picked): (Value, Value)| {
            let (with_lane, step) =
                (self.b.value(INSERT, &[packed, lane, next], ty), self.b.resize(is_picked, 32, ZEXT));
            (self.select(is_picked, with_lane, packed), self.b.binary(ADD, next, step))
        };
        pairs.fold((rest, first), place).0
    }

    /// Updates what each pointer of a vector points to, one after the other.
    pub fn histogram(&mut self, operation: &str, arguments: &[Argument]) -> Result<Option<Parts>> {
        let code = generic_op("", &operation.replace('.', "_"), &[ADD, UADD_SAT, UMIN, UMAX]);
        let values = values_of(arguments);
        let (Some(code), Some(Ty::Pointer(_, number)), &[pointers, amount, mask]) =
            (code, arguments.first().map(|own| own.ty), &values[..])
        else {
            return Ok(None);
        };
        let (space, ty) = (self.r.space(number, self.b.loc)?, self.b.f.ty(amount));
        for (pointer, is_wanted) in self.lanes(pointers).into_iter().zip(self.lanes(mask)) {
            let at = Region { pointer, space, align: Ty::Number(ty).align() as u32 };
            self.when(is_wanted, &[], |this| {
                let old = this.access(LOAD, at, &[], &[ty], Flags::empty()).at(0);
                let new = this.b.binary(code, old, amount);
                this.access(STORE, at, &[new], &[], Flags::empty()).iter().collect()
            });
        }
        Ok(Some(Parts::new()))
    }

    /// A mask of the lanes whose number is below `end`.
    fn first_lanes(&mut self, end: Value, ty: Type) -> Value {
        let lanes = Vec::from_iter((0..ty.lanes()).map(|lane| self.b.compare_constant(UGT, end, lane as u128)));
        self.with_lanes(&lanes, ty.with_element(Type::I1))
    }

    /// What follows `llvm.masked.`. Before LLVM 22 the alignment is an argument, after the pointer.
    pub fn masked(&mut self, name: &str, arguments: &[Argument]) -> Result<Option<Parts>> {
        let is_store = matches!(name, "store" | "scatter" | "compressstore");
        let (mut values, at) = (values_of(arguments), usize::from(is_store));
        let align = (values.len() == 4).then(|| self.constant_of(values.remove(at + 1))).transpose()?;
        let (data, mask) = match values[..] {
            [data, _, mask] if is_store => (data, mask),
            [_, mask, data] => (data, mask),
            _ => return Ok(None),
        };
        let spacing = match name {
            "load" | "store" => Spacing::Strided(self.b.f.int32(self.b.f.ty(data).scalar().bytes())),
            "expandload" | "compressstore" => Spacing::Compressed,
            "gather" | "scatter" => Spacing::Scattered,
            _ => return Ok(None),
        };
        self.lane_by_lane(arguments.get(at), align, spacing, data, mask, is_store)
    }

    /// `data` is what is stored, or what a load gives for a lane that is left out.
    fn lane_by_lane(
        &mut self,
        pointer: Option<&Argument>,
        align: Option<u32>,
        spacing: Spacing,
        data: Value,
        mask: Value,
        is_store: bool,
    ) -> Result<Option<Parts>> {
        let Some(Argument { ty: Ty::Pointer(shape, number), parts, passing }) = pointer else { return Ok(None) };
        let (ty, space) = (self.b.f.ty(data), self.r.space(*number, self.b.loc)?);
        let is_scattered = matches!(spacing, Spacing::Scattered);
        // Lanes of a vector in memory follow each other bit by bit.
        if !ty.bits.is_multiple_of(8) && matches!(spacing, Spacing::Strided(_))
            || self.b.f.ty(mask) != ty.with_element(Type::I1)
            || shape.lanes() != if is_scattered { ty.lanes() } else { 1 }
        {
            return Ok(None);
        }
        let (size, pointers) = (ty.scalar().bytes(), self.lanes(parts[0]));
        let (align, mut next, mut lanes) =
            (align_at(align.or(passing.align).unwrap_or(1).max(1), size), pointers[0], Vec::new());
        for (index, (lane, is_wanted)) in self.lanes(data).into_iter().zip(self.lanes(mask)).enumerate() {
            let at = Region { pointer: if is_scattered { pointers[index] } else { next }, space, align };
            lanes.extend(match is_store {
                true => self
                    .when(is_wanted, &[], |this| this.access(STORE, at, &[lane], &[], Flags::empty()).iter().collect()),
                false => self.when(is_wanted, &[lane], |this| {
                    this.access(LOAD, at, &[], &[ty.scalar()], Flags::empty()).iter().collect()
                }),
            });
            let step = match spacing {
                Spacing::Strided(bytes) => self.b.resize(bytes, shape.bits, SEXT),
                _ => {
                    let count = self.b.resize(is_wanted, shape.bits, ZEXT);
                    self.b.with_constant(MUL, count, size.into())
                }
            };
            next = self.b.binary(PTRADD, next, step);
        }
        Ok(Some(if is_store { Parts::new() } else { smallvec![self.with_lanes(&lanes, ty)] }))
    }

    /// What follows `llvm.vp.`. A lane that is masked, or past the length, is poison: so arithmetic can ignore both.
    pub fn predicated(
        &mut self,
        name: &str,
        arguments: &[Argument],
        result: Ty,
        flags: Flags,
    ) -> Result<Option<Parts>> {
        let values = values_of(arguments);
        let (&[ref operands @ .., mask, length], true) = (&values[..], values.len() == arguments.len()) else {
            return Ok(None);
        };
        let (own, ty) = (&arguments[..operands.len()], result.as_type());
        let within = self.first_lanes(length, self.b.f.ty(mask));
        if let ("select" | "merge", &[condition, chosen]) = (name, operands) {
            let condition = self.b.binary(AND, condition, within);
            return Ok(Some(smallvec![self.b.select(condition, chosen, mask)]));
        }
        let (mask, stride) =
            (self.b.binary(AND, mask, within), name.starts_with("strided.").then(|| operands.last()).flatten());
        let value = match (name.trim_start_matches("strided."), operands, ty) {
            ("load" | "gather" | "store" | "scatter", &[first, ..], _) => {
                let data = ty.map_or(first, |ty| self.b.poison(ty));
                let size = self.b.f.ty(data).scalar().bytes();
                let spacing = match name {
                    "gather" | "scatter" => Spacing::Scattered,
                    _ => Spacing::Strided(stride.copied().unwrap_or_else(|| self.b.f.int32(size))),
                };
                let pointer = own.get(usize::from(ty.is_none()));
                let align = pointer.and_then(|pointer| pointer.passing.align).unwrap_or(1 << size.trailing_zeros());
                return self.lane_by_lane(pointer, Some(align), spacing, data, mask, ty.is_none());
            }
            (_, &[start, vector], Some(ty))
                if let Some(code) = name.strip_prefix("reduce.").and_then(super::intrinsics::reducing_op) =>
            {
                self.lanes(vector).into_iter().zip(self.lanes(mask)).fold(start, |sum, (lane, counts)| {
                    let with_lane = self.flagged(code, &[sum, lane], ty, flags);
                    self.b.select(counts, with_lane, sum)
                })
            }
            _ => return self.by_name(name, own, result, flags),
        };
        Ok(Some(smallvec![value]))
    }
}
