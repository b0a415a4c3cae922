//! The extremes of booleans and of numbers that fit in a word. Their ranks by bits are the whole state.

use super::{Counts, End};
use crate::bits::{low_bits, ones};
use crate::keys::Encoding;
use crate::order::column::Fault;
use crate::order::number::{Floats, Number, Ranker, every_lane, for_number};
use crate::order::prefix::{Prefixes, Rows, Style};
use crate::order::{Layout, Node, Type};
use crate::simd::{Backend, Block, Kernel, Lanes, Simd, inlined};
use crate::{Result, memory};

/// The lowest and highest rank. With no values they are the wrong way round.
type Range = [i64; 2];

const EMPTY: Range = [i64::MAX, i64::MIN];

#[inline(always)]
fn widen(range: &mut Range, [low, high]: Range) {
    *range = [range[0].min(low), range[1].max(high)];
}

#[derive(Clone, Debug)]
pub(super) struct Ranks {
    /// Booleans have none, and rank as 0 and 1.
    number: Option<Number>,
    ignore_nans: bool,
    groups: Vec<Range>,
}

impl Ranks {
    pub fn new(value_type: &Type, ignore_nans: bool) -> Option<Self> {
        let number = match *value_type {
            Type::Flat(Encoding::Boolean, _) => None,
            Type::Flat(encoding, _) => Some(Number::of(encoding).filter(|number| !number.is_wide())?),
            _ => return None,
        };
        Some(Self { number, ignore_nans, groups: Vec::new() })
    }

    pub fn add_groups(&mut self, added: usize) -> Result<()> {
        memory::reserve(&mut self.groups, added)?;
        self.groups.resize(self.groups.len() + added, EMPTY);
        Ok(())
    }

    /// Takes every row into the first group.
    pub fn take(&mut self, backend: Backend, node: &Node) -> Result<Counts> {
        if node.is_encoded() {
            let mut counts = [Counts::default()];
            backend.run(TakeRows { ranks: self, node, groups: None, counts: Some(&mut counts) })?;
            return Ok(counts[0]);
        }
        let (range, counts) = backend.run(Scan { node, ignore_nans: self.ignore_nans });
        widen(&mut self.groups[0], range);
        Ok(counts)
    }

    pub fn take_grouped(
        &mut self,
        backend: Backend,
        node: &Node,
        groups: &[u32],
        counts: Option<&mut [Counts]>,
    ) -> Result<()> {
        Ok(backend.run(TakeRows { ranks: self, node, groups: Some(groups), counts })?)
    }

    /// The bits of a group's minimum or maximum, if it has a value.
    pub fn word(&self, end: End, group: usize) -> Option<u64> {
        let range = self.groups[group];
        let rank = (range[0] <= range[1]).then_some(range[end as usize])?;
        Some(self.number.map_or(rank as u64, |number| number.unrank(rank)))
    }
}

/// Takes rows of any encoding, one at a time.
struct TakeRows<'a> {
    ranks: &'a mut Ranks,
    node: &'a Node<'a>,
    groups: Option<&'a [u32]>,
    counts: Option<&'a mut [Counts]>,
}

impl Kernel for TakeRows<'_> {
    type Output = Result<(), Fault>;

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) -> Self::Output {
        let (mut read, mut style) = (Prefixes::NONE, Style::ORDER);
        style.floats = Floats::ByBits;
        let last_ordinary = self.ranks.number.map_or(i64::MAX, Number::last_ordinary_rank);
        for first in (0..self.node.len).step_by(64) {
            let present = low_bits(self.node.len - first);
            let groups = self.groups.map_or(&[0; 64][..], |groups| &groups[first..]);
            read.read(simd, self.node, Rows::From(first), present, style)?;
            let nans = read.valid & read.words.above(simd, last_ordinary);
            for lane in ones(if self.ranks.ignore_nans { read.valid & !nans } else { read.valid }) {
                widen(&mut self.ranks.groups[groups[lane] as usize], [read.words.0[lane] as i64; 2]);
            }
            if let Some(counts) = &mut self.counts {
                ones(present & !read.valid).for_each(|lane| counts[groups[lane] as usize].nulls += 1);
                ones(nans).for_each(|lane| counts[groups[lane] as usize].nans += 1);
            }
        }
        Ok(())
    }
}

