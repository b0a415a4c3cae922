//! Hashes a batch of strings.
//!
//! The scalar hash functions branch on the length, and on mixed lengths they spend most of their time recovering from
//! wrong guesses. AVX-512 does without the branches. The other back ends take strings of like length together.

#[cfg(target_arch = "x86_64")]
mod avx512;

use std::marker::PhantomData;

use super::Hashing;
use crate::simd::{Batch, Kernel, Simd, prefetch};

/// Above this mean length, reading strings in order saves more than guessing their branches right.
const LONG: u64 = 128;

#[inline(always)]
pub(super) fn hash_strings<'a, S: Simd>(
    simd: S,
    hashing: Hashing,
    strings: impl Iterator<Item = &'a [u8]>,
    hashes: &mut Batch,
) {
    let mut spans = Spans { starts: Batch::new(), lens: Batch::new(), strings: PhantomData };
    let pairs = strings.map(|string| (string.as_ptr().expose_provenance() as u64, string.len() as u64));
    spans.starts.fill_both(&mut spans.lens, pairs);
    // A kernel of its own, so that every layout of strings shares one copy.
    simd.run(HashSpans { hashing, spans: &spans, hashes });
}

/// Each start and length, the padding's too, is that of a string borrowed for `'a`.
struct Spans<'a> {
    starts: Batch,
    lens: Batch,
    strings: PhantomData<&'a [u8]>,
}

impl<'a> Spans<'a> {
    #[inline(always)]
    fn get(&self, row: usize) -> &'a [u8] {
        let start = std::ptr::with_exposed_provenance(self.starts.words()[row] as usize);
        // SAFETY: the type's invariant.
        unsafe { std::slice::from_raw_parts(start, self.lens.words()[row] as usize) }
    }

    #[inline(always)]
    fn length_range(&self) -> (u64, u64) {
        self.lens.words().iter().fold((u64::MAX, 0), |(shortest, longest), &len| (shortest.min(len), longest.max(len)))
    }

    /// Hashes the strings class by class, where strings of one class, below 64, take the same branches.
    #[inline(always)]
    fn hash_by_class(&self, hashing: Hashing, class_of: impl Fn(u64) -> u64, hashes: &mut [u64]) {
        const END: u64 = u64::MAX;
        // The processor's own prefetcher cannot follow that order.
        self.starts.words().iter().for_each(|&start| prefetch(std::ptr::without_provenance(start as usize)));
        // Each class is a list that is threaded through `hashes`.
        let mut firsts = [END; 64];
        for (row, (link, &len)) in hashes.iter_mut().zip(self.lens.words()).enumerate().rev() {
            *link = std::mem::replace(&mut firsts[class_of(len) as usize % 64], row as u64);
        }
        for mut row in firsts {
            while row != END {
                row = std::mem::replace(&mut hashes[row as usize], hashing.of_bytes(self.get(row as usize)));
            }
        }
    }
}

struct HashSpans<'a> {
    hashing: Hashing,
    spans: &'a Spans<'a>,
    hashes: &'a mut Batch,
}

impl Kernel for HashSpans<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { hashing, spans, hashes } = self;
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = simd.avx512().filter(|_| hashing != Hashing::Redis) {
            return avx512::hash(avx512, hashing, spans, hashes);
        }
        let (count, (shortest, longest)) = (spans.lens.len(), spans.length_range());
        let are_long = longest > LONG && spans.lens.words().iter().sum::<u64>() > LONG * count as u64;
        if shortest == longest || count < 48 || are_long {
            return hashes.fill((0..count).map(|row| hashing.of_bytes(spans.get(row))));
        }
        hashes.fill_vectors(
            simd,
            count,
            #[inline(always)]
            |_| simd.splat(0),
        );
        match hashing {
            // XXH3 changes course at powers of two, and the others at every length.
            Hashing::Native => {
                spans.hash_by_class(
                    Hashing::Native,
                    |len| len.wrapping_sub(1).leading_zeros().into(),
                    hashes.words_mut(),
                );
            }
            Hashing::Parquet => spans.hash_by_class(Hashing::Parquet, |len| len, hashes.words_mut()),
            Hashing::Redis => spans.hash_by_class(Hashing::Redis, |len| len, hashes.words_mut()),
        }
    }
}
