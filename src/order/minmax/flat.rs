//! Finding the lowest and highest row of one flat column of strings or wide integers.

use arrow_buffer::i256;

use crate::bits::ones;
use crate::keys::Values;
use crate::order::column::Fault;
use crate::order::prefix::{Prefixes, Rows, Style, inline_string_bytes};
use crate::order::{Layout, Node, strings};
use crate::simd::{Kernel, Simd, inlined};

/// Gives the rows of the minimum and the maximum if there is a value, and the count of nulls.
pub(super) struct FindExtremes<'a>(&'a Node<'a>);

impl<'a> FindExtremes<'a> {
    pub fn new(node: &'a Node<'a>) -> Option<Self> {
        matches!(node.layout, Layout::Strings(_) | Layout::Numbers(..)).then_some(Self(node))
    }
}

impl Kernel for FindExtremes<'_> {
    type Output = Result<(Option<[usize; 2]>, u64), Fault>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let (node, mut nulls, mut first_valid) = (self.0, self.0.len as u64, None);
        for first in (0..node.len).step_by(64) {
            nulls -= u64::from(node.valid_word(first).count_ones());
            first_valid = first_valid.or(ones(node.valid_word(first)).next().map(|lane| first + lane));
        }
        let Some(row) = first_valid else { return Ok((None, nulls)) };
        let rows = match node.layout {
            // The commonest layout gets its own copy of the loop.
            Layout::Strings(values @ Values::Offsets32 { .. }) => of_strings(simd, node, values, row)?,
            Layout::Strings(values) => of_strings(simd, node, values, row)?,
            Layout::Numbers(number, bytes) if number.width() == 16 => {
                let (values, flip) = (bytes.as_chunks().0, i128::from(number.flip() as i64) << 64);
                of_numbers(node, row, inlined!(|row: usize| i128::from_le_bytes(values[row]) ^ flip))
            }
            Layout::Numbers(_, bytes) => {
                of_numbers(node, row, inlined!(|row: usize| i256::from_le_bytes(bytes.as_chunks().0[row])))
            }
            _ => unreachable!("`new` checked the layout"),
        };
        Ok((Some(rows), nulls))
    }
}

#[inline(always)]
fn of_numbers<T: Ord + Copy>(node: &Node, valid_row: usize, value: impl Fn(usize) -> T) -> [usize; 2] {
    let (mut low, mut high, mut rows) = (value(valid_row), value(valid_row), [valid_row; 2]);
    for first in (0..node.len).step_by(64) {
        for row in ones(node.valid_word(first)).map(|lane| first + lane) {
            if value(row) < low {
                crate::error::unlikely();
                (low, rows[0]) = (value(row), row);
            } else if value(row) > high {
                crate::error::unlikely();
                (high, rows[1]) = (value(row), row);
            }
        }
    }
    rows
}

/// Every string between two others starts with whatever they share, so prefixes are taken from after that. URLs and
/// timestamps as text are then told apart as quickly as random strings are.
#[inline(always)]
fn of_strings<S: Simd>(simd: S, node: &Node, values: Values, valid_row: usize) -> Result<[usize; 2], Fault> {
    let string = inlined!(|row| values.string(row).ok_or(Fault::String));
    let (mut low, mut high, mut rows) = (string(valid_row)?, string(valid_row)?, [valid_row; 2]);
    let (mut read, block_style) = (Prefixes::NONE, Style::order(inline_string_bytes(node).unwrap_or(7)));
    let (mut shared, mut block_limits, mut limits, mut has_changed) = (low, [0; 2], [0; 2], true);
    for first in (0..node.len).step_by(64) {
        if std::mem::take(&mut has_changed) {
            shared = &low[..strings::shared_len(simd, low, high)];
            block_limits = inner_limits(simd, block_style, low, high);
            limits = inner_limits(simd, Style::ORDER, &low[shared.len()..], &high[shared.len()..]);
        }
        let mut suspects = node.valid_word(first);
        if shared.len() < 2 {
            read.read(simd, node, Rows::From(first), suspects, block_style)?;
            suspects &= !(read.words.above(simd, block_limits[0]) & read.words.below(simd, block_limits[1]));
        }
        for row in ones(suspects).map(|lane| first + lane) {
            let candidate = string(row)?;
            let prefix = match candidate.split_at_checked(shared.len()) {
                Some((start, rest)) if strings::are_equal(simd, start, shared) => {
                    Some(Style::ORDER.of_string(simd, rest))
                }
                _ => None,
            };
            if prefix.is_none_or(|prefix| prefix <= limits[0]) && strings::order(simd, candidate, low).is_lt() {
                (low, rows[0], has_changed) = (candidate, row, true);
            } else if prefix.is_none_or(|prefix| prefix >= limits[1]) && strings::order(simd, candidate, high).is_gt() {
                (high, rows[1], has_changed) = (candidate, row, true);
            }
        }
    }
    Ok(rows)
}

/// A string whose prefix is strictly between these is no lower than `low` and no higher than `high`.
#[inline(always)]
fn inner_limits<S: Simd>(simd: S, style: Style, low: &[u8], high: &[u8]) -> [i64; 2] {
    [
        style.of_string(simd, low).saturating_sub(style.holds(low.len()).into()),
        style.of_string(simd, high).saturating_add(style.holds(high.len()).into()),
    ]
}
