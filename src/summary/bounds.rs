//! Each zone's counts, minimum, maximum and value set: a table of offsets, then a record for each zone.

use std::collections::BTreeSet;

use super::{Stored, table_entry};
use crate::error::fail;
use crate::predicate::{Bounds, Fitted, ValueSet};
use crate::{Result, bits, memory, varint};

/// Longer bounds are cut short, away from the values.
pub(crate) const BOUND_BYTES: usize = 64;

const HAS_MIN: u8 = 1;
const HAS_MAX: u8 = 2;
const HAS_VALUES: u8 = 4;

/// What is known of one column in one zone. Values are sort keys.
#[derive(Default)]
pub(super) struct Record {
    /// Those that are neither null nor NaN.
    pub value_count: u64,
    pub null_count: u64,
    pub nan_count: u64,
    pub min: Option<Vec<u8>>,
    pub max: Option<Vec<u8>>,
    pub values: Option<BTreeSet<Vec<u8>>>,
}

impl Record {
    pub fn to_bytes(&self) -> Vec<u8> {
        let min = self.min.as_deref().map(|min| &min[..min.len().min(BOUND_BYTES)]);
        let max = self.max.as_deref().and_then(shortened_upwards);
        let flag = |is_there: bool, flag: u8| if is_there { flag } else { 0 };
        let mut bytes =
            vec![flag(min.is_some(), HAS_MIN) | flag(max.is_some(), HAS_MAX) | flag(self.values.is_some(), HAS_VALUES)];
        [self.value_count, self.null_count, self.nan_count]
            .into_iter()
            .for_each(|count| varint::write(&mut bytes, count));
        let values = self.values.iter().flatten().map(Vec::as_slice);
        min.into_iter().chain(max.as_deref()).chain(values).for_each(|key| varint::write_bytes(&mut bytes, key));
        bytes
    }
}

/// A short key that is no less. There is none for one that starts with nothing but 0xFF.
fn shortened_upwards(key: &[u8]) -> Option<Vec<u8>> {
    if key.len() <= BOUND_BYTES {
        return Some(key.to_vec());
    }
    let last = key[..BOUND_BYTES].iter().rposition(|&byte| byte < u8::MAX)?;
    Some([&key[..last], &[key[last] + 1]].concat())
}

pub(crate) fn parse_record(mut bytes: &[u8]) -> Option<Bounds<'_>> {
    let flags = *bytes.split_off_first()?;
    let mut is_any = || varint::read(&mut bytes).map(|count| count > 0);
    let (may_have_values, may_have_nulls, may_have_nans) = (is_any()?, is_any()?, is_any()?);
    let mut bound = |flag| if flags & flag == 0 { Some(None) } else { varint::read_bytes(&mut bytes).map(Some) };
    let (min, max) = (bound(HAS_MIN)?, bound(HAS_MAX)?);
    let values = (flags & HAS_VALUES != 0).then_some(ValueSet(bytes));
    // A record that contradicts itself proves nothing. The keys are short and differ early, so a loop beats a call.
    let is_sound = flags <= HAS_MIN | HAS_MAX | HAS_VALUES
        && bytes.is_empty() != (may_have_values && values.is_some())
        && min.zip(max).is_none_or(|(min, max)| may_have_values && min.iter().le(max));
    is_sound.then_some(Bounds { may_have_nulls, may_have_nans, may_have_values, min, max, values })
}

#[derive(Default)]
pub(crate) struct ZoneBoundsBuilder(Vec<(usize, Vec<u8>)>);

impl ZoneBoundsBuilder {
    pub fn add(&mut self, zone: usize, record: Vec<u8>) {
        self.0.push((zone, record));
    }

    /// Nothing, if no zone has a record.
    pub fn finish(&mut self, zone_count: usize) -> Result<Option<Vec<u8>>> {
        if self.0.is_empty() {
            return Ok(None);
        }
        self.0.sort_unstable_by_key(|(zone, _)| *zone);
        let (mut bytes, mut records) = (memory::zeroed_vec(4 * (zone_count + 1))?, self.0.iter().peekable());
        memory::reserve(&mut bytes, self.0.iter().map(|(_, record)| record.len()).sum())?;
        for zone in 0..=zone_count {
            let start = table_entry(bytes.len())?;
            bytes[4 * zone..][..4].copy_from_slice(&start);
            bytes.extend(records.next_if(|(its_zone, _)| *its_zone == zone).map_or(&[][..], |(_, record)| record));
        }
        Ok(Some(bytes))
    }
}

pub(crate) struct ZoneBounds<S>(pub S);

impl<S: Stored> ZoneBounds<S> {
    /// It is empty for a zone that has none.
    pub fn record(&self, zone: usize) -> Result<&[u8]> {
        self.0.read(self.0.read_span(0, zone as u64)?)
    }

    pub fn of_zone(&self, zone: usize) -> Result<Option<Bounds<'_>>> {
        match self.record(zone)? {
            [] => Ok(None),
            record => parse_record(record)
                .map_or_else(|| fail!(Damaged, "zone {zone} has impossible bounds"), |bounds| Ok(Some(bounds))),
        }
    }

    /// Clears the bit of each zone in which no row can satisfy the condition.
    pub fn exclude(&self, condition: &Fitted, kept: &mut [u8]) -> Result<()> {
        bits::retain(kept, |zone| Ok(self.of_zone(zone)?.is_none_or(|bounds| condition.admits(&bounds))))
    }
}
