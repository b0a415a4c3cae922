//! Partial states of min and max.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Field};
use skipstone::order::{Counts, GroupedMinMax, MinMax, NestedNulls, Order};

use super::read;

#[test]
fn a_state_of_floats_has_its_extremes_and_counts() {
    let mut state = MinMax::new(&DataType::Float64, Order { ignore_nans: true, ..Default::default() }).unwrap();
    state.merge_serialized(&read("v1/floats.minmax")).unwrap();
    let ends = [state.min(), state.max()].map(|end| end.unwrap().unwrap().as_primitive::<Float64Type>().value(0));
    assert_eq!((ends, state.counts().unwrap()), ([-1e300, 2.5], Counts { nulls: 2, nans: 1 }));
}

fn first_row(rows: &ArrayRef) -> (Vec<i64>, &str, bool) {
    let [list, text, flag] = rows.as_struct().columns() else { panic!("there are three fields") };
    let items = list.as_list::<i32>().value(0).as_primitive::<Int64Type>().values().to_vec();
    (items, text.as_string::<i32>().value(0), flag.as_boolean().value(0))
}

#[test]
fn a_state_of_nested_values_has_a_decided_an_empty_and_an_indeterminate_group() {
    let types = [DataType::new_list(DataType::Int64, true), DataType::Utf8, DataType::Boolean];
    let data_type = DataType::Struct(types.map(|data_type| Field::new("", data_type, true)).into_iter().collect());
    let order = Order { nested_nulls: NestedNulls::Indeterminate, ..Default::default() };
    let mut state = GroupedMinMax::new(&data_type, order).unwrap();
    state.grow(3).unwrap();
    state.merge_serialized(&read("v1/nested-groups.minmax"), None).unwrap();
    let (min, max) = (state.min().unwrap(), state.max().unwrap());
    assert_eq!([first_row(&min.values), first_row(&max.values)], [(vec![], "fig", true), (vec![1, 2], "pear", true)]);
    for end in [min, max] {
        assert!(end.values.is_null(1) && end.indeterminate.iter().eq([false, false, true]));
    }
}
