//! Writing segments.

use std::ffi::{c_char, c_void};

use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::arguments::*;
use super::cuckoo::reading;
use super::{guard, guard_change, sks_bloom, sks_cuckoo, sks_error, sks_keys, sks_status};
use crate::Result;
use crate::bloom::check_false_rate;
use crate::segment::{DEFAULT_FALSE_RATE, MAX_ZONES, SegmentWriter};

/// The most zones in one segment.
pub const SKS_MAX_ZONES: usize = 268_435_456;
const _: () = assert!(SKS_MAX_ZONES == MAX_ZONES);

/// Collects a segment's contents in memory. A zone that is given no summary for a column is always kept. Names are
/// UTF-8. Any failure to add poisons the writer, which can then write nothing.
pub struct sks_segment_writer {
    writer: SegmentWriter,
    false_rate: f64,
}

/// Options for sks_segment_writer_new.
#[derive(Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct sks_segment_options {
    /// `sizeof(sks_segment_options)`.
    pub struct_size: usize,
    /// How many zones there are. They are numbered from 0.
    pub zone_count: usize,
    /// For sks_segment_writer_add_keys: the chance that a zone without the key is kept. Default 0.0001.
    pub false_rate: f64,
}

impl Extensible for sks_segment_options {
    const FIRST_SIZE: usize = 2 * size_of::<usize>() + 8;
}

/// # Safety
///
/// The pointers are NULL or valid.
unsafe fn add(
    writer: *mut sks_segment_writer,
    name: *const c_char,
    error: *mut sks_error,
    add: impl FnOnce(&mut sks_segment_writer, &str) -> Result<()>,
) -> sks_status {
    // SAFETY: the caller's promise.
    unsafe {
        guard_change(
            (writer, "writer"),
            error,
            |handle| handle.writer.poison(),
            |handle| add(handle, text(name, "the name")?),
        )
    }
}

/// Makes a writer. With NULL `options` it has no zones, and holds only stand-alone filters and notes.
///
/// Ownership: free `*out` with sks_segment_writer_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_writer_new(
    options: *const sks_segment_options,
    out: *mut *mut sks_segment_writer,
    error: *mut sks_error,
) -> sks_status {
    let make = |options: sks_segment_options| {
        let false_rate = or_default(options.false_rate, DEFAULT_FALSE_RATE);
        check_false_rate(false_rate)?;
        Ok(sks_segment_writer { writer: SegmentWriter::new(options.zone_count)?, false_rate })
    };
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || make(read_options(options)?))) }
}

/// Summarises a column of one zone from all of its keys. For a zone that comes in batches, finish an sks_adaptive and
/// use sks_segment_writer_add_filter.
///
/// Ownership: everything is borrowed for the call. Threads: needs `writer` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_writer_add_keys(
    writer: *mut sks_segment_writer,
    column: *const c_char,
    zone: usize,
    keys: *const sks_keys,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        add(writer, column, error, |handle, column| {
            sks_keys::with(keys, |keys| handle.writer.add_keys(column, zone, keys, handle.false_rate))
        })
    }
}

/// Summarises a column of one zone with an SKS_BLOOM_CACHE_LINE filter of all of its keys.
///
/// Ownership: the filter is copied. Threads: needs `writer` to itself, and none may change `bloom`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_writer_add_filter(
    writer: *mut sks_segment_writer,
    column: *const c_char,
    zone: usize,
    bloom: *const sks_bloom,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        add(writer, column, error, |handle, column| {
            handle.writer.add_filter(column, zone, borrow(bloom, "bloom")?.view())
        })
    }
}

/// Stores a stand-alone filter of either layout under a name.
///
/// Ownership: the filter is copied. Threads: needs `writer` to itself, and none may change `bloom`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_writer_add_bloom(
    writer: *mut sks_segment_writer,
    name: *const c_char,
    bloom: *const sks_bloom,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { add(writer, name, error, |handle, name| handle.writer.add_bloom(name, borrow(bloom, "bloom")?.view())) }
}

/// Stores a cuckoo filter under a name.
///
/// Ownership: the filter is copied. Threads: needs `writer` to itself, and none may change `cuckoo`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_writer_add_cuckoo(
    writer: *mut sks_segment_writer,
    name: *const c_char,
    cuckoo: *const sks_cuckoo,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        add(
            writer,
            name,
            error,
            |handle, name| reading!(borrow(cuckoo, "cuckoo")?, filter => handle.writer.add_cuckoo(name, filter)),
        )
    }
}

/// Stores the host's own bytes under a name, such as which storage each zone stands for.
///
/// Ownership: the bytes are copied. Threads: needs `writer` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_writer_add_note(
    writer: *mut sks_segment_writer,
    name: *const c_char,
    data: *const c_void,
    size: usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { add(writer, name, error, |handle, name| handle.writer.add_note(name, bytes(data, size, "data")?)) }
}

/// Writes the segment under a temporary name, syncs it, renames it to `path` and syncs the folder. A crash leaves what
/// was there before, or the whole segment.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `writer`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_writer_write(
    writer: *const sks_segment_writer,
    path: *const c_char,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || borrow(writer, "writer")?.writer.write(file_path(path, "path")?)) }
}

/// How many bytes sks_segment_writer_serialize writes, or 0 for NULL.
///
/// Ownership: `writer` is borrowed for the call. Threads: any, while none changes `writer`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_writer_serialized_size(writer: *const sks_segment_writer) -> usize {
    // SAFETY: the header's contract.
    unsafe { writer.as_ref() }.map_or(0, |handle| handle.writer.byte_size())
}

/// Writes the segment to the front of `buffer`, for a host that stores it in its own way.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `writer`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_writer_serialize(
    writer: *const sks_segment_writer,
    buffer: *mut c_void,
    capacity: usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || borrow(writer, "writer")?.writer.write_into(slice_mut(buffer.cast(), capacity, "buffer")?))
    }
}

/// Frees a writer. NULL is ignored.
///
/// Ownership: takes `writer`. Threads: needs `writer` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_writer_free(writer: *mut sks_segment_writer) {
    // SAFETY: the header's contract.
    unsafe { destroy(writer) }
}
