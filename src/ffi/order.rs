//! The options and the columns that the comparator, and min and max, have in common.

use super::arguments::{Extensible, borrow, read_options};
use super::{SKS_KEY_ARROW, sks_keys};
use crate::Result;
use crate::error::{ensure, fail};
use crate::order::{Column, NestedNulls, Order};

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
