//! What the rules of each part of a program report to.

use super::*;
use crate::spec::Chip;

pub(super) struct Checker<'c> {
    pub chip: &'c Chip,
    pub resources: Resources,
    /// What the instruction at hand breaks: its index in its group or clause, the rule and the reason.
    pub broken: Vec<(usize, &'static str, &'static str)>,
    pub index: usize,
}

impl Checker<'_> {
    pub fn require(&mut self, holds: bool, rule: &'static str, reason: &'static str) {
        if !holds {
            self.broken.push((self.index, rule, reason));
        }
    }

    pub fn register(&mut self, number: u8, in_alu: bool) {
        let exists = u32::from(number) < self.resources.registers || in_alu && number >= FIRST_TEMPORARY;
        self.require(
            exists,
            "register-count",
            "the register is past the kernel's count, or a temporary outside an ALU clause",
        );
    }

    /// `first` is the number of the instruction with index 0.
    pub fn report(&mut self, violations: &mut Vec<Violation>, first: usize, place: impl Fn(usize) -> String) {
        violations.extend(self.broken.drain(..).map(|(index, rule, reason)| Violation {
            rule,
            reason: reason.to_owned(),
            number: first + index,
            place: place(index),
        }));
        self.index = 0;
    }
}
