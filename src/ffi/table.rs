//! A folder of Parquet files and its index. A build without the `parquet` feature lacks these functions.

use std::ffi::{c_char, c_void};

use super::arguments::*;
use super::{guard, read_kind, read_max_values, sks_advise_options, sks_error, sks_status};
use crate::Error;
use crate::table::{Canceller, Freshness, IndexOptions, Progress, Refreshed, Table};

/// Some Parquet files, and the place of their index. It holds no file open, and each call looks at the files afresh.
pub struct sks_table(pub(super) Table);

/// Options for sks_table_index. What is zero is as it was the last time, and otherwise as in sks_segment_options.
#[derive(Default)]
#[repr(C)]
pub struct sks_index_options {
    /// `sizeof(sks_index_options)`.
    pub struct_size: usize,
    /// The names of the columns that get a key index. A struct, list or map stands for all that is in it.
    pub columns: *const *const c_char,
    /// How many there are. With none, and `columns` not NULL, no column gets one.
    pub column_count: usize,
    /// The chance that a row group without the key is kept.
    pub false_rate: f64,
    /// One of SKS_INDEX_*.
    pub kind: u32,
    /// A row group with at most this many distinct values in a column lists them.
    pub max_values: u32,
    /// How many threads to start. Default none.
    pub threads: usize,
    /// In place of `columns`: has the advisor choose them afresh, and again in this way as the table grows. Only its
    /// `method`, `max_columns`, `budget` and `workload` count. With neither, a new index uses the advisor's defaults.
    pub advice: *const sks_advise_options,
    /// Passed to the callbacks below. Each may be NULL, runs on the caller's thread, and has to return.
    pub context: *mut c_void,
    /// Told after each file how many bytes of Parquet are done, out of all that need reading. If it returns false, the
    /// call fails soon after, and the index stays as it was.
    pub on_progress: Option<unsafe extern "C" fn(context: *mut c_void, done: u64, total: u64) -> bool>,
    /// After success, given the name of each column that has a key index.
    pub on_column: Option<unsafe extern "C" fn(context: *mut c_void, name: *const c_char)>,
    /// After success, told of a workload that could not count in full.
    pub on_warning: Option<unsafe extern "C" fn(context: *mut c_void, message: *const c_char)>,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_index_options {
    const FIRST_SIZE: usize = 9 * size_of::<usize>() + 16;
}

/// What sks_table_index did.
#[derive(Default)]
#[repr(C)]
pub struct sks_index_report {
    /// The caller sets it to `sizeof(sks_index_report)`.
    pub struct_size: usize,
    /// How many files were read because they were not indexed as they are now.
    pub indexed: usize,
    /// How many were indexed already.
    pub unchanged: usize,
    /// How many were read again, to merge their segments.
    pub compacted: usize,
    /// How many changed while they were being read, and so stay unindexed.
    pub unsettled: usize,
    /// The size of the whole index.
    pub bytes: u64,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_index_report {
    const FIRST_SIZE: usize = 5 * size_of::<usize>() + 8;
}

/// How many of a table's files are in each state.
#[derive(Default)]
#[repr(C)]
pub struct sks_freshness {
    /// The caller sets it to `sizeof(sks_freshness)`.
    pub struct_size: usize,
    /// As they were when they were indexed.
    pub fresh: usize,
    /// The index does not know them.
    pub unindexed: usize,
    /// They have changed since.
    pub changed: usize,
    /// They are in a damaged segment.
    pub damaged: usize,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_freshness {
    const FIRST_SIZE: usize = 5 * size_of::<usize>();
}

/// One column's summaries, which sks_table_inspect passes to its callback. It only ever gains fields.
#[repr(C)]
pub struct sks_column_report {
    /// `sizeof(sks_column_report)` in this release.
    pub struct_size: usize,
    /// Its name. A list's items are `name[]`, and a map's parts `name[keys]` and `name[values]`.
    pub column: *const c_char,
    /// Its type, in words.
    pub type_name: *const c_char,
    /// How many fresh files have it.
    pub files: usize,
    /// How many of their row groups have its bounds.
    pub row_groups: usize,
    /// How many have a value set.
    pub value_sets: usize,
    /// How many are in a Cuckoo Index.
    pub in_cuckoo_index: usize,
    /// How many have a Bloom filter.
    pub blooms: usize,
    /// The size of its bounds and value sets.
    pub bounds_bytes: u64,
    /// The size of its key index.
    pub key_bytes: u64,
}

/// # Safety
///
/// `out` is NULL or valid.
unsafe fn write_freshness(
    out: *mut sks_freshness,
    Freshness { fresh, unindexed, changed, damaged }: Freshness,
) -> crate::Result<()> {
    let report = sks_freshness { struct_size: 0, fresh, unindexed, changed, damaged };
    // SAFETY: the caller's promise.
    if out.is_null() { Ok(()) } else { unsafe { write_report(out, "freshness", &report) } }
}

/// Finds the table of `data`, which is a Parquet file, a folder or a glob. If `index` is NULL, the index of "logs" is
/// the folder "logs.skipstone".
///
/// Ownership: the paths are borrowed for the call; free `*out` with sks_table_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_table_open(
    data: *const c_char,
    index: *const c_char,
    out: *mut *mut sks_table,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        let index = || (!index.is_null()).then(|| file_path(index, "index")).transpose();
        guard(error, || create(out, || Table::locate(file_path(data, "data")?, index()?).map(sks_table)))
    }
}

/// Builds or refreshes the index. It reads the files that are new, changed or damaged in the index, and forgets the
/// deleted ones. Readers work meanwhile, and a second writer waits. `options` and `report` may be NULL.
///
/// Ownership: everything is borrowed for the call. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_table_index(
    table: *const sks_table,
    options: *const sks_index_options,
    report: *mut sks_index_report,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            let given = read_options(options)?;
            let columns = names(given.columns, given.column_count, "options.columns")?;
            let options = IndexOptions {
                columns: (!given.columns.is_null()).then_some(columns),
                advice: (!given.advice.is_null()).then(|| read_options(given.advice)?.advice()).transpose()?,
                kind: read_kind(given.kind)?,
                false_rate: unless_zero(given.false_rate),
                max_values: read_max_values(given.max_values),
                threads: given.threads,
            };
            let canceller = Canceller::default();
            let progress = |Progress { done, total }| {
                if given.on_progress.is_some_and(|goes_on| !goes_on(given.context, done, total)) {
                    canceller.cancel();
                }
            };
            let Refreshed { columns, warning, indexed, unchanged, compacted, unsettled, bytes, .. } =
                borrow(table, "table")?.0.cancelled_by(&canceller).index(&options, progress)?;
            for (callback, texts) in [(given.on_column, &columns[..]), (given.on_warning, warning.as_slice())] {
                callback
                    .into_iter()
                    .for_each(|tell| texts.iter().for_each(|text| tell(given.context, c_text(text).as_ptr())));
            }
            let done =
                sks_index_report { struct_size: 0, indexed, unchanged, compacted, unsettled: unsettled.len(), bytes };
            if report.is_null() { Ok(()) } else { write_report(report, "report", &done) }
        })
    }
}

