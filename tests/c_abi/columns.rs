//! Columns that arrive through `sks_keys` are the keys that the Rust interface sees.

use std::ffi::c_void;
use std::ptr::{from_ref, null, null_mut};
use std::sync::Arc;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi, to_ffi};
use arrow_array::types::Int32Type;
use arrow_array::{Array, ArrayRef, Int64Array, ListArray, StringViewArray};
use arrow_schema::DataType;
use skipstone::bloom::{BloomFilter, Layout};
use skipstone::ffi::*;
use skipstone::keys::{DuckDbString, Keys};
use skipstone::order::{Column, MinMax, Order};

use crate::arrays;
use crate::random::Random;

/// The serialised filter of the keys, or the status.
fn filter_through_c(keys: &sks_keys) -> Result<Vec<u8>, sks_status> {
    let (options, mut bloom) = (sks_bloom_options { block_count: 5, ..Default::default() }, null_mut());
    // SAFETY: every pointer is valid, and the buffer has the size that the library asks for.
    unsafe {
        assert_eq!(sks_bloom_new(&options, &mut bloom, null_mut()), SKS_OK);
        let status = sks_bloom_insert(bloom, keys, null_mut());
        let mut bytes = vec![0_u8; sks_bloom_serialized_size(bloom)];
        sks_bloom_serialize(bloom, bytes.as_mut_ptr().cast(), bytes.len(), null_mut());
        sks_bloom_free(bloom);
        if status == SKS_OK { Ok(bytes) } else { Err(status) }
    }
}

fn filter_through_rust(keys: &Keys) -> Result<Vec<u8>, sks_status> {
    let mut filter = BloomFilter::with_block_count(Layout::CacheLine, 5).unwrap();
    filter.insert(keys).unwrap();
    Ok(filter.serialize().unwrap())
}

