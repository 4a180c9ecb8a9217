//! Inline assembly: its constraints become the operands of `generic.inline_asm`, and moves around its template.
//!
//! A numbered register that the text names is one more result, which nothing reads. So it can be any free register, and
//! keeps nothing from one statement to the next, which LLVM does not promise either.

use super::calls::{Argument, values_of};
use super::function::{FunctionReader, Parts};
use super::types::Ty;
use crate::error::Result;
use crate::ir::*;
use crate::isa::gcn::{Statement, expand_template, statements};
use crate::tables::generic::*;
use std::fmt::Write;
use std::ops::Range;

const MAX_DWORDS: usize = 32;

/// In `template`, `$0` is the first of `results`, and `operands` follow those.
#[derive(Default)]
pub struct Assembly {
    pub template: String,
    /// With their numbers of dwords.
    pub results: Vec<(Bank, usize)>,
    pub operands: Vec<(Bank, Vec<Value>)>,
    pub markers: Vec<Key>,
}

/// A register with a number, or several, and where the text names them.
struct Mention {
    text: Range<usize>,
    bank: Bank,
    registers: Range<usize>,
}

fn mentions(text: &str) -> Vec<Mention> {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "_.$".contains(c);
    let mention = |(at, letter): (usize, &str)| {
        let rest = Some(&text[at + 1..]).filter(|_| !text[..at].ends_with(is_in_word))?;
        let end = if rest.starts_with('[') {
            rest.find(']')? + 1
        } else {
            rest.find(|c| !is_in_word(c)).unwrap_or(rest.len())
        };
        let numbers = rest[..end].trim_matches(['[', ']']);
        let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
        let [first, last] = [first, last].map(|number| number.trim().parse::<u8>().map(usize::from));
        let (bank, registers) = (if letter == "s" { Bank::Scalar } else { Bank::Vector }, first.ok()?..last.ok()? + 1);
        (!registers.is_empty()).then_some(Mention { text: at..at + 1 + end, bank, registers })
    };
    text.match_indices(['s', 'v']).filter_map(mention).collect()
}

/// A result comes first in an instruction, or second if it is a carry.
fn is_written(text: &str, mention: &Mention) -> bool {
    let before = text[..mention.text.start].rsplit('\n').next().unwrap_or("");
    before.matches(',').count() <= usize::from(mention.bank == Bank::Scalar && before.contains("_u"))
}

/// Gives each run of registers that the text names a result, from `first` on.
fn rename_registers(text: &str, first: usize) -> Result<(String, Vec<(Bank, usize)>), String> {
    let (all, mut runs) = (mentions(text), Vec::<(Bank, Range<usize>)>::new());
    let overlap = |a: &Range<usize>, b: &Range<usize>| a.start < b.end && b.start < a.end;
    for mention in &all {
        let touched = runs.extract_if(.., |(bank, run)| *bank == mention.bank && overlap(run, &mention.registers));
        let touched = Vec::from_iter(touched.map(|(_, run)| run));
        if touched.is_empty() && !is_written(text, mention) {
            return Err(format!(
                "the assembly reads {}, which nothing in this statement sets",
                &text[mention.text.clone()]
            ));
        }
        let run = touched.into_iter().fold(mention.registers.clone(), |a, b| a.start.min(b.start)..a.end.max(b.end));
        runs.push((mention.bank, run));
    }
    let (mut renamed, mut done) = (String::new(), 0);
    for Mention { text: place, bank, registers } in all {
        let index = runs.iter().position(|(own, run)| *own == bank && overlap(run, &registers)).unwrap_or_default();
        let (start, count) = (registers.start - runs[index].1.start, registers.len());
        let _ = write!(renamed, "{}${{{}.{start}.{count}}}", &text[done..place.start], first + index);
        done = place.end;
    }
    Ok((renamed + &text[done..], runs.into_iter().map(|(bank, run)| (bank, run.len())).collect()))
}

/// The name of each dword of the register in a constraint such as `{v[2:3]}` or `{vcc}`.
fn named_dwords(name: &str, dwords: usize) -> Option<(Bank, Vec<String>)> {
    Some(match (&mentions(name)[..], name, dwords) {
        ([Mention { bank, registers, .. }], ..) => {
            (*bank, (registers.start..).take(dwords).map(|number| format!("{}{number}", &name[..1])).collect())
        }
        (_, "vcc" | "exec", 2) => (Bank::Scalar, vec![format!("{name}_lo"), format!("{name}_hi")]),
        (_, "m0" | "vcc_lo" | "vcc_hi" | "exec_lo" | "exec_hi", 1) => (Bank::Scalar, vec![name.to_owned()]),
        _ => return None,
    })
}

/// Where an operand or a result of the user's is.
#[derive(Clone)]
struct Home {
    bank: Bank,
    /// How the template names it, and each of its dwords.
    whole: String,
    dwords: Vec<String>,
}

