//! Turns a shader's inputs into registers and interpolations, and gathers its exports at its end.

use crate::abi::shader::{Linkage, *};
use crate::error::Result;
use crate::ir::ShaderStage::{Fragment, Vertex};
use crate::ir::*;
use crate::spec::{Chip, OpCode, Space};
use crate::tables::{amdil, feature, generic};
use crate::transform::dce;

const EXPORTS: [OpCode; 6] = [
    generic::EXPORT_COLOR,
    generic::EXPORT_DEPTH,
    generic::EXPORT_POSITION,
    generic::EXPORT_POINT_SIZE,
    generic::EXPORT_CLIP,
    generic::EXPORT_PARAMETER,
];

pub(super) fn use_uniform_registers(module: &mut Module, chip: &Chip) -> Result<()> {
    let fits = fits_uniform_registers(module);
    for f in &mut module.functions {
        if f.shader_stage().is_none() || !chip.has(feature::DX10_ONLY) {
            return f.loc.fail("only a shader before Evergreen can have its uniforms in registers");
        }
        if !fits {
            return f.loc.fail(format!(
                "the constant registers hold no block, and at most {UNIFORM_REGISTERS} vectors of loose uniforms"
            ));
        }
        f.set_attr(Key::UniformRegisters, 1);
    }
    Ok(())
}

/// Fails on a kind of texture that the chip lacks.
pub(super) fn check_interface(interface: &[Variable], chip: &Chip) -> Result<()> {
    let is_cube_array = |variable: &&Variable| matches!(variable.ty, GlslType::Sampler(_, target) | GlslType::Texture(_, target) if target.starts_with("CubeArray"));
    match interface.iter().find(is_cube_array).filter(|_| chip.has(feature::DX10_ONLY)) {
        Some(cubes) => {
            cubes.loc.fail(format!("'{}' is an array of cubes, which only Evergreen and later have", cubes.name))
        }
        None => Ok(()),
    }
}

/// Fails on an op that this kind of program, or this chip, has no instruction for.
pub(super) fn check_ops(f: &Function, chip: &Chip) -> Result<()> {
    for op in f.all_ops().into_iter().map(|op| &f.ops[op]) {
        let (code, space) = (op.code.row().canonical, f.space_of(op));
        let needed = match code {
            generic::ATTRIBUTE | generic::VERTEX_ID | generic::INSTANCE_ID => Some(Some(Vertex)),
            generic::VARYING | generic::FRAG_COORD | generic::FRONT_FACING => Some(Some(Fragment)),
            generic::EXPORT_COLOR | generic::EXPORT_DEPTH | generic::DDX | generic::DDY => Some(Some(Fragment)),
            generic::KIL | generic::KILP | generic::DISCARD_IF if f.shader_stage().is_some() => Some(Some(Fragment)),
            _ if EXPORTS.contains(&code) => Some(Some(Vertex)),
            generic::LOCAL_ID | generic::GROUP_ID | generic::BARRIER | generic::IMPLICIT_ARGUMENTS => Some(None),
            generic::LOCAL_SIZE | generic::GLOBAL_SIZE | generic::NUM_GROUPS => Some(None),
            _ => matches!(space, Some(Space::Global | Space::Local)).then_some(None),
        };
        if let Some(stage) = needed.filter(|&stage| stage != f.shader_stage()) {
            let kind = stage.map_or("kernel".to_owned(), |stage| format!("{} shader", stage.name()));
            return op.loc.fail(format!("'{}' belongs in a {kind}", op.name()));
        }
        let lacking = match space {
            _ if !chip.has(feature::DX10_ONLY) => continue,
            Some(Space::Global) if op.code.row().is(crate::spec::Trait::Writes) => "store to global memory",
            Some(Space::Local) => "reach local memory",
            _ if code == generic::GATHER => "gather texels",
            _ if code == generic::BARRIER => "wait at a barrier",
            _ => continue,
        };
        return op.loc.fail(format!("{} has no such instruction: only Evergreen and later can {lacking}", chip.name));
    }
    Ok(())
}

