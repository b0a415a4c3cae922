//! Matching a predicate's names with the columns of files.

use super::partitions::Partition;
use super::storage::Listed;
use crate::Result;
use crate::error::fail;
use crate::predicate::{ColumnType, Condition, Part, Query, Test, ZoneSet, find_column};

/// The position of each condition's column among a file's, if it has it. Fails if a literal does not fit there.
pub(super) fn resolve<'a>(
    query: &Query,
    columns: impl Iterator<Item = (&'a str, ColumnType)> + Clone,
) -> Result<Vec<Option<usize>>> {
    let find = |name: &str| -> Result<_> {
        let position = find_column(name, columns.clone().map(|(name, _)| name))?;
        Ok(position.map(|position| (position, columns.clone().nth(position).expect("it was found").1)))
    };
    let resolve_one = |condition: &Condition| {
        if let Some((position, column_type)) = find(&condition.column)? {
            return condition.fitted(column_type).map(|_| Some(position));
        }
        let (Test::Contains(part, _), whole) = (&condition.test, Part::strip(&condition.column)) else {
            return Ok(None);
        };
        match find(whole)? {
            None | Some((_, ColumnType::Hashes)) => Ok(None),
            Some((_, found)) => fail!(
                Invalid,
                "the {found} column {whole:?} is not a {}",
                if *part == Part::Items { "list" } else { "map" }
            ),
        }
    };
    query.conditions.iter().map(resolve_one).collect()
}

/// The zones of a file that may satisfy a condition, given those in which its `own` column may, if it has one.
///
/// A column that a file lacks is null. Where a folder has a column's name, engines differ on which of the two wins.
pub(super) fn with_folders(
    (condition, partitions, file): (&Condition, &[Partition], &Listed),
    zone_count: usize,
    own: Option<impl FnOnce() -> Result<ZoneSet>>,
) -> Result<ZoneSet> {
    let partition = Partition::find(partitions, &condition.column);
    match (partition.map_or(Ok(None), |partition| partition.admits(condition, file))?, own) {
        (None | Some(false), Some(own)) => own(),
        (by_folder, _) => Ok(ZoneSet::all_if(by_folder.unwrap_or(condition.is_met_by_null()), zone_count)),
    }
}
