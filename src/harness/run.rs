//! Runs the cases of a test file, and compares the buffers with what it expects.

use super::execute::with_regions;
use super::piglit::{Case, TestArgument, TestFile};
use crate::abi::{DEFAULT_GROUP_SIZE, Shape, parameter_shapes};
use crate::error::Result;
use crate::import::{self, FrontEnds, Source};
use crate::ir::{Function, Key, Module, Stage, extent};
use crate::object::Binary;
use crate::object::hsa::KernelMetadata;
use crate::pipeline::Compiler;
use crate::sim::{Argument, Conditions, Launch, MAX_GROUP_SIZE, NO_ASSEMBLY, Report, interpret, simulate};
use crate::spec::{Chip, Invocation, Space};
use crate::tables::feature;
use bumpalo::Bump;
use std::path::Path;

const MAX_ARGUMENTS: usize = 4096;
/// How many wrong values a failure shows.
const SHOWN: usize = 4;

#[allow(clippy::large_enum_variant, reason = "a run has one")]
pub enum Backend {
    Simulator,
    /// Runs the IR as the pipeline leaves it.
    Interpreter,
    Object(Binary),
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Pass(Report),
    Fail(String),
    Skip(String),
}

pub struct TestRunner<'r> {
    pub compiler: &'r Compiler,
    pub front_ends: &'r FrontEnds,
    /// In place of the chip's own, or of none for the interpreter.
    pub pipeline: Option<&'r [Invocation]>,
    pub backend: Backend,
    pub conditions: Conditions,
    /// How many seeds each case runs under, from that of the conditions on.
    pub seeds: u32,
    pub after_launch: AfterLaunch<'r>,
}

/// Gets the test's path, the number of its case, and the arguments as the kernel has left them.
pub type AfterLaunch<'a> = &'a (dyn Fn(&Path, usize, &[Argument]) -> Result<(), String> + Sync);

/// What the IR says about launching a kernel, which the ABI's lowering takes away.
#[derive(Clone, Default)]
pub struct Signature {
    pub shapes: Option<Vec<Shape>>,
    pub spaces: Vec<Option<Space>>,
    /// The attributes `by_value` and `buffer_size`.
    pub are_structures: Vec<bool>,
    pub are_sizes: Vec<bool>,
    pub required_size: Option<[u32; 3]>,
    pub max_group_size: Option<u32>,
}

impl Signature {
    fn described_by(metadata: &KernelMetadata) -> Signature {
        let spaces =
            metadata.args.iter().map(|argument| argument.address_space.as_deref().and_then(Space::from_name)).collect();
        Signature {
            shapes: None,
            spaces,
            required_size: metadata.reqd_workgroup_size,
            max_group_size: Some(metadata.max_flat_workgroup_size),
            ..Signature::default()
        }
    }

    pub fn of(f: &Function) -> Signature {
        Signature {
            shapes: (!f.params().is_empty()).then(|| parameter_shapes(f)),
            spaces: f.param_attrs.iter().map(|attrs| attrs.space()).collect(),
            are_structures: f.param_attrs.iter().map(|attrs| attrs.has(Key::ByValue)).collect(),
            are_sizes: f.param_attrs.iter().map(|attrs| attrs.has(Key::BufferSize)).collect(),
            required_size: extent(f.bounds.group_size),
            max_group_size: f.bounds.max_group_size,
        }
    }
}

