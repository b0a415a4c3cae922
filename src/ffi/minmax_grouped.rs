//! Min and max for each of many groups.

use std::ffi::c_void;

use super::arguments::*;
use super::{ArrowArray, groups_like, guard, guard_change, guard_decision, hand_over, read_column, write_counts};
use super::{sks_error, sks_keys, sks_order, sks_status};
use crate::Result;
use crate::order::{End, Finished, GroupedMinMax};

/// As sks_minmax, for groups that the caller numbers from 0.
pub struct sks_grouped_minmax(GroupedMinMax);

/// # Safety
///
/// Both pointers are NULL or valid.
unsafe fn change(
    grouped: *mut sks_grouped_minmax,
    error: *mut sks_error,
    change: impl FnOnce(&mut GroupedMinMax) -> Result<()>,
) -> sks_status {
    // SAFETY: the caller's promise.
    unsafe { guard_change((grouped, "grouped"), error, |handle| handle.0.poison(), |handle| change(&mut handle.0)) }
}

/// # Safety
///
/// `groups` is NULL or has `count` entries.
unsafe fn optional_groups<'a>(groups: *const u32, count: usize) -> Result<Option<&'a [u32]>> {
    // SAFETY: the caller's promise.
    (!groups.is_null()).then(|| unsafe { slice(groups, count, "groups") }).transpose()
}

/// Starts an aggregate with no groups, over columns of the type that `like` has. With SKS_KEY_ARROW only
/// `like->arrow_schema` is read. Results lie as for sks_minmax_new_like. `order` may be NULL.
///
/// Ownership: `like` is borrowed for the call; free `*out` with sks_grouped_minmax_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_grouped_minmax_new(
    like: *const sks_keys,
    order: *const sks_order,
    out: *mut *mut sks_grouped_minmax,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || groups_like(like, order).map(sks_grouped_minmax))) }
}

/// Adds empty groups until there are at least `group_count`.
///
/// Ownership: `grouped` is borrowed for the call. Threads: needs `grouped` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_grouped_minmax_grow(
    grouped: *mut sks_grouped_minmax,
    group_count: usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || borrow_mut(grouped, "grouped")?.0.grow(group_count)) }
}

/// How many groups there are, or 0 for NULL.
///
/// Ownership: `grouped` is borrowed for the call. Threads: any, while none changes `grouped`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_grouped_minmax_group_count(grouped: *const sks_grouped_minmax) -> usize {
    // SAFETY: the header's contract.
    unsafe { grouped.as_ref() }.map_or(0, |grouped| grouped.0.group_count())
}

/// Takes row `i` of `keys` into group `groups[i]`. Groups are added as their numbers appear.
///
/// Ownership: `keys` and `groups` are borrowed for the call. Threads: needs `grouped` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_grouped_minmax_update(
    grouped: *mut sks_grouped_minmax,
    keys: *const sks_keys,
    groups: *const u32,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        change(grouped, error, |state| {
            let column = read_column(keys, "keys")?;
            state.update(&column, slice(groups, column.len(), "groups")?)
        })
    }
}

/// Takes what `from`, of the same type and options, has taken. Its group `i` goes into group `groups[i]`, where
/// `group_count` is how many groups it has. If `groups` is NULL, it goes into group `i`.
///
/// Ownership: `from` and `groups` are borrowed for the call. Threads: needs `into` to itself, and none may change
/// `from`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_grouped_minmax_merge(
    into: *mut sks_grouped_minmax,
    from: *const sks_grouped_minmax,
    groups: *const u32,
    group_count: usize,
    error: *mut sks_error,
) -> sks_status {
    let itself = std::ptr::eq(into, from);
    // SAFETY: the header's contract. `from` is not borrowed when it is `into`.
    unsafe {
        change(into, error, |state| {
            let groups = optional_groups(groups, group_count)?;
            if itself { state.merge(&state.clone(), groups) } else { state.merge(&borrow(from, "from")?.0, groups) }
        })
    }
}

