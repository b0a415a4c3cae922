//! Asking a filter about keys.

use std::ops::Deref;

use super::buckets::Buckets;
use super::geometry::{Geometry, Spot};
use super::native::{PREFETCH_ABOVE, PREFETCH_DISTANCE};
use super::{Cuckoo, Layout};
use crate::error::ensure;
use crate::keys::{HashKeys, Key, KeyClass, Keys, Nulls, class_of_key};
use crate::simd::{Batch, Kernel, LANES, Lanes, Simd};
use crate::{Result, bits};

impl<S: Deref<Target = [u8]>> Cuckoo<S> {
    /// Sets a bit in `maybe`, lowest first, for each key that may be present, and clears it for each that is absent or
    /// null. `maybe` needs a byte for every eight keys.
    ///
    /// On failure every key's bit is set.
    pub fn probe(&self, keys: &Keys, maybe: &mut [u8]) -> Result<()> {
        let len = keys.len();
        let probed = self.class_with(keys).and_then(|_| {
            ensure!(maybe.len() >= len.div_ceil(8), Invalid, "the bitmap is too short for {len} keys");
            self.backend.run(Probe { filter: self, keys, maybe: &mut maybe[..len.div_ceil(8)] })
        });
        probed.inspect_err(|_| bits::set_all(maybe, len))
    }

    /// Writes how often each key may have been added, less its deletes: never too few, and zero for a null.
    ///
    /// On failure every count is `u64::MAX`.
    pub fn count(&self, keys: &Keys, counts: &mut [u64]) -> Result<()> {
        let len = keys.len();
        let counted = self.class_with(keys).and_then(|_| {
            ensure!(counts.len() >= len, Invalid, "there is no room for {len} counts");
            counts[..len].fill(0);
            keys.for_each_batch(self.backend, self.options.layout.hashing(), |rows, hashes| {
                self.for_each_prefetched(hashes.words(), keys.non_null(rows), |hash, key| {
                    counts[key] = self.count_hash(hash)
                });
                Ok(())
            })
        });
        counted.inspect_err(|_| counts.iter_mut().take(len).for_each(|count| *count = u64::MAX))
    }

    /// Whether one key may be present. A key of another class than the filter's is an error.
    #[inline]
    pub fn may_contain<K: Key>(&self, key: K) -> Result<bool> {
        Ok(self.contains_hash(self.hash_one(key)?.0))
    }

    /// [`count`](Self::count) for one key.
    #[inline]
    pub fn count_one<K: Key>(&self, key: K) -> Result<u64> {
        Ok(self.count_hash(self.hash_one(key)?.0))
    }

    /// The class that the filter has once it holds these keys too.
    #[inline(always)]
    pub(super) fn class_with(&self, keys: &Keys) -> Result<Option<KeyClass>> {
        KeyClass::joined(self.class, keys.class(self.options.layout.hashing())?)
    }

    /// A key's hash, and the class that the filter has once it holds that key too.
    #[inline(always)]
    pub(super) fn hash_one<K: Key>(&self, key: K) -> Result<(u64, Option<KeyClass>)> {
        let hash_as = |layout: Layout| {
            KeyClass::joined(self.class, class_of_key::<K>(layout.hashing())?)
                .map(|class| (key.hash(layout.hashing()), class))
        };
        match self.options.layout {
            Layout::Native => hash_as(Layout::Native),
            Layout::Redis => hash_as(Layout::Redis),
        }
    }

