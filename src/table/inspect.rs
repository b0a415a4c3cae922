//! What an index holds, and how much of the table it covers.

use std::collections::BTreeMap;

use super::Table;
use crate::predicate::ColumnType;
use crate::{Error, Result};

/// What [`Table::inspect`] found.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// In order of name. A column whose type differs between files has an entry for each type.
    pub columns: Vec<ColumnReport>,
    /// The size of the whole index.
    pub bytes: u64,
    /// How many files are as they were when they were indexed.
    pub fresh: usize,
    /// How many the index does not know.
    pub unindexed: usize,
    /// How many have changed since.
    pub changed: usize,
    /// How many are in a damaged segment.
    pub damaged: usize,
}

/// One column's summaries of the fresh files.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnReport {
    /// The column's name.
    pub column: String,
    /// Its type.
    pub column_type: ColumnType,
    /// The highest that any of them was built for.
    pub false_rate: f64,
    /// How many files they cover.
    pub files: usize,
    /// How many row groups they cover.
    pub row_groups: usize,
    /// Their size.
    pub bytes: u64,
}

impl Table {
    /// Checks every byte of the index, and describes it. It is an error if there is none.
    pub fn inspect(&self) -> Result<Report> {
        let Some(manifest) = self.read_manifest()? else {
            let missing = Error::NotFound("there is no index here yet: `skipstone index` makes one".into());
            return Err(missing.in_file(&self.location.index));
        };
        let segments: Vec<_> = manifest.segments.iter().map(|record| self.open_verified(record)?.columns()).collect();
        let (mut report, mut columns) =
            (Report { bytes: self.index_bytes(&manifest)?, ..Report::default() }, BTreeMap::new());
        for file in self.storage.list(&self.location)? {
            let Some(record) = manifest.fresh(&file) else {
                *if manifest.files.contains_key(&file.name) { &mut report.changed } else { &mut report.unindexed } += 1;
                continue;
            };
            let Ok(summaries) = &segments[record.segment] else {
                report.damaged += 1;
                continue;
            };
            report.fresh += 1;
            for summary in summaries {
                let sizes = summary.zone_bytes[record.zones.clone()].iter().filter(|&&bytes| bytes > 0);
                let (column, column_type) = (summary.column.clone(), summary.column_type);
                let empty = ColumnReport { column, column_type, false_rate: 0.0, files: 0, row_groups: 0, bytes: 0 };
                let column = columns.entry((&summary.column, column_type.code())).or_insert(empty);
                column.false_rate = column.false_rate.max(manifest.segments[record.segment].settings.false_rate);
                column.files += usize::from(sizes.clone().next().is_some());
                column.row_groups += sizes.clone().count();
                column.bytes += sizes.sum::<u64>();
            }
        }
        report.columns = columns.into_values().collect();
        Ok(report)
    }
}
