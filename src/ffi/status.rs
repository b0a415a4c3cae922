//! Statuses, messages, and the one guard that turns a panic into both.

use std::any::Any;
use std::ffi::c_char;
use std::fmt::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{Error, Result};

/// The outcome of a call. The numbers never change.
pub type sks_status = i32;

/// Success.
pub const SKS_OK: sks_status = 0;
/// Not a failure: nulls leave the answer undecided.
pub const SKS_INDETERMINATE: sks_status = 1;
/// A NULL pointer, an unknown constant, or a value or size that is out of range.
pub const SKS_ERR_INVALID: sks_status = 2;
/// Keys of another class than the filter holds, or filters, columns or states that cannot be combined.
pub const SKS_ERR_MISMATCH: sks_status = 3;
/// Memory could not be allocated.
pub const SKS_ERR_MEMORY: sks_status = 4;
/// Stored bytes fail a checksum or make no sense.
pub const SKS_ERR_DAMAGED: sks_status = 5;
/// Well-formed input that this release does not handle, a newer format included.
pub const SKS_ERR_UNSUPPORTED: sks_status = 6;
/// No file, column or filter has that name.
pub const SKS_ERR_NOT_FOUND: sks_status = 7;
/// An earlier insert, update or merge failed, so the filter or aggregate may be missing rows.
pub const SKS_ERR_POISONED: sks_status = 8;
/// The operating system refused a file operation.
pub const SKS_ERR_IO: sks_status = 9;
/// A bug in Skipstone. Please report it.
pub const SKS_ERR_INTERNAL: sks_status = 10;
/// A cuckoo filter had no room for a key.
pub const SKS_ERR_FULL: sks_status = 11;

/// Where a failed call explains itself. It is the caller's, may be NULL, and is left alone on success.
#[repr(C)]
pub struct sks_error {
    /// UTF-8, ending with a NUL.
    pub message: [c_char; 512],
}

/// Runs the body of an exported function.
///
/// # Safety
///
/// `error` is NULL or writable.
#[inline(always)]
pub(super) unsafe fn guard(error: *mut sks_error, body: impl FnOnce() -> Result<()>) -> sks_status {
    // Unwind safety: callers poison or fill in whatever a failure may have left half-done.
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => SKS_OK,
        // SAFETY: the caller's promise.
        Ok(Err(failure)) => unsafe { report_failure(error, failure) },
        // SAFETY: the caller's promise.
        Err(panic) => unsafe { report_panic(error, panic) },
    }
}

/// As [`guard`], for a body that says whether its answer is decided.
///
/// # Safety
///
/// `error` is NULL or writable.
pub(super) unsafe fn guard_decision(error: *mut sks_error, body: impl FnOnce() -> Result<bool>) -> sks_status {
    let mut is_decided = true;
    // SAFETY: the caller's promise.
    let status = unsafe { guard(error, || body().map(|decided| is_decided = decided)) };
    if is_decided {
        return status;
    }
    // SAFETY: the caller's promise.
    unsafe { write_message(error, format_args!("indeterminate: nested nulls leave the order undecided")) };
    SKS_INDETERMINATE
}

/// As [`guard`], for a call that adds keys to a handle. Any failure, of the arguments too, poisons the handle.
///
/// # Safety
///
/// Both pointers are NULL or valid.
#[inline(always)]
pub(super) unsafe fn guard_change<H>(
    (handle, name): (*mut H, &str),
    error: *mut sks_error,
    poison: fn(&mut H),
    change: impl FnOnce(&mut H) -> Result<()>,
) -> sks_status {
    // SAFETY: the caller's promise.
    unsafe {
        let status = guard(
            error,
            #[inline(always)]
            || change(super::arguments::borrow_mut(handle, name)?),
        );
        if let Some(handle) = handle.as_mut().filter(|_| status != SKS_OK) {
            poison(handle);
        }
        status
    }
}

#[cold]
unsafe fn report_failure(error: *mut sks_error, failure: Error) -> sks_status {
    // SAFETY: promised to `guard`.
    unsafe { write_message(error, format_args!("{failure}")) };
    match failure.cause() {
        Error::Invalid(_) => SKS_ERR_INVALID,
        Error::Mismatch(_) => SKS_ERR_MISMATCH,
        Error::OutOfMemory(_) => SKS_ERR_MEMORY,
        Error::Damaged(_) => SKS_ERR_DAMAGED,
        Error::Unsupported(_) => SKS_ERR_UNSUPPORTED,
        Error::NotFound(_) => SKS_ERR_NOT_FOUND,
        Error::Full(_) => SKS_ERR_FULL,
        Error::Poisoned => SKS_ERR_POISONED,
        Error::Io(cause) if cause.kind() == std::io::ErrorKind::NotFound => SKS_ERR_NOT_FOUND,
        Error::Io(_) | Error::InFile { .. } => SKS_ERR_IO,
    }
}

#[cold]
unsafe fn report_panic(error: *mut sks_error, panic: Box<dyn Any + Send>) -> sks_status {
    // SAFETY: promised to `guard`.
    unsafe { write_message(error, format_args!("internal error: {}", crate::error::panic_message(&*panic))) };
    SKS_ERR_INTERNAL
}

unsafe fn write_message(error: *mut sks_error, message: fmt::Arguments) {
    /// Takes as many whole characters as fit.
    struct Truncating<'a>(&'a mut [u8]);

    impl Write for Truncating<'_> {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            let fits = text.floor_char_boundary(self.0.len());
            self.0.split_off_mut(..fits).ok_or(fmt::Error)?.copy_from_slice(&text.as_bytes()[..fits]);
            if fits == text.len() { Ok(()) } else { Err(fmt::Error) }
        }
    }

    if !error.is_null() {
        let mut bytes = [0; size_of::<sks_error>()];
        let _ = Truncating(&mut bytes[..size_of::<sks_error>() - 1]).write_fmt(message);
        // SAFETY: promised to `guard`.
        unsafe { error.write(sks_error { message: bytes.map(|byte| byte as c_char) }) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(body: impl FnOnce() -> Result<()>) -> (sks_status, String) {
        let mut error = sks_error { message: [1; 512] };
        // SAFETY: `error` is writable.
        let status = unsafe { guard(&raw mut error, body) };
        let bytes = error.message.map(|byte| byte as u8);
        (status, std::ffi::CStr::from_bytes_until_nul(&bytes).unwrap().to_str().unwrap().to_owned())
    }

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(outcome(|| panic!("lost {}", "count")), (SKS_ERR_INTERNAL, "internal error: lost count".into()));
    }

    #[test]
    fn a_long_message_is_cut_between_characters() {
        assert_eq!(outcome(|| Err(Error::Invalid("é".repeat(400)))), (SKS_ERR_INVALID, "é".repeat(255)));
    }
}
