//! Accesses through a buffer's descriptor, which the hardware checks against its size. Each is a line of assembly.

use super::function::{FunctionReader, Parts};
use super::inline_asm::Assembly;
use crate::error::Result;
use crate::ir::*;
use crate::tables::generic::*;
use smallvec::smallvec;

const ATOMICS: [&str; 15] =
    ["swap", "cmpswap", "add", "sub", "smin", "umin", "smax", "umax", "and", "or", "xor", "inc", "dec", "fmin", "fmax"];

impl FunctionReader<'_, '_, '_> {
    /// What follows `llvm.amdgcn.`. A descriptor is a `<4 x i32>`, or a pointer of 128 bits.
    pub fn buffer_access(&mut self, name: &str, values: &[Value], ty: Option<Type>) -> Result<Option<Parts>> {
        let name = name.replace(".ptr.", ".").replace(".atomic.buffer.", ".buffer.");
        let (indexes, operation) = match (name.split_once(".buffer."), values, ty) {
            (Some(("make", "rsrc")), &[base, stride, records, format], Some(ty)) if ty.total_bits() == 128 => {
                let [base, stride, records] = [base, stride, records].map(|value| self.dwords(value));
                let (high, stride) =
                    (self.b.with_constant(AND, base[base.len() - 1], 0xffff), self.b.with_constant(SHL, stride[0], 16));
                let dwords = [base[0], self.b.binary(OR, high, stride), records[0], format];
                return Ok(Some(smallvec![self.joined(&dwords, ty)]));
            }
            (Some(("s", "load")), &[resource, offset, _], Some(ty)) => {
                return self.scalar_buffer_load(resource, offset, ty);
            }
            (Some((kind @ ("raw" | "struct"), operation)), ..) => (kind == "struct", operation),
            _ => return Ok(None),
        };
        let Some((data, &[resource, ref vector @ .., scalar, policy])) =
            values.split_at_checked(values.len().saturating_sub(4 + usize::from(indexes)))
        else {
            return Ok(None);
        };
        let Some(moved) = ty.or(data.first().map(|&value| self.b.f.ty(value))) else { return Ok(None) };
        let atomic = operation.strip_prefix("atomic.").filter(|own| ATOMICS.contains(own));
        let size = match (operation, moved.total_bits()) {
            (_, bits @ (32 | 64)) if let Some(atomic) = atomic => {
                format!("atomic_{atomic}{}", if bits == 64 { "_x2" } else { "" })
            }
            ("load", 8) => "load_ubyte".to_owned(),
            ("load", 16) => "load_ushort".to_owned(),
            ("store", 8) => "store_byte".to_owned(),
            ("store", 16) => "store_short".to_owned(),
            ("load" | "store", 32) => format!("{operation}_dword"),
            ("load" | "store", bits @ (64 | 96 | 128)) => format!("{operation}_dwordx{}", bits / 32),
            _ => return Ok(None),
        };
        let (policy, data) =
            (self.constant_of(policy)?, Vec::from_iter(data.iter().flat_map(|&value| self.dwords(value))));
        // An atomic gives its old value in place of its data, if GLC asks for it.
        let results =
            Vec::from_iter(ty.map(|ty| (Bank::Vector, data.len().max(ty.total_bits().div_ceil(32) as usize))));
        let copies = String::from_iter(
            (0..data.len())
                .filter(|_| atomic.is_some())
                .map(|dword| format!("v_mov_b32 ${{0.{dword}}}, ${{1.{dword}}}\n")),
        );
        let first = results.len() + usize::from(!data.is_empty());
        let bits = [
            (indexes, " idxen"),
            (true, " offen"),
            (policy & 1 != 0 || atomic.is_some(), " glc"),
            (policy & 2 != 0, " slc"),
        ];
        let bits = String::from_iter(bits.into_iter().filter_map(|(is_set, name)| is_set.then_some(name)));
        let template = format!("{copies}buffer_{size} $0, ${first}, ${}, ${}{bits}", first + 1, first + 2);
        let markers = [Key::ForEachValue].into_iter().chain((!data.is_empty()).then_some(Key::WritesMemory)).collect();
        let operands = [
            (Bank::Vector, data),
            (Bank::Vector, vector.to_vec()),
            (Bank::Scalar, self.dwords(resource)),
            (Bank::Scalar, vec![scalar]),
        ];
        let operands = operands.into_iter().filter(|(_, dwords)| !dwords.is_empty()).collect();
        let dwords = self.assembly(Assembly { template, results, operands, markers })?;
        Ok(Some(
            dwords
                .iter()
                .zip(ty)
                .map(|(dwords, ty)| self.joined(&dwords[..ty.total_bits().div_ceil(32) as usize], ty))
                .collect(),
        ))
    }

    fn scalar_buffer_load(&mut self, resource: Value, offset: Value, ty: Type) -> Result<Option<Parts>> {
        if !ty.total_bits().is_multiple_of(32) {
            return Ok(None);
        }
        let (resource, mut dwords) = (self.dwords(resource), Vec::new());
        while let left @ 1.. = ty.total_bits() as usize / 32 - dwords.len() {
            let (count, suffix) =
                [(4, "x4"), (2, "x2")].into_iter().find(|&(count, _)| count <= left).unwrap_or((1, ""));
            let offset = self.b.with_constant(ADD, offset, 4 * dwords.len() as u128);
            let (template, results) = (format!("s_buffer_load_dword{suffix} $0, $1, $2"), vec![(Bank::Scalar, count)]);
            let operands = vec![(Bank::Scalar, resource.clone()), (Bank::Scalar, vec![offset])];
            dwords.extend(
                self.assembly(Assembly { template, results, operands, markers: vec![Key::ForEachValue] })?.concat(),
            );
        }
        Ok(Some(smallvec![self.joined(&dwords, ty)]))
    }
}
