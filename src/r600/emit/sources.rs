//! The source of each word of a program.
//!
//! The emitter joins clauses and moves control flow, but keeps the order within each of three kinds of instruction. So a
//! list for each kind is enough, and the instructions need not carry their locations.

use crate::error::Loc;
use crate::isa::r600::{Cf, Program};

#[derive(Default)]
pub struct Sources {
    pub alus: Vec<Loc>,
    pub fetches: Vec<Loc>,
    /// Writes and exports.
    pub writes: Vec<Loc>,
}

impl Sources {
    /// In the order of their byte offsets. A clause's header goes with its first instruction, and a jump with what it follows.
    pub fn by_offset(self, program: &Program) -> Vec<(usize, Loc)> {
        let [mut alus, mut fetches, mut writes] = [self.alus, self.fetches, self.writes].map(Vec::into_iter);
        let (mut words, mut last) = (Vec::new(), Loc::default());
        for (at, cf) in program.cf.iter().enumerate() {
            let first = words.len();
            match cf {
                Cf::Alu(clause) => words.extend(clause.words().zip(&mut alus)),
                Cf::Flow(flow) => words.extend(flow.words().zip(&mut fetches)),
                Cf::Write(_) | Cf::Export(_) => words.extend(writes.next().map(|loc| (at, loc))),
            }
            let own = words.get(first).map_or(last, |word| word.1);
            last = words[first..].last().map_or(last, |word| word.1);
            words.push((at, own));
        }
        debug_assert!(alus.chain(fetches).chain(writes).next().is_none());
        words.sort_by_key(|word| word.0);
        words.into_iter().map(|(word, loc)| (8 * word, loc)).collect()
    }
}
