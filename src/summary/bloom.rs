//! A Bloom filter for each zone: a table of their places, then their blocks.

use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::Stored;
use crate::bloom::{BloomView, Layout};
use crate::error::{ensure, fail};
use crate::keys::{Keys, ReadyHash};
use crate::{Result, bits, memory};

const BLOCK: usize = Layout::CacheLine.block_bytes();

/// With fewer keys than one for this many blocks, only their own blocks are read and checked.
const BLOCKS_A_KEY: usize = 32;

#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Place {
    /// Counted from the end of the table.
    first_block: U32,
    /// Zero for a zone that has no filter, and is always kept.
    block_count: U32,
}

fn table_len(zone_count: usize) -> usize {
    (zone_count * size_of::<Place>()).next_multiple_of(BLOCK)
}

pub(crate) struct ZoneBloomsBuilder {
    bytes: Vec<u8>,
    zone_count: usize,
}

impl ZoneBloomsBuilder {
    pub fn new(zone_count: usize) -> Result<Self> {
        Ok(Self { bytes: memory::zeroed_vec(table_len(zone_count))?, zone_count })
    }

    /// The filter has the cache-line layout.
    pub fn add(&mut self, zone: usize, filter: BloomView) -> Result<()> {
        let Ok(first_block) = u32::try_from((self.bytes.len() - table_len(self.zone_count)) / BLOCK) else {
            fail!(Invalid, "a column's filters are larger than the 256 GiB that one segment holds");
        };
        memory::reserve(&mut self.bytes, filter.bitset().len())?;
        self.bytes.extend_from_slice(filter.bitset());
        let place = Place { first_block: first_block.into(), block_count: (filter.block_count() as u32).into() };
        self.bytes[zone * size_of::<Place>()..][..size_of::<Place>()].copy_from_slice(place.as_bytes());
        Ok(())
    }

    /// The size of the summary, once it has filters of this many blocks in all.
    pub fn len_with(zone_count: usize, blocks: usize) -> usize {
        table_len(zone_count) + blocks * BLOCK
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }
}

pub(crate) struct ZoneBlooms<S> {
    pub stored: S,
    pub zone_count: usize,
}

impl<S: Stored> ZoneBlooms<S> {
    fn places(&self) -> Result<&[Place]> {
        let table = self.stored.read(0..(self.zone_count * size_of::<Place>()) as u64)?;
        Ok(<[Place]>::ref_from_bytes(table).expect("the table is whole places"))
    }

    pub fn has_filter(&self, zone: usize) -> Result<bool> {
        Ok(self.places()?[zone].block_count != 0)
    }

    /// Some blocks of a filter, as a filter of their own.
    fn blocks(&self, place: Place, first: usize, count: usize) -> Result<BloomView<'_>> {
        ensure!((1..=crate::bloom::MAX_BLOCKS).contains(&count), Damaged, "a zone has an impossible filter");
        let start =
            table_len(self.zone_count) as u64 + (u64::from(place.first_block.get()) + first as u64) * BLOCK as u64;
        BloomView::from_bitset(Layout::CacheLine, None, self.stored.read(start..start + (count * BLOCK) as u64)?)
    }

    /// The zone has one.
    #[cfg(feature = "parquet")]
    pub fn filter(&self, zone: usize) -> Result<BloomView<'_>> {
        let place = self.places()?[zone];
        self.blocks(place, 0, place.block_count.get() as usize)
    }

    /// Clears the bit of each zone whose filter has none of the hashes.
    pub fn exclude(&self, hashes: &[u64], kept: &mut [u8]) -> Result<()> {
        let places = self.places()?;
        bits::retain(kept, |zone| {
            let (place, count) = (places[zone], places[zone].block_count.get() as usize);
            if count == 0 {
                return Ok(true);
            } else if hashes.len() * BLOCKS_A_KEY >= count && hashes.len() > 1 {
                return self.blocks(place, 0, count)?.may_contain_any(&Keys::from_hashes(hashes));
            }
            // A block is a filter of its own for the hashes that fall in it.
            hashes.iter().try_fold(false, |may_hold, &hash| {
                Ok(may_hold || self.blocks(place, Layout::block_of(hash, count), 1)?.may_contain(ReadyHash(hash))?)
            })
        })
    }
}
