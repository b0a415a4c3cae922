//! Hive's `key=value` folders as columns.

use serde_json::json;

use crate::Place;

fn with_sales() -> Place {
    let place = Place::with_logs();
    place.write("sales/month=10/day=2026-10-01/city=S%C3%A3o Paulo/a.parquet", 0);
    place.write("sales/month=9/day=2026-09-30/city=Oslo/a.parquet", 100);
    place.write("sales/month=__HIVE_DEFAULT_PARTITION__/day=2026-01-01/city=Oslo/a.parquet", 200);
    place
}

#[test]
fn folders_are_typed_columns_that_skip_with_or_without_an_index() {
    let place = with_sales();
    for _ in ["without an index", "with one"] {
        for (predicate, ids) in [
            ("month > 9", &[0][..]),
            ("month <> 10", &[100]),
            ("month IS NULL", &[200]),
            ("NOT month IN (9, 11)", &[0]),
            ("day < '2026-10-01'", &[100, 200]),
            ("CITY = 'São Paulo'", &[0]),
            ("city LIKE 'Os%' AND month IS DISTINCT FROM 9", &[200]),
        ] {
            assert_eq!(place.ids(&["sales", &format!("({predicate}) AND id IN (0, 100, 200)")]), ids, "{predicate}");
            assert_eq!(place.prune(&["sales", predicate]).len(), ids.len(), "{predicate}");
        }
        place.ok(&["index", "sales", "--columns", "id"]);
    }
}

#[test]
fn rows_have_their_folders_values_after_their_own() {
    let place = with_sales();
    let expected = "{\"id\":5,\"name\":\"n5\",\"month\":10,\"day\":\"2026-10-01\",\"city\":\"São Paulo\"}\n";
    assert_eq!(place.ok(&["find", "sales", "id = 5", "--json"]), expected);
    assert_eq!(place.json(&["find", "sales", "id = 205", "--select", "month"]), [json!({"month": null})]);
    assert_eq!(place.ok(&["find", "sales", "city = 'Oslo'", "--count"]), "40\n");
}

#[test]
fn values_that_only_text_tells_apart_stay_text() {
    let place = Place::with_logs();
    place.write("t/code=01/a.parquet", 0);
    place.write("t/code=1/a.parquet", 100);
    assert_eq!(place.ids(&["t", "code = '01' AND id IN (0, 100)"]), [0]);
}
