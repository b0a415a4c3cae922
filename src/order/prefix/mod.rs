//! The start of each of 64 values as one signed word, so that vectors can order most of them.
//!
//! A *prefix* comes from a value's first leaf: the first item of the first field, and so on down. If two prefixes
//! differ, the values differ the same way. Where the way down ends early, a marker says how and at which depth.

mod cursor;

pub(super) use cursor::{Cursor, Rows};

use super::column::Fault;
use super::number::{Floats, Number};
use super::{Integers, Layout, MAX_DEPTH, Node, Spans, strings};
use crate::bits::{low_bits, ones};
use crate::keys::Values;
use crate::simd::{Block, Kernel, Lanes, Simd, Word, inlined};

/// Fewer rows than this are quicker to compare one by one than as a block.
pub(super) const FEW: u32 = 5;

/// Nested values keep this many prefixes at each end free for markers.
const MARKERS: i64 = 2 * (MAX_DEPTH as i64 + 1);

/// A null ranks above every value. Its complement ranks below every value, and below an empty list in its place.
const fn null_at(depth: i64) -> i64 {
    i64::MAX - 2 * depth
}

const fn empty_at(depth: i64) -> i64 {
    i64::MIN + 2 * depth + 1
}

/// Whether a nested value's prefix is a null that has been [lowered](Prefixes::lower_nulls).
#[inline(always)]
pub(super) fn is_lowered_null(prefix: i64) -> bool {
    is_low_marker(prefix) && prefix & 1 == 0
}

/// Whether a nested value's prefix is below that of every value with a leaf.
#[inline(always)]
pub(super) fn is_low_marker(prefix: i64) -> bool {
    prefix < i64::MIN + MARKERS
}

/// What goes into a prefix. Only prefixes of one style can be compared.
#[derive(Clone, Copy)]
pub(super) struct Style {
    /// Up to 7. The rest of the word holds the length.
    string_bytes: u32,
    /// Lengths above this all look alike. Beyond `string_bytes + 1` they tell strings apart, but not in order.
    length_cap: u64,
    pub floats: Floats,
    /// Every leaf gets the same prefix, and is not read.
    pub only_markers: bool,
}

impl Style {
    pub const ORDER: Self = Self::order(7);

    const fn order(string_bytes: u32) -> Self {
        Self { string_bytes, length_cap: string_bytes as u64 + 1, floats: Floats::ByValue, only_markers: false }
    }

    /// The cheapest style that tells most of these strings apart. Views hold four bytes, and offsets just a length.
    #[inline(always)]
    pub fn for_strings(values: &Values, only_equality: bool) -> Self {
        let has_views = values.views().is_some();
        if !only_equality {
            return Self::order(if has_views { 4 } else { 7 });
        }
        Self { length_cap: u32::MAX.into(), ..Self::order(if has_views { 4 } else { 0 }) }
    }

    pub fn for_comparing(node: &Node, only_equality: bool) -> Self {
        match &node.values().layout {
            Layout::Strings(values) => Self::for_strings(values, only_equality),
            _ => Self::ORDER,
        }
    }

    /// The strings that are all in their prefixes.
    #[inline(always)]
    pub fn whole<S: Simd>(self, simd: S, prefixes: &Block) -> u64 {
        let lengths = simd.splat(low_bits(self.length_cap.ilog2() as usize + 1));
        let limit = simd.splat(u64::from(self.string_bytes) + 1);
        Block::mask(simd, inlined!(|group| limit.greater::<8>(prefixes.get(simd, group) & lengths)))
    }

    /// The prefixes of strings with these first words and lengths.
    #[inline(always)]
    pub fn of_strings<V: Lanes>(self, words: V, lens: V) -> V {
        let kept = (lens.least::<8>(lens.constant(self.string_bytes.into())) << 3).one_hot() - lens.constant(1);
        ((words & kept).swap_bytes() | lens.least::<8>(lens.constant(self.length_cap))) ^ lens.constant(1 << 63)
    }

    #[inline(always)]
    pub fn of_string<S: Simd>(self, simd: S, string: &[u8]) -> i64 {
        self.of_strings(Word(strings::first_word(simd, string)), Word(string.len() as u64)).0 as i64
    }

