//! `amdopt as` and `amdopt dis`.

use super::{message, output, read_object};
use crate::error::{Error, FileId, Loc, Result};
use crate::import::{Source, read_bytes};
use crate::isa::r600::{Program, check_clauses};
use crate::object::r600::{Kernel, Object};
use crate::object::{Binary, hsa};
use crate::spec::Chip;
use crate::tables::find_chip;
use std::path::Path;
use std::process::ExitCode;

fn assembled(source: &Source, given: Option<&'static Chip>) -> Result<Binary> {
    let file = FileId::new(&source.path);
    let chip = match (given, hsa::target_of(&source.text, file)?) {
        (Some(given), Some(named)) if given.name != named.name => {
            return Loc::of_file(&source.path).fail(format!("this is for {}, not for {}", named.name, given.name));
        }
        (Some(given), Some(named)) => given.completed_by(named),
        (Some(chip), _) | (_, Some(chip)) if chip.is_gcn() => chip,
        _ => return Object::assemble(&source.text, file, given).map(Binary::TeraScale),
    };
    let (object, warnings) = hsa::assemble(&source.text, file, chip)?;
    warnings.iter().for_each(|warning| output::note(&message::warning(warning)));
    Ok(Binary::Gcn(object))
}

pub fn assemble(input: &Path, output: &Path, chip: Option<&str>) -> Result<ExitCode> {
    output::check_distinct([input], [output])?;
    let (chip, source) = (chip.map(find_chip).transpose().map_err(Error::new)?, Source::read(input)?);
    match assembled(&source, chip) {
        Ok(binary) => output::write(Some(output), &binary.to_relocatable().map_err(Error::new)?)?,
        Err(error) => {
            output::note(&message::error(&error, &source.text));
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub fn disassemble(
    input: &Path,
    output: Option<&Path>,
    shows_encoding: bool,
    reencode: bool,
    raw: Option<&str>,
) -> Result<ExitCode> {
    output::check_distinct([input], output)?;
    let (loc, object) = raw.map_or_else(|| read_object(input), |chip| read_raw(input, chip))?;
    let text = object.disassemble(shows_encoding).map_err(|reason| loc.error(reason))?;
    // GCN's decoder accepts only what encodes back to the same bytes.
    if let (Binary::TeraScale(object), true) = (&object, reencode) {
        for kernel in &object.kernels {
            let original = &object.text[kernel.code.clone()];
            let mut again =
                Program::decode(original, object.chip).map_err(|reason| loc.error(reason))?.encode(object.chip);
            again.resize(again.len().max(original.len()), 0);
            if let Some(offset) = again.iter().zip(original).position(|(a, b)| a != b) {
                return loc.fail(format!("'{}' encodes back differently at byte {offset}", kernel.name));
            }
        }
    }
    output::write(output, text.as_bytes()).map(|()| ExitCode::SUCCESS)
}

fn read_raw(input: &Path, chip: &str) -> Result<(Loc, Binary)> {
    let (chip, (name, text)) = (find_chip(chip).map_err(Error::new)?, read_bytes(input)?);
    let loc = Loc::of_file(&name);
    if chip.is_gcn() {
        return loc.fail("--raw reads code for TeraScale");
    }
    let program = Program::decode(&text, chip).map_err(|reason| loc.error(reason))?;
    check_clauses(&program, chip).iter().for_each(|violation| output::note(&format!("{loc}: warning: {violation}")));
    let kernels = vec![Kernel { name: "raw".to_owned(), code: 0..text.len(), resources: Default::default() }];
    Ok((loc, Binary::TeraScale(Object { kernels, ..Object::new(chip, text) })))
}
