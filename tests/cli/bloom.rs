//! `bloom list`, `bloom probe` and `bloom add`.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::Place;

fn verdicts(place: &Place, column: &str, value: &str) -> Vec<String> {
    place
        .json(&["bloom", "probe", "logs/1.parquet", column, value])
        .iter()
        .map(|row| row["verdict"].as_str().unwrap().into())
        .collect()
}

#[test]
fn added_filters_are_listed_probed_and_used_by_prune() {
    let place = Place::with_logs();
    assert_eq!(place.ok(&["bloom", "list", "logs"]), "");
    assert_eq!(verdicts(&place, "id", "105"), ["no filter"; 2]);
    for file in ["logs/0.parquet", "logs/1.parquet"] {
        assert_eq!(
            place.ok(&["bloom", "add", file, "--columns", "id,name", "--in-place"]),
            format!("{file}: added 4 filters (128 B)\n")
        );
    }

    let listed = place.json(&["bloom", "list", "logs"]);
    assert_eq!(
        (listed.len(), &listed[3]["column"], &listed[3]["row_group"], &listed[3]["length"]),
        (8, &json!("name"), &json!(1), &json!(47))
    );
    assert!(listed[3]["bits_set"].as_u64().unwrap() <= 80 && listed[3]["false_rate"].as_f64().unwrap() < 0.01);
    let probed = place.json(&["bloom", "probe", "logs", "id", "115"]);
    assert_eq!((probed.len(), &probed[3]), (6, &json!({"file": "logs/1.parquet", "row_group": 1, "verdict": "maybe"})));
    for (column, value) in
        [("id", " 105 "), ("id", "'105'"), ("name", "n105"), ("name", "'n105'"), ("name", "x'6e313035'")]
    {
        assert_eq!(verdicts(&place, column, value), ["maybe", "absent"], "{value}");
    }
    assert_eq!(verdicts(&place, "id", "-105"), ["absent"; 2]);
    assert_eq!(place.prune(&["logs", "id = 105"]), ["logs/1.parquet [0] unindexed", "logs/2.parquet [0,1] unindexed"]);
}

#[test]
fn mistakes_name_the_file_and_the_cause() {
    let place = Place::with_logs();
    place.fails(
        &["bloom", "probe", "logs", "nmae", "a"],
        1,
        "logs/0.parquet: there is no column \"nmae\"; the nearest is \"name\"",
    );
    place.fails(
        &["bloom", "probe", "logs", "id", "1,000"],
        1,
        "logs/0.parquet: '1,000' does not fit the integer column",
    );
    let add = ["bloom", "add", "logs/0.parquet", "--columns", "id"];
    place.fails(&add, 2, "--in-place");
    place.fails(&[&add[..], &["--in-place", "--output", "out"]].concat(), 2, "cannot be used with");
    place.fails(&[&add[..], &["--output", "missing/out"]].concat(), 1, "missing/out: No such file");
    place.fails(&[&add[..], &["--output", "logs"]].concat(), 1, "logs is not a regular file");
    place.fails(&["bloom", "add", "logs", "--columns", "id", "--in-place"], 1, "logs: ");
}

#[test]
fn a_full_disk_or_a_crash_leaves_the_original_whole() {
    let place = Place::with_logs();
    let before = fs::read(place.path("logs/0.parquet")).unwrap();
    // Past the size limit a write fails if the signal is ignored, and otherwise the signal kills.
    for (signal, code) in [("trap '' XFSZ", Some(1)), ("ulimit -c 0", None)] {
        let script = format!("{signal}; ulimit -f 1; exec \"$0\" bloom add logs/0.parquet --columns id --in-place");
        let output =
            Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_skipstone")]).current_dir(&place.0).output();
        assert_eq!(output.unwrap().status.code(), code);
        assert!(fs::read(place.path("logs/0.parquet")).unwrap() == before);
        assert_eq!(place.names_in("logs").len(), if code.is_some() { 3 } else { 4 });
        assert_eq!(place.prune(&["logs", "id = 5"]).len(), 3);
    }
}
