//! Records what the engine does, for `--explain`, `--rule-stats`, `--dump-egraph` and bisection.

use super::classes::Classes;
use super::extract::Extraction;
use super::graph::{Graph, Operand};
use super::matcher::Match;
use super::node::{Kind, Node, Time};
use super::skeleton::Skeleton;
use crate::error::Loc;
use crate::ir::{Flags, Function, Op};
use crate::spec::{Rule, StepId, Term};
use egg::{Id, Language};
use hashbrown::{HashMap, HashSet};
use std::collections::BTreeMap;
use std::fmt::Write;

struct Firing {
    rule: u16,
    root: Node,
    time: Time,
    /// The firing whose right side held the root.
    parent: Option<usize>,
    result: Option<Operand>,
    /// The ways to compute its result that it offered, whichever rule first made them.
    offered: Vec<Node>,
}

#[derive(Default)]
pub struct Trace {
    /// The rule to explain.
    pub watched: Option<String>,
    pub draws: bool,
    /// Optional rules stop once this many rules have fired.
    pub limit: Option<usize>,

    /// For each extracted op, the rules that led to it.
    pub chains: String,
    /// Why the watched rule did or did not apply, at each op that it might have.
    pub verdicts: Vec<String>,
    /// For each rule: how often it fired, and how often its result was extracted.
    pub counts: BTreeMap<String, (u32, u32)>,
    /// In Graphviz's language.
    pub drawing: String,
    /// Every firing so far, in all functions and passes.
    pub history: Vec<(String, Loc)>,

    firings: Vec<Firing>,
    open: Vec<usize>,
    creators: Vec<(Node, Option<usize>)>,
    obstacles: Vec<(Time, String)>,
}

impl Trace {
    pub fn new(watched: Option<String>, draws: bool) -> Trace {
        Trace { watched, draws, ..Trace::default() }
    }

    pub(super) fn record_node(&mut self, node: Node) {
        self.creators.push((node, self.open.last().copied()));
    }

    /// For an instruction that the open firing has put straight into its root's class.
    pub(super) fn record_adoption(&mut self, node: Node) {
        self.record_node(node);
        self.open.last().into_iter().for_each(|&firing| self.firings[firing].offered = vec![node]);
    }

    /// For a rule on the source, whose result always stays. Returns whether the limit allows it.
    pub(super) fn record_replacement(&mut self, rule: &Rule, op: &Op) -> bool {
        self.history.push((rule.name.to_string(), op.loc));
        let counts = self.counts.entry(rule.name.to_string()).or_default();
        *counts = (counts.0 + 1, counts.1 + 1);
        let _ = writeln!(self.chains, "{}: {} -> {}", op.loc, op.name(), rule.name);
        if self.watches(rule) {
            self.verdicts.push(format!(
                "{}: '{}' fired on {}: its result replaced the op",
                op.loc,
                rule.name,
                op.name()
            ));
        }
        self.limit.is_none_or(|limit| self.history.len() <= limit)
    }

    pub(super) fn watches(&self, rule: &Rule) -> bool {
        Some(&*rule.name) == self.watched.as_deref()
    }

    /// Returns whether the limit allows an optional rule.
    pub(super) fn begin_firing(&mut self, rule: u16, root: &Node, time: Time) -> bool {
        self.firings.push(Firing {
            rule,
            root: *root,
            time,
            parent: self.open.last().copied(),
            result: None,
            offered: Vec::new(),
        });
        self.open.push(self.firings.len() - 1);
        self.limit.is_none_or(|limit| self.history.len() + self.firings.len() <= limit)
    }

    #[cfg(test)]
    pub(super) fn has_fired(&self, rule: usize) -> bool {
        self.firings.iter().any(|firing| usize::from(firing.rule) == rule)
    }

    pub(super) fn end_firing(&mut self, result: Option<Operand>, classes: &Classes) {
        let Some(firing) = self.open.pop().map(|firing| &mut self.firings[firing]) else { return };
        firing.result = result;
        if let (Some(Operand::Class(id)), true) = (result, firing.offered.is_empty()) {
            firing.offered = classes.nodes(id).to_vec();
        }
    }

