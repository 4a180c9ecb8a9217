//! `switch`, as a balanced tree of branches in which each arm has one predecessor.

use super::function::FunctionReader;
use crate::error::Result;
use crate::ir::*;
use crate::tables::generic::{EQ, OR, ULT};
use hashbrown::HashMap;
use std::ops::Range;

/// Each condition is live until its branch, and takes two SGPRs on GCN.
const MAX_LIVE_CONDITIONS: usize = 16;

/// What tells the arms apart. The default arm is the last.
enum Choice {
    /// One for each arm but the default.
    Conditions(Vec<Value>),
    /// The arm's number, which costs a select for each case but holds one register.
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
        let mut number = self.b.f.constant(Type::I32, default_arm as u128);
        for &(case, arm) in cases {
            let (is_it, arm) = (self.b.compare(EQ, value, case), self.b.f.constant(Type::I32, arm as u128));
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
