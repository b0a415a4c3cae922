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
/// The blocks of this many keys are fetched before any is searched. One of lone zones has about so many cache lines.
const KEYS_AT_ONCE: usize = 16;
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

/// The counts of shards and of blocks, and where their tables and the blocks start.
struct Tables {
    shard_count: u64,
    block_count: u64,
    shards: u64,
    blocks: u64,
    data: u64,
}

/// A key on its way to its entry.
#[derive(Clone, Copy, Default)]
struct Search<'a> {
    spot: Spot,
    /// Of its shard.
    first_block: u64,
    /// The block of the bucket that it tries next.
    block: &'a [u8],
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
        self.find_each(hashes, |found| match found {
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
        let mut misses = 0;
        self.find_each(&hashes, |found| {
            misses += usize::from(match found {
                None => true,
                Some(Zones::Lone(only)) => only != zone,
                Some(Zones::Set(set)) => !set.contains(zone).ok_or_else(senseless)?,
            });
            Ok(())
        })?;
        Ok(misses == 0)
    }

    /// Calls `each` once for every key, in no particular order.
    fn find_each(&self, hashes: &[u64], mut each: impl FnMut(Option<Zones>) -> Result<()>) -> Result<()> {
        let (tables, mut searches) = (self.tables()?, [Search::default(); KEYS_AT_ONCE]);
        for hashes in hashes.chunks(KEYS_AT_ONCE) {
            for (search, &hash) in searches.iter_mut().zip(hashes) {
                *search = self.start_search(&tables, hash)?;
            }
            let mut open = hashes.len();
            for choice in 0..2 {
                for search in &mut searches[..open] {
                    let block = search.first_block + u64::from(search.spot.buckets[choice]) / BLOCK_BUCKETS as u64;
                    let Range { start, end } = self.stored.read_span(tables.blocks, block)?;
                    search.block = self.stored.read(tables.data + start..tables.data + end)?;
                    search.block.chunks(CACHE_LINE).take(PREFETCHED_LINES).for_each(|line| prefetch(line.as_ptr()));
                }
                for key in 0..std::mem::take(&mut open) {
                    let Search { spot, block, .. } = searches[key];
                    let block = Block::read(block, self.zone_count).ok_or_else(senseless)?;
                    let bucket = spot.buckets[choice] as usize % BLOCK_BUCKETS;
                    match block.find(bucket, spot.fingerprint).ok_or_else(senseless)? {
                        None if choice == 0 && block.has_exiles(bucket) => {
                            searches[open] = searches[key];
                            open += 1;
                        }
                        found => each(found)?,
                    }
                }
            }
        }
        Ok(())
    }

    fn tables(&self) -> Result<Tables> {
        let counts = word_at(self.stored.read(0..HEADER_BYTES)?, 0);
        let (shard_count, block_count) = (counts & low_bits(32), counts >> 32);
        let shards = HEADER_BYTES + self.zone_count.div_ceil(8) as u64;
        let blocks = shards + 4 * (shard_count + 1);
        Ok(Tables { shard_count, block_count, shards, blocks, data: blocks + 4 * (block_count + 1) })
    }

    #[inline]
    fn start_search(&self, tables: &Tables, hash: u64) -> Result<Search<'_>> {
        let blocks = self.stored.read_span(tables.shards, shard_of(hash, tables.shard_count))?;
        if tables.shard_count == 0 || blocks.is_empty() || blocks.end > tables.block_count {
            return Err(senseless());
        }
        let bucket_count = (blocks.end - blocks.start) * BLOCK_BUCKETS as u64;
        let spot = Spot::of(hash, u32::try_from(bucket_count).map_err(|_| senseless())?.into());
        Ok(Search { spot, first_block: blocks.start, block: &[] })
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
    fn has_exiles(&self, bucket: usize) -> bool {
        (self.full & self.marked) >> bucket & 1 != 0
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
