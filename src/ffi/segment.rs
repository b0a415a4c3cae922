//! Reading segments.

use std::ffi::{c_char, c_void};

use super::arguments::*;
use super::cuckoo::Handle;
use super::keys::answer_maybe;
use super::{SKS_OK, guard, sks_bloom, sks_cuckoo, sks_error, sks_keys, sks_predicate, sks_status};
use crate::error::ensure;
use crate::segment::Segment;

/// An open segment: an immutable file of summaries for many zones and columns. A zone is whatever the host can skip.
pub struct sks_segment(Segment);

/// Maps a segment file. This checks the header and directory; the rest is checked as it is first read. If something
/// shortens the file while it is open, the process gets SIGBUS: a host that cannot rule that out uses
/// sks_segment_open_memory.
///
/// Ownership: free `*out` with sks_segment_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_open(
    path: *const c_char,
    out: *mut *mut sks_segment,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || Segment::open(file_path(path, "path")?).map(sks_segment))) }
}

/// Opens a segment where it lies in memory. Any alignment works, and 64 bytes is fastest.
///
/// Ownership: `data` must stay valid and unchanged until `*out` is freed with sks_segment_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_open_memory(
    data: *const c_void,
    size: usize,
    out: *mut *mut sks_segment,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || Segment::from_bytes(bytes(data, size, "data")?).map(sks_segment))) }
}

/// How many zones the segment describes, or 0 for NULL.
///
/// Ownership: `segment` is borrowed for the call. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_zone_count(segment: *const sks_segment) -> usize {
    // SAFETY: the header's contract.
    unsafe { segment.as_ref() }.map_or(0, |segment| segment.0.zone_count())
}

/// Writes `(zone_count + 7) / 8` bytes: a bit per zone, lowest first, set if `column` may hold one of `keys` there.
/// That is `=` for one key and IN for several, and the fastest way to ask. The name is exact, and `zone_count` is the
/// segment's. On failure every bit is set, also for a column that has no summary.
///
/// Ownership: everything is borrowed for the call. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_prune_keys(
    segment: *const sks_segment,
    column: *const c_char,
    keys: *const sks_keys,
    keep_bits: *mut u8,
    zone_count: usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        prune(segment, (keep_bits, zone_count), error, |segment, kept| {
            sks_keys::with(keys, |keys| segment.prune_keys_into(text(column, "column")?, keys, kept))
        })
    }
}

/// As sks_segment_prune_keys, for the zones in which a predicate may be true. A column that has no summary keeps every
/// zone.
///
/// Ownership: everything is borrowed for the call. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_prune(
    segment: *const sks_segment,
    predicate: *const sks_predicate,
    keep_bits: *mut u8,
    zone_count: usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        prune(segment, (keep_bits, zone_count), error, |segment, kept| {
            segment.prune(&borrow(predicate, "predicate")?.tree).map(|zones| kept.copy_from_slice(zones.bitmap()))
        })
    }
}

/// # Safety
///
/// The pointers are NULL or valid, and `keep_bits` has room for `zone_count`.
#[inline(always)]
unsafe fn prune(
    segment: *const sks_segment,
    (keep_bits, zone_count): (*mut u8, usize),
    error: *mut sks_error,
    prune: impl FnOnce(&Segment, &mut [u8]) -> crate::Result<()>,
) -> sks_status {
    // SAFETY: the caller's promise.
    unsafe {
        let status = guard(error, || {
            let segment = &borrow(segment, "segment")?.0;
            let zones = segment.zone_count();
            ensure!(zone_count == zones, Invalid, "zone_count is {zone_count}, and the segment has {zones}");
            prune(segment, slice_mut(keep_bits, zones.div_ceil(8), "keep_bits")?)
        });
        if status != SKS_OK && zone_count <= super::SKS_MAX_ZONES {
            answer_maybe(keep_bits, zone_count);
        }
        status
    }
}

/// Checks the stand-alone filter of this name, and gives a view of it in place.
///
/// Ownership: free `*out` with sks_bloom_free, before the segment. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_bloom(
    segment: *const sks_segment,
    name: *const c_char,
    out: *mut *mut sks_bloom,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || Ok(borrow(segment, "segment")?.0.bloom(text(name, "name")?)?.into()))) }
}

/// Checks the cuckoo filter of this name, and gives a view of it in place.
///
/// Ownership: free `*out` with sks_cuckoo_free, before the segment. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_cuckoo(
    segment: *const sks_segment,
    name: *const c_char,
    out: *mut *mut sks_cuckoo,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            create(out, || Ok(sks_cuckoo(Handle::Viewed(borrow(segment, "segment")?.0.cuckoo(text(name, "name")?)?))))
        })
    }
}

/// Checks the note of this name, and points `*data` and `*size` at it.
///
/// Ownership: the bytes are the segment's, until it is freed. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_note(
    segment: *const sks_segment,
    name: *const c_char,
    data: *mut *const c_void,
    size: *mut usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            let (data, size) = (borrow_mut(data, "data")?, borrow_mut(size, "size")?);
            (*data, *size) = (std::ptr::null(), 0);
            let note = borrow(segment, "segment")?.0.note(text(name, "name")?)?;
            (*data, *size) = (note.as_ptr().cast(), note.len());
            Ok(())
        })
    }
}

/// Checks every byte of the segment now.
///
/// Ownership: `segment` is borrowed for the call. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_verify(segment: *const sks_segment, error: *mut sks_error) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || borrow(segment, "segment")?.0.verify()) }
}

/// Closes a segment. NULL is ignored.
///
/// Ownership: takes `segment`. Threads: needs `segment`, and every view of it, to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_free(segment: *mut sks_segment) {
    // SAFETY: the header's contract.
    unsafe { destroy(segment) }
}