/// Checks every byte of the index, and then that it agrees with every fresh file. The first problem is
/// SKS_ERR_DAMAGED. New and changed files are no problem. `freshness` may be NULL.
///
/// Ownership: everything is borrowed for the call. Threads: any; it starts `threads` if they are two or more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_table_verify(
    table: *const sks_table,
    threads: usize,
    freshness: *mut sks_freshness,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            let verified = borrow(table, "table")?.0.verify(threads, |_| {})?;
            write_freshness(freshness, verified.freshness)?;
            verified.problems.into_iter().next().map_or(Ok(()), |problem| Err(Error::Damaged(problem)))
        })
    }
}

/// Calls `each` with `context` and every column's report, in order of name. `each` and `freshness` may be NULL.
///
/// Ownership: a report and its strings are valid until `each` returns, which it has to do. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_table_inspect(
    table: *const sks_table,
    each: Option<unsafe extern "C" fn(context: *mut c_void, report: *const sks_column_report)>,
    context: *mut c_void,
    freshness: *mut sks_freshness,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            let report = borrow(table, "table")?.0.inspect()?;
            for (each, column) in each.into_iter().cycle().zip(report.columns) {
                let [name, type_name] = [column.column, column.column_type.to_string()].map(|text| c_text(&text));
                let report = sks_column_report {
                    struct_size: size_of::<sks_column_report>(),
                    column: name.as_ptr(),
                    type_name: type_name.as_ptr(),
                    files: column.files,
                    row_groups: column.row_groups,
                    value_sets: column.value_sets,
                    in_cuckoo_index: column.in_cuckoo_index,
                    blooms: column.blooms,
                    bounds_bytes: column.bounds_bytes,
                    key_bytes: column.key_bytes,
                };
                each(context, &report);
            }
            write_freshness(freshness, report.freshness)
        })
    }
}

/// Frees a table. NULL is ignored.
///
/// Ownership: takes `table`. Threads: needs `table` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_table_free(table: *mut sks_table) {
    // SAFETY: the header's contract.
    unsafe { destroy(table) }
}
