//! Finds what reads an intrinsic, and reads those that are one op or a few.

use super::amdgcn::ops_of_intrinsic;
use super::function::{FunctionReader, Parts};
use super::instructions::{binary_op, condition_op, generic_op};

use super::calls::{Argument, values_of};
use super::casts::CASTS;
use super::types::Ty;
use crate::error::Result;
use crate::ir::*;
use crate::spec::{OpCode, Space};
use crate::tables::amdil;
use crate::tables::generic::*;
use smallvec::smallvec;

/// An intrinsic that is one op on its first operands. Those past the op's own only allow more results.
fn as_op(name: &str) -> Option<OpCode> {
    Some(match name {
        "fshl" => FSHL,
        "fshr" => FSHR,
        "smin" => SMIN,
        "smax" => SMAX,
        "umin" => UMIN,
        "umax" => UMAX,
        "abs" => ABS,
        "ctlz" => CTLZ,
        "cttz" => CTTZ,
        "ctpop" => CTPOP,
        "bswap" => BSWAP,
        "bitreverse" => BITREVERSE,
        "uadd.sat" => UADD_SAT,
        "usub.sat" => USUB_SAT,
        "sadd.sat" => SADD_SAT,
        "ssub.sat" => SSUB_SAT,
        "fma" => FMA,
        "fabs" => FABS,
        "copysign" => COPYSIGN,
        "sqrt" => SQRT,
        "ushl.sat" => USHL_SAT,
        "sshl.sat" => SSHL_SAT,
        "fptosi.sat" => FPTOSI_SAT,
        "fptoui.sat" => FPTOUI_SAT,
        "ptrmask" => AND,
        "floor" => FLOOR,
        "ceil" => CEIL,
        "trunc" => FTRUNC,
        "rint" | "nearbyint" | "roundeven" => RINT,
        "round" => ROUND,
        "canonicalize" => CANONICALIZE,
        "minnum" | "minimumnum" => FMIN,
        "maxnum" | "maximumnum" => FMAX,
        "minimum" => FMINIMUM,
        "maximum" => FMAXIMUM,
        "exp2" | "amdgcn.exp2" => EXP2,
        "log2" | "amdgcn.log" => LOG2,
        "exp" => EXP,
        "log" => LOG,
        "exp10" => EXP10,
        "log10" => LOG10,
        "sin" => SIN,
        "cos" => COS,
        "r600.recipsqrt.ieee" | "amdgcn.rsq" => amdil::RSQ,
        "amdgcn.rcp" => amdil::RCP,
        "amdgcn.sqrt" => amdil::ROOT,
        "amdgcn.alignbit" => amdil::BITALIGN,
        "amdgcn.ubfe" => amdil::BFE_U,
        "amdgcn.sbfe" => amdil::BFE_S,
        "amdgcn.frexp.mant" => amdil::MANTISSA,
        "amdgcn.frexp.exp" => amdil::EXPONENT,
        "amdgcn.dispatch.ptr" => amdil::DISPATCH_POINTER,
        "amdgcn.queue.ptr" => amdil::QUEUE_POINTER,
        "amdgcn.dispatch.id" => amdil::DISPATCH_ID,
        "amdgcn.trig.preop" => amdil::TRIG_PREOP,
        "amdgcn.kernarg.segment.ptr" => amdil::KERNARG_POINTER,
        "r600.group.barrier" | "amdgcn.s.barrier" => BARRIER,
        "r600.kill" => KIL,
        "expect" | "expect.with.probability" | "ssa.copy" | "arithmetic.fence" => FREEZE,
        "annotation" | "ptr.annotation" | "launder.invariant.group" | "strip.invariant.group" => FREEZE,
        _ => return None,
    })
}

pub fn reducing_op(name: &str) -> Option<OpCode> {
    let candidates = [ADD, MUL, AND, OR, XOR, SMIN, SMAX, UMIN, UMAX, FADD, FMUL, FMIN, FMAX, FMINIMUM, FMAXIMUM];
    generic_op("", name, &candidates)
}

fn launch_query(name: &str) -> Option<(OpCode, u32)> {
    let (query, axis) = name.strip_prefix("r600.read.").or(name.strip_prefix("amdgcn."))?.rsplit_once('.')?;
    let code = match query {
        "tidig" | "workitem.id" => LOCAL_ID,
        "tgid" | "workgroup.id" => GROUP_ID,
        "ngroups" => NUM_GROUPS,
        "global.size" => GLOBAL_SIZE,
        "local.size" => LOCAL_SIZE,
        _ => return None,
    };
    Some((code, SLOT_NAMES[..3].iter().position(|name| *name == axis)? as u32))
}

/// `fshl` for `fshl.v4i32`.
pub fn without_types(mut name: &str) -> &str {
    // LLVM takes a type's own name too, and tinygrad writes that.
    let is_type = |part: &str| {
        matches!(part.as_bytes(), [b'i' | b'f' | b'v' | b'p', b'0'..=b'9', ..])
            || matches!(part, "bf16" | "bfloat" | "half" | "float" | "double")
    };
    // Some names of instructions end in what looks like a type.
    let is_whole = |name: &str| name.strip_prefix("amdgcn.").is_some_and(|own| ops_of_intrinsic(own).next().is_some());
    while let Some(dot) = name.bytes().rposition(|byte| byte == b'.')
        && is_type(&name[dot + 1..])
        && !is_whole(name)
    {
        name = &name[..dot];
    }
    name
}

