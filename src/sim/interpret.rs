//! The reference interpreter. It runs the IR of any stage, a work-item at a time, from one barrier to the next.

use super::launch::points;
use super::memory::{Memory, Objects, access, filled};
use super::races::{Ids, Races};
use super::runtime::{PRIVATE_APERTURE, SHARED_APERTURE};
use super::{Conditions, Launch};
use crate::abi::hsa::{self, Segment};
use crate::abi::{ARGUMENT_TAG, TABLE_TAG, table_contents};
use crate::ir::*;
use crate::meaning::{Env, Machine, evaluate};
use crate::spec::{Chip, MAX_OPERANDS, OpCode, Space, mask, sign_bit};
use crate::tables::{amdil, gcn, generic};
use hashbrown::HashMap;
use smallvec::SmallVec;

const LAUNCH_SIZES: [OpCode; 3] = [generic::NUM_GROUPS, generic::GLOBAL_SIZE, generic::LOCAL_SIZE];
const MAX_CALL_DEPTH: usize = 1000;

/// Returns any warnings.
pub fn interpret(
    module: &Module,
    kernel: &str,
    chip: &Chip,
    launch: &mut Launch,
    conditions: Conditions,
) -> Result<super::Report, String> {
    let index =
        module.functions.iter().position(|f| f.name == kernel).ok_or(format!("there is no kernel '{kernel}'"))?;
    let f = &module.functions[index];
    let (chip, local_bytes) = (&f.chip_in_mode(chip), f.attrs.get(Key::LocalBytes).unwrap_or(0));
    let mut memory = if chip.is_gcn() {
        let segment = Segment::with_hidden(f, chip, module.version(), hsa::ANY | hsa::DYNAMIC_LOCAL);
        let mut memory = Memory::for_hsa(launch, &segment.arguments, segment.size, local_bytes, conditions.garbage)?;
        memory.implicit_offset = segment.hidden_offset;
        memory
    } else {
        Memory::for_r600(launch, local_bytes, conditions.garbage)?
    };
    if !f.params().is_empty() && f.params().len() != memory.argument_offsets.len() {
        return Err(format!("the kernel takes {} arguments", f.params().len()));
    }
    let program = Program {
        addresses: place_globals(module, local_bytes, &mut memory, conditions)?,
        layouts: module.functions.iter().map(Layout::new).collect(),
        module,
        sizes: [launch.group_counts(), launch.global_size, launch.local_size],
    };
    let (fresh_local, mut races) = (memory.local.clone(), Races::default());
    for group in launch.groups(conditions.is_reversed) {
        memory.local = fresh_local.clone();
        let mut items: Vec<WorkItem> = points(launch.size_of_group(group))
            .map(|id| WorkItem::new(&program, index, [id, group], &mut memory, conditions))
            .collect();
        if conditions.is_reversed {
            items.reverse();
        }
        let mut steps = conditions.max_steps;
        while !items.is_empty() {
            for item in &mut items {
                let view = View {
                    memory: &mut memory,
                    addresses: &program.addresses,
                    own: &mut item.own,
                    fault: None,
                    stop: None,
                };
                Runner { program: &program, races: &mut races, view, chip, conditions }
                    .run(&mut item.frames, &mut steps)?;
            }
            let waiting = |item: &WorkItem| item.frames.last().map(|frame| frame.places.clone());
            if items.iter().any(|item| waiting(item) != waiting(&items[0]) && !item.own.is_discarded) {
                return Err("the work-items of a group do not all reach the same barrier".to_owned());
            }
            items.retain(|item| !item.frames.is_empty());
            races.pass_barrier();
        }
    }
    memory
        .finish(launch, conditions.allows_overrun)
        .map(|overrun| super::Report { warnings: Vec::from_iter(overrun), stats: None })
}

/// Each global is an object of its own. Once the ABI is lowered, one of them holds all the tables.
fn place_globals(
    module: &Module,
    static_local: u32,
    memory: &mut Memory,
    conditions: Conditions,
) -> Result<Vec<u64>, String> {
    let mut far = memory.global.far_address();
    let place = |global: &Global| match global.space {
        Space::Local if global.is_dynamic_local() => static_local.into(),
        Space::Local if let Some(offset) = global.attrs.get(Key::Offset) => offset.into(),
        Space::Local => memory.local.add(0, filled(global.size, conditions.garbage)),
        _ if let Some(dispatch) = &mut memory.dispatch => {
            far += 2 << 32;
            dispatch.tables = if global.space == Space::Table { far } else { dispatch.tables };
            far
        }
        Space::Constant => memory.tables.add(TABLE_TAG, filled(global.size, 0)),
        _ => {
            memory.tables = Objects::single(filled(global.size, 0));
            0
        }
    };
    let addresses: Vec<u64> = module.globals.iter().map(place).collect();
    for (global, &address) in module.globals.iter().zip(&addresses).filter(|(global, _)| global.space != Space::Local) {
        if global.is_declared() {
            return Err(format!("'{}' is not defined: link the module with one that defines it", global.name));
        } else if memory.dispatch.is_some() {
            memory.add_section(address, table_contents(global, &addresses, Type::I64), global.space == Space::Global);
        } else if let Some(place) = memory.tables.bytes(address, global.size) {
            place.copy_from_slice(&table_contents(global, &addresses, Type::I32));
        }
    }
    Ok(addresses)
}

