//! Reading which values a column chunk holds.
//!
//! A filter needs each value at least once, in any order and without its row. So PLAIN pages are hashed where they
//! lie, and a dictionary's entries once each. Only other encodings go through the parquet crate's decoders.

use parquet::basic::{Encoding, Type};
use parquet::column::page::PageReader;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{AsBytes, DataType};

use super::encodings::{after_levels, length_prefixed, mark_used};
use super::file::decoding;
use super::leaf::StoredValues;
use super::{Leaf, ParquetFile};
use crate::bloom::{AdaptiveBloom, AdaptiveOptions};
use crate::error::ensure;
use crate::{Error, Result, memory};

/// Values that are handed on at a time.
const STEP: usize = 4096;

type Sink<'a> = &'a mut dyn FnMut(StoredValues) -> Result<()>;

/// Which of a dictionary's entries count as values.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Entries {
    /// Those that a row uses. Arrow writes a categorical column's every category into every row group.
    Used,
    /// All, so that a chunk which is all dictionary-encoded needs no other page.
    All,
}

impl ParquetFile {
    /// A builder that holds the keys of one column chunk.
    pub fn collect_keys(&self, row_group: usize, leaf: &Leaf, options: AdaptiveOptions) -> Result<AdaptiveBloom> {
        self.collect(row_group, leaf, options, Entries::Used)
    }

    pub(super) fn collect(
        &self,
        row_group: usize,
        leaf: &Leaf,
        options: AdaptiveOptions,
        entries: Entries,
    ) -> Result<AdaptiveBloom> {
        let (mut builder, hashing) = (AdaptiveBloom::new(options)?, options.layout.hashing());
        let sink = &mut |stored: StoredValues| leaf.storage().with_keys(stored, hashing, |keys| builder.insert(keys));
        decoding(&self.path, || {
            // Some writers give an empty chunk no pages, and offsets of zero.
            if self.metadata.row_group(row_group).num_rows() != 0 && !self.scan_pages(row_group, leaf, entries, sink)? {
                self.scan_decoded(row_group, leaf, sink)?;
            }
            Ok(())
        })
        .map_err(|error| self.source.blame(error).in_file(&self.path))?;
        Ok(builder)
    }

    /// A chunk that ends early would otherwise give a filter that lacks keys.
    fn check_complete(&self, row_group: usize, leaf: &Leaf, found: u64) -> Result<()> {
        let (path, rows) = (leaf.path(), self.metadata.row_group(row_group).num_rows());
        let expected = if leaf.is_repeated() { self.chunk(row_group, leaf).num_values() } else { rows };
        ensure!(
            found >= expected as u64,
            Damaged,
            "the file is damaged: column {path:?} has {found} of its {expected} values in row group {row_group}"
        );
        Ok(())
    }

    /// Returns false on meeting a page that needs a decoder.
    fn scan_pages(&self, row_group: usize, leaf: &Leaf, entries: Entries, sink: Sink) -> Result<bool> {
        use Encoding::{PLAIN, PLAIN_DICTIONARY, RLE_DICTIONARY};

        if leaf.storage().physical == Type::BOOLEAN {
            return Ok(false);
        }
        let encodings = self.chunk(row_group, leaf).page_encoding_stats_mask();
        let all_dictionary =
            encodings.is_some_and(|used| used.is_only(RLE_DICTIONARY) || used.is_only(PLAIN_DICTIONARY));
        let mut pages = self.pages(row_group, leaf)?;
        let (mut dictionary, mut used, mut found) = (None, Vec::new(), 0);
        while let Some(page) = pages.get_next_page()? {
            let count = page.num_values() as usize;
            if page.is_dictionary_page() {
                ensure!(dictionary.is_none(), Damaged, "{}", malformed());
                if entries == Entries::All && all_dictionary {
                    return plain_values(leaf, page.buffer(), count, None, sink).map(|()| true);
                }
                used = memory::zeroed_vec(count)?;
                dictionary = Some(page);
                continue;
            }
            let Some((present, values)) = after_levels(leaf, &page) else { return Ok(false) };
            match page.encoding() {
                _ if present == 0 => {}
                PLAIN => plain_values(leaf, values, present, None, sink)?,
                PLAIN_DICTIONARY | RLE_DICTIONARY => mark_used(values, present, &mut used).ok_or_else(malformed)?,
                _ => return Ok(false),
            }
            found += count as u64;
        }
        if let Some(page) = dictionary {
            plain_values(leaf, page.buffer(), used.len(), Some(&used), sink)?;
        }
        self.check_complete(row_group, leaf, found).map(|()| true)
    }

