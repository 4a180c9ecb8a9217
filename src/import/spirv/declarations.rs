//! What a module declares outside its functions: decorations, types, constants and variables.

use super::load::EntryPoint;
use super::types::*;
use super::{Reading, literal, malformed, unsupported, words};
use crate::abi::shader::mode;
use crate::error::{FileId, Loc, Result, Warning};
use crate::import::glsl::ESCAPE;
use crate::ir::{Flags, Scalar, ShaderStage, Type};
use crate::spec::mask;
use hashbrown::HashMap;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{BuiltIn, Capability, Decoration, Dim, ExecutionMode, FPRoundingMode, Op, StorageClass, Word};
use std::rc::Rc;

pub struct Global {
    pub id: Word,
    pub ty: Rc<DataType>,
    pub class: StorageClass,
    pub initializer: Option<Word>,
}

impl Global {
    pub fn is_uniform(&self) -> bool {
        !matches!(self.class, StorageClass::Input | StorageClass::Output | StorageClass::Private)
    }
}

pub struct Declarations<'s> {
    pub source: &'s dr::Module,
    pub reading: &'s Reading<'s>,
    entry: Word,
    /// Nothing for a compute shader.
    pub stage: Option<ShaderStage>,
    pub loc: Loc,
    files: HashMap<Word, FileId>,
    /// By id, and by member.
    decorations: HashMap<(Word, Option<u32>), Decorations>,
    /// Some output must come out the same in every shader that computes it alike.
    pub is_invariant: bool,
    types: HashMap<Word, Rc<DataType>>,
    pointees: HashMap<Word, Word>,
    /// The numbers of the bits of the floats whose results round towards zero.
    pub truncated_widths: Vec<u8>,
    pub constants: HashMap<Word, (Rc<DataType>, Vec<u64>)>,
    pub globals: Vec<Global>,
    pub uniforms: HashMap<Word, (Rc<DataType>, Layout)>,
    pub draw_parameters: HashMap<BuiltIn, Layout>,
    /// The variables that only ever hold one constant, and that constant.
    pub tables: HashMap<Word, (Rc<DataType>, Vec<u64>)>,
    pub warnings: Vec<Warning>,
}

impl<'s> Declarations<'s> {
    pub fn read(source: &'s dr::Module, entry: &EntryPoint, reading: &'s Reading) -> Result<Self> {
        let file = |string: &Instruction| match (&string.operands[..], reading.glsl) {
            ([Operand::LiteralString(path)], None) => Some((string.result_id?, FileId::new(path))),
            ([Operand::LiteralString(index)], Some(origin)) => {
                Some((string.result_id?, *origin.files.get(index.parse::<usize>().ok()?)?))
            }
            _ => None,
        };
        let (decorations, types, constants, globals, uniforms, draw_parameters, tables, warnings) = Default::default();
        let mut all = Declarations {
            source,
            reading,
            entry: entry.id,
            stage: entry.stage,
            loc: reading.loc(),
            files: source.debug_string_source.iter().filter_map(file).collect(),
            decorations,
            is_invariant: false,
            types,
            pointees: HashMap::new(),
            truncated_widths: Vec::new(),
            constants,
            globals,
            uniforms,
            draw_parameters,
            tables,
            warnings,
        };
        source.debug_names.iter().chain(&source.annotations).try_for_each(|instruction| all.decorate(instruction))?;
        source.types_global_values.iter().try_for_each(|instruction| all.declare(instruction))?;
        let lists_all = source.header.as_ref().is_some_and(|header| header.version() >= (1, 4));
        let is_listed =
            |global: &Global| lists_all || matches!(global.class, StorageClass::Input | StorageClass::Output);
        all.globals.retain(|global| {
            source.entry_points.len() == 1 || !is_listed(global) || entry.variables.contains(&global.id)
        });
        all.warn_of_unknown_constants();
        all.truncated_widths =
            all.mode_operands(ExecutionMode::RoundingModeRTZ).flatten().map(|bits| bits as u8).collect();
        all.find_tables();
        Ok(all)
    }

    pub fn has_mode(&self, mode: ExecutionMode) -> bool {
        self.mode_operands(mode).next().is_some()
    }

    /// The numbers or ids of each time that the entry point has a mode.
    pub fn mode_operands(&self, mode: ExecutionMode) -> impl Iterator<Item = Vec<Word>> {
        let start = [Operand::IdRef(self.entry), Operand::ExecutionMode(mode)];
        let own =
            self.source.execution_modes.iter().filter(move |instruction| instruction.operands.starts_with(&start));
        own.map(|instruction| words(instruction)[1..].to_vec())
    }

