//! Predicates as people write them, through an index and through embedded filters alike.

use std::sync::Arc;

use arrow_array::*;
use arrow_schema::{DataType, Field};
use half::f16;
use skipstone::predicate::Predicate;
use skipstone::table::{IndexOptions, Table};

use crate::files::{in_groups_of, write};
use crate::{EXACT, add, indexed, kept};

/// A file with a row group for each value of `x`, once indexed and once with filters inside.
struct Tables {
    both: [Table; 2],
    _folder: tempfile::TempDir,
}

fn tables(x: impl Array + 'static) -> Tables {
    let folder = tempfile::tempdir().unwrap();
    let [plain, filtered, index] = ["plain", "filtered", "index"].map(|name| folder.path().join(name));
    let leaf = if x.data_type().is_nested() { "x.inner" } else { "x" };
    write(&plain, vec![("x", Arc::new(x))], in_groups_of(1));
    add(&plain, &filtered, &[leaf], EXACT).unwrap();
    Tables { both: [indexed(&plain, &[leaf], &index), Table::locate(&filtered, None).unwrap()], _folder: folder }
}

impl Tables {
    fn keep(&self, cases: &[(&str, &[usize])]) -> &Self {
        for (table, (text, expected)) in self.both.iter().flat_map(|table| cases.iter().map(move |case| (table, case)))
        {
            assert_eq!(kept(table, &Predicate::parse(text).unwrap()), *expected, "{text}");
        }
        self
    }

    fn refuse(&self, cases: &[(&str, &str)]) {
        for (table, (text, words)) in self.both.iter().flat_map(|table| cases.iter().map(move |case| (table, case))) {
            let message =
                Predicate::parse(text).and_then(|predicate| table.prune(&predicate, 1)).unwrap_err().to_string();
            assert!(message.contains(words), "{text}: {message}");
        }
    }
}

#[test]
fn integers_compare_exactly() {
    tables(Int8Array::from(vec![Some(-5), Some(0), None, Some(100)])).keep(&[
        ("x = -5", &[0]),
        ("x = 251", &[]),
        ("x = 4294967291", &[]),
        ("x = -0", &[1]),
        ("100 = X", &[3]),
        ("\"x\" = '100';", &[3]),
        ("x = ' +100 '", &[3]),
        ("x = 100.00", &[3]),
        ("x = 1e2", &[3]),
        ("x = 100.5", &[]),
        ("x = '99.5'", &[3]),
        ("x = 1e999", &[]),
        ("x = 0e999", &[1]),
        ("x = NULL", &[]),
        ("x IN (NULL, 0, (100))", &[1, 3]),
    ]);
    tables(Int64Array::from(vec![9_007_199_254_740_993, i64::MIN, -1])).keep(&[
        ("x = 9007199254740993", &[0]),
        ("x = 9007199254740992", &[]),
        ("x = -9223372036854775808", &[1]),
    ]);
    tables(UInt64Array::from(vec![u64::MAX, 1]))
        .keep(&[("x = 18446744073709551615", &[0]), ("x = 18446744073709551617", &[])]);
}

#[test]
fn decimals_compare_exactly() {
    for precision in [5, 12, 19] {
        let decimals = Decimal128Array::from(vec![500, 100, -128, 128]).with_precision_and_scale(precision, 2).unwrap();
        let cases: [(_, &[_]); 6] = [
            ("x = 5", &[0]),
            ("x = 1.000", &[1]),
            ("x = -1.28", &[2]),
            ("x = 128e-2", &[3]),
            ("x = 1.001", &[]),
            ("x = 500", &[]),
        ];
        tables(decimals).keep(&cases);
    }
}

#[test]
fn floats_round_to_the_column_and_zeros_and_nans_are_equal() {
    tables(Float16Array::from(vec![f16::from_f32(1.5), f16::NEG_ZERO])).keep(&[("x = 1.5", &[0]), ("x = 0", &[1])]);
    tables(Float32Array::from(vec![0.1, 0.0])).keep(&[("x = 0.1", &[0]), ("x = -0.0", &[1]), ("x = 0.2", &[])]);
    let doubles = tables(Float64Array::from(vec![-0.0, 1.0, -f64::NAN]));
    doubles.keep(&[("x = 0.0", &[0]), ("x = 1", &[1])]);
    let nan = Predicate::parse("x = 'nan'").unwrap();
    assert_eq!(doubles.both.each_ref().map(|table| kept(table, &nan)), [vec![2], vec![0, 1, 2]]);
}

