//! A shader's inputs and outputs: their places, and the wrapper that moves them.

use super::declarations::{Declarations, Global};
use super::function::{Body, Instances};
use super::malformed;
use super::types::*;
use crate::abi::shader::*;
use crate::error::Result;
use crate::ir::*;
use crate::tables::{amdil, generic};
use bumpalo::Bump;
use rspirv::spirv::{BuiltIn, Capability, ExecutionMode, StorageClass, Word};
use std::collections::BTreeMap;

/// OpenGL clamps these before it interpolates them.
const CLAMPED: [&str; 4] = ["gl_FrontColor", "gl_BackColor", "gl_FrontSecondaryColor", "gl_BackSecondaryColor"];

impl Declarations<'_> {
    /// The first after those of the inputs.
    fn spare_location(&self) -> u32 {
        let end = |global: &Global| Some(self.decorations(global.id).location? + global.ty.locations());
        self.globals.iter().filter(|global| global.class == StorageClass::Input).filter_map(end).max().unwrap_or(0)
    }
}

/// Where one scalar comes from, or goes to.
#[derive(Clone, Copy)]
enum Seat {
    Builtin(BuiltIn, u32),
    User { location: u32, channel: u32, mode: u32, is_clamped: bool },
}

/// Lists the seats of a variable's scalars, in order.
struct Seater<'s, 'a> {
    arena: &'a Bump,
    usage: Usage,
    location: u32,
    /// The source has given the variable its location.
    is_fixed: bool,
    seats: Vec<Seat>,
    variables: &'s mut Vec<Variable<'a>>,
}

impl Seater<'_, '_> {
    fn seat(&mut self, name: &str, whole: &DataType, decorations: &Decorations) {
        self.location = decorations.location.unwrap_or(self.location);
        if let Some(builtin) = decorations.builtin {
            return self.seats.extend((0..whole.scalars).map(|index| Seat::Builtin(builtin, index)));
        }
        let Some((ty @ GlslType::Numbers { rows, .. }, array)) = whole.as_variable() else {
            for (index, (part, ..)) in
                (0..whole.len()).filter(|_| whole.scalars > 0).filter_map(|index| Some((index, whole.part(index)?)))
            {
                let own = if let Shape::Struct { members, .. } = &whole.shape {
                    members[index as usize].decorations.clone()
                } else {
                    Decorations::default()
                };
                self.seat(
                    &whole.part_name(name, index),
                    part,
                    &Decorations { mode: own.mode | decorations.mode, ..own },
                );
            }
            return;
        };
        let mut attrs = vec![(Key::Location, self.location)];
        attrs.extend(array.map(|(count, _)| (Key::Count, count)));
        attrs.extend(self.is_fixed.then_some((Key::FixedLocation, 1)));
        self.variables.push(Variable::new(self.arena, self.usage, name, ty, &attrs, Default::default()));
        let (mode, is_clamped) = (
            if decorations.mode == mode::SPRITE { mode::SPRITE } else { decorations.mode.min(mode::FLAT) },
            CLAMPED.contains(&name),
        );
        let seat = |index: u32| Seat::User {
            location: self.location + index / rows,
            channel: decorations.component + index % rows,
            mode,
            is_clamped,
        };
        self.seats.extend((0..whole.scalars).map(seat));
        self.location += whole.scalars / rows;
    }
}

