//! Inserting into one Bloom filter from several threads.

use super::arguments::*;
use super::{SKS_OK, guard, sks_bloom, sks_error, sks_keys, sks_status};
use crate::bloom::SharedBloom;

/// A filter that is lent to several threads for inserts.
pub struct sks_bloom_shared(SharedBloom<'static>);

/// Lends a filter to several threads, as the build side of a hash join needs. The result is the same, bit for bit, as
/// inserting from one.
///
/// Ownership: free `*out` with sks_bloom_shared_free, and do not use `bloom` until then. Threads: needs `bloom` to
/// itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_share(
    bloom: *mut sks_bloom,
    out: *mut *mut sks_bloom_shared,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || Ok(sks_bloom_shared(borrow_mut(bloom, "bloom")?.owned()?.share())))) }
}

/// As sks_bloom_insert. Batches of a thousand keys or more spread the cost of its locks.
///
/// Ownership: `keys` is borrowed for the call. Threads: any number at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_shared_insert(
    shared: *const sks_bloom_shared,
    keys: *const sks_keys,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        let status = guard(error, || sks_keys::with(keys, |keys| borrow(shared, "shared")?.0.insert(keys)));
        if status != SKS_OK
            && let Some(shared) = shared.as_ref()
        {
            shared.0.poison();
        }
        status
    }
}

/// Ends the loan, after which the filter can be used again. NULL is ignored.
///
/// Ownership: takes `shared`. Threads: every insert must have returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_shared_free(shared: *mut sks_bloom_shared) {
    // SAFETY: the header's contract.
    unsafe { destroy(shared) }
}
