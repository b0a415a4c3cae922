//! Ordering a vector's contents as integers of any width.

use super::{Pair, Vector};

/// A vector read as signed integers of `WIDTH` bytes: 1, 2, 4 or 8. A mask has a bit for each, lowest first.
pub(crate) trait Lanes: Vector {
    fn greater<const WIDTH: usize>(self, other: Self) -> u64;

    fn equal<const WIDTH: usize>(self, other: Self) -> u64;

    /// As floats of 4 or 8 bytes, where NaN is greatest.
    fn float_greater<const WIDTH: usize>(self, other: Self) -> u64;

    /// As floats of 4 or 8 bytes, where any NaN equals every NaN.
    fn float_equal<const WIDTH: usize>(self, other: Self) -> u64;

    fn least<const WIDTH: usize>(self, other: Self) -> Self;

    fn greatest<const WIDTH: usize>(self, other: Self) -> Self;

    /// Wrapping subtraction.
    fn minus<const WIDTH: usize>(self, other: Self) -> Self;

    /// All ones in each negative lane, and zero in the others.
    fn signs<const WIDTH: usize>(self) -> Self;

    /// `self`, with the lanes that `mask` names taken from `other`. Bits past the last lane are ignored.
    fn blend<const WIDTH: usize>(self, mask: u64, other: Self) -> Self;

    /// Reverses the bytes of each 64-bit lane.
    fn swap_bytes(self) -> Self;

    /// The even and the odd 64-bit lanes of `self` followed by `next`.
    fn unzip(self, next: Self) -> [Self; 2];
}

/// Picks one of four expressions by a lane's width in bytes.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! by_width {
    ($width:expr => $one:expr, $two:expr, $four:expr, $eight:expr $(,)?) => {
        $crate::simd::vector::proven!(match $width {
            1 => $one,
            2 => $two,
            4 => $four,
            _ => $eight,
        })
    };
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) use by_width;

impl<V: Lanes> Lanes for Pair<V> {
    #[inline(always)]
    fn greater<const WIDTH: usize>(self, other: Self) -> u64 {
        self.0.greater::<WIDTH>(other.0) | self.1.greater::<WIDTH>(other.1) << (V::BYTES / WIDTH)
    }

    #[inline(always)]
    fn equal<const WIDTH: usize>(self, other: Self) -> u64 {
        self.0.equal::<WIDTH>(other.0) | self.1.equal::<WIDTH>(other.1) << (V::BYTES / WIDTH)
    }

    #[inline(always)]
    fn float_greater<const WIDTH: usize>(self, other: Self) -> u64 {
        self.0.float_greater::<WIDTH>(other.0) | self.1.float_greater::<WIDTH>(other.1) << (V::BYTES / WIDTH)
    }

    #[inline(always)]
    fn float_equal<const WIDTH: usize>(self, other: Self) -> u64 {
        self.0.float_equal::<WIDTH>(other.0) | self.1.float_equal::<WIDTH>(other.1) << (V::BYTES / WIDTH)
    }

    #[inline(always)]
    fn least<const WIDTH: usize>(self, other: Self) -> Self {
        Pair(self.0.least::<WIDTH>(other.0), self.1.least::<WIDTH>(other.1))
    }

    #[inline(always)]
    fn greatest<const WIDTH: usize>(self, other: Self) -> Self {
        Pair(self.0.greatest::<WIDTH>(other.0), self.1.greatest::<WIDTH>(other.1))
    }

    #[inline(always)]
    fn minus<const WIDTH: usize>(self, other: Self) -> Self {
        Pair(self.0.minus::<WIDTH>(other.0), self.1.minus::<WIDTH>(other.1))
    }

    #[inline(always)]
    fn signs<const WIDTH: usize>(self) -> Self {
        Pair(self.0.signs::<WIDTH>(), self.1.signs::<WIDTH>())
    }

    #[inline(always)]
    fn blend<const WIDTH: usize>(self, mask: u64, other: Self) -> Self {
        Pair(self.0.blend::<WIDTH>(mask, other.0), self.1.blend::<WIDTH>(mask >> (V::BYTES / WIDTH), other.1))
    }

    #[inline(always)]
    fn swap_bytes(self) -> Self {
        Pair(self.0.swap_bytes(), self.1.swap_bytes())
    }

    #[inline(always)]
    fn unzip(self, next: Self) -> [Self; 2] {
        let (low, high) = (self.0.unzip(self.1), next.0.unzip(next.1));
        [Pair(low[0], high[0]), Pair(low[1], high[1])]
    }
}
