//! What `index` remembers, and how it keeps segments few.

use std::sync::Arc;

use arrow_array::Int64Array;
use serde_json::json;

use crate::{Place, files};

/// The kind and false rate of the column `id`.
fn key_index(place: &Place) -> serde_json::Value {
    let id = &place.json(&["inspect", "logs"])[0];
    json!([id["column"], id["kind"], id["false_rate"], id["files"], id["value_sets"]])
}

#[test]
fn options_are_remembered_until_each_is_given_again() {
    let place = Place::with_logs();
    place.ok(&["index", "logs", "--columns", "id", "--kind", "bloom", "--false-rate", "0.02", "--max-values", "0"]);
    place.write("logs/3.parquet", 300);
    assert!(place.ok(&["index", "logs"]).starts_with("indexed id in 1 file (3 files unchanged)"));
    assert_eq!(key_index(&place), json!(["id", "bloom", 0.02, 4, 0]));

    assert!(place.ok(&["index", "logs", "--kind", "cuckoo"]).starts_with("indexed id in 4 files in"));
    assert_eq!(key_index(&place), json!(["id", "cuckoo", 0.02, 4, 0]));
}

#[test]
fn many_small_refreshes_leave_few_segments_and_read_each_file_few_times() {
    let (place, mut reads) = (Place::with_index(), 0);
    let options = skipstone::table::IndexOptions::default();
    let table = skipstone::table::Table::locate(place.path("logs"), None).unwrap();
    for file in 3..64 {
        place.write(&format!("logs/{file}.parquet"), 100 * file);
        let refreshed = table.index(&options, |_| {}).unwrap();
        reads += refreshed.indexed + refreshed.compacted;
        // 64 files span three tiers, and each tier holds fewer than four segments.
        assert!(refreshed.indexed == 1 && place.segments().len() <= 9, "{file}: {:?}", place.segments());
    }
    assert!(reads <= 4 * 64, "{reads}");
    for file in 0..64 {
        let wanted = format!("name = 'n{}'", 100 * file + 15);
        assert_eq!(place.prune(&["logs", &wanted]), [format!("logs/{file}.parquet [1] match")]);
    }
    assert!(place.ok(&["verify", "logs"]).contains("64 files fresh"));
}

#[test]
fn a_segment_goes_when_its_last_file_does() {
    let place = Place::with_index();
    let before = place.segments();
    place.write("logs/3.parquet", 300);
    place.ok(&["index", "logs"]);
    assert_eq!(place.segments().len(), 2);
    std::fs::remove_file(place.path("logs/3.parquet")).unwrap();
    place.ok(&["index", "logs"]);
    assert_eq!(place.segments(), before);
}

#[test]
fn readers_get_right_answers_during_refreshes() {
    let place = Place::with_index();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for kind in ["bloom", "cuckoo"].repeat(8) {
                place.ok(&["index", "logs", "--kind", kind]);
            }
        });
        while !writer.is_finished() {
            assert_eq!(place.prune(&["logs", "id = 105"]), ["logs/1.parquet [0] match"]);
        }
    });
}

#[test]
fn a_kill_at_any_moment_leaves_the_old_index_or_the_new() {
    let place = Place::with_index();
    let start = std::time::Instant::now();
    place.ok(&["index", "logs", "--kind", "cuckoo"]);
    let whole = start.elapsed();
    for (step, kind) in (0..40).zip(["bloom", "cuckoo"].into_iter().cycle()) {
        let mut command = place.command(&["index", "logs", "--kind", kind]);
        let mut writer = command.stdout(std::process::Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole * step / 40);
        writer.kill().and_then(|()| writer.wait()).unwrap();
        assert_eq!(place.prune(&["logs", "id = 105"]), ["logs/1.parquet [0] match"]);
        place.ok(&["verify", "logs"]);
    }
    place.ok(&["index", "logs"]);
    assert_eq!((place.segments().len(), place.names_in("logs.skipstone").len()), (1, 3));
}

#[test]
fn files_that_each_bring_new_columns_do_not_share_one_huge_segment() {
    let place = Place::with_logs();
    for file in 0..500 {
        let names: Vec<_> = (0..40).map(|column| format!("f{file}c{column}")).collect();
        let columns = names.iter().map(|name| (name.as_str(), Arc::new(Int64Array::from(vec![file])) as _));
        files::write(&place.path(&format!("logs/new{file:03}.parquet")), columns.collect(), files::in_groups_of(1));
    }
    place.ok(&["index", "logs", "--columns", "id"]);
    // In one segment, 20,000 columns of 500 row groups would take 40 MB.
    let sizes: Vec<_> = place.segments().iter().map(|segment| segment.metadata().unwrap().len()).collect();
    assert!(sizes.len() == 2 && sizes.iter().sum::<u64>() < 25_000_000, "{sizes:?}");
    let kept = place.prune(&["logs", "f3c7 = 3 OR f499c0 = 499 OR f5c1 = 6"]);
    assert_eq!(kept, ["logs/new003.parquet [0] match", "logs/new499.parquet [0] match"]);
}
