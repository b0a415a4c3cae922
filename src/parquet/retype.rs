//! The two types that the parquet crate would decode with a loss: INT96 timestamps, and intervals.

use std::sync::Arc;

use arrow_array::{ArrayRef, FixedSizeBinaryArray, IntervalMonthDayNanoArray};
use arrow_buffer::IntervalMonthDayNano;
use arrow_schema::{DataType, FieldRef, Fields, IntervalUnit, TimeUnit};
use parquet::basic::ConvertedType;
use parquet::file::metadata::{FileMetaData, ParquetMetaData};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::Leaf;
use crate::Result;
use crate::predicate::ColumnType;

/// Nanoseconds would overflow on the far dates that such files use for "never".
pub(super) fn int96_as_micros(leaf: &Leaf) -> Option<DataType> {
    (leaf.column_type() == ColumnType::Int96).then_some(DataType::Timestamp(TimeUnit::Microsecond, None))
}

pub(super) fn whole_interval(leaf: &Leaf) -> Option<DataType> {
    (leaf.descriptor.converted_type() == ConvertedType::INTERVAL)
        .then_some(DataType::Interval(IntervalUnit::MonthDayNano))
}

/// The fields with a new type for each leaf that `retype` gives one, or `None` if it gives none.
pub(super) fn retyped(fields: &Fields, leaves: &[Leaf], retype: fn(&Leaf) -> Option<DataType>) -> Option<Fields> {
    fn apply(field: &FieldRef, types: &mut dyn Iterator<Item = Option<DataType>>) -> FieldRef {
        let data_type = match field.data_type() {
            DataType::Struct(fields) => DataType::Struct(fields.iter().map(|field| apply(field, types)).collect()),
            DataType::List(item) => DataType::List(apply(item, types)),
            DataType::Map(entries, sorted) => DataType::Map(apply(entries, types), *sorted),
            other => types.next().flatten().unwrap_or_else(|| other.clone()),
        };
        Arc::new(field.as_ref().clone().with_data_type(data_type))
    }
    let mut types = leaves.iter().map(retype);
    types.clone().any(|found| found.is_some()).then(|| fields.iter().map(|field| apply(field, &mut types)).collect())
}

/// The footer with intervals as their twelve bytes. As intervals, they would be decoded without their months.
pub(super) fn with_raw_intervals(metadata: &Arc<ParquetMetaData>, leaves: &[Leaf]) -> Result<Arc<ParquetMetaData>> {
    fn raw(node: &TypePtr) -> Result<TypePtr> {
        let info = node.get_basic_info();
        Ok(Arc::new(match &**node {
            Type::GroupType { fields, .. } => {
                Type::GroupType { basic_info: info.clone(), fields: fields.iter().map(raw).collect::<Result<_>>()? }
            }
            Type::PrimitiveType { physical_type, type_length, .. }
                if info.converted_type() == ConvertedType::INTERVAL =>
            {
                let builder = Type::primitive_type_builder(info.name(), *physical_type);
                builder.with_repetition(info.repetition()).with_length(*type_length).build()?
            }
            _ => return Ok(node.clone()),
        }))
    }
    if leaves.iter().all(|leaf| whole_interval(leaf).is_none()) {
        return Ok(metadata.clone());
    }
    let file = metadata.file_metadata();
    let schema = Arc::new(SchemaDescriptor::new(raw(&file.schema_descr().root_schema_ptr())?));
    let file = FileMetaData::new(file.version(), file.num_rows(), None, None, schema, None);
    Ok(Arc::new(ParquetMetaData::new(file, metadata.row_groups().to_vec())))
}

/// Each is stored as its months, days and milliseconds.
pub(crate) fn intervals_of(raw: &FixedSizeBinaryArray) -> ArrayRef {
    Arc::new(IntervalMonthDayNanoArray::from_unary(raw, |bytes| {
        let [months, days, millis] = [0, 1, 2].map(|part| u32::from_le_bytes(bytes.as_chunks().0[part]));
        IntervalMonthDayNano::new(months as i32, days as i32, i64::from(millis) * 1_000_000)
    }))
}
