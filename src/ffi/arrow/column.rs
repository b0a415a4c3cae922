//! An `ArrowArray` of any depth as a column.

use std::ffi::c_void;
use std::ops::Range;

use arrow_schema::DataType;

use super::{ArrowArray, children};
use crate::Result;
use crate::bits::Bits;
use crate::error::{ensure, fail};
use crate::ffi::arguments::{bytes, slice};
use crate::order::{Column, Integers, Layout, Node, Runs, Spans, Type};

impl ArrowArray {
    /// Checks that the buffers, children and dictionaries fit the type.
    pub(in crate::ffi) unsafe fn column<'a>(&self, data_type: &DataType) -> Result<Column<'a>> {
        // SAFETY: the module's contract. The type comes first, since it bounds the depth.
        Ok(Column { value_type: Type::of(data_type)?, root: unsafe { self.node(data_type, None) }? })
    }

    /// Reads the rows that a parent has `wanted`, or all of them.
    pub(super) unsafe fn node<'a>(&self, data_type: &DataType, wanted: Option<Range<usize>>) -> Result<Node<'a>> {
        use DataType::*;

        let own = self.rows()?;
        let wanted = wanted.unwrap_or(0..own.len());
        ensure!(
            wanted.end <= own.len(),
            Invalid,
            "an Arrow child has {} rows, and its parent needs {}",
            own.len(),
            wanted.end
        );
        let rows = own.start + wanted.start..own.start + wanted.end;
        let has_dictionary = matches!(data_type, Dictionary(..));
        ensure!(
            has_dictionary != self.dictionary.is_null(),
            Invalid,
            "only one of the Arrow schema and the array has a dictionary"
        );
        let (buffer_count, child_count) = match data_type {
            List(_) | LargeList(_) | Map(..) => (2, 1),
            ListView(_) | LargeListView(_) => (3, 1),
            FixedSizeList(..) => (1, 1),
            Struct(fields) => (1, fields.len()),
            Dictionary(..) => (2, 0),
            RunEndEncoded(..) => (0, 2),
            // SAFETY: the module's contract.
            flat => return Ok(unsafe { self.read_flat(flat, rows) }?.into()),
        };
        let (buffers, kids) = (self.n_buffers, self.n_children);
        ensure!(buffers == buffer_count, Invalid, "an Arrow array of type {data_type} cannot have {buffers} buffers");
        ensure!(kids == child_count as i64, Invalid, "an Arrow array of type {data_type} cannot have {kids} children");
        // SAFETY: the module's contract, and the counts are the type's.
        unsafe {
            let bitmap = self.buffers()?.first().map_or(Ok(std::ptr::null()), |&buffer| self.validity(buffer))?;
            let validity = (!bitmap.is_null()).then(|| slice(bitmap, rows.end.div_ceil(8), "the Arrow validity"));
            let validity = validity.transpose()?.map(|bytes| Bits::new(bytes, rows.start));
            Ok(Node { len: rows.len(), validity, layout: self.layout(data_type, rows)? })
        }
    }

    /// The array has as many buffers and children as its type, which is not flat.
    unsafe fn layout<'a>(&self, data_type: &DataType, rows: Range<usize>) -> Result<Layout<'a>> {
        use DataType::*;

        let width = if matches!(data_type, LargeList(_) | LargeListView(_)) { 8 } else { 4 };
        // SAFETY: the module's contract.
        unsafe {
            let buffers = self.buffers()?;
            let child = |number| children(self.children, self.n_children)?.nth(number).expect("the count was checked");
            // An empty array may have no offsets at all.
            let offsets = || integers(buffers[1], width, rows.start..rows.end + usize::from(!rows.is_empty()));
            Ok(match data_type {
                List(item) | LargeList(item) => {
                    let items = child(0)?.node(item.data_type(), None)?;
                    Layout::List(checked_offsets(offsets()?, &items)?, Box::new(items))
                }
                ListView(item) | LargeListView(item) => {
                    let (starts, sizes) =
                        (integers(buffers[1], width, rows.clone())?, integers(buffers[2], width, rows)?);
                    Layout::List(Spans::Views { starts, sizes }, Box::new(child(0)?.node(item.data_type(), None)?))
                }
                FixedSizeList(item, size) => {
                    let [start, end] = [rows.start, rows.end].map(|row| row.saturating_mul(*size as usize));
                    Layout::List(
                        Spans::Fixed(*size as usize),
                        Box::new(child(0)?.node(item.data_type(), Some(start..end))?),
                    )
                }
                Map(entries, _) => {
                    let entries = child(0)?.node(entries.data_type(), None)?;
                    let spans = checked_offsets(offsets()?, &entries)?;
                    let Layout::Struct(pair) = entries.layout else { unreachable!("the type was checked") };
                    Layout::Map(spans, pair.try_into().expect("the type was checked"))
                }
                Struct(fields) => {
                    let fields = children(self.children, self.n_children)?.zip(fields);
                    let nodes = fields.map(|(child, field)| child?.node(field.data_type(), Some(rows.clone())));
                    Layout::Struct(nodes.collect::<Result<_>>()?)
                }
                Dictionary(index, values) => {
                    let indices = integers(buffers[1], index.primitive_width().expect("indices are integers"), rows)?;
                    Layout::dictionary(indices, index.is_signed_integer(), (*self.dictionary).node(values, None)?)
                }
                RunEndEncoded(ends, values) => {
                    let (ends_array, width) =
                        (child(0)?, ends.data_type().primitive_width().expect("ends are integers"));
                    let Layout::Numbers(_, bytes) = ends_array.node(ends.data_type(), None)?.layout else {
                        unreachable!("ends are integers")
                    };
                    ensure!(ends_array.null_count <= 0, Invalid, "run ends cannot be null");
                    let values = child(1)?.node(values.data_type(), None)?;
                    Layout::Runs(Runs::new(Integers { bytes, width }, rows, values.len)?, Box::new(values))
                }
                _ => unreachable!("the type is not flat"),
            })
        }
    }
}

unsafe fn integers<'a>(buffer: *const c_void, width: usize, rows: Range<usize>) -> Result<Integers<'a>> {
    let rows = if rows.is_empty() { 0..0 } else { rows };
    // SAFETY: the module's contract.
    let all = unsafe { bytes(buffer, rows.end.saturating_mul(width), "an Arrow buffer of offsets or indices") }?;
    Ok(Integers { bytes: &all[rows.start * width..], width })
}

/// The offsets between the first and the last are checked as they are used.
fn checked_offsets<'a>(offsets: Integers<'a>, items: &Node) -> Result<Spans<'a>> {
    match offsets.len().checked_sub(1).map(|last| offsets.get(last)) {
        Some(end) if end > items.len as u64 => {
            fail!(Invalid, "an Arrow child has {} rows, and its parent's offsets need {end}", items.len)
        }
        _ => Ok(Spans::Offsets(offsets)),
    }
}
