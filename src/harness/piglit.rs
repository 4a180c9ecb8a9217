//! Reads piglit's program tests: a `.program_test` file, or a header between `/*!` and `!*/` in the program itself.

use super::values::{ClType, Tolerance, parse_float};
use crate::error::{Loc, Result};
use crate::import::{Source, read_bytes};
use crate::spec::unknown;
use std::path::Path;

/// The most scalars in one argument.
const MAX_SCALARS: usize = 1 << 26;

#[derive(Clone, Debug)]
pub struct TestArgument {
    pub index: usize,
    pub ty: ClType,
    /// The number of elements, for a buffer.
    pub length: Option<usize>,
    /// Nothing for `NULL`.
    pub scalars: Option<Vec<u64>>,
    pub tolerance: Tolerance,
}

#[derive(Clone, Debug, Default)]
pub struct Case {
    pub name: String,
    pub kernel: String,
    pub dimensions: u32,
    pub global_size: [u32; 3],
    pub local_size: Option<[u32; 3]>,
    pub global_offset: [u32; 3],
    pub expects_failure: bool,
    pub inputs: Vec<TestArgument>,
    pub outputs: Vec<TestArgument>,
}

/// What a device must offer.
#[derive(Default)]
pub struct Requirements {
    pub extensions: Vec<String>,
    pub images: bool,
    pub language_version: u32,
    pub device: Option<regex_lite::Regex>,
}

pub struct TestFile {
    pub program: Source,
    pub build_options: Vec<String>,
    pub expects_build_failure: bool,
    pub requirements: Requirements,
    pub cases: Vec<Case>,
}

const IGNORED_KEYS: [&str; 5] =
    ["clc_version_max", "platform_regex", "require_platform_extensions", "local_memory", "run_per_device"];
const KEYS: [&str; 16] = [
    "name",
    "kernel_name",
    "dimensions",
    "global_size",
    "local_size",
    "global_offset",
    "expect_test_fail",
    "arg_in",
    "arg_out",
    "build_options",
    "expect_build_fail",
    "program_source_file",
    "require_device_extensions",
    "need_image_support",
    "clc_version_min",
    "device_regex",
];

/// The header's lines with their numbers, without comments, and joined where one ends in a backslash.
fn logical_lines(text: &str, first_line: u32) -> Vec<(u32, String)> {
    let (mut lines, mut continues) = (Vec::<(u32, String)>::new(), false);
    for (line, number) in text.lines().zip(first_line..) {
        // In IR, the header sits in line comments.
        let line = line.trim_start().trim_start_matches([';', '/']).split('#').next().unwrap_or("").trim();
        let content = line.trim_end_matches('\\');
        match lines.last_mut().filter(|_| continues) {
            Some((_, joined)) => *joined += &format!(" {content}"),
            None => lines.push((number, content.to_owned())),
        }
        continues = line.ends_with('\\');
    }
    lines.retain(|(_, line)| !line.trim().is_empty());
    lines
}

impl TestFile {
    pub fn parse(source: Source) -> Result<TestFile> {
        let file = Loc::of_file(&source.path);
        let (start, header, program) = match source.text.split_once("/*!") {
            _ if source.path.to_ascii_lowercase().ends_with(".program_test") => {
                let (header, program) = source.text.split_once("[program source]").unwrap_or((&source.text, ""));
                let padding = "\n".repeat(header.matches('\n').count());
                ("", header, Source::new(&source.path, padding + program))
            }
            Some((start, rest)) if let Some((header, _)) = rest.split_once("!*/") => (start, header, source.clone()),
            _ => return file.fail("this is no test: it has no header between '/*!' and '!*/'"),
        };
        let mut test = TestFile {
            program,
            build_options: Vec::new(),
            expects_build_failure: false,
            requirements: Default::default(),
            cases: Vec::new(),
        };
        let mut defaults = Case { dimensions: 1, global_size: [1; 3], ..Case::default() };
        let mut in_section = false;
        for (line, text) in logical_lines(header, 1 + start.matches('\n').count() as u32) {
            let loc = Loc { line, column: 1, ..file };
            match (text.trim(), text.split_once(':')) {
                ("[config]", _) => in_section = true,
                ("[test]", _) => {
                    test.cases.push(Case { name: format!("case {}", test.cases.len() + 1), ..defaults.clone() });
                    in_section = true;
                }
                _ if !in_section => {}
                (_, Some((key, value))) => test.set(&mut defaults, key.trim(), value.trim(), loc)?,
                _ => return loc.fail("expected '[config]', '[test]' or 'key: value'"),
            }
        }
        Ok(test)
    }

