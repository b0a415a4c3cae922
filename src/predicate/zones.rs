//! Sets of zones.

use std::ops::{BitAnd, BitOr};

use crate::bits;

/// Some of the zones numbered from zero up to a count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ZoneSet {
    /// Bits past the count are clear.
    bitmap: Vec<u8>,
}

impl ZoneSet {
    /// No zone out of `zone_count`.
    pub fn none(zone_count: usize) -> Self {
        Self { bitmap: vec![0; zone_count.div_ceil(8)] }
    }

    /// Every zone.
    pub fn all(zone_count: usize) -> Self {
        let mut all = Self::none(zone_count);
        bits::set_all(&mut all.bitmap, zone_count);
        all
    }

    /// The zones below `zone_count` that pass a test.
    pub fn from_fn(zone_count: usize, mut has: impl FnMut(usize) -> bool) -> Self {
        let mut set = Self::none(zone_count);
        (0..zone_count).for_each(|zone| set.bitmap[zone / 8] |= u8::from(has(zone)) << (zone % 8));
        set
    }

    /// Every zone, or none.
    pub fn all_if(condition: bool, zone_count: usize) -> Self {
        if condition { Self::all(zone_count) } else { Self::none(zone_count) }
    }

    /// The first `count` bits of a bitmap.
    #[cfg(feature = "parquet")]
    pub(crate) fn from_bitmap(bitmap: &[u8], count: usize) -> Self {
        let mut bitmap = bitmap[..count.div_ceil(8)].to_vec();
        bits::clear_padding(&mut bitmap, count);
        Self { bitmap }
    }

    /// Whether the set has no zone.
    pub fn is_empty(&self) -> bool {
        self.bitmap.iter().all(|&byte| byte == 0)
    }

    pub(crate) fn bitmap_mut(&mut self) -> &mut [u8] {
        &mut self.bitmap
    }

    /// Whether the set has `zone`.
    pub fn contains(&self, zone: usize) -> bool {
        self.bitmap.get(zone / 8).is_some_and(|byte| byte >> (zone % 8) & 1 != 0)
    }

    /// Takes `zone`, which is below the count, out of the set.
    pub fn remove(&mut self, zone: usize) {
        self.bitmap[zone / 8] &= !(1 << (zone % 8));
    }

    /// The zones, in order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.bitmap.iter().enumerate().flat_map(|(byte, &set)| bits::ones(set.into()).map(move |bit| byte * 8 + bit))
    }

    /// A bit for each zone, lowest first.
    pub fn bitmap(&self) -> &[u8] {
        &self.bitmap
    }

    fn combined(mut self, other: &Self, combine: impl Fn(u8, u8) -> u8) -> Self {
        assert_eq!(self.bitmap.len(), other.bitmap.len(), "sets of different zones");
        self.bitmap.iter_mut().zip(&other.bitmap).for_each(|(byte, &other)| *byte = combine(*byte, other));
        self
    }
}

impl BitAnd<&Self> for ZoneSet {
    type Output = Self;

    fn bitand(self, other: &Self) -> Self {
        self.combined(other, u8::bitand)
    }
}

impl BitOr<&Self> for ZoneSet {
    type Output = Self;

    fn bitor(self, other: &Self) -> Self {
        self.combined(other, u8::bitor)
    }
}
