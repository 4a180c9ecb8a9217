//! Finds two plain accesses to one byte, one of them a write, with nothing that orders them.
//!
//! A barrier orders a group's accesses. So does a release after the first access that an acquire before the second has
//! followed in time. Their addresses are not compared: that can hide a race, and never makes one up.

use crate::spec::Space;
use hashbrown::HashMap;
use smallvec::SmallVec;

/// What runs its own accesses in order: a wave on the simulator, and a work-item on the interpreter.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Actor {
    pub group: [u32; 3],
    pub index: u32,
}

#[derive(Clone, Copy)]
pub struct Touch<Site> {
    pub actor: Actor,
    pub local_id: [u32; 3],
    pub writes: bool,
    /// It is atomic or volatile, and so races with nothing.
    pub synchronizes: bool,
    pub site: Site,
}

#[derive(Clone, Copy)]
struct Record<Site> {
    touch: Touch<Site>,
    time: u64,
    /// A bit for each byte of the dword.
    bytes: u8,
}

#[derive(Default)]
struct History {
    /// In order: the time up to which accesses were released, and the time when.
    releases: Vec<(u64, u64)>,
    acquired: u64,
}

impl History {
    fn release(&mut self, through: u64, time: u64) {
        let at = self.releases.partition_point(|&(other, _)| other < through);
        if self.releases.get(at).is_none_or(|&(other, _)| other != through) {
            self.releases.insert(at, (through, time));
        }
    }

    fn has_released(&self, access: u64, by: u64) -> bool {
        let first = self.releases.partition_point(|&(through, _)| through < access);
        self.releases.get(first).is_some_and(|&(_, time)| time <= by)
    }
}

/// A barrier hands what each member has done to all.
#[derive(Default)]
struct Group {
    history: History,
    barrier: u64,
    acquired_by_any: u64,
}

/// A dword, with the group for one of local memory.
type Dword = (Option<[u32; 3]>, u64);

type Records<Site> = SmallVec<[Record<Site>; 2]>;

pub struct Races<Site> {
    records: HashMap<Dword, Records<Site>>,
    actors: HashMap<Actor, History>,
    groups: HashMap<[u32; 3], Group>,
    time: u64,
}

impl<Site: Copy> Races<Site> {
    pub fn new() -> Self {
        Races { records: HashMap::new(), actors: HashMap::new(), groups: HashMap::new(), time: 0 }
    }

    pub fn pass_barrier(&mut self, group: [u32; 3]) {
        let group = self.groups.entry(group).or_default();
        (group.barrier, group.history.acquired) = (self.time, group.acquired_by_any);
    }

    fn release(&mut self, actor: Actor, time: u64) {
        self.actors.entry(actor).or_default().release(time, time);
        let group = self.groups.entry(actor.group).or_default();
        group.history.release(group.barrier.min(time), time);
    }

    fn is_ordered(&self, earlier: &Record<Site>, actor: Actor) -> bool {
        let histories = |actor: Actor| {
            self.actors.get(&actor).into_iter().chain(self.groups.get(&actor.group).map(|group| &group.history))
        };
        let (other, acquired) = (earlier.touch.actor, histories(actor).map(|history| history.acquired).max());
        other == actor
            || other.group == actor.group
                && self.groups.get(&actor.group).is_some_and(|own| earlier.time <= own.barrier)
            || histories(other).any(|history| history.has_released(earlier.time, acquired.unwrap_or(0)))
    }

    /// Gives the earlier access that this one races with.
    pub fn touch(&mut self, space: Space, address: u64, count: u32, touch: Touch<Site>) -> Option<Touch<Site>> {
        matches!(space, Space::Global | Space::Local).then_some(())?;
        self.time += 1;
        let (time, end) = (self.time, address.saturating_add(count.into()));
        for dword in address / 4..end.div_ceil(4) {
            let bytes: u8 =
                (0..4).filter(|byte| (address..end).contains(&(4 * dword + byte))).map(|byte| 1 << byte).sum();
            let key = ((space == Space::Local).then_some(touch.actor.group), dword);
            let mut records: Records<Site> = self.records.remove(&key).unwrap_or_default();
            let mut conflicts =
                records.iter().filter(|other| other.bytes & bytes != 0 && (other.touch.writes || touch.writes));
            if touch.synchronizes {
                // In machine code an atomic store looks like any other, until it is read atomically.
                conflicts
                    .filter(|other| other.touch.writes)
                    .for_each(|other| self.release(other.touch.actor, other.time));
                records.retain(|other| other.bytes & bytes == 0);
            } else if let Some(other) = conflicts.find(|other| !self.is_ordered(other, touch.actor)) {
                return Some(other.touch);
            } else {
                // A write follows all that it covers. Of the readers, the first and the last are kept.
                let mut readers = 0;
                records.retain(|other| {
                    let is_covered = other.bytes & !bytes == 0 && (touch.writes || !other.touch.writes);
                    readers += u32::from(is_covered);
                    !is_covered || !touch.writes && readers == 1 && other.touch.actor != touch.actor
                });
                records.push(Record { touch, time, bytes });
            }
            self.records.insert(key, records);
        }
        if touch.synchronizes {
            self.release(touch.actor, time);
            self.actors.entry(touch.actor).or_default().acquired = time;
            self.groups.entry(touch.actor.group).or_default().acquired_by_any = time;
        }
        None
    }
}

pub fn work_item([i, j, k]: [u32; 3], [x, y, z]: [u32; 3]) -> String {
    format!("work-item ({i}, {j}, {k}) of work-group ({x}, {y}, {z})")
}

/// The reason of a fault, whose place is that of the later access.
pub fn describe<Site>(space: Space, address: u64, writes: bool, earlier: &Touch<Site>, site: &str) -> String {
    let kind = |writes: bool| if writes { "write" } else { "read" };
    format!(
        "nothing orders the {} by {} at {site} before this {} of {address:#x} in {} memory",
        kind(earlier.writes),
        work_item(earlier.local_id, earlier.actor.group),
        kind(writes),
        space.name()
    )
}