    /// Whether a string this long is all in its prefix.
    #[inline(always)]
    pub fn holds(self, len: usize) -> bool {
        len <= self.string_bytes as usize
    }
}

pub(super) struct Prefixes {
    pub words: Block,
    /// The rows that are not null. The others' words mean nothing.
    pub valid: u64,
    /// The rows whose prefix is all there is to them.
    pub whole: u64,
}

impl Prefixes {
    pub const NONE: Self = Self { words: Block::ZERO, valid: 0, whole: 0 };

    /// Reads the rows that `present` names.
    #[inline(always)]
    pub fn read<S: Simd>(&mut self, simd: S, node: &Node, rows: Rows, present: u64, style: Style) -> Result<(), Fault> {
        simd.run(Read { node, rows, present, style, out: self })
    }

    /// The nested values that start with a null.
    #[inline(always)]
    pub fn nulls<S: Simd>(&self, simd: S) -> u64 {
        self.words.above(simd, i64::MAX - MARKERS)
    }

    /// The nested values that start with an empty list.
    #[inline(always)]
    pub fn empty_lists<S: Simd>(&self, simd: S) -> u64 {
        self.words.below(simd, i64::MIN + MARKERS)
    }

    /// The words of nested values, with nulls ranked lowest.
    #[inline(always)]
    pub fn lower_nulls<S: Simd>(&self, simd: S) -> Block {
        let last_value = simd.splat((i64::MAX - MARKERS) as u64);
        Block::from_vectors(
            simd,
            inlined!(|group| {
                let words = self.words.get(simd, group);
                words.blend::<8>(words.greater::<8>(last_value), words ^ simd.splat(u64::MAX))
            }),
        )
    }
}

struct Read<'a> {
    node: &'a Node<'a>,
    rows: Rows<'a>,
    present: u64,
    style: Style,
    out: &'a mut Prefixes,
}

impl Kernel for Read<'_> {
    type Output = Result<(), Fault>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Self { mut node, style, out, .. } = self;
        let (mut at, mut depth, mut markers) = (Cursor::new(self.rows, self.present), 0, Block::ZERO);
        (out.valid, out.whole) = (self.present, 0);
        let (leaves, whole) = loop {
            if let Some(validity) = node.validity {
                let nulls = at.open & !at.bits(simd, validity);
                at.open &= !nulls;
                if depth == 0 { out.valid &= !nulls } else { markers.set(simd, nulls, null_at(depth)) }
            }
            if at.open == 0 {
                out.words = markers;
                return Ok(());
            }
            match &node.layout {
                Layout::Dictionary { indices, limit, values } => {
                    at.follow_indices(simd, *indices, *limit)?;
                    node = values;
                }
                Layout::Runs(runs, values) => {
                    at.follow_runs(runs);
                    node = values;
                }
                Layout::Struct(fields) => match fields.first() {
                    Some(field) => (node, depth) = (field, depth + 1),
                    None => break (Block::ZERO, u64::MAX),
                },
                Layout::List(spans, items) => {
                    let (starts, lens) = at.spans(simd, spans, items.len).ok_or(Fault::List)?;
                    let empty = at.open & lens.equal_to(simd, 0);
                    markers.set(simd, empty, empty_at(depth));
                    out.whole |= if depth == 0 { empty } else { 0 };
                    at.move_to(simd, &starts, at.open & !empty);
                    (node, depth) = (items, depth + 1);
                }
                Layout::Map(spans, entries) => break (at.spans(simd, spans, entries[0].len).ok_or(Fault::List)?.1, 0),
                _ if style.only_markers => break (Block::ZERO, 0),
                Layout::Booleans(bits) => {
                    let mut leaves = Block::ZERO;
                    leaves.set(simd, at.bits(simd, *bits), 1);
                    break (leaves, u64::MAX);
                }
                Layout::Numbers(number, bytes) if number.is_wide() => break (wide_prefixes(&at, *number, bytes), 0),
                Layout::Numbers(number, bytes) => break (ranks(simd, &mut at, *number, bytes, style.floats), u64::MAX),
                Layout::Strings(values) => {
                    let prefixes = string_prefixes(simd, &mut at, values, style).ok_or(Fault::String)?;
                    break (prefixes, if depth == 0 { style.whole(simd, &prefixes) } else { 0 });
                }
            }
        };
        if depth == 0 {
            (out.words, out.whole) = (leaves, whole & at.open);
        } else {
            let (low, high) = (simd.splat((i64::MIN + MARKERS) as u64), simd.splat((i64::MAX - MARKERS) as u64));
            let clamped = inlined!(|group| leaves.get(simd, group).greatest::<8>(low).least::<8>(high));
            let merged = inlined!(|group| markers.get(simd, group).blend::<8>(at.open >> (8 * group), clamped(group)));
            out.words = Block::from_vectors(simd, merged);
        }
        Ok(())
    }
}