    pub fn has_capability(&self, capability: Capability) -> bool {
        self.source.capabilities.iter().any(|instruction| instruction.operands == [Operand::Capability(capability)])
    }

    pub fn line(&self, file: Word, line: u32, column: u32) -> Loc {
        Loc { file: self.files.get(&file).copied().unwrap_or(self.loc.file), line, column }
    }

    pub fn decorations(&self, id: Word) -> Decorations {
        self.decorations.get(&(id, None)).cloned().unwrap_or_default()
    }

    pub fn decorations_of(&self, id: Word) -> Option<&Decorations> {
        self.decorations.get(&(id, None))
    }

    /// What an address points to.
    pub fn pointee(&self, address: Word) -> Result<Rc<DataType>> {
        self.ty(self.pointees.get(&address).copied())
    }

    pub fn is_precise(&self, id: Word) -> bool {
        self.is_invariant || self.decorations.get(&(id, None)).is_some_and(|decorations| decorations.is_precise)
    }

    pub fn ty(&self, id: impl Into<Option<Word>>) -> Result<Rc<DataType>> {
        id.into().and_then(|id| self.types.get(&id)).cloned().ok_or_else(|| malformed(self.loc))
    }

    pub fn constant(&self, id: Word) -> Result<&[u64]> {
        self.constants.get(&id).map(|(_, bits)| &bits[..]).ok_or_else(|| malformed(self.loc))
    }

    fn decorate(&mut self, instruction: &Instruction) -> Result<()> {
        let (key, rest) = match (instruction.class.opcode, &instruction.operands[..]) {
            (Op::Name | Op::Decorate, [Operand::IdRef(id), rest @ ..]) => ((*id, None), rest),
            (Op::MemberName | Op::MemberDecorate, [Operand::IdRef(id), Operand::LiteralBit32(member), rest @ ..]) => {
                ((*id, Some(*member)), rest)
            }
            (Op::DecorateString | Op::MemberDecorateString, _) => return Ok(()),
            _ => return Err(unsupported(self.loc, instruction)),
        };
        let (entry, shift) =
            (self.decorations.entry(key).or_default(), self.reading.glsl.map_or(0, |origin| origin.binding_shift));
        match rest {
            [Operand::LiteralString(name)] => entry.name = name.strip_prefix(ESCAPE).unwrap_or(name).to_owned(),
            [_, Operand::BuiltIn(builtin)] => entry.builtin = Some(*builtin),
            [_, Operand::FPRoundingMode(mode)] => {
                entry.rounding = [FPRoundingMode::RTE, FPRoundingMode::RTP, FPRoundingMode::RTN, FPRoundingMode::RTZ]
                    .iter()
                    .position(|other| other == mode)
                    .map(|index| index as u32)
            }
            [Operand::Decoration(decoration), arguments @ ..] => {
                let number = if let [Operand::LiteralBit32(number)] = arguments {
                    Some(*number.min(if self.stage.is_some() { &(1 << 20) } else { &MAX_BYTES }))
                } else {
                    None
                };
                match decoration {
                    Decoration::Location => entry.location = number,
                    Decoration::Component => entry.component = number.unwrap_or(0),
                    Decoration::Offset => entry.offset = number,
                    Decoration::ArrayStride => entry.array_stride = number,
                    Decoration::MatrixStride => entry.matrix_stride = number,
                    Decoration::RowMajor => entry.is_row_major = true,
                    Decoration::Flat => entry.mode |= mode::FLAT,
                    Decoration::NoPerspective => entry.mode |= mode::LINEAR,
                    Decoration::Centroid => entry.mode |= mode::CENTROID,
                    Decoration::NoContraction => entry.is_precise = true,
                    Decoration::Invariant => self.is_invariant = true,
                    Decoration::Index if number == Some(0) => {}
                    Decoration::Block => entry.is_block = true,
                    Decoration::Binding => entry.binding = number.and_then(|number| number.checked_sub(shift)),
                    Decoration::DescriptorSet => entry.set = number.unwrap_or(0),
                    Decoration::SpecId => entry.spec_id = words(instruction).last().copied(),
                    Decoration::ColMajor
                    | Decoration::RelaxedPrecision
                    | Decoration::GLSLShared
                    | Decoration::GLSLPacked => {}
                    Decoration::BufferBlock => (entry.is_block, entry.is_buffer_block) = (true, true),
                    Decoration::NonWritable => entry.is_read_only = true,
                    Decoration::Restrict => entry.is_restrict = true,
                    Decoration::Coherent => entry.access |= Flags::ATOMIC | Flags::AGENT,
                    Decoration::Volatile => entry.access |= Flags::VOLATILE,
                    // Promises and freedoms that we make no use of.
                    Decoration::NoSignedWrap
                    | Decoration::NoUnsignedWrap
                    | Decoration::NonReadable
                    | Decoration::Aliased
                    | Decoration::AliasedPointer
                    | Decoration::RestrictPointer
                    | Decoration::NonUniform
                    | Decoration::Uniform
                    | Decoration::FPFastMathMode
                    | Decoration::Alignment => {}
                    _ => return self.loc.fail(format!("the decoration {decoration:?} is not supported")),
                }
            }
            _ => return Err(malformed(self.loc)),
        }
        Ok(())
    }

