//! Comparing values of any type: by their prefixes, 64 pairs at once, and in full only where those tie.

use std::ops::Range;

use super::Job;
use super::verdicts::{Masks, Verdicts};
use crate::Result;
use crate::bits::{low_bits, ones};
use crate::keys::Values;
use crate::order::column::Fault;
use crate::order::prefix::{Prefixes, Rows, Style, inline_string_bytes};
use crate::order::rules::Outcome;
use crate::order::{Layout, NestedNulls, strings};
use crate::simd::{Block, Kernel, Simd};

/// After a block whose prefixes mostly tie, this many are compared in full without reading theirs.
const REST_BLOCKS: u32 = 31;

pub(super) struct Screen<'a> {
    job: Job<'a>,
    style: Style,
    left: Prefixes,
    right: Prefixes,
    has_read_constant: bool,
    resting_for: u32,
}

impl<'a> Screen<'a> {
    pub fn new(job: Job<'a>) -> Self {
        let inline_bytes = inline_string_bytes(job.left);
        let style = if job.rules.only_equality { Style::equality } else { Style::order }(inline_bytes.unwrap_or(7));
        Self { job, style, left: Prefixes::NONE, right: Prefixes::NONE, has_read_constant: false, resting_for: 0 }
    }

    pub fn fill(&mut self, rows: Range<usize>, verdicts: &mut Verdicts) -> Result<()> {
        for (word, first) in rows.clone().step_by(64).enumerate() {
            verdicts.set_word(word, self.compare([Rows::From(first); 2], low_bits(rows.end - first))?);
        }
        Ok(())
    }

    /// Compares the pairs of rows that `present` names. A constant's rows are ignored.
    #[inline(always)]
    pub fn compare(&mut self, [left, right]: [Rows; 2], present: u64) -> Result<Masks<u64>, Fault> {
        let right = if self.job.is_constant { Rows::Listed(&Block::ZERO) } else { right };
        self.job.backend.run(CompareBlock { screen: self, left, right, present })
    }
}

struct CompareBlock<'a, 'b> {
    screen: &'a mut Screen<'b>,
    left: Rows<'a>,
    right: Rows<'a>,
    present: u64,
}

impl Kernel for CompareBlock<'_, '_> {
    type Output = Result<Masks<u64>, Fault>;

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) -> Self::Output {
        let job = self.screen.job;
        let (mut masks, ties) = match self.left {
            Rows::From(first) if self.screen.resting_for > 0 => {
                self.screen.resting_for -= 1;
                let right_valid = if job.is_constant { self.screen.right.valid } else { job.right.valid_word(first) };
                let left_valid = job.left.valid_word(first);
                (Masks { left_valid, right_valid, ..Masks::default() }, left_valid & right_valid)
            }
            _ => self.by_prefixes(simd)?,
        };
        if ties == 0 {
            return Ok(masks);
        }
        if let (Layout::Strings(a), Layout::Strings(b)) = (&job.left.layout, &job.right.layout) {
            self.strings_in_full(simd, [*a, *b], ties, &mut masks).ok_or(Fault::String)?;
        } else {
            for lane in ones(ties) {
                masks.record(lane, job.rules.rows((job.left, self.left.get(lane)), (job.right, self.right.get(lane)))?);
            }
        }
        Ok(masks)
    }
}

impl CompareBlock<'_, '_> {
    /// What the prefixes decide, and the pairs that they leave open.
    #[inline(always)]
    fn by_prefixes<S: Simd>(&mut self, simd: S) -> Result<(Masks<u64>, u64), Fault> {
        let Screen { job, style, left, right, has_read_constant, resting_for } = self.screen;
        left.read(simd, job.left, self.left, self.present, *style)?;
        if !*has_read_constant {
            right.read(simd, job.right, self.right, if job.is_constant { u64::MAX } else { self.present }, *style)?;
            *has_read_constant = job.is_constant;
        }
        let both = left.valid & right.valid;
        let (mut less, mut greater) = if job.rules.nulls == NestedNulls::Lowest {
            let (left, right) = (left.lower_nulls(simd), right.lower_nulls(simd));
            (right.greater(simd, &left), left.greater(simd, &right))
        } else {
            (right.words.greater(simd, &left.words), left.words.greater(simd, &right.words))
        };
        let mut unknown = 0;
        if job.rules.nulls == NestedNulls::Indeterminate {
            let nulls = left.nulls(simd) | right.nulls(simd);
            (less, greater) = (less & !nulls, greater & !nulls);
            // Equality looks on past a null, and an empty list may end before the other value reaches its null.
            if !job.rules.only_equality {
                unknown = nulls & !(left.empty_lists(simd) | right.empty_lists(simd));
            }
        }
        let ties = both & !(less | greater | unknown | left.whole & right.whole);
        if ties.count_ones() > both.count_ones() / 4 * 3 + 3 && !job.left.is_encoded() && !job.right.is_encoded() {
            *resting_for = REST_BLOCKS;
        }
        Ok((Masks { left_valid: left.valid, right_valid: right.valid, less, greater, unknown }, ties))
    }

    /// Each arm gets its own loop, in which the layouts are known.
    #[inline(always)]
    fn strings_in_full<S: Simd>(&self, simd: S, [a, b]: [Values; 2], ties: u64, masks: &mut Masks<u64>) -> Option<()> {
        macro_rules! compare_each {
            ($lane:ident => $left:expr, $right:expr) => {{
                let mut found = Masks::default();
                if self.screen.job.rules.only_equality {
                    for $lane in ones(ties) {
                        found.less |= u64::from(!strings::are_equal(simd, $left, $right)) << $lane;
                    }
                } else {
                    for $lane in ones(ties) {
                        found.record($lane, Outcome::from(strings::order(simd, $left, $right)));
                    }
                }
                (masks.less, masks.greater) = (masks.less | found.less, masks.greater | found.greater);
            }};
        }
        match (a, b, self.left) {
            (Values::Offsets32 { .. }, _, Rows::From(first)) if self.screen.job.is_constant => {
                let constant = b.string(0)?;
                compare_each!(lane => a.string(first + lane)?, constant);
            }
            (Values::Offsets32 { .. }, Values::Offsets32 { .. }, Rows::From(first)) => {
                compare_each!(lane => a.string(first + lane)?, b.string(first + lane)?);
            }
            _ => compare_each!(lane => a.string(self.left.get(lane))?, b.string(self.right.get(lane))?),
        }
        Some(())
    }
}
