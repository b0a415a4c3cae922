//! The insert and probe loops, written once for both layouts and every back end.
//!
//! Keys pass through in batches, a stage at a time: hash, locate the blocks, then touch them. In a filter that has
//! outgrown the cache, each batch's blocks are prefetched while the batch before it is being touched.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::layout::{Block, block_of};
use crate::Result;
use crate::bits;
use crate::keys::{HashKeys, Keys, Nulls, Words};
use crate::simd::{Batch, Group, Kernel, LANES, Simd, Vector, prefetch};

/// Larger filters are prefetched. Loads overlap well by themselves, while stores need the help sooner.
const PREFETCH_PROBES_ABOVE: usize = 1 << 20;
const PREFETCH_INSERTS_ABOVE: usize = 128 << 10;

/// The batch size when prefetching, and so the distance: about as many misses as a core keeps in flight.
const PREFETCH_BATCH: usize = 64;

/// Sets the bit of each key in `rows` that may be present. `maybe` has exactly the bytes for them.
pub(super) struct Probe<'a, B> {
    pub blocks: &'a [B],
    pub keys: &'a Keys<'a>,
    pub rows: Range<usize>,
    pub maybe: &'a mut [u8],
}

impl<B: Block> Kernel for Probe<'_, B> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<()> {
        let Self { blocks, keys, rows, maybe } = self;
        let table = Table::of(std::ptr::from_ref(blocks).cast_mut());
        let walk = Walk { table, keys, rows: rows.clone(), nulls: Nulls::Pad };
        walk.run(simd, size_of_val(blocks) > PREFETCH_PROBES_ABOVE, &mut Answers { table, unanswered: maybe })?;
        bits::clear_padding(maybe, rows.len());
        keys.clear_nulls(rows.start, maybe);
        Ok(())
    }
}

/// Inserts each key that is not null.
pub(super) struct Insert<'a, B> {
    pub blocks: &'a mut [B],
    pub keys: &'a Keys<'a>,
}

impl<B: Block> Kernel for Insert<'_, B> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<()> {
        let Self { blocks, keys } = self;
        let far = size_of_val(blocks) > PREFETCH_INSERTS_ABOVE;
        let table = Table::of(blocks);
        Walk { table, keys, rows: 0..keys.len(), nulls: Nulls::Drop }.run(simd, far, &mut Marks { table })
    }
}

/// Up to this many plain 64-bit integers skip the stages, whose set-up would cost more than the keys.
pub(super) const FEW_KEYS: usize = 32;

/// As [`Probe`], for a few integers.
pub(super) struct ProbeFew<'a, B> {
    pub blocks: &'a [B],
    pub integers: &'a [[u8; 8]],
    pub maybe: &'a mut [u8],
}

impl<B: Block> Kernel for ProbeFew<'_, B> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let table = Table::of(std::ptr::from_ref(self.blocks).cast_mut());
        let probe = group_prober(simd, table);
        let mut few = Few::new();
        let groups = few.locate(simd, table, self.integers);
        for (answer, (offsets, seeds)) in self.maybe.iter_mut().zip(groups) {
            *answer = probe(offsets, seeds);
        }
        bits::clear_padding(self.maybe, self.integers.len());
    }
}

/// As [`Insert`], for a few integers.
pub(super) struct InsertFew<'a, B> {
    pub blocks: &'a mut [B],
    pub integers: &'a [[u8; 8]],
}

impl<B: Block> Kernel for InsertFew<'_, B> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let table = Table::of(self.blocks);
        let mut few = Few::new();
        let mut remaining = self.integers.len();
        for (offsets, seeds) in few.locate(simd, table, self.integers) {
            match remaining.checked_sub(LANES) {
                Some(rest) => {
                    Marks::mark(simd, table, offsets, seeds);
                    remaining = rest;
                }
                None => Marks::mark(simd, table, &offsets[..remaining], seeds),
            }
        }
    }
}

/// The offsets and seeds of a few keys. Aligned, because a store that spans two lines is slow to read back.
#[repr(align(64))]
struct Few([MaybeUninit<(Group, Group)>; FEW_KEYS / LANES]);

impl Few {
    #[inline(always)]
    fn new() -> Self {
        Self([MaybeUninit::uninit(); _])
    }

