//! Schedules each straight run of ops into bundles and clauses.
//!
//! A slot fixes its result's channel, and channels decide the read ports, so all three are chosen together here.
//! Registers come later: two cells count as two registers, which can only overstate the ports that a bundle needs.

mod dag;
mod demand;
mod group;
mod ports;
mod run;
mod schedule;

pub use group::{DWORDS_PER_LOCK, Few};

use super::cells::Cells;
use super::*;
use crate::error::Result;
use crate::ir::*;

pub fn bundle(f: &mut Function, target: Target) -> Result<()> {
    let (entry, cells) = (f.entry(), Cells::of(f, target.chip)?);
    let mut pressure = Pressure { uses_left: f.use_counts(), by_channel: [0; 4], total: 0 };
    pressure.by_channel[INDEXED_CHANNEL as usize] = f.frame.indexed_dwords as i32;
    let (definitions, forwarded_in) = (f.values.parallel(0), f.values.parallel(0));
    let mut bundler = Bundler {
        b: Builder::new(f, entry),
        target,
        cells,
        pressure,
        definitions,
        nodes_so_far: 1,
        forwarded_in,
        groups: 1,
        peak: 0,
    };
    bundler.block(entry)
}

/// An estimate of the values that are live. It follows the text, so it overlooks what only a loop keeps alive.
struct Pressure {
    uses_left: Table<Value, u32>,
    by_channel: [i32; 4],
    total: i32,
}

impl Pressure {
    #[inline]
    fn emptiest(&self, channels: u8) -> u8 {
        let (mut best, mut least) = (0, i32::MAX);
        for (channel, live) in (0..).zip(self.by_channel) {
            if channels >> channel & 1 != 0 && live < least {
                (best, least) = (channel, live);
            }
        }
        best
    }
}

struct Bundler<'b, 'a> {
    b: Builder<'b, 'a>,
    target: Target<'b>,
    cells: Cells,
    pressure: Pressure,
    /// The node that gives a value. The nodes of all runs are numbered together, from 1.
    definitions: Table<Value, u32>,
    nodes_so_far: u32,
    /// How many groups there have been. This numbers them.
    groups: u32,
    /// The group in which a value can be read from PV or PS.
    forwarded_in: Table<Value, u32>,
    /// The most values that the source's order has had live so far.
    peak: i32,
}

impl Bundler<'_, '_> {
    fn block(&mut self, block: BlockId) -> Result<()> {
        let (ops, mut run) = (self.b.refill(block), Vec::new());
        self.b.f.blocks[block].params.clone().into_iter().for_each(|param| self.define(param, None));
        for id in ops {
            if engine(&self.b.f.ops[id]) != Engine::None {
                run.push(id);
                continue;
            }
            let op = self.b.f.ops[id];
            if op.code.row().form != Form::Source {
                self.schedule(&run)?;
                run.clear();
            }
            self.b.append(id);
            self.consume(op.operands);
            op.blocks.iter().try_for_each(|&region| self.block(region))?;
            self.b.block = block;
            op.results.iter().for_each(|result| self.define(result, None));
        }
        Ok(())
    }

    /// Fixes a value's channel, if it has none yet, and counts it as live.
    #[inline]
    fn define(&mut self, value: Value, channel: Option<u8>) {
        if !is_in_register(self.b.f, value) {
            return;
        }
        let channel = self.cells.channel(value).or(channel).unwrap_or_else(|| self.pressure.emptiest(0b1111));
        self.cells.pin(value, channel);
        self.b.f.values[value].place.channel = Some(channel);
        let change = i32::from(self.pressure.uses_left[value] > 0);
        self.pressure.by_channel[channel as usize] += change;
        self.pressure.total += change;
    }

    #[inline]
    fn consume(&mut self, operands: &[Value]) {
        for &value in operands {
            self.pressure.uses_left[value] -= 1;
            if let (0, Some(channel)) = (self.pressure.uses_left[value], self.b.f.values[value].place.channel) {
                self.pressure.by_channel[channel as usize] -= 1;
                self.pressure.total -= 1;
            }
        }
    }

    /// How many more values are live after an op than before.
    fn growth(&self, op: &Op) -> i32 {
        let (mut growth, mut rest) = (op.results.len() as i32, op.operands);
        while let [value, later @ ..] = rest {
            let uses_left = self.pressure.uses_left[*value] as usize;
            if uses_left <= rest.len() && uses_left == 1 + later.iter().filter(|&other| other == value).count() {
                growth -= i32::from(is_in_register(self.b.f, *value));
            }
            rest = later;
        }
        growth
    }
}
