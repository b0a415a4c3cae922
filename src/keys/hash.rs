//! The hash functions. They are part of the stored formats and never change.

use twox_hash::{XxHash3_64, XxHash64};

use crate::simd::{Vector, Word};

/// How keys become 64-bit hashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hashing {
    /// By value: numbers widen to 64 bits and pass through the SplitMix64 finaliser, and bytes through XXH3.
    Native,
    /// By physical type: XXH64 of the bytes that Parquet's PLAIN encoding stores.
    Parquet,
    /// As RedisBloom does: MurmurHash64A, of byte strings only.
    Redis,
}

impl Hashing {
    #[inline(always)]
    pub(crate) fn of_bytes(self, bytes: &[u8]) -> u64 {
        match self {
            Self::Native => XxHash3_64::oneshot(bytes),
            Self::Parquet => XxHash64::oneshot(0, bytes),
            Self::Redis => murmur64a(bytes),
        }
    }

    /// Hashes numbers that were widened from `width` bytes. Redis has none.
    #[inline(always)]
    pub(crate) fn of_words<V: Vector>(self, words: V, width: usize) -> V {
        match self {
            Self::Native | Self::Redis => mix(words),
            Self::Parquet if width <= 4 => xxh64::of_four_bytes(words),
            Self::Parquet => xxh64::of_eight_bytes(words),
        }
    }
}

/// The SplitMix64 finaliser: a bijection in which every input bit reaches every output bit.
#[inline(always)]
pub(super) fn mix<V: Vector>(words: V) -> V {
    words.xor_shift(30).times(0xbf58_476d_1ce4_e5b9).xor_shift(27).times(0x94d0_49bb_1331_11eb).xor_shift(31)
}

/// A float's word under native hashing: one for both zeros, and one for every NaN.
#[inline(always)]
pub(super) fn float_word(value: f64) -> u64 {
    const NAN: u64 = 0x7ff8_0000_0000_0000;
    match value.to_bits() << 1 {
        0 => 0,
        magnitude if magnitude > f64::INFINITY.to_bits() << 1 => NAN,
        _ => value.to_bits(),
    }
}

/// The word of a little-endian integer of several words. One that fits 64 bits is its low word, whatever its width.
#[inline]
pub(super) fn wide_integer_word(bytes: &[u8], signed: bool) -> u64 {
    let (low, high) = bytes.as_chunks().0.split_first().expect("an integer has a word");
    let sign = if signed && bytes[bytes.len() - 1] >= 0x80 { u64::MAX } else { 0 };
    let fold = |folded, word: &[u8; 8]| mix(Word(folded ^ u64::from_le_bytes(*word) ^ sign)).0;
    u64::from_le_bytes(*low) ^ high.iter().rev().fold(0, fold)
}

/// The native hash of such an integer.
#[inline]
pub(crate) fn hash_wide_integer(bytes: &[u8], signed: bool) -> u64 {
    mix(Word(wide_integer_word(bytes, signed))).0
}

/// With seed 0.
#[inline]
fn murmur64a(bytes: &[u8]) -> u64 {
    const FACTOR: u64 = 0xc6a4_a793_5bd1_e995;
    let (words, rest) = bytes.as_chunks();
    let mut state = Word(bytes.len() as u64).times(FACTOR);
    for word in words {
        state = (state ^ Word(u64::from_le_bytes(*word)).times(FACTOR).xor_shift(47).times(FACTOR)).times(FACTOR);
    }
    if !rest.is_empty() {
        state = (state ^ Word(rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))).times(FACTOR);
    }
    state.xor_shift(47).times(FACTOR).xor_shift(47).0
}

/// The steps of XXH64 with seed 0, over any number of lanes.
pub(super) mod xxh64 {
    use crate::simd::Vector;

    pub const PRIME_1: u64 = 0x9e37_79b1_85eb_ca87;
    pub const PRIME_2: u64 = 0xc2b2_ae3d_27d4_eb4f;
    pub const PRIME_3: u64 = 0x1656_67b1_9e37_79f9;
    pub const PRIME_4: u64 = 0x85eb_ca77_c2b2_ae63;
    pub const PRIME_5: u64 = 0x27d4_eb2f_1656_67c5;

    #[inline(always)]
    pub fn of_four_bytes<V: Vector>(words: V) -> V {
        avalanche(absorb_four(words.constant(PRIME_5 + 4), words))
    }

    #[inline(always)]
    pub fn of_eight_bytes<V: Vector>(words: V) -> V {
        avalanche(absorb_eight(words.constant(PRIME_5 + 8), words))
    }

    #[inline(always)]
    pub fn round<V: Vector>(state: V, words: V) -> V {
        (state + words.times(PRIME_2)).rotate_left(31).times(PRIME_1)
    }

    #[inline(always)]
    pub fn absorb_eight<V: Vector>(state: V, words: V) -> V {
        (state ^ round(state.constant(0), words)).rotate_left(27).times(PRIME_1) + state.constant(PRIME_4)
    }

    /// Takes the low four bytes of each word.
    #[inline(always)]
    pub fn absorb_four<V: Vector>(state: V, words: V) -> V {
        let low = words & words.constant(0xffff_ffff);
        (state ^ low.times(PRIME_1)).rotate_left(23).times(PRIME_2) + state.constant(PRIME_3)
    }

    #[inline(always)]
    pub fn avalanche<V: Vector>(state: V) -> V {
        state.xor_shift(33).times(PRIME_2).xor_shift(29).times(PRIME_3).xor_shift(32)
    }
}
