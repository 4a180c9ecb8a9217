//! What `amdopt exec` tells the library inside the program, and what it hears back.

use crate::sim::Conditions;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::LazyLock;

#[derive(Serialize, Deserialize)]
pub struct Settings {
    /// The command and the library must be of one release.
    pub version: String,
    /// It lasts as long as the run, and holds the marks.
    pub folder: PathBuf,
    pub library: PathBuf,
    pub simulation: Option<Simulation>,
    /// Otherwise the runtime's own compiler makes all code.
    pub compiles: bool,
    pub falls_back: bool,
    pub level: u8,
    pub rules: Vec<PathBuf>,
    pub verifies: bool,
    /// Has the runtime's clang keep the lines of all source that it is given.
    pub asks_for_lines: bool,
    pub keep: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct Simulation {
    /// A target id with every setting fixed.
    pub chip: String,
    pub is_strict: bool,
    pub max_steps: u64,
    pub seed: u64,
    pub detects_races: bool,
}

impl Simulation {
    pub fn conditions(&self) -> Conditions {
        let Simulation { is_strict, max_steps, seed, detects_races, .. } = *self;
        Conditions { is_lenient: !is_strict, max_steps, seed, detects_races, ..Conditions::STRICT }
    }
}

/// Something that has happened in any of the run's processes. Wrapper scripts may lose a status, but not a file.
#[derive(Clone, Copy, Debug)]
pub enum Mark {
    RuntimeStarted,
    /// The runtime has found no GPU.
    RuntimeFailed,
    /// The OpenCL loader has put us between the program and its drivers.
    LayerStarted,
    Stopped,
}

impl Settings {
    pub const VARIABLE: &str = "AMDOPT_EXEC";
    pub const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Nothing outside `amdopt exec`.
    pub fn current() -> Option<&'static Settings> {
        static CURRENT: LazyLock<Option<Result<Settings, String>>> = LazyLock::new(|| {
            let settings = serde_json::from_str::<Settings>(&std::env::var(Settings::VARIABLE).ok()?).ok();
            let mismatch = || format!("libamdopt.so is of release {}, and amdopt is not", Settings::VERSION);
            Some(settings.filter(|settings| settings.version == Settings::VERSION).ok_or_else(mismatch))
        });
        match CURRENT.as_ref()? {
            Ok(settings) => Some(settings),
            Err(reason) => {
                super::warn(&format!("{reason}: build both with `cargo build --release`"));
                super::ffi::exit_at_once(1)
            }
        }
    }

    pub fn leave(&self, mark: Mark) {
        // A process that outlives the run has nobody to tell.
        let _ = std::fs::write(self.path_of(mark), []);
    }

    pub fn has(&self, mark: Mark) -> bool {
        self.path_of(mark).exists()
    }

    fn path_of(&self, mark: Mark) -> PathBuf {
        self.folder.join(format!("{mark:?}"))
    }
}
