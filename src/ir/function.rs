//! Functions, with their blocks, ops and values.

use super::*;
use crate::spec::{Chip, OpCode, Port, Width, Widths, mask};
use crate::tables::{feature, generic, r600};
use bumpalo::Bump;
use hashbrown::HashMap;

/// How far a function has come. The verifier asks more at each stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Blocks and branches.
    Branching,
    /// One block, with `if` and `loop` regions.
    Structured,
    /// No vectors, odd widths, parameters or shorthand.
    Scalar,
    /// Machine ops alone.
    Selected,
    /// Every operand is one that its instruction can take.
    Folded,
    /// In its final order, with each condition in SCC where it is read.
    Scheduled,
    /// What must share a register can.
    Coalesced,
    Bundled,
    Allocated,
    /// GCN's regions have become masks and branches. From here on a function has `lines`, and its ops are its inputs.
    Linear,
    /// With the cache bits, waits and invalidations that orderings need, in place of fences.
    Ordered,
    /// With a wait before each use of a load.
    Awaited,
    /// With wait states.
    Spaced,
    /// Every branch reaches its label.
    Relaxed,
}

impl Stage {
    pub const NAMES: [(Stage, &str); 14] = [
        (Stage::Branching, "branching"),
        (Stage::Structured, "structured"),
        (Stage::Scalar, "scalar"),
        (Stage::Selected, "selected"),
        (Stage::Folded, "folded"),
        (Stage::Scheduled, "scheduled"),
        (Stage::Coalesced, "coalesced"),
        (Stage::Bundled, "bundled"),
        (Stage::Allocated, "allocated"),
        (Stage::Linear, "linear"),
        (Stage::Ordered, "ordered"),
        (Stage::Awaited, "awaited"),
        (Stage::Spaced, "spaced"),
        (Stage::Relaxed, "relaxed"),
    ];

    pub fn name(self) -> &'static str {
        Stage::NAMES[self as usize].1
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Op<'a> {
    pub code: OpCode,
    pub flags: Flags,
    /// A branch's condition, then the arguments of each successor in turn.
    pub operands: &'a [Value],
    pub results: Results,
    pub attrs: Attrs<'a>,
    /// A branch's successors, or else the op's regions, which have one block each.
    pub blocks: &'a [BlockId],
    pub loc: Loc,
}

impl<'a> Op<'a> {
    #[inline]
    pub fn result(&self) -> Value {
        self.results.at(0)
    }

    pub fn is_branch(&self) -> bool {
        matches!(self.code, generic::BR | generic::COND_BR)
    }

    #[inline]
    pub fn regions(&self) -> &'a [BlockId] {
        if self.is_branch() { &[] } else { self.blocks }
    }

    pub fn name(&self) -> &'static str {
        self.code.row().name
    }
}

/// Whether an op only groups others, whose results stay in scope after it.
pub fn is_grouping(code: OpCode) -> bool {
    matches!(code, r600::BUNDLE | r600::ALU_CLAUSE | r600::FETCH_CLAUSE)
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Vec<Value>,
    pub ops: Vec<OpId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Op(OpId),
    Param,
    /// Constants are pooled, and in scope everywhere.
    Constant(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    /// SGPRs. A condition there is a mask, with a bit for each lane.
    Scalar,
    Vector,
    Scc,
}

pub const BANK_NAMES: [(Bank, &str); 3] = [(Bank::Scalar, "s"), (Bank::Vector, "v"), (Bank::Scc, "scc")];

/// Where a value lives. Its channel on TeraScale, or its bank on GCN, is chosen before its register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub register: Option<u8>,
    pub channel: Option<u8>,
    pub bank: Option<Bank>,
}

#[derive(Clone, Copy, Debug)]
pub struct ValueData {
    pub ty: Type,
    pub definition: Definition,
    pub place: Place,
}

