//! `advise`, and `index` without `--columns`.

use std::fs;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, StructArray};

use crate::{Place, files};

/// Two row groups. `id` rises, `key` is scattered, and so is `who.visitor`, which repeats in other row groups.
fn write(place: &Place, name: &str, number: i64) {
    let column = |value: fn(i64) -> i64| -> ArrayRef {
        Arc::new(Int64Array::from_iter_values((1000 * number..1000 * number + 1000).map(value)))
    };
    let who = StructArray::try_from(vec![("role", column(|_| 1)), ("visitor", column(|id| id * 7 % 1501))]).unwrap();
    let columns = vec![("id", column(|id| id)), ("who", Arc::new(who)), ("key", column(|id| id * 7919 % 1_000_003))];
    files::write(&place.path(name), columns, files::in_groups_of(500));
}

fn grow(place: &Place, files: std::ops::Range<i64>) {
    files.for_each(|number| write(place, &format!("t/day={number}/0.parquet"), number));
}

fn with_files(count: i64) -> Place {
    let place = Place(tempfile::tempdir().unwrap());
    fs::create_dir(place.path("t")).unwrap();
    grow(&place, 0..count);
    place
}

fn selected(place: &Place, options: &[&str]) -> Vec<String> {
    let advice = place.json(&[&["advise", "t"], options].concat());
    advice
        .iter()
        .filter(|column| column["selected"] == true)
        .map(|column| column["column"].as_str().unwrap().into())
        .collect()
}

/// Runs `index`, and returns the columns that have a key index and whether it chose them.
fn index(place: &Place, options: &[&str]) -> (String, bool) {
    let outcome = place.run(&[&["index", "t"], options].concat());
    assert_eq!(outcome.code, Some(0), "{}", outcome.err);
    let columns = place.json(&["inspect", "t"]).into_iter().filter(|column| column["key_bytes"] != 0);
    let names: Vec<_> = columns.map(|column| column["column"].as_str().unwrap().to_owned()).collect();
    (names.join(" "), outcome.err.contains("chose"))
}

#[test]
fn advice_has_a_line_for_each_column_and_writes_nothing() {
    let place = with_files(5);
    let text = place.ok(&["advise", "t"]);
    let lines: Vec<Vec<_>> = text.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(lines[0], ["column", "selected", "kind", "skips", "size", "reason"]);
    assert_eq!((lines.len(), &lines[1][..4]), (5, &["key", "yes", "cuckoo", "90.0%"][..]));
    assert!(text.contains("90% is skipped without a key index"), "{text}");
    assert_eq!(selected(&place, &["--method", "correlation"]).len(), 3);
    let smaller = place.json(&["advise", "t"])[1]["bytes"].as_f64().unwrap();
    assert_eq!(selected(&place, &["--budget", &format!("{} kB", smaller / 1000.0 + 0.1)]), ["who.visitor"]);
    assert_eq!(place.names_in("."), ["t"]);
}

#[test]
fn index_builds_what_is_advised_and_keeps_to_it_until_the_table_is_four_times_as_large() {
    let place = with_files(5);
    assert!(place.run(&["index", "t"]).err.contains("  key: skips 90.0%"));
    assert_eq!(place.prune(&["t", "key = 7919"]), ["t/day=0/0.parquet [0] match"]);
    grow(&place, 5..15);
    assert_eq!(index(&place, &[]), ("key who.visitor".into(), false));
    assert_eq!(index(&place, &["--max", "1"]), ("key".into(), true));
    grow(&place, 15..70);
    assert_eq!(index(&place, &[]), ("key".into(), true));
    assert_eq!(index(&place, &["--false-rate", "0.01"]), ("key".into(), true));
    assert_eq!(index(&place, &["--max", "0"]), (String::new(), true));
}

#[test]
fn named_columns_stay_until_the_advisor_is_asked_again() {
    let place = with_files(1);
    assert_eq!(index(&place, &["--columns", "id"]), ("id".into(), false));
    grow(&place, 1..9);
    assert_eq!(index(&place, &[]), ("id".into(), false));
    assert_eq!(index(&place, &["--method", "skipping"]), ("key who.visitor".into(), true));
    place.fails(&["index", "t", "--columns", "id", "--max", "2"], 2, "cannot be used with");
}

