//! What was found about a batch of pairs of rows, and the results that follow from it.

use std::ops::Range;

use zerocopy::IntoBytes;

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
    Bits { comparison: Comparison, values: &'a mut [u8], validity: Option<&'a mut [u8]> },
    Signs(Signs, &'a mut [u8]),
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
            Output::Bits { comparison, values, validity } => {
                let (true_bits, valid_bits) = answers(simd, self.verdicts, *comparison);
                write_bits(&true_bits, &self.rows, values);
                if let Some(validity) = validity {
                    write_bits(&valid_bits, &self.rows, validity);
                }
                true
            }
        }
    }
}

#[inline(always)]
fn write_bits(bits: &Block, rows: &Range<usize>, bitmap: &mut [u8]) {
    let bitmap = &mut bitmap[rows.start / 8..rows.end.div_ceil(8)];
    // A copy of known length is a few stores instead of a call.
    if let Ok(whole) = <&mut [u8; size_of::<Block>()]>::try_from(&mut *bitmap) {
        whole.copy_from_slice(bits.0.as_bytes());
    } else {
        bitmap.copy_from_slice(&bits.0.as_bytes()[..bitmap.len()]);
    }
    clear_padding(bitmap, rows.len());
}

/// The rows for which a comparison is true, and those for which it is not null.
#[inline(always)]
fn answers<S: Simd>(simd: S, verdicts: &Verdicts, comparison: Comparison) -> (Block, Block) {
    use Comparison::*;

    let all_if = inlined!(|condition: bool| simd.splat(0_u64.wrapping_sub(condition.into())));
    let counts_less = all_if(!matches!(comparison, Greater | LessOrEqual));
    let counts_greater = all_if(!matches!(comparison, Less | GreaterOrEqual));
    let is_negated = all_if(matches!(comparison, Equal | LessOrEqual | GreaterOrEqual | NotDistinct));
    let counts_nulls = all_if(matches!(comparison, Distinct | NotDistinct));

    let decided = inlined!(|group| {
        (verdicts.left_valid.get(simd, group) & verdicts.right_valid.get(simd, group))
            .without(verdicts.unknown.get(simd, group))
    });
    let valid = inlined!(|group| decided(group) | counts_nulls);
    let value = inlined!(|group| {
        let by_value =
            verdicts.less.get(simd, group) & counts_less | verdicts.greater.get(simd, group) & counts_greater;
        let by_nulls = verdicts.left_valid.get(simd, group) ^ verdicts.right_valid.get(simd, group);
        ((by_value & decided(group) | by_nulls) ^ is_negated) & valid(group)
    });
    (Block::from_vectors(simd, value), Block::from_vectors(simd, valid))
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
        match bytes.first_chunk_mut() {
            Some(whole) => simd.store(vector, whole),
            None => bytes.copy_from_slice(&simd.to_group(vector).as_bytes()[..bytes.len()]),
        }
        any_unknown |= verdicts.unknown.0[word] & left & right & low_bits(bytes.len());
    }
    any_unknown == 0
}
