//! Asking a segment which zones to read.

use super::Segment;
use super::columns::Summary;
use crate::error::{check_room, fail};
use crate::keys::{Hashing, KeyClass, Keys};
use crate::predicate::{ColumnType, Condition, Literal, Predicate, Query, Test, ZoneSet, find_column};
use crate::{Backend, Result, bits};

impl Segment {
    /// The zones that may hold a matching row. A column that has no summary keeps every zone.
    ///
    /// After an error the caller must keep every zone.
    pub fn prune(&self, predicate: &Predicate) -> Result<ZoneSet> {
        let names =
            self.summaries().chunk_by(|a, b| a.column == b.column).map(|summaries| summaries[0].column.as_str());
        Query::new(predicate)?.select(self.zone_count(), |condition| {
            let position = find_column(&condition.column, names.clone())?;
            self.keep(position.and_then(|position| names.clone().nth(position)).unwrap_or(&condition.column), condition)
        })
    }

    /// The zones in which a row may satisfy a condition on the column of exactly this name.
    pub(crate) fn keep(&self, column: &str, condition: &Condition) -> Result<ZoneSet> {
        let mut kept = ZoneSet::all(self.zone_count());
        for summary in self.summaries_of(column) {
            let (fitted, kept) = (condition.fitted(summary.column_type)?, kept.bitmap_mut());
            // The Cuckoo Index goes first, and leaves the others few zones to look at.
            if let Some((index, hashes)) = self.cuckoo_index(summary).zip(fitted.sought_hashes()) {
                index.exclude(hashes, kept)?;
            }
            self.bounds(summary).map_or(Ok(()), |bounds| bounds.exclude(&fitted, kept))?;
            if let Some((blooms, hashes)) = self.blooms(summary).zip(fitted.sought_hashes()) {
                blooms.exclude(hashes, kept)?;
            }
        }
        Ok(kept)
    }

    /// The zones in which the column of exactly this name may hold one of some keys. Zones in which it is of another
    /// class are kept, and it is an error if that is so in all of them, or if the column has no summary.
    pub fn prune_keys(&self, column: &str, keys: &Keys) -> Result<ZoneSet> {
        let mut kept = ZoneSet::none(self.zone_count());
        self.prune_keys_into(column, keys, kept.bitmap_mut()).map(|()| kept)
    }

    /// As [`prune_keys`](Self::prune_keys), into a bitmap. One key in a key index takes no allocation.
    pub fn prune_keys_into(&self, column: &str, keys: &Keys, kept: &mut [u8]) -> Result<()> {
        check_room("bitmap of zones", self.zone_count().div_ceil(8), kept.len())?;
        let (class, summaries) = (keys.class(Hashing::Native)?, self.summaries_of(column));
        let fits = |summary: &&Summary| KeyClass::joined(summary.column_type.class(), class).is_ok();
        match summaries.first() {
            None => fail!(NotFound, "the segment has no summary of a column {column:?}"),
            Some(first) if !summaries.iter().any(|summary| fits(&summary)) => {
                return KeyClass::joined(first.column_type.class(), class).map(drop);
            }
            Some(_) => {}
        }
        let kept = &mut kept[..self.zone_count().div_ceil(8)];
        bits::set_all(kept, self.zone_count());
        for summary in summaries.iter().filter(fits) {
            if summary.has_key_index() {
                with_hashes(keys, |hashes| {
                    self.cuckoo_index(summary).map_or(Ok(()), |index| index.exclude(hashes, kept))?;
                    self.blooms(summary).map_or(Ok(()), |blooms| blooms.exclude(hashes, kept))
                })?;
            } else if let (Some(bounds), Some(_)) = (self.bounds(summary), class) {
                let query =
                    Query::new(&Predicate::test(column, Test::In(Literal::of_keys(keys, ColumnType::Binary)?)))?;
                bounds.exclude(&*query.conditions[0].fitted(summary.column_type)?, kept)?;
            }
        }
        Ok(())
    }
}

/// Calls `each` once, with the hashes of the keys that are not null.
fn with_hashes(keys: &Keys, mut each: impl FnMut(&[u64]) -> Result<()>) -> Result<()> {
    let (mut all, is_one_batch) = (Vec::new(), (1..=crate::simd::Batch::CAPACITY).contains(&keys.len()));
    keys.for_each_batch(Backend::active(), Hashing::Native, |_, batch| {
        if is_one_batch {
            return each(batch.words());
        }
        crate::memory::reserve(&mut all, batch.len()).map(|()| all.extend_from_slice(batch.words()))
    })?;
    if is_one_batch { Ok(()) } else { each(&all) }
}
