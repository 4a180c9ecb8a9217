//! Chooses the regions in which the extracted ops are computed.
//!
//! An op stays where its source was if that covers all of its users, and otherwise goes to the innermost region that
//! does. From there it leaves every loop that it does not depend on. A region that would lose much work that way may be
//! one that seldom runs, so its ops are computed again in each region that needs them.

use super::extract::{Class, Extraction};
use super::node::{Kind, Time};
use super::skeleton::Skeleton;
use egg::Language;
use smallvec::SmallVec;

/// How many ops may leave a region because others have them too, and in how many regions one is computed at most.
const MAX_SHARED: u32 = 20;
const MAX_COPIES: usize = 8;
/// In ops of the source.
const MAX_SINKING: Time = 100;

/// For each scope, its ops as their time and class, in order.
pub type Schedule = Vec<Vec<(Time, usize)>>;

/// If it `sinks`, an op goes into the one arm that needs it.
pub fn place(extraction: &Extraction, skeleton: &Skeleton, sinks: bool) -> Schedule {
    let (schedule, lost) = Placer::run(extraction, skeleton, sinks, &vec![0; skeleton.scopes.len()]);
    if lost.iter().all(|&count| count <= MAX_SHARED) {
        schedule
    } else {
        Placer::run(extraction, skeleton, sinks, &lost).0
    }
}

struct Placer<'p> {
    extraction: &'p Extraction,
    skeleton: &'p Skeleton,
    sinks: bool,
    /// How many ops each scope would lose if all were shared.
    lost: &'p [u32],
    /// For each class, the scope of its source op, outside the loops that it does not depend on.
    homes: Vec<usize>,
    /// For each class: the scopes that need it, of which none is in another, and the time of the first user in each.
    needs: Vec<SmallVec<[(usize, Time); 1]>>,
}

impl Placer<'_> {
    fn run(extraction: &Extraction, skeleton: &Skeleton, sinks: bool, lost: &[u32]) -> (Schedule, Vec<u32>) {
        let needs = std::iter::repeat_with(SmallVec::new).take(extraction.classes.len()).collect();
        let mut placer = Placer { extraction, skeleton, sinks, lost, homes: Vec::new(), needs };
        let home = |(index, class): (usize, &Class)| match class.references {
            0 => 0,
            _ => placer.outside_loops(index, skeleton.timeline[class.info.birth as usize].1),
        };
        placer.homes = extraction.classes.iter().enumerate().map(home).collect();
        for (index, scope) in skeleton.scopes.iter().enumerate() {
            for item in &scope.items {
                item.roots
                    .iter()
                    .filter_map(|&root| extraction.index(root))
                    .for_each(|root| placer.need(root, index, item.end));
            }
        }
        let (mut schedule, mut lost) = (vec![Vec::new(); skeleton.scopes.len()], vec![0; skeleton.scopes.len()]);
        for (index, class) in extraction.classes.iter().enumerate().rev().filter(|(_, class)| class.references > 0) {
            let (node, home) = (extraction.node(index), placer.homes[index]);
            for at in 0..placer.needs[index].len() {
                let (scope, first_use) = placer.needs[index][at];
                let time = class.info.birth.min(first_use);
                node.children().iter().for_each(|&child| placer.need(child.into(), scope, time));
                if node.kind == Kind::Op {
                    schedule[scope].push((time, index));
                    lost[home] += u32::from(placer.common(scope, home) != home);
                }
            }
        }
        for ops in &mut schedule {
            // They were found from the last to the first, and so are nearly in order.
            ops.reverse();
            ops.sort();
        }
        (schedule, lost)
    }

    fn common(&self, mut a: usize, mut b: usize) -> usize {
        let scopes = &self.skeleton.scopes;
        while a != b {
            if scopes[a].depth > scopes[b].depth { a = scopes[a].parent } else { b = scopes[b].parent }
        }
        a
    }

    fn outside_loops(&self, class: usize, mut scope: usize) -> usize {
        let (scopes, anchor) = (&self.skeleton.scopes, self.extraction.classes[class].info.anchor);
        while let Some(body) = scopes[scope].in_loop.filter(|&body| scopes[body].start > anchor) {
            scope = scopes[body].parent;
        }
        scope
    }

    /// Its operands stay live on the way, which is cheap only if that is short or they are uniform.
    fn may_sink(&self, class: usize, home: usize, scope: usize) -> bool {
        let (scopes, info) = (&self.skeleton.scopes, self.extraction.classes[class].info);
        let is_near = scopes[scope].start <= info.birth + MAX_SINKING;
        self.sinks && scopes[scope].loops == scopes[home].loops && (is_near || !info.is_divergent)
    }

    fn need(&mut self, class: usize, scope: usize, mut time: Time) {
        let home = self.homes[class];
        match &mut self.needs[class][..] {
            // These need no place, and have no operands to place.
            _ if matches!(self.extraction.node(class).kind, Kind::Constant | Kind::Leaf) => return,
            [] if scope == home => return self.needs[class].push((scope, time)),
            [(only, first)] if scope == home && *only == home => return *first = time.min(*first),
            _ => {}
        }
        let mut needs = std::mem::take(&mut self.needs[class]);
        let mut scope = self.outside_loops(class, scope);
        if self.common(home, scope) == home && !self.may_sink(class, home, scope) {
            scope = home;
        }
        let is_shared = self.lost[home] <= MAX_SHARED || needs.len() == MAX_COPIES;
        let is_at_home = |scope: usize| self.common(home, scope) == home;
        let owner = |scope: usize| self.skeleton.timeline[self.skeleton.scopes[scope].start as usize].0;
        let joins = |a: usize, b: usize| {
            is_shared || is_at_home(a) && is_at_home(b) || owner(a) == owner(b) || [a, b].contains(&self.common(a, b))
        };
        while let Some(at) = needs.iter().position(|&(other, _)| joins(other, scope)) {
            let (other, first) = needs.swap_remove(at);
            (scope, time) = (self.outside_loops(class, self.common(other, scope)), time.min(first));
        }
        needs.push((scope, time));
        self.needs[class] = needs;
    }
}