struct Program<'p, 'a> {
    module: &'p Module<'a>,
    addresses: Vec<u64>,
    /// The number of groups, the global size and the local size.
    sizes: [[u32; 3]; 3],
    layouts: Vec<Layout>,
}

/// Where the lanes of a function's values are in its frames.
struct Layout {
    first: Table<Value, u32>,
    /// A frame that holds the constants.
    initial: Vec<u128>,
}

impl Layout {
    fn new(f: &Function) -> Layout {
        let mut layout = Layout { first: f.values.parallel(0), initial: Vec::new() };
        let mut is_placed = f.values.parallel(false);
        let params = f.all_blocks().into_iter().flat_map(|block| f.blocks[block].params.iter().copied());
        let ops =
            f.all_ops().into_iter().flat_map(|op| f.ops[op].operands.iter().copied().chain(f.ops[op].results.iter()));
        for value in params.chain(ops).filter(|&value| !std::mem::replace(&mut is_placed[value], true)) {
            layout.first[value] = layout.initial.len() as u32;
            layout.initial.extend(std::iter::repeat_n(f.as_constant(value).unwrap_or(0), f.ty(value).lanes()));
        }
        layout
    }
}

struct Frame {
    function: usize,
    lanes: Vec<u128>,
    /// For each open block, outermost first, the index of its next op.
    places: Vec<(BlockId, usize)>,
    allocas: HashMap<OpId, u64>,
}

struct Own {
    ids: Ids,
    private: Objects,
    indexed: Objects,
    is_discarded: bool,
}

struct WorkItem {
    frames: Vec<Frame>,
    own: Own,
}

impl Program<'_, '_> {
    fn frame(&self, function: usize, arguments: &[u128]) -> Frame {
        let f = &self.module.functions[function];
        let mut frame = Frame {
            function,
            lanes: self.layouts[function].initial.clone(),
            places: vec![(f.entry(), 0)],
            allocas: HashMap::new(),
        };
        self.assign(&mut frame, f.params().iter().copied(), arguments);
        frame
    }

    fn range(&self, frame: &Frame, value: Value) -> std::ops::Range<usize> {
        let first = self.layouts[frame.function].first[value] as usize;
        first..first + self.module.functions[frame.function].ty(value).lanes()
    }

    fn gather(&self, frame: &Frame, values: &[Value]) -> Lanes {
        values.iter().flat_map(|&value| frame.lanes[self.range(frame, value)].iter().copied()).collect()
    }

    fn assign(&self, frame: &mut Frame, targets: impl Iterator<Item = Value>, lanes: &[u128]) {
        let mut lanes = lanes.iter();
        for target in targets {
            let range = self.range(frame, target);
            frame.lanes[range].iter_mut().zip(&mut lanes).for_each(|(place, lane)| *place = *lane);
        }
    }
}

type Lanes = SmallVec<[u128; 8]>;

impl WorkItem {
    fn new(program: &Program, kernel: usize, ids: Ids, memory: &mut Memory, conditions: Conditions) -> WorkItem {
        let (f, mut arguments) = (&program.module.functions[kernel], Lanes::new());
        let segment = memory.dispatch.map_or(ARGUMENT_TAG.into(), |dispatch| dispatch.kernarg);
        for ((&param, attrs), offset) in f.params().iter().zip(&f.param_attrs).zip(memory.argument_offsets.clone()) {
            match (attrs.get(Key::ByValue), f.ty(param)) {
                (Some(_), _) => arguments.push((segment + u64::from(offset)).into()),
                (None, ty) => arguments
                    .extend(unpack(memory.shared(Space::Arguments, offset, ty.bytes(), false).unwrap_or_default(), ty)),
            }
        }
        let frame_of =
            |key: Key| Objects::single(filled(f.attrs.get(key).unwrap_or(0).min(1 << 20) * 4, conditions.garbage));
        let own = Own {
            ids,
            private: frame_of(Key::ScratchDwords),
            indexed: frame_of(if f.attrs.has(Key::SpilledSgprs) { Key::SpilledSgprs } else { Key::IndexedDwords }),
            is_discarded: false,
        };
        WorkItem { frames: vec![program.frame(kernel, &arguments)], own }
    }
}

