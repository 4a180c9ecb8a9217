//! A short `if` of ALU work alone runs under the predicate, in the clause of its test, and needs no control flow.

use super::*;

/// More groups would take longer with no lanes than the jump around them.
const MAX_GROUPS: usize = 12;
/// `Alu::predicate`, for each arm.
const PREDICATES: [u8; 2] = [3, 2];

fn instructions(clause: &AluClause) -> impl Iterator<Item = &Alu> {
    clause.groups.iter().flat_map(|group| &group.ops)
}

/// Both as one clause, if the first need not end. Indexed registers keep their distance.
fn joined(first: &AluClause, second: &AluClause) -> Option<AluClause> {
    let ends = |alu: &Alu| alu.kills() || alu.updates_mask || alu.op == r600::GROUP_BARRIER;
    let is_indexed = |alu: &Alu| alu.relative || alu.operands().iter().any(|source| source.relative);
    let groups = || first.groups.iter().chain(&second.groups);
    if first.op != r600::ALU
        || groups().map(Group::words).sum::<usize>() > MAX_ALU_CLAUSE
        || instructions(first).any(ends)
        || instructions(first).chain(instructions(second)).any(is_indexed)
    {
        return None;
    }
    let lock = |set: usize| match (first.locks[set], second.locks[set]) {
        (Lock { lines: 0, .. }, only) | (only, Lock { lines: 0, .. }) => Some(only),
        (a, b) => {
            ((a.buffer, a.first_line) == (b.buffer, b.first_line)).then_some(Lock { lines: a.lines.max(b.lines), ..a })
        }
    };
    Some(AluClause { locks: [lock(0)?, lock(1)?], groups: groups().cloned().collect(), ..*first })
}

impl Emitter<'_, '_> {
    pub(super) fn append_clause(&mut self, clause: AluClause) {
        match self.cf.last_mut() {
            Some(Cf::Alu(last)) if let Some(both) = joined(last, &clause) => *last = both,
            _ => self.cf.push(Cf::Alu(clause)),
        }
    }

    /// False if the `if` needs its jumps.
    pub(super) fn predicate(&mut self, op: &Op) -> bool {
        let noted = self.sources.as_ref().map_or(0, |sources| sources.alus.len());
        let is_done = self.join_arms(op).is_some();
        self.sources.iter_mut().filter(|_| !is_done).for_each(|sources| sources.alus.truncate(noted));
        is_done
    }

    fn join_arms(&mut self, op: &Op) -> Option<()> {
        let f = self.f;
        let arm = |index: usize| f.blocks[op.blocks[index]].ops.iter().map(|&op| &f.ops[op]);
        let is_idle = |op: &Op| op.code == generic::YIELD || op.code.row().form == Form::Source;
        let groups = |op: &Op| {
            if op.code == r600::ALU_CLAUSE { Some(f.blocks[op.blocks[0]].ops.len()) } else { is_idle(op).then_some(0) }
        };
        arm(0).chain(arm(1)).map(groups).sum::<Option<usize>>().filter(|&count| count <= MAX_GROUPS)?;
        let Some(Cf::Alu(mut whole)) = self.cf.last().cloned() else { return None };
        whole.groups.last_mut()?.ops.iter_mut().for_each(|alu| alu.updates_mask = false);
        for (index, predicate) in PREDICATES.into_iter().enumerate() {
            for op in arm(index).filter(|op| !is_idle(op)) {
                let mut clause = self.alu_clause(op.blocks[0]);
                if instructions(&clause).any(|alu| alu.kills() || alu.op == r600::GROUP_BARRIER) {
                    return None;
                }
                clause.groups.iter_mut().flat_map(|group| &mut group.ops).for_each(|alu| alu.predicate = predicate);
                whole = joined(&whole, &clause)?;
            }
        }
        *self.cf.last_mut()? = Cf::Alu(whole);
        Some(())
    }
}
