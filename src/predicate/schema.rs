//! The columns of an Arrow schema that a predicate can name: top-level ones, fields of structs, and the parts of lists
//! and maps.

use std::collections::HashMap;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{Array, ArrayRef, DictionaryArray, GenericListArray, OffsetSizeTrait, downcast_run_array};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, FieldRef};

use super::{ColumnType, Part};
use crate::keys::Keys;
use crate::order::{check_depth, check_field_count};
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Nameable {
    /// Such as `address.city` or `tags[]`.
    pub name: String,
    pub column_type: ColumnType,
    /// The position of a top-level column, then of a field in each struct on the way down.
    pub route: Vec<usize>,
    /// If set, the route leads to a list or map, and these of its parts are meant.
    pub part: Option<Part>,
    /// The leaves under the route's end, numbered as in a Parquet file.
    pub leaves: Range<usize>,
}

/// Fails if the fields are too deep or too many to be given to [`nameable_columns`].
pub(crate) fn check_fields(fields: &[FieldRef]) -> Result<()> {
    fn check(data_type: &DataType, depth: usize, count: &mut usize) -> Result<()> {
        *count += 1;
        check_depth(depth).and_then(|()| check_field_count(*count))?;
        let mut inner = |data_type| check(data_type, depth + 1, count);
        match data_type {
            DataType::Struct(fields) => fields.iter().try_for_each(|field| inner(field.data_type())),
            DataType::Dictionary(_, values) => inner(values),
            DataType::RunEndEncoded(_, values) => inner(values.data_type()),
            other => parts(other).into_iter().try_for_each(|(_, part)| inner(part)),
        }
    }
    let mut count = 0;
    fields.iter().try_for_each(|field| check(field.data_type(), 0, &mut count))
}

pub(crate) fn nameable_columns(fields: &[FieldRef]) -> Vec<Nameable> {
    let mut columns = Vec::new();
    add_fields(fields, "", &[], 0, &mut columns);
    columns
}

fn add_fields(fields: &[FieldRef], prefix: &str, above: &[usize], mut leaf: usize, columns: &mut Vec<Nameable>) {
    for (position, field) in fields.iter().enumerate() {
        let (name, route) = (format!("{prefix}{}", field.name()), [above, &[position]].concat());
        let leaves = leaf..leaf + leaf_count(field.data_type());
        let whole = Nameable { name, column_type: ColumnType::of_arrow(field.data_type()), route, part: None, leaves };
        columns.push(whole.clone());
        if let DataType::Struct(inner) = field.data_type() {
            add_fields(inner, &format!("{}.", whole.name), &whole.route, leaf, columns);
        }
        for (part, data_type) in parts(field.data_type()) {
            let (name, column_type) = (format!("{}{}", whole.name, part.suffix()), ColumnType::of_arrow(data_type));
            columns.push(Nameable { name, column_type, part: Some(part), ..whole.clone() });
        }
        leaf = whole.leaves.end;
    }
}