    #[inline(always)]
    fn locate<S: Simd, B: Block>(&mut self, simd: S, table: Table<B>, integers: &[[u8; 8]]) -> &[(Group, Group)] {
        let located = &mut self.0[..integers.len().div_ceil(LANES)];
        for (number, slot) in located.iter_mut().enumerate() {
            let bytes = integers[number * LANES..].as_flattened();
            let words = match bytes.first_chunk() {
                Some(whole) => simd.load(whole),
                None => simd.load_partial(bytes),
            };
            let [seeds, offsets] = table.locate(B::LAYOUT.hashing().of_words(words, 8));
            slot.write((simd.to_group(offsets), simd.to_group(seeds)));
        }
        // SAFETY: each was just written. Opaque, so that the lanes are loaded instead of shuffled out one by one.
        let located = unsafe { std::hint::black_box(located).assume_init_ref() };
        if table.len * size_of::<B>() > PREFETCH_PROBES_ABOVE {
            located.iter().for_each(|(offsets, _)| table.prefetch(offsets));
        }
        located
    }
}

/// The blocks that a kernel has borrowed.
#[derive(Clone, Copy)]
struct Table<B> {
    first: *mut B,
    /// From 1 to `u32::MAX`, so that [`block_of`] is always below it.
    len: usize,
}

impl<B: Block> Table<B> {
    #[inline(always)]
    fn of(blocks: *mut [B]) -> Self {
        assert!((1..=u32::MAX as usize).contains(&blocks.len()));
        Self { first: blocks.cast(), len: blocks.len() }
    }

    /// Each hash's seed, and where its block starts, in bytes.
    #[inline(always)]
    fn locate<V: Vector>(&self, hashes: V) -> [V; 2] {
        [B::seeds(hashes), block_of(hashes, self.len) << size_of::<B>().ilog2()]
    }

    #[inline(always)]
    fn prefetch(&self, offsets: &Group) {
        offsets.iter().for_each(|&offset| prefetch(self.at(offset).cast()));
    }

    /// In bounds for every offset from `locate`.
    #[inline(always)]
    fn at(&self, offset: u64) -> *mut B {
        self.first.wrapping_byte_add(offset as usize)
    }
}

/// A batch of keys, ready to touch their blocks.
struct Located {
    offsets: Batch,
    seeds: Batch,
}

/// What is done to the blocks.
trait Touch {
    /// Handles a batch, and calls `between` with the number of each group before touching that group.
    fn touch<S: Simd>(&mut self, simd: S, batch: &Located, between: impl Fn(usize));
}

struct Walk<'a, B> {
    table: Table<B>,
    keys: &'a Keys<'a>,
    rows: Range<usize>,
    nulls: Nulls,
}

impl<B: Block> Walk<'_, B> {
    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S, far: bool, action: &mut impl Touch) -> Result<()> {
        let mut current = &mut Located { offsets: Batch::new(), seeds: Batch::new() };
        if !far {
            while !self.rows.is_empty() {
                self.locate_next(simd, Batch::CAPACITY, current)?;
                action.touch(simd, current, |_| {});
            }
            return Ok(());
        }
        let mut next = &mut Located { offsets: Batch::new(), seeds: Batch::new() };
        while !self.rows.is_empty() {
            // Our own prefetches crowd out the hardware's, so the keys need them too.
            self.keys.prefetch(self.rows.start + 3 * PREFETCH_BATCH..self.rows.start + 4 * PREFETCH_BATCH);
            self.locate_next(simd, PREFETCH_BATCH, next)?;
            let ahead = next.offsets.groups();
            action.touch(
                simd,
                current,
                #[inline(always)]
                |group| {
                    if let Some(offsets) = ahead.get(group) {
                        self.table.prefetch(offsets);
                    }
                },
            );
            ahead.iter().skip(current.offsets.len() / LANES).for_each(|offsets| self.table.prefetch(offsets));
            std::mem::swap(&mut current, &mut next);
        }
        action.touch(simd, current, |_| {});
        Ok(())
    }

    #[inline(always)]
    fn locate_next<S: Simd>(&mut self, simd: S, at_most: usize, batch: &mut Located) -> Result<()> {
        let rows = self.rows.start..self.rows.end.min(self.rows.start + at_most);
        self.rows.start = rows.end;
        let Located { offsets, seeds } = batch;
        let (table, hashing) = (self.table, B::LAYOUT.hashing());
        match self.keys.words(self.nulls) {
            Some(Words::Hashes(words)) => {
                Batch::fill_mapped(
                    [seeds, offsets],
                    simd,
                    &words[rows],
                    #[inline(always)]
                    |hashes| table.locate(hashes),
                );
            }
            Some(Words::Integers(words)) if S::MULTIPLIES_NATIVELY => {
                Batch::fill_mapped(
                    [seeds, offsets],
                    simd,
                    &words[rows],
                    #[inline(always)]
                    |words| table.locate(hashing.of_words(words, 8)),
                );
            }
            _ => {
                simd.run(HashKeys { keys: self.keys, hashing, rows, nulls: self.nulls, hashes: seeds })?;
                seeds.split(
                    simd,
                    offsets,
                    #[inline(always)]
                    |hashes| table.locate(hashes),
                );
            }
        }
        Ok(())
    }
}

