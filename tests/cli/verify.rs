//! `skipstone verify`.

use std::fs;

use crate::Place;

#[test]
fn new_and_changed_files_are_counted_and_are_no_fault() {
    let place = Place::with_index();
    assert!(place.ok(&["verify", "logs"]).ends_with("is sound: 3 files fresh, 0 unindexed, 0 changed, 0 damaged\n"));
    place.write("logs/1.parquet", 500);
    place.write("logs/3.parquet", 600);
    assert!(place.ok(&["verify", "logs"]).ends_with("is sound: 2 files fresh, 1 unindexed, 1 changed, 0 damaged\n"));
    Place::with_logs().fails(&["verify", "logs"], 1, "there is no index");
}

#[test]
fn a_flipped_bit_anywhere_is_reported_loses_no_row_and_is_repaired_by_index() {
    let place = Place::with_index();
    for path in [place.segments().remove(0), place.path("logs.skipstone/skipstone.manifest")] {
        for eighth in 0..=8 {
            let mut bytes = fs::read(&path).unwrap();
            let position = (bytes.len() - 1) * eighth / 8;
            bytes[position] ^= 4;
            fs::write(&path, bytes).unwrap();
            place.fails(&["verify", "logs"], 1, path.file_name().unwrap().to_str().unwrap());
            assert_eq!(place.ids(&["logs", "id = 5 OR name = 'n215'"]), [5, 215], "{path:?} at {position}");
            place.ok(&["index", "logs"]);
            assert!(place.ok(&["verify", "logs"]).contains("3 files fresh"), "{path:?} at {position}");
        }
    }
}

#[test]
fn a_missing_segment_is_reported_with_the_remedy() {
    let place = Place::with_index();
    fs::remove_file(&place.segments()[0]).unwrap();
    place.fails(&["verify", "logs"], 1, "`skipstone index` repairs it");
    place.fails(&["verify", "logs"], 1, "0 files fresh, 0 unindexed, 0 changed, 3 damaged");
}
