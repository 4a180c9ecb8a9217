//! Writes results. A file appears whole or not at all, and a closed pipe is no error.

use crate::error::{Error, Loc, Result};
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use tempfile::TempPath;

/// Bytes for a file or, with `-` or no path, for standard output.
pub type File<'p, Bytes = Vec<u8>> = (Option<&'p Path>, Bytes);

pub fn write(path: Option<&Path>, bytes: &[u8]) -> Result<()> {
    write_all(&[(path, bytes)])
}

/// Refuses to write over what is read, under any of its names.
pub fn check_distinct(
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    outputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    let is_file = |path: &Path| path != Path::new("-") && path.is_file();
    let existing = Vec::from_iter(outputs.into_iter().filter(|output| is_file(output.as_ref())));
    let by_size = |path: &Path| path.metadata().map(|file| file.len()).ok();
    let mut inputs_by_size = HashMap::<_, Vec<_>>::new();
    for input in inputs.into_iter().filter(|input| !existing.is_empty() && is_file(input.as_ref())) {
        inputs_by_size.entry(by_size(input.as_ref())).or_default().push(input);
    }
    for output in existing.iter().map(AsRef::as_ref) {
        let mut alike = inputs_by_size.get(&by_size(output)).into_iter().flatten();
        if alike.any(|input| same_file::is_same_file(input, output).unwrap_or(false)) {
            return Loc::of_path(output).fail("it is an input, and would be overwritten");
        }
    }
    Ok(())
}

pub fn make_folder(folder: &Path) -> Result<()> {
    let blame = |error| Loc::of_path(folder).error(format!("cannot make it: {error}"));
    std::fs::create_dir_all(folder).map_err(blame)
}

pub fn temporary_folder() -> Result<tempfile::TempDir> {
    tempfile::TempDir::with_prefix("amdopt-")
        .map_err(|error| Error::new(format!("cannot make a temporary folder: {error}")))
}

/// For a command that only prints.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<ExitCode> {
    write(None, bytes.as_ref()).map(|()| ExitCode::SUCCESS)
}

/// No file is replaced before all have been written.
pub fn write_all(files: &[File<impl AsRef<[u8]>>]) -> Result<()> {
    let blame = |path: Option<&Path>, error: io::Error| {
        let name = path.map_or("<stdout>".to_owned(), |path| path.display().to_string());
        Loc::of_file(&name).error(format!("cannot write it: {error}"))
    };
    let mut drafts = Vec::new();
    for (path, bytes) in files {
        let path = path.filter(|path| *path != Path::new("-"));
        match draft(path, bytes.as_ref()) {
            Ok(draft) => drafts.extend(draft),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            Err(error) => return Err(blame(path, error)),
        }
    }
    drafts
        .into_iter()
        .try_for_each(|(draft, path)| draft.persist(&path).map_err(|error| blame(Some(&path), error.error)))
}

/// Writes a file beside its place, and returns both. A device or a pipe is written at once.
fn draft(path: Option<&Path>, bytes: &[u8]) -> io::Result<Option<(TempPath, PathBuf)>> {
    let Some(path) = path else {
        return io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()).map(|()| None);
    };
    let old = path.metadata().ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) || path.parent() == Some(Path::new("/dev")) {
        return std::fs::write(path, bytes).map(|()| None);
    }
    // A link stays a link.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let mut file =
        tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |path| std::fs::File::create_new(path))?;
    old.map_or(Ok(()), |old| file.as_file().set_permissions(old.permissions()))?;
    file.write_all(bytes)?;
    Ok(Some((file.into_temp_path(), path)))
}

/// A line on standard error.
pub fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}
