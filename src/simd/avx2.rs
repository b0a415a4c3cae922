//! AVX2: Intel Haswell, AMD Zen and later.

use std::arch::x86_64::*;

use super::lanes::by_width;
use super::vector::{mul_by_halves, operators, proven};
use super::{Kernel, Lanes, Pair, Simd, Vector};

const EVERY_BYTE: i64 = 0x0101_0101_0101_0101;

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

/// Comparisons give a vector whose lanes are all ones or zero.
impl Ymm {
    #[inline(always)]
    fn where_greater<const WIDTH: usize>(self, other: Self) -> Self {
        Self(by_width!(WIDTH =>
            _mm256_cmpgt_epi8(self.0, other.0),
            _mm256_cmpgt_epi16(self.0, other.0),
            _mm256_cmpgt_epi32(self.0, other.0),
            _mm256_cmpgt_epi64(self.0, other.0),
        ))
    }

    #[inline(always)]
    fn where_equal<const WIDTH: usize>(self, other: Self) -> Self {
        Self(by_width!(WIDTH =>
            _mm256_cmpeq_epi8(self.0, other.0),
            _mm256_cmpeq_epi16(self.0, other.0),
            _mm256_cmpeq_epi32(self.0, other.0),
            _mm256_cmpeq_epi64(self.0, other.0),
        ))
    }

    /// Where one of the `_CMP_*` relations holds between floats of 4 or 8 bytes.
    #[inline(always)]
    fn where_floats<const WIDTH: usize, const RELATION: i32>(self, other: Self) -> Self {
        Self(proven!(if WIDTH == 4 {
            _mm256_castps_si256(_mm256_cmp_ps::<RELATION>(_mm256_castsi256_ps(self.0), _mm256_castsi256_ps(other.0)))
        } else {
            _mm256_castpd_si256(_mm256_cmp_pd::<RELATION>(_mm256_castsi256_pd(self.0), _mm256_castsi256_pd(other.0)))
        }))
    }

    #[inline(always)]
    fn to_mask<const WIDTH: usize>(self) -> u64 {
        let mask = by_width!(WIDTH =>
            _mm256_movemask_epi8(self.0),
            _mm_movemask_epi8(_mm_packs_epi16(_mm256_castsi256_si128(self.0), _mm256_extracti128_si256::<1>(self.0))),
            _mm256_movemask_ps(_mm256_castsi256_ps(self.0)),
            _mm256_movemask_pd(_mm256_castsi256_pd(self.0)),
        );
        (mask as u32).into()
    }

    #[inline(always)]
    fn select(self, if_set: Self, if_clear: Self) -> Self {
        Self(proven!(_mm256_blendv_epi8(if_clear.0, if_set.0, self.0)))
    }
}

impl Lanes for Ymm {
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
        (self.where_floats::<WIDTH, _CMP_NLE_UQ>(other) & other.where_floats::<WIDTH, _CMP_ORD_Q>(other))
            .to_mask::<WIDTH>()
    }

    #[inline(always)]
    fn float_equal<const WIDTH: usize>(self, other: Self) -> u64 {
        let [own_nans, other_nans] =
            [self.where_floats::<WIDTH, _CMP_UNORD_Q>(self), other.where_floats::<WIDTH, _CMP_UNORD_Q>(other)];
        (self.where_floats::<WIDTH, _CMP_EQ_OQ>(other) | own_nans & other_nans).to_mask::<WIDTH>()
    }

    #[inline(always)]
    fn least<const WIDTH: usize>(self, other: Self) -> Self {
        Self(by_width!(WIDTH =>
            _mm256_min_epi8(self.0, other.0),
            _mm256_min_epi16(self.0, other.0),
            _mm256_min_epi32(self.0, other.0),
            self.where_greater::<8>(other).select(other, self).0,
        ))
    }

    #[inline(always)]
    fn greatest<const WIDTH: usize>(self, other: Self) -> Self {
        Self(by_width!(WIDTH =>
            _mm256_max_epi8(self.0, other.0),
            _mm256_max_epi16(self.0, other.0),
            _mm256_max_epi32(self.0, other.0),
            self.where_greater::<8>(other).select(self, other).0,
        ))
    }

    #[inline(always)]
    fn minus<const WIDTH: usize>(self, other: Self) -> Self {
        Self(by_width!(WIDTH =>
            _mm256_sub_epi8(self.0, other.0),
            _mm256_sub_epi16(self.0, other.0),
            _mm256_sub_epi32(self.0, other.0),
            _mm256_sub_epi64(self.0, other.0),
        ))
    }

    #[inline(always)]
    fn signs<const WIDTH: usize>(self) -> Self {
        self.constant(0).where_greater::<WIDTH>(self)
    }

    #[inline(always)]
    fn blend<const WIDTH: usize>(self, mask: u64, other: Self) -> Self {
        // Each lane gets the part of the mask that has its bit, and tests that bit.
        let (parts, bits) = by_width!(WIDTH =>
            {
                let byte_numbers = _mm256_setr_epi64x(0, EVERY_BYTE, 2 * EVERY_BYTE, 3 * EVERY_BYTE);
                (_mm256_shuffle_epi8(_mm256_set1_epi32(mask as i32), byte_numbers), self.constant(0x8040_2010_0804_0201).0)
            },
            {
                let bits = _mm256_setr_epi16(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, i16::MIN);
                (_mm256_set1_epi16(mask as i16), bits)
            },
            (_mm256_set1_epi32(mask as i32), _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128)),
            (_mm256_set1_epi64x(mask as i64), _mm256_setr_epi64x(1, 2, 4, 8)),
        );
        (Self(parts) & Self(bits)).where_equal::<WIDTH>(Self(bits)).select(other, self)
    }

    #[inline(always)]
    fn swap_bytes(self) -> Self {
        let (low, high) = (0x0001_0203_0405_0607, 0x0809_0a0b_0c0d_0e0f);
        Self(proven!(_mm256_shuffle_epi8(self.0, _mm256_setr_epi64x(low, high, low, high))))
    }

    #[inline(always)]
    fn unzip(self, next: Self) -> [Self; 2] {
        proven!([
            Self(_mm256_permute4x64_epi64::<0xd8>(_mm256_unpacklo_epi64(self.0, next.0))),
            Self(_mm256_permute4x64_epi64::<0xd8>(_mm256_unpackhi_epi64(self.0, next.0))),
        ])
    }
}
