//! The two block layouts. Both have eight lanes, and a key sets one bit in each lane of one block.

use std::fmt;

use crate::Result;
use crate::error::fail;
use crate::keys::Hashing;
#[cfg(target_arch = "x86_64")]
use crate::simd::{Avx512, Zmm};
use crate::simd::{Simd, Vector, Word};

/// The shape of a filter's blocks, which also fixes how its keys are hashed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Layout {
    /// Eight lanes of 64 bits. Smaller at the same false rate, and faster.
    #[default]
    CacheLine = 0,
    /// Eight lanes of 32 bits: Parquet's split-block filter, bit for bit.
    Parquet = 1,
}

impl Layout {
    /// The size of one block.
    #[inline]
    pub const fn block_bytes(self) -> usize {
        match self {
            Self::CacheLine => 64,
            Self::Parquet => 32,
        }
    }

    /// How filters of this layout hash their keys.
    #[inline]
    pub const fn hashing(self) -> Hashing {
        match self {
            Self::CacheLine => Hashing::Native,
            Self::Parquet => Hashing::Parquet,
        }
    }

    /// The block that a hash falls in, in either layout.
    #[inline]
    pub(crate) fn block_of(hash: u64, block_count: usize) -> usize {
        block_of(Word(hash), block_count).0 as usize
    }

    /// A block has as many bytes as each of its eight lanes has bits.
    pub(super) const fn lane_bits(self) -> usize {
        self.block_bytes()
    }

    pub(crate) fn from_code(code: u32) -> Result<Self> {
        match code {
            0 => Ok(Self::CacheLine),
            1 => Ok(Self::Parquet),
            _ => fail!(Unsupported, "unknown Bloom filter layout {code}"),
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::CacheLine => "cache-line",
            Self::Parquet => "Parquet",
        })
    }
}

/// The block that a hash falls in, below `block_count`. Blocks are in hash order, which is what lets filters fold.
#[inline(always)]
pub(super) fn block_of<V: Vector>(hashes: V, block_count: usize) -> V {
    (hashes >> 32).widening_mul32(hashes.constant(block_count as u64)) >> 32
}

/// A block of one layout, as the kernels see it.
pub(super) trait Block: Copy + zerocopy::FromBytes + zerocopy::IntoBytes + zerocopy::Immutable {
    const LAYOUT: Layout;

    fn all(bytes: &[u8]) -> &[Self];

    fn all_mut(bytes: &mut [u8]) -> &mut [Self];

    /// The part of the work from a hash to its bits that can be done for many keys at once.
    fn seeds<V: Vector>(hashes: V) -> V;

    fn insert<S: Simd>(&mut self, simd: S, seed: &u64);

    fn contains<S: Simd>(&self, simd: S, seed: &u64) -> bool;

    /// For AVX-512's bit picker: the block as a row.
    #[cfg(target_arch = "x86_64")]
    fn row(&self, simd: Avx512) -> Zmm;

    /// For AVX-512's bit picker: each key's positions in its row.
    #[cfg(target_arch = "x86_64")]
    fn row_positions(seeds: Zmm) -> Zmm;
}

pub(super) type CacheLineBlock = [u8; 64];

impl Block for CacheLineBlock {
    const LAYOUT: Layout = Layout::CacheLine;

    #[inline(always)]
    fn all(bytes: &[u8]) -> &[Self] {
        bytes.as_chunks().0
    }

    #[inline(always)]
    fn all_mut(bytes: &mut [u8]) -> &mut [Self] {
        bytes.as_chunks_mut().0
    }

    /// Byte `i`, modulo 64, is the bit of lane `i`. The multiply frees the upper bytes from the hash bits that chose the block.
    #[inline(always)]
    fn seeds<V: Vector>(hashes: V) -> V {
        hashes.times(0x9e37_79b9_7f4a_7c15)
    }

    #[inline(always)]
    fn insert<S: Simd>(&mut self, simd: S, seed: &u64) {
        simd.store(simd.load(self) | simd.widen_bytes(seed).one_hot(), self);
    }

    #[inline(always)]
    fn contains<S: Simd>(&self, simd: S, seed: &u64) -> bool {
        simd.widen_bytes(seed).one_hot().without(simd.load(self)).is_zero()
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn row(&self, simd: Avx512) -> Zmm {
        simd.load(self)
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn row_positions(seeds: Zmm) -> Zmm {
        seeds
    }
}

pub(super) type ParquetBlock = [u8; 32];

/// Fixed by the Parquet format: a lane's bit is the top five bits of its salt times the hash's low half.
const SALTS: [u32; 8] =
    [0x47b6_137b, 0x4497_4d91, 0x8824_ad5b, 0xa2b7_289d, 0x7054_95c7, 0x2df1_424b, 0x9efc_4947, 0x5c6b_fb31];

#[inline(always)]
fn parquet_mask<S: Simd>(simd: S, seed: &u64) -> S::Half {
    simd.splat_half(*seed as u32).mul32(simd.load_half(&zerocopy::transmute!(SALTS))).one_hot_of_top32()
}

impl Block for ParquetBlock {
    const LAYOUT: Layout = Layout::Parquet;

    #[inline(always)]
    fn all(bytes: &[u8]) -> &[Self] {
        bytes.as_chunks().0
    }

    #[inline(always)]
    fn all_mut(bytes: &mut [u8]) -> &mut [Self] {
        bytes.as_chunks_mut().0
    }

    #[inline(always)]
    fn seeds<V: Vector>(hashes: V) -> V {
        hashes
    }

    #[inline(always)]
    fn insert<S: Simd>(&mut self, simd: S, seed: &u64) {
        simd.store_half(simd.load_half(self) | parquet_mask(simd, seed), self);
    }

    #[inline(always)]
    fn contains<S: Simd>(&self, simd: S, seed: &u64) -> bool {
        parquet_mask(simd, seed).without(simd.load_half(self)).is_zero()
    }

    /// The first copy serves the even lanes, and the second the odd ones.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn row(&self, simd: Avx512) -> Zmm {
        simd.twice(simd.load_half(self))
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn row_positions(seeds: Zmm) -> Zmm {
        let low_twice = (seeds << 32) | (seeds & seeds.constant(0xffff_ffff));
        // An odd lane is the upper half of its word, 32 bits further on.
        let mut positions = seeds.constant(0x2020_2020 << 32);
        for word in 0..4 {
            let salts = u64::from(SALTS[2 * word]) | u64::from(SALTS[2 * word + 1]) << 32;
            let top_bits = low_twice.mul32(seeds.constant(salts)) >> (27 - 8 * word as u32);
            positions = positions | (top_bits & seeds.constant(0x1f_0000_001f << (8 * word)));
        }
        positions
    }
}

/// Evaluates `$body` with `$block` naming the [`Block`] type of a layout.
macro_rules! with_block {
    ($layout:expr, $block:ident => $body:expr) => {
        match $layout {
            $crate::bloom::Layout::CacheLine => {
                type $block = $crate::bloom::layout::CacheLineBlock;
                $body
            }
            $crate::bloom::Layout::Parquet => {
                type $block = $crate::bloom::layout::ParquetBlock;
                $body
            }
        }
    };
}

pub(super) use with_block;
