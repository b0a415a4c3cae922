//! The buffer that carries words from one stage of a kernel to the next.

use std::mem::MaybeUninit;

use super::{LANES, Simd, Vector};

/// The words of one vector.
pub(crate) type Group = [u64; LANES];

/// Up to [`Batch::CAPACITY`] words on the stack, padded to whole vectors.
///
/// It starts uninitialised: clearing it would cost more than probing sixteen keys.
#[repr(C, align(64))]
pub(crate) struct Batch {
    /// Initialised up to `len`, rounded up to a whole group.
    words: [MaybeUninit<u64>; Self::CAPACITY],
    len: usize,
}

impl Batch {
    /// Enough to hide each stage's start-up, and few enough to leave the first-level cache to the filter.
    pub const CAPACITY: usize = 512;

    #[inline(always)]
    pub fn new() -> Self {
        Self { words: [const { MaybeUninit::uninit() }; Self::CAPACITY], len: 0 }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The words, without the padding.
    #[inline(always)]
    pub fn words(&self) -> &[u64] {
        // SAFETY: the first `len` words are initialised.
        unsafe { std::slice::from_raw_parts(self.words.as_ptr().cast(), self.len) }
    }

    #[inline(always)]
    pub fn words_mut(&mut self) -> &mut [u64] {
        // SAFETY: the first `len` words are initialised.
        unsafe { std::slice::from_raw_parts_mut(self.words.as_mut_ptr().cast(), self.len) }
    }

    /// The words and the padding, whose value means nothing.
    #[inline(always)]
    pub fn groups(&self) -> &[Group] {
        // SAFETY: the group that holds the last word is initialised to its end.
        unsafe { std::slice::from_raw_parts(self.words.as_ptr().cast(), self.len.div_ceil(LANES)) }
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub fn groups_mut(&mut self) -> &mut [Group] {
        // SAFETY: as in `groups`.
        unsafe { std::slice::from_raw_parts_mut(self.words.as_mut_ptr().cast(), self.len.div_ceil(LANES)) }
    }

    /// Replaces the contents with `words`, of which at most `CAPACITY` are taken.
    #[inline(always)]
    pub fn fill(&mut self, words: impl Iterator<Item = u64>) {
        let mut len = 0;
        for (slot, word) in self.words.iter_mut().zip(words) {
            slot.write(word);
            len += 1;
        }
        self.pad(len);
    }

    /// Replaces the contents with those of at most `CAPACITY` words that pass a test, without a branch on it.
    #[inline(always)]
    pub fn fill_filtered(&mut self, words: &[u64], keep: impl Fn(u64) -> bool) {
        assert!(words.len() <= Self::CAPACITY);
        let mut len = 0;
        for &word in words {
            self.words[len % Self::CAPACITY].write(word);
            len += usize::from(keep(word));
        }
        self.pad(len);
    }

    /// Keeps the words whose companions pass a test, which sees each once, in order.
    #[inline(always)]
    pub fn retain<T>(&mut self, companions: impl Iterator<Item = T>, mut keep: impl FnMut(T) -> bool) {
        let (words, mut len) = (self.words_mut(), 0);
        for (position, companion) in companions.enumerate() {
            if keep(companion) {
                words[len] = words[position];
                len += 1;
            }
        }
        // What follows is initialised, and so serves as padding.
        self.len = len;
    }

    /// Fills two batches in one pass. The padding repeats the first pair.
    #[inline(always)]
    pub fn fill_both(&mut self, other: &mut Self, pairs: impl Iterator<Item = (u64, u64)>) {
        let mut len = 0;
        for ((slot, other_slot), (word, other_word)) in self.words.iter_mut().zip(&mut other.words).zip(pairs) {
            slot.write(word);
            other_slot.write(other_word);
            len += 1;
        }
        self.pad(len);
        other.pad(len);
    }

    #[inline(always)]
    fn pad(&mut self, len: usize) {
        // Repeating a real word keeps padded addresses on mapped pages, where masked loads are quick.
        let first = self.words[0];
        self.words[len..len.next_multiple_of(LANES)].fill(first);
        self.len = len;
    }

    /// Replaces the contents with `len` words, of which `vector(n)` gives the nth group.
    #[inline(always)]
    pub fn fill_vectors<S: Simd>(&mut self, _: S, len: usize, mut vector: impl FnMut(usize) -> S::Full) {
        let groups = &mut self.words.as_chunks_mut::<LANES>().0[..len.div_ceil(LANES)];
        for (number, group) in groups.iter_mut().enumerate() {
            // SAFETY: a group is as wide as a full vector.
            unsafe { vector(number).store(group.as_mut_ptr().cast()) }
        }
        self.len = len;
    }

    /// Fills each of some batches with one result of `map` of the little-endian `words`.
    #[inline(always)]
    pub fn fill_mapped<S: Simd, const N: usize>(
        mut batches: [&mut Self; N],
        simd: S,
        words: &[[u8; 8]],
        map: impl Fn(S::Full) -> [S::Full; N],
    ) {
        assert!(words.len() <= Self::CAPACITY);
        let (whole, rest) = words.as_flattened().as_chunks();
        for (group, bytes) in whole.iter().enumerate() {
            Self::store_each::<S, N>(&mut batches, group, map(simd.load(bytes)));
        }
        if !rest.is_empty() {
            Self::store_each::<S, N>(&mut batches, whole.len(), map(simd.load_partial(rest)));
        }
        batches.into_iter().for_each(|batch| batch.len = words.len());
    }

    #[inline(always)]
    fn store_each<S: Simd, const N: usize>(batches: &mut [&mut Self; N], group: usize, vectors: [S::Full; N]) {
        for (batch, vector) in batches.iter_mut().zip(&vectors) {
            // SAFETY: a group is as wide as a full vector.
            unsafe { vector.store(batch.words.as_chunks_mut::<LANES>().0[group].as_mut_ptr().cast()) }
        }
    }

    /// Replaces each vector with `map` of it.
    #[inline(always)]
    pub fn map<S: Simd>(&mut self, simd: S, map: impl Fn(S::Full) -> S::Full) {
        for group in &mut self.words.as_chunks_mut::<LANES>().0[..self.len.div_ceil(LANES)] {
            // SAFETY: groups up to `len` are initialised, and each is as wide as a full vector.
            unsafe { map(simd.load(&*group.as_ptr().cast())).store(group.as_mut_ptr().cast()) }
        }
    }

    /// Replaces each vector with the first result of `map`, and fills `other` with the second.
    #[inline(always)]
    pub fn split<S: Simd>(&mut self, simd: S, other: &mut Self, map: impl Fn(S::Full) -> [S::Full; 2]) {
        let groups = &mut self.words.as_chunks_mut::<LANES>().0[..self.len.div_ceil(LANES)];
        for (group, other_group) in groups.iter_mut().zip(other.words.as_chunks_mut::<LANES>().0) {
            // SAFETY: groups up to `len` are initialised, and each is as wide as a full vector.
            unsafe {
                let [first, second] = map(simd.load(&*group.as_ptr().cast()));
                first.store(group.as_mut_ptr().cast());
                second.store(other_group.as_mut_ptr().cast());
            }
        }
        other.len = self.len;
    }
}
