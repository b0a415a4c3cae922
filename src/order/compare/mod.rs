//! A column against another, or against a constant.

mod encoded;
mod numbers;
mod screen;
mod text;
mod verdicts;

use arrow_array::BooleanArray;
use arrow_buffer::{BooleanBuffer, NullBuffer};
use zerocopy::IntoBytes;

use self::encoded::{Lookup, Segments};
use self::numbers::{CompareFlat, CompareToBits};
use self::screen::Screen;
use self::text::CompareText;
use self::verdicts::{Bitmaps, Output, Signs, Verdicts};
use super::column::Fault;
use super::rules::Rules;
use super::{Column, Layout, NestedNulls, Node, Order};
use crate::error::{check_room, ensure};
use crate::simd::Backend;
use crate::{Result, memory};

/// One of SQL's comparison operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// `=`
    Equal,
    /// `<>`
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
    /// `IS DISTINCT FROM`, under which a null at any depth equals a null.
    Distinct,
    /// `IS NOT DISTINCT FROM`.
    NotDistinct,
}

impl Comparison {
    /// The operator that gives the same answer with its operands exchanged.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::Greater => Self::Less,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::GreaterOrEqual => Self::LessOrEqual,
            symmetric => symmetric,
        }
    }

    /// The operator that is true where this one is false.
    pub fn negated(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::GreaterOrEqual,
            Self::GreaterOrEqual => Self::Less,
            Self::Greater => Self::LessOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Distinct => Self::NotDistinct,
            Self::NotDistinct => Self::Distinct,
        }
    }

    fn question(self) -> Question {
        match self {
            Self::Less | Self::GreaterOrEqual => Question::Less,
            Self::Greater | Self::LessOrEqual => Question::Greater,
            _ => Question::Different,
        }
    }
}

/// The least that has to be found out about each pair of rows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Question {
    Different,
    Less,
    Greater,
    Order,
}

/// Compares columns row by row. A column of one row stands for a constant.
///
/// Both columns have one type, in any encodings. Numbers of different widths or units are not converted.
#[derive(Clone, Copy, Debug)]
pub struct Comparator {
    order: Order,
    backend: Backend,
}

impl Default for Comparator {
    fn default() -> Self {
        Self::new(Order::default())
    }
}

impl Comparator {
    /// A comparator with these options.
    pub fn new(order: Order) -> Self {
        Self { order, backend: Backend::active() }
    }

    /// Runs this comparator's kernels on `backend` instead of the active one.
    pub fn with_backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// How many results comparing two columns gives.
    pub fn result_len(left: &Column, right: &Column) -> Result<usize> {
        let (left, right) = (left.len(), right.len());
        let fit = left == right || left == 1 || right == 1;
        ensure!(fit, Invalid, "the columns have {left} and {right} rows: a constant has one, and others equally many");
        Ok(if left == 1 { right } else { left })
    }

    /// The result is null where either row is, or where a nested null leaves it undecided.
    pub fn compare(&self, left: &Column, comparison: Comparison, right: &Column) -> Result<BooleanArray> {
        let len = Self::result_len(left, right)?;
        let (mut values, mut validity) = (memory::zeroed_vec(len.div_ceil(8))?, memory::zeroed_vec(len.div_ceil(8))?);
        self.compare_into(left, comparison, right, &mut values, Some(&mut validity))?;
        let [values, validity] = [values, validity].map(|bytes| BooleanBuffer::new(bytes.into(), 0, len));
        Ok(BooleanArray::new(values, Some(NullBuffer::new(validity)).filter(|nulls| nulls.null_count() > 0)))
    }

    /// As [`compare`](Self::compare), into bitmaps. A null's value bit is clear, so `values` alone is what WHERE keeps.
    pub fn compare_into(
        &self,
        left: &Column,
        comparison: Comparison,
        right: &Column,
        values: &mut [u8],
        validity: Option<&mut [u8]>,
    ) -> Result<()> {
        let len = Self::result_len(left, right)?;
        check_room("result", len.div_ceil(8), values.len())?;
        check_room("result's validity", len.div_ceil(8), validity.as_ref().map_or(usize::MAX, |bits| bits.len()))?;
        let (left, comparison, right) =
            if left.len() == len { (left, comparison, right) } else { (right, comparison.mirrored(), left) };
        let nulls = match comparison {
            Comparison::Distinct | Comparison::NotDistinct => NestedNulls::Highest,
            _ => self.order.nested_nulls,
        };
        self.job(left, right, comparison.question(), nulls)?.run(&mut Output::Bits(Bitmaps {
            comparison,
            values,
            validity,
        }))?;
        Ok(())
    }