/// One masked pass over a flat column.
struct Scan<'a> {
    node: &'a Node<'a>,
    ignore_nans: bool,
}

impl Kernel for Scan<'_> {
    type Output = (Range, Counts);

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        match self.node.layout {
            Layout::Numbers(number, bytes) => for_number!(number, self.numbers::<_, _, S>(simd, number, bytes)),
            Layout::Booleans(bits) => {
                let (mut valid, mut counts) = (Block::ZERO, Counts::default());
                let (mut falses, mut trues) = (0, 0);
                for first in (0..self.node.len).step_by(64 * Block::ROWS) {
                    let valid = self.read_validity(simd, first, &mut valid, &mut counts);
                    for (valid, values) in valid.iter().zip(bits.block(simd, first..self.node.len).0) {
                        (falses, trues) = (falses | valid & !values, trues | valid & values);
                    }
                }
                (if falses | trues == 0 { EMPTY } else { [(falses == 0).into(), (trues != 0).into()] }, counts)
            }
            _ => unreachable!("ranks are of booleans and numbers"),
        }
    }
}

impl Scan<'_> {
    /// Up to 64 words of the rows from `first` on, whose nulls it counts.
    #[inline(always)]
    fn read_validity<'b, S: Simd>(
        &self,
        simd: S,
        first: usize,
        block: &'b mut Block,
        counts: &mut Counts,
    ) -> &'b mut [u64] {
        let len = (self.node.len - first).min(64 * Block::ROWS);
        *block = match self.node.validity {
            Some(validity) => validity.block(simd, first..first + len),
            None => Block([u64::MAX; Block::ROWS]),
        };
        let words = &mut block.0[..len.div_ceil(64)];
        words[(len - 1) / 64] &= low_bits((len - 1) % 64 + 1);
        counts.nulls += len as u64 - words.iter().map(|word| u64::from(word.count_ones())).sum::<u64>();
        words
    }

    #[inline(always)]
    fn numbers<const WIDTH: usize, const FLOAT: bool, S: Simd>(
        &self,
        simd: S,
        number: Number,
        bytes: &[u8],
    ) -> (Range, Counts) {
        let ranker = number.ranker::<WIDTH, _>(simd.splat(0));
        let (whole, rest) = bytes[..self.node.len * WIDTH].split_at(self.node.len / 64 * 64 * WIDTH);
        let whole: &[[[u8; 64]; WIDTH]] = whole.as_chunks().0.as_chunks().0;
        let mut last = [[0; 64]; WIDTH];
        last.as_flattened_mut()[..rest.len()].copy_from_slice(rest);

        let (mut valid, mut counts, mut all) = (Block::ZERO, Counts::default(), Bounds::<WIDTH, S>::new(simd));
        for first in (0..self.node.len).step_by(64 * Block::ROWS) {
            let valid = self.read_validity(simd, first, &mut valid, &mut counts);
            let vectors = inlined!(|word: usize| whole.get(first / 64 + word).unwrap_or(&last));
            let (mut bounds, mut has_counted_nans) = (Bounds::new(simd), !FLOAT);
            loop {
                for (word, valid) in valid.iter().enumerate() {
                    bounds.take::<FLOAT>(&ranker, vectors(word), valid);
                }
                // NaNs are rare, so they are counted in a pass of their own, once the maximum shows one.
                if has_counted_nans || bounds.highest().greater::<WIDTH>(ranker.infinity) == 0 {
                    break;
                }
                for (word, valid) in valid.iter_mut().enumerate() {
                    let nans = *valid & nans(simd, &ranker, vectors(word));
                    counts.nans += u64::from(nans.count_ones());
                    *valid &= !nans;
                }
                if !self.ignore_nans {
                    break;
                }
                (bounds, has_counted_nans) = (Bounds::new(simd), true);
            }
            all.low[0] = all.low[0].least::<WIDTH>(bounds.lowest());
            all.high[0] = all.high[0].greatest::<WIDTH>(bounds.highest());
        }
        (all.range(), counts)
    }
}

