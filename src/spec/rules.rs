//! The rule files in `rewrites/`.

use super::sexp::{self, Sexp};
use super::term::{Typer, parse_type};
use super::*;
use serde::Deserialize;

/// What the engine does with a match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Role {
    /// The result replaces the op. Needed, so it ignores fuel.
    Lower,
    /// The result replaces the op. Optional.
    Simplify,
    /// The result joins the op's class. Needed, so it ignores fuel.
    Select,
    /// The result joins the op's class. Optional, and uses fuel.
    #[default]
    Explore,
}

impl Role {
    pub fn replaces(self) -> bool {
        matches!(self, Role::Lower | Role::Simplify)
    }
}

/// How the right side stands to the left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub enum Claim {
    /// The same value, and unspecified in the same cases.
    #[default]
    Exact,
    /// One of the values that the left side allows, given the freedoms in `needs`.
    Refines,
    /// Within this many units in the last place.
    Ulps(f64),
    /// Within this absolute error.
    Absolute(f64),
}

/// A float freedom that the op at the root must grant. The order is that of the IR's flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Freedom {
    Nnan,
    Ninf,
    Nsz,
    Arcp,
    Contract,
    Afn,
    Reassoc,
    /// `!fpmath` of 2.5 ulp or more.
    Inexact,
}

/// One instance of a rule: a single choice of type and of `each` row.
#[derive(Clone, Debug)]
pub struct Rule {
    pub name: Text,
    /// Tells the instances of one rule apart, as in `i64` or `add`.
    pub instance: Text,
    /// The index of its file among the rule sets.
    pub set: u8,
    pub line: u32,
    pub role: Role,
    pub claim: Claim,
    /// A bit for each [`Freedom`].
    pub needs: u8,
    pub has: Features,
    pub lacks: Features,
    /// A bit for each generation that has all of its ops.
    pub generations: u16,
    /// It builds a scalar instruction, which is of no use on a divergent value.
    pub is_scalar: bool,
    /// Their names: `?x` is any value and `#c` a constant. Variable `i` is `Term::Input(i)`.
    pub variables: Shared<[Text]>,
    pub steps: Shared<[Step]>,
    pub from: StepId,
    pub to: StepId,
    pub guards: Shared<[(StepId, Text)]>,
    /// The inputs over which an approximation's bound is stated.
    pub over: Option<StepId>,
    /// Facts about named temporaries that the prover establishes in turn.
    pub lemmas: Shared<[StepId]>,
    /// A small number, such as a shift count, for each of whose values the prover asks apart.
    pub cases: Option<StepId>,
}

impl Rule {
    pub fn applies_to(&self, chip: &Chip) -> bool {
        chip.has(self.has) && chip.features & self.lacks == 0 && self.generations >> chip.generation.0 & 1 != 0
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleFile {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    role: Role,
    #[serde(default)]
    when: Vec<String>,
    rules: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    name: String,
    from: String,
    to: String,
    #[serde(default)]
    when: Vec<String>,
    #[serde(default)]
    types: Vec<String>,
    #[serde(default)]
    each: Vec<String>,
    #[serde(default)]
    needs: Vec<Freedom>,
    role: Option<Role>,
    claim: Option<Claim>,
    over: Option<String>,
    #[serde(default)]
    lemmas: Vec<String>,
    cases: Option<String>,
}

/// The most variables, and the most operands in all, that a pattern may have.
pub const MAX_PATTERN_OPERANDS: usize = 24;

/// Loads a file as rule set number `set`.
pub fn load_rules(file: TableFile, set: u8, ops: &[Op], features: &[&str]) -> Result<Vec<Rule>, TableError> {
    let parsed: RuleFile = file.parse()?;
    let loader = Loader { file: &parsed, set, ops, features };
    let (mut rules, mut offset) = (Vec::<Rule>::new(), 0);
    for row in &parsed.rules {
        offset = file.find_row(offset + 1, "name", &row.name);
        let instances = match rules.iter().any(|rule| *rule.name == row.name) {
            true => Err(RowError::new(&row.name, format!("rule '{}' is defined twice", row.name))),
            false => loader.instances(row, file.line_of(offset)),
        };
        rules.extend(instances.map_err(|error| file.locate(offset, error))?);
    }
    Ok(rules)
}

struct Loader<'a> {
    file: &'a RuleFile,
    set: u8,
    ops: &'a [Op],
    features: &'a [&'a str],
}

