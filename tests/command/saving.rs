//! A file gives the same result however it was saved.

use super::*;

fn ways_to_save(clean: &str) -> [String; 4] {
    [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        format!("\n\n{}", clean.replace('\n', " \n\n").trim_end()),
        clean.replace("  ", "\t").replace(", ", ",\t").replace(" void ", "\tvoid\t").replace(": ", ":\t"),
    ]
}

#[track_caller]
fn same(arguments: &str, name: &str, clean: &str) {
    let expected = succeeds(arguments, &[("saxpy.ll", SAXPY), (name, clean)]);
    for text in ways_to_save(clean) {
        assert!(succeeds(arguments, &[("saxpy.ll", SAXPY), (name, &text)]) == expected, "{text:?}");
    }
}

#[test]
fn ir() {
    same("--mcpu=cypress --filetype=obj k.ll", "k.ll", include_str!("../../testdata/r600/memory.ll"));
    same("--mcpu=gfx900 --filetype=obj k.ll", "k.ll", include_str!("../../testdata/gcn/control.ll"));
    same("--mcpu=rv770 --filetype=obj k.mlir", "k.mlir", include_str!("../../testdata/shaders/inputs.mlir"));
}

#[test]
fn tests() {
    same("run --mcpu=cypress k.ll", "k.ll", include_str!("../../testdata/faults/insert-in-each-lane.ll"));
    same("run --mcpu=r600 k.shader_test", "k.shader_test", include_str!("../../testdata/shaders/stages.shader_test"));
}

#[test]
fn rules_and_passes() {
    same("--mcpu=cypress --rules=r.ron saxpy.ll", "r.ron", include_str!("../../rewrites/combine.ron"));
    let passes = "// Mine\n(\n  version: 1,\n  passes: [(pass: \"mine\", summary: \"\", run: Sequence(\"structurize, dce\"))],\n)\n";
    same("--mcpu=cypress --passes=p.ron --pipeline=mine saxpy.ll", "p.ron", passes);
}

#[test]
#[ignore = "needs clang-22 and glslang"]
fn source_code() {
    let kernel = "// Doubles\n#define TWO 2\nkernel void k(global int *p) {\n  p[get_global_id(0)] *= TWO;\n}\n";
    same("--mcpu=gfx803 --filetype=obj k.cl", "k.cl", kernel);
    same("--mcpu=cayman --filetype=obj s.frag", "s.frag", include_str!("../../benches/shaders/foliage.frag"));
}

#[test]
fn a_chip_in_any_case() {
    let compile = |chip: &str| succeeds(&format!("--mcpu={chip} --filetype=obj k.ll"), &[("k.ll", SAXPY)]);
    assert!(["Cypress", "CYPRESS", "HemLock"].into_iter().all(|chip| compile(chip) == compile("cypress")));
}
