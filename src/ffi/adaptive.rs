//! Adaptive Bloom filters.

use std::ffi::c_void;

use super::arguments::*;
use super::bloom::read_layout;
use super::{guard, guard_change, sks_bloom, sks_error, sks_keys, sks_status};
use crate::Result;
use crate::bloom::{AdaptiveBloom, AdaptiveOptions};

/// Builds a Bloom filter of the right size for however many distinct keys arrive, in at most 256 bytes plus 32 for
/// each of them.
pub struct sks_adaptive(AdaptiveBloom);

/// Options for sks_adaptive_new.
#[derive(Default)]
#[repr(C)]
pub struct sks_adaptive_options {
    /// `sizeof(sks_adaptive_options)`.
    pub struct_size: usize,
    /// The chance of "maybe" for an absent key: at least 1e-7, and below 1. Default 0.01.
    pub false_rate: f64,
    /// One of SKS_BLOOM_*.
    pub layout: u32,
    /// Must be zero.
    pub reserved: u32,
    /// The largest finished filter, rounded down to whole blocks, and in the Parquet layout to a power of two.
    /// Working memory is at most 34 times this, plus 20 KiB. Default 128 MiB.
    pub max_bytes: u64,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_adaptive_options {
    const FIRST_SIZE: usize = size_of::<usize>() + 24;
}

/// What sks_adaptive_describe reports.
#[derive(Default)]
#[repr(C)]
pub struct sks_adaptive_info {
    /// The caller sets it to `sizeof(sks_adaptive_info)`.
    pub struct_size: usize,
    /// The memory in use.
    pub memory_bytes: u64,
    /// 1 if there are more distinct keys than `max_bytes` is good for, and otherwise 0. sks_bloom_describe on the
    /// finished filter tells the false rate that it reached.
    pub capped: u32,
    /// 1 if an insert or merge has failed, and otherwise 0.
    pub poisoned: u32,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_adaptive_info {
    const FIRST_SIZE: usize = size_of::<usize>() + 16;
}

/// # Safety
///
/// Both pointers are NULL or valid.
unsafe fn change(
    adaptive: *mut sks_adaptive,
    error: *mut sks_error,
    change: impl FnOnce(&mut AdaptiveBloom) -> Result<()>,
) -> sks_status {
    // SAFETY: the caller's promise.
    unsafe { guard_change((adaptive, "adaptive"), error, |handle| handle.0.poison(), |handle| change(&mut handle.0)) }
}

/// Makes a builder with no keys. `options` may be NULL.
///
/// Ownership: free `*out` with sks_adaptive_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_adaptive_new(
    options: *const sks_adaptive_options,
    out: *mut *mut sks_adaptive,
    error: *mut sks_error,
) -> sks_status {
    let make = |given: sks_adaptive_options| {
        check_reserved(given.reserved)?;
        let defaults = AdaptiveOptions::default();
        AdaptiveBloom::new(AdaptiveOptions {
            layout: read_layout(given.layout)?,
            false_rate: or_default(given.false_rate, defaults.false_rate),
            max_bytes: or_default(given.max_bytes, defaults.max_bytes),
        })
    };
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || make(read_options(options)?).map(sks_adaptive))) }
}

/// Adds every key that is not null. Any failure poisons the builder: it can no longer be finished or saved.
///
/// Ownership: `keys` is borrowed for the call. Threads: needs `adaptive` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_adaptive_insert(
    adaptive: *mut sks_adaptive,
    keys: *const sks_keys,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { change(adaptive, error, |builder| sks_keys::with(keys, |keys| builder.insert(keys))) }
}

/// Adds the keys of `from`, which has the same options and class. This is set union: the finished bytes are the same
/// for any order, split or replay. Any failure poisons `into`.
///
/// Ownership: `from` is borrowed for the call. Threads: needs `into` to itself, and none may change `from`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_adaptive_merge(
    into: *mut sks_adaptive,
    from: *const sks_adaptive,
    error: *mut sks_error,
) -> sks_status {
    let itself = std::ptr::eq(into, from);
    // SAFETY: the header's contract. `from` is not borrowed when it is `into`.
    unsafe { change(into, error, |builder| if itself { Ok(()) } else { builder.merge(&borrow(from, "from")?.0) }) }
}

