//! Ranking columns by the skipping that a key index would add.

mod choose;
mod profile;
mod workload;

use self::choose::{Choice, Effect, Threshold};
use self::profile::Profile;
use self::workload::Trial;
pub use self::workload::{MAX_PREDICATES, Workload};
use super::{Advice, ColumnAdvice, Estimate, Estimates, Sample, Selector, SummaryKind};
use crate::Result;
use crate::summary::{IndexKind, SummaryOptions};

/// Selects the columns for which a key index skips the most zones that bounds and value sets would keep.
///
/// It summarises the sampled zones as an index would, and looks up the values of random rows in them.
#[derive(Default)]
pub struct Skipping {
    /// How the index will be built. Its key columns do not matter here.
    pub summaries: SummaryOptions,
    /// The most bytes that the selected key indexes may be estimated to take together.
    pub budget: Option<u64>,
    /// Predicates to weigh columns by, in place of lookups of random rows.
    pub workload: Option<Workload>,
}

/// What is left of a column's profile.
struct Findings {
    by_kind: [Estimate; 4],
    /// What it gets in any case, and the key index that it would get.
    kinds: [SummaryKind; 2],
    has_values: bool,
    /// People seldom look a measurement up exactly, though an index of one would skip nearly everything.
    is_measurement: bool,
}

impl Selector for Skipping {
    fn default_max(&self) -> usize {
        8
    }

    fn select(&self, sample: &Sample, max: usize) -> Result<Advice> {
        self.summaries.check()?;
        let workload = self.workload.as_ref().filter(|_| !sample.columns.is_empty());
        let mut trial = workload.map(|workload| Trial::new(workload, sample)).transpose()?;
        let examined = sample.map_columns(|column| {
            let profile = Profile::new(sample, column, &self.summaries)?;
            let outcomes = trial.as_ref().map(|trial| trial.try_column(column, &profile)).transpose()?;
            Ok((self.findings(&profile)?, outcomes))
        })?;
        let (findings, outcomes): (Vec<_>, Vec<_>) = examined.into_iter().unzip();
        if let Some(trial) = &mut trial {
            outcomes.into_iter().flatten().enumerate().for_each(|(column, outcomes)| trial.record(column, outcomes));
        }

        let effect = |column: usize, is_indexed: &[bool]| {
            let [without, with] = findings[column].estimates().map(|estimate| 1.0 - estimate.skipping);
            let of_random_rows =
                Effect { without, with, weight: f64::from(trial.is_none() && !findings[column].is_measurement) };
            trial.as_ref().and_then(|trial| trial.effect(column, is_indexed)).unwrap_or(of_random_rows)
        };
        let bytes: Vec<_> = findings.iter().map(|found| found.estimates()[1].bytes).collect();
        let budget = self.budget.unwrap_or(u64::MAX);
        let threshold = if trial.is_some() { Threshold::WORKLOAD } else { Threshold::GUESSED_LOOKUPS };
        let choice = Choice { threshold, bytes: &bytes, effect: &effect, zone_count: sample.zones(), max, budget };
        let chosen = choice.best();

        let advise = |(column, found): (usize, &Findings)| {
            let (effect, side) = (effect(column, &chosen), usize::from(chosen[column]));
            let reason = match found.has_values {
                false if sample.zones() == 0 => "there are no rows yet".into(),
                false if sample.columns[column].column_type.class().is_none() => "its type cannot be a key".into(),
                false => "the sample has only nulls".into(),
                true if trial.is_none() && found.is_measurement => "fractions are seldom looked up exactly".into(),
                true => reason(effect, chosen[column], &choice, &chosen),
            };
            let advised = Estimate { skipping: 1.0 - [effect.without, effect.with][side], ..found.estimates()[side] };
            let estimates = Estimates { kind: found.kinds[side], advised, gain: effect.gain(), by_kind: found.by_kind };
            ColumnAdvice {
                estimates: Some(estimates),
                ..ColumnAdvice::new(&sample.columns[column], chosen[column], reason)
            }
        };
        let mut columns: Vec<_> = findings.iter().enumerate().map(advise).collect();
        columns.sort_by_key(|column| {
            std::cmp::Reverse((column.is_selected, column.estimates.map(|estimates| estimates.gain.to_bits())))
        });
        Ok(Advice { warning: workload.and_then(Workload::warning), ..Advice::new(sample, columns) })
    }
}

impl Skipping {
    fn findings(&self, profile: &Profile) -> Result<Findings> {
        use SummaryKind::*;

        let by_kind = profile.estimates(self.summaries.false_rate)?;
        let key_index = match self.summaries.kind {
            IndexKind::Auto if by_kind[Bloom as usize].bytes < by_kind[Cuckoo as usize].bytes => Bloom,
            IndexKind::Auto | IndexKind::Cuckoo => Cuckoo,
            IndexKind::Bloom => Bloom,
        };
        let kinds = [if profile.has_value_sets() { ValueSet } else { Bounds }, key_index];
        Ok(Findings { by_kind, kinds, has_values: profile.has_values(), is_measurement: profile.has_fractions })
    }
}

impl Findings {
    /// Without a key index, and with one. A few zones may have value sets even where most have not.
    fn estimates(&self) -> [Estimate; 2] {
        [SummaryKind::ValueSet, self.kinds[1]].map(|kind| self.by_kind[kind as usize])
    }
}

fn reason(effect: Effect, is_selected: bool, choice: &Choice, chosen: &[bool]) -> String {
    let percent = |share: f64| format!("{}%", (1000.0 * share).round() / 10.0);
    let (spared, already) = (percent(effect.spared()), percent(1.0 - effect.without));
    if is_selected {
        format!("without a key index, {already} would be skipped")
    } else if effect.weight == 0.0 {
        "the workload has no test of it that can skip".into()
    } else if choice.is_real(effect) {
        let is_full = choice.room(chosen).is_some_and(|(count, _)| count == 0);
        let limit =
            if is_full { format!("the most columns is {}", choice.max) } else { "it does not fit the budget".into() };
        format!("a key index would skip {spared} more, but {limit}")
    } else if choice.zone_count == 1 {
        "there is only one zone".into()
    } else if effect.without <= 0.5 {
        format!("{already} is skipped without a key index")
    } else if effect.spared() < 0.0005 {
        "a key index would skip no more".into()
    } else {
        format!("a key index would skip only {spared} more")
    }
}
