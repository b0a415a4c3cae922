//! A word for each of 64 rows, so that one more word can hold a bit for each.

use zerocopy::{FromBytes, Immutable, IntoBytes, transmute_mut, transmute_ref};

use super::{AHEAD, CACHED_BYTES, Group, LANES, Lanes, Simd, Vector, inlined, prefetch};
use crate::bits::word_at;

const GROUPS: usize = Block::ROWS / LANES;

#[derive(Clone, Copy, FromBytes, Immutable, IntoBytes)]
#[repr(C, align(64))]
pub(crate) struct Block(pub [u64; Block::ROWS]);

impl Block {
    pub const ROWS: usize = 64;
    pub const ZERO: Self = Self([0; Self::ROWS]);

    /// Vector `group` of the eight.
    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, group: usize) -> S::Full {
        let groups: &[Group; GROUPS] = transmute_ref!(&self.0);
        simd.load_group(&groups[group])
    }

    #[inline(always)]
    pub fn from_vectors<S: Simd>(simd: S, mut vector: impl FnMut(usize) -> S::Full) -> Self {
        let mut block = Self::ZERO;
        let groups: &mut [Group; GROUPS] = transmute_mut!(&mut block.0);
        for (number, group) in groups.iter_mut().enumerate() {
            *group = simd.to_group(vector(number));
        }
        block
    }

    #[inline(always)]
    pub fn from_words(mut word: impl FnMut(usize) -> u64) -> Self {
        let mut block = Self::ZERO;
        for (lane, slot) in block.0.iter_mut().enumerate() {
            *slot = word(lane);
        }
        block
    }

    /// Joins the masks of the eight vectors.
    #[inline(always)]
    pub fn mask<S: Simd>(simd: S, of_group: impl Fn(usize) -> u64) -> u64 {
        simd.join_masks::<GROUPS>(of_group)
    }

    /// A bit for each word that is greater than `other`'s, as signed integers.
    #[inline(always)]
    pub fn greater<S: Simd>(&self, simd: S, other: &Self) -> u64 {
        Self::mask(simd, inlined!(|group| self.get(simd, group).greater::<8>(other.get(simd, group))))
    }

    #[inline(always)]
    pub fn above<S: Simd>(&self, simd: S, limit: i64) -> u64 {
        Self::mask(simd, inlined!(|group| self.get(simd, group).greater::<8>(simd.splat(limit as u64))))
    }

    #[inline(always)]
    pub fn below<S: Simd>(&self, simd: S, limit: i64) -> u64 {
        Self::mask(simd, inlined!(|group| simd.splat(limit as u64).greater::<8>(self.get(simd, group))))
    }

    #[inline(always)]
    pub fn equal_to<S: Simd>(&self, simd: S, word: i64) -> u64 {
        Self::mask(simd, inlined!(|group| self.get(simd, group).equal::<8>(simd.splat(word as u64))))
    }

    /// A bit for each word that is `limit` or more, as unsigned integers.
    #[inline(always)]
    pub fn outside<S: Simd>(&self, simd: S, limit: u64) -> u64 {
        let (sign, limit) = (simd.splat(1 << 63), simd.splat(limit ^ 1 << 63));
        !Self::mask(simd, inlined!(|group| limit.greater::<8>(self.get(simd, group) ^ sign)))
    }

    /// Sets the words that `mask` names.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, simd: S, mask: u64, word: i64) {
        let word = simd.splat(word as u64);
        *self =
            Self::from_vectors(simd, inlined!(|group| self.get(simd, group).blend::<8>(mask >> (group * LANES), word)));
    }

    /// The eight bytes at each of these offsets. Those past the end of `bytes` read as zero.
    ///
    /// Plain loads are used, because hardware gathers are slower on most processors.
    #[inline(always)]
    pub fn gather<S: Simd>(&self, simd: S, bytes: &[u8]) -> Self {
        #[cold]
        #[inline(never)]
        fn near_the_end(offsets: &Block, bytes: &[u8], words: &mut Block) {
            let last_start = bytes.len().saturating_sub(8);
            let last = word_at(bytes, last_start);
            for (word, &offset) in words.0.iter_mut().zip(&offsets.0) {
                *word = match offset.checked_sub(last_start as u64) {
                    Some(past) => last.unbounded_shr(8 * past.min(8) as u32),
                    None => word_at(bytes, offset as usize),
                };
            }
        }
        // An offset is in range if neither it nor its distance from the last one is negative.
        let (last, mut signs) = (simd.splat((bytes.len() as u64).wrapping_sub(8)), simd.splat(0));
        for group in 0..GROUPS {
            signs = signs | self.get(simd, group) | (last - self.get(simd, group));
        }
        let mut words = Self::ZERO;
        if bytes.len() < 8 || !(signs >> 63).is_zero() {
            near_the_end(self, bytes, &mut words);
            return words;
        }
        if bytes.len() > CACHED_BYTES {
            // Offsets usually ascend.
            self.0.iter().for_each(|&offset| prefetch(bytes.as_ptr().wrapping_add(offset as usize + 2 * AHEAD)));
        }
        for (word, offset) in words.0.iter_mut().zip(&self.0) {
            // SAFETY: each offset is at most `bytes.len() - 8`. Reading it as volatile keeps the loop scalar.
            *word =
                unsafe { bytes.as_ptr().add(std::ptr::read_volatile(offset) as usize).cast::<u64>().read_unaligned() };
        }
        words
    }
}