impl TestRunner<'_> {
    /// Each case's name and outcome. An error is one in the test or its program.
    pub fn run_file(&self, source: &Source) -> Result<Vec<(String, Outcome)>> {
        if Path::new(&source.path).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("shader_test")) {
            return Ok(vec![("test".to_owned(), super::graphics::run_shader_test(source, self)?)]);
        }
        let test = TestFile::parse(source.clone())?;
        let given_chip =
            if let Backend::Object(object) = &self.backend { Some(object.chip()) } else { self.compiler.chip };
        let for_all = |outcome: &dyn Fn() -> Outcome| match test.cases.is_empty() {
            true => vec![("build".to_owned(), outcome())],
            false => test.cases.iter().map(|case| (case.name.clone(), outcome())).collect(),
        };
        if let Some(missing) = given_chip.map(|chip| self.unmet(&test, chip)).transpose()?.flatten() {
            return Ok(for_all(&|| Outcome::Skip(format!("needs {missing}"))));
        }
        let arena = Bump::new();
        let Built { module, signatures, object, original } =
            match (self.build(&arena, &test), test.expects_build_failure) {
                (Ok(_), true) => return Ok(for_all(&|| Outcome::Fail("the build was expected to fail".to_owned()))),
                (Err(_), true) => return Ok(for_all(&|| Outcome::Pass(Report::default()))),
                (Ok(_), _) if test.cases.is_empty() => return Ok(for_all(&|| Outcome::Pass(Report::default()))),
                (built, _) => built?,
            };
        let chip = || self.compiler.chip_for(&module).map_err(|error| error.message().to_owned());
        let execute = |kernel: &str, launch: &mut Launch, mut conditions: Conditions| {
            // Only the source says which loads and stores are atomic.
            if let Some(original) = &original {
                match interpret(&with_regions(original), kernel, chip()?, &mut launch.clone(), conditions) {
                    Ok(_) => conditions.detects_races = false,
                    Err(fault) if fault.starts_with(NO_ASSEMBLY) => {}
                    Err(fault) => return Err(fault),
                }
            }
            match (&self.backend, &object) {
                (Backend::Object(object), _) | (_, Some(object)) => simulate(object, kernel, launch, conditions),
                _ => super::execute::execute(self.compiler, &module, kernel, chip()?, launch, conditions),
            }
        };
        let run = |(index, case): (usize, &Case)| {
            let signature = signatures.iter().find(|(name, _)| *name == case.kernel);
            let signature = signature.map(|(_, signature)| signature.clone()).unwrap_or_default();
            let outcome = self.under_seeds(|conditions| {
                run_case(case, &signature, &|kernel, launch| {
                    let report = execute(kernel, launch, conditions)?;
                    (self.after_launch)(Path::new(&source.path), index, &launch.arguments).map(|()| report)
                })
            });
            match (outcome, case.expects_failure) {
                (Outcome::Pass(_), true) => Outcome::Fail("the case was expected to fail".to_owned()),
                (Outcome::Fail(_), true) => Outcome::Pass(Report::default()),
                (outcome, _) => outcome,
            }
        };
        Ok(test.cases.iter().enumerate().map(|case| (case.1.name.clone(), run(case))).collect())
    }

    /// The first failure, or else the last outcome.
    fn under_seeds(&self, run: impl Fn(Conditions) -> Outcome) -> Outcome {
        let mut outcome = Outcome::Pass(Report::default());
        for seed in (0..self.seeds).map(|index| self.conditions.seed.wrapping_add(index.into())) {
            outcome = match run(Conditions { seed, ..self.conditions }) {
                Outcome::Fail(reason) if self.seeds > 1 => {
                    return Outcome::Fail(format!("with --seed={seed}: {reason}"));
                }
                outcome => outcome,
            };
        }
        outcome
    }

    fn unmet(&self, test: &TestFile, chip: &Chip) -> Result<Option<String>> {
        let needs = &test.requirements;
        let offered = if needs.extensions.is_empty() { Vec::new() } else { self.front_ends.clang.extensions(chip)? };
        let lacking = [
            needs.extensions.iter().find(|extension| !offered.contains(extension)).cloned(),
            needs.images.then(|| "images".to_owned()),
            (needs.language_version >= 20 && !chip.has(feature::FLAT)).then(|| "OpenCL C 2.0".to_owned()),
            needs
                .device
                .as_ref()
                .filter(|device| !device.is_match(chip.name))
                .map(|device| format!("a device that matches {device}")),
        ];
        Ok(lacking.into_iter().flatten().next())
    }

    fn build<'a>(&self, arena: &'a Bump, test: &TestFile) -> Result<Built<'a>> {
        match &self.backend {
            Backend::Object(Binary::Gcn(object)) => {
                let signatures = object.kernels.iter().map(|kernel| {
                    (&*arena.alloc_str(&kernel.metadata.name), Signature::described_by(&kernel.metadata))
                });
                return Ok(Built { signatures: signatures.collect(), ..Built::default() });
            }
            Backend::Object(_) => return Ok(Built::default()),
            _ => {}
        }
        let mut front_ends = self.front_ends.clone();
        let clang = &mut front_ends.clang;
        clang.options.extend(test.build_options.iter().cloned().chain(["-Wno-incompatible-pointer-types".to_owned()]));
        clang.options.extend((test.requirements.language_version >= 20).then(|| "-cl-std=CL2.0".to_owned()));
        let mut module = import::read(arena, &test.program, self.compiler.chip, &front_ends)?;
        let signatures = module.functions.iter().map(|f| (f.name, Signature::of(f))).collect();
        let has_values = module.functions.iter().all(|f| f.stage < Stage::Linear);
        let original = (self.conditions.detects_races && has_values).then(|| module.clone());
        let simulates = matches!(self.backend, Backend::Simulator);
        match self.pipeline {
            Some(pipeline) => self.compiler.run(&mut module, pipeline, &mut ())?,
            None if simulates => self.compiler.lower(&mut module, None, &mut ())?,
            None => {}
        }
        let object = simulates.then(|| self.compiler.emit(&module)).transpose()?;
        Ok(Built { module, signatures, object, original })
    }
}