/// Lowers `max_bytes` to `1 / factor` of its blocks, whose count `factor` divides. The builder is then exactly as if it
/// had been made with that cap. Any failure poisons it.
///
/// Ownership: nothing is kept. Threads: needs `adaptive` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_adaptive_fold(
    adaptive: *mut sks_adaptive,
    factor: usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { change(adaptive, error, |builder| builder.fold(factor)) }
}

/// Makes the filter of the keys so far, within 5% and one block of the size for their exact count. The builder can
/// go on taking keys.
///
/// Ownership: free `*out` with sks_bloom_free. Threads: any, while none changes `adaptive`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_adaptive_finish(
    adaptive: *const sks_adaptive,
    out: *mut *mut sks_bloom,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || Ok(borrow(adaptive, "adaptive")?.0.finish()?.into()))) }
}

/// As sks_adaptive_finish, at a size that every Parquet reader takes: the smallest sufficient power of two, up to
/// 128 MiB. The layout is SKS_BLOOM_PARQUET.
///
/// Ownership: free `*out` with sks_bloom_free. Threads: any, while none changes `adaptive`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_adaptive_finish_for_parquet(
    adaptive: *const sks_adaptive,
    out: *mut *mut sks_bloom,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || Ok(borrow(adaptive, "adaptive")?.0.finish_for_parquet_file()?.into()))) }
}

/// Fills in `info`, whose `struct_size` the caller has set.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `adaptive`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_adaptive_describe(
    adaptive: *const sks_adaptive,
    info: *mut sks_adaptive_info,
    error: *mut sks_error,
) -> sks_status {
    let describe = |builder: &AdaptiveBloom| sks_adaptive_info {
        struct_size: 0,
        memory_bytes: builder.memory_bytes() as u64,
        capped: builder.is_capped().into(),
        poisoned: builder.is_poisoned().into(),
    };
    // SAFETY: the header's contract.
    unsafe { guard(error, || write_report(info, "info", &describe(&borrow(adaptive, "adaptive")?.0))) }
}

/// The room that sks_adaptive_serialize needs, or 0 for NULL. It may write less.
///
/// Ownership: `adaptive` is borrowed for the call. Threads: any, while none changes `adaptive`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_adaptive_serialized_size_bound(adaptive: *const sks_adaptive) -> usize {
    // SAFETY: the header's contract.
    unsafe { adaptive.as_ref() }.map_or(0, |adaptive| adaptive.0.serialized_len_bound())
}

/// Writes the partial state to the front of `buffer`, and its length to `*size`. The bytes depend only on the options
/// and the set of keys.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `adaptive`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_adaptive_serialize(
    adaptive: *const sks_adaptive,
    buffer: *mut c_void,
    capacity: usize,
    size: *mut usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            let (builder, size) = (&borrow(adaptive, "adaptive")?.0, borrow_mut(size, "size")?);
            *size = builder.serialize_into(slice_mut(buffer.cast(), capacity, "buffer")?)?;
            Ok(())
        })
    }
}

/// Checks and loads a partial state.
///
/// Ownership: `data` is borrowed for the call; free `*out` with sks_adaptive_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_adaptive_load(
    data: *const c_void,
    size: usize,
    out: *mut *mut sks_adaptive,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || AdaptiveBloom::deserialize(bytes(data, size, "data")?).map(sks_adaptive))) }
}

/// Checks a partial state, and sets `*maybe` if it may hold one SKS_KEY_HASH key, without loading it. Below the cap the
/// answer is exact. On failure `*maybe` is true.
///
/// Ownership: everything is borrowed for the call. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_adaptive_probe_serialized(
    data: *const c_void,
    size: usize,
    hash: u64,
    maybe: *mut bool,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            let maybe = borrow_mut(maybe, "maybe")?;
            *maybe = true;
            *maybe = AdaptiveBloom::serialized_may_contain(bytes(data, size, "data")?, hash)?;
            Ok(())
        })
    }
}

/// Frees a builder. NULL is ignored.
///
/// Ownership: takes `adaptive`. Threads: needs `adaptive` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_adaptive_free(adaptive: *mut sks_adaptive) {
    // SAFETY: the header's contract.
    unsafe { destroy(adaptive) }
}
