//! Seeded random programs in `generic`, free of undefined behaviour and of races on any input.
//!
//! A kernel takes an output and an input buffer. Each work-item owns a slice of the output, which it reads back too.

mod control;
mod memory;
mod strides;
mod values;
mod wave;

use crate::abi::pointer_type;
use crate::error::Loc;
use crate::ir::*;
use crate::spec::{Chip, Space};
use crate::tables::generic::*;
use bumpalo::Bump;
use fastrand::Rng;
use memory::Area;

/// The most work-items in a group, and in all.
const GROUP_SIZE: u32 = 128;
const WORK_ITEMS: u32 = 256;
const SLICE_BYTES: u32 = 256;
const LOCAL_SLICE_BYTES: u32 = 32;
const TABLE_BYTES: u32 = 64;

struct Generator<'g, 'a> {
    b: Builder<'g, 'a>,
    rng: Rng,
    chip: &'g Chip,
    /// The values in scope.
    pool: Vec<Value>,
    areas: Vec<Area>,
    /// The types that each open loop carries. The first is its counter.
    loops: Vec<(Vec<Type>, Value)>,
    depth: u32,
    /// The function that can be called: its index, parameters and results.
    callee: Option<(u32, Vec<Type>, Vec<Type>)>,
}

pub fn generate<'a>(arena: &'a Bump, seed: u64, chip: &'a Chip) -> Module<'a> {
    let (mut rng, loc) = (Rng::with_seed(seed), Loc::of_file(&format!("<random {seed}>")));
    let global = |name, space, size, data| Global { data, ..Global::new(name, space, size, 16, loc) };
    let table = global("table", Space::Constant, TABLE_BYTES, (0..TABLE_BYTES).map(|_| rng.u8(..)).collect());
    let globals = vec![table, global("shared", Space::Local, GROUP_SIZE * LOCAL_SLICE_BYTES, Vec::new())];

    let [mut kernel, mut helper] = ["random", "helper"].map(|name| Function::new(arena, name, loc, 256));
    helper.kind = FunctionKind::Helper;
    Generator::new(&mut helper, rng.fork(), None, chip).helper();
    let callee = (1, helper.types_of(helper.params().to_vec()), helper.result_types.clone());
    kernel.bounds.max_group_size = Some(GROUP_SIZE);
    if chip.is_gcn() && rng.bool() {
        kernel.mode.flushes_denormals = true;
    }
    if seed % 2 == 1 {
        kernel.set_attr(Key::Unoptimized, 1);
    }
    Generator::new(&mut kernel, rng, Some(callee), chip).kernel();
    Module { globals, functions: vec![kernel, helper], ..Module::default() }
}

impl<'g, 'a> Generator<'g, 'a> {
    fn new(f: &'g mut Function<'a>, rng: Rng, callee: Option<(u32, Vec<Type>, Vec<Type>)>, chip: &'g Chip) -> Self {
        let entry = f.entry();
        Generator {
            b: Builder::new(f, entry),
            rng,
            pool: Vec::new(),
            areas: Vec::new(),
            loops: Vec::new(),
            depth: 0,
            callee,
            chip,
        }
    }

    fn parameter(&mut self, ty: Type, attrs: &[(Key, u32)]) -> Value {
        self.b.f.param_attrs.push(Attrs(self.b.f.arena.alloc_slice_copy(attrs)));
        self.b.f.add_param(self.b.block, ty)
    }

    fn helper(&mut self) {
        self.pool = self.types(3).into_iter().map(|ty| self.parameter(ty, &[])).collect();
        self.statements(4);
        self.b.f.result_types = self.types(2);
        let results = self.values(&self.b.f.result_types.clone());
        self.b.op(RETURN, &results, &[]);
    }

    fn kernel(&mut self) {
        let pointer = pointer_type(Space::Global, self.chip.is_gcn());
        let attrs = [(Key::Space, Space::Global as u32), (Key::NoAlias, 1)];
        let count = self.rng.usize(1..=2);
        let output = self.parameter(pointer, &attrs[..count]);
        let input = self.parameter(pointer, &[(Key::Space, Space::Constant as u32)]);
        let scalar = self.ty();
        self.pool = vec![self.parameter(if scalar.bits.is_multiple_of(8) { scalar } else { Type::I8 }, &[])];
        let axis = self.b.f.int32(0);
        let [local_id, group, size] =
            [LOCAL_ID, GROUP_ID, LOCAL_SIZE].map(|query| self.b.value(query, &[axis], Type::I32));
        let first = self.b.binary(MUL, group, size);
        let id = self.b.binary(ADD, first, local_id);
        self.pool.extend([id, local_id]);
        let shared = self.set_up_memory([output, input], [id, local_id]);

        let length = self.rng.usize(2..16);
        self.statements(length);
        self.exchange(shared, [local_id, size]);
        match self.rng.u8(..6) {
            0 | 1 => self.tangle(),
            2 => self.ladder(),
            _ => {}
        }
        self.publish(output, [group, local_id]);
        self.statements(length);
        self.count(output);
        self.observe(self.pool.len().min(40));
        self.b.op(RETURN, &[], &[]);
    }

    fn statements(&mut self, count: usize) {
        for _ in 0..count {
            match self.rng.u8(..20) {
                0 | 1 if self.depth < 4 => self.conditional(),
                2 if self.depth < 4 && self.loops.len() < 3 => self.repeat(),
                3 | 4 if !self.loops.is_empty() => self.early_exit(),
                5 => self.call(),
                6..=10 if !self.areas.is_empty() => self.access(),
                13 if self.depth < 4 && !self.areas.is_empty() => self.stride(),
                11 | 12 if self.chip.is_gcn() => self.gcn_op(),
                _ => {
                    let ty = self.ty();
                    let value = self.computation(ty);
                    self.pool.push(value);
                }
            }
        }
    }

    fn call(&mut self) {
        if let Some((index, params, results)) = self.callee.clone() {
            let arguments = self.values(&params);
            let op = self.b.op(CALL, &arguments, &results);
            self.b.attach(op, &[(Key::Callee, index)]);
            self.pool.extend(self.b.f.ops[op].results.iter());
        }
    }
}