/// A shader that has been through this has outputs, and is left alone.
pub(super) fn lower_interface(f: &mut Function, chip: &Chip) -> Result<()> {
    let Some(mut linkage) = Linkage::of(f).filter(|linkage| linkage.outputs == 0) else { return Ok(()) };
    let exports = take_exports(f)?;
    let (entry, mut renamed) = (f.entry(), Substitution::default());
    let mut b = Builder::new(f, entry);
    let end = b.f.terminator(entry);
    b.f.blocks[entry].ops.pop();
    append_exports(&mut b, exports, &mut linkage, chip);
    b.append(end);
    dce(f);
    f.all_ops().into_iter().try_for_each(|op| note_input(f, &f.ops[op], &mut linkage))?;
    for block in f.all_blocks() {
        let mut b = Builder::new(f, block);
        for id in b.refill(block) {
            let op = b.f.ops[id];
            b.loc = op.loc;
            match read_input(&mut b, &op, &linkage, chip) {
                Some(value) => renamed.insert(op.result(), b.bitcast(value, b.f.ty(op.result()))),
                None => b.append(id),
            }
        }
    }
    f.substitute(&renamed);
    linkage.masks().for_each(|(key, mask)| f.set_attr(key, mask));
    Ok(())
}

/// By their op and their index.
type Exports = std::collections::BTreeMap<(OpCode, u32), OpId>;

/// Of two exports to one place, the later counts. One that writes no channel is dropped.
fn take_exports(f: &mut Function) -> Result<Exports> {
    let (entry, mut exports) = (f.entry(), Exports::new());
    let is_export = |op: &Op| EXPORTS.contains(&op.code.row().canonical);
    for block in f.all_blocks() {
        for (id, op) in f.blocks[block].ops.iter().map(|&op| (op, &f.ops[op])).filter(|(_, op)| is_export(op)) {
            let (code, is_indexed) = (op.code.row().canonical, op.code.row().operands[0].immediate);
            let index = if is_indexed { f.immediate(op.operands[0]) } else { 0 };
            let count = match code {
                generic::EXPORT_COLOR => MAX_COLOR_TARGETS,
                generic::EXPORT_CLIP => 2,
                _ => MAX_LOCATIONS,
            };
            let writes = op.operands[is_indexed.into()..].iter().any(|&value| !f.is_defined_by(value, generic::POISON));
            if block != entry || writes && index >= count {
                return op.loc.fail(format!("'{}' needs the top level, and an index below {count}", op.name()));
            }
            if writes {
                exports.insert((code, index), id);
            }
        }
    }
    let mut ops = std::mem::take(&mut f.blocks[entry].ops);
    ops.retain(|&op| !is_export(&f.ops[op]));
    f.blocks[entry].ops = ops;
    Ok(exports)
}

/// The hardware waits for some exports, which get masked dummies if the shader has none.
fn append_exports(b: &mut Builder, mut exports: Exports, linkage: &mut Linkage, chip: &Chip) {
    let last =
        |code: OpCode| exports.range((code, 0)..=(code, u32::MAX)).next_back().map_or(0, |(&(_, index), _)| index);
    let required = match (linkage.stage, last(generic::EXPORT_COLOR)) {
        (Vertex, _) => {
            vec![(generic::EXPORT_POSITION, 0), (generic::EXPORT_PARAMETER, last(generic::EXPORT_PARAMETER))]
        }
        (Fragment, last) if chip.has(feature::DX10_ONLY) => {
            (0..=last).map(|index| (generic::EXPORT_COLOR, index)).collect()
        }
        (Fragment, last) => vec![(generic::EXPORT_COLOR, last)],
    };
    let nothing = b.poison(Type::F32);
    for (code, index) in required {
        exports.entry((code, index)).or_insert_with(|| {
            let operands = [b.f.int32(index), nothing, nothing, nothing, nothing];
            b.f.new_op(code, &operands[5 - code.row().operands.len()..], &[], b.loc)
        });
    }
    for ((code, index), op) in exports {
        match code {
            generic::EXPORT_COLOR => linkage.outputs |= 1 << index,
            generic::EXPORT_DEPTH => linkage.builtins |= Builtins::DEPTH,
            generic::EXPORT_POINT_SIZE => linkage.builtins |= Builtins::POINT_SIZE,
            generic::EXPORT_CLIP => linkage.builtins |= [Builtins::CLIP_LOW, Builtins::CLIP_HIGH][index as usize],
            generic::EXPORT_PARAMETER => {
                let packed = b.f.int32(linkage.outputs.count_ones());
                b.f.set_operands(op, &[&[packed], &b.f.ops[op].operands[1..]].concat());
                linkage.outputs |= 1 << index;
            }
            _ => {}
        }
        b.append(op);
    }
}

