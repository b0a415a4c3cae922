//! Arrow arrays as keys.

use arrow_array::cast::AsArray;
use arrow_array::types::{ByteArrayType, ByteViewType};
use arrow_array::{Array, GenericByteArray, GenericByteViewArray, downcast_primitive_array};
use arrow_schema::{DataType, TimeUnit};

use super::{Encoding, Keys, Unit, Values, ViewBuffers};
use crate::Result;
use crate::error::fail;

impl<'a> Keys<'a> {
    /// Borrows an array of booleans, numbers, decimals, dates, times, strings or binary values, or a dictionary of
    /// them.
    pub fn from_arrow(array: &'a dyn Array) -> Result<Self> {
        let keys = match array.data_type() {
            DataType::Dictionary(..) => {
                let dictionary = array.as_any_dictionary();
                return Self::from_arrow(dictionary.values())?.picked_by(Self::from_arrow(dictionary.keys())?);
            }
            DataType::Boolean => Self::new(Values::Booleans(array.as_boolean().values().into()), array.len()),
            DataType::Utf8 => Self::from_bytes(array.as_string(), Self::strings),
            DataType::Binary => Self::from_bytes(array.as_binary(), Self::strings),
            DataType::LargeUtf8 => Self::from_bytes(array.as_string(), Self::large_strings),
            DataType::LargeBinary => Self::from_bytes(array.as_binary(), Self::large_strings),
            DataType::Utf8View => Self::from_views(array.as_string_view()),
            DataType::BinaryView => Self::from_views(array.as_binary_view()),
            DataType::FixedSizeBinary(width) => {
                Self::packed(Encoding::Bytes, *width as usize, array.as_fixed_size_binary().value_data(), array.len())
            }
            other => {
                let (encoding, width, unit) = number_layout(other)?;
                let bytes = downcast_primitive_array!(
                    array => array.values().inner().as_slice(),
                    _ => unreachable!("numbers are primitive")
                );
                Self::packed(encoding, width, bytes, array.len()).with_unit(unit)?
            }
        };
        array.nulls().map_or(Ok(keys), |nulls| keys.with_validity(nulls.inner().into()))
    }

    fn from_bytes<T: ByteArrayType>(
        array: &'a GenericByteArray<T>,
        new: fn(&'a [T::Offset], &'a [u8]) -> Self,
    ) -> Self {
        new(array.value_offsets(), array.values())
    }

    fn from_views<T: ByteViewType>(array: &'a GenericByteViewArray<T>) -> Self {
        let (views, buffers) = (array.views().inner().as_chunks().0, ViewBuffers::Arrow(array.data_buffers()));
        Self::new(Values::Views { views, buffers }, array.len())
    }
}

/// The encoding, width and unit of an Arrow type whose values are numbers.
pub(crate) fn number_layout(data_type: &DataType) -> Result<(Encoding, usize, Unit)> {
    use DataType::*;

    let digits = |unit: &TimeUnit| match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 3,
        TimeUnit::Microsecond => 6,
        TimeUnit::Nanosecond => 9,
    };
    let unit = match data_type {
        number if number.is_integer() || number.is_floating() => Unit::Plain,
        Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) | Decimal256(_, scale) => {
            Unit::Decimal(*scale)
        }
        Date32 => Unit::Date,
        Date64 => Unit::Timestamp(3),
        Time32(unit) | Time64(unit) => Unit::Time(digits(unit)),
        Timestamp(unit, _) => Unit::Timestamp(digits(unit)),
        Duration(unit) => Unit::Duration(digits(unit)),
        other => fail!(Unsupported, "arrays of type {other} cannot be keys"),
    };
    let width = data_type.primitive_width().expect("numbers have a width");
    let encoding = if data_type.is_floating() {
        Encoding::Float { width: width as u8 }
    } else {
        Encoding::Integer { width: width as u8, signed: !data_type.is_unsigned_integer() }
    };
    Ok((encoding, width, unit))
}
