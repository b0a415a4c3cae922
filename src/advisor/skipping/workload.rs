//! The user's own predicates, and what key indexes would do for them.

use super::choose::Effect;
use super::profile::Profile;
use crate::advisor::Sample;
use crate::error::ensure;
use crate::predicate::{Condition, Predicate, Query, ZoneSet, find_column};
use crate::{Error, Result};

/// The most predicates in a [`Workload`].
pub const MAX_PREDICATES: usize = 100_000;

/// Predicates that stand for the queries which a table will get. One that is repeated counts each time.
pub struct Workload {
    /// Each with its line number.
    queries: Vec<(usize, Query)>,
}

impl Workload {
    /// In messages, the first predicate is line 1.
    pub fn new(predicates: impl IntoIterator<Item = Predicate>) -> Result<Self> {
        Self::of_lines((1..).zip(predicates.into_iter().map(Ok)))
    }

    /// Reads a SQL condition from each line that is not blank and does not start with `--` or `#`.
    pub fn parse(text: &str) -> Result<Self> {
        #[cfg(feature = "parquet")]
        let parse = Predicate::parse;
        #[cfg(not(feature = "parquet"))]
        let parse = |_| Err(Error::Unsupported("this build has no SQL parser".into()));

        let lines = (1..).zip(text.lines().map(str::trim));
        let written = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with("--") && !line.starts_with('#'));
        Self::of_lines(written.map(|(number, line)| (number, parse(line))))
    }

    fn of_lines(lines: impl Iterator<Item = (usize, Result<Predicate>)>) -> Result<Self> {
        let query = |(line, predicate): (usize, Result<Predicate>)| {
            Ok((line, predicate.and_then(|predicate| Query::new(&predicate)).map_err(|error| at_line(line, error))?))
        };
        let queries: Vec<_> = lines.take(MAX_PREDICATES + 1).map(query).collect::<Result<_>>()?;
        ensure!(!queries.is_empty(), Invalid, "the workload has no predicates");
        ensure!(queries.len() <= MAX_PREDICATES, Invalid, "the workload has over {MAX_PREDICATES} predicates");
        Ok(Self { queries })
    }

    /// Names the first part that is not understood.
    pub(super) fn warning(&self) -> Option<String> {
        let mut unknowns = self.queries.iter().filter_map(|(line, query)| Some((line, &query.unknowns.first()?.0)));
        let ((line, text), more) = (unknowns.next()?, unknowns.count());
        let others = if more == 0 { String::new() } else { format!(", and {more} more") };
        Some(format!(
            "line {line} of the workload{others}: only tests of one column against constants can skip, so this does not: {text}"
        ))
    }
}

fn at_line(line: usize, error: Error) -> Error {
    let message = format!("line {line} of the workload: {error}");
    match error {
        Error::Invalid(_) => Error::Invalid(message),
        Error::NotFound(_) => Error::NotFound(message),
        Error::Unsupported(_) => Error::Unsupported(message),
        other => other,
    }
}

/// A workload whose names have been matched with a sample's columns.
pub(super) struct Trial<'a> {
    workload: &'a Workload,
    sample: &'a Sample<'a>,
    /// For each column, the query and condition of each test of it.
    tests: Vec<Vec<(usize, usize)>>,
    /// For each query and condition.
    outcomes: Vec<Vec<Outcome>>,
}

/// The sampled zones that one condition keeps.
pub(super) struct Outcome {
    column: Option<usize>,
    /// Without a key index of the column, and with one.
    kept: [ZoneSet; 2],
}

