//! Plain integers, for any processor. A lone [`Word`] also runs a kernel's arithmetic on a single key.

use std::hint::select_unpredictable;

use super::vector::operators;
use super::{Kernel, Lanes, Pair, Simd, Vector};
use crate::bits::low_bits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Portable;

// SAFETY: every processor has integers.
unsafe impl Simd for Portable {
    type Full = Pair<Pair<Pair<Word>>>;
    type Half = Pair<Pair<Word>>;

    #[inline(never)]
    fn run<K: Kernel>(self, kernel: K) -> K::Output {
        kernel.run(self)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Word(pub u64);

impl Word {
    #[inline(always)]
    fn from_halves(low: u32, high: u32) -> Self {
        Self(u64::from(low) | u64::from(high) << 32)
    }

    #[inline(always)]
    fn low(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    fn high(self) -> u32 {
        (self.0 >> 32) as u32
    }
}

operators! {
    for Word;
    Add add(a, b: Self) => Self(a.0.wrapping_add(b.0));
    Sub sub(a, b: Self) => Self(a.0.wrapping_sub(b.0));
    Mul mul(a, b: Self) => Self(a.0.wrapping_mul(b.0));
    BitAnd bitand(a, b: Self) => Self(a.0 & b.0);
    BitOr bitor(a, b: Self) => Self(a.0 | b.0);
    BitXor bitxor(a, b: Self) => Self(a.0 ^ b.0);
    Shl shl(a, count: u32) => Self(a.0 << count);
    Shr shr(a, count: u32) => Self(a.0 >> count);
}

impl Vector for Word {
    const BYTES: usize = 8;

    #[inline(always)]
    unsafe fn splat(word: u64) -> Self {
        Self(word)
    }

    #[inline(always)]
    unsafe fn splat32(lane: u32) -> Self {
        Self::from_halves(lane, lane)
    }

    #[inline(always)]
    unsafe fn widen_bytes(word: &u64, first: u32) -> Self {
        Self(word >> (8 * first) & 0xff)
    }

    #[inline(always)]
    unsafe fn load(from: *const u8) -> Self {
        // SAFETY: the caller promises eight readable bytes.
        Self(unsafe { from.cast::<u64>().read_unaligned() })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8) {
        // SAFETY: the caller promises eight writable bytes.
        unsafe { to.cast::<u64>().write_unaligned(self.0) }
    }

    #[inline(always)]
    fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    fn widening_mul32(self, other: Self) -> Self {
        Self(u64::from(self.low()) * u64::from(other.low()))
    }

    #[inline(always)]
    fn one_hot(self) -> Self {
        Self(1 << (self.0 % 64))
    }

    #[inline(always)]
    fn mul32(self, other: Self) -> Self {
        Self::from_halves(self.low().wrapping_mul(other.low()), self.high().wrapping_mul(other.high()))
    }

    #[inline(always)]
    fn one_hot_of_top32(self) -> Self {
        Self::from_halves(1 << (self.low() >> 27), 1 << (self.high() >> 27))
    }
}

impl Word {
    #[inline(always)]
    fn lane<const WIDTH: usize>(self, lane: usize) -> i64 {
        (self.0 << (64 - 8 * WIDTH * (lane + 1))) as i64 >> (64 - 8 * WIDTH)
    }

    #[inline(always)]
    fn float<const WIDTH: usize>(self, lane: usize) -> f64 {
        if WIDTH == 4 { f32::from_bits(self.lane::<WIDTH>(lane) as u32).into() } else { f64::from_bits(self.0) }
    }

    #[inline(always)]
    fn from_lanes<const WIDTH: usize>(value: impl Fn(usize) -> i64) -> Self {
        Self(
            (0..8 / WIDTH)
                .fold(0, |word, lane| word | (value(lane) as u64 & low_bits(8 * WIDTH)) << (8 * WIDTH * lane)),
        )
    }

    #[inline(always)]
    fn mask<const WIDTH: usize>(test: impl Fn(usize) -> bool) -> u64 {
        (0..8 / WIDTH).fold(0, |mask, lane| mask | u64::from(test(lane)) << lane)
    }
}

impl Lanes for Word {
    #[inline(always)]
    fn greater<const WIDTH: usize>(self, other: Self) -> u64 {
        Self::mask::<WIDTH>(|lane| self.lane::<WIDTH>(lane) > other.lane::<WIDTH>(lane))
    }

    #[inline(always)]
    fn equal<const WIDTH: usize>(self, other: Self) -> u64 {
        Self::mask::<WIDTH>(|lane| self.lane::<WIDTH>(lane) == other.lane::<WIDTH>(lane))
    }

    #[inline(always)]
    fn float_greater<const WIDTH: usize>(self, other: Self) -> u64 {
        Self::mask::<WIDTH>(|lane| {
            let (a, b) = (self.float::<WIDTH>(lane), other.float::<WIDTH>(lane));
            (a > b) | a.is_nan() & !b.is_nan()
        })
    }

    #[inline(always)]
    fn float_equal<const WIDTH: usize>(self, other: Self) -> u64 {
        Self::mask::<WIDTH>(|lane| {
            let (a, b) = (self.float::<WIDTH>(lane), other.float::<WIDTH>(lane));
            (a == b) | a.is_nan() & b.is_nan()
        })
    }

    #[inline(always)]
    fn least<const WIDTH: usize>(self, other: Self) -> Self {
        Self::from_lanes::<WIDTH>(|lane| self.lane::<WIDTH>(lane).min(other.lane::<WIDTH>(lane)))
    }

    #[inline(always)]
    fn greatest<const WIDTH: usize>(self, other: Self) -> Self {
        Self::from_lanes::<WIDTH>(|lane| self.lane::<WIDTH>(lane).max(other.lane::<WIDTH>(lane)))
    }

    #[inline(always)]
    fn minus<const WIDTH: usize>(self, other: Self) -> Self {
        Self::from_lanes::<WIDTH>(|lane| self.lane::<WIDTH>(lane).wrapping_sub(other.lane::<WIDTH>(lane)))
    }

    #[inline(always)]
    fn signs<const WIDTH: usize>(self) -> Self {
        Self::from_lanes::<WIDTH>(|lane| self.lane::<WIDTH>(lane) >> 63)
    }

    #[inline(always)]
    fn blend<const WIDTH: usize>(self, mask: u64, other: Self) -> Self {
        Self::from_lanes::<WIDTH>(|lane| select_unpredictable(mask >> lane & 1 != 0, other, self).lane::<WIDTH>(lane))
    }

    #[inline(always)]
    fn swap_bytes(self) -> Self {
        Self(self.0.swap_bytes())
    }

    #[inline(always)]
    fn unzip(self, next: Self) -> [Self; 2] {
        [self, next]
    }
}
