//! Our own rules for adding and compacting.
//!
//! Growth goes by count and not by luck: a sub-filter takes keys up to its capacity. Further copies of a key, and a
//! key for which no room can be made, are counted in the overflow table, so neither ever forces growth.

use super::buckets::Buckets;
use super::geometry::Spot;
use super::growth::Moved;
use super::probe::Located;
use super::update::Misses;
use super::{CuckooFilter, Refusal, Table};
use crate::simd::{Batch, Kernel, Simd};

/// A full filter counts a further copy of a key instead of growing, until it has counted this many keys.
const SPARE_OVERFLOW_KEYS: usize = 768;

/// Larger sub-filters have their buckets prefetched this many keys ahead.
pub(super) const PREFETCH_ABOVE: usize = 1 << 20;
pub(super) const PREFETCH_DISTANCE: usize = 32;

impl Buckets<&mut [u8]> {
    /// Puts a fingerprint in the emptier of its buckets, or makes room for it. On failure nothing has changed.
    #[inline(always)]
    fn place(&mut self, spot: Spot, max_kicks: u32) -> bool {
        let Spot { fingerprint, buckets: [first, second] } = spot;
        if self.fill_emptier(spot) {
            return true;
        }
        let (start, mut movable) = match self.movable_slot(first) {
            Some(slot) => (first, Some(slot)),
            None => (second, None),
        };
        let bucket_size = self.geometry.bucket_size as u64;
        // The same on every replica, and with no short cycle.
        let at_random = |round: u32| {
            let mixed = (first ^ fingerprint << 32).wrapping_add(round.into()).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            ((((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) * bucket_size) >> 32) as usize
        };
        self.evict(
            (start, fingerprint),
            max_kicks,
            #[inline(always)]
            |buckets, bucket| if movable.is_some() { movable.take() } else { buckets.movable_slot(bucket) },
            at_random,
        )
    }

    /// As `place`, unless the buckets have their share of copies already. More would pin each other in place.
    #[inline(always)]
    fn admit(&mut self, spot: Spot, max_kicks: u32) -> bool {
        let most_copies = if self.geometry.bucket_size < 4 { 1 } else { 2 };
        !(self.contains(spot) && self.copies(spot) >= most_copies) && self.place(spot, max_kicks)
    }

    /// As `admit`, but only for a fingerprint that has a free slot and no copy in its buckets, as nine in ten do.
    #[inline(always)]
    pub fn fill_if_easy(&mut self, spot: Spot) -> bool {
        !self.contains(spot) && self.fill_emptier(spot)
    }

    /// Places the easy keys from `key` on, and returns the first that is not. A loop of their own keeps everything in
    /// registers.
    #[inline(always)]
    fn fill_while_easy(
        &mut self,
        located: &Located,
        mut key: usize,
        far: bool,
        is_counted: impl Fn(usize) -> bool,
    ) -> usize {
        for spot in located.spots_from(key) {
            if far {
                located.prefetch_ahead(self, key);
                if let Some(later) = located.get(key + PREFETCH_DISTANCE / 2) {
                    self.prefetch_evictions(later);
                }
            }
            if is_counted(key) || !self.fill_if_easy(spot) {
                break;
            }
            key += 1;
        }
        key
    }

    /// If both buckets are full, starts fetching where their residents could go.
    #[inline(always)]
    fn prefetch_evictions(&self, Spot { buckets, .. }: Spot) {
        if !(self.has(buckets[0], 0) | self.has(buckets[1], 0)) {
            for bucket in buckets {
                for slot in 0..self.geometry.bucket_size.min(4) {
                    self.prefetch(self.geometry.other(bucket, self.get(bucket, slot)));
                }
            }
        }
    }
}

impl CuckooFilter {
    /// The newest sub-filter that has room, and how much.
    #[inline(always)]
    fn open_table(&self) -> Option<(usize, u64)> {
        let rooms = self.tables.iter().map(Table::room);
        rooms.enumerate().rfind(|&(_, room)| room > 0)
    }

    #[inline(always)]
    pub(super) fn add_natively(&mut self, hash: u64) -> Result<(), Refusal> {
        if self.overflow.count(hash) != 0 {
            return self.add_to_overflow(hash);
        }
        let number = match self.open_table() {
            Some((number, _)) => number,
            None if self.overflow.len < SPARE_OVERFLOW_KEYS && self.contains_hash(hash) => {
                return self.add_to_overflow(hash);
            }
            None => self.grow().map(|()| self.tables.len() - 1)?,
        };
        let (table, max_kicks) = (&mut self.tables[number], self.options.max_kicks);
        if table.geometry.specialised(
            #[inline(always)]
            |geometry| table.buckets_mut(geometry).admit(geometry.spot(hash), max_kicks),
        ) {
            table.len += 1;
            return Ok(());
        }
        self.add_to_overflow(hash)
    }

    fn add_to_overflow(&mut self, hash: u64) -> Result<(), Refusal> {
        self.overflow.add(hash, self.overflow_cap())
    }