    fn declare(&mut self, instruction: &Instruction) -> Result<()> {
        if let (Op::TypeForwardPointer, &[id]) = (instruction.class.opcode, &words(instruction)[..]) {
            self.types.insert(id, Rc::new(DataType::simple(Shape::Address(id))));
        }
        let Some(id) = instruction.result_id.filter(|_| instruction.class.opcode != Op::ExtInst) else { return Ok(()) };
        if instruction.result_type.is_none() {
            let ty = self.declare_type(id, instruction)?;
            // A buffer may be larger than any value.
            let (most_scalars, most_bytes) =
                if self.stage.is_some() { (MAX_SCALARS, 1 << 24) } else { (MAX_BYTES, MAX_BYTES) };
            if ty.scalars.max(ty.len()) > most_scalars
                || ty.samplers > MAX_SCALARS
                || ty.depth > MAX_DEPTH
                || ty.size.max(ty.packed_size) > most_bytes
            {
                return self.loc.fail(format!(
                    "a type may hold at most {most_scalars} scalars in {most_bytes} bytes, nested {MAX_DEPTH} deep"
                ));
            }
            if let (Shape::Address(_), &[target]) = (&ty.shape, &words(instruction)[..]) {
                self.pointees.insert(id, target);
            }
            self.types.insert(id, Rc::new(ty));
            return Ok(());
        }
        let (ty, words) = (self.ty(instruction.result_type)?, words(instruction));
        let bits = match (instruction.class.opcode, &ty.shape, instruction.operands.first()) {
            (Op::Variable, Shape::Pointer(target, _), Some(&Operand::StorageClass(class))) => {
                self.globals.push(Global { id, ty: target.clone(), class, initializer: words.first().copied() });
                return Ok(());
            }
            _ if ty.scalars > MAX_SCALARS => return self.too_large(),
            (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, ..)
                if let Some(bits) = self.specialized(id, &ty)? =>
            {
                vec![bits]
            }
            (Op::SpecConstantOp, _, Some(&Operand::LiteralSpecConstantOpInteger(op))) => self.fold(op, &words, &ty)?,
            (Op::Constant | Op::SpecConstant, Shape::Scalar(scalar), Some(number)) => {
                Vec::from_iter(literal(number).map(|bits| bits & mask(scalar.ty().bits) as u64))
            }
            (Op::ConstantTrue | Op::SpecConstantTrue, ..) => vec![1],
            (Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull | Op::Undef, ..) => {
                vec![0; ty.scalars as usize]
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, ..) => {
                let parts = words.iter().map(|&part| self.constant(part)).collect::<Result<Vec<_>>>()?;
                parts.into_iter().flatten().copied().take(ty.scalars as usize + 1).collect()
            }
            _ => return Err(unsupported(self.loc, instruction)),
        };
        if bits.len() != ty.scalars as usize {
            return Err(malformed(self.loc));
        }
        self.constants.insert(id, (ty, bits));
        Ok(())
    }

    pub fn too_large<T>(&self) -> Result<T> {
        self.loc.fail(format!("a value may hold at most {MAX_SCALARS} scalars"))
    }

