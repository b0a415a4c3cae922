//! Adding and deleting keys.
//!
//! Whatever the batching, the result is that of taking the keys one by one.

use std::ops::Range;

use super::native::{Add, PREFETCH_ABOVE, PREFETCH_DISTANCE};
use super::probe::Located;
use super::{CuckooFilter, Layout, Refusal};
use crate::error::ensure;
use crate::keys::{Key, KeyClass, Keys};
use crate::simd::{Batch, Kernel, Simd};
use crate::{Result, bits};

/// What became of a key that was to be added if absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Outcome {
    /// It was not added: it is null, or there was no room.
    NotAdded = 0,
    /// It was added.
    Added = 1,
    /// It was not added, because it seems to be there. That may be a false answer, so do not delete it on this account.
    Present = 2,
}

/// Which hashes of a batch were refused, or not found.
#[derive(Default)]
pub(super) struct Misses {
    bits: [u64; Batch::CAPACITY / 64],
    refusal: Option<Refusal>,
}

impl Misses {
    #[inline(always)]
    fn set(&mut self, position: usize) {
        self.bits[position / 64] |= 1 << (position % 64);
    }

    #[inline(always)]
    pub fn note(&mut self, position: usize, added: Result<(), Refusal>) {
        if let Err(refusal) = added {
            self.set(position);
            self.refusal = Some(refusal);
        }
    }

    fn count(&self) -> usize {
        self.bits.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Sets the bit of each key of the batch that is neither null nor missed.
    fn write_done(&self, keys: &Keys, rows: Range<usize>, done: &mut [u8]) {
        if keys.may_have_nulls() {
            for (position, key) in keys.non_null(rows).enumerate() {
                done[key / 8] |= u8::from(self.bits[position / 64] >> (position % 64) & 1 == 0) << (key % 8);
            }
        } else {
            let done = &mut done[rows.start / 8..rows.end.div_ceil(8)];
            bits::update_words(done, |first, _| !self.bits[first / 64] & bits::low_bits(rows.len() - first));
        }
    }
}

impl CuckooFilter {
    /// Adds every key that is not null, also one that is there already. If given, `done` gets a set bit for each key
    /// that was added.
    ///
    /// A key for which there is no room changes nothing, and the others are still added. The result is then
    /// [`Error::Full`](crate::Error::Full).
    pub fn insert(&mut self, keys: &Keys, done: Option<&mut [u8]>) -> Result<()> {
        self.update(keys, done, |filter, class, hashes, misses| {
            match filter.options.layout {
                Layout::Native => filter.backend.run(Add { filter, hashes, misses }),
                Layout::Redis => {
                    filter.one_by_one(hashes, |filter, key| misses.note(key, filter.add_as_redis(hashes[key])))
                }
            }
            filter.count_adds(hashes.len() - misses.count(), class);
        })
    }

    /// As [`insert`](Self::insert), but passes over the keys that seem to be there. `outcomes` needs an entry for each.
    pub fn insert_if_absent(&mut self, keys: &Keys, outcomes: &mut [Outcome]) -> Result<()> {
        outcomes.iter_mut().take(keys.len()).for_each(|outcome| *outcome = Outcome::NotAdded);
        ensure!(outcomes.len() >= keys.len(), Invalid, "there is no room for {} outcomes", keys.len());
        let mut positions = keys.non_null(0..keys.len());
        self.update(keys, None, |filter, class, hashes, misses| {
            filter.one_by_one(hashes, |filter, key| {
                let outcome = &mut outcomes[positions.next().expect("each hash has a key")];
                match filter.add_if_absent(hashes[key], class) {
                    Ok(added) => *outcome = if added { Outcome::Added } else { Outcome::Present },
                    Err(refusal) => misses.note(key, Err(refusal)),
                }
            });
        })
    }

