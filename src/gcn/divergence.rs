//! Finds the regions that keep a mask, and how deep they nest.

use super::is_divergent_if;
use crate::ir::*;
use crate::tables::generic;

/// The `if`s and loops whose lanes may part, so that they keep a mask.
pub struct Divergent {
    pub op: OpId,
    /// How many of them it is in.
    pub depth: u32,
    /// A loop in which some lanes can go on to the next round before the others.
    pub continues_early: bool,
}

pub fn divergent_regions(f: &Function) -> Vec<Divergent> {
    let mut found = Vec::new();
    find_divergent(f, f.entry(), 0, [false; 2], &mut found);
    found
}

/// `place`: whether the block is in a divergent `if`, and in any, of its loop. Returns whether lanes escape from the
/// first kind of place, and whether they continue from the second.
fn find_divergent(f: &Function, block: BlockId, depth: u32, place: [bool; 2], found: &mut Vec<Divergent>) -> [bool; 2] {
    let mut escapes = [false; 2];
    for id in f.owners(block).chain([f.terminator(block)]) {
        let op = &f.ops[id];
        let inner = match op.code {
            generic::BREAK => [place[0], false],
            generic::CONTINUE => place,
            generic::IF => {
                let diverges = is_divergent_if(f, op);
                found.extend(diverges.then_some(Divergent { op: id, depth, continues_early: false }));
                let arms = op.blocks.iter().map(|&arm| {
                    find_divergent(f, arm, depth + u32::from(diverges), [place[0] || diverges, true], found)
                });
                arms.fold([false; 2], |all, arm| [all[0] | arm[0], all[1] | arm[1]])
            }
            generic::LOOP => {
                let first = found.len();
                let [diverges, continues_early] = find_divergent(f, op.blocks[0], depth, [false; 2], found);
                if diverges {
                    found[first..].iter_mut().for_each(|inner| inner.depth += 1 + u32::from(continues_early));
                    found.push(Divergent { op: id, depth, continues_early });
                }
                continue;
            }
            _ => continue,
        };
        escapes = [escapes[0] | inner[0], escapes[1] | inner[1]];
    }
    escapes
}
