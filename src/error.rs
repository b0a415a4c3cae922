//! The library's one error type.

use std::io;
use std::path::{Path, PathBuf};

/// A result whose failure is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Each message names the cause and is fit to show to a person.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The caller passed something that the call cannot take.
    #[error("{0}")]
    Invalid(String),
    /// Keys of a class that the filter was not built from, or things of different types that cannot be combined.
    #[error("{0}")]
    Mismatch(String),
    /// A request for memory was refused.
    #[error("cannot allocate {0} bytes")]
    OutOfMemory(u64),
    /// Stored bytes fail a checksum or make no sense.
    #[error("{0}")]
    Damaged(String),
    /// Well-formed input that this release does not handle, a newer format included.
    #[error("{0}")]
    Unsupported(String),
    /// Nothing has the name that was asked for.
    #[error("{0}")]
    NotFound(String),
    /// An earlier insert, update or merge failed, so the filter or aggregate may be missing rows.
    #[error("poisoned: an earlier insert, update or merge failed, so rows may be missing")]
    Poisoned,
    /// A cuckoo filter had no room for a key.
    #[error("the cuckoo filter is full, and {0}")]
    Full(&'static str),
    /// The operating system refused a file operation.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// Another error, with the file that it is about.
    #[error("{}: {cause}", path.display())]
    InFile {
        /// The file or folder.
        path: PathBuf,
        /// What went wrong there.
        cause: Box<Error>,
    },
}

impl Error {
    /// The error itself, without the file that it is about.
    pub fn cause(&self) -> &Error {
        match self {
            Error::InFile { cause, .. } => cause.cause(),
            other => other,
        }
    }

    /// Names the file that the error is about, unless it names one already.
    pub(crate) fn in_file(self, path: &Path) -> Self {
        match self {
            Self::InFile { .. } => self,
            cause => Self::InFile { path: path.to_owned(), cause: Box::new(cause) },
        }
    }
}

/// [`Error::in_file`] for results.
pub(crate) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Error>> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| error.into().in_file(path))
    }
}

/// What a caught panic said.
pub(crate) fn panic_message(panic: &(dyn std::any::Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

/// Returns an error of the given variant with a formatted message.
macro_rules! fail {
    ($variant:ident, $($message:tt)+) => {
        return Err($crate::Error::$variant(format!($($message)+)))
    };
}

/// Fails unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $variant:ident, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            $crate::error::unlikely();
            $crate::error::fail!($variant, $($message)+);
        }
    }};
}

/// Keeps the formatting of a message off the hot path.
#[cold]
#[inline]
pub(crate) fn unlikely() {}

pub(crate) use {ensure, fail};

/// Fails unless the caller's buffer has room for the `len` bytes of `what`.
pub(crate) fn check_room(what: &str, len: usize, capacity: usize) -> Result<()> {
    ensure!(len <= capacity, Invalid, "the {what} needs {len} bytes, and the buffer has {capacity}");
    Ok(())
}