/// Makes a new aggregate whose group `i` has taken what group `groups[i]` of `grouped` has. With
/// sks_grouped_minmax_merge, it lets a host combine or finish a few of many groups at a time.
///
/// Ownership: the arguments are borrowed for the call; free `*out` with sks_grouped_minmax_free. Threads: any, while
/// none changes `grouped`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_grouped_minmax_pick(
    grouped: *const sks_grouped_minmax,
    groups: *const u32,
    count: usize,
    out: *mut *mut sks_grouped_minmax,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            create(out, || borrow(grouped, "grouped")?.0.pick(slice(groups, count, "groups")?).map(sks_grouped_minmax))
        })
    }
}

/// As sks_minmax_serialize.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `grouped`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_grouped_minmax_serialize(
    grouped: *const sks_grouped_minmax,
    buffer: *mut c_void,
    capacity: usize,
    size: *mut usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || hand_over(&borrow(grouped, "grouped")?.0.serialize()?, buffer, capacity, size)) }
}

/// As sks_grouped_minmax_merge, from a serialised state. That of an sks_minmax has one group.
///
/// Ownership: `data` and `groups` are borrowed for the call. Threads: needs `into` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_grouped_minmax_merge_serialized(
    into: *mut sks_grouped_minmax,
    data: *const c_void,
    size: usize,
    groups: *const u32,
    group_count: usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        change(into, error, |state| {
            state.merge_serialized(bytes(data, size, "data")?, optional_groups(groups, group_count)?)
        })
    }
}

/// # Safety
///
/// Each pointer is NULL or valid.
unsafe fn finish(
    grouped: *const sks_grouped_minmax,
    end: End,
    (out, indeterminate_bits): (*mut ArrowArray, *mut u8),
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the caller's promise.
    unsafe {
        guard_decision(error, || {
            let out = borrow_mut(out, "out")?;
            *out = ArrowArray::released();
            let Finished { values, indeterminate } = borrow(grouped, "grouped")?.0.finish(end)?;
            if !indeterminate_bits.is_null() {
                let bits = &indeterminate.values()[..indeterminate.len().div_ceil(8)];
                slice_mut(indeterminate_bits, bits.len(), "indeterminate_bits")?.copy_from_slice(bits);
            }
            *out = ArrowArray::export(&values);
            Ok(indeterminate.count_set_bits() == 0)
        })
    }
}

/// Makes `*out` an array with each group's minimum so far, or null if it had no value. A group in which no row is
/// definitely the least is null too, its bit in `indeterminate_bits`, which may be NULL, is set, and the status is
/// SKS_INDETERMINATE. After a failure, `out->release` is NULL.
///
/// Ownership: call `out->release`, also after SKS_INDETERMINATE. Threads: any, while none changes `grouped`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_grouped_minmax_min(
    grouped: *const sks_grouped_minmax,
    out: *mut ArrowArray,
    indeterminate_bits: *mut u8,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { finish(grouped, End::Min, (out, indeterminate_bits), error) }
}

/// As sks_grouped_minmax_min, for the maximum.
///
/// Ownership: call `out->release`, also after SKS_INDETERMINATE. Threads: any, while none changes `grouped`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_grouped_minmax_max(
    grouped: *const sks_grouped_minmax,
    out: *mut ArrowArray,
    indeterminate_bits: *mut u8,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { finish(grouped, End::Max, (out, indeterminate_bits), error) }
}

/// Writes each group's count of null rows, and of NaN rows. Either pointer may be NULL.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `grouped`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_grouped_minmax_counts(
    grouped: *const sks_grouped_minmax,
    null_counts: *mut u64,
    nan_counts: *mut u64,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || write_counts(&borrow(grouped, "grouped")?.0, null_counts, nan_counts)) }
}

/// Frees an aggregate. NULL is ignored.
///
/// Ownership: takes `grouped`. Threads: needs `grouped` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_grouped_minmax_free(grouped: *mut sks_grouped_minmax) {
    // SAFETY: the header's contract.
    unsafe { destroy(grouped) }
}
