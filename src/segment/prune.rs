//! Asking a segment which zones to read.

use super::Segment;
use super::format::Kind;
use super::payload::Section;
use crate::error::fail;
use crate::keys::{Hashing, KeyClass, Keys};
use crate::predicate::{ColumnType, Literal, Predicate, Value, ZoneSet};
use crate::summary::ZoneBlooms;
use crate::{Backend, Result, memory};

/// The summaries of one column, for the zones in which it has one type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnSummary {
    /// The column's name.
    pub column: String,
    /// Its type in those zones.
    pub column_type: ColumnType,
    /// The size of each zone's Bloom filter in bytes, or zero if it has none.
    pub zone_bytes: Vec<u64>,
}

impl Segment {
    /// The zones that may hold a matching row. Column names are exact, and one that has no summary keeps every zone.
    ///
    /// After an error the caller must keep every zone.
    pub fn prune(&self, predicate: &Predicate) -> Result<ZoneSet> {
        predicate.zones(self.zone_count(), &mut |column, values| self.prune_values(column, values))
    }

    /// The zones in which a column may hold one of some values, each fitted to the column's type in that zone.
    pub fn prune_values(&self, column: &str, values: &[Literal]) -> Result<ZoneSet> {
        let mut kept = ZoneSet::all(self.zone_count());
        for (_, column_type, blooms) in
            self.blooms(Some(column)).filter(|(_, its_type, _)| values.iter().all(|value| its_type.can_judge(value)))
        {
            let hashes: Vec<u64> =
                Literal::fit_all(values, column, column_type)?.iter().map(Value::native_hash).collect();
            blooms.exclude(&hashes, &mut kept)?;
        }
        Ok(kept)
    }

    /// The zones in which a column may hold one of some keys. Zones in which the column is of another class are kept,
    /// and it is an error if that is so in all of them, or if the column has no summary.
    pub fn prune_keys(&self, column: &str, keys: &Keys) -> Result<ZoneSet> {
        let (class, mut hashes) = (keys.class(Hashing::Native)?, Vec::new());
        memory::reserve(&mut hashes, keys.len())?;
        keys.for_each_batch(Backend::active(), Hashing::Native, |_, batch| {
            hashes.extend_from_slice(batch.words());
            Ok(())
        })?;
        let (mut kept, mut asked, mut mismatch) = (ZoneSet::all(self.zone_count()), false, None);
        for (_, column_type, blooms) in self.blooms(Some(column)) {
            match KeyClass::joined(column_type.class(), class) {
                Ok(_) => blooms.exclude(&hashes, &mut kept).map(|()| asked = true)?,
                Err(error) => mismatch = Some(error),
            }
        }
        match (asked, mismatch) {
            (true, _) => Ok(kept),
            (false, Some(error)) => Err(error),
            (false, None) => fail!(NotFound, "the segment has no summary of a column {column:?}"),
        }
    }

    /// Whether any zone has a summary of the column.
    pub fn has_column(&self, column: &str) -> bool {
        self.blooms(Some(column)).next().is_some()
    }

    /// Every column's summaries, in order of name.
    pub fn columns(&self) -> Result<Vec<ColumnSummary>> {
        let describe = |(column, column_type, blooms): (&str, _, ZoneBlooms<_>)| {
            Ok(ColumnSummary { column: column.to_owned(), column_type, zone_bytes: blooms.sizes()? })
        };
        self.blooms(None).map(describe).collect()
    }

    /// Summaries of a type that this release does not know are passed over, which keeps their zones.
    fn blooms(&self, column: Option<&str>) -> impl Iterator<Item = (&str, ColumnType, ZoneBlooms<Section<'_>>)> {
        self.sections(Kind::ZoneBlooms, column).filter_map(|(name, tag, stored)| {
            Some((name, ColumnType::from_code(tag)?, ZoneBlooms { stored, zone_count: self.zone_count() }))
        })
    }
}
