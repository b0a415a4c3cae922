//! One list against another.

use super::{Compare, Nulls, Outcome, Part, Prepared, Rules, settle};
use crate::keys::Values;
use crate::order::{Integers, Layout, NestedNulls, Node, Spans};
use crate::simd::{inlined, prefetch_ahead_of};

/// Lists whose items are the rows being compared. That comparison is inlined into their loop.
pub(super) struct Lists<'a> {
    rules: Rules,
    nulls: Nulls<'a>,
    /// With how many items there are.
    spans: [(Spans<'a>, usize); 2],
    stored: Stored<'a>,
}

impl<'a> Lists<'a> {
    pub fn new(rules: Rules, nulls: Nulls<'a>, [(left, a), (right, b)]: [(Spans<'a>, &Node<'a>); 2]) -> Self {
        let stored = match (&a.layout, &b.layout) {
            (&Layout::Numbers(number, a), &Layout::Numbers(_, b)) => Stored::Numbers(number.width().ilog2(), [a, b]),
            (
                &Layout::Strings(Values::Offsets32 { offsets: a_offsets, bytes: a }),
                &Layout::Strings(Values::Offsets32 { offsets: b_offsets, bytes: b }),
            ) => Stored::Strings([a_offsets, b_offsets], [a, b]),
            _ => Stored::Otherwise,
        };
        Self { rules, nulls, spans: [(left, a.len), (right, b.len)], stored }
    }
}

impl<'a> Part<'a> for Lists<'a> {
    fn of(self, item_nulls: Nulls<'a>, items: impl Compare + 'a) -> Prepared<'a> {
        let Self { rules, nulls, spans: [(left, left_len), (right, right_len)], stored } = self;
        let compare = inlined!(move |i, j| {
            let (a, b) = match (left, right) {
                // Knowing the width halves the work.
                (Spans::Offsets(Integers { bytes: a, width: 4 }), Spans::Offsets(Integers { bytes: b, width: 4 })) => {
                    let narrow = |bytes| Spans::Offsets(Integers { bytes, width: 4 });
                    (narrow(a).get(i, left_len)?, narrow(b).get(j, right_len)?)
                }
                _ => (left.get(i, left_len)?, right.get(j, right_len)?),
            };
            let (by_length, mut so_far) = (Outcome::from(a.len().cmp(&b.len())), Outcome::Equal);
            let mut left_to_see =
                if rules.only_equality && by_length != Outcome::Equal { 0 } else { a.len().min(b.len()) };
            let (mut i, mut j) = (a.start, b.start);
            while left_to_see > 0 {
                let (count, [left, right]) = (left_to_see.min(32), &item_nulls.validity);
                let (left, right) =
                    (left.map_or(u32::MAX, |bits| bits.half_word(i)), right.map_or(u32::MAX, |bits| bits.half_word(j)));
                let alike = if rules.nulls == NestedNulls::Indeterminate { left & right } else { !(left ^ right) };
                let skipped =
                    if count > 4 { stored.identical(i, j, count).min(alike.trailing_ones() as usize) } else { 0 };
                for item in skipped..count {
                    let outcome = if (left & right) >> item & 1 != 0 {
                        items(i + item, j + item)?
                    } else {
                        item_nulls.outcome(left >> item & 1 != 0, right >> item & 1 != 0)
                    };
                    settle!(rules, so_far, outcome);
                }
                (i, j, left_to_see) = (i + count, j + count, left_to_see - count);
            }
            Ok(if so_far == Outcome::Equal { by_length } else { so_far })
        });
        Box::new(nulls.around(compare))
    }
}

/// Two arrays of items whose bytes lie end to end, so that a long shared start can be passed over in one go.
#[derive(Clone, Copy)]
enum Stored<'a> {
    /// With the logarithm of their width.
    Numbers(u32, [&'a [u8]; 2]),
    Strings([&'a [[u8; 4]]; 2], [&'a [u8]; 2]),
    Otherwise,
}

impl Stored<'_> {
    /// How many of `count` items, from `i` and from `j` on, are certain to have the same bytes.
    #[inline(never)]
    fn identical(&self, i: usize, j: usize, count: usize) -> usize {
        match *self {
            Self::Numbers(shift, [a, b]) => shared_words(&a[i << shift..][..count << shift], &b[j << shift..]) >> shift,
            Self::Strings([a_offsets, b_offsets], [a, b]) => {
                let offset = |offset: &[u8; 4]| u32::from_le_bytes(*offset) as usize;
                let (a_offsets, b_offsets) = (&a_offsets[i..=i + count], &b_offsets[j..=j + count]);
                let (a_start, b_start) = (offset(&a_offsets[0]), offset(&b_offsets[0]));
                let bytes = a.get(a_start..offset(&a_offsets[count])).zip(b.get(b_start..));
                let (shared, mut last_end) = (bytes.map_or(0, |(a, b)| shared_words(a, b)), 0);
                let ends_alike = |(a, b): &(_, _)| {
                    let end = offset(a).wrapping_sub(a_start);
                    (std::mem::replace(&mut last_end, end)..=shared).contains(&end)
                        && offset(b).wrapping_sub(b_start) == end
                };
                bytes.map_or(0, |_| {
                    a_offsets[1..].iter().zip(&b_offsets[1..]).map(|(a, b)| (*a, *b)).take_while(ends_alike).count()
                })
            }
            Self::Otherwise => 0,
        }
    }
}

/// How many bytes are the same at the start of both, as far as whole runs of 16 show.
#[inline(always)]
fn shared_words(a: &[u8], b: &[u8]) -> usize {
    let mut same = 0;
    for (a, b) in a.as_chunks::<16>().0.iter().zip(b.as_chunks().0) {
        prefetch_ahead_of(a);
        if a != b {
            return same + (u128::from_le_bytes(*a) ^ u128::from_le_bytes(*b)).trailing_zeros() as usize / 8;
        }
        same += 16;
    }
    same
}
