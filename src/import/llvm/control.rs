//! Branches and loops within one instruction.

use super::function::{FunctionReader, Parts};
use crate::ir::*;

impl FunctionReader<'_, '_, '_> {
    /// What `then` gives where the condition holds, and `otherwise` elsewhere.
    pub fn when(&mut self, condition: Value, otherwise: &[Value], then: impl FnOnce(&mut Self) -> Parts) -> Parts {
        match self.b.f.as_constant(condition) {
            Some(0) => return otherwise.into(),
            Some(_) => return then(self),
            None => {}
        }
        let [taken, done] = [(); 2].map(|()| self.b.f.new_block());
        self.b.branch_if(condition, (taken, &[]), (done, otherwise));
        self.start_block(taken);
        let values = then(self);
        self.b.branch(done, &values);
        self.start_block(done);
        otherwise.iter().map(|&value| self.b.f.add_param(done, self.b.f.ty(value))).collect()
    }

    /// Runs `step` on the state for as long as `goes_on` holds of it.
    pub fn repeat(
        &mut self,
        first: &[Value],
        goes_on: impl FnOnce(&mut Self, &[Value]) -> Value,
        step: impl FnOnce(&mut Self, &[Value]) -> Parts,
    ) -> Parts {
        let [header, body, done] = [(); 3].map(|()| self.b.f.new_block());
        let state: Parts = first.iter().map(|&value| self.b.f.add_param(header, self.b.f.ty(value))).collect();
        self.b.branch(header, first);
        self.start_block(header);
        let condition = goes_on(self, &state);
        self.b.branch_if(condition, (body, &[]), (done, &[]));
        self.start_block(body);
        let next = step(self, &state);
        self.b.branch(header, &next);
        self.start_block(done);
        state
    }
}
