//! Rows of a store as an Arrow array of the type that the caller named.

use arrow_array::{Array, BinaryViewArray};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_data::{ArrayData, ArrayDataBuilder};
use arrow_schema::DataType;

use crate::error::ensure;
use crate::order::column::Fault;
use crate::order::number::Floats;
use crate::order::rules::{Outcome, Rules, sorted};
use crate::order::{Layout, NestedNulls, Node};
use crate::{Error, Result};

/// `None` makes a null.
pub(super) fn export(node: &Node, rows: &[Option<usize>], data_type: &DataType) -> Result<ArrayData> {
    let rows: Vec<_> = rows.iter().map(|row| row.filter(|&row| node.is_valid(row))).collect();
    let nulls = rows.contains(&None).then(|| NullBuffer::from_iter(rows.iter().map(Option::is_some)));
    let array = ArrayData::builder(data_type.clone()).len(rows.len()).nulls(nulls);
    let array = match (data_type, &node.layout) {
        (DataType::Dictionary(index_type, value_type), _) => {
            let (indices, values) = deduplicate(node, &rows)?;
            array.add_buffer(integers(indices, index_type)?).add_child_data(export(node, &values, value_type)?)
        }
        (DataType::RunEndEncoded(ends, values), _) => {
            let ends =
                ArrayData::builder(ends.data_type().clone()).add_buffer(integers(1..=rows.len(), ends.data_type())?);
            array.nulls(None).child_data(vec![finish(ends.len(rows.len()))?, export(node, &rows, values.data_type())?])
        }
        (DataType::Struct(fields), Layout::Struct(children)) => {
            let children = children.iter().zip(fields).map(|(child, field)| export(child, &rows, field.data_type()));
            array.child_data(children.collect::<Result<_>>()?)
        }
        (_, Layout::Booleans(bits)) => array.add_buffer(
            BooleanBuffer::from_iter(rows.iter().map(|row| row.is_some_and(|row| bits.get(row)))).into_inner(),
        ),
        (_, Layout::Numbers(number, bytes)) => {
            let value = |row: usize| &bytes[row * number.width()..][..number.width()];
            array.add_buffer(fixed_width(rows.iter().map(|row| row.map(value)), number.width())?)
        }
        (_, Layout::Strings(values)) => {
            let values = rows.iter().map(|row| row.map(|row| values.string(row).ok_or(Fault::String)).transpose());
            strings(array, data_type, &values.collect::<Result<Vec<_>, _>>()?)?
        }
        (_, Layout::List(spans, items)) => {
            let spans = rows.iter().map(|row| row.map(|row| spans.get(row, items.len)).transpose());
            lists(array, data_type, items, &spans.collect::<Result<Vec<_>, _>>()?)?
        }
        _ => unreachable!("the store has the result's type"),
    };
    finish(array)
}

fn finish(array: ArrayDataBuilder) -> Result<ArrayData> {
    array
        .align_buffers(true)
        .build()
        .map_err(|cause| Error::Invalid(format!("the result does not fit its type: {cause}")))
}

fn strings(array: ArrayDataBuilder, data_type: &DataType, values: &[Option<&[u8]>]) -> Result<ArrayDataBuilder> {
    let lens = || values.iter().map(|value| value.map_or(0, <[u8]>::len));
    let offset_type = match data_type {
        DataType::FixedSizeBinary(width) => {
            return Ok(array.add_buffer(fixed_width(values.iter().copied(), *width as usize)?));
        }
        DataType::Utf8View | DataType::BinaryView => {
            integers(lens(), &DataType::Int32)?;
            return Ok(BinaryViewArray::from_iter(values).into_data().into_builder().data_type(data_type.clone()));
        }
        DataType::Utf8 | DataType::Binary => DataType::Int32,
        _ => DataType::Int64,
    };
    let bytes: Vec<u8> = values.iter().flatten().copied().flatten().copied().collect();
    Ok(array.add_buffer(integers(offsets(lens()), &offset_type)?).add_buffer(bytes.into()))
}

fn lists(
    array: ArrayDataBuilder,
    data_type: &DataType,
    items: &Node,
    spans: &[Option<std::ops::Range<usize>>],
) -> Result<ArrayDataBuilder> {
    use DataType::*;

    let lens = || spans.iter().map(|span| span.as_ref().map_or(0, ExactSizeIterator::len));
    let offset_type = if matches!(data_type, LargeList(_) | LargeListView(_)) { Int64 } else { Int32 };
    let (item, buffers, null_len) = match data_type {
        List(item) | LargeList(item) => (item, vec![integers(offsets(lens()), &offset_type)?], 0),
        ListView(item) | LargeListView(item) => {
            (item, vec![integers(offsets(lens()).take(spans.len()), &offset_type)?, integers(lens(), &offset_type)?], 0)
        }
        FixedSizeList(item, size) => {
            let fit = spans.iter().flatten().all(|span| span.len() == *size as usize);
            ensure!(fit, Invalid, "the result does not fit its type: a list does not have {size} items");
            (item, Vec::new(), *size as usize)
        }
        _ => unreachable!("the store has the result's type"),
    };
    let mut rows = Vec::new();
    for span in spans {
        match span {
            Some(span) => rows.extend(span.clone().map(Some)),
            None => rows.resize(rows.len() + null_len, None),
        }
    }
    Ok(array.buffers(buffers).add_child_data(export(items, &rows, item.data_type())?))
}

fn offsets(lens: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
    std::iter::once(0).chain(lens).scan(0, |end, len| {
        *end += len;
        Some(*end)
    })
}

fn integers(values: impl IntoIterator<Item = usize>, data_type: &DataType) -> Result<Buffer> {
    let width = data_type.primitive_width().expect("offsets and indices are integers");
    let highest = crate::bits::low_bits(8 * width - usize::from(data_type.is_signed_integer()));
    let mut bytes = Vec::new();
    for value in values {
        ensure!(
            value as u64 <= highest,
            Invalid,
            "the result does not fit its type: {value} is too large for {data_type}"
        );
        bytes.extend_from_slice(&value.to_le_bytes()[..width]);
    }
    Ok(bytes.into())
}

fn fixed_width<'a>(values: impl Iterator<Item = Option<&'a [u8]>>, width: usize) -> Result<Buffer> {
    let mut bytes = Vec::new();
    for value in values {
        let fits = value.is_none_or(|value| value.len() == width);
        ensure!(fits, Invalid, "the result does not fit its type: a value is not {width} bytes long");
        let end = bytes.len() + width;
        bytes.extend_from_slice(value.unwrap_or_default());
        bytes.resize(end, 0);
    }
    Ok(bytes.into())
}

/// An index for each row, and a row for each distinct value. Narrow indices could not number every row.
fn deduplicate(node: &Node, rows: &[Option<usize>]) -> Result<(Vec<usize>, Vec<Option<usize>>)> {
    let by_bits = Rules { floats: Floats::ByBits, ..Rules::order(NestedNulls::Highest) }.prepare(node, node);
    let (mut index_of_row, mut values) = (vec![0; node.len], Vec::new());
    for row in sorted(&by_bits, rows.iter().flatten().copied().collect())? {
        match values.last() {
            Some(&Some(last)) if by_bits(last, row)? == Outcome::Equal => {}
            _ => values.push(Some(row)),
        }
        index_of_row[row] = values.len() - 1;
    }
    Ok((rows.iter().map(|row| row.map_or(0, |row| index_of_row[row])).collect(), values))
}
