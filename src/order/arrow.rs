//! Arrow arrays as columns.

use arrow_array::cast::AsArray;
use arrow_array::types::{Int16Type, Int32Type, Int64Type, RunEndIndexType};
use arrow_array::{Array, GenericListArray, GenericListViewArray, OffsetSizeTrait, RunArray};
use arrow_buffer::{ArrowNativeType, ToByteSlice};
use arrow_schema::DataType;

use super::{Column, Integers, Layout, Node, Runs, Spans, Type};
use crate::Result;
use crate::keys::{Keys, Values};

impl<'a> Column<'a> {
    /// Borrows an array. Unions, intervals and the null type are refused.
    pub fn from_arrow(array: &'a dyn Array) -> Result<Self> {
        // The type comes first, since it bounds the depth.
        Ok(Self { value_type: Type::of(array.data_type())?, root: node(array)? })
    }
}

fn node(array: &dyn Array) -> Result<Node<'_>> {
    let layout = match array.data_type() {
        DataType::List(_) => list(array.as_list::<i32>())?,
        DataType::LargeList(_) => list(array.as_list::<i64>())?,
        DataType::ListView(_) => list_view(array.as_list_view::<i32>())?,
        DataType::LargeListView(_) => list_view(array.as_list_view::<i64>())?,
        DataType::FixedSizeList(_, size) => {
            Layout::List(Spans::Fixed(*size as usize), Box::new(node(array.as_fixed_size_list().values())?))
        }
        DataType::Map(..) => {
            let map = array.as_map();
            Layout::Map(
                Spans::Offsets(integers(map.value_offsets())),
                Box::new([node(map.keys())?, node(map.values())?]),
            )
        }
        DataType::Struct(_) => {
            Layout::Struct(array.as_struct().columns().iter().map(|field| node(field)).collect::<Result<_>>()?)
        }
        DataType::Dictionary(index, _) => {
            let dictionary = array.as_any_dictionary();
            let Values::Packed { bytes, width, .. } = Keys::from_arrow(dictionary.keys())?.values else {
                unreachable!("indices are integers")
            };
            Layout::dictionary(Integers { bytes, width }, index.is_signed_integer(), node(dictionary.values())?)
        }
        DataType::RunEndEncoded(ends, _) => match ends.data_type() {
            DataType::Int16 => runs(array.as_run::<Int16Type>())?,
            DataType::Int32 => runs(array.as_run::<Int32Type>())?,
            _ => runs(array.as_run::<Int64Type>())?,
        },
        _ => return Ok(Keys::from_arrow(array)?.into()),
    };
    Ok(Node { len: array.len(), validity: array.nulls().map(|nulls| nulls.inner().into()), layout })
}

fn integers<T: ArrowNativeType>(values: &[T]) -> Integers<'_> {
    Integers { bytes: values.to_byte_slice(), width: size_of::<T>() }
}

fn list<O: OffsetSizeTrait>(array: &GenericListArray<O>) -> Result<Layout<'_>> {
    Ok(Layout::List(Spans::Offsets(integers(array.value_offsets())), Box::new(node(array.values())?)))
}

fn list_view<O: OffsetSizeTrait>(array: &GenericListViewArray<O>) -> Result<Layout<'_>> {
    let spans = Spans::Views { starts: integers(array.value_offsets()), sizes: integers(array.value_sizes()) };
    Ok(Layout::List(spans, Box::new(node(array.values())?)))
}

fn runs<R: RunEndIndexType>(array: &RunArray<R>) -> Result<Layout<'_>> {
    let (ends, values) = (array.run_ends(), node(array.values())?);
    let runs = Runs::new(integers(ends.values()), ends.offset()..ends.offset() + ends.len(), values.len)?;
    Ok(Layout::Runs(runs, Box::new(values)))
}
