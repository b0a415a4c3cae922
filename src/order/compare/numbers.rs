//! Comparing flat numbers and booleans, whole vectors at a time.

use std::ops::Range;

use zerocopy::IntoBytes;

use super::verdicts::{Bitmaps, Masks, Verdicts};
use super::{Job, Question};
use crate::bits::Bits;
use crate::order::Layout;
use crate::order::number::{Floats, Number, for_number, limbs_greater};
use crate::simd::{Block, CACHED_BYTES, Kernel, Lanes, Simd, inlined, prefetch_ahead_of};

/// Few enough rows that their bits stay in cache between two passes.
const STRETCH: usize = 1 << 16;

/// Compares numbers straight into the result, and then applies the nulls to it.
pub(super) struct CompareToBits<'a, 'b> {
    pub job: &'a Job<'a>,
    pub bitmaps: &'a mut Bitmaps<'b>,
}

impl Kernel for CompareToBits<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { job, bitmaps } = self;
        for first in (0..job.left.len).step_by(STRETCH) {
            let rows = first..job.left.len.min(first + STRETCH);
            answer(simd, job, job.question, rows.clone(), &mut bitmaps.values[first / 8..]);
            let masks = inlined!(|group: usize, answers: &[u8]| Masks {
                left_valid: read_bits(simd, job.left.validity, false, first + 512 * group),
                right_valid: read_bits(simd, job.right.validity, job.is_constant, first + 512 * group),
                less: simd.load_up_to(answers),
                greater: simd.load_up_to(answers),
                unknown: simd.splat(0),
            });
            bitmaps.write(simd, rows, masks);
        }
    }
}

/// Compares booleans, and numbers for a three-way result.
pub(super) struct CompareFlat<'a> {
    pub job: &'a Job<'a>,
    pub rows: Range<usize>,
    pub verdicts: &'a mut Verdicts,
}

impl Kernel for CompareFlat<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { job, rows, verdicts } = self;
        let read = inlined!(|bits, is_constant| {
            Block::from_vectors(
                simd,
                inlined!(|group: usize| read_bits(simd, bits, is_constant, rows.start + 512 * group)),
            )
        });
        verdicts.left_valid = read(job.left.validity, false);
        verdicts.right_valid = read(job.right.validity, job.is_constant);
        if let (&Layout::Booleans(left), &Layout::Booleans(right)) = (&job.left.layout, &job.right.layout) {
            let (a, b) = (read(Some(left), false), read(Some(right), job.is_constant));
            verdicts.less = Block::from_words(|word| !a.0[word] & b.0[word]);
            verdicts.greater = Block::from_words(|word| a.0[word] & !b.0[word]);
        } else {
            answer(simd, job, Question::Less, rows.clone(), verdicts.less.as_mut_bytes());
            answer(simd, job, Question::Greater, rows, verdicts.greater.as_mut_bytes());
        }
    }
}

/// The bits of 512 rows. An absent bitmap is all ones.
#[inline(always)]
fn read_bits<S: Simd>(simd: S, bits: Option<Bits>, is_constant: bool, first: usize) -> S::Full {
    match bits {
        Some(bits) if !is_constant => bits.vector(simd, first),
        _ => simd.splat(if bits.is_none_or(|bits| bits.get(0)) { u64::MAX } else { 0 }),
    }
}

/// Writes a bit for each row to the front of `bitmap`, whether or not it is null.
#[inline(always)]
fn answer<S: Simd>(simd: S, job: &Job, question: Question, rows: Range<usize>, bitmap: &mut [u8]) {
    let (&Layout::Numbers(number, left), &Layout::Numbers(_, right)) = (&job.left.layout, &job.right.layout) else {
        unreachable!("the columns are flat, and of one type")
    };
    let (width, whole, is_constant) = (number.width(), rows.len() / 64, job.is_constant);
    let (start, rest) = (rows.start * width, (rows.start + 64 * whole) * width..rows.end * width);
    let (words, last_bytes) = bitmap[..rows.len().div_ceil(8)].split_at_mut(8 * whole);
    let operands = [&left[start..], if is_constant { right } else { &right[start..] }];
    simd.run(Words { number, question, is_constant, operands, words: words.as_chunks_mut().0 });
    if !rest.is_empty() {
        let (mut padded, mut last) = ([[0; 64 * 32]; 2], [[0; 8]]);
        padded[0][..rest.len()].copy_from_slice(&left[rest.clone()]);
        let right = if is_constant { &right[..width] } else { &right[rest] };
        padded[1][..right.len()].copy_from_slice(right);
        simd.run(Words { number, question, is_constant, operands: [&padded[0], &padded[1]], words: &mut last });
        last_bytes.copy_from_slice(&last[0][..last_bytes.len()]);
    }
}

/// Answers a question about 64 numbers of each operand for each word.
struct Words<'a> {
    number: Number,
    question: Question,
    is_constant: bool,
    operands: [&'a [u8]; 2],
    words: &'a mut [[u8; 8]],
}

impl Kernel for Words<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        match self.number.width() {
            16 => self.answer::<16, S>(simd, Wide::<2>),
            32 => self.answer::<32, S>(simd, Wide::<4>),
            _ => for_number!(self.number, self.narrow::<_, _, S>(simd)),
        }
    }
}

