//! The steps of a rule's proof. They only guide the prover, which trusts none of them.

use super::typer::Typer;
use super::*;
use serde::Deserialize;

/// A way to decide a goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Method {
    /// Bit vectors, with any function in place of each product, quotient and float operation.
    Opaque,
    /// Bit vectors, and the solver's own floats.
    BitVectors,
    /// Each value is an integer in its range, and each f32 a real with a rounding error.
    Integers,
    /// Floats are taken apart into bits. Only the product, the quotient and the root of significands are left open.
    Significands,
    /// Every value of the bits that the goal depends on.
    Exhaustion,
}

/// How one goal is to be proved.
#[derive(Clone, Debug)]
pub struct Directions {
    /// Nothing leaves the choice to the prover.
    pub by: Option<Method>,
    /// Earlier lemmas, by their terms.
    pub using: Shared<[StepId]>,
    /// Temporaries of which only those lemmas are known, and not how they are made.
    pub forgets: Shared<[StepId]>,
    /// A small number, such as a shift count, for each of whose values the solver is asked apart.
    pub cases: Option<StepId>,
}

#[derive(Clone, Debug)]
pub struct Lemma {
    pub name: Text,
    pub shows: StepId,
    pub directions: Directions,
}

/// A lemma as it is written or, with no name and nothing to show, the rule's claim.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ProofRow {
    lemma: Option<String>,
    shows: Option<String>,
    by: Option<Method>,
    #[serde(default)]
    using: Vec<String>,
    #[serde(default)]
    forgets: Vec<String>,
    cases: Option<String>,
}

/// The rows that the fields `lemmas` and `cases` stand for: each goal uses all that is before it.
pub(super) fn implied_proof(lemmas: &[String], cases: &Option<String>) -> Vec<ProofRow> {
    let row = |index: usize| ProofRow {
        lemma: lemmas.get(index).map(|_| (index + 1).to_string()),
        shows: lemmas.get(index).cloned(),
        by: None,
        using: (1..=index).map(|earlier| earlier.to_string()).collect(),
        forgets: Vec::new(),
        cases: cases.clone(),
    };
    (0..=lemmas.len()).map(row).collect()
}

/// The lemmas, and the directions for the claim.
pub(super) fn load_proof(
    rows: &[ProofRow],
    typer: &mut Typer,
    arguments: &[sexp::Sexp],
) -> Result<(Shared<[Lemma]>, Directions), RowError> {
    let mut lemmas = Vec::<Lemma>::new();
    for (index, row) in rows.iter().enumerate() {
        let shows = row.shows.as_deref().map(|text| typer.condition(text, arguments)).transpose()?;
        let earlier = |name: &String| {
            let lemma = lemmas.iter().rfind(|lemma| *lemma.name == *name);
            lemma.map(|lemma| lemma.shows).ok_or_else(|| RowError::new(name, format!("no earlier lemma is '{name}'")))
        };
        let cases = row.cases.as_deref().map(|text| typer.body(&sexp::parse(text, arguments)?)).transpose()?;
        let named =
            |name: &String| typer.named(name).ok_or_else(|| RowError::new(name, format!("no temporary is '{name}'")));
        let directions = Directions {
            by: row.by,
            using: row.using.iter().map(earlier).collect::<Result<_, _>>()?,
            forgets: row.forgets.iter().map(named).collect::<Result<_, _>>()?,
            cases,
        };
        match (&row.lemma, shows) {
            (Some(name), Some(shows)) => lemmas.push(Lemma { name: name.as_str().into(), shows, directions }),
            (None, None) if index + 1 == rows.len() => return Ok((lemmas.into_iter().collect(), directions)),
            _ => break,
        }
    }
    Err(RowError::new("proof", "each step of a proof has 'lemma' and 'shows', but for the last, which has neither"))
}
