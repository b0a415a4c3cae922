//! The positions of 64 rows, on their way down a tree of arrays.

use crate::bits::{Bits, ones};
use crate::order::column::Fault;
use crate::order::{Integers, Runs, Spans};
use crate::simd::{Block, LANES, Lanes, Simd, Vector, inlined, prefetch_ahead_of};

/// Which rows of an array make up a block.
#[derive(Clone, Copy)]
pub(in crate::order) enum Rows<'a> {
    From(usize),
    Listed(&'a Block),
}

impl Rows<'_> {
    #[inline(always)]
    pub fn get(self, lane: usize) -> usize {
        match self {
            Self::From(first) => first + lane,
            Self::Listed(rows) => rows.0[lane] as usize,
        }
    }
}

pub(in crate::order) struct Cursor {
    /// While this is set the rows are consecutive, and `rows` is not used.
    first: Option<usize>,
    rows: Block,
    /// The lanes that are still on their way. Their rows are in range.
    pub open: u64,
}

impl Cursor {
    #[inline(always)]
    pub fn new(rows: Rows, open: u64) -> Self {
        match rows {
            Rows::From(first) => Self { first: Some(first), rows: Block::ZERO, open },
            Rows::Listed(rows) => Self { first: None, rows: *rows, open },
        }
    }

    #[inline(always)]
    pub fn row(&self, lane: usize) -> usize {
        self.first.map_or(Rows::Listed(&self.rows), Rows::From).get(lane)
    }

    /// Closed lanes go to row 0, where reading is cheap.
    #[inline(always)]
    pub fn move_to<S: Simd>(&mut self, simd: S, rows: &Block, open: u64) {
        let kept = inlined!(|group| simd.splat(0).blend::<8>(open >> (8 * group), rows.get(simd, group)));
        *self = Self { first: None, rows: Block::from_vectors(simd, kept), open };
    }

    #[inline(always)]
    fn listed<S: Simd>(&mut self, simd: S) -> &Block {
        if let Some(first) = self.first {
            self.move_to(simd, &Block::from_words(|lane| (first + lane) as u64), self.open);
        }
        &self.rows
    }

    #[inline(always)]
    pub fn bits<S: Simd>(&self, simd: S, bits: Bits) -> u64 {
        match self.first {
            Some(first) => bits.word(first),
            None => bits.gather(simd, &self.rows),
        }
    }

    /// The first eight bytes of each row, where rows are `1 << log_width` bytes long.
    #[inline(always)]
    fn gather<S: Simd>(&mut self, simd: S, bytes: &[u8], log_width: u32) -> Block {
        let rows = self.listed(simd);
        Block::from_vectors(simd, inlined!(|group| rows.get(simd, group) << log_width)).gather(simd, bytes)
    }

    /// All 64 rows, if they are consecutive and in range.
    #[inline(always)]
    fn consecutive<'a, const WIDTH: usize>(&self, bytes: &'a [u8]) -> Option<&'a [[u8; WIDTH]; Block::ROWS]> {
        let rows: &[[u8; WIDTH]; Block::ROWS] = bytes.as_chunks().0.get(self.first?..)?.first_chunk()?;
        prefetch_ahead_of(rows.as_flattened());
        Some(rows)
    }

    #[inline(always)]
    pub fn integers<S: Simd>(&mut self, simd: S, Integers { bytes, width }: Integers) -> Block {
        macro_rules! widen {
            ($($integer:ty),+) => {$(
                if width == size_of::<$integer>() && let Some(rows) = self.consecutive(bytes) {
                    return Block::from_words(inlined!(|lane| <$integer>::from_le_bytes(rows[lane]).into()));
                }
            )+};
        }
        widen!(u32, u64, u16, u8);
        let (words, mask) = (self.gather(simd, bytes, width.ilog2()), simd.splat(u64::MAX >> (64 - 8 * width)));
        Block::from_vectors(simd, inlined!(|group| words.get(simd, group) & mask))
    }

    /// The length and first four bytes with which each 16-byte view starts.
    #[inline(always)]
    pub fn view_heads<S: Simd>(&mut self, simd: S, views: &[u8]) -> Block {
        match self.consecutive::<16>(views) {
            Some(views) => {
                let vector = inlined!(|number: usize| simd.load(&views.as_flattened().as_chunks().0[number]));
                Block::from_vectors(simd, inlined!(|group| vector(2 * group).unzip(vector(2 * group + 1))[0]))
            }
            None => self.gather(simd, views, 4),
        }
    }

    /// Each row's start and length, unless an open one lies outside `limit` items.
    #[inline(always)]
    pub fn spans<S: Simd>(&mut self, simd: S, spans: &Spans, limit: usize) -> Option<(Block, Block)> {
        let (starts, lens) = match *spans {
            Spans::Offsets(Integers { bytes, width: 4 }) if self.first.is_none() => {
                let pairs = self.gather(simd, bytes, 2);
                let start = inlined!(|group| pairs.get(simd, group) << 32 >> 32);
                let len = inlined!(|group| (pairs.get(simd, group) >> 32) - start(group));
                (Block::from_vectors(simd, start), Block::from_vectors(simd, len))
            }
            Spans::Offsets(offsets) => {
                let starts = self.integers(simd, offsets);
                let ends = self.integers(simd, Integers { bytes: &offsets.bytes[offsets.width..], ..offsets });
                (starts, Block::from_vectors(simd, inlined!(|group| ends.get(simd, group) - starts.get(simd, group))))
            }
            Spans::Views { starts, sizes } => (self.integers(simd, starts), self.integers(simd, sizes)),
            Spans::Fixed(size) => {
                let rows = self.listed(simd);
                let starts = Block::from_vectors(simd, inlined!(|group| rows.get(simd, group).times(size as u64)));
                (starts, Block([size as u64; Block::ROWS]))
            }
        };
        let limit = simd.splat(limit as u64);
        let signs = inlined!(|group| {
            let (start, len) = (starts.get(simd, group), lens.get(simd, group));
            start | len | (limit - start) | (limit - start - len)
        });
        // A null's span is usually in range too, which one test shows.
        let mut any = simd.splat(0);
        for group in 0..Block::ROWS / LANES {
            any = any | signs(group);
        }
        let are_in_range = (any >> 63).is_zero() || Block::from_vectors(simd, signs).below(simd, 0) & self.open == 0;
        are_in_range.then_some((starts, lens))
    }

    #[inline(always)]
    pub fn follow_indices<S: Simd>(&mut self, simd: S, indices: Integers, limit: usize) -> Result<(), Fault> {
        let rows = self.integers(simd, indices);
        self.move_to(simd, &rows, self.open);
        if rows.outside(simd, limit as u64) & self.open == 0 { Ok(()) } else { Err(Fault::Index) }
    }

    #[inline(always)]
    pub fn follow_runs(&mut self, runs: &Runs) {
        let (mut found, mut run, mut held) = (Block::ZERO, 0, 0..0);
        for lane in ones(self.open) {
            let row = self.row(lane);
            if !held.contains(&row) {
                run = if row == held.end && row > 0 { run + 1 } else { runs.find(row) };
                held = row..runs.end(run);
            }
            found.0[lane] = run as u64;
        }
        (self.first, self.rows) = (None, found);
    }
}
