//! Functions, their control flow and their calls.

use super::buffers::Pointer;
use super::declarations::Declarations;
use super::kernel::Home;
use super::memory::{Indexing, Place};
use super::tables::TablePlace;
use super::types::{DataType, Layout, MAX_SCALARS, Shape};
use super::{kills, literal, malformed, words};
use crate::error::{Loc, Result};
use crate::ir::{BlockId, Builder, Cfg, Function, FunctionKind, Key, Type, Value};
use crate::spec::Space;
use crate::tables::generic;
use bumpalo::Bump;
use hashbrown::HashMap;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{LoopControl, Op, StorageClass, Word};
use std::rc::Rc;

/// A function, with the uniform or the sampler that each of its parameters stands for, if any.
pub type Instance = (Word, Vec<Option<Layout>>);

/// In the module, they follow the wrapper.
#[derive(Default)]
pub struct Instances {
    pub list: Vec<Instance>,
    indices: HashMap<Instance, u32>,
    /// The constants that are in memory, each as a global.
    pub tables: Vec<Word>,
    /// The index of the first of those.
    pub first_table: u32,
    pub homes: HashMap<Word, Home>,
    /// The types of a kernel's parameters, which every function is handed first.
    pub handed: Vec<Type>,
}

#[derive(Clone)]
pub enum Item {
    Data(Rc<DataType>, Vec<Value>),
    /// A pointer, with the type that it points to. An image is the place of its uniform.
    Place(Rc<DataType>, Place),
    /// An image, and the unit of the sampler that it is joined with.
    Sampled(Rc<DataType>, Place, u32),
}

pub struct Body<'s, 'a> {
    pub f: Function<'a>,
    pub block: BlockId,
    pub loc: Loc,
    pub declarations: &'s Declarations<'s>,
    pub instances: &'s mut Instances,
    pub items: HashMap<Word, Item>,
    /// The addresses of the module's variables, which every function is handed.
    pub globals: Vec<Value>,
    blocks: HashMap<Word, (BlockId, &'s dr::Block)>,
    /// Whether the instruction at hand must not depend on those around it.
    pub is_precise: bool,
    /// How it rounds, if it says.
    pub rounding: Option<u32>,
    /// What the block at hand asks for the loop that it heads.
    unroll: Option<bool>,
}

impl<'s, 'a> Body<'s, 'a> {
    pub fn new(f: Function<'a>, declarations: &'s Declarations<'s>, instances: &'s mut Instances) -> Self {
        let (items, globals, blocks) = Default::default();
        Body {
            block: f.entry(),
            loc: f.loc,
            f,
            declarations,
            instances,
            items,
            globals,
            blocks,
            is_precise: false,
            rounding: None,
            unroll: None,
        }
    }

    pub fn b(&mut self) -> Builder<'_, 'a> {
        Builder { f: &mut self.f, block: self.block, loc: self.loc }
    }

    fn value_type(&self, id: Option<Word>) -> Result<Rc<DataType>> {
        self.declarations
            .ty(id)
            .and_then(|ty| if ty.scalars > MAX_SCALARS { self.declarations.too_large() } else { Ok(ty) })
    }

    /// An `if`, whose arms give values of `types`.
    pub fn choose(
        &mut self,
        condition: Value,
        types: &[Type],
        then: impl FnOnce(&mut Self) -> Vec<Value>,
        otherwise: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        let (op, arms) = self.b().empty_if(condition, types);
        self.in_region(arms[0], generic::YIELD, then);
        self.in_region(arms[1], generic::YIELD, otherwise);
        self.f.ops[op].results.iter().collect()
    }

    /// A loop. `round` gives the next state, and breaks with one of the same types.
    pub fn repeat(&mut self, first: &[Value], round: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>) -> Vec<Value> {
        let (types, body) = (self.f.types_of(first.iter().copied()), self.f.new_block());
        let (op, state) = (
            self.b().op(generic::LOOP, first, &types),
            Vec::from_iter(types.iter().map(|&ty| self.f.add_param(body, ty))),
        );
        self.f.set_blocks(op, &[body]);
        self.in_region(body, generic::CONTINUE, |this| round(this, &state));
        self.f.ops[op].results.iter().collect()
    }

