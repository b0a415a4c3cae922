//! `skipstone find`: which rows it gives, and in what form.

use std::fs;
use std::process::Stdio;
use std::sync::Arc;

use arrow_array::builder::{Int32Builder, MapBuilder, StringBuilder};
use arrow_array::types::Int32Type;
use arrow_array::{
    ArrayRef, Float64Array, Int32Array, Int64Array, ListArray, StringArray, StructArray, TimestampMillisecondArray,
};
use serde_json::json;

use crate::{Place, files};

#[test]
fn an_index_changes_what_is_read_and_not_what_is_found() {
    let (place, wanted) = (Place::with_logs(), "id IN (5, 15) OR name = 'n215'");
    let expected = "id   name\n5    n5\n15   n15\n215  n215\n";
    assert_eq!(place.ok(&["find", "logs", wanted]), expected);
    assert_eq!(place.names_in(""), ["logs"]);

    place.ok(&["index", "logs", "--columns", "id,name"]);
    let outcome = place.run(&["find", "logs", wanted]);
    assert_eq!((outcome.out.as_str(), outcome.err.as_str()), (expected, "read 3 of 6 row groups, in 2 of 3 files\n"));
    assert_eq!(place.ok(&["find", "logs", "id = 50"]), "");
}

#[test]
fn rows_of_new_and_changed_files_are_found_before_a_refresh() {
    let place = Place::with_index();
    place.write("logs/1.parquet", 500);
    place.write("logs/3.parquet", 600);
    assert_eq!(place.ids(&["logs", "id IN (5, 105, 505, 615)"]), [5, 505, 615]);
}

#[test]
fn select_gives_columns_in_its_own_order_and_the_predicate_may_use_others() {
    let place = Place::with_index();
    assert_eq!(place.ok(&["find", "logs", "id = 7", "--select", "NAME, id"]), "name  id\nn7    7\n");
    assert_eq!(place.json(&["find", "logs", "id = 7", "--select", "name"]), [json!({"name": "n7"})]);
    place.fails(&["find", "logs", "id = 7", "--select", "nmae"], 1, "the nearest is \"name\"");
}

#[test]
fn limit_gives_the_first_rows_at_any_thread_count() {
    let place = Place::with_index();
    for threads in ["1", "4"] {
        let first = |limit| place.ids(&["logs", "id >= 18", "--limit", limit, "--threads", threads]);
        assert_eq!((first("0"), first("3"), first("1000").len()), (vec![], vec![18, 19, 100], 42));
    }
}

#[test]
fn count_prints_a_bare_number() {
    let place = Place::with_index();
    let count = |more: &[&str]| place.ok(&[&["find", "logs", "--count"], more].concat());
    assert_eq!([count(&["id >= 18"]), count(&["id = 50"]), count(&["true"])], ["42\n", "0\n", "60\n"]);
    assert_eq!(count(&["id >= 18", "--limit", "5"]), "5\n");
    place.fails(&["find", "logs", "id = 1", "--count", "--json"], 2, "cannot be used with");
}

#[test]
fn json_keeps_types_nulls_and_nesting() {
    let place = Place::with_logs();
    let mut map = MapBuilder::new(None, StringBuilder::new(), Int32Builder::new());
    map.keys().append_value("k");
    map.values().append_value(3);
    [true, false].into_iter().for_each(|is_valid| map.append(is_valid).unwrap());
    let field: ArrayRef = Arc::new(Int32Array::from(vec![Some(4), None]));
    let columns: Vec<(&str, ArrayRef)> = vec![
        ("id", Arc::new(Int64Array::from(vec![i64::MAX, 0]))),
        ("x", Arc::new(Float64Array::from(vec![1.5, f64::NAN]))),
        ("text", Arc::new(StringArray::from(vec![Some("é \"q\" \\\n"), None]))),
        ("at", Arc::new(TimestampMillisecondArray::from(vec![Some(86_400_000), None]).with_timezone("Europe/Paris"))),
        ("list", Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>([Some(vec![Some(1), None]), None]))),
        ("map", Arc::new(map.finish())),
        ("s", Arc::new(StructArray::try_from(vec![("a", field)]).unwrap())),
    ];
    files::write(&place.path("t"), columns, files::in_groups_of(9));
    let expected = [
        json!({
            "id": i64::MAX, "x": 1.5, "text": "é \"q\" \\\n", "at": "1970-01-02T00:00:00Z", "list": [1, null],
            "map": {"k": 3}, "s": {"a": 4},
        }),
        json!({"id": 0, "x": "NaN", "text": null, "at": null, "list": null, "map": null, "s": {"a": null}}),
    ];
    assert_eq!(place.json(&["find", "t", "id >= 0"]), expected);
    assert_eq!(place.json(&["find", "t", "s.a = 4", "--select", "s.a"]), [json!({"s.a": 4})]);
}

