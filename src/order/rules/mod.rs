//! The definition of the order: one value against another. Kernels decide most rows, and leave the rest to this.
//!
//! Two arrays are prepared into a tree of closures, so that their layouts are looked at once and not for every pair.

mod lists;

use std::cmp::Ordering;

use self::lists::Lists;
use super::column::Fault;
use super::number::{Floats, Number};
use super::{Layout, NestedNulls, Node, Spans, UNKNOWN};
use crate::bits::Bits;
use crate::keys::Values;
use crate::simd::inlined;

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

pub(super) type Step = Result<Outcome, Fault>;

/// Compares a row of one array with a row of another.
pub(super) trait Compare: Fn(usize, usize) -> Step + Send + Sync {}

impl<F: Fn(usize, usize) -> Step + Send + Sync> Compare for F {}

pub(super) type Prepared<'a> = Box<dyn Compare + 'a>;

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

use settle;

impl Rules {
    pub fn order(nulls: NestedNulls) -> Self {
        Self { nulls, floats: Floats::ByValue, only_equality: false }
    }

    /// Null rows rank as nested nulls do.
    pub fn prepare<'a>(self, left: &Node<'a>, right: &Node<'a>) -> Prepared<'a> {
        self.prepare_ranking(self.nulls, left, right)
    }

    /// Null rows rank as `null_rows` says.
    pub fn prepare_ranking<'a>(self, null_rows: NestedNulls, left: &Node<'a>, right: &Node<'a>) -> Prepared<'a> {
        self.prepare_as(Alone, null_rows, left, right)
    }

    /// Hands `part` a comparison of the arrays' rows. It is of a type of its own for the commonest layouts.
    fn prepare_as<'a>(
        self,
        part: impl Part<'a>,
        null_rows: NestedNulls,
        left: &Node<'a>,
        right: &Node<'a>,
    ) -> Prepared<'a> {
        let nulls = Nulls::new(null_rows, [left.validity, right.validity]);
        if left.is_encoded() || right.is_encoded() {
            let (values, left, right) = (self.prepare(left.values(), right.values()), left.clone(), right.clone());
            return part.of(Nulls { validity: [None; 2], ..nulls }, move |i, j| {
                match (left.locate(i)?, right.locate(j)?) {
                    (Some((_, i)), Some((_, j))) => values(i, j),
                    (left, right) => Ok(nulls.outcome(left.is_some(), right.is_some())),
                }
            });
        }
        match (&left.layout, &right.layout) {
            (&Layout::Numbers(number, a), &Layout::Numbers(_, b)) => match (number.width(), number.is_float()) {
                (8, false) => part.of(nulls, self.numbers::<8, false>(number, a, b)),
                (4, false) => part.of(nulls, self.numbers::<4, false>(number, a, b)),
                (8, true) => part.of(nulls, self.numbers::<8, true>(number, a, b)),
                _ => part.of(nulls, move |i, j| Ok(number.order((a, i), (b, j), self.floats).into())),
            },
            (&Layout::Strings(a), &Layout::Strings(b)) => match (a, b) {
                (
                    Values::Offsets32 { offsets, bytes },
                    Values::Offsets32 { offsets: other_offsets, bytes: other_bytes },
                ) => {
                    let a = inlined!(move |row| Values::Offsets32 { offsets, bytes }.string(row));
                    let b = inlined!(
                        move |row| Values::Offsets32 { offsets: other_offsets, bytes: other_bytes }.string(row)
                    );
                    part.of(nulls, inlined!(move |i, j| strings(a(i), b(j))))
                }
                _ => part.of(nulls, inlined!(move |i, j| strings(a.string(i), b.string(j)))),
            },
            (&Layout::Booleans(a), &Layout::Booleans(b)) => {
                part.of(nulls, move |i, j| Ok(a.get(i).cmp(&b.get(j)).into()))
            }
            (Layout::Struct(a), Layout::Struct(b)) => {
                let fields: Vec<_> = a.iter().zip(b).map(|(a, b)| self.prepare(a, b)).collect();
                part.of(
                    nulls,
                    inlined!(move |i, j| {
                        let mut so_far = Outcome::Equal;
                        for field in &fields {
                            settle!(self, so_far, field(i, j)?);
                        }
                        Ok(so_far)
                    }),
                )
            }
            (Layout::List(a, a_items), Layout::List(b, b_items)) => {
                let lists = Lists::new(self, nulls, [(*a, a_items), (*b, b_items)]);
                part.of_prepared(self.prepare_as(lists, self.nulls, a_items, b_items))
            }
            (Layout::Map(a, a_entries), Layout::Map(b, b_entries)) => {
                part.of(nulls, self.maps([*a, *b], a_entries, b_entries))
            }
            _ => unreachable!("the columns are of one type"),
        }
    }

    fn numbers<const WIDTH: usize, const FLOAT: bool>(self, number: Number, a: &[u8], b: &[u8]) -> impl Compare {
        let (a, b) = (a.as_chunks::<WIDTH>().0, b.as_chunks().0);
        inlined!(move |i: usize, j: usize| Ok(number.order_of::<WIDTH, FLOAT>(&a[i], &b[j], self.floats).into()))
    }

    /// Maps are equal if they pair the same keys with equal values, in any order.
    fn maps<'a>(self, spans: [Spans<'a>; 2], left: &[Node<'a>; 2], right: &[Node<'a>; 2]) -> impl Compare + use<'a> {
        let (by_key, lens) = (Self::order(NestedNulls::Highest), [left[0].len, right[0].len]);
        let (keys, values) = (by_key.prepare(&left[0], &right[0]), self.prepare(&left[1], &right[1]));
        let own_keys = [left, right].map(|[keys, _]| by_key.prepare(keys, keys));
        move |i, j| {
            let (a, b) = (spans[0].get(i, lens[0])?, spans[1].get(j, lens[1])?);
            let compare = |entries: &mut dyn Iterator<Item = (usize, usize)>| {
                let mut so_far = Outcome::Equal;
                for (i, j) in entries {
                    if keys(i, j)? != Outcome::Equal {
                        return Ok(None);
                    }
                    so_far = match (so_far, values(i, j)?) {
                        (Outcome::Equal, next) | (Outcome::Unknown, next @ (Outcome::Less | Outcome::Greater)) => next,
                        (so_far, _) => so_far,
                    };
                }
                Ok(Some(so_far))
            };
            if a.len() != b.len() {
                return Ok(Outcome::Less);
            }
            if let Some(in_the_same_order) = compare(&mut a.clone().zip(b.clone()))? {
                return Ok(in_the_same_order);
            }
            let (a, b) = (sorted(&own_keys[0], a.collect())?, sorted(&own_keys[1], b.collect())?);
            Ok(compare(&mut a.into_iter().zip(b))?.unwrap_or(Outcome::Less))
        }
    }
}

