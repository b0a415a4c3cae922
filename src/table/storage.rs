//! The one way in which a table reaches files.

use std::any::Any;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::location::partition_key;
use super::{Location, listing};
use crate::error::InFile;
use crate::parquet::{Leaf, ReadAt};
use crate::segment::Segment;
use crate::{Result, durable};

/// What tells one state of a file from another. The change time catches a rewrite that restores the modification time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Identity {
    pub size: u64,
    pub inode: u64,
    /// Nanoseconds since 1970.
    pub modified: i64,
    pub changed: i64,
}

const SECOND: i64 = 1_000_000_000;

impl Identity {
    pub fn of(metadata: &Metadata) -> Self {
        let nanos = |seconds: i64, nanos: i64| seconds.wrapping_mul(SECOND).wrapping_add(nanos);
        Self {
            size: metadata.len(),
            inode: metadata.ino(),
            modified: nanos(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanos(metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    /// How long until a further change is sure to get another time stamp. File times come from a clock that ticks every
    /// few milliseconds, or on some file systems every two seconds.
    pub fn time_to_settle(&self) -> Duration {
        let tick = if self.changed % SECOND == 0 { 2 * SECOND } else { SECOND / 50 };
        let now = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos() as i64);
        Duration::from_nanos(self.changed.saturating_add(tick).saturating_sub(now).clamp(0, tick) as u64)
    }
}

/// A Parquet file of a table.
pub(super) struct Listed {
    /// Opens from the working directory.
    pub path: PathBuf,
    /// Within the table's root, which is how the manifest knows it.
    pub name: PathBuf,
    /// Where the listing started, as an absolute path without links.
    pub canonical_base: Arc<Path>,
    pub identity: Identity,
}

impl Listed {
    /// The keys of the `key=value` folders that the file lies in, by its path as typed or in full.
    pub fn partition_keys(&self) -> impl Iterator<Item = &str> {
        let folders = [&self.path, &*self.canonical_base].into_iter().filter_map(|path| path.parent()).flatten();
        folders.chain(self.name.parent().into_iter().flatten()).filter_map(partition_key)
    }

    pub fn is_partitioned_by(&self, column: &str) -> bool {
        self.partition_keys().any(|key| key.eq_ignore_ascii_case(column))
    }

    /// Whether `leaf = value` is settled by the leaf's values in this file. A list is never equal to its elements, and
    /// where a folder has a column's name, engines differ on which of the two wins.
    pub fn can_skip_on(&self, leaf: &Leaf) -> bool {
        !leaf.is_repeated() && !self.is_partitioned_by(leaf.path())
    }
}

/// Errors name their file.
pub(super) trait Storage: Send + Sync {
    /// The Parquet files at a location, in order of name.
    fn list(&self, location: &Location) -> Result<Vec<Listed>>;

    /// `None` if there is no such file.
    fn identify(&self, path: &Path) -> Result<Option<Identity>>;

    fn open(&self, path: &Path) -> Result<Arc<dyn ReadAt>>;

    fn open_segment(&self, path: &Path) -> Result<Segment>;

    /// Makes the index's folder, and waits to be its only writer until the result is dropped.
    fn lock(&self, folder: &Path) -> Result<Box<dyn Any>>;

    /// Replaces a file, whole or not at all, and durably.
    fn publish(&self, path: &Path, bytes: &[u8]) -> Result<()>;

    /// Deletes the files of a folder whose names are `unwanted`.
    fn sweep(&self, folder: &Path, unwanted: &dyn Fn(&str) -> bool) -> Result<()>;
}

pub(super) struct LocalFiles;

impl Storage for LocalFiles {
    fn list(&self, location: &Location) -> Result<Vec<Listed>> {
        listing::list(location)
    }

    fn identify(&self, path: &Path) -> Result<Option<Identity>> {
        match path.metadata() {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
            found => Ok(Some(Identity::of(&found.in_file(path)?))),
        }
    }

    fn open(&self, path: &Path) -> Result<Arc<dyn ReadAt>> {
        Ok(Arc::new(File::open(path).in_file(path)?))
    }

    fn open_segment(&self, path: &Path) -> Result<Segment> {
        Segment::open(path)
    }

    fn lock(&self, folder: &Path) -> Result<Box<dyn Any>> {
        let locked = || {
            fs::create_dir_all(folder)?;
            let file = File::options().create(true).append(true).open(folder.join("skipstone.lock"))?;
            file.lock()?;
            Ok::<_, io::Error>(file)
        };
        let explained = |error: io::Error| {
            io::Error::new(
                error.kind(),
                format!("cannot write an index here ({error}); choose another place with --index"),
            )
        };
        let file = locked().map_err(explained).in_file(folder)?;
        // So that a new folder outlasts a crash. Its parent need not be readable.
        let _ = durable::sync_folder(durable::folder_of(folder));
        Ok(Box::new(file))
    }

    fn publish(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        durable::write(path, bytes).in_file(path)
    }

    fn sweep(&self, folder: &Path, unwanted: &dyn Fn(&str) -> bool) -> Result<()> {
        for entry in folder.read_dir().in_file(folder)? {
            let entry = entry.in_file(folder)?;
            if entry.file_name().to_str().is_some_and(unwanted) {
                fs::remove_file(entry.path()).in_file(&entry.path())?;
            }
        }
        Ok(())
    }
}
