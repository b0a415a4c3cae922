//! XXH3 and XXH64 of eight strings at a time, bit for bit.
//!
//! Every lane takes every step, and masks keep the steps that apply. That pays only with masked loads and a 64-bit
//! multiply.

use std::ops::RangeInclusive;

use super::Spans;
use crate::bits;
use crate::keys::Hashing;
use crate::keys::hash::xxh64::{self, PRIME_1, PRIME_2, PRIME_4, PRIME_5};
use crate::simd::{Avx512, Batch, Group, LANES, Lanes, Simd, Vector, Zmm, inlined, prefetch, prefetch_ahead_of};

/// XXH3 of other lengths is left to the scalar function, whose loops outweigh its branches on long strings.
const XXH3_LENGTHS: RangeInclusive<u64> = 4..=64;

/// The first words of XXH3's default secret.
const SECRET: [u64; 8] = [
    0xbe4b_a423_396c_feb8,
    0x1cad_21f7_2c81_017c,
    0xdb97_9083_e96d_d4de,
    0x1f67_b3b7_a4a4_4072,
    0x78e5_c0cc_4ee6_79cb,
    0x2172_ffcc_7dd0_5a82,
    0x8e24_43f7_7446_08b8,
    0x4c26_3a81_e690_35e0,
];

/// `hashing` is native or Parquet's.
#[inline(always)]
pub(super) fn hash(simd: Avx512, hashing: Hashing, spans: &Spans, hashes: &mut Batch) {
    // Steps that no string of the batch needs are left out. Deciding that for each vector would mispredict.
    let (shortest, longest) = spans.length_range();
    let vectors = Vectors { simd, spans };
    if hashing == Hashing::Parquet {
        return vectors.xxh64(shortest, longest, hashes);
    }
    if shortest > *XXH3_LENGTHS.end() || longest < *XXH3_LENGTHS.start() {
        vectors.fill(hashes, |_, _| simd.splat(0));
    } else {
        vectors.fill(
            hashes,
            #[inline(always)]
            |_, strings| strings.xxh3(shortest, longest),
        );
    }
    if !(XXH3_LENGTHS.contains(&shortest) && XXH3_LENGTHS.contains(&longest)) {
        for (row, hash) in hashes.words_mut().iter_mut().enumerate() {
            let string = spans.get(row);
            if !XXH3_LENGTHS.contains(&(string.len() as u64)) {
                prefetch_ahead_of(string);
                *hash = Hashing::Native.of_bytes(string);
            }
        }
    }
}

/// A batch of strings, a vector at a time.
#[derive(Clone, Copy)]
struct Vectors<'a> {
    simd: Avx512,
    spans: &'a Spans<'a>,
}

impl Vectors<'_> {
    #[inline(always)]
    fn fill(self, words: &mut Batch, mut vector: impl FnMut(usize, Strings) -> Zmm) {
        let Self { simd, spans: Spans { starts, lens, .. } } = self;
        let (start_groups, len_groups) = (starts.groups(), lens.groups());
        words.fill_vectors(
            simd,
            lens.len(),
            #[inline(always)]
            |group| vector(group, Strings { simd, starts: &start_groups[group], lens: &len_groups[group] }),
        );
    }

    /// XXH64 is one long chain of multiplies: in three short loops, the processor works on several vectors at once.
    #[inline(always)]
    fn xxh64(self, shortest: u64, longest: u64, hashes: &mut Batch) {
        let simd = self.simd;
        let (mut states, mut leftovers) = (Batch::new(), Batch::new());
        if shortest >= 32 {
            self.fill(
                &mut states,
                #[inline(always)]
                |_, strings| strings.xxh64_stripes(),
            );
        } else {
            self.fill(
                &mut states,
                #[inline(always)]
                |_, _| simd.splat(PRIME_5),
            );
            if longest >= 32 {
                self.xxh64_some_stripes(states.words_mut());
            }
        }
        self.fill(
            &mut leftovers,
            #[inline(always)]
            |group, strings| {
                let state = &mut states.groups_mut()[group];
                let (absorbed, leftover) = strings.xxh64_words(simd.load_group(state));
                simd.store(absorbed, zerocopy::transmute_mut!(state));
                leftover
            },
        );
        self.fill(
            hashes,
            #[inline(always)]
            |group, strings| {
                strings
                    .xxh64_finish(simd.load_group(&states.groups()[group]), simd.load_group(&leftovers.groups()[group]))
            },
        );
    }

    /// A stripe is half of all the multiplies or more, so only the strings that have one are put through it.
    #[inline(always)]
    fn xxh64_some_stripes(self, states: &mut [u64]) {
        let (simd, Spans { starts, lens, .. }) = (self.simd, self.spans);
        let mut has_stripe = [0; Batch::CAPACITY / 8];
        for (byte, lens) in has_stripe.iter_mut().zip(lens.groups()) {
            *byte = simd.load_group(lens).above(31);
        }
        bits::clear_padding(&mut has_stripe, lens.len());
        let mut rows = [0; Batch::CAPACITY];
        let count = bits::select(&has_stripe[..lens.groups().len()], 0, &mut rows);
        for group in rows[..count].chunks(LANES) {
            let row = |lane: usize| *group.get(lane).unwrap_or(&group[0]) as usize;
            let pick = |all: &Batch| std::array::from_fn(|lane| all.words()[row(lane)]);
            let merged = simd.to_group(Strings { simd, starts: &pick(starts), lens: &pick(lens) }.xxh64_stripes());
            group.iter().zip(merged).for_each(|(&row, state)| states[row as usize] = state);
        }
    }
}

