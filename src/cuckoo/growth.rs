//! Gaining sub-filters, and losing them again.

use super::buckets::Buckets;
use super::geometry::Spot;
use super::{CuckooFilter, Table};
use crate::Error;
use crate::memory::{self, AlignedBytes};

/// Why a key was not added. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Refusal {
    MayNotGrow,
    OverCap,
    AtLimit,
    OutOfMemory(u64),
}

impl Refusal {
    pub fn allocate(bytes: u64) -> Result<AlignedBytes, Self> {
        usize::try_from(bytes).ok().and_then(|len| AlignedBytes::zeroed(len).ok()).ok_or(Self::OutOfMemory(bytes))
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Full(match refusal {
            Refusal::MayNotGrow => "it may not grow",
            Refusal::OverCap => "growing would pass its memory cap",
            Refusal::AtLimit => "it has as many sub-filters or buckets as there can be",
            Refusal::OutOfMemory(bytes) => return Self::OutOfMemory(bytes),
        })
    }
}

impl CuckooFilter {
    /// Appends an empty sub-filter.
    #[cold]
    pub(super) fn grow(&mut self) -> Result<(), Refusal> {
        if self.options.expansion == 0 {
            return Err(Refusal::MayNotGrow);
        }
        let newest = self.tables[self.tables.len() - 1].geometry;
        let grown =
            newest.grown(self.options.expansion).filter(|_| self.tables.len() < self.options.layout.max_tables());
        let geometry = grown.ok_or(Refusal::AtLimit)?;
        if self.byte_size() + geometry.byte_size() > self.options.max_bytes {
            return Err(Refusal::OverCap);
        }
        let table = Table::empty(geometry)?;
        memory::reserve(&mut self.tables, 1).map_err(|_| Refusal::OutOfMemory(size_of_val(&table) as u64))?;
        self.tables.push(table);
        Ok(())
    }

    /// Offers each fingerprint of the newest sub-filter to the older ones, oldest first, and drops it if that empties
    /// it. `place` gets a sub-filter's buckets and how many slots it uses. Tells whether one was dropped.
    pub(super) fn drain_newest(&mut self, place: impl Fn(Buckets<&mut [u8]>, u64, Spot) -> bool) -> bool {
        let Some((newest, older @ [_, ..])) = self.tables.split_last_mut() else { return false };
        let (geometry, mut len) = (newest.geometry, newest.len);
        let mut source = newest.buckets_mut(geometry);
        for bucket in 0..geometry.bucket_count() {
            if len == 0 {
                break;
            }
            for slot in 0..geometry.bucket_size {
                let fingerprint = source.get(bucket, slot);
                let takes = |table: &mut Table<AlignedBytes>| {
                    let (spot, used) = (table.geometry.spot_from(geometry, bucket, fingerprint), table.len);
                    let taken = place(table.buckets_mut(table.geometry), used, spot);
                    table.len += u64::from(taken);
                    taken
                };
                if fingerprint != 0 && older.iter_mut().any(takes) {
                    source.set(bucket, slot, 0);
                    len -= 1;
                }
            }
        }
        newest.len = len;
        self.tables.pop_if(|newest| newest.len == 0).is_some()
    }
}