/// Without its arena, where new operands and attributes go, it can move to another thread.
#[derive(Clone)]
pub struct Function<'a, Arena = &'a Bump> {
    pub arena: Arena,
    pub name: &'a str,
    pub kind: FunctionKind,
    pub mode: FloatMode,
    pub bounds: LaunchBounds,
    pub frame: Frame,
    pub loc: Loc,
    pub stage: Stage,
    pub attrs: Attrs<'a>,
    pub param_attrs: Vec<Attrs<'a>>,
    pub result_types: Vec<Type>,
    /// The top-level blocks, the entry first.
    pub body: Vec<BlockId>,
    /// Holds removed ops and blocks too: only what `body` reaches is part of the function.
    pub ops: Table<OpId, Op<'a>>,
    pub blocks: Table<BlockId, Block>,
    pub values: Table<Value, ValueData>,
    pub lines: Vec<Line>,
    constants: Vec<u128>,
    constant_pool: HashMap<(Type, u128), Value>,
}

impl<'a, Arena> Function<'a, Arena> {
    pub(super) fn with_arena<Other>(self, arena: Other) -> Function<'a, Other> {
        Function {
            arena,
            name: self.name,
            kind: self.kind,
            mode: self.mode,
            bounds: self.bounds,
            frame: self.frame,
            loc: self.loc,
            stage: self.stage,
            attrs: self.attrs,
            param_attrs: self.param_attrs,
            result_types: self.result_types,
            body: self.body,
            ops: self.ops,
            blocks: self.blocks,
            values: self.values,
            lines: self.lines,
            constants: self.constants,
            constant_pool: self.constant_pool,
        }
    }
}

impl<'a> Function<'a> {
    /// A function with an empty entry block, and room for about `size` ops.
    pub fn new(arena: &'a Bump, name: &'a str, loc: Loc, size: usize) -> Self {
        let mut blocks = Table::default();
        Function {
            arena,
            name,
            kind: FunctionKind::Kernel,
            mode: FloatMode::default(),
            bounds: LaunchBounds::default(),
            frame: Frame::default(),
            loc,
            stage: Stage::Branching,
            attrs: Attrs::default(),
            param_attrs: Vec::new(),
            result_types: Vec::new(),
            body: vec![blocks.push(Block::default())],
            ops: Table::with_capacity(size),
            blocks,
            values: Table::with_capacity(size),
            lines: Vec::new(),
            constants: Vec::new(),
            constant_pool: HashMap::new(),
        }
    }

    /// The same function with no code, for a pass that builds it anew.
    pub fn empty_like(&self, size: usize) -> Self {
        let (&Function { kind, mode, bounds, frame, attrs, stage, .. }, param_attrs) = (self, self.param_attrs.clone());
        let blank = Function {
            result_types: self.result_types.clone(),
            ..Function::new(self.arena, self.name, self.loc, size)
        };
        let mut empty = Function { kind, mode, bounds, frame, attrs, param_attrs, stage, ..blank };
        self.params().iter().for_each(|&param| _ = empty.add_param(empty.entry(), self.ty(param)));
        empty
    }

    /// The chip as this kernel sets it up.
    pub fn chip_in_mode(&self, chip: &Chip) -> Chip {
        let lost = if self.mode.flushes_denormals { feature::DENORMALS } else { 0 };
        let gained = if self.mode.dx10_clamp { 0 } else { feature::NAN_CLAMP };
        Chip { features: chip.features & !lost | gained, ..*chip }
    }

    /// Once its ABI is lowered, a kernel for GCN keeps its parameters only to describe them to the runtime.
    pub fn uses_params(&self) -> bool {
        !self.params().is_empty() && {
            let counts = self.use_counts();
            self.params().iter().any(|&param| counts[param] != 0)
        }
    }

    #[inline]
    pub fn entry(&self) -> BlockId {
        self.body[0]
    }

