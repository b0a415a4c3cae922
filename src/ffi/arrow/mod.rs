//! Arrays of the Arrow C Data Interface.
//!
//! They are read where they lie. The arrow crate's importer would take ownership, allocate, and trust what it is given,
//! so only record batches go through it.
//!
//! # Safety
//!
//! Each schema and array follows the C Data Interface, and stays unchanged for as long as what is made of it is used.

mod batch;
mod column;
mod export;
mod schema;

use std::ffi::{c_char, c_void};
use std::ops::Range;

use arrow_schema::DataType;

use super::arguments::{borrow, slice};
use super::keys::Shape;
use super::sks_keys;
use crate::Result;
use crate::error::{ensure, fail};
use crate::keys::{Encoding, Keys, Unit, number_layout};

/// The Arrow C Data Interface's description of a type.
#[repr(C)]
pub struct ArrowSchema {
    format: *const c_char,
    name: *const c_char,
    metadata: *const c_char,
    flags: i64,
    n_children: i64,
    children: *mut *mut ArrowSchema,
    dictionary: *mut ArrowSchema,
    release: Option<unsafe extern "C" fn(*mut ArrowSchema)>,
    private_data: *mut c_void,
}

/// The Arrow C Data Interface's array.
#[repr(C)]
pub struct ArrowArray {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *const *const c_void,
    children: *mut *mut ArrowArray,
    dictionary: *mut ArrowArray,
    release: Option<unsafe extern "C" fn(*mut ArrowArray)>,
    private_data: *mut c_void,
}

impl sks_keys {
    pub(super) unsafe fn arrow_parts<'a>(&self) -> Result<(&'a ArrowSchema, &'a ArrowArray)> {
        let untouched = self.validity.is_null() && (self.offset, self.unit, self.scale) == (0, 0, 0);
        ensure!(untouched, Invalid, "with SKS_KEY_ARROW, validity, offset, unit and scale come from the array");
        // SAFETY: the module's contract.
        let (schema, array) =
            unsafe { (borrow(self.arrow_schema, "keys.arrow_schema")?, borrow(self.arrow_array, "keys.arrow_array")?) };
        let (count, len) = (self.count, array.rows()?.len());
        ensure!(len == count, Invalid, "keys.count is {count}, and the array has {len} rows");
        Ok((schema, array))
    }

    /// Allocates nothing.
    pub(super) unsafe fn read_arrow<'a>(&self) -> Result<Keys<'a>> {
        // SAFETY: the module's contract.
        unsafe {
            let read = |schema: &ArrowSchema, array: &ArrowArray| match schema::parse_flat_format(schema.format()?) {
                Some(data_type) => array.read_flat(&data_type, array.rows()?),
                None => fail!(Unsupported, "Arrow arrays of format \"{}\" cannot be keys", schema.format()?),
            };
            let (schema, array) = self.arrow_parts()?;
            let keys = read(schema, array)?;
            match (schema.dictionary.as_ref(), array.dictionary.as_ref()) {
                (None, None) => Ok(keys),
                (Some(schema), Some(array)) => {
                    ensure!(schema.dictionary.is_null(), Unsupported, "a dictionary cannot hold another dictionary");
                    read(schema, array)?.picked_by(keys)
                }
                _ => fail!(Invalid, "only one of the Arrow schema and the array has a dictionary"),
            }
        }
    }
}

impl ArrowArray {
    /// Where the rows lie in the buffers.
    fn rows(&self) -> Result<Range<usize>> {
        ensure!(self.release.is_some(), Invalid, "the Arrow array was released");
        ensure!(self.length >= 0 && self.offset >= 0, Invalid, "the Arrow array has a negative length or offset");
        Ok(self.offset as usize..self.offset as usize + self.length as usize)
    }

    unsafe fn buffers<'a>(&self) -> Result<&'a [*const c_void]> {
        ensure!(self.n_buffers >= 0, Invalid, "the Arrow array has a negative buffer count");
        // SAFETY: an array has as many buffers as it says.
        unsafe { slice(self.buffers, self.n_buffers as usize, "the Arrow array's list of buffers") }
    }

    /// The bitmap to go by, or NULL.
    fn validity(&self, buffer: *const c_void) -> Result<*const u8> {
        ensure!(self.null_count <= 0 || !buffer.is_null(), Invalid, "the Arrow array has nulls and no validity");
        Ok(if self.null_count == 0 { std::ptr::null() } else { buffer.cast() })
    }

    /// `rows` lie within the array's own.
    unsafe fn read_flat<'a>(&self, data_type: &DataType, rows: Range<usize>) -> Result<Keys<'a>> {
        let (shape, unit) = match data_type {
            DataType::Boolean => (Shape::Booleans, Unit::Plain),
            DataType::Utf8 | DataType::Binary => (Shape::Offsets32, Unit::Plain),
            DataType::LargeUtf8 | DataType::LargeBinary => (Shape::Offsets64, Unit::Plain),
            DataType::Utf8View | DataType::BinaryView => (Shape::Views, Unit::Plain),
            DataType::FixedSizeBinary(width) => (Shape::Packed(Encoding::Bytes, *width as usize), Unit::Plain),
            number => number_layout(number).map(|(encoding, width, unit)| (Shape::Packed(encoding, width), unit))?,
        };
        ensure!(self.n_children == 0, Invalid, "an Arrow array of type {data_type} cannot have children");
        // SAFETY: the module's contract.
        let buffers = unsafe { self.buffers() }?;
        let mut keys = sks_keys { count: rows.len(), offset: rows.start, ..sks_keys::default() };
        match (shape, buffers) {
            (Shape::Packed(..) | Shape::Booleans, &[_, values]) => keys.values = values,
            (Shape::Offsets32 | Shape::Offsets64, &[_, offsets, values]) => {
                (keys.offsets, keys.values) = (offsets, values)
            }
            (Shape::Views, &[_, views, ref data @ .., sizes]) => {
                (keys.values, keys.buffers, keys.buffer_count) = (views, data.as_ptr(), data.len());
                keys.buffer_sizes = sizes.cast();
            }
            _ => fail!(Invalid, "an Arrow array of type {data_type} cannot have {} buffers", buffers.len()),
        }
        keys.validity = self.validity(buffers[0])?;
        let mut column = Keys::slices(&[]);
        // SAFETY: the buffers are those of the shape.
        unsafe { keys.read_as(shape, &mut column) }?;
        column.with_unit(unit)
    }
}

/// A schema's or an array's children.
unsafe fn children<'a, T>(list: *mut *mut T, count: i64) -> Result<impl ExactSizeIterator<Item = Result<&'a T>> + 'a>
where
    T: 'a,
{
    ensure!(count >= 0, Invalid, "an Arrow schema or array has a negative number of children");
    // SAFETY: the module's contract.
    unsafe {
        Ok(slice(list, count as usize, "a list of Arrow children")?
            .iter()
            .map(|&child| borrow(child, "an Arrow child")))
    }
}