impl Home {
    fn numbered(bank: Bank, number: &str, dwords: usize) -> Home {
        Home {
            bank,
            whole: format!("${{{number}}}"),
            dwords: (0..dwords).map(|dword| format!("${{{number}.{dword}}}")).collect(),
        }
    }

    /// The register that a constraint names, if any, and the bank that it asks for.
    fn of_constraint(constraint: &str, dwords: usize) -> Option<(Option<Home>, Bank)> {
        let Some(name) = constraint.strip_prefix('{').and_then(|name| name.strip_suffix('}')) else {
            let letter =
                constraint.chars().find(|letter| "vsr".contains(*letter)).filter(|_| !constraint.contains('*'))?;
            return Some((None, if letter == 'v' { Bank::Vector } else { Bank::Scalar }));
        };
        let name = name.to_ascii_lowercase();
        let (bank, names) = named_dwords(&name, dwords)?;
        let whole = match mentions(&name).first().filter(|_| dwords > 1) {
            Some(own) => format!("{}[{}:{}]", &name[..1], own.registers.start, own.registers.start + dwords - 1),
            None => name,
        };
        Some((Some(Home { bank, whole, dwords: names }), bank))
    }

    fn copy_from(&self, source: &Home) -> String {
        let mnemonic = if self.bank == Bank::Scalar { "s_mov_b32" } else { "v_mov_b32" };
        self.dwords.iter().zip(&source.dwords).map(|(to, from)| format!("{mnemonic} {to}, {from}\n")).collect()
    }
}

/// A condition is a mask with a bit for each lane.
fn dword_count(ty: Type) -> usize {
    if ty == Type::I1 { 2 } else { ty.total_bits().div_ceil(32) as usize }
}

