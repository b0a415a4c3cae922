//! The Cuckoo Index of Kipf et al.: one immutable table that maps a key to the zones that hold it.
//!
//! A key lives in one of two buckets of two entries. An entry is a fingerprint and, in the same number, a lone zone or
//! a set of zones. A lookup stops at its first match, and each bucket's entries are wide enough that a key which is
//! there matches no entry before its own. `docs/file-format.md` has the layout.

mod build;
mod place;
mod sets;
mod size;
mod stream;

use std::ops::Range;

pub(crate) use build::build_cuckoo_index;
pub(crate) use size::expected_cuckoo_bytes;

use self::sets::StoredSet;
use self::stream::BitReader;
use super::Stored;
use crate::bits::{low_bits, ones, word_at};
use crate::keys::{Hashing, hash_key};
use crate::memory::CACHE_LINE;
use crate::simd::prefetch;
use crate::{Error, Result};

/// The buckets of a block, which has a word for each of their three flags.
const BLOCK_BUCKETS: usize = 64;
/// The three words, the narrowest entries' width, and the number of sets.
const BLOCK_HEADER_BYTES: usize = 26;
/// The bits that say by how much a wide bucket's entries are wider, less one.
const EXTRA_BITS: usize = 5;
/// The counts of shards and of blocks.
const HEADER_BYTES: u64 = 8;
/// A block is fetched this many keys before it is searched. One of lone zones has about so many cache lines.
const PREFETCH_DISTANCE: usize = 4;
const PREFETCHED_LINES: usize = 6;
const ODD: u64 = 0x9e37_79b9_7f4a_7c15;

/// `fraction / 2^32` of the way to `count`.
#[inline(always)]
fn scale(fraction: u64, count: u64) -> u64 {
    (fraction * count) >> 32
}

/// Keys are split into shards that are built apart, each in cache and on any thread.
#[inline(always)]
fn shard_of(hash: u64, shard_count: u64) -> u64 {
    scale(hash.wrapping_mul(ODD) >> 32, shard_count)
}

/// A key's buckets and fingerprint within its shard.
#[derive(Clone, Copy, Default)]
struct Spot {
    buckets: [u32; 2],
    fingerprint: u32,
}

impl Spot {
    /// The shard's size seeds the hash, so a shard that fails to build starts afresh when it grows.
    #[inline(always)]
    fn of(hash: u64, bucket_count: u64) -> Self {
        let mixed = hash_key(Hashing::Native, hash ^ bucket_count);
        let buckets = [mixed >> 32, mixed.wrapping_mul(ODD) >> 32].map(|fraction| scale(fraction, bucket_count) as u32);
        Self { buckets, fingerprint: mixed as u32 }
    }
}

/// An entry is `fingerprint * codes + code`. So the fingerprints get all the room that the codes leave, and no bit is
/// lost to rounding the number of zones up to a power of two.
#[inline(always)]
fn fingerprint_count(width: usize, codes: u64) -> u64 {
    ((1 << width) / codes).min(1 << 32)
}

pub(crate) struct CuckooIndex<S> {
    pub stored: S,
    pub zone_count: usize,
}

/// A key's spot in its shard, and the way to that shard's blocks.
struct Place {
    spot: Spot,
    first_block: u64,
    block_table: u64,
    data: u64,
}

enum Zones<'a> {
    Lone(usize),
    Set(StoredSet<'a>),
}

fn senseless() -> Error {
    Error::Damaged("the segment is damaged: a Cuckoo Index makes no sense".into())
}

impl<S: Stored> CuckooIndex<S> {
    /// A bit for each zone whose keys are in the index.
    pub fn covered(&self) -> Result<&[u8]> {
        self.stored.read(HEADER_BYTES..HEADER_BYTES + self.zone_count.div_ceil(8) as u64)
    }

    /// Of the zones that it covers, all of whose bits are set, clears those that hold none of the keys.
    pub fn exclude(&self, hashes: &[u64], kept: &mut [u8]) -> Result<()> {
        kept.iter_mut().zip(self.covered()?).for_each(|(kept, covered)| *kept &= !covered);
        let mut keep = |zone: usize| kept[zone / 8] |= 1 << (zone % 8);
        self.find_each(hashes).try_for_each(|found| match found? {
            None => Ok(()),
            Some(Zones::Lone(zone)) => {
                keep(zone);
                Ok(())
            }
            Some(Zones::Set(set)) => set.for_each(&mut keep).ok_or_else(senseless),
        })
    }

    /// Whether looking up each of the keys gives this zone.
    #[cfg(any(feature = "parquet", test))]
    pub fn gives(&self, hashes: &[u64], zone: usize) -> Result<bool> {
        // In order of shard, the lookups sweep the index once.
        let mut hashes = hashes.to_vec();
        hashes.sort_unstable_by_key(|&hash| shard_of(hash, 1 << 32));
        self.find_each(&hashes).try_fold(true, |all, found| {
            Ok(all
                & match found? {
                    None => false,
                    Some(Zones::Lone(only)) => only == zone,
                    Some(Zones::Set(set)) => set.contains(zone).ok_or_else(senseless)?,
                })
        })
    }

