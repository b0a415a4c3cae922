//! One type for a column whose files were written at different times.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, ListArray, MapArray, StructArray, make_array, new_null_array};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::extension::EXTENSION_TYPE_NAME_KEY;
use arrow_schema::{ArrowError, DataType, Field, FieldRef, TimeUnit};

use crate::error::fail;
use crate::parquet::intervals_of;
use crate::predicate::folded;
use crate::{Error, Result};

/// Every field of any schema, in the order in which they are first met, and each in a type that holds them all.
pub(super) fn union_of<'a>(schemas: impl Iterator<Item = &'a [FieldRef]>) -> Result<Vec<FieldRef>> {
    let (mut union, mut earlier) = (Vec::<FieldRef>::new(), ByName::default());
    for fields in schemas {
        let (siblings, known) = (ByName::of(fields), union.len());
        for field in fields {
            match earlier.position(field, &siblings) {
                Some(position) => union[position] = wider_field(&union[position], field)?,
                None => union.push(wider_field(field, field)?),
            }
        }
        earlier.extend(known, &union[known..]);
    }
    Ok(union)
}

/// Some fields with their positions, under their names without letter case.
#[derive(Default)]
pub(super) struct ByName(foldhash::HashMap<String, Vec<(usize, FieldRef)>>);

impl ByName {
    pub fn of(fields: &[FieldRef]) -> Self {
        let mut all = Self::default();
        all.extend(0, fields);
        all
    }

    fn extend(&mut self, first_position: usize, fields: &[FieldRef]) {
        for (position, field) in (first_position..).zip(fields) {
            self.0.entry(folded(field.name())).or_default().push((position, field.clone()));
        }
    }

    /// Where `field`, which is one of `siblings`, is among these. Another letter case will do unless a sibling has it.
    pub fn position(&self, field: &FieldRef, siblings: &Self) -> Option<usize> {
        let key = folded(field.name());
        let alike = self.0.get(&key)?;
        let is_taken = |name| siblings.0[&key].iter().any(|(_, sibling)| sibling.name() == name);
        let exact = alike.iter().find(|(_, other)| other.name() == field.name());
        exact.or_else(|| alike.iter().find(|(_, other)| !is_taken(other.name()))).map(|(position, _)| *position)
    }
}

/// It is nullable, and keeps an extension type such as UUID if both have it.
fn wider_field(a: &FieldRef, b: &FieldRef) -> Result<FieldRef> {
    let Some(data_type) = wider_type(a.data_type(), b.data_type())? else {
        fail!(
            Unsupported,
            "column {:?} is {} in one file and {} in another: select others",
            a.name(),
            a.data_type(),
            b.data_type()
        );
    };
    let extension =
        a.extension_type_name().filter(|name| Some(*name) == b.extension_type_name() && *name == "arrow.uuid");
    let metadata: HashMap<_, _> =
        extension.map(|name| (EXTENSION_TYPE_NAME_KEY.to_owned(), name.to_owned())).into_iter().collect();
    Ok(Arc::new(Field::new(a.name(), data_type, true).with_metadata(metadata)))
}

fn wider_type(a: &DataType, b: &DataType) -> Result<Option<DataType>> {
    use DataType::*;

    let required = |field: FieldRef| Arc::new(field.as_ref().clone().with_nullable(false));
    let is_bytes = |of: &DataType| of.is_string() || of.is_binary();
    Ok(Some(match (a, b) {
        (Null, Null) => Null,
        (Null, other) | (other, Null) => return wider_type(other, other),
        // Going through both would double the work at every level.
        (Struct(a), Struct(b)) if a == b => Struct(union_of([&a[..]].into_iter())?.into()),
        (Struct(a), Struct(b)) => Struct(union_of([&a[..], &b[..]].into_iter())?.into()),
        (List(a), List(b)) => List(wider_field(a, b)?),
        (Map(a, _), Map(b, _)) => {
            let (Struct(a_pair), Struct(b_pair)) = (a.data_type(), b.data_type()) else { return Ok(None) };
            let pair = vec![required(wider_field(&a_pair[0], &b_pair[0])?), wider_field(&a_pair[1], &b_pair[1])?];
            Map(Arc::new(Field::new(a.name(), Struct(pair.into()), false)), false)
        }
        _ if a.is_nested() || b.is_nested() => return Ok(None),
        (Interval(_), _) | (_, Interval(_)) if a != b => return Ok(None),
        // Views would keep whole pages alive.
        _ if a.is_string() && b.is_string() => Utf8,
        _ if a == b && *a != BinaryView => a.clone(),
        _ if is_bytes(a) && is_bytes(b) => Binary,
        _ if a.is_numeric() && b.is_numeric() => wider_number(a, b),
        (Timestamp(a, a_zone), Timestamp(b, b_zone)) => Timestamp(*a.max(b), a_zone.clone().or(b_zone.clone())),
        (moment @ Timestamp(..), Date32) | (Date32, moment @ Timestamp(..)) => moment.clone(),
        (Time32(_) | Time64(_), Time32(_) | Time64(_)) => Time64(TimeUnit::Nanosecond),
        _ => Utf8,
    }))
}

