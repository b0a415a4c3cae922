//! An exact set of hashes, in buckets of one vector each.

use std::hash::{BuildHasher, RandomState};

use zerocopy::FromBytes;

use crate::bloom::Layout;
use crate::memory::AlignedBytes;
use crate::simd::{Batch, Group, Kernel, LANES, Lanes, Simd, prefetch};
use crate::{Backend, Result};

/// The table doubles at this many hashes a bucket. With the old table still there, that is 32 bytes a hash.
const MAX_LOAD: usize = 6;
const PREFETCH_ABOVE: usize = 1 << 20;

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
            self.for_each(|hashes| {
                backend.run(Insert { set: &mut grown, hashes });
                Ok(())
            })?;
            *self = grown;
        }
        Ok(())
    }

    pub fn insert(&mut self, backend: Backend, hashes: &[u64]) -> Result<()> {
        let mut unseen = Batch::new();
        for hashes in hashes.chunks(Batch::CAPACITY) {
            self.has_zero |= backend.run(Screen { set: self, hashes, unseen: &mut unseen });
            let mut unseen = unseen.words();
            while !unseen.is_empty() {
                if self.stored == self.capacity() {
                    self.reserve(backend, (2 * self.stored).max(1))?;
                }
                let count = (self.capacity() - self.stored).min(unseen.len());
                backend.run(Insert { set: self, hashes: &unseen[..count] });
                unseen = &unseen[count..];
            }
        }
        Ok(())
    }

    /// Calls `each` with all the hashes, some hundreds at a time.
    pub fn for_each(&self, mut each: impl FnMut(&[u64]) -> Result<()>) -> Result<()> {
        if self.has_zero {
            each(&[0])?;
        }
        let mut packed = [0; Batch::CAPACITY];
        for buckets in self.buckets.iter().flat_map(|bytes| groups(bytes).chunks(Batch::CAPACITY / LANES)) {
            // Across the buckets, since a table that took one bucket's hashes in a row would wait on each store.
            let mut count = 0;
            for lane in 0..LANES {
                for bucket in buckets {
                    packed[count % Batch::CAPACITY] = bucket[lane];
                    count += usize::from(bucket[lane] != 0);
                }
            }
            each(&packed[..count])?;
        }
        Ok(())
    }
}

fn groups(bytes: &[u8]) -> &[Group] {
    <[Group]>::ref_from_bytes(bytes).expect("buckets are whole and aligned")
}

/// For each lane, a vector that has only that lane set.
static ONLY_LANE: [Group; LANES] = {
    let mut masks = [[0; LANES]; LANES];
    let mut lane = 0;
    while lane < LANES {
        masks[lane][lane] = u64::MAX;
        lane += 1;
    }
    masks
};

/// Inserts hashes, which fit the table's capacity even if all are new.
struct Insert<'a> {
    set: &'a mut HashSet,
    hashes: &'a [u64],
}

impl Kernel for Insert<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { set, hashes } = self;
        let (multiplier, mut stored) = (set.multiplier, set.stored);
        let buckets = set.buckets.as_mut().expect("room was reserved").as_chunks_mut().0;
        for &hash in hashes {
            let mut number = home(hash, multiplier, buckets.len());
            loop {
                let slots = simd.load(&buckets[number]);
                if slots.equal::<8>(simd.splat(hash)) != 0 {
                    break;
                }
                // The whole bucket is stored: were the address to wait for the comparison, so would every later load.
                if let Some(lane) = ONLY_LANE.get(slots.equal::<8>(simd.splat(0)).trailing_zeros() as usize) {
                    simd.store(slots | (simd.splat(hash) & simd.load_group(lane)), &mut buckets[number]);
                    stored += 1;
                    break;
                }
                number = if number + 1 == buckets.len() { 0 } else { number + 1 };
            }
        }
        set.stored = stored;
    }
}

/// Keeps the hashes that are not in their home bucket. New and repeated ones mix freely, so it has no branch on that.
struct Screen<'a> {
    set: &'a HashSet,
    hashes: &'a [u64],
    unseen: &'a mut Batch,
}

impl Kernel for Screen<'_> {
    /// Whether any hash is zero.
    type Output = bool;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> bool {
        let Self { set, hashes, unseen } = self;
        let buckets: &[[u8; 64]] = set.buckets.as_ref().map_or(&[[0; 64]], |bytes| bytes.as_chunks().0);
        let bucket_of = |hash| &buckets[home(hash, set.multiplier, buckets.len())];
        if size_of_val(buckets) > PREFETCH_ABOVE {
            hashes.iter().for_each(|&hash| prefetch(bucket_of(hash).as_ptr()));
        }
        unseen.fill_filtered(
            hashes,
            #[inline(always)]
            |hash| simd.load(bucket_of(hash)).equal::<8>(simd.splat(hash)) == 0,
        );
        hashes.iter().fold(false, |found, &hash| found | (hash == 0))
    }
}

#[inline(always)]
fn home(hash: u64, multiplier: u64, bucket_count: usize) -> usize {
    Layout::block_of(hash.wrapping_mul(multiplier), bucket_count)
}
