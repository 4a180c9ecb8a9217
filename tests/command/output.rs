//! What is written: whole or not at all, the same each time, and with names kept as names.

use super::*;
use std::fs;
use std::process::Stdio;

const SHADER: &str = include_str!("../../testdata/shaders/inputs.mlir");

#[test]
fn a_failed_run_leaves_the_folder_as_it_was() {
    for arguments in
        ["--mcpu=gfx900 s.mlir -o old", "--mcpu=r600 s.mlir --reflect=old --dump-egraph=new -o missing/out"]
    {
        let (output, folder) = run(arguments, &[("s.mlir", SHADER), ("old", "kept")]);
        assert_eq!(output.status.code(), Some(1));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
        assert_eq!(fs::read(folder.path().join("old")).unwrap(), b"kept");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_and_a_link_stays_one() {
    let (output, folder) = run("--mcpu=cypress k.ll -o /dev/full", &[("k.ll", SAXPY), ("old", "")]);
    assert!(String::from_utf8_lossy(&output.stderr).starts_with("/dev/full: error: cannot write it: No space"));
    std::os::unix::fs::symlink("old", folder.path().join("link")).unwrap();
    assert!(amdopt(folder.path(), "--mcpu=cypress k.ll -o link").status().unwrap().success());
    assert!(folder.path().join("link").is_symlink());
    assert!(fs::read(folder.path().join("old")).unwrap().starts_with(b".chip cypress"));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = amdopt(Path::new("."), "generate").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn every_run_gives_the_same_bytes() {
    for (chip, seed) in [("cypress", 3), ("cayman", 4), ("tahiti", 5), ("gfx900", 6)] {
        let program = String::from_utf8(succeeds(&format!("generate --mcpu={chip} --seed={seed}"), &[])).unwrap();
        let compile =
            || succeeds(&format!("--mcpu={chip} --max-registers=12 --filetype=obj k.mlir"), &[("k.mlir", &program)]);
        assert!((0..3).map(|_| compile()).eq(std::iter::repeat_n(compile(), 3)));
    }
}

const ODD_NAME: &str = r#"define amdgpu_kernel void @"a\22 b\0A\09s_endpgm; }\5C"() { ret void }"#;

#[test]
fn a_name_stays_a_name() {
    for arguments in
        ["--mcpu=cypress", "--mcpu=gfx900", "--pipeline=dce", "--mcpu=cypress --filetype=null --dump-egraph=-"]
    {
        let text = String::from_utf8(succeeds(&format!("{arguments} k.ll"), &[("k.ll", ODD_NAME)])).unwrap();
        assert!(text.contains("s_endpgm") && !text.contains("a\" b") && !text.contains("\n\ts_endpgm;"), "{text}");
    }
}

#[test]
fn a_batch_has_the_same_files_and_messages_on_any_number_of_threads() {
    let names = Vec::from_iter((0..12).map(|index| format!("k{index}.ll")));
    let files = Vec::from_iter(
        names.iter().zip(0..).map(|(name, index)| (name.as_str(), if index % 5 == 1 { "define" } else { SAXPY })),
    );
    let alone = succeeds("--mcpu=cayman --filetype=obj k0.ll", &files);
    let messages = [1, 4].map(|jobs| {
        let (output, folder) =
            run(&format!("--mcpu=cayman --filetype=obj -j{jobs} --out-dir=out {}", names.join(" ")), &files);
        assert_eq!((output.status.code(), fs::read_dir(folder.path().join("out")).unwrap().count()), (Some(1), 9));
        assert_eq!(fs::read(folder.path().join("out/k10.o")).unwrap(), alone);
        String::from_utf8(output.stderr).unwrap()
    });
    assert!(messages[0].starts_with("k1.ll:1:") && messages[0] == messages[1], "{messages:?}");
}

#[test]
fn the_kernels_of_a_large_module_have_the_same_bytes_on_any_number_of_threads() {
    let kernel = |index: usize| {
        let steps = String::from_iter((0..700 * index).map(|at| format!("%x{} = mul i32 %x{at}, %x0\n", at + 1)));
        let linkage = ["private", "protected"][index % 2];
        format!(
            "@t{index} = {linkage} addrspace(4) constant [2 x i32] [i32 {index}, i32 9]
            define amdgpu_kernel void @k{index}(ptr addrspace(1) %p, i32 %i) {{
            %q = getelementptr i32, ptr addrspace(4) @t{index}, i32 %i\n%x0 = load i32, ptr addrspace(4) %q
            {steps}store i32 %x{}, ptr addrspace(1) %p\nret void\n}}\n",
            700 * index
        )
    };
    let module = String::from_iter((0..5).map(kernel));
    for chip in ["cypress", "gfx900"] {
        let [one, three] =
            [1, 3].map(|jobs| succeeds(&format!("--mcpu={chip} --filetype=obj -j{jobs} k.ll"), &[("k.ll", &module)]));
        assert!(one == three);
    }
}

#[test]
fn an_output_may_not_name_an_input() {
    for arguments in
        ["--mcpu=cypress k.ll -o ./k.ll", "--mcpu=cypress k.ll --report=k.ll", "as k.ll -o k.ll", "dis k.ll -o k.ll"]
    {
        let (output, folder) = run(arguments, &[("k.ll", SAXPY)]);
        assert!(String::from_utf8_lossy(&output.stderr).contains("k.ll: error: it is an input"), "{arguments}");
        assert_eq!(fs::read_to_string(folder.path().join("k.ll")).unwrap(), SAXPY);
    }
}

#[test]
fn run_writes_the_buffers_out() {
    let test = include_str!("../../testdata/loading/pointer-table.ll");
    let (output, folder) = run("run --mcpu=gfx900 --write-buffers=out k.ll", &[("k.ll", test)]);
    assert!(output.status.success());
    assert_eq!(fs::read(folder.path().join("out/k.0.0.bin")).unwrap(), [7, 0, 0, 0, 0, 0, 0, 0]);
}
