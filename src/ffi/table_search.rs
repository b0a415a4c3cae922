//! Finding a table's rows. A build without the `parquet` feature lacks these functions.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_schema::ffi::FFI_ArrowSchema;

use super::arguments::*;
use super::{ArrowSchema, guard, sks_error, sks_predicate, sks_pruned_info, sks_status, sks_table};
use crate::table::{FindOptions, Matches, Search, export_stream};
use crate::{Error, Result};

/// A search that is planned and has read no rows yet, for a host that needs the columns before it chooses among them.
pub struct sks_search {
    search: Search,
    options: FindOptions,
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
    /// The most rows. Zero is the default, which is all of them, so a host answers LIMIT 0 itself.
    pub limit: usize,
    /// How many threads to start. Default none.
    pub threads: usize,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_find_options {
    const FIRST_SIZE: usize = 5 * size_of::<usize>();
}

/// # Safety
///
/// The pointers are NULL or valid.
unsafe fn plan(
    table: *const sks_table,
    predicate: *const sks_predicate,
    options: *const sks_find_options,
) -> Result<sks_search> {
    // SAFETY: the caller's promise.
    unsafe {
        let given = read_options(options)?;
        let select =
            Some(names(given.select, given.select_count, "options.select")?).filter(|_| !given.select.is_null());
        let options = FindOptions { select, limit: unless_zero(given.limit), threads: given.threads };
        Ok(sks_search {
            search: borrow(table, "table")?.0.search(&borrow(predicate, "predicate")?.tree, &options)?,
            options,
        })
    }
}

/// # Safety
///
/// The pointers are NULL or valid. What `out` held is not released, since it need not be initialised.
unsafe fn export(
    out: *mut FFI_ArrowArrayStream,
    error: *mut sks_error,
    find: impl FnOnce() -> Result<Matches>,
) -> sks_status {
    // SAFETY: the caller's promise.
    unsafe {
        guard(error, || {
            let out = borrow_mut(out.cast::<MaybeUninit<FFI_ArrowArrayStream>>(), "out")?
                .write(FFI_ArrowArrayStream::empty());
            let matches = find()?;
            *out = export_stream(matches.schema().clone(), matches);
            Ok(())
        })
    }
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
    // SAFETY: the header's contract.
    unsafe {
        export(out, error, || {
            plan(table, predicate, options).and_then(|planned| planned.search.read(None, &planned.options))
        })
    }
}

/// Plans what sks_table_find would read, from the files as they are now.
///
/// Ownership: the arguments are borrowed for the call; free `*out` with sks_search_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_table_search(
    table: *const sks_table,
    predicate: *const sks_predicate,
    options: *const sks_find_options,
    out: *mut *mut sks_search,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || plan(table, predicate, options))) }
}

/// Makes `*schema` a struct of the search's columns, and fills in `info`, which may be NULL, with what it will read.
///
/// Ownership: after success, call `schema->release`. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_search_describe(
    search: *const sks_search,
    schema: *mut ArrowSchema,
    info: *mut sks_pruned_info,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract. Both schemas are the C Data Interface's struct.
    unsafe {
        guard(error, || {
            let (search, out) = (
                &borrow(search, "search")?.search,
                borrow_mut(schema.cast::<MaybeUninit<FFI_ArrowSchema>>(), "schema")?,
            );
            if !info.is_null() {
                write_report(info, "info", &search.pruned().into())?;
            }
            out.write(
                FFI_ArrowSchema::try_from(&**search.schema()).map_err(|cause| Error::Unsupported(cause.to_string()))?,
            );
            Ok(())
        })
    }
}

/// As sks_table_find, for the `count` columns at these positions in the search's schema, or if `columns` is NULL, for
/// all. It can be called again. A file that has changed since the search was planned is an error of the stream.
///
/// Ownership: call `out->release`, which waits for any threads. The stream does not need `search`. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_search_read(
    search: *const sks_search,
    columns: *const usize,
    count: usize,
    out: *mut FFI_ArrowArrayStream,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        export(out, error, || {
            let sks_search { search, options } = borrow(search, "search")?;
            search.read(Some(slice(columns, count, "columns")?).filter(|_| !columns.is_null()), options)
        })
    }
}

/// Frees a search. NULL is ignored.
///
/// Ownership: takes `search`. Threads: needs `search` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_search_free(search: *mut sks_search) {
    // SAFETY: the header's contract.
    unsafe { destroy(search) }
}
