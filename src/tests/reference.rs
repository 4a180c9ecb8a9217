//! Keeps `docs/reference/` equal to what the tables say. `UPDATE=1` rewrites it.

use crate::spec::{Action, Class, Dialect, Generation, Op, Port, StepId, Term, Trait, Width};
use crate::tables::{FEATURES, OPS, PASSES, RULE_SETS, RULES};
use serde::Deserialize;

/// A longer meaning or right side is left to its file.
const LONGEST_TERM: usize = 100;

fn keep(name: &str, title: &str, folder: &str, body: String) {
    let path = format!("docs/reference/{name}.md");
    let page = format!("# {title}\n\nGenerated from `{folder}/` by `UPDATE=1 cargo test reference`.\n{body}");
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    let kept = std::fs::read_to_string(&path).unwrap_or_default();
    assert!(kept.lines().eq(page.lines()), "{path} is out of date: run `UPDATE=1 cargo test reference`");
}

fn table<const N: usize>(headings: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: String = rows.map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    format!("\n| {} |\n{}|\n{rows}", headings.join(" | "), "|---".repeat(N))
}

fn code(text: &str) -> String {
    match Vec::from_iter(text.split_whitespace()).join(" ") {
        text if text.is_empty() => text,
        text if text.len() > LONGEST_TERM => "long".to_owned(),
        text => format!("`{text}`"),
    }
}

fn type_of(port: &Port) -> String {
    match (port.class, port.width) {
        (Class::Half, _) => "f16".to_owned(),
        (Class::Float, Width::Bits(bits)) => format!("f{bits}"),
        (_, Width::Bits(bits)) => format!("i{bits}"),
        (Class::Float, Width::Variable(index)) => ["F", "G"][index as usize].to_owned(),
        (Class::Integer, Width::Variable(index)) => ["I", "J"][index as usize].to_owned(),
        (Class::Any, Width::Variable(_)) => "T".to_owned(),
    }
}

fn signature(op: &Op) -> String {
    let operand = |port: &Port| format!("{}{}:{}", if port.immediate { "#" } else { "" }, port.name, type_of(port));
    let arrow = (!op.results.is_empty()).then(|| "->".to_owned());
    Vec::from_iter(op.operands.iter().map(operand).chain(arrow).chain(op.results.iter().map(type_of))).join(" ")
}

/// Stops once `text` is too long: written out, a term with temporaries can grow exponentially.
fn write_term(op: &Op, step: StepId, text: &mut String) {
    match op.steps[step as usize].term {
        _ if text.len() > LONGEST_TERM => {}
        Term::Input(index) => *text += op.operands[index as usize].name,
        Term::Literal(value) => *text += &if value < 256 { value.to_string() } else { format!("{value:#x}") },
        Term::BitCount => *text += "bits",
        Term::SignBit => *text += "signbit",
        Term::Apply(inner, _, operands) => {
            *text += &format!("({}", inner.row().name.trim_start_matches("generic."));
            for &operand in operands.iter() {
                *text += " ";
                write_term(op, operand, text);
            }
            *text += ")";
        }
    }
}

fn meaning(op: &Op) -> String {
    let mut text = String::new();
    op.means.into_iter().for_each(|step| write_term(op, step, &mut text));
    match [(Trait::Primitive, "primitive"), (Trait::Structural, "structural")].iter().find(|(which, _)| op.is(*which)) {
        _ if op.canonical.row().dialect != op.dialect => "as in `generic`".to_owned(),
        Some((_, word)) => (*word).to_owned(),
        None => code(&text),
    }
}

/// The features that it needs, and its opcode wherever that changes.
fn chips(op: &Op) -> String {
    let mut before = None;
    let family = (Generation::first_of(op.dialect).0..).map(Generation).zip(op.code.0.iter().copied());
    let changes = family.filter(|&(_, code)| std::mem::replace(&mut before, code) != code);
    let codes = changes.map(|(generation, code)| {
        format!("{} {}", generation.name(), code.map_or("none".to_owned(), |code| format!("{code:#x}")))
    });
    let features = FEATURES.iter().enumerate().filter(|(bit, _)| op.needs >> bit & 1 != 0);
    Vec::from_iter(codes.chain(features.map(|(_, name)| format!("`{name}`")))).join(", ")
}

#[test]
fn the_reference_of_ops_is_current() {
    let section = |dialect: Dialect| {
        let row = |op: &Op| [code(op.mnemonic()), code(&signature(op)), meaning(op), chips(op)];
        let rows = OPS.iter().filter(|op| op.dialect == dialect).map(row);
        format!("\n## {}\n{}", dialect.name(), table(["Op", "Type", "Means", "Opcode from, and needs"], rows))
    };
    keep("ops", "Ops", "dialects", Dialect::ALL.map(section).concat());
}

#[derive(Deserialize)]
struct RuleFile {
    rules: Vec<WrittenRule>,
}

#[derive(Deserialize)]
struct WrittenRule {
    name: String,
    from: String,
    to: String,
    #[serde(default)]
    when: Vec<String>,
}

#[test]
fn the_reference_of_rules_is_current() {
    let row = |written: &WrittenRule| {
        let instances = Vec::from_iter(RULES.iter().filter(|rule| *rule.name == written.name));
        let (role, claim, guards) = (instances[0].role, instances[0].claim, code(&written.when.join(" ")));
        let kind = format!("{role:?}, {claim:?}");
        [code(&written.name), code(&written.from), code(&written.to), guards, kind, instances.len().to_string()]
    };
    let section = |set: &&str| {
        let file: RuleFile = ron::from_str(&std::fs::read_to_string(format!("rewrites/{set}.ron")).unwrap()).unwrap();
        format!(
            "\n## {set}\n{}",
            table(["Rule", "From", "To", "When", "Kind", "Instances"], file.rules.iter().map(row))
        )
    };
    keep("rules", "Rules", "rewrites", RULE_SETS.iter().map(section).collect());
}

#[test]
fn the_reference_of_passes_is_current() {
    let rows = PASSES.iter().map(|pass| {
        let options = Vec::from_iter(pass.options.iter().map(|(name, default)| format!("{name}={default}")));
        let steps = match pass.action {
            Action::Sequence(steps) | Action::Retry(steps) | Action::Best(steps) => steps.0,
            _ => &[],
        };
        let steps = Vec::from_iter(steps.iter().map(|step| code(step.pass))).join(", ");
        [code(pass.name), pass.summary.to_owned(), code(&options.join(" ")), format!("-O{}", pass.level), steps]
    });
    keep("passes", "Passes", "passes", table(["Pass", "Does", "Options", "From", "Made of"], rows));
}
