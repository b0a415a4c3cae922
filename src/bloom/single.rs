//! One key at a time.
//!
//! A key costs some thirty instructions, so the checks must cost next to none. In the usual case the key's class is the
//! filter's, and that one comparison also settles the layout. Everything else takes a slower path.

use std::ops::Deref;

use super::layout::{Block, CacheLineBlock, ParquetBlock, with_block};
use super::{Bloom, BloomFilter, Layout};
use crate::Result;
use crate::keys::{Encoding, Hashing, Key, KeyClass, class_of_key, hashing_for};
use crate::simd::{Kernel, Simd, Word};

impl<S: Deref<Target = [u8]>> Bloom<S> {
    /// Whether one key may be present. A key of another class than the filter's is an error.
    #[inline]
    pub fn may_contain<K: Key>(&self, key: K) -> Result<bool> {
        self.may_contain_usual(&key).map_or_else(|| self.may_contain_unusual(&key), Ok)
    }

    /// The answer in the usual case, which cannot fail or panic.
    #[inline(always)]
    pub(crate) fn may_contain_usual<K: Key>(&self, key: K) -> Option<bool> {
        match self.usual_hashing::<K>()? {
            Hashing::Native => Some(self.may_contain_hash::<CacheLineBlock>(key.hash(Hashing::Native))),
            Hashing::Redis => None,
            Hashing::Parquet if key.float().is_some_and(|value| value == 0.0 || value.is_nan()) => None,
            Hashing::Parquet => Some(self.may_contain_hash::<ParquetBlock>(key.hash(Hashing::Parquet))),
        }
    }

    #[cold]
    fn may_contain_unusual<K: Key>(&self, key: K) -> Result<bool> {
        let hashing = self.layout.hashing();
        let class = class_of_key::<K>(hashing)?;
        KeyClass::joined(self.class, class)?;
        let float = class.filter(|class| class.hashes_float_bits()).zip(key.float());
        Ok(float.is_some_and(|(class, value)| self.may_hold_equal_float(value, class.domain()))
            || with_block!(self.layout, B => self.may_contain_hash::<B>(key.hash(hashing))))
    }

    #[inline(always)]
    fn usual_hashing<K: Key>(&self) -> Option<Hashing> {
        if K::ENCODING == Encoding::Hash { Some(self.layout.hashing()) } else { hashing_for::<K>(self.class) }
    }

    #[inline(always)]
    pub(super) fn may_contain_hash<B: Block>(&self, hash: u64) -> bool {
        let blocks = B::all(&self.blocks);
        blocks.get(Layout::block_of(hash, blocks.len())).is_none_or(|block| self.backend.run(Probe(block, hash)))
    }
}

impl BloomFilter {
    /// Inserts one key. Failure poisons the filter.
    #[inline]
    pub fn insert_one<K: Key>(&mut self, key: K) -> Result<()> {
        if self.insert_usual(&key) { Ok(()) } else { self.insert_unusual(&key) }
    }

    /// Inserts the key in the usual case, which cannot fail or panic, and tells whether it did.
    #[inline(always)]
    pub(crate) fn insert_usual<K: Key>(&mut self, key: K) -> bool {
        match self.usual_hashing::<K>().filter(|_| !self.poisoned) {
            Some(Hashing::Native) => self.insert_hash::<CacheLineBlock>(key.hash(Hashing::Native)),
            Some(Hashing::Parquet) => self.insert_hash::<ParquetBlock>(key.hash(Hashing::Parquet)),
            _ => false,
        }
    }

    #[cold]
    fn insert_unusual<K: Key>(&mut self, key: K) -> Result<()> {
        self.poison_on_failure(|filter| {
            filter.admit(class_of_key::<K>(filter.layout.hashing())?)?;
            assert!(filter.insert_usual(key), "an admitted key is a usual one");
            Ok(())
        })
    }

    #[inline(always)]
    fn insert_hash<B: Block>(&mut self, hash: u64) -> bool {
        let blocks = B::all_mut(&mut self.blocks);
        let block = blocks.get_mut(Layout::block_of(hash, blocks.len()));
        block.map(|block| self.backend.run(Insert(block, hash))).is_some()
    }
}

/// Tests a hash against the block that it falls in.
struct Probe<'a, B>(&'a B, u64);

impl<B: Block> Kernel for Probe<'_, B> {
    type Output = bool;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> bool {
        self.0.contains(simd, &B::seeds(Word(self.1)).0)
    }
}

/// Inserts a hash into the block that it falls in.
struct Insert<'a, B>(&'a mut B, u64);

impl<B: Block> Kernel for Insert<'_, B> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        self.0.insert(simd, &B::seeds(Word(self.1)).0);
    }
}
