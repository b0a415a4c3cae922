use std::sync::Arc;

use arrow_array::types::Int64Type;
use arrow_array::*;
use skipstone::advisor::Correlation;

use crate::random::Random;
use crate::{batch, column, integers, select, selected};

fn floats(values: &[f64]) -> ArrayRef {
    Arc::new(Float64Array::from(values.to_vec()))
}

/// The absolute correlation of two columns.
fn between(left: ArrayRef, right: ArrayRef) -> Option<f64> {
    column(&select(&Correlation, &[batch(vec![("a", left), ("b", right)])], 1), "a").correlation
}

fn assert_close(found: Option<f64>, expected: f64) {
    assert!(found.is_some_and(|found| (found - expected).abs() < 1e-12), "{found:?} is not {expected}");
}

#[test]
fn the_least_correlated_come_first_and_ties_keep_the_schemas_order() {
    let noise = Random::new(1).words(500).into_iter().map(|word| word as i64 >> 40);
    let columns =
        vec![("z", integers(0..500)), ("y", integers((0..500).map(|row| -3 * row))), ("noise", integers(noise))];
    let zones = [batch(columns)];
    assert_eq!(selected(&select(&Correlation, &zones, 3)), ["noise", "z", "y"]);
    assert_eq!(selected(&select(&Correlation, &zones, 1)), ["noise"]);
}

#[test]
fn a_pair_is_correlated_over_the_rows_in_which_both_are_finite() {
    // Without the last three rows, the correlation is 0.8.
    let left = Arc::new(Int64Array::from(vec![Some(1), Some(2), Some(3), Some(4), None, Some(90), Some(-7)]));
    assert_close(between(left, floats(&[1.0, 3.0, 2.0, 4.0, 50.0, f64::NAN, f64::INFINITY])), 0.8);
    // The second is constant where they meet, so there is nothing to average.
    assert_close(between(floats(&[0.1, 0.2, 0.7, f64::NAN]), floats(&[0.3, 0.3, 0.3, 9.0])), 0.0);
}

#[test]
fn the_size_of_the_numbers_does_not_matter() {
    for (scale, shift) in [(4e307, 0.0), (5e-324, 0.0), (1.0, 4e15)] {
        assert_close(between(integers(1..5), floats(&[1.0, 3.0, 2.0, 4.0].map(|value| value * scale + shift))), 0.8);
    }
}

#[test]
fn strings_count_as_their_rank_by_falling_frequency_and_then_by_their_bytes() {
    let words = ["pear", "a long name, second", "fig", "pear", "a long name, first", "fig", "pear"];
    let ranks = integers([0, 3, 1, 0, 2, 1, 0]);
    assert_close(between(Arc::new(StringArray::from(words.to_vec())), ranks.clone()), 1.0);
    assert_close(between(Arc::new(DictionaryArray::<Int64Type>::from_iter(words)), ranks), 1.0);
}

#[test]
fn dates_and_timestamps_count_as_whole_seconds_in_any_unit() {
    let zones = [
        batch(vec![
            ("at", Arc::new(TimestampMillisecondArray::from(vec![-1, 999, 5500]))),
            ("s", integers([-1, 0, 5])),
        ]),
        batch(vec![("at", Arc::new(Date32Array::from(vec![0, 1]))), ("s", integers([0, 86_400]))]),
        batch(vec![("s", integers([7, 8]))]),
    ];
    assert_close(column(&select(&Correlation, &zones, 1), "at").correlation, 1.0);
}

#[test]
fn columns_that_do_not_vary_come_last_and_lists_are_never_selected() {
    let lists = ListArray::from_iter_primitive::<Int64Type, _, _>((0..3).map(|row| Some([Some(row)])));
    let zones = [batch(vec![
        ("list", Arc::new(lists)),
        ("constant", floats(&[0.1; 3])),
        ("null", Arc::new(Int64Array::new_null(3))),
        ("flag", Arc::new(BooleanArray::from(vec![true, false, true]))),
    ])];
    let advice = select(&Correlation, &zones, 9);
    assert_eq!(selected(&advice), ["flag", "constant", "null"]);
    assert_eq!(Vec::from_iter(advice.columns.iter().map(|column| column.correlation)), [Some(0.0), None, None, None]);
}

#[test]
fn one_row_and_no_rows_give_the_first_columns() {
    for rows in [0, 1] {
        let zones = [batch(["d", "c", "b", "a"].map(|name| (name, integers(0..rows))).to_vec())];
        assert_eq!(selected(&select(&Correlation, &zones, 3)), ["d", "c", "b"]);
    }
    assert!(select(&Correlation, &[], 3).columns.is_empty());
}

#[test]
fn rows_stay_paired_when_a_large_sample_is_thinned() {
    let zone = |seed| {
        let values = integers(Random::new(seed).words(300_001).into_iter().map(|word| word as i64 >> 20));
        batch(vec![("a", values.clone()), ("b", values)])
    };
    let mut zones = vec![zone(1); 16];
    zones[3] = zones[3].project(&[0]).unwrap();
    assert_close(column(&select(&Correlation, &zones, 1), "a").correlation, 1.0);
}