impl Words<'_> {
    #[inline(always)]
    fn narrow<const WIDTH: usize, const FLOAT: bool, S: Simd>(self, simd: S) {
        self.answer::<WIDTH, S>(simd, Narrow::<FLOAT>);
    }

    #[inline(always)]
    fn answer<const WIDTH: usize, S: Simd>(self, simd: S, kind: impl Kind) {
        let (number, is_large) = (self.number, self.operands[0].len() > CACHED_BYTES);
        let [left, right] = self.operands.map(|bytes| bytes.as_chunks::<64>().0.as_chunks::<WIDTH>().0);
        macro_rules! against {
            ($rights:expr) => {
                match self.question {
                    Question::Different => against!($rights, |a, b| !kind.equal(simd, number, a, b)),
                    Question::Less => against!($rights, |a, b| kind.greater(simd, number, b, a)),
                    _ => against!($rights, |a, b| kind.greater(simd, number, a, b)),
                }
            };
            ($rights:expr, |$a:ident, $b:ident| $bits:expr) => {
                for ((word, $a), $b) in self.words.iter_mut().zip(left).zip($rights) {
                    if is_large {
                        prefetch_ahead_of($a.as_flattened());
                        prefetch_ahead_of($b.as_flattened());
                    }
                    *word = inlined!(|| $bits)().to_le_bytes();
                }
            };
        }
        if self.is_constant {
            let constant = [number.repeated(self.operands[1], 0); WIDTH];
            against!(std::iter::repeat(&constant));
        } else {
            against!(right);
        }
    }
}

/// The bytes of 64 numbers.
type Vectors<const WIDTH: usize> = [[u8; 64]; WIDTH];

/// How to get a bit for each of 64 pairs of numbers.
trait Kind: Copy {
    fn equal<const WIDTH: usize, S: Simd>(self, simd: S, number: Number, a: &Vectors<WIDTH>, b: &Vectors<WIDTH>)
    -> u64;

    fn greater<const WIDTH: usize, S: Simd>(
        self,
        simd: S,
        number: Number,
        a: &Vectors<WIDTH>,
        b: &Vectors<WIDTH>,
    ) -> u64;
}

/// Numbers that fit in a lane. Floats of two bytes, which processors cannot compare, are ranked.
#[derive(Clone, Copy)]
struct Narrow<const FLOAT: bool>;

impl<const FLOAT: bool> Kind for Narrow<FLOAT> {
    #[inline(always)]
    fn equal<const WIDTH: usize, S: Simd>(
        self,
        simd: S,
        number: Number,
        a: &Vectors<WIDTH>,
        b: &Vectors<WIDTH>,
    ) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = simd.avx512().filter(|_| FLOAT && WIDTH > 2) {
            // Only a NaN on both sides needs more than one comparison, and masks rule that out cheaply.
            let mut ordinary = u64::MAX;
            for pair in b.as_chunks::<2>().0 {
                ordinary = simd.load(&pair[0]).without_nans::<WIDTH>(simd.load(&pair[1]), ordinary);
            }
            if ordinary == crate::bits::low_bits(64 / WIDTH) {
                return simd
                    .join_masks::<WIDTH>(inlined!(|n: usize| simd.load(&a[n]).ieee_equal::<WIDTH>(simd.load(&b[n]))));
            }
        }
        if FLOAT && WIDTH > 2 {
            return simd
                .join_masks::<WIDTH>(inlined!(|n: usize| simd.load(&a[n]).float_equal::<WIDTH>(simd.load(&b[n]))));
        }
        let ranker = number.ranker::<WIDTH, _>(simd.splat(0));
        let rank =
            inlined!(|bytes| if FLOAT { ranker.float(simd.load(bytes), Floats::ByValue) } else { simd.load(bytes) });
        simd.join_masks::<WIDTH>(inlined!(|n: usize| rank(&a[n]).equal::<WIDTH>(rank(&b[n]))))
    }

    #[inline(always)]
    fn greater<const WIDTH: usize, S: Simd>(
        self,
        simd: S,
        number: Number,
        a: &Vectors<WIDTH>,
        b: &Vectors<WIDTH>,
    ) -> u64 {
        if FLOAT && WIDTH > 2 {
            return simd
                .join_masks::<WIDTH>(inlined!(|n: usize| simd.load(&a[n]).float_greater::<WIDTH>(simd.load(&b[n]))));
        }
        let ranker = number.ranker::<WIDTH, _>(simd.splat(0));
        let rank = inlined!(|bytes| match simd.load(bytes) {
            floats if FLOAT => ranker.float(floats, Floats::ByValue),
            integers => ranker.integer(integers),
        });
        simd.join_masks::<WIDTH>(inlined!(|n: usize| rank(&a[n]).greater::<WIDTH>(rank(&b[n]))))
    }
}

/// Integers of several 64-bit limbs.
#[derive(Clone, Copy)]
struct Wide<const LIMBS: usize>;

impl<const LIMBS: usize> Kind for Wide<LIMBS> {
    #[inline(always)]
    fn equal<const WIDTH: usize, S: Simd>(
        self,
        simd: S,
        number: Number,
        a: &Vectors<WIDTH>,
        b: &Vectors<WIDTH>,
    ) -> u64 {
        let limbs =
            inlined!(|of: &Vectors<WIDTH>, group: usize| number.limbs::<LIMBS, S>(simd, &of.as_chunks().0[group]));
        let equal = inlined!(|group| {
            let mut differences = simd.splat(0);
            for (a, b) in limbs(a, group).into_iter().zip(limbs(b, group)) {
                differences = differences | a ^ b;
            }
            differences.equal::<8>(simd.splat(0))
        });
        Block::mask(simd, equal)
    }

    #[inline(always)]
    fn greater<const WIDTH: usize, S: Simd>(
        self,
        simd: S,
        number: Number,
        a: &Vectors<WIDTH>,
        b: &Vectors<WIDTH>,
    ) -> u64 {
        let limbs =
            inlined!(|of: &Vectors<WIDTH>, group: usize| number.limbs::<LIMBS, S>(simd, &of.as_chunks().0[group]));
        Block::mask(simd, inlined!(|group| limbs_greater(&limbs(a, group), &limbs(b, group))))
    }
}
