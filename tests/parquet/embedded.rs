//! Reading the filters that other writers put in files.

use std::fs;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::{ArrayRef, Int64Array};
use parquet::file::metadata::{ColumnChunkMetaDataBuilder, ParquetMetaDataWriter};
use parquet::file::properties::{BloomFilterPosition, WriterPropertiesBuilder};
use skipstone::Error;
use skipstone::bloom::{AdaptiveOptions, BloomView};
use skipstone::parquet::Verdict::{Absent, Maybe, NoFilter};
use skipstone::parquet::{ParquetFile, ReadAt, Verdict};
use skipstone::predicate::Predicate;
use skipstone::table::Table;

use crate::files::{in_groups_of, parquet_testing, write};
use crate::{add, kept, reader};

/// Three row groups, in which `x` and `y` run from 0 to 299.
pub fn write_sample(path: &Path, properties: impl FnOnce(WriterPropertiesBuilder) -> WriterPropertiesBuilder) {
    let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(0..300));
    let base = in_groups_of(100).set_bloom_filter_fpp(0.0001).set_bloom_filter_position(BloomFilterPosition::End);
    write(path, vec![("x", numbers.clone()), ("y", numbers)], properties(base));
}

fn sample() -> tempfile::TempPath {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    write_sample(&path, |properties| properties.set_bloom_filter_enabled(true));
    path
}

fn verdicts(path: &Path, column: &str, value: &str) -> skipstone::Result<Vec<Verdict>> {
    let file = ParquetFile::open(path)?;
    file.probe(file.leaf(column)?, &[value.into()])
}

/// Writes a new footer, in which the first chunk is changed.
fn edit_first_chunk(path: &Path, edit: impl FnOnce(ColumnChunkMetaDataBuilder) -> ColumnChunkMetaDataBuilder) {
    let (mut bytes, mut metadata) = (fs::read(path).unwrap(), (**reader(path).metadata()).clone().into_builder());
    let mut groups = metadata.take_row_groups();
    groups[0].columns_mut()[0] = edit(groups[0].column(0).clone().into_builder()).build().unwrap();
    let footer_len = u32::from_le_bytes(bytes[bytes.len() - 8..][..4].try_into().unwrap());
    bytes.truncate(bytes.len() - 8 - footer_len as usize);
    ParquetMetaDataWriter::new(&mut bytes, &metadata.set_row_groups(groups).build()).finish().unwrap();
    fs::write(path, bytes).unwrap();
}

#[test]
fn filters_are_listed_as_the_parquet_crate_sees_them() {
    let path = sample();
    let (file, theirs) = (ParquetFile::open(&path).unwrap(), reader(&path));
    let filters = file.filters(file.leaves()).unwrap();
    assert_eq!(filters.len(), 6);
    for info in filters {
        let chunk = theirs.metadata().row_group(info.row_group).column(info.leaf);
        assert_eq!(Some(info.offset as i64), chunk.bloom_filter_offset());
        assert_eq!(info.length.map(|length| length as i32), chunk.bloom_filter_length());
        let mut bitset = Vec::new();
        theirs
            .get_row_group_column_bloom_filter(info.row_group, info.leaf)
            .unwrap()
            .unwrap()
            .write_bitset(&mut bitset)
            .unwrap();
        assert_eq!(info.stats.unwrap().bits_set, bitset.iter().map(|byte| u64::from(byte.count_ones())).sum::<u64>());
    }
    let values = [5.into(), 1000.into(), 250.into()];
    assert_eq!(file.probe(file.leaf("y").unwrap(), &values).unwrap(), [Maybe, Absent, Maybe]);
    let each = [Maybe, Absent, Absent, Absent, Absent, Absent, Absent, Absent, Maybe];
    assert_eq!(file.probe_each(file.leaf("y").unwrap(), &values).unwrap(), each);
}

