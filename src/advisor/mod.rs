//! Which columns to index, or to cluster by.
//!
//! ```
//! use std::sync::Arc;
//!
//! use arrow_array::{ArrayRef, Int64Array, RecordBatch};
//! use skipstone::advisor::{Sample, Selector, Skipping};
//!
//! // Bounds find a row by its number, and only a key index finds it by its scattered key.
//! let zone = |zone: i64| {
//!     let column = |value: fn(i64) -> i64| -> ArrayRef {
//!         Arc::new(Int64Array::from_iter_values((1000 * zone..1000 * zone + 1000).map(value)))
//!     };
//!     RecordBatch::try_from_iter([("number", column(|row| row)), ("key", column(|row| row * 7919 % 100_003))]).unwrap()
//! };
//! let zones: Vec<_> = (0..20).map(zone).collect();
//! let advice = Skipping::default().select(&Sample::of_batches(&zones, zones.len(), 1)?, 8)?;
//! assert_eq!(advice.selected().collect::<Vec<_>>(), ["key"]);
//! # Ok::<(), skipstone::Error>(())
//! ```

mod advice;
mod correlation;
mod draw;
mod sample;
mod skipping;

pub use advice::{Advice, ColumnAdvice, Estimate, Estimates, SummaryKind};
pub use correlation::Correlation;
pub use sample::Sample;
pub use skipping::{MAX_PREDICATES, Skipping, Workload};
#[cfg(feature = "parquet")]
pub(crate) use {
    draw::{Candidate, MAX_ZONES, draw, draw_zones},
    sample::Zone,
};

use crate::Result;
use crate::error::ensure;
use crate::summary::SummaryOptions;

/// A way to rank columns. The same sample always gives the same advice.
pub trait Selector {
    /// How many columns to ask for, for want of a reason to choose.
    fn default_max(&self) -> usize;

    /// Ranks every column of the sample, and selects at most `max`.
    fn select(&self, sample: &Sample, max: usize) -> Result<Advice>;
}

/// Names a [`Selector`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// [`Skipping`], for key indexes.
    #[default]
    Skipping,
    /// [`Correlation`], for clustering keys.
    Correlation,
}

/// A selector and its limits, as a user gives them and an index remembers them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AdviceOptions {
    /// The selector.
    pub method: Method,
    /// The most columns to select. The default is 8 by skipping, and 3 by correlation.
    pub max: Option<usize>,
    /// The most bytes that the selected key indexes may be estimated to take together.
    pub budget: Option<u64>,
    /// SQL conditions, one a line, to weigh columns by.
    pub workload: Option<String>,
}

impl AdviceOptions {
    /// Those that a user gave, with defaults for the rest, unless there were none.
    pub fn given(
        method: Option<Method>,
        max: Option<usize>,
        budget: Option<u64>,
        workload: Option<String>,
    ) -> Option<Self> {
        let options = Self { method: method.unwrap_or_default(), max, budget, workload };
        (method.is_some() || options != Self::default()).then_some(options)
    }

    /// The selector that these options describe, for an index with these `summaries`.
    pub fn selector(&self, summaries: &SummaryOptions) -> Result<Box<dyn Selector>> {
        if self.method == Method::Correlation {
            let is_plain = self.budget.is_none() && self.workload.is_none();
            ensure!(
                is_plain,
                Invalid,
                "a budget or a workload needs the skipping method: correlation measures neither"
            );
            return Ok(Box::new(Correlation));
        }
        let workload = self.workload.as_deref().map(Workload::parse).transpose()?;
        Ok(Box::new(Skipping { summaries: summaries.clone(), budget: self.budget, workload }))
    }

    /// Runs that selector.
    pub fn advise(&self, sample: &Sample, summaries: &SummaryOptions) -> Result<Advice> {
        let selector = self.selector(summaries)?;
        selector.select(sample, self.max.unwrap_or(selector.default_max()))
    }
}