    /// Notes what stands between the watched rule and a node.
    pub(super) fn record_attempt(&mut self, graph: &Graph, node: &Node, matches: &[Match]) {
        let rules = graph
            .settings
            .book
            .rules
            .iter()
            .enumerate()
            .filter(|(_, rule)| Some(&*rule.name) == self.watched.as_deref() && rule.on_source.is_none());
        for (index, rule) in rules {
            if !matches!(rule.steps[rule.from as usize].term, Term::Apply(op, widths, _)
                if op == node.op && widths.map(|width| width.fixed()) == node.widths)
            {
                continue;
            }
            let own: Vec<_> = matches.iter().copied().filter(|found| usize::from(found.rule) == index).collect();
            let replaces = |&found: &Match| {
                let other = graph.rule(found);
                other.role.replaces() && other.needs & !node.freedoms == 0 && graph.failing_guard(found).is_none()
            };
            let obstacle = match (own.first(), matches.iter().copied().find(replaces)) {
                _ if !rule.applies_to(graph.settings.chip) => {
                    format!("its chip guard does not hold on {}", graph.settings.chip.name)
                }
                _ if !graph.settings.enables(rule) => "this pass or -O level does not use it".to_owned(),
                (None, _) => mismatch(graph, rule, rule.from, node),
                _ if rule.needs & !node.freedoms != 0 => {
                    let missing = Flags::from_bits_truncate((rule.needs & !node.freedoms).into());
                    format!("the op lacks the flags {}", missing.names().join(", "))
                }
                (Some(&found), _) if own.iter().all(|&found| graph.failing_guard(found).is_some()) => {
                    format!("the guard {} is not known to hold", graph.failing_guard(found).unwrap_or_default())
                }
                (_, Some(winner)) if usize::from(winner.rule) != index => {
                    format!("'{}' replaced the op first", graph.rule(winner).name)
                }
                _ if graph.is_at_depth_limit() => {
                    format!("exploring has reached its depth limit of {}; --depth raises it", graph.settings.depth)
                }
                _ => "the fuel ran out; --fuel gives more".to_owned(),
            };
            self.obstacles.push((graph.time(), obstacle));
        }
    }

    pub(super) fn record_extraction(
        &mut self,
        graph: &Graph,
        extraction: &Extraction,
        skeleton: &Skeleton,
        f: &Function,
    ) {
        let source = |time: Time| &f.ops[skeleton.timeline[time as usize].0];
        let rule = |firing: &Firing| &graph.settings.book.rules[firing.rule as usize];
        let canonical = |node: Node| node.map_children(|child| graph.classes.find(child));
        let creators: HashMap<Node, Option<usize>> =
            self.creators.drain(..).rev().map(|(node, by)| (canonical(node), by)).collect();
        let mut is_extracted = vec![false; self.firings.len()];
        let mut chosen = HashMap::new();

        let live = extraction.classes.iter().enumerate().filter(|(_, class)| class.references > 0);
        for (index, class) in live {
            let mut node = extraction.node(index).map_children(|child| extraction.classes[usize::from(child)].id);
            let name = node.op.row().name;
            node.op = node.op.row().canonical;
            chosen.insert(class.id, node);
            let creator = creators.get(&node).copied().flatten();
            let mut chain = Vec::from_iter(std::iter::successors(creator, |&firing| self.firings[firing].parent));
            chain.reverse();
            if node.kind == Kind::Op {
                let origin = source(chain.first().map_or(class.info.birth, |&firing| self.firings[firing].time));
                let rules: String =
                    chain.iter().map(|&firing| format!(" -> {}", rule(&self.firings[firing]).name)).collect();
                let _ = writeln!(self.chains, "{}: {name}: {}{rules}", origin.loc, origin.name());
            }
        }

        let is_live = |id: Id| extraction.index(id).is_some_and(|index| extraction.classes[index].references > 0);
        let edges = HashSet::<Id>::from_iter(
            chosen.values().filter(|node| node.kind == Kind::Edge).map(|edge| edge.children()[0]),
        );
        let has_won = |firing: &Firing| match firing.result {
            Some(Operand::Class(id)) if rule(firing).role.replaces() => is_live(id),
            Some(Operand::Class(id)) => {
                let is_offered = |node: &Node| firing.offered.iter().any(|&offered| canonical(offered) == *node);
                let (id, own) = (graph.classes.find(id), graph.classes.lookup(firing.root));
                chosen.get(&id).is_some_and(is_offered)
                    && own.is_none_or(|own| own == id || is_live(own) && edges.contains(&id))
            }
            Some(Operand::Constant(value, _)) => {
                let is_it = |&id: &Id| graph.classes.info(id).known.value() == Some(value as u64);
                let own = graph.classes.lookup(firing.root).and_then(|own| chosen.get(&own));
                rule(firing).role.replaces()
                    || own.is_some_and(|node| node.kind == Kind::Edge && is_it(&node.children()[0]))
            }
            None => false,
        };
        // A rule that has won owes that to those that made its root, and the ops of its pattern.
        let mut winners = Vec::from_iter((0..self.firings.len()).filter(|&index| has_won(&self.firings[index])));
        while let Some(index) = winners.pop() {
            if !std::mem::replace(&mut is_extracted[index], true) {
                let (firing, mut matched) = (&self.firings[index], Vec::new());
                inner_nodes(graph, rule(firing), rule(firing).from, &firing.root, &mut matched);
                winners.extend(matched.into_iter().filter_map(|node| *creators.get(&canonical(node))?));
                winners.extend(firing.parent.filter(|_| !rule(firing).role.replaces()));
            }
        }
        for (firing, is_extracted) in self.firings.drain(..).zip(is_extracted) {
            let (rule, loc) = (rule(&firing), source(firing.time).loc);
            self.history.push((rule.name.to_string(), loc));
            if firing.result.is_none() {
                continue;
            }
            let counts = self.counts.entry(rule.name.to_string()).or_default();
            *counts = (counts.0 + 1, counts.1 + u32::from(is_extracted));
            if Some(&*rule.name) == self.watched.as_deref() {
                self.obstacles.retain(|(time, _)| *time != firing.time);
                let outcome = match is_extracted {
                    true => "its result was extracted",
                    false if rule.role.replaces() => "it replaced the op, but the code has no use for either",
                    false => "its result lost on cost",
                };
                self.verdicts.push(format!("{loc}: '{}' fired on {}: {outcome}", rule.name, firing.root.op.row().name));
            }
        }
        self.obstacles.dedup();
        for (time, obstacle) in self.obstacles.drain(..) {
            let name = self.watched.as_deref().unwrap_or_default();
            self.verdicts.push(format!("{}: '{name}' did not fire: {obstacle}", source(time).loc));
        }
        if self.draws {
            self.drawing += &draw(graph, f.name, |class, node| chosen.get(&class) == Some(&canonical(*node)));
        }
    }
}