    fn scan_decoded(&self, row_group: usize, leaf: &Leaf, sink: Sink) -> Result<()> {
        let found = match get_column_reader(leaf.descriptor.clone(), Box::new(self.pages(row_group, leaf)?)) {
            ColumnReader::BoolColumnReader(reader) => decoded_values(leaf, reader, sink),
            ColumnReader::Int32ColumnReader(reader) => decoded_values(leaf, reader, sink),
            ColumnReader::Int64ColumnReader(reader) => decoded_values(leaf, reader, sink),
            ColumnReader::Int96ColumnReader(reader) => decoded_values(leaf, reader, sink),
            ColumnReader::FloatColumnReader(reader) => decoded_values(leaf, reader, sink),
            ColumnReader::DoubleColumnReader(reader) => decoded_values(leaf, reader, sink),
            ColumnReader::ByteArrayColumnReader(reader) => decoded_values(leaf, reader, sink),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => decoded_values(leaf, reader, sink),
        };
        self.check_complete(row_group, leaf, found?)
    }
}

fn malformed() -> Error {
    Error::Damaged("the file is damaged: a page does not hold what its header says".into())
}

/// Hands on `count` PLAIN values, or only those that are marked.
fn plain_values(leaf: &Leaf, mut bytes: &[u8], count: usize, marked: Option<&[u8]>, sink: Sink) -> Result<()> {
    let width = leaf.storage().width;
    let marked = marked.filter(|marked| marked.contains(&0));
    if let (Some(width), None) = (width, marked) {
        let bytes = bytes.get(..count.saturating_mul(width)).ok_or_else(malformed)?;
        return sink(StoredValues::Packed(bytes, count));
    }
    let mut values = Vec::with_capacity(count.min(STEP));
    for first in (0..count).step_by(STEP) {
        values.clear();
        for position in first..count.min(first + STEP) {
            let value = match width {
                Some(width) => bytes.split_off(..width),
                None => length_prefixed(&mut bytes),
            };
            let value = value.ok_or_else(malformed)?;
            if marked.is_none_or(|marked| marked[position] != 0) {
                values.push(value);
            }
        }
        hand_on(leaf, &values, sink)?;
    }
    Ok(())
}

/// Returns how many values there were, nulls included.
fn decoded_values<T: DataType>(leaf: &Leaf, mut reader: ColumnReaderImpl<T>, sink: Sink) -> Result<u64> {
    let (mut definitions, mut repetitions, mut values, mut found) = (Vec::new(), Vec::new(), Vec::new(), 0);
    loop {
        let (.., levels) = reader.read_records(STEP, Some(&mut definitions), Some(&mut repetitions), &mut values)?;
        if levels == 0 {
            return Ok(found);
        }
        hand_on(leaf, &values.iter().map(AsBytes::as_bytes).collect::<Vec<_>>(), sink)?;
        found += levels as u64;
        definitions.clear();
        repetitions.clear();
        values.clear();
    }
}

fn hand_on(leaf: &Leaf, values: &[&[u8]], sink: Sink) -> Result<()> {
    let Some(width) = leaf.storage().width else { return sink(StoredValues::Strings(values)) };
    ensure!(values.iter().all(|value| value.len() == width), Damaged, "{}", malformed());
    sink(StoredValues::Packed(&values.concat(), values.len()))
}
