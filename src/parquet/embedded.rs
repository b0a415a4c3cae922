//! Finding and reading the Bloom filters inside a Parquet file.

use std::ops::Range;

use parquet::file::reader::Length;

use super::{Leaf, ParquetFile};
use crate::Result;
use crate::bloom::{BloomStats, BloomView, Layout, ParquetHeader};
use crate::error::{InFile, ensure};

/// Filters this close are fetched in one read, up to the limit.
const MAX_GAP: u64 = 1 << 20;
const MAX_READ: u64 = 64 << 20;

/// A header field of our own, which other readers pass over. It marks a filter that we added to a file whose writer's
/// own filters are not trusted.
pub(super) const ADDED_BY_SKIPSTONE: i16 = 1000;

/// A column chunk's filter.
#[derive(Clone, Debug, PartialEq)]
pub struct FilterInfo {
    /// The chunk's row group.
    pub row_group: usize,
    /// The chunk's position among the file's [`leaves`](ParquetFile::leaves).
    pub leaf: usize,
    /// Where the filter's header starts.
    pub offset: u64,
    /// Of the header and the bitset, if it is known.
    pub length: Option<u64>,
    /// What its bits say, or why it counts as no filter.
    pub stats: Result<BloomStats, &'static str>,
}

/// A filter that the footer points at.
pub(super) struct Stored<'a> {
    pub row_group: usize,
    pub leaf: &'a Leaf,
    offset: u64,
    length: Option<u64>,
    /// The filter, or why it counts as none.
    pub filter: Result<BloomView<'a>, &'static str>,
}

impl ParquetFile {
    /// The filters of some leaves, by row group and then by leaf.
    pub fn filters(&self, leaves: &[Leaf]) -> Result<Vec<FilterInfo>> {
        let mut all = Vec::new();
        self.for_each_filter(leaves, |Stored { row_group, leaf, offset, length, filter }| {
            all.push(FilterInfo {
                row_group,
                leaf: leaf.position(),
                offset,
                length,
                stats: filter.map(|view| view.stats()),
            });
            Ok(())
        })?;
        all.sort_by_key(|info| (info.row_group, info.leaf));
        Ok(all)
    }

    /// arrow-go 18.3 to 18.7 are reported to write filters that miss values.
    pub(super) fn has_untrusted_writer(&self) -> bool {
        self.metadata.file_metadata().created_by().is_some_and(|writer| writer.starts_with("parquet-go version 18."))
    }

    /// Calls `each` for every filter of some leaves, in the order in which they lie.
    pub(super) fn for_each_filter(&self, leaves: &[Leaf], mut each: impl FnMut(Stored) -> Result<()>) -> Result<()> {
        let places = self.places(leaves).in_file(&self.path)?;
        let mut rest = &places[..];
        while let Some(Place { bytes: first, .. }) = rest.first() {
            let (mut count, mut end) = (1, first.end);
            while let Some(Place { bytes: next, .. }) = rest.get(count)
                && next.start <= end + MAX_GAP
                && next.end - first.start <= MAX_READ
            {
                (count, end) = (count + 1, end.max(next.end));
            }
            let fetched = self.source.fetch(first.start, (end - first.start) as usize).in_file(&self.path)?;
            for place in rest.split_off(..count).expect("they were just counted") {
                let bytes =
                    &fetched[(place.bytes.start - first.start) as usize..(place.bytes.end - first.start) as usize];
                each(self.judge(place, bytes).in_file(&self.path)?)?;
            }
        }
        Ok(())
    }

    fn places<'a>(&self, leaves: &'a [Leaf]) -> Result<Vec<Place<'a>>> {
        let (mut places, mut boundaries) = (Vec::new(), None);
        for (row_group, leaf) in
            (0..self.row_group_count()).flat_map(|group| leaves.iter().map(move |leaf| (group, leaf)))
        {
            let chunk = self.chunk(row_group, leaf);
            // Zero has been written to mean none.
            let Some(offset) = chunk.bloom_filter_offset().filter(|&offset| offset != 0) else { continue };
            let (start, length) =
                (offset as u64, chunk.bloom_filter_length().filter(|&length| length != 0).map(|length| length as u64));
            let end = length.map_or_else(
                || {
                    let boundaries = boundaries.get_or_insert_with(|| self.boundaries());
                    boundaries
                        .get(boundaries.partition_point(|&boundary| boundary <= start))
                        .copied()
                        .unwrap_or(u64::MAX)
                },
                |length| start.saturating_add(length),
            );
            let place = Place { row_group, leaf, bytes: start..end, length };
            self.check_inside(&place, end)?;
            places.push(place);
        }
        places.sort_by_key(|place| place.bytes.start);
        Ok(places)
    }

    /// Where each part of the file starts. A filter of unstated length ends by the next of them.
    fn boundaries(&self) -> Vec<u64> {
        let starts = self.metadata.row_groups().iter().flat_map(|group| group.columns()).flat_map(|chunk| {
            let pages = [Some(chunk.data_page_offset()), chunk.dictionary_page_offset()];
            pages.into_iter().chain([
                chunk.bloom_filter_offset(),
                chunk.column_index_offset(),
                chunk.offset_index_offset(),
            ])
        });
        let mut boundaries: Vec<u64> = starts.flatten().map(|start| start as u64).chain([self.footer.start]).collect();
        boundaries.sort_unstable();
        boundaries
    }

    fn check_inside(&self, place: &Place, end: u64) -> Result<()> {
        let (path, row_group) = (place.leaf.path(), place.row_group);
        ensure!(
            end <= self.source.len(),
            Damaged,
            "the Bloom filter of column {path:?} in row group {row_group} points outside the file"
        );
        Ok(())
    }

    fn judge<'a>(&self, place: &Place<'a>, bytes: &'a [u8]) -> Result<Stored<'a>> {
        let Place { row_group, leaf, bytes: Range { start: offset, .. }, length } = *place;
        let Some(header) = ParquetHeader::read(bytes) else {
            return Ok(Stored {
                row_group,
                leaf,
                offset,
                length,
                filter: Err("unknown algorithm, hash or compression"),
            });
        };
        let whole = (header.len + header.bitset_len) as u64;
        self.check_inside(place, offset + whole)?;
        let filter = match bytes.get(header.len..whole as usize).filter(|_| length.is_none_or(|length| length == whole))
        {
            None => Err("its length is not what its header says"),
            Some(_) if !leaf.can_have_filter() => Err("writers hash this type in different ways"),
            Some(_) if self.has_untrusted_writer() && !header.fields.has(ADDED_BY_SKIPSTONE) => {
                Err("its writer is known to miss values")
            }
            Some(bitset) => Ok(BloomView::from_bitset(Layout::Parquet, None, bitset)?),
        };
        Ok(Stored { row_group, leaf, offset, length: length.or(Some(whole)), filter })
    }
}

/// Where a filter lies. Without a stated length, `bytes` may reach past it.
struct Place<'a> {
    row_group: usize,
    leaf: &'a Leaf,
    bytes: Range<u64>,
    length: Option<u64>,
}