#[test]
fn an_empty_table_defers_the_choice_and_remembers_how_to_make_it() {
    for (options, expected) in
        [(&["--workload", "w.sql"], "who.visitor"), (&["--method", "correlation"], "id key who.visitor")]
    {
        let place = with_files(0);
        fs::write(place.path("w.sql"), "who.visitor = 700").unwrap();
        assert_eq!(place.json(&["advise", "t"]).len(), 0);
        assert!(place.run(&[&["index", "t"], &options[..]].concat()).err.contains("no rows yet"));
        fs::remove_file(place.path("w.sql")).unwrap();
        grow(&place, 0..3);
        assert_eq!(index(&place, &[]), (expected.into(), true));
        // Six row groups are too few to settle it.
        assert_eq!(index(&place, &[]), (expected.into(), false));
        grow(&place, 3..4);
        assert_eq!(index(&place, &[]), (expected.into(), true));
    }
}

#[test]
fn a_workload_is_read_as_people_save_it() {
    let place = with_files(12);
    let text = "\u{feff}-- lookups\r\nwho.visitor = 700;\r\n\r\n  # folders leave these nothing to gain\rday = 3 AND id < 3500 AND key = 500000\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        fs::write(place.path("w.sql"), bytes).unwrap();
        assert_eq!(selected(&place, &["--workload", "w.sql"]), ["who.visitor"]);
    }
    fs::write(place.path("w.sql"), "key = 5\nkey = ?\nkey % 2 = 0").unwrap();
    assert!(
        place.run(&["advise", "t", "--workload", "w.sql"]).err.contains("warning: line 2 of the workload, and 1 more")
    );
}

#[test]
fn a_wrong_call_names_its_cause_and_leaves_no_index() {
    let place = with_files(2);
    for command in ["advise", "index"] {
        for (text, words) in [
            ("id = 1\n\nkye = 2", "line 3 of the workload: there is no column \"kye\""),
            ("id = = 1", "line 1 of the workload: cannot read"),
            ("-- nothing", "the workload has no predicates"),
        ] {
            fs::write(place.path("w.sql"), text).unwrap();
            place.fails(&[command, "t", "--workload", "w.sql"], 1, words);
        }
        place.fails(&[command, "t", "--workload", "absent.sql"], 1, "absent.sql");
        place.fails(&[command, "t", "--budget", "lots"], 2, "50MB");
        place.fails(&[command, "t", "--budget", "1MB", "--method", "correlation"], 1, "needs the skipping method");
    }
    assert_eq!(place.names_in("."), ["t", "w.sql"]);
}

#[test]
fn a_workload_may_name_a_column_that_no_sampled_file_has() {
    let place = with_files(1);
    (0..700).for_each(|copy| {
        fs::hard_link(place.path("t/day=0/0.parquet"), place.path(&format!("t/day=0/c{copy}.parquet"))).unwrap()
    });
    place.write("t/day=0/named.parquet", 0);
    fs::write(place.path("w.sql"), "name = 'n1'").unwrap();
    let advice = place.json(&["advise", "t", "--workload", "w.sql"]);
    assert!(advice.len() == 4 && advice.iter().all(|column| column["column"] != "name"));
}

#[test]
fn one_large_file_among_many_empty_ones_is_sampled() {
    let place = with_files(1);
    let empty: ArrayRef = Arc::new(Int64Array::new_null(0));
    files::write(&place.path("empty"), vec![("id", empty)], files::in_groups_of(1));
    (0..600).for_each(|copy| fs::hard_link(place.path("empty"), place.path(&format!("t/{copy}.parquet"))).unwrap());
    assert_eq!(selected(&place, &["--max", "1"]), ["key"]);
}

#[test]
fn a_chosen_name_stands_for_no_other_column() {
    let place = with_files(0);
    let keys: ArrayRef = Arc::new(Int64Array::from_iter_values((0..2000).map(|row| row * 7919 % 2003)));
    files::write(
        &place.path("t/0.parquet"),
        ["a", "A", "a.b"].map(|name| (name, keys.clone())).to_vec(),
        files::in_groups_of(200),
    );
    assert_eq!(index(&place, &["--max", "1"]), ("a".into(), true));
}

#[test]
fn a_remembered_workload_that_no_longer_fits_does_not_stop_a_refresh() {
    let place = with_files(1);
    fs::write(place.path("w.sql"), "key = 7919").unwrap();
    index(&place, &["--workload", "w.sql"]);
    fs::remove_dir_all(place.path("t/day=0")).unwrap();
    (0..50).for_each(|file| place.write(&format!("t/{file}.parquet"), 100 * file));
    let outcome = place.run(&["index", "t"]);
    assert!(outcome.out.contains("in 50 files") && outcome.err.contains("no column \"key\""), "{}", outcome.err);
}
