//! The operations on a subgroup, which is a wave of GCN.
//!
//! An idle lane cannot hand anything on. So where one might be in the way, the active lanes are visited in turn.

use super::function::Body;
use super::kernel::WAVE_SIZE;
use super::{malformed, unsupported};
use crate::error::Result;
use crate::ir::{Type, Value};
use crate::spec::{OpCode, mask};
use crate::tables::{amdil, feature, generic::*};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, GroupOperation, Op, Scope, Word};

/// DPP's controls for a scan: shifts within each row of 16, then the last lanes of rows to those after them.
const SCAN_STEPS: [u32; 6] = [0xff_0111, 0xff_0112, 0xff_0114, 0xff_0118, 0xaf_0142, 0xcf_0143];
const SHIFT_WAVE_UP: u32 = 0xff_0138;

fn combination(op: Op) -> Option<OpCode> {
    Some(match op {
        Op::GroupNonUniformIAdd => ADD,
        Op::GroupNonUniformFAdd => FADD,
        Op::GroupNonUniformIMul => MUL,
        Op::GroupNonUniformFMul => FMUL,
        Op::GroupNonUniformSMin => SMIN,
        Op::GroupNonUniformUMin => UMIN,
        Op::GroupNonUniformFMin => FMIN,
        Op::GroupNonUniformSMax => SMAX,
        Op::GroupNonUniformUMax => UMAX,
        Op::GroupNonUniformFMax => FMAX,
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => AND,
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => OR,
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => XOR,
        _ => return None,
    })
}

fn identity(code: OpCode, bits: u8) -> u128 {
    let (sign, fraction) = (
        1 << (bits - 1),
        match bits {
            16 => 10,
            32 => 23,
            _ => 52,
        },
    );
    let infinity = (sign - 1) >> fraction << fraction;
    match code {
        MUL => 1,
        FMUL => infinity >> 1 & infinity,
        AND | UMIN => mask(bits),
        SMIN => sign - 1,
        SMAX => sign,
        FMIN => infinity,
        FMAX => infinity | sign,
        _ => 0,
    }
}

/// The extensions before Vulkan 1.1 have the same operations, without a scope.
fn successor(op: Op) -> Option<Op> {
    Some(match op {
        Op::SubgroupBallotKHR => Op::GroupNonUniformBallot,
        Op::SubgroupFirstInvocationKHR => Op::GroupNonUniformBroadcastFirst,
        Op::SubgroupReadInvocationKHR => Op::GroupNonUniformBroadcast,
        Op::SubgroupAllKHR => Op::GroupNonUniformAll,
        Op::SubgroupAnyKHR => Op::GroupNonUniformAny,
        Op::SubgroupAllEqualKHR => Op::GroupNonUniformAllEqual,
        _ => return None,
    })
}

impl Body<'_, '_> {
    pub fn lane(&mut self) -> Value {
        self.b().value(amdil::LANE_ID, &[], Type::I32)
    }

    fn ballot(&mut self, condition: Value) -> Value {
        self.b().value(BALLOT, &[condition], Type::I64)
    }

    fn active(&mut self) -> Value {
        let always = self.f.constant(Type::I1, 1);
        self.ballot(always)
    }

    fn as_vector(&mut self, lanes: Value) -> Vec<Value> {
        let [low, high] = [amdil::LO, amdil::HI].map(|half| self.b().value(half, &[lanes], Type::I32));
        vec![low, high, self.f.int32(0), self.f.int32(0)]
    }

    fn as_mask(&mut self, id: Word) -> Result<Value> {
        let dwords = self.data(id)?;
        let halves = dwords.get(..2).ok_or_else(|| malformed(self.loc))?;
        Ok(self.b().value(amdil::PAIR, halves, Type::I64))
    }

    /// The lanes before this one, and with `is_inclusive` this one too.
    fn lanes_below(&mut self, is_inclusive: bool) -> Value {
        let below = self.b().value(amdil::LANES_BELOW, &[], Type::I64);
        if !is_inclusive {
            return below;
        }
        let raised = self.b().with_constant(SHL, below, 1);
        self.b().with_constant(OR, raised, 1)
    }

