//! Turns the built-in rules into Rust: the trie into nested tests, and each guard and right side into a function.
//!
//! `src/rewrite/compiled.rs` includes it. Its tests and its calls come in the order of the interpreter's, since classes
//! are numbered as they are made, and those numbers break ties.

use crate::spec::*;
use std::fmt::{Error, Write};

pub fn generate(rules: &[Rule], trie: &Trie, ops: &[Op]) -> Result<String, Error> {
    let [mut code, mut by_root, mut guards, mut right_sides] = [const { String::new() }; 4];
    for (index, op) in ops.iter().enumerate().filter(|&(index, _)| trie.has_patterns_for(OpCode(index as u16))) {
        let (operands, tests) = (load("root", 0, op), tests(trie.roots[index], u64::MAX, trie, ops));
        writeln!(code, "#[inline(never)] fn match_{index}(m: &mut Matcher, root: &Node) {{")?;
        writeln!(code, "let (c, sets) = (m.classes, m.sets); {operands} {tests} }}")?;
        writeln!(by_root, "{index} => match_{index}(m, root),")?;
    }
    writeln!(
        code,
        "pub fn find_matches(m: &mut Matcher, root: &Node) {{ match root.op.0 {{ {by_root} _ => {{}} }} }}"
    )?;
    for (index, rule) in rules.iter().enumerate() {
        let terms = Terms { rule, ops };
        match terms.guard() {
            Some(guard) => {
                writeln!(code, "fn guard_{index}(c: &Classes, chip: &Chip, v: &[Id]) -> bool {{ {guard} }}")?;
                write!(guards, "Some(guard_{index}),")?;
            }
            None => guards += "None,",
        }
        let body = terms.right_side(trie);
        writeln!(code, "fn right_{index}(g: &mut Graph, found: Match, class: Option<Id>) -> Operand {{ {body} }}")?;
        write!(right_sides, "right_{index},")?;
    }
    writeln!(code, "pub static GUARDS: &[Option<Guard>] = &[{guards}];")?;
    writeln!(code, "pub static RIGHT_SIDES: &[RightSide] = &[{right_sides}];")?;
    Ok(code)
}

/// Puts a node's operands into the registers from `into` on.
fn load(node: &str, into: usize, op: &Op) -> String {
    (0..op.operands.len()).map(|at| format!("let r{} = operand(c, {node}, {at});", into + at)).collect()
}

/// The pass is known to have one of the rule sets `among`.
fn tests(siblings: Siblings, among: u64, trie: &Trie, ops: &[Op]) -> String {
    let branch = |branch: &Branch| {
        let is_wanted =
            if branch.sets == among { String::new() } else { format!("sets & {:#x} != 0 && ", branch.sets) };
        let next = tests(branch.next, branch.sets, trie, ops);
        let (test, then) = match branch.test {
            Test::Root(widths) => (format!("root.widths == {widths:?}"), next),
            Test::Equals { register, value } => (format!("r{register}.constant() == Some({value:#x})"), next),
            Test::IsConstant { register } => (format!("r{register}.constant().is_some()"), next),
            Test::Same { register, other } => (format!("r{register}.id == r{other}.id"), next),
            Test::Node { register, op, widths, into } => {
                let operands = load("node", into.into(), &ops[op.index()]);
                let each = format!("if node.is({op:?}, {widths:?}) {{ {operands} {next} }}");
                (format!("r{register}.may_have({op:?})"), format!("for node in c.nodes(r{register}.id) {{ {each} }}"))
            }
            Test::Accept { rule, ref variables } => {
                let ids: String = variables.iter().map(|register| format!("r{register}.id,")).collect();
                ("true".to_owned(), format!("m.accept({rule}, [{ids}]);"))
            }
        };
        format!("if {is_wanted}{test} {{ {then} }}\n")
    };
    siblings.among(&trie.branches).iter().map(branch).collect()
}

struct Terms<'t> {
    rule: &'t Rule,
    ops: &'t [Op],
}

/// A step, with what is known of it at build time worked out.
enum Resolved {
    Variable(u8),
    Constant(u128, u8),
    Apply(OpCode, Widths, Vec<StepId>),
}

