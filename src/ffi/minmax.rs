//! Min and max of one column.

use std::ffi::c_void;

use super::arguments::*;
use super::{ArrowArray, ArrowSchema, guard, guard_change, guard_decision, read_column, read_order};
use super::{SKS_KEY_ARROW, groups_like, hand_over, write_counts};
use super::{sks_error, sks_keys, sks_order, sks_status};
use crate::Result;
use crate::error::ensure;
use crate::order::{End, Extreme, MinMax};

/// The minimum and maximum of all the rows that it is given, with the same bits for any order of rows, split into
/// batches and tree of merges. A failed update or merge poisons it: it can no longer be finished or saved.
pub struct sks_minmax {
    state: MinMax,
    /// The result of plain keys has an Arrow type that only lies in memory as they do.
    has_arrow_type: bool,
}

/// # Safety
///
/// Both pointers are NULL or valid.
unsafe fn change(
    minmax: *mut sks_minmax,
    error: *mut sks_error,
    change: impl FnOnce(&mut MinMax) -> Result<()>,
) -> sks_status {
    // SAFETY: the caller's promise.
    unsafe {
        guard_change((minmax, "minmax"), error, |handle| handle.state.0.poison(), |handle| change(&mut handle.state))
    }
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
        guard(error, || create(out, || Ok(sks_minmax { state: make()?, has_arrow_type: true })))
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
    let make = || unsafe {
        let state = MinMax::of_one_group(groups_like(like, order)?)?;
        Ok(sks_minmax { state, has_arrow_type: borrow(like, "like")?.r#type == SKS_KEY_ARROW })
    };
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, make)) }
}

/// Takes every row of an array of the Arrow type that the aggregate was started with.
///
/// Ownership: `array` is borrowed for the call. Threads: needs `minmax` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_minmax_update(
    minmax: *mut sks_minmax,
    array: *const ArrowArray,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        let has_arrow_type = minmax.as_ref().is_some_and(|minmax| minmax.has_arrow_type);
        change(minmax, error, |state| {
            ensure!(has_arrow_type, Invalid, "the aggregate was made for plain keys: call sks_minmax_update_keys");
            state.update(&borrow(array, "array")?.column(&state.0.data_type)?)
        })
    }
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
        change(into, error, |state| {
            if itself { state.merge(&state.clone()) } else { state.merge(&borrow(from, "from")?.state) }
        })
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
    unsafe { guard(error, || hand_over(&borrow(minmax, "minmax")?.state.serialize()?, buffer, capacity, size)) }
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
            *out = match borrow(minmax, "minmax")?.state.0.finish_one(end)? {
                Extreme::Word(word) => ArrowArray::of_word(word),
                Extreme::Array(array) => ArrowArray::export(&array),
                Extreme::Indeterminate => return Ok(false),
            };
            Ok(true)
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
    unsafe { guard(error, || write_counts(&borrow(minmax, "minmax")?.state.0, null_count, nan_count)) }
}

/// Frees an aggregate. NULL is ignored.
///
/// Ownership: takes `minmax`. Threads: needs `minmax` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_minmax_free(minmax: *mut sks_minmax) {
    // SAFETY: the header's contract.
    unsafe { destroy(minmax) }
}
