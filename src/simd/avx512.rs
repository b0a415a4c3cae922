//! AVX-512 with VBMI: Intel Ice Lake, AMD Zen 4 and later.
//!
//! Earlier AVX-512 processors lack the byte permutes used here and slow their clock under 512-bit multiplies, so they
//! run AVX2.

mod extras;

use std::arch::asm;
use std::arch::x86_64::*;

use super::avx2::Ymm;
use super::lanes::by_width;
use super::vector::{operators, proven};
use super::{Kernel, Lanes, Simd, Vector, inlined};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Avx512(());

impl Avx512 {
    pub(super) fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512cd")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512ifma")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512vbmi2")
            && is_x86_feature_detected!("avx512vpopcntdq")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
        present.then_some(Self(()))
    }
}

// SAFETY: only `detect` makes a value.
unsafe impl Simd for Avx512 {
    type Full = Zmm;
    type Half = Ymm;

    const MULTIPLIES_NATIVELY: bool = true;
    const LOADS_PARTIALLY: bool = true;

    #[inline(always)]
    fn run<K: Kernel>(self, kernel: K) -> K::Output {
        #[inline(never)]
        #[target_feature(
            enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512ifma,avx512vl,avx512vbmi,avx512vbmi2,avx512vpopcntdq,bmi1,bmi2,lzcnt,popcnt"
        )]
        fn compiled<K: Kernel>(simd: Avx512, kernel: K) -> K::Output {
            kernel.run(simd)
        }
        // SAFETY: `detect` found these features.
        unsafe { compiled(self, kernel) }
    }

    #[inline(always)]
    fn avx512(self) -> Option<Avx512> {
        Some(self)
    }

    /// Left to itself, the compiler moves each mask out of its register and shifts them all in a vector.
    #[inline(always)]
    fn join_masks<const COUNT: usize>(self, mask: impl Fn(usize) -> u64) -> u64 {
        macro_rules! join {
            ($instruction:literal, $part:ty => $whole:ty, $low:expr, $high:expr) => {{
                #[inline]
                #[target_feature(enable = "avx512f,avx512bw,avx512dq")]
                fn join(low: $part, high: $part) -> $whole {
                    let joined;
                    // SAFETY: the instruction touches only these registers.
                    unsafe {
                        asm!(concat!($instruction, " {}, {}, {}"), lateout(kreg) joined, in(kreg) high, in(kreg) low, options(pure, nomem, nostack, preserves_flags));
                    }
                    joined
                }
                let (low, high) = ($low, $high);
                // SAFETY: `self` proves the instructions.
                unsafe { join(low, high) }
            }};
        }
        let quarter = inlined!(|n| match COUNT {
            4 => mask(n) as u16,
            _ => join!("kunpckbw", u8 => u16, mask(2 * n) as u8, mask(2 * n + 1) as u8),
        });
        let half = inlined!(|n| match COUNT {
            2 => mask(n) as u32,
            _ => join!("kunpckwd", u16 => u32, quarter(2 * n), quarter(2 * n + 1)),
        });
        if COUNT == 1 { mask(0) } else { join!("kunpckdq", u32 => u64, half(0), half(1)) }
    }

    #[inline(always)]
    fn load_partial(self, bytes: &[u8]) -> Zmm {
        let present = (1 << bytes.len().min(63)) - 1;
        // SAFETY: `self` proves the instructions, and the mask names only bytes of the slice.
        Zmm(unsafe { _mm512_maskz_loadu_epi8(present, bytes.as_ptr().cast()) })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Zmm(__m512i);

operators! {
    for Zmm;
    Add add(a, b: Self) => Self(proven!(_mm512_add_epi64(a.0, b.0)));
    Sub sub(a, b: Self) => Self(proven!(_mm512_sub_epi64(a.0, b.0)));
    Mul mul(a, b: Self) => Self(proven!(_mm512_mullo_epi64(a.0, b.0)));
    BitAnd bitand(a, b: Self) => Self(proven!(_mm512_and_si512(a.0, b.0)));
    BitOr bitor(a, b: Self) => Self(proven!(_mm512_or_si512(a.0, b.0)));
    BitXor bitxor(a, b: Self) => Self(proven!(_mm512_xor_si512(a.0, b.0)));
    Shl shl(a, count: u32) => Self(proven!(_mm512_sll_epi64(a.0, _mm_cvtsi32_si128(count as i32))));
    Shr shr(a, count: u32) => Self(proven!(_mm512_srl_epi64(a.0, _mm_cvtsi32_si128(count as i32))));
}

impl Vector for Zmm {
    const BYTES: usize = 64;

    #[inline(always)]
    unsafe fn splat(word: u64) -> Self {
        Self(proven!(_mm512_set1_epi64(word as i64)))
    }

    #[inline(always)]
    unsafe fn splat32(lane: u32) -> Self {
        Self(proven!(_mm512_set1_epi32(lane as i32)))
    }

    #[inline(always)]
    unsafe fn widen_bytes(word: &u64, first: u32) -> Self {
        Self(proven!(_mm512_cvtepu8_epi64(_mm_cvtsi64_si128((word >> (8 * first)) as i64))))
    }

    #[inline(always)]
    unsafe fn load(from: *const u8) -> Self {
        Self(proven!(_mm512_loadu_si512(from.cast())))
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8) {
        proven!(_mm512_storeu_si512(to.cast(), self.0))
    }

    #[inline(always)]
    fn without(self, other: Self) -> Self {
        Self(proven!(_mm512_andnot_si512(other.0, self.0)))
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        proven!(_mm512_test_epi64_mask(self.0, self.0) == 0)
    }

    #[inline(always)]
    fn widening_mul32(self, other: Self) -> Self {
        Self(proven!(_mm512_mul_epu32(self.0, other.0)))
    }

    #[inline(always)]
    fn one_hot(self) -> Self {
        Self(proven!(_mm512_rolv_epi64(self.constant(1).0, self.0)))
    }

    #[inline(always)]
    fn mul32(self, other: Self) -> Self {
        Self(proven!(_mm512_mullo_epi32(self.0, other.0)))
    }

    #[inline(always)]
    fn one_hot_of_top32(self) -> Self {
        Self(proven!(_mm512_sllv_epi32(_mm512_set1_epi32(1), _mm512_srli_epi32::<27>(self.0))))
    }
}

impl Lanes for Zmm {
    #[inline(always)]
    fn greater<const WIDTH: usize>(self, other: Self) -> u64 {
        by_width!(WIDTH =>
            _mm512_cmpgt_epi8_mask(self.0, other.0),
            _mm512_cmpgt_epi16_mask(self.0, other.0).into(),
            _mm512_cmpgt_epi32_mask(self.0, other.0).into(),
            _mm512_cmpgt_epi64_mask(self.0, other.0).into(),
        )
    }

    #[inline(always)]
    fn equal<const WIDTH: usize>(self, other: Self) -> u64 {
        by_width!(WIDTH =>
            _mm512_cmpeq_epi8_mask(self.0, other.0),
            _mm512_cmpeq_epi16_mask(self.0, other.0).into(),
            _mm512_cmpeq_epi32_mask(self.0, other.0).into(),
            _mm512_cmpeq_epi64_mask(self.0, other.0).into(),
        )
    }

    #[inline(always)]
    fn float_greater<const WIDTH: usize>(self, other: Self) -> u64 {
        self.compare_floats::<WIDTH, _CMP_NLE_UQ>(other, other.without_nans::<WIDTH>(other, u64::MAX))
    }

    #[inline(always)]
    fn float_equal<const WIDTH: usize>(self, other: Self) -> u64 {
        let other_nans = other.compare_floats::<WIDTH, _CMP_UNORD_Q>(other, u64::MAX);
        self.ieee_equal::<WIDTH>(other) | self.compare_floats::<WIDTH, _CMP_UNORD_Q>(self, other_nans)
    }

    #[inline(always)]
    fn least<const WIDTH: usize>(self, other: Self) -> Self {
        Self(by_width!(WIDTH =>
            _mm512_min_epi8(self.0, other.0),
            _mm512_min_epi16(self.0, other.0),
            _mm512_min_epi32(self.0, other.0),
            _mm512_min_epi64(self.0, other.0),
        ))
    }

    #[inline(always)]
    fn greatest<const WIDTH: usize>(self, other: Self) -> Self {
        Self(by_width!(WIDTH =>
            _mm512_max_epi8(self.0, other.0),
            _mm512_max_epi16(self.0, other.0),
            _mm512_max_epi32(self.0, other.0),
            _mm512_max_epi64(self.0, other.0),
        ))
    }

    #[inline(always)]
    fn minus<const WIDTH: usize>(self, other: Self) -> Self {
        Self(by_width!(WIDTH =>
            _mm512_sub_epi8(self.0, other.0),
            _mm512_sub_epi16(self.0, other.0),
            _mm512_sub_epi32(self.0, other.0),
            _mm512_sub_epi64(self.0, other.0),
        ))
    }

    #[inline(always)]
    fn signs<const WIDTH: usize>(self) -> Self {
        Self(by_width!(WIDTH =>
            _mm512_movm_epi8(_mm512_movepi8_mask(self.0)),
            _mm512_srai_epi16::<15>(self.0),
            _mm512_srai_epi32::<31>(self.0),
            _mm512_srai_epi64::<63>(self.0),
        ))
    }

    #[inline(always)]
    fn blend<const WIDTH: usize>(self, mask: u64, other: Self) -> Self {
        Self(by_width!(WIDTH =>
            _mm512_mask_blend_epi8(mask, self.0, other.0),
            _mm512_mask_blend_epi16(mask as u32, self.0, other.0),
            _mm512_mask_blend_epi32(mask as u16, self.0, other.0),
            _mm512_mask_blend_epi64(mask as u8, self.0, other.0),
        ))
    }

    #[inline(always)]
    fn swap_bytes(self) -> Self {
        self.permute_bytes(std::array::from_fn(|byte| byte as u8 ^ 7))
    }

    #[inline(always)]
    fn unzip(self, next: Self) -> [Self; 2] {
        proven!([
            Self(_mm512_permutex2var_epi64(self.0, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14), next.0)),
            Self(_mm512_permutex2var_epi64(self.0, _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15), next.0)),
        ])
    }
}