    pub fn params(&self) -> &[Value] {
        &self.blocks[self.entry()].params
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    #[inline]
    pub fn new_value(&mut self, ty: Type, definition: Definition) -> Value {
        self.values.push(ValueData { ty, definition, place: Place::default() })
    }

    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block::default())
    }

    pub fn add_param(&mut self, block: BlockId, ty: Type) -> Value {
        let param = self.new_value(ty, Definition::Param);
        self.blocks[block].params.push(param);
        param
    }

    /// The scalar constant with these bits.
    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        let bits = bits & mask(ty.bits);
        *self.constant_pool.entry((ty, bits)).or_insert_with(|| {
            self.constants.push(bits);
            let definition = Definition::Constant(self.constants.len() as u32 - 1);
            self.values.push(ValueData { ty, definition, place: Place::default() })
        })
    }

    pub fn int32(&mut self, bits: u32) -> Value {
        self.constant(Type::I32, bits.into())
    }

    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u128> {
        match self.values[value].definition {
            Definition::Constant(index) => Some(self.constants[index as usize]),
            _ => None,
        }
    }

    /// An operand that the verifier knows to be a constant.
    #[inline]
    pub fn immediate(&self, value: Value) -> u32 {
        self.as_constant(value).unwrap_or(0) as u32
    }

    #[inline]
    pub fn defining_op(&self, value: Value) -> Option<&Op<'a>> {
        match self.values[value].definition {
            Definition::Op(op) => Some(&self.ops[op]),
            _ => None,
        }
    }

    #[inline]
    pub fn is_defined_by(&self, value: Value, code: OpCode) -> bool {
        self.defining_op(value).is_some_and(|op| op.code == code)
    }

    /// An op that is in no block yet.
    #[inline]
    pub fn new_op(&mut self, code: OpCode, operands: &[Value], result_types: &[Type], loc: Loc) -> OpId {
        let (operands, results) = (self.alloc_operands(operands), Results::default());
        let op = Op { code, flags: Flags::empty(), operands, results, attrs: Attrs::default(), blocks: &[], loc };
        let id = self.ops.push(op);
        self.renew_results(id, result_types);
        id
    }

    /// Gives an op fresh results in place of those it had.
    #[inline]
    pub fn renew_results(&mut self, op: OpId, types: &[Type]) -> Results {
        let results = Results { first: self.values.len() as u32, count: types.len() as u32 };
        for &ty in types {
            self.new_value(ty, Definition::Op(op));
        }
        self.ops[op].results = results;
        results
    }

    /// Most ops have too few for a call to `memcpy` to pay.
    #[inline]
    fn alloc_operands(&self, operands: &[Value]) -> &'a [Value] {
        match *operands {
            [a] => self.arena.alloc([a]),
            [a, b] => self.arena.alloc([a, b]),
            _ => self.arena.alloc_slice_copy(operands),
        }
    }

    pub fn set_operands(&mut self, op: OpId, operands: &[Value]) {
        self.ops[op].operands = self.alloc_operands(operands);
    }

    pub fn set_blocks(&mut self, op: OpId, blocks: &[BlockId]) {
        self.ops[op].blocks = self.arena.alloc_slice_copy(blocks);
    }

    pub fn types_of(&self, values: impl IntoIterator<Item = Value>) -> Vec<Type> {
        values.into_iter().map(|value| self.ty(value)).collect()
    }

    #[inline]
    pub fn terminator(&self, block: BlockId) -> OpId {
        *self.blocks[block].ops.last().expect("the verifier requires a terminator")
    }

    /// Each successor of a branch, with the range of operands that it receives.
    pub fn edges(&self, branch: &Op<'a>) -> impl Iterator<Item = (BlockId, std::ops::Range<usize>)> {
        let mut next = usize::from(branch.code == generic::COND_BR);
        branch.blocks.iter().map(move |&target| {
            let first = next;
            next += self.blocks[target].params.len();
            (target, first..next)
        })
    }

    /// What an op's type variables stand for.
    #[inline]
    pub fn widths(&self, op: &Op) -> Widths {
        let (row, mut widths) = (op.code.row(), [0, 0]);
        let mut note = |port: &Port, value: Value| {
            if let Width::Variable(index) = port.width {
                widths[usize::from(index) % 2] = self.ty(value).bits;
            }
        };
        row.operands.iter().zip(op.operands).for_each(|(port, &value)| note(port, value));
        row.results.iter().zip(op.results.iter()).for_each(|(port, value)| note(port, value));
        widths
    }

    /// Every block, each region after the block that holds it.
    pub fn all_blocks(&self) -> Vec<BlockId> {
        let mut blocks = Vec::with_capacity(self.blocks.len());
        blocks.extend(&self.body);
        let mut next = 0;
        while let Some(&block) = blocks.get(next) {
            self.owners(block).for_each(|op| blocks.extend(self.ops[op].regions()));
            next += 1;
        }
        blocks
    }

    /// A block's ops that have regions or successors.
    #[inline]
    pub fn owners(&self, block: BlockId) -> impl Iterator<Item = OpId> {
        self.blocks[block].ops.iter().copied().filter(|&op| !self.ops[op].blocks.is_empty())
    }

    /// Every op in the order of the text, each before those in its regions.
    pub fn all_ops(&self) -> Vec<OpId> {
        let mut ops = Vec::with_capacity(self.ops.len());
        self.body.iter().for_each(|&block| self.collect_ops(block, &mut ops));
        ops
    }

    pub fn collect_ops(&self, block: BlockId, ops: &mut Vec<OpId>) {
        for run in self.blocks[block].ops.split_inclusive(|&op| !self.ops[op].blocks.is_empty()) {
            ops.extend_from_slice(run);
            self.ops[run[run.len() - 1]].regions().iter().for_each(|&region| self.collect_ops(region, ops));
        }
    }

    /// An op, then all that are in its regions.
    pub fn with_inner(&self, op: OpId) -> Vec<OpId> {
        let mut ops = vec![op];
        self.ops[op].regions().iter().for_each(|&region| self.collect_ops(region, &mut ops));
        ops
    }

    /// Visits the ops of [`Self::all_ops`], with no list of them.
    #[inline]
    pub fn for_each_op(&self, mut visit: impl FnMut(OpId, &Op<'a>)) {
        self.body.iter().for_each(|&block| self.visit_ops(block, &mut visit));
    }

    fn visit_ops(&self, block: BlockId, visit: &mut impl FnMut(OpId, &Op<'a>)) {
        for &id in &self.blocks[block].ops {
            let op = &self.ops[id];
            visit(id, op);
            if !op.blocks.is_empty() {
                op.regions().iter().for_each(|&region| self.visit_ops(region, visit));
            }
        }
    }

    pub fn has_op(&self, is_wanted: impl Fn(&Op<'a>) -> bool) -> bool {
        self.body.iter().any(|&block| self.block_has_op(block, &is_wanted))
    }

    fn block_has_op(&self, block: BlockId, is_wanted: &impl Fn(&Op<'a>) -> bool) -> bool {
        self.blocks[block].ops.iter().map(|&op| &self.ops[op]).any(|op| {
            is_wanted(op) || !op.blocks.is_empty() && op.regions().iter().any(|&own| self.block_has_op(own, is_wanted))
        })
    }

    pub fn use_counts(&self) -> Table<Value, u32> {
        let mut counts = self.values.parallel(0);
        self.for_each_op(|_, op| op.operands.iter().for_each(|&operand| counts[operand] += 1));
        counts
    }

    #[inline]
    pub fn map_operands(&mut self, op: OpId, mut map: impl FnMut(Value) -> Value) {
        let operands = self.ops[op].operands;
        if operands.iter().any(|&operand| map(operand) != operand) {
            self.ops[op].operands = self.arena.alloc_slice_fill_iter(operands.iter().map(|&operand| map(operand)));
        }
    }

    pub fn substitute(&mut self, substitution: &Substitution) {
        if !substitution.is_empty() {
            for op in self.all_ops() {
                self.map_operands(op, |value| substitution.resolve(value));
            }
        }
    }
}
