//! The text of each instruction, and the type of its result.

use super::attributes::OF_FUNCTION;
use super::codes::instructions::*;
use super::constants::{Definition, signed};
use super::types::Shape;
use super::{Module, Result, alignment, damaged, malformed};

pub const TERMINATORS: [u32; 8] = [RET, BR, SWITCH, INVOKE, UNREACHABLE, INDIRECT_BR, RESUME, CALL_BR];
pub const INTEGER_OPS: [&str; 13] =
    ["add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"];
const FLOAT_OPS: [&str; 7] = ["fadd", "fsub", "fmul", "", "fdiv", "", "frem"];
#[rustfmt::skip]
pub const CASTS: [&str; 14] = [
    "trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp", "fptrunc", "fpext", "ptrtoint", "inttoptr", "bitcast",
    "addrspacecast", "ptrtoaddr",
];
#[rustfmt::skip]
const FLOAT_CONDITIONS: [&str; 16] =
    ["false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"];
/// From 32 on.
const INTEGER_CONDITIONS: [&str; 10] = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
#[rustfmt::skip]
const UPDATES: [&str; 21] = [
    "xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "fadd", "fsub", "fmax", "fmin",
    "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum", "fminimum",
];
const ORDERINGS: [&str; 7] = ["", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];
const FREEDOMS: [&str; 8] = ["fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];
const PRIVATE_SPACE: u64 = 5;

/// No value has a number that starts with 0.
pub fn label(block: u64) -> String {
    format!("0{block}")
}

/// The names of the bits that are set, with a space after each.
fn flags(bits: u64, names: &[&str]) -> String {
    names.iter().zip(0..).filter(|(_, bit)| bits >> bit & 1 != 0).flat_map(|(name, _)| [name, " "]).collect()
}

pub struct Operands<'m, 'b> {
    pub module: &'m mut Module<'b>,
    pub fields: &'m [u64],
}

impl Operands<'_, '_> {
    fn next(&mut self) -> Result<u64> {
        self.fields.split_off_first().copied().ok_or_else(|| malformed("an instruction"))
    }

    fn flags(&mut self, names: &[&str]) -> String {
        flags(self.fields.split_off_first().copied().unwrap_or(0), names)
    }

    fn word(&mut self, words: &[&'static str]) -> Result<&'static str> {
        words.get(self.next()? as usize).copied().ok_or_else(|| damaged("an operation is unknown"))
    }

    fn ty(&mut self) -> Result<(String, u32)> {
        let id = self.next()?;
        Ok((self.module.types.name(id)?.to_owned(), id as u32))
    }

    /// An operand counts back from the next value.
    fn id(&mut self) -> Result<u64> {
        Ok((self.module.values.len() as u32).wrapping_sub(self.next()? as u32).into())
    }

    fn bare(&mut self) -> Result<String> {
        let id = self.id()?;
        self.module.value(id)
    }

    fn of_type(&mut self, ty: u32) -> Result<String> {
        let value = self.bare()?;
        Ok(format!("{} {value}", self.module.types.name(ty)?))
    }

    /// A later value has its type after it.
    fn untyped(&mut self) -> Result<(String, u32)> {
        let id = self.id()?;
        let ty = self.module.type_of(id).or_else(|_| self.next().map(|ty| ty as u32))?;
        Ok((self.module.value(id)?, ty))
    }

    fn typed(&mut self) -> Result<(String, u32)> {
        let (value, ty) = self.untyped()?;
        Ok((format!("{} {value}", self.module.types.name(ty)?), ty))
    }

    fn target(&mut self) -> Result<String> {
        Ok(format!("label %{}", label(self.next()?)))
    }

    fn alignment(&mut self) -> String {
        let exponent = self.fields.split_off_first().copied();
        exponent.and_then(alignment).map_or(String::new(), |align| format!(", align {align}"))
    }

    fn ordering(&mut self) -> Result<String> {
        let (ordering, scope) = (self.word(&ORDERINGS)?, self.next()?);
        let scope = self.module.scopes.get(scope as usize).ok_or_else(|| malformed("a scope"))?;
        Ok(format!(" syncscope({scope}) {ordering}"))
    }

    fn indices(&mut self) -> String {
        self.fields.iter().map(|index| format!(", {index}")).collect()
    }

    pub fn instruction(&mut self, code: u32) -> Result<(String, Option<u32>)> {
        let text = match code {
            RET if self.fields.is_empty() => "ret void".to_owned(),
            RET => format!("ret {}", self.typed()?.0),
            BR if self.fields.len() == 1 => format!("br {}", self.target()?),
            BR => format!("br i1 {2}, {0}, {1}", self.target()?, self.target()?, self.bare()?),
            SWITCH => {
                let ((_, ty), mut cases) = (self.ty()?, String::new());
                let (value, default) = (self.of_type(ty)?, self.target()?);
                while let Some(&case) = self.fields.split_off_first() {
                    cases += &format!(" {}, {}", self.module.typed(case)?, self.target()?);
                }
                format!("switch {value}, {default} [{cases} ]")
            }
            UNREACHABLE => "unreachable".to_owned(),
            FENCE => format!("fence{}", self.ordering()?),
            STORE | ATOMIC_STORE => {
                let (pointer, value, align, volatile) =
                    (self.typed()?.0, self.typed()?.0, self.alignment(), self.flags(&["volatile"]));
                let (atomic, ordering) =
                    if code == ATOMIC_STORE { ("atomic ", self.ordering()?) } else { Default::default() };
                format!("store {atomic}{volatile}{value}, {pointer}{ordering}{align}")
            }
            INVOKE | INDIRECT_BR | RESUME | LANDING_PAD | CALL_BR => {
                return Err("exceptions and indirect branches are not supported".to_owned());
            }
            _ => return self.computation(code).map(|(text, ty)| (text, Some(ty))),
        };
        Ok((text, None))
    }

    fn computation(&mut self, code: u32) -> Result<(String, u32)> {
        Ok(match code {
            BINARY => {
                let ((a, ty), b) = (self.typed()?, self.bare()?);
                let op = self.word(if self.module.types.is_float(ty) { &FLOAT_OPS } else { &INTEGER_OPS })?;
                let flags = self.flags(match op {
                    "add" | "sub" | "mul" | "shl" => &["nuw", "nsw"],
                    "udiv" | "sdiv" | "lshr" | "ashr" => &["exact"],
                    "or" => &["disjoint"],
                    _ => &FREEDOMS,
                });
                (format!("{op} {flags}{a}, {b}"), ty)
            }
            CAST => {
                let (value, (to, ty), op) = (self.typed()?.0, self.ty()?, self.word(&CASTS)?);
                let flags = self.flags(match op {
                    "zext" | "uitofp" => &["nneg"],
                    "trunc" => &["nuw", "nsw"],
                    _ => &FREEDOMS,
                });
                (format!("{op} {flags}{value} to {to}"), ty)
            }
            EXTRACT_ELEMENT => {
                let ((vector, ty), index) = (self.typed()?, self.typed()?.0);
                (format!("extractelement {vector}, {index}"), self.module.types.scalar(ty))
            }
            INSERT_ELEMENT => {
                let (vector, ty) = self.typed()?;
                let lane = self.of_type(self.module.types.scalar(ty))?;
                (format!("insertelement {vector}, {lane}, {}", self.typed()?.0), ty)
            }
            SHUFFLE => {
                let (first, ty) = self.typed()?;
                let (second, (mask, shape)) = (self.of_type(ty)?, self.typed()?);
                let types = &mut self.module.types;
                (format!("shufflevector {first}, {second}, {mask}"), types.with_lanes(ty, types.lanes(shape))?)
            }
            PHI => {
                let ((name, ty), next) = (self.ty()?, self.module.values.len() as u64);
                let (pairs, rest) = self.fields.as_chunks();
                let incoming = |&[value, block]: &[u64; 2]| {
                    Ok(format!(
                        "[ {}, %{} ]",
                        self.module.value(next.wrapping_sub(signed(value) as u64))?,
                        label(block)
                    ))
                };
                let pairs: Vec<String> = pairs.iter().map(incoming).collect::<Result<_>>()?;
                (format!("phi {}{name} {}", flags(rest.first().copied().unwrap_or(0), &FREEDOMS), pairs.join(", ")), ty)
            }
            ALLOCA => {
                let (name, _, count, packed) = (self.ty()?.0, self.next()?, self.next()?, self.next()?);
                let count = match self.module.values.get(count as usize) {
                    Some((_, Definition::Constant(super::codes::constants::INTEGER, [2]))) => String::new(),
                    _ => format!(", {}", self.module.typed(count).unwrap_or(format!("i32 %{count}"))),
                };
                let align =
                    alignment(packed & 31 | packed >> 8 << 5).map_or(String::new(), |align| format!(", align {align}"));
                let space = self.fields.first().copied().unwrap_or(PRIVATE_SPACE);
                (format!("alloca {name}{count}{align}, addrspace({space})"), self.module.types.pointer(space))
            }
            LOAD | ATOMIC_LOAD => {
                let (pointer, (name, ty), align, volatile) =
                    (self.typed()?.0, self.ty()?, self.alignment(), self.flags(&["volatile"]));
                let (atomic, ordering) =
                    if code == ATOMIC_LOAD { ("atomic ", self.ordering()?) } else { Default::default() };
                (format!("load {atomic}{volatile}{name}, {pointer}{ordering}{align}"), ty)
            }
            VA_ARG => {
                let (_, list) = self.ty()?;
                let (list, (name, ty)) = (self.of_type(list)?, self.ty()?);
                (format!("va_arg {list}, {name}"), ty)
            }
            EXTRACT_VALUE => {
                let (whole, ty) = self.typed()?;
                let member = self.fields.iter().try_fold(ty, |ty, &index| self.module.types.member(ty, index))?;
                (format!("extractvalue {whole}{}", self.indices()), member)
            }
            INSERT_VALUE => {
                let ((whole, ty), member) = (self.typed()?, self.typed()?.0);
                (format!("insertvalue {whole}, {member}{}", self.indices()), ty)
            }
            COMPARE => {
                let ((a, ty), b) = (self.typed()?, self.bare()?);
                let (op, condition, flags) = match self.next()? as usize {
                    own @ ..32 => ("fcmp", FLOAT_CONDITIONS.get(own), self.flags(&FREEDOMS)),
                    own => ("icmp", INTEGER_CONDITIONS.get(own - 32), self.flags(&["samesign"])),
                };
                let (condition, types) = (condition.ok_or_else(|| malformed("a comparison"))?, &mut self.module.types);
                let bit = types.condition();
                (format!("{op} {flags}{condition} {a}, {b}"), types.with_lanes(bit, types.lanes(ty))?)
            }
            SELECT => {
                let (chosen, ty) = self.typed()?;
                let (other, condition) = (self.of_type(ty)?, self.typed()?.0);
                (format!("select {}{condition}, {chosen}, {other}", self.flags(&FREEDOMS)), ty)
            }
            CALL => self.call()?,
            GEP => {
                let (flags, pointee) = (self.flags(&["inbounds", "nusw", "nuw"]), self.ty()?.0);
                let (mut operands, mut ty) = self.typed()?;
                while !self.fields.is_empty() {
                    let (index, own) = self.typed()?;
                    let types = &mut self.module.types;
                    (operands, ty) =
                        (operands + ", " + &index, types.with_lanes(ty, types.lanes(ty).or(types.lanes(own)))?);
                }
                (format!("getelementptr {flags}{pointee}, {operands}"), ty)
            }
            CMPXCHG => {
                let (pointer, (expected, ty)) = (self.typed()?.0, self.typed()?);
                let (new, volatile, success) = (self.of_type(ty)?, self.flags(&["volatile"]), self.ordering()?);
                let (failure, weak, align) = (self.word(&ORDERINGS)?, self.flags(&["weak"]), self.alignment());
                let text = format!("cmpxchg {weak}{volatile}{pointer}, {expected}, {new}{success} {failure}{align}");
                (text, self.module.types.with_success(ty)?)
            }
            UNARY => {
                let ((value, ty), _) = (self.typed()?, self.next()?);
                (format!("fneg {}{value}", self.flags(&FREEDOMS)), ty)
            }
            FREEZE => self.typed().map(|(value, ty)| (format!("freeze {value}"), ty))?,
            ATOMIC_RMW => {
                let (pointer, (value, ty), op, volatile) =
                    (self.typed()?.0, self.typed()?, self.word(&UPDATES)?, self.flags(&["volatile"]));
                (format!("atomicrmw {volatile}{op} {pointer}, {value}{}{}", self.ordering()?, self.alignment()), ty)
            }
            _ => return Err(damaged(&format!("an instruction has the code {code}"))),
        })
    }

    fn call(&mut self) -> Result<(String, u32)> {
        let (attributes, convention) = (self.next()?, self.next()?);
        let flags = if convention >> 17 & 1 != 0 { self.flags(&FREEDOMS) } else { String::new() };
        let ((_, ty), (callee, _)) = (self.ty()?, self.untyped()?);
        let Shape::Function(signature) = self.module.types.shape(ty)?.clone() else { return Err(malformed("a call")) };
        let (mut parameters, mut arguments) = (signature[1..].iter(), Vec::new());
        while !self.fields.is_empty() {
            let (value, ty) = match parameters.next() {
                Some(&ty) if self.module.types.shape(ty)? == &Shape::Metadata => {
                    let id = self.id()?;
                    (self.module.metadata.item(id).to_owned(), ty)
                }
                Some(&ty) => (self.bare()?, ty),
                None => self.untyped()?,
            };
            let own = self.module.attributes.at(attributes, arguments.len() as u64 + 1);
            arguments.push(format!("{} {own}{value}", self.module.types.name(ty)?));
        }
        let (result, own) = (self.module.types.name(signature[0])?, self.module.attributes.at(attributes, OF_FUNCTION));
        let of_result = self.module.attributes.at(attributes, 0);
        Ok((format!("call {flags}{of_result}{result} {callee}({}) {own}", arguments.join(", ")), signature[0]))
    }
}