    fn in_region(
        &mut self,
        region: BlockId,
        terminator: crate::spec::OpCode,
        fill: impl FnOnce(&mut Self) -> Vec<Value>,
    ) {
        let outer = std::mem::replace(&mut self.block, region);
        let values = fill(self);
        self.b().op(terminator, &values, &[]);
        self.block = outer;
    }

    pub fn function(
        arena: &'a Bump,
        declarations: &'s Declarations<'s>,
        instances: &'s mut Instances,
        (id, uniforms): &Instance,
        index: usize,
    ) -> Result<Function<'a>> {
        let source = declarations.source.functions.iter().find(|function| function.def_id() == Some(*id));
        let source = source
            .filter(|source| source.parameters.len() == uniforms.len() && !source.blocks.is_empty())
            .ok_or_else(|| malformed(declarations.loc))?;
        let name = declarations.decorations(*id).name;
        let name = arena.alloc_str(&format!("{}.{index}", name.split('(').next().unwrap_or_default()));
        let mut body = Body::new(Function::new(arena, name, declarations.loc, 0), declarations, instances);
        body.f.kind = FunctionKind::Helper;
        body.f.result_types = body.value_type(source.def.as_ref().and_then(|def| def.result_type))?.scalar_types();
        body.parameters(source, uniforms)?;
        body.declare_blocks(source)?;
        for block in &source.blocks {
            let label = block.label_id().unwrap_or(0);
            body.block = body.blocks[&label].0;
            block.instructions.iter().try_for_each(|instruction| body.instruction(instruction, label))?;
        }
        let mut f = body.f;
        let cfg = Cfg::new(&f);
        f.body.retain(|&block| cfg.reaches(block));
        kills::resume_after_kills(&mut f, &cfg);
        Ok(f)
    }

    fn parameters(&mut self, source: &dr::Function, uniforms: &[Option<Layout>]) -> Result<()> {
        let entry = self.f.entry();
        self.globals = self.instances.handed.iter().map(|&ty| self.f.add_param(entry, ty)).collect();
        for global in self.declarations.globals.iter().filter(|global| !global.is_uniform()) {
            let address = self.f.add_param(entry, Type::I32);
            self.globals.push(address);
            self.items.insert(global.id, Item::Place(global.ty.clone(), Place::Private(address)));
        }
        for (parameter, uniform) in source.parameters.iter().zip(uniforms) {
            let ty = self.value_type(parameter.result_type)?;
            let item = match (&ty.shape, uniform.map(|layout| Place::Uniform(layout, Indexing::default()))) {
                (Shape::Pointer(target, StorageClass::Workgroup), _) => Item::Place(
                    target.clone(),
                    Place::Memory(Pointer::new(Space::Local, self.f.add_param(entry, Type::I32), target.packed_align)),
                ),
                (Shape::Pointer(target, _), place) => Item::Place(
                    target.clone(),
                    place.unwrap_or_else(|| Place::Private(self.f.add_param(entry, Type::I32))),
                ),
                (_, Some(place)) => Item::Place(ty, place),
                _ => self.receive(entry, ty),
            };
            self.items.extend(parameter.result_id.map(|id| (id, item)));
        }
        Ok(())
    }

    fn receive(&mut self, block: BlockId, ty: Rc<DataType>) -> Item {
        let params = ty.scalar_types().into_iter().map(|scalar| self.f.add_param(block, scalar)).collect();
        Item::Data(ty, params)
    }

    fn declare_blocks(&mut self, source: &'s dr::Function) -> Result<()> {
        for (index, source) in source.blocks.iter().enumerate() {
            let block = if index == 0 { self.f.entry() } else { self.f.new_block() };
            self.f.body.extend((index > 0).then_some(block));
            if self.blocks.insert(source.label_id().unwrap_or(0), (block, source)).is_some() {
                return Err(malformed(self.loc));
            }
            for phi in phis(source) {
                let item = self.receive(block, self.value_type(phi.result_type)?);
                self.items.extend(phi.result_id.map(|id| (id, item)));
            }
        }
        Ok(())
    }

