//! A function as a grid, with a row for each bundle or instruction, and the registers that are live at each row.

use crate::ir::{Bank, BlockId, Function, Key, OpId, SLOT_NAMES, Stage, Table, Value};
use crate::spec::{Dialect, Form};
use crate::tables::{generic, r600};
use serde::Serialize;

const GCN_UNITS: [&str; 4] = ["scalar", "vector", "memory", "LDS"];

#[derive(Serialize)]
pub struct Schedule {
    name: String,
    columns: &'static [&'static str],
    rows: Vec<Vec<Cell>>,
    /// For each kind of register, the dwords that are live after each row.
    pressure: Vec<(&'static str, Vec<i64>)>,
}

#[derive(Serialize)]
struct Cell {
    /// An op with none spans its row.
    column: Option<usize>,
    name: &'static str,
    /// In the last listing.
    line: Option<usize>,
}

struct Walker<'w, 'a> {
    f: &'w Function<'a>,
    line_of: &'w dyn Fn(OpId) -> Option<usize>,
    rows: Vec<Vec<Cell>>,
    /// The row that defines each value, and the last that needs it.
    spans: Table<Value, Option<(usize, usize)>>,
    /// The first row of each open loop, and the values from before it that must outlast it.
    loops: Vec<(usize, Vec<Value>)>,
}

impl Schedule {
    pub fn of(f: &Function, line_of: &dyn Fn(OpId) -> Option<usize>) -> Schedule {
        let mut walker = Walker { f, line_of, rows: Vec::new(), spans: f.values.parallel(None), loops: Vec::new() };
        f.body.iter().for_each(|&block| walker.block(block, false));
        let is_gcn = f.has_op(|op| op.code.row().dialect == Dialect::Gcn);
        let pressure = match is_gcn && f.stage >= Stage::Folded {
            true => {
                vec![("VGPRs", walker.pressure(Some(Bank::Vector))), ("SGPRs", walker.pressure(Some(Bank::Scalar)))]
            }
            false => vec![("dwords", walker.pressure(None))],
        };
        Schedule {
            name: f.name.to_owned(),
            columns: if is_gcn { &GCN_UNITS } else { &SLOT_NAMES },
            rows: walker.rows,
            pressure,
        }
    }
}

impl Walker<'_, '_> {
    fn block(&mut self, block: BlockId, is_bundle: bool) {
        let f = self.f;
        f.blocks[block].params.iter().for_each(|&param| self.define(param));
        for &id in &f.blocks[block].ops {
            let op = &f.ops[id];
            if op.code.row().form == Form::Source
                && op.results.iter().all(|result| f.values[result].place.register.is_none())
            {
                continue;
            }
            if !is_bundle {
                self.rows.push(Vec::new());
            }
            let row = self.rows.len() - 1;
            if op.code != r600::BUNDLE {
                let column = op.attrs.get(Key::Slot).map(|slot| slot as usize).or(gcn_unit(op.code.row().form));
                self.rows[row].push(Cell { column, name: op.code.row().mnemonic(), line: (self.line_of)(id) });
            }
            op.operands.iter().for_each(|&operand| self.need(operand));
            self.loops.extend((op.code == generic::LOOP).then(|| (row, Vec::new())));
            op.regions().iter().for_each(|&region| self.block(region, op.code == r600::BUNDLE));
            if let Some((_, outlasting)) = self.loops.pop_if(|_| op.code == generic::LOOP) {
                outlasting.into_iter().for_each(|value| self.need(value));
            }
            op.results.iter().for_each(|result| self.define(result));
        }
    }

    fn define(&mut self, value: Value) {
        let row = self.rows.len().saturating_sub(1);
        self.spans[value] = Some((row, row));
    }

    fn need(&mut self, value: Value) {
        let Some((first, last)) = &mut self.spans[value] else { return };
        *last = self.rows.len() - 1;
        if let Some((_, outlasting)) = self.loops.iter_mut().find(|(start, _)| *start > *first) {
            outlasting.push(value);
        }
    }

    fn pressure(&self, bank: Option<Bank>) -> Vec<i64> {
        let mut changes = vec![0; self.rows.len() + 1];
        for (value, (first, last)) in self.f.values.ids().filter_map(|value| Some((value, self.spans[value]?))) {
            let (ty, place) = (self.f.ty(value), self.f.values[value].place);
            if place.bank == bank && (place.register.is_some() || self.f.stage < Stage::Allocated) {
                let is_lane_mask = ty.bits == 1 && bank == Some(Bank::Scalar);
                let dwords = if is_lane_mask { 2 } else { i64::from(ty.bytes().div_ceil(4)) };
                changes[first] += dwords;
                changes[last] -= dwords;
            }
        }
        let running = |live: &mut i64, change: &i64| {
            *live += change;
            Some(*live)
        };
        changes[..self.rows.len()].iter().scan(0, running).collect()
    }
}

/// An index of `GCN_UNITS`.
fn gcn_unit(form: Form) -> Option<usize> {
    [form.is_salu() || form == Form::Mask, form.is_valu(), matches!(form, Form::Smem | Form::Vmem), form == Form::Ds]
        .iter()
        .position(|&is| is)
}
