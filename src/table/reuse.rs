//! Keeping the predicate's columns for the few rows that match, so that a lookup does not decode its key column twice.

use std::sync::Arc;

use arrow_array::{BooleanArray, RecordBatch};
use arrow_buffer::BooleanBuffer;
use arrow_schema::Schema;
use arrow_select::coalesce::BatchCoalescer;

use crate::Result;
use crate::parquet::{Decoder, damaged};

/// Past this many matches in a row group, the columns are read again, which bounds memory.
const MAX_ROWS: usize = 1024;

pub(super) struct Reused<'a> {
    /// The flat top-level columns that the search returns, with their leaves.
    wanted: Vec<(&'a str, usize)>,
    /// It copies the strings out of their pages.
    rows: Option<BatchCoalescer>,
    row_count: usize,
}

/// The kept rows that have not been returned yet.
pub(super) struct Held(Option<RecordBatch>);

impl<'a> Reused<'a> {
    pub fn new(decoder: &'a Decoder, returned_leaves: &[usize]) -> Self {
        let flat = decoder.columns.iter().filter(|column| column.route.len() == 1 && column.part.is_none());
        let with_leaves = flat.filter_map(|column| Some((column.name.as_str(), column.leaf()?)));
        let returned: foldhash::HashSet<usize> = returned_leaves.iter().copied().collect();
        Self { wanted: with_leaves.filter(|(_, leaf)| returned.contains(leaf)).collect(), rows: None, row_count: 0 }
    }

    pub fn add(&mut self, batch: &RecordBatch, matches: BooleanBuffer) -> Result<()> {
        let count = matches.count_set_bits();
        self.row_count += count;
        if count == 0 || self.row_count > MAX_ROWS {
            return Ok(());
        }
        self.wanted.retain(|(name, _)| batch.column_by_name(name).is_some());
        let positions: Vec<_> = self.wanted.iter().flat_map(|(name, _)| batch.schema_ref().index_of(name)).collect();
        if positions.is_empty() {
            return Ok(());
        }
        let batch = batch.project(&positions).map_err(damaged)?;
        let rows = self.rows.get_or_insert_with(|| BatchCoalescer::new(batch.schema(), MAX_ROWS));
        rows.push_batch_with_filter(batch, &BooleanArray::new(matches, None)).map_err(damaged)
    }

    /// Takes the columns that were kept out of the `leaves` to read.
    pub fn finish(self, leaves: &mut Vec<usize>) -> Result<Held> {
        let Some(mut rows) = self.rows.filter(|_| self.row_count <= MAX_ROWS) else { return Ok(Held(None)) };
        leaves.retain(|leaf| !self.wanted.iter().any(|(_, kept)| kept == leaf));
        rows.finish_buffered_batch().map_err(damaged)?;
        Ok(Held(rows.next_completed_batch()))
    }
}

impl Held {
    /// The other columns of the next rows, joined by the kept ones.
    pub fn beside(&mut self, others: RecordBatch) -> Result<RecordBatch> {
        let Some(held) = &mut self.0 else { return Ok(others) };
        let next = held.slice(0, others.num_rows());
        *held = held.slice(next.num_rows(), held.num_rows() - next.num_rows());
        let fields = [&next.schema_ref().fields()[..], others.schema_ref().fields()].concat();
        RecordBatch::try_new(Arc::new(Schema::new(fields)), [next.columns(), others.columns()].concat())
            .map_err(damaged)
    }
}