/// Eight borrowed strings.
#[derive(Clone, Copy)]
struct Strings<'a> {
    simd: Avx512,
    starts: &'a Group,
    lens: &'a Group,
}

/// For each length, masks of that many bytes out of 32: the first and the last. Lengths are looked up modulo 128,
/// which can only select too few bytes, and only of strings that are hashed again anyway.
static BYTE_MASKS: [(u32, u32); 128] = {
    let mut masks = [(u32::MAX, u32::MAX); 128];
    let mut len = 0;
    while len < 32 {
        masks[len] = ((1 << len) - 1, !(u32::MAX >> len));
        len += 1;
    }
    masks
};

#[inline(always)]
fn first_bytes(len: u64) -> u32 {
    BYTE_MASKS[len as usize % 128].0
}

#[inline(always)]
fn last_bytes(len: u64) -> u32 {
    BYTE_MASKS[len as usize % 128].1
}

impl Strings<'_> {
    /// Strings mostly lie in order, but masked loads do not set the hardware prefetcher going.
    #[inline(always)]
    fn prefetch_ahead(self) {
        for start in self.starts.iter().step_by(2) {
            prefetch(std::ptr::without_provenance(start.wrapping_add(2048) as usize));
        }
    }

    /// The first 32 bytes of each string, followed by zeros.
    #[inline(always)]
    fn head(self) -> [Zmm; 4] {
        // SAFETY: the mask stops at the end of the string.
        unsafe {
            self.simd.load_words(
                #[inline(always)]
                |k| (self.starts[k], first_bytes(self.lens[k])),
            )
        }
    }

    /// The last 32 bytes of each string, preceded by zeros.
    #[inline(always)]
    fn tail(self) -> [Zmm; 4] {
        let window = |k: usize| (self.starts[k] + self.lens[k]).wrapping_sub(32);
        // SAFETY: the window ends with the string, and the mask leaves out what lies before its start.
        unsafe {
            self.simd.load_words(
                #[inline(always)]
                |k| (window(k), last_bytes(self.lens[k])),
            )
        }
    }

    /// The 32 bytes of each string from `offset` on, or if it ends sooner, its last 32.
    ///
    /// # Safety
    ///
    /// Each string has 32 bytes or more.
    #[inline(always)]
    unsafe fn stripe(self, offset: u64) -> [Zmm; 4] {
        // SAFETY: the window lies within the string.
        unsafe { self.simd.load_words(inlined!(|k: usize| (self.starts[k] + offset.min(self.lens[k] - 32), u32::MAX))) }
    }

    /// What follows each string's whole stripes of 32 bytes.
    #[inline(always)]
    fn after_stripes(self) -> [Zmm; 4] {
        let rest = |k: usize| (self.starts[k] + (self.lens[k] & !31), first_bytes(self.lens[k] & 31));
        // SAFETY: `len & !31` plus `len & 31` is `len`.
        unsafe { self.simd.load_words(rest) }
    }

    /// Right for lengths from 4 to 64.
    #[inline(always)]
    fn xxh3(self, shortest: u64, longest: u64) -> Zmm {
        let len = self.simd.load_group(self.lens);
        self.prefetch_ahead();
        let (head, tail) = (self.head(), self.tail());
        let secret = |word: usize| len.constant(SECRET[word]);
        let past_16 = len.above(16);

        // From 9 to 16 bytes there is one product, of other operands: it shares the longer strings' first.
        let first = (head[0] ^ secret(3) ^ secret(4)).replace(past_16, head[0] ^ secret(0));
        let second = (tail[3] ^ secret(5) ^ secret(6)).replace(past_16, head[1] ^ secret(1));
        let mut sum = len + first.swap_bytes() + second;
        if longest > 16 {
            let mut long = len.times(PRIME_1) + folded_product(tail[2] ^ secret(2), tail[3] ^ secret(3));
            if longest > 32 {
                let inner = folded_product(head[2] ^ secret(4), head[3] ^ secret(5))
                    + folded_product(tail[0] ^ secret(6), tail[1] ^ secret(7));
                long = long.replace(len.above(32), long + inner);
            }
            sum = sum.replace(past_16, long);
        }
        let hash = (sum + folded_product(first, second)).xor_shift(37).times(0x1656_6791_9e37_79f9).xor_shift(32);
        if shortest > 8 {
            return hash;
        }

        const FACTOR: u64 = 0x9fb2_1c65_1e98_df25;
        let keyed = ((head[0] << 32) | (tail[3] >> 32)) ^ secret(1) ^ secret(2);
        let mixed = (keyed ^ keyed.rotate_left(49) ^ keyed.rotate_left(24)).times(FACTOR);
        (mixed ^ ((mixed >> 35) + len)).times(FACTOR).xor_shift(28).replace(len.above(8), hash)
    }

    /// The state after the whole stripes, of which each string has one or more.
    #[inline(always)]
    fn xxh64_stripes(self) -> Zmm {
        let (len, zero) = (self.simd.load_group(self.lens), self.simd.splat(0));
        assert_eq!(len.above(31), u8::MAX);
        // SAFETY: the lengths were just checked.
        let stripe = inlined!(|offset| unsafe { self.stripe(offset) });
        let (mut lanes, mut offset) = (stripe(0), 32);
        let seeds = [PRIME_1.wrapping_add(PRIME_2), PRIME_2, 0, PRIME_1.wrapping_neg()];
        for (lane, seed) in lanes.iter_mut().zip(seeds) {
            *lane = xxh64::round(self.simd.splat(seed), *lane);
        }
        while let unfinished @ 1.. = len.above(offset + 31) {
            // The processor cannot follow eight short streams, so the next eight strings are fetched meanwhile.
            let ahead = self.starts[LANES - 1] + self.lens[LANES - 1] + LANES as u64 * (offset - 32);
            (0..4).for_each(|line| prefetch(std::ptr::without_provenance((ahead + 64 * line) as usize)));
            for (lane, words) in lanes.iter_mut().zip(stripe(offset)) {
                *lane = lane.replace(unfinished, xxh64::round(*lane, words));
            }
            offset += 32;
        }
        let mut state = zero;
        for (lane, rotation) in lanes.into_iter().zip([1, 7, 12, 18]) {
            state = state + lane.rotate_left(rotation);
        }
        for lane in lanes {
            state = (state ^ xxh64::round(zero, lane)).times(PRIME_1) + self.simd.splat(PRIME_4);
        }
        state
    }

    /// The state after the remaining whole words, and the bytes that are left over.
    #[inline(always)]
    fn xxh64_words(self, state: Zmm) -> (Zmm, Zmm) {
        self.prefetch_ahead();
        let len = self.simd.load_group(self.lens);
        let (mut state, words, rest) = (state + len, self.after_stripes(), len & len.constant(31));
        let mut last = words[0];
        for word in 0..3 {
            let whole = rest.above(8 * word as u64 + 7);
            state = state.replace(whole, xxh64::absorb_eight(state, words[word]));
            last = last.replace(whole, words[word + 1]);
        }
        (state, last)
    }

    #[inline(always)]
    fn xxh64_finish(self, mut state: Zmm, mut last: Zmm) -> Zmm {
        let len = self.simd.load_group(self.lens);
        let has_four = len.has_any(4);
        state = state.replace(has_four, xxh64::absorb_four(state, last));
        last = last.replace(has_four, last >> 32);
        for byte in 0..3 {
            let value = (last >> (8 * byte)) & len.constant(0xff);
            let absorbed = (state ^ value.times(PRIME_5)).rotate_left(11).times(PRIME_1);
            state = state.replace((len & len.constant(3)).above(byte.into()), absorbed);
        }
        xxh64::avalanche(state)
    }
}

/// The two halves of the 128-bit product, XORed.
#[inline(always)]
fn folded_product(a: Zmm, b: Zmm) -> Zmm {
    (a * b) ^ a.mul_high(b)
}
