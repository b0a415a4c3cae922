//! A column chunk's pages, on their way to the parquet crate's decoders.
//!
//! Those set memory aside for whatever size or count a page claims, and a refused allocation ends the process. So each
//! claim is first held against the bytes that are there.

use std::io::{self, Cursor, Read};
use std::sync::Arc;

use bytes::Bytes;
use parquet::arrow::arrow_reader::RowGroups;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use super::encodings::{after_levels, delta_counts};
use super::source::Source;
use super::{Leaf, ParquetFile};
use crate::Error;
use crate::thrift::Struct;

/// Thrift field numbers in a page's header, and in a dictionary's.
const UNCOMPRESSED_SIZE: i16 = 2;
const COMPRESSED_SIZE: i16 = 3;
const DICTIONARY: i16 = 7;
const ENTRY_COUNT: i16 = 1;

/// Only a header with long statistics needs more.
const HEADER_BYTES: u64 = 1024;
const MAX_HEADER_BYTES: u64 = 64 << 20;

pub(super) struct Pages {
    reader: SerializedPageReader<Chunk>,
    leaf: Leaf,
    /// Of the whole chunk, nulls included.
    value_count: i64,
}

impl ParquetFile {
    pub(super) fn pages(&self, row_group: usize, leaf: &Leaf) -> Result<Pages> {
        let (chunk, rows) = (self.chunk(row_group, leaf), self.metadata.row_group(row_group).num_rows());
        let bytes = Chunk { source: self.source.clone(), max_ratio: max_ratio(chunk.compression()) };
        let reader = SerializedPageReader::new(Arc::new(bytes), chunk, rows as usize, None)?;
        Ok(Pages { reader, leaf: leaf.clone(), value_count: chunk.num_values() })
    }
}

/// No stream of the codec expands by more.
fn max_ratio(codec: Compression) -> i64 {
    match codec {
        Compression::BROTLI(_) => 1 << 24,
        Compression::ZSTD(_) => 1 << 16,
        _ => 1 << 11,
    }
}

impl Pages {
    fn has_possible_counts(&self, page: &Page) -> bool {
        // The decoders of these unpack every length at once.
        let streams = match page.encoding() {
            Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
            Encoding::DELTA_BYTE_ARRAY => 2,
            _ => 0,
        };
        let lengths_fit = |(_, values): (usize, &[u8])| {
            let counts = delta_counts(values).take(streams);
            values.is_empty() || counts.filter(|&count| count <= page.num_values().into()).count() == streams
        };
        i64::from(page.num_values()) <= self.value_count
            && (streams == 0 || after_levels(&self.leaf, page).is_some_and(lengths_fit))
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(page) = self.reader.get_next_page()? else { return Ok(None) };
        if page.is_dictionary_page() || self.has_possible_counts(&page) {
            return Ok(Some(page));
        }
        Err(ParquetError::General("a page claims more values than it has".into()))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.reader.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.reader.skip_next_page()
    }

    fn supports_deferred_dictionary(&self) -> bool {
        self.reader.supports_deferred_dictionary()
    }

    fn take_deferred_dictionary(&mut self) -> Result<Option<Page>> {
        self.reader.take_deferred_dictionary()
    }

    fn at_record_boundary(&mut self) -> Result<bool> {
        self.reader.at_record_boundary()
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

#[derive(Clone)]
struct Chunk {
    source: Source,
    max_ratio: i64,
}

impl Chunk {
    /// Bytes that start with a page's header, if its sizes are possible.
    fn header_at(&self, start: u64) -> crate::Result<Vec<u8>> {
        let (left, mut len) = (self.source.len().saturating_sub(start), HEADER_BYTES);
        loop {
            let bytes = self.source.fetch(start, len.min(left) as usize)?;
            match Struct::read(&mut &bytes[..]).map(|header| self.is_possible(&header)) {
                Some(Some(true)) => return Ok(bytes),
                None if len < left.min(MAX_HEADER_BYTES) => len *= 16,
                _ => return Err(Error::Damaged("a page's header makes no sense".into())),
            }
        }
    }

    fn is_possible(&self, header: &Struct) -> Option<bool> {
        let (stored, size) =
            (i64::from(header.get_i32(COMPRESSED_SIZE)?), i64::from(header.get_i32(UNCOMPRESSED_SIZE)?));
        let entries = if header.has(DICTIONARY) { header.get_struct(DICTIONARY)?.get_i32(ENTRY_COUNT)? } else { 0 };
        // An entry takes a byte at least, but for an empty one of fixed length.
        Some(size <= stored * self.max_ratio && i64::from(entries) <= size.max(stored) + 1)
    }
}

impl Length for Chunk {
    fn len(&self) -> u64 {
        self.source.len()
    }
}

impl ChunkReader for Chunk {
    type T = Header;

    /// Only page headers are read this way.
    fn get_read(&self, start: u64) -> Result<Header> {
        Ok(Header { chunk: self.clone(), start, bytes: None })
    }

    fn get_bytes(&self, start: u64, len: usize) -> Result<Bytes> {
        self.source.fetch(start, len).map(Bytes::from).map_err(|error| ParquetError::External(error.into()))
    }
}

/// It is fetched when it is first read, since the parquet crate also asks for one where there is none.
struct Header {
    chunk: Chunk,
    start: u64,
    bytes: Option<Cursor<Vec<u8>>>,
}

impl Read for Header {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut self.bytes {
            Some(bytes) => bytes,
            none => none.insert(Cursor::new(self.chunk.header_at(self.start).map_err(io::Error::other)?)),
        }
        .read(buffer)
    }
}

/// One row group, as the Arrow reader takes it.
pub(super) struct RowGroup<'a>(pub &'a ParquetFile, pub usize);

impl RowGroups for RowGroup<'_> {
    fn num_rows(&self) -> usize {
        self.0.metadata.row_group(self.1).num_rows() as usize
    }

    fn column_chunks(&self, leaf: usize) -> Result<Box<dyn PageIterator>> {
        Ok(Box::new(OnlyChunk(Some(self.0.pages(self.1, &self.0.leaves()[leaf])?))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.0.metadata.row_group(self.1)))
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.0.metadata
    }
}

struct OnlyChunk(Option<Pages>);

impl Iterator for OnlyChunk {
    type Item = Result<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(Ok(Box::new(self.0.take()?)))
    }
}

impl PageIterator for OnlyChunk {}