    /// The geometry of a default filter that has neither grown nor overflowed. It has short paths of its own: for one
    /// key, the general path spends half its time preparing for other shapes.
    #[inline(always)]
    pub(super) fn plain_geometry(&self) -> Option<Geometry> {
        match &self.tables[..] {
            [table] if self.overflow.len == 0 => table.geometry.as_plain(),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn contains_hash(&self, hash: u64) -> bool {
        match self.plain_geometry() {
            Some(geometry) => self.tables[0].buckets(geometry).contains(geometry.spot(hash)),
            None => self.contains_anywhere(hash),
        }
    }

    #[inline(never)]
    fn contains_anywhere(&self, hash: u64) -> bool {
        // The newest sub-filters are the largest, so their buckets arrive while the older ones are searched.
        for table in self.tables.iter().rev().take_while(|table| table.bytes.len() > PREFETCH_ABOVE) {
            table.geometry.specialised(
                #[inline(always)]
                |geometry| geometry.spot(hash).buckets.map(|bucket| table.buckets(geometry).prefetch(bucket)),
            );
        }
        let mut found = self.overflow.count(hash) != 0;
        for table in &self.tables {
            found |= table.geometry.specialised(
                #[inline(always)]
                |geometry| table.buckets(geometry).contains(geometry.spot(hash)),
            );
        }
        found
    }

    fn count_hash(&self, hash: u64) -> u64 {
        let copies = self.tables.iter().map(|table| {
            table.geometry.specialised(
                #[inline(always)]
                |geometry| {
                    let spot = geometry.spot(hash);
                    // RedisBloom counts a bucket twice when it is both of a key's.
                    let is_doubled = geometry.layout == Layout::Redis && spot.buckets[0] == spot.buckets[1];
                    u64::from(table.buckets(geometry).copies(spot)) << u32::from(is_doubled)
                },
            )
        });
        copies.fold(self.overflow.count(hash), u64::saturating_add)
    }

    /// Calls `each` with every hash and its companion, having prefetched the hash's buckets some keys before.
    #[inline(always)]
    fn for_each_prefetched<T>(&self, hashes: &[u64], mut with: impl Iterator<Item = T>, mut each: impl FnMut(u64, T)) {
        for run in hashes.chunks(PREFETCH_DISTANCE) {
            self.prefetch(run);
            run.iter().zip(&mut with).for_each(|(&hash, companion)| each(hash, companion));
        }
    }

    /// Starts fetching the buckets of some hashes, in the sub-filters that have outgrown the cache.
    pub(super) fn prefetch(&self, hashes: &[u64]) {
        for table in self.tables.iter().filter(|table| table.bytes.len() > PREFETCH_ABOVE) {
            let buckets = table.buckets(table.geometry);
            hashes
                .iter()
                .flat_map(|&hash| table.geometry.spot(hash).buckets)
                .for_each(|bucket| buckets.prefetch(bucket));
        }
    }
}

/// The spots of a batch of keys in one sub-filter.
pub(super) struct Located {
    fingerprints: Batch,
    buckets: [Batch; 2],
}

impl Located {
    #[inline(always)]
    pub fn new() -> Self {
        Self { fingerprints: Batch::new(), buckets: [Batch::new(), Batch::new()] }
    }

    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, geometry: Geometry, hashes: &[u64]) {
        let Self { fingerprints, buckets: [firsts, seconds] } = self;
        Batch::fill_mapped(
            [fingerprints, firsts, seconds],
            simd,
            zerocopy::transmute_ref!(hashes),
            #[inline(always)]
            |hashes| {
                let Spot { fingerprint, buckets: [first, second] } = geometry.spots(hashes);
                [fingerprint, first, second]
            },
        );
    }

    #[inline(always)]
    pub fn spots_from(&self, key: usize) -> impl Iterator<Item = Spot> {
        let buckets = self.buckets[0].words()[key..].iter().zip(&self.buckets[1].words()[key..]);
        let spots = self.fingerprints.words()[key..].iter().zip(buckets);
        spots.map(|(&fingerprint, (&first, &second))| Spot { fingerprint, buckets: [first, second] })
    }

    #[inline(always)]
    pub fn get(&self, key: usize) -> Option<Spot> {
        let buckets = [*self.buckets[0].words().get(key)?, *self.buckets[1].words().get(key)?];
        Some(Spot { fingerprint: *self.fingerprints.words().get(key)?, buckets })
    }

    /// Called for each key in turn, it keeps [`PREFETCH_DISTANCE`] keys ahead.
    #[inline(always)]
    pub fn prefetch_ahead<B: Deref<Target = [u8]>>(&self, buckets: &Buckets<B>, key: usize) {
        for ahead in if key == 0 { 0 } else { key + PREFETCH_DISTANCE }..=key + PREFETCH_DISTANCE {
            if let Some(Spot { buckets: [first, second], .. }) = self.get(ahead) {
                buckets.prefetch(first);
                buckets.prefetch(second);
            }
        }
    }
}

/// `maybe` has exactly the bytes for the keys.
struct Probe<'a, S> {
    filter: &'a Cuckoo<S>,
    keys: &'a Keys<'a>,
    maybe: &'a mut [u8],
}