/// The lanes of a value in memory, where they follow each other bit by bit.
fn unpack(bytes: &[u8], ty: Type) -> Lanes {
    let bit = |index: usize| bytes.get(index / 8).map_or(0, |byte| u128::from(byte >> (index % 8)));
    let (bits, step) = (usize::from(ty.bits), if ty.bits.is_multiple_of(8) { 8 } else { 1 });
    let lane = |lane: usize| (0..bits).step_by(step).map(|at| (bit(lane * bits + at) & mask(step as u8)) << at).sum();
    (0..ty.lanes()).map(lane).collect()
}

fn pack(lanes: &[u128], ty: Type) -> SmallVec<[u8; 16]> {
    let (bits, step) = (usize::from(ty.bits), if ty.bits.is_multiple_of(8) { 8 } else { 1 });
    let mut bytes = SmallVec::from_elem(0, ty.bytes() as usize);
    for at in (0..bits * lanes.len()).step_by(step) {
        bytes[at / 8] |= ((lanes[at / bits] >> (at % bits) & mask(step as u8)) as u8) << (at % 8);
    }
    bytes
}

#[derive(PartialEq)]
enum Stop {
    Barrier,
    Discarded,
}

/// Memory as one work-item sees it.
struct View<'v> {
    memory: &'v mut Memory,
    /// Those of the globals.
    addresses: &'v [u64],
    own: &'v mut Own,
    fault: Option<String>,
    stop: Option<Stop>,
}

/// The space that a flat pointer leads to, and the address there.
fn resolved(space: Space, address: u64) -> (Space, u64) {
    match (space, (address >> 32) as u32) {
        (Space::Flat, SHARED_APERTURE) => (Space::Local, address & 0xffff_ffff),
        (Space::Flat, PRIVATE_APERTURE) => (Space::Private, address & 0xffff_ffff),
        (Space::Flat, _) => (Space::Global, address),
        _ => (space, address),
    }
}

impl View<'_> {
    /// The dwords that `dialects/` reads from the space `dispatch`.
    fn dispatch(&self) -> Vec<u32> {
        let dispatch = self.memory.dispatch.unwrap_or_default();
        let apertures = u64::from(SHARED_APERTURE) | u64::from(PRIVATE_APERTURE) << 32;
        let wide = [dispatch.kernarg, dispatch.packet, dispatch.tables, apertures, dispatch.queue, 0];
        let halves = wide.iter().chain(self.addresses).flat_map(|&value| [value as u32, (value >> 32) as u32]);
        self.own.ids.as_flattened().iter().copied().chain(halves).collect()
    }

    fn place(&mut self, space: Space, address: u64, count: u32, writes: bool) -> Option<&mut [u8]> {
        let (space, address) = resolved(space, address);
        match space {
            Space::Private => self.own.private.bytes(address, count),
            Space::Indexed => self.own.indexed.bytes(address, count),
            _ => self.memory.shared(space, address, count, writes),
        }
    }

    fn transfer(&mut self, space: Space, address: u64, count: u32, value: Option<u128>) -> u128 {
        let outcome = access(self.place(space, address, count, value.is_some()), space, address, count, value);
        outcome.map_err(|fault| self.fault.get_or_insert(fault)).unwrap_or(0)
    }
}

impl Machine for View<'_> {
    fn read(&mut self, space: Space, address: u64, bytes: u32) -> u128 {
        match space {
            Space::Dispatch => self
                .dispatch()
                .iter()
                .skip(address as usize / 4)
                .take(bytes as usize / 4)
                .rfold(0, |all, &dword| all << 32 | u128::from(dword)),
            _ => self.transfer(space, address, bytes, None),
        }
    }

    fn write(&mut self, space: Space, address: u64, bytes: u32, value: u128) {
        self.transfer(space, address, bytes, Some(value));
    }

    fn barrier(&mut self) {
        self.stop = Some(Stop::Barrier);
    }

    fn discard(&mut self) {
        (self.stop, self.own.is_discarded) = (Some(Stop::Discarded), true);
    }
}

struct Runner<'r, 'a> {
    program: &'r Program<'r, 'a>,
    view: View<'r>,
    races: &'r mut Races,
    chip: &'r Chip,
    conditions: Conditions,
}

