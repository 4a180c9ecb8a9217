//! The intrinsics that are one of GCN's instructions: by the `intrinsic` of a row, or as a line of assembly.

use super::atomics::Update;
use super::calls::Argument;
use super::function::{FunctionReader, Parts};
use super::inline_asm::Assembly;
use super::memory::Region;
use super::types::Ty;
use crate::error::Result;
use crate::ir::*;
use crate::spec::{Class, OpCode, Port, Trait};
use crate::tables::generic::*;
use crate::tables::{amdil, feature};
use smallvec::smallvec;
use std::sync::LazyLock;

/// An intrinsic's name; its template, where `#` is its first argument as a number and `$` one in a register; the bank of
/// those registers, and of its result; and what else it does.
#[rustfmt::skip]
const LINES: [(&str, &str, Bank, Option<Key>); 29] = [
    ("amdgcn.s.sleep", "s_sleep #", Bank::Scalar, Some(Key::Hint)),
    ("amdgcn.s.nop", "s_nop #", Bank::Scalar, Some(Key::Hint)),
    ("amdgcn.s.setprio", "s_setprio #", Bank::Scalar, Some(Key::Hint)),
    ("amdgcn.s.incperflevel", "s_incperflevel #", Bank::Scalar, Some(Key::Hint)),
    ("amdgcn.s.decperflevel", "s_decperflevel #", Bank::Scalar, Some(Key::Hint)),
    ("amdgcn.s.ttracedata", "s_mov_b32 m0, $0\ns_ttracedata", Bank::Scalar, Some(Key::Hint)),
    ("amdgcn.s.dcache.inv", "s_dcache_inv", Bank::Scalar, Some(Key::Hint)),
    ("amdgcn.s.dcache.inv.vol", "s_dcache_inv_vol", Bank::Scalar, Some(Key::Hint)),
    ("amdgcn.s.dcache.wb", "s_dcache_wb", Bank::Scalar, Some(Key::Hint)),
    ("amdgcn.s.dcache.wb.vol", "s_dcache_wb_vol", Bank::Scalar, Some(Key::Hint)),
    ("amdgcn.buffer.wbinvl1", "buffer_wbinvl1", Bank::Scalar, Some(Key::Hint)),
    ("amdgcn.buffer.wbinvl1.vol", "buffer_wbinvl1_vol", Bank::Scalar, Some(Key::Hint)),
    ("amdgcn.buffer.wbinvl1.sc", "buffer_wbinvl1_sc", Bank::Scalar, Some(Key::Hint)),
    ("amdgcn.s.sethalt", "s_sethalt #", Bank::Scalar, None),
    ("amdgcn.s.sendmsg", "s_mov_b32 m0, $0\ns_sendmsg #", Bank::Scalar, None),
    ("amdgcn.s.sendmsghalt", "s_mov_b32 m0, $0\ns_sendmsghalt #", Bank::Scalar, None),
    ("amdgcn.s.getreg", "s_getreg_b32 $0, #", Bank::Scalar, None),
    ("get.fpmode", "s_getreg_b32 $0, hwreg(HW_REG_MODE, 0, 19)", Bank::Scalar, None),
    ("get.fpenv", "s_getreg_b32 ${0.0}, hwreg(HW_REG_MODE, 0, 23)\ns_getreg_b32 ${0.1}, hwreg(HW_REG_TRAPSTS, 0, 5)", Bank::Scalar, None),
    ("amdgcn.s.getpc", "s_getpc_b64 $0", Bank::Scalar, None),
    ("amdgcn.s.memtime", "s_memtime $0", Bank::Scalar, None),
    ("readcyclecounter", "s_memtime $0", Bank::Scalar, None),
    ("amdgcn.s.memrealtime", "s_memrealtime $0", Bank::Scalar, None),
    ("readsteadycounter", "s_memrealtime $0", Bank::Scalar, None),
    ("amdgcn.endpgm", "s_endpgm", Bank::Scalar, None),
    ("debugtrap", "s_trap 3", Bank::Scalar, None),
    // A result of these may not share a register with an operand, and none of assembly does.
    ("amdgcn.qsad.pk.u16.u8", "v_qsad_pk_u16_u8 $0, $1, $2, $3", Bank::Vector, None),
    ("amdgcn.mqsad.pk.u16.u8", "v_mqsad_pk_u16_u8 $0, $1, $2, $3", Bank::Vector, None),
    ("amdgcn.mqsad.u32.u8", "v_mqsad_u32_u8 $0, $1, $2, $3", Bank::Vector, None),
];

/// Before gfx9 a wave that is preempted at the global wave sync must ask again, and a bit of TRAPSTS says so.
const UNTIL_HEARD: [&str; 2] = [
    "1:\ns_setreg_imm32_b32 hwreg(HW_REG_TRAPSTS, 8, 1), 0\n",
    "\ns_getreg_b32 vcc_lo, hwreg(HW_REG_TRAPSTS, 8, 1)\ns_cmp_lg_u32 vcc_lo, 0\ns_cbranch_scc1 1b",
];

