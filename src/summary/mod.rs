//! What is kept about one column of many zones, so that zones can be skipped.

mod bloom;
mod bounds;
mod collect;
mod cuckoo;

use std::ops::Range;

pub(crate) use bloom::{ZoneBlooms, ZoneBloomsBuilder};
pub(crate) use bounds::{BOUND_BYTES, ZoneBounds, ZoneBoundsBuilder, parse_record};
pub(crate) use collect::{Collector, Summariser, ZoneColumn, ZoneKeys};
pub(crate) use cuckoo::{CuckooIndex, build_cuckoo_index, expected_cuckoo_bytes};

use crate::Result;
use crate::bloom::check_false_rate;
use crate::error::ensure;
use crate::predicate::is_within;

/// The chance that a zone without the key is kept, when none is given. It is low because a lookup asks every zone.
pub const DEFAULT_FALSE_RATE: f64 = 0.0001;

/// The most that [`SummaryOptions::max_values`] may be.
pub const MAX_SET_VALUES: usize = 10_000;

/// How a key column's zones are found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IndexKind {
    /// Whichever of the others is smaller.
    #[default]
    Auto,
    /// One Cuckoo Index for all the zones. A key that is there gets exactly its zones.
    Cuckoo,
    /// A Bloom filter for each zone.
    Bloom,
}

/// What is summarised. Every column gets its bounds and counts, and a value set where it has few values.
#[derive(Clone, Debug, PartialEq)]
pub struct SummaryOptions {
    /// The columns that also get a key index, in any letter case. A struct, list or map stands for all that is in it.
    pub key_columns: Vec<String>,
    /// Whether each of those stands only for the column of exactly that name, as the advisor gives it.
    pub are_names_exact: bool,
    /// The kind of key index.
    pub kind: IndexKind,
    /// The chance that a zone without the key is kept.
    pub false_rate: f64,
    /// A zone with at most this many distinct values in a column lists them. The default is 100.
    pub max_values: usize,
}

impl Default for SummaryOptions {
    fn default() -> Self {
        Self {
            key_columns: Vec::new(),
            are_names_exact: false,
            kind: IndexKind::Auto,
            false_rate: DEFAULT_FALSE_RATE,
            max_values: 100,
        }
    }
}

impl SummaryOptions {
    pub(crate) fn check(&self) -> Result<()> {
        let max_values = self.max_values;
        ensure!(
            max_values <= MAX_SET_VALUES,
            Invalid,
            "a value set holds at most {MAX_SET_VALUES} values, not {max_values}"
        );
        check_false_rate(self.false_rate)
    }

    pub(crate) fn is_key(&self, column: &str) -> bool {
        self.key_columns.iter().any(|key| if self.are_names_exact { key == column } else { is_within(column, key) })
    }
}

/// A summary's stored bytes, which are checked as they are read.
pub(crate) trait Stored {
    /// Fails if the range is out of bounds or damaged.
    fn read(&self, range: Range<u64>) -> Result<&[u8]>;

    /// Entries `number` and `number + 1` of a table of 32-bit integers.
    #[inline]
    fn read_span(&self, table: u64, number: u64) -> Result<Range<u64>> {
        let pair = self.read(table + 4 * number..table + 4 * number + 8)?.as_chunks().0;
        Ok(u32::from_le_bytes(pair[0]).into()..u32::from_le_bytes(pair[1]).into())
    }
}

/// An entry of such a table.
fn table_entry(number: usize) -> Result<[u8; 4]> {
    ensure!(number <= u32::MAX as usize, Invalid, "a column's summary is larger than the 4 GiB that one segment holds");
    Ok((number as u32).to_le_bytes())
}
