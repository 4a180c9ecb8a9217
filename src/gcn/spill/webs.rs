//! The values that region edges join and that are never live together. In one slot, they need no copies between them.

use super::is_constant;
use crate::gcn::liveness::Liveness;
use crate::gcn::{bank, dwords};
use crate::ir::*;
use crate::regalloc::{Segment, Track};
use crate::tables::generic;
use hashbrown::HashMap;

#[derive(Default)]
pub struct Webs {
    /// A value that is in neither is a web of its own.
    leaders: HashMap<Value, Value>,
    members: HashMap<Value, (Vec<Value>, Track)>,
}

impl Webs {
    pub fn of(f: &Function, live: &Liveness, wanted: Bank) -> Webs {
        let (mut webs, mut edges) = (Webs::default(), f.region_edges());
        edges.sort_by_key(|edge| matches!(f.ops[edge.op].code, generic::LOOP | generic::BREAK));
        let can_join = |value: Value| {
            let is_whole = live.cells.get(live.first_cell[value] as usize).is_some_and(|cell| cell.owner == value);
            bank(f, value) == Some(wanted) && is_whole && dwords(f, value) == 1 && !is_constant(f, value)
        };
        for edge in edges {
            for (&source, target) in f.ops[edge.op].operands.iter().zip(edge.targets) {
                if can_join(source) && can_join(target) {
                    webs.join(live, [source, target].map(|value| webs.leader(value)));
                }
            }
        }
        webs
    }

    pub fn leader(&self, value: Value) -> Value {
        self.leaders.get(&value).copied().unwrap_or(value)
    }

    pub fn members(&self, leader: Value) -> Vec<Value> {
        self.members.get(&leader).map_or(vec![leader], |(members, _)| members.clone())
    }

    fn join(&mut self, live: &Liveness, mut leaders: [Value; 2]) {
        for leader in leaders {
            let segments = live.cells[live.first_cell[leader] as usize].segments.iter();
            let segments = segments.map(|own| Segment { start: own.start, end: own.end, content: leader.0 });
            self.members.entry(leader).or_insert_with(|| (vec![leader], Track(segments.collect())));
        }
        leaders.sort_by_key(|leader| self.members[leader].0.len());
        let [small, large] = leaders;
        if small != large
            && self.members[&small].1.obstacle(&self.members[&large].1).is_none()
            && let (Some((members, track)), Some(joined)) = (self.members.remove(&small), self.members.get_mut(&large))
        {
            self.leaders.extend(members.iter().map(|&member| (member, large)));
            joined.0.extend(members);
            track.0.into_iter().for_each(|segment| joined.1.insert(segment));
        }
    }
}
