//! Runs the commands of the manual, page by page, in a folder that has the project's examples.
//!
//! In a `sh` block, each line that starts with `amdopt` must succeed. In a `console` block, each `$` line must print
//! what follows it, where `...` stands for any lines. A block with a name after its language is saved as that file.
//! A command that ends in `# needs PROGRAM` runs only under `--ignored`.

use regex::Regex;
use std::path::{Path, PathBuf};
use std::process::Command;

fn pages() -> impl Iterator<Item = PathBuf> {
    let docs = Path::new("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    docs.chain(["README.md".into()]).filter(|path| path.extension().is_some_and(|extension| extension == "md"))
}

fn shell(folder: &Path, line: &str) -> (bool, String) {
    let ours = Path::new(env!("CARGO_BIN_EXE_amdopt")).parent().unwrap();
    let path = format!("{}:{}", ours.display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("bash");
    command.args(["-o", "pipefail", "-c", &format!("exec 2>&1; {line}")]).current_dir(folder);
    let output = command.env("PATH", path).env("XDG_CACHE_HOME", folder).env("NO_COLOR", "1").output().unwrap();
    (output.status.success(), String::from_utf8_lossy(&output.stdout).into_owned())
}

fn follow(page: &Path, has_outside_programs: bool) -> usize {
    let (folder, text, mut count) = (tempfile::tempdir().unwrap(), std::fs::read_to_string(page).unwrap(), 0);
    for name in ["testdata", "benches"] {
        std::os::unix::fs::symlink(Path::new(name).canonicalize().unwrap(), folder.path().join(name)).unwrap();
    }
    let mut run = |line: &str| {
        let can_run = has_outside_programs || !line.contains("# needs");
        count += usize::from(can_run);
        can_run.then(|| shell(folder.path(), line))
    };
    for block in Regex::new(r"(?ms)^ *```(\w*) ?([\w.-]*)\n(.*?)^ *```$").unwrap().captures_iter(&text) {
        match block.extract().1 {
            ["sh", _, lines] => {
                for line in lines.lines().map(str::trim).filter(|line| line.starts_with("amdopt ")) {
                    run(line).into_iter().for_each(|(ok, output)| assert!(ok, "{}: {line}\n{output}", page.display()));
                }
            }
            ["console", _, transcript] => {
                for step in format!("\n{transcript}").split("\n$ ").skip(1) {
                    let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
                    let Some((_, output)) = run(line) else { continue };
                    assert!(shows(&output, expected), "{}: {line}\n{output}", page.display());
                }
            }
            [_, "", _] => {}
            [_, name, contents] => std::fs::write(folder.path().join(name), contents).unwrap(),
        }
    }
    count
}

fn shows(output: &str, expected: &str) -> bool {
    let line = |line: &str| if line.trim() == "..." { r"(?:.*\n)*".to_owned() } else { regex::escape(line) + r" *\n" };
    Regex::new(&format!(r"\A{}\s*\z", expected.trim_end().lines().map(line).collect::<String>()))
        .unwrap()
        .is_match(output)
}

#[test]
fn the_commands_do_what_the_manual_says() {
    assert!(pages().map(|page| follow(&page, false)).sum::<usize>() > 20);
}

#[test]
#[ignore = "needs clang, glslang, mlir-opt and z3"]
fn so_do_those_that_need_other_programs() {
    assert!(pages().map(|page| follow(&page, true)).sum::<usize>() > 30);
}

#[test]
fn the_links_lead_somewhere() {
    let links = Regex::new(r"\]\(([\w./-]*)#?([\w-]*)\)").unwrap();
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        for link in links.captures_iter(&text) {
            let target = if link[1].is_empty() { page.clone() } else { page.with_file_name(&link[1]) };
            let contents = std::fs::read(&target).unwrap_or_else(|_| panic!("{}: {}", page.display(), &link[0]));
            let anchor =
                |line: &str| line.trim_start_matches(['#', ' ']).to_lowercase().replace('`', "").replace(' ', "-");
            let has_anchor =
                String::from_utf8_lossy(&contents).lines().any(|line| line.starts_with('#') && anchor(line) == link[2]);
            assert!(link[2].is_empty() || has_anchor, "{}: {}", page.display(), &link[0]);
        }
    }
}
