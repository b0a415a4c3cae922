//! Builds and runs the examples, and the C tests beside this file.

use std::env::consts::DLL_EXTENSION;
use std::ffi::OsStr;
use std::process::Command;

use crate::{ROOT, compiler, has_cpp, library, run};

/// Runs a program in an empty folder. `SKIPSTONE_TEST_RUNNER` may name a checker, such as Valgrind, to run it under.
fn build_and_run(source: &str, link: &[&OsStr], arguments: &[&OsStr]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("program");
    run(compiler(source.ends_with(".cpp")).arg(format!("{ROOT}/{source}")).args(link).arg("-o").arg(&program));
    let runner = std::env::var("SKIPSTONE_TEST_RUNNER").unwrap_or_default();
    run(Command::new("env").args(runner.split_whitespace()).arg(&program).args(arguments).current_dir(&folder))
}

fn run_linked(source: &str, arguments: &[&OsStr]) -> String {
    build_and_run(source, &[library(DLL_EXTENSION).as_ref()], arguments)
}

#[test]
fn the_segment_example_reads_only_the_zones_with_its_keys() {
    assert_eq!(run_linked("c-examples/segment.c", &["orders.segment".as_ref()]), "read zone 17\nread zone 64\n");
}

#[test]
fn the_hash_join_example_loses_no_match_and_saves_most_lookups() {
    if has_cpp() {
        let output = run_linked("c-examples/hash_join.cpp", &[]);
        let numbers: Vec<usize> = output.split_whitespace().filter_map(|word| word.parse().ok()).collect();
        assert!(matches!(numbers[..], [50_000, 50_000..=61_000, 1_000_000]), "{output}");
    }
}

#[test]
fn the_dlopen_example_needs_no_linking() {
    let output = build_and_run("c-examples/dlopen.c", &["-ldl".as_ref()], &[library(DLL_EXTENSION).as_ref()]);
    assert_eq!(output, "apple: maybe\npear: maybe\nplum: absent\nfig: absent\n");
}

#[test]
fn the_parquet_filter_example_links_statically() {
    let output =
        build_and_run("c-examples/parquet_filter.c", &[library("a").as_ref(), "-lm".as_ref(), "-ldl".as_ref()], &[]);
    assert_eq!(output, "bloom_filter_length: 2064\n1499: maybe\n1500: absent\n");
}

#[test]
fn the_cuckoo_example_grows_shrinks_and_replicates() {
    let expected =
        "opened: items 50000, sub-filters 3\nclosed: items 5000, sub-filters 1\n44999: absent\n45000: maybe\n";
    assert_eq!(run_linked("c-examples/cuckoo.c", &[]), expected);
}

#[test]
fn the_aggregates_example_decides_only_at_the_finish() {
    assert_eq!(run_linked("c-examples/partial_aggregates.c", &[]), "min: [1, 2]\nmax: indeterminate\n");
}

#[test]
fn columns_are_compared_and_those_that_do_not_fit_their_schemas_refused() {
    assert_eq!(run_linked("tests/c_abi/order.c", &[]), "done\n");
}

#[test]
fn cuckoo_filters_work_and_refuse_misuse() {
    assert_eq!(run_linked("tests/c_abi/cuckoo.c", &[]), "done\n");
}

#[test]
fn a_hosts_allocator_counts_and_limits_filters() {
    assert_eq!(run_linked("tests/c_abi/allocator.c", &[]), "done\n");
}

#[test]
fn misuse_gives_a_status_and_a_message_and_never_absent() {
    assert_eq!(run_linked("tests/c_abi/misuse.c", &[]), "done\n");
}

#[test]
fn filters_and_segments_survive_being_stored() {
    assert_eq!(run_linked("tests/c_abi/round_trips.c", &[]), "done\n");
}

#[cfg(feature = "parquet")]
#[test]
fn filters_are_added_to_a_parquet_file_and_probed() {
    use std::sync::Arc;

    use arrow_array::{ArrayRef, Decimal128Array, Int32Array, RecordBatch, TimestampMicrosecondArray};
    use parquet::{arrow::ArrowWriter, file::properties::WriterProperties};

    let prices = Decimal128Array::from(vec![150, 250, 350, 450]).with_precision_and_scale(20, 2).unwrap();
    let columns: [(&str, ArrayRef); 3] = [
        ("id", Arc::new(Int32Array::from(vec![1, 2, 3, 4]))),
        ("at", Arc::new(TimestampMicrosecondArray::from(vec![0, 1_000_000, 86_400_000_000, 5]))),
        ("price", Arc::new(prices)),
    ];
    let (batch, file) = (RecordBatch::try_from_iter(columns).unwrap(), tempfile::NamedTempFile::new().unwrap());
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(2)).build();
    let mut writer = ArrowWriter::try_new(file.as_file(), batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
    assert_eq!(run_linked("tests/c_abi/parquet.c", &[file.path().as_ref()]), "done\n");
}

#[test]
fn a_hosts_batches_are_pruned_by_a_predicate_built_in_c() {
    assert_eq!(run_linked("tests/c_abi/predicate.c", &[]), "done\n");
}

#[test]
fn a_hosts_batches_are_advised_on() {
    assert_eq!(run_linked("tests/c_abi/advisor.c", &[]), "done\n");
}

/// A folder with `logs/0.parquet` to `logs/2.parquet`, which hold twenty ids each, from 0, 100 and 200 up.
#[cfg(feature = "parquet")]
fn with_logs() -> tempfile::TempDir {
    use std::sync::Arc;

    use arrow_array::{Int64Array, StringArray};

    use crate::files;

    let folder = tempfile::tempdir().unwrap();
    for file in 0..3 {
        let ids = Int64Array::from_iter_values(100 * file..100 * file + 20);
        let names = StringArray::from_iter_values(ids.values().iter().map(|id| format!("n{id}")));
        let path = folder.path().join(format!("logs/{file}.parquet"));
        files::write(&path, vec![("id", Arc::new(ids)), ("name", Arc::new(names))], files::in_groups_of(10));
    }
    folder
}

#[cfg(feature = "parquet")]
#[test]
fn a_table_is_indexed_pruned_searched_and_verified() {
    assert_eq!(run_linked("tests/c_abi/table.c", &[with_logs().path().as_ref()]), "done\n");
}

#[cfg(feature = "parquet")]
#[test]
fn the_table_example_reads_one_row_group() {
    let folder = with_logs();
    let logs = folder.path().join("logs");
    let output = run_linked("c-examples/table.c", &[logs.as_ref(), "id IN (112, 115)".as_ref()]);
    let read = format!("read row group 1 of {}/1.parquet", logs.display());
    assert_eq!(output, format!("indexed 3 files, and 0 were unchanged\n{read}\n2 rows match\n"));
}
