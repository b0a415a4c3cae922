//! Gaining sub-filters, and losing them again.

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

    /// Offers the older sub-filters each fingerprint of the newest, with its bucket, and drops the newest if that
    /// empties it. Tells whether it did.
    #[inline(always)]
    pub(super) fn drain_newest(
        &mut self,
        mut offer: impl FnMut(&mut [Table<AlignedBytes>], u64, u64) -> Moved,
    ) -> bool {
        let Some((newest, older @ [_, ..])) = self.tables.split_last_mut() else { return false };
        let (geometry, mut len) = (newest.geometry, newest.len);
        let mut source = newest.buckets_mut(geometry);
        'buckets: for bucket in 0..geometry.bucket_count() {
            if len == 0 {
                break;
            }
            for slot in 0..geometry.bucket_size {
                let fingerprint = source.get(bucket, slot);
                match if fingerprint == 0 { Moved::No } else { offer(older, bucket, fingerprint) } {
                    Moved::Yes => {
                        source.set(bucket, slot, 0);
                        len -= 1;
                    }
                    Moved::No => {}
                    Moved::Stop => break 'buckets,
                }
            }
        }
        newest.len = len;
        self.tables.pop_if(|newest| newest.len == 0).is_some()
    }
}

/// What became of a fingerprint that was offered to the older sub-filters.
pub(super) enum Moved {
    Yes,
    No,
    /// No, and there is no point in offering the rest.
    Stop,
}
