//! What cannot be compared or merged gets an error that names the cause.

use std::sync::Arc;

use arrow_array::*;
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field, IntervalUnit, UnionFields, UnionMode};
use skipstone::keys::Keys;
use skipstone::order::*;
use skipstone::{Error, Result};

use crate::arrays::{Maker, Type};
use crate::{column, order};

#[track_caller]
fn assert_fails<T>(result: Result<T>, words: &str) {
    let message = result.err().expect("the call fails").to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn other_types_are_refused_by_name() {
    let union = DataType::Union(UnionFields::empty(), UnionMode::Sparse);
    for (data_type, name) in
        [(DataType::Null, "Null"), (DataType::Interval(IntervalUnit::DayTime), "Interval"), (union, "Union")]
    {
        assert_fails(MinMax::new(&data_type, Order::default()), name);
        assert_fails(Column::from_arrow(&new_empty_array(&DataType::new_list(data_type, true))), name);
    }
    assert_fails(Column::try_from(Keys::from_hashes(&[1])), "ready hashes");
}

#[test]
fn maps_have_no_order() {
    let number = || Box::new(Type::Number(DataType::Int8));
    let maps = Maker::new(0).array(&Type::list(Type::Map(number(), number())), &[]);
    let words = "list<map<int8, int8>> have no order";
    assert_fails(Comparator::default().compare(&column(&maps), Comparison::Less, &column(&maps)), words);
    assert_fails(RowComparator::new(&column(&maps), &column(&maps), Order::default()), words);
    assert_fails(MinMax::new(maps.data_type(), Order::default()), words);
}

#[test]
fn columns_must_agree_in_type_and_length() {
    let less = |left: &dyn Array, right: &dyn Array| {
        Comparator::default().compare(&column(left), Comparison::Less, &column(right))
    };
    assert_fails(less(&Int32Array::from(vec![1]), &Int64Array::from(vec![1])), "int32 cannot be compared with int64");
    assert_fails(
        less(&TimestampSecondArray::from(vec![1]), &TimestampMillisecondArray::from(vec![1])),
        "cannot be compared",
    );
    assert_fails(less(&Int8Array::from(vec![1, 2]), &Int8Array::from(vec![1, 2, 3])), "2 and 3 rows");
}

fn nested(depth: usize, leaves: [i64; 2]) -> ArrayRef {
    (0..depth).fold(Arc::new(Int64Array::from(leaves.to_vec())), |inner, level| {
        let field = Arc::new(Field::new("part", inner.data_type().clone(), true));
        match level % 2 {
            0 => Arc::new(ListArray::new(field, OffsetBuffer::from_lengths([1, 1]), inner, None)),
            _ => Arc::new(StructArray::new([field].into(), vec![inner], None)),
        }
    })
}

#[test]
fn nesting_works_up_to_the_limit_and_is_refused_past_it() {
    let (left, right) = (nested(MAX_DEPTH, [i64::MAX, 1]), nested(MAX_DEPTH, [i64::MAX - 1, 2]));
    let less = Comparator::default().compare(&column(&left), Comparison::Less, &column(&right)).unwrap();
    assert_eq!(less, BooleanArray::from(vec![false, true]));
    let mut states = [(); 2].map(|()| MinMax::new(left.data_type(), Order::default()).unwrap());
    states[0].update(&column(&left)).unwrap();
    states[1].merge_serialized(&states[0].serialize().unwrap()).unwrap();
    assert_eq!(states[1].min().unwrap(), Some(left.slice(1, 1)));
    assert_fails(Column::from_arrow(&nested(MAX_DEPTH + 1, [0, 0])), "more than 128 levels");
}

#[test]
fn a_failed_update_poisons_the_state() {
    let mut state = MinMax::new(&DataType::Utf8, Order::default()).unwrap();
    assert_fails(state.update(&Column::try_from(Keys::strings(&[0, 9, 3], b"abc")).unwrap()), "offsets");
    assert!(matches!(state.min(), Err(Error::Poisoned)) && matches!(state.serialize(), Err(Error::Poisoned)));
    assert!(matches!(MinMax::new(&DataType::Utf8, Order::default()).unwrap().merge(&state), Err(Error::Poisoned)));

    let mut grouped = GroupedMinMax::new(&DataType::Int8, Order::default()).unwrap();
    assert_fails(grouped.update(&column(&Int8Array::from(vec![1, 2])), &[0]), "2 rows, and 1 group numbers");
    assert!(matches!(grouped.max(), Err(Error::Poisoned)));
}

#[test]
fn states_must_agree_in_type_and_options() {
    let new = |data_type, nulls| MinMax::new(&data_type, order(nulls)).unwrap();
    let state = new(DataType::Int8, NestedNulls::Highest);
    for (other, words) in [
        (new(DataType::UInt8, NestedNulls::Highest), "uint8"),
        (new(DataType::Int8, NestedNulls::Lowest), "nested nulls"),
    ] {
        assert_fails(state.clone().merge(&other), words);
        assert_fails(state.clone().merge_serialized(&other.serialize().unwrap()), words);
    }
}

#[test]
fn a_result_that_outgrows_its_type_is_an_error() {
    let data_type = DataType::Dictionary(Box::new(DataType::Int8), Box::new(DataType::Int32));
    let mut state = GroupedMinMax::new(&data_type, Order::default()).unwrap();
    let groups: Vec<u32> = (0..200).collect();
    state.update(&column(&Int32Array::from_iter_values((0..200).map(|row| row % 128))), &groups).unwrap();
    assert_eq!(state.max().unwrap().values.len(), 200);
    state.update(&column(&Int32Array::from_iter_values(0..200)), &groups).unwrap();
    assert_fails(state.max(), "128 is too large for Int8");
}
