//! Comparing flat numbers and booleans, whole vectors at a time.

use std::ops::Range;

use zerocopy::IntoBytes;

use super::verdicts::Verdicts;
use super::{Job, Question};
use crate::bits::Bits;
use crate::order::Layout;
use crate::order::number::{Floats, Number, for_number};
use crate::simd::{Block, Kernel, Lanes, Simd, inlined};

/// The bytes of 64 of the widest numbers.
type Padded = [Block; 4];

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
        read_bits(job.left.validity, false, &rows, &mut verdicts.left_valid);
        read_bits(job.right.validity, job.is_constant, &rows, &mut verdicts.right_valid);
        match (&job.left.layout, &job.right.layout) {
            (Layout::Numbers(number, left), Layout::Numbers(_, right)) => {
                simd.run(CompareNumbers { job, number: *number, bytes: [left, right], rows, verdicts });
            }
            (Layout::Booleans(left), Layout::Booleans(right)) => {
                let (mut a, mut b) = (Block::ZERO, Block::ZERO);
                read_bits(Some(*left), false, &rows, &mut a);
                read_bits(Some(*right), job.is_constant, &rows, &mut b);
                verdicts.less = Block::from_words(|word| !a.0[word] & b.0[word]);
                verdicts.greater = Block::from_words(|word| a.0[word] & !b.0[word]);
            }
            _ => unreachable!("the columns are flat, and of one type"),
        }
    }
}

#[inline(always)]
fn read_bits(bits: Option<Bits>, is_constant: bool, rows: &Range<usize>, words: &mut Block) {
    match bits {
        Some(bits) if !is_constant => bits.read_words(rows.start, &mut words.0[..rows.len().div_ceil(64)]),
        _ => words.0 = [if bits.is_none_or(|bits| bits.get(0)) { u64::MAX } else { 0 }; Block::ROWS],
    }
}

struct CompareNumbers<'a> {
    job: &'a Job<'a>,
    number: Number,
    bytes: [&'a [u8]; 2],
    rows: Range<usize>,
    verdicts: &'a mut Verdicts,
}

impl Kernel for CompareNumbers<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { job, number, bytes: [left, right], rows, verdicts } = self;
        let (width, whole) = (number.width(), rows.len() / 64);
        let (start, rest) = (rows.start * width, (rows.start + 64 * whole) * width..rows.end * width);
        let (mut constant, mut last_left, mut last_right);
        let right = if job.is_constant {
            constant = [Block::ZERO; 4];
            repeat(&right[..width], &mut constant);
            Operand { bytes: constant.as_bytes(), step: 0 }
        } else {
            Operand { bytes: &right[start..], step: 64 * width }
        };
        let mut operands = [Operand { bytes: &left[start..], step: 64 * width }, right];
        simd.run(Words { number, question: job.question, operands, words: 0..whole, verdicts });
        if !rest.is_empty() {
            let rest = rest.start - start..rest.end - start;
            (last_left, last_right) = ([Block::ZERO; 4], [Block::ZERO; 4]);
            for (operand, padded) in operands.iter_mut().zip([&mut last_left, &mut last_right]) {
                if operand.step != 0 {
                    padded.as_mut_bytes()[..rest.len()].copy_from_slice(&operand.bytes[rest.clone()]);
                    *operand = Operand { bytes: padded.as_bytes(), step: 0 };
                }
            }
            simd.run(Words { number, question: job.question, operands, words: whole..whole + 1, verdicts });
        }
    }
}

/// Fills the bytes of 64 rows with one number.
#[inline(always)]
fn repeat(number: &[u8], padded: &mut Padded) {
    let mut vector = [0; 64];
    vector.iter_mut().enumerate().for_each(|(at, byte)| *byte = number[at & (number.len() - 1)]);
    padded.as_mut_bytes().as_chunks_mut().0[..number.len()].fill(vector);
}

/// Runs of 64 numbers, `step` bytes apart.
#[derive(Clone, Copy)]
struct Operand<'a> {
    bytes: &'a [u8],
    step: usize,
}

impl<'a> Operand<'a> {
    #[inline(always)]
    fn vectors<const WIDTH: usize>(self, word: usize) -> &'a [[u8; 64]; WIDTH] {
        self.bytes[word * self.step..].as_chunks().0.first_chunk().expect("an operand has whole words")
    }
}

/// Answers the question for some words of the verdicts.
struct Words<'a> {
    number: Number,
    question: Question,
    operands: [Operand<'a>; 2],
    words: Range<usize>,
    verdicts: &'a mut Verdicts,
}