#[derive(Default)]
struct Built<'a> {
    module: Module<'a>,
    signatures: Vec<(&'a str, Signature)>,
    object: Option<Binary>,
    /// The module as it was read, if races are looked for.
    original: Option<Module<'a>>,
}

type Execute<'e> = &'e dyn Fn(&str, &mut Launch) -> Result<Report, String>;

fn run_case(case: &Case, signature: &Signature, execute: Execute) -> Outcome {
    let used = |sizes: [u32; 3], unused: u32| {
        [0, 1, 2].map(|axis| if axis < case.dimensions { sizes[axis as usize].max(unused) } else { unused })
    };
    let global_size = used(case.global_size, 1);
    let most = signature.max_group_size.unwrap_or(DEFAULT_GROUP_SIZE).clamp(1, DEFAULT_GROUP_SIZE);
    let local_size = case
        .local_size
        .map(|size| used(size, 1))
        .or(signature.required_size)
        .unwrap_or_else(|| largest_group(global_size, most));
    if local_size.iter().map(|&size| u128::from(size)).product::<u128>() > MAX_GROUP_SIZE.into() {
        return Outcome::Skip(format!("needs work-groups of more than {MAX_GROUP_SIZE} work-items"));
    }
    let run = || {
        let (arguments, global_offset, shapes) =
            (arguments(case, signature)?, used(case.global_offset, 0), signature.shapes.clone());
        let mut launch =
            Launch { dimensions: case.dimensions, global_size, local_size, global_offset, arguments, shapes };
        let report = execute(&case.kernel, &mut launch)?;
        let wrong: Vec<String> =
            case.outputs.iter().flat_map(|output| mismatches(output, &launch.arguments[output.index])).collect();
        match wrong.len() {
            0 => Ok(report),
            1..=SHOWN => Err(wrong.join("; ")),
            count => Err(format!("{}; and {} more", wrong[..SHOWN].join("; "), count - SHOWN)),
        }
    };
    run().map_or_else(Outcome::Fail, Outcome::Pass)
}

/// What a runtime would choose.
fn largest_group(global_size: [u32; 3], mut room: u32) -> [u32; 3] {
    global_size.map(|size| {
        let divisor = (1..=room).rev().find(|&divisor| size.is_multiple_of(divisor)).unwrap_or(1);
        room /= divisor;
        divisor
    })
}

fn arguments(case: &Case, signature: &Signature) -> Result<Vec<Argument>, String> {
    let count = case.inputs.iter().chain(&case.outputs).map(|argument| argument.index + 1).max().unwrap_or(0);
    let find = |index: usize| case.inputs.iter().chain(&case.outputs).find(|argument| argument.index == index);
    let is_size = |index: usize| signature.are_sizes.get(index) == Some(&true);
    let count = count + usize::from(is_size(count));
    let argument = |index: usize| {
        let input = case.inputs.iter().find(|argument| argument.index == index);
        if let (None, true, Some(buffer)) = (input, is_size(index), find(index.wrapping_sub(1))) {
            return Ok(Argument::Value(((buffer.length.unwrap_or(1) * buffer.ty.bytes()) as u32).to_le_bytes().into()));
        }
        let given = find(index).ok_or(format!("argument {index} is not given"))?;
        let bytes = given.length.unwrap_or(1) * given.ty.bytes();
        let is_local =
            signature.spaces.get(index).map_or(input.is_some() && bytes > 0, |space| *space == Some(Space::Local));
        Ok(match (&given.scalars, given.length) {
            (None, _) if is_local => Argument::Local(bytes as u32),
            (None, _) => Argument::Null,
            (Some(scalars), length) if length.is_none() || signature.are_structures.get(index) == Some(&true) => {
                Argument::Value(given.ty.encode(scalars))
            }
            (Some(scalars), _) if input.is_some() => Argument::Buffer(given.ty.encode(scalars)),
            // So that a missing write cannot pass for a zero.
            _ => Argument::Buffer(vec![0xcd; bytes]),
        })
    };
    (0..count.min(MAX_ARGUMENTS)).map(argument).collect()
}

fn mismatches(output: &TestArgument, argument: &Argument) -> Vec<String> {
    let bytes = if let Argument::Buffer(bytes) = argument { &bytes[..] } else { &[] };
    let compare = |(index, &expected): (usize, &u64)| {
        let actual = output.ty.decode(bytes, index);
        let is_wrong = actual.is_none_or(|actual| !output.ty.matches(expected, actual, output.tolerance));
        let actual = || actual.map_or("nothing".to_owned(), |actual| output.ty.show(actual));
        is_wrong.then(|| {
            format!(
                "buffer {}, index {index}: expected {}, actual {}",
                output.index,
                output.ty.show(expected),
                actual()
            )
        })
    };
    output.scalars.iter().flatten().enumerate().filter_map(compare).collect()
}
