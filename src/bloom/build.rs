//! Making a filter, and adding to it.

use std::ops::Deref;

use super::kernel::{Insert, InsertFew};
use super::layout::{Block, with_block};
use super::{Bloom, BloomFilter, Layout, MAX_BLOCKS};
use crate::error::ensure;
use crate::keys::{KeyClass, Keys};
use crate::memory::AlignedBytes;
use crate::simd::{Kernel, Simd};
use crate::{Error, Result};

impl BloomFilter {
    /// An empty filter that keeps `false_rate` up to `expected_keys` distinct keys.
    pub fn new(layout: Layout, expected_keys: u64, false_rate: f64) -> Result<Self> {
        Self::with_block_count(layout, layout.blocks_for(expected_keys, false_rate)?)
    }

    /// An empty filter of exactly `block_count` blocks.
    pub fn with_block_count(layout: Layout, block_count: usize) -> Result<Self> {
        let in_range = (1..=MAX_BLOCKS).contains(&block_count);
        ensure!(in_range, Invalid, "a filter has from 1 to {MAX_BLOCKS} blocks, not {block_count}");
        Self::from_bitset(layout, None, AlignedBytes::zeroed(block_count.saturating_mul(layout.block_bytes()))?)
    }

    /// Inserts every key that is not null. Failure poisons the filter.
    #[inline(always)]
    pub fn insert(&mut self, keys: &Keys) -> Result<()> {
        if let Some(integers) = self.few_integers(keys).filter(|_| !self.poisoned) {
            with_block!(self.layout, B => self.backend.run(InsertFew { blocks: B::all_mut(&mut self.blocks), integers }));
            return Ok(());
        }
        self.insert_any(keys)
    }

    fn insert_any(&mut self, keys: &Keys) -> Result<()> {
        self.poison_on_failure(|filter| {
            filter.admit(keys.class(filter.layout.hashing())?)?;
            with_block!(filter.layout, B => filter.backend.run(Insert { blocks: B::all_mut(&mut filter.blocks), keys }))
        })
    }

    /// Adds the keys of `other`, which has the same layout, and this filter's block count or a multiple of it.
    /// Failure poisons this filter.
    pub fn union<S: Deref<Target = [u8]>>(&mut self, other: &Bloom<S>) -> Result<()> {
        self.poison_on_failure(|filter| {
            if other.poisoned {
                return Err(Error::Poisoned);
            }
            let (layout, ours, theirs) = (filter.layout, filter.block_count(), other.block_count());
            ensure!(layout == other.layout, Mismatch, "a {} filter cannot join a {layout} one", other.layout);
            ensure!(theirs.is_multiple_of(ours), Mismatch, "a filter of {theirs} blocks cannot fold into {ours}");
            filter.admit(other.class)?;
            with_block!(layout, B => {
                filter.backend.run(Union { into: B::all_mut(&mut filter.blocks), from: B::all(&other.blocks) })
            });
            Ok(())
        })
    }

    /// Makes the filter answer "maybe" to every key from now on, for a caller that could not pass it all of its keys.
    #[cold]
    pub fn poison(&mut self) {
        if !self.poisoned {
            self.blocks.fill(u8::MAX);
            self.poisoned = true;
        }
    }

    #[inline(always)]
    pub(super) fn poison_on_failure(&mut self, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.poisoned {
            return Err(Error::Poisoned);
        }
        change(self).inspect_err(|_| self.poison())
    }

    #[inline(always)]
    pub(super) fn admit(&mut self, class: Option<KeyClass>) -> Result<()> {
        if class.is_some() && class != self.class {
            crate::error::unlikely();
            self.class = KeyClass::joined(self.class, class)?;
        }
        Ok(())
    }
}

impl<S: Deref<Target = [u8]>> Bloom<S> {
    /// A filter of the same keys in `1 / factor` of the blocks, exactly as if they had been inserted at that size.
    /// `factor` divides the block count.
    pub fn fold(&self, factor: usize) -> Result<BloomFilter> {
        let count = self.block_count();
        ensure!(factor > 0 && count.is_multiple_of(factor), Invalid, "{count} blocks cannot fold by {factor}");
        let mut folded = BloomFilter::with_block_count(self.layout, count / factor)?.with_backend(self.backend);
        folded.union(self)?;
        Ok(folded)
    }
}

/// ORs each run of `from` into one block of `into`.
struct Union<'a, B> {
    into: &'a mut [B],
    from: &'a [B],
}

impl<B: Block> Kernel for Union<'_, B> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _: S) {
        let runs = self.from.chunks_exact(self.from.len() / self.into.len());
        for (block, run) in self.into.iter_mut().zip(runs) {
            let mut joined = *block;
            for other in run {
                joined.as_mut_bytes().iter_mut().zip(other.as_bytes()).for_each(|(byte, other)| *byte |= other);
            }
            *block = joined;
        }
    }
}
