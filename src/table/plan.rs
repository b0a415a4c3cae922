//! Which row groups to read: the index is asked first, and then the footers of files that it leaves open.

use arrow_schema::Fields;

use super::ask_index::Answer;
use super::names::{resolve, with_folders};
use super::partitions::Partition;
use super::storage::Listed;
use super::{KeptFile, Pruned, Table};
use crate::error::InFile;
use crate::parquet::{Decoder, Lookup, Verdict};
use crate::predicate::{ColumnType, Condition, KnownNames, Nameable, Query, ZoneSet};
use crate::{Error, Result, parallel};

/// Footers are not worth a thread each.
const FOOTERS_A_THREAD: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// A file that the index does not know is to be read, unless its own filters prove otherwise.
    Prune,
    /// Footers' statistics count too, and the schemas are collected.
    Find,
    /// The same, without opening the files that their folders rule out.
    FindInFolders,
}

pub(super) struct Plan {
    pub pruned: Pruned,
    /// One for each kept file.
    pub files: Vec<Listed>,
    pub partitions: Vec<Partition>,
    /// For finding: each distinct schema.
    pub schemas: Vec<Fields>,
}

struct Planner<'a> {
    table: &'a Table,
    query: &'a Query,
    purpose: Purpose,
    partitions: &'a [Partition],
    /// For each condition that seeks keys.
    lookups: Vec<Option<Lookup<'a>>>,
}

/// What is left of one file.
struct Verdicts {
    file: Listed,
    answer: Answer,
    /// If the footer was read: the top-level columns, and all that can be named.
    schema: Option<(Fields, Vec<Nameable>)>,
    warnings: Vec<String>,
}

impl Table {
    pub(super) fn plan(&self, query: &Query, purpose: Purpose, threads: usize) -> Result<Plan> {
        let files = self.storage.list(&self.location)?;
        let partitions = Partition::all(&files);
        let answers = self.ask_index(&files, query, &partitions)?;
        let lookups = query.conditions.iter().map(|condition| condition.sought().map(Lookup::new)).collect();
        let planner = Planner { table: self, query, purpose, partitions: &partitions, lookups };

        let mut pruned = Pruned { files: files.len(), warnings: answers.warnings, ..Pruned::default() };
        let (mut kept_files, mut schemas, mut columns) = (Vec::new(), Vec::new(), answers.columns);
        let mut met = foldhash::HashSet::default();
        columns.extend(partitions.iter().map(|partition| partition.0.name().clone()));
        let threads =
            threads.min(answers.files.iter().filter(|answer| planner.needs_footer(answer)).count() / FOOTERS_A_THREAD);
        let jobs = files.into_iter().zip(answers.files);
        parallel::map_in_order(
            threads,
            jobs,
            |(file, answer)| planner.judge(file, answer),
            |verdicts| {
                let Verdicts { file, answer, schema, warnings } = verdicts;
                pruned.warnings.extend(warnings);
                if let Some((fields, nameable)) = schema.filter(|(fields, _)| met.insert(fields.clone())) {
                    schemas.push(fields);
                    columns.extend(nameable.into_iter().map(|column| column.name));
                }
                let Some((count, kept)) = answer.row_groups else { return Ok(()) };
                pruned.row_groups += count;
                if !kept.is_empty() {
                    pruned.kept.push(KeptFile {
                        path: file.path.clone(),
                        row_groups: kept.iter().collect(),
                        reason: answer.reason,
                    });
                    kept_files.push(file);
                }
                Ok(())
            },
        )?;
        if pruned.files > 0 {
            KnownNames::new(&columns).check(query)?;
        }
        Ok(Plan { pruned, files: kept_files, partitions, schemas })
    }
}

impl Planner<'_> {
    fn needs_footer(&self, answer: &Answer) -> bool {
        let is_sampled = answer.is_first_of_schema && self.purpose != Purpose::Prune;
        is_sampled || answer.row_groups.as_ref().is_none_or(|(_, kept)| answer.has_useful_filters && !kept.is_empty())
    }

    fn judge(&self, file: Listed, mut answer: Answer) -> Result<Verdicts> {
        let (mut schema, mut warnings) = (None, Vec::new());
        if self.needs_footer(&answer) && !(answer.row_groups.is_none() && self.is_ruled_out_by_folders(&file)?) {
            let decoder = self.table.open_decoder(&file.path, self.purpose != Purpose::Prune)?;
            let columns = decoder.columns.iter().map(|column| (column.name.as_str(), column.column_type));
            let (resolved, count) = (resolve(self.query, columns).in_file(&file.path)?, decoder.file.row_group_count());
            let mut kept = self.query.select(count, |condition| {
                let column = resolved[condition.number].map(|position| &decoder.columns[position]);
                let own = column.map(|column| || self.ask_footer(&decoder, column, condition, &mut warnings));
                with_folders((condition, self.partitions, &file), count, own)
            })?;
            // The file may have been replaced since it was listed.
            let is_unchanged = || self.table.storage.identify(&file.path).ok() == Some(Some(file.identity));
            if let Some((_, by_index)) = answer.row_groups.filter(|(indexed, _)| *indexed == count && is_unchanged()) {
                kept = kept & &by_index;
            }
            (answer.row_groups, schema) = (Some((count, kept)), Some((decoder.fields().clone(), decoder.columns)));
        }
        Ok(Verdicts { file, answer, schema, warnings })
    }

    fn is_ruled_out_by_folders(&self, file: &Listed) -> Result<bool> {
        let may_hold = |condition: &Condition| {
            let partition = Partition::find(self.partitions, &condition.column);
            let holds = partition.map_or(Ok(None), |partition| partition.satisfies(condition, file))?;
            Ok(ZoneSet::all_if(holds != Some(false), 1))
        };
        Ok(self.purpose == Purpose::FindInFolders && self.query.select(1, may_hold)?.is_empty())
    }

    fn ask_footer(
        &self,
        decoder: &Decoder,
        column: &Nameable,
        condition: &Condition,
        warnings: &mut Vec<String>,
    ) -> Result<ZoneSet> {
        let (file, count) = (&decoder.file, decoder.file.row_group_count());
        // An INT96 filter hashes nanoseconds, which some engines drop before they compare.
        let Some(leaf) =
            column.leaf().map(|leaf| &file.leaves()[leaf]).filter(|leaf| leaf.column_type() != ColumnType::Int96)
        else {
            return Ok(ZoneSet::all(count));
        };
        let fitted = condition.fitted(column.column_type)?;
        let kept = ZoneSet::from_fn(count, |row_group| file.statistics_admit(row_group, leaf, &fitted));
        match self.lookups[condition.number]
            .as_ref()
            .filter(|_| !kept.is_empty())
            .map(|lookup| lookup.probe(file, leaf))
        {
            None => Ok(kept),
            Some(Ok(verdicts)) => {
                Ok(kept & &ZoneSet::from_fn(count, |row_group| verdicts[row_group] != Verdict::Absent))
            }
            Some(Err(error)) if matches!(error.cause(), Error::Damaged(_)) => {
                warnings.push(format!("{error}; the file is kept"));
                Ok(kept)
            }
            Some(Err(error)) => Err(error),
        }
    }
}