fn parts(data_type: &DataType) -> Vec<(Part, &DataType)> {
    use DataType::*;

    match data_type {
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) | FixedSizeList(item, _) => {
            vec![(Part::Items, item.data_type())]
        }
        Map(entries, _) => match entries.data_type() {
            Struct(pair) => {
                [Part::Keys, Part::Values].into_iter().zip(pair.iter().map(|field| field.data_type())).collect()
            }
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

fn leaf_count(data_type: &DataType) -> usize {
    match (data_type, parts(data_type)) {
        (DataType::Struct(fields), _) => fields.iter().map(|field| leaf_count(field.data_type())).sum(),
        (_, parts) if parts.is_empty() => 1,
        (_, parts) => parts.into_iter().map(|(_, inner)| leaf_count(inner)).sum(),
    }
}

impl Nameable {
    /// Those of `all` a zone's columns that get a summary, with their positions. Columns that share a name get none, and
    /// neither do nested parts of lists, which no predicate can test.
    pub fn summarised(all: &[Self]) -> impl Iterator<Item = (usize, &Self)> {
        let mut uses = HashMap::<&str, usize>::new();
        all.iter().for_each(|column| *uses.entry(&column.name).or_default() += 1);
        all.iter().enumerate().filter(move |(_, column)| {
            uses[&*column.name] == 1 && !(column.part.is_some() && column.column_type.is_nested())
        })
    }

    /// This column among those of a batch that has only some leaves, its own included.
    #[cfg(feature = "parquet")]
    pub fn as_read(&self, read: &[Self]) -> Self {
        let found = read.iter().find(|found| found.name == self.name).expect("its leaves were read");
        Self { column_type: self.column_type, ..found.clone() }
    }

    /// The one leaf that holds the column's values, if they are not nested.
    #[cfg(feature = "parquet")]
    pub fn leaf(&self) -> Option<usize> {
        let leaf = if self.part == Some(Part::Values) { self.leaves.end.checked_sub(1)? } else { self.leaves.start };
        (!self.column_type.is_nested()).then_some(leaf)
    }

    /// The field at the route's end.
    #[cfg(feature = "parquet")]
    pub fn field<'a>(&self, top: &'a [FieldRef]) -> &'a FieldRef {
        self.route[1..].iter().fold(&top[self.route[0]], |parent, &position| match parent.data_type() {
            DataType::Struct(fields) => &fields[position],
            _ => unreachable!("a route leads through structs"),
        })
    }

    /// The array at the route's end, given the top-level one, with the rows that are null there or above.
    pub fn locate<'a>(&self, top: &'a ArrayRef) -> (&'a ArrayRef, Option<NullBuffer>) {
        self.route[1..].iter().fold((top, top.logical_nulls()), |(parent, nulls), &position| {
            let field = parent.as_struct().column(position);
            (field, NullBuffer::union(nulls.as_ref(), field.logical_nulls().as_ref()))
        })
    }

    /// As [`locate`](Self::locate), but for a list or map, its parts and their nulls.
    pub fn values(&self, top: &ArrayRef) -> (ArrayRef, Option<NullBuffer>) {
        let (array, nulls) = self.locate(top);
        let Some(parts) = self.part.map(|part| parts_of(array, part)) else { return (array.clone(), nulls) };
        let nulls = parts.logical_nulls();
        (parts, nulls)
    }

    /// Calls `each` with those values, which have to be of a type that can be keys.
    pub fn with_keys(&self, top: &ArrayRef, each: impl FnOnce(&Keys) -> Result<()>) -> Result<()> {
        let (array, nulls) = self.values(top);
        let flat = as_dictionary(&array).transpose()?;
        let keys = Keys::from_arrow(flat.as_ref().map_or(&array as &dyn Array, |flat| flat))?;
        each(&nulls.as_ref().map_or(Ok(keys), |nulls| keys.with_validity(nulls.inner().into()))?)
    }
}

/// Runs, or one encoding within another, as one dictionary of the innermost values. Other arrays are keys as they are.
fn as_dictionary(mut array: &ArrayRef) -> Option<Result<DictionaryArray<UInt64Type>>> {
    let is_encoded = |of: &DataType| matches!(of, DataType::Dictionary(..) | DataType::RunEndEncoded(..));
    match array.data_type() {
        DataType::Dictionary(_, values) if !is_encoded(values) => return None,
        other if !is_encoded(other) => return None,
        _ => {}
    }
    let malformed = |cause| Error::Invalid(format!("the Arrow array is malformed: {cause}"));
    if let Err(cause) = array.to_data().validate_full() {
        return Some(Err(malformed(cause)));
    }
    // A null row may point anywhere. The caller has the nulls.
    let mut rows: Vec<usize> = (0..array.len()).collect();
    while is_encoded(array.data_type()) {
        let outer = array.as_ref();
        array = downcast_run_array!(
            outer => {
                rows.iter_mut().filter(|_| !outer.is_empty()).for_each(|row| *row = outer.get_physical_index(*row));
                outer.values()
            }
            _ => {
                let dictionary = outer.as_any_dictionary();
                if !dictionary.values().is_empty() {
                    let indices = dictionary.normalized_keys();
                    rows.iter_mut().for_each(|row| *row = indices[*row]);
                }
                dictionary.values()
            }
        );
    }
    let indices = rows.into_iter().map(|row| (!array.is_empty()).then_some(row as u64)).collect();
    Some(DictionaryArray::try_new(indices, array.clone()).map_err(malformed))
}

/// The parts of all the rows of a list or map array, in order. A null row, or a list view, may add others.
pub(super) fn parts_of(array: &dyn Array, part: Part) -> ArrayRef {
    fn between<O: OffsetSizeTrait>(parts: &ArrayRef, offsets: &[O]) -> ArrayRef {
        let (start, end) = (offsets[0].as_usize(), offsets[offsets.len() - 1].as_usize());
        parts.slice(start, end - start)
    }
    fn items<O: OffsetSizeTrait>(lists: &GenericListArray<O>) -> ArrayRef {
        between(lists.values(), lists.value_offsets())
    }
    match array.data_type() {
        DataType::List(_) => items(array.as_list::<i32>()),
        DataType::LargeList(_) => items(array.as_list::<i64>()),
        DataType::ListView(_) => array.as_list_view::<i32>().values().clone(),
        DataType::LargeListView(_) => array.as_list_view::<i64>().values().clone(),
        DataType::FixedSizeList(..) => array.as_fixed_size_list().values().clone(),
        _ => {
            between(array.as_map().entries().column(usize::from(part == Part::Values)), array.as_map().value_offsets())
        }
    }
}
