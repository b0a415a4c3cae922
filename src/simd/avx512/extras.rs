//! What only AVX-512 does cheaply: picking bits, masking lanes and loading short strings.

use std::arch::x86_64::*;

use super::{Avx512, Zmm};
use crate::simd::avx2::Ymm;
use crate::simd::vector::proven;
use crate::simd::{LANES, Lanes, Simd, Vector};

const EVERY_BYTE: u64 = 0x0101_0101_0101_0101;

/// Tests eight bits in each of eight rows, at one instruction a row.
#[derive(Clone, Copy)]
pub(crate) struct BitPicker {
    pub simd: Avx512,
    /// Mask `k` names byte `k` of every lane.
    columns: [u64; LANES],
}

impl BitPicker {
    /// Bit `k` tells whether each lane `i` of `row(k)` has the bit that byte `i` of lane `k` of `positions` names,
    /// modulo 64. A multishift moves row `k`'s eight bits into byte `k` of each lane.
    #[inline(always)]
    pub fn all_set(self, positions: Zmm, row: impl Fn(usize) -> Zmm) -> u8 {
        let control = positions.transpose_bytes().0;
        let mut picked = proven!(_mm512_multishift_epi64_epi8(control, row(0).0));
        for k in 1..LANES {
            picked = proven!(_mm512_mask_multishift_epi64_epi8(picked, self.columns[k], control, row(k).0));
        }
        !self.simd.splat(EVERY_BYTE).without(Zmm(picked).transpose_bytes()).has_any(u64::MAX)
    }
}

impl Avx512 {
    /// Make it outside the loop.
    #[inline(always)]
    pub fn bit_picker(self) -> BitPicker {
        static FIRST_COLUMN: u64 = EVERY_BYTE;
        // Given constant masks, the compiler splits each masked multishift into two instructions.
        // SAFETY: a static is readable.
        let first = unsafe { std::ptr::read_volatile(&FIRST_COLUMN) };
        BitPicker { simd: self, columns: std::array::from_fn(|k| first << k) }
    }

    /// `half` in both halves of a vector.
    #[inline(always)]
    pub fn twice(self, half: Ymm) -> Zmm {
        Zmm(proven!(_mm512_broadcast_i64x4(half.0)))
    }

    /// Reads 32 bytes at each of eight addresses, as four vectors: lane `k` of vector `i` is word `i` at address `k`.
    /// Bytes whose bit is clear in the address's mask are not touched, and read as zero.
    ///
    /// # Safety
    ///
    /// Each byte whose bit is set is readable, and its address has exposed provenance.
    #[inline(always)]
    pub unsafe fn load_words(self, address: impl Fn(usize) -> (u64, u32)) -> [Zmm; 4] {
        proven!({
            let mut rows = [_mm512_setzero_si512(); 4];
            for (row, k) in rows.iter_mut().zip([0, 1, 4, 5]) {
                let ((first, first_mask), (second, second_mask)) = (address(k), address(k + 2));
                let first = _mm256_maskz_loadu_epi8(first_mask, std::ptr::with_exposed_provenance(first as usize));
                let second = _mm256_maskz_loadu_epi8(second_mask, std::ptr::with_exposed_provenance(second as usize));
                *row = _mm512_inserti64x4::<1>(_mm512_castsi256_si512(first), second);
            }
            let even = [_mm512_unpacklo_epi64(rows[0], rows[1]), _mm512_unpacklo_epi64(rows[2], rows[3])];
            let odd = [_mm512_unpackhi_epi64(rows[0], rows[1]), _mm512_unpackhi_epi64(rows[2], rows[3])];
            [
                Zmm(_mm512_shuffle_i64x2::<0x88>(even[0], even[1])),
                Zmm(_mm512_shuffle_i64x2::<0x88>(odd[0], odd[1])),
                Zmm(_mm512_shuffle_i64x2::<0xdd>(even[0], even[1])),
                Zmm(_mm512_shuffle_i64x2::<0xdd>(odd[0], odd[1])),
            ]
        })
    }
}

impl Zmm {
    /// A bit for each lane that is greater than `limit`.
    #[inline(always)]
    pub fn above(self, limit: u64) -> u8 {
        proven!(_mm512_cmpgt_epu64_mask(self.0, self.constant(limit).0))
    }

    /// A bit for each lane that has any of `bits`.
    #[inline(always)]
    pub fn has_any(self, bits: u64) -> u8 {
        proven!(_mm512_test_epi64_mask(self.0, self.constant(bits).0))
    }

    /// `self`, with the lanes named by `lanes` taken from `other`.
    #[inline(always)]
    pub fn replace(self, lanes: u8, other: Self) -> Self {
        self.blend::<8>(lanes.into(), other)
    }

    /// A bit for each float of 4 or 8 bytes, among `lanes`, for which one of the `_CMP_*` relations holds.
    #[inline(always)]
    pub(super) fn compare_floats<const WIDTH: usize, const RELATION: i32>(self, other: Self, lanes: u64) -> u64 {
        proven!(if WIDTH == 4 {
            _mm512_mask_cmp_ps_mask::<RELATION>(lanes as u16, _mm512_castsi512_ps(self.0), _mm512_castsi512_ps(other.0))
                .into()
        } else {
            _mm512_mask_cmp_pd_mask::<RELATION>(lanes as u8, _mm512_castsi512_pd(self.0), _mm512_castsi512_pd(other.0))
                .into()
        })
    }

    /// A bit for each float of 4 or 8 bytes that equals `other`'s, where NaN equals nothing.
    #[inline(always)]
    pub fn ieee_equal<const WIDTH: usize>(self, other: Self) -> u64 {
        self.compare_floats::<WIDTH, _CMP_EQ_OQ>(other, u64::MAX)
    }

    /// Those of `lanes` in which neither vector has a NaN.
    #[inline(always)]
    pub fn without_nans<const WIDTH: usize>(self, other: Self, lanes: u64) -> u64 {
        self.compare_floats::<WIDTH, _CMP_ORD_Q>(other, lanes)
    }

    /// The upper halves of the lanes' 128-bit products, from limbs of 52 and 12 bits.
    #[inline(always)]
    pub fn mul_high(self, other: Self) -> Self {
        let (a, a_top, b, b_top) = (self.0, (self >> 52).0, other.0, (other >> 52).0);
        let (middle, top) = proven!({
            let middle = _mm512_madd52hi_epu64(_mm512_setzero_si512(), a, b);
            let top = _mm512_mul_epu32(a_top, b_top);
            (
                _mm512_madd52lo_epu64(_mm512_madd52lo_epu64(middle, a, b_top), a_top, b),
                _mm512_madd52hi_epu64(_mm512_madd52hi_epu64(top, a, b_top), a_top, b),
            )
        });
        (Self(middle) >> 12) + (Self(top) << 40)
    }

    /// Moves byte `i` of lane `k` to byte `k` of lane `i`.
    #[inline(always)]
    fn transpose_bytes(self) -> Self {
        self.permute_bytes(std::array::from_fn(|byte| (byte % 8 * 8 + byte / 8) as u8))
    }

    #[inline(always)]
    pub(super) fn permute_bytes(self, order: [u8; 64]) -> Self {
        Self(proven!(_mm512_permutexvar_epi8(Self::load(order.as_ptr()).0, self.0)))
    }
}
