//! An open Parquet file.

use std::fs::File;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parquet::errors::ParquetError;
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader,
    ParquetStatisticsPolicy, RowGroupMetaData,
};
use parquet::file::reader::Length;
use parquet::schema::types::{SchemaDescriptor, Type};

use super::limits::{check_schema, check_sizes};
use super::source::Source;
use super::{Leaf, ReadAt};
use crate::error::{InFile, ensure, fail, panic_message};
use crate::predicate::{find_column, is_within, unknown_column};
use crate::thrift::Struct;
use crate::{Error, Result};

pub(super) const MAGIC: [u8; 4] = *b"PAR1";
const ENCRYPTED_MAGIC: [u8; 4] = *b"PARE";
/// The footer's length and the magic number.
const TRAILER_LEN: u64 = 8;
/// The footer field of a file whose footer is readable and whose columns are encrypted.
const ENCRYPTION_ALGORITHM: i16 = 8;

/// A Parquet file whose footer has been read. Its errors name it.
#[derive(Clone)]
pub struct ParquetFile {
    pub(super) path: PathBuf,
    pub(super) source: Source,
    pub(super) metadata: Arc<ParquetMetaData>,
    pub(super) footer: Range<u64>,
    leaves: Vec<Leaf>,
}

impl ParquetFile {
    /// Opens a file on the local file system.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_reader(&path, Arc::new(File::open(&path).in_file(path.as_ref())?))
    }

    /// Opens a file that lies anywhere. `path` names it in messages.
    pub fn from_reader(path: impl AsRef<Path>, reader: Arc<dyn ReadAt>) -> Result<Self> {
        Self::read(path.as_ref(), reader, false)
    }

    /// Without its statistics, a footer is read faster.
    pub(crate) fn read(path: &Path, reader: Arc<dyn ReadAt>, has_statistics: bool) -> Result<Self> {
        let statistics =
            if has_statistics { ParquetStatisticsPolicy::KeepAll } else { ParquetStatisticsPolicy::SkipAll };
        decoding(path, || {
            let source = Source::new(reader)?;
            let (start, bytes) = read_footer(&source)?;
            let footer = Struct::read(&mut &bytes[..]).ok_or_else(|| damaged("its footer cannot be read"))?;
            ensure!(!footer.has(ENCRYPTION_ALGORITHM), Unsupported, "the file is encrypted");
            check_schema(&footer)?;
            let options = ParquetMetaDataOptions::new()
                .with_encoding_stats_as_mask(true)
                .with_column_stats_policy(statistics)
                .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
            let metadata = Arc::new(ParquetMetaDataReader::decode_metadata_with_options(&bytes, Some(&options))?);
            let mut chunks = metadata.row_groups().iter().flat_map(|group| group.columns());
            ensure!(chunks.all(|chunk| chunk.file_path().is_none()), Unsupported, "its columns are in other files");
            let leaves = Leaf::all(metadata.file_metadata().schema_descr());
            check_sizes(&metadata, &leaves)?;
            Ok(Self { path: path.to_owned(), source, metadata, footer: start..start + bytes.len() as u64, leaves })
        })
    }

    /// How many row groups there are.
    pub fn row_group_count(&self) -> usize {
        self.metadata.num_row_groups()
    }

    /// The file as if it had only one of its row groups, which takes little memory to hold on to.
    pub(crate) fn with_only(&self, row_group: usize) -> Self {
        let (whole, row_group) = (self.metadata.file_metadata(), self.metadata.row_group(row_group));
        let file = FileMetaData::new(whole.version(), row_group.num_rows(), None, None, whole.schema_descr_ptr(), None);
        let metadata = Arc::new(ParquetMetaData::new(file, vec![row_group.clone()]));
        Self { metadata, ..self.clone() }
    }

    /// The file as if it had only the top-level column with these `leaves`. Starting to read a column walks the whole
    /// schema, so reading each in turn would take time with the square of the file's width.
    pub(crate) fn with_only_column(&self, leaves: Range<usize>) -> Result<Self> {
        let whole = self.metadata.file_metadata();
        let column = whole.schema_descr().get_column_root_ptr(leaves.start);
        let schema =
            Arc::new(SchemaDescriptor::new(Type::group_type_builder("").with_fields(vec![column]).build()?.into()));
        let narrowed = |group: &RowGroupMetaData| {
            let chunks = group.columns()[leaves.clone()].to_vec();
            RowGroupMetaData::builder(schema.clone()).set_num_rows(group.num_rows()).set_column_metadata(chunks).build()
        };
        let row_groups = self.metadata.row_groups().iter().map(narrowed).collect::<Result<_, _>>()?;
        let (leaves, file) =
            (Leaf::all(&schema), FileMetaData::new(whole.version(), whole.num_rows(), None, None, schema, None));
        let metadata = Arc::new(ParquetMetaData::new(file, row_groups));
        Ok(Self { path: self.path.clone(), source: self.source.clone(), metadata, footer: self.footer.clone(), leaves })
    }

    /// The columns that hold values, in the file's order.
    pub fn leaves(&self) -> &[Leaf] {
        &self.leaves
    }

    /// The leaf with this path, in any letter case if that is unambiguous.
    pub fn find_leaf(&self, path: &str) -> Result<Option<&Leaf>> {
        let position = find_column(path, self.leaves.iter().map(Leaf::path)).in_file(&self.path)?;
        Ok(position.map(|position| &self.leaves[position]))
    }

    /// As [`find_leaf`](Self::find_leaf), but a list or struct with one leaf stands for it, and finding none is an
    /// error that suggests the nearest.
    pub fn leaf(&self, path: &str) -> Result<&Leaf> {
        if let Some(leaf) = self.find_leaf(path)? {
            return Ok(leaf);
        }
        let inside: Vec<&Leaf> = self.leaves.iter().filter(|leaf| is_within(leaf.path(), path)).collect();
        let error = match inside[..] {
            [only] => return Ok(only),
            [] => unknown_column(path, self.leaves.iter().map(Leaf::path)),
            [first, ..] => {
                Error::Invalid(format!("column {path:?} is nested: name a leaf, such as {:?}", first.path()))
            }
        };
        Err(error).in_file(&self.path)
    }

    /// Whether any row group has a Bloom filter for the leaf.
    pub(crate) fn has_filters(&self, leaf: &Leaf) -> bool {
        (0..self.row_group_count()).any(|row_group| self.chunk(row_group, leaf).bloom_filter_offset().is_some())
    }

    pub(super) fn chunk(&self, row_group: usize, leaf: &Leaf) -> &ColumnChunkMetaData {
        self.metadata.row_group(row_group).column(leaf.position())
    }
}

