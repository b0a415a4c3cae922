//! The files that the examples name.

use std::fs;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::{ArrayRef, Int64Array, StringArray, TimestampMicrosecondArray};
use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64;

use crate::{files, pages};

/// `logs/` has ten files of four row groups, and `orders.parquet` has two.
pub fn workplace() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for file in 0..10 {
        let columns = logs(1000 * file..1000 * file + 1000);
        files::write(&path(&format!("logs/part-{file}.parquet")), columns, files::in_groups_of(250));
    }
    let orders = vec![("order_id", Arc::new(Int64Array::from_iter_values(0..2000)) as _), ("tags", tags(0..2000))];
    files::write(&path("orders.parquet"), orders, files::in_groups_of(1000));

    fs::write(path("suspects.txt"), "42\n43\n").unwrap();
    fs::write(path("traces.txt"), format!("{}\n{}\n", trace_id(17), trace_id(9000))).unwrap();
    let workload = pages::read("docs/advisor.md").blocks.into_iter().find(|block| block.language == "sql");
    fs::write(path("workload.sql"), workload.unwrap().code).unwrap();
    folder
}

/// A row every five minutes from the start of 2026. Each of 5,000 users has two, far apart.
fn logs(rows: Range<i64>) -> Vec<(&'static str, ArrayRef)> {
    let times = rows.clone().map(|row| (1_767_225_600 + 300 * row) * 1_000_000);
    let statuses = rows.clone().map(|row| if row % 7 == 0 { 500 } else { 200 });
    vec![
        ("ts", Arc::new(TimestampMicrosecondArray::from_iter_values(times))),
        ("status", Arc::new(Int64Array::from_iter_values(statuses))),
        ("trace_id", Arc::new(StringArray::from_iter_values(rows.clone().map(trace_id)))),
        ("user_id", Arc::new(Int64Array::from_iter_values(rows.clone().map(|row| row * 1237 % 5000)))),
        ("tags", tags(rows)),
    ]
}

fn trace_id(row: i64) -> String {
    format!("{:08x}", xxh3_64(&row.to_le_bytes()) as u32)
}

fn tags(rows: Range<i64>) -> ArrayRef {
    let mut lists = ListBuilder::new(StringBuilder::new());
    lists.extend(rows.map(|row| Some(if row % 3 == 0 { vec![Some("api"), Some("v2")] } else { vec![Some("web")] })));
    Arc::new(lists.finish())
}
