//! The tables take a new generation with no change to the Rust, and that of the injected faults fits the source.

use crate::spec::*;
use std::fs::read_to_string;

#[test]
fn each_injected_fault_still_has_its_place() {
    let fault = regex::Regex::new(r#"file = "(.*)"\nold = "(.*)""#).unwrap();
    let table = read_to_string("benches/faults.toml").unwrap();
    assert_eq!(fault.find_iter(&table).count(), table.matches("\n[").count());
    for (_, [file, old]) in fault.captures_iter(&table).map(|found| found.extract()) {
        assert_eq!(read_to_string(file).unwrap().matches(old).count(), 1, "{file}: {old}");
    }
}

#[test]
fn forty_features_and_a_fifth_generation_come_from_ron_alone() {
    let added = String::from_iter((0..40).map(|index| format!("\"new_{index}\", ")));
    let family = r#"(generation: Gfx10, has: ["gcn", "new_0"], lds_dwords: 16384, sgprs: 106, widths: [1, 32, 64], pipeline: "gcn",
        chips: [(chip: "next", elf_flags: 0x33, wave_size: 64, has: ["new_39"])]),"#;
    let text = read_to_string("dialects/chips.ron").unwrap();
    let text =
        text.replacen("    ],", &format!("{added}],"), 1).replacen("families: [", &format!("families: [{family}"), 1);
    let ChipTable { features, chips, .. } = load_chips(TableFile { path: "chips.ron", text: &text }).unwrap();
    let [next, vega] = ["next", "gfx900"].map(|name| chips.iter().find(|chip| chip.name == name).unwrap());
    assert!(next.is_gcn() && next.generation > vega.generation && features.len() == crate::tables::FEATURES.len() + 40);

    let rows = r#"(version: 1, dialect: Gcn, form: Sop1, ops: [
        (op: "renumbered", ty: "a:i32 -> i32", code: {Gfx6: 0xf0, Gfx8: 0xf1, Gfx10: 0xf2}, means: "a"),
        (op: "kept",       ty: "a:i32 -> i32", code: {Gfx6: 0xf3, Gfx8: 0xf4}, means: "a"),
        (op: "dropped",    ty: "a:i32 -> i32", code: {Gfx6: 0xf5}, until: Gfx9, means: "a"),
        (op: "featured",   ty: "a:i32 -> i32", code: {Gfx6: 0xf6}, needs: ["new_39"], means: "(not a)"),
    ])"#;
    let mut ops = crate::tables::OPS.to_vec();
    load_ops(TableFile { path: "next.ron", text: rows }, &features, &mut ops).unwrap();
    let codes = |chip: &Chip| {
        Vec::from_iter(ops[ops.len() - 4..].iter().map(|op| op.code[chip.generation].filter(|_| op.exists_on(chip))))
    };
    assert_eq!(codes(next), [Some(0xf2), Some(0xf4), None, Some(0xf6)]);
    assert_eq!(codes(vega), [Some(0xf1), Some(0xf4), Some(0xf5), None]);

    let rule = r#"(version: 1, rules: [(name: "featured", from: "(xor:i32 ?x -1)", to: "(gcn.featured ?x)")])"#;
    let rules = load_rules(TableFile { path: "rules.ron", text: rule }, 0, &ops, &features).unwrap();
    assert!(rules[0].applies_to(next) && !rules[0].applies_to(vega));
}