    /// Writes -1, 0 or 1 for where each left row sorts beside the right one, or [`UNKNOWN`](super::UNKNOWN). Returns
    /// whether every pair was decided.
    pub fn three_way(&self, left: &Column, right: &Column, signs: &mut [i8]) -> Result<bool> {
        let len = Self::result_len(left, right)?;
        check_room("result", len, signs.len())?;
        let (left, right, side) = if left.len() == len { (left, right, 1) } else { (right, left, -1) };
        let less = if self.order.descending { side } else { -side };
        let left_null = if self.order.nulls_first { -side } else { side };
        let table = Signs { less, greater: -less, left_null, right_null: -left_null, both_null: 0 };
        self.job(left, right, Question::Order, self.order.nested_nulls)?
            .run(&mut Output::Signs(table, signs.as_mut_bytes()))
    }

    fn job<'a>(&self, left: &'a Column, right: &'a Column, question: Question, nulls: NestedNulls) -> Result<Job<'a>> {
        left.value_type.check_same(&right.value_type)?;
        let only_equality = question == Question::Different;
        if !only_equality {
            left.value_type.check_orderable()?;
        }
        let (rules, is_constant) = (Rules { only_equality, ..Rules::order(nulls) }, right.len() != left.len());
        Ok(Job { left: &left.root, right: &right.root, is_constant, question, rules, backend: self.backend })
    }
}

#[derive(Clone, Copy)]
struct Job<'a> {
    left: &'a Node<'a>,
    right: &'a Node<'a>,
    /// Whether the right column's one row stands for all.
    is_constant: bool,
    question: Question,
    rules: Rules,
    backend: Backend,
}

impl Job<'_> {
    /// Picks the fastest way that the layouts allow. Returns whether every pair of values was decided.
    fn run(self, output: &mut Output) -> Result<bool> {
        let has_runs = |node: &Node| matches!(node.layout, Layout::Runs(..));
        match (&self.left.layout, &mut *output) {
            (Layout::Numbers(..), Output::Bits(bitmaps)) if !self.right.is_encoded() => {
                self.backend.run(CompareToBits { job: &self, bitmaps });
                Ok(true)
            }
            (Layout::Numbers(..) | Layout::Booleans(_), _) if !self.right.is_encoded() => {
                self.in_batches(output, |rows, verdicts| {
                    self.backend.run(CompareFlat { job: &self, rows, verdicts });
                    Ok(())
                })
            }
            _ if CompareText::suits(&self) => {
                self.in_batches(output, |rows, verdicts| self.backend.run(CompareText { job: &self, rows, verdicts }))
            }
            (Layout::Dictionary { values, .. }, _) if self.is_constant && values.len <= self.left.len => {
                let lookup = Lookup::new(self)?;
                self.in_batches(output, |rows, verdicts| lookup.fill(rows, verdicts))
            }
            (Layout::Runs(..), _) if self.is_constant || has_runs(self.right) => {
                let mut segments = Segments::new(self);
                self.in_batches(output, |rows, verdicts| segments.fill(rows, verdicts))
            }
            _ => {
                let mut screen = Screen::new(self);
                self.in_batches(output, |rows, verdicts| screen.fill(rows, verdicts))
            }
        }
    }

    /// The rows from `first` on that each side's own bitmap calls valid.
    #[inline(always)]
    fn valid_words(&self, first: usize) -> [u64; 2] {
        let right = if self.is_constant {
            0_u64.wrapping_sub(self.right.is_valid(0).into())
        } else {
            self.right.valid_word(first)
        };
        [self.left.valid_word(first), right]
    }

    fn in_batches(
        &self,
        output: &mut Output,
        mut fill: impl FnMut(std::ops::Range<usize>, &mut Verdicts) -> Result<(), Fault>,
    ) -> Result<bool> {
        let (mut verdicts, mut all_decided) = (Verdicts::NONE, true);
        for first in (0..self.left.len).step_by(Verdicts::ROWS) {
            let rows = first..self.left.len.min(first + Verdicts::ROWS);
            fill(rows.clone(), &mut verdicts)?;
            all_decided &= output.write(self.backend, rows, &verdicts);
        }
        Ok(all_decided)
    }
}
