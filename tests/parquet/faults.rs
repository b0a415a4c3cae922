//! Inputs on which other engines have lost rows, with no index, with one, and with embedded filters.

use std::path::Path;
use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::*;
use half::f16;
use skipstone::Error;
use skipstone::predicate::Predicate;
use skipstone::table::{IndexOptions, Table};

use crate::files::{in_groups_of, parquet_testing, write};
use crate::{EXACT, add, count, indexed, kept};

/// The files of `data` with no index, with bounds alone, with a key index, and with embedded filters.
fn every_way(data: &Path, column: &str, scratch: &Path) -> [Table; 4] {
    let [plain, bounds] = ["none", "bounds"].map(|index| Table::locate(data, Some(&scratch.join(index))).unwrap());
    bounds.index(&IndexOptions { max_values: Some(0), ..Default::default() }, |_| {}).unwrap();
    std::fs::create_dir(scratch.join("filtered")).unwrap();
    for file in plain.files().unwrap() {
        add(&file, &scratch.join("filtered").join(file.file_name().unwrap()), &[column], EXACT).unwrap();
    }
    [
        plain,
        bounds,
        indexed(data, &[column], &scratch.join("keys")),
        Table::locate(scratch.join("filtered"), None).unwrap(),
    ]
}

/// Each array is a file's column `x`, in one row group and then in a row group a value.
fn check(files: &[&dyn Array], cases: &[(&str, usize)]) {
    for group_rows in [100, 1] {
        let folder = tempfile::tempdir().unwrap();
        let data = folder.path().join("data");
        for (number, x) in files.iter().enumerate() {
            write(&data.join(format!("{number}.parquet")), vec![("x", x.slice(0, x.len()))], in_groups_of(group_rows));
        }
        for (way, table) in every_way(&data, "x", folder.path()).iter().enumerate() {
            for (text, rows) in cases {
                let predicate = Predicate::parse(text).unwrap();
                assert_eq!(count(table, &predicate).unwrap(), *rows, "{text}, way {way}");
                assert!(*rows == 0 || !kept(table, &predicate).is_empty(), "{text}, way {way}");
            }
        }
    }
}

#[test]
fn zeros_and_nans_lose_no_row() {
    check(&[&Float16Array::from(vec![f16::from_f32(1.5), f16::from_f32(2.5)])], &[("x = 1.5", 1), ("x > 1.5", 1)]);
    check(&[&Float64Array::from(vec![-0.0, 1.0])], &[("x = 0.0", 1), ("x >= 0", 2), ("x < 0", 0)]);
    check(&[&Float64Array::from(vec![3.0, f64::NAN, 3.0])], &[("x <> 3", 1), ("x NOT IN (3)", 1), ("NOT x <= 3", 1)]);
    check(&[&Float64Array::from(vec![1.0, f64::NAN])], &[("x = 1", 1), ("x > 2", 1), ("x = 'nan'", 1), ("x < 2", 1)]);
}

#[test]
fn a_zone_of_nans_is_kept_for_engines_that_follow_ieee() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("nan.parquet");
    write(&path, vec![("x", Arc::new(Float64Array::from(vec![f64::NAN, 5.0])))], in_groups_of(1));
    let table = indexed(&path, &["x"], &folder.path().join("index"));
    let cases: [(_, &[_]); 4] = [("NOT (x > 2)", &[0]), ("x <= 2", &[]), ("x <> 'nan'", &[0, 1]), ("x > 9", &[0])];
    for (text, expected) in cases {
        assert_eq!(kept(&table, &Predicate::parse(text).unwrap()), expected, "{text}");
    }
}