#[test]
fn a_missing_length_is_worked_out_and_a_wrong_one_is_no_filter() {
    let outcomes = [(None, Absent), (Some(0), Absent), (Some(40), NoFilter), (Some(1000), NoFilter)];
    for (length, first) in outcomes {
        let path = sample();
        edit_first_chunk(&path, |chunk| chunk.set_bloom_filter_length(length));
        assert_eq!(verdicts(&path, "x", "150").unwrap(), [first, Maybe, Absent], "{length:?}");
    }
    for offset in [0, 4] {
        let path = sample();
        edit_first_chunk(&path, |chunk| chunk.set_bloom_filter_offset(Some(offset)));
        assert_eq!(verdicts(&path, "x", "150").unwrap(), [NoFilter, Maybe, Absent]);
    }
}

#[test]
fn a_filter_outside_the_file_is_an_error_and_skips_nothing() {
    for (offset, length) in [(1 << 40, None), (-5, Some(47)), (4, Some(i32::MAX)), (4, Some(-1))] {
        let path = sample();
        edit_first_chunk(&path, |chunk| chunk.set_bloom_filter_offset(Some(offset)).set_bloom_filter_length(length));
        let message = verdicts(&path, "x", "150").unwrap_err().to_string();
        assert!(message.contains(path.to_str().unwrap()) && message.contains("points outside the file"), "{message}");
        let pruned = Table::locate(&path, None).unwrap().prune(&Predicate::equals("x", 150), 1).unwrap();
        assert_eq!((&pruned.kept[0].row_groups[..], pruned.warnings.len()), (&[0, 1, 2][..], 1));
    }
}

#[test]
fn an_unknown_algorithm_hash_or_compression_is_no_filter() {
    for method in 0..3 {
        let path = sample();
        let (mut bytes, offset) =
            (fs::read(&path).unwrap(), reader(&path).metadata().row_group(0).column(0).bloom_filter_offset());
        // After the three bytes of the size, each method is a field, its variant, and two stops.
        let variant = &mut bytes[offset.unwrap() as usize + 3 + 4 * method + 1];
        assert_eq!(std::mem::replace(variant, 0x2c), 0x1c);
        fs::write(&path, bytes).unwrap();
        assert_eq!(verdicts(&path, "x", "150").unwrap(), [NoFilter, Maybe, Absent]);
    }
}

#[test]
fn an_untrusted_writers_filters_count_as_none_but_ours_in_its_file_count() {
    let path = sample();
    write_sample(&path, |properties| {
        properties.set_bloom_filter_enabled(true).set_created_by("parquet-go version 18.4.0".into())
    });
    assert_eq!(verdicts(&path, "x", "150").unwrap(), [NoFilter; 3]);
    assert_eq!(add(&path, &path, &["x"], 0.01).unwrap().filters, 3);
    assert_eq!(add(&path, &path, &["x"], 0.01).unwrap().filters, 0);
    assert_eq!(verdicts(&path, "x", "150").unwrap(), [Absent, Maybe, Absent]);
    assert_eq!(verdicts(&path, "y", "150").unwrap(), [NoFilter; 3]);
    assert!(reader(&path).get_row_group_column_bloom_filter(1, 0).unwrap().unwrap().check(&150_i64));
}

struct Remote {
    bytes: Vec<u8>,
    most: usize,
    reads: AtomicUsize,
}

impl ReadAt for Remote {
    fn size(&self) -> io::Result<u64> {
        Ok(self.bytes.len() as u64)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.reads.fetch_add(1, Ordering::Relaxed);
        let len = buffer.len().min(self.most);
        io::Read::read(&mut &self.bytes[offset as usize..], &mut buffer[..len])
    }
}

fn remote(bytes: Vec<u8>, most: usize) -> (Arc<Remote>, skipstone::Result<ParquetFile>) {
    let remote = Arc::new(Remote { bytes, most, reads: AtomicUsize::new(0) });
    (remote.clone(), ParquetFile::from_reader("remote", remote))
}

