//! Bloom filters as a Parquet file stores them, for an engine with its own reader or writer.

use std::ffi::c_void;

use super::arguments::*;
use super::{guard, sks_bloom, sks_error, sks_keys, sks_status};
use crate::bloom::BloomView;
use crate::error::check_room;
use crate::keys::Hashing;

/// The most bytes that sks_bloom_to_parquet writes beyond sks_bloom_byte_size.
pub const SKS_PARQUET_HEADER_MAX: usize = 32;

/// Writes the filter as a Parquet file stores it, header and then bitset, and its `bloom_filter_length` to `*size`.
/// The filter has the layout SKS_BLOOM_PARQUET and a size that every reader takes: a power of two, up to 128 MiB.
/// sks_adaptive_finish_for_parquet makes one.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `bloom`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_to_parquet(
    bloom: *const sks_bloom,
    buffer: *mut c_void,
    capacity: usize,
    size: *mut usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            let (view, size) = (borrow(bloom, "bloom")?.view(), borrow_mut(size, "size")?);
            let header = view.parquet_header()?;
            let len = header.len() + view.bitset().len();
            check_room("filter", len, capacity)?;
            let (front, back) = slice_mut(buffer.cast(), len, "buffer")?.split_at_mut(header.len());
            front.copy_from_slice(&header);
            back.copy_from_slice(view.bitset());
            *size = len;
            Ok(())
        })
    }
}

/// Copies a filter from the bytes at a column chunk's `bloom_filter_offset`; `size` may reach past its end. The format
/// does not record the type of the keys, so `like` gives it: keys of the column's physical type, of which there need
/// be none. SKS_ERR_UNSUPPORTED means an unknown kind of filter, which counts as none.
///
/// Ownership: `data` and `like` are borrowed for the call; free `*out` with sks_bloom_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_from_parquet(
    data: *const c_void,
    size: usize,
    like: *const sks_keys,
    out: *mut *mut sks_bloom,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            create(out, || {
                let class = sks_keys::with(like, |keys| keys.class(Hashing::Parquet))?;
                Ok(BloomView::from_parquet(bytes(data, size, "data")?, class)?.to_filter()?.into())
            })
        })
    }
}