    pub fn lane_mask(&mut self, builtin: BuiltIn) -> Option<Vec<Value>> {
        let [below, up_to] = [false, true].map(|is_inclusive| self.lanes_below(is_inclusive));
        let lanes = match builtin {
            BuiltIn::SubgroupLtMask => below,
            BuiltIn::SubgroupLeMask => up_to,
            BuiltIn::SubgroupEqMask => self.b().binary(XOR, below, up_to),
            BuiltIn::SubgroupGeMask => self.b().value(NOT, &[below], Type::I64),
            BuiltIn::SubgroupGtMask => self.b().value(NOT, &[up_to], Type::I64),
            _ => return None,
        };
        Some(self.as_vector(lanes))
    }

    fn bit_of(&mut self, lanes: Value, lane: Value) -> Value {
        let lane = self.resized(lane, 64, ZEXT);
        let lowered = self.b().binary(LSHR, lanes, lane);
        self.b().resize(lowered, 1, ZEXT)
    }

    fn counted(&mut self, code: OpCode, lanes: Value) -> Value {
        let count = self.b().value(code, &[lanes], Type::I64);
        self.b().resize(count, 32, ZEXT)
    }

    fn highest(&mut self, lanes: Value) -> Value {
        let above = self.counted(CTLZ, lanes);
        self.b().with_constant(XOR, above, (WAVE_SIZE - 1).into())
    }

    fn dwords(&mut self, value: Value) -> Vec<Value> {
        let bits = self.f.ty(value).bits;
        let whole = self.b().bitcast(value, Type::int(bits));
        if bits == 64 { self.as_vector(whole)[..2].to_vec() } else { vec![self.resized(whole, 32, ZEXT)] }
    }

    /// Applies a wave op to each dword of a value. `others` gives its other operands, for the dword of that number.
    fn across(&mut self, code: OpCode, value: Value, others: impl Fn(usize) -> Vec<Value>) -> Value {
        let (ty, dwords, mut b) = (self.f.ty(value), self.dwords(value), self.b());
        let moved = Vec::from_iter(
            dwords
                .into_iter()
                .enumerate()
                .map(|(index, dword)| b.value(code, &[vec![dword], others(index)].concat(), Type::I32)),
        );
        let whole =
            if ty.bits == 64 { b.value(amdil::PAIR, &moved, Type::I64) } else { b.resize(moved[0], ty.bits, ZEXT) };
        b.bitcast(whole, ty)
    }

    fn read_lane(&mut self, value: Value, lane: Value) -> Value {
        self.across(amdil::READ_LANE, value, |_| vec![lane])
    }

    /// `step` takes the result so far, an active lane and its value.
    fn in_turn(
        &mut self,
        value: Value,
        first: Value,
        step: impl FnOnce(&mut Self, Value, Value, Value) -> Value,
    ) -> Value {
        let active = self.active();
        self.repeat(&[first, active], |this, state| {
            let lane = this.counted(CTTZ, state[1]);
            let theirs = this.read_lane(value, lane);
            let less = this.b().with_constant(SUB, state[1], 1);
            let next = vec![step(this, state[0], lane, theirs), this.b().binary(AND, state[1], less)];
            let is_done = this.b().compare_constant(EQ, next[1], 0);
            this.b().break_if(is_done, &next);
            next
        })[0]
    }

    fn shuffle(&mut self, value: Value, source: Value) -> Value {
        if self.declarations.reading.chip.is_none_or(|chip| chip.has(feature::DPP)) {
            return self.across(SHUFFLE, value, |_| vec![source]);
        }
        self.in_turn(value, value, |this, old, lane, theirs| {
            let is_it = this.b().compare(EQ, lane, source);
            this.b().select(is_it, theirs, old)
        })
    }

    /// A lane without a source gets `absent`.
    fn dpp(&mut self, value: Value, control: u32, absent: Value) -> Value {
        let (control, absent) = (self.f.int32(control), self.dwords(absent));
        self.across(amdil::DPP, value, |index| vec![control, absent[index]])
    }

