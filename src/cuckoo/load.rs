//! A filter from bytes, whole or in chunks.

use std::collections::BTreeMap;
use std::ops::Range;

use super::dump::body_offset;
use super::header::{HEADER_LEN, Plan};
use super::{Chunk, CuckooFilter, CuckooInfo, CuckooView, Refusal, Table};
use crate::Result;
use crate::error::{ensure, fail};
use crate::memory::{self, AlignedBytes};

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
        let regions = plan.region_lens().map(|len| body.split_off(..len as usize).expect("the lengths add up"));
        Self::over(&plan, memory::collect(regions)?)
    }

    fn over(plan: &Plan, regions: Vec<&'a [u8]>) -> Result<Self> {
        plan.assemble(regions, |geometry, bytes| Table { geometry, bytes, len: 0 })
    }
}

/// Puts a filter together from the chunks of a dump, ours or RedisBloom's. There is no filter to ask until every byte
/// has arrived.
pub struct CuckooLoader {
    header: Vec<u8>,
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
        let regions = memory::collect(starts.map(|start| (start, None)))?;
        Ok(Self { header: header.to_vec(), regions, arrived: BTreeMap::new(), body_len, plan })
    }

    /// The sizes and counters of the filter, as its header states them.
    pub fn info(&self) -> CuckooInfo {
        self.plan.info()
    }

    /// Allocates the whole filter now, so that no chunk can fail for lack of memory.
    pub fn reserve(&mut self) -> Result<()> {
        (0..self.regions.len()).try_for_each(|number| self.allocated(number).map(drop))
    }

    /// Takes a later chunk, with the cursor that it was dumped with. Chunks may come in any order, or again.
    pub fn add(&mut self, cursor: u64, chunk: &[u8]) -> Result<()> {
        let end = cursor.saturating_sub(1);
        let Some(start) = end.checked_sub(chunk.len() as u64).filter(|&start| start < end && end <= self.body_len)
        else {
            fail!(Invalid, "a chunk of {} bytes with cursor {cursor} is not part of this filter", chunk.len());
        };
        let number = self.region_at(start);
        let span = self.span(number);
        ensure!(end <= span.end, Invalid, "the chunk with cursor {cursor} crosses the end of a sub-filter");
        self.allocated(number)?[(start - span.start) as usize..][..chunk.len()].copy_from_slice(chunk);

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

    /// As [`CuckooFilter::dump`], but passes over the bytes that have not arrived. Another loader that is given these
    /// chunks carries on where this one is.
    pub fn dump(&self, cursor: u64, max_len: usize) -> Result<Option<Chunk<'_>>> {
        let Some(offset) = body_offset(cursor, max_len)? else {
            return Ok(Some(Chunk { cursor: 1, bytes: self.header[..].into() }));
        };
        let around = self.arrived.range(..=offset).next_back().filter(|(_, end)| **end > offset);
        let Some((&start, &end)) = around.or_else(|| self.arrived.range(offset..).next()) else { return Ok(None) };
        let start = start.max(offset);
        let (region_start, region) = &self.regions[self.region_at(start)];
        let rest = &region.as_ref().expect("some of it has arrived")[(start - region_start) as usize..];
        let bytes = &rest[..rest.len().min(max_len).min((end - start) as usize)];
        Ok(Some(Chunk { cursor: 1 + start + bytes.len() as u64, bytes: bytes.into() }))
    }

    /// Fails as [`finish`](Self::finish) would, but keeps the loader, so that a damaged chunk can be sent again.
    pub fn verify(&self) -> Result<()> {
        self.check_complete()?;
        let regions = memory::collect(self.regions.iter().filter_map(|(_, bytes)| bytes.as_deref()))?;
        CuckooView::over(&self.plan, regions).map(drop)
    }

    /// The filter, if every byte has arrived and our own dump's checksum matches.
    pub fn finish(self) -> Result<CuckooFilter> {
        self.check_complete()?;
        self.plan.assemble(memory::collect(self.regions.into_iter().filter_map(|(_, bytes)| bytes))?, Table::filled)
    }

    fn check_complete(&self) -> Result<()> {
        let missing = self.body_len - self.arrived.iter().map(|(start, end)| end - start).sum::<u64>();
        ensure!(missing == 0, Damaged, "the cuckoo filter is half loaded: {missing} bytes have not arrived");
        Ok(())
    }

    fn region_at(&self, offset: u64) -> usize {
        self.regions.partition_point(|(start, _)| *start <= offset) - 1
    }

    /// Where a region lies in the body.
    fn span(&self, number: usize) -> Range<u64> {
        self.regions[number].0..self.regions.get(number + 1).map_or(self.body_len, |(next_start, _)| *next_start)
    }

    fn allocated(&mut self, number: usize) -> Result<&mut AlignedBytes> {
        let span = self.span(number);
        Ok(match &mut self.regions[number].1 {
            Some(region) => region,
            absent => absent.insert(Refusal::allocate(span.end - span.start)?),
        })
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
