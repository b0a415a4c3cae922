//! The cases on which engines differ, with the answers written out.

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, Int64Array};
use arrow_schema::DataType;
use skipstone::order::{Column, Comparator, Comparison, MinMax, NestedNulls};

use crate::arrays::{Maker, Type, read};
use crate::twin::Value;
use crate::{MODES, column, order};

/// Reads `[1,null]`, `(1,null)`, `{1:null}` or a number.
fn parse(text: &str) -> (Type, Value) {
    let number = || Type::Number(DataType::Float64);
    let leaf = |text: &str| text.parse().map_or(Value::Null, |float: f64| Value::Float(float.to_bits()));
    let parts = || text[1..text.len() - 1].split_terminator(',');
    match text.as_bytes()[0] {
        b'[' => (Type::list(number()), Value::List(parts().map(leaf).collect())),
        b'(' => (Type::Struct(vec![number(); 2]), Value::Struct(parts().map(leaf).collect())),
        b'{' => {
            let entries =
                parts().map(|entry| entry.split_once(':').unwrap()).map(|(key, value)| (leaf(key), leaf(value)));
            (Type::Map(Box::new(number()), Box::new(number())), Value::Map(entries.collect()))
        }
        _ => (number(), leaf(text)),
    }
}

fn array(rows: &str) -> ArrayRef {
    let (types, values): (Vec<_>, Vec<_>) = rows.split(' ').map(parse).unzip();
    Maker::new(rows.len() as u64).array(&types[0], &values)
}

fn letter(left: &str, comparison: Comparison, right: &str, nulls: NestedNulls) -> char {
    let found =
        Comparator::new(order(nulls)).compare(&column(&array(left)), comparison, &column(&array(right))).unwrap();
    found.iter().next().unwrap().map_or('U', |is_true| if is_true { 'T' } else { 'F' })
}

#[test]
fn equal_and_less_in_each_mode() {
    // Indeterminate, highest and lowest.
    let cases = [
        ("[null,1]", "[null,2]", ["FU", "FT", "FT"]),
        ("[null,1]", "[null,1]", ["UU", "TF", "TF"]),
        ("[null]", "[null,null]", ["FU", "FT", "FT"]),
        ("[1,null]", "[1]", ["FF", "FF", "FF"]),
        ("[1,null]", "[2,null]", ["FT", "FT", "FT"]),
        ("[1,null]", "[1,2]", ["UU", "FF", "FT"]),
        ("[]", "[null]", ["FT", "FT", "FT"]),
        ("[2]", "[1,9]", ["FF", "FF", "FF"]),
        ("(null,1)", "(null,2)", ["FU", "FT", "FT"]),
        ("(1,null)", "(1,2)", ["UU", "FF", "FT"]),
        ("[NaN]", "[NaN]", ["TF", "TF", "TF"]),
        ("inf", "NaN", ["FT", "FT", "FT"]),
        ("[-0.0,2]", "[0.0,1]", ["FF", "FF", "FF"]),
        ("null", "1", ["UU", "UU", "UU"]),
    ];
    for (left, right, expected) in cases {
        let found = MODES.map(|nulls| {
            String::from_iter([Comparison::Equal, Comparison::Less].map(|sign| letter(left, sign, right, nulls)))
        });
        assert_eq!(found, expected, "{left} against {right}");
    }
}

#[test]
fn maps_are_equal_by_key() {
    let cases = [
        ("{1:null,2:2}", "{1:null,2:3}", "FFF"),
        ("{1:null,2:2}", "{1:null,2:2}", "UTT"),
        ("{1:5,2:6}", "{2:6,1:5}", "TTT"),
        ("{1:5,2:6}", "{2:5,1:6}", "FFF"),
        ("{1:null}", "{2:null}", "FFF"),
    ];
    for (left, right, expected) in cases {
        assert_eq!(String::from_iter(MODES.map(|nulls| letter(left, Comparison::Equal, right, nulls))), expected);
    }
}

fn extremes(rows: &str, nulls: NestedNulls) -> [Option<Value>; 2] {
    let array = array(rows);
    let mut state = MinMax::new(array.data_type(), order(nulls)).unwrap();
    state.update(&column(&array)).unwrap();
    [state.min(), state.max()].map(|end| end.unwrap().map(|array| read(&array).remove(0)))
}

#[test]
fn a_minimum_is_definitely_no_greater_than_every_other_row() {
    let cases = [
        ("[1,2] [3,4] [3,null] [3,null]", [Some("[1,2]"), None]),
        ("[3,null] [3,null] [4,null] [4,null] [1,2]", [Some("[1,2]"), None]),
        ("[3,null] [3,null] [1,2]", [Some("[1,2]"), None]),
        ("[1] [null] [0]", [None, None]),
        ("[] [null]", [Some("[]"), Some("[null]")]),
        ("[null]", [Some("[null]"), Some("[null]")]),
        ("[null] [null]", [None, None]),
    ];
    for (rows, expected) in cases {
        assert_eq!(
            extremes(rows, NestedNulls::Indeterminate),
            expected.map(|end| end.map(|text| parse(text).1)),
            "{rows}"
        );
    }
}

#[test]
fn zeros_break_a_tie_only_between_equal_values() {
    let cases = [
        ("0.0 -0.0", ["-0.0", "0.0"]),
        ("-0.0 0.0", ["-0.0", "0.0"]),
        ("[-0.0,2] [0.0,1]", ["[0.0,1]", "[-0.0,2]"]),
        ("[0.0,1] [-0.0,1]", ["[-0.0,1]", "[0.0,1]"]),
        ("1 NaN null -inf", ["-inf", "NaN"]),
        ("null null", ["null", "null"]),
    ];
    for (rows, expected) in cases {
        assert_eq!(extremes(rows, NestedNulls::Highest), expected.map(|text| Some(parse(text).1)), "{rows}");
    }
}

#[test]
fn merging_a_state_with_itself_takes_its_rows_twice() {
    let array = array("[null]");
    let mut state = MinMax::new(array.data_type(), order(NestedNulls::Indeterminate)).unwrap();
    state.update(&column(&array)).unwrap();
    state.merge(&state.clone()).unwrap();
    assert!(state.min().unwrap().is_none());
}

#[test]
fn one_value_among_nulls_is_found_only_within_the_slice() {
    for position in 0..300 {
        let all: Int64Array = (0..300).map(|row| (row == position).then_some(7)).collect();
        for rows in [0..300, 3..5, 5..69, 8..16, 13..291, 150..150] {
            let mut state = MinMax::new(&DataType::Int64, order(NestedNulls::Highest)).unwrap();
            state.update(&Column::from_arrow(&all.slice(rows.start, rows.len())).unwrap()).unwrap();
            let expected = rows.contains(&position).then_some(7);
            assert_eq!(state.min().unwrap().unwrap().as_primitive(), &Int64Array::from(vec![expected]));
            assert_eq!(state.counts().unwrap().nulls as usize, rows.len() - expected.iter().count());
        }
    }
}
