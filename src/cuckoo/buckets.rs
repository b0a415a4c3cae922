//! One sub-filter's buckets. Zero marks an empty slot.
//!
//! A bucket is read as 64-bit words, whose slots are all compared at once. The default bucket is one word.

use std::hint::select_unpredictable;
use std::ops::{Deref, DerefMut};

use super::geometry::{Geometry, Spot};
use crate::bits::{low_bits, word_at};
use crate::simd::{Vector, Word, prefetch};

/// A sub-filter's bytes, borrowed for reading or for writing.
#[derive(Clone, Copy)]
pub(super) struct Buckets<B> {
    pub geometry: Geometry,
    pub bytes: B,
}

impl Geometry {
    #[inline(always)]
    pub fn words_a_bucket(self) -> usize {
        self.bucket_bytes().div_ceil(8)
    }

    /// The lowest bit of each slot of a word.
    #[inline(always)]
    fn slot_ones(self) -> u64 {
        match self.fingerprint_bytes {
            1 => 0x0101_0101_0101_0101,
            2 => 0x0001_0001_0001_0001,
            _ => 0x0000_0001_0000_0001,
        }
    }

    /// Each value, in every slot of a word.
    #[inline(always)]
    pub fn repeated<V: Vector>(self, values: V) -> V {
        match self.fingerprint_bytes {
            4 => values | (values << 32),
            _ => {
                let half = values.widening_mul32(values.constant(self.slot_ones()));
                half | (half << 32)
            }
        }
    }

    /// The top bit of each slot that equals `repeated`'s, among those of a bucket's word number `word`.
    #[inline(always)]
    pub fn equal_slots<V: Vector>(self, words: V, repeated: V, word: usize) -> V {
        let tops = self.slot_ones() << (8 * self.fingerprint_bytes - 1);
        let (differences, rest) = (words ^ repeated, words.constant(!tops));
        let in_bucket = words.constant(tops & low_bits(8 * (self.bucket_bytes() - 8 * word)));
        in_bucket.without(((differences & rest) + rest) | differences)
    }
}

impl<B: Deref<Target = [u8]>> Buckets<B> {
    #[inline(always)]
    fn start(&self, bucket: u64) -> usize {
        bucket as usize * self.geometry.bucket_bytes()
    }

    #[inline(always)]
    pub fn word(&self, bucket: u64, word: usize) -> u64 {
        match self.geometry.bucket_bytes() {
            8 => u64::from_le_bytes(self.bytes.as_chunks().0[bucket as usize]),
            _ => word_at(&self.bytes, self.start(bucket) + 8 * word),
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, bucket: u64) {
        prefetch(self.bytes.as_ptr().wrapping_add(self.start(bucket)));
    }

    #[inline(always)]
    fn equal_slots(&self, bucket: u64, word: usize, value: u64) -> u64 {
        self.geometry.equal_slots(Word(self.word(bucket, word)), self.geometry.repeated(Word(value)), word).0
    }

    /// How many of a bucket's slots hold `value`.
    #[inline(always)]
    pub fn count(&self, bucket: u64, value: u64) -> u32 {
        let mut count = 0;
        for word in 0..self.geometry.words_a_bucket() {
            count += self.equal_slots(bucket, word, value).count_ones();
        }
        count
    }

    #[inline(always)]
    pub fn has(&self, bucket: u64, value: u64) -> bool {
        let mut equal = 0;
        for word in 0..self.geometry.words_a_bucket() {
            equal |= self.equal_slots(bucket, word, value);
        }
        equal != 0
    }

    /// The first of a bucket's slots that holds `value`.
    #[inline(always)]
    pub fn find(&self, bucket: u64, value: u64) -> Option<usize> {
        for word in 0..self.geometry.words_a_bucket() {
            let equal = self.equal_slots(bucket, word, value);
            if equal != 0 {
                return Some((8 * word + equal.trailing_zeros() as usize / 8) / self.geometry.fingerprint_bytes);
            }
        }
        None
    }

    #[inline(always)]
    pub fn get(&self, bucket: u64, slot: usize) -> u64 {
        let width = self.geometry.fingerprint_bytes;
        self.word(bucket, slot * width / 8) >> (slot * width % 8 * 8) & low_bits(8 * width)
    }

    #[inline(always)]
    pub fn contains(&self, Spot { fingerprint, buckets: [first, second] }: Spot) -> bool {
        self.has(first, fingerprint) | self.has(second, fingerprint)
    }

    /// How many copies of a fingerprint its buckets hold, which may be one and the same.
    #[inline(always)]
    pub fn copies(&self, Spot { fingerprint, buckets: [first, second] }: Spot) -> u32 {
        self.count(first, fingerprint) + self.count(second, fingerprint) * u32::from(first != second)
    }

    /// The first slot of a full bucket whose fingerprint has room in its other bucket.
    #[inline(always)]
    pub fn movable_slot(&self, bucket: u64) -> Option<usize> {
        // Four at a time and without a branch, so that their loads overlap.
        let mut first = 0;
        while first < self.geometry.bucket_size {
            let mut movable = 0_u32;
            for slot in first..self.geometry.bucket_size.min(first + 4) {
                movable |=
                    u32::from(self.has(self.geometry.other(bucket, self.get(bucket, slot)), 0)) << (slot - first);
            }
            if movable != 0 {
                return Some(first + movable.trailing_zeros() as usize);
            }
            first += 4;
        }
        None
    }
}

impl<B: DerefMut<Target = [u8]>> Buckets<B> {
    #[inline(always)]
    pub fn set(&mut self, bucket: u64, slot: usize, value: u64) {
        let start = self.start(bucket) + slot * self.geometry.fingerprint_bytes;
        match self.geometry.fingerprint_bytes {
            1 => self.bytes[start] = value as u8,
            2 => self.bytes[start..start + 2].copy_from_slice(&(value as u16).to_le_bytes()),
            _ => self.bytes[start..start + 4].copy_from_slice(&(value as u32).to_le_bytes()),
        }
    }