impl Kernel for Words<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { number, question, operands: [left, right], .. } = self;
        let (less, greater) = (&mut self.verdicts.less.0[self.words.clone()], &mut self.verdicts.greater.0[self.words]);
        if question == Question::Different {
            return fill::<true, S>(simd, number, left, right, less);
        }
        for (skipped_for, a, b, words) in
            [(Question::Less, left, right, greater), (Question::Greater, right, left, less)]
        {
            if question != skipped_for {
                fill::<false, S>(simd, number, a, b, words);
            }
        }
    }
}

/// Sets the bit of each row in which `a` is greater than `b`, or with `DIFFERENT`, is not equal to it.
#[inline(always)]
fn fill<const DIFFERENT: bool, S: Simd>(simd: S, number: Number, a: Operand, b: Operand, words: &mut [u64]) {
    match number.width() {
        16 => wide::<16, 2, DIFFERENT, S>(simd, number, a, b, words),
        32 => wide::<32, 4, DIFFERENT, S>(simd, number, a, b, words),
        _ => for_number!(number, narrow::<_, _, DIFFERENT, S>(simd, number, a, b, words)),
    }
}

#[inline(always)]
fn narrow<const WIDTH: usize, const FLOAT: bool, const DIFFERENT: bool, S: Simd>(
    simd: S,
    number: Number,
    a: Operand,
    b: Operand,
    words: &mut [u64],
) {
    let ranker = number.ranker::<WIDTH, _>(simd.splat(0));
    let rank = inlined!(|bytes| match simd.load(bytes) {
        numbers if FLOAT => ranker.float(numbers, Floats::ByValue),
        numbers if DIFFERENT => numbers,
        numbers => ranker.integer(numbers),
    });
    for (word, bits) in words.iter_mut().enumerate() {
        let (a, b, mut mask) = (a.vectors::<WIDTH>(word), b.vectors::<WIDTH>(word), 0);
        for vector in 0..WIDTH {
            let (a, b) = (rank(&a[vector]), rank(&b[vector]));
            mask |= if DIFFERENT { a.equal::<WIDTH>(b) } else { a.greater::<WIDTH>(b) } << (vector * 64 / WIDTH);
        }
        *bits = if DIFFERENT { !mask } else { mask };
    }
}

/// Compares all the 64-bit limbs at once. Each limb's verdict then passes up to the next, unless that has its own.
#[inline(always)]
fn wide<const WIDTH: usize, const LIMBS: usize, const DIFFERENT: bool, S: Simd>(
    simd: S,
    number: Number,
    a: Operand,
    b: Operand,
    words: &mut [u64],
) {
    let flips = std::array::from_fn(|limb| if limb % LIMBS == LIMBS - 1 { number.flip() } else { 1 << 63 });
    let flips = simd.load_group(&flips);
    for (word, bits) in words.iter_mut().enumerate() {
        let (a, b) = (a.vectors::<WIDTH>(word), b.vectors::<WIDTH>(word));
        *bits = 0;
        for part in 0..LIMBS {
            let pair = inlined!(|group: usize| (simd.load(&a[8 * part + group]), simd.load(&b[8 * part + group])));
            let equal = Block::mask(inlined!(|group| pair(group).0.equal::<8>(pair(group).1)));
            let greater = inlined!(|group| (pair(group).0 ^ flips).greater::<8>(pair(group).1 ^ flips));
            let own = if DIFFERENT { !equal } else { Block::mask(greater) };
            let verdicts = (1..LIMBS).fold(own, |below, _| own | equal & below << 1);
            *bits |= every_nth_bit::<LIMBS>(verdicts >> (LIMBS - 1)) << (part * 64 / LIMBS);
        }
    }
}

/// Packs bits 0, `N`, `2 * N` and so on, for an `N` of 2 or 4.
#[inline(always)]
fn every_nth_bit<const N: usize>(mut word: u64) -> u64 {
    const MASKS: [u64; 5] =
        [0x3333_3333_3333_3333, 0x0f0f_0f0f_0f0f_0f0f, 0x00ff_00ff_00ff_00ff, 0x0000_ffff_0000_ffff, 0xffff_ffff];
    for _ in 0..N / 2 {
        word &= 0x5555_5555_5555_5555;
        for (step, mask) in MASKS.into_iter().enumerate() {
            word = (word | word >> (1 << step)) & mask;
        }
    }
    word
}
