//! `amdopt exec` and `clang-flags`, as far as they go without AMD's runtimes. `tests/outside/rocm.py` has the rest.

use super::*;
use std::path::PathBuf;

/// `cargo test` leaves it beside the tests.
fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libamdopt.so")
}

fn exec(flags: &str, program: &[&str]) -> (Option<i32>, String) {
    let mut command = amdopt(Path::new("."), "exec --library");
    let output = command.arg(library()).args(flags.split_whitespace()).arg("--").args(program).output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

#[test]
fn the_program_keeps_its_arguments_and_its_status() {
    let (status, output) = exec("--simulate=Vega10", &["sh", "-c", "echo $0 $LD_PRELOAD; exit 7", "-mcpu"]);
    assert_eq!(status, Some(7));
    assert!(output.starts_with("-mcpu /") && output.contains("libamdopt.so\n"), "{output}");
    assert!(output.contains("has not started AMD's HIP or OpenCL runtime"), "{output}");
    assert_eq!(exec("", &["sh", "-c", "kill -9 $$"]).0, Some(137));
}

#[test]
fn what_is_missing_is_named() {
    let complaints = [
        ("--library=nowhere.so", "true", 1, "`cargo build --release` makes"),
        ("--simulate=rv770", "true", 1, "from gfx7 on"),
        ("--rules=Cargo.toml", "true", 1, "Cargo.toml:1:"),
        ("", "no-such-program", 127, "cannot run no-such-program"),
    ];
    for (flags, program, expected, message) in complaints {
        let (status, output) = exec(flags, &[program]);
        assert!(status == Some(expected) && output.contains(message), "{flags}: {output}");
    }
}

#[test]
fn an_installed_command_finds_the_library_or_says_how_to_make_it() {
    let prefix = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (program, package) =
        (prefix.path().join("bin/amdopt"), prefix.path().join("lib/python3.12/site-packages/amdopt"));
    [program.parent().unwrap(), &package].into_iter().for_each(|folder| std::fs::create_dir_all(folder).unwrap());
    std::fs::hard_link(env!("CARGO_BIN_EXE_amdopt"), &program).unwrap();
    let exec = || Command::new(&program).args(["exec", "--", "true"]).output().unwrap();
    let advice = String::from_utf8(exec().stderr).unwrap();
    assert!(advice.contains("cargo build --release --locked --lib --manifest-path "), "{advice}");
    std::os::unix::fs::symlink(library(), package.join("libamdopt.so")).unwrap();
    assert!(exec().status.success());
}

#[test]
fn clang_finds_amdopt_as_its_linker() {
    let cache = tempfile::tempdir().unwrap();
    let flags = amdopt(Path::new("."), "clang-flags").env("XDG_CACHE_HOME", cache.path()).output().unwrap().stdout;
    let flags = String::from_utf8(flags).unwrap();
    let linker = Path::new(flags.trim_end().split_once(" -B").unwrap().1).join("lld");
    let complaint = Command::new(linker).arg("host.o").output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&complaint).contains("links only the device code"));
}
