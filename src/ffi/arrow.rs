//! Arrays of the Arrow C Data Interface as keys.
//!
//! They are read where they lie. The arrow crate's importer would take ownership and allocate, and a probe does neither.

use std::ffi::{c_char, c_void};

use arrow_schema::{DataType, TimeUnit};

use super::arguments::{borrow, slice, text};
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
    /// # Safety
    ///
    /// The Arrow pointers are NULL, or follow the C Data Interface and stay unchanged for `'a`.
    pub(super) unsafe fn read_arrow<'a>(&self) -> Result<Keys<'a>> {
        let untouched = self.validity.is_null() && (self.offset, self.unit, self.scale) == (0, 0, 0);
        ensure!(untouched, Invalid, "with SKS_KEY_ARROW, validity, offset, unit and scale come from the array");
        // SAFETY: the caller's promise.
        unsafe {
            let schema = borrow(self.arrow_schema, "keys.arrow_schema")?;
            let array = borrow(self.arrow_array, "keys.arrow_array")?;
            let (keys, count) = (read_flat(schema, array)?, self.count);
            ensure!(keys.len() == count, Invalid, "keys.count is {count}, and the array has {} rows", keys.len());
            match (schema.dictionary.as_ref(), array.dictionary.as_ref()) {
                (None, None) => Ok(keys),
                (Some(schema), Some(array)) => {
                    ensure!(schema.dictionary.is_null(), Unsupported, "a dictionary cannot hold another dictionary");
                    read_flat(schema, array)?.picked_by(keys)
                }
                _ => fail!(Invalid, "only one of the Arrow schema and the array has a dictionary"),
            }
        }
    }
}

/// # Safety
///
/// Both follow the C Data Interface, and stay unchanged for `'a`.
unsafe fn read_flat<'a>(schema: &ArrowSchema, array: &ArrowArray) -> Result<Keys<'a>> {
    ensure!(schema.release.is_some() && array.release.is_some(), Invalid, "the Arrow array or schema was released");
    // SAFETY: a format is a C string.
    let format = unsafe { text(schema.format, "the Arrow format") }?;
    let (shape, unit) = parse_format(format)?;

    let (Ok(count), Ok(offset), Ok(buffer_count)) =
        (array.length.try_into(), array.offset.try_into(), array.n_buffers.try_into())
    else {
        fail!(Invalid, "the Arrow array has a negative length, offset or buffer count");
    };
    // SAFETY: an array has as many buffers as it says.
    let buffers = unsafe { slice(array.buffers, buffer_count, "the Arrow array's list of buffers") }?;
    let mut keys = sks_keys { count, offset, ..sks_keys::default() };
    match (shape, buffers) {
        (Shape::Packed(..) | Shape::Booleans, &[_, values]) => keys.values = values,
        (Shape::Offsets32 | Shape::Offsets64, &[_, offsets, values]) => (keys.offsets, keys.values) = (offsets, values),
        (Shape::Views, &[_, views, ref data @ .., sizes]) => {
            (keys.values, keys.buffers, keys.buffer_count) = (views, data.as_ptr(), data.len());
            keys.buffer_sizes = sizes.cast();
        }
        _ => fail!(Invalid, "an Arrow array of format \"{format}\" cannot have {buffer_count} buffers"),
    }
    if array.null_count != 0 {
        ensure!(array.null_count < 0 || !buffers[0].is_null(), Invalid, "the Arrow array has nulls and no validity");
        keys.validity = buffers[0].cast();
    }
    let mut column = Keys::slices(&[]);
    // SAFETY: the buffers are those of the shape.
    unsafe { keys.read_as(shape, &mut column) }?;
    column.with_unit(unit)
}

fn parse_format(format: &str) -> Result<(Shape, Unit)> {
    let fixed_width = format.strip_prefix("w:").and_then(|width| width.parse().ok());
    let shape = match (format, fixed_width, parse_number_format(format)) {
        ("b", ..) => Shape::Booleans,
        ("u" | "z", ..) => Shape::Offsets32,
        ("U" | "Z", ..) => Shape::Offsets64,
        ("vu" | "vz", ..) => Shape::Views,
        (_, Some(width), _) => Shape::Packed(Encoding::Bytes, width),
        (_, _, Some(data_type)) => {
            let (encoding, width, unit) = number_layout(&data_type)?;
            return Ok((Shape::Packed(encoding, width), unit));
        }
        _ => fail!(Unsupported, "Arrow arrays of format \"{format}\" cannot be keys"),
    };
    Ok((shape, Unit::Plain))
}

fn parse_number_format(format: &str) -> Option<DataType> {
    use DataType::*;

    let time_unit = |letter| match letter {
        b's' => Some(TimeUnit::Second),
        b'm' => Some(TimeUnit::Millisecond),
        b'u' => Some(TimeUnit::Microsecond),
        b'n' => Some(TimeUnit::Nanosecond),
        _ => None,
    };
    Some(match *format.as_bytes() {
        [letter] => {
            let types = [Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64, Float16, Float32, Float64];
            types.into_iter().zip(*b"cCsSiIlLefg").find(|(_, known)| *known == letter)?.0
        }
        [b't', b'd', b'D'] => Date32,
        [b't', b'd', b'm'] => Date64,
        [b't', b't', unit @ (b's' | b'm')] => Time32(time_unit(unit)?),
        [b't', b't', unit] => Time64(time_unit(unit)?),
        [b't', b's', unit, b':', ..] => Timestamp(time_unit(unit)?, None),
        [b't', b'D', unit] => Duration(time_unit(unit)?),
        [b'd', b':', ..] => {
            let mut fields = format[2..].split(',').map(str::trim);
            let (precision, scale) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
            match fields.next() {
                Some("32") => Decimal32(precision, scale),
                Some("64") => Decimal64(precision, scale),
                Some("128") | None => Decimal128(precision, scale),
                Some("256") => Decimal256(precision, scale),
                Some(_) => return None,
            }
        }
        _ => return None,
    })
}
