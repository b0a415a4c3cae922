//! Where a key's fingerprint can lie in one sub-filter.
//!
//! A bucket's number is a *base*, below any count, followed by some *digit* bits. Growth keeps the base and adds digit
//! bits, so keys that share a fingerprint and a pair of buckets in one sub-filter share them in every older one. That
//! is what makes deleting safe. The other bucket of a pair reflects the base and XORs the digits, which are both their
//! own inverse. RedisBloom's tables are the case of one base.

use super::{CuckooOptions, Layout};
use crate::Result;
use crate::error::ensure;
use crate::simd::{Vector, Word};

/// Bucket numbers are multiplied as 32-bit integers.
const MAX_BUCKETS: u64 = 1 << 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Geometry {
    pub layout: Layout,
    pub fingerprint_bytes: usize,
    pub bucket_size: usize,
    pub base_count: u32,
    pub digit_bits: u32,
}

/// A key's fingerprint, which is never zero, and the numbers of its two buckets.
#[derive(Clone, Copy)]
pub(super) struct Spot<V = u64> {
    pub fingerprint: V,
    pub buckets: [V; 2],
}

impl Geometry {
    /// The first sub-filter for `capacity` keys.
    pub fn first(options: CuckooOptions, capacity: u64) -> Result<Self> {
        let size = u64::from(options.bucket_size);
        let buckets = match options.layout {
            Layout::Native => capacity.saturating_mul(1000).div_ceil(size * load_per_mille(size)).max(1),
            Layout::Redis => {
                ensure!(
                    (2 * size..=1 << 30).contains(&capacity),
                    Invalid,
                    "the capacity must be from {} to 2^30",
                    2 * size
                );
                (capacity / size).next_power_of_two()
            }
        };
        ensure!(buckets < MAX_BUCKETS, Invalid, "a capacity of {capacity} needs more than the limit of 2^32 buckets");
        Ok(Self::with_buckets(options, buckets).expect("the count suits the layout"))
    }

    /// A first sub-filter of this many buckets, if there can be one.
    pub fn with_buckets(options: CuckooOptions, buckets: u64) -> Option<Self> {
        let (base_count, digit_bits) = match (options.layout, u32::try_from(buckets).ok()?) {
            (Layout::Native, count @ 1..) => (count, 0),
            (Layout::Redis, count) if count.is_power_of_two() => (1, count.ilog2()),
            _ => return None,
        };
        let (fingerprint_bytes, bucket_size) = (options.fingerprint_bits as usize / 8, options.bucket_size as usize);
        Some(Self { layout: options.layout, fingerprint_bytes, bucket_size, base_count, digit_bits })
    }

    /// The next sub-filter, if there can be one. `expansion` is zero or a power of two.
    pub fn grown(self, expansion: u32) -> Option<Self> {
        let grown = Self { digit_bits: self.digit_bits + expansion.checked_ilog2()?, ..self };
        (self.bucket_count() * u64::from(expansion) <= MAX_BUCKETS).then_some(grown)
    }

    /// Calls `work` with this geometry, in a copy of its own for the default shape, where the sizes are constants.
    #[inline(always)]
    pub fn specialised<T>(self, mut work: impl FnMut(Self) -> T) -> T {
        if self == self.usual() { work(self.usual()) } else { work(self) }
    }

    /// This geometry with all but its count constant, if it is that of a default filter's first sub-filter.
    #[inline(always)]
    pub fn as_plain(self) -> Option<Self> {
        let plain = Self { digit_bits: 0, ..self.usual() };
        (self == plain).then_some(plain)
    }

    #[inline(always)]
    fn usual(self) -> Self {
        Self { layout: Layout::Native, fingerprint_bytes: 2, bucket_size: 4, ..self }
    }

    #[inline(always)]
    pub fn bucket_count(self) -> u64 {
        u64::from(self.base_count) << self.digit_bits
    }

    #[inline(always)]
    pub fn bucket_bytes(self) -> usize {
        self.bucket_size * self.fingerprint_bytes
    }

    pub fn byte_size(self) -> u64 {
        self.bucket_count() * self.bucket_bytes() as u64
    }

