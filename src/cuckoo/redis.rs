//! RedisBloom's rules for adding, deleting and compacting, which decide its bytes.

use super::geometry::Spot;
use super::growth::Moved;
use super::{CuckooFilter, Refusal, Table};
use crate::memory::AlignedBytes;

impl CuckooFilter {
    pub(super) fn add_as_redis(&mut self, hash: u64) -> Result<(), Refusal> {
        if self.tables.iter_mut().rev().any(|table| table.fill_first(table.geometry.spot(hash))) {
            return Ok(());
        }
        let newest = self.tables.last_mut().expect("there is a sub-filter");
        let (geometry, spot) = (newest.geometry, newest.geometry.spot(hash));
        let in_turn = |round| round as usize % geometry.bucket_size;
        if newest.buckets_mut(geometry).evict(
            (spot.buckets[0], spot.fingerprint),
            self.options.max_kicks,
            |_, _| None,
            in_turn,
        ) {
            newest.len += 1;
            return Ok(());
        }
        self.grow()?;
        self.add_as_redis(hash)
    }

    /// Whether the delete just made is one too many. RedisBloom compares as doubles.
    pub(super) fn is_compaction_due_as_redis(&self) -> bool {
        self.tables.len() > 1 && self.deletes as f64 > 0.1 * self.items as f64
    }

    pub(super) fn compact_as_redis(&mut self) {
        loop {
            let newest = self.tables[self.tables.len() - 1].geometry;
            let dropped = self.drain_newest(|older, bucket, fingerprint| {
                let taken = older
                    .iter_mut()
                    .any(|table| table.fill_first(table.geometry.spot_from(newest, bucket, fingerprint)));
                if taken { Moved::Yes } else { Moved::No }
            });
            if !dropped {
                return;
            }
        }
    }
}

impl Table<AlignedBytes> {
    /// Puts a fingerprint in the first empty slot of its first bucket, or else of its second.
    fn fill_first(&mut self, spot: Spot) -> bool {
        let filled = self.buckets_mut(self.geometry).replace(spot.buckets, 0, spot.fingerprint);
        self.len += u64::from(filled);
        filled
    }
}
