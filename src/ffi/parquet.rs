//! The Bloom filters inside Parquet files. A build without the `parquet` feature lacks these functions.

use std::ffi::{CString, c_char};

use super::arguments::*;
use super::{SKS_OK, guard, sks_error, sks_keys, sks_status};
use crate::Result;
use crate::bloom::DEFAULT_FALSE_RATE;
use crate::error::ensure;
use crate::parquet::{AddOptions, Leaf, ParquetFile, Verdict, add_filters};
use crate::predicate::Literal;

/// Proof that the row group does not hold the value.
pub const SKS_VERDICT_ABSENT: u8 = 0;
/// The row group may hold the value.
pub const SKS_VERDICT_MAYBE: u8 = 1;
/// The column chunk has no filter, or one that is unknown or not trusted.
pub const SKS_VERDICT_NO_FILTER: u8 = 2;

/// A Parquet file whose footer has been read.
pub struct sks_parquet {
    file: ParquetFile,
    paths: Vec<CString>,
}

/// What sks_parquet_list reports about one column chunk. All zeros if it has no filter.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct sks_parquet_filter {
    /// Where the filter's header starts.
    pub offset: u64,
    /// Of the header and the bitset, or 0 if that is not known.
    pub length: u64,
    /// How many bits are set, if the filter is usable.
    pub bits_set: u64,
    /// The chance of "maybe" for an absent value, if the filter is usable.
    pub false_rate: f64,
    /// 1 if the filter is understood and trusted, and otherwise 0.
    pub usable: u32,
    /// Room to grow.
    pub reserved: [u32; 7],
}

/// Options for sks_parquet_add_filters.
#[derive(Default)]
#[repr(C)]
pub struct sks_parquet_add_options {
    /// `sizeof(sks_parquet_add_options)`.
    pub struct_size: usize,
    /// Each chunk's filter is the smallest power of two that keeps this rate for its distinct values. Default 0.01.
    pub false_rate: f64,
    /// How many threads to start. Default none.
    pub threads: usize,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_parquet_add_options {
    const FIRST_SIZE: usize = 2 * size_of::<usize>() + 8;
}

/// Opens a Parquet file and reads its footer. An encrypted file is SKS_ERR_UNSUPPORTED.
///
/// Ownership: free `*out` with sks_parquet_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_parquet_open(
    path: *const c_char,
    out: *mut *mut sks_parquet,
    error: *mut sks_error,
) -> sks_status {
    let handle = |file: ParquetFile| {
        let paths = file.leaves().iter().map(|leaf| c_text(leaf.path())).collect();
        sks_parquet { file, paths }
    };
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || ParquetFile::open(file_path(path, "path")?).map(handle))) }
}

/// How many row groups the file has, or 0 for NULL.
///
/// Ownership: `file` is borrowed for the call. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_parquet_row_group_count(file: *const sks_parquet) -> usize {
    // SAFETY: the header's contract.
    unsafe { file.as_ref() }.map_or(0, |handle| handle.file.row_group_count())
}

/// The path of the leaf column at `position`, such as "id" or "tags.list.element", or NULL past the last.
///
/// Ownership: the string is the file's, until it is freed. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_parquet_column(file: *const sks_parquet, position: usize) -> *const c_char {
    // SAFETY: the header's contract.
    unsafe { file.as_ref() }
        .and_then(|handle| handle.paths.get(position))
        .map_or(std::ptr::null(), |path| path.as_ptr())
}

/// Describes the filter of `column` in each row group. `count` is the number of row groups.
///
/// Ownership: everything is borrowed for the call. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_parquet_list(
    file: *const sks_parquet,
    column: *const c_char,
    filters: *mut sks_parquet_filter,
    count: usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            let (file, filters) = (&borrow(file, "file")?.file, slice_mut(filters, count, "filters")?);
            let expected = file.row_group_count();
            ensure!(count == expected, Invalid, "count is {count}, and the file has {expected} row groups");
            filters.fill(sks_parquet_filter::default());
            for info in file.filters(std::slice::from_ref(file.leaf(text(column, "column")?)?))? {
                let filter = &mut filters[info.row_group];
                (filter.offset, filter.length) = (info.offset, info.length.unwrap_or(0));
                if let Ok(stats) = info.stats {
                    (filter.bits_set, filter.false_rate, filter.usable) = (stats.bits_set, stats.false_rate, 1);
                }
            }
            Ok(())
        })
    }
}

/// # Safety
///
/// The pointers are NULL or valid, and `verdicts` has room for `count`.
unsafe fn answer(
    (file, column, values): (*const sks_parquet, *const c_char, *const sks_keys),
    (verdicts, count): (*mut u8, usize),
    error: *mut sks_error,
    probe: fn(&ParquetFile, &Leaf, &[Literal]) -> Result<Vec<Verdict>>,
) -> sks_status {
    // SAFETY: the caller's promise.
    unsafe {
        let status = guard(error, || {
            let file = &borrow(file, "file")?.file;
            let leaf = file.leaf(text(column, "column")?)?;
            let found = probe(file, leaf, &sks_keys::with(values, |keys| Literal::of_keys(keys, leaf.column_type()))?)?;
            ensure!(count == found.len(), Invalid, "count is {count}, and there are {} verdicts", found.len());
            let slots = slice_mut(verdicts, count, "verdicts")?;
            slots.iter_mut().zip(found).for_each(|(slot, verdict)| *slot = verdict as u8);
            Ok(())
        });
        if status != SKS_OK {
            slice_mut(verdicts, count, "").unwrap_or_default().fill(SKS_VERDICT_MAYBE);
        }
        status
    }
}

/// Writes an SKS_VERDICT_* for each row group: whether `column` may hold any of `values` there. `count` is the number
/// of row groups. Values are cast to the column's type in this file, and strings may spell any type, as in
/// "2026-01-31". On failure every verdict is SKS_VERDICT_MAYBE.
///
/// Ownership: everything is borrowed for the call. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_parquet_probe(
    file: *const sks_parquet,
    column: *const c_char,
    values: *const sks_keys,
    verdicts: *mut u8,
    count: usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { answer((file, column, values), (verdicts, count), error, ParquetFile::probe) }
}

/// As sks_parquet_probe, with a verdict on each value: `verdicts[row_group * values->count + value]`. `count` is the
/// number of row groups times the number of values.
///
/// Ownership: everything is borrowed for the call. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_parquet_probe_each(
    file: *const sks_parquet,
    column: *const c_char,
    values: *const sks_keys,
    verdicts: *mut u8,
    count: usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { answer((file, column, values), (verdicts, count), error, ParquetFile::probe_each) }
}

/// Closes a file. NULL is ignored.
///
/// Ownership: takes `file`. Threads: needs `file` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_parquet_free(file: *mut sks_parquet) {
    // SAFETY: the header's contract.
    unsafe { destroy(file) }
}

/// Writes the Parquet file `input` to `output`, which may be the same file, with filters added for `columns` and
/// nothing re-encoded. The output appears whole or not at all, with the permissions of the input. Chunks that have a
/// good enough filter keep it. `options` may be NULL.
///
/// Ownership: everything is borrowed for the call. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_parquet_add_filters(
    input: *const c_char,
    output: *const c_char,
    columns: *const *const c_char,
    column_count: usize,
    options: *const sks_parquet_add_options,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            let given = read_options(options)?;
            let options = AddOptions {
                columns: names(columns, column_count, "columns")?,
                false_rate: or_default(given.false_rate, DEFAULT_FALSE_RATE),
                threads: given.threads,
            };
            add_filters(file_path(input, "input")?, file_path(output, "output")?, &options).map(drop)
        })
    }
}
