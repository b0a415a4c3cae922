//! A segment's zones, columns, names and nested types.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, ListArray, RecordBatch, StructArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::Field;
use skipstone::bloom::{BloomFilter, Layout};
use skipstone::order::{MAX_DEPTH, MAX_FIELDS};
use skipstone::predicate::Predicate;
use skipstone::segment::{MAX_NAME_BYTES, MAX_ZONES, Segment, SegmentWriter};

use super::*;

fn one() -> ArrayRef {
    Arc::new(Int64Array::from(vec![1]))
}

/// One row, with a 1 in each of the columns `c0`, `c1` and so on.
pub fn wide(columns: usize) -> RecordBatch {
    RecordBatch::try_from_iter((0..columns).map(|column| format!("c{column}")).zip(std::iter::repeat(one()))).unwrap()
}

/// One row of a column `a`, with a 1 in so many structs or lists. A struct's field is `a` too.
pub fn deep(depth: usize, is_list: bool) -> RecordBatch {
    let wrap = |inner: ArrayRef, _| -> ArrayRef {
        let field = Arc::new(Field::new("a", inner.data_type().clone(), true));
        match is_list {
            true => Arc::new(ListArray::new(field, OffsetBuffer::from_lengths([1]), inner, None)),
            false => Arc::new(StructArray::from(vec![(field, inner)])),
        }
    };
    RecordBatch::try_from_iter([("a", (0..depth).fold(one(), wrap))]).unwrap()
}

/// The batch is the last zone.
fn segment_of(batch: &RecordBatch, zone_count: usize) -> Result<Segment> {
    let mut writer = SegmentWriter::new(zone_count)?;
    writer.add_batch(zone_count - 1, batch)?;
    Segment::from_bytes(writer.to_bytes()?)
}

fn check_prunes(batch: &RecordBatch, zone_count: usize, column: &str) {
    let segment = segment_of(batch, zone_count).unwrap();
    let is_kept = |value| segment.prune(&Predicate::equals(column, value)).unwrap().contains(zone_count - 1);
    assert!(is_kept(1) && !is_kept(2));
}

#[test]
fn many_zones_and_columns_take_memory_in_proportion() {
    check_linear(1 << 20, |zones| zones, |&zones| check_prunes(&wide(1), zones, "c0"));
    check_linear(20_000, wide, |batch| check_prunes(batch, 1, "c7"));
}

#[test]
#[ignore = "takes gigabytes"]
fn the_most_zones_and_columns_work() {
    check_linear(MAX_ZONES, |zones| zones, |&zones| check_prunes(&wide(1), zones, "c0"));
    check_linear(MAX_FIELDS, wide, |batch| check_prunes(batch, 1, "c7"));
}

#[test]
fn too_many_zones_or_columns_are_refused() {
    check_refused("at most 268435456 zones", KIB, || SegmentWriter::new(MAX_ZONES + 1));
    // Fields are shared, so twenty levels of two make two million.
    let double = |inner: ArrayRef, _| -> ArrayRef {
        let field = Arc::new(Field::new("a", inner.data_type().clone(), true));
        Arc::new(StructArray::from(vec![(field, inner); 2]))
    };
    let batch = RecordBatch::try_from_iter([("a", (0..MAX_FIELDS.ilog2()).fold(one(), double))]).unwrap();
    check_refused("more than 1048576 fields", KIB, || segment_of(&batch, 1));
}

#[test]
fn zones_that_memory_cannot_hold_are_an_error() {
    let (filter, mut writer) =
        (BloomFilter::with_block_count(Layout::CacheLine, 1).unwrap(), SegmentWriter::new(MAX_ZONES).unwrap());
    writer.add_filter("a", 0, filter.view()).unwrap();
    // The first request is for the copy of the filter, and the second for the column's bitmap of zones.
    let (outcome, _) = heap::refusing(1..2, || writer.add_filter("b", 0, filter.view()));
    assert!(matches!(outcome, Err(skipstone::Error::OutOfMemory(_))));
}

#[test]
fn the_longest_name_works_and_a_longer_one_is_refused() {
    let named = |len: usize| RecordBatch::try_from_iter([("n".repeat(len), one())]).unwrap();
    check_prunes(&named(MAX_NAME_BYTES), 1, &"n".repeat(MAX_NAME_BYTES));
    let batch = named(MAX_NAME_BYTES + 1);
    check_refused("longer than 65535 bytes", MIB, || segment_of(&batch, 1));
}

#[test]
fn types_nest_up_to_the_limit_on_a_small_stack_and_are_refused_past_it() {
    let (structs, lists) = (deep(MAX_DEPTH, false), deep(MAX_DEPTH, true));
    on_stack(SMALL_STACK, || {
        check_prunes(&structs, 1, &["a"; MAX_DEPTH + 1].join("."));
        assert_eq!(segment_of(&lists, 1).unwrap().columns().unwrap()[0].column, "a");
    });
    for batch in [deep(MAX_DEPTH + 1, false), deep(MAX_DEPTH + 1, true), deep(1000, false)] {
        check_refused("nested more than 128 levels deep", 16 * KIB, || segment_of(&batch, 1));
    }
}