#[test]
fn strings_are_bytes() {
    let strings = tables(StringArray::from(vec!["aé", "az", "", "it's", "a\\n", "5"]));
    strings.keep(&[
        ("x = 'az'", &[1]),
        ("x = 'aé'", &[0]),
        ("x = ''", &[2]),
        ("x = 'it''s'", &[3]),
        ("x = 'a\\n'", &[4]),
    ]);
    strings.keep(&[("x = 'AZ'", &[]), ("x = 'az '", &[]), ("x = X'617a'", &[1])]).refuse(&[
        ("x = 5", "put text in single quotes"),
        ("x = az", "text takes single quotes"),
        ("x = \"az\"", "double quotes name a column"),
        ("x IN ('a', \"az\")", "double quotes name a column"),
        ("x = ‘az’", "straight quotes"),
        ("x = '0e984725-c51c-4bf4-9960-e1c80e27aba0'::uuid", "a UUID does not fit"),
        ("xx > 'a'", "the nearest is"),
        ("x = X'6'", "hexadecimal"),
        ("xx = 'az'", "the nearest is \"x\""),
        ("x = 'az", "cannot read the predicate"),
        ("x = 'az' x", "cannot read the predicate"),
        ("", "cannot read the predicate"),
    ]);
}

#[test]
fn binary_values_are_found_however_they_are_written() {
    tables(BinaryArray::from_vec(vec![b"\xff\x00", b"a\xffb", b"text", &[0xab; 16]])).keep(&[
        ("x = X'FF00'", &[0]),
        (r"x = '\xFF\x00'", &[0]),
        (r"x = '\xff00'", &[0]),
        (r"x = 'a\xFFb'", &[1]),
        ("x = 'text'", &[2]),
        ("x = 'ABABABAB-ABAB-ABAB-ABAB-ABABABABABAB'", &[3]),
    ]);
}

#[test]
fn moments_are_iso_and_utc_unless_they_say_otherwise() {
    let noon = 1_767_268_800_000;
    let moments = tables(TimestampMillisecondArray::from(vec![noon, noon + 250, noon - 43_200_000]));
    moments.keep(&[
        ("x = '2026-01-01 12:00:00'", &[0]),
        ("x = '2026-01-01T12:00'", &[0]),
        ("x = '2026-01-01T12:00:00.25Z'", &[1]),
        ("x = '2026-01-01 12:00:00.2501'", &[1]),
        ("x = '2026-01-01 12:00:00.2499'", &[1]),
        ("x = '2026-01-01 12:00:00.251'", &[]),
        ("x = '2026-01-01 12:00:00+03:00'", &[0]),
        ("x = TIMESTAMP '2026-01-01 12:00:00+03:00'", &[0, 1, 2]),
        ("x = '2026-01-01 13:30:00+01:30'", &[0]),
        ("x = '2026-01-01 07:00:00-05'", &[0]),
        ("x = '2026-01-01 07:00:00 -0500'", &[0]),
        ("x = '2026-01-01 12:00:00 UTC'", &[0]),
        ("x = TIMESTAMP '2026-01-01 12:00:00'", &[0]),
        ("x IN (DATE '2026-01-01', '2026-01-01 12:00:00'::timestamp)", &[0, 2]),
    ]);
    moments.refuse(&[
        ("x = '01/02/2026'", "write the year first"),
        ("x = '01-02-03'", "write the year first"),
        ("x = '2026-02-30'", "does not fit"),
        ("x = '2026-01-01 12:00:00 CET'", "does not fit"),
        ("x = 1767268800000", "does not fit"),
        ("x = DATE '1/2/2026'", "is not a DATE"),
    ]);
    tables(Date32Array::from(vec![-1, 20_454])).keep(&[
        ("x = '1969-12-31'", &[0]),
        ("x = DATE '2026-1-1'", &[1]),
        ("x = '2026-01-01 14:30'", &[1]),
    ]);
    tables(Time64MicrosecondArray::from(vec![0, 52_200_000_000]))
        .keep(&[("x = '14:30'", &[1]), ("x = TIME '00:00:00'", &[0])]);
}