fn note_input(f: &Function, op: &Op, linkage: &mut Linkage) -> Result<()> {
    let immediates = Vec::from_iter(op.operands.iter().map(|&operand| f.immediate(operand)));
    match (op.code, &immediates[..]) {
        (generic::ATTRIBUTE, &[location @ 0..MAX_LOCATIONS, 0..4]) => linkage.add_input(location, 0),
        (generic::VARYING, &[location @ 0..MAX_LOCATIONS, 0..4, how @ (0..=mode::FLAT | mode::SPRITE)]) => {
            if linkage.inputs >> location & 1 != 0 && linkage.mode(location) != how {
                return op.loc.fail("the channels of one location are all interpolated in one way");
            }
            linkage.add_input(location, how);
        }
        (generic::FRAG_COORD, [0..4]) => linkage.builtins |= Builtins::FRAG_COORD,
        (generic::FRONT_FACING, _) => linkage.builtins |= Builtins::FRONT_FACING,
        (generic::ATTRIBUTE | generic::VARYING | generic::FRAG_COORD, _) => {
            return op.loc.fail(format!(
                "an input has a location below {MAX_LOCATIONS}, a channel below 4 and a mode up to 4, or 8"
            ));
        }
        _ => {}
    }
    Ok(())
}

fn preloaded(b: &mut Builder, register: u32, channel: u32) -> Value {
    let operands = [b.f.int32(register), b.f.int32(channel)];
    let bits = b.value(amdil::PRELOADED, &operands, Type::I32);
    b.bitcast(bits, Type::F32)
}

fn read_input(b: &mut Builder, op: &Op, linkage: &Linkage, chip: &Chip) -> Option<Value> {
    let [first, channel, how] = [0, 1, 2].map(|index| op.operands.get(index).map_or(0, |&value| b.f.immediate(value)));
    Some(match op.code {
        generic::VERTEX_ID => preloaded(b, 0, 0),
        generic::INSTANCE_ID => preloaded(b, 0, 3),
        generic::VARYING if !chip.has(feature::DX10_ONLY) => {
            let slot = b.f.int32(4 * rank(linkage.inputs, first) + channel);
            if how == mode::FLAT {
                return Some(b.value(amdil::FLAT, &[slot], Type::I32));
            }
            let (register, i) = linkage.barycentrics(how);
            let operands = [preloaded(b, register, i), preloaded(b, register, i + 1), slot];
            b.value(amdil::INTERPOLATE, &operands, Type::F32)
        }
        generic::ATTRIBUTE | generic::VARYING => preloaded(b, linkage.input_register(first), channel),
        // The hardware gives w, and GLSL its reciprocal.
        generic::FRAG_COORD => match preloaded(b, linkage.frag_coord_register(chip), first) {
            w if first == 3 => b.value(amdil::RCP, &[w], Type::F32),
            coordinate => coordinate,
        },
        generic::FRONT_FACING => {
            let face = preloaded(b, linkage.face_register(chip), 0);
            b.compare_constant(generic::FOGT, face, 0)
        }
        _ => return None,
    })
}
