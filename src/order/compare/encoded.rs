//! Comparing each value of a dictionary, or each run, once.

use std::ops::Range;

use super::Job;
use super::screen::Screen;
use super::verdicts::{Masks, Output, Signs, Verdicts};
use crate::bits::low_bits;
use crate::order::column::Fault;
use crate::order::number::Number;
use crate::order::prefix::{Prefixes, Rows, Style};
use crate::order::{Layout, Node, Runs, UNKNOWN};
use crate::simd::{Block, Kernel, Simd};
use crate::{Result, memory};

const NULL: i8 = UNKNOWN + 1;

/// A dictionary against a constant: each value's outcome, for the rows to look up.
pub(super) struct Lookup<'a> {
    job: Job<'a>,
    outcomes: Vec<u8>,
    constant_is_valid: bool,
}

impl<'a> Lookup<'a> {
    pub fn new(job: Job<'a>) -> Result<Self> {
        let Layout::Dictionary { values, .. } = &job.left.layout else { unreachable!("the column is a dictionary") };
        // The spare bytes let a whole word be read at any outcome.
        let mut outcomes = memory::zeroed_vec(values.len + 8)?;
        let signs = Signs { less: -1, greater: 1, left_null: NULL, right_null: 0, both_null: NULL };
        Job { left: values, ..job }.run(&mut Output::Signs(signs, &mut outcomes))?;
        Ok(Self { job, outcomes, constant_is_valid: job.right.locate(0)?.is_some() })
    }

    pub fn fill(&self, rows: Range<usize>, verdicts: &mut Verdicts) -> Result<()> {
        let Layout::Dictionary { indices, limit, .. } = self.job.left.layout else { unreachable!("`new` checked it") };
        let values = Node { len: limit, validity: None, layout: Layout::Numbers(Number::BYTE, &self.outcomes) };
        let outcomes =
            Node { layout: Layout::Dictionary { indices, limit, values: Box::new(values) }, ..*self.job.left };
        let right_valid = if self.constant_is_valid { u64::MAX } else { 0 };
        Ok(self.job.backend.run(LookUp { outcomes: &outcomes, right_valid, rows, verdicts })?)
    }
}

struct LookUp<'a> {
    outcomes: &'a Node<'a>,
    right_valid: u64,
    rows: Range<usize>,
    verdicts: &'a mut Verdicts,
}

impl Kernel for LookUp<'_> {
    type Output = Result<(), Fault>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let (mut read, ranked) = (Prefixes::NONE, |sign: i8| i64::from(sign) << Number::BYTE.shift());
        for (word, first) in self.rows.clone().step_by(64).enumerate() {
            read.read(simd, self.outcomes, Rows::From(first), low_bits(self.rows.end - first), Style::ORDER)?;
            let masks = Masks {
                left_valid: read.valid & !read.words.equal_to(simd, ranked(NULL)),
                right_valid: self.right_valid,
                less: read.words.equal_to(simd, ranked(-1)),
                greater: read.words.equal_to(simd, ranked(1)),
                unknown: read.words.equal_to(simd, ranked(UNKNOWN)),
            };
            self.verdicts.set_word(word, masks);
        }
        Ok(())
    }
}

/// Runs against runs or a constant: one comparison for each stretch of rows in which neither side changes.
pub(super) struct Segments<'a> {
    /// A constant has none.
    runs: [Option<&'a Runs<'a>>; 2],
    screen: Screen<'a>,
}

impl<'a> Segments<'a> {
    pub fn new(job: Job<'a>) -> Self {
        let split = |node: &'a Node<'a>| match &node.layout {
            Layout::Runs(runs, values) => (Some(runs), &**values),
            _ => unreachable!("the column has runs"),
        };
        let ((left_runs, left), (right_runs, right)) =
            (split(job.left), if job.is_constant { (None, job.right) } else { split(job.right) });
        Self { runs: [left_runs, right_runs], screen: Screen::new(Job { left, right, ..job }) }
    }

    pub fn fill(&mut self, rows: Range<usize>, verdicts: &mut Verdicts) -> Result<()> {
        // Each mask first gets a bit at every row where it changes, and is then summed along the rows.
        *verdicts = Verdicts::NONE;
        let (mut row, mut carried) = (rows.start, [0; 5]);
        let mut current = self.runs.map(|runs| runs.map_or(0, |runs| runs.find(row)));
        while row < rows.end {
            let (mut picked, mut starts, mut count) = ([Block::ZERO; 2], [0; 64], 0);
            while row < rows.end && count < 64 {
                let ends = [0, 1].map(|side| self.runs[side].map_or(usize::MAX, |runs| runs.end(current[side])));
                starts[count] = row - rows.start;
                row = ends[0].min(ends[1]);
                for side in 0..2 {
                    picked[side].0[count] = current[side] as u64;
                    current[side] += usize::from(ends[side] == row);
                }
                count += 1;
            }
            let masks = self.screen.compare(picked.each_ref().map(Rows::Listed), low_bits(count))?;
            for ((changes, mask), carried) in verdicts.each_mut().into_iter().zip(masks.to_array()).zip(&mut carried) {
                for segment in crate::bits::ones((mask ^ (mask << 1 | *carried)) & low_bits(count)) {
                    changes.0[starts[segment] / 64] |= 1 << (starts[segment] % 64);
                }
                *carried = mask >> 63;
            }
        }
        for mask in verdicts.each_mut() {
            let summed = Block::from_words(|word| (0..6).fold(mask.0[word], |bits, step| bits ^ bits << (1 << step)));
            let mut carried = 0;
            for (word, summed) in mask.0.iter_mut().zip(summed.0) {
                *word = summed ^ carried;
                carried = (*word as i64 >> 63) as u64;
            }
        }
        Ok(())
    }
}
