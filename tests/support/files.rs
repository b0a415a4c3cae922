//! Parquet files for tests.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use arrow_array::{ArrayRef, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};

pub fn in_groups_of(rows: usize) -> WriterPropertiesBuilder {
    WriterProperties::builder().set_max_row_group_row_count(Some(rows))
}

pub fn write(path: &Path, columns: Vec<(&str, ArrayRef)>, properties: WriterPropertiesBuilder) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let fields = columns.into_iter().map(|(name, array)| (name, array.clone(), array.logical_null_count() > 0));
    let batch = RecordBatch::try_from_iter_with_nullable(fields).unwrap();
    let mut writer =
        ArrowWriter::try_new(File::create(path).unwrap(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
}

/// The files of apache/parquet-testing, which lie outside the project. Without them a test says that it is skipped.
pub fn parquet_testing() -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/parquet-testing");
    if !folder.is_dir() {
        // Not `eprintln`, which the test harness would hide.
        std::io::stderr().write_all(b"skipped: ../shared/data/parquet-testing is absent\n").unwrap();
    }
    folder.is_dir().then_some(folder)
}
