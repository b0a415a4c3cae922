//! A folder of Parquet files, and the index beside it.

mod advise;
mod ask_index;
mod build;
mod cancel;
mod compaction;
mod find;
mod host_files;
mod inspect;
mod listing;
mod location;
mod manifest;
mod manifest_format;
mod matches;
mod names;
mod partitions;
mod plan;
mod projection;
mod prune;
mod refresh;
mod reuse;
mod settings;
mod storage;
mod stored;
mod stream;
mod summarise;
mod tasks;
mod unify;
mod verify;

use std::path::Path;
use std::sync::Arc;

pub use cancel::Canceller;
pub use find::{FindOptions, Search};
pub use host_files::prune_files;
pub use inspect::{ColumnReport, Freshness, Report};
use location::Location;
use manifest::Manifest;
pub use matches::Matches;
pub use prune::{KeptFile, Pruned, Reason};
pub use refresh::{Progress, Refresh, Refreshed};
pub use settings::IndexOptions;
use storage::{Listed, LocalFiles, Storage};
pub use stream::export_stream;
pub use tasks::run_task;
pub use verify::Verified;

use crate::error::InFile;
use crate::parquet::{Decoder, ParquetFile};
use crate::segment::Segment;
use crate::{Error, Result};

/// Some Parquet files, and the place of their index.
///
/// ```no_run
/// use skipstone::predicate::Predicate;
/// use skipstone::table::{FindOptions, IndexOptions, Table};
///
/// let table = Table::locate("logs", None)?;
/// table.index(&IndexOptions::default(), |_| {})?;
/// for file in table.prune(&Predicate::parse("user_id = 42")?, 1)?.kept {
///     println!("{}: {:?}", file.path.display(), file.row_groups);
/// }
/// for batch in table.find(&Predicate::parse("user_id = 42 AND status >= 500")?, &FindOptions::default())? {
///     println!("{} rows", batch?.num_rows());
/// }
/// # Ok::<(), skipstone::Error>(())
/// ```
#[derive(Clone)]
pub struct Table {
    location: Location,
    storage: Arc<dyn Storage>,
}

impl Table {
    /// Finds the table of `data`, which is a Parquet file, a folder or a glob. The index of `logs` is `logs.skipstone`
    /// unless `index` says otherwise, and a part of an indexed table uses that table's index.
    pub fn locate(data: impl AsRef<Path>, index: Option<&Path>) -> Result<Self> {
        let mut table = Self { location: Location::of(data.as_ref(), index)?, storage: Arc::new(LocalFiles) };
        // An index in a place of the user's choice remembers its table, of which `data` may be only a part.
        if index.is_some()
            && let Ok(Some(manifest)) = table.read_manifest()
        {
            table.location.widen_to(&manifest.root);
        }
        Ok(table)
    }

    /// The folder that holds the index, whether or not there is one yet.
    pub fn index_folder(&self) -> &Path {
        &self.location.index
    }

    /// Every Parquet file, in order of path.
    pub fn files(&self) -> Result<Vec<std::path::PathBuf>> {
        Ok(self.storage.list(&self.location)?.into_iter().map(|file| file.path).collect())
    }

    /// `None` if there is no index.
    fn read_manifest(&self) -> Result<Option<Manifest>> {
        let path = self.location.manifest();
        match self.storage.identify(&path)? {
            Some(_) => Manifest::decode(&self.storage.open_segment(&path)?).in_file(&path).map(Some),
            None => Ok(None),
        }
    }

    /// Opens one of a manifest's segments, and checks that it is that one.
    fn open_segment(&self, record: &manifest::SegmentRecord) -> Result<Segment> {
        let path = self.location.segment(record.id);
        let segment = self.storage.open_segment(&path)?;
        if (segment.id(), segment.zone_count()) != (record.id, record.zone_count) {
            return Err(Error::Damaged("this is not the segment that the manifest names".into())).in_file(&path);
        }
        Ok(segment)
    }

    /// As [`open_segment`](Self::open_segment), with every byte checked.
    fn open_verified(&self, record: &manifest::SegmentRecord) -> Result<Segment> {
        let segment = self.open_segment(record)?;
        segment.verify().in_file(&self.location.segment(record.id))?;
        Ok(segment)
    }

    fn open_decoder(&self, path: &Path, has_statistics: bool) -> Result<Decoder> {
        Decoder::new(ParquetFile::read(path, self.storage.open(path)?, has_statistics)?)
    }

    /// For reading row groups whose numbers come from an earlier look at the file. `None` if it has changed since.
    fn open_unchanged(&self, file: &Listed) -> Result<Option<Decoder>> {
        let decoder = self.open_decoder(&file.path, false)?;
        Ok((self.storage.identify(&file.path)? == Some(file.identity)).then_some(decoder))
    }
}
