//! What a selector answers.

use std::fmt;

use super::sample::{Column, Sample};
use crate::predicate::ColumnType;

/// Every column of a table, ranked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Advice {
    /// Best first, so the selected ones lead.
    pub columns: Vec<ColumnAdvice>,
    /// How many zones were read.
    pub sampled_zones: usize,
    /// How many zones with rows the table has. It is an estimate for a table of more than 256 files.
    pub zones: usize,
    /// Which part of the workload could not count, if any.
    pub warning: Option<String>,
}

/// The verdict on one column.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnAdvice {
    /// Its name. A list's items are `name[]`, and a map's parts `name[keys]` and `name[values]`.
    pub column: String,
    /// Its type in the first sampled zone that has it.
    pub column_type: ColumnType,
    /// Whether it should get a key index, or by correlation, be a clustering key.
    pub is_selected: bool,
    /// Why, in a few words.
    pub reason: String,
    /// From the skipping method.
    pub estimates: Option<Estimates>,
    /// From the correlation method: the mean absolute correlation with the other columns, if the column varies.
    pub correlation: Option<f64>,
}

/// What can be kept about a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SummaryKind {
    /// Each zone's minimum and maximum.
    Bounds,
    /// Those, and the values of each zone that has few. Every column of an index gets this much.
    ValueSet,
    /// Besides those, a Bloom filter for each zone.
    Bloom,
    /// Besides those, a Cuckoo Index.
    Cuckoo,
}

/// What a summary is expected to do over the whole table.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    /// The share of zones that a lookup skips, from 0 to 1.
    pub skipping: f64,
    /// Its size. That of a key index leaves out the bounds and value sets.
    pub bytes: u64,
}

/// What the skipping method found out about a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimates {
    /// The key index if the column is selected, and otherwise what it gets anyway.
    pub kind: SummaryKind,
    /// That of this kind: for the workload's predicates that name the column, if there are any.
    pub advised: Estimate,
    /// The further share of zones that a key index skips. With a workload it is the mean over all of its predicates,
    /// given the other selected columns.
    pub gain: f64,
    /// For a lookup of a random row's value, in the order of [`SummaryKind::ALL`].
    pub by_kind: [Estimate; 4],
}

impl Advice {
    pub(super) fn new(sample: &Sample, columns: Vec<ColumnAdvice>) -> Self {
        Self { columns, sampled_zones: sample.sampled_zones(), zones: sample.zones(), warning: None }
    }

    /// The names of the selected columns, best first.
    pub fn selected(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter(|column| column.is_selected).map(|column| column.column.as_str())
    }
}

impl ColumnAdvice {
    pub(super) fn new(Column { name, column_type, .. }: &Column, is_selected: bool, reason: String) -> Self {
        Self {
            column: name.clone(),
            column_type: *column_type,
            is_selected,
            reason,
            estimates: None,
            correlation: None,
        }
    }
}

impl SummaryKind {
    /// Every kind, in the order of their numbers.
    pub const ALL: [Self; 4] = [Self::Bounds, Self::ValueSet, Self::Bloom, Self::Cuckoo];
}

impl fmt::Display for SummaryKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(["bounds", "value set", "bloom", "cuckoo"][*self as usize])
    }
}
