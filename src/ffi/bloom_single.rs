//! Bloom filters, one key at a time.

use std::ffi::c_void;

use super::arguments::bytes;
use super::{SKS_OK, guard, sks_bloom, sks_error, sks_status};
use crate::keys::{Key, ReadyHash};

// The usual case cannot fail, and is kept clear of the guard, which would double its cost. The other
// is `extern "C"` so that it is known not to unwind, and can be reached by a jump.

/// # Safety
///
/// `bloom` is NULL or valid.
#[inline(always)]
unsafe fn may_contain<K: Key + Copy>(bloom: *const sks_bloom, key: K) -> bool {
    #[cold]
    #[inline(never)]
    extern "C" fn guarded<K: Key>(bloom: &sks_bloom, key: K) -> bool {
        let mut maybe = true;
        // SAFETY: there is no message to write.
        unsafe { guard(std::ptr::null_mut(), || bloom.view().may_contain(key).map(|answer| maybe = answer)) };
        maybe
    }
    // SAFETY: the caller's promise.
    let Some(bloom) = (unsafe { bloom.as_ref() }) else { return true };
    bloom.view().may_contain_usual(key).unwrap_or_else(|| guarded(bloom, key))
}

/// # Safety
///
/// Both pointers are NULL or valid.
#[inline(always)]
unsafe fn insert<K: Key + Copy>(bloom: *mut sks_bloom, key: K, error: *mut sks_error) -> sks_status {
    #[cold]
    #[inline(never)]
    unsafe extern "C" fn guarded<K: Key>(bloom: *mut sks_bloom, key: K, error: *mut sks_error) -> sks_status {
        // SAFETY: the caller's promise.
        unsafe { sks_bloom::change(bloom, error, |filter| filter.insert_one(key)) }
    }
    // SAFETY: the caller's promise.
    unsafe {
        let inserted = bloom.as_mut().and_then(sks_bloom::as_owned).is_some_and(|filter| filter.insert_usual(key));
        if inserted { SKS_OK } else { guarded(bloom, key, error) }
    }
}

/// sks_bloom_insert for one SKS_KEY_HASH key.
///
/// Ownership: nothing is kept. Threads: needs `bloom` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_insert_hash(bloom: *mut sks_bloom, hash: u64, error: *mut sks_error) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { insert(bloom, ReadyHash(hash), error) }
}

/// sks_bloom_probe for one SKS_KEY_HASH key. Whatever would make that fail gives true.
///
/// Ownership: nothing is kept. Threads: any, while none changes `bloom`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_may_contain_hash(bloom: *const sks_bloom, hash: u64) -> bool {
    // SAFETY: the header's contract.
    unsafe { may_contain(bloom, ReadyHash(hash)) }
}

/// sks_bloom_insert for one SKS_KEY_INT32 key.
///
/// Ownership: nothing is kept. Threads: needs `bloom` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_insert_int32(bloom: *mut sks_bloom, key: i32, error: *mut sks_error) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { insert(bloom, key, error) }
}

/// sks_bloom_probe for one SKS_KEY_INT32 key. Whatever would make that fail gives true.
///
/// Ownership: nothing is kept. Threads: any, while none changes `bloom`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_may_contain_int32(bloom: *const sks_bloom, key: i32) -> bool {
    // SAFETY: the header's contract.
    unsafe { may_contain(bloom, key) }
}

/// sks_bloom_insert for one SKS_KEY_INT64 key.
///
/// Ownership: nothing is kept. Threads: needs `bloom` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_insert_int64(bloom: *mut sks_bloom, key: i64, error: *mut sks_error) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { insert(bloom, key, error) }
}

/// sks_bloom_probe for one SKS_KEY_INT64 key. Whatever would make that fail gives true.
///
/// Ownership: nothing is kept. Threads: any, while none changes `bloom`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_may_contain_int64(bloom: *const sks_bloom, key: i64) -> bool {
    // SAFETY: the header's contract.
    unsafe { may_contain(bloom, key) }
}

/// sks_bloom_insert for one SKS_KEY_DOUBLE key.
///
/// Ownership: nothing is kept. Threads: needs `bloom` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_insert_double(bloom: *mut sks_bloom, key: f64, error: *mut sks_error) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { insert(bloom, key, error) }
}

/// sks_bloom_probe for one SKS_KEY_DOUBLE key. Whatever would make that fail gives true.
///
/// Ownership: nothing is kept. Threads: any, while none changes `bloom`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_may_contain_double(bloom: *const sks_bloom, key: f64) -> bool {
    // SAFETY: the header's contract.
    unsafe { may_contain(bloom, key) }
}

/// sks_bloom_insert for one SKS_KEY_BYTES key.
///
/// Ownership: nothing is kept. Threads: needs `bloom` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_insert_bytes(
    bloom: *mut sks_bloom,
    key: *const c_void,
    size: usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { sks_bloom::change(bloom, error, |filter| filter.insert_one(bytes(key, size, "key")?)) }
}

/// sks_bloom_probe for one SKS_KEY_BYTES key. Whatever would make that fail gives true.
///
/// Ownership: nothing is kept. Threads: any, while none changes `bloom`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_may_contain_bytes(bloom: *const sks_bloom, key: *const c_void, size: usize) -> bool {
    // SAFETY: the header's contract.
    unsafe { bytes(key, size, "key").map_or(true, |key| may_contain(bloom, key)) }
}
