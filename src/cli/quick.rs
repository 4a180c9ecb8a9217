//! Reads the command lines that a build runs for each file. Building clap's tree takes longer than a small kernel does.

use super::code_options::CodeOptions;
use super::compile::{CompileOptions, FileType};
use clap::ValueEnum;
use std::ffi::OsString;

/// What clap would give. Nothing for any other flag, and for any mistake, which clap then reports.
pub fn parse(words: &[OsString]) -> Option<CompileOptions> {
    let mut options = CompileOptions { code: CodeOptions::usual(), ..CompileOptions::default() };
    let mut words = words.iter().skip(1).map(|word| word.to_str());
    let plain = |word: &&str| !word.is_empty() && !word.starts_with('-');
    while let Some(word) = words.next() {
        match word?.split_once('=').unwrap_or((word?, "")) {
            ("--mcpu", chip) => options.code.mcpu = Some(Some(chip).filter(plain)?.to_owned()),
            ("--filetype", name) => options.filetype = Some(FileType::from_str(name, true).ok()?),
            _ => match word?.as_bytes() {
                b"-o" => options.output = Some(words.next()?.filter(plain)?.into()),
                [b'-', b'O', level @ b'0'..=b'3'] => options.code.level = level - b'0',
                [b'-', b'j', jobs @ b'1'..=b'9'] => options.code.jobs = Some((jobs - b'0').into()),
                // No command has a dot in its name.
                bytes if bytes.contains(&b'.') && options.inputs.is_empty() => {
                    options.inputs.push(word.filter(plain)?.into())
                }
                _ => return None,
            },
        }
    }
    (!options.inputs.is_empty()).then_some(options)
}

#[test]
fn it_agrees_with_clap() {
    use clap::Parser;
    let choices = "--mcpu=gfx900 --mcpu=Cayman --mcpu= --mcpu --filetype=obj --filetype=ASM --filetype=exe -o -o= a.ll b.o \
        x=y.ll run -O0 -O3 -O4 -j2 -j0 - -a.ll --verify-each";
    let (choices, mut rng, mut taken) = (Vec::from_iter(choices.split(' ')), fastrand::Rng::with_seed(1), 0);
    for _ in 0..10_000 {
        let flags = Vec::from_iter((0..rng.u8(..6)).map(|_| choices[rng.usize(..choices.len())]));
        let words = Vec::from_iter(["amdopt"].iter().chain(&flags).map(OsString::from));
        if let Some(quick) = parse(&words) {
            let full = super::arguments::Arguments::try_parse_from(&words).unwrap();
            assert!(full.command.is_none() && full.compile == quick, "{words:?}");
            taken += 1;
        }
    }
    assert!(taken > 100);
}