#[test]
fn output_writes_a_parquet_file_but_never_over_the_data() {
    let place = Place::with_index();
    let outcome = place.run(&["find", "logs", "id BETWEEN 19 AND 101", "--output", "out.parquet"]);
    assert!(outcome.out.is_empty() && outcome.err.starts_with("wrote 3 rows to out.parquet"), "{}", outcome.err);
    assert_eq!(place.json(&["find", "out.parquet", "true"]), place.json(&["find", "logs", "id BETWEEN 19 AND 101"]));
    place.ok(&["find", "logs", "id = 50", "--output", "out.parquet"]);
    assert_eq!(place.ok(&["find", "out.parquet", "name IS NOT NULL", "--count"]), "0\n");

    let before = fs::read(place.path("logs/2.parquet")).unwrap();
    place.fails(&["find", "logs", "id = 5", "--output", "logs/2.parquet"], 1, "one of the files being searched");
    assert_eq!(fs::read(place.path("logs/2.parquet")).unwrap(), before);
    place.fails(&["find", "logs", "id = 5", "--output", "nowhere/out.parquet"], 1, "nowhere/out.parquet");
}

#[test]
fn a_value_cannot_drive_the_terminal() {
    let (place, value) = (Place::with_logs(), "\x1b[2J\n\u{9b}");
    files::write(&place.path("t"), vec![("a\x07", Arc::new(StringArray::from(vec![value])))], files::in_groups_of(9));
    assert_eq!(place.ok(&["find", "t", "true"]), "a\\u{7}\n\\u{1b}[2J\\n\\u{9b}\n");
    assert!(!place.ok(&["find", "t", "true", "--json"]).trim_end().contains(char::is_control));
    assert_eq!(place.json(&["find", "t", "true"]), [json!({"a\x07": value})]);
}

#[test]
fn a_closed_pipe_ends_a_long_search_quietly() {
    let place = Place::with_logs();
    let ids = Arc::new(Int64Array::from_iter_values(0..100_000));
    files::write(&place.path("t"), vec![("id", ids)], files::in_groups_of(1000));
    for form in [&[][..], &["--json"], &["--count"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = place.command(&[&["find", "t", "id >= 0", "--threads", "2"], form].concat());
        let output = command.stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]), "{form:?}");
    }
}

#[test]
fn an_added_column_is_null_in_old_files_and_a_widened_one_has_the_wider_type() {
    let place = Place::with_logs();
    files::write(&place.path("t/a.parquet"), vec![("id", Arc::new(Int32Array::from(vec![1])))], files::in_groups_of(9));
    place.write("t/b.parquet", 1 << 40);
    for _ in ["without an index", "with one"] {
        let expected = [json!({"id": 1, "name": null}), json!({"id": 1_i64 << 40, "name": "n1099511627776"})];
        assert_eq!(place.json(&["find", "t", "id <= 1099511627776"]), expected);
        assert_eq!(place.json(&["find", "t", "name IS NULL"]), expected[..1]);
        assert_eq!(place.json(&["find", "t", "id = 1"]), expected[..1]);
        place.ok(&["index", "t", "--columns", "id,name"]);
    }
}

#[test]
fn a_condition_that_is_not_understood_is_refused() {
    Place::with_index().fails(&["find", "logs", "id = 5 AND -id IN (-5)"], 1, "cannot evaluate -id IN (-5)");
}
