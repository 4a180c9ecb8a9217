//! Looks for one or two instructions that agree with an expression on some inputs, and cost less.

use super::tree::{MAX_VARIABLES, Tree, is_plain};
use crate::meaning::{Env, evaluate};
use crate::prove::interesting;
use crate::spec::{Chip, OpCode};
use crate::tables::gcn;
use std::collections::BTreeSet;

const SAMPLES: usize = 256;
/// Two operands that agree on this many are taken to be one.
const FINGERPRINT: usize = 24;

/// A possible operand, with its value on each sample.
struct Term {
    tree: Tree,
    values: Vec<u32>,
}

struct Search<'s> {
    chip: &'s Chip,
    env: Env<'s>,
    samples: Vec<[u32; MAX_VARIABLES]>,
    wanted: Vec<u32>,
    ops: Vec<OpCode>,
    budget: u32,
    found: Vec<Tree>,
}

/// The cheapest first. They are only candidates: the prover has the last word.
pub fn cheaper(tree: &Tree, chip: &Chip) -> Vec<Tree> {
    let (mut rng, mut env) = (fastrand::Rng::with_seed(1), Env::new(chip));
    let constants = BTreeSet::from_iter(
        tree.parts().into_iter().filter_map(|part| if let Tree::Constant(own) = part { Some(*own) } else { None }),
    );
    let edges = Vec::from_iter(constants.iter().map(|&constant| u128::from(constant)));
    // The first are the most telling, and turn most candidates away.
    let mut draw =
        |index: usize| [(); _].map(|()| if index < 4 { rng.u32(..) } else { interesting(&mut rng, 32, &edges) as u32 });
    let (samples, wanted): (Vec<_>, Vec<u32>) =
        (0..SAMPLES).map(&mut draw).filter_map(|inputs| Some((inputs, tree.value(&mut env, &inputs)?))).unzip();
    let (Tree::Op(root, _), true) = (tree, samples.len() >= FINGERPRINT && !env.is_opaque) else { return Vec::new() };
    let is_usable = |op: &OpCode| {
        is_plain(*op) && op.row().exists_on(chip) && op.row().form.is_scalar() == root.row().form.is_scalar()
    };
    let ops = OpCode::all().filter(is_usable).collect();
    let mut search = Search { chip, env, samples, wanted, ops, budget: tree.cost(chip), found: Vec::new() };

    let variables =
        BTreeSet::from_iter(tree.parts().into_iter().filter(|part| matches!(part, Tree::Variable(..))).cloned());
    let leaves = |search: &mut Search, constants: &BTreeSet<u32>| {
        Vec::from_iter(
            variables
                .iter()
                .cloned()
                .chain(constants.iter().map(|&own| Tree::Constant(own)))
                .filter_map(|leaf| search.term(leaf)),
        )
    };
    let mut related = related_to(&constants);
    related.extend(search.byte_selectors(variables.len()));
    let (all, own) = (leaves(&mut search, &related), leaves(&mut search, &constants));
    let is_wanted = |term: &&Term| term.values == search.wanted && term.tree.bits() == tree.bits();
    search.found = all.iter().filter(is_wanted).map(|term| term.tree.clone()).collect();
    search.finish(&Vec::from_iter(&all), None, tree.bits());
    if search.found.is_empty() && tree.size() > 2 {
        for inner in search.steps(&own) {
            search.finish(&Vec::from_iter(own.iter().chain([&inner])), Some(own.len()), tree.bits());
        }
    }
    search.found.sort_by_cached_key(|found| (found.cost(chip), found.parts().len()));
    search.found
}

/// The constants that joining two instructions may lead to.
fn related_to(constants: &BTreeSet<u32>) -> BTreeSet<u32> {
    let mut related = BTreeSet::from([0, 1, u32::MAX, 8, 16, 24]);
    for &a in constants {
        related.extend([
            a,
            !a,
            a.wrapping_neg(),
            a.count_ones(),
            a.trailing_zeros(),
            1u32.wrapping_shl(a),
            32u32.wrapping_sub(a),
        ]);
        related.extend(constants.iter().filter(|&&b| b != a).flat_map(|&b| {
            [
                a.wrapping_add(b),
                a.wrapping_sub(b),
                a.wrapping_mul(b),
                a & b,
                a | b,
                a ^ b,
                a.unbounded_shl(b),
                a.unbounded_shr(b),
            ]
        }));
    }
    related
}

