//! The dependences among the ops of one run, and the priorities that follow from them.

use super::Bundler;
use crate::ir::*;
use crate::isa::r600::MAX_FETCH_CLAUSE;
use crate::r600::*;
use crate::spec::Trait;
use hashbrown::HashMap;
use smallvec::SmallVec;

/// What a fetch counts for on the critical path, in groups. It makes addresses come first.
const FETCH_LATENCY: u32 = 8;

pub struct Node {
    pub op: OpId,
    pub engine: Engine,
    /// Each with whether it may share this node's group: it only overwrites what this one reads.
    pub successors: SmallVec<[(u32, bool); 3]>,
    pub waiting_for: u32,
    /// The next node comes right after this one. It reads the LDS queue or AR, or is the rest of a sample with gradients.
    pub leads: bool,
    /// The longest path from here to the end.
    pub height: u32,
    /// The most fetches on a path to here.
    pub level: u32,
    /// The lowest level of the fetches that depend on it.
    pub due: u32,
}

/// What the current run has done with a value, and with the cell that the value stands for.
#[derive(Clone, Default)]
pub struct Track {
    run: u32,
    definition: Option<u32>,
    cell: Accesses,
}

#[derive(Clone, Default)]
struct Accesses {
    last_write: Option<u32>,
    reads_since: SmallVec<[u32; 2]>,
}

/// Memory whose accesses keep their order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Memory {
    Global,
    Scratch,
    Local,
    Indexed,
}

/// The accesses to one kind of memory: by alias set, and those that may touch any.
#[derive(Default)]
struct History {
    any: Accesses,
    sets: HashMap<u32, Accesses>,
}

struct Dag {
    nodes: Vec<Node>,
    histories: [History; 4],
}

impl Dag {
    /// A leader takes on its follower's dependences, so that nothing can hold the follower up.
    fn depend(&mut self, on: u32, may_share: bool) {
        let last = self.nodes.len() - 1;
        let leaders = (0..last).rev().take_while(|&leader| self.nodes[leader].leads).count();
        let node = if (on as usize) < last - leaders { last - leaders } else { last };
        if node as u32 != on {
            self.nodes[on as usize].successors.push((node as u32, may_share));
            self.nodes[node].waiting_for += 1;
        }
    }

    fn follow(&mut self, accesses: &Accesses, writes: bool, may_share: bool) {
        accesses.last_write.into_iter().for_each(|write| self.depend(write, false));
        accesses.reads_since.iter().filter(|_| writes).for_each(|&read| self.depend(read, may_share));
    }

    fn access(&mut self, memory: Memory, set: Option<u32>, writes: bool) {
        let (node, mut history) = (self.nodes.len() as u32 - 1, std::mem::take(&mut self.histories[memory as usize]));
        self.follow(&history.any, writes, false);
        match set {
            Some(set) => history.sets.get(&set).into_iter().for_each(|accesses| self.follow(accesses, writes, false)),
            None => history.sets.values().for_each(|accesses| self.follow(accesses, writes, false)),
        }
        if set.is_none() && writes {
            history.sets.clear();
        }
        let accesses = set.map_or(&mut history.any, |set| history.sets.entry(set).or_default());
        match writes {
            true => *accesses = Accesses { last_write: Some(node), ..Accesses::default() },
            false => accesses.reads_since.push(node),
        }
        self.histories[memory as usize] = history;
    }

    /// It need not follow the reads before it, if they are few enough to share a clause with those after it. Later writes still do.
    fn await_writes(&mut self, memory: Memory) {
        let history = std::mem::take(&mut self.histories[memory as usize]);
        let mut any = Accesses { last_write: Some(self.nodes.len() as u32 - 1), ..Accesses::default() };
        let all = || history.sets.values().chain([&history.any]);
        let has_room = all().map(|accesses| accesses.reads_since.len()).sum::<usize>() <= MAX_FETCH_CLAUSE;
        for accesses in all() {
            self.follow(accesses, !has_room, false);
            any.reads_since.extend(accesses.reads_since.iter().copied().filter(|_| has_room));
        }
        self.histories[memory as usize].any = any;
    }

