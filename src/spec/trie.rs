//! Merges the patterns of all rules into a decision tree for each root op.
//!
//! The matcher keeps classes in numbered registers: the root's operands come first, and each op that matches
//! appends its own.

use super::{Op, OpCode, Rule, Shared, StepId, Term, Trait, Widths};

#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    /// The root has these widths.
    Root(Widths),
    /// Tries each node of the register's class that is this op, with its operands from register `into` on.
    Node {
        register: u8,
        op: OpCode,
        widths: Widths,
        into: u8,
    },
    Equals {
        register: u8,
        value: u64,
    },
    IsConstant {
        register: u8,
    },
    Same {
        register: u8,
        other: u8,
    },
    /// The pattern has matched, with its variables in these registers.
    Accept {
        rule: u16,
        variables: Shared<[u8]>,
    },
}

#[derive(Clone, Debug)]
pub struct Branch {
    pub test: Test,
    /// The rule sets that it leads to, a bit each, so that a pass skips the patterns of the others.
    pub sets: u64,
    pub next: Siblings,
}

/// The first of some branches of a trie, and their end.
#[derive(Clone, Copy, Debug)]
pub struct Siblings(pub u32, pub u32);

#[derive(Clone, Debug)]
pub struct Trie {
    /// By opcode.
    pub roots: Shared<[Siblings]>,
    pub branches: Shared<[Branch]>,
}

impl Siblings {
    #[inline]
    pub fn among(self, branches: &[Branch]) -> &[Branch] {
        &branches[self.0 as usize..self.1 as usize]
    }
}

impl Trie {
    #[inline]
    pub fn has_patterns_for(&self, op: OpCode) -> bool {
        let Siblings(first, end) = self.roots[op.index()];
        first < end
    }

    /// Whether it is a plain instruction that no rule goes on from.
    pub fn ends_at(&self, op: OpCode, row: &Op) -> bool {
        row.dialect.is_machine() && row.form.is_encoded() && !self.has_patterns_for(op)
    }
}

pub fn build_trie(rules: &[Rule], ops: &[Op]) -> Trie {
    let mut paths: Vec<Vec<Vec<Test>>> = vec![Vec::new(); ops.len()];
    for (index, rule) in rules.iter().enumerate().filter(|(_, rule)| rule.on_source.is_none()) {
        let Term::Apply(root, widths, _) = rule.steps[rule.from as usize].term else { continue };
        let walker = Walker { rule, ops, index: index as u16 };
        let start = Test::Root(widths.map(|width| width.fixed()));
        for operands in walker.operand_orders(rule.from) {
            walker.walk(operands, 0, vec![start.clone()], &mut paths[root.index()]);
        }
    }
    let mut all = Vec::new();
    let roots = paths.iter().map(|paths| merge(paths.iter().map(Vec::as_slice).collect(), rules, &mut all)).collect();
    Trie { roots, branches: all.into_iter().collect() }
}

fn merge(mut paths: Vec<&[Test]>, rules: &[Rule], all: &mut Vec<Branch>) -> Siblings {
    let mut branches = Vec::new();
    paths.retain(|path| !path.is_empty());
    while let Some(test) = paths.first().map(|path| path[0].clone()) {
        let (same, others): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path[0] == test);
        let next = merge(same.into_iter().map(|path| &path[1..]).collect(), rules, all);
        let own = if let Test::Accept { rule, .. } = test { 1 << rules[rule as usize].set } else { 0 };
        branches.push(Branch { test, sets: next.among(all).iter().fold(own, |sets, branch| sets | branch.sets), next });
        paths = others;
    }
    let first = all.len() as u32;
    all.extend(branches);
    Siblings(first, all.len() as u32)
}

struct Walker<'a> {
    rule: &'a Rule,
    ops: &'a [Op],
    index: u16,
}

impl Walker<'_> {
    /// Shorthand such as `fabs` has the inverse of a constant in it, which the graph has folded.
    fn term(&self, step: StepId) -> Term {
        match self.rule.steps[step as usize].term {
            Term::Apply(op, _, operands)
                if self.ops[op.index()].name == "generic.xor"
                    && let [Term::Literal(a), Term::Literal(b)] = [0, 1].map(|index| self.term(operands[index])) =>
            {
                Term::Literal(a ^ b)
            }
            term => term,
        }
    }

    fn is_constant(&self, step: StepId) -> bool {
        match self.term(step) {
            Term::Input(index) => self.rule.variables[index as usize].starts_with('#'),
            term => matches!(term, Term::Literal(_)),
        }
    }

    /// A variable that matches anything, so that swapping it with another such one finds nothing new.
    fn is_wildcard(&self, step: StepId) -> bool {
        let uses = self.rule.steps[..=self.rule.from as usize].iter().map(|user| match user.term {
            Term::Apply(_, _, operands) => operands.iter().filter(|&&operand| operand == step).count(),
            _ => 0,
        });
        matches!(self.term(step), Term::Input(_)) && self.rule.guards.is_empty() && uses.sum::<usize>() == 1
    }

    /// The engine keeps a constant on the right of an op that commutes, so only that order is needed.
    fn operand_orders(&self, step: StepId) -> Vec<Vec<StepId>> {
        let Term::Apply(code, _, operands) = self.term(step) else { return Vec::new() };
        if !self.ops[code.index()].is(Trait::Commutes) {
            return vec![operands.to_vec()];
        }
        let (left, right) = (operands[0], operands[1]);
        let mut swapped = operands.to_vec();
        swapped.swap(0, 1);
        match (self.is_constant(left), self.is_constant(right)) {
            (true, false) => vec![swapped],
            (false, true) => vec![operands.to_vec()],
            _ if left == right || self.is_wildcard(left) && self.is_wildcard(right) => vec![operands.to_vec()],
            _ => vec![operands.to_vec(), swapped],
        }
    }

    /// `registers` holds the step that each register must match; those before `at` are done.
    fn walk(&self, registers: Vec<StepId>, at: usize, mut path: Vec<Test>, paths: &mut Vec<Vec<Test>>) {
        let Some(&step) = registers.get(at) else {
            let holds = |variable: u8| registers.iter().position(|&step| self.term(step) == Term::Input(variable));
            let variables = (0..self.rule.variables.len() as u8).map(|variable| holds(variable).unwrap_or(0) as u8);
            path.push(Test::Accept { rule: self.index, variables: variables.collect() });
            return paths.push(path);
        };
        let register = at as u8;
        match (self.term(step), registers[..at].iter().position(|&earlier| earlier == step)) {
            (_, Some(other)) => path.push(Test::Same { register, other: other as u8 }),
            (Term::Literal(value), _) => path.push(Test::Equals { register, value: value as u64 }),
            (Term::Apply(op, widths, _), _) => {
                let widths = widths.map(|width| width.fixed());
                path.push(Test::Node { register, op, widths, into: registers.len() as u8 });
                for operands in self.operand_orders(step) {
                    self.walk([registers.clone(), operands].concat(), at + 1, path.clone(), paths);
                }
                return;
            }
            _ if self.is_constant(step) => path.push(Test::IsConstant { register }),
            _ => {}
        }
        self.walk(registers, at + 1, path, paths);
    }
}