    /// How many fingerprints a native sub-filter takes before it counts as full.
    #[inline(always)]
    pub fn capacity(self) -> u64 {
        let size = self.bucket_size as u64;
        (self.bucket_count() * size * load_per_mille(size) / 1000).max(1)
    }

    /// The share of the slots that that is.
    pub fn load(self) -> f64 {
        (load_per_mille(self.bucket_size as u64) as f64 / 1000.0)
            .max(self.capacity() as f64 / (self.bucket_count() as f64 * self.bucket_size as f64))
    }

    #[inline(always)]
    pub fn spot(self, hash: u64) -> Spot {
        let Spot { fingerprint, buckets: [first, second] } = self.spots(Word(hash));
        Spot { fingerprint: fingerprint.0, buckets: [first.0, second.0] }
    }

    #[inline(always)]
    pub fn spots<V: Vector>(self, hashes: V) -> Spot<V> {
        let one = hashes.constant(1);
        let (fingerprint, first) = match self.layout {
            Layout::Native => {
                let fingerprint = scale(hashes, (1 << (8 * self.fingerprint_bytes)) - 1) + one;
                // The halves of the hash are spent, so the digits come from a product of all its bits.
                let digits = if self.digit_bits == 0 { one } else { hashes.times(0x9e37_79b9_7f4a_7c15) >> 32 };
                (fingerprint, self.join(scale(hashes >> 32, self.base_count.into()), digits))
            }
            Layout::Redis => (modulo_255(hashes) + one, self.join(hashes.constant(0), hashes)),
        };
        Spot { fingerprint, buckets: [first, self.others(first, fingerprint)] }
    }

    /// The other bucket of a fingerprint that lies in `bucket`.
    #[inline(always)]
    pub fn other(self, bucket: u64, fingerprint: u64) -> u64 {
        self.others(Word(bucket), Word(fingerprint)).0
    }

    #[inline(always)]
    fn others<V: Vector>(self, buckets: V, fingerprints: V) -> V {
        if self.layout == Layout::Redis {
            return self
                .join(buckets.constant(0), buckets ^ fingerprints.widening_mul32(buckets.constant(0x5bd1_e995)));
        }
        // Two rounds: after one, the offsets would be evenly spaced and the buckets poorly connected.
        let spread = fingerprints.widening_mul32(buckets.constant(0x9e37_79b1));
        let mixed = spread.xor_shift(15).widening_mul32(buckets.constant(0x85eb_ca6b));
        let reflected = scale(mixed, self.base_count.into()) - (buckets >> self.digit_bits);
        let base = reflected + (reflected >> 63).widening_mul32(buckets.constant(self.base_count.into()));
        self.join(base, buckets ^ (mixed >> 32))
    }

    /// Where a fingerprint from `bucket` of a newer sub-filter can lie in this one.
    #[inline(always)]
    pub fn spot_from(self, newer: Self, bucket: u64, fingerprint: u64) -> Spot {
        let first = self.join(Word(bucket >> newer.digit_bits), Word(bucket)).0;
        Spot { fingerprint, buckets: [first, self.other(first, fingerprint)] }
    }

    #[inline(always)]
    fn join<V: Vector>(self, bases: V, digits: V) -> V {
        (bases << self.digit_bits) | (digits & bases.constant((1 << self.digit_bits) - 1))
    }
}

/// A few points below where inserts start to fail. For four slots, it is the lowest that keeps to 18 bits a key.
#[inline(always)]
const fn load_per_mille(bucket_size: u64) -> u64 {
    match bucket_size {
        1 => 450,
        2 => 800,
        3 => 870,
        4..=7 => 895,
        _ => 950,
    }
}

/// The low 32 bits, scaled to below `limit`.
#[inline(always)]
fn scale<V: Vector>(words: V, limit: u64) -> V {
    words.widening_mul32(words.constant(limit)) >> 32
}

/// By summing digits in base 256.
#[inline(always)]
fn modulo_255<V: Vector>(mut words: V) -> V {
    for bits in [32, 16, 8, 8, 8] {
        words = (words >> bits) + (words & words.constant((1 << bits) - 1));
    }
    (words + ((words + words.constant(1)) >> 8)) & words.constant(255)
}
