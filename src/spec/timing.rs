//! What GCN's instructions must wait for: `dialects/gcn/hazards.ron` and `counters.ron`.

use super::chips::parse_features;
use super::{Dialect, Features, List, Op, OpCode, RowError, TableError, TableFile, unknown};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Encoding {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Ds,
    Mubuf,
    Flat,
    Global,
    Scratch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Cause {
    ValuWritesSgpr,
    ValuWritesVgpr,
    ValuWritesExec,
    SaluWritesM0,
    SetsHardwareRegister,
    StoresOverTwoDwords,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Touch {
    Reads,
    Writes,
    ReadsOrWrites,
    /// They hold the number of a lane.
    SelectsLane,
    /// They are VCC or EXEC, and it reads whether that is zero.
    ReadsZeroFlag,
    /// It reads them without naming them.
    Implicitly,
    Always,
}

#[derive(Clone, Copy, Debug)]
pub struct Hazard {
    pub cause: Cause,
    pub encodings: List<Encoding>,
    pub ops: List<OpCode>,
    pub only_dpp: bool,
    pub touches: Touch,
    pub states: u32,
    pub needs: Features,
    pub lacks: Features,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Counter {
    Vm,
    Exp,
    Lgkm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Guarded {
    Result,
    /// What a store writes to memory. Others may read it meanwhile.
    Data,
}

#[derive(Clone, Copy, Debug)]
pub struct CountedEvent {
    pub encodings: List<Encoding>,
    pub counter: Counter,
    pub guards: Guarded,
    pub in_order: bool,
    pub only_for_flat_pointers: bool,
    pub needs: Features,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TimingFile {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    hazards: Vec<HazardRow>,
    #[serde(default)]
    events: Vec<EventRow>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HazardRow {
    #[serde(default)]
    only_dpp: bool,
    cause: Cause,
    #[serde(default)]
    encodings: Vec<Encoding>,
    #[serde(default)]
    ops: Vec<String>,
    touches: Touch,
    states: u32,
    #[serde(default)]
    needs: Vec<String>,
    #[serde(default)]
    lacks: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EventRow {
    encodings: Vec<Encoding>,
    counter: Counter,
    guards: Guarded,
    #[serde(default)]
    in_order: bool,
    #[serde(default)]
    only_for_flat_pointers: bool,
    #[serde(default)]
    needs: Vec<String>,
}

pub fn load_hazards(file: TableFile, features: &[&str], ops: &[Op]) -> Result<Vec<Hazard>, TableError> {
    let op_named = |name: &String| {
        let found = ops.iter().find(|op| op.dialect == Dialect::Gcn && op.mnemonic() == name);
        found
            .map(|op| op.canonical)
            .ok_or_else(|| RowError::new(name, unknown("op", name, ops.iter().map(Op::mnemonic))))
    };
    let hazard = |row: &HazardRow| {
        Ok(Hazard {
            only_dpp: row.only_dpp,
            cause: row.cause,
            encodings: row.encodings.iter().copied().collect(),
            ops: row.ops.iter().map(op_named).collect::<Result<_, _>>()?,
            touches: row.touches,
            states: row.states,
            needs: parse_features(&row.needs, features)?,
            lacks: parse_features(&row.lacks, features)?,
        })
    };
    file.parse::<TimingFile>()?.hazards.iter().map(|row| hazard(row).map_err(|error| file.locate(0, error))).collect()
}

pub fn load_events(file: TableFile, features: &[&str]) -> Result<Vec<CountedEvent>, TableError> {
    let event = |row: &EventRow| {
        let EventRow { counter, guards, in_order, only_for_flat_pointers, .. } = *row;
        let needs = parse_features(&row.needs, features).map_err(|error| file.locate(0, error))?;
        let encodings = row.encodings.iter().copied().collect();
        Ok(CountedEvent { encodings, counter, guards, in_order, only_for_flat_pointers, needs })
    };
    file.parse::<TimingFile>()?.events.iter().map(event).collect()
}
