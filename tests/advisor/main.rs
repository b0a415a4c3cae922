//! The selectors, on batches.

mod correlation;
#[allow(dead_code)]
#[path = "../support/random.rs"]
mod random;
mod skipping;

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use skipstone::advisor::{Advice, ColumnAdvice, Sample, Selector};

fn integers(values: impl IntoIterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values))
}

fn batch(columns: Vec<(&str, ArrayRef)>) -> RecordBatch {
    RecordBatch::try_from_iter(columns).unwrap()
}

fn select(selector: &dyn Selector, zones: &[RecordBatch], max: usize) -> Advice {
    selector.select(&Sample::of_batches(zones, zones.len(), 1).unwrap(), max).unwrap()
}

fn selected(advice: &Advice) -> Vec<&str> {
    advice.selected().collect()
}

fn column<'a>(advice: &'a Advice, name: &str) -> &'a ColumnAdvice {
    advice.columns.iter().find(|column| column.column == name).unwrap()
}
