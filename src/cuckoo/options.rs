//! What a cuckoo filter is reserved with.

use std::fmt;

use crate::Result;
use crate::error::{ensure, fail};
use crate::keys::Hashing;

/// The most memory that any filter takes.
pub const MAX_BYTES: u64 = 64 << 30;

/// Whose rules a filter follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Layout {
    /// Ours: any capacity, a bounded false rate, and any number of copies of a key.
    #[default]
    Native = 0,
    /// RedisBloom's, byte for byte, without those guarantees. Keys are byte strings, and fingerprints have 8 bits.
    Redis = 1,
}

impl Layout {
    /// How filters of this layout hash their keys.
    #[inline]
    pub const fn hashing(self) -> Hashing {
        match self {
            Self::Native => Hashing::Native,
            Self::Redis => Hashing::Redis,
        }
    }

    /// Every lookup reads every sub-filter, so there is a limit to how many there are.
    pub(super) const fn max_tables(self) -> usize {
        match self {
            Self::Native => 256,
            Self::Redis => u16::MAX as usize,
        }
    }

    pub(crate) fn from_code(code: u32) -> Result<Self> {
        match code {
            0 => Ok(Self::Native),
            1 => Ok(Self::Redis),
            _ => fail!(Unsupported, "unknown cuckoo filter layout {code}"),
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Native => "native",
            Self::Redis => "Redis",
        })
    }
}

/// How a filter is built and how it grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CuckooOptions {
    /// Whose rules it follows.
    pub layout: Layout,
    /// Fingerprints in a bucket, from 1 to 255.
    pub bucket_size: u32,
    /// 8, 16 or 32. Each sub-filter adds about `2 * bucket_size / 2^bits` to the false rate.
    pub fingerprint_bits: u32,
    /// How many fingerprints one insert may move, from 1 to 65,535.
    pub max_kicks: u32,
    /// How many times larger each sub-filter is than the last, up to 32,768 and rounded up to a power of two. Zero
    /// forbids growth.
    pub expansion: u32,
    /// An insert that needs more memory than this is refused.
    pub max_bytes: u64,
}

impl CuckooOptions {
    /// The defaults of a layout.
    pub const fn of(layout: Layout) -> Self {
        let max_bytes = MAX_BYTES;
        match layout {
            Layout::Native => {
                Self { layout, bucket_size: 4, fingerprint_bits: 16, max_kicks: 500, expansion: 2, max_bytes }
            }
            Layout::Redis => {
                Self { layout, bucket_size: 2, fingerprint_bits: 8, max_kicks: 20, expansion: 1, max_bytes }
            }
        }
    }

    /// The options as a filter keeps them.
    pub(super) fn checked(self) -> Result<Self> {
        let Self { layout, bucket_size, fingerprint_bits: bits, max_kicks, expansion, max_bytes } = self;
        ensure!((1..=255).contains(&bucket_size), Invalid, "the bucket size must be from 1 to 255, not {bucket_size}");
        ensure!(matches!(bits, 8 | 16 | 32), Invalid, "a fingerprint has 8, 16 or 32 bits, not {bits}");
        ensure!(
            bits == 8 || layout != Layout::Redis,
            Invalid,
            "the Redis layout has fingerprints of 8 bits, not {bits}"
        );
        ensure!(
            (1..=65_535).contains(&max_kicks),
            Invalid,
            "the maximum kicks must be from 1 to 65535, not {max_kicks}"
        );
        ensure!(expansion <= 32_768, Invalid, "the expansion must be at most 32768, not {expansion}");
        let expansion = if expansion == 0 { 0 } else { expansion.next_power_of_two() };
        Ok(Self { expansion, max_bytes: max_bytes.min(MAX_BYTES), ..self })
    }
}

impl Default for CuckooOptions {
    fn default() -> Self {
        Self::of(Layout::Native)
    }
}
