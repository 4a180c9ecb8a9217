//! Calls, and the intrinsics.

use super::amdgcn::ops_of_intrinsic;
use super::function::{FunctionReader, Parts, Passing};
use super::instructions::{CASTS, binary_op, condition_op, generic_op};
use super::memory::{Filling, Region};
use super::types::Ty;
use crate::error::Result;
use crate::ir::*;
use crate::spec::{OpCode, Space, mask, sign_bit};
use crate::syntax::Scanner;
use crate::tables::generic::*;
use crate::tables::{amdil, feature};
use smallvec::smallvec;

pub struct Argument<'a> {
    pub ty: Ty<'a>,
    pub parts: Parts,
    pub passing: Passing<'a>,
}

/// Hints, whose calls do nothing.
#[rustfmt::skip]
const IGNORED: [&str; 15] = [
    "lifetime.", "dbg.", "experimental.noalias.", "assume", "invariant.end", "donothing", "sideeffect", "prefetch",
    "var.annotation", "codeview.annotation", "pseudoprobe", "fake.use", "stackrestore", "experimental.convergence.",
    "clear_cache",
];

/// The classes of NaNs and infinities, as `llvm.is.fpclass` numbers them.
const NOT_FINITE: u128 = 0x207;

/// OpenCL's fences, which libclc leaves undefined for r600.
const FENCES: [&str; 3] = ["_Z9mem_fencej", "_Z14read_mem_fencej", "_Z15write_mem_fencej"];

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
fn without_types(mut name: &str) -> &str {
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

impl<'a> FunctionReader<'_, '_, 'a> {
    /// `start` is at the first word, which has been read.
    pub fn call(&mut self, start: &Scanner) -> Result<Parts> {
        if !start.is_at_word("call") {
            self.r.s.expect_word("call")?;
        }
        let mut flags = self.flags();
        self.skip_to_type()?;
        let result = self.r.ty()?;
        if self.r.s.peek() == b'(' {
            self.r.s.skip_brackets()?;
        }
        if self.r.s.eat_word("asm") {
            let (texts, arguments) = (self.assembly_texts()?, self.arguments()?);
            self.skip_call_attributes()?;
            return self.inline_asm(texts, &arguments, result).map(|parts| self.with_stated_range(parts, start));
        }
        if self.r.s.peek() != b'@' {
            return self.b.loc.fail("indirect calls are not supported");
        }
        let (callee, name) = (self.r.s, self.r.s.name(b'@')?);
        let intrinsic = name.strip_prefix("llvm.").map(without_types);
        let is_ignored = intrinsic.is_some_and(|name| IGNORED.iter().any(|hint| name.starts_with(hint)));
        if intrinsic == Some("assume") {
            let before = self.r.s;
            self.arguments()?
                .iter()
                .flat_map(|argument| argument.parts.first())
                .for_each(|&condition| self.assume(condition, 0));
            self.r.s = before;
        }
        let arguments = if is_ignored { self.r.s.skip_brackets().map(|()| Vec::new())? } else { self.arguments()? };
        flags.set(Flags::INEXACT, intrinsic == Some("sqrt") && self.r.is_inexact(self.r.s.rest_of_code()));
        self.skip_call_attributes()?;
        match intrinsic {
            _ if is_ignored => Ok(Parts::new()),
            Some("read_register" | "read_volatile_register") if let Some(ty) = result.as_type() => {
                let line = callee.rest_of_line();
                let node = self.r.attachment(line, "(metadata").unwrap_or(line);
                self.read_register(node, ty).map(|value| smallvec![value])
            }
            Some(intrinsic) => self.intrinsic(intrinsic, &arguments, result, flags)?.ok_or_else(|| {
                self.b.loc.error(format!("the intrinsic '{name}' is unknown, or not supported with these arguments"))
            }),
            None if FENCES.contains(&&*name) && self.r.function_index(&name).is_none() => {
                self.b.op(FENCE, &[], &[]);
                Ok(Parts::new())
            }
            None => {
                self.require_nearest_rounding()?;
                self.call_function(&name, &arguments, result).map(|parts| self.with_stated_range(parts, start))
            }
        }
    }

    fn skip_call_attributes(&mut self) -> Result<()> {
        while self.r.s.on_same_line() && !matches!(self.r.s.peek(), b',' | b'}') {
            self.r.s.skip_brackets()?;
        }
        Ok(())
    }

    /// `node` has the register's name.
    fn read_register(&mut self, node: &str, ty: Type) -> Result<Value> {
        let active = self.ballot(None, Type::I64);
        match (node.split('"').nth(1), ty) {
            (Some("exec"), Type::I64) => Ok(active),
            (Some("exec_lo"), Type::I32) => Ok(self.b.value(amdil::LO, &[active], ty)),
            (Some("exec_hi"), Type::I32) => Ok(self.b.value(amdil::HI, &[active], ty)),
            _ => self.b.loc.fail("only the registers exec, exec_lo and exec_hi can be read"),
        }
    }

    fn arguments(&mut self) -> Result<Vec<Argument<'a>>> {
        let (mut arguments, mut first) = (Vec::new(), true);
        self.metadata_argument = None;
        self.r.s.expect(b'(')?;
        while self.r.s.more(b')', &mut first)? {
            if self.r.s.eat_word("metadata") {
                let text = self.r.s.rest_of_line().strip_prefix("!\"").and_then(|text| text.split('"').next());
                self.metadata_argument = self.metadata_argument.or(text);
                while !b",)".contains(&self.r.s.peek()) {
                    self.r.s.skip_brackets()?;
                }
                continue;
            }
            let (ty, passing) = (self.r.ty()?, self.passing(true)?);
            arguments.push(Argument { ty, parts: self.parts(ty)?, passing });
        }
        Ok(arguments)
    }

    fn call_function(&mut self, name: &str, arguments: &[Argument], result: Ty) -> Result<Parts> {
        let undefined = || self.b.loc.error(format!("'@{name}' is called, but not defined: link it into the module"));
        let callee = self.r.function_index(name).ok_or_else(undefined)?;
        let mut operands = Vec::new();
        for Argument { ty, parts, passing } in arguments {
            match (passing.by_value, *ty) {
                (Some(copied), Ty::Pointer(_, number)) => {
                    let space = self.r.space(number, self.b.loc)?;
                    operands.push(self.private_copy(parts[0], space, copied, passing.align.unwrap_or(1)));
                }
                _ => operands.extend(parts),
            }
        }
        let types: Vec<Type> = self.r.leaves(result)?.into_iter().map(|(ty, _)| ty).collect();
        let op = self.b.op(CALL, &operands, &types);
        self.b.attach(op, &[(Key::Callee, callee)]);
        Ok(self.b.f.ops[op].results.iter().collect())
    }

    pub fn intrinsic(
        &mut self,
        name: &str,
        arguments: &[Argument],
        result: Ty,
        mut flags: Flags,
    ) -> Result<Option<Parts>> {
        let mut values = Parts::new();
        arguments.iter().flat_map(|argument| &argument.parts).for_each(|&part| values.push(part));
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
        let operands = Parts::from_iter(arguments.iter().flat_map(|own| own.parts.clone()));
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

    pub fn converted(&mut self, value: Value, bits: u8) -> Value {
        let ty = self.b.f.ty(value);
        if ty.bits == bits { value } else { self.b.value(FCONVERT, &[value], ty.with_element(Type::float(bits))) }
    }

    /// `llvm.frexp`. Every f16 is a normal f32, with the same mantissa and exponent.
    fn split_float(&mut self, value: Value, result: Ty) -> Result<Parts> {
        let ty = self.b.f.ty(value);
        if ty.is_vector() {
            let lanes: Vec<Parts> =
                self.lanes(value).into_iter().map(|lane| self.split_float(lane, result)).collect::<Result<_>>()?;
            let whole = |part: usize| {
                let own = Vec::from_iter(lanes.iter().map(|lane| lane[part]));
                self.with_lanes(&own, ty.with_element(self.b.f.ty(own[0])))
            };
            return Ok((0..2).map(whole).collect());
        }
        let wide = self.converted(value, ty.bits.max(32));
        let mut mantissa = self.b.value(amdil::MANTISSA, &[wide], self.b.f.ty(wide));
        let mut exponent = self.b.value(amdil::EXPONENT, &[wide], ty.with_element(Type::I32));
        if self.r.has(feature::FREXP_BUG) {
            let (is_special, zero) =
                (self.float_class(wide, NOT_FINITE), self.b.splat_constant(self.b.f.ty(exponent), 0));
            (mantissa, exponent) =
                (self.b.select(is_special, wide, mantissa), self.b.select(is_special, zero, exponent));
        }
        let bits = self.r.leaves(result)?.last().map_or(32, |(ty, _)| ty.bits);
        Ok(smallvec![self.converted(mantissa, ty.bits), self.b.resize(exponent, bits, SEXT)])
    }

    fn with_overflow(&mut self, operation: &str, a: Value, b: Value) -> Option<Parts> {
        let (code, overflows) = match operation {
            "uadd" => (ADD, UADD_OVERFLOWS),
            "sadd" => (ADD, SADD_OVERFLOWS),
            "usub" => (SUB, ULT),
            "ssub" => (SUB, SSUB_OVERFLOWS),
            "umul" => (MUL, UMUL_OVERFLOWS),
            "smul" => (MUL, SMUL_OVERFLOWS),
            _ => return None,
        };
        Some(smallvec![self.b.binary(code, a, b), self.b.compare(overflows, a, b)])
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

    /// Each class is a range of bit patterns.
    fn float_class(&mut self, value: Value, classes: u128) -> Value {
        let ty = self.b.f.ty(value);
        let bits = self.b.bitcast(value, ty.with_element(Type::int(ty.bits)));
        let normal = 1 << [10, 23, 52][ty.bits.ilog2() as usize - 4];
        let (sign, infinity) = (sign_bit(ty.bits), sign_bit(ty.bits) - normal);
        let magnitude = self.b.with_constant(AND, bits, mask(ty.bits - 1));
        let nans = [(magnitude, infinity + 1..infinity + normal / 2), (magnitude, infinity + normal / 2..sign)];
        let sizes = [0..1, 1..normal, normal..infinity, infinity..infinity + 1];
        let negative = sizes.iter().rev().map(|range| (bits, sign + range.start..sign + range.end));
        let ranges = nans.into_iter().chain(negative).chain(sizes.iter().map(|range| (bits, range.clone())));
        let mut result = self.b.splat_constant(ty.with_element(Type::I1), 0);
        for (_, (tested, range)) in ranges.enumerate().filter(|(class, _)| classes >> class & 1 != 0) {
            let distance = self.b.with_constant(SUB, tested, range.start);
            let inside = self.b.compare_constant(ULT, distance, range.end - range.start);
            result = self.b.binary(OR, result, inside);
        }
        result
    }

    fn memory_intrinsic(&mut self, name: &str, arguments: &[Argument]) -> Result<Option<Parts>> {
        let region = |argument: &Argument| match argument.ty {
            Ty::Pointer(Type::I32 | Type::I64, number) => {
                let align = argument.passing.align.unwrap_or(1);
                self.r.space(number, self.b.loc).map(|space| Region { pointer: argument.parts[0], space, align })
            }
            _ => self.b.loc.fail(format!("'{name}' needs a pointer")),
        };
        let [target, source, length, volatile] = arguments else { return Ok(None) };
        let (&[byte], &[length], &[volatile]) = (&source.parts[..], &length.parts[..], &volatile.parts[..]) else {
            return Ok(None);
        };
        let filling = match name {
            "memmove" => Filling::Move(region(source)?),
            "memset" | "memset.inline" => Filling::Byte(byte),
            _ => Filling::Copy(region(source)?),
        };
        let flags = if self.b.f.as_constant(volatile) == Some(0) { Flags::empty() } else { Flags::VOLATILE };
        self.fill(region(target)?, filling, length, flags);
        Ok(Some(Parts::new()))
    }
}