impl std::fmt::Debug for ParquetFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("ParquetFile").field(&self.path).finish()
    }
}

/// The footer's offset and bytes.
fn read_footer(source: &Source) -> Result<(u64, Vec<u8>)> {
    let len = source.len();
    ensure!(len >= TRAILER_LEN + 4, Damaged, "the file is cut short or not Parquet: it has only {len} bytes");
    let trailer = source.fetch(len - TRAILER_LEN, TRAILER_LEN as usize)?;
    let &[footer_len, magic] = trailer.as_chunks().0 else { unreachable!("the trailer is two words") };
    ensure!(magic != ENCRYPTED_MAGIC, Unsupported, "the file is encrypted");
    ensure!(magic == MAGIC, Damaged, "the file is cut short or not Parquet: it does not end with PAR1");
    let footer_len = u32::from_le_bytes(footer_len);
    let Some(start) = (len - TRAILER_LEN).checked_sub(footer_len.into()).filter(|&start| start >= 4) else {
        fail!(Damaged, "the file is damaged: its footer is longer than it is");
    };
    Ok((start, source.fetch(start, footer_len as usize)?))
}

/// Runs the parquet crate, which panics on some damage, and names the file in any failure.
pub(crate) fn decoding<T>(path: &Path, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    let caught = catch_unwind(AssertUnwindSafe(decode));
    caught.unwrap_or_else(|panic| fail!(Damaged, "the file is damaged: {}", panic_message(&*panic))).in_file(path)
}

pub(crate) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Damaged(format!("the file is damaged: {cause}"))
}

impl From<ParquetError> for Error {
    fn from(error: ParquetError) -> Self {
        match error {
            ParquetError::NYI(what) => Self::Unsupported(what),
            ParquetError::External(cause) if cause.is::<Self>() => *cause.downcast().expect("it was just checked"),
            other => damaged(other),
        }
    }
}
