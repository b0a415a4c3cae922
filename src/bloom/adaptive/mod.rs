//! Building a Bloom filter without knowing how many keys there will be.
//!
//! The builder holds the keys' hashes, and sizes the filter at the end. Merging two builders is set union, so the
//! finished bytes depend only on the set of keys. Once there are more keys than the largest filter allowed is good
//! for, it makes that filter and lets the hashes go.

mod distinct;
mod format;
mod set;
mod sketch;

use std::fmt;

use self::distinct::{Count, DistinctHashes};
use super::parquet_format::MAX_PARQUET_BYTES;
use super::{BloomFilter, DEFAULT_FALSE_RATE, Layout, MAX_BLOCKS, check_false_rate};
use crate::error::ensure;
use crate::keys::{KeyClass, Keys};
use crate::simd::Batch;
use crate::{Backend, Error, Result};

/// A count that is 2% low misses the false rate by 15%, and one that is 5% high misses the size. Raising the estimate
/// by this much puts both six standard errors away.
const ESTIMATE_MARGIN: f64 = 1.015;

/// What an [`AdaptiveBloom`] builds. Builders merge only if theirs are equal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AdaptiveOptions {
    /// The shape of the blocks.
    pub layout: Layout,
    /// The chance of "maybe" for an absent key, as long as the filter fits `max_bytes`.
    pub false_rate: f64,
    /// The largest finished filter, rounded down to whole blocks, and in the Parquet layout to a power of two.
    /// Working memory is at most 34 times this, plus 20 KiB.
    pub max_bytes: u64,
}

impl Default for AdaptiveOptions {
    fn default() -> Self {
        Self { layout: Layout::default(), false_rate: DEFAULT_FALSE_RATE, max_bytes: 128 << 20 }
    }
}

impl AdaptiveOptions {
    fn max_blocks(&self) -> usize {
        let blocks = (self.max_bytes / self.layout.block_bytes() as u64).min(MAX_BLOCKS as u64) as usize;
        if self.layout == Layout::Parquet { 1 << blocks.ilog2() } else { blocks }
    }

    /// Whether this many distinct keys reach the cap. A key for each byte does at any rate, which bounds the memory.
    fn is_cap_reached_by(&self, keys: usize) -> bool {
        let (blocks, keys) = (self.max_blocks(), keys as u64);
        // No rate needs as much as a block for each key, which spares small builders the model.
        keys > blocks as u64
            && (keys > (blocks * self.layout.block_bytes()) as u64
                || self.layout.false_rate(keys, blocks) > self.false_rate)
    }

    fn blocks_for(&self, keys: u64) -> usize {
        self.layout.blocks_for(keys, self.false_rate).unwrap_or(MAX_BLOCKS).min(self.max_blocks())
    }
}

/// Builds a filter of the right size for however many distinct keys arrive.
///
/// It takes at most 256 bytes plus 32 for each distinct key.
///
/// ```
/// use skipstone::bloom::{AdaptiveBloom, AdaptiveOptions};
///
/// let mut left = AdaptiveBloom::new(AdaptiveOptions::default())?;
/// let mut right = AdaptiveBloom::new(AdaptiveOptions::default())?;
/// left.insert(&[1, 2, 2][..].into())?;
/// right.insert(&[2, 3][..].into())?;
/// left.merge(&AdaptiveBloom::deserialize(&right.serialize()?)?)?;
/// assert!(left.finish()?.may_contain(3)?);
/// # Ok::<(), skipstone::Error>(())
/// ```
pub struct AdaptiveBloom {
    options: AdaptiveOptions,
    class: Option<KeyClass>,
    state: State,
    backend: Backend,
}

enum State {
    /// Too few entries to reach the cap.
    Hashes(DistinctHashes),
    /// The distinct keys have reached the cap.
    Capped(BloomFilter),
    Poisoned,
}

impl AdaptiveBloom {
    /// A builder with no keys.
    pub fn new(options: AdaptiveOptions) -> Result<Self> {
        Self::with_backend(options, Backend::active())
    }

