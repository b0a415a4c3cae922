//! The partial states of the adaptive builder, and of min and max.

use arrow_array::{ArrayRef, Float64Array, Int32Array, StringArray};
use arrow_schema::DataType;
use skipstone::bloom::AdaptiveBloom;
use skipstone::order::{Column, Counts, GroupedMinMax, MinMax, Order};

use crate::formats::{bloom, hashes, minmax, replaced};
use crate::*;

#[test]
fn any_damage_is_refused() {
    assert_any_damage_is_refused::<bloom::States>();
    assert_any_damage_is_refused::<minmax::States>();
    for sample in bloom::States::samples() {
        assert!(damaged(&sample).all(|(_, bytes)| AdaptiveBloom::serialized_may_contain(&bytes, 0).is_err()));
    }
}

#[test]
fn any_contents_are_refused_or_work() {
    assert_any_contents_are_survived::<bloom::States>(telling);
    assert_any_contents_are_survived::<minmax::States>(telling);
}

#[test]
fn impossible_adaptive_options_are_refused() {
    let (layout, class, is_capped, rate_sign) = (10, 11, 14, 23);
    for sample in bloom::States::samples() {
        for field in [layout, class, class + 1, class + 2, is_capped, rate_sign] {
            assert!(outcome::<bloom::States>(changed(&sample, field, &[sample[field] ^ 0x82])).is_err(), "{field}");
        }
    }
}

#[test]
fn a_huge_cap_takes_no_memory() {
    let [below, past] = [0, 1].map(|sample| changed(&bloom::States::samples()[sample], 24, &[0xff; 8]));
    outcome::<bloom::States>(below).unwrap();
    assert_damaged(outcome::<bloom::States>(past));
}

#[test]
fn hashes_out_of_order_or_repeated_are_all_kept() {
    let sample = bloom::States::samples().remove(0);
    let (header, body) = sample.split_at(32);
    let backwards: Vec<u8> = body.rchunks(8).flatten().copied().collect();
    let odd = resealed::<bloom::States>([header, &backwards, &backwards].concat());
    assert_eq!(AdaptiveBloom::deserialize(&odd).unwrap().serialize().unwrap(), sample);
    assert!(hashes(0..5).into_iter().all(|hash| AdaptiveBloom::serialized_may_contain(&odd, hash).unwrap()));
}

#[test]
fn a_count_of_groups_or_a_length_that_the_bytes_do_not_have_is_refused() {
    let (name_len, group_count) = (12, 16);
    for sample in minmax::States::samples() {
        assert_damaged(outcome::<minmax::States>(changed(&sample, name_len, &[0xff; 4])));
        for count in [0, 1 << 28, 1 << 60, u64::MAX] {
            assert_damaged(outcome::<minmax::States>(changed(&sample, group_count, &count.to_le_bytes())));
        }
    }
}

#[test]
fn a_count_that_further_rows_could_wrap_round_is_refused() {
    let new = || GroupedMinMax::new(&DataType::Float64, Order::default()).unwrap();
    let rows = Float64Array::from(vec![None, Some(f64::NAN)]);
    let rows = Column::from_arrow(&rows).unwrap();
    let mut state = new();
    state.update(&rows, &[0, 0]).unwrap();
    let stored = |counts: [u64; 2]| counts.map(u64::to_le_bytes).concat();
    let load = |counts| {
        let (bytes, mut loaded) = (replaced(&state.serialize().unwrap(), &stored([1, 1]), &stored(counts)), new());
        loaded.merge_serialized(&resealed::<minmax::States>(bytes), None).map(|()| loaded)
    };
    for counts in [[u64::MAX, 1], [1, u64::MAX], [1 << 63, 1]] {
        assert!(load(counts).unwrap_err().to_string().contains("exceeds 63 bits"), "{counts:?}");
    }
    let mut fullest = load([i64::MAX as u64; 2]).unwrap();
    fullest.update(&rows, &[0, 0]).unwrap();
    assert_eq!(fullest.counts().unwrap(), [Counts { nulls: 1 << 63, nans: 1 << 63 }]);
}

#[test]
fn a_minimum_above_its_maximum_or_without_one_is_refused() {
    let merge = |array: ArrayRef, old: &[u8], new: &[u8]| {
        let empty = MinMax::new(array.data_type(), Order::default()).unwrap();
        let mut state = empty.clone();
        state.update(&Column::from_arrow(&array).unwrap()).unwrap();
        empty.clone().merge_serialized(&resealed::<minmax::States>(replaced(&state.serialize().unwrap(), old, new)))
    };
    let numbers = || std::sync::Arc::new(Int32Array::from(vec![50, 60]));
    // A validity bit, and then the value.
    merge(numbers(), &[1, 50], &[1, 60]).unwrap();
    assert_damaged(merge(numbers(), &[1, 50], &[1, 70]));
    assert_damaged(merge(numbers(), &[1, 60], &[0, 0]));
    assert_damaged(merge(std::sync::Arc::new(StringArray::from(vec!["apple", "pear"])), b"apple", b"prune"));
}
