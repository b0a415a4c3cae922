//! Made-up web logs, for the demo and for the manual's examples.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray, TimestampMicrosecondArray};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use skipstone::{Error, Result};
use twox_hash::XxHash3_64;

/// Writes the files that the manual's examples name. It replaces nothing.
pub fn write_examples(folder: &Path) -> Result<()> {
    write_logs(&folder.join("logs"), 10, 1000)?;
    let orders = vec![("order_id", Arc::new(Int64Array::from_iter_values(0..2000)) as _), ("tags", tags(0..2000))];
    write_parquet(&folder.join("orders.parquet"), orders, 1000)?;
    create(&folder.join("suspects.txt"), |mut file| writeln!(file, "42\n43"))?;
    create(&folder.join("traces.txt"), |mut file| writeln!(file, "{}\n{}", trace_id(17), trace_id(9000)))
}

/// A row every five minutes from the start of 2026, in four row groups a file. Each user has two rows, far apart.
pub fn write_logs(folder: &Path, files: i64, rows_a_file: i64) -> Result<()> {
    let users = files * rows_a_file / 2;
    (0..files).try_for_each(|file| {
        let rows = rows_a_file * file..rows_a_file * (file + 1);
        let times = rows.clone().map(|row| (1_767_225_600 + 300 * row) * 1_000_000);
        let statuses = rows.clone().map(|row| if row % 7 == 0 { 500 } else { 200 });
        let columns: Vec<(_, ArrayRef)> = vec![
            ("ts", Arc::new(TimestampMicrosecondArray::from_iter_values(times))),
            ("status", Arc::new(Int64Array::from_iter_values(statuses))),
            ("trace_id", Arc::new(StringArray::from_iter_values(rows.clone().map(trace_id)))),
            ("user_id", Arc::new(Int64Array::from_iter_values(rows.clone().map(|row| row * 1237 % users)))),
            ("tags", tags(rows)),
        ];
        write_parquet(&folder.join(format!("part-{file}.parquet")), columns, rows_a_file as usize / 4)
    })
}

pub fn trace_id(row: i64) -> String {
    format!("{:08x}", XxHash3_64::oneshot(&row.to_le_bytes()) as u32)
}

fn tags(rows: Range<i64>) -> ArrayRef {
    let mut lists = ListBuilder::new(StringBuilder::new());
    lists.extend(rows.map(|row| Some(if row % 3 == 0 { vec![Some("api"), Some("v2")] } else { vec![Some("web")] })));
    Arc::new(lists.finish())
}

fn write_parquet(path: &Path, columns: Vec<(&str, ArrayRef)>, rows_a_group: usize) -> Result<()> {
    let batch = RecordBatch::try_from_iter(columns).expect("the columns are equally long");
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(rows_a_group)).build();
    create(path, |file| {
        let mut writer = ArrowWriter::try_new(file, batch.schema(), Some(properties))?;
        writer.write(&batch)?;
        Ok(writer.close().map(drop)?)
    })
}

fn create(path: &Path, fill: impl FnOnce(File) -> io::Result<()>) -> Result<()> {
    let made = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(path)).and_then(fill);
    made.map_err(|cause| Error::InFile { path: path.to_owned(), cause: Box::new(cause.into()) })
}