    fn declare_type(&self, id: Word, instruction: &Instruction) -> Result<DataType> {
        let is_list =
            |element: Word, fits: fn(&Shape) -> bool| self.ty(element).is_ok_and(|element| fits(&element.shape));
        let shape = match (instruction.class.opcode, &words(instruction)[..]) {
            (Op::TypeVoid | Op::TypeFunction, _) => Shape::Empty,
            (Op::TypeSampler, _) if self.stage.is_some() => Shape::Sampler,
            (Op::TypeBool, _) => Shape::Scalar(Scalar::Bool),
            (Op::TypeInt | Op::TypeFloat, [bits, ..]) if *bits != 32 && self.stage.is_some() => {
                return self.loc.fail("the numbers of a vertex or fragment shader must have 32 bits");
            }
            (Op::TypeInt, &[bits @ 8..=64, is_signed])
                if let Some(scalar) = Scalar::of(Type::int(bits as u8), is_signed != 0) =>
            {
                Shape::Scalar(scalar)
            }
            (Op::TypeFloat, &[bits @ 16..=64])
                if let (Some(scalar), 1) = (Scalar::of(Type::float(bits as u8), true), instruction.operands.len()) =>
            {
                Shape::Scalar(scalar)
            }
            (Op::TypePointer, &[target]) => match instruction.operands[0] {
                Operand::StorageClass(StorageClass::PhysicalStorageBuffer) if self.stage.is_none() => {
                    Shape::Address(id)
                }
                Operand::StorageClass(class) => Shape::Pointer(self.ty(target)?, class),
                _ => return Err(malformed(self.loc)),
            },
            (Op::TypeRuntimeArray, &[element]) if self.stage.is_none() => {
                return Ok(DataType::list(ListKind::Array, self.ty(element)?, 0, self.decorations(id).array_stride));
            }
            (Op::TypeImage | Op::TypeSampler, _) if self.stage.is_none() => {
                return self.loc.fail("a compute shader cannot have images or samplers");
            }
            (Op::TypeVector, &[element, length @ 2..=4])
                if is_list(element, |shape| matches!(shape, Shape::Scalar(_))) =>
            {
                return Ok(DataType::list(ListKind::Vector, self.ty(element)?, length, None));
            }
            (Op::TypeMatrix, &[column, length @ 2..=4])
                if is_list(column, |shape| matches!(shape, Shape::List { kind: ListKind::Vector, .. })) =>
            {
                return Ok(DataType::list(ListKind::Matrix, self.ty(column)?, length, None));
            }
            (Op::TypeArray, &[element, length]) if let &[length @ ..=0xffff_ffff] = self.constant(length)? => {
                // Specialization may leave an array that is not needed empty.
                return Ok(DataType::list(
                    ListKind::Array,
                    self.ty(element)?,
                    length.max(1) as u32,
                    self.decorations(id).array_stride,
                ));
            }
            (Op::TypeStruct, members) => {
                let member = |(&ty, index)| {
                    Ok((self.ty(ty)?, self.decorations.get(&(id, Some(index))).cloned().unwrap_or_default()))
                };
                let Decorations { name, is_block, is_buffer_block, .. } = self.decorations(id);
                let members = members.iter().zip(0..).map(member).collect::<Result<_>>()?;
                return Ok(DataType { is_buffer_block, ..DataType::structure(is_block.then_some(name), members) });
            }
            (Op::TypeSampledImage, &[image]) if let Shape::Image(image) = self.ty(image)?.shape => {
                Shape::Image(Image { has_sampler: true, ..image })
            }
            (Op::TypeImage, &[texel, depth, is_array, is_multisampled, 0 | 1])
                if let Shape::Scalar(scalar) = self.ty(texel)?.shape =>
            {
                let [alone, in_array] = match (&instruction.operands[1], is_multisampled != 0) {
                    (Operand::Dim(Dim::Dim1D), false) => [1, 9],
                    (Operand::Dim(Dim::Dim2D), false) => [2, 10],
                    (Operand::Dim(Dim::Dim2D), true) => [14, 15],
                    (Operand::Dim(Dim::Dim3D), false) => [3; 2],
                    (Operand::Dim(Dim::DimCube), false) => [4, 16],
                    (Operand::Dim(Dim::DimRect), false) => [5; 2],
                    _ => return self.loc.fail("buffer textures are not supported"),
                };
                let target = super::targets::with_comparison(if is_array != 0 { in_array } else { alone }, depth == 1);
                Shape::Image(Image { scalar, target, has_sampler: false })
            }
            (Op::TypeImage, _) => return self.loc.fail("storage images and subpass inputs are not supported"),
            _ => return Err(unsupported(self.loc, instruction)),
        };
        Ok(DataType::simple(shape))
    }
}
