//! Which inputs are compiled together, and where each result goes.

use super::options::{CompileOptions, FileType};
use crate::cli::output;
use crate::error::{Error, Result};
use crate::import::{Language, Source};
use crate::ir::ShaderStage;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub struct Task<'o> {
    pub input: &'o Path,
    /// The other stage of a shader.
    pub partner: Option<&'o Path>,
    pub output: Option<PathBuf>,
}

/// The stage of a file of GLSL, and the name that it shares with the other stage.
fn stage_of(path: &Path) -> Option<(ShaderStage, PathBuf)> {
    let Language::Glsl(Some(stage)) = Source::new(path.display().to_string(), "").language() else { return None };
    let has_two = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("glsl"));
    Some((stage, if has_two { path.with_extension("").with_extension("") } else { path.with_extension("") }))
}

pub fn tasks(options: &CompileOptions, prints_ir: bool) -> Result<Vec<Task<'_>>> {
    let (is_gsh, given) = (options.filetype == Some(FileType::Gsh), options.link_with.as_deref());
    let Some(folder) = &options.out_dir else {
        let (input, partner) = match &options.inputs[..] {
            [input] => (input, given),
            [input, partner] if is_gsh && given.is_none() => (input, Some(partner.as_path())),
            _ => return Err(Error::new("several inputs need --out-dir")),
        };
        return Ok(vec![Task { input, partner, output: options.output.clone() }]);
    };
    let extension = match options.filetype {
        Some(FileType::Obj) => "o",
        Some(FileType::Hsaco) => "hsaco",
        Some(FileType::Clover) => "bin",
        Some(FileType::Gsh) => "gsh",
        None if prints_ir => "mlir",
        _ => "s",
    };
    let stages =
        HashMap::<_, _>::from_iter(options.inputs.iter().filter_map(|input| Some((stage_of(input)?, input.as_path()))));
    let (mut tasks, mut taken) = (Vec::new(), HashMap::new());
    for input in &options.inputs {
        let stage = stage_of(input);
        let twin = |wanted: ShaderStage| {
            stage.clone().filter(|(own, _)| *own != wanted).and_then(|(_, name)| stages.get(&(wanted, name)).copied())
        };
        if is_gsh && given.is_none() && twin(ShaderStage::Fragment).is_some() {
            continue;
        }
        let stem = match &stage {
            Some((_, name)) if is_gsh => name.file_name(),
            // Two stages of one program differ in their extensions alone.
            Some(_) => input.file_name(),
            None => input.file_stem(),
        };
        let path = folder.join(stem.unwrap_or_default()).with_added_extension(extension);
        if let Some(other) = taken.insert(path.clone(), input) {
            return Err(Error::new(format!(
                "{} and {} would both go to {}",
                other.display(),
                input.display(),
                path.display()
            )));
        }
        // A vertex shader keeps all its outputs, since other fragment shaders may use it too.
        tasks.push(Task { input, partner: given.or(twin(ShaderStage::Vertex)), output: Some(path) });
    }
    output::make_folder(folder).map(|()| tasks)
}
