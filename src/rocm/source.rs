//! Has comgr compile source: with line tables if those are asked for, and with its headers wherever they are.

use super::codegen::Request;
use super::ffi::comgr::{Data, Kind, Status};
use crate::import::LINE_TABLES;
use serde_json::json;
use std::io::Write;
use std::path::{Path, PathBuf};

impl Request<'_> {
    pub fn source_options(&self) -> Result<Vec<String>, Status> {
        let asked = self.settings.asks_for_lines.then(|| LINE_TABLES.to_owned());
        Ok(asked.into_iter().chain(self.comgr.options(self.info)?).collect())
    }

    /// A comgr that is unpacked somewhere, and not installed, has a precompiled header that names `opencl-c-base.h` by the
    /// path where a package would put it. If clang misses that file, the build runs again with an overlay that leads to it.
    pub fn compile_source(&self) -> Result<(), Status> {
        let outcome = if self.settings.asks_for_lines { self.compile_with(&[]) } else { self.pass_on() };
        let Some((wanted, found)) = outcome.err().and_then(|_| self.moved_header()) else { return outcome };
        let overlay = json!({"version": 0, "use-external-names": false, "roots": [{"type": "file", "name": wanted, "external-contents": found}]});
        let file = tempfile::NamedTempFile::new().and_then(|mut file| write!(file, "{overlay}").map(|()| file));
        let file = file.map_err(|_| Status::ERROR)?;
        self.compile_with(&["-ivfsoverlay".to_owned(), file.path().display().to_string()])
    }

    fn compile_with(&self, more_options: &[String]) -> Result<(), Status> {
        let (options, mut log) = ([&self.source_options()?, more_options].concat(), String::new());
        let sources = self.comgr.input_files(self.inputs)?;
        let modules = self.comgr.run(self.action, self.info, &options, &sources, Kind::BITCODE, &mut log);
        self.comgr.remove(self.results, Kind::LOG)?;
        self.comgr.add(self.results, &Data::log(log))?;
        modules?.iter().try_for_each(|module| self.comgr.add(self.results, module))
    }

    /// Where clang has looked for it, and where it is.
    fn moved_header(&self) -> Option<(String, PathBuf)> {
        let log = String::from_utf8(self.comgr.contents(self.results, Kind::LOG).ok()?.pop()?.bytes).ok()?;
        let wanted = log.split_once("could not find file '")?.1.split_once("' referenced by AST file")?.0;
        let (library, relative) = (self.comgr.file()?, Path::new(wanted).strip_prefix("/").ok()?);
        let found = library.ancestors().map(|root| root.join(relative)).find(|path| path.is_file())?;
        Some((wanted.to_owned(), std::path::absolute(found).ok()?))
    }
}
