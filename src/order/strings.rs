//! Comparing strings inside a kernel.

use std::cmp::Ordering;

use crate::simd::{AHEAD, Lanes, Simd, inlined, prefetch};

/// How many bytes two strings share at their start.
#[inline(always)]
pub(super) fn shared_len<S: Simd>(simd: S, a: &[u8], b: &[u8]) -> usize {
    let len = a.len().min(b.len());
    let ((a_vectors, a_rest), (b_vectors, b_rest)) = (a[..len].as_chunks(), b[..len].as_chunks());
    for (number, (a, b)) in a_vectors.iter().zip(b_vectors).enumerate() {
        let same = simd.load(a).equal::<1>(simd.load(b));
        if same != u64::MAX {
            return 64 * number + same.trailing_ones() as usize;
        }
    }
    let same = simd.load_partial(a_rest).equal::<1>(simd.load_partial(b_rest));
    len.min(len - a_rest.len() + same.trailing_ones() as usize)
}

/// Where a partial load is one instruction, this takes half the time of a call to `memcmp`.
#[inline(always)]
pub(super) fn order<S: Simd>(simd: S, a: &[u8], b: &[u8]) -> Ordering {
    if !S::LOADS_PARTIALLY {
        return a.cmp(b);
    }
    let len = a.len().min(b.len());
    let start = inlined!(|string: &[u8]| simd.load_partial(&string[..len.min(63)]));
    match start(a).equal::<1>(start(b)).trailing_ones() as usize {
        same if same < len.min(63) => a[same].cmp(&b[same]),
        _ if len <= 63 => a.len().cmp(&b.len()),
        _ => a[63..].cmp(&b[63..]),
    }
}

#[inline(always)]
pub(super) fn are_equal<S: Simd>(simd: S, a: &[u8], b: &[u8]) -> bool {
    if !S::LOADS_PARTIALLY || a.len() != b.len() || a.len() >= 64 {
        return a == b;
    }
    simd.load_partial(a).equal::<1>(simd.load_partial(b)) == u64::MAX
}

/// A string's first eight bytes, followed by zeros if it is shorter.
#[inline(always)]
pub(super) fn first_word<S: Simd>(simd: S, string: &[u8]) -> u64 {
    if S::LOADS_PARTIALLY {
        return simd.to_group(simd.load_partial(&string[..string.len().min(8)]))[0];
    }
    match (string.first_chunk(), string.first_chunk(), string.last_chunk(), string) {
        (Some(word), ..) => u64::from_le_bytes(*word),
        (_, Some(low), Some(high), _) => {
            u64::from(u32::from_le_bytes(*low)) | u64::from(u32::from_le_bytes(*high)) << (8 * (string.len() - 4))
        }
        (.., []) => 0,
        _ => {
            [0, string.len() / 2, string.len() - 1].iter().fold(0, |word, &at| word | u64::from(string[at]) << (8 * at))
        }
    }
}

/// Starts fetching a string that probably comes some rows after this one.
#[inline(always)]
pub(super) fn prefetch_later(string: &[u8]) {
    prefetch(string.as_ptr().wrapping_add(AHEAD));
}
