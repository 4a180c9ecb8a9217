//! Writes results. A file appears whole or not at all, and a closed pipe is no error.

use crate::error::{Loc, Result};
use std::io::{self, Write};
use std::path::Path;

/// To a file or, for `-` or none, to standard output.
pub fn write(path: Option<&Path>, bytes: &[u8]) -> Result<()> {
    let (name, outcome) = match path.filter(|path| *path != Path::new("-")) {
        Some(path) => (path.display().to_string(), replace_file(path, bytes)),
        None => ("<stdout>".to_owned(), io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())),
    };
    match outcome {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Loc::of_file(&name).fail(format!("cannot write it: {error}"))
        }
        _ => Ok(()),
    }
}

fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A device, a pipe or a link must stay what it is.
    if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, bytes);
    }
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(bytes)?;
    file.persist(path).map(drop).map_err(|error| error.error)
}

/// A line on standard error.
pub fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}