    fn find_each(&self, hashes: &[u64]) -> impl Iterator<Item = Result<Option<Zones<'_>>>> {
        hashes.iter().enumerate().map(|(key, &hash)| {
            if let Some(&later) = hashes.get(key + PREFETCH_DISTANCE) {
                let place = self.locate(later)?;
                let lines = self.block(&place, place.spot.buckets[0])?.chunks(CACHE_LINE);
                lines.take(PREFETCHED_LINES).for_each(|line| prefetch(line.as_ptr()));
            }
            self.find(hash)
        })
    }

    #[inline]
    fn locate(&self, hash: u64) -> Result<Place> {
        let counts = word_at(self.stored.read(0..HEADER_BYTES)?, 0);
        let (shard_count, shard_table) = (counts & low_bits(32), HEADER_BYTES + self.zone_count.div_ceil(8) as u64);
        let block_table = shard_table + 4 * (shard_count + 1);
        let data = block_table + 4 * ((counts >> 32) + 1);
        let blocks = self.stored.read_span(shard_table, shard_of(hash, shard_count))?;
        if shard_count == 0 || blocks.is_empty() || blocks.end > counts >> 32 {
            return Err(senseless());
        }
        let bucket_count = (blocks.end - blocks.start) * BLOCK_BUCKETS as u64;
        let spot = Spot::of(hash, u32::try_from(bucket_count).map_err(|_| senseless())?.into());
        Ok(Place { spot, first_block: blocks.start, block_table, data })
    }

    #[inline]
    fn block(&self, place: &Place, bucket: u32) -> Result<&[u8]> {
        let block = place.first_block + u64::from(bucket) / BLOCK_BUCKETS as u64;
        let Range { start, end } = self.stored.read_span(place.block_table, block)?;
        self.stored.read(place.data + start..place.data + end)
    }

    fn find(&self, hash: u64) -> Result<Option<Zones<'_>>> {
        let place @ Place { spot, .. } = self.locate(hash)?;
        for bucket in spot.buckets {
            let block = Block::read(self.block(&place, bucket)?, self.zone_count).ok_or_else(senseless)?;
            let bucket = bucket as usize % BLOCK_BUCKETS;
            let found = block.find(bucket, spot.fingerprint).ok_or_else(senseless)?;
            if found.is_some() || (block.full & block.marked) >> bucket & 1 == 0 {
                return Ok(found);
            }
        }
        Ok(None)
    }
}

/// Methods return `None` where the bytes make no sense.
struct Block<'a> {
    /// The buckets with two entries.
    full: u64,
    /// Of the full buckets, those that have sent a key to its second. Of the others, those with one entry.
    marked: u64,
    /// The buckets whose entries are wider than `width`.
    wide: u64,
    width: usize,
    set_count: u64,
    /// The wide buckets' extra widths, the entries, and the sets.
    bits: BitReader<'a>,
    zone_count: usize,
}

impl<'a> Block<'a> {
    #[inline]
    fn read(bytes: &'a [u8], zone_count: usize) -> Option<Self> {
        let (header, bits) = bytes.split_first_chunk::<BLOCK_HEADER_BYTES>()?;
        let [full, marked, wide] = [0, 8, 16].map(|start| word_at(header, start));
        Some(Self {
            full,
            marked,
            wide,
            width: header[24].into(),
            set_count: header[25].into(),
            bits: BitReader(bits),
            zone_count,
        })
    }

    #[inline]
    fn entry_count(&self, buckets: u64) -> usize {
        (((self.full | self.marked) & buckets).count_ones() + (self.full & buckets).count_ones()) as usize
    }

    #[inline]
    fn extra_width(&self, rank: usize) -> Option<usize> {
        Some(self.bits.read(rank * EXTRA_BITS, EXTRA_BITS)? as usize + 1)
    }

    /// Where the entries of the `earlier` buckets end.
    #[inline]
    fn end_of(&self, earlier: u64) -> Option<usize> {
        let narrow = self.wide.count_ones() as usize * EXTRA_BITS + self.entry_count(earlier) * self.width;
        let mut wide = ones(self.wide & earlier).enumerate();
        wide.try_fold(narrow, |end, (rank, bucket)| Some(end + (self.extra_width(rank)? << (self.full >> bucket & 1))))
    }

    #[inline]
    fn find(&self, bucket: usize, fingerprint: u32) -> Option<Option<Zones<'a>>> {
        let (earlier, codes) = (low_bits(bucket), self.zone_count as u64 + self.set_count);
        let is_wide = self.wide >> bucket & 1 != 0;
        let width =
            self.width + if is_wide { self.extra_width((self.wide & earlier).count_ones() as usize)? } else { 0 };
        if width >= 64 || codes == 0 {
            return None;
        }
        let (start, lowest) =
            (self.end_of(earlier)?, scale(fingerprint.into(), fingerprint_count(width, codes)) * codes);
        for entry in 0..self.entry_count(1 << bucket) {
            let code = self.bits.read(start + entry * width, width)?.wrapping_sub(lowest);
            if code < self.zone_count as u64 {
                return Some(Some(Zones::Lone(code as usize)));
            } else if code < codes {
                let read = |start| StoredSet::read(self.bits, start, self.zone_count);
                let first = read(self.end_of(u64::MAX)?)?;
                return (self.zone_count as u64..code)
                    .try_fold(first, |set, _| read(set.end()))
                    .map(|set| Some(Zones::Set(set)));
            }
        }
        Some(None)
    }
}
