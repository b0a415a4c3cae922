//! The extremes of strings, wide integers and nested values: rows challenge each group's best so far.
//!
//! `docs/ordering.md` proves that the outcome does not depend on the order of the challenges.

use std::cell::OnceCell;

use arrow_buffer::BooleanBuffer;

use super::flat::FindExtremes;
use super::heat::{Heat, Race, lowest};
use super::store::Store;
use super::{Counts, ENDS, End};
use crate::bits::{Bits, low_bits, ones};
use crate::order::column::Fault;
use crate::order::number::Floats;
use crate::order::prefix::{Prefixes, Rows, Style, is_low_marker, is_lowered_null};
use crate::order::rules::{Outcome, Prepared, Rules};
use crate::order::{NestedNulls, Node, Type};
use crate::simd::{Backend, Block, Kernel, Simd};
use crate::{Result, memory};

/// Beaten values are cleared out once the store has doubled, and has grown by this many bytes.
const SLACK_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, Debug)]
struct Best {
    /// Turned [towards](End::towards) its end.
    prefix: i64,
    row: usize,
    source: Source,
    /// Whether another row compares as unknown with this one.
    is_ambiguous: bool,
}

/// What a best's row is a row of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    Nothing,
    Store,
    /// The column being taken. Only those that are still best at its end are copied.
    Column,
}

/// Each group's best at each end.
#[derive(Clone, Debug)]
pub(super) struct Holder {
    groups: Vec<[Best; 2]>,
    store: Store,
    /// The store's size when it last held nothing but bests.
    live_bytes: usize,
    nulls: NestedNulls,
    has_floats: bool,
}

impl Holder {
    pub fn new(value_type: &Type, nulls: NestedNulls) -> Self {
        Self {
            groups: Vec::new(),
            store: Store::new(value_type),
            live_bytes: 0,
            nulls,
            has_floats: value_type.has_floats(),
        }
    }

    pub fn add_groups(&mut self, added: usize) -> Result<()> {
        let none = Best { prefix: i64::MAX, row: 0, source: Source::Nothing, is_ambiguous: false };
        memory::reserve(&mut self.groups, added)?;
        self.groups.resize(self.groups.len() + added, [none; 2]);
        Ok(())
    }

    /// Takes every row into one group.
    pub fn take(&mut self, backend: Backend, node: &Node, group: usize) -> Result<Counts> {
        let nulls = match FindExtremes::new(node).map(|kernel| backend.run(kernel)).transpose()? {
            None => self.hold_contest(backend, node, Entrants::OneGroup, group)?,
            Some((None, nulls)) => nulls,
            Some((Some(rows), nulls)) => {
                self.hold_contest(backend, node, Entrants::Finalists(rows), group).map(|_| nulls)?
            }
        };
        Ok(Counts { nulls, nans: 0 })
    }

    pub fn take_grouped(&mut self, backend: Backend, node: &Node, groups: &[u32], counts: &mut [Counts]) -> Result<()> {
        self.hold_contest(backend, node, Entrants::Grouped(groups, counts), 0).map(drop)
    }

    /// Takes another state's bests for one end.
    pub fn absorb(&mut self, backend: Backend, end: End, node: &Node, ambiguous: Bits, groups: &[u32]) -> Result<()> {
        self.hold_contest(backend, node, Entrants::Bests(end, ambiguous, groups), 0).map(drop)
    }

    /// The contest numbers the groups from `first_group` on. Returns how many null rows it met.
    fn hold_contest(&mut self, backend: Backend, column: &Node, entrants: Entrants, first_group: usize) -> Result<u64> {
        let Self { nulls, has_floats, .. } = *self;
        let (held, mut winners) = (self.store.view(), Vec::new());
        let (groups, prepared) = (&mut self.groups[first_group..], Default::default());
        let contest = Contest {
            column,
            held: &held,
            groups,
            winners: &mut winners,
            nulls,
            has_floats,
            prepared,
            heats: [Heat::EMPTY; 2],
        };
        let null_rows = backend.run(Run { contest, entrants })?;
        for (group, end) in winners {
            let best = &mut self.groups[first_group + group as usize][end as usize];
            (best.row, best.source) = (self.store.push(column, best.row)?, Source::Store);
        }
        if self.store.byte_len() > 2 * self.live_bytes + SLACK_BYTES + self.groups.len() {
            let (old, mut store) = (self.store.view(), self.store.emptied());
            for best in self.groups.as_flattened_mut().iter_mut().filter(|best| best.source == Source::Store) {
                best.row = store.push(&old, best.row)?;
            }
            (self.live_bytes, self.store) = (store.byte_len(), store);
        }
        Ok(null_rows)
    }

    /// Adds a row for each of these groups to `store`, and returns which are ambiguous.
    pub fn copy_end(
        &self,
        end: End,
        groups: impl Iterator<Item = usize> + Clone,
        store: &mut Store,
    ) -> Result<BooleanBuffer> {
        let (held, bests) = (self.store.view(), || groups.clone().map(|group| &self.groups[group][end as usize]));
        for best in bests() {
            if best.source == Source::Nothing { store.push_null() } else { store.push(&held, best.row).map(drop) }?;
        }
        Ok(bests().map(|best| best.is_ambiguous).collect())
    }
}

