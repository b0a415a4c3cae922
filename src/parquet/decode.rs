//! Decoding rows into Arrow arrays. Indexing and finding share this, so they see the same values.

use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_buffer::BooleanBuffer;
use arrow_schema::{Fields, Schema};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, RowSelection};
use parquet::arrow::{ArrowBinaryType, ArrowStringType, ProjectionMask, parquet_to_arrow_field_levels};

use super::ParquetFile;
use super::chunk::RowGroup;
use super::file::{damaged, decoding};
use super::limits::MAX_VALUE_BYTES;
use super::retype::{int96_as_micros, retyped, whole_interval, with_raw_intervals};
use super::source::Source;
use crate::Result;
use crate::error::ensure;
use crate::predicate::{ColumnType, Nameable, nameable_columns};

/// A file whose columns have the types of its Parquet schema, whatever Arrow schema its writer stored beside that.
pub(crate) struct Decoder {
    pub file: ParquetFile,
    pub columns: Vec<Nameable>,
    fields: Fields,
    arrow: ArrowReaderMetadata,
}

impl Decoder {
    pub const BATCH_ROWS: usize = 8192;

    pub fn new(file: ParquetFile) -> Result<Self> {
        let (arrow, fields, columns) = decoding(&file.path, || {
            let options = ArrowReaderOptions::new()
                .with_skip_arrow_metadata(true)
                .with_arrow_string_type(Some(ArrowStringType::Utf8View))
                .with_arrow_binary_type(Some(ArrowBinaryType::BinaryView));
            let metadata = with_raw_intervals(&file.metadata, file.leaves())?;
            let mut arrow = ArrowReaderMetadata::try_new(metadata.clone(), options)?;
            if let Some(fields) = retyped(arrow.schema().fields(), file.leaves(), int96_as_micros) {
                let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
                arrow = ArrowReaderMetadata::try_new(metadata, options)?;
            }
            let decoded = arrow.schema().fields();
            let fields = retyped(decoded, file.leaves(), whole_interval).unwrap_or_else(|| decoded.clone());
            let mut columns = nameable_columns(&fields);
            let leaf_count = columns.iter().map(|column| column.leaves.end).max().unwrap_or(0);
            ensure!(leaf_count == file.leaves().len(), Unsupported, "its schema has columns that cannot be decoded");
            for column in columns.iter_mut().filter(|column| column.column_type.class().is_some()) {
                let stored = file.leaves()[column.leaf().expect("keys are not nested")].column_type();
                column.column_type =
                    if stored.class() == column.column_type.class() { stored } else { ColumnType::Hashes };
            }
            Ok((arrow, fields, columns))
        })?;
        Ok(Self { file, columns, fields, arrow })
    }

    /// The top-level columns. Batches have these types, but for intervals, which `intervals_of` has yet to convert.
    pub fn fields(&self) -> &Fields {
        &self.fields
    }

    pub fn row_count(&self, row_group: usize) -> usize {
        self.file.metadata.row_group(row_group).num_rows() as usize
    }

    /// Reads some leaves of a row group: of every row, or of those that are `selected`.
    pub fn read(
        &self,
        row_group: usize,
        leaves: impl IntoIterator<Item = usize>,
        selected: Option<BooleanBuffer>,
    ) -> Result<Batches> {
        let rows_left = selected.as_ref().map_or_else(|| self.row_count(row_group), BooleanBuffer::count_set_bits);
        // Some writers give an empty chunk no pages, and offsets of zero.
        let reader = (rows_left > 0).then(|| {
            let leaves: Vec<usize> = leaves.into_iter().collect();
            // Each column sets a batch's room aside, which adds up in a wide table. Even a null takes a fixed width.
            let widest = leaves.iter().filter_map(|&leaf| self.file.leaves()[leaf].storage().width).fold(1, usize::max);
            let batch_rows = Self::BATCH_ROWS.min(rows_left).min(MAX_VALUE_BYTES / widest);
            let selection = selected.filter(|rows| rows_left < rows.len()).map(RowSelection::from_boolean_buffer);
            decoding(&self.file.path, || {
                let (schema, row_group) = (self.arrow.parquet_schema(), RowGroup(&self.file, row_group));
                let (mask, types) = (ProjectionMask::leaves(schema, leaves), self.arrow.schema().fields());
                let levels = parquet_to_arrow_field_levels(schema, mask, Some(types))?;
                Ok(ParquetRecordBatchReader::try_new_with_row_groups(&levels, &row_group, batch_rows, selection)?)
            })
        });
        Ok(Batches {
            reader: reader.transpose()?,
            rows_left,
            source: self.file.source.clone(),
            path: self.file.path.clone(),
        })
    }
}

/// It fails if the rows are not as many as the footer says, so that a chunk which ends early is no silent gap.
pub(crate) struct Batches {
    reader: Option<ParquetRecordBatchReader>,
    rows_left: usize,
    source: Source,
    path: PathBuf,
}

impl Iterator for Batches {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut reader = self.reader.take()?;
        let batch = decoding(&self.path, || {
            let batch = reader.next().transpose().map_err(|cause| self.source.blame(damaged(cause)))?;
            let fits = batch.as_ref().map_or(self.rows_left == 0, |batch| batch.num_rows() <= self.rows_left);
            ensure!(fits, Damaged, "the file is damaged: a row group does not have as many rows as its footer says");
            self.rows_left -= batch.as_ref().map_or(0, RecordBatch::num_rows);
            Ok(batch)
        });
        self.reader = matches!(batch, Ok(Some(_))).then_some(reader);
        batch.transpose()
    }
}
