//! Pruning a table, or a list of files. A build without the `parquet` feature lacks these functions.

use std::ffi::{CString, c_char};
use std::os::unix::ffi::OsStrExt;

use super::arguments::*;
use super::{ArrowSchema, guard, sks_error, sks_predicate, sks_status, sks_table};
use crate::bits;
use crate::error::fail;
use crate::table::{Pruned, Reason, prune_files};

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
    warnings: Vec<CString>,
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

impl From<&Pruned> for sks_pruned_info {
    fn from(pruned: &Pruned) -> Self {
        let (kept_files, kept_row_groups) = (pruned.kept.len(), pruned.kept_row_groups());
        Self { struct_size: 0, kept_files, kept_row_groups, files: pruned.files, row_groups: pruned.row_groups }
    }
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
        let warnings = pruned.warnings.iter().map(|warning| c_text(warning)).collect();
        sks_pruned { pruned, paths, warnings }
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
    // SAFETY: the header's contract.
    unsafe { guard(error, || write_report(info, "info", &(&borrow(pruned, "pruned")?.pruned).into())) }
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
            let sks_pruned { pruned, paths, .. } = borrow(pruned, "pruned")?;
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

/// One of the reasons why more was kept than needed, such as damage or a condition that cannot skip. They are numbered
/// from 0, and past the last it is NULL.
///
/// Ownership: the text is `pruned`'s, until that is freed. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_pruned_warning(pruned: *const sks_pruned, number: usize) -> *const c_char {
    // SAFETY: the header's contract.
    let warning = unsafe { pruned.as_ref() }.and_then(|pruned| pruned.warnings.get(number));
    warning.map_or(std::ptr::null(), |warning| warning.as_ptr())
}

/// Frees a result. NULL is ignored.
///
/// Ownership: takes `pruned`. Threads: needs `pruned` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_pruned_free(pruned: *mut sks_pruned) {
    // SAFETY: the header's contract.
    unsafe { destroy(pruned) }
}

/// For a host that lists and reads Parquet files itself: sets the bit in `keep_bits` of each of `count` paths whose
/// file may hold a matching row, going by the indexes beside them. It opens no Parquet file, and keeps those that no
/// index knows as they are now.
///
/// `types` is a struct with a field for each tested column, named as in `id`, `address.city` or `tags[]`, and of the
/// type that the host reads it as. A test keeps a file that lacks the column, or whose type does not convert to that one
/// exactly. A name that is there several times may have any of its types. Partition folders are left to the host.
///
/// Ownership: everything is borrowed for the call. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_prune_files(
    paths: *const *const c_char,
    count: usize,
    predicate: *const sks_predicate,
    types: *const ArrowSchema,
    keep_bits: *mut u8,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            let keep_bits = slice_mut(keep_bits, count.div_ceil(8), "keep_bits")?;
            bits::set_all(keep_bits, count);
            let paths = slice(paths, count, "paths")?
                .iter()
                .map(|&path| file_path(path, "a path"))
                .collect::<crate::Result<Vec<_>>>()?;
            let kept = prune_files(&paths, &borrow(predicate, "predicate")?.tree, &borrow(types, "types")?.fields()?)?;
            keep_bits.copy_from_slice(kept.bitmap());
            Ok(())
        })
    }
}
