//! Values, and the text of those that are constants.

use super::codes::constants::*;
use super::instructions::{CASTS, INTEGER_OPS};
use super::stream::Block;
use super::types::Shape;
use super::{MAX_TEXT_BYTES, Module, Result, malformed, quoted, quoted_fields};
use std::fmt::Write;

const MAX_DEPTH: u32 = 200;

pub enum Definition<'b> {
    Named(String),
    /// By an instruction, or as a parameter without a name.
    Numbered,
    /// The code of its record, and the fields.
    Constant(u32, &'b [u64]),
}

/// The sign is in the lowest bit.
pub fn signed(field: u64) -> i64 {
    match field {
        1 => i64::MIN,
        _ if field & 1 == 0 => (field >> 1) as i64,
        _ => -((field >> 1) as i64),
    }
}

/// Of words, the lowest first.
fn decimal(fields: &[u64]) -> String {
    let (mut words, mut groups) = (Vec::from_iter(fields.iter().map(|&field| signed(field) as u64)), Vec::new());
    while words.iter().any(|&word| word != 0) || groups.is_empty() {
        let rest = words.iter_mut().rfold(0, |above, word| {
            let both = above << 64 | u128::from(*word);
            *word = (both / 1_000_000_000) as u64;
            both % 1_000_000_000
        });
        groups.push(format!("{rest:09}"));
    }
    groups.into_iter().rev().collect()
}

/// Text has a float of 32 bits as the double of the same value, or of the same payload.
fn number(bits: u64, shape: &Shape) -> String {
    let single = f32::from_bits(bits as u32);
    match shape {
        Shape::Float(0) => format!("0xR{bits:04X}"),
        Shape::Float(16) => format!("0xH{bits:04X}"),
        Shape::Float(32) if single.is_nan() => {
            format!("0x{:016X}", bits >> 31 << 63 | 0x7ff << 52 | (bits & 0x7f_ffff) << 29)
        }
        Shape::Float(32) => format!("0x{:016X}", f64::from(single).to_bits()),
        Shape::Float(_) => format!("0x{bits:016X}"),
        _ => bits.to_string(),
    }
}

impl<'b> Module<'b> {
    pub fn read_constants(&mut self, block: &'b Block) -> Result<()> {
        let mut ty = None;
        for (code, fields) in block.each() {
            match (code, fields) {
                (SET_TYPE, &[id]) => ty = Some(id as u32),
                _ => self.values.push((ty.ok_or_else(|| malformed("a constant"))?, Definition::Constant(code, fields))),
            }
        }
        Ok(())
    }

    pub fn type_of(&self, id: u64) -> Result<u32> {
        Ok(self.values.get(id as usize).ok_or_else(|| malformed("the number of a value"))?.0)
    }

    /// One that is not defined yet is the result of a later instruction.
    pub fn value(&self, id: u64) -> Result<String> {
        let mut text = String::new();
        self.write_value(id, &mut text, 0).map(|()| text)
    }

    pub fn typed(&self, id: u64) -> Result<String> {
        let mut text = String::new();
        self.write_typed(id, &mut text, 0).map(|()| text)
    }

    fn write_typed(&self, id: u64, out: &mut String, depth: u32) -> Result<()> {
        let _ = write!(out, "{} ", self.types.name(self.type_of(id)?)?);
        self.write_value(id, out, depth)
    }

    fn write_list(&self, ids: impl Iterator<Item = u64>, out: &mut String, depth: u32) -> Result<()> {
        ids.enumerate().try_for_each(|(index, id)| {
            *out += if index == 0 { "" } else { ", " };
            self.write_typed(id, out, depth + 1)
        })
    }

    fn write_value(&self, id: u64, out: &mut String, depth: u32) -> Result<()> {
        if depth == MAX_DEPTH || out.len() > MAX_TEXT_BYTES / 4 {
            return Err(format!("constants nest at most {MAX_DEPTH} deep, and have at most 256 MiB of text"));
        }
        let (ty, code, fields) = match self.values.get(id as usize) {
            Some(&(ty, Definition::Constant(code, fields))) => (ty, code, fields),
            Some((_, Definition::Named(name))) => return out.write_str(name).map_err(|error| error.to_string()),
            _ => return write!(out, "%{id}").map_err(|error| error.to_string()),
        };
        let shape = self.types.shape(ty)?;
        let [open, close] = match shape {
            Shape::Vector(..) => ["<", ">"],
            Shape::Struct { is_packed: true, .. } => ["<{ ", " }>"],
            Shape::Struct { .. } => ["{ ", " }"],
            _ => ["[", "]"],
        };
        let text = match (code, fields) {
            (NULL, _) if matches!(shape, Shape::Integer(_) | Shape::Float(_)) => number(0, shape),
            (NULL, _) => "zeroinitializer".to_owned(),
            (UNDEF, _) => "undef".to_owned(),
            (POISON, _) => "poison".to_owned(),
            (INTEGER, &[value]) => signed(value).to_string(),
            (WIDE_INTEGER, _) if fields.len() <= 64 => decimal(fields),
            (FLOAT, &[bits, ..]) => number(bits, shape),
            (AGGREGATE, _) => {
                *out += open;
                self.write_list(fields.iter().copied(), out, depth)?;
                close.to_owned()
            }
            (STRING | C_STRING, _) => {
                format!("c{}", quoted(fields.iter().map(|&byte| byte as u8).chain((code == C_STRING).then_some(0))))
            }
            (DATA, _) => {
                let element = self.types.member(ty, 0)?;
                let (name, shape) = (self.types.name(element)?, self.types.shape(element)?);
                let members = Vec::from_iter(fields.iter().map(|&bits| format!("{name} {}", number(bits, shape))));
                format!("{open}{}{close}", members.join(", "))
            }
            (BINARY, &[op, a, b, ..]) if let Some(op) = INTEGER_OPS.get(op as usize) => {
                let _ = write!(out, "{op} (");
                self.write_list([a, b].into_iter(), out, depth)?;
                ")".to_owned()
            }
            (CAST, &[op, _, operand]) if let Some(op) = CASTS.get(op as usize) => {
                let _ = write!(out, "{op} (");
                self.write_typed(operand, out, depth + 1)?;
                format!(" to {})", self.types.name(ty)?)
            }
            // Newer records have flags before the pairs of a type and a value, and one has a range too.
            (OLD_GEP | INBOUNDS_GEP | INRANGE_INDEX_GEP | INRANGE_GEP | GEP, &[pointee, ref rest @ ..]) => {
                let pairs = rest.get(if code == INRANGE_GEP { 4 } else { rest.len() % 2 }..).unwrap_or_default();
                let _ = write!(out, "getelementptr ({}, ", self.types.name(pointee)?);
                self.write_list(pairs.iter().copied().skip(1).step_by(2), out, depth)?;
                ")".to_owned()
            }
            (OLD_INLINE_ASM, [_, texts @ ..]) | (INLINE_ASM, [_, _, texts @ ..]) => {
                let parts = texts.split_first().and_then(|(&length, rest)| rest.split_at_checked(length as usize));
                let Some((template, [_, constraints @ ..])) = parts else { return Err(malformed("inline assembly")) };
                format!("asm {}, {}", quoted_fields(template), quoted_fields(constraints))
            }
            // The reader of text refuses it if a kernel needs it.
            _ => format!("constant_of_kind_{code}"),
        };
        *out += &text;
        Ok(())
    }
}
