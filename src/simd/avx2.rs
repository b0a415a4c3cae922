//! AVX2: Intel Haswell, AMD Zen and later.

use std::arch::x86_64::*;

use super::vector::{mul_by_halves, operators, proven};
use super::{Kernel, Pair, Simd, Vector};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("f16c")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
        present.then_some(Self(()))
    }
}

// SAFETY: only `detect` makes a value.
unsafe impl Simd for Avx2 {
    type Full = Pair<Ymm>;
    type Half = Ymm;

    #[inline(always)]
    fn run<K: Kernel>(self, kernel: K) -> K::Output {
        #[inline(never)]
        #[target_feature(enable = "avx2,bmi1,bmi2,f16c,lzcnt,popcnt")]
        fn compiled<K: Kernel>(simd: Avx2, kernel: K) -> K::Output {
            kernel.run(simd)
        }
        // SAFETY: `detect` found these features.
        unsafe { compiled(self, kernel) }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Ymm(pub(super) __m256i);

operators! {
    for Ymm;
    Add add(a, b: Self) => Self(proven!(_mm256_add_epi64(a.0, b.0)));
    Sub sub(a, b: Self) => Self(proven!(_mm256_sub_epi64(a.0, b.0)));
    Mul mul(a, b: Self) => mul_by_halves(a, b);
    BitAnd bitand(a, b: Self) => Self(proven!(_mm256_and_si256(a.0, b.0)));
    BitOr bitor(a, b: Self) => Self(proven!(_mm256_or_si256(a.0, b.0)));
    BitXor bitxor(a, b: Self) => Self(proven!(_mm256_xor_si256(a.0, b.0)));
    Shl shl(a, count: u32) => Self(proven!(_mm256_sll_epi64(a.0, _mm_cvtsi32_si128(count as i32))));
    Shr shr(a, count: u32) => Self(proven!(_mm256_srl_epi64(a.0, _mm_cvtsi32_si128(count as i32))));
}

impl Vector for Ymm {
    const BYTES: usize = 32;

    #[inline(always)]
    unsafe fn splat(word: u64) -> Self {
        Self(proven!(_mm256_set1_epi64x(word as i64)))
    }

    #[inline(always)]
    unsafe fn splat32(lane: u32) -> Self {
        Self(proven!(_mm256_set1_epi32(lane as i32)))
    }

    #[inline(always)]
    unsafe fn widen_bytes(word: &u64, first: u32) -> Self {
        // Read apart from the other half, so that the load folds into the widening.
        let halves: &[i32; 2] = zerocopy::transmute_ref!(word);
        let half = halves[first as usize / 4];
        Self(proven!(_mm256_cvtepu8_epi64(_mm_cvtsi32_si128(half))))
    }

    #[inline(always)]
    unsafe fn load(from: *const u8) -> Self {
        Self(proven!(_mm256_loadu_si256(from.cast())))
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8) {
        proven!(_mm256_storeu_si256(to.cast(), self.0))
    }

    #[inline(always)]
    fn without(self, other: Self) -> Self {
        Self(proven!(_mm256_andnot_si256(other.0, self.0)))
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        proven!(_mm256_testz_si256(self.0, self.0) != 0)
    }

    #[inline(always)]
    fn equal_lanes(self, other: Self) -> u8 {
        proven!(_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(self.0, other.0))) as u8)
    }

    #[inline(always)]
    fn widening_mul32(self, other: Self) -> Self {
        Self(proven!(_mm256_mul_epu32(self.0, other.0)))
    }

    #[inline(always)]
    fn one_hot(self) -> Self {
        Self(proven!(_mm256_sllv_epi64(self.constant(1).0, (self & self.constant(63)).0)))
    }

    #[inline(always)]
    fn mul32(self, other: Self) -> Self {
        Self(proven!(_mm256_mullo_epi32(self.0, other.0)))
    }

    #[inline(always)]
    fn one_hot_of_top32(self) -> Self {
        Self(proven!(_mm256_sllv_epi32(_mm256_set1_epi32(1), _mm256_srli_epi32::<27>(self.0))))
    }
}
