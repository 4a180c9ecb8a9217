//! Keeps verdicts by the hash of their queries. It only saves time, so a folder that cannot be used is no error.

use super::{Finding, Verdict};
use sha2::{Digest, Sha256};
use std::path::PathBuf;

/// A folder with a file for each verdict, or none.
pub struct Cache(pub Option<PathBuf>);

impl Cache {
    fn path(&self, key: &str) -> Option<PathBuf> {
        Some(self.0.as_ref()?.join(Sha256::digest(key).iter().map(|byte| format!("{byte:02x}")).collect::<String>()))
    }

    pub(super) fn get(&self, key: &str) -> Option<Finding> {
        let text = std::fs::read_to_string(self.path(key)?).ok()?;
        let (name, detail) = text.strip_suffix('\n')?.split_once('\t')?;
        Verdict::NAMES.iter().find(|(_, other)| *other == name).map(|&(verdict, _)| (verdict, detail.to_owned()))
    }

    pub(super) fn put(&self, key: &str, (verdict, detail): &Finding) {
        if let (Some(folder), Some(path)) = (&self.0, self.path(key)) {
            let _ = std::fs::create_dir_all(folder)
                .and_then(|()| std::fs::write(path, format!("{}\t{detail}\n", verdict.name())));
        }
    }
}
