//! NEON: every 64-bit ARM processor.

use std::arch::aarch64::*;

use super::vector::{mul_by_halves, operators, proven};
use super::{Kernel, Pair, Simd, Vector};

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
    fn equal_lanes(self, other: Self) -> u8 {
        proven!(vaddvq_u64(vandq_u64(vceqq_u64(self.0, other.0), vld1q_u64([1, 2].as_ptr()))) as u8)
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
