//! Assembly to an object. Each program must obey every rule that needs no run.

use super::*;
use crate::abi::MAX_TABLE_BYTES;
use crate::abi::shader::{Linkage, MASK_KEYS};
use crate::error::{FileId, Loc, Result};
use crate::ir::ShaderStage;
use crate::isa::r600::{Program, check};
use crate::spec::unknown;
use crate::syntax::Scanner;
use crate::tables::find_chip;

const DIRECTIVES: [&str; 5] = [".chip", ".table", ".kernel", ".vertex", ".fragment"];

impl Object {
    /// `chip` overrides the one that the text names.
    pub fn assemble(text: &str, file: FileId, chip: Option<&'static Chip>) -> Result<Object> {
        let mut s = Scanner::new(text, file, b';');
        let mut loc = s.loc();
        let named = match s.eat_word(".chip") {
            true => Some(find_chip(s.peek_word()).map_err(|reason| s.loc().error(reason))?).inspect(|_| _ = s.word()),
            false => None,
        };
        let chip = match chip.or(named) {
            Some(chip) if !chip.is_gcn() => chip,
            None if s.peek_word() != ".amdgcn_target" => return loc.fail("start with '.chip NAME', or pass --mcpu"),
            _ => return loc.fail("assembly for GCN names its chip with '.amdgcn_target'"),
        };
        let mut object = Object::new(chip, Vec::new());
        while !s.at_end() {
            loc = s.loc();
            match s.word() {
                ".table" if object.kernels.is_empty() => object.table_row(&mut s)?,
                ".kernel" => object.program(&mut s, None, loc)?,
                ".vertex" => object.program(&mut s, Some(ShaderStage::Vertex), loc)?,
                ".fragment" => object.program(&mut s, Some(ShaderStage::Fragment), loc)?,
                ".chip" | ".table" => return loc.fail("the chip comes first, then the tables, then the programs"),
                "" => return Err(s.expected("a directive")),
                other => return loc.fail(unknown("directive", other, DIRECTIVES)),
            }
        }
        if object.kernels.is_empty() { loc.fail("there is no program to assemble") } else { Ok(object) }
    }

    fn table_row(&mut self, s: &mut Scanner) -> Result<()> {
        let (loc, offset) = (s.loc(), s.number_below(MAX_TABLE_BYTES.into())? as usize);
        if offset < self.text.len() {
            return loc.fail(format!("the rows before this one reach byte {}", self.text.len()));
        }
        s.expect(b':')?;
        self.text.resize(offset, 0);
        while s.on_same_line() {
            self.text.extend(s.number_below(1 << 32)?.to_le_bytes());
        }
        Ok(())
    }

    fn program(&mut self, s: &mut Scanner, stage: Option<ShaderStage>, loc: Loc) -> Result<()> {
        let (name, chip) = (s.bare_name()?.into_owned(), self.chip);
        if name.contains('\0') || self.kernels.iter().any(|kernel| kernel.name == name) {
            return loc.fail("each program needs a name of its own, with no zero byte");
        }
        let resources = settings(s, stage)?;
        if Resources::from_config(&resources.config(chip), chip) != [resources] {
            return loc.fail(format!("the registers of {} cannot hold these settings", chip.name));
        }
        let (program, locs) = Program::parse(s, chip, &resources)?;
        if let Some(violation) = check(&program, resources, chip).first() {
            return locs[violation.number].fail(format!("[{}] {}", violation.rule, violation.reason));
        }
        // Whatever has no bits in its instruction is lost on the way through the bytes.
        let (written, code) = (program.lines(chip), program.encode(chip));
        let encoded = Program::decode(&code, chip).map_err(|reason| loc.error(reason))?.lines(chip);
        if let Some(index) = written.iter().zip(&encoded).position(|(a, b)| a != b) {
            let nearest = encoded[index].0.trim_matches([' ', '{', '}']);
            return locs[index].fail(format!("{} cannot encode this; it would become `{nearest}`", chip.name));
        }
        self.add(name, &code, resources);
        Ok(())
    }
}

fn settings(s: &mut Scanner, stage: Option<ShaderStage>) -> Result<Resources> {
    let (mut resources, mut masks) = (Resources::default(), MASK_KEYS.map(|_| 0));
    let mask_names = if stage.is_some() { &MASK_KEYS.map(|key| key.name())[..] } else { &[] };
    while s.on_same_line() {
        let (loc, key) = (s.loc(), s.word());
        let mut value = |bound: u64| s.expect(b'=').and_then(|()| s.number_below(bound));
        match key {
            "registers" => resources.registers = value(256)?,
            "stack" => resources.stack_size = value(256)?,
            "lds_dwords" => resources.lds_dwords = value(1 << 32)?,
            "scratch_dwords" => resources.scratch_dwords = value(1 << 32)?,
            "dx10_clamp" => resources.dx10_clamp = true,
            "kills" => resources.kills = true,
            "uniform_registers" => resources.uniform_registers = true,
            "double_denormals" => resources.double_denormals = true,
            _ if let Some(index) = mask_names.iter().position(|name| *name == key) => masks[index] = value(1 << 32)?,
            _ => {
                let own = [
                    "registers",
                    "stack",
                    "lds_dwords",
                    "scratch_dwords",
                    "dx10_clamp",
                    "kills",
                    "uniform_registers",
                    "double_denormals",
                ];
                return loc.fail(unknown("setting", key, own.iter().chain(mask_names).copied()));
            }
        }
    }
    Ok(Resources { linkage: stage.map(|stage| Linkage::from_masks(stage, masks)), ..resources })
}