struct Answers<'a, B> {
    table: Table<B>,
    unanswered: &'a mut [u8],
}

impl<B: Block> Touch for Answers<'_, B> {
    #[inline(always)]
    fn touch<S: Simd>(&mut self, simd: S, batch: &Located, between: impl Fn(usize)) {
        let (probe, groups) = (group_prober(simd, self.table), batch.offsets.groups());
        let answers = self.unanswered.split_off_mut(..groups.len()).expect("the bitmap has a byte for each group");
        for (number, ((answer, offsets), seeds)) in answers.iter_mut().zip(groups).zip(batch.seeds.groups()).enumerate()
        {
            between(number);
            *answer = probe(offsets, seeds);
        }
    }
}

/// Gives a bit for each of eight keys that is in its block.
#[inline(always)]
fn group_prober<S: Simd, B: Block>(simd: S, table: Table<B>) -> impl Fn(&Group, &Group) -> u8 {
    #[cfg(target_arch = "x86_64")]
    let picker = simd.avx512().map(|simd| simd.bit_picker());
    std::convert::identity(
        #[inline(always)]
        move |offsets: &Group, seeds: &Group| {
            // SAFETY: the offset is that of a borrowed block.
            let block = |key: usize| unsafe { &*table.at(offsets[key]) };
            // A third of the instructions of the loop below.
            #[cfg(target_arch = "x86_64")]
            if let Some(picker) = picker {
                let positions = B::row_positions(picker.simd.load_group(seeds));
                return picker.all_set(
                    positions,
                    #[inline(always)]
                    |key| block(key).row(picker.simd),
                );
            }
            let mut found = 0;
            for key in (0..LANES).rev() {
                found = found + found + u8::from(block(key).contains(simd, &seeds[key]));
            }
            found
        },
    )
}

struct Marks<B> {
    table: Table<B>,
}

impl<B: Block> Touch for Marks<B> {
    #[inline(always)]
    fn touch<S: Simd>(&mut self, simd: S, batch: &Located, between: impl Fn(usize)) {
        let table = self.table;
        // Each store would wait for the last. Looking for shorter runs would slow other keys by a third.
        if is_one_word(batch.seeds.words()) && is_one_word(batch.offsets.words()) {
            (0..batch.offsets.len() / LANES).for_each(between);
            return Self::mark(simd, table, &batch.offsets.words()[..1], batch.seeds.words());
        }
        let (offsets, last_offsets) = batch.offsets.words().as_chunks::<LANES>();
        let (seeds, last_seeds) = batch.seeds.words().as_chunks::<LANES>();
        for (number, (offsets, seeds)) in offsets.iter().zip(seeds).enumerate() {
            between(number);
            Self::mark(simd, table, offsets, seeds);
        }
        Self::mark(simd, table, last_offsets, last_seeds);
    }
}

/// Whether there are several words, all the same.
#[inline(always)]
fn is_one_word(words: &[u64]) -> bool {
    matches!(words, [first, .., last] if first == last && words.iter().fold(0, |all, word| all | word ^ first) == 0)
}

impl<B: Block> Marks<B> {
    #[inline(always)]
    fn mark<S: Simd>(simd: S, table: Table<B>, offsets: &[u64], seeds: &[u64]) {
        for (&offset, seed) in offsets.iter().zip(seeds) {
            // SAFETY: the offset is that of a block which `Insert` has borrowed exclusively.
            unsafe { &mut *table.at(offset) }.insert(simd, seed);
        }
    }
}
