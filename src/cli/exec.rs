//! `amdopt exec`.

use super::arguments::{CodeGenerator, ExecOptions};
use super::output;
use crate::error::{Error, Loc, Result};
use crate::pipeline::add_rule_files;
use crate::preload::{Mark, Settings, Simulation};
use crate::rewrite::RuleBook;
use crate::spec::Chip;
use crate::tables::{TARGET_SETTINGS, feature, find_chip};
use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const LIBRARY: &str = "libamdopt.so";
/// Mesa's stand-in for the kernel's radeon driver.
const SHIM: &str = "libradeon_noop_drm_shim.so";
const RUNTIMES: &str = "on Debian 13: apt-get install rocm-opencl-icd libamdhip64-dev";

/// Copies go through kernels, each allocation has pages of its own, and the GPU has no images. OpenCL then takes gfx8.
const SIMULATED_ENVIRONMENT: [(&str, &str); 4] = [
    ("HSA_ENABLE_SDMA", "0"),
    ("HSA_DISABLE_FRAGMENT_ALLOCATOR", "1"),
    ("HSA_DISABLE_IMAGE", "1"),
    ("ROC_ENABLE_PRE_VEGA", "1"),
];

pub fn exec(options: ExecOptions) -> Result<ExitCode> {
    let folder = output::temporary_folder()?;
    let settings = settings(&options, folder.path())?;
    let simulated = settings.simulation.as_ref().and_then(|simulation| find_chip(&simulation.chip).ok());
    let radeon = simulated.filter(|chip| !chip.is_gcn());
    let with_ours = |variable: &str| {
        let mut list = OsString::from(&settings.library);
        list.extend(std::env::var_os(variable).into_iter().flat_map(|others| [":".into(), others]));
        list
    };
    let mut preloaded = with_ours("LD_PRELOAD");
    if radeon.is_some() && !preloaded.to_string_lossy().contains(SHIM) {
        preloaded.push(format!(":{SHIM}"));
    }
    let encoded = serde_json::to_string(&settings).map_err(|error| Error::new(error.to_string()))?;
    let (program, arguments) = (Path::new(&options.program[0]), &options.program[1..]);
    let mut command = Command::new(program);
    command.args(arguments).env("LD_PRELOAD", preloaded).env(Settings::VARIABLE, encoded);
    match (simulated, radeon) {
        (_, Some(chip)) => command.envs([("RADEON_GPU_ID", chip.name), ("MESA_LOADER_DRIVER_OVERRIDE", "r600")]),
        (Some(_), _) => command.envs(SIMULATED_ENVIRONMENT),
        _ => &mut command,
    };
    if simulated.is_none_or(|chip| !chip.is_gcn()) {
        command.env("OPENCL_LAYERS", with_ours("OPENCL_LAYERS"));
    }
    let status = match command.status() {
        // As a shell has them.
        Ok(status) => status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8,
        Err(error) => {
            output::note(&format!("amdopt: error: cannot run {}: {error}", program.display()));
            return Ok(ExitCode::from(if error.kind() == std::io::ErrorKind::NotFound { 127 } else { 126 }));
        }
    };
    let advice = match (settings.has(Mark::RuntimeStarted), settings.has(Mark::RuntimeFailed)) {
        (true, _) if radeon.is_some() && settings.compiles && !settings.has(Mark::LayerStarted) => Some(format!(
            "the OpenCL loader of {} knows no layers, so Clover's own compiler has made its code. To use the system's loader, set LD_PRELOAD=libOpenCL.so.1",
            program.display()
        )),
        (true, _) => None,
        _ if radeon.is_some() => Some(format!(
            "{} has not started Mesa's Clover, so amdopt had no part in it. It needs Clover and {SHIM} (on Debian: apt-get install mesa-opencl-icd mesa-drm-shim)",
            program.display()
        )),
        (_, true) if settings.simulation.is_none() => {
            Some("AMD's runtime has found no GPU. To run without one, pass --simulate=gfx900".to_owned())
        }
        (_, true) => Some("AMD's runtime has refused the simulated GPU. HSA_ENABLE_DEBUG=1 may say why".to_owned()),
        _ => Some(format!(
            "{} has not started AMD's HIP or OpenCL runtime, nor built a program on Clover, so amdopt had no part in it. If there is none, install it ({RUNTIMES})",
            program.display()
        )),
    };
    advice.into_iter().for_each(|advice| output::note(&format!("amdopt: warning: {advice}")));
    Ok(ExitCode::from(if status == 0 && settings.has(Mark::Stopped) { 1 } else { status }))
}

