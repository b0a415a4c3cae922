//! An `ArrowSchema` as a type.

use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, TimeUnit};

use super::{ArrowSchema, children};
use crate::Result;
use crate::error::{ensure, fail};
use crate::ffi::arguments::text;
use crate::order::{check_depth, check_field_count};

impl ArrowSchema {
    pub(super) unsafe fn format<'a>(&self) -> Result<&'a str> {
        ensure!(self.release.is_some(), Invalid, "the Arrow schema was released");
        // SAFETY: a format is a C string.
        unsafe { text(self.format, "the Arrow format") }
    }

    /// Every field is taken to be nullable.
    pub(in crate::ffi) unsafe fn data_type(&self) -> Result<DataType> {
        // SAFETY: the module's contract.
        unsafe { self.read_type(0, &mut 0) }
    }

    unsafe fn read_type(&self, depth: usize, field_count: &mut usize) -> Result<DataType> {
        use DataType::*;

        // A map is one level of a type, and two of a schema.
        check_depth(depth / 2)?;
        // Children may be shared, so a schema that is small in memory can stand for any number of fields.
        check_field_count(*field_count)?;
        *field_count += 1;
        // SAFETY: the module's contract.
        let format = unsafe { self.format() }?;
        let flat = parse_flat_format(format).map(|flat| match flat {
            Timestamp(unit, _) if format.len() > 4 => Timestamp(unit, Some(format[4..].into())),
            other => other,
        });
        // Most types end here, and a call with few rows would spend half its time on the rest.
        if self.n_children == 0
            && self.dictionary.is_null()
            && let Some(flat) = flat
        {
            return Ok(flat);
        }
        // SAFETY: the module's contract.
        let (fields, dictionary) = unsafe {
            let read_field = |child: Result<&Self>| -> Result<FieldRef> {
                let child = child?;
                let data_type = child.read_type(depth + 1, field_count)?;
                let name = if child.name.is_null() { "" } else { text(child.name, "an Arrow field's name")? };
                Ok(Arc::new(Field::new(name, data_type, true)))
            };
            let fields: Vec<_> = children(self.children, self.n_children)?.map(read_field).collect::<Result<_>>()?;
            (fields, self.dictionary.as_ref().map(|values| values.read_type(depth + 1, field_count)))
        };
        let list_size = format.strip_prefix("+w:").and_then(parse_size);
        let data_type = match (format, flat, list_size, &fields[..]) {
            (_, Some(flat), _, []) => flat,
            ("+s", ..) => Struct(fields.into()),
            ("+l", .., [item]) => List(item.clone()),
            ("+L", .., [item]) => LargeList(item.clone()),
            ("+vl", .., [item]) => ListView(item.clone()),
            ("+vL", .., [item]) => LargeListView(item.clone()),
            (.., Some(size), [item]) => FixedSizeList(item.clone(), size),
            ("+m", .., [entries]) => Map(entries.clone(), false),
            ("+r", .., [ends, values]) if ends.data_type().is_run_ends_type() => {
                RunEndEncoded(Arc::new(Field::clone(ends).with_nullable(false)), values.clone())
            }
            ("+r", .., [ends, _]) => fail!(Invalid, "run ends cannot be of type {}", ends.data_type()),
            ("+l" | "+L" | "+vl" | "+vL" | "+m" | "+r", ..) | (_, Some(_), ..) | (.., Some(_), _) => {
                fail!(Invalid, "an Arrow schema of format {format:?} cannot have {} children", fields.len())
            }
            _ => fail!(Unsupported, "the Arrow format {format:?}, {}, is not supported", describe(format)),
        };
        let Some(values) = dictionary.transpose()? else { return Ok(data_type) };
        ensure!(data_type.is_dictionary_key_type(), Invalid, "dictionary indices cannot be of type {data_type}");
        Ok(Dictionary(Box::new(data_type), Box::new(values)))
    }
}

fn describe(format: &str) -> &'static str {
    match format.as_bytes() {
        b"n" => "the null type",
        [b'+', b'u', ..] => "a union",
        [b't', b'i', _] => "an interval",
        _ => "which is unknown",
    }
}

fn parse_size(digits: &str) -> Option<i32> {
    digits.parse().ok().filter(|&size| size >= 0)
}

/// The type of a format that has no children. It drops a timestamp's zone, and so allocates nothing.
pub(super) fn parse_flat_format(format: &str) -> Option<DataType> {
    use DataType::*;

    let time_unit = |letter| match letter {
        b's' => Some(TimeUnit::Second),
        b'm' => Some(TimeUnit::Millisecond),
        b'u' => Some(TimeUnit::Microsecond),
        b'n' => Some(TimeUnit::Nanosecond),
        _ => None,
    };
    Some(match *format.as_bytes() {
        [b'b'] => Boolean,
        [b'u'] => Utf8,
        [b'U'] => LargeUtf8,
        [b'v', b'u'] => Utf8View,
        [b'z'] => Binary,
        [b'Z'] => LargeBinary,
        [b'v', b'z'] => BinaryView,
        [b'w', b':', ..] => FixedSizeBinary(parse_size(&format[2..])?),
        [b'c'] => Int8,
        [b'C'] => UInt8,
        [b's'] => Int16,
        [b'S'] => UInt16,
        [b'i'] => Int32,
        [b'I'] => UInt32,
        [b'l'] => Int64,
        [b'L'] => UInt64,
        [b'e'] => Float16,
        [b'f'] => Float32,
        [b'g'] => Float64,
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
