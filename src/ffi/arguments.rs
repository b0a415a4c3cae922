//! Checked conversions of C arguments. Each takes the argument's name, for its message.
//!
//! # Safety
//!
//! Each pointer is NULL or valid for what is made of it, for as long as that is used.

use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::error::{check_room, ensure};
use crate::{Error, Result};

#[cold]
fn null(name: &str) -> Error {
    Error::Invalid(format!("{name} is NULL"))
}

#[inline(always)]
pub(super) unsafe fn borrow<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: the module's contract.
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

#[inline(always)]
pub(super) unsafe fn borrow_mut<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut T> {
    // SAFETY: the module's contract.
    unsafe { pointer.as_mut() }.ok_or_else(|| null(name))
}

/// Checks that `len` items can lie at `start`. With no items, any pointer will do.
#[inline(always)]
fn checked_slice<T>(start: *mut T, len: usize, name: &str) -> Result<*mut [T]> {
    if len == 0 {
        return Ok(std::ptr::slice_from_raw_parts_mut(std::ptr::dangling_mut(), 0));
    }
    if start.is_null() {
        return Err(null(name));
    }
    ensure!(start.is_aligned(), Invalid, "{name} is not aligned to {} bytes", align_of::<T>());
    // No address space is larger.
    ensure!(len as u64 <= (1 << 56) / size_of::<T>() as u64, Invalid, "{name} cannot be {len} items long");
    Ok(std::ptr::slice_from_raw_parts_mut(start, len))
}

#[inline(always)]
pub(super) unsafe fn slice<'a, T>(start: *const T, len: usize, name: &str) -> Result<&'a [T]> {
    // SAFETY: the module's contract, and the checks.
    checked_slice(start.cast_mut(), len, name).map(|slice| unsafe { &*slice })
}

#[inline(always)]
pub(super) unsafe fn slice_mut<'a, T>(start: *mut T, len: usize, name: &str) -> Result<&'a mut [T]> {
    // SAFETY: the module's contract, and the checks.
    checked_slice(start, len, name).map(|slice| unsafe { &mut *slice })
}

#[inline(always)]
pub(super) unsafe fn bytes<'a>(start: *const c_void, len: usize, name: &str) -> Result<&'a [u8]> {
    // SAFETY: the module's contract.
    unsafe { slice(start.cast(), len, name) }
}

/// Copies `what` to the front of the caller's buffer, if it has room.
pub(super) unsafe fn copy_out(what: &str, bytes: &[u8], buffer: *mut c_void, capacity: usize) -> Result<()> {
    check_room(what, bytes.len(), capacity)?;
    // SAFETY: the module's contract.
    unsafe { slice_mut(buffer.cast(), bytes.len(), "buffer") }.map(|buffer| buffer.copy_from_slice(bytes))
}

pub(super) unsafe fn text<'a>(start: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: the module's contract.
    unsafe { c_string(start, name) }?.to_str().map_err(|_| Error::Invalid(format!("{name} is not UTF-8")))
}

pub(super) unsafe fn names(start: *const *const c_char, count: usize, name: &str) -> Result<Vec<String>> {
    // SAFETY: the module's contract.
    unsafe { slice(start, count, name)?.iter().map(|&item| text(item, name).map(String::from)).collect() }
}

pub(super) unsafe fn file_path<'a>(start: *const c_char, name: &str) -> Result<&'a Path> {
    // SAFETY: the module's contract.
    Ok(Path::new(OsStr::from_bytes(unsafe { c_string(start, name) }?.to_bytes())))
}

unsafe fn c_string<'a>(start: *const c_char, name: &str) -> Result<&'a CStr> {
    // SAFETY: the module's contract.
    if start.is_null() { Err(null(name)) } else { Ok(unsafe { CStr::from_ptr(start) }) }
}

/// Stores a new handle in `*out`, which is NULL if `make` fails.
pub(super) unsafe fn create<T>(out: *mut *mut T, make: impl FnOnce() -> Result<T>) -> Result<()> {
    // SAFETY: the module's contract.
    let out = unsafe { borrow_mut(out, "out") }?;
    *out = std::ptr::null_mut();
    *out = Box::into_raw(Box::new(make()?));
    Ok(())
}

/// Frees a handle that `create` made.
pub(super) unsafe fn destroy<T>(handle: *mut T) {
    if !handle.is_null() {
        // SAFETY: `create` boxed it, and the caller gives it up.
        drop(unsafe { Box::from_raw(handle) });
    }
}

/// A struct that begins with `struct_size` and only ever gains fields.
///
/// # Safety
///
/// Its fields are numbers and raw pointers with no padding between them, so that any bytes are a value of it.
pub(super) unsafe trait Extensible: Default {
    /// Its size in the first release that had it, which a `struct_size` of zero stands for.
    const FIRST_SIZE: usize;
}

unsafe fn declared_size<T: Extensible>(pointer: *const T, name: &str) -> Result<usize> {
    // SAFETY: every version of the struct begins with its size.
    let size = match *unsafe { borrow(pointer.cast::<usize>(), name) }? {
        0 => T::FIRST_SIZE,
        size => size,
    };
    let plausible = (size_of::<usize>()..=4096).contains(&size) && size.is_multiple_of(4);
    ensure!(plausible, Invalid, "{name}.struct_size is {size}: set it to the sizeof the struct");
    Ok(size)
}

/// Reads options of any version. Fields that the caller lacks are zero, and fields that we lack must be.
pub(super) unsafe fn read_options<T: Extensible>(pointer: *const T) -> Result<T> {
    let mut options = T::default();
    if !pointer.is_null() {
        // SAFETY: the caller's struct is as large as it says.
        let given = unsafe { bytes(pointer.cast(), declared_size(pointer, "options")?, "options") }?;
        let (known, newer) = given.split_at(given.len().min(size_of::<T>()));
        ensure!(newer.iter().all(|&byte| byte == 0), Unsupported, "options has fields that this release lacks");
        // SAFETY: `known` is no longer than the options, of which any bytes are a value.
        unsafe { std::ptr::copy_nonoverlapping(known.as_ptr(), (&raw mut options).cast(), known.len()) };
    }
    Ok(options)
}

/// Fills in as much of a report as the caller's version has, leaving its `struct_size` alone.
pub(super) unsafe fn write_report<T: Extensible>(pointer: *mut T, name: &str, report: &T) -> Result<()> {
    // SAFETY: the caller's struct is as large as it says.
    let given = unsafe { slice_mut(pointer.cast::<u8>(), declared_size(pointer, name)?, name) }?;
    // SAFETY: a report has no padding.
    let fields = unsafe { bytes(std::ptr::from_ref(report).cast(), size_of::<T>(), name) }?
        .iter()
        .copied()
        .chain(std::iter::repeat(0));
    given.iter_mut().zip(fields).skip(size_of::<usize>()).for_each(|(byte, field)| *byte = field);
    Ok(())
}

/// A field that a later release may give a meaning to.
pub(super) fn check_reserved(field: u32) -> Result<()> {
    ensure!(field == 0, Unsupported, "options has fields that this release lacks");
    Ok(())
}

/// Zero means the default.
pub(super) fn or_default<T: Default + PartialEq>(value: T, default: T) -> T {
    unless_zero(value).unwrap_or(default)
}

pub(super) fn unless_zero<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}

/// C would read no further than a NUL, so any is written as an escape.
pub(super) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).expect("no NUL is left")
}
