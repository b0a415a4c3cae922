//! The one way in which a table reaches files.

use std::any::Any;
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::{Location, listing};
use crate::error::InFile;
use crate::parquet::ReadAt;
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
#[derive(Clone)]
pub(super) struct Listed {
    /// Opens from the working directory.
    pub path: PathBuf,
    /// Within the table's root, which is how the manifest knows it.
    pub name: OsString,
    /// The keys and values of the folders that it lies in: by its path without links, and then as that was typed.
    pub partitions: Arc<[(String, String)]>,
    pub identity: Identity,
}

/// Errors name their file.
pub(super) trait Storage: Send + Sync {
    /// The Parquet files at a location, in order of name.
    fn list(&self, location: &Location) -> Result<Vec<Listed>>;

    /// `None` if there is no such file.
    fn identify(&self, path: &Path) -> Result<Option<Identity>>;

    fn open(&self, path: &Path) -> Result<Arc<dyn ReadAt>>;

    fn open_segment(&self, path: &Path) -> Result<Segment>;

    /// Makes the index's folder, and waits to be its only writer until the result is dropped. All that is then in the
    /// folder is durable.
    fn lock(&self, folder: &Path) -> Result<Box<dyn Any + Send + Sync>>;

    /// Replaces a file, whole or not at all, and durably.
    fn publish(&self, path: &Path, bytes: &[u8]) -> Result<()>;

    /// The names in a folder that are UTF-8, as all of ours are.
    fn names_in(&self, folder: &Path) -> Result<Vec<String>>;

    fn delete(&self, path: &Path) -> Result<()>;
}

pub(super) struct LocalFiles;

impl Storage for LocalFiles {
    fn list(&self, location: &Location) -> Result<Vec<Listed>> {
        listing::list(location)
    }

    fn identify(&self, path: &Path) -> Result<Option<Identity>> {
        Ok(durable::if_there(path.metadata()).in_file(path)?.as_ref().map(Identity::of))
    }

    fn open(&self, path: &Path) -> Result<Arc<dyn ReadAt>> {
        Ok(Arc::new(File::open(path).in_file(path)?))
    }

    fn open_segment(&self, path: &Path) -> Result<Segment> {
        Segment::open(path)
    }

    fn lock(&self, folder: &Path) -> Result<Box<dyn Any + Send + Sync>> {
        let locked = || {
            durable::create_folder(folder)?;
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
        // The last writer may have died between a rename and its sync. Were its manifest then lost to a power cut, the
        // one before would come back without the segments that this writer deletes.
        durable::sync_folder(folder).in_file(folder)?;
        Ok(Box::new(file))
    }

    fn publish(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        durable::write(path, bytes).in_file(path)
    }

    fn names_in(&self, folder: &Path) -> Result<Vec<String>> {
        let names =
            folder.read_dir().in_file(folder)?.map(|entry| entry.map(|entry| entry.file_name().into_string().ok()));
        names.filter_map(io::Result::transpose).collect::<io::Result<_>>().in_file(folder)
    }

    fn delete(&self, path: &Path) -> Result<()> {
        fs::remove_file(path).in_file(path)
    }
}
