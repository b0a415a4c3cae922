//! Which files of a local folder are a table's.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use glob::Pattern;
use walkdir::{DirEntry, WalkDir};

use super::Location;
use super::location::INDEX_SUFFIX;
use super::storage::{Identity, Listed};
use crate::error::InFile;
use crate::{Error, Result};

pub(super) fn list(location: &Location) -> Result<Vec<Listed>> {
    let (base, patterns) = (&location.base, &location.patterns[..]);
    let start = if base.as_os_str().is_empty() { Path::new(".") } else { base };
    let below_base = |path: &Path| path.strip_prefix(start).expect("the walk stays below its start").to_owned();
    let is_wanted = |path: &Path, is_folder: bool| {
        let below = below_base(path);
        let names: Vec<_> = below.iter().map(|name| name.to_string_lossy()).collect();
        !names.last().is_some_and(|name| is_never_data(name)) && matches(patterns, &names, is_folder)
    };

    let mut files = Vec::new();
    let walk = WalkDir::new(start).follow_links(true).into_iter();
    for entry in walk.filter_entry(|entry| is_wanted(entry.path(), entry.file_type().is_dir())) {
        let entry = match entry {
            Ok(entry) => entry,
            // What a link to a folder above leads to is listed already.
            Err(error) if error.loop_ancestor().is_some() => continue,
            Err(error) => {
                let path = error.path().unwrap_or(start).to_owned();
                let error = error.into_io_error().expect("only a loop has no cause");
                // A link to nothing, or a file that has just gone, matters only if it is named as data.
                let is_missing = error.kind() == io::ErrorKind::NotFound;
                if is_missing && !(has_parquet_extension(&path) && is_wanted(&path, false)) {
                    continue;
                }
                return Err(error).in_file(&path);
            }
        };
        if entry.file_name() == "_delta_log" {
            let refusal = "this is a Delta Lake table, whose files also hold deleted rows";
            return Err(Error::Unsupported(refusal.into())).in_file(entry.path().parent().unwrap_or(start));
        }
        if entry.file_type().is_file() && is_parquet(&entry).in_file(entry.path())? {
            let (below, identity) =
                (below_base(entry.path()), Identity::of(&entry.path().metadata().in_file(entry.path())?));
            let path = if entry.depth() == 0 { base.clone() } else { base.join(&below) };
            files.push(Listed {
                path,
                name: location.name_of(&below),
                canonical_base: location.canonical_base.clone(),
                identity,
            });
        }
    }
    // An empty folder is an empty table, but a glob that matches nothing is more likely a slip.
    if files.is_empty() && !patterns.is_empty() {
        let glob: PathBuf = base.iter().chain(patterns.iter().map(|pattern| pattern.as_str().as_ref())).collect();
        return Err(Error::NotFound("no Parquet file matches".into()).in_file(&glob));
    }
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(files)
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

/// A file that is named on its own or as Parquet counts whatever it holds, so that a broken one is an error and not a
/// gap. Others count if they start as Parquet does.
fn is_parquet(entry: &DirEntry) -> io::Result<bool> {
    if entry.depth() == 0 || has_parquet_extension(entry.path()) {
        return Ok(true);
    }
    let mut magic = Vec::new();
    File::open(entry.path())?.take(4).read_to_end(&mut magic)?;
    Ok(magic == b"PAR1" || magic == b"PARE")
}
