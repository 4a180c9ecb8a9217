//! Loads the rule files in `rewrites/`.

use super::sexp::{self, Sexp};
use super::typer::{Typer, parse_type};
use super::*;
use serde::Deserialize;

/// The most terms in the pattern of a rule on the source.
const MAX_SOURCE_STEPS: StepId = 400;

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
    proof: Option<Vec<ProofRow>>,
    /// Matches before `legalize`, although nothing else in the rule calls for that.
    #[serde(default)]
    on_source: bool,
}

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

        let (mut has, mut lacks, mut guards, mut once, mut uniform) = (0, 0, Vec::new(), Vec::new(), Vec::new());
        for guard in self.file.when.iter().chain(&row.when) {
            let words = sexp::parse(&guard.replace(['(', ')'], " "), arguments)?;
            // An argument may be the whole guard.
            let words = if let [Sexp::List(items)] = &words[..] { items } else { &words };
            let words = Vec::from_iter(words.iter().map(|word| word.head().to_owned()));
            match words.first().map(String::as_str) {
                Some("has") => has |= parse_features(&words[1..], self.features)?,
                Some("lacks") => lacks |= parse_features(&words[1..], self.features)?,
                Some(kind @ ("once" | "uniform")) => {
                    for name in &words[1..] {
                        let step = typer.named(name).filter(|&step| step <= from);
                        let step = step.ok_or_else(|| RowError::new(name, format!("'from' does not name '{name}'")))?;
                        if kind == "once" { once.push(step) } else { uniform.push(step) }
                    }
                    if words.len() == 1 {
                        return Err(RowError::new(kind, format!("'{kind}' takes a variable, or a name from 'from'")));
                    }
                }
                _ => guards.push((typer.condition(guard, arguments)?, guard.as_str().into())),
            }
        }
        let over = row.over.as_deref().map(|text| typer.condition(text, arguments)).transpose()?;
        if row.proof.is_some() && (!row.lemmas.is_empty() || row.cases.is_some()) {
            return Err(RowError::new("proof", "a rule with a 'proof' has its lemmas and cases in that"));
        }
        let implied = implied_proof(&row.lemmas, &row.cases);
        let (lemmas, directions) = load_proof(row.proof.as_ref().unwrap_or(&implied), &mut typer, arguments)?;

        let steps: Shared<[Step]> = typer.finish(Width::Bits(bits))?;
        let op_of =
            |step: &Step| if let Term::Apply(code, ..) = step.term { Some(&self.ops[code.index()]) } else { None };
        let has_all = |generation: &Generation| steps.iter().filter_map(op_of).all(|op| op.exists_in(*generation));
        let generations = Generation::all().filter(has_all);
        let on_root = typer.flags.iter().filter(|(step, _)| *step == from).map(|(_, flag)| flag);
        let needs = row.needs.iter().chain(on_root).fold(0, |all, one| all | one.bit()) as u8;
        // Only `afn` allows any error where the bound does not hold.
        if let (Some((step, text)), 0) = (over.zip(row.over.as_deref()), u16::from(needs) & Freedom::Afn.bit()) {
            guards.push((step, text.into()));
        }
        let mut rule = Rule {
            generations: generations.fold(0, |all, generation| all | 1 << generation.0),
            is_scalar: steps[from as usize + 1..].iter().filter_map(op_of).any(|op| op.form.is_scalar()),
            name: row.name.as_str().into(),
            instance: Shared::BuiltIn(""),
            set: self.set,
            line: 0,
            role: row.role.unwrap_or(self.file.role),
            claim: row.claim.unwrap_or(if needs == 0 { Claim::Exact } else { Claim::Refines }),
            needs,
            on_source: None,
            has: steps.iter().filter_map(op_of).fold(has, |all, op| all | op.needs),
            lacks,
            variables: typer.inputs.iter().map(|(name, _)| name.as_str().into()).collect(),
            steps,
            from,
            to,
            guards: guards.into_iter().collect(),
            over,
            lemmas,
            directions,
        };
        let is_asked_for = row.on_source
            || typer.uses_ranges
            || !typer.flags.is_empty()
            || row.needs.iter().any(|one| !one.is_float());
        if is_asked_for || !once.is_empty() || !uniform.is_empty() || self.suits_only_the_source(&rule) {
            let flags = self.flags(&rule, &row.needs, typer.flags)?;
            let promise = |&(step, flag): &(StepId, Freedom)| match rule.steps[step as usize].term {
                Term::Apply(op, ..) => Some((step, flag.promise(op, self.ops)?)),
                _ => None,
            };
            rule.on_source = Some(OnSource {
                promises: flags.iter().filter_map(promise).collect(),
                flags: flags.iter().map(|&(step, flag)| (step, flag.bit())).collect(),
                once: once.into_iter().collect(),
                uniform: uniform.into_iter().collect(),
            });
            rule.claim = row.claim.unwrap_or(Claim::Refines);
        }
        self.check(&rule).map_err(|(word, message)| RowError::new(word, message))?;
        self.check_meanings(&rule)?;
        Ok(rule)
    }

    /// Whether it speaks of something that `legalize` removes, or that the e-graph does not keep.
    fn suits_only_the_source(&self, rule: &Rule) -> bool {
        let pattern = Vec::from_iter(rule.ops_of(rule.from).into_iter().map(|(_, code)| &self.ops[code.index()]));
        let Some((root, inner)) = pattern.split_first().filter(|(root, _)| !root.has_effect()) else { return false };
        let gives_float = |op: &Op| op.results.iter().any(|port| port.class == Class::Float);
        let takes_float = |op: &Op| op.operands.iter().any(|port| port.class == Class::Float);
        let is_freeze =
            |step: &Step| matches!(step.term, Term::Apply(op, ..) if self.ops[op.index()].name == "generic.freeze");
        let is_narrow = |step: &Step| ![1, 32, 64].contains(&step.width.fixed());
        let joins_floats =
            (rule.needs(Freedom::Reassoc) || rule.needs(Freedom::Contract)) && inner.iter().any(|op| gives_float(op));
        let spreads =
            rule.claim == Claim::Refines && inner.iter().any(|op| op.defined.is_some() && !op.operands.is_empty());
        let is_generic = pattern.iter().all(|op| op.dialect == Dialect::Generic);
        inner.iter().any(|op| op.has_effect())
            || rule.steps.iter().any(is_freeze) && pattern.iter().all(|op| !op.dialect.is_machine())
            || is_generic
                && (rule.steps[..=rule.from as usize].iter().any(is_narrow)
                    || self.operand_count(rule, rule.from, MAX_PATTERN_OPERANDS) > MAX_PATTERN_OPERANDS
                    || rule.needs != 0
                        && !gives_float(root)
                        && pattern.iter().any(|op| takes_float(op) || op.name == "generic.select")
                    || joins_floats
                    || spreads)
    }

    /// Adds the flags of `needs` to those that the terms name. One that joins ops, or is an integer's, goes on each op
    /// that can have it. Any other goes on the root, or on the comparison that a root such as `fune` inverts.
    fn flags(
        &self,
        rule: &Rule,
        needs: &[Freedom],
        mut flags: Vec<(StepId, Freedom)>,
    ) -> Result<Vec<(StepId, Freedom)>, RowError> {
        let is_select = |op: OpCode| self.ops[op.index()].name == "generic.select";
        let on_root = Vec::from_iter(
            flags.iter().filter(|(step, flag)| *step == rule.from && flag.is_float()).map(|(_, flag)| *flag),
        );
        for &flag in needs.iter().chain(&on_root) {
            let fits =
                |&(step, op): &(StepId, OpCode)| flag.fits(op, self.ops) && (step == rule.from || !is_select(op));
            let is_for_all = !flag.is_float() || matches!(flag, Freedom::Reassoc | Freedom::Contract);
            let steps = rule.ops_of(rule.from).into_iter().filter(fits).take(if is_for_all { usize::MAX } else { 1 });
            let before = flags.len();
            flags.extend(steps.map(|(step, _)| (step, flag)));
            if flags.len() == before {
                return Err(RowError::new(flag.name(), format!("no op of 'from' can have the flag '{}'", flag.name())));
            }
        }
        Ok(flags)
    }

    /// Those of a term that is written out as a tree, counted up to just past `limit`.
    fn operand_count(&self, rule: &Rule, step: StepId, limit: usize) -> usize {
        let Term::Apply(_, _, operands) = rule.steps[step as usize].term else { return 0 };
        operands.iter().fold(operands.len(), |count, &operand| {
            count + limit.checked_sub(count).map_or(0, |rest| self.operand_count(rule, operand, rest))
        })
    }

    fn check(&self, rule: &Rule) -> Result<(), (&'static str, &'static str)> {
        let pattern = Vec::from_iter(rule.ops_of(rule.from).into_iter().map(|(_, code)| &self.ops[code.index()]));
        let Some((root, inner)) = pattern.split_first() else { return Err(("from", "'from' must apply an op")) };
        let is_wide = rule.steps[..=rule.from as usize].iter().any(|step| step.width.fixed() > 64);
        let is_load =
            |op: &Op| op.dialect == Dialect::Amdil && op.mnemonic().starts_with("load") && op.results.len() == 1;
        let effects = Vec::from_iter(rule.steps[rule.from as usize + 1..].iter().filter_map(|step| match step.term {
            Term::Apply(code, ..) => Some(&self.ops[code.index()]).filter(|op| op.has_effect()),
            _ => None,
        }));
        let matched = pattern.iter().filter(|op| op.has_effect()).count();
        let is_on_source = rule.on_source.is_some();
        let faults = [
            (
                !is_on_source && self.operand_count(rule, rule.from, MAX_PATTERN_OPERANDS) > MAX_PATTERN_OPERANDS,
                "from",
                "a pattern with ops that are not generic has at most 24 operands in all",
            ),
            (rule.from > MAX_SOURCE_STEPS, "from", "a pattern has at most 400 terms"),
            (
                is_wide && !root.has_effect() && !root.dialect.is_machine(),
                "from",
                "the values of a pattern have at most 64 bits",
            ),
            (
                inner.iter().any(|op| op.has_effect() && (root.has_effect() || !is_load(op))),
                "from",
                "an op with an effect can only be the root of a pattern, unless it is a load under ops without effects",
            ),
            (
                is_on_source && root.has_effect(),
                "from",
                "this rule matches on the source, where its root cannot have an effect or look at other lanes",
            ),
            (
                is_on_source && pattern.iter().any(|op| op.dialect.is_machine()),
                "from",
                "this rule matches on the source, which has no instructions yet",
            ),
            (
                effects.len() > matched || effects.is_empty() && root.is(Trait::Writes),
                "to",
                "a rule can neither add an effect nor drop a write",
            ),
            (
                is_on_source && !effects.iter().all(|op| is_load(op)),
                "to",
                "only one of amdil's loads can take the place of a load",
            ),
            (
                rule.proof().filter_map(|goal| goal.cases).any(|step| rule.steps[step as usize].width.fixed() < 8),
                "cases",
                "'cases' takes a number of at least 8 bits",
            ),
            (rule.needs != 0 && rule.claim == Claim::Exact, "needs", "a rule that needs a freedom is not exact"),
        ];
        faults.into_iter().find(|(is_found, ..)| *is_found).map_or(Ok(()), |(_, word, message)| Err((word, message)))
    }

    /// A proof is of meanings, so each op must do what its meaning says, and no more.
    fn check_meanings(&self, rule: &Rule) -> Result<(), RowError> {
        let is_uniform = |step: &StepId| rule.on_source.as_ref().is_some_and(|source| source.uniform.contains(step));
        for step in rule.steps.iter() {
            let Term::Apply(code, _, operands) = step.term else { continue };
            let op = &self.ops[code.index()];
            let reason = match op.is(Trait::NeedsUniform) {
                _ if !op.is_stated() => "does more than its meaning says, so no rule on it can be proved",
                true if !operands.iter().all(is_uniform) => {
                    "reads another lane, so its operand needs the guard (uniform ..)"
                }
                _ => continue,
            };
            return Err(RowError::new(op.mnemonic(), format!("'{}' {reason}", op.name)));
        }
        Ok(())
    }
}
