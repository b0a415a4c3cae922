//! Writing segments.

use std::ffi::{c_char, c_void};

use super::arguments::*;
use super::cuckoo::reading;
use super::{ArrowArray, ArrowSchema, guard, guard_change, sks_bloom, sks_cuckoo, sks_error, sks_keys, sks_status};
use crate::error::{InFile, fail};
use crate::segment::{IndexKind, MAX_ZONES, SegmentWriter, SummaryOptions};
use crate::{Result, durable};

/// Whichever kind of key index is smaller.
pub const SKS_INDEX_AUTO: u32 = 1;
/// A Bloom filter for each zone.
pub const SKS_INDEX_BLOOM: u32 = 2;
/// One Cuckoo Index for all the zones. A key that is there gets exactly its zones.
pub const SKS_INDEX_CUCKOO: u32 = 3;
// So that the kind which the advisor gives can be passed on as it is.
const _: () = assert!(SKS_INDEX_BLOOM == super::SKS_SUMMARY_BLOOM && SKS_INDEX_CUCKOO == super::SKS_SUMMARY_CUCKOO);

/// For `max_values`, where zero is the default: no zone lists its values.
pub const SKS_NO_VALUE_SETS: u32 = 0xffff_ffff;

/// The most zones in one segment.
pub const SKS_MAX_ZONES: usize = 268_435_456;
const _: () = assert!(SKS_MAX_ZONES == MAX_ZONES);

/// Collects a segment's contents in memory. A zone that is given no summary for a column is always kept. Names are
/// UTF-8. Any failure to add poisons the writer, which can then write nothing.
pub struct sks_segment_writer {
    writer: SegmentWriter,
    /// The segment, if it has been built since the last addition.
    built: Option<Vec<u8>>,
}

impl sks_segment_writer {
    fn built(&mut self) -> Result<&[u8]> {
        let bytes = self.built.take().map_or_else(|| self.writer.to_bytes(), Ok)?;
        Ok(self.built.insert(bytes))
    }
}

/// Options for sks_segment_writer_new.
#[derive(Default)]
#[repr(C)]
pub struct sks_segment_options {
    /// `sizeof(sks_segment_options)`.
    pub struct_size: usize,
    /// How many zones there are. They are numbered from 0.
    pub zone_count: usize,
    /// The chance that a zone without the key is kept. Default 0.0001.
    pub false_rate: f64,
    /// For sks_segment_writer_add_batch: the names of the columns that get a key index. A struct, list or map stands
    /// for all that is in it.
    pub key_columns: *const *const c_char,
    /// How many there are.
    pub key_column_count: usize,
    /// One of SKS_INDEX_*. Default SKS_INDEX_AUTO.
    pub kind: u32,
    /// A zone with at most this many distinct values in a column lists them. Default 100, and at most 10,000.
    /// It may be SKS_NO_VALUE_SETS.
    pub max_values: u32,
    /// How many threads to start for building a Cuckoo Index. Default none.
    pub threads: usize,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_segment_options {
    const FIRST_SIZE: usize = 5 * size_of::<usize>() + 16;
}

/// Zero leaves it to the default.
pub(super) fn read_kind(kind: u32) -> Result<Option<IndexKind>> {
    Ok(match kind {
        0 => None,
        SKS_INDEX_AUTO => Some(IndexKind::Auto),
        SKS_INDEX_CUCKOO => Some(IndexKind::Cuckoo),
        SKS_INDEX_BLOOM => Some(IndexKind::Bloom),
        unknown => fail!(Invalid, "unknown kind of index {unknown}"),
    })
}

/// Zero leaves it to the default.
pub(super) fn read_max_values(max_values: u32) -> Option<usize> {
    if max_values == SKS_NO_VALUE_SETS { Some(0) } else { unless_zero(max_values as usize) }
}

/// Options with no key columns, in which zero is the default.
pub(super) fn read_summaries(kind: u32, false_rate: f64, max_values: u32) -> Result<SummaryOptions> {
    let defaults = SummaryOptions::default();
    Ok(SummaryOptions {
        kind: read_kind(kind)?.unwrap_or(defaults.kind),
        false_rate: or_default(false_rate, defaults.false_rate),
        max_values: read_max_values(max_values).unwrap_or(defaults.max_values),
        ..defaults
    })
}

/// # Safety
///
/// Both pointers are NULL or valid.
unsafe fn change(
    writer: *mut sks_segment_writer,
    error: *mut sks_error,
    change: impl FnOnce(&mut SegmentWriter) -> Result<()>,
) -> sks_status {
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(handle) = writer.as_mut() {
            handle.built = None;
        }
        guard_change((writer, "writer"), error, |handle| handle.writer.poison(), |handle| change(&mut handle.writer))
    }
}

