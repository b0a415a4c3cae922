//! Counts of whole hashes, for what the buckets should not or cannot hold: further copies of a key, and the rare key
//! for which no room can be made.
//!
//! It is a table of (hash, count) with linear probing. Its bytes are stored as they are, so it is probed in place too.

use std::ops::Deref;

use zerocopy::little_endian::U64;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::Refusal;
use crate::memory::AlignedBytes;

#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Entry {
    hash: U64,
    /// Zero marks a free entry.
    count: U64,
}

const FEWEST_ENTRIES: usize = 4;

pub(super) struct Overflow<S> {
    /// A power of two of entries, at most three quarters in use. Absent while none is.
    pub bytes: Option<S>,
    /// How many distinct hashes there are.
    pub len: usize,
}

#[inline]
fn entries_of(bytes: &[u8]) -> &[Entry] {
    <[Entry]>::ref_from_bytes(bytes).expect("there are whole entries")
}

fn home(hash: u64, entry_count: usize) -> usize {
    (hash.wrapping_mul(0xd6e8_feb8_6659_fd93) >> (64 - entry_count.ilog2())) as usize
}

/// The entry of a hash, or the free one that it would take.
#[inline]
fn position(entries: &[Entry], hash: u64) -> usize {
    let mut position = home(hash, entries.len());
    while entries[position].count != 0 && entries[position].hash != hash {
        position = (position + 1) & (entries.len() - 1);
    }
    position
}

/// Whether each hash is there once, with no free entry between its home and itself. Searching for each would take
/// quadratic time in a table that is one long run.
fn are_all_found(entries: &[Entry]) -> bool {
    let (mask, mut hashes) = (entries.len() - 1, std::collections::BTreeSet::new());
    let mut before = entries.iter().rev().take_while(|entry| entry.count != 0).count();
    entries.iter().enumerate().all(|(position, Entry { hash, count })| {
        let distance = position.wrapping_sub(home(hash.get(), entries.len())) & mask;
        let is_found = *count == 0 || (distance <= before && hashes.insert(hash.get()));
        before = if *count == 0 { 0 } else { before + 1 };
        is_found
    })
}

impl<S> Overflow<S> {
    pub const EMPTY: Self = Self { bytes: None, len: 0 };

    /// Whether a stored table can have this size.
    pub fn is_valid_size(bytes: u64) -> bool {
        bytes == 0 || (bytes.is_power_of_two() && bytes >= (FEWEST_ENTRIES * size_of::<Entry>()) as u64)
    }
}

impl<S: Deref<Target = [u8]>> Overflow<S> {
    /// Takes stored bytes of a valid size, unless a search might not end, or would miss an entry.
    pub fn from_bytes(bytes: S) -> Option<Self> {
        let entries = entries_of(&bytes);
        let len = entries.iter().filter(|entry| entry.count != 0).count();
        (len > 0 && len <= entries.len() / 4 * 3 && are_all_found(entries)).then_some(Self { bytes: Some(bytes), len })
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.bytes.as_deref().unwrap_or_default()
    }

    #[inline(always)]
    pub fn count(&self, hash: u64) -> u64 {
        let Some(bytes) = &self.bytes else { return 0 };
        let entries = entries_of(bytes);
        entries[position(entries, hash)].count.get()
    }
}

impl Overflow<AlignedBytes> {
    fn entries_mut(&mut self) -> &mut [Entry] {
        <[Entry]>::mut_from_bytes(self.bytes.as_deref_mut().unwrap_or_default()).expect("there are whole entries")
    }

    /// Counts a hash once more, in a table of at most `max_bytes`.
    pub fn add(&mut self, hash: u64, max_bytes: u64) -> Result<(), Refusal> {
        let is_new = self.count(hash) == 0;
        let entry_count = self.entries_mut().len();
        if is_new && self.len == entry_count / 4 * 3 {
            let entry_count = FEWEST_ENTRIES.max(2 * entry_count);
            if (entry_count * size_of::<Entry>()) as u64 > max_bytes {
                return Err(Refusal::OverCap);
            }
            self.resize(entry_count)?;
        }
        let entries = self.entries_mut();
        let entry = &mut entries[position(entries, hash)];
        *entry = Entry { hash: hash.into(), count: entry.count.get().saturating_add(1).into() };
        self.len += usize::from(is_new);
        Ok(())
    }

    /// Counts a hash once less, and tells whether it was there.
    #[inline(always)]
    pub fn remove(&mut self, hash: u64) -> bool {
        let is_there = self.count(hash) != 0;
        if is_there {
            self.remove_present(hash);
        }
        is_there
    }

    fn remove_present(&mut self, hash: u64) {
        let entries = self.entries_mut();
        let (mut hole, mask) = (position(entries, hash), entries.len() - 1);
        entries[hole].count -= 1;
        if entries[hole].count != 0 {
            return;
        }
        // Later entries move back over the hole, unless that would put them before their home.
        let mut next = (hole + 1) & mask;
        while entries[next].count != 0 {
            if next.wrapping_sub(home(entries[next].hash.get(), entries.len())) & mask >= next.wrapping_sub(hole) & mask
            {
                entries[hole] = std::mem::take(&mut entries[next]);
                hole = next;
            }
            next = (next + 1) & mask;
        }
        entries[hole] = Entry::default();
        self.len -= 1;
        if self.len == 0 {
            *self = Self::EMPTY;
        }
    }

    /// Gives back what deletes have freed.
    pub fn shrink(&mut self) -> Result<(), Refusal> {
        let enough = FEWEST_ENTRIES.max((self.len * 4).div_ceil(3).next_power_of_two());
        if enough < self.entries_mut().len() { self.resize(enough) } else { Ok(()) }
    }

    fn resize(&mut self, entry_count: usize) -> Result<(), Refusal> {
        let old = self.bytes.replace(Refusal::allocate((entry_count * size_of::<Entry>()) as u64)?);
        let entries = self.entries_mut();
        for entry in old.iter().flat_map(|old| entries_of(old)).filter(|entry| entry.count != 0) {
            entries[position(entries, entry.hash.get())] = *entry;
        }
        Ok(())
    }
}