    /// As [`new`](Self::new), on `backend` instead of the active one.
    pub fn with_backend(options: AdaptiveOptions, backend: Backend) -> Result<Self> {
        check_false_rate(options.false_rate)?;
        let block_bytes = options.layout.block_bytes() as u64;
        ensure!(options.max_bytes >= block_bytes, Invalid, "max_bytes must allow one block of {block_bytes} bytes");
        Ok(Self { options, class: None, state: State::Hashes(DistinctHashes::new(backend)), backend })
    }

    /// Adds every key that is not null. Failure poisons the builder.
    pub fn insert(&mut self, keys: &Keys) -> Result<()> {
        self.poison_on_failure(|builder| {
            let hashing = builder.options.layout.hashing();
            builder.class = KeyClass::joined(builder.class, keys.class(hashing)?)?;
            match &mut builder.state {
                State::Capped(filter) => filter.insert(keys),
                _ => keys.for_each_batch(builder.backend, hashing, |_, hashes| builder.insert_hashes(hashes.words())),
            }
        })
    }

    /// Adds the keys of a builder with the same options. Failure poisons this one.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.poison_on_failure(|builder| {
            let (ours, theirs) = (builder.options, other.options);
            ensure!(ours == theirs, Mismatch, "cannot merge a state made with {theirs} into one made with {ours}");
            builder.class = KeyClass::joined(builder.class, other.class)?;
            match &other.state {
                State::Hashes(hashes) => hashes.for_each(|hashes| builder.insert_hashes(hashes)),
                State::Capped(filter) => builder.capped_filter()?.union(filter),
                State::Poisoned => Err(Error::Poisoned),
            }
        })
    }

    /// Lowers `max_bytes` to `1 / factor` of its blocks, whose count `factor` divides. The builder is then exactly as
    /// if it had been made with that cap. Failure poisons it.
    pub fn fold(&mut self, factor: usize) -> Result<()> {
        self.poison_on_failure(|builder| {
            let blocks = builder.options.max_blocks();
            ensure!(blocks.is_multiple_of(factor), Invalid, "a cap of {blocks} blocks cannot fold by {factor}");
            builder.options.max_bytes = (blocks / factor * builder.options.layout.block_bytes()) as u64;
            if let State::Capped(filter) = &mut builder.state {
                *filter = filter.fold(factor)?;
            }
            builder.cap_if_reached()
        })
    }

    /// The filter of the keys so far, within 5% and one block of the size for their exact count. Past the cap its
    /// [`stats`](BloomFilter::stats) tell the false rate that it reached.
    pub fn finish(&self) -> Result<BloomFilter> {
        self.finish_at(|hashes| self.blocks_for(hashes))
    }

    fn blocks_for(&self, hashes: &DistinctHashes) -> Result<usize> {
        Ok(self.options.blocks_for(match hashes.count()? {
            Count::Exact(keys) => keys,
            Count::About(keys) => (keys * ESTIMATE_MARGIN) as u64,
        }))
    }

    /// Every key's hash, with few repeats, and the block count of the finished filter. Past the cap they are gone.
    pub(crate) fn hashes(&self) -> Result<Option<(Vec<u64>, usize)>> {
        let (State::Hashes(held), mut all) = (&self.state, Vec::new()) else { return Ok(None) };
        crate::memory::reserve(&mut all, held.entries())?;
        held.for_each(|hashes| {
            all.extend_from_slice(hashes);
            Ok(())
        })?;
        Ok(Some((all, self.blocks_for(held)?)))
    }

    /// As [`finish`](Self::finish), at a size that every Parquet reader takes: the smallest sufficient power of two,
    /// up to 128 MiB. The layout is Parquet's.
    pub fn finish_for_parquet_file(&self) -> Result<BloomFilter> {
        let layout = self.options.layout;
        ensure!(layout == Layout::Parquet, Invalid, "a Parquet file cannot hold a {layout} filter");
        let most = MAX_PARQUET_BYTES / layout.block_bytes();
        let blocks_for = |keys| self.options.blocks_for(keys).next_power_of_two().min(most);
        let filter = self.finish_at(|hashes| match hashes.count()? {
            // The estimate settles it unless it lies within seven standard errors of a doubling.
            Count::About(keys) if blocks_for((keys * 0.96) as u64) == blocks_for((keys * 1.04) as u64) => {
                Ok(blocks_for(keys as u64))
            }
            _ => hashes.exact_count().map(blocks_for),
        })?;
        if filter.block_count() > most { filter.fold(filter.block_count() / most) } else { Ok(filter) }
    }

    /// What the builder was made with.
    pub fn options(&self) -> AdaptiveOptions {
        self.options
    }

    /// Whether there are more distinct keys than `max_bytes` is good for.
    pub fn is_capped(&self) -> bool {
        matches!(self.state, State::Capped(_))
    }

    /// Whether an insert or merge has failed. A poisoned builder cannot be finished or saved.
    pub fn is_poisoned(&self) -> bool {
        matches!(self.state, State::Poisoned)
    }

    /// The memory in use, the builder itself included.
    pub fn memory_bytes(&self) -> usize {
        size_of::<Self>()
            + match &self.state {
                State::Hashes(hashes) => hashes.memory_bytes(),
                State::Capped(filter) => filter.bitset().len(),
                State::Poisoned => 0,
            }
    }

    /// Makes finishing and saving fail, for a caller that could not pass all of its keys.
    pub fn poison(&mut self) {
        self.state = State::Poisoned;
    }

    fn poison_on_failure(&mut self, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.is_poisoned() {
            return Err(Error::Poisoned);
        }
        change(self).inspect_err(|_| self.poison())
    }

    fn insert_hashes(&mut self, hashes: &[u64]) -> Result<()> {
        // In short runs, so that the cap is noticed before memory has grown far past it.
        for run in hashes.chunks(Batch::CAPACITY) {
            let State::Hashes(held) = &mut self.state else {
                self.capped_filter()?.insert(&Keys::from_hashes(run))?;
                continue;
            };
            held.insert(run)?;
            self.cap_if_reached()?;
        }
        Ok(())
    }

    fn cap_if_reached(&mut self) -> Result<()> {
        if let State::Hashes(held) = &mut self.state
            && self.options.is_cap_reached_by(held.entries())
        {
            // Only the exact count may decide, or the order of the keys would matter.
            held.remove_repeats()?;
            if self.options.is_cap_reached_by(held.entries()) {
                self.capped_filter()?;
            }
        }
        Ok(())
    }

    /// The filter of the largest size, which is made now if the hashes were still held.
    fn capped_filter(&mut self) -> Result<&mut BloomFilter> {
        if !self.is_capped() {
            self.state = State::Capped(self.finish_at(|_| Ok(self.options.max_blocks()))?);
        }
        let State::Capped(filter) = &mut self.state else { unreachable!("it was just capped") };
        Ok(filter)
    }

    fn finish_at(&self, block_count: impl FnOnce(&DistinctHashes) -> Result<usize>) -> Result<BloomFilter> {
        let mut filter = match &self.state {
            State::Hashes(hashes) => {
                let empty = BloomFilter::with_block_count(self.options.layout, block_count(hashes)?)?;
                let mut filter = empty.with_backend(self.backend);
                hashes.for_each(|hashes| filter.insert(&Keys::from_hashes(hashes)))?;
                filter
            }
            State::Capped(filter) => filter.to_filter()?,
            State::Poisoned => return Err(Error::Poisoned),
        };
        filter.admit(self.class)?;
        Ok(filter)
    }
}

impl fmt::Display for AdaptiveOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { layout, false_rate, max_bytes } = self;
        write!(formatter, "the {layout} layout, false rate {false_rate} and max_bytes {max_bytes}")
    }
}

impl fmt::Debug for AdaptiveBloom {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("AdaptiveBloom");
        fields.field("options", &self.options).field("class", &self.class).finish_non_exhaustive()
    }
}