/// # Safety
///
/// The pointers are NULL or valid.
unsafe fn add(
    writer: *mut sks_segment_writer,
    name: *const c_char,
    error: *mut sks_error,
    add: impl FnOnce(&mut SegmentWriter, &str) -> Result<()>,
) -> sks_status {
    // SAFETY: the caller's promise.
    unsafe { change(writer, error, |writer| add(writer, text(name, "the name")?)) }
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
    let make = |given: sks_segment_options| {
        let options = SummaryOptions {
            // SAFETY: the header's contract.
            key_columns: unsafe { names(given.key_columns, given.key_column_count, "options.key_columns") }?,
            ..read_summaries(given.kind, given.false_rate, given.max_values)?
        };
        Ok(sks_segment_writer {
            writer: SegmentWriter::with_options(given.zone_count, options, given.threads)?,
            built: None,
        })
    };
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || make(read_options(options)?))) }
}

/// Summarises every column of some of a zone's rows, which are a struct array as for a record batch. Each column gets
/// its bounds, counts and value set, and the key columns a key index. Unions and intervals get no summary. A zone's
/// batches come one after another, with the same schema.
///
/// Ownership: everything is borrowed for the call. Threads: needs `writer` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_writer_add_batch(
    writer: *mut sks_segment_writer,
    zone: usize,
    schema: *const ArrowSchema,
    array: *const ArrowArray,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        change(writer, error, |writer| {
            writer.add_batch(zone, &borrow(array, "array")?.record_batch(borrow(schema, "schema")?)?)
        })
    }
}

/// Summarises one column of a zone from all of its keys, and gives it a key index.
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
        add(writer, column, error, |writer, column| sks_keys::with(keys, |keys| writer.add_keys(column, zone, keys)))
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
        add(writer, column, error, |writer, column| writer.add_filter(column, zone, borrow(bloom, "bloom")?.view()))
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
    unsafe { add(writer, name, error, |writer, name| writer.add_bloom(name, borrow(bloom, "bloom")?.view())) }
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
            |writer, name| reading!(borrow(cuckoo, "cuckoo")?, filter => writer.add_cuckoo(name, filter)),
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
    unsafe { add(writer, name, error, |writer, name| writer.add_note(name, bytes(data, size, "data")?)) }
}

/// Writes the segment under a temporary name, syncs it, renames it to `path` and syncs the folder. A crash leaves what
/// was there before, or the whole segment.
///
/// Ownership: everything is borrowed for the call. Threads: needs `writer` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_writer_write(
    writer: *mut sks_segment_writer,
    path: *const c_char,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            let path = file_path(path, "path")?;
            durable::write(path, borrow_mut(writer, "writer")?.built()?).in_file(path)
        })
    }
}

/// Builds the segment, and tells how many bytes sks_segment_writer_serialize writes. It is 0 if that would fail.
///
/// Ownership: `writer` is borrowed for the call. Threads: needs `writer` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_writer_serialized_size(writer: *mut sks_segment_writer) -> usize {
    let mut size = 0;
    // SAFETY: the header's contract.
    unsafe { guard(std::ptr::null_mut(), || borrow_mut(writer, "writer")?.built().map(|bytes| size = bytes.len())) };
    size
}

/// Writes the segment to the front of `buffer`, for a host that stores it in its own way.
///
/// Ownership: everything is borrowed for the call. Threads: needs `writer` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_writer_serialize(
    writer: *mut sks_segment_writer,
    buffer: *mut c_void,
    capacity: usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || copy_out("segment", borrow_mut(writer, "writer")?.built()?, buffer, capacity)) }
}

/// Frees a writer. NULL is ignored.
///
/// Ownership: takes `writer`. Threads: needs `writer` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_segment_writer_free(writer: *mut sks_segment_writer) {
    // SAFETY: the header's contract.
    unsafe { destroy(writer) }
}
