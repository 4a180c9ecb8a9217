//! Infers the types of parsed terms, and flattens them into steps.

use super::sexp::Sexp;
use super::{Class, Freedom, Op, OpCode, RowError, Space, Step, StepId, Term, Trait, Width, mask, sign_bit, unknown};

/// Parses `i32` or `f32`.
pub(super) fn parse_type(word: &str) -> Option<(Class, u8)> {
    let bits: u8 = word.get(1..)?.parse().ok()?;
    match word.as_bytes()[0] {
        b'i' if (1..=128).contains(&bits) => Some((Class::Integer, bits)),
        b'f' if [16, 32, 64].contains(&bits) => Some((Class::Float, bits)),
        _ => None,
    }
}

/// The f16 that is this number, if it is zero or normal.
fn exact_half(value: f64) -> Option<u128> {
    let bits = u128::from(value.to_bits());
    let (sign, exponent, fraction) = (bits >> 63 << 15, bits >> 52 & 0x7ff, bits & mask(52));
    let is_normal = (1009..=1038).contains(&exponent) && fraction.trailing_zeros() >= 42;
    if value == 0.0 { Some(sign) } else { is_normal.then(|| sign | (exponent - 1008) << 10 | fraction >> 42) }
}

/// A type that is being inferred.
type Unknown = usize;

enum Draft {
    Input(u8),
    Integer(i128, String),
    Float(f64, String),
    BitCount,
    SignBit,
    Apply(OpCode, [Unknown; 2], Vec<StepId>),
}

/// Turns parsed terms into typed steps.
pub(super) struct Typer<'a> {
    ops: &'a [Op],
    /// The names of the type variables, and what each stands for.
    pub type_names: Vec<(String, Width)>,
    /// The dialect whose ops need no prefix, beside `generic`.
    pub dialect: &'a str,
    /// Whether `?x` and `#c` may introduce a variable.
    pub in_pattern: bool,
    pub expand_shorthand: bool,
    pub inputs: Vec<(String, StepId)>,
    /// The flags that are written after an op's name, as in `add.nsw`, with each step of that op.
    pub flags: Vec<(StepId, Freedom)>,
    /// Whether a term has asked about the range of a value.
    pub uses_ranges: bool,
    names: Vec<(String, StepId)>,
    drafts: Vec<(Draft, Unknown)>,
    unknowns: Vec<(Unknown, Option<Width>)>,
}

impl<'a> Typer<'a> {
    pub fn new(ops: &'a [Op]) -> Self {
        Typer {
            ops,
            type_names: Vec::new(),
            dialect: "generic",
            in_pattern: false,
            expand_shorthand: false,
            inputs: Vec::new(),
            flags: Vec::new(),
            uses_ranges: false,
            names: Vec::new(),
            drafts: Vec::new(),
            unknowns: Vec::new(),
        }
    }

    fn unknown(&mut self, width: Option<Width>) -> Unknown {
        self.unknowns.push((self.unknowns.len(), width));
        self.unknowns.len() - 1
    }

    fn root(&self, mut unknown: Unknown) -> Unknown {
        while self.unknowns[unknown].0 != unknown {
            unknown = self.unknowns[unknown].0;
        }
        unknown
    }

    fn unify(&mut self, found: Unknown, expected: Unknown, word: &str) -> Result<(), RowError> {
        let (found, expected) = (self.root(found), self.root(expected));
        match (self.unknowns[found].1, self.unknowns[expected].1) {
            (Some(a), Some(b)) if a != b => {
                let (a, b) = (self.describe(a), self.describe(b));
                Err(RowError::new(word, format!("type mismatch: '{word}' has {a}, but {b} is needed here")))
            }
            (a, b) => {
                self.unknowns[found].0 = expected;
                self.unknowns[expected].1 = a.or(b);
                Ok(())
            }
        }
    }

