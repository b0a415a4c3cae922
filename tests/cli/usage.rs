//! Output, messages and exit codes.

use std::process::Stdio;
use std::sync::Arc;

use arrow_array::{Date32Array, StringArray};
use serde_json::json;

use crate::{Place, files};

#[test]
fn the_demo_skips_most_row_groups_and_cleans_up() {
    let place = Place(tempfile::tempdir().unwrap());
    let output = place.command(&["demo"]).env("TMPDIR", place.path("")).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{text}");
    let (without, with) = text.split_once("$ skipstone index").unwrap();
    // That is the time of row 337,000.
    assert!(without.contains("2029-03-16T03:20:00") && without.contains("read 400 of 400 row groups"), "{text}");
    assert!(with.contains("2029-03-16T03:20:00") && with.contains("read 1 of 400 row groups"), "{text}");
    assert_eq!(place.names_in(""), [""; 0]);
}

#[test]
fn writing_the_examples_replaces_nothing() {
    let place = Place(tempfile::tempdir().unwrap());
    place.write("logs/part-3.parquet", 100);
    place.fails(&["demo", "--examples", "."], 1, "part-3.parquet: File exists");
    assert_eq!(place.ids(&["logs/part-3.parquet", "id = 105"]), [105]);
}

#[test]
fn results_go_to_standard_output_and_the_summary_to_standard_error() {
    let place = Place::with_index();
    let outcome = place.run(&["prune", "logs", "id IN (5, 15) OR name = 'n215'"]);
    assert_eq!(
        outcome.out,
        "file            row groups  reason\nlogs/0.parquet  0-1         match\nlogs/2.parquet  1           match\n"
    );
    assert_eq!(outcome.err, "read 3 of 6 row groups, in 2 of 3 files\n");
    let kept = place.json(&["prune", "logs", "id = 105"]);
    assert_eq!(kept, [json!({"file": "logs/1.parquet", "row_groups": [0], "reason": "match"})]);
    assert_eq!(place.ok(&["prune", "logs", "id = 50"]), "");
    assert!(
        place
            .run(&["prune", "logs", "id % 2 = 0"])
            .err
            .starts_with("warning: only tests of one column against constants can skip")
    );
    assert_eq!(place.prune(&["logs", "id > 209"]), ["logs/2.parquet [1] match"]);
}

#[test]
fn inspect_shows_each_column_and_what_is_stale() {
    let place = Place::with_index();
    place.write("logs/1.parquet", 500);
    place.write("logs/3.parquet", 600);
    let columns = place.json(&["inspect", "logs"]);
    let [bytes, key_bytes] = ["bytes", "key_bytes"].map(|field| columns[0][field].as_u64().unwrap());
    assert!(0 < key_bytes && key_bytes < bytes && bytes < place.segments()[0].metadata().unwrap().len());
    let expected = json!({
        "column": "id", "type": "integer", "kind": "cuckoo", "false_rate": 0.0001, "files": 2, "row_groups": 4,
        "value_sets": 4, "bytes": bytes, "key_bytes": key_bytes, "unindexed": 1, "changed": 1, "damaged": 0,
    });
    assert_eq!((&columns[0], &columns[1]["type"], columns.len()), (&expected, &json!("string"), 2));
    let table = place.ok(&["inspect", "logs"]);
    let cells: Vec<_> = table.lines().nth(1).unwrap().split_whitespace().take(7).collect();
    assert_eq!(cells, ["id", "integer", "cuckoo", "0.0001", "2", "4", "4"]);
    assert!(place.run(&["inspect", "logs"]).err.contains("2 files fresh, 1 unindexed, 1 changed, 0 damaged"));
}

#[test]
fn a_wrong_call_exits_2_and_a_failure_1_and_neither_leaves_an_index() {
    let place = Place::with_logs();
    place.fails(&["prune", "logs"], 2, "<PREDICATE>");
    place.fails(&["index", "logs", "--columns", "id,"], 2, "empty");
    place.fails(&["index", "logs", "--columns", "id", "--threads", "0"], 2, "--threads");
    for rate in ["0", "1", "-0.1", "nan", "1e-9", "0,01"] {
        place.fails(&["index", "logs", "--columns", "id", "--false-rate", rate], 2, "--false-rate");
    }
    place.fails(&["index", "logs", "--columns", "id,nmae"], 1, "the nearest is \"name\"");
    place.fails(&["index", "lgos", "--columns", "id"], 1, "lgos: No such file");
    place.fails(&["prune", "logs/*.parqet", "id = 1"], 1, "logs/*.parqet: no Parquet file matches");
    place.fails(&["inspect", "logs"], 1, "there is no index");
    place.fails(&["prune", "logs", "di = 1"], 1, "there is no column \"di\"");
    place.fails(&["prune", "logs", "id = 'one'"], 1, "'one' does not fit the integer column \"id\"");
    assert_eq!(place.names_in(""), ["logs"]);
}

