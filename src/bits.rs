//! Bitmaps in Arrow's order: a bit per item, lowest bit first.

use crate::simd::{Block, Kernel, Lanes, Simd, Vector, inlined};

/// A borrowed bitmap that may start in the middle of a byte.
#[derive(Clone, Copy, Debug)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    offset: usize,
}

impl<'a> Bits<'a> {
    /// The bits of `bytes`, from bit `offset` on.
    pub fn new(bytes: &'a [u8], offset: usize) -> Self {
        Self { bytes, offset }
    }

    /// Whether there are at least `len` bits.
    pub(crate) fn holds(self, len: usize) -> bool {
        self.offset.checked_add(len).is_some_and(|end| end.div_ceil(8) <= self.bytes.len())
    }

    #[inline]
    pub(crate) fn get(self, index: usize) -> bool {
        let bit = self.offset + index;
        self.bytes[bit / 8] >> (bit % 8) & 1 != 0
    }

    /// The 64 bits from `index` on. Those past the last byte read as zero.
    #[inline]
    pub(crate) fn word(self, index: usize) -> u64 {
        let bit = self.offset + index;
        let rest = &self.bytes[bit / 8..];
        let window = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
        (u128::from_le_bytes(window) >> (bit % 8)) as u64
    }

    /// As [`word`](Self::word), for 32 bits, in half the time.
    #[inline(always)]
    pub(crate) fn half_word(self, index: usize) -> u32 {
        let bit = self.offset + index;
        (word_at(self.bytes, bit / 8) >> (bit % 8)) as u32
    }

    /// Whether any of the first `len` bits is set.
    pub(crate) fn any(self, len: usize) -> bool {
        let whole_bytes = self.bytes.get(self.offset.div_ceil(8)..(self.offset + len) / 8).unwrap_or_default();
        [0, len.saturating_sub(64)].into_iter().any(|index| self.word(index) & low_bits(len) != 0)
            || whole_bytes.chunks(1024).any(|bytes| bytes.iter().fold(0, |all, byte| all | byte) != 0)
    }

    /// The 512 bits from `index` on. Those past the last byte read as zero.
    #[inline(always)]
    pub(crate) fn vector<S: Simd>(self, simd: S, index: usize) -> S::Full {
        let bit = self.offset + index;
        let from = inlined!(|byte: usize| simd.load_up_to(&self.bytes[byte.min(self.bytes.len())..]));
        match bit as u32 % 8 {
            0 => from(bit / 8),
            shift => from(bit / 8) >> shift | from(bit / 8 + 8) << (64 - shift),
        }
    }

    /// The bits of a range of up to 4,096. The rest of the block means nothing.
    #[inline(always)]
    pub(crate) fn block<S: Simd>(self, simd: S, bits: std::ops::Range<usize>) -> Block {
        let vector = inlined!(|group: usize| match bits.start + 512 * group {
            index if index < bits.end => self.vector(simd, index),
            _ => simd.splat(0),
        });
        Block::from_vectors(simd, vector)
    }

    /// A bit for each of 64 positions. Those past the last byte read as zero.
    #[inline(always)]
    pub(crate) fn gather<S: Simd>(self, simd: S, positions: &Block) -> u64 {
        let bit = inlined!(|group| positions.get(simd, group) + simd.splat(self.offset as u64));
        let words = Block::from_vectors(simd, inlined!(|group| bit(group) >> 3)).gather(simd, self.bytes);
        let picked = inlined!(|group| words.get(simd, group) & (bit(group) & simd.splat(7)).one_hot());
        Block::mask(simd, inlined!(|group| picked(group).greater::<8>(simd.splat(0))))
    }
}

impl<'a> From<&'a arrow_buffer::BooleanBuffer> for Bits<'a> {
    fn from(buffer: &'a arrow_buffer::BooleanBuffer) -> Self {
        Self::new(buffer.values(), buffer.offset())
    }
}

#[inline]
fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut padded = [0; N];
    padded[..bytes.len()].copy_from_slice(bytes);
    padded
}

