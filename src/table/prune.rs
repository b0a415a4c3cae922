//! Which row groups of a table a query has to read.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::PathBuf;

use super::Table;
use super::manifest::{Manifest, SegmentRecord};
use super::storage::Listed;
use crate::parquet::{Lookup, ParquetFile, Verdict};
use crate::predicate::{ColumnType, Predicate, ZoneSet, find_column, is_within, unknown_column};
use crate::{Error, Result, parallel};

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

/// What the index says of one file.
struct Answer<'a> {
    file: &'a Listed,
    reason: Reason,
    /// How many row groups there are and which are kept, if the index knows the file.
    row_groups: Option<(usize, Vec<usize>)>,
    /// Whether the file's own filters could tell more.
    needs_footer: bool,
}

/// What one segment says of its zones.
struct SegmentAnswer {
    kept: ZoneSet,
    /// Whether its files have a column of the predicate that it has no summary of.
    is_partial: bool,
    /// The columns whose summaries were asked.
    used: Vec<String>,
}

impl Table {
    /// The row groups that may hold a matching row. Where the index knows nothing of a file or a column, the file's own
    /// Bloom filters are asked. Below two `threads`, none is started.
    pub fn prune(&self, predicate: &Predicate, threads: usize) -> Result<Pruned> {
        let files = self.storage.list(&self.location)?;
        let mut pruned = Pruned { files: files.len(), ..Pruned::default() };
        let mut columns: BTreeSet<String> = files.iter().flat_map(Listed::partition_keys).map(String::from).collect();
        let answers = self.ask_index(&files, predicate, &mut columns, &mut pruned.warnings)?;

        let lookups = Lookups::new(predicate);
        let ask_footer = |mut answer: Answer<'_>| {
            let (path, mut leaves, mut warnings) = (&answer.file.path, Vec::new(), Vec::new());
            if answer.needs_footer {
                let file = self.open_parquet(path)?;
                let (count, zones) = (file.row_group_count(), lookups.prune(&file, answer.file, &mut warnings)?);
                // The file may have been replaced since it was listed.
                let known =
                    answer.row_groups.filter(|_| self.storage.identify(path).ok() == Some(Some(answer.file.identity)));
                let is_kept =
                    |row_group: &usize| known.as_ref().is_none_or(|(_, kept)| kept.binary_search(row_group).is_ok());
                answer.row_groups = Some((count, zones.iter().filter(is_kept).collect()));
                leaves.extend(file.leaves().iter().map(|leaf| leaf.path().to_owned()));
            }
            let (count, row_groups) = answer.row_groups.expect("the index or the footer has answered");
            Ok((count, KeptFile { path: path.clone(), row_groups, reason: answer.reason }, leaves, warnings))
        };
        let threads = threads.min(answers.iter().filter(|answer| answer.needs_footer).count() / 8);
        parallel::map_in_order(threads, answers.into_iter(), ask_footer, |(count, file, leaves, warnings)| {
            pruned.row_groups += count;
            pruned.kept.extend(Some(file).filter(|file| !file.row_groups.is_empty()));
            pruned.warnings.extend(warnings);
            columns.extend(leaves);
            Ok(())
        })?;