impl Runner<'_, '_> {
    /// Runs to the next barrier, or to the end, where no frames are left.
    fn run(&mut self, frames: &mut Vec<Frame>, steps: &mut u64) -> Result<(), String> {
        while let Some(frame) = frames.last_mut().filter(|_| self.view.stop.is_none()) {
            let f = &self.program.module.functions[frame.function];
            let Some((block, next)) = frame.places.last_mut() else { break };
            let Some(&id) = f.blocks[*block].ops.get(*next) else {
                // The end of a bundle or a clause.
                frame.places.pop();
                continue;
            };
            *next += 1;
            match steps.checked_sub(1) {
                Some(left) => *steps = left,
                None => {
                    self.view.fault =
                        Some(format!("the work-group has run {} ops: is a loop endless?", self.conditions.max_steps))
                }
            }
            self.step(frames, f, id);
            if let Some(fault) = self.view.fault.take() {
                return Err(format!("{fault}, at '{}' ({})", f.ops[id].name(), f.ops[id].loc));
            }
        }
        if self.view.stop == Some(Stop::Discarded) {
            frames.clear();
        }
        Ok(())
    }

    fn step(&mut self, frames: &mut Vec<Frame>, f: &Function, id: OpId) {
        let (program, op, depth) = (self.program, &f.ops[id], frames.len());
        let frame = &mut frames[depth - 1];
        let operands = program.gather(frame, op.operands);
        let enter = |frame: &mut Frame, block: BlockId, lanes: &[u128]| {
            program.assign(frame, f.blocks[block].params.iter().copied(), lanes);
            frame.places.push((block, 0));
        };
        match op.code {
            generic::IF => enter(frame, op.blocks[usize::from(operands[0] == 0)], &[]),
            generic::BR | generic::COND_BR => {
                let taken = f.edges(op).nth(usize::from(op.code == generic::COND_BR && operands[0] == 0));
                frame.places.pop();
                taken.into_iter().for_each(|(target, arguments)| {
                    enter(frame, target, &program.gather(frame, &op.operands[arguments]))
                });
            }
            generic::YIELD | generic::BREAK | generic::CONTINUE => {
                let wanted = if op.code == generic::YIELD { generic::IF } else { generic::LOOP };
                let owner = std::iter::from_fn(|| frame.places.pop().and_then(|_| current_op(f, frame)))
                    .find(|owner| owner.code == wanted);
                match owner {
                    Some(owner) if op.code == generic::CONTINUE => enter(frame, owner.blocks[0], &operands),
                    _ => program.assign(frame, owner.into_iter().flat_map(|owner| owner.results.iter()), &operands),
                }
            }
            generic::CALL if depth == MAX_CALL_DEPTH => {
                self.view.fault = Some(format!("calls nest at most {MAX_CALL_DEPTH} deep"))
            }
            generic::CALL => frames.push(program.frame(op.attrs.get(Key::Callee).unwrap_or(0) as usize, &operands)),
            generic::RETURN => {
                frames.pop();
                if let Some(caller) = frames.last_mut() {
                    let call = current_op(&program.module.functions[caller.function], caller);
                    program.assign(caller, call.into_iter().flat_map(|call| call.results.iter()), &operands);
                }
            }
            generic::UNREACHABLE => self.view.fault = Some("control has reached what it should not".to_owned()),
            _ if !op.blocks.is_empty() => enter(frame, op.blocks[0], &operands),
            _ => {
                let results = self.compute(frame, f, id, operands);
                program.assign(frame, op.results.iter(), &results);
            }
        }
    }

