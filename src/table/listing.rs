//! Which files of a local folder are a table's.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glob::Pattern;

use super::location::INDEX_SUFFIX;
use super::storage::{Identity, Listed};
use super::{Location, partitions};
use crate::error::InFile;
use crate::{Error, Result, durable};

pub(super) fn list(location: &Location) -> Result<Vec<Listed>> {
    let (base, patterns) = (&location.base, &location.patterns[..]);
    let mut walk = Walk { location, names: Vec::new(), ancestors: Vec::new(), files: Vec::new() };
    let metadata = or_here(base).metadata().in_file(base)?;
    for folder in location.canonical_base.ancestors() {
        TABLE_FORMATS.iter().try_for_each(|(marker, _)| refuse_table_format(folder, marker))?;
    }
    if metadata.is_dir() {
        walk.folder(base, &location.canonical_base, &location.name_of_base(), &metadata)?;
    } else {
        // A file that is named on its own counts whatever it holds.
        let partitions = partitions_of(durable::folder_of(&location.canonical_base), durable::folder_of(base));
        let (name, identity) = (location.name_of_base().into(), Identity::of(&metadata));
        walk.files.push(Listed { path: base.clone(), name, partitions, identity });
    }
    // An empty folder is an empty table, but a glob that matches nothing is more likely a slip.
    if walk.files.is_empty() && !patterns.is_empty() {
        let glob: PathBuf = base.iter().chain(patterns.iter().map(|pattern| pattern.as_str().as_ref())).collect();
        return Err(Error::NotFound("no Parquet file matches".into()).in_file(&glob));
    }
    Ok(walk.files)
}

/// Each file is looked up from its open folder, which is much of a query's time. Links are followed.
struct Walk<'a> {
    location: &'a Location,
    /// The way from the base to the entry at hand, if there are patterns to match it with.
    names: Vec<String>,
    /// The device and inode of each folder on that way.
    ancestors: Vec<(u64, u64)>,
    files: Vec<Listed>,
}

impl Walk<'_> {
    /// The folder is given as it was typed, without links, and within the root.
    fn folder(&mut self, path: &Path, canonical: &Path, name: &Path, metadata: &Metadata) -> Result<()> {
        // What a link to a folder above leads to is listed already.
        if self.ancestors.contains(&(metadata.dev(), metadata.ino())) {
            return Ok(());
        }
        let read = fs::read_dir(or_here(path))
            .and_then(|entries| entries.map(|entry| entry.map(|entry| (entry.file_name(), entry))).collect());
        let (mut entries, partitions): (Vec<_>, _) = (read.in_file(or_here(path))?, partitions_of(canonical, path));
        entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        self.ancestors.push((metadata.dev(), metadata.ino()));
        for (file_name, entry) in entries {
            let text = file_name.to_string_lossy();
            refuse_table_format(path, &text)?;
            if !self.location.patterns.is_empty() {
                self.names.push(text.clone().into_owned());
            }
            let is_wanted =
                |is_folder| !is_never_data(&text) && matches(&self.location.patterns, &self.names, is_folder);
            let path = path.join(&file_name);
            let found = (is_wanted(true) || is_wanted(false)).then(|| {
                entry.metadata().and_then(|found| if found.is_symlink() { path.metadata() } else { Ok(found) })
            });
            match found {
                Some(Ok(found)) if found.is_dir() && is_wanted(true) => {
                    self.folder(&path, &canonical.join(&file_name), &name.join(&file_name), &found)?;
                }
                Some(Ok(found)) if found.is_file() && is_wanted(false) && is_parquet(&path).in_file(&path)? => {
                    let (name, identity) = (name.join(&file_name).into(), Identity::of(&found));
                    self.files.push(Listed { path, name, partitions: partitions.clone(), identity });
                }
                // A link to nothing, or a file that has just gone, matters only if it is named as data.
                Some(Err(error))
                    if error.kind() != io::ErrorKind::NotFound
                        || (has_parquet_extension(&path) && is_wanted(false)) =>
                {
                    return Err(error).in_file(&path);
                }
                _ => {}
            }
            self.names.pop();
        }
        self.ancestors.pop();
        Ok(())
    }
}

fn or_here(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}

fn partitions_of(canonical: &Path, as_typed: &Path) -> Arc<[(String, String)]> {
    let mut partitions: Vec<_> = canonical.iter().filter_map(partitions::split).collect();
    // What comes before a `..` is not a folder that the file lies in.
    let typed: Vec<&OsStr> = as_typed.iter().rev().take_while(|part| *part != "..").collect();
    for partition in typed.into_iter().rev().filter_map(partitions::split) {
        if !partitions.contains(&partition) {
            partitions.push(partition);
        }
    }
    partitions.into()
}

/// The folder that marks each format whose data files also hold deleted rows.
const TABLE_FORMATS: [(&str, &str); 3] =
    [("_delta_log", "a Delta Lake"), (".hoodie", "a Hudi"), ("metadata", "an Iceberg")];

fn refuse_table_format(folder: &Path, entry: &str) -> Result<()> {
    let Some((marker, format)) = TABLE_FORMATS.iter().find(|(marker, _)| *marker == entry) else { return Ok(()) };
    let path = folder.join(marker);
    let inside = match durable::if_there(path.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>)) {
        Ok(Some(inside)) => inside,
        // A folder above the table may be closed to us.
        Err(error) if error.kind() != io::ErrorKind::PermissionDenied => return Err(error).in_file(&path),
        _ => return Ok(()),
    };
    let is_iceberg_metadata = |name: &str| name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz");
    if *marker == "metadata" && !inside.iter().any(|entry| is_iceberg_metadata(&entry.file_name().to_string_lossy())) {
        return Ok(());
    }
    Err(Error::Unsupported(format!("this is {format} table, whose files also hold deleted rows")))
        .in_file(or_here(folder))
}

/// Hidden files, indexes, a Hadoop job's unfinished output, and the summaries that have a footer but no rows.
fn is_never_data(name: &str) -> bool {
    name.starts_with('.')
        || name.ends_with(INDEX_SUFFIX)
        || matches!(name, "_temporary" | "_metadata" | "_common_metadata")
}

/// Whether a path matches the patterns, or is in a folder that does. A folder also counts if something in it could.
fn matches(patterns: &[Pattern], names: &[impl AsRef<str>], is_folder: bool) -> bool {
    match (patterns, names) {
        ([], _) => true,
        (_, []) => is_folder,
        ([any, rest @ ..], [_, deeper @ ..]) if any.as_str() == "**" => {
            matches(rest, names, is_folder) || matches(patterns, deeper, is_folder)
        }
        ([pattern, rest @ ..], [name, deeper @ ..]) => {
            pattern.matches(name.as_ref()) && matches(rest, deeper, is_folder)
        }
    }
}

fn has_parquet_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("parquet"))
}

/// A file that is named as Parquet counts whatever it holds, so that a broken one is an error and not a gap. Others
/// count if they start as Parquet does.
fn is_parquet(path: &Path) -> io::Result<bool> {
    if has_parquet_extension(path) {
        return Ok(true);
    }
    let mut magic = Vec::new();
    File::open(path)?.take(4).read_to_end(&mut magic)?;
    Ok(magic == b"PAR1" || magic == b"PARE")
}
