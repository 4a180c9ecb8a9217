//! Calls and their arguments.

use super::function::{FunctionReader, Parts, Passing};

use super::intrinsics::without_types;
use super::types::Ty;
use crate::error::Result;
use crate::ir::*;
use crate::syntax::Scanner;
use crate::tables::amdil;
use crate::tables::generic::*;
use smallvec::smallvec;

pub struct Argument<'a> {
    pub ty: Ty<'a>,
    pub parts: Parts,
    pub passing: Passing<'a>,
}

pub fn values_of(arguments: &[Argument]) -> Parts {
    let mut values = Parts::new();
    arguments.iter().flat_map(|argument| &argument.parts).for_each(|&part| values.push(part));
    values
}

/// Hints, whose calls do nothing.
#[rustfmt::skip]
const IGNORED: [&str; 15] = [
    "lifetime.", "dbg.", "experimental.noalias.", "assume", "invariant.end", "donothing", "sideeffect", "prefetch",
    "var.annotation", "codeview.annotation", "pseudoprobe", "fake.use", "stackrestore", "experimental.convergence.",
    "clear_cache",
];

/// OpenCL's fences, which libclc leaves undefined for r600.
const FENCES: [&str; 3] = ["_Z9mem_fencej", "_Z14read_mem_fencej", "_Z15write_mem_fencej"];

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
}