#[test]
fn integers_and_decimals_of_any_width_lose_no_row() {
    check(
        &[&Int8Array::from(vec![-5])],
        &[("x = -5", 1), ("x < 1000", 1), ("x > -5.5", 1), ("x <> 1.5", 1), ("x = 251", 0)],
    );
    check(&[&Int32Array::from(vec![1]), &Int64Array::from(vec![1, 1 << 40])], &[("x = 1", 2), ("x < 5000000000", 2)]);
    check(&[&UInt64Array::from(vec![u64::MAX, 1])], &[("x > 9223372036854775807", 1), ("x > -1", 2)]);
    check(&[&Int32Array::from(vec![1, 2])], &[("x = 2", 1), ("x = 1.5", 0), ("x BETWEEN 1.1 AND 2.9", 1)]);
    let decimal = |value, precision| Decimal128Array::from(vec![value]).with_precision_and_scale(precision, 2).unwrap();
    check(
        &[&decimal(500, 19), &decimal(100, 5), &decimal(-100, 19)],
        &[("x = 5", 1), ("x = 1.00", 1), ("x < 1.001", 2)],
    );
}

#[test]
fn nulls_follow_three_valued_logic() {
    let cases = [
        ("x = 0", 0),
        ("x IS NOT NULL", 1),
        ("x NOT IN (2, NULL)", 0),
        ("x IS DISTINCT FROM 1", 1),
        ("x IS NOT DISTINCT FROM NULL", 1),
        ("NOT (x = 5 OR x = 7)", 1),
        ("x IS DISTINCT FROM 2 AND x IS NULL", 1),
    ];
    check(&[&Int32Array::from(vec![None, Some(1)])], &cases);
}

#[test]
fn bytes_sort_unsigned_and_long_strings_are_cut_soundly() {
    check(&[&BinaryArray::from_vec(vec![b"\xff\x00", b"a"])], &[("x = X'FF00'", 1), ("x > X'80'", 1)]);
    check(&[&StringArray::from(vec!["aé", "az", "b"])], &[("x = 'az'", 1), ("x > 'az'", 2), ("x LIKE 'a%'", 2)]);
    let uuids = ["00000000-0000-0001-ffff-ffffffffffff", "ffffffff-ffff-ffff-0000-000000000001"];
    let bytes = uuids.map(|uuid| u128::from_str_radix(&uuid.replace('-', ""), 16).unwrap().to_be_bytes());
    let equal = uuids.map(|uuid| format!("x = '{uuid}'"));
    check(&[&FixedSizeBinaryArray::try_from_iter(bytes.iter()).unwrap()], &[(&equal[0], 1), (&equal[1], 1)]);

    let (long, ones) = ("é".repeat(300), "FF".repeat(300));
    let [above, equal, like] = [format!("x > '{long}'"), format!("x = '{long}z'"), format!("x LIKE '{long}z%'")];
    check(&[&StringArray::from(vec![long.clone(), long + "z"])], &[(&above, 1), (&equal, 1), (&like, 1)]);
    check(&[&BinaryArray::from_vec(vec![&[0xff; 301]])], &[(&format!("x > X'{ones}'"), 1)]);
}

#[test]
fn a_dictionary_column_is_skipped_and_arithmetic_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file.parquet");
    let words: DictionaryArray<Int32Type> = ["a", "z"].into_iter().collect();
    write(&path, vec![("x", Arc::new(words)), ("n", Arc::new(Int32Array::from(vec![42, 1])))], in_groups_of(2));
    let [.., keys, filtered] = every_way(&path, "x", folder.path());
    for table in [keys, filtered] {
        assert_eq!(kept(&table, &Predicate::equals("x", "m")), [0; 0]);
        let negated = Predicate::parse("-n IN (-42)").unwrap();
        assert_eq!(kept(&table, &negated), [0]);
        assert!(matches!(count(&table, &negated), Err(Error::Unsupported(_))));
    }
}

#[test]
fn a_footer_with_wrong_bounds_is_not_believed() {
    let Some(path) = parquet_testing().map(|folder| folder.join("fixed_length_decimal.parquet")) else { return };
    let scratch = tempfile::tempdir().unwrap();
    for table in every_way(&path, "value", scratch.path()) {
        assert_eq!(count(&table, &Predicate::equals("value", 1)).unwrap(), 1);
    }
}
