//! A host's own zones, from Arrow batches of every type.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, DictionaryArray, Int32Array, RecordBatch, RunArray, StringArray};
use skipstone::keys::Keys;
use skipstone::predicate::{Predicate, Test};
use skipstone::segment::{Segment, SegmentWriter, SummaryOptions};

use crate::arrays::every_type;
use crate::random::Random;
use crate::zones;

const ZONE_ROWS: usize = 30;

/// Each zone arrives as two batches.
fn summarised(array: &ArrayRef, options: &SummaryOptions) -> Segment {
    let mut writer = SegmentWriter::with_options(array.len() / ZONE_ROWS, options.clone(), 1).unwrap();
    for first in (0..array.len()).step_by(ZONE_ROWS / 2) {
        let batch = RecordBatch::try_from_iter_with_nullable([("x", array.slice(first, ZONE_ROWS / 2), true)]);
        writer.add_batch(first / ZONE_ROWS, &batch.unwrap()).unwrap();
    }
    Segment::from_bytes(writer.to_bytes().unwrap()).unwrap()
}

#[test]
fn every_row_keeps_its_zone_and_nulls_are_counted() {
    let all_options = [
        SummaryOptions::default(),
        SummaryOptions { max_values: 0, ..Default::default() },
        SummaryOptions { key_columns: vec!["X".into()], ..Default::default() },
    ];
    for (seed, options) in (0..).zip(&all_options) {
        for column in every_type(4 * ZONE_ROWS, 2, &mut Random::new(seed)) {
            let (segment, data_type) = (summarised(&column.array, options), column.array.data_type());
            for row in (0..column.values.len()).filter(|&row| column.values[row].is_some()) {
                let value = column.array.slice(row, 1);
                let kept = segment.prune_keys("x", &Keys::from_arrow(&value).unwrap()).unwrap();
                assert!(kept.contains(row / ZONE_ROWS), "{data_type}: {:?}", column.values[row]);
            }
            let with_nulls =
                (0..4).filter(|zone| column.values[zone * ZONE_ROWS..][..ZONE_ROWS].iter().any(Option::is_none));
            let kept = zones(segment.prune(&Predicate::test("x", Test::IsNull)).unwrap());
            assert_eq!(kept, Vec::from_iter(with_nulls), "{data_type}");
        }
    }
}

#[test]
fn runs_and_nested_encodings_give_the_segment_of_their_plain_values() {
    type Encode = fn(ArrayRef, Vec<Option<usize>>) -> (ArrayRef, Vec<Option<usize>>);
    // Each takes an array, and for each of its rows, which word it is.
    let runs: Encode = |values, words| {
        let ends = Int32Array::from_iter_values((1..=values.len() as i32).map(|run| 2 * run));
        (Arc::new(RunArray::try_new(&ends, &values).unwrap()), words.iter().flat_map(|&word| [word; 2]).collect())
    };
    let dictionary: Encode = |values, words| {
        let picks: Vec<_> =
            (0..2 * words.len()).map(|row| (row % 50 != 7).then_some(words.len() - 1 - row / 2)).collect();
        let indices = Int32Array::from_iter(picks.iter().map(|pick| pick.map(|row| row as i32)));
        (Arc::new(DictionaryArray::new(indices, values)), picks.iter().map(|pick| words[(*pick)?]).collect())
    };
    let plain = |words: &[Option<usize>]| -> ArrayRef {
        Arc::new(StringArray::from_iter(words.iter().map(|word| word.map(|word| format!("word {word}")))))
    };
    let options = SummaryOptions { key_columns: vec!["x".into()], ..Default::default() };
    for layers in [&[runs][..], &[runs, runs], &[runs, dictionary], &[dictionary, runs], &[dictionary, dictionary]] {
        let words: Vec<_> = (0..2 * ZONE_ROWS).map(|word| (word != 40).then_some(word)).collect();
        let (array, words) = layers.iter().fold((plain(&words), words), |(array, words), encode| encode(array, words));
        assert_eq!(
            summarised(&array, &options).id(),
            summarised(&plain(&words), &options).id(),
            "{}",
            array.data_type()
        );
    }
}
