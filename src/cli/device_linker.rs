//! amdopt as the device back end of `clang++ -x hip`.
//!
//! clang never runs llc. With link-time optimization it hands bitcode to a program called `lld`, which it looks for in
//! the folders of `-B`. `amdopt clang-flags` names a folder where that is a link to amdopt.

use super::arguments::Arguments;
use super::{compile, output, user_cache};
use crate::error::{Error, Result};
use clap::Parser;
use std::ffi::OsString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const NAME: &str = "lld";
/// clang's flags that say what amdopt does in any case.
const USUAL_FLAGS: [&str; 4] = ["-shared", "--whole-archive", "--no-whole-archive", "--allow-shlib-undefined"];
const USUAL_PREFIXES: [&str; 3] = ["--lto-partitions=", "--lto-CGO", "-L"];

pub fn is_called() -> bool {
    std::env::args_os().next().is_some_and(|name| Path::new(&name).file_name().is_some_and(|name| name == NAME))
}

pub fn print_flags() -> Result<ExitCode> {
    let link = || {
        let program = std::env::current_exe()?;
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&program);
        // A shell splits what we print at white space.
        let cache = user_cache().filter(|cache| !cache.to_string_lossy().contains(char::is_whitespace));
        let folder = cache
            .ok_or(std::io::Error::other("set XDG_CACHE_HOME to a path without spaces"))?
            .join(format!("linker-{hash:016x}"));
        std::fs::create_dir_all(&folder)?;
        let draft = tempfile::Builder::new().make_in(&folder, |draft| std::os::unix::fs::symlink(&program, draft))?;
        draft.persist(folder.join(NAME))?;
        Ok(folder)
    };
    let folder = link()
        .map_err(|error: std::io::Error| Error::new(format!("cannot make the link that clang needs: {error}")))?;
    output::print(format!("-foffload-lto --no-offload-new-driver -B{}\n", folder.display()))
}

#[derive(Default)]
struct Link {
    inputs: Vec<PathBuf>,
    output: OsString,
    chip: String,
    level: u8,
    /// For amdopt, and for LLVM's optimizer.
    own_flags: Vec<OsString>,
    llvm_flags: Vec<String>,
}

impl Link {
    fn parse(mut words: impl Iterator<Item = OsString>) -> Result<Link> {
        let mut link = Link { level: 2, ..Link::default() };
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            match (&*text, text.strip_prefix("-plugin-opt=")) {
                ("-flavor" | "-m", _) => _ = words.next(),
                ("--no-undefined", _) => link.own_flags.push(word.clone()),
                ("-o", _) => link.output = words.next().unwrap_or_default(),
                (_, Some(option)) if let Some(chip) = option.strip_prefix("mcpu=") => link.chip = chip.to_owned(),
                (_, Some(option)) if let Some(Ok(level)) = option.strip_prefix('O').map(str::parse) => {
                    link.level = level
                }
                (_, Some(option)) if option.starts_with("-mattr=") => link.own_flags.push(format!("-{option}").into()),
                (_, Some(option)) if option.starts_with('-') => {
                    link.llvm_flags.extend(["-mllvm", option].map(str::to_owned))
                }
                _ if USUAL_FLAGS.contains(&&*text) || USUAL_PREFIXES.iter().any(|usual| text.starts_with(usual)) => {}
                // `-Xoffload-linker --amdopt=FLAG` reaches us.
                _ if let Some(flag) = text.strip_prefix("--amdopt=") => link.own_flags.push(flag.into()),
                _ if text.starts_with('-') => {
                    output::note(&format!("amdopt: warning: the linker's flag '{text}' has no effect"))
                }
                _ => link.inputs.push(word.into()),
            }
        }
        match link.inputs.is_empty() || link.output.is_empty() || link.chip.is_empty() {
            true => {
                Err(Error::new("as lld, amdopt links only the device code of `clang++ -x hip $(amdopt clang-flags)`"))
            }
            false => Ok(link),
        }
    }

    /// The clang that has started us reads its own bitcode, links it and optimizes it.
    fn optimize(&self, text: &Path) -> Result<()> {
        let parent = std::fs::read_link(format!("/proc/{}/exe", std::os::unix::process::parent_id()));
        let clang =
            parent.ok().filter(|path| path.file_name().is_some_and(|name| name.to_string_lossy().contains("clang")));
        let mut command = Command::new(clang.unwrap_or(crate::import::Clang::default().program));
        command.args(["-x", "ir", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-S", "-emit-llvm", "-w"]);
        // Without optimization the device libraries keep their code for other chips.
        command.args([format!("-mcpu={}", self.chip), format!("-O{}", self.level.max(1))]).args(&self.llvm_flags);
        for input in &self.inputs[1..] {
            command.args(["-Xclang", "-mlink-bitcode-file", "-Xclang"]).arg(input);
        }
        let status = command.arg("-o").arg(text).arg("--").arg(&self.inputs[0]).status();
        match status.map_err(|error| Error::new(format!("cannot run {}: {error}", command.get_program().display())))? {
            status if status.success() => Ok(()),
            _ => Err(Error::new("clang cannot link the device code: compile all of it with `amdopt clang-flags`")),
        }
    }
}

pub fn link() -> Result<ExitCode> {
    let link = Link::parse(std::env::args_os().skip(1))?;
    let folder = output::temporary_folder()?;
    let text = folder.path().join(link.inputs[0].file_name().unwrap_or_default()).with_extension("ll");
    link.optimize(&text)?;
    let flags = [
        "amdopt".to_owned(),
        format!("--mcpu={}", link.chip),
        format!("-O{}", link.level),
        "--filetype=hsaco".to_owned(),
    ];
    let lines = crate::import::Source::read(&text)?.has_debug_lines().then(|| "-g".into());
    let files = ["--allow-empty".into(), "-o".into(), link.output, text.into()];
    let words = flags.map(OsString::from).into_iter().chain(lines).chain(link.own_flags).chain(files);
    let arguments = Arguments::try_parse_from(words);
    compile::compile(arguments.map_err(|error| Error::new(error.to_string().trim_start_matches("error: ")))?.compile)
}