#[test]
fn conditions_combine_and_what_is_not_understood_keeps_everything() {
    let all: &[usize] = &[0, 1, 2];
    tables(Int32Array::from(vec![1, 2, 42])).keep(&[
        ("x = 1 OR x = 2", &[0, 1]),
        ("x = 1 AND x = 2", &[]),
        ("x = 42 OR x = 1 AND x = 2", &[2]),
        ("(x = 42 OR x = 1) AND x IN (1, 2)", &[0]),
        ("x = 1 AND x > 0", &[0]),
        ("x = 1 OR x > 0", all),
        ("-x IN (-42)", all),
        ("x = - -42", all),
        ("x = 40 + 2", all),
        ("NOT (x = 5 OR x = 7)", all),
        ("x = 1 IS NOT TRUE", all),
        ("x IN (1, x)", all),
        ("x = CAST(1.4 AS INT)", all),
    ]);
}

#[test]
fn an_index_also_skips_by_ranges_and_negations() {
    let numbers = tables(Int32Array::from(vec![1, 2, 42]));
    let cases: [(_, &[_]); 4] =
        [("x <> 1", &[1, 2]), ("x NOT IN (1, 2)", &[2]), ("x > 1.5", &[1, 2]), ("x >= '2.4'", &[1, 2])];
    for (text, expected) in cases {
        let predicate = Predicate::parse(text).unwrap();
        assert_eq!(numbers.both.each_ref().map(|table| kept(table, &predicate)), [expected, &[0, 1, 2]], "{text}");
    }
}

#[test]
fn a_structs_field_goes_by_its_path() {
    let inner: ArrayRef = Arc::new(Int32Array::from(vec![1, 2]));
    let fields = StructArray::from(vec![(Arc::new(Field::new("inner", DataType::Int32, false)), inner)]);
    tables(fields).keep(&[("x.inner = 2", &[1]), ("\"x\".\"INNER\" = 1", &[0])]);
}

#[test]
fn long_lists_are_read_and_endless_chains_refused() {
    let numbers = tables(Int32Array::from(vec![-99_999, 7, 100_000]));
    let list: Vec<String> = (0..100_000).map(|number| format!("-{number}")).collect();
    numbers.keep(&[(&format!("x IN ({})", list.join(", ")), &[0]), (&["x = 7"; 2000].join(" OR "), &[1])]).refuse(&[
        (&["x IN (7, 8)"; 50_000].join(" OR "), "use IN for a long list"),
        (&format!("{}x = 7{}", "(".repeat(500), ")".repeat(500)), "nests deeper"),
    ]);
}

#[test]
fn a_type_that_is_not_understood_proves_nothing_about_text() {
    let folder = tempfile::tempdir().unwrap();
    let [plain, filtered, index] = ["plain", "filtered", "index"].map(|name| folder.path().join(name));
    let columns: Vec<(_, ArrayRef)> =
        vec![("x", Arc::new(IntervalYearMonthArray::from(vec![1, 2]))), ("nothing", Arc::new(NullArray::new(2)))];
    write(&plain, columns, in_groups_of(1));
    add(&plain, &filtered, &["x"], EXACT).unwrap();
    let both = [indexed(&plain, &[], &index), Table::locate(&filtered, None).unwrap()];
    let refused = both[0].index(&IndexOptions { columns: Some(vec!["x".into()]), ..Default::default() }, |_| {});
    assert!(refused.unwrap_err().to_string().contains("cannot have a key index"));
    assert_eq!(kept(&both[1], &Predicate::parse("x = X'020000000000000000000000'").unwrap()), [1]);
    Tables { both, _folder: folder }.keep(&[
        ("x = '1 month'", &[0, 1]),
        ("nothing = 'a'", &[0, 1]),
        ("nothing = 1", &[0, 1]),
    ]);

    let unannotated =
        FixedSizeBinaryArray::try_from_iter([5_i128.to_le_bytes(), [0xab; 16], *b"sixteen letters!"].into_iter());
    tables(unannotated.unwrap())
        .keep(&[("x = UUID 'abababab-abab-abab-abab-abababababab'", &[1]), ("x = 'sixteen letters!'", &[2])])
        .refuse(&[("x = '5'", "does not fit"), ("x = 5", "does not fit")]);
}