impl<'s, 'a> Body<'s, 'a> {
    pub fn wrapper(
        arena: &'a Bump,
        declarations: &'s Declarations<'s>,
        instances: &'s mut Instances,
        (name, stage): (&'a str, ShaderStage),
        entry: Word,
    ) -> Result<(Function<'a>, Vec<Variable<'a>>)> {
        let mut f = Function::new(arena, name, declarations.loc, 0);
        f.kind = FunctionKind::Shader(stage);
        if declarations.has_mode(ExecutionMode::OriginUpperLeft) {
            f.set_attr(Key::OriginUpperLeft, 1);
        }
        let (mut body, mut variables, mut outputs) = (Body::new(f, declarations, instances), Vec::new(), Vec::new());
        for global in declarations.globals.iter().filter(|global| !global.is_uniform()) {
            let address = body.variable(global.id, global.ty.clone(), global.initializer)?;
            body.globals.push(address);
            let usage = match global.class {
                StorageClass::Input => Usage::Input,
                StorageClass::Output => Usage::Output,
                _ => continue,
            };
            let mut decorations = declarations.decorations(global.id);
            if decorations.builtin == Some(BuiltIn::PointCoord) {
                let (name, location) = ("gl_PointCoord".to_owned(), Some(declarations.spare_location()));
                decorations = Decorations { name, location, mode: mode::SPRITE, ..Decorations::default() };
            }
            // The two stages match a block by its own name, and a structure by its variable's.
            let name = match &global.ty.shape {
                Shape::Struct { block: Some(name), .. } => name,
                _ => &decorations.name,
            };
            // Other SPIR-V is for Vulkan, which goes by locations alone, if its origin says so.
            let is_fixed = match declarations.reading.glsl {
                Some(origin) => origin.located.contains(name),
                None => usage == Usage::Output || declarations.has_mode(ExecutionMode::OriginUpperLeft),
            };
            let is_fixed = is_fixed && (usage == Usage::Output) == (stage == ShaderStage::Vertex);
            let mut seater =
                Seater { arena, usage, location: 0, is_fixed, seats: Vec::new(), variables: &mut variables };
            seater.seat(name, &global.ty, &decorations);
            if usage == Usage::Output {
                outputs.push((address, &global.ty, seater.seats));
                continue;
            }
            let values = seater
                .seats
                .into_iter()
                .zip(global.ty.scalar_types())
                .map(|(seat, ty)| body.input(seat, ty))
                .collect::<Result<Vec<_>>>()?;
            body.store_private(address, &global.ty, &values);
        }
        body.call(entry, &[], &[])?;
        let mut exports = BTreeMap::new();
        for (address, ty, seats) in outputs {
            let values = body.load_private(address, ty);
            seats.into_iter().zip(values).try_for_each(|(seat, value)| {
                let value = body.as_stored(value);
                body.output(seat, value, &mut exports)
            })?;
        }
        let nothing = body.b().poison(Type::F32);
        for ((code, index), channels) in exports {
            let index = code.row().operands[0].immediate.then(|| body.f.int32(index));
            let operands = Vec::from_iter(index.into_iter().chain(channels.map(|channel| channel.unwrap_or(nothing))));
            body.b().op(code, &operands[..code.row().operands.len()], &[]);
        }
        body.b().op(generic::RETURN, &[], &[]);
        variables.iter_mut().for_each(|variable| variable.loc = declarations.loc);
        Ok((body.f, variables))
    }

    fn input(&mut self, seat: Seat, ty: Type) -> Result<Value> {
        let (code, immediates, given) = match (seat, self.declarations.stage) {
            (Seat::User { location, channel, .. }, Some(ShaderStage::Vertex)) => {
                (generic::ATTRIBUTE, vec![location, channel], Type::F32)
            }
            (Seat::User { location, channel, mode, .. }, _) => {
                (generic::VARYING, vec![location, channel, mode], Type::F32)
            }
            (Seat::Builtin(BuiltIn::ClipDistance, index), _) => {
                (generic::VARYING, vec![CLIP_LOCATION + index / 4, index % 4, 0], Type::F32)
            }
            (Seat::Builtin(BuiltIn::FragCoord, channel), _) => (generic::FRAG_COORD, vec![channel], Type::F32),
            (Seat::Builtin(BuiltIn::FrontFacing, _), _) => (generic::FRONT_FACING, vec![], Type::I1),
            (Seat::Builtin(BuiltIn::VertexId | BuiltIn::VertexIndex, _), _) => (generic::VERTEX_ID, vec![], Type::I32),
            (Seat::Builtin(BuiltIn::InstanceId, _), _) => (generic::INSTANCE_ID, vec![], Type::I32),
            (Seat::Builtin(builtin, _), _) if let Some(layout) = self.declarations.draw_parameters.get(&builtin) => {
                (generic::UNIFORM, vec![layout.buffer, layout.offset], Type::F32)
            }
            (Seat::Builtin(builtin, _), _) => {
                return self.loc.fail(format!("the built-in input {builtin:?} is not supported"));
            }
        };
        let operands = Vec::from_iter(immediates.into_iter().map(|immediate| self.f.int32(immediate)));
        let mut value = self.b().value(code, &operands, given);
        if matches!(seat, Seat::Builtin(BuiltIn::FragCoord, 0..2))
            && self.declarations.has_mode(ExecutionMode::PixelCenterInteger)
        {
            value = self.b().value(generic::FLOOR, &[value], Type::F32);
        }
        if let Seat::Builtin(BuiltIn::InstanceIndex, _) = seat {
            let (base, own) =
                (self.b().bitcast(value, Type::I32), self.b().value(generic::INSTANCE_ID, &[], Type::I32));
            value = self.b().binary(generic::ADD, base, own);
        }
        Ok(self.b().bitcast(value, ty))
    }

    fn output(
        &mut self,
        seat: Seat,
        mut value: Value,
        exports: &mut BTreeMap<(crate::spec::OpCode, u32), [Option<Value>; 4]>,
    ) -> Result<()> {
        let (code, index, channel) = match (seat, self.declarations.stage) {
            (Seat::User { location, channel, .. }, Some(ShaderStage::Fragment)) => {
                (generic::EXPORT_COLOR, location, channel)
            }
            (Seat::User { location, channel, is_clamped, .. }, _) => {
                value = if is_clamped { self.b().value(amdil::CLAMP, &[value], Type::F32) } else { value };
                (generic::EXPORT_PARAMETER, location, channel)
            }
            (Seat::Builtin(BuiltIn::Position, channel), _) => (generic::EXPORT_POSITION, 0, channel),
            (Seat::Builtin(BuiltIn::PointSize, _), _) => (generic::EXPORT_POINT_SIZE, 0, 0),
            (Seat::Builtin(BuiltIn::ClipDistance, index), _) => {
                if self.declarations.has_capability(Capability::ClipDistance) {
                    let (location, channel) = (CLIP_LOCATION + index / 4, index % 4);
                    self.output(Seat::User { location, channel, mode: 0, is_clamped: false }, value, exports)?;
                }
                (generic::EXPORT_CLIP, index / 4, index % 4)
            }
            (Seat::Builtin(BuiltIn::FragDepth, _), _) => (generic::EXPORT_DEPTH, 0, 0),
            // glslang declares it beside the position, used or not.
            (Seat::Builtin(BuiltIn::CullDistance, _), _)
                if !self.declarations.has_capability(Capability::CullDistance) =>
            {
                return Ok(());
            }
            (Seat::Builtin(builtin, _), _) => {
                return self.loc.fail(format!("the built-in output {builtin:?} is not supported"));
            }
        };
        let channels = exports.entry((code, index)).or_default();
        match channels.get_mut(channel as usize).ok_or_else(|| malformed(self.loc))?.replace(value) {
            Some(_) => self.loc.fail(format!("two outputs have location {index}")),
            None => Ok(()),
        }
    }
}
