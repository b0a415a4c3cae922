//! Comparing values of any type: by their prefixes, 64 pairs at once, and in full only where those tie.

use std::cell::OnceCell;
use std::ops::Range;

use super::Job;
use super::verdicts::{Masks, Verdicts};
use crate::bits::{low_bits, ones};
use crate::order::column::Fault;
use crate::order::prefix::{FEW, Prefixes, Rows, Style};
use crate::order::rules::Prepared;
use crate::order::{Layout, NestedNulls};
use crate::simd::{Block, Kernel, Simd};

/// Stops the reading of prefixes for a while after a block in which most of them tie.
#[derive(Default)]
pub(super) struct Rest(u32);

impl Rest {
    #[inline(always)]
    pub fn is_resting(&mut self) -> bool {
        self.0 = self.0.saturating_sub(1);
        self.0 > 0
    }

    #[inline(always)]
    pub fn note(&mut self, ties: u64, pairs: u64) {
        if ties.count_ones() > FEW + pairs.count_ones() / 4 * 3 {
            self.0 = 32;
        }
    }
}

pub(super) struct Screen<'a> {
    job: Job<'a>,
    style: Style,
    left: Prefixes,
    right: Prefixes,
    has_read_constant: bool,
    rest: Rest,
    in_full: OnceCell<Prepared<'a>>,
    /// Structs are screened a field at a time. These are the fields that have been reached.
    fields: Vec<Screen<'a>>,
}

impl<'a> Screen<'a> {
    pub fn new(job: Job<'a>) -> Self {
        let (left, right, rest) = (Prefixes::NONE, Prefixes::NONE, Rest::default());
        let style = Style::for_comparing(job.left, job.rules.only_equality);
        Self { job, style, left, right, has_read_constant: false, rest, in_full: OnceCell::new(), fields: Vec::new() }
    }

    pub fn fill(&mut self, rows: Range<usize>, verdicts: &mut Verdicts) -> Result<(), Fault> {
        for (word, first) in rows.clone().step_by(64).enumerate() {
            verdicts.set_word(word, self.compare([Rows::From(first); 2], low_bits(rows.end - first))?);
        }
        Ok(())
    }

    /// Compares the pairs of rows that `present` names. A constant's rows are ignored.
    #[inline(always)]
    pub fn compare(&mut self, [left, right]: [Rows; 2], present: u64) -> Result<Masks<u64>, Fault> {
        let Job { left: left_node, right: right_node, is_constant, .. } = self.job;
        let rows = [left, if is_constant { Rows::Listed(&Block::ZERO) } else { right }];
        let mut masks = Masks::default();
        let ties = match left {
            Rows::From(first) if !left_node.is_encoded() && !right_node.is_encoded() => {
                [masks.left_valid, masks.right_valid] = self.job.valid_words(first);
                let both = masks.left_valid & masks.right_valid & present;
                if let Layout::Struct(_) = left_node.layout {
                    self.by_fields(rows, both, &mut masks)?
                } else if self.rest.is_resting() {
                    both
                } else {
                    let ties = self.by_prefixes(&rows, present, &mut masks)?;
                    self.rest.note(ties, both);
                    ties
                }
            }
            _ => self.by_prefixes(&rows, present, &mut masks)?,
        };
        for lane in ones(ties) {
            let in_full = self.in_full.get_or_init(|| self.job.rules.prepare(left_node, right_node));
            masks.record(lane, in_full(rows[0].get(lane), rows[1].get(lane))?);
        }
        Ok(masks)
    }

    /// Records what the prefixes decide, and returns the pairs that they leave open.
    #[inline(always)]
    fn by_prefixes(&mut self, rows: &[Rows; 2], present: u64, masks: &mut Masks<u64>) -> Result<u64, Fault> {
        self.job.backend.run(ByPrefixes { screen: self, rows, present, masks })
    }

    /// As [`by_prefixes`](Self::by_prefixes), going from field to field while many structs tie.
    #[inline(never)]
    fn by_fields(&mut self, rows: [Rows; 2], mut ties: u64, masks: &mut Masks<u64>) -> Result<u64, Fault> {
        let (Layout::Struct(left), Layout::Struct(right)) = (&self.job.left.layout, &self.job.right.layout) else {
            unreachable!("the columns are structs")
        };
        let rules = self.job.rules;
        for (number, (left, right)) in left.iter().zip(right).enumerate() {
            if ties.count_ones() < FEW {
                masks.unknown &= !ties;
                return Ok(ties);
            }
            if number == self.fields.len() {
                self.fields.push(Screen::new(Job { left, right, ..self.job }));
            }
            let field = self.fields[number].compare(rows, ties)?;
            let (both, only_left, only_right) = (
                field.left_valid & field.right_valid,
                field.left_valid & !field.right_valid,
                field.right_valid & !field.left_valid,
            );
            let [less, greater, unknown] = match rules.nulls {
                NestedNulls::Highest => [only_left, only_right, 0],
                NestedNulls::Lowest => [only_right, only_left, 0],
                NestedNulls::Indeterminate => [0, 0, !both],
            };
            let (less, greater) = (ties & (field.less & both | less), ties & (field.greater & both | greater));
            let unknown = ties & (field.unknown & both | unknown);
            (masks.less, masks.greater) = (masks.less | less, masks.greater | greater);
            masks.unknown = (masks.unknown | unknown) & !(less | greater);
            ties &= !(less | greater | if rules.only_equality { 0 } else { unknown });
        }
        Ok(0)
    }
}

struct ByPrefixes<'a, 'b> {
    screen: &'a mut Screen<'b>,
    rows: &'a [Rows<'a>; 2],
    present: u64,
    masks: &'a mut Masks<u64>,
}

impl Kernel for ByPrefixes<'_, '_> {
    type Output = Result<u64, Fault>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Screen { job, style, left, right, has_read_constant, .. } = self.screen;
        left.read(simd, job.left, self.rows[0], self.present, *style)?;
        if !*has_read_constant {
            right.read(simd, job.right, self.rows[1], if job.is_constant { u64::MAX } else { self.present }, *style)?;
            *has_read_constant = job.is_constant;
        }
        // The prefixes of flat values have no markers.
        let nulls = if job.left.is_nested() { job.rules.nulls } else { NestedNulls::Highest };
        let (mut less, mut greater) = if nulls == NestedNulls::Lowest {
            let (left, right) = (left.lower_nulls(simd), right.lower_nulls(simd));
            (right.greater(simd, &left), left.greater(simd, &right))
        } else {
            (right.words.greater(simd, &left.words), left.words.greater(simd, &right.words))
        };
        let mut unknown = 0;
        if nulls == NestedNulls::Indeterminate {
            let nulls = left.nulls(simd) | right.nulls(simd);
            (less, greater) = (less & !nulls, greater & !nulls);
            // Equality looks on past a null, and an empty list may end before the other value reaches its null.
            if !job.rules.only_equality {
                unknown = nulls & !(left.empty_lists(simd) | right.empty_lists(simd));
            }
        }
        *self.masks = Masks { left_valid: left.valid, right_valid: right.valid, less, greater, unknown };
        Ok(left.valid & right.valid & !(less | greater | unknown | left.whole & right.whole))
    }
}
