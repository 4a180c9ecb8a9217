//! The files that TeraScale's two loaders take: Clover's binary, and the Wii U's shaders.

use super::compiler::Compiler;
use super::link::{Unfed, link};
use crate::abi::shader::{UniformMode, fits_uniform_registers};
use crate::error::{Error, Result};
use crate::ir::{Module, ShaderStage};
use crate::object::Binary;
use crate::object::r600::{Kernel, clover, gsh};
use crate::r600::Driver;
use crate::tables::feature;

/// Takes one module through its passes, with the settings that the loader needs.
type Compile<'c, 'a> = &'c mut dyn FnMut(&Compiler, &mut Module<'a>) -> Result<Binary>;

impl Compiler {
    pub fn clover_binary<'a>(&self, module: &mut Module<'a>, compile: Compile<'_, 'a>) -> Result<(Binary, Vec<u8>)> {
        let chip = self.chip_for(module)?;
        if chip.is_gcn() {
            return Err(Error::new(format!(
                "Clover's binary is for TeraScale; a runtime for {} loads an hsaco",
                chip.name
            )));
        }
        let symbols = clover::symbols(module);
        let compiler = Compiler { driver: Driver { is_clover: true, ..self.driver }, ..self.clone() };
        let Binary::TeraScale(mut object) = compile(&compiler, module)? else { unreachable!("the chip is TeraScale") };
        if let Some(f) = module.functions.iter().find(|f| !f.attrs.has(crate::ir::Key::CloverScratch)) {
            return f.loc.fail("Clover must be told a kernel's parameters, and 'r600-abi' has taken these away");
        }
        let is_too_large = |(_, kernel): &(_, &Kernel)| kernel.resources.lds_dwords > chip.lds_dwords;
        if let Some((f, _)) = module.functions.iter().zip(&object.kernels).find(is_too_large) {
            return f.loc.fail(format!(
                "Clover gives a kernel at most {} bytes of local memory on {}",
                4 * chip.lds_dwords,
                chip.name
            ));
        }
        object.is_for_clover = true;
        let bytes =
            clover::Container::new(&object, symbols).and_then(|container| container.to_bytes()).map_err(Error::new)?;
        Ok((Binary::TeraScale(object), bytes))
    }

    /// Uniforms go in registers if those of both stages fit there, unless a mode is given.
    pub fn gsh_file<'a>(&self, stages: &mut [Module<'a>], compile: Compile<'_, 'a>) -> Result<(Binary, Vec<u8>)> {
        for module in &*stages {
            if !self.chip_for(module)?.has(feature::GX2) {
                return Err(Error::new("a .gsh file is for the Wii U: pass --mcpu=latte"));
            }
        }
        stages.sort_by_key(|module| module.shader_stage() != Some(ShaderStage::Vertex));
        let unfed = match (Vec::from_iter(stages.iter().map(Module::shader_stage)).as_slice(), &mut *stages) {
            ([Some(ShaderStage::Vertex), Some(ShaderStage::Fragment)], [vertex, fragment]) => link(vertex, fragment)?,
            ([Some(_)], _) => Unfed::default(),
            _ => return Err(Error::new("a .gsh file takes a vertex shader, a fragment shader, or one of each")),
        };
        let usual =
            if stages.iter().all(fits_uniform_registers) { UniformMode::Registers } else { UniformMode::Blocks };
        let driver = Driver { uniform_mode: self.driver.uniform_mode.or(Some(usual)), ..self.driver };
        let (compiler, mut objects) = (Compiler { driver, ..self.clone() }, Vec::new());
        for module in &mut *stages {
            objects.push(compile(&compiler, module)?);
            unfed.check(module)?;
            if let Some(table) = module.globals.first() {
                return table.loc.fail("GX2 binds no constant tables");
            }
        }
        let Some(Binary::TeraScale(object)) = objects.into_iter().reduce(Binary::joined) else {
            unreachable!("latte is TeraScale")
        };
        let bytes = gsh::write(&object, &Vec::from_iter(stages.iter().map(|module| &module.interface[..])))?;
        Ok((Binary::TeraScale(object), bytes))
    }
}