#[test]
fn filters_that_lie_together_are_fetched_in_one_read() {
    let (remote, file) = remote(fs::read(sample()).unwrap(), usize::MAX);
    let (file, before) = (file.unwrap(), remote.reads.load(Ordering::Relaxed));
    assert_eq!(file.probe(file.leaf("y").unwrap(), &[150.into()]).unwrap(), [Absent, Maybe, Absent]);
    assert_eq!(remote.reads.load(Ordering::Relaxed), before + 1);
}

#[test]
fn short_reads_lose_nothing() {
    let file = remote(fs::read(sample()).unwrap(), 3).1.unwrap();
    let leaf = file.leaf("x").unwrap();
    assert_eq!(file.probe(leaf, &[150.into()]).unwrap(), [Absent, Maybe, Absent]);
    let filter = file.collect_keys(1, leaf, AdaptiveOptions::default()).unwrap().finish().unwrap();
    assert!((100..200).all(|key| filter.may_contain(key).unwrap()));
}

#[test]
fn a_truncated_file_is_an_error_that_names_it() {
    let bytes = fs::read(sample()).unwrap();
    for len in (0..bytes.len()).step_by(7) {
        let message = remote(bytes[..len].to_vec(), usize::MAX).1.unwrap_err().to_string();
        assert!(message.starts_with("remote: the file is cut short"), "{message}");
    }
}

#[test]
fn a_chunk_that_ends_early_is_an_error_and_not_a_filter_that_lacks_keys() {
    let path = sample();
    let chunk = reader(&path).metadata().row_group(0).column(0).clone();
    edit_first_chunk(&path, |edit| {
        edit.set_total_compressed_size(chunk.data_page_offset() - chunk.dictionary_page_offset().unwrap())
    });
    let file = ParquetFile::open(&path).unwrap();
    let message = file.collect_keys(0, file.leaf("x").unwrap(), AdaptiveOptions::default()).unwrap_err().to_string();
    assert!(message.contains("has 0 of its 100 values"), "{message}");
}

#[test]
fn an_index_of_other_columns_leaves_the_embedded_filters_in_use() {
    let (path, index) = (sample(), tempfile::tempdir().unwrap());
    let table = crate::indexed(&path, &["x"], index.path());
    assert_eq!(kept(&table, &Predicate::parse("x IN (5, 150) AND y IN (150, 250)").unwrap()), [1]);
}

#[test]
fn the_filters_of_parquet_testing_are_read() {
    let Some(folder) = parquet_testing() else { return };
    for name in ["data_index_bloom_encoding_stats.parquet", "data_index_bloom_encoding_with_length.parquet"] {
        let answers = ["Hello", "dog", "cat"].map(|value| verdicts(&folder.join(name), "String", value).unwrap()[0]);
        assert_eq!(answers, [Maybe, Maybe, Absent]);
    }
    let bytes = fs::read(folder.join("bloom_filter.xxhash.bin")).unwrap();
    let filter = BloomView::from_parquet(&bytes, None).unwrap();
    let answers = ["hello", "parquet", "bloom", "filter", "Hello"].map(|word| filter.may_contain(word).unwrap());
    assert_eq!(answers, [true, true, true, true, false]);
    assert_eq!([&filter.parquet_header().unwrap(), filter.bitset()].concat(), bytes);
    assert!(matches!(BloomView::from_parquet(&bytes[..1000], None), Err(Error::Damaged(_))));

    let murmur = fs::read(folder.join("bloom_filter.bin")).unwrap();
    assert!(matches!(BloomView::from_parquet(&murmur, None), Err(Error::Unsupported(_))));
    let encrypted = ParquetFile::open(folder.join("encrypt_columns_and_footer_bloom_filter.parquet.encrypted"));
    assert!(encrypted.unwrap_err().to_string().ends_with("the file is encrypted"));
}
