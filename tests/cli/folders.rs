//! Which files are a table's, and where its index lives.

use std::fs;
use std::os::unix::fs::symlink;
use std::sync::Arc;

use arrow_array::{Float64Array, Int32Array, Int64Array};

use crate::{Place, files};

#[test]
fn the_index_lives_beside_the_table_and_serves_every_part_of_it() {
    let place = Place::with_logs();
    place.write("logs/old/9.parquet", 900);
    place.ok(&["index", "logs", "--columns", "id"]);
    assert_eq!(place.names_in(""), ["logs", "logs.skipstone"]);
    symlink("logs", place.path("link")).unwrap();

    let wanted = "id IN (5, 905)";
    assert_eq!(place.prune(&["logs/old", wanted]), ["logs/old/9.parquet [0] match"]);
    assert_eq!(place.prune(&["logs/0.parquet", wanted]), ["logs/0.parquet [0] match"]);
    assert_eq!(place.prune(&["logs/*.parquet", wanted]), ["logs/0.parquet [0] match"]);
    assert_eq!(place.prune(&["l[o]gs/?.parquet", wanted]).len(), 3);
    assert_eq!(place.prune(&["link/**/[5-9].parquet", wanted]), ["link/old/9.parquet [0] match"]);
    assert_eq!(place.prune(&["logs/old/../**/*.parquet", wanted]).len(), 2);

    place.write("logs/old/9.parquet", 800);
    assert!(place.ok(&["index", "logs/old"]).contains("in 1 file in"));
    assert_eq!(place.prune(&["logs", "id IN (5, 805)"]), ["logs/0.parquet [0] match", "logs/old/9.parquet [0] match"]);
    assert_eq!(place.names_in("logs"), ["0.parquet", "1.parquet", "2.parquet", "old"]);
}

#[test]
fn a_table_and_its_index_can_be_moved_together() {
    let place = Place::with_index();
    fs::rename(place.path("logs"), place.path("moved")).unwrap();
    fs::rename(place.path("logs.skipstone"), place.path("moved.skipstone")).unwrap();
    assert_eq!(place.prune(&["moved", "id = 5"]), ["moved/0.parquet [0] match"]);
}

#[test]
fn a_lone_file_has_its_index_beside_it() {
    let place = Place::with_logs();
    place.write("a [1].parquet", 0);
    place.ok(&["index", "a [1].parquet", "--columns", "id"]);
    assert_eq!(place.names_in(""), ["a [1].parquet", "a [1].parquet.skipstone", "logs"]);
    assert_eq!(place.prune(&["a [1].parquet", "id = 15"]), ["a [1].parquet [1] match"]);
    assert!(place.ok(&["index", "a [1].parquet"]).contains("1 file unchanged"));
}

#[test]
fn the_root_is_above_partition_folders_whose_keys_keep_everything() {
    let place = Place::with_logs();
    place.write("sales/year=2026/month=1/a.parquet", 0);
    place.write("sales/year=2026/name=n5/b.parquet", 100);
    place.ok(&["index", "sales/year=2026/month=1/a.parquet", "--columns", "id,name"]);
    place.ok(&["index", "sales/year=2026/name=*"]);
    assert_eq!(place.names_in(""), ["logs", "sales", "sales.skipstone"]);
    assert_eq!(place.prune(&["sales", "year = 2026 AND id = 5"]), ["sales/year=2026/month=1/a.parquet [0] match"]);
    assert_eq!(place.prune(&["sales", "name = 'n5'"]).len(), 2);
    place.fails(&["index", "sales", "--columns", "year"], 1, "partition key");
}

#[test]
fn an_index_can_live_elsewhere_and_belongs_to_one_table() {
    let place = Place::with_logs();
    place.write("other/0.parquet", 500);
    place.ok(&["index", "logs", "--columns", "id", "--index", "cache/logs"]);
    assert_eq!(place.prune(&["logs/1.parquet", "id = 105", "--index", "cache/logs"]), ["logs/1.parquet [0] match"]);
    assert_eq!(place.prune(&["logs", "id = 105"]).len(), 3);
    assert_eq!(place.prune(&["other", "id = 505", "--index", "cache/logs"]), ["other/0.parquet [0,1] changed"]);
    place.fails(&["index", "other", "--index", "cache/logs"], 1, "this is the index of");

    fs::write(place.path("logs.skipstone"), "in the way").unwrap();
    place.fails(&["index", "logs", "--columns", "id"], 1, "--index");
}

