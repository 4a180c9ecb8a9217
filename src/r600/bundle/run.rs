//! What is left of a run while it is scheduled, and which of its ops are ready.

use super::dag::{Edges, Node};
use super::group::Few;
use crate::ir::*;
use crate::r600::*;
use smallvec::SmallVec;

/// How far past the first unscheduled op the scheduler looks.
const WINDOW: usize = 400;

pub struct Clause {
    pub block: BlockId,
    pub words: usize,
    pub locks: Few<2>,
}

pub struct Run {
    pub nodes: Vec<Node>,
    pub edges: Edges,
    pub is_done: Vec<bool>,
    pub first_left: usize,
    pub left: usize,
    /// The nodes before this one are in the window.
    pub admitted: usize,
    /// By falling height.
    pub ready_alu: Vec<u32>,
    /// In the source's order.
    pub ready_fetches: Vec<u32>,
    pub ready_writes: Vec<u32>,
    /// The nodes that must be in the next group.
    pub followers: SmallVec<[u32; 2]>,
    /// The PRED_SET of the `if` after the run. It goes in the last group.
    pub predicate: Option<u32>,
    pub limit: i32,
    /// How far past the first unscheduled op one may be, and ignore the limit.
    pub leeway: usize,
    pub clause: Option<Clause>,
}

impl Run {
    fn make_ready(&mut self, index: u32) {
        let node = &self.nodes[index as usize];
        let insert_in_order = |list: &mut Vec<u32>| list.insert(list.partition_point(|&other| other < index), index);
        match node.engine {
            _ if index > 0 && self.nodes[index as usize - 1].leads => self.followers.push(index),
            _ if self.predicate == Some(index) || index as usize >= self.admitted => {}
            Engine::Fetch => insert_in_order(&mut self.ready_fetches),
            Engine::ControlFlow => insert_in_order(&mut self.ready_writes),
            _ => {
                let rank = |index: u32| u64::from(!self.nodes[index as usize].height) << 32 | u64::from(index);
                let own = rank(index);
                self.ready_alu.insert(self.ready_alu.partition_point(|&other| rank(other) < own), index);
            }
        }
    }

    pub fn slide_window(&mut self) {
        while self.is_done.get(self.first_left) == Some(&true) {
            self.first_left += 1;
        }
        while self.admitted < self.nodes.len().min(self.first_left + WINDOW) {
            self.admitted += 1;
            let index = self.admitted - 1;
            if self.nodes[index].waiting_for == 0 && !(index > 0 && self.nodes[index - 1].leads) {
                self.make_ready(index as u32);
            }
        }
    }

    /// Lets go of the successors that may share the node's group, or of the others.
    #[inline]
    pub fn release(&mut self, index: u32, sharing: bool) {
        let node = &self.nodes[index as usize];
        let mut list = if sharing { node.sharers } else { node.successors };
        while let Some(successor) = self.edges.next(&mut list) {
            let waiting_for = &mut self.nodes[successor as usize].waiting_for;
            *waiting_for -= 1;
            if *waiting_for == 0 {
                self.make_ready(successor);
            }
        }
    }

    #[inline]
    pub fn mark_done(&mut self, index: u32) {
        self.is_done[index as usize] = true;
        self.left -= 1;
        self.release(index, true);
    }
}
