//! Bloom filters as bytes.

use std::ffi::c_void;

use super::arguments::*;
use super::{guard, sks_bloom, sks_error, sks_status};
use crate::bloom::BloomView;

/// The filter's blocks: sks_bloom_byte_size bytes, or NULL for NULL. In the Parquet layout this is the bitset that a
/// Parquet file stores.
///
/// Ownership: the bytes are the filter's, until it is changed or freed. Threads: any, while none changes `bloom`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_bitset(bloom: *const sks_bloom) -> *const u8 {
    // SAFETY: the header's contract.
    unsafe { bloom.as_ref() }.map_or(std::ptr::null(), |bloom| bloom.view().bitset().as_ptr())
}

/// How many bytes sks_bloom_serialize writes, or 0 for NULL.
///
/// Ownership: `bloom` is borrowed for the call. Threads: any, while none changes `bloom`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_serialized_size(bloom: *const sks_bloom) -> usize {
    // SAFETY: the header's contract.
    unsafe { bloom.as_ref() }.map_or(0, |bloom| bloom.view().serialized_len())
}

/// Writes the filter, with its version, class and checksum, to the front of `buffer`. A poisoned filter is refused.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `bloom`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_serialize(
    bloom: *const sks_bloom,
    buffer: *mut c_void,
    capacity: usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || borrow(bloom, "bloom")?.view().serialize_into(slice_mut(buffer.cast(), capacity, "buffer")?))
    }
}

/// Checks a serialised filter and copies it. The copy takes inserts.
///
/// Ownership: `data` is borrowed for the call; free `*out` with sks_bloom_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_load(
    data: *const c_void,
    size: usize,
    out: *mut *mut sks_bloom,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || create(out, || Ok(BloomView::deserialize(bytes(data, size, "data")?)?.to_filter()?.into())))
    }
}

/// Checks a serialised filter and probes it where it lies. Any alignment works, and 64 bytes is fastest. A view takes
/// no inserts.
///
/// Ownership: `data` must stay valid and unchanged until `*out` is freed with sks_bloom_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_view(
    data: *const c_void,
    size: usize,
    out: *mut *mut sks_bloom,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || Ok(BloomView::deserialize(bytes(data, size, "data")?)?.into()))) }
}