    pub fn item(&mut self, id: Word) -> Result<Item> {
        if let Some((ty, bits)) = self.declarations.constants.get(&id) {
            let values =
                ty.scalar_types().into_iter().zip(bits).map(|(ty, &bits)| self.f.constant(ty, bits.into())).collect();
            return Ok(Item::Data(ty.clone(), values));
        }
        if let Some((ty, _)) = self.declarations.tables.get(&id) {
            return Ok(Item::Place(ty.clone(), Place::Table(TablePlace { variable: id, first: 0, index: None })));
        }
        if let Some(&home) = self.instances.homes.get(&id)
            && let Some(global) = self.declarations.globals.iter().find(|global| global.id == id)
        {
            return Ok(self.at_home(global, home));
        }
        let uniform = self
            .declarations
            .uniforms
            .get(&id)
            .map(|(ty, layout)| Item::Place(ty.clone(), Place::Uniform(*layout, Indexing::default())));
        uniform.or_else(|| self.items.get(&id).cloned()).ok_or_else(|| malformed(self.loc))
    }

    pub fn typed(&mut self, id: Word) -> Result<(Rc<DataType>, Vec<Value>)> {
        match self.item(id)? {
            Item::Data(ty, values) => Ok((ty, values)),
            Item::Place(_, Place::Memory(pointer)) if pointer.space == Space::Global && pointer.size.is_none() => {
                let start = self.start_of(pointer);
                let address = self.b().offset(start, pointer.layout.offset);
                Ok((Rc::new(DataType::simple(Shape::Empty)), vec![self.b().resize(address, 64, generic::ZEXT)]))
            }
            _ => self.loc.fail("a pointer, or a structure with a sampler, cannot be used as a value"),
        }
    }

    pub fn data(&mut self, id: Word) -> Result<Vec<Value>> {
        Ok(self.typed(id)?.1)
    }

    pub fn scalar(&mut self, id: Word) -> Result<Value> {
        if let [value] = self.data(id)?[..] { Ok(value) } else { Err(malformed(self.loc)) }
    }

    /// A successor, and the values of its phis.
    fn edge(&mut self, from: Word, to: Word) -> Result<(BlockId, Vec<Value>)> {
        let (&(block, source), mut arguments) = (self.blocks.get(&to).ok_or_else(|| malformed(self.loc))?, Vec::new());
        for phi in phis(source) {
            let incoming =
                words(phi).as_chunks::<2>().0.iter().find(|[_, parent]| *parent == from).map(|[value, _]| *value);
            arguments.extend(self.data(incoming.ok_or_else(|| malformed(self.loc))?)?);
        }
        if arguments.len() == self.f.blocks[block].params.len() {
            Ok((block, arguments))
        } else {
            Err(malformed(self.loc))
        }
    }

    fn instruction(&mut self, instruction: &Instruction, label: Word) -> Result<()> {
        self.f.check_size(self.loc)?;
        match (instruction.class.opcode, &words(instruction)[..]) {
            (Op::Line, &[file, line, column]) => self.loc = self.declarations.line(file, line, column),
            (Op::Phi | Op::NoLine | Op::Nop | Op::SelectionMerge | Op::LifetimeStart | Op::LifetimeStop, _) => {}
            (Op::LoopMerge, _) => {
                let has = |wanted: LoopControl| {
                    instruction
                        .operands
                        .iter()
                        .any(|operand| matches!(operand, Operand::LoopControl(own) if own.contains(wanted)))
                };
                self.unroll =
                    (has(LoopControl::UNROLL) || has(LoopControl::DONT_UNROLL)).then(|| has(LoopControl::UNROLL));
            }
            (Op::Branch, &[target]) => {
                let (block, arguments) = self.edge(label, target)?;
                self.b().branch(block, &arguments);
                self.attach_hint();
            }
            (Op::BranchConditional, &[condition, then, otherwise, ..]) => {
                let (condition, then, otherwise) =
                    (self.scalar(condition)?, self.edge(label, then)?, self.edge(label, otherwise)?);
                self.b().branch_if(condition, (then.0, &then.1), (otherwise.0, &otherwise.1));
                self.attach_hint();
            }
            (Op::Switch, &[selector, default, ..]) => {
                let selector = self.scalar(selector)?;
                for [number, target] in instruction.operands[2..].as_chunks().0 {
                    let (number, target) =
                        literal(number).zip(target.id_ref_any()).ok_or_else(|| malformed(self.loc))?;
                    let (is_it, (target, arguments), next) = (
                        self.b().compare_constant(generic::EQ, selector, number.into()),
                        self.edge(label, target)?,
                        self.f.new_block(),
                    );
                    self.b().branch_if(is_it, (target, &arguments), (next, &[]));
                    self.f.body.push(next);
                    self.block = next;
                }
                let (block, arguments) = self.edge(label, default)?;
                self.b().branch(block, &arguments);
            }
            (Op::Return, []) => _ = self.b().op(generic::RETURN, &[], &[]),
            (Op::ReturnValue, &[value]) => {
                let values = self.data(value)?;
                self.b().op(generic::RETURN, &values, &[]);
            }
            (Op::Unreachable, _) => _ = self.b().op(generic::UNREACHABLE, &[], &[]),
            (Op::DemoteToHelperInvocation, _) => _ = self.b().op(generic::KILP, &[], &[]),
            (Op::Kill | Op::TerminateInvocation, _) => {
                self.b().op(generic::KILP, &[], &[]);
                self.b().op(generic::UNREACHABLE, &[], &[]);
            }
            (opcode, words) if self.access(instruction, words)? || self.synchronization(opcode, words)? => {}
            (_, words) => self.computation(instruction, words)?,
        }
        Ok(())
    }

