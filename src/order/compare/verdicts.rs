//! What was found about a batch of pairs of rows, and the results that follow from it.

use std::ops::Range;

use super::Comparison;
use crate::bits::{clear_padding, low_bits};
use crate::order::UNKNOWN;
use crate::order::rules::Outcome;
use crate::simd::{Backend, Block, Kernel, Lanes, Simd, Vector, inlined};

/// A bit for each pair. The last three mean something only where both rows are valid. If the question is whether the
/// rows differ, either of `less` and `greater` says so. Otherwise one that was not asked for may be left clear.
#[derive(Clone, Copy, Default)]
pub(super) struct Masks<T> {
    pub left_valid: T,
    pub right_valid: T,
    pub less: T,
    pub greater: T,
    pub unknown: T,
}

pub(super) type Verdicts = Masks<Block>;

impl Masks<u64> {
    #[inline(always)]
    pub fn record(&mut self, lane: usize, outcome: Outcome) {
        self.less |= u64::from(outcome == Outcome::Less) << lane;
        self.greater |= u64::from(outcome == Outcome::Greater) << lane;
        self.unknown |= u64::from(outcome == Outcome::Unknown) << lane;
    }

    pub fn to_array(self) -> [u64; 5] {
        [self.left_valid, self.right_valid, self.less, self.greater, self.unknown]
    }
}

impl Verdicts {
    pub const ROWS: usize = 64 * Block::ROWS;
    pub const NONE: Self = {
        let zero = Block::ZERO;
        Self { left_valid: zero, right_valid: zero, less: zero, greater: zero, unknown: zero }
    };

    #[inline(always)]
    pub fn each_mut(&mut self) -> [&mut Block; 5] {
        [&mut self.left_valid, &mut self.right_valid, &mut self.less, &mut self.greater, &mut self.unknown]
    }

    #[inline(always)]
    pub fn set_word(&mut self, word: usize, masks: Masks<u64>) {
        self.each_mut().into_iter().zip(masks.to_array()).for_each(|(block, mask)| block.0[word] = mask);
    }
}

/// The byte to write in each case. Equal values get 0.
#[derive(Clone, Copy)]
pub(super) struct Signs {
    pub less: i8,
    pub greater: i8,
    pub left_null: i8,
    pub right_null: i8,
    pub both_null: i8,
}

pub(super) enum Output<'a> {
    Bits(Bitmaps<'a>),
    Signs(Signs, &'a mut [u8]),
}

pub(super) struct Bitmaps<'a> {
    pub comparison: Comparison,
    pub values: &'a mut [u8],
    pub validity: Option<&'a mut [u8]>,
}

impl Output<'_> {
    /// Returns false if it wrote an [`UNKNOWN`].
    pub fn write(&mut self, backend: Backend, rows: Range<usize>, verdicts: &Verdicts) -> bool {
        backend.run(Write { output: self, rows, verdicts })
    }
}

struct Write<'a, 'b> {
    output: &'a mut Output<'b>,
    rows: Range<usize>,
    verdicts: &'a Verdicts,
}

impl Kernel for Write<'_, '_> {
    type Output = bool;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> bool {
        match self.output {
            Output::Signs(signs, bytes) => write_signs(simd, self.verdicts, *signs, &mut bytes[self.rows]),
            Output::Bits(bitmaps) => {
                let Verdicts { left_valid, right_valid, less, greater, unknown } = self.verdicts;
                let masks = inlined!(|group, _: &[u8]| Masks {
                    left_valid: left_valid.get(simd, group),
                    right_valid: right_valid.get(simd, group),
                    less: less.get(simd, group),
                    greater: greater.get(simd, group),
                    unknown: unknown.get(simd, group),
                });
                bitmaps.write(simd, self.rows, masks);
                true
            }
        }
    }
}

impl Bitmaps<'_> {
    /// Writes the comparison's answers, 512 rows at a time. `masks` gets their number, and the value bits now there.
    #[inline(always)]
    pub fn write<S: Simd>(&mut self, simd: S, rows: Range<usize>, masks: impl Fn(usize, &[u8]) -> Masks<S::Full>) {
        use Comparison::*;

        let all_if = inlined!(|condition: bool| simd.splat(0_u64.wrapping_sub(condition.into())));
        let counts_less = all_if(!matches!(self.comparison, Greater | LessOrEqual));
        let counts_greater = all_if(!matches!(self.comparison, Less | GreaterOrEqual));
        let is_negated = all_if(matches!(self.comparison, Equal | LessOrEqual | GreaterOrEqual | NotDistinct));
        let counts_nulls = all_if(matches!(self.comparison, Distinct | NotDistinct));

        let bytes = rows.start / 8..rows.end.div_ceil(8);
        let (values, mut validity) =
            (&mut self.values[bytes.clone()], self.validity.as_mut().map(|bits| &mut bits[bytes]));
        for (group, values) in values.chunks_mut(64).enumerate() {
            let Masks { left_valid, right_valid, less, greater, unknown } = masks(group, values);
            let decided = (left_valid & right_valid).without(unknown);
            let holds = (less & counts_less | greater & counts_greater) & decided | (left_valid ^ right_valid);
            simd.store_up_to((holds ^ is_negated) & (decided | counts_nulls), values);
            if let Some(validity) = &mut validity {
                simd.store_up_to(decided | counts_nulls, &mut validity[64 * group..]);
            }
        }
        [Some(values), validity].into_iter().flatten().for_each(|bitmap| clear_padding(bitmap, rows.len()));
    }
}

#[inline(always)]
fn write_signs<S: Simd>(simd: S, verdicts: &Verdicts, signs: Signs, bytes: &mut [u8]) -> bool {
    let mut any_unknown = 0;
    for (word, bytes) in bytes.chunks_mut(64).enumerate() {
        let (left, right) = (verdicts.left_valid.0[word], verdicts.right_valid.0[word]);
        let cases = [
            (verdicts.less.0[word], signs.less),
            (verdicts.greater.0[word], signs.greater),
            (verdicts.unknown.0[word], UNKNOWN),
            (!left, signs.left_null),
            (!right, signs.right_null),
            (!left & !right, signs.both_null),
        ];
        let mut vector = simd.splat(0);
        for (rows, sign) in cases {
            vector = vector.blend::<1>(rows, simd.splat(u64::from_le_bytes([sign as u8; 8])));
        }
        simd.store_up_to(vector, bytes);
        any_unknown |= verdicts.unknown.0[word] & left & right & low_bits(bytes.len());
    }
    any_unknown == 0
}
