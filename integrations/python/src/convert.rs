//! Arrays, names and errors, between Python and the library.

use std::{fmt, io};

use arrow_array::{ArrayRef, BooleanArray, make_array};
use arrow_buffer::{BooleanBuffer, MutableBuffer};
use arrow_data::ArrayData;
use arrow_pyarrow::{FromPyArrowUnchecked, PyArrowType};
use pyo3::exceptions::{PyMemoryError, PyOverflowError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use skipstone::Error;

/// An error on its way to Python, or into a stream. Making or printing the library's needs no GIL.
#[derive(Debug)]
pub enum Failure {
    Library(Error),
    Python(PyErr),
}

pub type Result<T> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Library(error)
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        let error = match failure {
            Failure::Library(error) => error,
            Failure::Python(error) => return error,
        };
        let message = error.to_string();
        match error.cause() {
            Error::Io(cause) => io::Error::new(cause.kind(), message).into(),
            Error::Mismatch(_) => PyTypeError::new_err(message),
            Error::OutOfMemory(_) => PyMemoryError::new_err(message),
            Error::Full(_) => PyOverflowError::new_err(message),
            Error::Poisoned => PyRuntimeError::new_err(message),
            _ => PyValueError::new_err(message),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Library(error) => error.fmt(out),
            Self::Python(_) => out.write_str("interrupted"),
        }
    }
}

/// A pyarrow array, which is not copied.
pub struct Array(pub ArrayRef);

impl<'py> FromPyObject<'_, 'py> for Array {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        // SAFETY: pyarrow's export follows the C Data Interface. The library checks offsets and indices as it uses them
        // and reads text as bytes, so a full validation would only cost more than a probe.
        Ok(Self(make_array(unsafe { ArrayData::from_pyarrow_bound_unchecked(&array) }?)))
    }
}

pub type Exported = PyArrowType<ArrayData>;

pub fn export(array: impl arrow_array::Array) -> Exported {
    PyArrowType(array.into_data())
}

/// Booleans that `write` puts in a bitmap.
pub fn bits(len: usize, write: impl FnOnce(&mut [u8]) -> skipstone::Result<()>) -> Result<Exported> {
    let mut bitmap = MutableBuffer::new_null(len);
    write(&mut bitmap)?;
    Ok(export(BooleanArray::new(BooleanBuffer::new(bitmap.into(), 0, len), None)))
}

/// The value with this name, in any letter case.
pub fn choice<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(known, _)| format!("'{known}'")).collect();
        PyValueError::new_err(format!("{what} is {name:?}, and has to be one of {}", names.join(", ")))
    })
}