#[test]
fn a_slip_in_a_predicate_gets_a_message_that_names_the_cause() {
    let place = Place::with_logs();
    files::write(
        &place.path("t/a.parquet"),
        vec![("day", Arc::new(Date32Array::from(vec![1]))), ("city", Arc::new(StringArray::from(vec!["Oslo"])))],
        files::in_groups_of(9),
    );
    for _ in ["without an index", "with one"] {
        for command in ["prune", "find"] {
            place.fails(&[command, "t", "day = '01/02/2026'"], 1, "'01/02/2026' does not fit the date column \"day\"");
            place.fails(&[command, "t", "city = \"Oslo\""], 1, "text takes single quotes");
            place.fails(&[command, "t", "city IN ('Rome', \"Oslo\")"], 1, "text takes single quotes");
            place.fails(&[command, "t", "city = ‘Oslo’"], 1, "straight quotes");
            place.fails(&[command, "t", "ctiy = 'Oslo'"], 1, "the nearest is \"city\"");
        }
        place.ok(&["index", "t"]);
    }
}

#[test]
fn a_url_a_bare_glob_and_a_where_are_named_as_the_cause() {
    let place = Place::with_logs();
    place.fails(&["find", "s3://bucket/logs", "id = 1"], 1, "cannot be named by a URL");
    place.fails(&["find", "logs/0.parquet", "logs/1.parquet", "logs/2.parquet", "id = 1"], 2, "put a glob in quotes");
    place.fails(&["find", "logs", "WHERE id = 1"], 1, "leave out the word WHERE");
}

#[test]
fn a_date_without_quotes_gets_a_message_that_says_so() {
    let place = Place::with_logs();
    files::write(&place.path("t"), vec![("day", Arc::new(Date32Array::from(vec![1])))], files::in_groups_of(9));
    for command in ["prune", "find"] {
        place.fails(&[command, "t", "day = 01/02/2026"], 1, "quotes");
        place.fails(&[command, "t", "day >= 2026-02-01"], 1, "quotes");
    }
}

#[test]
fn where_bounds_suffice_only_they_are_indexed_and_a_note_says_so() {
    let place = Place::with_logs();
    let outcome = place.run(&["index", "logs"]);
    assert!(outcome.out.starts_with("indexed bounds in 3 files") && outcome.err.contains("--columns"));
    assert_eq!(place.prune(&["logs", "id BETWEEN 50 AND 105"]), ["logs/1.parquet [0] match"]);
}

#[test]
fn options_are_taken_as_people_type_them() {
    let place = Place::with_logs();
    place.ok(&["index", "./logs/", "--columns", "ID, Name", "--columns", "id", "--false-rate", "1%"]);
    let columns = place.json(&["inspect", "logs"]);
    assert_eq!((columns.len(), &columns[1]["column"], &columns[1]["false_rate"]), (2, &json!("name"), &json!(0.01)));
}

#[test]
fn a_name_cannot_drive_the_terminal() {
    let place = Place::with_logs();
    place.write("odd/\x1b[2J.parquet", 0);
    assert!(place.ok(&["prune", "odd", "id = 1"]).contains("odd/\\u{1b}[2J.parquet"));
    assert_eq!(place.prune(&["odd", "id = 1"]), ["odd/\x1b[2J.parquet [0,1] unindexed"]);
    place.fails(&["prune", "\x1b[2J]", "id = 1"], 1, "\\u{1b}");
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let place = Place::with_logs();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = place.command(&["prune", "logs", "id = 1"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn damage_that_panics_the_decoder_gives_just_an_error() {
    let place = Place(tempfile::tempdir().unwrap());
    std::fs::write(place.path("damaged.parquet"), include_bytes!("../install/damaged.parquet")).unwrap();
    let outcome = place.run(&["find", "damaged.parquet", "TRUE"]);
    assert_eq!((outcome.code, outcome.err.lines().count()), (Some(1), 1), "{}", outcome.err);
    assert!(outcome.err.starts_with("error: damaged.parquet: the file is damaged: "), "{}", outcome.err);
}
