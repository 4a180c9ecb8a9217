//! A compiled module: its bytes, the facts about its kernels, and their launch on the simulator.

use super::{Diagnostic, Error, guarded};
use crate::abi::{Shape, argument_offsets, parameter_shapes};
use crate::ir::Module;
use crate::object::{Binary, Facts, reflect};
use crate::pipeline::warnings;
use crate::sim::{self, Conditions, Launch};
use crate::spec::unknown;
use std::collections::HashMap;
use std::fmt;

/// A kernel, or the shader, of an [`Object`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// That of its symbol.
    pub name: String,
    /// Those that the source declares, in order.
    pub parameters: Vec<Parameter>,
    /// What it takes to run.
    pub facts: Facts,
}

/// Where a driver puts one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// In bytes, from the start of the argument buffer.
    pub offset: u32,
    /// In bytes.
    pub size: u32,
}

/// One argument of a launch. Bytes are little-endian.
#[derive(Debug)]
#[non_exhaustive]
pub enum Argument<'a> {
    /// Global or constant memory. It gets what the kernel has written, if the launch succeeds.
    Buffer(&'a mut [u8]),
    /// A null pointer.
    Null,
    /// This many bytes of local memory.
    Local(u32),
    /// A scalar, a vector or a struct.
    Value(&'a [u8]),
}

type Shapes = HashMap<String, Vec<Shape>>;

/// A compiled module.
#[derive(Clone)]
pub struct Object {
    binary: Binary,
    elf: Vec<u8>,
    hsaco: Option<Vec<u8>>,
    pub(super) clover: Option<Vec<u8>>,
    pub(super) gsh: Option<Vec<u8>>,
    kernels: Vec<Kernel>,
    shapes: Shapes,
    reflection: Option<String>,
    warnings: Vec<Diagnostic>,
}

/// Each kernel's parameters, which lowering does away with.
pub fn shapes(module: &Module) -> Shapes {
    module.functions.iter().filter(|f| f.is_entry_point()).map(|f| (f.name.to_owned(), parameter_shapes(f))).collect()
}

fn parameters(binary: &Binary, kernel: usize, shapes: &[Shape]) -> Vec<Parameter> {
    match binary {
        Binary::TeraScale(_) => {
            let offsets = argument_offsets(shapes.iter().copied()).0;
            offsets.into_iter().zip(shapes).map(|(offset, &(size, _))| Parameter { offset, size }).collect()
        }
        Binary::Gcn(object) => {
            let own = object.kernels[kernel].metadata.args.iter().filter(|argument| !argument.is_hidden());
            own.map(|argument| Parameter { offset: argument.offset, size: argument.size }).collect()
        }
    }
}

fn kernels(binary: &Binary, shapes: &Shapes) -> Result<Vec<Kernel>, String> {
    let kernel = |(index, (name, facts)): (usize, (String, Facts))| Kernel {
        parameters: parameters(binary, index, shapes.get(&name).map_or(&[], Vec::as_slice)),
        name,
        facts,
    };
    Ok(binary.facts()?.into_iter().enumerate().map(kernel).collect())
}

impl Object {
    pub(super) fn new(modules: &[Module], binary: Binary, shapes: Shapes) -> Result<Object, String> {
        Ok(Object {
            elf: binary.to_relocatable()?,
            hsaco: binary.chip().is_gcn().then(|| binary.to_linked()).transpose()?,
            kernels: kernels(&binary, &shapes)?,
            reflection: reflect(modules, &binary),
            clover: None,
            gsh: None,
            warnings: modules
                .iter()
                .flat_map(|module| warnings(module, &binary))
                .map(|each| Diagnostic::new(each.loc, &each.message))
                .collect(),
            shapes,
            binary,
        })
    }

    /// Reads an object that any compiler has made: for GCN a relocatable or a linked one, of version 4 to 6.
    ///
    /// [`elf`](Self::elf) is then the file as it is given. An object for TeraScale does not list its parameters.
    pub fn load(file: &[u8]) -> Result<Object, Error> {
        let load = || {
            let (binary, shapes) = (Binary::read(file)?, Shapes::new());
            let is_linked = matches!(&binary, Binary::Gcn(object) if object.is_linked);
            let hsaco = if is_linked { Some(file.to_vec()) } else { binary.to_linked().ok() };
            let (kernels, elf) = (kernels(&binary, &shapes)?, file.to_vec());
            Ok(Object {
                binary,
                elf,
                hsaco,
                clover: None,
                gsh: None,
                kernels,
                shapes,
                reflection: None,
                warnings: Vec::new(),
            })
        };
        guarded(Error::Input, || load().map_err(|reason: String| crate::error::Error::new(reason)))
    }

    /// The file of `--filetype=obj`.
    pub fn elf(&self) -> &[u8] {
        &self.elf
    }

    /// The file of `--filetype=hsaco`, which a runtime for GCN loads. TeraScale has none.
    pub fn hsaco(&self) -> Option<&[u8]> {
        self.hsaco.as_deref()
    }

    /// The file of `--filetype=clover`, if [`compile_for_clover`](super::Compiler::compile_for_clover) has made the object.
    pub fn clover(&self) -> Option<&[u8]> {
        self.clover.as_deref()
    }

    /// The file of `--filetype=gsh`, if [`compile_for_gx2`](super::Compiler::compile_for_gx2) has made the object.
    pub fn gsh(&self) -> Option<&[u8]> {
        self.gsh.as_deref()
    }

    /// The text of `--filetype=asm`.
    pub fn assembly(&self) -> Result<String, Error> {
        self.binary.disassemble(false).map_err(Error::Fault)
    }

    /// In the order of the source.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// For a shader, the JSON of `--reflect`.
    pub fn reflection(&self) -> Option<&str> {
        self.reflection.as_deref()
    }

    /// What has compiled, and may still not run.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Runs a kernel on the strict simulator. The sizes count work-items, along one to three axes.
    pub fn launch(
        &self,
        kernel: &str,
        global_size: &[u32],
        local_size: &[u32],
        arguments: &mut [Argument],
    ) -> Result<(), Error> {
        let names = self.kernels.iter().map(|kernel| kernel.name.as_str());
        if names.clone().all(|name| name != kernel) {
            return Err(Error::Launch(unknown("kernel", kernel, names)));
        }
        if matches!(&self.binary, Binary::TeraScale(object) if object.kernels.iter().any(|own| own.resources.linkage.is_some()))
        {
            return Err(Error::Launch("a shader is drawn with, not launched".to_owned()));
        }
        if !(1..=3).contains(&global_size.len()) || local_size.len() != global_size.len() {
            return Err(Error::Launch("both sizes need the same one, two or three axes".to_owned()));
        }
        let padded = |size: &[u32]| [0, 1, 2].map(|axis| size.get(axis).copied().unwrap_or(1));
        let mut launch = Launch {
            dimensions: global_size.len() as u32,
            global_size: padded(global_size),
            local_size: padded(local_size),
            global_offset: [0; 3],
            arguments: arguments.iter().map(Argument::copied).collect(),
            shapes: self.shapes.get(kernel).cloned(),
        };
        let simulate = || Ok(sim::simulate(&self.binary, kernel, &mut launch, Conditions::STRICT));
        guarded(Error::Input, simulate)?.map_err(Error::Launch)?;
        for pair in arguments.iter_mut().zip(&launch.arguments) {
            if let (Argument::Buffer(bytes), sim::Argument::Buffer(written)) = pair {
                bytes.copy_from_slice(written);
            }
        }
        Ok(())
    }
}

impl Argument<'_> {
    fn copied(&self) -> sim::Argument {
        match self {
            Argument::Buffer(bytes) => sim::Argument::Buffer(bytes.to_vec()),
            Argument::Null => sim::Argument::Null,
            Argument::Local(size) => sim::Argument::Local(*size),
            Argument::Value(bytes) => sim::Argument::Value(bytes.to_vec()),
        }
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let chip = self.binary.chip().name;
        f.debug_struct("Object").field("chip", &chip).field("kernels", &self.kernels).finish_non_exhaustive()
    }
}