impl Search<'_> {
    fn term(&mut self, tree: Tree) -> Option<Term> {
        let values = self.samples.iter().map(|inputs| tree.value(&mut self.env, inputs)).collect::<Option<_>>()?;
        Some(Term { tree, values })
    }

    /// For each two variables, the operand with which `v_perm_b32` would give the result. No guess would find it.
    fn byte_selectors(&mut self, variables: usize) -> Vec<u32> {
        let pairs = (0..variables).flat_map(|a| (a..variables).map(move |b| (a, b)));
        let mut selector = |(a, b): (usize, usize)| {
            let mut fits = |byte: u32, choice: u32| {
                self.samples.iter().zip(&self.wanted).all(|(inputs, wanted)| {
                    let picked = evaluate(
                        &mut self.env,
                        gcn::V_PERM_B32,
                        [0, 0],
                        &[inputs[a], inputs[b], choice].map(u128::from),
                    )
                    .0;
                    picked as u8 == (wanted >> (8 * byte)) as u8
                })
            };
            (0..4).map(|byte| Some((0..14).find(|&choice| fits(byte, choice))? << (8 * byte))).sum::<Option<u32>>()
        };
        pairs.filter_map(&mut selector).collect()
    }

    /// Calls `visit` with each choice of operands for the op that has a variable, and `needed` if there is one.
    fn each_choice(op: OpCode, terms: &[&Term], needed: Option<usize>, mut visit: impl FnMut(&[usize])) {
        let ports = op.row().operands;
        let mut choice = [0; 3];
        for mut number in 0..terms.len().pow(ports.len() as u32) {
            for index in &mut choice[..ports.len()] {
                (*index, number) = (number % terms.len(), number / terms.len());
            }
            let choice = &choice[..ports.len()];
            if needed.is_none_or(|needed| choice.contains(&needed))
                && choice.iter().any(|&index| !matches!(terms[index].tree, Tree::Constant(_)))
                && ports.iter().zip(choice).all(|(port, &index)| port.width.fixed() == terms[index].tree.bits())
            {
                visit(choice);
            }
        }
    }

    /// The different values that one instruction of two operands makes of the leaves.
    fn steps(&mut self, leaves: &[Term]) -> Vec<Term> {
        let (mut trees, terms) = (Vec::new(), Vec::from_iter(leaves));
        for &op in self
            .ops
            .iter()
            .filter(|op| op.row().operands.len() == 2 && op.row().cost <= 4 && op.row().result_width().fixed() == 32)
        {
            Search::each_choice(op, &terms, None, |choice| {
                trees.push(Tree::Op(op, choice.iter().map(|&index| terms[index].tree.clone()).collect()))
            });
        }
        let mut seen = BTreeSet::from_iter(leaves.iter().map(|leaf| leaf.values[..FINGERPRINT].to_vec()));
        trees
            .into_iter()
            .filter_map(|tree| self.term(tree))
            .filter(|term| seen.insert(term.values[..FINGERPRINT].to_vec()))
            .collect()
    }

    /// Tries each instruction as the last one.
    fn finish(&mut self, terms: &[&Term], needed: Option<usize>, bits: u8) {
        let spent = needed.map_or(0, |index| terms[index].tree.cost(self.chip));
        for &op in &self.ops {
            if op.row().result_width().fixed() != bits || spent + u32::from(op.row().cost) >= self.budget {
                continue;
            }
            Search::each_choice(op, terms, needed, |choice| {
                let agrees = self.wanted.iter().enumerate().all(|(sample, &wanted)| {
                    let operands =
                        [0, 1, 2].map(|at| choice.get(at).map_or(0, |&index| terms[index].values[sample].into()));
                    evaluate(&mut self.env, op, [0, 0], &operands) == (wanted.into(), true)
                });
                let tree = || Tree::Op(op, choice.iter().map(|&index| terms[index].tree.clone()).collect());
                self.found.extend(agrees.then(tree).filter(|tree| tree.cost(self.chip) < self.budget));
            });
        }
    }
}
