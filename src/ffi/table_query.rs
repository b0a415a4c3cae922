//! Pruning a table, and finding its rows. A build without the `parquet` feature lacks these functions.

use std::ffi::{CString, c_char};
use std::os::unix::ffi::OsStrExt;

use arrow_array::RecordBatchIterator;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_schema::ArrowError;

use super::arguments::*;
use super::{guard, sks_error, sks_predicate, sks_status, sks_table};
use crate::error::fail;
use crate::table::{FindOptions, Pruned, Reason};

/// The index could not rule the file out.
pub const SKS_REASON_MATCH: u32 = 0;
/// The index does not know it.
pub const SKS_REASON_UNINDEXED: u32 = 1;
/// It has changed since it was indexed.
pub const SKS_REASON_CHANGED: u32 = 2;
/// Its part of the index cannot be read.
pub const SKS_REASON_DAMAGED: u32 = 3;

/// The files and row groups that a query has to read.
pub struct sks_pruned {
    pruned: Pruned,
    paths: Vec<CString>,
}

/// What sks_pruned_describe reports.
#[derive(Default)]
#[repr(C)]
pub struct sks_pruned_info {
    /// The caller sets it to `sizeof(sks_pruned_info)`.
    pub struct_size: usize,
    /// How many files are kept.
    pub kept_files: usize,
    /// How many row groups are kept.
    pub kept_row_groups: usize,
    /// How many files the table has.
    pub files: usize,
    /// How many row groups it has.
    pub row_groups: usize,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_pruned_info {
    const FIRST_SIZE: usize = 5 * size_of::<usize>();
}

/// What sks_pruned_file reports.
#[derive(Default)]
#[repr(C)]
pub struct sks_kept_file {
    /// The caller sets it to `sizeof(sks_kept_file)`.
    pub struct_size: usize,
    /// Opens from the working directory.
    pub path: *const c_char,
    /// Every row group that is not ruled out, in order.
    pub row_groups: *const usize,
    /// How many there are, which is at least one.
    pub row_group_count: usize,
    /// One of SKS_REASON_*.
    pub reason: u32,
    /// Zero.
    pub reserved: u32,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_kept_file {
    const FIRST_SIZE: usize = 4 * size_of::<usize>() + 8;
}

/// Options for sks_table_find.
#[derive(Default)]
#[repr(C)]
pub struct sks_find_options {
    /// `sizeof(sks_find_options)`.
    pub struct_size: usize,
    /// The names of the columns, or fields of structs, to return. Default all, and then the partition keys.
    pub select: *const *const c_char,
    /// How many there are. With none, and `select` not NULL, batches have only a length.
    pub select_count: usize,
    /// The most rows. Default all.
    pub limit: usize,
    /// How many threads to start. Default none.
    pub threads: usize,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_find_options {
    const FIRST_SIZE: usize = 5 * size_of::<usize>();
}

/// Finds the row groups in which a predicate may be true. New, changed and damaged mean "read it". After a failure,
/// read everything.
///
/// Ownership: the arguments are borrowed for the call; free `*out` with sks_pruned_free. Threads: any; it starts up to
/// `threads` if they are two or more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_table_prune(
    table: *const sks_table,
    predicate: *const sks_predicate,
    threads: usize,
    out: *mut *mut sks_pruned,
    error: *mut sks_error,
) -> sks_status {
    let handle = |pruned: Pruned| {
        let paths = pruned
            .kept
            .iter()
            .map(|file| CString::new(file.path.as_os_str().as_bytes()).expect("a path has no NUL"))
            .collect();
        sks_pruned { pruned, paths }
    };
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            create(out, || borrow(table, "table")?.0.prune(&borrow(predicate, "predicate")?.tree, threads).map(handle))
        })
    }
}

/// Fills in `info`, whose `struct_size` the caller has set.
///
/// Ownership: everything is borrowed for the call. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_pruned_describe(
    pruned: *const sks_pruned,
    info: *mut sks_pruned_info,
    error: *mut sks_error,
) -> sks_status {
    let describe = |pruned: &Pruned| sks_pruned_info {
        struct_size: 0,
        kept_files: pruned.kept.len(),
        kept_row_groups: pruned.kept_row_groups(),
        files: pruned.files,
        row_groups: pruned.row_groups,
    };
    // SAFETY: the header's contract.
    unsafe { guard(error, || write_report(info, "info", &describe(&borrow(pruned, "pruned")?.pruned))) }
}

/// Fills in `file`, whose `struct_size` the caller has set, for one of the kept files. They are in order of path.
///
/// Ownership: what `file` points at is `pruned`'s, until that is freed. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_pruned_file(
    pruned: *const sks_pruned,
    number: usize,
    file: *mut sks_kept_file,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            let sks_pruned { pruned, paths } = borrow(pruned, "pruned")?;
            let Some(kept) = pruned.kept.get(number) else {
                fail!(Invalid, "there is no kept file {number} among {}", paths.len())
            };
            let reason = match kept.reason {
                Reason::Match => SKS_REASON_MATCH,
                Reason::Unindexed => SKS_REASON_UNINDEXED,
                Reason::Changed => SKS_REASON_CHANGED,
                Reason::Damaged => SKS_REASON_DAMAGED,
            };
            let (path, row_groups, row_group_count) =
                (paths[number].as_ptr(), kept.row_groups.as_ptr(), kept.row_groups.len());
            write_report(
                file,
                "file",
                &sks_kept_file { path, row_groups, row_group_count, reason, ..Default::default() },
            )
        })
    }
}

/// Frees a result. NULL is ignored.
///
/// Ownership: takes `pruned`. Threads: needs `pruned` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_pruned_free(pruned: *mut sks_pruned) {
    // SAFETY: the header's contract.
    unsafe { destroy(pruned) }
}

/// Makes `*out` a stream of the rows for which a predicate is true, in the order of the files and of their rows. The
/// predicate cannot have an unknown part. A column that a file lacks is null, and one whose type differs between files
/// gets a type that holds them all. `options` may be NULL. After a failure, `out->release` is NULL.
///
/// Ownership: the arguments are borrowed for the call; call `out->release`, which waits for any threads. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_table_find(
    table: *const sks_table,
    predicate: *const sks_predicate,
    options: *const sks_find_options,
    out: *mut FFI_ArrowArrayStream,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract. What `out` held is not released, since it need not be initialised.
    unsafe {
        guard(error, || {
            borrow_mut(out.cast::<std::mem::MaybeUninit<FFI_ArrowArrayStream>>(), "out")?
                .write(FFI_ArrowArrayStream::empty());
            let given = read_options(options)?;
            let select = names(given.select, given.select_count, "options.select")?;
            let (select, limit) = ((!given.select.is_null()).then_some(select), unless_zero(given.limit));
            let options = FindOptions { select, limit, threads: given.threads };
            let matches = borrow(table, "table")?.0.find(&borrow(predicate, "predicate")?.tree, &options)?;
            let schema = matches.schema().clone();
            let batches = matches.map(|batch| batch.map_err(|error| ArrowError::ExternalError(error.into())));
            out.write(FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(batches, schema))));
            Ok(())
        })
    }
}
