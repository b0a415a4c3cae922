//! The rows that the samples describe.

use std::sync::Arc;

use arrow_array::builder::{Int32Builder, MapBuilder, StringBuilder};
use arrow_array::types::Int32Type;
use arrow_array::*;

/// Every kind of column. `id` is the row's number, and the others repeat and have nulls.
pub fn columns(count: i32) -> Vec<(&'static str, ArrayRef)> {
    let numbers = || (0..count).map(|row| (row % 5 != 3).then_some(row * 7 % 11 - 3));
    let times = |unit: i64| numbers().map(move |number| Some(i64::from(number?) * unit));
    let names = StringArray::from_iter(numbers().map(|number| Some(format!("né{}", number?))));
    let floats =
        numbers().map(|number| number.map(|number| if number == 4 { f64::NAN } else { f64::from(number) / 4.0 }));
    let prices = Decimal128Array::from_iter(times(125).map(|cents| cents.map(i128::from)));
    let uuids = numbers().map(|number| Some([number? as u8; 16]));
    let tags = ListArray::from_iter_primitive::<Int32Type, _, _>(
        numbers().map(|number| Some((0..number? % 3).map(move |item| number.filter(|_| item == 0)))),
    );
    let flags: ArrayRef = Arc::new(BooleanArray::from_iter(numbers().map(|number| Some(number? > 0))));
    let place = StructArray::try_from(vec![("flag", flags.clone()), ("tags", Arc::new(tags.clone()) as _)]).unwrap();
    let mut map = MapBuilder::new(None, StringBuilder::new(), Int32Builder::new());
    for number in numbers() {
        map.keys().append_value("key");
        map.values().append_option(number);
        map.append(true).unwrap();
    }
    vec![
        ("id", Arc::new(Int64Array::from_iter_values(0..count.into()))),
        ("name", Arc::new(names)),
        ("ratio", Arc::new(Float64Array::from_iter(floats.clone()))),
        ("tags", Arc::new(tags)),
        ("flag", flags),
        ("price", Arc::new(prices.with_precision_and_scale(20, 2).unwrap())),
        ("uuid", Arc::new(FixedSizeBinaryArray::try_from_sparse_iter_with_size(uuids, 16).unwrap())),
        ("moment", Arc::new(TimestampMicrosecondArray::from_iter(times(3_600_000_000)).with_timezone("+00:00"))),
        ("day", Arc::new(Date32Array::from_iter(numbers()))),
        ("clock", Arc::new(Time64NanosecondArray::from_iter(times(1_000_000_000).map(|time| time.map(i64::abs))))),
        ("small", Arc::new(UInt8Array::from_iter(numbers().map(|number| Some(number? as u8))))),
        ("single", Arc::new(Float32Array::from_iter(floats.map(|float| Some(float? as f32))))),
        ("place", Arc::new(place)),
        ("map", Arc::new(map.finish())),
    ]
}

/// The columns of these names.
pub fn some_columns(count: i32, names: &[&str]) -> Vec<(&'static str, ArrayRef)> {
    columns(count).into_iter().filter(|(name, _)| names.contains(name)).collect()
}
