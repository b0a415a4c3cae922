//! Comparing each value of a dictionary, or each run, once.

use std::ops::Range;

use super::Job;
use super::screen::Screen;
use super::verdicts::{Masks, Output, Signs, Verdicts};
use crate::bits::low_bits;
use crate::order::column::Fault;
use crate::order::prefix::{Cursor, Rows};
use crate::order::{Integers, Layout, Node, Runs, UNKNOWN};
use crate::simd::{Block, Kernel, Lanes, Simd, inlined};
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

    pub fn fill(&self, rows: Range<usize>, verdicts: &mut Verdicts) -> Result<(), Fault> {
        self.job.backend.run(LookUp { lookup: self, rows, verdicts })
    }
}

struct LookUp<'a> {
    lookup: &'a Lookup<'a>,
    rows: Range<usize>,
    verdicts: &'a mut Verdicts,
}

impl Kernel for LookUp<'_> {
    type Output = Result<(), Fault>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Lookup { job, outcomes, constant_is_valid } = self.lookup;
        let Layout::Dictionary { indices, limit, .. } = job.left.layout else { unreachable!("`new` checked it") };
        let mut found = [[0; 64]; Block::ROWS];
        for (first, found) in self.rows.clone().step_by(64).zip(&mut found) {
            let mut at = Cursor::new(Rows::From(first), job.left.valid_word(first));
            at.follow_indices(simd, indices, limit)?;
            let words = at.integers(simd, Integers { bytes: outcomes, width: 1 });
            *found = std::array::from_fn(|lane| words.0[lane] as u8);
        }
        for (word, (first, found)) in self.rows.step_by(64).zip(&found).enumerate() {
            let are = inlined!(|sign: i8| simd.load(found).equal::<1>(simd.splat(u64::from_le_bytes([sign as u8; 8]))));
            let (left_valid, right_valid) =
                (job.left.valid_word(first) & !are(NULL), if *constant_is_valid { u64::MAX } else { 0 });
            self.verdicts.set_word(
                word,
                Masks { left_valid, right_valid, less: are(-1), greater: are(1), unknown: are(UNKNOWN) },
            );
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

    pub fn fill(&mut self, rows: Range<usize>, verdicts: &mut Verdicts) -> Result<(), Fault> {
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
