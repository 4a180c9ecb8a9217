//! `amdopt suggest`.

use super::arguments::SuggestOptions;
use super::{jobs, message, output};
use crate::error::{Error, Result};
use crate::harness::suggest::{Harvest, Suggestion, Tree};
use crate::import::{self, Source};
use crate::pipeline::{Compiler, catch_fault};
use crate::prove::{Prover, Solver};
use crate::spec::Chip;
use bumpalo::Bump;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::process::ExitCode;

/// A rule that takes longer to prove would slow each later run of the prover.
const SOLVER_SECONDS: u32 = 2;

struct Measured {
    suggestion: Suggestion,
    places: usize,
    files: usize,
    gain: i64,
}

pub fn suggest(options: SuggestOptions) -> Result<ExitCode> {
    let (compiler, front_ends, workers) = (options.code.compiler()?, options.code.front_ends(), options.code.jobs);
    let prover = Prover {
        solver: Solver { program: options.solver, seconds: SOLVER_SECONDS },
        cache: super::prove::usual_cache(),
        is_exhaustive: false,
    };
    prover.solver.check()?;
    let sources: Vec<Source> = options.files.iter().map(|path| Source::read(path)).collect::<Result<_>>()?;
    let pipeline = options.code.pipeline(&compiler)?;
    let compile = |compiler: &Compiler, file: usize, trees: Option<Vec<Tree>>| {
        catch_fault(|| {
            let (arena, mut harvest) = (Bump::new(), Harvest { trees, cost: 0 });
            let mut module = import::read(&arena, &sources[file], compiler.chip, &front_ends)?;
            compiler.lower(&mut module, pipeline.as_deref(), &mut harvest)?;
            Ok((compiler.chip_for(&module)?, harvest))
        })
    };

    // For each expression, the file of each of its places.
    let (mut places, mut costs, mut chip) =
        (BTreeMap::<Tree, Vec<usize>>::new(), vec![0; sources.len()], None::<&Chip>);
    let harvest = |&file: &usize| compile(&compiler, file, Some(Vec::new()));
    jobs::in_order(&Vec::from_iter(0..sources.len()), workers, harvest, |&file, result| {
        let Ok((own, harvest)) = result.inspect_err(|error| output::note(&message::error(error, ""))) else {
            return Ok(());
        };
        if chip.get_or_insert(own).name != own.name {
            return Err(Error::new("the files are for different chips: name one with --mcpu"));
        }
        costs[file] = harvest.cost;
        harvest.trees.into_iter().flatten().for_each(|tree| places.entry(tree).or_default().push(file));
        Ok(())
    })?;
    let chip = chip.ok_or_else(|| Error::new("none of the files compiles"))?;

    // One file may repeat an expression that no other has, so files count for more than places.
    let files_of = |places: &[usize]| Vec::from_iter(places.chunk_by(|a, b| a == b).map(|same| same[0]));
    let mut commonest = Vec::from_iter(places);
    commonest.sort_by_cached_key(|(_, places)| Reverse(files_of(places).len().pow(2) * places.len()));
    commonest.truncate(options.expressions);
    let measure = |(tree, places): &(Tree, Vec<usize>)| -> Result<Option<Measured>> {
        let Some(suggestion) = Suggestion::find(tree, chip, &prover)? else { return Ok(None) };
        let (with_rule, files) =
            (Compiler { rules: suggestion.added_to(compiler.rules.clone())?, ..compiler.clone() }, files_of(places));
        let gains = files.iter().map(|&file| Ok(costs[file] - compile(&with_rule, file, None)?.1.cost));
        // An instruction that the back end does not take is no gain.
        let gain = gains.sum::<Result<i64>>().unwrap_or(0);
        Ok(Some(Measured { suggestion, places: places.len(), files: files.len(), gain }))
    };
    let mut found = Vec::new();
    jobs::in_order(&commonest, workers, measure, |_, measured| {
        measured.map(|measured| found.extend(measured.filter(|own| own.gain > 0)))
    })?;
    found.sort_by_key(|measured| Reverse(measured.gain));

    let total = costs.iter().sum::<i64>();
    let mut text = format!(
        "// Proved rules for {}. Each gain is measured alone, against a cost of {total} for all files.\n",
        chip.name
    );
    text += "(version: 1, rules: [\n";
    for (Measured { suggestion, places, files, gain }, number) in found.iter().zip(1..) {
        text += &format!(
            "    // Gains {gain}; found {places} times in {files} of the files.\n    {},\n",
            suggestion.row(&format!("suggested-{number}"))
        );
    }
    output::print(text + "])\n")
}