#[inline(always)]
fn ranks<S: Simd>(simd: S, at: &mut Cursor, number: Number, bytes: &[u8], floats: Floats) -> Block {
    let words = at.integers(simd, Integers { bytes, width: number.width() });
    let (ranker, top) =
        (number.ranker::<8, _>(simd.splat(0)), inlined!(|group| words.get(simd, group) << number.shift()));
    if number.is_float() {
        Block::from_vectors(simd, inlined!(|group| ranker.float(top(group), floats)))
    } else {
        Block::from_vectors(simd, inlined!(|group| ranker.integer(top(group))))
    }
}

/// Wide integers keep their leading bits and how many follow, as a float does.
#[inline(always)]
fn wide_prefixes(at: &Cursor, number: Number, bytes: &[u8]) -> Block {
    let mut prefixes = Block::ZERO;
    for lane in ones(at.open) {
        let value = number.wide(bytes, at.row(lane));
        let magnitude = if value.is_negative() { !value } else { value };
        let dropped = (256 - magnitude.leading_zeros()).saturating_sub(55);
        let prefix = (u64::from(dropped) << 55) + (magnitude >> dropped as u8).as_i128() as u64;
        prefixes.0[lane] = if value.is_negative() { !prefix } else { prefix };
    }
    prefixes
}

/// The prefixes of those of 64 consecutive strings that `rows` names, unless one lies outside its buffer.
#[inline(always)]
pub(super) fn flat_strings<S: Simd>(simd: S, values: &Values, first: usize, rows: u64, style: Style) -> Option<Block> {
    string_prefixes(simd, &mut Cursor::new(Rows::From(first), rows), values, style)
}

#[inline(always)]
fn string_prefixes<S: Simd>(simd: S, at: &mut Cursor, values: &Values, style: Style) -> Option<Block> {
    let (words, lens) = string_starts(simd, at, values, style)?;
    Some(Block::from_vectors(simd, inlined!(|group| style.of_strings(words.get(simd, group), lens.get(simd, group)))))
}

/// Each string's first word, of which only `style.string_bytes` count, and its length.
#[inline(always)]
fn string_starts<S: Simd>(simd: S, at: &mut Cursor, values: &Values, style: Style) -> Option<(Block, Block)> {
    let (spans, bytes) = match *values {
        Values::Offsets32 { offsets, bytes } => {
            (Spans::Offsets(Integers { bytes: offsets.as_flattened(), width: 4 }), bytes)
        }
        Values::Offsets64 { offsets, bytes } => {
            (Spans::Offsets(Integers { bytes: offsets.as_flattened(), width: 8 }), bytes)
        }
        Values::Packed { width, bytes, .. } => (Spans::Fixed(width), bytes),
        _ => {
            if let Some(views) = values.views().filter(|_| style.string_bytes <= 4) {
                let heads = at.view_heads(simd, views);
                let lens = Block::from_vectors(simd, inlined!(|group| heads.get(simd, group) << 32 >> 32));
                return Some((Block::from_vectors(simd, inlined!(|group| heads.get(simd, group) >> 32)), lens));
            }
            let (mut words, mut lens) = (Block::ZERO, Block::ZERO);
            for lane in ones(at.open) {
                let string = values.string(at.row(lane))?;
                (words.0[lane], lens.0[lane]) = (strings::first_word(simd, string), string.len() as u64);
            }
            return Some((words, lens));
        }
    };
    let (starts, lens) = at.spans(simd, &spans, bytes.len())?;
    Some((if style.string_bytes == 0 { Block::ZERO } else { starts.gather(simd, bytes) }, lens))
}
