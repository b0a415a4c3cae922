//! The keys that are timed, as each contestant takes them.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use skipstone::ffi::*;
use xxhash_rust::xxh64::xxh64;

use crate::random::Random;

pub trait Column {
    const NAME: &str;

    fn random(count: usize, random: &mut Random) -> Self;

    fn len(&self) -> usize;

    fn c_keys(&self, rows: Range<usize>) -> sks_keys;

    fn key(&self, row: usize) -> impl Hash;

    /// The hash of every key in `rows`.
    fn hashes<H: PeerHash>(&self, rows: Range<usize>) -> impl Iterator<Item = u64>;

    /// The same as a slice, in `buffer` unless the keys are hashes already.
    #[inline(always)]
    fn ready_hashes<'a, H: PeerHash>(&'a self, rows: Range<usize>, buffer: &'a mut Vec<u64>) -> &'a [u64] {
        if let Some(hashes) = self.as_hashes() {
            return &hashes[rows];
        }
        buffer.clear();
        buffer.extend(self.hashes::<H>(rows));
        buffer
    }

    fn as_hashes(&self) -> Option<&[u64]> {
        None
    }
}

/// A hasher that peers are given.
pub trait PeerHash {
    const NAME: &str;

    fn of_word(word: u64) -> u64;

    fn of_bytes(bytes: &[u8]) -> u64;
}

pub struct Xxh64;

impl PeerHash for Xxh64 {
    const NAME: &str = "XXH64";

    #[inline(always)]
    fn of_word(word: u64) -> u64 {
        xxh64(&word.to_le_bytes(), 0)
    }

    #[inline(always)]
    fn of_bytes(bytes: &[u8]) -> u64 {
        xxh64(bytes, 0)
    }
}

/// The variant that its authors recommend for sketches, which need every bit well mixed.
pub struct Foldhash;

impl PeerHash for Foldhash {
    const NAME: &str = "foldhash";

    #[inline(always)]
    fn of_word(word: u64) -> u64 {
        foldhash::quality::FixedState::default().hash_one(word)
    }

    #[inline(always)]
    fn of_bytes(bytes: &[u8]) -> u64 {
        let mut hasher = foldhash::quality::FixedState::default().build_hasher();
        hasher.write(bytes);
        hasher.finish()
    }
}

/// The kind is a constant, so that each peer's loop is compiled for it.
pub struct Words<const KIND: usize>(pub Vec<u64>);
const HASHED: usize = 0;
const SORTED: usize = 2;
const EQUAL: usize = 3;
pub type Hashes = Words<HASHED>;
pub type Int64s = Words<1>;
pub type SortedInt64s = Words<SORTED>;
pub type EqualInt64s = Words<EQUAL>;

impl<const KIND: usize> Column for Words<KIND> {
    const NAME: &str = ["hashes", "int64", "sorted int64", "all-equal int64"][KIND];

    fn random(count: usize, random: &mut Random) -> Self {
        Self(match KIND {
            SORTED => (0..count as u64).collect(),
            EQUAL => vec![random.word(); count],
            _ => random.words(count),
        })
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn key(&self, row: usize) -> impl Hash {
        self.0[row]
    }

    #[inline(always)]
    fn c_keys(&self, rows: Range<usize>) -> sks_keys {
        let r#type = if KIND == HASHED { SKS_KEY_HASH } else { SKS_KEY_INT64 };
        sks_keys { r#type, count: rows.len(), values: self.0[rows].as_ptr().cast(), ..sks_keys::default() }
    }

    #[inline(always)]
    fn hashes<H: PeerHash>(&self, rows: Range<usize>) -> impl Iterator<Item = u64> {
        self.0[rows].iter().map(|&word| if KIND == HASHED { word } else { H::of_word(word) })
    }

    fn as_hashes(&self) -> Option<&[u64]> {
        (KIND == HASHED).then_some(&self.0)
    }
}

/// Up to 28 bytes longer than the shortest, in no pattern.
pub struct Texts<const SHORTEST: usize> {
    offsets: Vec<i32>,
    bytes: Vec<u8>,
}

pub type Strings = Texts<8>;
pub type LongStrings = Texts<1000>;

impl<const SHORTEST: usize> Column for Texts<SHORTEST> {
    const NAME: &str = if SHORTEST < 1000 { "strings" } else { "1 kB strings" };

    fn random(count: usize, random: &mut Random) -> Self {
        let mut offsets = vec![0];
        (0..count).for_each(|row| offsets.push(offsets[row] + (SHORTEST + random.below(29)) as i32));
        Self { bytes: random.bytes(offsets[count] as usize), offsets }
    }

    fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline(always)]
    fn key(&self, row: usize) -> impl Hash {
        &self.bytes[self.offsets[row] as usize..self.offsets[row + 1] as usize]
    }

    #[inline(always)]
    fn c_keys(&self, rows: Range<usize>) -> sks_keys {
        let (values, offsets) = (self.bytes.as_ptr().cast(), self.offsets[rows.start..].as_ptr().cast());
        sks_keys { r#type: SKS_KEY_BYTES, count: rows.len(), values, offsets, ..sks_keys::default() }
    }

    #[inline(always)]
    fn hashes<H: PeerHash>(&self, rows: Range<usize>) -> impl Iterator<Item = u64> {
        let bounds = self.offsets[rows.start..=rows.end].windows(2);
        bounds.map(|bounds| H::of_bytes(&self.bytes[bounds[0] as usize..bounds[1] as usize]))
    }
}

/// Splits `0..len` into calls of `batch` keys.
#[inline(always)]
pub fn batches(len: usize, batch: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(batch).map(move |first| first..len.min(first + batch))
}