    fn describe(&self, width: Width) -> String {
        match width {
            Width::Bits(0) => "no value".to_owned(),
            Width::Bits(bits) => format!("a width of {bits}"),
            Width::Variable(index) => format!("type {}", self.type_names[index as usize].0),
        }
    }

    fn type_of(&self, step: StepId) -> Unknown {
        self.drafts[step as usize].1
    }

    pub fn require(&mut self, step: StepId, width: Width, word: &str) -> Result<(), RowError> {
        let expected = self.unknown(Some(width));
        self.unify(self.type_of(step), expected, word)
    }

    pub fn require_same(&mut self, step: StepId, other: StepId, word: &str) -> Result<(), RowError> {
        self.unify(self.type_of(step), self.type_of(other), word)
    }

    fn push(&mut self, draft: Draft, ty: Unknown) -> StepId {
        self.drafts.push((draft, ty));
        (self.drafts.len() - 1) as StepId
    }

    pub fn add_input(&mut self, name: &str, width: Option<Width>) -> StepId {
        let ty = self.unknown(width);
        let step = self.push(Draft::Input(self.inputs.len() as u8), ty);
        self.inputs.push((name.to_owned(), step));
        step
    }

    /// Any number of `name = term`, then the result.
    pub fn body(&mut self, mut items: &[Sexp]) -> Result<StepId, RowError> {
        loop {
            match items {
                [Sexp::Word(name), Sexp::Word(equals), term, rest @ ..] if equals == "=" => {
                    let step = self.term(term)?;
                    self.name(name, step);
                    items = rest;
                }
                [result] => return self.term(result),
                [] => return Err(RowError::new("\"\"", "a term is missing")),
                [_, extra, ..] => return Err(RowError::new(extra.head(), "expected one term, or 'name = term'")),
            }
        }
    }

    /// An i1, where `$1` and so on stand for the `arguments`.
    pub fn condition(&mut self, text: &str, arguments: &[Sexp]) -> Result<StepId, RowError> {
        let terms = super::sexp::parse(text, arguments)?;
        let step = self.body(&terms)?;
        self.require(step, Width::Bits(1), terms[0].head())?;
        Ok(step)
    }

    pub fn name(&mut self, name: &str, step: StepId) {
        self.names.push((name.to_owned(), step));
    }

    /// The step that an earlier `name = term` named.
    pub fn named(&self, name: &str) -> Option<StepId> {
        self.names.iter().rev().chain(&self.inputs).find(|(other, _)| other == name).map(|(_, step)| *step)
    }

    pub fn term(&mut self, sexp: &Sexp) -> Result<StepId, RowError> {
        let word = sexp.head();
        let (name, annotation) = word.split_once(':').map_or((word, None), |(name, ty)| (name, Some(ty)));
        let annotation = annotation.map(|ty| self.annotation(ty, word)).transpose()?;
        let step = match sexp {
            Sexp::Word(_) => self.leaf(name)?,
            Sexp::List(items) if matches!(items.first(), Some(Sexp::Word(_))) => {
                self.application(name, annotation.and_then(|(class, _)| class), &items[1..])?
            }
            Sexp::List(_) => return Err(RowError::new(word, "a list starts with the name of an op")),
        };
        if let Some((_, width)) = annotation {
            self.require(step, width, word)?;
        }
        Ok(step)
    }

    fn annotation(&self, ty: &str, word: &str) -> Result<(Option<Class>, Width), RowError> {
        let variable = self.type_names.iter().find(|(name, _)| name == ty).map(|(_, width)| (None, *width));
        let fixed = parse_type(ty).map(|(class, bits)| (Some(class), Width::Bits(bits)));
        variable.or(fixed).ok_or_else(|| RowError::new(word, format!("unknown type '{ty}'")))
    }