impl<'a> Trial<'a> {
    pub fn new(workload: &'a Workload, sample: &'a Sample) -> Result<Self> {
        let queries = workload.queries.iter().map(|(_, query)| query);
        if let Some((position, error)) = sample.first_unknown_name(queries.clone())? {
            return Err(at_line(workload.queries[position].0, error));
        }
        let mut trial = Self { workload, sample, tests: vec![Vec::new(); sample.columns.len()], outcomes: Vec::new() };
        for (position, (line, query)) in workload.queries.iter().enumerate() {
            let mut start = |condition: &Condition| {
                let column = find_column(&condition.column, sample.columns.iter().map(|column| column.name.as_str()))?;
                column.into_iter().for_each(|column| trial.tests[column].push((position, condition.number)));
                // What is not sampled may be a list or struct, of which nothing is known here.
                outcome(sample, condition, column, |_| Ok(None), true)
            };
            let outcomes = query.conditions.iter().map(&mut start).collect::<Result<_>>();
            trial.outcomes.push(outcomes.map_err(|error| at_line(*line, error))?);
        }
        Ok(trial)
    }

    /// Tries each test of a column, for [`record`](Self::record).
    pub fn try_column(&self, column: usize, profile: &Profile) -> Result<Vec<Outcome>> {
        let try_test = |&(position, number): &(usize, usize)| {
            let (line, query) = &self.workload.queries[position];
            let condition = &query.conditions[number];
            outcome(
                self.sample,
                condition,
                Some(column),
                |zone| profile.admits(zone, condition),
                condition.is_met_by_null(),
            )
            .map_err(|error| at_line(*line, error))
        };
        self.tests[column].iter().map(try_test).collect()
    }

    pub fn record(&mut self, column: usize, outcomes: Vec<Outcome>) {
        let tests = self.tests[column].iter().zip(outcomes);
        tests.for_each(|(&(position, number), outcome)| self.outcomes[position][number] = outcome);
    }

    /// What a key index of a column does for the predicates that name it, given which others have one.
    pub fn effect(&self, column: usize, is_indexed: &[bool]) -> Option<Effect> {
        let (weights, mut kept, mut count) = (self.sample.weights(), [0.0; 2], 0.0);
        let total: f64 = weights.iter().sum();
        let unseen = if self.sample.zones() > weights.len() { 1.0 / weights.len() as f64 } else { 0.0 };
        for tests in self.tests[column].chunk_by(|a, b| a.0 == b.0) {
            let ((_, query), outcomes) = (&self.workload.queries[tests[0].0], &self.outcomes[tests[0].0]);
            let share = |has_index: bool, is_alone: bool| {
                let of = |condition: &Condition| {
                    let Outcome { column: tested, kept } = &outcomes[condition.number];
                    Ok(match *tested {
                        Some(tested) if tested == column => kept[usize::from(has_index)].clone(),
                        _ if is_alone => ZoneSet::all(weights.len()),
                        other => kept[usize::from(other.is_some_and(|other| is_indexed[other]))].clone(),
                    })
                };
                query
                    .select(weights.len(), of)
                    .map_or(1.0, |kept| kept.iter().map(|zone| weights[zone]).sum::<f64>() / total)
            };
            // The other tests, such as a short range of time, keep zones that the sample may have missed. One more
            // sampled zone's worth stands for those.
            for (kept, has_index) in kept.iter_mut().zip([false, true]) {
                *kept += (share(has_index, false) + unseen * share(has_index, true)) / (1.0 + unseen);
            }
            count += 1.0;
        }
        let [without, with] = kept.map(|kept| kept / count);
        (count > 0.0 && total > 0.0).then_some(Effect { without, with, weight: count / self.outcomes.len() as f64 })
    }
}

/// A zone is kept by its `own` column or by its place, and if neither tells anything, as `otherwise` says.
fn outcome(
    sample: &Sample,
    condition: &Condition,
    column: Option<usize>,
    own: impl Fn(usize) -> Result<Option<[bool; 2]>>,
    otherwise: bool,
) -> Result<Outcome> {
    let verdict = |zone: usize| {
        Ok(match (sample.zones[zone].place_admits(condition)?, own(zone)?) {
            (None | Some(false), Some(own)) => own,
            (by_place, _) => [by_place.unwrap_or(otherwise); 2],
        })
    };
    let verdicts = (0..sample.sampled_zones()).map(verdict).collect::<Result<Vec<_>>>()?;
    Ok(Outcome { column, kept: [0, 1].map(|side| ZoneSet::from_fn(verdicts.len(), |zone| verdicts[zone][side])) })
}