fn settings(options: &ExecOptions, folder: &Path) -> Result<Settings> {
    let blame = |path: &Path, error: std::io::Error| Loc::of_path(path).error(error.to_string());
    let absolute = |path: &PathBuf| path.canonicalize().map_err(|error| blame(path, error));
    let simulation = |name: &String| {
        let ExecOptions { strict: is_strict, max_steps, seed, races: detects_races, .. } = *options;
        simulated_chip(name).map(|chip| Simulation {
            chip: chip.id.to_owned(),
            is_strict,
            max_steps,
            seed,
            detects_races,
        })
    };
    let simulation = options.simulate.as_ref().map(simulation).transpose().map_err(Error::new)?;
    // A wrong rule is found now, and not in the middle of the program.
    super::prove::warn_of_false_rules(&add_rule_files(RuleBook::default(), &options.rules)?);
    let mut library = absolute(&find_library(options.library.as_deref())?)?;
    // LD_PRELOAD has no way to quote these.
    if library.to_string_lossy().contains([' ', ':']) {
        std::os::unix::fs::symlink(&library, folder.join(LIBRARY)).map_err(|error| blame(folder, error))?;
        library = folder.join(LIBRARY);
    }
    let made = |keep: &PathBuf| output::make_folder(keep).and_then(|()| absolute(keep));
    Ok(Settings {
        version: Settings::VERSION.to_owned(),
        folder: absolute(&folder.to_owned())?,
        library,
        simulation,
        compiles: options.compiler == CodeGenerator::Amdopt,
        falls_back: options.fallback,
        level: options.level,
        rules: options.rules.iter().map(absolute).collect::<Result<_>>()?,
        verifies: options.verify_each,
        asks_for_lines: options.line_tables,
        keep: options.keep.as_ref().map(made).transpose()?,
    })
}

/// A card has each setting either on or off. Unless the name says, they are as the cards are sold.
fn simulated_chip(name: &str) -> Result<&'static Chip, String> {
    let chip = find_chip(name)?;
    if chip.has(feature::DX10_ONLY) || chip.is_gcn() && !chip.has(feature::FLAT) {
        return Err(format!(
            "AMD's runtimes drive chips from gfx7 on, and Clover those from cedar to cayman, but not {}",
            chip.name
        ));
    }
    let mut open =
        TARGET_SETTINGS.iter().filter(|setting| setting.is_supported_by(chip) && setting.value(chip).is_none());
    open.try_fold(chip, |chip, &setting| chip.with_setting(setting, setting.is_usually_on))
}

/// Beside the command, in its prefix, or in the Python package that it has come with.
fn find_library(named: Option<&Path>) -> Result<PathBuf> {
    if let Some(path) = named {
        let missing = || Error::new(format!("{} is missing. `cargo build --release` makes it", path.display()));
        return Some(path.to_owned()).filter(|path| path.is_file()).ok_or_else(missing);
    }
    let program = std::env::current_exe().unwrap_or_default();
    let (own, prefix) = (program.with_file_name(""), program.with_file_name(".."));
    let pythons = ["lib", "lib64"].into_iter().filter_map(|name| prefix.join(name).read_dir().ok()).flatten().flatten();
    let packages = pythons.flat_map(|python| ["site-packages", "dist-packages"].map(|name| python.path().join(name)));
    let packages = packages.chain([prefix.clone()]).map(|folder| folder.join("amdopt"));
    let mut places = [own.clone(), prefix.join("lib")].into_iter().chain(packages).map(|folder| folder.join(LIBRARY));
    places.find(|place| place.is_file()).ok_or_else(|| Error::new(how_to_build(&own)))
}

fn how_to_build(folder: &Path) -> String {
    let word = |path: &Path| shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned();
    // cargo keeps the source of what it has installed.
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join("Cargo.toml");
    let (place, manifest) = match manifest.is_file() {
        true => ("", format!(" --manifest-path {}", word(&manifest))),
        false => (", in a copy of amdopt's source", String::new()),
    };
    format!(
        "`exec` needs {LIBRARY}, which `cargo install` leaves out. Name it with --library, or run this{place}:\n  \
         T=$(mktemp -d) && cargo build --release --locked --lib{manifest} --target-dir \"$T\" \
         && cp \"$T/release/{LIBRARY}\" {} && rm -r \"$T\"",
        word(folder)
    )
}
