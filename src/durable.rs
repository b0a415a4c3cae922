//! Replacing a file so that a crash leaves the old one or the new, whole.

use std::fs::File;
#[cfg(feature = "parquet")]
use std::io;
use std::io::Write;
use std::path::Path;

use crate::Result;

/// What the names of unfinished files start with. The dot hides them from listings of a table.
const TEMPORARY_PREFIX: &str = ".skipstone-";
const RANDOM_LETTERS: usize = 6;

/// Whether a name is one that an unfinished file gets.
#[cfg(feature = "parquet")]
pub(crate) fn is_temporary(name: &str) -> bool {
    name.strip_prefix(TEMPORARY_PREFIX)
        .is_some_and(|rest| rest.len() == RANDOM_LETTERS && rest.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |mut file| Ok(file.write_all(bytes)?))
}

/// Has `fill` write a temporary file beside `path`, then syncs it, renames it, and syncs the folder.
pub(crate) fn write_with(path: &Path, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let folder = folder_of(path);
    // Made as any other file is, because the library's own temporary files are readable only by their owner.
    let temporary = tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .rand_bytes(RANDOM_LETTERS)
        .make_in(folder, |path| File::create_new(path))?;
    fill(temporary.as_file())?;
    temporary.as_file().sync_all()?;
    temporary.persist(path).map_err(|failure| failure.error)?;
    sync_folder(folder)
}

/// Makes a folder and those above it, so that they outlast a crash.
#[cfg(feature = "parquet")]
pub(crate) fn create_folder(folder: &Path) -> io::Result<()> {
    let mut new_count = 0;
    for above in folder.ancestors().filter(|above| !above.as_os_str().is_empty()) {
        if if_there(above.metadata())?.is_some() {
            break;
        }
        new_count += 1;
    }
    if new_count > 0 {
        std::fs::create_dir_all(folder)?;
    }
    // The folder itself counts even if it was there, since its maker may have been killed before this sync. A parent
    // need not be readable, and the worst that can follow is that there is no index.
    folder.ancestors().take(new_count.max(1)).for_each(|new| drop(sync_folder(folder_of(new))));
    Ok(())
}

pub(crate) fn sync_folder(folder: &Path) -> Result<()> {
    Ok(File::open(folder)?.sync_all()?)
}

/// `None` if there is no such file. No other failure says that there is none.
#[cfg(feature = "parquet")]
pub(crate) fn if_there<T>(looked_up: io::Result<T>) -> io::Result<Option<T>> {
    match looked_up {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        found => found.map(Some),
    }
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