/// The nodes below `node` that the pattern at `step` can have matched.
fn inner_nodes(graph: &Graph, rule: &Rule, step: StepId, node: &Node, found: &mut Vec<Node>) {
    let Term::Apply(_, _, operands) = rule.steps[step as usize].term else { return };
    for &operand in operands.iter() {
        let Term::Apply(op, ..) = rule.steps[operand as usize].term else { continue };
        let mut nodes = node.children().iter().flat_map(|&child| graph.classes.nodes(child));
        if let Some(inner) = nodes.find(|inner| inner.op == op && inner.kind == Kind::Op) {
            found.push(*inner);
            inner_nodes(graph, rule, operand, inner, found);
        }
    }
}

fn describe(node: &Node) -> String {
    match node.kind {
        Kind::Constant => format!("{:#x}", node.constant_value()),
        Kind::Leaf => format!("value {}", node.token),
        Kind::Edge => "refined by".to_owned(),
        Kind::Op | Kind::Relaxed => node.op.row().name.to_owned(),
    }
}

/// The first operand of `node` that differs from what the pattern at `step` wants.
fn mismatch(graph: &Graph, rule: &Rule, step: StepId, node: &Node) -> String {
    let Term::Apply(_, _, operands) = rule.steps[step as usize].term else { return String::new() };
    for (index, (&operand, &child)) in operands.iter().zip(node.children()).enumerate() {
        let (constant, nodes) = (graph.classes.summary(child).constant(), graph.classes.nodes(child));
        let wanted = match rule.steps[operand as usize].term {
            Term::Literal(value) if constant != Some(value as u64) => format!("{value:#x}"),
            Term::Input(variable) if rule.variables[variable as usize].starts_with('#') && constant.is_none() => {
                "a constant".to_owned()
            }
            Term::Apply(op, ..) => match nodes.iter().find(|inner| inner.op == op && inner.kind == Kind::Op) {
                Some(inner) => return mismatch(graph, rule, operand, inner),
                None => op.row().name.to_owned(),
            },
            _ => continue,
        };
        return format!("operand {} of {} is {}, not {wanted}", index + 1, describe(node), describe(&nodes[0]));
    }
    "operands that the pattern needs to be the same differ".to_owned()
}

/// A cluster for each class, with the extracted nodes filled.
fn draw(graph: &Graph, name: &str, is_chosen: impl Fn(Id, &Node) -> bool) -> String {
    let name: String = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let (mut nodes, mut edges) =
        (format!("digraph \"{name}\" {{\n  compound=true\n  node [shape=box]\n"), String::new());
    let mut classes = Vec::from_iter(graph.classes.iter());
    classes.sort_by_key(|class| class.id);
    for class in classes {
        let _ = writeln!(nodes, "  subgraph cluster_{} {{\n    style=dotted", class.id);
        for (index, node) in class.nodes.iter().enumerate() {
            let style = if is_chosen(class.id, node) { ", style=filled, fillcolor=palegreen" } else { "" };
            let _ = writeln!(nodes, "    n{}_{index} [label=\"{}\"{style}]", class.id, describe(node));
            for child in node.children().iter().map(|&child| graph.classes.find(child)) {
                let line = if node.kind == Kind::Edge { "dashed" } else { "solid" };
                let _ = writeln!(edges, "  n{}_{index} -> n{child}_0 [lhead=cluster_{child}, style={line}]", class.id);
            }
        }
        nodes += "  }\n";
    }
    nodes + &edges + "}\n"
}
