//! A host's own zones, from Arrow batches of every type.

use arrow_array::{Array, ArrayRef, RecordBatch};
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