        if !files.is_empty() {
            check_columns(predicate, &columns, &mut pruned.warnings)?;
        }
        Ok(pruned)
    }

    /// Also adds the columns that the index knows of to `columns`.
    fn ask_index<'a>(
        &self,
        files: &'a [Listed],
        predicate: &Predicate,
        columns: &mut BTreeSet<String>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Answer<'a>>> {
        let mut warn = |error: Error| warnings.push(format!("{error}; its files are kept"));
        let (manifest, unknown) = match self.read_manifest() {
            Ok(manifest) => (manifest.unwrap_or_default(), Reason::Unindexed),
            Err(error) => {
                warn(error);
                (Manifest::default(), Reason::Damaged)
            }
        };
        let mut segments = HashMap::new();
        for position in files.iter().filter_map(|file| Some(manifest.fresh(file)?.segment)).collect::<BTreeSet<_>>() {
            let record = &manifest.segments[position];
            columns.extend(record.leaves.iter().cloned());
            match self.ask_segment(record, predicate) {
                Ok(answer) => drop(segments.insert(position, answer)),
                Err(error) if matches!(error, Error::Invalid(_)) => return Err(error.in_file(&self.location.root)),
                Err(error) => warn(error.in_file(&self.location.segment(record.id))),
            }
        }

        let answer = |file: &'a Listed| {
            let unanswered = |reason| Answer { file, reason, row_groups: None, needs_footer: true };
            let Some(record) = manifest.fresh(file) else {
                return unanswered(if manifest.files.contains_key(&file.name) { Reason::Changed } else { unknown });
            };
            match segments.get(&record.segment) {
                None => unanswered(Reason::Damaged),
                // It was indexed by a path in which that folder had another name.
                Some(SegmentAnswer { used, .. }) if used.iter().any(|leaf| file.is_partitioned_by(leaf)) => {
                    unanswered(Reason::Match)
                }
                Some(SegmentAnswer { kept, is_partial, .. }) => {
                    let zones = record.zones.clone();
                    let kept: Vec<usize> =
                        (0..zones.len()).filter(|row_group| kept.contains(zones.start + row_group)).collect();
                    let needs_footer = *is_partial && !kept.is_empty();
                    Answer { file, reason: Reason::Match, row_groups: Some((zones.len(), kept)), needs_footer }
                }
            }
        };
        Ok(files.iter().map(answer).collect())
    }

    fn ask_segment(&self, record: &SegmentRecord, predicate: &Predicate) -> Result<SegmentAnswer> {
        let (segment, mut is_partial, mut used) = (self.open_segment(record)?, false, Vec::<String>::new());
        let kept = predicate.zones(record.zone_count, &mut |column, values| {
            let leaf =
                find_column(column, record.leaves.iter().map(String::as_str))?.map(|position| &record.leaves[position]);
            used.extend(leaf.filter(|leaf| segment.has_column(leaf) && !used.contains(leaf)).cloned());
            is_partial |= leaf.is_some_and(|leaf| !segment.has_column(leaf));
            leaf.map_or(Ok(ZoneSet::all(record.zone_count)), |leaf| segment.prune_values(leaf, values))
        })?;
        Ok(SegmentAnswer { kept, is_partial, used })
    }
}

/// A predicate's values, ready to be looked up in files' own filters.
struct Lookups<'a> {
    predicate: &'a Predicate,
    /// One for each [`Predicate::In`], in order.
    lookups: Vec<Lookup<'a>>,
}

impl<'a> Lookups<'a> {
    fn new(predicate: &'a Predicate) -> Self {
        let lookup = |leaf: &'a Predicate| {
            if let Predicate::In { values, .. } = leaf { Some(Lookup::new(values)) } else { None }
        };
        Self { predicate, lookups: predicate.leaves().into_iter().filter_map(lookup).collect() }
    }

    fn prune(&self, file: &ParquetFile, listed: &Listed, warnings: &mut Vec<String>) -> Result<ZoneSet> {
        let (count, mut lookups) = (file.row_group_count(), self.lookups.iter());
        self.predicate.zones(count, &mut |column, _| {
            // An INT96 filter hashes nanoseconds, which some engines drop before they compare.
            let (lookup, mut kept) = (lookups.next().expect("each IN is asked once"), ZoneSet::all(count));
            let Some(leaf) = file
                .find_leaf(column)?
                .filter(|leaf| listed.can_skip_on(leaf) && leaf.column_type() != ColumnType::Int96)
            else {
                return Ok(kept);
            };
            match lookup.probe(file, leaf) {
                Ok(verdicts) => {
                    (0..count).filter(|&group| verdicts[group] == Verdict::Absent).for_each(|group| kept.remove(group))
                }
                Err(error) if matches!(error.cause(), Error::Damaged(_)) => {
                    warnings.push(format!("{error}; the file is kept"))
                }
                Err(error) => return Err(error),
            }
            Ok(kept)
        })
    }
}

/// Fails on a name that no file has, and warns of conditions that skip nothing.
fn check_columns(predicate: &Predicate, known: &BTreeSet<String>, warnings: &mut Vec<String>) -> Result<()> {
    let is_known = |column: &str| known.iter().any(|name| is_within(name, column));
    let unknown = |column: &str| unknown_column(column, known.iter().map(String::as_str));
    for leaf in predicate.leaves() {
        match leaf {
            Predicate::In { column, .. } if !known.contains(column) && !is_known(column) => {
                return Err(unknown(column));
            }
            Predicate::Unknown { text, columns } => match columns.iter().position(|column| !is_known(column)) {
                Some(0) => return Err(unknown(&columns[0])),
                Some(value) => {
                    let (value, error) = (&columns[value], "text takes single quotes, and double quotes name a column");
                    return Err(Error::NotFound(format!("there is no column {value:?}: {error}")));
                }
                None => warnings.push(format!("only =, IN, AND and OR can skip, so this keeps everything: {text}")),
            },
            _ => {}
        }
    }
    Ok(())
}