    fn combine(&mut self, code: OpCode, value: Value, operation: GroupOperation, cluster: u32) -> Value {
        let ty = self.f.ty(value);
        let (neutral, own) = (self.f.constant(ty, identity(code, ty.bits)), self.lane());
        let slow = |this: &mut Self| {
            vec![this.in_turn(value, neutral, |this, sum, lane, theirs| {
                let (more, distance) = (this.apply(code, &[sum, theirs], ty), this.b().binary(XOR, lane, own));
                let counts = match operation {
                    GroupOperation::InclusiveScan => this.b().compare(ULE, lane, own),
                    GroupOperation::ExclusiveScan => this.b().compare(ULT, lane, own),
                    _ if cluster >= WAVE_SIZE => return more,
                    _ => this.b().compare_constant(ULT, distance, cluster.into()),
                };
                this.b().select(counts, more, sum)
            })]
        };
        if self.declarations.reading.chip.is_some_and(|chip| !chip.has(feature::DPP)) {
            return slow(self)[0];
        }
        let active = self.active();
        if cluster < WAVE_SIZE {
            let are_all_active = self.b().compare_constant(EQ, active, mask(64));
            let butterfly = |this: &mut Self| {
                vec![(0..cluster.ilog2()).fold(value, |sum, level| {
                    let pattern = this.f.int32(0x1f | 1 << (10 + level));
                    let theirs = this.across(amdil::SWIZZLE, sum, |_| vec![pattern]);
                    this.apply(code, &[sum, theirs], ty)
                })]
            };
            return self.choose(are_all_active, &[ty], butterfly, slow)[0];
        }
        // A scan looks only at lower lanes, so it is enough that none of those is idle.
        let next = self.b().with_constant(ADD, active, 1);
        let gaps = self.b().binary(AND, active, next);
        let has_no_gap = self.b().compare_constant(EQ, gaps, 0);
        let scan = |this: &mut Self| {
            let first = if operation == GroupOperation::ExclusiveScan {
                this.dpp(value, SHIFT_WAVE_UP, neutral)
            } else {
                value
            };
            let sum = SCAN_STEPS.into_iter().fold(first, |sum, control| {
                let theirs = this.dpp(sum, control, neutral);
                this.apply(code, &[theirs, sum], ty)
            });
            let last = this.highest(active);
            vec![if matches!(operation, GroupOperation::InclusiveScan | GroupOperation::ExclusiveScan) {
                sum
            } else {
                this.read_lane(sum, last)
            }]
        };
        self.choose(has_no_gap, &[ty], scan, slow)[0]
    }

    fn holds_for_all(&mut self, condition: Value) -> Value {
        let fails = self.b().value(NOT, &[condition], Type::I1);
        let failing = self.ballot(fails);
        self.b().compare_constant(EQ, failing, 0)
    }

    /// The lane that each reads, for the shuffles.
    fn source_lane(&mut self, op: Op, operand: Value, cluster: u32) -> Option<Value> {
        let (own, operand) = (self.lane(), self.resized(operand, 32, ZEXT));
        let (moved, within) = match op {
            Op::GroupNonUniformShuffle => return Some(operand),
            Op::GroupNonUniformShuffleXor => (self.b().binary(XOR, own, operand), WAVE_SIZE),
            Op::GroupNonUniformShuffleUp => (self.b().binary(SUB, own, operand), WAVE_SIZE),
            Op::GroupNonUniformShuffleDown | Op::GroupNonUniformRotateKHR => {
                (self.b().binary(ADD, own, operand), cluster)
            }
            Op::GroupNonUniformQuadBroadcast => (operand, 4),
            Op::GroupNonUniformQuadSwap => {
                let flipped = self.b().with_constant(ADD, operand, 1);
                (self.b().binary(XOR, own, flipped), 4)
            }
            _ => return None,
        };
        let field = self.f.int32(within - 1);
        Some(self.b().value(amdil::BFI, &[field, moved, own], Type::I32))
    }