    fn compute(&mut self, frame: &mut Frame, f: &Function, id: OpId, mut operands: Lanes) -> Lanes {
        let (op, garbage) = (&f.ops[id], self.conditions.garbage);
        let one = |value: u64| Lanes::from_elem(value.into(), 1);
        let ty =
            op.results.iter().chain(op.operands.iter().copied().rev()).next().map_or(Type::I1, |value| f.ty(value));
        match op.code {
            generic::ALLOCA => {
                let size = op.attrs.get(Key::Size).unwrap_or(0).min(1 << 24);
                one(*frame.allocas.entry(id).or_insert_with(|| self.view.own.private.add(0, filled(size, garbage))))
            }
            generic::ADDRESS_OF => one(self.program.addresses[op.attrs.get(Key::Global).unwrap_or(0) as usize]),
            generic::IMPLICIT_ARGUMENTS => {
                one(self.view.memory.dispatch.unwrap_or_default().kernarg + u64::from(self.view.memory.implicit_offset))
            }
            // Their meanings read TeraScale's argument buffer.
            code if self.chip.is_gcn()
                && let Some(kind) = LAUNCH_SIZES.iter().position(|&size| size == code.row().canonical) =>
            {
                one(self.program.sizes[kind][operands[0].min(2) as usize].into())
            }
            gcn::S_LOAD_DWORDX8 | gcn::S_LOAD_DWORDX16 => (0..op.results.len() as u64)
                .map(|dword| self.view.read(Space::Constant, (operands[0] as u64).wrapping_add(4 * dword), 4))
                .collect(),
            generic::LOAD | generic::STORE => self.load_or_store(op, ty, &operands),
            generic::BUILD => operands,
            generic::BITCAST => unpack(&pack(&operands, f.ty(op.operands[0])), ty),
            generic::EXTRACT | generic::INSERT => {
                let index = operands
                    .pop()
                    .and_then(|index| usize::try_from(index).ok())
                    .filter(|&index| index < f.ty(op.operands[0]).lanes());
                match (op.code, index) {
                    (_, None) => Lanes::from_elem(garbage & mask(ty.bits), ty.lanes()),
                    (generic::EXTRACT, Some(index)) => Lanes::from_elem(operands[index], 1),
                    (_, Some(index)) => {
                        operands.swap_remove(index);
                        operands
                    }
                }
            }
            _ => self.by_meaning(f, op, ty, &operands),
        }
    }

    fn load_or_store(&mut self, op: &Op, ty: Type, operands: &[u128]) -> Lanes {
        let (space, address) = resolved(op.attrs.space().unwrap_or(Space::Global), operands[0] as u64);
        let stored = (op.code == generic::STORE).then(|| pack(&operands[1..], ty));
        if self.conditions.detects_races
            && self.races.is_race(space, address, ty.bytes(), stored.is_some(), self.view.own.ids)
        {
            self.view.fault = Some("this loads what another work-item has just stored".to_owned());
        }
        // On TeraScale arguments are aligned from byte 36, so no more than a dword's alignment is ever relied on.
        if !address.is_multiple_of(op.attrs.align().min(if self.chip.is_gcn() { 16 } else { 4 }).into()) {
            self.view.fault = Some(format!("the address {address:#x} lacks the alignment that the IR promises"));
        }
        match (self.view.place(space, address, ty.bytes(), stored.is_some()), stored) {
            (Some(place), None) => return unpack(place, ty),
            (Some(place), Some(bytes)) => place.copy_from_slice(&bytes),
            (None, stored) => self.view.fault = access(None, space, address, ty.bytes(), stored.map(|_| 0)).err(),
        }
        Lanes::new()
    }

    fn by_meaning(&mut self, f: &Function, op: &Op, ty: Type, operands: &[u128]) -> Lanes {
        let (widths, lanes, Conditions { perturbation, garbage, .. }) = (f.widths(op), ty.lanes(), self.conditions);
        let mut env = Env { perturbation, garbage, machine: Some(&mut self.view), ..Env::new(self.chip) };
        let mut results = Lanes::new();
        for lane in 0..lanes {
            let mut values = [0; MAX_OPERANDS];
            for (index, value) in values[..op.operands.len()].iter_mut().enumerate() {
                let sign = |flag: Flags| {
                    if op.flags.intersects(flag) {
                        sign_bit(op.code.row().operands[index].float_width(widths))
                    } else {
                        0
                    }
                };
                *value = operands[index * lanes + lane];
                *value = op.attrs.part(index).map_or(*value, |part| part.of(*value as u32).into());
                *value = if index < 3 { *value & !sign(Flags::abs(index)) ^ sign(Flags::neg(index)) } else { *value };
            }
            let (mut value, is_specified) = evaluate(&mut env, op.code, widths, &values);
            if op.flags.contains(Flags::CLAMP) {
                value = evaluate(&mut env, amdil::CLAMP, [0, 0], &[value]).0;
            }
            let value = if is_specified { value } else { garbage };
            let own = op.code.row().results.len();
            results.extend((0..own).map(|index| value >> (32 * index) & mask(ty.bits)));
            if let Some(flag) = op.code.row().flag.filter(|_| op.results.len() > own) {
                results.push(evaluate(&mut env, flag, widths, &values).0);
            }
        }
        results
    }
}

/// The op of a frame's innermost open block that is running.
fn current_op<'f, 'a>(f: &'f Function<'a>, frame: &Frame) -> Option<&'f Op<'a>> {
    frame.places.last().map(|&(block, next)| &f.ops[f.blocks[block].ops[next - 1]])
}
