//! A host's own allocator.

use std::ffi::c_void;

use super::{guard, sks_error, sks_status};
use crate::error::fail;
use crate::memory::HostAllocator;

/// From now on, takes the buckets and blocks of filters from the host, which can then count and limit them. Handles and
/// other bookkeeping still come from `malloc`. `allocate_zeroed` returns `size` zero bytes of any alignment, or NULL,
/// which fails the call in progress with SKS_ERR_MEMORY. It can be set once, and earlier filters are not affected.
///
/// Ownership: both functions must stay callable for as long as the library is used. Threads: any; they are called on
/// whichever thread makes, grows or frees a filter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_set_allocator(
    allocate_zeroed: Option<unsafe extern "C" fn(size: usize) -> *mut c_void>,
    release: Option<unsafe extern "C" fn(block: *mut c_void)>,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || match (allocate_zeroed, release) {
            (Some(allocate_zeroed), Some(release)) => HostAllocator { allocate_zeroed, release }.install(),
            _ => fail!(Invalid, "allocate_zeroed or release is NULL"),
        })
    }
}
