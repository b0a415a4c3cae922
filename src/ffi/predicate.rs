//! Predicates, from SQL text or built a node at a time.

use std::ffi::c_char;

use super::arguments::*;
use super::{guard, read_comparison, sks_error, sks_keys, sks_status};
use crate::Result;
use crate::error::{ensure, fail};
use crate::predicate::{ColumnType, Literal, MAX_NESTING, Part, Pattern, Predicate, Test};

/// A list's items.
pub const SKS_LIST_ITEMS: u32 = 0;
/// A map's keys.
pub const SKS_MAP_KEYS: u32 = 1;
/// A map's values.
pub const SKS_MAP_VALUES: u32 = 2;

/// A condition on rows, in SQL's three-valued logic, nested at most 256 deep. A column's name matches in any letter
/// case if that is unambiguous, and a struct's field is "struct.field". Values are typed keys, with their `unit`, and
/// are fitted to the column's type wherever the predicate is used.
pub struct sks_predicate {
    pub(super) tree: Predicate,
    depth: usize,
}

/// # Safety
///
/// The pointers are NULL or valid.
unsafe fn make_test(
    column: *const c_char,
    out: *mut *mut sks_predicate,
    error: *mut sks_error,
    test: impl FnOnce() -> Result<Test>,
) -> sks_status {
    // SAFETY: the caller's promise.
    unsafe {
        guard(error, || {
            create(out, || Ok(sks_predicate { tree: Predicate::test(text(column, "column")?, test()?), depth: 0 }))
        })
    }
}

/// # Safety
///
/// `keys` is NULL or valid.
unsafe fn literals(keys: *const sks_keys) -> Result<Vec<Literal>> {
    // SAFETY: the caller's promise.
    unsafe { sks_keys::with(keys, |keys| Literal::of_keys(keys, ColumnType::Binary)) }
}

/// # Safety
///
/// `value` is NULL or valid.
unsafe fn literal(value: *const sks_keys) -> Result<Literal> {
    // SAFETY: the caller's promise.
    let [literal] = unsafe { literals(value) }?
        .try_into()
        .or_else(|all: Vec<_>| fail!(Invalid, "value has {} keys, and needs one", all.len()))?;
    Ok(literal)
}

/// # Safety
///
/// The pointers are NULL or valid, and the caller gives the parts up.
unsafe fn combine(
    (parts, count): (*const *mut sks_predicate, usize),
    out: *mut *mut sks_predicate,
    error: *mut sks_error,
    combine: impl FnOnce(Vec<Predicate>) -> Predicate,
) -> sks_status {
    // SAFETY: the caller's promise.
    unsafe {
        guard(error, || {
            let take = |&part: &*mut sks_predicate| (!part.is_null()).then(|| *Box::from_raw(part));
            let taken = slice(parts, count, "parts").map(|parts| parts.iter().map(take).collect::<Vec<_>>());
            create(out, || {
                let Some(parts) = taken?.into_iter().collect::<Option<Vec<_>>>() else {
                    fail!(Invalid, "a part of the predicate is NULL")
                };
                let depth = parts.iter().map(|part| part.depth + 1).max().unwrap_or(0);
                ensure!(
                    depth <= MAX_NESTING,
                    Invalid,
                    "the predicate nests deeper than {MAX_NESTING} levels: combine many parts in one call"
                );
                Ok(sks_predicate { tree: combine(parts.into_iter().map(|part| part.tree).collect()), depth })
            })
        })
    }
}

/// Reads a SQL condition. A part that is not understood is unknown. A build without the `parquet` feature lacks this.
///
/// Ownership: `sql` is borrowed for the call; free `*out` with sks_predicate_free. Threads: any.
#[cfg(feature = "parquet")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_predicate_parse(
    sql: *const c_char,
    out: *mut *mut sks_predicate,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || create(out, || Ok(sks_predicate { tree: Predicate::parse(text(sql, "sql")?)?, depth: 0 })))
    }
}