impl Terms<'_> {
    fn step(&self, step: StepId) -> Resolved {
        let Step { term, width } = self.rule.steps[usize::from(step)];
        let bits = width.fixed();
        match term {
            Term::Input(index) => Resolved::Variable(index),
            Term::Literal(value) => Resolved::Constant(value & mask(bits), bits),
            Term::BitCount => Resolved::Constant(bits.into(), bits),
            Term::SignBit => Resolved::Constant(sign_bit(bits), bits),
            Term::Apply(op, widths, steps) => Resolved::Apply(op, widths.map(|width| width.fixed()), steps.to_vec()),
        }
    }

    fn is(&self, op: OpCode, name: &str) -> bool {
        self.ops[op.index()].name == name
    }

    fn guard(&self) -> Option<String> {
        let holds = |(step, _): &(StepId, Text)| format!("{}.is_true() && ", self.fact(*step));
        let all: String = self.rule.guards.iter().map(holds).collect();
        (!all.is_empty()).then(|| format!("let env = &mut Env::new(chip); {all} !env.is_opaque"))
    }

    /// A step of a guard that depends on constants alone, as a number.
    fn number(&self, step: StepId) -> Option<String> {
        match self.step(step) {
            Resolved::Variable(index) => {
                self.rule.variables[usize::from(index)].starts_with('#').then(|| format!("number(c, v[{index}])"))
            }
            Resolved::Constant(value, _) => Some(format!("{value:#x}u128")),
            Resolved::Apply(op, widths, steps) => {
                let operands = steps.iter().map(|&step| Some(self.number(step)? + ",")).collect::<Option<String>>()?;
                Some(format!("{{ let a = [{operands}]; evaluate(env, {op:?}, {widths:?}, &a).0 }}"))
            }
        }
    }

    /// A step of a guard, as what is known of it.
    fn fact(&self, step: StepId) -> String {
        match (self.number(step), self.step(step)) {
            (Some(number), _) => format!("Fact::Constant({number})"),
            (_, Resolved::Variable(index)) => format!("fact(c, v[{index}])"),
            (_, Resolved::Constant(..)) => unreachable!("a constant is a number"),
            (_, Resolved::Apply(op, widths, steps)) => {
                let operands: String = steps.iter().map(|&step| self.fact(step) + ",").collect();
                format!("Facts(chip).apply({op:?}, {widths:?}, &[{operands}])")
            }
        }
    }

    /// An op that has several users is a function that remembers its result, since a `select` may skip its first user.
    fn right_side(&self, trie: &Trie) -> String {
        let (rule, mut uses) = (self.rule, vec![0; self.rule.steps.len()]);
        if rule.on_source.is_some() {
            return "unreachable!(\"it has no pattern in the trie\")".to_owned();
        }
        let applied = rule.ops_of(rule.to);
        for &(step, _) in &applied {
            if let Resolved::Apply(_, _, steps) = self.step(step) {
                steps.into_iter().for_each(|operand| uses[usize::from(operand)] += 1);
            }
        }
        let shared = Vec::from_iter(applied.iter().map(|&(step, _)| step).filter(|&step| uses[usize::from(step)] > 1));
        let (count, slots) = (rule.variables.len(), shared.len());
        let mut code = format!("let (v, done) = (&g.variables::<{count}>(found), &mut [None::<Operand>; {slots}]);");
        for (slot, &step) in shared.iter().enumerate() {
            let value = self.apply(step, &shared);
            code += &format!(
                "#[inline(never)] fn s{step}(g: &mut Graph, v: &[Operand; {count}], done: &mut [Option<Operand>; {slots}])"
            );
            code += &format!(
                "-> Operand {{ if let Some(own) = done[{slot}] {{ return own; }} let own = {value}; *done[{slot}].insert(own) }}"
            );
        }
        code + &match self.step(rule.to) {
            Resolved::Apply(op, widths, steps)
                if rule.claim == Claim::Exact && trie.ends_at(op, &self.ops[op.index()]) =>
            {
                format!("let a = [{}]; g.finish(class, {op:?}, {widths:?}, &a)", self.operands(&steps, &shared))
            }
            _ => self.operand(rule.to, &shared),
        }
    }

    fn operands(&self, steps: &[StepId], shared: &[StepId]) -> String {
        steps.iter().map(|&step| self.operand(step, shared) + ",").collect()
    }

    fn operand(&self, step: StepId, shared: &[StepId]) -> String {
        if shared.contains(&step) { format!("s{step}(g, v, done)") } else { self.apply(step, shared) }
    }

    fn apply(&self, step: StepId, shared: &[StepId]) -> String {
        match self.step(step) {
            Resolved::Variable(index) => format!("v[{index}]"),
            Resolved::Constant(value, bits) => format!("Operand::Constant({value:#x}, {bits})"),
            Resolved::Apply(op, _, steps) if self.is(op, "generic.freeze") => self.operand(steps[0], shared),
            Resolved::Apply(op, widths, steps) if self.is(op, "generic.select") => {
                let [condition, then, otherwise] = [0, 1, 2].map(|at| self.operand(steps[at], shared));
                format!(
                    "{{ let c = {condition}; let holds = g.as_condition(c);
                    let a = [c, if holds == Some(false) {{ c }} else {{ {then} }}, if holds == Some(true) {{ c }} else {{ {otherwise} }}];
                    match holds {{ Some(true) => a[1], Some(false) => a[2], None => g.add({op:?}, {widths:?}, &a, 0) }} }}"
                )
            }
            Resolved::Apply(op, widths, steps) => {
                format!("{{ let a = [{}]; g.add({op:?}, {widths:?}, &a, 0) }}", self.operands(&steps, shared))
            }
        }
    }
}
