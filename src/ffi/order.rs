//! What the comparator and the two aggregates of min and max have in common.

use std::ffi::c_void;

use arrow_schema::DataType;

use super::arguments::*;
use super::keys::Shape;
use super::{SKS_KEY_ARROW, sks_keys};
use crate::Result;
use crate::error::{ensure, fail};
use crate::keys::Encoding;
use crate::order::{Column, GroupedMinMax, NestedNulls, Order};

/// A null inside a list, struct or map is the highest value, as in DuckDB and PostgreSQL.
pub const SKS_NULLS_HIGHEST: u32 = 0;
/// It is the lowest value, as in Spark.
pub const SKS_NULLS_LOWEST: u32 = 1;
/// It is unknown, as in Presto and Velox. Ordering stops at the first null that it reaches, while equality looks on
/// for a definite difference.
pub const SKS_NULLS_INDETERMINATE: u32 = 2;

/// The most lists, structs, maps, dictionaries and run-end arrays that may lie around a value.
pub const SKS_MAX_DEPTH: usize = 128;
const _: () = assert!(SKS_MAX_DEPTH == crate::order::MAX_DEPTH);

/// How values are ordered. Lists compare item by item, the shorter prefix first, structs field by field, and strings
/// as bytes. NaN equals itself and is greatest, and the two zeros are equal. Maps have equality only, by key.
#[derive(Default)]
#[repr(C)]
pub struct sks_order {
    /// `sizeof(sks_order)`.
    pub struct_size: usize,
    /// One of SKS_NULLS_*.
    pub nested_nulls: u32,
    /// For three-way results: 1 if null rows sort first, in either direction, and 0 if last.
    pub nulls_first: u32,
    /// For three-way results: 1 if values sort from the greatest down.
    pub descending: u32,
    /// For min and max: 1 if NaN rows are only counted, as stored bounds need, instead of being the greatest.
    pub ignore_nans: u32,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_order {
    const FIRST_SIZE: usize = size_of::<usize>() + 16;
}

/// # Safety
///
/// `order` is NULL or valid.
pub(super) unsafe fn read_order(order: *const sks_order) -> Result<Order> {
    // SAFETY: the caller's promise.
    let order = unsafe { read_options(order) }?;
    let flag = |value: u32, name: &str| {
        ensure!(value <= 1, Invalid, "order.{name} is {value}, and has to be 0 or 1");
        Ok(value == 1)
    };
    Ok(Order {
        nested_nulls: match order.nested_nulls {
            SKS_NULLS_HIGHEST => NestedNulls::Highest,
            SKS_NULLS_LOWEST => NestedNulls::Lowest,
            SKS_NULLS_INDETERMINATE => NestedNulls::Indeterminate,
            unknown => fail!(Invalid, "unknown order.nested_nulls {unknown}"),
        },
        nulls_first: flag(order.nulls_first, "nulls_first")?,
        descending: flag(order.descending, "descending")?,
        ignore_nans: flag(order.ignore_nans, "ignore_nans")?,
    })
}

/// # Safety
///
/// `keys` is NULL, or describes memory that stays valid and unchanged for `'a`.
pub(super) unsafe fn read_column<'a>(keys: *const sks_keys, name: &str) -> Result<Column<'a>> {
    // SAFETY: the caller's promise.
    unsafe {
        let given = borrow(keys, name)?;
        if given.r#type != SKS_KEY_ARROW {
            return sks_keys::with(keys, |keys| Column::try_from(*keys));
        }
        given.check_size()?;
        let (schema, array) = given.arrow_parts()?;
        array.column(&schema.data_type()?)
    }
}

/// A state with no groups, for columns of the type that `like` has.
///
/// # Safety
///
/// Both pointers are NULL or valid.
pub(super) unsafe fn groups_like(like: *const sks_keys, order: *const sks_order) -> Result<GroupedMinMax> {
    // SAFETY: the caller's promise.
    unsafe {
        let (keys, order) = (borrow(like, "like")?, read_order(order)?);
        if keys.r#type == SKS_KEY_ARROW {
            return GroupedMinMax::new(&borrow(keys.arrow_schema, "like.arrow_schema")?.data_type()?, order);
        }
        let value_type = read_column(like, "like")?.value_type;
        GroupedMinMax::with_result_type(value_type, result_type(keys)?, order)
    }
}

/// An Arrow type that lies in memory as these plain keys do.
fn result_type(keys: &sks_keys) -> Result<DataType> {
    use DataType::*;

    Ok(match Shape::of(keys.r#type, keys.width)? {
        Shape::Packed(Encoding::Bytes, width) => {
            FixedSizeBinary(width.try_into().or_else(|_| fail!(Invalid, "keys of {width} bytes are too wide"))?)
        }
        Shape::Packed(Encoding::Float { .. }, width) => [Float16, Float32, Float64][width.ilog2() as usize - 1].clone(),
        Shape::Packed(Encoding::Integer { signed: false, width: width @ ..=8 }, _) => {
            [UInt8, UInt16, UInt32, UInt64][width.ilog2() as usize].clone()
        }
        Shape::Packed(_, width) => [Int8, Int16, Int32, Int64, Decimal128(38, 0)][width.ilog2() as usize].clone(),
        Shape::Offsets64 => LargeBinary,
        _ => Binary,
    })
}

/// Tells a serialised state's length, and unless `buffer` is NULL, copies it there.
///
/// # Safety
///
/// `size` is NULL or writable, and `buffer` NULL or `capacity` bytes long.
pub(super) unsafe fn hand_over(state: &[u8], buffer: *mut c_void, capacity: usize, size: *mut usize) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe {
        *borrow_mut(size, "size")? = state.len();
        if buffer.is_null() { Ok(()) } else { copy_out("state", state, buffer, capacity) }
    }
}

/// # Safety
///
/// Each pointer is NULL or has room for every group.
pub(super) unsafe fn write_counts(state: &GroupedMinMax, null_counts: *mut u64, nan_counts: *mut u64) -> Result<()> {
    let counts = state.counts()?;
    for (out, is_nans) in [(null_counts, false), (nan_counts, true)].into_iter().filter(|(out, _)| !out.is_null()) {
        // SAFETY: the caller's promise.
        let out = unsafe { slice_mut(out, counts.len(), "a count") }?;
        out.iter_mut().zip(counts).for_each(|(out, counts)| *out = if is_nans { counts.nans } else { counts.nulls });
    }
    Ok(())
}
