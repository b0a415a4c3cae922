//! The rows that a search finds.

use std::fs::File;
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use super::{Pruned, Table};
use crate::error::InFile;
use crate::{Error, Result, durable};

pub(super) type BatchStream = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// The matching rows, in the order of the files and of their rows. They are read as they are asked for, and a little
/// ahead. It ends after an error.
pub struct Matches {
    pub(super) schema: SchemaRef,
    pub(super) pruned: Pruned,
    pub(super) batches: BatchStream,
    pub(super) rows_allowed: usize,
    pub(super) table: Table,
}

impl Matches {
    /// The columns of every batch.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// The row groups that are read.
    pub fn pruned(&self) -> &Pruned {
        &self.pruned
    }

    /// Whether as many rows as the limit allows have been returned, so that some row groups may not have been read.
    pub fn is_at_limit(&self) -> bool {
        self.rows_allowed == 0
    }

    /// Writes the rows to a Parquet file, whole or not at all, and returns how many there are. The file cannot be one
    /// of the table's own.
    pub fn write_parquet(&mut self, path: &Path) -> Result<usize> {
        if let Some(existing) = self.table.storage.identify(path)? {
            let files = self.table.storage.list(&self.table.location)?;
            if files.iter().any(|file| file.identity == existing) {
                return Err(Error::Invalid("this is one of the files being searched: write to another".into()))
                    .in_file(path);
            }
        }
        let mut rows = 0;
        let write = |file: &File| {
            let unwritable = |cause| Error::Io(std::io::Error::other(cause));
            let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
            let mut writer = ArrowWriter::try_new(file, self.schema.clone(), Some(properties)).map_err(unwritable)?;
            for batch in &mut *self {
                let batch = batch?;
                rows += batch.num_rows();
                writer.write(&batch).map_err(unwritable)?;
            }
            writer.close().map(drop).map_err(unwritable)
        };
        durable::write_with(path, write).in_file(path).map(|()| rows)
    }
}

impl Iterator for Matches {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.rows_allowed == 0 {
            return None;
        }
        let batch = self.batches.next()?.map(|batch| batch.slice(0, batch.num_rows().min(self.rows_allowed)));
        self.rows_allowed -= batch.as_ref().map_or(self.rows_allowed, RecordBatch::num_rows);
        Some(batch)
    }
}