impl Loader<'_> {
    fn instances(&self, row: &Row, line: u32) -> Result<Vec<Rule>, RowError> {
        let or_one_blank = |list: &[String]| if list.is_empty() { vec![String::new()] } else { list.to_vec() };
        let mut rules = Vec::new();
        for each in or_one_blank(&row.each) {
            let arguments = sexp::parse(&each, &[])?;
            for ty in or_one_blank(&row.types) {
                let bits = match parse_type(&ty) {
                    Some((_, bits)) => bits,
                    None if ty.is_empty() => 32,
                    None => return Err(RowError::new(&ty, format!("unknown type '{ty}'"))),
                };
                let instance = format!("{each} {ty}").trim().into();
                rules.push(Rule { instance, line, ..self.instance(row, &arguments, bits)? });
            }
        }
        Ok(rules)
    }

    fn instance(&self, row: &Row, arguments: &[Sexp], bits: u8) -> Result<Rule, RowError> {
        let mut typer = Typer::new(self.ops);
        typer.type_names.push(("T".to_owned(), Width::Bits(bits)));
        typer.expand_shorthand = true;
        typer.in_pattern = true;
        let from = typer.body(&sexp::parse(&row.from, arguments)?)?;
        typer.in_pattern = false;
        let right = sexp::parse(&row.to, arguments)?;
        let to = typer.body(&right)?;
        typer.require_same(to, from, right.last().map_or("to", Sexp::head))?;

        let mut condition = |text: &str| -> Result<StepId, RowError> {
            let terms = sexp::parse(text, arguments)?;
            let step = typer.body(&terms)?;
            typer.require(step, Width::Bits(1), terms[0].head())?;
            Ok(step)
        };
        let (mut has, mut lacks, mut guards) = (0, 0, Vec::new());
        for guard in self.file.when.iter().chain(&row.when) {
            let words = sexp::parse(&guard.replace(['(', ')'], " "), arguments)?;
            let words = Vec::from_iter(words.iter().map(|word| word.head().to_owned()));
            match words.first().map(String::as_str) {
                Some("has") => has |= parse_features(&words[1..], self.features)?,
                Some("lacks") => lacks |= parse_features(&words[1..], self.features)?,
                _ => guards.push((condition(guard)?, guard.as_str().into())),
            }
        }
        let over = row.over.as_deref().map(&mut condition).transpose()?;
        let lemmas = row.lemmas.iter().map(|lemma| condition(lemma)).collect::<Result<_, _>>()?;

        let cases = row.cases.as_deref().map(|text| typer.body(&sexp::parse(text, arguments)?)).transpose()?;

        let steps: Shared<[Step]> = typer.finish(Width::Bits(bits))?;
        let op_of =
            |step: &Step| if let Term::Apply(code, ..) = step.term { Some(&self.ops[code.index()]) } else { None };
        let has_all = |generation: &Generation| steps.iter().filter_map(op_of).all(|op| op.exists_in(*generation));
        let generations = Generation::all().filter(has_all);
        let rule = Rule {
            generations: generations.fold(0, |all, generation| all | 1 << generation.0),
            is_scalar: steps[from as usize + 1..].iter().filter_map(op_of).any(|op| op.form.is_scalar()),
            name: row.name.as_str().into(),
            instance: Shared::BuiltIn(""),
            set: self.set,
            line: 0,
            role: row.role.unwrap_or(self.file.role),
            claim: row.claim.unwrap_or(if row.needs.is_empty() { Claim::Exact } else { Claim::Refines }),
            needs: row.needs.iter().fold(0, |all, &one| all | 1 << one as u8),
            has: steps.iter().filter_map(op_of).fold(has, |all, op| all | op.needs),
            lacks,
            variables: typer.inputs.iter().map(|(name, _)| name.as_str().into()).collect(),
            steps,
            from,
            to,
            guards: guards.into_iter().collect(),
            over,
            lemmas,
            cases,
        };
        self.check(&rule).map_err(|(word, message)| RowError::new(word, message))?;
        Ok(rule)
    }

    /// The ops of a term that is written out as a tree, up to just past the size of the largest pattern.
    fn pattern_ops(&self, rule: &Rule, step: StepId, found: &mut Vec<OpCode>) {
        if let Term::Apply(code, _, operands) = rule.steps[step as usize].term
            && found.len() <= MAX_PATTERN_OPERANDS
        {
            found.push(code);
            operands.iter().for_each(|&operand| self.pattern_ops(rule, operand, found));
        }
    }

    fn check(&self, rule: &Rule) -> Result<(), (&'static str, &'static str)> {
        let op = |code: &OpCode| &self.ops[code.index()];
        let mut pattern = Vec::new();
        self.pattern_ops(rule, rule.from, &mut pattern);
        let Some((root, inner)) = pattern.split_first() else { return Err(("from", "'from' must apply an op")) };
        if pattern.iter().map(|code| op(code).operands.len()).sum::<usize>() > MAX_PATTERN_OPERANDS {
            return Err(("from", "a pattern has at most 24 operands in all"));
        }
        let is_wide = rule.steps[..=rule.from as usize].iter().any(|step| step.width.resolve([0, 0]) > 64);
        if is_wide && !op(root).has_effect() && !op(root).dialect.is_machine() {
            return Err(("from", "values in the e-graph have at most 64 bits"));
        }
        if inner.iter().any(|code| op(code).has_effect()) {
            return Err(("from", "an op with an effect can only be the root of a pattern"));
        }
        let is_effect = |step: &&Step| matches!(step.term, Term::Apply(code, ..) if op(&code).has_effect());
        let effects = rule.steps[rule.from as usize + 1..].iter().filter(is_effect).count();
        if effects > usize::from(op(root).has_effect()) || effects == 0 && op(root).is(Trait::Writes) {
            return Err(("to", "a rule can neither add an effect nor drop a write"));
        }
        if rule.cases.is_some_and(|step| rule.steps[step as usize].width.resolve([0, 0]) < 8) {
            return Err(("cases", "'cases' takes a number of at least 8 bits"));
        }
        if rule.needs != 0 && rule.claim == Claim::Exact {
            return Err(("needs", "a rule that needs a freedom is not exact"));
        }
        Ok(())
    }
}