    /// Deletes one copy of every key that is not null. If given, `done` gets a set bit for each key that was found.
    ///
    /// Delete only keys that were added. Any other may, at the false rate, remove the fingerprint of a key that was,
    /// which would then be called absent.
    pub fn delete(&mut self, keys: &Keys, done: Option<&mut [u8]>) -> Result<()> {
        self.update(keys, done, |filter, _, hashes, misses| {
            let mut first = 0;
            while first < hashes.len() {
                // A run ends no later than the delete after which a compaction may be due.
                let safe = if filter.options.layout == Layout::Native { filter.deletes_until_compaction() } else { 0 };
                let run =
                    &hashes[first..][..(hashes.len() - first).min(safe.clamp(1, Batch::CAPACITY as u64) as usize)];
                let deleted = match run {
                    &[hash] if filter.remove(hash) => 1,
                    [_] => {
                        misses.set(first);
                        0
                    }
                    _ => filter.backend.run(Delete { filter, hashes: run, first, misses }),
                };
                filter.count_deletes(deleted);
                first += run.len();
            }
        })
    }

    /// [`insert`](Self::insert) for one key.
    #[inline]
    pub fn insert_one<K: Key>(&mut self, key: K) -> Result<()> {
        let (hash, class) = self.hash_one(key)?;
        self.add(hash)?;
        self.count_adds(1, class);
        Ok(())
    }

    /// [`insert_if_absent`](Self::insert_if_absent) for one key. Tells whether it was added.
    #[inline]
    pub fn insert_one_if_absent<K: Key>(&mut self, key: K) -> Result<bool> {
        let (hash, class) = self.hash_one(key)?;
        Ok(self.add_if_absent(hash, class)?)
    }

    /// [`delete`](Self::delete) for one key. Tells whether it was found.
    #[inline]
    pub fn delete_one<K: Key>(&mut self, key: K) -> Result<bool> {
        let found = self.remove(self.hash_one(key)?.0);
        self.count_deletes(found.into());
        Ok(found)
    }

    /// Gives back the memory that deletes have freed, by moving fingerprints out of the newest sub-filters. Deletes do
    /// so by themselves, but leave more room.
    pub fn compact(&mut self) -> Result<()> {
        self.overflow.shrink()?;
        self.compact_with_slack(1);
        Ok(())
    }

    fn compact_with_slack(&mut self, slack: u64) {
        match self.options.layout {
            Layout::Native => self.compact_natively(slack),
            Layout::Redis => self.compact_as_redis(),
        }
        self.deletes = 0;
    }

    /// Calls `change` with the hashes of each batch's keys that are not null.
    fn update(
        &mut self,
        keys: &Keys,
        mut done: Option<&mut [u8]>,
        mut change: impl FnMut(&mut Self, Option<KeyClass>, &[u64], &mut Misses),
    ) -> Result<()> {
        if let Some(done) = &mut done {
            done.iter_mut().take(keys.len().div_ceil(8)).for_each(|byte| *byte = 0);
            ensure!(done.len() >= keys.len().div_ceil(8), Invalid, "the bitmap is too short for {} keys", keys.len());
        }
        let (class, mut refusal) = (self.class_with(keys)?, None);
        keys.for_each_batch(self.backend, self.options.layout.hashing(), |rows, hashes| {
            let mut misses = Misses::default();
            change(self, class, hashes.words(), &mut misses);
            refusal = refusal.or(misses.refusal);
            if let Some(done) = &mut done {
                misses.write_done(keys, rows, done);
            }
            Ok(())
        })?;
        refusal.map_or(Ok(()), |refusal| Err(refusal.into()))
    }

    /// Calls `each` with the position of every hash, having prefetched its buckets some keys before.
    fn one_by_one(&mut self, hashes: &[u64], mut each: impl FnMut(&mut Self, usize)) {
        for (number, run) in hashes.chunks(PREFETCH_DISTANCE).enumerate() {
            self.prefetch(run);
            (0..run.len()).for_each(|key| each(self, number * PREFETCH_DISTANCE + key));
        }
    }

    #[inline]
    fn add_if_absent(&mut self, hash: u64, class: Option<KeyClass>) -> Result<bool, Refusal> {
        let is_absent = !self.contains_hash(hash);
        if is_absent {
            self.add(hash)?;
            self.count_adds(1, class);
        }
        Ok(is_absent)
    }

