//! Reading Parquet files into filters, a row group at a time on any thread.

use std::sync::Arc;

use super::Table;
use super::manifest::Settings;
use super::storage::Listed;
use crate::bloom::{AdaptiveOptions, BloomFilter};
use crate::parquet::{Leaf, ParquetFile};
use crate::{Result, parallel};

/// A file's filters.
pub(super) struct Summarised<'a> {
    pub listed: &'a Listed,
    /// The path of every leaf.
    pub all_leaves: Vec<String>,
    /// The leaves that are indexed.
    pub leaves: Vec<Leaf>,
    /// For each row group, a filter for each of `leaves`.
    pub row_groups: Vec<Vec<BloomFilter>>,
}

struct Opened<'a> {
    listed: &'a Listed,
    file: ParquetFile,
    leaves: Vec<Leaf>,
}

impl Table {
    /// Calls `each` with every file's filters, in order.
    pub(super) fn summarise<'a>(
        &self,
        files: &[&'a Listed],
        settings: &Settings,
        threads: usize,
        mut each: impl FnMut(Summarised<'a>) -> Result<()>,
    ) -> Result<()> {
        // A job for each row group, so that one huge file uses every thread too, and then one that ends the file.
        let jobs = files.iter().flat_map(|listed| match self.open_for_indexing(listed, settings) {
            Ok(opened) => {
                let row_groups = (0..opened.file.row_group_count()).map(Some).chain([None]);
                row_groups.zip(std::iter::repeat(Arc::new(opened))).map(Ok).collect()
            }
            Err(error) => vec![Err(error)],
        });
        let options = AdaptiveOptions { false_rate: settings.false_rate, ..AdaptiveOptions::default() };
        let work = |job: Result<(Option<usize>, Arc<Opened<'a>>)>| {
            let (row_group, opened) = job?;
            let Opened { listed, file, leaves } = &*opened;
            Ok(match row_group {
                Some(row_group) => {
                    let filters = leaves.iter().map(|leaf| file.collect_keys(row_group, leaf, options)?.finish());
                    Step::RowGroup(filters.collect::<Result<_>>()?)
                }
                None => {
                    let all_leaves = file.leaves().iter().map(|leaf| leaf.path().to_owned()).collect();
                    Step::End(Summarised { listed, all_leaves, leaves: leaves.clone(), row_groups: Vec::new() })
                }
            })
        };
        let mut row_groups = Vec::new();
        parallel::map_in_order(threads, jobs, work, |step| {
            match step {
                Step::RowGroup(filters) => row_groups.push(filters),
                Step::End(file) => each(Summarised { row_groups: std::mem::take(&mut row_groups), ..file })?,
            }
            Ok(())
        })
    }

    /// A column that the file lacks, or cannot be skipped on, gets no summary there.
    fn open_for_indexing<'a>(&self, listed: &'a Listed, settings: &Settings) -> Result<Opened<'a>> {
        let (file, mut leaves) = (self.open_parquet(&listed.path)?, Vec::new());
        for column in &settings.columns {
            leaves.extend(file.find_leaf(column)?.filter(|leaf| listed.can_skip_on(leaf)).cloned());
        }
        leaves.sort_by_key(Leaf::position);
        leaves.dedup_by_key(|leaf| leaf.position());
        Ok(Opened { listed, file, leaves })
    }
}

enum Step<'a> {
    RowGroup(Vec<BloomFilter>),
    End(Summarised<'a>),
}