    fn order_effect(&mut self, f: &Function, op: &Op) {
        let (row, set) = (op.code.row(), op.attrs.get(Key::Alias));
        let writes = row.is(Trait::Writes) || op.is_pinned();
        match (op.code, row.form) {
            (r600::INDEXED_READ | r600::INDEXED_WRITE, _) => self.access(Memory::Indexed, set, writes),
            // The next atomic may use the same slot of the return buffer.
            (r600::VTX_READ_RETURN, _) => self.access(Memory::Global, None, false),
            (r600::VTX_READ_ROW | r600::CONSTANT_ROW, _) | (_, Form::Texture) => {}
            (_, Form::Fetch) if f.immediate(op.operands[0]) != 1 => {}
            (_, Form::Fetch | Form::Rat) => self.access(Memory::Global, set, writes),
            (_, Form::Scratch) => self.access(Memory::Scratch, set, writes),
            // A group has one LDS op anyway, and a chain of them shows up in the heights.
            (_, Form::Lds) => self.access(Memory::Local, None, true),
            (r600::WAIT_ACK, _) => {
                [Memory::Global, Memory::Scratch].into_iter().for_each(|memory| self.await_writes(memory))
            }
            _ => [Memory::Global, Memory::Local].into_iter().for_each(|memory| self.access(memory, None, true)),
        }
    }
}

impl Bundler<'_, '_> {
    fn track(&mut self, value: Value) -> &mut Track {
        let track = &mut self.tracks[value];
        if track.run != self.runs {
            *track = Track { run: self.runs, ..Track::default() };
        }
        track
    }

    pub(super) fn dependences(&mut self, run: &[OpId]) -> Vec<Node> {
        self.runs += 1;
        let mut dag = Dag { nodes: Vec::with_capacity(run.len()), histories: Default::default() };
        for (&id, index) in run.iter().zip(0..) {
            let op = self.b.f.ops[id];
            let sets_gradient = matches!(op.code, r600::TEX_SET_GRADIENTS_H | r600::TEX_SET_GRADIENTS_V);
            let leads = (sets_gradient
                || matches!(op.code.row().storage, Storage::LdsQueue | Storage::AddressRegister))
                && index as usize + 1 < run.len();
            dag.nodes.push(Node {
                op: id,
                engine: engine(&op),
                successors: SmallVec::new(),
                waiting_for: 0,
                leads,
                height: 0,
                level: 0,
                due: u32::MAX,
            });
            for &operand in op
                .operands
                .iter()
                .filter(|&&operand| self.b.f.as_constant(operand).is_none())
                .collect::<SmallVec<[_; 4]>>()
            {
                self.track(operand).definition.into_iter().for_each(|definition| dag.depend(definition, false));
                if self.cells.is_shared(operand) {
                    self.track(self.cells.find(operand)).cell.reads_since.push(index);
                }
            }
            for result in op.results.iter() {
                self.track(result).definition = Some(index);
                if self.cells.is_shared(result) {
                    let fresh = Accesses { last_write: Some(index), ..Accesses::default() };
                    dag.follow(&std::mem::replace(&mut self.track(self.cells.find(result)).cell, fresh), true, true);
                }
            }
            if index > 0 && dag.nodes[index as usize - 1].leads && engine(&op) == Engine::Fetch {
                dag.depend(index - 1, false);
            }
            if op.code.row().has_effect() {
                dag.order_effect(self.b.f, &op);
            }
        }
        prioritize(self.b.f, &mut dag.nodes);
        dag.nodes
    }
}

fn prioritize(f: &Function, nodes: &mut [Node]) {
    for index in 0..nodes.len() {
        let (node, later) = nodes[index..].split_first_mut().expect("the index is in range");
        for &(successor, _) in &node.successors {
            let successor = &mut later[successor as usize - index - 1];
            successor.level = successor.level.max(node.level + u32::from(node.engine == Engine::Fetch));
        }
    }
    for index in (0..nodes.len()).rev() {
        let (node, later) = nodes[index..].split_first_mut().expect("the index is in range");
        let latency = match node.engine {
            Engine::Fetch => FETCH_LATENCY,
            Engine::Alu => 1 + u32::from(f.ops[node.op].code.row().storage == Storage::LdsQueue),
            _ => 0,
        };
        node.height = latency;
        for &(successor, may_share) in &node.successors {
            let successor = &later[successor as usize - index - 1];
            node.height = node.height.max(successor.height + if may_share { 0 } else { latency });
            node.due = node.due.min(if successor.engine == Engine::Fetch { successor.level } else { successor.due });
        }
    }
}