/// Exports all but the first `skipped` rows, which leaves the C array an offset.
fn through_arrow(array: &ArrayRef, skipped: usize, edit: impl FnOnce(&mut sks_keys)) -> Result<Vec<u8>, sks_status> {
    let (array, schema) = to_ffi(&array.to_data().slice(skipped, array.len() - skipped)).unwrap();
    let (arrow_array, arrow_schema) = (from_ref(&array).cast(), from_ref(&schema).cast());
    let mut keys =
        sks_keys { r#type: SKS_KEY_ARROW, count: array.len(), arrow_array, arrow_schema, ..Default::default() };
    edit(&mut keys);
    let filter = filter_through_c(&keys);
    assert!(!array.is_released());
    filter
}

#[test]
fn arrow_arrays_of_every_type_arrive_whole() {
    for (seed, (len, skipped, null_percent)) in
        [(0, 0, 0), (40, 0, 0), (90, 11, 30), (700, 67, 10)].into_iter().enumerate()
    {
        for arrays::Column { array, .. } in arrays::every_type(len, null_percent, &mut Random::new(seed as u64)) {
            let expected = filter_through_rust(&Keys::from_arrow(&array.slice(skipped, len - skipped)).unwrap());
            assert!(through_arrow(&array, skipped, |_| {}) == expected, "{}", array.data_type());
        }
    }
}

#[test]
fn min_and_max_of_every_type_are_exported_whole() {
    for null_percent in [0, 30, 100] {
        for arrays::Column { array, .. } in arrays::every_type(70, null_percent, &mut Random::new(2)) {
            let mut expected = MinMax::new(array.data_type(), Order::default()).unwrap();
            expected.update(&Column::from_arrow(&array).unwrap()).unwrap();
            let ((exported, schema), mut state) = (to_ffi(&array.to_data()).unwrap(), null_mut());
            let [mut min, mut max] = [(); 2].map(|()| FFI_ArrowArray::empty());
            // SAFETY: every pointer is valid, and the results, which outlive the state, have the schema's type.
            let ends = unsafe {
                assert_eq!(sks_minmax_new(from_ref(&schema).cast(), null(), &mut state, null_mut()), SKS_OK);
                assert_eq!(sks_minmax_update(state, from_ref(&exported).cast(), null_mut()), SKS_OK);
                assert_eq!(sks_minmax_min(state, (&raw mut min).cast(), null_mut()), SKS_OK);
                assert_eq!(sks_minmax_max(state, (&raw mut max).cast(), null_mut()), SKS_OK);
                sks_minmax_free(state);
                [min, max].map(|end| from_ffi(end, &schema).unwrap())
            };
            ends.iter().for_each(|end| end.validate_full().unwrap());
            assert_eq!(ends, [expected.min(), expected.max()].map(|end| end.unwrap().unwrap().to_data()));
        }
    }
}

#[test]
fn plain_buffers_with_an_offset_and_validity_arrive_whole() {
    let mut seen = 0;
    for arrays::Column { array, .. } in arrays::every_type(100, 20, &mut Random::new(1)) {
        let (r#type, width) = match array.data_type() {
            DataType::Int8 => (SKS_KEY_INT8, 0),
            DataType::Int16 => (SKS_KEY_INT16, 0),
            DataType::Int32 => (SKS_KEY_INT32, 0),
            DataType::Int64 => (SKS_KEY_INT64, 0),
            DataType::UInt8 => (SKS_KEY_UINT8, 0),
            DataType::UInt16 => (SKS_KEY_UINT16, 0),
            DataType::UInt32 => (SKS_KEY_UINT32, 0),
            DataType::UInt64 => (SKS_KEY_UINT64, 0),
            DataType::Decimal128(..) => (SKS_KEY_INT128, 0),
            DataType::Float16 => (SKS_KEY_FLOAT16, 0),
            DataType::Float32 => (SKS_KEY_FLOAT, 0),
            DataType::Float64 => (SKS_KEY_DOUBLE, 0),
            DataType::FixedSizeBinary(width) => (SKS_KEY_FIXED_BYTES, *width as usize),
            DataType::Utf8 => (SKS_KEY_BYTES, 0),
            DataType::LargeUtf8 => (SKS_KEY_LARGE_BYTES, 0),
            DataType::Utf8View => (SKS_KEY_STRING_VIEW, 0),
            _ => continue,
        };
        let (data, validity) = (array.to_data(), array.nulls().unwrap().inner().sliced());
        let starts: Vec<*const c_void> = data.buffers().iter().map(|buffer| buffer.as_ptr().cast()).collect();
        let sizes: Vec<i64> = data.buffers().iter().map(|buffer| buffer.len() as i64).collect();
        let mut keys = sks_keys { r#type, width, count: 87, offset: 13, values: starts[0], ..Default::default() };
        keys.validity = validity.as_ptr();
        match r#type {
            SKS_KEY_INT128 => (keys.unit, keys.scale) = (SKS_UNIT_DECIMAL, 10),
            SKS_KEY_BYTES | SKS_KEY_LARGE_BYTES => (keys.offsets, keys.values) = (starts[0], starts[1]),
            _ => {
                (keys.buffers, keys.buffer_sizes, keys.buffer_count) =
                    (starts[1..].as_ptr(), sizes[1..].as_ptr(), sizes.len() - 1)
            }
        }
        let expected = filter_through_rust(&Keys::from_arrow(&array.slice(13, 87)).unwrap());
        assert!(filter_through_c(&keys) == expected, "{}", array.data_type());
        seen += 1;
    }
    assert_eq!(seen, 16);
}

#[test]
fn the_slot_of_a_null_string_is_never_followed() {
    let long = b"more than twelve bytes";
    let wild = u128::MAX / 3;
    // SAFETY: a DuckDB string is sixteen bytes.
    let duckdb = |text| unsafe { std::mem::transmute::<DuckDbString, u128>(DuckDbString::new(text).unwrap()) };
    let views = StringViewArray::from(vec![str::from_utf8(long).unwrap(), "short"]);
    let (buffers, sizes) = ([long.as_ptr().cast()], [long.len() as i64]);
    let columns = [
        (SKS_KEY_DUCKDB_STRING, [duckdb(long), wild, duckdb(b"short")]),
        (SKS_KEY_STRING_VIEW, [views.views()[0], wild, views.views()[1]]),
    ];
    for (r#type, slots) in columns {
        let mut keys =
            sks_keys { r#type, count: 3, values: slots.as_ptr().cast(), validity: &0b101, ..Default::default() };
        (keys.buffers, keys.buffer_sizes, keys.buffer_count) = (buffers.as_ptr(), sizes.as_ptr(), 1);
        assert_eq!(filter_through_c(&keys), filter_through_rust(&Keys::slices(&[long, b"short"])));
        let mut hashes = [0; 3];
        // SAFETY: the keys are valid, and there is room for their hashes.
        assert_eq!(unsafe { sks_hash_keys(&keys, 0, hashes.as_mut_ptr(), null_mut()) }, SKS_OK);
        if r#type == SKS_KEY_STRING_VIEW {
            keys.validity = std::ptr::null();
            assert_eq!(filter_through_c(&keys), Err(SKS_ERR_INVALID));
        }
    }
}

#[test]
fn an_arrow_array_that_is_not_as_described_is_refused() {
    let numbers: ArrayRef = Arc::new(Int64Array::from(vec![1, 2]));
    assert_eq!(through_arrow(&numbers, 0, |keys| keys.count = 1), Err(SKS_ERR_INVALID));
    assert_eq!(through_arrow(&numbers, 0, |keys| keys.offset = 1), Err(SKS_ERR_INVALID));

    let text_schema = FFI_ArrowSchema::try_from(DataType::Utf8).unwrap();
    assert_eq!(
        through_arrow(&numbers, 0, |keys| keys.arrow_schema = from_ref(&text_schema).cast()),
        Err(SKS_ERR_INVALID)
    );

    let lists: ArrayRef = Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1)])]));
    assert_eq!(through_arrow(&lists, 0, |_| {}), Err(SKS_ERR_UNSUPPORTED));
}
