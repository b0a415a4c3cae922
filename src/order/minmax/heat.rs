//! Lists or structs whose prefixes tie race each other first, a field or an item at a time, so that few have to be
//! compared in full.

use super::End;
use crate::bits::{low_bits, ones};
use crate::order::column::Fault;
use crate::order::prefix::{Cursor, FEW, Prefixes, Rows, Style};
use crate::order::{Layout, NestedNulls, Node};
use crate::simd::{Block, Kernel, LANES, Lanes, Simd, inlined};

/// Rows that wait until there are enough to fill a block.
pub(super) struct Heat {
    pub rows: Block,
    count: usize,
}

impl Heat {
    pub const EMPTY: Self = Self { rows: Block::ZERO, count: 0 };

    #[inline(always)]
    pub fn has_room_for(&self, lanes: u64) -> bool {
        self.count + lanes.count_ones() as usize <= Block::ROWS
    }

    #[inline(always)]
    pub fn enter(&mut self, first: usize, lanes: u64) {
        for (slot, lane) in self.rows.0[self.count..].iter_mut().zip(ones(lanes)) {
            *slot = (first + lane) as u64;
        }
        self.count += lanes.count_ones() as usize;
    }

    /// Empties the heat, and returns the lanes that were in use.
    #[inline(always)]
    pub fn take(&mut self) -> u64 {
        low_bits(std::mem::take(&mut self.count))
    }
}

/// Gives the lanes that may hold the best row, and whether those are ambiguous already.
pub(super) struct Race<'a> {
    pub column: &'a Node<'a>,
    pub rows: &'a Block,
    pub lanes: u64,
    pub end: End,
    pub nulls: NestedNulls,
}

impl Kernel for Race<'_> {
    type Output = Result<(u64, bool), Fault>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Self { column, rows, mut lanes, end, nulls } = self;
        let nulls_win = (end.ranking(nulls) == NestedNulls::Lowest) == (end == End::Min);
        let (starts, lens) = match &column.layout {
            Layout::List(spans, items) if lanes.count_ones() >= FEW => {
                Cursor::new(Rows::Listed(rows), lanes).spans(simd, spans, items.len).ok_or(Fault::List)?
            }
            _ => (Block::ZERO, Block::ZERO),
        };
        let (mut read, mut is_ambiguous, mut number) = (Prefixes::NONE, false, 0);
        while lanes.count_ones() >= FEW {
            let before = lanes;
            let (part, positions) = match &column.layout {
                Layout::Struct(fields) if number < fields.len() => (&fields[number], *rows),
                Layout::List(_, items) => {
                    let ended = lanes & !lens.above(simd, number as i64);
                    if ended == lanes || (ended != 0 && end == End::Min) {
                        return Ok((ended, is_ambiguous));
                    }
                    lanes &= !ended;
                    let mut positions = Block::from_vectors(
                        simd,
                        inlined!(|group| starts.get(simd, group) + simd.splat(number as u64)),
                    );
                    positions.set(simd, !lanes, 0);
                    (&**items, positions)
                }
                _ => break,
            };
            if part.is_nested() {
                break;
            }
            read.read(simd, part, Rows::Listed(&positions), lanes, Style::ORDER)?;
            if read.valid == 0 || (nulls_win && read.valid != lanes) {
                is_ambiguous |= nulls == NestedNulls::Indeterminate && lanes.count_ones() > 1;
                lanes &= !read.valid;
            } else {
                lanes = lowest(simd, &end.towards(read.words), read.valid);
                if lanes & read.whole == 0 {
                    break;
                }
            }
            // Lists that share two items probably share more, which comparing in full passes over faster.
            if number > 0 && lanes == before && matches!(column.layout, Layout::List(..)) {
                break;
            }
            number += 1;
        }
        Ok((lanes, is_ambiguous))
    }
}

/// Those of `lanes` that have the lowest prefix.
#[inline(always)]
pub(super) fn lowest<S: Simd>(simd: S, prefixes: &Block, lanes: u64) -> u64 {
    let mut least = simd.splat(i64::MAX as u64);
    for group in 0..Block::ROWS / LANES {
        least = least.blend::<8>(lanes >> (LANES * group), least.least::<8>(prefixes.get(simd, group)));
    }
    lanes
        & prefixes.equal_to(simd, simd.to_group(least).into_iter().fold(i64::MAX, |least, word| least.min(word as i64)))
}
