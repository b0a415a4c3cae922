//! `skipstone demo`.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use skipstone::Result;
use skipstone::predicate::Predicate;
use skipstone::table::{FindOptions, IndexOptions, Table};
use xxhash_rust::xxh3::xxh3_64;

use crate::arguments::Threads;
use crate::output::{self, counted};
use crate::{index, prune};

const FILES: usize = 100;
const ROWS_A_FILE: usize = 8000;
const ROWS_A_GROUP: usize = 2000;

pub fn run() -> Result<()> {
    let folder = tempfile::Builder::new().prefix("skipstone-demo-").tempdir()?;
    let (logs, threads) = (folder.path().join("logs"), Threads::default().count());
    fs::create_dir(&logs)?;
    (0..FILES)
        .try_for_each(|number| write_file(&logs.join(format!("part-{number:03}.parquet")), number * ROWS_A_FILE))?;
    let rows = counted(FILES * ROWS_A_FILE, "row");
    output::line(format_args!("Wrote {rows} with random keys to {FILES} Parquet files in a temporary folder."))?;

    let (table, needle) = (Table::locate(&logs, None)?, format!("trace_id = '{}'", trace_id(337_000)));
    find(&table, &needle, threads)?;
    output::line("")?;
    output::line("$ skipstone index logs")?;
    index::build(&table, &IndexOptions { threads, ..IndexOptions::default() })?;
    find(&table, &needle, threads)?;
    find(&table, &format!("user_id = {} AND request > 615001", user_id(615_000)), threads)
}

fn find(table: &Table, predicate: &str, threads: usize) -> Result<()> {
    output::line("")?;
    output::line(format_args!("$ skipstone find logs \"{predicate}\""))?;
    let start = Instant::now();
    let mut matches = table.find(&Predicate::parse(predicate)?, &FindOptions { threads, ..FindOptions::default() })?;
    crate::find::print_table(&mut matches)?;
    output::line(format_args!("{}, in {:.1} ms", prune::summary(matches.pruned()), start.elapsed().as_secs_f64() * 1e3))
}

fn trace_id(row: usize) -> String {
    format!("{:016x}", xxh3_64(&row.to_le_bytes()))
}

/// Each user has a run of five rows.
fn user_id(row: usize) -> i64 {
    (xxh3_64(&(row / 5).to_be_bytes()) % 1_000_000_000) as i64
}

fn write_file(path: &Path, first_row: usize) -> Result<()> {
    let rows = first_row..first_row + ROWS_A_FILE;
    let columns: [(&str, ArrayRef); 3] = [
        ("request", Arc::new(Int64Array::from_iter_values(rows.clone().map(|row| row as i64)))),
        ("trace_id", Arc::new(StringArray::from_iter_values(rows.clone().map(trace_id)))),
        ("user_id", Arc::new(Int64Array::from_iter_values(rows.map(user_id)))),
    ];
    let batch = RecordBatch::try_from_iter(columns).expect("the columns are equally long");
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(ROWS_A_GROUP)).build();
    let write = || {
        let mut writer = ArrowWriter::try_new(File::create(path)?, batch.schema(), Some(properties))?;
        writer.write(&batch)?;
        writer.close()
    };
    Ok(write().map(drop).map_err(std::io::Error::other)?)
}