    fn attach_hint(&mut self) {
        let branch = self.f.terminator(self.block);
        self.unroll.take().into_iter().for_each(|unrolls| self.b().attach(branch, &[(Key::Unroll, unrolls.into())]));
    }

    fn computation(&mut self, instruction: &Instruction, words: &[Word]) -> Result<()> {
        let id = instruction.result_id.ok_or_else(|| super::unsupported(self.loc, instruction))?;
        let ty = self.value_type(instruction.result_type)?;
        self.rounding = self.declarations.decorations_of(id).and_then(|own| own.rounding);
        let types = ty.scalar_types();
        self.is_precise = self.declarations.is_precise(id);
        let values = match (instruction.class.opcode, words) {
            (Op::FunctionCall, [callee, arguments @ ..]) => self.call(*callee, arguments, &types)?,
            (Op::ExtInst, [set, number, arguments @ ..]) => self.extended(*set, *number, arguments, &types)?,
            (opcode, _) if let Some(values) = self.with_high_part(opcode, words, &types)? => values,
            (opcode, _) if let Some(values) = self.conversion(opcode, words, &types)? => values,
            (opcode, _) if let Some(values) = self.integer_dot(opcode, words, &types)? => values,
            (opcode, _) if let Some(values) = self.atomic(opcode, words)? => values,
            _ if let Some(values) = self.subgroup(instruction, words)? => values,
            (Op::ArrayLength, &[block, member]) => vec![self.array_length(block, member)?],
            _ if instruction.class.opname.starts_with("Image") => self.image(instruction, words, &types)?,
            _ => self.arithmetic(instruction, words, &types)?,
        };
        if self.f.types_of(values.iter().copied()) != types {
            return Err(malformed(self.loc));
        }
        self.items.insert(id, Item::Data(ty, values));
        Ok(())
    }

    pub fn call(&mut self, callee: Word, arguments: &[Word], result_types: &[Type]) -> Result<Vec<Value>> {
        let (mut operands, mut uniforms) = (self.globals.clone(), Vec::new());
        for &argument in arguments {
            let mut uniform = None;
            match self.item(argument)? {
                Item::Data(_, values) => operands.extend(values),
                Item::Place(_, Place::Private(address)) => operands.push(address),
                Item::Place(_, Place::Memory(pointer)) if pointer.space == Space::Local => {
                    let start = self.start_of(pointer);
                    operands.push(self.b().offset(start, pointer.layout.offset));
                }
                Item::Place(_, Place::Memory(_)) => operands.extend(self.data(argument)?),
                Item::Place(_, Place::Uniform(layout, indexing)) if indexing == Indexing::default() => {
                    uniform = Some(layout)
                }
                _ => {
                    return self.loc.fail("a sampler that is handed to a function needs a constant index");
                }
            }
            uniforms.push(uniform);
        }
        let Instances { list, indices, .. } = &mut *self.instances;
        let index = *indices.entry((callee, uniforms)).or_insert_with_key(|instance| {
            list.push(instance.clone());
            list.len() as u32
        });
        let call = self.b().op(generic::CALL, &operands, result_types);
        self.b().attach(call, &[(Key::Callee, index)]);
        Ok(self.f.ops[call].results.iter().collect())
    }
}

fn phis(block: &dr::Block) -> impl Iterator<Item = &Instruction> {
    block.instructions.iter().filter(|instruction| instruction.class.opcode == Op::Phi)
}