    /// Nothing for any other instruction.
    pub fn subgroup(&mut self, instruction: &Instruction, words: &[Word]) -> Result<Option<Vec<Value>>> {
        let (op, words) = match (successor(instruction.class.opcode), words) {
            (Some(op), _) => (op, words),
            _ if !instruction.class.opname.starts_with("GroupNonUniform") => return Ok(None),
            (_, [scope, rest @ ..]) if self.number_of(*scope)? == Scope::Subgroup as u32 => {
                (instruction.class.opcode, rest)
            }
            _ => return Err(unsupported(self.loc, instruction)),
        };
        if self.declarations.stage.is_some() || !self.declarations.reading.is_gcn() {
            return self.loc.fail("TeraScale has no operations on subgroups");
        }
        let given = instruction
            .operands
            .iter()
            .find_map(|operand| if let Operand::GroupOperation(own) = operand { Some(*own) } else { None });
        let cluster = words
            .get(if given.is_some() { 1 } else { 2 })
            .map_or(Ok(WAVE_SIZE), |&id| self.number_of(id))?
            .min(WAVE_SIZE);
        let operation = given.unwrap_or(GroupOperation::Reduce);
        if !cluster.is_power_of_two() || operation as u32 > GroupOperation::ClusteredReduce as u32 {
            return Err(unsupported(self.loc, instruction));
        }
        let values = words.first().map_or(Ok(Vec::new()), |&id| self.data(id))?;
        Ok(Some(match (op, words, &values[..]) {
            _ if let Some(code) = combination(op) => {
                values.iter().map(|&value| self.combine(code, value, operation, cluster)).collect()
            }
            (Op::GroupNonUniformElect, [], _) => {
                let own = self.lane();
                let first = self.b().value(amdil::FIRST_LANE, &[own], Type::I32);
                vec![self.b().compare(EQ, own, first)]
            }
            (Op::GroupNonUniformAll, _, &[condition]) => vec![self.holds_for_all(condition)],
            (Op::GroupNonUniformAny, _, &[condition]) => {
                let lanes = self.ballot(condition);
                vec![self.b().compare_constant(NE, lanes, 0)]
            }
            (Op::GroupNonUniformAllEqual, ..) => {
                let always = self.f.constant(Type::I1, 1);
                let is_alike = values.iter().fold(always, |all, &value| {
                    let (first, code) = (
                        self.across(amdil::FIRST_LANE, value, |_| vec![]),
                        if self.f.ty(value).is_float { FOEQ } else { EQ },
                    );
                    let own = self.b().compare(code, value, first);
                    self.b().binary(AND, all, own)
                });
                vec![self.holds_for_all(is_alike)]
            }
            (Op::GroupNonUniformBallot, _, &[condition]) => {
                let lanes = self.ballot(condition);
                self.as_vector(lanes)
            }
            (Op::GroupNonUniformBroadcastFirst, ..) => {
                values.iter().map(|&value| self.across(amdil::FIRST_LANE, value, |_| vec![])).collect()
            }
            (Op::GroupNonUniformBroadcast, &[_, lane], _) => {
                let lane = self.scalar(lane)?;
                let lane = self.resized(lane, 32, ZEXT);
                let lane = if self.f.as_constant(lane).is_some() {
                    lane
                } else {
                    self.b().value(amdil::FIRST_LANE, &[lane], Type::I32)
                };
                values.iter().map(|&value| self.read_lane(value, lane)).collect()
            }
            (Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract, &[lanes, ref lane @ ..], _) => {
                let (lanes, lane) =
                    (self.as_mask(lanes)?, if let &[lane] = lane { self.scalar(lane)? } else { self.lane() });
                vec![self.bit_of(lanes, lane)]
            }
            (Op::GroupNonUniformBallotBitCount, &[lanes], _) => {
                let mut lanes = self.as_mask(lanes)?;
                if operation != GroupOperation::Reduce {
                    let below = self.lanes_below(operation == GroupOperation::InclusiveScan);
                    lanes = self.b().binary(AND, lanes, below);
                }
                vec![self.counted(CTPOP, lanes)]
            }
            (Op::GroupNonUniformBallotFindLSB, &[lanes], _) => {
                vec![self.as_mask(lanes).map(|lanes| self.counted(CTTZ, lanes))?]
            }
            (Op::GroupNonUniformBallotFindMSB, &[lanes], _) => {
                vec![self.as_mask(lanes).map(|lanes| self.highest(lanes))?]
            }
            (_, &[_, operand, ..], _)
                if let Some(source) = self.scalar(operand).map(|operand| self.source_lane(op, operand, cluster))? =>
            {
                values.iter().map(|&value| self.shuffle(value, source)).collect()
            }
            _ => return Err(unsupported(self.loc, instruction)),
        }))
    }
}
