//! The order in which work-groups and their waves run.
//!
//! Groups start in order, as on the hardware. Without a seed each runs alone, unless it seems to wait for another.

use super::Conditions;
use super::launch::points;
use fastrand::Rng;

/// The most groups that run at once, each on a compute unit of its own.
pub const UNITS: usize = 64;
/// How many rounds the groups may poll, with none of them ending, before another joins them.
const PATIENCE: u32 = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    Working,
    /// It has read memory in the way that a wait for another would.
    Polling,
    Ended,
}

pub trait Device {
    type Group;
    /// How many can run at once.
    fn capacity(&self) -> usize {
        UNITS
    }

    fn start(&mut self, id: [u32; 3], unit: usize) -> Self::Group;
    /// Gives each wave of the group a turn.
    fn advance(&mut self, group: &mut Self::Group, order: &mut Order) -> Result<Progress, String>;
}

pub struct Order(Option<Rng>);

impl Order {
    pub fn new(seed: u64) -> Order {
        Order((seed != 0).then(|| Rng::with_seed(seed)))
    }

    /// A number below `limit`, if there is a seed.
    pub fn pick(&mut self, limit: usize) -> Option<usize> {
        self.0.as_mut().filter(|_| limit > 0).map(|rng| rng.usize(..limit))
    }

    /// How many steps a wave takes now.
    pub fn turn(&mut self, usual: u32) -> u32 {
        self.pick(8).map_or(usual, |choice| [0, 0, 1, 1, 2, 3, 7, 29][choice])
    }

    /// How many groups run at once from the start.
    pub fn overlap(seed: u64) -> usize {
        Order::new(seed).pick(7).map_or(1, |more| 2 + more)
    }
}

pub fn run_groups<D: Device>(device: &mut D, counts: [u32; 3], conditions: Conditions) -> Result<(), String> {
    let (mut ids, mut order) = (points(counts), Order::new(conditions.seed));
    let (mut running, mut free) = (Vec::new(), Vec::from_iter((0..UNITS).rev()));
    let (mut wanted, mut polls) = (Order::overlap(conditions.seed), 0);
    for round in 0usize.. {
        while running.len() < wanted.min(device.capacity())
            && let Some(id) = if conditions.is_reversed { ids.next_back() } else { ids.next() }
        {
            let unit = free.pop().expect("no more groups are wanted than there are units");
            running.push((device.start(id, unit), unit));
        }
        if running.is_empty() {
            break;
        }
        // The oldest gets half of the rounds, so that an endless loop is found nearly as soon as if it ran alone.
        let usual = if round % 2 == 0 { 0 } else { round / 2 % running.len() };
        let index = order.pick(running.len()).unwrap_or(usual);
        for _ in 0..order.pick(6).map_or(1, |power| 1 << power) {
            match device.advance(&mut running[index].0, &mut order)? {
                Progress::Working => {}
                Progress::Polling => polls += 1,
                Progress::Ended => {
                    free.push(running.remove(index).1);
                    (wanted, polls) = (running.len().max(Order::overlap(conditions.seed)), 0);
                    break;
                }
            }
        }
        if polls >= PATIENCE {
            (wanted, polls) = ((wanted + 1).min(UNITS), 0);
        }
    }
    Ok(())
}
