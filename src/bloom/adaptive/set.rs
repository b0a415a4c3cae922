//! An exact set of hashes, in buckets of one vector each.

use std::hash::{BuildHasher, RandomState};

use zerocopy::FromBytes;

use crate::bloom::Layout;
use crate::memory::AlignedBytes;
use crate::simd::{Group, Kernel, LANES, Simd, Vector, prefetch};
use crate::{Backend, Result};

/// The table doubles at this many hashes a bucket. With the old table still there, that is 32 bytes a hash.
const MAX_LOAD: usize = 6;
const PREFETCH_DISTANCE: usize = 32;

/// Buckets fill from the front, and a full one spills into the next. Zero marks a free slot.
pub(super) struct HashSet {
    buckets: Option<AlignedBytes>,
    /// How many slots are in use.
    stored: usize,
    has_zero: bool,
    /// Random and odd. It spreads hashes that share bits, or that arrive in the order of another set.
    multiplier: u64,
}

impl HashSet {
    pub fn new() -> Self {
        Self { buckets: None, stored: 0, has_zero: false, multiplier: RandomState::new().hash_one(0) | 1 }
    }

    pub fn len(&self) -> usize {
        self.stored + usize::from(self.has_zero)
    }

    pub fn memory_bytes(&self) -> usize {
        self.buckets.as_ref().map_or(0, |buckets| buckets.len())
    }

    fn capacity(&self) -> usize {
        self.memory_bytes() / size_of::<Group>() * MAX_LOAD
    }

    /// Makes room for `count` hashes in all.
    pub fn reserve(&mut self, backend: Backend, count: usize) -> Result<()> {
        if count > self.capacity() {
            let buckets = AlignedBytes::zeroed(count.div_ceil(MAX_LOAD) * size_of::<Group>())?;
            // The same multiplier keeps the hashes in order, so that the new table is written front to back.
            let mut grown = Self { buckets: Some(buckets), stored: 0, ..*self };
            self.for_each(|hashes| grown.insert(backend, hashes))?;
            *self = grown;
        }
        Ok(())
    }

    pub fn insert(&mut self, backend: Backend, mut hashes: &[u64]) -> Result<()> {
        while !hashes.is_empty() {
            if self.stored == self.capacity() {
                self.reserve(backend, (2 * self.stored).max(1))?;
            }
            hashes = &hashes[backend.run(Insert { set: self, hashes })..];
        }
        Ok(())
    }

    /// Calls `each` with all the hashes, some hundreds at a time.
    pub fn for_each(&self, mut each: impl FnMut(&[u64]) -> Result<()>) -> Result<()> {
        const STEP: usize = 64;
        if self.has_zero {
            each(&[0])?;
        }
        let mut packed = [0; STEP * LANES];
        for buckets in self.buckets.iter().flat_map(|bytes| groups(bytes).chunks(STEP)) {
            let mut count = 0;
            for bucket in buckets {
                packed[count..][..LANES].copy_from_slice(bucket);
                count += bucket.iter().filter(|&&hash| hash != 0).count();
            }
            each(&packed[..count])?;
        }
        Ok(())
    }
}

fn groups(bytes: &[u8]) -> &[Group] {
    <[Group]>::ref_from_bytes(bytes).expect("buckets are whole and aligned")
}

/// Inserts until the table is at capacity, and returns how many hashes it took.
struct Insert<'a> {
    set: &'a mut HashSet,
    hashes: &'a [u64],
}

impl Kernel for Insert<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> usize {
        let Self { set, hashes } = self;
        let (capacity, multiplier, mut stored) = (set.capacity(), set.multiplier, set.stored);
        let bytes = set.buckets.as_mut().expect("room was reserved");
        let buckets = <[Group]>::mut_from_bytes(bytes).expect("buckets are whole and aligned");
        let (first, bucket_count) = (buckets.as_ptr(), buckets.len());
        let home = |hash: u64| Layout::block_of(hash.wrapping_mul(multiplier), bucket_count);

        let (mut taken, mut discarded) = (0, 0);
        while taken < hashes.len() && stored < capacity {
            if let Some(&later) = hashes.get(taken + PREFETCH_DISTANCE) {
                prefetch(first.wrapping_add(home(later)).cast());
            }
            let (hash, mut number) = (hashes[taken], home(hashes[taken]));
            loop {
                let slots = simd.load_group(&buckets[number]);
                let (equal, free) = (slots.equal_lanes(simd.splat(hash)), slots.equal_lanes(simd.splat(0)));
                if equal | free != 0 {
                    // New and repeated hashes mix freely, so a repeat is written aside instead of branched around.
                    let slot = &mut buckets[number][free.trailing_zeros() as usize % LANES];
                    *std::hint::select_unpredictable(equal == 0, slot, &mut discarded) = hash;
                    stored += usize::from(equal == 0);
                    break;
                }
                number = if number + 1 == bucket_count { 0 } else { number + 1 };
            }
            taken += 1;
        }
        set.has_zero |= hashes[..taken].iter().fold(false, |found, &hash| found | (hash == 0));
        set.stored = stored;
        taken
    }
}
