//! `switch`, as a balanced tree of branches in which each arm has one predecessor.

use super::function::FunctionReader;
use crate::error::Result;
use crate::ir::*;
use crate::tables::generic::{ADD, EQ, OR, SUB, ULT, ZEXT};
use hashbrown::HashMap;
use std::ops::Range;

/// Each condition is live until its branch, and takes two SGPRs on GCN.
const MAX_LIVE_CONDITIONS: usize = 16;

/// What tells the arms apart. The default arm is the last.
enum Choice {
    /// One for each arm but the default.
    Conditions(Vec<Value>),
    /// The arm's number, which costs a select for each run of cases but holds one register.
    Number(Value),
}

impl FunctionReader<'_, '_, '_> {
    pub fn switch(&mut self) -> Result<()> {
        let (value, default) = (self.operand()?, self.next_label()?);
        self.r.s.expect(b'[')?;
        let (mut arms, mut arm_of, mut cases) = (Vec::new(), HashMap::new(), Vec::new());
        while !self.r.s.eat(b']') {
            let (case, target) = (self.operand()?, self.next_label()?);
            if target != default {
                let arm = *arm_of.entry(target).or_insert(arms.len());
                arms.resize(arms.len().max(arm + 1), target);
                cases.push((case, arm));
            }
        }
        let choice = self.choice(value, &cases, arms.len());
        arms.push(default);
        self.dispatch(&arms, 0..arms.len(), &choice);
        Ok(())
    }

    fn choice(&mut self, value: Value, cases: &[(Value, usize)], default_arm: usize) -> Choice {
        if cases.len() <= MAX_LIVE_CONDITIONS {
            let mut matches = vec![Vec::new(); default_arm];
            for &(case, arm) in cases {
                matches[arm].push(self.b.compare(EQ, value, case));
            }
            return Choice::Conditions(matches.iter().map(|matches| self.any(matches)).collect());
        }
        let (mut number, bits) = (self.b.f.constant(Type::I32, default_arm as u128), self.b.f.ty(value).bits);
        // Neighbouring values whose arms are neighbours too share one test.
        let follows = |f: &Function, a: &(Value, usize), b: &(Value, usize), step: i128| {
            let values = f.as_constant(a.0).zip(f.as_constant(b.0));
            b.1 == a.1 + 1 && values.is_some_and(|(a, b)| a.checked_add_signed(step) == Some(b))
        };
        let mut rest = cases;
        while let Some(&(first, arm)) = rest.first() {
            let length =
                |step: i128| 1 + rest.windows(2).take_while(|pair| follows(self.b.f, &pair[0], &pair[1], step)).count();
            let (up, down) = (length(1), length(-1));
            let (length, arm) = (up.max(down), self.b.f.int32(arm as u32));
            let (is_it, arm) = if length == 1 || bits < 32 && length >> bits != 0 {
                rest = &rest[1..];
                (self.b.compare(EQ, value, first), arm)
            } else {
                rest = &rest[length..];
                let distance =
                    if up > down { self.b.binary(SUB, value, first) } else { self.b.binary(SUB, first, value) };
                let index = self.b.resize(distance, 32, ZEXT);
                (self.b.compare_constant(ULT, distance, length as u128), self.b.binary(ADD, index, arm))
            };
            number = self.b.select(is_it, arm, number);
        }
        Choice::Number(number)
    }

    fn any(&mut self, conditions: &[Value]) -> Value {
        match conditions.split_at(conditions.len() / 2) {
            ([], [only]) => *only,
            (first, second) => {
                let (first, second) = (self.any(first), self.any(second));
                self.b.binary(OR, first, second)
            }
        }
    }

    fn dispatch(&mut self, arms: &[BlockId], range: Range<usize>, choice: &Choice) {
        if range.len() == 1 {
            return self.jump(None, &arms[range]);
        }
        let middle = range.start + range.len() / 2;
        let is_in_first_half = match choice {
            Choice::Conditions(conditions) => self.any(&conditions[range.start..middle]),
            Choice::Number(number) => self.b.compare_constant(ULT, *number, middle as u128),
        };
        let halves = [range.start..middle, middle..range.end];
        let targets = halves.clone().map(|half| if half.len() == 1 { arms[half.start] } else { self.b.f.new_block() });
        self.jump(Some(is_in_first_half), &targets);
        for (half, block) in halves.into_iter().zip(targets).filter(|(half, _)| half.len() > 1) {
            self.start_block(block);
            self.dispatch(arms, half, choice);
        }
    }
}
