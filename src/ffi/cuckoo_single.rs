//! Cuckoo filters, one key at a time.

use std::ffi::c_void;

use super::arguments::{borrow, borrow_mut, bytes};
use super::cuckoo::reading;
use super::{guard, sks_cuckoo, sks_error, sks_status};
use crate::Result;
use crate::cuckoo::CuckooFilter;

/// The answer, or `doubt` on any failure.
///
/// # Safety
///
/// `cuckoo` is NULL or valid.
#[inline(always)]
unsafe fn ask<T>(cuckoo: *const sks_cuckoo, doubt: T, ask: impl FnOnce(&sks_cuckoo) -> Result<T>) -> T {
    let mut answer = doubt;
    // SAFETY: the caller's promise.
    unsafe { guard(std::ptr::null_mut(), || ask(borrow(cuckoo, "cuckoo")?).map(|known| answer = known)) };
    answer
}

/// # Safety
///
/// The pointers are NULL or valid.
#[inline(always)]
unsafe fn change(
    cuckoo: *mut sks_cuckoo,
    done: *mut bool,
    error: *mut sks_error,
    change: impl FnOnce(&mut CuckooFilter) -> Result<bool>,
) -> sks_status {
    let mut changed = false;
    // SAFETY: the caller's promise.
    unsafe {
        let status = guard(error, || change(borrow_mut(cuckoo, "cuckoo")?.owned()?).map(|outcome| changed = outcome));
        if !done.is_null() {
            done.write(changed);
        }
        status
    }
}

/// sks_cuckoo_insert for one SKS_KEY_INT64 key.
///
/// Ownership: nothing is kept. Threads: needs `cuckoo` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_insert_int64(
    cuckoo: *mut sks_cuckoo,
    key: i64,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { change(cuckoo, std::ptr::null_mut(), error, |filter| filter.insert_one(key).map(|()| true)) }
}

/// sks_cuckoo_insert_if_absent for one SKS_KEY_INT64 key. `added` may be NULL.
///
/// Ownership: nothing is kept. Threads: needs `cuckoo` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_insert_if_absent_int64(
    cuckoo: *mut sks_cuckoo,
    key: i64,
    added: *mut bool,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { change(cuckoo, added, error, |filter| filter.insert_one_if_absent(key)) }
}

/// sks_cuckoo_delete for one SKS_KEY_INT64 key. `found` may be NULL.
///
/// Ownership: nothing is kept. Threads: needs `cuckoo` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_delete_int64(
    cuckoo: *mut sks_cuckoo,
    key: i64,
    found: *mut bool,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { change(cuckoo, found, error, |filter| filter.delete_one(key)) }
}

/// sks_cuckoo_probe for one SKS_KEY_INT64 key. Whatever would make that fail gives true.
///
/// Ownership: nothing is kept. Threads: any, while none changes `cuckoo`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_may_contain_int64(cuckoo: *const sks_cuckoo, key: i64) -> bool {
    // SAFETY: the header's contract.
    unsafe { ask(cuckoo, true, |handle| reading!(handle, filter => filter.may_contain(key))) }
}

/// sks_cuckoo_count for one SKS_KEY_INT64 key. Whatever would make that fail gives UINT64_MAX.
///
/// Ownership: nothing is kept. Threads: any, while none changes `cuckoo`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_count_int64(cuckoo: *const sks_cuckoo, key: i64) -> u64 {
    // SAFETY: the header's contract.
    unsafe { ask(cuckoo, u64::MAX, |handle| reading!(handle, filter => filter.count_one(key))) }
}

/// sks_cuckoo_insert for one SKS_KEY_BYTES key.
///
/// Ownership: nothing is kept. Threads: needs `cuckoo` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_insert_bytes(
    cuckoo: *mut sks_cuckoo,
    key: *const c_void,
    size: usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        change(cuckoo, std::ptr::null_mut(), error, |filter| filter.insert_one(bytes(key, size, "key")?).map(|()| true))
    }
}

/// sks_cuckoo_insert_if_absent for one SKS_KEY_BYTES key. `added` may be NULL.
///
/// Ownership: nothing is kept. Threads: needs `cuckoo` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_insert_if_absent_bytes(
    cuckoo: *mut sks_cuckoo,
    key: *const c_void,
    size: usize,
    added: *mut bool,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { change(cuckoo, added, error, |filter| filter.insert_one_if_absent(bytes(key, size, "key")?)) }
}

/// sks_cuckoo_delete for one SKS_KEY_BYTES key. `found` may be NULL.
///
/// Ownership: nothing is kept. Threads: needs `cuckoo` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_delete_bytes(
    cuckoo: *mut sks_cuckoo,
    key: *const c_void,
    size: usize,
    found: *mut bool,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { change(cuckoo, found, error, |filter| filter.delete_one(bytes(key, size, "key")?)) }
}

/// sks_cuckoo_probe for one SKS_KEY_BYTES key. Whatever would make that fail gives true.
///
/// Ownership: nothing is kept. Threads: any, while none changes `cuckoo`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_may_contain_bytes(
    cuckoo: *const sks_cuckoo,
    key: *const c_void,
    size: usize,
) -> bool {
    // SAFETY: the header's contract.
    unsafe { ask(cuckoo, true, |handle| reading!(handle, filter => filter.may_contain(bytes(key, size, "key")?))) }
}

/// sks_cuckoo_count for one SKS_KEY_BYTES key. Whatever would make that fail gives UINT64_MAX.
///
/// Ownership: nothing is kept. Threads: any, while none changes `cuckoo`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_count_bytes(cuckoo: *const sks_cuckoo, key: *const c_void, size: usize) -> u64 {
    // SAFETY: the header's contract.
    unsafe { ask(cuckoo, u64::MAX, |handle| reading!(handle, filter => filter.count_one(bytes(key, size, "key")?))) }
}
