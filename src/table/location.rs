//! From what the user typed to a table's root and the place of its index.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use glob::Pattern;

use super::partitions;
use crate::error::InFile;
use crate::{Error, Result, durable};

pub(super) const INDEX_SUFFIX: &str = ".skipstone";
const MANIFEST: &str = "skipstone.manifest";
const SEGMENT_SUFFIX: &str = ".segment";

#[derive(Clone, Debug)]
pub(super) struct Location {
    /// The file or folder, or a glob's fixed prefix, as it was typed. Empty for the working directory.
    pub base: PathBuf,
    /// The rest of a glob, a pattern for each level.
    pub patterns: Vec<Pattern>,
    /// `base` as an absolute path without links. It is `root` or lies in it.
    pub canonical_base: PathBuf,
    pub root: PathBuf,
    pub index: PathBuf,
    /// Whether the user chose `index`.
    pub is_index_chosen: bool,
}

impl Location {
    pub fn of(data: &Path, index: Option<&Path>) -> Result<Self> {
        if data.as_os_str().is_empty() {
            return Err(Error::Invalid("the path of the data is empty".into()));
        }
        if data.to_str().and_then(|text| text.split_once("://")).is_some_and(|(scheme, _)| !scheme.contains('/')) {
            return Err(Error::Unsupported("a table is local files, and cannot be named by a URL".into()))
                .in_file(data);
        }
        let (base, patterns) = split_glob(data)?;
        let start = if base.as_os_str().is_empty() { Path::new(".") } else { &base };
        let is_file = !start.metadata().in_file(start)?.is_dir();
        // A link to a file is a file of the folder that it is in.
        let canonical_base = match start.file_name().filter(|_| is_file) {
            Some(name) => durable::folder_of(start).canonicalize().in_file(start)?.join(name),
            None => start.canonicalize().in_file(start)?,
        };

        let folder = if is_file { durable::folder_of(&canonical_base) } else { &canonical_base };
        let above_partitions =
            folder.ancestors().find(|folder| folder.file_name().and_then(partitions::split).is_none());
        let own_root = above_partitions.filter(|above| *above != folder).unwrap_or(&canonical_base);
        // The outermost, since a part may have been indexed before its table was.
        let outermost = |inner, above| has_index_beside(above).map(|has| if has { above } else { inner });
        let root = own_root.ancestors().filter(|_| index.is_none()).try_fold(own_root, outermost)?.to_owned();

        let Some(index_folder) = index.map(Path::to_owned).or_else(|| index_beside(&root)) else {
            return Err(Error::Invalid("nothing can lie beside the root folder: choose a place with --index".into()));
        };
        Ok(Self { base, patterns, canonical_base, root, index: index_folder, is_index_chosen: index.is_some() })
    }

    /// Takes `root` as the table's root, if the data lies in it.
    pub fn widen_to(&mut self, root: &Path) {
        if self.canonical_base.starts_with(root) {
            self.root = root.to_owned();
        }
    }

    /// The base's name within the root.
    pub fn name_of_base(&self) -> PathBuf {
        self.canonical_base.strip_prefix(&self.root).expect("the base lies in the root").to_owned()
    }

    /// The path of a file that the manifest names. A lone file's name is empty.
    pub fn path_of(&self, name: &OsStr) -> PathBuf {
        self.root.components().chain(Path::new(name).components()).collect()
    }

    pub fn manifest(&self) -> PathBuf {
        self.index.join(MANIFEST)
    }

    pub fn segment(&self, id: u64) -> PathBuf {
        self.index.join(segment_name(id))
    }
}

fn segment_name(id: u64) -> String {
    format!("{id:016x}{SEGMENT_SUFFIX}")
}

/// The id of the segment that has this file name, if it is a name that we give.
pub(super) fn segment_id(name: &str) -> Option<u64> {
    u64::from_str_radix(name.strip_suffix(SEGMENT_SUFFIX)?, 16).ok().filter(|&id| segment_name(id) == name)
}

pub(super) fn has_index_beside(root: &Path) -> Result<bool> {
    index_beside(root).map_or(Ok(false), |index| is_there(&index.join(MANIFEST)))
}

/// What is closed to us, or has too long a name, is not. But a failed look must not lead to another table or index.
fn is_there(path: &Path) -> Result<bool> {
    match durable::if_there(path.metadata()) {
        Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::InvalidFilename) => Ok(false),
        found => Ok(found.in_file(path)?.is_some()),
    }
}

fn index_beside(root: &Path) -> Option<PathBuf> {
    let mut name = root.file_name()?.to_owned();
    name.push(INDEX_SUFFIX);
    Some(root.with_file_name(name))
}

/// A name that exists is never a pattern, whatever characters it has.
fn split_glob(data: &Path) -> Result<(PathBuf, Vec<Pattern>)> {
    let (mut base, mut patterns) = (PathBuf::new(), Vec::new());
    for part in data.iter() {
        let text = part.to_string_lossy();
        if patterns.is_empty() && (!text.contains(['*', '?', '[']) || is_there(&base.join(part))?) {
            base.push(part);
        } else {
            let pattern =
                Pattern::new(&text).map_err(|error| Error::Invalid(format!("not a valid glob: {}", error.msg)));
            patterns.push(pattern.in_file(data)?);
        }
    }
    Ok((base, patterns))
}