    /// Puts `new` in the first slot that holds `old`, in the first bucket or else the second. Tells whether there was
    /// one.
    #[inline(always)]
    pub fn replace(&mut self, [first, second]: [u64; 2], old: u64, new: u64) -> bool {
        if self.geometry.bucket_bytes() == 8 {
            let equal = [self.equal_slots(first, 0, old), self.equal_slots(second, 0, old)];
            return self.flip_first([first, second], equal, equal[0] == 0, old ^ new);
        }
        let bucket = select_unpredictable(self.has(first, old), first, second);
        self.find(bucket, old).map(|slot| self.set(bucket, slot, new)).is_some()
    }

    /// Puts a fingerprint in the first empty slot of the emptier of its buckets. Tells whether there was one.
    #[inline(always)]
    pub fn fill_emptier(&mut self, Spot { fingerprint, buckets: [first, second] }: Spot) -> bool {
        if self.geometry.bucket_bytes() == 8 {
            // Slots fill from the front, so more set bits make a larger number. After deletes it is a fair guess.
            let empty = [self.equal_slots(first, 0, 0), self.equal_slots(second, 0, 0)];
            return self.flip_first([first, second], empty, empty[1] > empty[0], fingerprint);
        }
        let bucket = select_unpredictable(self.count(second, 0) > self.count(first, 0), second, first);
        self.find(bucket, 0).map(|slot| self.set(bucket, slot, fingerprint)).is_some()
    }

    /// XORs `change` into the first of the `marked` slots of one of two one-word buckets, if it has any.
    ///
    /// Which bucket it is, is a coin toss, so both are stored: a store whose address waits for a load holds up the loads
    /// of the keys that follow. If the two are one bucket, `in_second` is set only when no slot is marked.
    #[inline(always)]
    fn flip_first(&mut self, [first, second]: [u64; 2], marked: [u64; 2], in_second: bool, change: u64) -> bool {
        let marked = select_unpredictable(in_second, marked[1], marked[0]);
        if marked == 0 {
            return false;
        }
        let change = change << (marked.trailing_zeros() + 1 - 8 * self.geometry.fingerprint_bytes as u32);
        let second_change = select_unpredictable(in_second, change, 0);
        let changed = [self.word(first, 0) ^ change ^ second_change, self.word(second, 0) ^ second_change];
        let words = self.bytes.as_chunks_mut().0;
        words[second as usize] = changed[1].to_le_bytes();
        words[first as usize] = changed[0].to_le_bytes();
        true
    }

    /// Makes room for a fingerprint in a full bucket, by moving one resident after another to its other bucket.
    /// `shortcut` may name a resident that has room there, and otherwise `slot_of(round)` names who moves. If
    /// `max_kicks` rounds do not do it, everything is put back.
    #[inline(always)]
    pub fn evict(
        &mut self,
        (mut bucket, mut held): (u64, u64),
        max_kicks: u32,
        mut shortcut: impl FnMut(&Self, u64) -> Option<usize>,
        slot_of: impl Fn(u32) -> usize,
    ) -> bool {
        for round in 0..max_kicks {
            let slot = shortcut(self, bucket).unwrap_or_else(|| slot_of(round));
            held = self.exchange(bucket, slot, held);
            bucket = self.geometry.other(bucket, held);
            if let Some(slot) = self.find(bucket, 0) {
                self.set(bucket, slot, held);
                return true;
            }
        }
        for round in (0..max_kicks).rev() {
            bucket = self.geometry.other(bucket, held);
            held = self.exchange(bucket, slot_of(round), held);
        }
        false
    }

    #[inline(always)]
    fn exchange(&mut self, bucket: u64, slot: usize, held: u64) -> u64 {
        let resident = self.get(bucket, slot);
        self.set(bucket, slot, held);
        resident
    }
}
