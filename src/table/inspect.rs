//! What an index holds, and how much of the table it covers.

use std::collections::BTreeMap;

use super::Table;
use super::manifest::{FileRecord, Manifest};
use super::storage::Listed;
use crate::predicate::ColumnType;
use crate::segment::ColumnSummary;
use crate::{Error, Result};

/// What [`Table::inspect`] found.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// In order of name. A column whose type differs between files has an entry for each type.
    pub columns: Vec<ColumnReport>,
    /// The size of the whole index.
    pub bytes: u64,
    /// How many segments it has.
    pub segments: usize,
    /// How the table's files stand.
    pub freshness: Freshness,
}

/// How many files are in each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Freshness {
    /// As they were when they were indexed.
    pub fresh: usize,
    /// The index does not know them.
    pub unindexed: usize,
    /// They have changed since.
    pub changed: usize,
    /// They are in a damaged segment.
    pub damaged: usize,
}

/// One column's summaries. The counts are of the fresh files.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnReport {
    /// The column's name. A list's items are `name[]`, and a map's parts `name[keys]` and `name[values]`.
    pub column: String,
    /// Its type.
    pub column_type: ColumnType,
    /// How many files have it.
    pub files: usize,
    /// How many row groups have its bounds.
    pub row_groups: usize,
    /// How many of them have a value set.
    pub value_sets: usize,
    /// How many are in a Cuckoo Index.
    pub in_cuckoo_index: usize,
    /// How many have a Bloom filter.
    pub blooms: usize,
    /// The highest that a key index was built for, if there is one.
    pub false_rate: Option<f64>,
    /// The size of its bounds and value sets.
    pub bounds_bytes: u64,
    /// The size of its key index.
    pub key_bytes: u64,
}

impl ColumnReport {
    /// The kind of key index, or else "bounds".
    pub fn kind(&self) -> &'static str {
        match (self.in_cuckoo_index, self.blooms) {
            (0, 0) => "bounds",
            (_, 0) => "cuckoo",
            (0, _) => "bloom",
            _ => "cuckoo and bloom",
        }
    }
}

impl Freshness {
    /// Counts a file, and returns its record if it is fresh.
    pub(super) fn count<'a>(
        &mut self,
        manifest: &'a Manifest,
        file: &Listed,
        is_intact: impl Fn(usize) -> bool,
    ) -> Option<&'a FileRecord> {
        let (count, record) = match manifest.fresh(file) {
            Some(record) if record.parts.iter().all(|part| is_intact(part.segment)) => (&mut self.fresh, Some(record)),
            Some(_) => (&mut self.damaged, None),
            None if manifest.files.contains_key(&file.name) => (&mut self.changed, None),
            None => (&mut self.unindexed, None),
        };
        *count += 1;
        record
    }
}

impl Table {
    /// Checks every byte of the index, and describes it. It is an error if there is none.
    pub fn inspect(&self) -> Result<Report> {
        let manifest = self.existing_manifest()?;
        let segments: Vec<_> = manifest.segments.iter().map(|record| self.open_verified(record)?.columns()).collect();
        let mut columns = BTreeMap::new();
        for summary in segments.iter().flatten().flatten() {
            let column = entry(&mut columns, summary);
            (column.bounds_bytes, column.key_bytes) =
                (column.bounds_bytes + summary.bounds_bytes, column.key_bytes + summary.key_bytes);
        }
        let mut freshness = Freshness::default();
        for file in self.storage.list(&self.location)? {
            let Some(record) = freshness.count(&manifest, &file, |segment| segments[segment].is_ok()) else { continue };
            for (row_group, (segment, zone)) in record.zones().enumerate() {
                for summary in segments[segment].iter().flatten().filter(|summary| summary.zones[zone].has_bounds) {
                    let (column, has) = (entry(&mut columns, summary), summary.zones[zone]);
                    column.files += usize::from(row_group == 0);
                    column.row_groups += 1;
                    column.value_sets += usize::from(has.has_value_set);
                    column.in_cuckoo_index += usize::from(has.is_in_cuckoo_index);
                    column.blooms += usize::from(has.has_bloom);
                    if has.is_in_cuckoo_index || has.has_bloom {
                        column.false_rate =
                            Some(manifest.segments[segment].settings.false_rate.max(column.false_rate.unwrap_or(0.0)));
                    }
                }
            }
        }
        Ok(Report {
            columns: columns.into_values().collect(),
            bytes: self.index_bytes(&manifest)?,
            segments: segments.len(),
            freshness,
        })
    }

    pub(super) fn existing_manifest(&self) -> Result<Manifest> {
        let missing = || Error::NotFound("there is no index here yet: `skipstone index` makes one".into());
        self.read_manifest()?.ok_or_else(|| missing().in_file(&self.location.index))
    }
}

fn entry<'a, 'b>(
    columns: &'a mut BTreeMap<(&'b str, [u8; 4]), ColumnReport>,
    summary: &'b ColumnSummary,
) -> &'a mut ColumnReport {
    columns.entry((&summary.column, summary.column_type.code())).or_insert_with(|| ColumnReport {
        column: summary.column.clone(),
        column_type: summary.column_type,
        files: 0,
        row_groups: 0,
        value_sets: 0,
        in_cuckoo_index: 0,
        blooms: 0,
        false_rate: None,
        bounds_bytes: 0,
        key_bytes: 0,
    })
}
