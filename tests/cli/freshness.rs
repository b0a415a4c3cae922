//! Files that change, and indexes that are damaged.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Stdio;

use skipstone::predicate::Predicate;
use skipstone::table::{IndexOptions, Reason, Table};

use crate::Place;

#[test]
fn new_and_changed_files_are_kept_until_a_refresh_reads_only_them() {
    let place = Place::with_index();
    place.write("logs/1.parquet", 500);
    place.write("logs/3.parquet", 600);
    fs::remove_file(place.path("logs/2.parquet")).unwrap();
    assert_eq!(
        place.prune(&["logs", "id IN (205, 505)"]),
        ["logs/1.parquet [0,1] changed", "logs/3.parquet [0,1] unindexed"]
    );

    assert!(place.ok(&["index", "logs"]).starts_with("indexed id, name in 2 files (1 file unchanged)"));
    assert_eq!(
        place.prune(&["logs", "id IN (5, 105, 205, 505)"]),
        ["logs/0.parquet [0] match", "logs/1.parquet [0] match"]
    );
    assert!(place.ok(&["index", "logs"]).starts_with("indexed id, name in 0 files (3 files unchanged)"));
}

#[test]
fn a_rewrite_that_keeps_the_size_and_time_is_noticed() {
    let place = Place::with_index();
    let before = place.path("logs/1.parquet").metadata().unwrap();
    place.write("logs/1.parquet", 300);
    File::options()
        .write(true)
        .open(place.path("logs/1.parquet"))
        .unwrap()
        .set_modified(before.modified().unwrap())
        .unwrap();
    assert_eq!(place.path("logs/1.parquet").metadata().unwrap().len(), before.len());
    assert_eq!(place.prune(&["logs", "id = 305"]), ["logs/1.parquet [0,1] changed"]);
}

#[test]
fn a_file_that_changes_while_it_is_indexed_stays_unindexed() {
    let place = Place::with_logs();
    let table = Table::locate(place.path("logs"), None).unwrap();
    let options = IndexOptions { columns: Some(vec!["id".into()]), ..Default::default() };
    let rewrite_once_read = |progress: skipstone::table::Progress| {
        if progress.done == progress.total {
            place.write("logs/2.parquet", 900);
        }
    };
    assert_eq!(table.index(&options, rewrite_once_read).unwrap().unsettled, [place.path("logs/2.parquet")]);
    let kept = table.prune(&Predicate::equals("id", 905), 1).unwrap().kept;
    assert_eq!((kept.len(), kept[0].reason), (1, Reason::Unindexed));
}

#[test]
fn other_options_rebuild_and_only_our_own_files_are_deleted() {
    let place = Place::with_index();
    let old = place.segments();
    for name in ["notes.txt", "abc.segment", ".skipstone-killed"] {
        fs::write(place.path("logs.skipstone").join(name), "").unwrap();
    }
    assert!(place.ok(&["index", "logs", "--columns", "name"]).starts_with("indexed name in 3 files in"));
    let has_key_index = |column: &serde_json::Value| column["key_bytes"] != 0;
    assert_eq!(place.json(&["inspect", "logs"]).iter().map(has_key_index).collect::<Vec<_>>(), [false, true]);
    assert!(!old[0].exists() && !place.path("logs.skipstone/.skipstone-killed").exists());
    assert_eq!(place.names_in("logs.skipstone").len(), 5);
}

#[test]
fn damage_keeps_every_file_until_index_repairs_it() {
    let other = Place::with_logs();
    other.write("logs/0.parquet", 700);
    other.ok(&["index", "logs", "--columns", "id,name"]);
    let flip = |path: &PathBuf| {
        let mut bytes = fs::read(path).unwrap();
        bytes[100] ^= 1;
        fs::write(path, bytes).unwrap();
    };
    let harms: [&dyn Fn(&Place); 6] = [
        &|place| flip(&place.segments()[0]),
        &|place| fs::write(&place.segments()[0], "").unwrap(),
        &|place| fs::remove_file(&place.segments()[0]).unwrap(),
        &|place| fs::copy(&other.segments()[0], &place.segments()[0]).map(drop).unwrap(),
        &|place| flip(&place.path("logs.skipstone/skipstone.manifest")),
        &|place| fs::copy(&place.segments()[0], place.path("logs.skipstone/skipstone.manifest")).map(drop).unwrap(),
    ];
    for harm in harms {
        let place = Place::with_index();
        harm(&place);
        assert_eq!(
            place.prune(&["logs", "id = 5"]),
            [0, 1, 2].map(|file| format!("logs/{file}.parquet [0,1] damaged"))
        );
        assert!(place.run(&["prune", "logs", "id = 5"]).err.starts_with("warning: "));
        place.ok(&["index", "logs", "--columns", "id,name"]);
        assert_eq!(place.prune(&["logs", "id = 5"]), ["logs/0.parquet [0] match"]);
    }
}

#[test]
fn a_damaged_manifests_columns_are_recovered_from_the_segments() {
    let place = Place::with_index();
    fs::write(place.path("logs.skipstone/skipstone.manifest"), "").unwrap();
    assert!(place.ok(&["index", "logs"]).starts_with("indexed id, name in 3 files"));
}

#[test]
fn a_broken_parquet_file_is_an_error_that_leaves_the_index_alone() {
    let place = Place::with_index();
    fs::write(place.path("logs/3.parquet"), "PAR1 and no more").unwrap();
    place.fails(&["index", "logs"], 1, "logs/3.parquet: the file is cut short");
    place.fails(&["prune", "logs", "id = 5"], 1, "logs/3.parquet: the file is cut short");
    place.fails(&["find", "logs", "id = 5"], 1, "logs/3.parquet: the file is cut short");
    place.fails(&["verify", "logs"], 1, "logs/3.parquet: the file is cut short");
    fs::remove_file(place.path("logs/3.parquet")).unwrap();
    assert_eq!(place.prune(&["logs", "id = 5"]), ["logs/0.parquet [0] match"]);
}

#[test]
fn broken_pages_under_a_sound_footer_are_an_error_that_names_the_file() {
    let place = Place::with_logs();
    let mut bytes = fs::read(place.path("logs/1.parquet")).unwrap();
    bytes[4..60].fill(0xff);
    fs::write(place.path("logs/1.parquet"), bytes).unwrap();
    place.fails(&["index", "logs", "--columns", "id"], 1, "logs/1.parquet: ");
    place.fails(&["find", "logs", "id = 105"], 1, "logs/1.parquet: ");
}

#[test]
fn writers_take_turns_and_any_thread_count_gives_the_same_segment() {
    let place = Place::with_logs();
    let start = |threads| {
        place.command(&["index", "logs", "--columns", "id,name", "--threads", threads]).stdout(Stdio::null()).spawn()
    };
    for mut writer in ["1", "2", "7"].map(|threads| start(threads).unwrap()) {
        assert!(writer.wait().unwrap().success());
    }
    let alone = Place::with_logs();
    alone.ok(&["index", "logs", "--columns", "id,name", "--threads", "1"]);
    assert_eq!(place.names_in("logs.skipstone"), alone.names_in("logs.skipstone"));
}
