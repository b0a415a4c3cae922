//! The definition of the order: one value against another. Kernels decide most rows, and leave the rest to this.

use std::cmp::Ordering;
use std::ops::Range;

use super::column::Fault;
use super::number::{Floats, Number};
use super::{Layout, NestedNulls, Node, UNKNOWN};
use crate::bits::{low_bits, ones};

/// Numbered as in a three-way result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i8)]
pub(super) enum Outcome {
    Less = -1,
    Equal = 0,
    Greater = 1,
    Unknown = UNKNOWN,
}

impl From<Ordering> for Outcome {
    #[inline(always)]
    fn from(ordering: Ordering) -> Self {
        match ordering {
            Ordering::Less => Self::Less,
            Ordering::Equal => Self::Equal,
            Ordering::Greater => Self::Greater,
        }
    }
}

/// A row of an array.
pub(super) type Place<'a> = (&'a Node<'a>, usize);

/// How to compare values of one type.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub nulls: NestedNulls,
    pub floats: Floats,
    /// `Less` and `Greater` then both mean just "different".
    pub only_equality: bool,
}

/// Returns the outcome of one part of two values if that settles theirs, and otherwise notes whether it was unknown.
macro_rules! settle {
    ($rules:expr, $so_far:ident, $outcome:expr) => {
        match $outcome {
            Outcome::Equal => {}
            Outcome::Unknown if $rules.only_equality => $so_far = Outcome::Unknown,
            settled => return Ok(settled),
        }
    };
}

impl Rules {
    pub fn order(nulls: NestedNulls) -> Self {
        Self { nulls, floats: Floats::ByValue, only_equality: false }
    }

    /// Compares two rows, with a null row ranked as a nested null is.
    #[inline(always)]
    pub fn rows(&self, left: Place, right: Place) -> Result<Outcome, Fault> {
        match (left.0.locate(left.1)?, right.0.locate(right.1)?) {
            (Some(left), Some(right)) => self.values(left, right),
            (left, right) => Ok(self.nulls(left.is_some(), right.is_some())),
        }
    }

    /// The outcome when at least one side is null.
    #[inline(always)]
    fn nulls(&self, left_is_valid: bool, right_is_valid: bool) -> Outcome {
        match self.nulls {
            NestedNulls::Highest => right_is_valid.cmp(&left_is_valid).into(),
            NestedNulls::Lowest => left_is_valid.cmp(&right_is_valid).into(),
            NestedNulls::Indeterminate => Outcome::Unknown,
        }
    }

    /// Compares two values that [`Node::locate`] found.
    #[inline(always)]
    pub fn values(&self, (left, i): Place, (right, j): Place) -> Result<Outcome, Fault> {
        match (&left.layout, &right.layout) {
            (Layout::Numbers(number, a), Layout::Numbers(_, b)) => Ok(number.order((a, i), (b, j), self.floats).into()),
            (Layout::Strings(a), Layout::Strings(b)) => {
                Ok(a.string(i).ok_or(Fault::String)?.cmp(b.string(j).ok_or(Fault::String)?).into())
            }
            (Layout::List(a, a_items), Layout::List(b, b_items)) => {
                self.lists((a_items, a.get(i, a_items.len)?), (b_items, b.get(j, b_items.len)?))
            }
            (Layout::Struct(a), Layout::Struct(b)) => self.structs((a, i), (b, j)),
            (Layout::Booleans(a), Layout::Booleans(b)) => Ok(a.get(i).cmp(&b.get(j)).into()),
            (Layout::Map(a, a_entries), Layout::Map(b, b_entries)) => {
                self.maps((a_entries, a.get(i, a_entries[0].len)?), (b_entries, b.get(j, b_entries[0].len)?))
            }
            _ => unreachable!("the columns are of one type"),
        }
    }

    fn structs(&self, (left, i): (&[Node], usize), (right, j): (&[Node], usize)) -> Result<Outcome, Fault> {
        let mut so_far = Outcome::Equal;
        for (left, right) in left.iter().zip(right) {
            settle!(self, so_far, self.rows((left, i), (right, j))?);
        }
        Ok(so_far)
    }

    #[inline(always)]
    fn lists(&self, (left, a): (&Node, Range<usize>), (right, b): (&Node, Range<usize>)) -> Result<Outcome, Fault> {
        let by_length = Outcome::from(a.len().cmp(&b.len()));
        if self.only_equality && by_length != Outcome::Equal {
            return Ok(by_length);
        }
        let (first, count) = (((left, a.start), (right, b.start)), a.len().min(b.len()));
        let by_items = match (&left.layout, &right.layout) {
            (Layout::Numbers(number, a), Layout::Numbers(_, b)) => self.numbers(*number, (a, b), first, count),
            _ => self.items(first, count),
        }?;
        Ok(if by_items == Outcome::Equal { by_length } else { by_items })
    }

