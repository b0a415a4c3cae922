//! Indexes and embedded filters of real Parquet files, against a full scan by the parquet crate.

mod adding;
mod embedded;
mod faults;
#[path = "../support/files.rs"]
mod files;
mod finding;
mod literals;
#[allow(dead_code)]
#[path = "../support/random.rs"]
mod random;
mod scans;
mod tasks;

use std::fs::File;
use std::path::Path;

use arrow_array::RecordBatch;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use skipstone::parquet::{AddOptions, Added, add_filters};
use skipstone::predicate::Predicate;
use skipstone::table::{FindOptions, IndexOptions, Table};

/// So low that a test can expect no false answer.
const EXACT: f64 = 1e-7;

fn reader(path: &Path) -> ParquetRecordBatchReaderBuilder<File> {
    ParquetRecordBatchReaderBuilder::try_new(File::open(path).unwrap()).unwrap()
}

/// A batch for each row group that has rows.
fn row_groups(path: &Path) -> Vec<RecordBatch> {
    let read = |group| reader(path).with_row_groups(vec![group]).with_batch_size(usize::MAX).build().unwrap();
    (0..reader(path).metadata().num_row_groups()).flat_map(read).map(Result::unwrap).collect()
}

fn add(input: &Path, output: &Path, columns: &[&str], false_rate: f64) -> skipstone::Result<Added> {
    let columns = columns.iter().map(ToString::to_string).collect();
    add_filters(input, output, &AddOptions { columns, false_rate, threads: 2 })
}

/// Indexes a file into a folder of its own.
fn indexed(path: &Path, columns: &[&str], index: &Path) -> Table {
    let (table, columns) =
        (Table::locate(path, Some(index)).unwrap(), columns.iter().map(ToString::to_string).collect());
    table
        .index(
            &IndexOptions { columns: Some(columns), false_rate: Some(EXACT), threads: 2, ..Default::default() },
            |_| {},
        )
        .unwrap();
    table
}

fn kept(table: &Table, predicate: &Predicate) -> Vec<usize> {
    table.prune(predicate, 1).unwrap().kept.into_iter().flat_map(|file| file.row_groups).collect()
}

fn count(table: &Table, predicate: &Predicate) -> skipstone::Result<usize> {
    let options = FindOptions { select: Some(Vec::new()), ..Default::default() };
    table.find(predicate, &options)?.map(|batch| Ok(batch?.num_rows())).sum()
}
