//! Decoding rows into Arrow arrays. Indexing and finding share this, so they see the same values.

use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DataType, FieldRef, Fields, Schema, TimeUnit};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder, RowSelection,
};
use parquet::arrow::{ArrowBinaryType, ArrowStringType, ProjectionMask};

use super::file::{damaged, decoding};
use super::{Leaf, ParquetFile};
use crate::error::{InFile, ensure};
use crate::predicate::{ColumnType, Nameable, nameable_columns};
use crate::{Error, Result};

/// A file whose columns have the types of its Parquet schema, whatever Arrow schema its writer stored beside that.
pub(crate) struct Decoder {
    pub file: ParquetFile,
    pub columns: Vec<Nameable>,
    arrow: ArrowReaderMetadata,
}

impl Decoder {
    pub const BATCH_ROWS: usize = 8192;

    pub fn new(file: ParquetFile) -> Result<Self> {
        let (arrow, columns) = decoding(&file.path, || {
            let options = ArrowReaderOptions::new()
                .with_skip_arrow_metadata(true)
                .with_arrow_string_type(Some(ArrowStringType::Utf8View))
                .with_arrow_binary_type(Some(ArrowBinaryType::BinaryView));
            let mut arrow = ArrowReaderMetadata::try_new(file.metadata.clone(), options)?;
            if file.leaves().iter().any(|leaf| leaf.column_type() == ColumnType::Int96) {
                let leaves = &mut file.leaves().iter();
                let fields: Fields =
                    arrow.schema().fields().iter().map(|field| int96_as_micros(field, leaves)).collect();
                let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
                arrow = ArrowReaderMetadata::try_new(file.metadata.clone(), options)?;
            }
            let mut columns = nameable_columns(arrow.schema().fields());
            let leaf_count = columns.iter().map(|column| column.leaves.end).max().unwrap_or(0);
            ensure!(leaf_count == file.leaves().len(), Unsupported, "its schema has columns that cannot be decoded");
            for column in columns.iter_mut().filter(|column| column.column_type.class().is_some()) {
                let stored = file.leaves()[column.leaf().expect("keys are not nested")].column_type();
                column.column_type =
                    if stored.class() == column.column_type.class() { stored } else { ColumnType::Hashes };
            }
            Ok((arrow, columns))
        })?;
        Ok(Self { file, columns, arrow })
    }

    /// The top-level columns.
    pub fn fields(&self) -> &Fields {
        self.arrow.schema().fields()
    }

    pub fn row_count(&self, row_group: usize) -> Result<usize> {
        let rows = self.file.metadata.row_group(row_group).num_rows().try_into();
        rows.map_err(|_| Error::Damaged("the file is damaged: a row group has a negative size".into()))
            .in_file(&self.file.path)
    }

    /// Reads some leaves of a row group: of every row, or of those that are `selected`.
    pub fn read(
        &self,
        row_group: usize,
        leaves: impl IntoIterator<Item = usize>,
        selected: Option<BooleanBuffer>,
    ) -> Result<Batches> {
        let rows_left =
            selected.as_ref().map_or_else(|| self.row_count(row_group), |rows| Ok(rows.count_set_bits()))?;
        // Some writers give an empty chunk no pages, and offsets of zero.
        let reader = (rows_left > 0).then(|| {
            let reader =
                ParquetRecordBatchReaderBuilder::new_with_metadata(self.file.source.clone(), self.arrow.clone())
                    .with_row_groups(vec![row_group])
                    .with_projection(ProjectionMask::leaves(self.arrow.parquet_schema(), leaves))
                    // Each column sets a batch's room aside, which adds up in a wide table.
                    .with_batch_size(Self::BATCH_ROWS.min(rows_left));
            let reader = match selected.filter(|rows| rows_left < rows.len()) {
                Some(rows) => {
                    reader.with_row_selection(RowSelection::from_filters(&[arrow_array::BooleanArray::new(rows, None)]))
                }
                None => reader,
            };
            decoding(&self.file.path, || Ok(reader.build()?))
        });
        Ok(Batches { reader: reader.transpose()?, rows_left, path: self.file.path.clone() })
    }
}

/// Nanoseconds would overflow on the far dates that such files use for "never".
fn int96_as_micros(field: &FieldRef, leaves: &mut std::slice::Iter<Leaf>) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Struct(fields) => {
            DataType::Struct(fields.iter().map(|field| int96_as_micros(field, leaves)).collect())
        }
        DataType::List(item) => DataType::List(int96_as_micros(item, leaves)),
        DataType::Map(entries, sorted) => DataType::Map(int96_as_micros(entries, leaves), *sorted),
        other => match leaves.next().map(Leaf::column_type) {
            Some(ColumnType::Int96) => DataType::Timestamp(TimeUnit::Microsecond, None),
            _ => other.clone(),
        },
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}

/// It fails if the rows are not as many as the footer says, so that a chunk which ends early is no silent gap.
pub(crate) struct Batches {
    reader: Option<ParquetRecordBatchReader>,
    rows_left: usize,
    path: PathBuf,
}

impl Iterator for Batches {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut reader = self.reader.take()?;
        let batch = decoding(&self.path, || {
            let batch = reader.next().transpose().map_err(damaged)?;
            let fits = batch.as_ref().map_or(self.rows_left == 0, |batch| batch.num_rows() <= self.rows_left);
            ensure!(fits, Damaged, "the file is damaged: a row group does not have as many rows as its footer says");
            self.rows_left -= batch.as_ref().map_or(0, RecordBatch::num_rows);
            Ok(batch)
        });
        self.reader = matches!(batch, Ok(Some(_))).then_some(reader);
        batch.transpose()
    }
}