enum Entrants<'a> {
    OneGroup,
    /// The only rows that can be the first group's minimum and maximum.
    Finalists([usize; 2]),
    Grouped(&'a [u32], &'a mut [Counts]),
    Bests(End, Bits<'a>, &'a [u32]),
}

struct Contest<'a> {
    column: &'a Node<'a>,
    held: &'a Node<'a>,
    groups: &'a mut [[Best; 2]],
    /// The bests whose source is the column.
    winners: &'a mut Vec<(u32, End)>,
    nulls: NestedNulls,
    has_floats: bool,
    /// Comparisons of the column with the store and with itself, for each ranking of nulls and of floats.
    prepared: [[[OnceCell<Prepared<'a>>; 2]; 3]; 2],
    heats: [Heat; 2],
}

struct Run<'a, 'b> {
    contest: Contest<'a>,
    entrants: Entrants<'b>,
}

impl Kernel for Run<'_, '_> {
    type Output = Result<u64, Fault>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Self { mut contest, mut entrants } = self;
        let (column, mut read, mut null_rows) = (contest.column, Prefixes::NONE, 0);
        if let Entrants::Finalists(rows) = entrants {
            let mut listed = Block::ZERO;
            listed.0[..2].copy_from_slice(&rows.map(|row| row as u64));
            read.read(simd, column, Rows::Listed(&listed), 0b11, Style::ORDER)?;
            for end in ENDS {
                let prefix = contest.prefixes_for(simd, end, &read).0[end as usize] as i64;
                contest.challenge(0, end, rows[end as usize], prefix, false)?;
            }
            return Ok(0);
        }
        for first in (0..column.len).step_by(64) {
            let present = low_bits(column.len - first);
            // An empty list and a leading null soon hold the two ends, and then no leaf can matter.
            let mut style = Style::ORDER;
            style.only_markers = matches!(entrants, Entrants::OneGroup)
                && column.is_nested()
                && contest.groups[0].iter().all(|best| is_low_marker(best.prefix));
            read.read(simd, column, Rows::From(first), present, style)?;
            null_rows += u64::from((present & !read.valid).count_ones());
            if let Entrants::OneGroup = entrants {
                read.valid &= !contest.repeats(simd, first, &read)?;
            }
            for end in ENDS {
                let prefixes = contest.prefixes_for(simd, end, &read);
                match entrants {
                    Entrants::Grouped(groups, _) => contest.enter_grouped(end, first, &prefixes, &read, groups)?,
                    Entrants::Bests(of, ambiguous, groups) if of == end => {
                        for (lane, row) in ones(read.valid).map(|lane| (lane, first + lane)) {
                            contest.challenge(groups[row], end, row, prefixes.0[lane] as i64, ambiguous.get(row))?;
                        }
                    }
                    Entrants::OneGroup => contest.enter_block(simd, end, first, &prefixes, &read)?,
                    _ => {}
                }
            }
            if let Entrants::Grouped(groups, counts) = &mut entrants {
                ones(present & !read.valid).for_each(|lane| counts[groups[first + lane] as usize].nulls += 1);
            }
        }
        if let Entrants::OneGroup = entrants {
            contest.run_heat(simd, End::Min)?;
            contest.run_heat(simd, End::Max)?;
        }
        Ok(null_rows)
    }
}

impl<'a> Contest<'a> {
    #[inline(always)]
    fn prefixes_for<S: Simd>(&self, simd: S, end: End, read: &Prefixes) -> Block {
        end.towards(if end.ranking(self.nulls) == NestedNulls::Lowest { read.lower_nulls(simd) } else { read.words })
    }

    /// The rows at the start of a block that are the same as its first, and so can change nothing. Finding that out takes
    /// one comparison, where challenging at both ends takes up to six.
    #[inline(always)]
    fn repeats<S: Simd>(&self, simd: S, first: usize, read: &Prefixes) -> Result<u64, Fault> {
        let (mut lanes, mut repeats) = (ones(read.valid & !read.whole), 0);
        let Some(lead) = lanes.next() else { return Ok(0) };
        if read.valid & !read.words.equal_to(simd, read.words.0[lead] as i64) == 0 {
            let compare = self.comparison(Source::Column, self.nulls, Floats::ByBits);
            for lane in lanes {
                if compare(first + lane, first + lead)? != Outcome::Equal {
                    break;
                }
                repeats |= 1 << lane;
            }
        }
        Ok(repeats)
    }

    /// Whether even a row with a worse prefix may still make this best ambiguous.
    #[inline(always)]
    fn is_exposed(&self, best: &Best) -> bool {
        self.nulls == NestedNulls::Indeterminate && is_lowered_null(best.prefix) && !best.is_ambiguous
    }

    /// Only the rows with the block's lowest prefix challenge, so sorted input costs no more than shuffled.
    #[inline(always)]
    fn enter_block<S: Simd>(
        &mut self,
        simd: S,
        end: End,
        first: usize,
        prefixes: &Block,
        read: &Prefixes,
    ) -> Result<(), Fault> {
        let best = self.groups[0][end as usize];
        let mut challengers = read.valid & !prefixes.above(simd, best.prefix);
        let better = challengers & prefixes.below(simd, best.prefix);
        if better != 0 {
            challengers = lowest(simd, prefixes, better);
            self.heats[end as usize].take();
        }
        let is_news = better != 0 || best.source == Source::Nothing;
        if is_news && let Some(lane) = ones(challengers).next() {
            self.challenge(0, end, first + lane, prefixes.0[lane] as i64, false)?;
        }
        // The rest tie with the best's prefix, so they can wait.
        let ties = !read.whole & if is_news { challengers & challengers.wrapping_sub(1) } else { challengers };
        if !self.heats[end as usize].has_room_for(ties) {
            self.run_heat(simd, end)?;
        }
        self.heats[end as usize].enter(first, ties);
        let mut others = ones(read.valid & !challengers);
        while self.is_exposed(&self.groups[0][end as usize])
            && let Some(lane) = others.next()
        {
            self.challenge(0, end, first + lane, prefixes.0[lane] as i64, false)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn run_heat<S: Simd>(&mut self, simd: S, end: End) -> Result<(), Fault> {
        let (lanes, rows) = (self.heats[end as usize].take(), self.heats[end as usize].rows);
        let (mut finalists, is_ambiguous) =
            simd.run(Race { column: self.column, rows: &rows, lanes, end, nulls: self.nulls })?;
        while finalists != 0 {
            let best = self.groups[0][end as usize];
            // Most lose outright, which this loop finds in less time than a challenge.
            let compare = self.comparison(best.source, self.nulls, Floats::ByValue);
            let mut remaining = ones(finalists).map(|lane| (lane, compare(rows.0[lane] as usize, best.row)));
            let Some((lane, _)) =
                remaining.find(|(_, outcome)| !matches!(outcome, Ok(found) if *found == end.losing()))
            else {
                break;
            };
            self.challenge(0, end, rows.0[lane] as usize, best.prefix, is_ambiguous)?;
            finalists &= !low_bits(lane + 1);
        }
        Ok(())
    }

    #[inline(always)]
    fn enter_grouped(
        &mut self,
        end: End,
        first: usize,
        prefixes: &Block,
        read: &Prefixes,
        groups: &[u32],
    ) -> Result<(), Fault> {
        for lane in ones(read.valid) {
            let (group, prefix) = (groups[first + lane], prefixes.0[lane] as i64);
            let best = &self.groups[group as usize][end as usize];
            let is_settled_by_tie = (read.whole >> lane & 1 != 0) & (best.source != Source::Nothing);
            if (prefix < best.prefix) | ((prefix == best.prefix) & !is_settled_by_tie) | self.is_exposed(best) {
                self.challenge(group, end, first + lane, prefix, false)?;
            }
        }
        Ok(())
    }

    /// Merges one row, which is not null, into a group's best.
    #[inline(never)]
    fn challenge(&mut self, group: u32, end: End, row: usize, prefix: i64, is_ambiguous: bool) -> Result<(), Fault> {
        let best = &self.groups[group as usize][end as usize];
        let (mut wins, mut is_unknown) = (prefix < best.prefix || best.source == Source::Nothing, false);
        if best.source != Source::Nothing && (prefix == best.prefix || self.nulls == NestedNulls::Indeterminate) {
            let mut outcome = self.comparison(best.source, self.nulls, Floats::ByValue)(row, best.row)?;
            if outcome == Outcome::Unknown {
                (outcome, is_unknown) =
                    (self.comparison(best.source, end.ranking(self.nulls), Floats::ByValue)(row, best.row)?, true);
            }
            if outcome == Outcome::Equal && self.has_floats {
                outcome = self.comparison(best.source, end.ranking(self.nulls), Floats::ByBits)(row, best.row)?;
            }
            wins = outcome != Outcome::Equal && outcome != end.losing();
        }
        let best = &mut self.groups[group as usize][end as usize];
        if wins {
            if best.source != Source::Column {
                self.winners.push((group, end));
            }
            *best = Best { prefix, row, source: Source::Column, is_ambiguous };
        }
        // An idle store here would hold up the next challenge's load of the best.
        if is_unknown {
            best.is_ambiguous = true;
        }
        Ok(())
    }

    #[inline(always)]
    fn comparison(&self, source: Source, nulls: NestedNulls, floats: Floats) -> &Prepared<'a> {
        let is_in_column = source == Source::Column;
        let prepare = || {
            Rules { floats, ..Rules::order(nulls) }
                .prepare(self.column, if is_in_column { self.column } else { self.held })
        };
        self.prepared[usize::from(is_in_column)][nulls as usize][floats as usize].get_or_init(prepare)
    }
}
