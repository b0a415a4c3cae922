//! Pruning a list of files for an engine that finds and reads them itself.
//!
//! Such an engine has its own idea of the table: it casts each file's columns to its own types, matches names in its own
//! way, and fills in partitions. So a file's summary counts only where none of that can change a value.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use arrow_schema::{DataType, Field};

use super::Table;
use super::location::has_index_beside;
use super::manifest::{ColumnRecord, Manifest, SchemaRecord};
use super::stored::StoredZones;
use crate::Result;
use crate::keys::Unit;
use crate::predicate::{ColumnType, Condition, Part, Predicate, Query, ZoneSet};

/// In a longer list, looking for an index beside each file would slow down tables that have none.
const LONE_FILES: usize = 64;
/// Room is made for more row groups only once the file is known to be as large as the manifest says.
const TRUSTED_ROW_GROUPS: usize = 1 << 16;

/// Which of the files at these `paths` may hold a matching row, by the indexes beside them. No Parquet file is opened.
///
/// `types` has the type that the host reads each tested column as, by the name of its summary, such as `tags[]`, or
/// several if it takes the values of each as they are. A test
/// keeps a file that lacks the column, or stores it in a type that does not convert to that one exactly. Files that no
/// index knows as they are now are kept too, and so are those whose index is damaged.
pub fn prune_files(paths: &[&Path], predicate: &Predicate, types: &[Field]) -> Result<ZoneSet> {
    let (query, mut kept) = (Query::new(predicate)?, ZoneSet::all(paths.len()));
    for (base, positions) in by_table(paths) {
        let Ok(table) = locate(base) else { continue };
        let Ok(Some(manifest)) = table.read_manifest() else { continue };
        let columns = judged_columns(&manifest, &query, types)?;
        let (mut stored, mut name) =
            (StoredZones::new(&table, &manifest), table.location.name_of_base().join("").into_os_string().into_vec());
        let base_len = name.len();
        for position in positions {
            // Paths are handled as bytes, since taking a thousand apart would cost as much as asking the index.
            let rest = &paths[position].as_os_str().as_bytes()[base.as_os_str().len()..];
            name.truncate(if rest.is_empty() { base_len.saturating_sub(1) } else { base_len });
            name.extend(rest.strip_prefix(b"/").unwrap_or(rest));
            let Some(record) = manifest.files.get(OsStr::from_bytes(&name)) else { continue };
            let is_fresh = || table.storage.identify(paths[position]).ok() == Some(Some(record.identity));
            if record.row_group_count() > TRUSTED_ROW_GROUPS && !is_fresh() {
                continue;
            }
            let zones = query.select(record.row_group_count(), |condition| {
                let judged =
                    columns[record.schema][condition.number].and_then(|column| stored.keep(record, condition, column));
                Ok(judged.unwrap_or_else(|| ZoneSet::all(record.row_group_count())))
            })?;
            if zones.is_empty() && is_fresh() {
                kept.remove(position);
            }
        }
    }
    Ok(kept)
}

fn locate(base: &Path) -> Result<Table> {
    Table::locate(Path::new(".").join(base), None)
}

/// Folders or lone files that have an index, with the positions of the paths in each. This only guesses where to look:
/// a file's identity is what proves that an index describes it.
fn by_table<'a>(paths: &[&'a Path]) -> HashMap<&'a Path, Vec<usize>> {
    let has_index = |base: &Path| locate(base).is_ok_and(|table| table.location.manifest().exists());
    let Some(mut common) = paths.first().and_then(|path| path.parent()) else { return HashMap::new() };
    for path in paths {
        common = common
            .ancestors()
            .find(|folder| {
                path.as_os_str()
                    .as_bytes()
                    .strip_prefix(folder.as_os_str().as_bytes())
                    .is_some_and(|rest| rest.starts_with(b"/"))
            })
            .unwrap_or(Path::new(""));
    }
    if has_index(common) {
        return HashMap::from([(common, (0..paths.len()).collect())]);
    }
    let (mut tables, mut is_table) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
    for (position, path) in paths.iter().enumerate() {
        let bases = path.ancestors().skip(usize::from(paths.len() > LONE_FILES)).take_while(|base| *base != common);
        let is_indexed = |&base: &&'a Path| {
            *is_table.entry(base.as_os_str()).or_insert_with(|| has_index_beside(base).unwrap_or(false))
        };
        if let Some(base) = bases.filter(is_indexed).last() {
            tables.entry(base).or_default().push(position);
        }
    }
    tables
}

/// For each schema and condition, the exact name of the column whose summaries count, if there is one.
fn judged_columns<'a>(manifest: &'a Manifest, query: &Query, types: &[Field]) -> Result<Vec<Vec<Option<&'a str>>>> {
    let judged = |columns: &'a [ColumnRecord], condition: &Condition| {
        let named = |name: &str| columns.iter().find(|column| column.name.eq_ignore_ascii_case(name));
        let (name, whole) = (&condition.column, Part::strip(&condition.column));
        let ends = whole.match_indices('.').map(|(dot, _)| dot).chain([whole.len()]);
        let is_clear =
            ends.enumerate().all(|(depth, end)| named(&whole[..end]).is_some_and(|column| column.depth == depth));
        let is_exact = |column: &&ColumnRecord| {
            types.iter().any(|field| field.name() == name && converts_exactly(column, field.data_type()))
        };
        match named(name).filter(|_| is_clear).filter(is_exact) {
            Some(column) => condition.fitted(column.column_type).map(|_| Some(column.name.as_str())),
            None => Ok(None),
        }
    };
    let of_schema = |schema: &'a SchemaRecord| {
        let columns = if has_distinct_names(&schema.columns) { &schema.columns[..] } else { &[] };
        query.conditions.iter().map(|condition| judged(columns, condition)).collect()
    };
    manifest.schemas.iter().map(of_schema).collect()
}

/// Engines rename a column whose name is empty or taken, and the new name may be that of yet another.
fn has_distinct_names(columns: &[ColumnRecord]) -> bool {
    let mut seen = HashSet::new();
    columns.iter().all(|ColumnRecord { name, .. }| {
        !name.is_empty() && !name.ends_with('.') && seen.insert(name.to_ascii_lowercase())
    })
}

fn converts_exactly(stored: &ColumnRecord, read_as: &DataType) -> bool {
    use {ColumnType::*, Unit::*};

    // Between a local time and an instant, the host's time zone would come in.
    stored.is_instant == matches!(read_as, DataType::Timestamp(_, Some(_)))
        && match (stored.column_type, ColumnType::of_arrow(read_as)) {
            (Integer(Timestamp(stored)), Integer(Timestamp(read))) | (Integer(Time(stored)), Integer(Time(read))) => {
                stored <= read
            }
            (Int96, Integer(Timestamp(read))) => read >= 6,
            (stored, read) => stored == read,
        }
}