impl<T: Deref<Target = [u8]>> Kernel for Probe<'_, T> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<()> {
        let Self { filter, keys, maybe } = self;
        let (mut hashes, mut located, hashing) = (Batch::new(), Located::new(), filter.options.layout.hashing());
        for (number, answers) in maybe.chunks_mut(Batch::CAPACITY / LANES).enumerate() {
            let rows = number * Batch::CAPACITY..keys.len().min((number + 1) * Batch::CAPACITY);
            if filter.tables[0].bytes.len() > PREFETCH_ABOVE {
                keys.prefetch(rows.end..rows.end + Batch::CAPACITY);
            }
            simd.run(HashKeys { keys, hashing, rows, nulls: Nulls::Pad, hashes: &mut hashes })?;
            answers.fill(0);
            if let Some(geometry) = filter.plain_geometry() {
                located.fill(simd, geometry, hashes.words());
                search(simd, filter.tables[0].buckets(geometry), &located, answers);
                continue;
            }
            for table in &filter.tables {
                table.geometry.specialised(
                    #[inline(always)]
                    |geometry| {
                        located.fill(simd, geometry, hashes.words());
                        search(simd, table.buckets(geometry), &located, answers);
                    },
                );
            }
            if filter.overflow.len != 0 {
                for (key, &hash) in hashes.words().iter().enumerate() {
                    answers[key / 8] |= u8::from(filter.overflow.count(hash) != 0) << (key % 8);
                }
            }
        }
        bits::clear_padding(maybe, keys.len());
        keys.clear_nulls(0, maybe);
        Ok(())
    }
}

/// Sets the bit of each key whose fingerprint is in one of its buckets.
#[inline(always)]
fn search<S: Simd>(simd: S, buckets: Buckets<&[u8]>, located: &Located, answers: &mut [u8]) {
    let (geometry, [firsts, seconds]) = (buckets.geometry, located.buckets.each_ref().map(Batch::groups));
    let ahead = if buckets.bytes.len() > PREFETCH_ABOVE { 2 * PREFETCH_DISTANCE / LANES } else { firsts.len() };
    if buckets.bytes.len() > PREFETCH_ABOVE {
        for group in 0..ahead.min(firsts.len()) {
            prefetch_group(&buckets, &firsts[group], &seconds[group]);
        }
    }
    let groups = answers.iter_mut().zip(located.fingerprints.groups()).zip(firsts.iter().zip(seconds));
    for (group, ((answer, fingerprints), (first, second))) in groups.enumerate() {
        if group + ahead < firsts.len() {
            prefetch_group(&buckets, &firsts[group + ahead], &seconds[group + ahead]);
        }
        let (wanted, mut equal) = (geometry.repeated(simd.load_group(fingerprints)), simd.splat(0));
        for word in 0..geometry.words_a_bucket() {
            for numbers in [first, second] {
                // Plain loads: out of cache, a gather instruction is ten times slower.
                let mut words = [0; LANES];
                for lane in 0..LANES {
                    words[lane] = buckets.word(numbers[lane], word);
                }
                equal = equal | geometry.equal_slots(simd.load_group(&words), wanted, word);
            }
        }
        *answer |= !equal.equal::<8>(simd.splat(0)) as u8;
    }
}

#[inline(always)]
fn prefetch_group(buckets: &Buckets<&[u8]>, firsts: &[u64; LANES], seconds: &[u64; LANES]) {
    for lane in 0..LANES {
        buckets.prefetch(firsts[lane]);
        buckets.prefetch(seconds[lane]);
    }
}