/// The eight bytes from `start` on, or as many as there are, followed by zeros.
#[inline(always)]
pub(crate) fn word_at(bytes: &[u8], start: usize) -> u64 {
    #[cold]
    fn last(rest: &[u8]) -> [u8; 8] {
        padded(rest)
    }
    let whole = start.checked_add(8).and_then(|end| bytes.get(start..end)?.try_into().ok());
    u64::from_le_bytes(whole.unwrap_or_else(|| last(&bytes[start..])))
}

/// A word whose lowest `count` bits are set, or all of them.
#[inline]
pub(crate) fn low_bits(count: usize) -> u64 {
    if count < 64 { (1 << count) - 1 } else { u64::MAX }
}

/// Replaces each 64 bits of a bitmap with `update(index of the first, bits)`.
#[inline(always)]
pub(crate) fn update_words(bitmap: &mut [u8], mut update: impl FnMut(usize, u64) -> u64) {
    let (whole, rest) = bitmap.as_chunks_mut();
    for (number, word) in whole.iter_mut().enumerate() {
        *word = update(number * 64, u64::from_le_bytes(*word)).to_le_bytes();
    }
    if !rest.is_empty() {
        let word = update(whole.len() * 64, u64::from_le_bytes(padded(rest)));
        rest.copy_from_slice(&word.to_le_bytes()[..rest.len()]);
    }
}

/// Clears the bits of the last byte that lie past the first `len`.
#[inline]
pub(crate) fn clear_padding(bitmap: &mut [u8], len: usize) {
    if !len.is_multiple_of(8) {
        bitmap[len / 8] &= low_bits(len % 8) as u8;
    }
}

/// Sets the first `len` bits, or as many as there is room for.
pub(crate) fn set_all(bitmap: &mut [u8], len: usize) {
    let len = len.min(bitmap.len().saturating_mul(8));
    bitmap[..len.div_ceil(8)].fill(u8::MAX);
    clear_padding(bitmap, len);
}

/// The positions of a word's set bits, lowest first.
#[inline]
pub(crate) fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        position
    })
}

/// Writes `first + position` for each set bit to the front of `selection`, and returns how many there are.
///
/// `selection` has an entry for every bit that may be set. Entries past the count are overwritten with noise: each
/// byte writes eight, so that no branch depends on the bits.
#[inline(always)]
pub(crate) fn select(bitmap: &[u8], first: u32, selection: &mut [u32]) -> usize {
    static POSITIONS: [[u8; 8]; 256] = {
        let mut table = [[0; 8]; 256];
        let mut byte = 0;
        while byte < 256 {
            let (mut rest, mut count) = (byte as u8, 0);
            while rest != 0 {
                table[byte][count] = rest.trailing_zeros() as u8;
                (rest, count) = (rest & (rest - 1), count + 1);
            }
            byte += 1;
        }
        table
    };
    let mut count = 0;
    for (number, &byte) in bitmap.iter().enumerate() {
        let base = first + 8 * number as u32;
        let positions = POSITIONS[usize::from(byte)].map(|position| base + u32::from(position));
        let found = byte.count_ones() as usize;
        match selection[count..].first_chunk_mut() {
            Some(room) => *room = positions,
            None => selection[count..][..found].copy_from_slice(&positions[..found]),
        }
        count += found;
    }
    count
}

/// [`select`] as a kernel: it counts bits and widens bytes, which the baseline processor does slowly.
pub(crate) struct Select<'a> {
    pub bitmap: &'a [u8],
    pub first: u32,
    pub selection: &'a mut [u32],
}

impl Kernel for Select<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> usize {
        select(self.bitmap, self.first, self.selection)
    }
}

/// Selects the first `len` positions, or as many as there is room for.
pub(crate) fn select_all(selection: &mut [u32], len: usize) {
    selection.iter_mut().take(len).zip(0..=u32::MAX).for_each(|(entry, position)| *entry = position);
}

/// Clears each set bit whose position fails a test.
pub(crate) fn retain<E>(bitmap: &mut [u8], mut keep: impl FnMut(usize) -> Result<bool, E>) -> Result<(), E> {
    for (number, word) in bitmap.chunks_mut(8).enumerate() {
        for bit in ones(word_at(word, 0)) {
            word[bit / 8] &= !(u8::from(!keep(64 * number + bit)?) << (bit % 8));
        }
    }
    Ok(())
}