fn fits(port: &Port, ty: Type) -> bool {
    match port.class {
        Class::Half => ty.scalar() == Type::float(16) && ty.lanes() <= 2,
        Class::Float => ty == Type::float(port.width.fixed()),
        _ => ty.total_bits() == u32::from(port.width.fixed()),
    }
}

/// The ops whose rows name `llvm.amdgcn.<name>`.
pub fn ops_of_intrinsic(name: &str) -> impl Iterator<Item = OpCode> {
    static WITH_INTRINSICS: LazyLock<Vec<OpCode>> =
        LazyLock::new(|| OpCode::all().filter(|code| !code.row().intrinsic.is_empty()).collect());
    WITH_INTRINSICS.iter().copied().filter(move |code| code.row().intrinsic == name)
}

impl FunctionReader<'_, '_, '_> {
    pub fn fence(&mut self, flags: Flags) {
        let fence = self.b.op(FENCE, &[], &[]);
        self.b.f.ops[fence].flags = flags;
    }

    /// An argument past the row's operands says whether to clamp.
    fn by_row(&mut self, name: &str, values: &[Value], ty: Type) -> Result<Option<Value>> {
        let suits = |code: &OpCode| {
            let (row, types) = (code.row(), values.iter().map(|&value| self.b.f.ty(value)));
            values.len() == row.operands.len() + usize::from(row.is(Trait::Reduces))
                && row.operands.iter().zip(types).all(|(port, ty)| fits(port, ty))
        };
        let Some(mut code) = ops_of_intrinsic(name).find(suits) else { return Ok(None) };
        let row = code.row();
        if let Some(chip) = self.r.chip.filter(|chip| !row.exists_on(chip)) {
            return self.b.loc.fail(format!(
                "'llvm.amdgcn.{name}' needs {}, which {} lacks",
                row.mnemonic(),
                chip.name
            ));
        }
        let operand = |(port, &value): (&Port, &Value)| match (port.width.fixed(), row.form.is_scalar()) {
            (_, true) => self.first_lane(value),
            (32, _) if port.class != Class::Float => self.dwords(value)[0],
            _ => value,
        };
        let operands = Vec::from_iter(row.operands.iter().zip(values).map(operand));
        let clamps = values.get(operands.len()).map(|&clamp| self.constant_of(clamp)).transpose()? == Some(1);
        code = row.clamped.filter(|_| clamps).unwrap_or(code);
        let (port, bits) = (row.results[0], row.result_width().fixed());
        let value =
            self.b.value(code, &operands, if port.class == Class::Float { Type::float(bits) } else { Type::int(bits) });
        Ok(Some(match port.class {
            Class::Float if clamps => self.b.value(amdil::CLAMP, &[value], ty),
            _ if name == "frexp.exp" => {
                let short = self.b.resize(value, 16, ZEXT);
                self.b.resize(short, ty.bits, SEXT)
            }
            Class::Half if ty.total_bits() <= 32 => self.joined(&[value], ty),
            _ => self.b.bitcast(value, ty),
        }))
    }

    fn line(
        &mut self,
        template: &str,
        bank: Bank,
        marker: Option<Key>,
        mut values: &[Value],
        ty: Option<Type>,
    ) -> Result<Parts> {
        let mut template = template.to_owned();
        if template.contains('#')
            && let Some(&number) = values.split_off_first()
        {
            template = template.replace('#', &(self.constant_of(number)? & 0xffff).to_string());
        }
        let results = Vec::from_iter(ty.map(|ty| (bank, ty.total_bits().div_ceil(32) as usize)));
        let operands = values.iter().map(|&value| (bank, self.dwords(value))).collect();
        let dwords = self.assembly(Assembly { template, results, operands, markers: Vec::from_iter(marker) })?;
        Ok(dwords.iter().zip(ty).map(|(dwords, ty)| self.joined(dwords, ty)).collect())
    }

    /// The last argument is the resource.
    fn global_wave_sync(&mut self, name: &str, values: &[Value]) -> Result<Option<Parts>> {
        let (value, operands) = match *values {
            [value, resource] => ("$1", vec![(Bank::Scalar, vec![resource]), (Bank::Vector, vec![value])]),
            [resource] => ("", vec![(Bank::Scalar, vec![resource])]),
            _ => return Ok(None),
        };
        let [before, after] = if self.r.has(feature::GLOBAL) { ["", ""] } else { UNTIL_HEARD };
        let template =
            format!("s_lshl_b32 m0, $0, 16\n{before}{} {value} gds\ns_waitcnt 0{after}", name.replace('.', "_"));
        self.assembly(Assembly { template, operands, ..Assembly::default() }).map(|_| Some(Parts::new()))
    }

    /// `name` follows `llvm.`.
    pub fn gcn_intrinsic(
        &mut self,
        name: &str,
        arguments: &[Argument],
        values: &[Value],
        result: Ty,
    ) -> Result<Option<Parts>> {
        let ty = result.as_type();
        if let Some((_, template, bank, marker)) = LINES.into_iter().find(|(own, ..)| *own == name) {
            return self.line(template, bank, marker, values, ty).map(Some);
        }
        // Before gfx9 the trap handler finds the queue in s[0:1]. No wave comes back from it.
        if let "trap" | "ubsantrap" = name {
            if self.r.has(feature::APERTURES) {
                return self.line("s_trap 2", Bank::Scalar, None, &[], None).map(Some);
            }
            let queue = self.b.value(amdil::QUEUE_POINTER, &[], Type::I64);
            return self.line("s_mov_b64 s[0:1], $0\ns_trap 2", Bank::Scalar, None, &[queue], None).map(Some);
        }
        let Some(name) = name.strip_prefix("amdgcn.") else { return Ok(None) };
        match (name, values, ty) {
            ("wave.barrier" | "sched.barrier" | "sched.group.barrier" | "iglp.opt", ..) => {
                self.fence(Flags::SEQ_CST | Flags::WAVEFRONT)
            }
            // A release waits for all that another wave could see.
            ("s.waitcnt", ..) => self.fence(Flags::RELEASE | Flags::AGENT),
            _ if name.starts_with("ds.gws.") => return self.global_wave_sync(name, values),
            _ if name.contains("buffer.") => return self.buffer_access(name, values, ty),
            ("ds.append" | "ds.consume", &[pointer, _], Some(Type::I32))
                if matches!(arguments[0].ty, Ty::Pointer(_, 3)) =>
            {
                let template = format!("s_mov_b32 m0, $1\n{} $0", name.replace('.', "_"));
                let (results, operands) = (vec![(Bank::Vector, 1)], vec![(Bank::Scalar, vec![pointer])]);
                let dwords = self.assembly(Assembly { template, results, operands, markers: Vec::new() })?;
                return Ok(Some(dwords.concat().into()));
            }
            ("div.scale", &[numerator, denominator, scales_numerator], _) => {
                let scaled = if self.constant_of(scales_numerator)? == 1 { numerator } else { denominator };
                let (operands, ty) = ([scaled, denominator, numerator], self.b.f.ty(numerator));
                let results = [(amdil::DIV_SCALE, ty), (amdil::DIV_SCALED, Type::I1)];
                return Ok(Some(results.map(|(code, ty)| self.b.value(code, &operands, ty))[..].into()));
            }
            (_, &[pointer, operand, ..], _)
                if let (Some(operation), Ty::Pointer(_, number)) = (former_atomic(name), arguments[0].ty) =>
            {
                let at =
                    Region { pointer, space: self.r.space(number, self.b.loc)?, align: self.b.f.ty(operand).bytes() };
                let update = Update { operation, operand, expected: None, ty: arguments[1].ty };
                return Ok(Some(smallvec![self.atomic(at, update, Flags::SEQ_CST | Flags::AGENT)?]));
            }
            ("rsq.clamp", &[value], Some(ty)) if ty.is_float && ty.bits >= 32 => {
                let (code, most) = if ty.bits == 32 {
                    (amdil::RSQ, f32::MAX.to_bits().into())
                } else {
                    (amdil::RSQ64, f64::MAX.to_bits())
                };
                let root = self.b.value(code, &[value], ty);
                let below = self.b.with_constant(FMIN, root, most.into());
                return Ok(Some(smallvec![self.b.with_constant(FMAX, below, u128::from(most) | 1 << (ty.bits - 1))]));
            }
            ("mul.u24" | "mul.i24", _, Some(Type::I64)) => {
                let (low, high) = (
                    self.by_row(name, values, Type::I32)?,
                    self.by_row(&name.replace("mul", "mulhi"), values, Type::I32)?,
                );
                return Ok(low
                    .zip(high)
                    .map(|(low, high)| smallvec![self.b.value(amdil::PAIR, &[low, high], Type::I64)]));
            }
            ("addrspacecast.nonnull", &[pointer], Some(ty)) => {
                return Ok(Some(smallvec![self.converted_by(
                    "addrspacecast",
                    pointer,
                    arguments[0].ty,
                    result,
                    ty
                )?]));
            }
            ("class", &[_, classes], _) if self.b.f.as_constant(classes).is_some() => return Ok(None),
            (.., Some(ty)) => {
                let value = self
                    .wave_op(name, values, ty)?
                    .map_or_else(|| self.by_row(name, values, ty), |value| Ok(Some(value)))?;
                return Ok(value.map(|value| smallvec![value]));
            }
            _ => return Ok(None),
        }
        Ok(Some(Parts::new()))
    }
}

/// What `atomicrmw` calls an intrinsic of LLVM 18 or earlier.
fn former_atomic(name: &str) -> Option<&str> {
    match name {
        "atomic.inc" => Some("uinc_wrap"),
        "atomic.dec" => Some("udec_wrap"),
        _ => ["ds.", "global.atomic.", "flat.atomic."]
            .iter()
            .find_map(|prefix| name.trim_end_matches(".num").strip_prefix(prefix))
            .filter(|own| ["fadd", "fmin", "fmax"].contains(own)),
    }
}
