//! The depth and width of Parquet files.

use std::fs::{self, File};
use std::path::Path;

use arrow_array::RecordBatch;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use skipstone::order::{MAX_DEPTH, MAX_FIELDS};
use skipstone::parquet::ParquetFile;
use skipstone::predicate::{MAX_NESTING, Predicate, Test};
use skipstone::table::{FindOptions, IndexOptions, Table};
use tempfile::TempDir;

use super::predicates::nested;
use super::segments::{deep, wide};
use super::*;

/// The parquet crate reads a nested type by recursion.
const STACK_FOR_DEEP_FILES: usize = MIB;

fn table_of(batch: RecordBatch) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let file = File::create(folder.path().join("t.parquet")).unwrap();
    on_stack(64 * MIB, || {
        let options = ArrowWriterOptions::new().with_skip_arrow_metadata(true);
        let mut writer = ArrowWriter::try_new_with_options(file, batch.schema(), options).unwrap();
        writer.write(&batch).and_then(|()| writer.close()).unwrap();
    });
    folder
}

/// The one row is found without an index and with one.
fn check_found(folder: &TempDir, predicate: &Predicate, options: &IndexOptions) {
    let table = Table::locate(folder.path().join("t.parquet"), None).unwrap();
    let rows = || -> usize {
        table.find(predicate, &FindOptions::default()).unwrap().map(|batch| batch.unwrap().num_rows()).sum()
    };
    let unindexed = rows();
    table.index(options, |_| {}).unwrap();
    assert_eq!((unindexed, rows()), (1, 1));
}

#[test]
fn the_deepest_predicate_finds_rows_on_a_small_stack() {
    let folder = table_of(deep(0, false));
    on_stack(SMALL_STACK, || check_found(&folder, &nested(MAX_NESTING - 1), &IndexOptions::default()));
}

fn check_wide(columns: usize) {
    let options = IndexOptions { columns: Some(vec!["c7".into()]), ..Default::default() };
    let check = |folder: &TempDir| check_found(folder, &Predicate::equals("c7", 1), &options);
    check_linear(columns, |columns| table_of(wide(columns)), check);
}

#[test]
fn many_columns_take_memory_in_proportion() {
    check_wide(4000);
}

#[test]
#[ignore = "takes gigabytes"]
fn so_do_50_000() {
    check_wide(50_000);
}

#[test]
fn types_nest_up_to_the_limit_and_are_refused_past_it() {
    let innermost = Predicate::equals(["a"; MAX_DEPTH + 1].join("."), 1);
    for (depth, is_list, predicate) in
        [(MAX_DEPTH, false, innermost), (MAX_DEPTH / 2, true, !Predicate::test("a", Test::IsNull))]
    {
        let [deepest, too_deep] = [depth, depth + 1].map(|depth| table_of(deep(depth, is_list)));
        on_stack(STACK_FOR_DEEP_FILES, || check_found(&deepest, &predicate, &IndexOptions::default()));
        check_refused("nested more than 128 levels deep", 64 * KIB, || {
            ParquetFile::open(too_deep.path().join("t.parquet"))
        });
    }
}

/// Writes a file of no rows whose schema has these elements, in Thrift's compact protocol. No writer makes these.
fn write_schema(path: &Path, elements: &[&[u8]]) {
    let count = [0, 7, 14, 21].map(|shift| (elements.len() >> shift) as u8 & 0x7f | if shift < 21 { 0x80 } else { 0 });
    let footer = [b"\x15\x02\x19\xfc", &count[..], &elements.concat(), b"\x16\x00\x19\x0c\x00"].concat();
    fs::write(path, [b"PAR1", &footer[..], &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat()).unwrap();
}

#[test]
fn a_schema_far_past_the_limits_is_refused_with_little_more_memory_than_its_footer() {
    // A required group `a` with one child, a required INT64 `a`, and a root with 2^20 + 1 children.
    let (group, leaf): (&[u8], &[u8]) = (b"\x35\x00\x18\x01a\x15\x02\x00", b"\x15\x04\x25\x00\x18\x01a\x00");
    let root: &[u8] = b"\x48\x01a\x15\x82\x80\x80\x01\x00";
    let file = tempfile::NamedTempFile::new().unwrap();
    write_schema(file.path(), &[group, group, leaf]);
    assert_eq!(ParquetFile::open(&file).unwrap().leaves()[0].path(), "a.a");

    write_schema(file.path(), &[vec![group; 100_000], vec![leaf]].concat());
    check_refused("nested more than 128 levels deep", MIB, || ParquetFile::open(&file));
    write_schema(file.path(), &[vec![root], vec![leaf; MAX_FIELDS + 1]].concat());
    check_refused("more than 1048576 fields", 9 * MIB, || ParquetFile::open(&file));
}
