//! Numbers of every kind as *ranks*: signed integers of the same width, in the same order.

use std::cmp::Ordering;

use arrow_buffer::i256;

use super::Integers;
use crate::bits::low_bits;
use crate::keys::Encoding;
use crate::simd::{Lanes, Simd, Word, inlined};

const SIGN: u64 = 1 << 63;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Number {
    width: u8,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Signed,
    Unsigned,
    Float,
}

/// How floats are ranked. Either way NaN is greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Floats {
    /// The zeros are equal, and so are all NaNs.
    ByValue,
    /// Each pattern of bits has its own rank, which can be turned back into it.
    ByBits,
}

impl Number {
    pub(super) fn of(encoding: Encoding) -> Option<Self> {
        match encoding {
            Encoding::Integer { width, signed: true } => Some(Self { width, kind: Kind::Signed }),
            Encoding::Integer { width, signed: false } => Some(Self { width, kind: Kind::Unsigned }),
            Encoding::Float { width } => Some(Self { width, kind: Kind::Float }),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn width(self) -> usize {
        self.width.into()
    }

    /// Whether it is an integer of 16 or 32 bytes, which no lane holds.
    #[inline(always)]
    pub(super) fn is_wide(self) -> bool {
        self.width > 8
    }

    #[inline(always)]
    pub(super) fn is_float(self) -> bool {
        self.kind == Kind::Float
    }

    /// What turns the number's top word into a signed one.
    #[inline(always)]
    pub(super) fn flip(self) -> u64 {
        if self.kind == Kind::Unsigned { SIGN } else { 0 }
    }

    /// How far the number moves up to lie at the top of a word.
    #[inline(always)]
    pub(super) fn shift(self) -> u32 {
        64 - 8 * u32::from(self.width.min(8))
    }

    /// Ranks numbers that lie at the top of `WIDTH`-byte lanes. `like` is any vector of the type.
    #[inline(always)]
    pub(super) fn ranker<const WIDTH: usize, V: Lanes>(self, like: V) -> Ranker<WIDTH, V> {
        let last_place = 1 << self.shift();
        let fraction_bits = match self.width {
            2 => 10,
            4 => 23,
            _ => 52,
        };
        let (magnitude, fraction) = (SIGN - last_place, low_bits(fraction_bits) << self.shift());
        let infinity = magnitude.wrapping_sub(fraction).wrapping_sub(fraction);
        Ranker {
            flip: every_lane::<WIDTH, V>(like, self.flip()),
            magnitude: every_lane::<WIDTH, V>(like, magnitude),
            fraction: every_lane::<WIDTH, V>(like, fraction),
            past_fraction: every_lane::<WIDTH, V>(like, fraction.wrapping_add(last_place)),
            infinity: every_lane::<WIDTH, V>(like, infinity),
        }
    }

    /// The rank of a row that is not wide, at the top of a word.
    #[inline(always)]
    pub(super) fn rank(self, bytes: &[u8], row: usize, floats: Floats) -> i64 {
        let top = Word(Integers { bytes, width: self.width() }.get(row) << self.shift());
        if self.is_float() {
            self.ranker::<8, _>(top).float(top, floats).0 as i64
        } else {
            (top.0 ^ self.flip()) as i64
        }
    }

    /// The number whose rank by bits is at the top of `rank`.
    pub(super) fn unrank(self, rank: i64) -> u64 {
        let (rank, ranker) = (Word(rank as u64), self.ranker::<8, _>(Word(0)));
        let top = if self.is_float() { ranker.mirror_negatives(rank + ranker.fraction) } else { ranker.integer(rank) };
        top.0 >> self.shift()
    }

    /// The ranks by bits above this one are NaNs.
    pub(super) fn last_ordinary_rank(self) -> i64 {
        if self.is_float() { self.ranker::<8, _>(Word(0)).infinity.0 as i64 } else { i64::MAX }
    }

    /// A wide row's value.
    #[inline(always)]
    pub(super) fn wide(self, bytes: &[u8], row: usize) -> i256 {
        match (self.width, self.kind) {
            (32, _) => i256::from_le_bytes(bytes.as_chunks().0[row]),
            (_, Kind::Signed) => i256::from_i128(i128::from_le_bytes(bytes.as_chunks().0[row])),
            _ => i256::from_parts(u128::from_le_bytes(bytes.as_chunks().0[row]), 0),
        }
    }

    /// Eight wide numbers, as a vector of ranks for each 64-bit limb, lowest first.
    #[inline(always)]
    pub(super) fn limbs<const LIMBS: usize, S: Simd>(self, simd: S, vectors: &[[u8; 64]; LIMBS]) -> [S::Full; LIMBS] {
        let pair = inlined!(|first: usize| simd.load(&vectors[first]).unzip(simd.load(&vectors[first + 1])));
        let mut limbs = [simd.splat(0); LIMBS];
        if LIMBS == 2 {
            limbs.copy_from_slice(&pair(0));
        } else {
            let (even, odd) = (pair(0)[0].unzip(pair(2)[0]), pair(0)[1].unzip(pair(2)[1]));
            limbs.copy_from_slice(&[even[0], odd[0], even[1], odd[1]]);
        }
        for (number, limb) in limbs.iter_mut().enumerate() {
            *limb = *limb ^ simd.splat(if number == LIMBS - 1 { self.flip() } else { SIGN });
        }
        limbs
    }

    /// As [`limbs`](Self::limbs), for one row in every lane.
    #[inline(always)]
    pub(super) fn repeated_limbs<const LIMBS: usize, S: Simd>(
        self,
        simd: S,
        bytes: &[u8],
        row: usize,
    ) -> [S::Full; LIMBS] {
        self.limbs(simd, &[self.repeated(bytes, row); LIMBS])
    }

    /// A vector's worth of copies of a row.
    #[inline(always)]
    pub(super) fn repeated(self, bytes: &[u8], row: usize) -> [u8; 64] {
        let words = if self.is_wide() {
            let limbs = bytes[row * self.width()..][..self.width()].as_chunks().0;
            std::array::from_fn(|word| u64::from_le_bytes(limbs[word & (limbs.len() - 1)]))
        } else {
            [Integers { bytes, width: self.width() }.get(row) * (u64::MAX / low_bits(8 * self.width())); 8]
        };
        zerocopy::transmute!(words)
    }

    #[inline(always)]
    pub(super) fn order(self, left: (&[u8], usize), right: (&[u8], usize), floats: Floats) -> Ordering {
        if self.is_wide() {
            self.wide(left.0, left.1).cmp(&self.wide(right.0, right.1))
        } else {
            self.rank(left.0, left.1, floats).cmp(&self.rank(right.0, right.1, floats))
        }
    }

    /// As [`order`](Self::order), for a kind that is known when compiling.
    #[inline(always)]
    pub(super) fn order_of<const WIDTH: usize, const FLOAT: bool>(
        self,
        a: &[u8; WIDTH],
        b: &[u8; WIDTH],
        floats: Floats,
    ) -> Ordering {
        let integer = if self.kind == Kind::Unsigned { Kind::Unsigned } else { Kind::Signed };
        Self { width: WIDTH as u8, kind: if FLOAT { Kind::Float } else { integer } }.order((a, 0), (b, 0), floats)
    }
}

/// A bit for each of eight wide numbers that is greater than its partner.
#[inline(always)]
pub(super) fn limbs_greater<const LIMBS: usize, V: Lanes>(a: &[V; LIMBS], b: &[V; LIMBS]) -> u64 {
    let mut greater = 0;
    for (a, b) in a.iter().zip(b) {
        greater = a.greater::<8>(*b) | greater & a.equal::<8>(*b);
    }
    greater
}

/// The top `WIDTH` bytes of a word, in every lane.
#[inline(always)]
pub(super) fn every_lane<const WIDTH: usize, V: Lanes>(like: V, top: u64) -> V {
    like.constant((top >> (64 - 8 * WIDTH)) * (u64::MAX / low_bits(8 * WIDTH)))
}

/// The constants that rank one kind of number.
///
/// Floats are ranked with integer instructions, which serve all three widths.
/// Once the negative ones are mirrored, subtracting the count of negative NaNs wraps those round to the top.
#[derive(Clone, Copy)]
pub(super) struct Ranker<const WIDTH: usize, V> {
    flip: V,
    magnitude: V,
    fraction: V,
    past_fraction: V,
    /// The rank by bits of infinity, which is the rank by value of NaN.
    pub infinity: V,
}

impl<const WIDTH: usize, V: Lanes> Ranker<WIDTH, V> {
    #[inline(always)]
    pub fn integer(&self, numbers: V) -> V {
        numbers ^ self.flip
    }

    #[inline(always)]
    pub fn float(&self, numbers: V, floats: Floats) -> V {
        if floats == Floats::ByBits {
            return self.mirror_negatives(numbers).minus::<WIDTH>(self.fraction);
        }
        let signs = numbers.signs::<WIDTH>();
        let signed = ((numbers & self.magnitude) ^ signs).minus::<WIDTH>(signs);
        signed.minus::<WIDTH>(self.past_fraction).least::<WIDTH>(self.infinity)
    }

    #[inline(always)]
    fn mirror_negatives(&self, numbers: V) -> V {
        numbers ^ (numbers.signs::<WIDTH>() & self.magnitude)
    }
}

/// Calls a function whose constant parameters are the width of a number that is not wide, and whether it is a float.
macro_rules! for_number {
    ($number:expr, $($function:ident).+::<_, _ $(, $more:tt)*>($($argument:expr),*)) => {
        match ($number.width(), $number.is_float()) {
            (1, _) => $crate::simd::inlined!(|| $($function).+::<1, false $(, $more)*>($($argument),*))(),
            (2, false) => $crate::simd::inlined!(|| $($function).+::<2, false $(, $more)*>($($argument),*))(),
            (4, false) => $crate::simd::inlined!(|| $($function).+::<4, false $(, $more)*>($($argument),*))(),
            (_, false) => $crate::simd::inlined!(|| $($function).+::<8, false $(, $more)*>($($argument),*))(),
            (2, true) => $crate::simd::inlined!(|| $($function).+::<2, true $(, $more)*>($($argument),*))(),
            (4, true) => $crate::simd::inlined!(|| $($function).+::<4, true $(, $more)*>($($argument),*))(),
            (_, true) => $crate::simd::inlined!(|| $($function).+::<8, true $(, $more)*>($($argument),*))(),
        }
    };
}

pub(super) use for_number;