    fn leaf(&mut self, word: &str) -> Result<StepId, RowError> {
        if let Some(step) = self.named(word) {
            return Ok(match self.drafts[step as usize] {
                // Each use of it may see another value.
                (Draft::Apply(code, variables, _), ty) if self.ops[code.index()].name == "generic.poison" => {
                    self.push(Draft::Apply(code, variables, Vec::new()), ty)
                }
                _ => step,
            });
        }
        if word.starts_with(['?', '#']) {
            return match self.in_pattern {
                true => Ok(self.add_input(word, None)),
                false => Err(RowError::new(word, format!("unbound variable '{word}': 'from' does not mention it"))),
            };
        }
        let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
        let integer = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| i128::from_str_radix(hex, 16));
        let draft = match (integer, word.parse::<f64>(), Space::from_name(word)) {
            (Ok(value), ..) => Draft::Integer(sign * value, word.to_owned()),
            (_, Ok(value), _) => Draft::Float(value, word.to_owned()),
            (.., Some(space)) => Draft::Integer(space as i128, word.to_owned()),
            _ if word == "bits" => Draft::BitCount,
            _ if word == "signbit" => Draft::SignBit,
            _ => {
                let known = self.names.iter().chain(&self.inputs).map(|(name, _)| name.as_str());
                return Err(RowError::new(word, unknown("name", word, known)));
            }
        };
        let ty = self.unknown(None);
        Ok(self.push(draft, ty))
    }

    fn find_op(&self, name: &str) -> Result<&'a Op, RowError> {
        let candidates = [format!("generic.{name}"), format!("{}.{name}", self.dialect), name.to_owned()];
        let found = candidates.iter().find_map(|name| self.ops.iter().find(|op| op.name == name));
        let known = self.ops.iter().map(|op| op.name.strip_prefix("generic.").unwrap_or(op.name));
        let op = &self.ops[found.ok_or_else(|| RowError::new(name, unknown("op", name, known)))?.canonical.index()];
        match op.is(Trait::Structural) || op.is(Trait::Special) {
            true => Err(RowError::new(name, format!("'{name}' has no meaning as a term"))),
            false => Ok(op),
        }
    }

    fn application(&mut self, name: &str, class: Option<Class>, arguments: &[Sexp]) -> Result<StepId, RowError> {
        let (mut name, mut flags) = (name, Vec::new());
        while let Some((rest, flag)) =
            name.rsplit_once('.').and_then(|(rest, last)| Some((rest, Freedom::named(last)?)))
        {
            name = rest;
            flags.push(flag);
        }
        let op = self.find_op(name)?;
        self.uses_ranges |= ["generic.in_range", "generic.sign_bits"].contains(&op.name);
        if arguments.len() != op.operands.len() {
            let message = format!("'{name}' takes {} operands, not {}", op.operands.len(), arguments.len());
            return Err(RowError::new(name, message));
        }
        if let (Some(class), [result]) = (class, &*op.results)
            && matches!(result.width, Width::Variable(_))
            && ![Class::Any, class].contains(&result.class)
        {
            return Err(RowError::new(name, format!("type mismatch: '{name}' gives no {class:?} result")));
        }
        let variables = [0, 1].map(|index| self.unknown((index >= op.type_variables).then_some(Width::Bits(0))));
        let mut operands = Vec::new();
        for (argument, operand) in arguments.iter().zip(op.operands.iter()) {
            let step = self.term(argument)?;
            let expected = self.instantiate(operand.width, variables);
            self.unify(self.type_of(step), expected, argument.head())?;
            operands.push(step);
        }
        let (first, result) = (self.drafts.len(), self.apply(op.canonical, variables, operands));
        for flag in flags {
            let takes =
                |step: &usize| matches!(self.drafts[*step].0, Draft::Apply(code, ..) if flag.fits(code, self.ops));
            let steps = Vec::from_iter((first..self.drafts.len()).filter(takes));
            if steps.is_empty() {
                return Err(RowError::new(name, format!("'{name}' cannot have the flag '{}'", flag.name())));
            }
            self.flags.extend(steps.into_iter().map(|step| (step as StepId, flag)));
        }
        Ok(result)
    }

    fn instantiate(&mut self, width: Width, variables: [Unknown; 2]) -> Unknown {
        match width {
            Width::Variable(index) => variables[index as usize],
            bits => self.unknown(Some(bits)),
        }
    }

    fn apply(&mut self, code: OpCode, variables: [Unknown; 2], operands: Vec<StepId>) -> StepId {
        let op = &self.ops[code.index()];
        let expands = self.expand_shorthand && op.is(Trait::Shorthand) && op.name != "generic.freeze";
        let (Some(result), true) = (op.means, expands) else {
            let ty = self.instantiate(op.result_width(), variables);
            return self.push(Draft::Apply(code, variables, operands), ty);
        };
        let mut expanded: Vec<StepId> = Vec::new();
        for step in op.steps.iter() {
            let ty = self.instantiate(step.width, variables);
            expanded.push(match step.term {
                Term::Input(index) => operands[index as usize],
                Term::Literal(value) => self.push(Draft::Integer(value as i128, String::new()), ty),
                Term::BitCount => self.push(Draft::BitCount, ty),
                Term::SignBit => self.push(Draft::SignBit, ty),
                Term::Apply(inner, widths, arguments) => {
                    let variables = widths.map(|width| self.instantiate(width, variables));
                    self.apply(inner, variables, arguments.iter().map(|&at| expanded[at as usize]).collect())
                }
            });
        }
        expanded[result as usize]
    }

    /// The steps, with `default` for each type that nothing fixed.
    pub fn finish<Steps: FromIterator<Step>>(&self, default: Width) -> Result<Steps, RowError> {
        let width_of = |unknown: Unknown| self.unknowns[self.root(unknown)].1.unwrap_or(default);
        let finish_step = |(draft, ty): &(Draft, Unknown)| {
            let width = width_of(*ty);
            let term = match (draft, width) {
                (Draft::Input(index), _) => Term::Input(*index),
                (Draft::Integer(value, word), Width::Bits(bits)) => {
                    let spare = 128 - u32::from(bits.max(1));
                    if !word.is_empty() && *value as u128 > mask(bits) && (value << spare) >> spare != *value {
                        return Err(RowError::new(word, format!("{word} does not fit in {bits} bits")));
                    }
                    Term::Literal(*value as u128 & mask(bits))
                }
                (Draft::Integer(value, _), _) => Term::Literal(*value as u128),
                (Draft::Float(value, _), Width::Bits(32)) => Term::Literal((*value as f32).to_bits().into()),
                (Draft::Float(value, _), Width::Bits(64)) => Term::Literal(value.to_bits().into()),
                (Draft::Float(value, _), Width::Bits(16)) if let Some(bits) = exact_half(*value) => Term::Literal(bits),
                (Draft::Float(_, word), _) => {
                    return Err(RowError::new(word, format!("{word} is no f32, f64 or exact f16 here")));
                }
                (Draft::BitCount, Width::Bits(bits)) => Term::Literal(bits.into()),
                (Draft::SignBit, Width::Bits(bits)) => Term::Literal(sign_bit(bits)),
                (Draft::BitCount, _) => Term::BitCount,
                (Draft::SignBit, _) => Term::SignBit,
                (Draft::Apply(code, variables, operands), _) => {
                    let widths = variables.map(width_of);
                    self.check_widths(&self.ops[code.index()], widths)?;
                    Term::Apply(*code, widths, operands.iter().copied().collect())
                }
            };
            Ok(Step { term, width })
        };
        self.drafts.iter().map(finish_step).collect()
    }

    fn check_widths(&self, op: &Op, widths: [Width; 2]) -> Result<(), RowError> {
        let [Width::Bits(first), Width::Bits(second)] = widths else { return Ok(()) };
        match op.accepts([first, second]) {
            Ok(()) => Ok(()),
            Err(reason) => Err(RowError::new(op.mnemonic(), format!("type mismatch: '{}' {reason}", op.mnemonic()))),
        }
    }
}
