//! RedisBloom's rules for adding, deleting and compacting, which decide its bytes.

use super::{CuckooFilter, Refusal};

impl CuckooFilter {
    pub(super) fn add_as_redis(&mut self, hash: u64) -> Result<(), Refusal> {
        for table in self.tables.iter_mut().rev() {
            let spot = table.geometry.spot(hash);
            if table.buckets_mut(table.geometry).replace(spot.buckets, 0, spot.fingerprint) {
                table.len += 1;
                return Ok(());
            }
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
        while self.drain_newest(|mut buckets, _, spot| buckets.replace(spot.buckets, 0, spot.fingerprint)) {}
    }
}