    fn set(&mut self, defaults: &mut Case, key: &str, value: &str, loc: Loc) -> Result<()> {
        let invalid = |expected: &str| loc.error(format!("'{key}' takes {expected}"));
        let flag = matches!(value, "true" | "1");
        let sizes = |least: u32| -> Result<[u32; 3]> {
            let given: Result<Vec<u32>, _> = value.split_whitespace().map(str::parse).collect();
            let given = given
                .ok()
                .filter(|given| (1..=3).contains(&given.len()))
                .ok_or_else(|| invalid("up to three numbers"))?;
            Ok([0, 1, 2].map(|axis| given.get(axis).copied().unwrap_or(0).max(least)))
        };
        let case = self.cases.last_mut().unwrap_or(defaults);
        match key {
            "name" => case.name = value.to_owned(),
            "kernel_name" => case.kernel = value.to_owned(),
            "dimensions" => {
                case.dimensions =
                    value.parse().ok().filter(|count| (1..=3).contains(count)).ok_or_else(|| invalid("1, 2 or 3"))?
            }
            "global_size" => case.global_size = sizes(1)?,
            "local_size" => case.local_size = Some(sizes(0)?).filter(|sizes| sizes[0] != 0),
            "global_offset" => case.global_offset = sizes(0)?,
            "expect_test_fail" => case.expects_failure = flag,
            "arg_in" | "arg_out" if matches!(value.split_whitespace().nth(1), Some("image" | "sampler")) => {
                self.requirements.images = true
            }
            "arg_in" => case.inputs.push(parse_argument(value, loc).map_err(|reason| loc.error(reason))?),
            "arg_out" => case.outputs.push(parse_argument(value, loc).map_err(|reason| loc.error(reason))?),
            "build_options" => {
                self.build_options = shlex::split(value).ok_or_else(|| invalid("words with balanced quotes"))?
            }
            "expect_build_fail" => self.expects_build_failure = flag,
            "program_source_file" => self.program = Source::read(&Path::new(&loc.file.path()).with_file_name(value))?,
            "require_device_extensions" => {
                self.requirements.extensions = value.split_whitespace().map(str::to_owned).collect()
            }
            "need_image_support" => self.requirements.images |= flag,
            "clc_version_min" => {
                self.requirements.language_version = value.parse().map_err(|_| invalid("a number such as 11"))?
            }
            "device_regex" => {
                self.requirements.device = Some(value.parse().map_err(|_| invalid("a regular expression"))?)
            }
            _ if IGNORED_KEYS.contains(&key) => {}
            _ => return loc.fail(unknown("key", key, KEYS)),
        }
        Ok(())
    }
}

/// `INDEX TYPE VALUES`, or `INDEX buffer TYPE[LENGTH] VALUES`, with an optional `tolerance AMOUNT [ulp]`.
fn parse_argument(text: &str, loc: Loc) -> Result<TestArgument, String> {
    let (text, tolerance) = text.split_once("tolerance").unwrap_or((text, "0"));
    let tolerance = match tolerance.split_whitespace().collect::<Vec<_>>()[..] {
        [amount] | [amount, "ulp"] if let Some(amount) = parse_float(amount) => {
            Tolerance { amount, in_ulps: tolerance.contains("ulp") }
        }
        _ => return Err("expected 'tolerance AMOUNT' or 'tolerance AMOUNT ulp'".to_owned()),
    };
    let words: Vec<&str> =
        text.split(|c: char| c.is_whitespace() || "[]".contains(c)).filter(|word| !word.is_empty()).collect();
    let (index, name, length, values) = match words[..] {
        [index, "buffer", "NULL"] => (index, "char", Some("0"), &words[2..]),
        [index, "buffer", name, length, ..] => (index, name, Some(length), &words[4..]),
        [index, name, ..] => (index, name, None, &words[2..]),
        _ => return Err("expected an argument's index, type and values".to_owned()),
    };
    let number = |word: &str| {
        word.parse::<usize>()
            .ok()
            .filter(|&number| number <= MAX_SCALARS / 16)
            .ok_or(format!("'{word}' is no index or length of at most {}", MAX_SCALARS / 16))
    };
    let (ty, length) = (ClType::parse(name).ok_or(format!("unknown type '{name}'"))?, length.map(number).transpose()?);
    let count = length.unwrap_or(1) * ty.lanes;
    let parse = |words: &[&str]| -> Result<Vec<u64>, String> {
        words.iter().map(|word| ty.parse_scalar(word).ok_or(format!("'{word}' is no value of type {name}"))).collect()
    };
    let scalars = match values {
        ["NULL" | "null"] => None,
        ["file", name] => {
            let (_, bytes) =
                read_bytes(&Path::new(&loc.file.path()).with_file_name(name)).map_err(|error| error.to_string())?;
            let scalars = (0..count).map(|index| ty.decode(&bytes, index)).collect::<Option<_>>();
            Some(scalars.ok_or(format!("'{name}' has fewer than {count} values"))?)
        }
        ["random" | "RANDOM"] => Some((0..count as u64).map(|seed| fastrand::Rng::with_seed(seed).u64(..)).collect()),
        ["repeat" | "REPEAT", pattern @ ..] if !pattern.is_empty() => {
            Some(parse(pattern)?.into_iter().cycle().take(count).collect())
        }
        _ if values.len() == count => Some(parse(values)?),
        _ => return Err(format!("this argument needs {count} values, but has {}", values.len())),
    };
    Ok(TestArgument { index: number(index)?, ty, length, scalars, tolerance })
}
