//! Which row groups of a table a query has to read.

use std::fmt;
use std::path::PathBuf;

use super::Table;
use super::plan::Purpose;
use crate::Result;
use crate::predicate::{Predicate, Query};

/// Why a file is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The index could not rule it out.
    Match,
    /// The index does not know it.
    Unindexed,
    /// It has changed since it was indexed.
    Changed,
    /// Its part of the index cannot be read.
    Damaged,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Match => "match",
            Self::Unindexed => "unindexed",
            Self::Changed => "changed",
            Self::Damaged => "damaged",
        })
    }
}

/// A file that may hold matching rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeptFile {
    /// Opens from the working directory.
    pub path: PathBuf,
    /// Every row group that is not ruled out, in order. There is at least one.
    pub row_groups: Vec<usize>,
    /// Why it is kept.
    pub reason: Reason,
}

/// What [`Table::prune`] found.
#[derive(Clone, Debug, Default)]
pub struct Pruned {
    /// In order of path.
    pub kept: Vec<KeptFile>,
    /// How many files the table has.
    pub files: usize,
    /// How many row groups it has.
    pub row_groups: usize,
    /// What kept more than was needed, such as damage or a condition that cannot skip.
    pub warnings: Vec<String>,
}

impl Pruned {
    /// How many row groups are kept.
    pub fn kept_row_groups(&self) -> usize {
        self.kept.iter().map(|file| file.row_groups.len()).sum()
    }
}

impl Table {
    /// The row groups that may hold a matching row. Where the index has no key index of a file's column, the file's own
    /// Bloom filters are asked. Below two `threads`, none is started.
    pub fn prune(&self, predicate: &Predicate, threads: usize) -> Result<Pruned> {
        let query = Query::new(predicate)?;
        let mut pruned = self.plan(&query, Purpose::Prune, threads)?.pruned;
        let unknowns = query.unknowns.iter();
        pruned.warnings.extend(
            unknowns.map(|(text, _)| {
                format!("only tests of one column against constants can skip, so this does not: {text}")
            }),
        );
        Ok(pruned)
    }
}