    fn overflow_cap(&self) -> u64 {
        self.options.max_bytes.saturating_sub(self.byte_size() - self.overflow.as_bytes().len() as u64)
    }

    /// How many more deletes there must be, at least, before the newest sub-filter is worth draining. That is when the
    /// older ones would be half full without it, and deletes have paid for reading it.
    pub(super) fn deletes_until_compaction(&self) -> u64 {
        let Some((newest, [_, ..])) = self.tables.split_last() else { return u64::MAX };
        let (used, older_capacity) = self.load_without_newest();
        used.saturating_sub(older_capacity / 2).max((newest.geometry.capacity() / 8).saturating_sub(self.deletes))
    }

    /// The slots in use in all sub-filters, and the capacity of all but the newest.
    fn load_without_newest(&self) -> (u64, u64) {
        let older = &self.tables[..self.tables.len() - 1];
        (self.tables.iter().map(|table| table.len).sum(), older.iter().map(|table| table.geometry.capacity()).sum())
    }

    /// Drops the newest sub-filters for as long as the rest would be at most `1 / slack` full.
    pub(super) fn compact_natively(&mut self, slack: u64) {
        while let (used, older_capacity) = self.load_without_newest()
            && self.tables.len() > 1
            && used <= older_capacity / slack
            && self.backend.run(Drain(self))
        {}
    }
}

/// Moves the newest sub-filter's fingerprints to the older ones, until one finds no room. Tells whether all did.
struct Drain<'a>(&'a mut CuckooFilter);

impl Kernel for Drain<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> bool {
        let (max_kicks, newest) = (self.0.options.max_kicks, self.0.tables[self.0.tables.len() - 1].geometry);
        let older = &self.0.tables[..self.0.tables.len() - 1];
        let (mut room, mut turn) = (older.iter().map(Table::room).sum::<u64>(), 0_u64);
        self.0.drain_newest(
            #[inline(always)]
            |older, bucket, fingerprint| {
                // Fingerprints come in bucket order. Filling one sub-filter after another would crowd a part of each, so
                // they are dealt out in proportion to the room.
                turn = turn.wrapping_add(0x9e37_79b9_7f4a_7c15);
                let (mut ticket, mut dealt) = (((u128::from(turn) * u128::from(room)) >> 64) as u64, older.len() - 1);
                while dealt > 0 && ticket >= older[dealt].room() {
                    (ticket, dealt) = (ticket - older[dealt].room(), dealt - 1);
                }
                for number in (dealt..older.len()).chain(0..dealt) {
                    let table = &mut older[number];
                    let placed = table.room() > 0
                        && table.geometry.specialised(
                            #[inline(always)]
                            |geometry| {
                                table
                                    .buckets_mut(geometry)
                                    .place(geometry.spot_from(newest, bucket, fingerprint), max_kicks)
                            },
                        );
                    if placed {
                        (table.len, room) = (table.len + 1, room - 1);
                        return Moved::Yes;
                    }
                }
                Moved::Stop
            },
        )
    }
}

/// Adds at most a batch of hashes, with the result of adding them one by one.
pub(super) struct Add<'a> {
    pub filter: &'a mut CuckooFilter,
    pub hashes: &'a [u64],
    pub misses: &'a mut Misses,
}

impl Kernel for Add<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { filter, hashes, misses } = self;
        let (mut located, mut first) = (Located::new(), 0);
        while first < hashes.len() {
            let Some((number, room)) = filter.open_table() else {
                misses.note(first, filter.backend.run(super::update::AddOne(filter, hashes[first])));
                first += 1;
                continue;
            };
            // None of this run can find the sub-filter full.
            let run = &hashes[first..][..(hashes.len() - first).min(room.min(Batch::CAPACITY as u64) as usize)];
            let (overflow_cap, max_kicks) = (filter.overflow_cap(), filter.options.max_kicks);
            let (table, overflow) = (&mut filter.tables[number], &mut filter.overflow);
            let mut placed = run.len();
            table.geometry.specialised(
                #[inline(always)]
                |geometry| {
                    located.fill(simd, geometry, run);
                    let (mut buckets, mut key) = (table.buckets_mut(geometry), 0);
                    let far = buckets.bytes.len() > PREFETCH_ABOVE;
                    loop {
                        key = match (overflow.len, far) {
                            (0, false) => buckets.fill_while_easy(&located, key, false, |_| false),
                            (0, true) => buckets.fill_while_easy(&located, key, true, |_| false),
                            _ => buckets.fill_while_easy(&located, key, far, |key| overflow.count(run[key]) != 0),
                        };
                        let Some(spot) = located.get(key) else { break };
                        if overflow.count(run[key]) != 0 || !buckets.admit(spot, max_kicks) {
                            misses.note(first + key, overflow.add(run[key], overflow_cap));
                            placed -= 1;
                        }
                        key += 1;
                    }
                },
            );
            table.len += placed as u64;
            first += run.len();
        }
    }
}