impl FunctionReader<'_, '_, '_> {
    pub fn intrinsic(
        &mut self,
        name: &str,
        arguments: &[Argument],
        result: Ty,
        mut flags: Flags,
    ) -> Result<Option<Parts>> {
        let values = values_of(arguments);
        let types = || arguments.iter().map(|argument| argument.ty).chain([result]);
        let only_moves = || {
            ["amdgcn.", "masked.", "vector."].iter().any(|prefix| name.starts_with(prefix))
                && !["reduce", "class", "fmed3"].iter().any(|word| name.contains(word))
        };
        if types().any(|ty| matches!(ty, Ty::Wide(_))) {
            return Ok(None);
        } else if types().any(|ty| matches!(ty, Ty::Bfloat(_))) && !only_moves() {
            return if name.contains("vp.") { Ok(None) } else { self.on_bfloats(name, arguments, result, flags) };
        } else if let Some(name) = name.strip_prefix("masked.") {
            return self.masked(name, arguments);
        } else if let Some(name) = name.strip_prefix("experimental.").unwrap_or(name).strip_prefix("vp.") {
            return self.predicated(name, arguments, result, flags);
        } else if let Some(name) =
            name.strip_prefix("experimental.constrained.").filter(|_| self.require_nearest_rounding().is_ok())
        {
            return self.by_name(name.replace("fcmps", "fcmp").as_str(), arguments, result, flags);
        } else if let Some(name) = name.strip_prefix("experimental.vector.histogram.") {
            return self.histogram(name, arguments);
        }
        // The rows of these are for f16, and `amdgcn.sqrt` of an f64.
        let common = as_op(name);
        let is_common = common.is_some() && !types().any(|ty| ty == Ty::Number(Type::float(16)));
        let is_common = is_common && (name, result) != ("amdgcn.sqrt", Ty::Number(Type::float(64)));
        if self.r.is_gcn
            && !is_common
            && launch_query(name).is_none()
            && let Some(parts) = self.gcn_intrinsic(name, arguments, &values, result)?
        {
            return Ok(Some(parts));
        }
        let own = match (name, result) {
            ("amdgcn.exp2", _) => Some(amdil::EXP2_FLUSHING),
            ("amdgcn.log", _) => Some(amdil::LOG2_FLUSHING),
            ("amdgcn.rcp", Ty::Number(Type { bits: 64, .. })) => Some(amdil::RCP64),
            ("amdgcn.rsq", Ty::Number(Type { bits: 64, .. })) => Some(amdil::RSQ64),
            ("fmuladd", Ty::Number(ty)) => Some(self.multiply_add(ty)),
            _ => None,
        };
        if let Some(code) = own.filter(|_| self.r.is_gcn).or(common) {
            flags.set(Flags::CONTRACT, flags.contains(Flags::CONTRACT) || code == FMULADD);
            // These may return either zero.
            flags.set(Flags::NSZ, flags.contains(Flags::NSZ) || matches!(name, "minnum" | "maxnum"));
            let Some(operands) = values.get(..code.row().operands.len()) else { return Ok(None) };
            let op = self.b.op(code, operands, result.as_type().as_slice());
            self.b.f.ops[op].flags = flags;
            return Ok(Some(self.b.f.ops[op].results.iter().collect()));
        }
        if let "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" = name {
            return self.memory_intrinsic(name, arguments);
        }
        match (name, &values[..]) {
            ("amdgcn.s.setreg", _) => return self.set_register(&values).map(Some),
            ("frexp", &[value]) if self.b.f.ty(value).is_float => return self.split_float(value, result).map(Some),
            _ => {}
        }
        if let (Some(operation), &[a, b]) = (name.strip_suffix(".with.overflow"), &values[..]) {
            return Ok(self.with_overflow(operation, a, b));
        }
        let results = self.r.leaves(result)?;
        let Some(&(ty, _)) = results.first() else { return Ok(None) };
        let parts = self.math(name, &values, ty, flags).or_else(|| self.rearranged(name, &values, ty, results.len()));
        Ok(parts.or_else(|| self.composite(name, &values, ty, flags).map(|value| smallvec![value])))
    }

    /// The instruction with this name, or else the intrinsic.
    pub fn by_name(&mut self, name: &str, arguments: &[Argument], result: Ty, flags: Flags) -> Result<Option<Parts>> {
        let operands = values_of(arguments);
        let is_float = |value: &Value| self.b.f.ty(*value).is_float;
        let value = match (name, &operands[..], result.as_type()) {
            ("frem", &[a, b], _) if is_float(&a) && self.b.f.ty(a) == self.b.f.ty(b) => self.remainder(a, b),
            ("trunc", &[a], Some(ty)) if is_float(&a) => self.flagged(FTRUNC, &[a], ty, flags),
            ("fneg", &[a], Some(ty)) => self.b.value(FNEG, &[a], ty),
            ("fpext" | "fptrunc", &[a], Some(ty)) => self.converted(a, ty.bits),
            ("ptrtoint" | "inttoptr", &[a], Some(ty)) => self.b.resize(a, ty.bits, ZEXT),
            ("icmp" | "fcmp", &[a, b], _) => {
                let code = self.metadata_argument.and_then(|condition| condition_op(name == "fcmp", condition));
                return Ok(code.map(|code| smallvec![self.b.compare(code, a, b)]));
            }
            (.., Some(ty)) if let Some(code) = binary_op(name).or(generic_op("", name, &CASTS)) => {
                self.flagged(code, &operands, ty, flags)
            }
            _ => return self.intrinsic(if name == "roundtozero" { "trunc" } else { name }, arguments, result, flags),
        };
        Ok(Some(smallvec![value]))
    }

    fn composite(&mut self, name: &str, values: &[Value], ty: Type, flags: Flags) -> Option<Value> {
        if let Some((code, axis)) = launch_query(name) {
            let axis = self.b.f.int32(axis);
            return Some(self.b.value(code, &[axis], ty));
        }
        if let Some(name) = name.strip_prefix("experimental.constrained.") {
            return self.constrained(name, values, ty, flags);
        }
        Some(match (name, values) {
            ("amdgcn.fmed3", &[a, b, c]) if ty.is_float && ty.bits <= 32 => {
                let operands = [a, b, c].map(|operand| self.converted(operand, 32));
                let median = self.b.value(amdil::MED3, &operands, ty.with_element(Type::F32));
                self.converted(median, ty.bits)
            }
            ("r600.implicitarg.ptr" | "amdgcn.implicitarg.ptr", []) => self.b.value(IMPLICIT_ARGUMENTS, &[], ty),
            ("amdgcn.is.shared", &[pointer]) => self.is_in_aperture(pointer, Space::Local),
            ("amdgcn.is.private", &[pointer]) => self.is_in_aperture(pointer, Space::Private),
            ("invariant.start", _) => self.b.poison(ty),
            ("fmuladd", &[a, b, c]) => {
                let product = self.flagged(FMUL, &[a, b], ty, flags | Flags::CONTRACT);
                self.flagged(FADD, &[product, c], ty, flags | Flags::CONTRACT)
            }
            ("objectsize", &[_, wants_least, ..]) => {
                let is_unknown = self.b.f.as_constant(wants_least)? == 0;
                self.b.f.constant(ty, if is_unknown { u128::MAX } else { 0 })
            }
            ("is.constant", _) => {
                let is_constant = values.iter().all(|&value| self.b.f.as_constant(value).is_some());
                self.b.f.constant(ty, is_constant.into())
            }
            // A kernel has no caller, and no variable whose size is not constant.
            ("returnaddress" | "frameaddress" | "stacksave" | "stackaddress" | "get.dynamic.area.offset", _) => {
                self.b.f.constant(ty, 0)
            }
            ("allow.runtime.check" | "allow.ubsan.check" | "experimental.widenable.condition", _) => {
                self.b.f.constant(ty, 1)
            }
            ("get.rounding" | "flt.rounds", []) if self.require_nearest_rounding().is_ok() => self.b.f.constant(ty, 1),
            ("ucmp" | "scmp", &[a, b]) if ty.bits > 1 => {
                let less = if name == "ucmp" { ULT } else { SLT };
                let [above, below] = [self.b.compare(less, b, a), self.b.compare(less, a, b)];
                let [above, below] = [above, below].map(|condition| self.b.resize(condition, ty.bits, ZEXT));
                self.b.binary(SUB, above, below)
            }
            ("experimental.cttz.elts", &[vector, _]) => {
                let lanes = self.b.f.ty(vector).lanes();
                (0..lanes).rfold(self.b.f.constant(ty, lanes as u128), |later, index| {
                    let (lane, index) = (self.b.extract(vector, index), self.b.f.constant(ty, index as u128));
                    let is_clear = self.b.compare_constant(EQ, lane, 0);
                    self.b.select(is_clear, later, index)
                })
            }
            ("is.fpclass" | "amdgcn.class", &[value, classes]) if self.b.f.ty(value).is_float => {
                self.float_class(value, self.b.f.as_constant(classes)?)
            }
            _ => self.reduction(name.strip_prefix("vector.reduce.")?, values, flags)?,
        })
    }

    /// In the order of the lanes, as a float sum requires.
    fn reduction(&mut self, operation: &str, values: &[Value], flags: Flags) -> Option<Value> {
        let code = reducing_op(operation)?;
        let (&vector, start) = values.split_last().filter(|(vector, _)| self.b.f.ty(**vector).is_vector())?;
        let lanes: Vec<Value> = (0..self.b.f.ty(vector).lanes()).map(|lane| self.b.extract(vector, lane)).collect();
        start
            .iter()
            .copied()
            .chain(lanes)
            .reduce(|sum, lane| self.flagged(code, &[sum, lane], self.b.f.ty(lane), flags))
    }
}