#[inline(always)]
fn nans<const WIDTH: usize, S: Simd>(simd: S, ranker: &Ranker<WIDTH, S::Full>, vectors: &[[u8; 64]; WIDTH]) -> u64 {
    let rank = inlined!(|number: usize| ranker.float(simd.load(&vectors[number]), Floats::ByBits));
    simd.join_masks::<WIDTH>(inlined!(|number| rank(number).greater::<WIDTH>(ranker.infinity)))
}

/// One vector's part of a word of bits. Read from memory, it goes straight into a mask register.
#[inline(always)]
fn mask_of<const WIDTH: usize>(word: &u64, vector: usize) -> u64 {
    let mut mask = [0; 8];
    mask[..8 / WIDTH].copy_from_slice(&zerocopy::IntoBytes::as_bytes(word)[vector * 8 / WIDTH..][..8 / WIDTH]);
    u64::from_le_bytes(mask)
}

/// Each lane's lowest and highest rank, twice over so that one step need not wait for the last.
struct Bounds<const WIDTH: usize, S: Simd> {
    simd: S,
    low: [S::Full; 2],
    high: [S::Full; 2],
}

impl<const WIDTH: usize, S: Simd> Bounds<WIDTH, S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let every = inlined!(|rank: i64| [every_lane::<WIDTH, _>(simd.splat(0), rank as u64); 2]);
        Self { simd, low: every(EMPTY[0]), high: every(EMPTY[1]) }
    }

    #[inline(always)]
    fn take<const FLOAT: bool>(&mut self, ranker: &Ranker<WIDTH, S::Full>, vectors: &[[u8; 64]; WIDTH], valid: &u64) {
        macro_rules! take {
            ($($number:literal)+) => {$(
                if let Some(vector) = vectors.get($number) {
                    let (numbers, valid) = (self.simd.load(vector), mask_of::<WIDTH>(valid, $number));
                    let ranks = if FLOAT { ranker.float(numbers, Floats::ByBits) } else { ranker.integer(numbers) };
                    let turn = $number % 2;
                    self.low[turn] = self.low[turn].blend::<WIDTH>(valid, self.low[turn].least::<WIDTH>(ranks));
                    self.high[turn] = self.high[turn].blend::<WIDTH>(valid, self.high[turn].greatest::<WIDTH>(ranks));
                }
            )+};
        }
        // Unrolled by hand, or the bounds would be kept in memory.
        take!(0 1 2 3 4 5 6 7);
    }

    #[inline(always)]
    fn lowest(&self) -> S::Full {
        self.low[0].least::<WIDTH>(self.low[1])
    }

    #[inline(always)]
    fn highest(&self) -> S::Full {
        self.high[0].greatest::<WIDTH>(self.high[1])
    }

    /// Folds each word's lanes into its top one, and then the words.
    #[inline(always)]
    fn range(&self) -> Range {
        let (mut low, mut high) = (self.lowest(), self.highest());
        for shift in [32, 16, 8] {
            if shift >= 8 * WIDTH as u32 {
                (low, high) = (low.least::<WIDTH>(low << shift), high.greatest::<WIDTH>(high << shift));
            }
        }
        let (mut range, top) = (EMPTY, !low_bits(64 - 8 * WIDTH));
        for (low, high) in self.simd.to_group(low).into_iter().zip(self.simd.to_group(high)) {
            widen(&mut range, [(low & top) as i64, (high & top) as i64]);
        }
        if range[0] <= range[1] { range } else { EMPTY }
    }
}