/// `column` against one key, which may be null, with one of SKS_EQUAL to SKS_NOT_DISTINCT. BETWEEN is the AND of two.
///
/// Ownership: the arguments are copied; free `*out` with sks_predicate_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_predicate_compare(
    column: *const c_char,
    comparison: u32,
    value: *const sks_keys,
    out: *mut *mut sks_predicate,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { make_test(column, out, error, || Ok(Test::Compare(read_comparison(comparison)?, literal(value)?))) }
}

/// `column IN (values)`.
///
/// Ownership: the arguments are copied; free `*out` with sks_predicate_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_predicate_in(
    column: *const c_char,
    values: *const sks_keys,
    out: *mut *mut sks_predicate,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { make_test(column, out, error, || literals(values).map(Test::In)) }
}

/// `column IS NULL`.
///
/// Ownership: the name is copied; free `*out` with sks_predicate_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_predicate_is_null(
    column: *const c_char,
    out: *mut *mut sks_predicate,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { make_test(column, out, error, || Ok(Test::IsNull)) }
}

/// `column LIKE 'prefix%'`, where the `size` bytes of `prefix` have no wildcards.
///
/// Ownership: the arguments are copied; free `*out` with sks_predicate_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_predicate_starts_with(
    column: *const c_char,
    prefix: *const c_char,
    size: usize,
    out: *mut *mut sks_predicate,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        make_test(column, out, error, || Ok(Test::Like(Pattern::starting_with(bytes(prefix.cast(), size, "prefix")?))))
    }
}

/// Whether one key is among the SKS_LIST_ITEMS, SKS_MAP_KEYS or SKS_MAP_VALUES of `column`.
///
/// Ownership: the arguments are copied; free `*out` with sks_predicate_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_predicate_contains(
    column: *const c_char,
    part: u32,
    value: *const sks_keys,
    out: *mut *mut sks_predicate,
    error: *mut sks_error,
) -> sks_status {
    let part = || match part {
        SKS_LIST_ITEMS => Ok(Part::Items),
        SKS_MAP_KEYS => Ok(Part::Keys),
        SKS_MAP_VALUES => Ok(Part::Values),
        unknown => fail!(Invalid, "unknown part {unknown} of a list or map"),
    };
    // SAFETY: the header's contract.
    unsafe { make_test(column, out, error, || Ok(Test::Contains(part()?, literal(value)?))) }
}

/// Stands for whatever the host cannot translate. It keeps every zone, also under NOT.
///
/// Ownership: free `*out` with sks_predicate_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_predicate_unknown(out: *mut *mut sks_predicate, error: *mut sks_error) -> sks_status {
    let tree = || Predicate::Unknown { text: "the host's own condition".into(), columns: Vec::new() };
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || Ok(sks_predicate { tree: tree(), depth: 0 }))) }
}

/// All of `count` parts hold. With none it is TRUE. A NULL part, as a failed call leaves, is an error.
///
/// Ownership: takes every part, also on failure; free `*out` with sks_predicate_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_predicate_and(
    parts: *const *mut sks_predicate,
    count: usize,
    out: *mut *mut sks_predicate,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { combine((parts, count), out, error, Predicate::And) }
}

/// As sks_predicate_and: one of the parts holds. With none it is FALSE.
///
/// Ownership: takes every part, also on failure; free `*out` with sks_predicate_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_predicate_or(
    parts: *const *mut sks_predicate,
    count: usize,
    out: *mut *mut sks_predicate,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { combine((parts, count), out, error, Predicate::Or) }
}

/// `NOT part`.
///
/// Ownership: takes `part`, also on failure; free `*out` with sks_predicate_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_predicate_not(
    part: *mut sks_predicate,
    out: *mut *mut sks_predicate,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { combine((&raw const part, 1), out, error, |mut only| !only.remove(0)) }
}

/// Frees a predicate. NULL is ignored.
///
/// Ownership: takes `predicate`. Threads: needs `predicate` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_predicate_free(predicate: *mut sks_predicate) {
    // SAFETY: the header's contract.
    unsafe { destroy(predicate) }
}
