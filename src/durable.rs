//! Replacing a file so that a crash leaves the old one or the new, whole.

use std::fs::File;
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

pub(crate) fn sync_folder(folder: &Path) -> Result<()> {
    Ok(File::open(folder)?.sync_all()?)
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