#[test]
fn only_data_files_are_listed_whatever_they_are_called() {
    let place = Place::with_logs();
    let data = ["t/_old/a.parquet", "t/b.pq", "t/no extension", "t/é à.PARQUET"];
    for name in
        data.iter().chain(&["t/.hidden.parquet", "t/_temporary/0/a.parquet", "t/_metadata", "t/x.skipstone/a.parquet"])
    {
        place.write(name, 0);
    }
    for name in ["t/_SUCCESS", "t/.b.pq.crc", "t/README.md"] {
        fs::write(place.path(name), "").unwrap();
    }
    symlink(".", place.path("t/loop")).unwrap();
    symlink("nowhere", place.path("t/dangling")).unwrap();
    place.ok(&["index", "t", "--columns", "id"]);
    assert_eq!(place.prune(&["t", "id = 5"]), data.map(|name| format!("{name} [0] match")));

    symlink("nowhere", place.path("t/gone.parquet")).unwrap();
    place.fails(&["prune", "t", "id = 5"], 1, "t/gone.parquet");
}

#[test]
fn a_table_format_whose_files_hold_deleted_rows_is_refused_from_any_level() {
    let markers =
        [("_delta_log/0.json", "Delta Lake"), ("metadata/v1.metadata.json", "Iceberg"), (".hoodie/a", "Hudi")];
    for (marker, format) in markers {
        let place = Place::with_logs();
        place.write("lake/t/data/a.parquet", 0);
        let marker = place.path("lake/t").join(marker);
        fs::create_dir(marker.parent().unwrap()).unwrap();
        fs::write(marker, "{}").unwrap();
        for data in ["lake", "lake/t", "lake/t/data", "lake/t/data/*.parquet"] {
            place.fails(&["index", data], 1, format);
            place.fails(&["prune", data, "id = 5"], 1, format);
            place.fails(&["find", data, "id = 5"], 1, format);
        }
    }
    let place = Place::with_logs();
    place.write("logs/metadata/a.parquet", 900);
    assert_eq!(place.ids(&["logs", "id = 905"]), [905]);
}

#[test]
fn empty_tables_and_files_work() {
    let place = Place::with_logs();
    fs::create_dir(place.path("t")).unwrap();
    place.ok(&["index", "t", "--columns", "id"]);
    assert_eq!(place.prune(&["t", "id = 5"]), [""; 0]);
    files::write(
        &place.path("t/empty.parquet"),
        vec![("id", Arc::new(Int64Array::from(vec![0; 0])))],
        files::in_groups_of(9),
    );
    assert!(place.ok(&["index", "t"]).contains("in 1 file"));
    assert_eq!(place.prune(&["t", "id = 5"]), [""; 0]);
}

#[test]
fn a_column_may_be_missing_widened_or_in_another_case() {
    let place = Place::with_logs();
    let write =
        |name: &str, column, array| files::write(&place.path(name), vec![(column, array)], files::in_groups_of(1));
    write("t/a.parquet", "other", Arc::new(Int32Array::from(vec![1])));
    write("t/b.parquet", "x", Arc::new(Int32Array::from(vec![1, 2])));
    write("t/c.parquet", "x", Arc::new(Int64Array::from(vec![2, 1])));
    write("t/d.parquet", "x", Arc::new(Float64Array::from(vec![1.0, 1.5])));
    write("t/e.parquet", "X", Arc::new(Int64Array::from(vec![1])));
    place.ok(&["index", "t", "--columns", "x"]);
    assert_eq!(place.prune(&["t", "x IS NULL"]), ["t/a.parquet [0] match"]);
    let expected =
        [("b", 0), ("c", 1), ("d", 0), ("e", 0)].map(|(name, group)| format!("t/{name}.parquet [{group}] match"));
    assert_eq!(place.prune(&["t", "x = 1"]), expected);
}

#[test]
fn a_folder_that_names_a_column_keeps_the_file_by_any_path() {
    let place = Place::with_index();
    symlink("logs", place.path("id=777")).unwrap();
    assert_eq!(place.prune(&["id=777", "id = 777"]).len(), 3);

    place.write("t/id=777/deep/a.parquet", 0);
    place.ok(&["bloom", "add", "t/id=777/deep/a.parquet", "--columns", "id", "--in-place"]);
    symlink("t/id=777/deep", place.path("short")).unwrap();
    for data in ["t", "t/id=777/deep", "t/id=777/deep/a.parquet", "short"] {
        assert_eq!(place.prune(&[data, "id = 777"]).len(), 1, "{data}");
    }
}

#[test]
fn a_tables_index_comes_before_an_earlier_one_of_a_part() {
    let place = Place::with_logs();
    place.ok(&["index", "logs/0.parquet", "--columns", "name"]);
    place.ok(&["index", "logs", "--columns", "id"]);
    assert_eq!(place.prune(&["logs/0.parquet", "id = 5"]), ["logs/0.parquet [0] match"]);
}

#[test]
fn a_column_may_be_called_user() {
    let place = Place::with_logs();
    files::write(&place.path("t"), vec![("user", Arc::new(Int32Array::from(vec![1, 2])))], files::in_groups_of(1));
    place.ok(&["index", "t", "--columns", "user"]);
    assert_eq!(place.prune(&["t", "user = 2"]), ["t [1] match"]);
}