    fn items(&self, ((left, i), (right, j)): (Place, Place), count: usize) -> Result<Outcome, Fault> {
        let mut so_far = Outcome::Equal;
        for item in 0..count {
            settle!(self, so_far, self.rows((left, i + item), (right, j + item))?);
        }
        Ok(so_far)
    }

    /// As [`items`](Self::items), passing over pairs with the same bits, and pairs of nulls, without a branch on which.
    fn numbers(
        &self,
        number: Number,
        (a, b): (&[u8], &[u8]),
        ((left, i), (right, j)): (Place, Place),
        count: usize,
    ) -> Result<Outcome, Fault> {
        let mut so_far = Outcome::Equal;
        for first in (0..count).step_by(64) {
            let (i, j, present) = (i + first, j + first, low_bits(count - first));
            let (left_valid, right_valid) = (left.valid_word(i), right.valid_word(j));
            let both = left_valid & right_valid & present;
            let nulls =
                present & if self.nulls == NestedNulls::Indeterminate { !both } else { left_valid ^ right_valid };
            let (a, b) = (&a[i * number.width()..], &b[j * number.width()..]);
            let mut left_to_see = both | nulls;
            loop {
                left_to_see = match number.width() {
                    8 => skip_identical::<8>(a, b, left_to_see, nulls),
                    4 => skip_identical::<4>(a, b, left_to_see, nulls),
                    2 => skip_identical::<2>(a, b, left_to_see, nulls),
                    1 => skip_identical::<1>(a, b, left_to_see, nulls),
                    16 => skip_identical::<16>(a, b, left_to_see, nulls),
                    _ => skip_identical::<32>(a, b, left_to_see, nulls),
                };
                let Some(item) = ones(left_to_see).next() else { break };
                let by_value = number.order((a, item), (b, item), self.floats).into();
                let by_nulls = self.nulls(left_valid >> item & 1 != 0, right_valid >> item & 1 != 0);
                settle!(self, so_far, std::hint::select_unpredictable(nulls >> item & 1 != 0, by_nulls, by_value));
                left_to_see &= left_to_see - 1;
            }
        }
        Ok(so_far)
    }

    /// Maps are equal if they pair the same keys with equal values, in any order.
    #[inline(never)]
    fn maps(
        &self,
        (left, a): (&[Node; 2], Range<usize>),
        (right, b): (&[Node; 2], Range<usize>),
    ) -> Result<Outcome, Fault> {
        let by_key = Self::order(NestedNulls::Highest);
        if a.len() != b.len() {
            return Ok(Outcome::Less);
        }
        if by_key.lists((&left[0], a.clone()), (&right[0], b.clone()))? == Outcome::Equal {
            return self.lists((&left[1], a), (&right[1], b));
        }
        let mut so_far = Outcome::Equal;
        for (i, j) in by_key.sorted(&left[0], a.collect())?.into_iter().zip(by_key.sorted(&right[0], b.collect())?) {
            settle!(self, so_far, by_key.rows((&left[0], i), (&right[0], j))?);
            settle!(self, so_far, self.rows((&left[1], i), (&right[1], j))?);
        }
        Ok(so_far)
    }

    /// Sorts rows stably. The rules are those of a total order.
    pub fn sorted(&self, node: &Node, mut rows: Vec<usize>) -> Result<Vec<usize>, Fault> {
        // A row that equals itself has no fault, so none is met while sorting.
        rows.iter().try_for_each(|&row| self.rows((node, row), (node, row)).map(drop))?;
        rows.sort_by(|&a, &b| {
            self.rows((node, a), (node, b)).map_or(Ordering::Equal, |outcome| (outcome as i8).cmp(&0))
        });
        Ok(rows)
    }
}

/// Clears the lowest bits of `items`, up to the first that is in `stops` or whose numbers have different bytes.
#[inline(always)]
fn skip_identical<const WIDTH: usize>(a: &[u8], b: &[u8], mut items: u64, stops: u64) -> u64 {
    let (a, b, stop) = (a.as_chunks::<WIDTH>().0, b.as_chunks::<WIDTH>().0, (items & stops).trailing_zeros());
    while items.trailing_zeros() < stop && a[items.trailing_zeros() as usize] == b[items.trailing_zeros() as usize] {
        items &= items - 1;
    }
    items
}
