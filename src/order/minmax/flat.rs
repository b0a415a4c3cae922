//! Finding the lowest and highest row of one flat column of strings or wide integers.

use crate::bits::ones;
use crate::keys::Values;
use crate::order::column::Fault;
use crate::order::number::{Number, limbs_greater};
use crate::order::prefix::{Style, flat_strings};
use crate::order::{Layout, Node, strings};
use crate::simd::{Block, Kernel, Simd, inlined};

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
                of_numbers::<2, S>(simd, node, number, bytes, row)
            }
            Layout::Numbers(number, bytes) => of_numbers::<4, S>(simd, node, number, bytes, row),
            _ => unreachable!("`new` checked the layout"),
        };
        Ok((Some(rows), nulls))
    }
}

/// Once an extreme has moved, the next block's last row goes first. If the input is sorted, it rules out the others.
#[inline(always)]
fn scout(node: &Node, first: usize) -> Option<usize> {
    node.valid_word(first).checked_ilog2().map(|lane| first + lane as usize)
}

#[inline(always)]
fn of_numbers<const LIMBS: usize, S: Simd>(
    simd: S,
    node: &Node,
    number: Number,
    bytes: &[u8],
    valid_row: usize,
) -> [usize; 2] {
    let offer = inlined!(|rows: &mut [usize; 2], row| {
        let order = inlined!(|best| number.wide(bytes, row).cmp(&number.wide(bytes, best)));
        *rows =
            [if order(rows[0]).is_lt() { row } else { rows[0] }, if order(rows[1]).is_gt() { row } else { rows[1] }];
    });
    let blocks: &[[[[u8; 64]; LIMBS]; 8]] = bytes[..node.len * 8 * LIMBS].as_chunks().0.as_chunks().0.as_chunks().0;
    let (mut rows, mut limits, mut has_changed) = ([valid_row; 2], [[simd.splat(0); LIMBS]; 2], true);
    for first in (0..node.len).step_by(64) {
        let before = rows;
        if has_changed {
            scout(node, first).into_iter().for_each(|row| offer(&mut rows, row));
            limits = [number.repeated_limbs(simd, bytes, rows[0]), number.repeated_limbs(simd, bytes, rows[1])];
        }
        let mut suspects = node.valid_word(first);
        if let Some(block) = blocks.get(first / 64) {
            let limbs = inlined!(|group: usize| number.limbs(simd, &block[group]));
            let outside =
                inlined!(|group| limbs_greater(&limits[0], &limbs(group)) | limbs_greater(&limbs(group), &limits[1]));
            suspects &= Block::mask(simd, outside);
        }
        ones(suspects).for_each(|lane| offer(&mut rows, first + lane));
        has_changed = rows != before;
    }
    rows
}

/// Every string between two others starts with whatever they share, so prefixes are taken from after that. URLs and
/// timestamps as text are then told apart almost as quickly as random strings are.
#[inline(always)]
fn of_strings<S: Simd>(simd: S, node: &Node, values: Values, valid_row: usize) -> Result<[usize; 2], Fault> {
    let string = inlined!(|row| values.string(row).ok_or(Fault::String));
    let (mut low, mut high, mut rows) = (string(valid_row)?, string(valid_row)?, [valid_row; 2]);
    macro_rules! offer {
        ($row:ident, $candidate:ident, $may_be_lower:expr, $may_be_higher:expr) => {
            if $may_be_lower && strings::order(simd, $candidate, low).is_lt() {
                (low, rows[0]) = ($candidate, $row);
            } else if $may_be_higher && strings::order(simd, $candidate, high).is_gt() {
                (high, rows[1]) = ($candidate, $row);
            }
        };
    }
    let block_style = Style::for_strings(&values, false);
    let (mut shared, mut block_limits, mut limits, mut has_changed) = (low, [0; 2], [0; 2], true);
    for first in (0..node.len).step_by(64) {
        let before = rows;
        if has_changed {
            if let Some(row) = scout(node, first) {
                let candidate = string(row)?;
                offer!(row, candidate, true, true);
            }
            shared = &low[..strings::shared_len(simd, low, high)];
            block_limits = inner_limits(simd, block_style, low, high);
            limits = inner_limits(simd, Style::ORDER, &low[shared.len()..], &high[shared.len()..]);
        }
        let mut suspects = node.valid_word(first);
        if shared.len() < 2 {
            let prefixes = flat_strings(simd, &values, first, suspects, block_style).ok_or(Fault::String)?;
            suspects &= !(prefixes.above(simd, block_limits[0]) & prefixes.below(simd, block_limits[1]));
        }
        for row in ones(suspects).map(|lane| first + lane) {
            let candidate = string(row)?;
            strings::prefetch_later(candidate);
            let prefix = match candidate.split_at_checked(shared.len()) {
                Some((start, rest)) if strings::are_equal(simd, start, shared) => {
                    Some(Style::ORDER.of_string(simd, rest))
                }
                _ => None,
            };
            offer!(
                row,
                candidate,
                prefix.is_none_or(|word| word <= limits[0]),
                prefix.is_none_or(|word| word >= limits[1])
            );
        }
        has_changed = rows != before;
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
