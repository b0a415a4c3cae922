//! Parquet files: their footers, pages and filters.

use std::fs;
use std::path::Path;

use arrow_array::RecordBatch;
use parquet::basic::{Compression, Encoding};
use parquet::file::properties::{EnabledStatistics, WriterPropertiesBuilder, WriterVersion};
use skipstone::Result;
use skipstone::bloom::{AdaptiveBloom, AdaptiveOptions};
use skipstone::keys::Keys;
use skipstone::parquet::{AddOptions, ParquetFile, add_filters};
use skipstone::predicate::Predicate;
use skipstone::table::{FindOptions, Table};
use tempfile::TempDir;

use super::{Format, files, rows};

pub struct Files;

thread_local! {
    static FOLDER: TempDir = tempfile::tempdir().unwrap();
}

/// A file of ten rows. It lacks the Arrow schema, which is never read and would be most of its bytes.
pub fn sample(names: &[&str], properties: WriterPropertiesBuilder) -> Vec<u8> {
    let batch = RecordBatch::try_from_iter(rows::some_columns(10, names)).unwrap();
    let properties = properties.set_created_by(String::new()).set_offset_index_disabled(true).build();
    let options = parquet::arrow::arrow_writer::ArrowWriterOptions::new()
        .with_properties(properties)
        .with_skip_arrow_metadata(true);
    let mut writer = parquet::arrow::ArrowWriter::try_new_with_options(Vec::new(), batch.schema(), options).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

pub fn properties(rows: usize) -> WriterPropertiesBuilder {
    files::in_groups_of(rows).set_statistics_enabled(EnabledStatistics::Chunk)
}

/// The first few, since a few bytes can hold billions of equal rows.
fn find(table: &Table, predicate: &Predicate, select: Option<Vec<String>>) -> Result<Vec<RecordBatch>> {
    table.find(predicate, &FindOptions { select, limit: Some(100), threads: 1 })?.collect()
}

/// Our own reading of the pages has to give every value that the parquet crate's gives.
fn collect_keys(file: &ParquetFile, rows: &[RecordBatch]) -> Result<()> {
    for leaf in file.leaves() {
        let mut builder = AdaptiveBloom::new(AdaptiveOptions::default())?;
        for row_group in 0..file.row_group_count() {
            builder.merge(&file.collect_keys(row_group, leaf, AdaptiveOptions::default())?)?;
        }
        let filter = builder.finish()?;
        let is_unique =
            file.leaves().iter().filter(|other| other.path().eq_ignore_ascii_case(leaf.path())).count() == 1;
        for array in rows.iter().filter_map(|batch| batch.column_by_name(leaf.path())).filter(|_| is_unique) {
            let found = Keys::from_arrow(array).and_then(|keys| filter.select(&keys, &mut vec![0; array.len()]));
            let present = array.len() - array.logical_null_count();
            assert!(found.ok().is_none_or(|found| found == present), "the filter of {} lacks a value", leaf.path());
        }
    }
    Ok(())
}

/// Every outcome of using a file.
pub fn outcomes(path: &Path) -> Vec<Result<()>> {
    let file = match ParquetFile::open(path) {
        Ok(file) => file,
        Err(error) => return vec![Err(error)],
    };
    let (table, everything) = (Table::locate(path, None).unwrap(), Predicate::And(Vec::new()));
    let rows = find(&table, &everything, None);
    let mut outcomes = vec![
        collect_keys(&file, rows.as_deref().unwrap_or_default()),
        rows.map(drop),
        file.filters(file.leaves()).map(drop),
        find(&table, &everything, Some(Vec::new())).map(drop),
    ];
    // The advisor summarises columns as indexing does, and neither waits for the file to settle nor writes.
    outcomes.push(table.advise(&Default::default(), &Default::default(), 1).map(drop));
    if let Some(first) = file.leaves().first() {
        // Whether the literal fits the column is no question of damage.
        let _ = find(&table, &Predicate::equals(first.path(), 5), None);
        let options = AddOptions { columns: vec![first.path().into()], false_rate: 1e-6, threads: 1 };
        let copy = path.with_extension("copy");
        outcomes.push(add_filters(path, &copy, &options).and_then(|_| ParquetFile::open(&copy).map(drop)));
    }
    outcomes
}

impl Format for Files {
    fn samples() -> Vec<Vec<u8>> {
        let plain = || properties(10).set_dictionary_enabled(false);
        let filtered = properties(5).set_bloom_filter_enabled(true).set_bloom_filter_max_ndv(5);
        vec![
            sample(&["id", "name"], filtered),
            sample(&["name", "ratio", "tags"], plain().set_compression(Compression::SNAPPY)),
            sample(&["id", "name", "flag", "uuid"], plain().set_writer_version(WriterVersion::PARQUET_2_0)),
            sample(&["price", "moment"], plain().set_encoding(Encoding::BYTE_STREAM_SPLIT)),
            sample(&["place", "map"], properties(10).set_compression(Compression::ZSTD(Default::default()))),
        ]
    }

    fn exercise(bytes: &[u8]) -> Result<()> {
        let path = FOLDER.with(|folder| folder.path().join("damaged.parquet"));
        fs::write(&path, bytes).unwrap();
        let outcomes = outcomes(&path);
        for error in outcomes.iter().filter_map(|outcome| outcome.as_ref().err()) {
            assert!(error.to_string().contains("damaged."), "no file is named in: {error}");
        }
        outcomes.into_iter().collect()
    }
}
