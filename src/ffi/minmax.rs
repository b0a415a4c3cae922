//! Min and max of one column.

use std::ffi::c_void;

use arrow_schema::DataType;

use super::arguments::*;
use super::keys::Shape;
use super::{ArrowArray, ArrowSchema, guard, guard_change, guard_decision, read_column, read_order};
use super::{SKS_KEY_ARROW, sks_error, sks_keys, sks_order, sks_status};
use crate::Result;
use crate::error::{check_room, fail};
use crate::keys::Encoding;
use crate::order::{End, Finished, GroupedMinMax, MinMax};

/// The minimum and maximum of all the rows that it is given, with the same bits for any order of rows, split into
/// batches and tree of merges. A failed update or merge poisons it: it can no longer be finished or saved.
pub struct sks_minmax(MinMax);

/// # Safety
///
/// Both pointers are NULL or valid.
unsafe fn change(
    minmax: *mut sks_minmax,
    error: *mut sks_error,
    change: impl FnOnce(&mut MinMax) -> Result<()>,
) -> sks_status {
    // SAFETY: the caller's promise.
    unsafe { guard_change((minmax, "minmax"), error, |handle| handle.0.0.poison(), |handle| change(&mut handle.0)) }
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
        if !buffer.is_null() {
            check_room("state", state.len(), capacity)?;
            slice_mut(buffer.cast(), state.len(), "buffer")?.copy_from_slice(state);
        }
    }
    Ok(())
}

/// Starts an aggregate over Arrow arrays of this type, which cannot hold a map. `order` may be NULL.
///
/// Ownership: `schema` is borrowed for the call; free `*out` with sks_minmax_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_minmax_new(
    schema: *const ArrowSchema,
    order: *const sks_order,
    out: *mut *mut sks_minmax,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        let make = || MinMax::new(&borrow(schema, "schema")?.data_type()?, read_order(order)?);
        guard(error, || create(out, || make().map(sks_minmax)))
    }
}

/// Starts an aggregate over columns of the type that `like` has, and takes none of its rows. A result's buffer 1 then
/// holds the number or fixed bytes. For other strings it holds two offsets into buffer 2, which are 64-bit for
/// SKS_KEY_LARGE_BYTES and otherwise 32-bit.
///
/// Ownership: `like` is borrowed for the call; free `*out` with sks_minmax_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_minmax_new_like(
    like: *const sks_keys,
    order: *const sks_order,
    out: *mut *mut sks_minmax,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || MinMax::of_one_group(groups_like(like, order)?).map(sks_minmax))) }
}

/// Takes every row of an array of the aggregate's type.
///
/// Ownership: `array` is borrowed for the call. Threads: needs `minmax` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_minmax_update(
    minmax: *mut sks_minmax,
    array: *const ArrowArray,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { change(minmax, error, |state| state.update(&borrow(array, "array")?.column(&state.0.data_type)?)) }
}

/// Takes every row of a column of the aggregate's type, in any encoding.
///
/// Ownership: `keys` is borrowed for the call. Threads: needs `minmax` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_minmax_update_keys(
    minmax: *mut sks_minmax,
    keys: *const sks_keys,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { change(minmax, error, |state| state.update(&read_column(keys, "keys")?)) }
}

/// Takes the rows that `from`, of the same type and options, has taken. Merging a state into itself takes them twice.
///
/// Ownership: `from` is borrowed for the call. Threads: needs `into` to itself, and none may change `from`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_minmax_merge(
    into: *mut sks_minmax,
    from: *const sks_minmax,
    error: *mut sks_error,
) -> sks_status {
    let itself = std::ptr::eq(into, from);
    // SAFETY: the header's contract. `from` is not borrowed when it is `into`.
    unsafe {
        change(
            into,
            error,
            |state| if itself { state.merge(&state.clone()) } else { state.merge(&borrow(from, "from")?.0) },
        )
    }
}

/// Writes the partial state's length to `*size`, and unless `buffer` is NULL, the state to its front. The bytes depend
/// only on the type, the options and the rows taken.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `minmax`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_minmax_serialize(
    minmax: *const sks_minmax,
    buffer: *mut c_void,
    capacity: usize,
    size: *mut usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || hand_over(&borrow(minmax, "minmax")?.0.serialize()?, buffer, capacity, size)) }
}

/// As sks_minmax_merge, from a serialised state. To load one, merge it into a new aggregate.
///
/// Ownership: `data` is borrowed for the call. Threads: needs `into` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_minmax_merge_serialized(
    into: *mut sks_minmax,
    data: *const c_void,
    size: usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { change(into, error, |state| state.merge_serialized(bytes(data, size, "data")?)) }
}

/// # Safety
///
/// Each pointer is NULL or valid.
unsafe fn finish(minmax: *const sks_minmax, end: End, out: *mut ArrowArray, error: *mut sks_error) -> sks_status {
    // SAFETY: the caller's promise.
    unsafe {
        guard_decision(error, || {
            let out = borrow_mut(out, "out")?;
            *out = ArrowArray::released();
            let Finished { values, indeterminate } = borrow(minmax, "minmax")?.0.0.finish(end)?;
            if !indeterminate.value(0) {
                *out = ArrowArray::export(&values);
            }
            Ok(!indeterminate.value(0))
        })
    }
}

/// Makes `*out` an array of the aggregate's type with one row: the minimum so far, or null if there was no value. If
/// no row is definitely the least, the status is SKS_INDETERMINATE. With any status but SKS_OK, `out->release` is NULL.
///
/// Ownership: call `out->release`. Threads: any, while none changes `minmax`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_minmax_min(
    minmax: *const sks_minmax,
    out: *mut ArrowArray,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { finish(minmax, End::Min, out, error) }
}

/// As sks_minmax_min, for the maximum.
///
/// Ownership: call `out->release`. Threads: any, while none changes `minmax`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_minmax_max(
    minmax: *const sks_minmax,
    out: *mut ArrowArray,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { finish(minmax, End::Max, out, error) }
}

/// Tells how many rows were null, and how many NaN. Either pointer may be NULL.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `minmax`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_minmax_counts(
    minmax: *const sks_minmax,
    null_count: *mut u64,
    nan_count: *mut u64,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || super::write_counts(&borrow(minmax, "minmax")?.0.0, null_count, nan_count)) }
}

/// Frees an aggregate. NULL is ignored.
///
/// Ownership: takes `minmax`. Threads: needs `minmax` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_minmax_free(minmax: *mut sks_minmax) {
    // SAFETY: the header's contract.
    unsafe { destroy(minmax) }
}