impl FunctionReader<'_, '_, '_> {
    /// The dwords of each result.
    pub fn assembly(&mut self, Assembly { template, results, operands, markers }: Assembly) -> Result<Vec<Vec<Value>>> {
        let sizes = results.iter().copied().chain(operands.iter().map(|(bank, dwords)| (*bank, dwords.len())));
        let dwords = Vec::from_iter(
            sizes.flat_map(|(bank, count)| (0..count).map(move |dword| [bank == Bank::Scalar, dword > 0])),
        );
        if !self.r.is_gcn || dwords.len() > MAX_DWORDS {
            return self
                .b
                .loc
                .fail(format!("inline assembly is for GCN, and has at most {MAX_DWORDS} dwords of operands"));
        }
        let [scalars, joined] = [0, 1].map(|kind| dwords.iter().rfold(0, |bits, own| bits << 1 | u32::from(own[kind])));
        let values = Vec::from_iter(operands.into_iter().flat_map(|(_, dwords)| dwords));
        let op = self.b.op(INLINE_ASM, &values, &vec![Type::I32; dwords.len() - values.len()]);
        let template = (Key::Template, self.r.module.add_text(self.r.arena, &template));
        let masks = [(Key::Scalars, scalars), (Key::Joined, joined)].into_iter().filter(|&(_, bits)| bits != 0);
        self.b.attach(
            op,
            &Vec::from_iter([template].into_iter().chain(masks).chain(markers.into_iter().map(|key| (key, 1)))),
        );
        let mut values = self.b.f.ops[op].results.iter();
        Ok(results.into_iter().map(|(_, count)| values.by_ref().take(count).collect()).collect())
    }

    /// From after the word `asm`, up to the arguments: the template without its comments, and the constraints.
    pub fn assembly_texts(&mut self) -> Result<[String; 2]> {
        while ["sideeffect", "alignstack", "inteldialect", "unwind"].iter().any(|word| self.r.s.eat_word(word)) {}
        let text = String::from_utf8_lossy(&self.r.s.string()?).replace("${:comment}", ";").replace("${:uid}", "0");
        self.r.s.expect(b',')?;
        let line = |statement| match statement {
            Statement::Label(name) => format!("{name}:\n"),
            Statement::Code(text) => format!("{text}\n"),
        };
        Ok([
            text.lines().flat_map(statements).map(line).collect(),
            String::from_utf8_lossy(&self.r.s.string()?).into_owned(),
        ])
    }

    pub fn inline_asm(
        &mut self,
        [template, constraints]: [String; 2],
        arguments: &[Argument],
        result: Ty,
    ) -> Result<Parts> {
        let (loc, all) = (self.b.loc, Vec::from_iter(constraints.split_terminator(',').map(str::trim)));
        let outputs = Vec::from_iter(all.iter().filter_map(|own| Some(own.strip_prefix('=')?.trim_start_matches('&'))));
        let inputs = Vec::from_iter(
            all.iter().filter(|own| !own.starts_with(['=', '~'])).map(|own| own.trim_start_matches('%')),
        );
        let types = Vec::from_iter(self.r.leaves(result)?.into_iter().map(|(ty, _)| ty));
        let values = values_of(arguments);
        if (outputs.len(), inputs.len()) != (types.len(), values.len()) {
            return loc
                .fail("inline assembly needs a constraint for each number, pointer or vector, and takes no memory");
        }
        let touches_memory = all.contains(&"~{memory}");
        if template.is_empty() {
            return Ok(self.empty_assembly(&outputs, &types, &inputs, &values, touches_memory));
        }
        let unknown =
            |constraint: &str| loc.error(format!("the constraint '{constraint}' is not supported with this type"));
        let (mut assembly, mut homes) = (Assembly::default(), Vec::new());
        let (mut before, mut after) = (String::new(), String::new());
        for (index, (constraint, &ty)) in outputs.iter().zip(&types).enumerate() {
            let (named, bank) = Home::of_constraint(constraint, dword_count(ty)).ok_or_else(|| unknown(constraint))?;
            let own = Home::numbered(bank, &index.to_string(), dword_count(ty));
            after.extend(named.iter().map(|named| own.copy_from(named)));
            assembly.results.push((bank, dword_count(ty)));
            homes.push(named.unwrap_or(own));
        }
        for (constraint, &value) in inputs.iter().zip(&values) {
            let (ty, is_immediate) =
                (self.b.f.ty(value), !constraint.starts_with('{') && constraint.contains(|c| "niIJABC".contains(c)));
            if let Some(bits) = self.b.f.as_constant(value).filter(|_| is_immediate) {
                let number = crate::meaning::signed(bits, ty.bits);
                let whole = if ty.is_float { format!("{bits:#x}") } else { number.to_string() };
                homes.push(Home { bank: Bank::Scalar, whole, dwords: Vec::new() });
                continue;
            }
            let tied = constraint.parse().ok().and_then(|index: usize| homes[..outputs.len()].get(index));
            let found = tied
                .map(|home| (Some(home.clone()), home.bank))
                .or_else(|| Home::of_constraint(constraint, dword_count(ty)));
            let (named, bank) = found.ok_or_else(|| unknown(constraint))?;
            // Its number is known once all results are.
            let own = Home::numbered(bank, &format!("+{}", assembly.operands.len()), dword_count(ty));
            before.extend(named.iter().map(|named| named.copy_from(&own)));
            let value = if ty == Type::I1 { self.b.value(BALLOT, &[value], Type::I64) } else { value };
            assembly.operands.push((bank, self.dwords(value)));
            homes.push(named.unwrap_or(own));
        }
        let body = expand_template(&template, |name| {
            let (index, modifier) = name.split_once(':').unwrap_or((name, "c"));
            let text = if name == "$" { "$$" } else { &homes.get(index.parse::<usize>().ok()?)?.whole };
            match modifier {
                "c" | "r" => Some(text.to_owned()),
                _ => Some((-text.parse::<i128>().ok().filter(|_| modifier == "n")?).to_string()),
            }
        });
        let text = body.and_then(|body| rename_registers(&(before + &body + &after), outputs.len()));
        let (text, temporaries) = text.map_err(|reason| loc.error(reason))?;
        assembly.results.extend(temporaries);
        let numbered = expand_template(text.trim_end(), |name| {
            let Some(operand) = name.strip_prefix('+') else {
                return Some(if name == "$" { "$$".to_owned() } else { format!("${{{name}}}") });
            };
            let (index, dword) = operand.split_at(operand.find('.').unwrap_or(operand.len()));
            Some(format!("${{{}{dword}}}", assembly.results.len() + index.parse::<usize>().ok()?))
        });
        assembly.template = numbered.map_err(|reason| loc.error(reason))?;
        let writes =
            touches_memory || ["store", "atomic"].iter().any(|word| template.to_ascii_lowercase().contains(word));
        assembly.markers.extend(writes.then_some(Key::WritesMemory));
        let results = self.assembly(assembly)?;
        let value = |(dwords, ty): (Vec<Value>, Type)| match ty {
            Type::I1 => {
                let mask = self.joined(&dwords, Type::I64);
                self.own_bit(mask)
            }
            _ => self.joined(&dwords, ty),
        };
        Ok(results.into_iter().zip(types).map(value).collect())
    }

    /// It only hides values from an optimizer, and memory with a clobber. An SGPR holds the first lane's value.
    fn empty_assembly(
        &mut self,
        outputs: &[&str],
        types: &[Type],
        inputs: &[&str],
        values: &[Value],
        touches_memory: bool,
    ) -> Parts {
        if touches_memory {
            self.fence(Flags::SEQ_CST | Flags::WAVEFRONT);
        }
        let output = |(index, (&constraint, &ty)): (usize, (&&str, &Type))| {
            let shares = |input: &&str| input.parse() == Ok(index) || input.starts_with('{') && *input == constraint;
            match inputs.iter().position(shares).map(|input| values[input]).filter(|&value| self.b.f.ty(value) == ty) {
                Some(value) if constraint == "s" && self.r.is_gcn && ty != Type::I1 => self.first_lane(value),
                Some(value) => value,
                None => self.b.splat_constant(ty, 0),
            }
        };
        outputs.iter().zip(types).enumerate().map(output).collect()
    }
}
