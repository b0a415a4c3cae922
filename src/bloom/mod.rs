//! Blocked Bloom filters.
//!
//! ```
//! use skipstone::bloom::{BloomFilter, Layout};
//! use skipstone::keys::Keys;
//!
//! let mut filter = BloomFilter::new(Layout::CacheLine, 1_000, 0.01)?;
//! filter.insert(&Keys::from(&[3_i64, 5, 8][..]))?;
//!
//! let mut maybe = [0];
//! filter.probe(&Keys::from(&[8_i32, 4, 3][..]), &mut maybe)?;
//! assert_eq!(maybe, [0b101]);
//! # Ok::<(), skipstone::Error>(())
//! ```

mod adaptive;
mod build;
mod format;
mod kernel;
mod layout;
mod measure;
mod parquet_format;
mod probe;
mod shared;
mod single;
mod sizing;

use std::fmt;
use std::ops::Deref;

pub use adaptive::{AdaptiveBloom, AdaptiveOptions};
pub use layout::Layout;
pub use measure::BloomStats;
#[cfg(feature = "parquet")]
pub(crate) use parquet_format::ParquetHeader;
pub use shared::SharedBloom;
pub use sizing::{DEFAULT_FALSE_RATE, MAX_BLOCKS, MIN_FALSE_RATE, check_false_rate};

use self::kernel::FEW_KEYS;
use crate::error::{ensure, fail};
use crate::keys::{KeyClass, Keys, hashing_for};
use crate::memory::AlignedBytes;
use crate::{Backend, Result};

/// A Bloom filter whose blocks are held by `S`. Use it as a [`BloomFilter`] or a [`BloomView`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bloom<S> {
    /// Unset until a key other than a ready hash arrives. Its domain is one of the layout's hashing.
    class: Option<KeyClass>,
    layout: Layout,
    /// If set, so is every bit, which spares probes from checking it.
    poisoned: bool,
    backend: Backend,
    /// From one to [`MAX_BLOCKS`] whole blocks. It comes last so that filters and views share their other offsets.
    blocks: S,
}

/// A filter that owns its blocks and takes inserts.
pub type BloomFilter = Bloom<AlignedBytes>;

/// A filter that is probed in place, in the caller's bytes or a segment's.
pub type BloomView<'a> = Bloom<&'a [u8]>;

impl<S: Deref<Target = [u8]>> Bloom<S> {
    /// Treats bare blocks, such as the bitset of a Parquet filter, as a filter of keys of `class`.
    pub fn from_bitset(layout: Layout, class: Option<KeyClass>, blocks: S) -> Result<Self> {
        let (len, block_bytes) = (blocks.len(), layout.block_bytes());
        ensure!(
            len.is_multiple_of(block_bytes) && (1..=MAX_BLOCKS).contains(&(len / block_bytes)),
            Invalid,
            "{len} bytes are not from 1 to {MAX_BLOCKS} blocks of {block_bytes} bytes"
        );
        if let Some(class) = class.filter(|class| class.domain().hashing() != layout.hashing()) {
            fail!(Invalid, "a {layout} filter cannot hold {class} keys");
        }
        Ok(Self { blocks, layout, class, poisoned: false, backend: Backend::active() })
    }

    /// Runs this filter's kernels on `backend` instead of the active one.
    pub fn with_backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// Borrows the filter.
    #[inline]
    pub fn view(&self) -> BloomView<'_> {
        self.with_blocks(&*self.blocks)
    }

    /// Copies the filter into memory of its own.
    pub fn to_filter(&self) -> Result<BloomFilter> {
        Ok(self.with_blocks(AlignedBytes::copy_of(&self.blocks)?))
    }

    #[inline]
    fn with_blocks<T>(&self, blocks: T) -> Bloom<T> {
        Bloom { blocks, layout: self.layout, class: self.class, poisoned: self.poisoned, backend: self.backend }
    }

    /// The keys, if they can take the short cut for a few integers of the filter's own class.
    #[inline(always)]
    fn few_integers<'a>(&self, keys: &Keys<'a>) -> Option<&'a [[u8; 8]]> {
        keys.plain_integers().filter(|integers| integers.len() <= FEW_KEYS && hashing_for::<i64>(self.class).is_some())
    }

    /// The shape of the blocks.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The class of the keys, unless there have been none but ready hashes.
    pub fn key_class(&self) -> Option<KeyClass> {
        self.class
    }

    /// Whether an insert or union has failed. A poisoned filter answers "maybe" to every key and cannot be saved.
    pub fn is_poisoned(&self) -> bool {
        self.poisoned
    }

    /// How many blocks there are.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len() >> self.layout.block_bytes().ilog2()
    }

    /// The blocks, end to end. In the Parquet layout this is the bitset that a Parquet file stores.
    pub fn bitset(&self) -> &[u8] {
        &self.blocks
    }
}

impl BloomView<'_> {
    /// As [`BloomFilter::poison`]. The bytes in view cannot change, so a block of set bits takes their place.
    pub(crate) fn poison(&mut self) {
        static FULL: [u8; 64] = [u8::MAX; 64];
        *self = Self { blocks: &FULL, poisoned: true, ..*self };
    }
}

impl<S: Deref<Target = [u8]>> fmt::Debug for Bloom<S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Bloom")
            .field("layout", &self.layout)
            .field("blocks", &self.block_count())
            .field("class", &self.class)
            .field("poisoned", &self.poisoned)
            .finish()
    }
}