    #[inline(always)]
    fn add(&mut self, hash: u64) -> Result<(), Refusal> {
        if let Some(geometry) = self.plain_geometry()
            && let table = &mut self.tables[0]
            && table.len < geometry.capacity()
            && table.buckets_mut(geometry).fill_if_easy(geometry.spot(hash))
        {
            table.len += 1;
            return Ok(());
        }
        self.backend.run(AddOne(self, hash))
    }

    #[inline(always)]
    fn remove(&mut self, hash: u64) -> bool {
        match self.plain_geometry() {
            Some(geometry) => self.tables[0].remove(geometry, hash),
            None => self.remove_newest(hash),
        }
    }

    /// Takes the newest match. Whoever owns it is then served by this key's own copy, which is no newer.
    #[inline(never)]
    fn remove_newest(&mut self, hash: u64) -> bool {
        self.overflow.remove(hash)
            || self.tables.iter_mut().rev().any(|table| {
                table.geometry.specialised(
                    #[inline(always)]
                    |geometry| table.remove(geometry, hash),
                )
            })
    }

    #[inline(always)]
    fn count_adds(&mut self, added: usize, class: Option<KeyClass>) {
        if added > 0 {
            (self.items, self.class) = (self.items.saturating_add(added as u64), class);
        }
    }

    #[inline]
    fn count_deletes(&mut self, deleted: usize) {
        self.items = self.items.saturating_sub(deleted as u64);
        self.deletes = self.deletes.saturating_add(deleted as u64);
        let is_due = || match self.options.layout {
            Layout::Native => self.deletes_until_compaction() == 0,
            Layout::Redis => self.is_compaction_due_as_redis(),
        };
        if self.tables.len() > 1 && deleted > 0 && is_due() {
            self.compact_with_slack(2);
        }
    }
}

/// Adds one hash. It is a kernel for the sake of the bit-counting instructions.
pub(super) struct AddOne<'a>(pub &'a mut CuckooFilter, pub u64);

impl Kernel for AddOne<'_> {
    type Output = Result<(), Refusal>;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> Self::Output {
        match self.0.options.layout {
            Layout::Native => self.0.add_natively(self.1),
            Layout::Redis => self.0.add_as_redis(self.1),
        }
    }
}

/// Deletes a run of hashes that starts at position `first` of its batch, and returns how many it found.
///
/// It takes a sub-filter at a time, newest first. Each sees the same keys in the same order as it would one by one.
struct Delete<'a> {
    filter: &'a mut CuckooFilter,
    hashes: &'a [u64],
    first: usize,
    misses: &'a mut Misses,
}

impl Kernel for Delete<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> usize {
        let Self { filter, hashes, first, misses } = self;
        let (mut located, mut pending, mut positions) = (Located::new(), Batch::new(), Batch::new());
        positions.fill(0..hashes.len() as u64);
        if filter.overflow.len != 0 {
            positions.retain(hashes.iter(), |&hash| !filter.overflow.remove(hash));
        }
        for table in filter.tables.iter_mut().rev() {
            let before = positions.len();
            if before == 0 {
                break;
            }
            if before < hashes.len() {
                pending.fill(positions.words().iter().map(|&position| hashes[position as usize]));
            }
            table.geometry.specialised(
                #[inline(always)]
                |geometry| {
                    located.fill(simd, geometry, if before < hashes.len() { pending.words() } else { hashes });
                    let mut buckets = table.buckets_mut(geometry);
                    if buckets.bytes.len() > PREFETCH_ABOVE {
                        let mut key = 0;
                        positions.retain(
                            located.spots_from(0),
                            #[inline(always)]
                            |spot| {
                                located.prefetch_ahead(&buckets, key);
                                key += 1;
                                !buckets.replace(spot.buckets, spot.fingerprint, 0)
                            },
                        );
                    } else {
                        positions.retain(
                            located.spots_from(0),
                            #[inline(always)]
                            |spot| !buckets.replace(spot.buckets, spot.fingerprint, 0),
                        );
                    }
                },
            );
            table.len -= (before - positions.len()) as u64;
        }
        positions.words().iter().for_each(|&position| misses.set(first + position as usize));
        hashes.len() - positions.len()
    }
}
