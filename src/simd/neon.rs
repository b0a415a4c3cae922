//! NEON: every 64-bit ARM processor.

use std::arch::aarch64::*;

use super::lanes::by_width;
use super::vector::{mul_by_halves, operators, proven};
use super::{Kernel, Lanes, Pair, Simd, Vector};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Neon(());

impl Neon {
    pub(super) fn detect() -> Option<Self> {
        cfg!(target_feature = "neon").then_some(Self(()))
    }
}

// SAFETY: only `detect` makes a value.
unsafe impl Simd for Neon {
    type Full = Pair<Pair<Quad>>;
    type Half = Pair<Quad>;

    #[inline(never)]
    fn run<K: Kernel>(self, kernel: K) -> K::Output {
        kernel.run(self)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Quad(uint64x2_t);

impl Quad {
    #[inline(always)]
    fn halves(self) -> uint32x4_t {
        proven!(vreinterpretq_u32_u64(self.0))
    }
}

operators! {
    for Quad;
    Add add(a, b: Self) => Self(proven!(vaddq_u64(a.0, b.0)));
    Sub sub(a, b: Self) => Self(proven!(vsubq_u64(a.0, b.0)));
    Mul mul(a, b: Self) => mul_by_halves(a, b);
    BitAnd bitand(a, b: Self) => Self(proven!(vandq_u64(a.0, b.0)));
    BitOr bitor(a, b: Self) => Self(proven!(vorrq_u64(a.0, b.0)));
    BitXor bitxor(a, b: Self) => Self(proven!(veorq_u64(a.0, b.0)));
    Shl shl(a, count: u32) => Self(proven!(vshlq_u64(a.0, vdupq_n_s64(i64::from(count)))));
    Shr shr(a, count: u32) => Self(proven!(vshlq_u64(a.0, vdupq_n_s64(-i64::from(count)))));
}

impl Vector for Quad {
    const BYTES: usize = 16;

    #[inline(always)]
    unsafe fn splat(word: u64) -> Self {
        Self(proven!(vdupq_n_u64(word)))
    }

    #[inline(always)]
    unsafe fn splat32(lane: u32) -> Self {
        Self(proven!(vreinterpretq_u64_u32(vdupq_n_u32(lane))))
    }

    #[inline(always)]
    unsafe fn widen_bytes(word: &u64, first: u32) -> Self {
        Self(proven!({
            // A table index that is out of range gives zero.
            let picks = [!0xff | u64::from(first), !0xff | u64::from(first + 1)];
            vreinterpretq_u64_u8(vqtbl1q_u8(vreinterpretq_u8_u64(vdupq_n_u64(*word)), vld1q_u8(picks.as_ptr().cast())))
        }))
    }

    #[inline(always)]
    unsafe fn load(from: *const u8) -> Self {
        Self(proven!(vreinterpretq_u64_u8(vld1q_u8(from))))
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8) {
        proven!(vst1q_u8(to, vreinterpretq_u8_u64(self.0)))
    }

    #[inline(always)]
    fn without(self, other: Self) -> Self {
        Self(proven!(vbicq_u64(self.0, other.0)))
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        proven!(vgetq_lane_u64::<0>(vreinterpretq_u64_u32(vpmaxq_u32(self.halves(), self.halves()))) == 0)
    }

    #[inline(always)]
    fn widening_mul32(self, other: Self) -> Self {
        Self(proven!(vmull_u32(vmovn_u64(self.0), vmovn_u64(other.0))))
    }

    #[inline(always)]
    fn one_hot(self) -> Self {
        Self(proven!(vshlq_u64(vdupq_n_u64(1), vreinterpretq_s64_u64((self & self.constant(63)).0))))
    }

    #[inline(always)]
    fn mul32(self, other: Self) -> Self {
        Self(proven!(vreinterpretq_u64_u32(vmulq_u32(self.halves(), other.halves()))))
    }

    #[inline(always)]
    fn one_hot_of_top32(self) -> Self {
        Self(proven!({
            let positions = vreinterpretq_s32_u32(vshrq_n_u32::<27>(self.halves()));
            vreinterpretq_u64_u32(vshlq_u32(vdupq_n_u32(1), positions))
        }))
    }
}

/// Applies the intrinsic for `WIDTH` to two vectors, whatever types it has for them.
macro_rules! lanewise {
    ($a:expr, $b:expr => $($intrinsic:ident),+) => {
        Quad(by_width!(WIDTH => $(zerocopy::transmute!($intrinsic(zerocopy::transmute!($a.0), zerocopy::transmute!($b.0)))),+))
    };
}

/// Comparisons give a vector whose lanes are all ones or zero.
impl Quad {
    #[inline(always)]
    fn where_greater<const WIDTH: usize>(self, other: Self) -> Self {
        lanewise!(self, other => vcgtq_s8, vcgtq_s16, vcgtq_s32, vcgtq_s64)
    }

    #[inline(always)]
    fn where_equal<const WIDTH: usize>(self, other: Self) -> Self {
        lanewise!(self, other => vceqq_s8, vceqq_s16, vceqq_s32, vceqq_s64)
    }

    /// As floats of 4 or 8 bytes. It holds for no NaN.
    #[inline(always)]
    fn where_float_at_most<const WIDTH: usize>(self, other: Self) -> Self {
        Self(proven!(if WIDTH == 4 {
            vreinterpretq_u64_u32(vcleq_f32(vreinterpretq_f32_u64(self.0), vreinterpretq_f32_u64(other.0)))
        } else {
            vcleq_f64(vreinterpretq_f64_u64(self.0), vreinterpretq_f64_u64(other.0))
        }))
    }

    /// Each lane's own bit of a mask, or with 16 lanes, of its byte of the mask.
    #[inline(always)]
    fn lane_bits<const WIDTH: usize>() -> Self {
        let words: [u64; 2] = match WIDTH {
            1 => [0x8040_2010_0804_0201; 2],
            2 => [0x0008_0004_0002_0001, 0x0080_0040_0020_0010],
            4 => [0x0000_0002_0000_0001, 0x0000_0008_0000_0004],
            _ => [1, 2],
        };
        Self(zerocopy::transmute!(words))
    }

    #[inline(always)]
    fn to_mask<const WIDTH: usize>(self) -> u64 {
        let bits = (self & Self::lane_bits::<WIDTH>()).0;
        by_width!(WIDTH =>
            {
                let bytes = vreinterpretq_u8_u64(bits);
                u64::from(vaddv_u8(vget_low_u8(bytes))) | u64::from(vaddv_u8(vget_high_u8(bytes))) << 8
            },
            vaddvq_u16(vreinterpretq_u16_u64(bits)).into(),
            vaddvq_u32(vreinterpretq_u32_u64(bits)).into(),
            vaddvq_u64(bits),
        )
    }

    #[inline(always)]
    fn select(self, if_set: Self, if_clear: Self) -> Self {
        Self(proven!(vbslq_u64(self.0, if_set.0, if_clear.0)))
    }
}

impl Lanes for Quad {
    #[inline(always)]
    fn greater<const WIDTH: usize>(self, other: Self) -> u64 {
        self.where_greater::<WIDTH>(other).to_mask::<WIDTH>()
    }

    #[inline(always)]
    fn equal<const WIDTH: usize>(self, other: Self) -> u64 {
        self.where_equal::<WIDTH>(other).to_mask::<WIDTH>()
    }

    #[inline(always)]
    fn float_greater<const WIDTH: usize>(self, other: Self) -> u64 {
        other.where_float_at_most::<WIDTH>(other).without(self.where_float_at_most::<WIDTH>(other)).to_mask::<WIDTH>()
    }

    #[inline(always)]
    fn float_equal<const WIDTH: usize>(self, other: Self) -> u64 {
        let is_either_a_number = self.where_float_at_most::<WIDTH>(self) | other.where_float_at_most::<WIDTH>(other);
        let equal = self.where_float_at_most::<WIDTH>(other) & other.where_float_at_most::<WIDTH>(self);
        (is_either_a_number.without(equal) ^ self.constant(u64::MAX)).to_mask::<WIDTH>()
    }

    #[inline(always)]
    fn least<const WIDTH: usize>(self, other: Self) -> Self {
        self.where_greater::<WIDTH>(other).select(other, self)
    }

    #[inline(always)]
    fn greatest<const WIDTH: usize>(self, other: Self) -> Self {
        self.where_greater::<WIDTH>(other).select(self, other)
    }

    #[inline(always)]
    fn minus<const WIDTH: usize>(self, other: Self) -> Self {
        lanewise!(self, other => vsubq_s8, vsubq_s16, vsubq_s32, vsubq_s64)
    }

    #[inline(always)]
    fn signs<const WIDTH: usize>(self) -> Self {
        self.constant(0).where_greater::<WIDTH>(self)
    }

    #[inline(always)]
    fn blend<const WIDTH: usize>(self, mask: u64, other: Self) -> Self {
        // Each lane gets the byte of the mask that has its bit, and tests that bit.
        let (low, high) = (mask as u8, if WIDTH == 1 { (mask >> 8) as u8 } else { mask as u8 });
        let bytes = Self(proven!(vreinterpretq_u64_u8(vcombine_u8(vdup_n_u8(low), vdup_n_u8(high)))));
        let bits = Self::lane_bits::<WIDTH>();
        (bytes & bits).where_equal::<WIDTH>(bits).select(other, self)
    }

    #[inline(always)]
    fn swap_bytes(self) -> Self {
        Self(proven!(vreinterpretq_u64_u8(vrev64q_u8(vreinterpretq_u8_u64(self.0)))))
    }

    #[inline(always)]
    fn unzip(self, next: Self) -> [Self; 2] {
        proven!([Self(vuzp1q_u64(self.0, next.0)), Self(vuzp2q_u64(self.0, next.0))])
    }
}