fn wider_number(a: &DataType, b: &DataType) -> DataType {
    use DataType::*;

    let wider = if a.primitive_width() >= b.primitive_width() { a } else { b };
    // Digits before the point, and after it.
    let digits = |of: &DataType| match *of {
        Decimal32(precision, scale)
        | Decimal64(precision, scale)
        | Decimal128(precision, scale)
        | Decimal256(precision, scale) => (i16::from(precision) - i16::from(scale), scale),
        _ => (20, 0),
    };
    let scale = digits(a).1.max(digits(b).1);
    match digits(a).0.max(digits(b).0) + i16::from(scale) {
        _ if a.is_floating() && b.is_floating() => wider.clone(),
        _ if a.is_floating() || b.is_floating() => Float64,
        _ if a.is_integer() && b.is_integer() && a.is_signed_integer() == b.is_signed_integer() => wider.clone(),
        _ if a.is_integer() && b.is_integer() && ![a, b].contains(&&UInt64) => Int64,
        precision @ ..=38 => Decimal128(precision as u8, scale),
        precision => Decimal256(precision.min(76) as u8, scale),
    }
}

/// An array in the type of a field that [`union_of`] made from it.
pub(super) fn conform(array: &ArrayRef, field: &FieldRef) -> Result<ArrayRef> {
    use DataType::*;

    let nulls = array.nulls().cloned();
    let conformed = match (array.data_type(), field.data_type()) {
        (from, to) if from == to => return Ok(array.clone()),
        (Null, to) => return Ok(new_null_array(to, array.len())),
        (Struct(from), Struct(to)) => {
            let (stored, wanted) = (ByName::of(from), ByName::of(to));
            let child = |field: &FieldRef| match stored.position(field, &wanted) {
                Some(position) => conform(array.as_struct().column(position), field),
                None => Ok(new_null_array(field.data_type(), array.len())),
            };
            StructArray::try_new(to.clone(), to.iter().map(child).collect::<Result<_>>()?, nulls).map(shared)
        }
        (_, List(item)) => {
            let lists = array.as_list::<i32>();
            ListArray::try_new(item.clone(), lists.offsets().clone(), conform(lists.values(), item)?, nulls).map(shared)
        }
        (_, Map(entries, _)) => {
            let (maps, Struct(pair)) = (array.as_map(), entries.data_type()) else { unreachable!("entries are pairs") };
            let parts = vec![conform(maps.keys(), &pair[0])?, conform(maps.values(), &pair[1])?];
            let parts = StructArray::try_new(pair.clone(), parts, None);
            parts
                .and_then(|parts| MapArray::try_new(entries.clone(), maps.offsets().clone(), parts, nulls, false))
                .map(shared)
        }
        (FixedSizeBinary(12), Interval(_)) => Ok(intervals_of(array.as_fixed_size_binary())),
        // Every moment is in UTC, so a zone is only a label.
        (Timestamp(unit, Some(_)), _) => {
            return relabel(array, Timestamp(*unit, None))
                .map_err(unrepresentable(field))
                .and_then(|plain| conform(&plain, field));
        }
        (_, to @ Timestamp(unit, _)) => {
            cast(array, &Timestamp(*unit, None)).and_then(|moments| relabel(&moments, to.clone()))
        }
        (_, to) => cast(array, to),
    };
    conformed.map_err(unrepresentable(field))
}

fn shared(array: impl Array + 'static) -> ArrayRef {
    Arc::new(array)
}

/// A value that does not fit is an error, and never a null.
fn cast(array: &ArrayRef, to: &DataType) -> Result<ArrayRef, ArrowError> {
    cast_with_options(array, to, &CastOptions { safe: false, ..CastOptions::default() })
}

fn relabel(array: &ArrayRef, data_type: DataType) -> Result<ArrayRef, ArrowError> {
    array.to_data().into_builder().data_type(data_type).build().map(make_array)
}

pub(super) fn unrepresentable(field: &FieldRef) -> impl FnOnce(ArrowError) -> Error {
    move |cause| {
        Error::Unsupported(format!("column {:?} cannot be given as {}: {cause}", field.name(), field.data_type()))
    }
}
