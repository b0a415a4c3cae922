//! A filter from bytes, whole or in chunks.

use std::collections::BTreeMap;

use super::header::{HEADER_LEN, Plan};
use super::{CuckooFilter, CuckooView, Refusal, Table};
use crate::Result;
use crate::error::{ensure, fail};
use crate::memory::AlignedBytes;

impl<'a> CuckooView<'a> {
    /// Checks a serialised filter, and probes it where it lies. Any alignment works, and 8 bytes is fastest.
    pub fn deserialize(bytes: &'a [u8]) -> Result<Self> {
        let (header, mut body) = bytes.split_at(bytes.len().min(HEADER_LEN));
        let plan = Plan::read_ours(header)?;
        ensure!(
            plan.body_len() == body.len() as u64,
            Damaged,
            "the cuckoo filter's length is not what its header says"
        );
        let regions =
            plan.region_lens().map(|len| body.split_off(..len as usize).expect("the lengths add up")).collect();
        plan.assemble(regions, |geometry, bytes| Table { geometry, bytes, len: 0 })
    }
}

/// Puts a filter together from the chunks of a dump, ours or RedisBloom's. There is no filter to ask until every byte
/// has arrived.
pub struct CuckooLoader {
    plan: Plan,
    /// Where each region starts in the body, and its bytes once a chunk of it has arrived.
    regions: Vec<(u64, Option<AlignedBytes>)>,
    /// The start and end of each stretch that has arrived. No two touch.
    arrived: BTreeMap<u64, u64>,
    body_len: u64,
}

impl CuckooLoader {
    /// Checks a dump's first chunk, which allocates nothing for the buckets. A filter of more than `max_bytes` is
    /// refused. RedisBloom's header records no memory cap, so that becomes its filter's.
    pub fn new(header: &[u8], max_bytes: u64) -> Result<Self> {
        let mut plan = Plan::read(header)?;
        let body_len = plan.body_len();
        ensure!(body_len <= max_bytes, Invalid, "the cuckoo filter needs {body_len} bytes, and the cap is {max_bytes}");
        if header.len() != HEADER_LEN {
            plan.options.max_bytes = plan.options.max_bytes.min(max_bytes);
        }
        let starts = plan.region_lens().scan(0, |end, len| Some(std::mem::replace(end, *end + len)));
        Ok(Self { regions: starts.map(|start| (start, None)).collect(), arrived: BTreeMap::new(), body_len, plan })
    }

    /// Takes a later chunk, with the cursor that it was dumped with. Chunks may come in any order, or again.
    pub fn add(&mut self, cursor: u64, chunk: &[u8]) -> Result<()> {
        let end = cursor.saturating_sub(1);
        let Some(start) = end.checked_sub(chunk.len() as u64).filter(|&start| start < end && end <= self.body_len)
        else {
            fail!(Invalid, "a chunk of {} bytes with cursor {cursor} is not part of this filter", chunk.len());
        };
        let number = self.regions.partition_point(|(region_start, _)| *region_start <= start) - 1;
        let region_end = self.regions.get(number + 1).map_or(self.body_len, |(next_start, _)| *next_start);
        ensure!(end <= region_end, Invalid, "the chunk with cursor {cursor} crosses the end of a sub-filter");
        let (region_start, region) = &mut self.regions[number];
        let region = match region {
            Some(region) => region,
            None => region.insert(Refusal::allocate(region_end - *region_start)?),
        };
        region[(start - *region_start) as usize..][..chunk.len()].copy_from_slice(chunk);

        let (mut start, mut end) = (start, end);
        while let Some((&its_start, &its_end)) =
            self.arrived.range(..=end).next_back().filter(|(_, its_end)| **its_end >= start)
        {
            self.arrived.remove(&its_start);
            (start, end) = (start.min(its_start), end.max(its_end));
        }
        self.arrived.insert(start, end);
        Ok(())
    }

    /// Whether every byte has arrived.
    pub fn is_complete(&self) -> bool {
        self.arrived.get(&0) == Some(&self.body_len)
    }

    /// The filter, if every byte has arrived and our own dump's checksum matches.
    pub fn finish(self) -> Result<CuckooFilter> {
        let missing = self.body_len - self.arrived.iter().map(|(start, end)| end - start).sum::<u64>();
        ensure!(missing == 0, Damaged, "the cuckoo filter is half loaded: {missing} bytes have not arrived");
        self.plan.assemble(self.regions.into_iter().filter_map(|(_, bytes)| bytes).collect(), Table::filled)
    }
}

impl std::fmt::Debug for CuckooLoader {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("CuckooLoader")
            .field("body_len", &self.body_len)
            .field("arrived", &self.arrived)
            .finish()
    }
}