/// Sorts rows stably, by a total order of one array with itself.
pub(super) fn sorted(compare: &Prepared, mut rows: Vec<usize>) -> Result<Vec<usize>, Fault> {
    // Comparing a row with itself reads all of it, so no fault is left to meet while sorting.
    rows.iter().try_for_each(|&row| compare(row, row).map(drop))?;
    rows.sort_by(|&a, &b| compare(a, b).map_or(Ordering::Equal, |outcome| (outcome as i8).cmp(&0)));
    Ok(rows)
}

#[inline(always)]
fn strings(a: Option<&[u8]>, b: Option<&[u8]>) -> Step {
    let (a, b) = a.zip(b).ok_or(Fault::String)?;
    let ordering = match (a.first_chunk(), b.first_chunk()) {
        (Some(a), Some(b)) if a != b => u64::from_be_bytes(*a).cmp(&u64::from_be_bytes(*b)),
        _ => a.cmp(b),
    };
    Ok(ordering.into())
}

/// Two arrays' validity, and the outcome when a row is null.
#[derive(Clone, Copy)]
struct Nulls<'a> {
    validity: [Option<Bits<'a>>; 2],
    /// With both null, only the left valid, and only the right valid.
    outcomes: [Outcome; 3],
}

impl<'a> Nulls<'a> {
    fn new(ranking: NestedNulls, validity: [Option<Bits<'a>>; 2]) -> Self {
        let outcomes = match ranking {
            NestedNulls::Highest => [Outcome::Equal, Outcome::Less, Outcome::Greater],
            NestedNulls::Lowest => [Outcome::Equal, Outcome::Greater, Outcome::Less],
            NestedNulls::Indeterminate => [Outcome::Unknown; 3],
        };
        Self { validity, outcomes }
    }

    #[inline(always)]
    fn outcome(&self, left_is_valid: bool, right_is_valid: bool) -> Outcome {
        self.outcomes[if left_is_valid { 1 } else { 2 * usize::from(right_is_valid) }]
    }

    /// Extends a comparison of values to rows that may be null.
    fn around(self, values: impl Compare) -> impl Compare {
        inlined!(move |i, j| {
            let [left, right] = &self.validity;
            let (left, right) = (left.is_none_or(|bits| bits.get(i)), right.is_none_or(|bits| bits.get(j)));
            if left & right { values(i, j) } else { Ok(self.outcome(left, right)) }
        })
    }
}

/// What two arrays' rows are part of.
trait Part<'a>: Sized {
    fn of(self, nulls: Nulls<'a>, values: impl Compare + 'a) -> Prepared<'a>;

    fn of_prepared(self, rows: Prepared<'a>) -> Prepared<'a> {
        self.of(Nulls::new(NestedNulls::Highest, [None; 2]), rows)
    }
}

struct Alone;

impl<'a> Part<'a> for Alone {
    fn of(self, nulls: Nulls<'a>, values: impl Compare + 'a) -> Prepared<'a> {
        Box::new(nulls.around(values))
    }

    fn of_prepared(self, rows: Prepared<'a>) -> Prepared<'a> {
        rows
    }
}
