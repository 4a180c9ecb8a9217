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
    pub successors: Head,
    /// The successors that may share this node's group: they only overwrite what this one reads.
    pub sharers: Head,
    pub waiting_for: u32,
    /// The next node comes right after this one. It reads the LDS queue or AR, or is the rest of a sample with gradients.
    pub leads: bool,
    /// A barrier or a kill, which is alone in its group, and last in its clause.
    pub is_final: bool,
    /// The longest path from here to the end.
    pub height: u32,
    /// The most fetches on a path to here.
    pub level: u32,
    /// The lowest level of the fetches that depend on it.
    pub due: u32,
}

/// The nodes at the ends of each node's edges.
pub type Edges = Lists<u32>;

/// To a cell, or to memory.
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
    edges: Edges,
    /// How many leaders come right before the last node.
    leaders: usize,
    histories: [History; 4],
}

impl Dag {
    /// A leader takes on its follower's dependences, so that nothing can hold the follower up.
    #[inline]
    fn depend(&mut self, on: u32, may_share: bool) {
        let last = self.nodes.len() - 1;
        let node = if (on as usize) < last - self.leaders { last - self.leaders } else { last };
        if node as u32 != on {
            let Node { successors, sharers, .. } = &mut self.nodes[on as usize];
            self.edges.push(if may_share { sharers } else { successors }, node as u32);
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
    pub(super) fn dependences(&mut self, run: &[OpId]) -> (Vec<Node>, Edges) {
        let (f, first) = (&*self.b.f, self.nodes_so_far);
        self.nodes_so_far += run.len() as u32;
        let (nodes, edges) = (Vec::with_capacity(run.len()), Edges::with_capacity(2 * run.len()));
        let mut dag = Dag { nodes, edges, leaders: 0, histories: Default::default() };
        let mut shared_cells = HashMap::<Value, Accesses>::new();
        for (&id, index) in run.iter().zip(0..) {
            let (op, row) = (&f.ops[id], f.ops[id].code.row());
            let sets_gradient = matches!(op.code, r600::TEX_SET_GRADIENTS_H | r600::TEX_SET_GRADIENTS_V);
            let leads = (sets_gradient || matches!(row.storage, Storage::LdsQueue | Storage::AddressRegister))
                && index as usize + 1 < run.len();
            dag.nodes.push(Node {
                op: id,
                engine: engine(op),
                successors: Head::default(),
                sharers: Head::default(),
                waiting_for: 0,
                leads,
                is_final: row.form == Form::Alu && row.has_effect(),
                height: 0,
                level: 0,
                due: u32::MAX,
            });
            for &operand in op.operands {
                if let Some(definition) = self.definitions[operand].checked_sub(first) {
                    dag.depend(definition, false);
                }
                if self.cells.is_shared(operand) {
                    shared_cells.entry(self.cells.find(operand)).or_default().reads_since.push(index);
                }
            }
            for result in op.results.iter() {
                self.definitions[result] = first + index;
                if self.cells.is_shared(result) {
                    let fresh = Accesses { last_write: Some(index), ..Accesses::default() };
                    if let Some(earlier) = shared_cells.insert(self.cells.find(result), fresh) {
                        dag.follow(&earlier, true, true);
                    }
                }
            }
            if dag.leaders > 0 && engine(op) == Engine::Fetch {
                dag.depend(index - 1, false);
            }
            if row.has_effect() {
                dag.order_effect(f, op);
            }
            dag.leaders = if leads { dag.leaders + 1 } else { 0 };
        }
        prioritize(f, &mut dag.nodes, &dag.edges);
        (dag.nodes, dag.edges)
    }
}

fn prioritize(f: &Function, nodes: &mut [Node], edges: &Edges) {
    let ends = |list: Head| edges.iter(list).map(|node| node as usize);
    for index in 0..nodes.len() {
        let Node { successors, sharers, level, engine, .. } = nodes[index];
        let level = level + u32::from(engine == Engine::Fetch);
        if level > 0 {
            let raise = |successor: usize| nodes[successor].level = nodes[successor].level.max(level);
            ends(successors).chain(ends(sharers)).for_each(raise);
        }
    }
    for index in (0..nodes.len()).rev() {
        let node = &nodes[index];
        let latency = match node.engine {
            Engine::Fetch => FETCH_LATENCY,
            Engine::Alu => 1 + u32::from(f.ops[node.op].code.row().storage == Storage::LdsQueue),
            _ => 0,
        };
        let (mut height, mut due) = (latency, node.due);
        let mut meet = |successor: &Node, distance: u32| {
            height = height.max(successor.height + distance);
            due = due.min(if successor.engine == Engine::Fetch { successor.level } else { successor.due });
        };
        ends(node.successors).for_each(|successor| meet(&nodes[successor], latency));
        ends(node.sharers).for_each(|successor| meet(&nodes[successor], 0));
        (nodes[index].height, nodes[index].due) = (height, due);
    }
}
