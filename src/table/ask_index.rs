//! What the index says of each file.

use std::collections::BTreeSet;

use super::manifest::{FileRecord, Manifest};
use super::names::{resolve, with_folders};
use super::partitions::Partition;
use super::storage::Listed;
use super::stored::StoredZones;
use super::{Reason, Table};
use crate::error::InFile;
use crate::predicate::{Query, ZoneSet};
use crate::{Error, Result};

/// How often a reader starts again because a refresh replaced the index under it.
const ATTEMPTS: usize = 5;

pub(super) struct Answer {
    pub reason: Reason,
    /// How many row groups there are and which are kept, if the index knows the file.
    pub row_groups: Option<(usize, ZoneSet)>,
    /// Whether the file's own filters could tell more.
    pub has_useful_filters: bool,
    /// Whether no earlier file has its schema.
    pub is_first_of_schema: bool,
}

pub(super) struct Answers {
    pub files: Vec<Answer>,
    /// The names of the columns of the files that the index knows.
    pub columns: BTreeSet<String>,
    pub warnings: Vec<String>,
}

struct Asker<'a> {
    manifest: &'a Manifest,
    query: &'a Query,
    partitions: &'a [Partition],
    stored: StoredZones<'a>,
    /// For each schema that has been met, where each condition's column is in it.
    resolved: Vec<Option<Vec<Option<usize>>>>,
}

impl Table {
    pub(super) fn ask_index(&self, files: &[Listed], query: &Query, partitions: &[Partition]) -> Result<Answers> {
        let manifest_now = || self.storage.identify(&self.location.manifest()).ok();
        for attempt in 1.. {
            let (before, answers) = (manifest_now(), self.ask_once(files, query, partitions)?);
            if answers.warnings.is_empty() || attempt == ATTEMPTS || before == manifest_now() {
                return Ok(answers);
            }
        }
        unreachable!("the last attempt returns")
    }

    fn ask_once(&self, files: &[Listed], query: &Query, partitions: &[Partition]) -> Result<Answers> {
        let (manifest, unknown, warnings) = match self.read_manifest() {
            Ok(manifest) => (manifest.unwrap_or_default(), Reason::Unindexed, Vec::new()),
            Err(error) => (Manifest::default(), Reason::Damaged, vec![warning(&error)]),
        };
        let (manifest, resolved) = (&manifest, vec![None; manifest.schemas.len()]);
        let mut asker = Asker { manifest, query, partitions, stored: StoredZones::new(self, manifest), resolved };
        let answer = |file: &Listed| match manifest.files.get(&file.name) {
            Some(record) if record.identity == file.identity => asker.answer(file, record),
            Some(_) => Ok(Answer::nothing(Reason::Changed)),
            None => Ok(Answer::nothing(unknown)),
        };
        let files = files.iter().map(answer).collect::<Result<_>>()?;
        let schemas = manifest.schemas.iter().zip(&asker.resolved).filter(|(_, resolved)| resolved.is_some());
        let columns = schemas.flat_map(|(schema, _)| &schema.columns).map(|column| column.name.clone()).collect();
        let warnings = warnings.into_iter().chain(asker.stored.failures.iter().map(warning)).collect();
        Ok(Answers { files, columns, warnings })
    }
}

fn warning(error: &Error) -> String {
    format!("{error}; its files are kept")
}

impl Answer {
    fn nothing(reason: Reason) -> Self {
        Self { reason, row_groups: None, has_useful_filters: false, is_first_of_schema: false }
    }
}

impl<'a> Asker<'a> {
    fn answer(&mut self, file: &Listed, record: &FileRecord) -> Result<Answer> {
        let (query, partitions, columns) = (self.query, self.partitions, &self.manifest.schemas[record.schema].columns);
        let is_first_of_schema = self.resolved[record.schema].is_none();
        if is_first_of_schema {
            let resolved = resolve(query, columns.iter().map(|column| (column.name.as_str(), column.column_type)));
            self.resolved[record.schema] = Some(resolved.in_file(&file.path)?);
        }
        let (count, mut has_useful_filters, mut is_damaged) = (record.row_group_count(), false, false);
        let kept = query.select(count, |condition| {
            let column = self.resolved[record.schema].as_ref().and_then(|resolved| resolved[condition.number]);
            let own = column.map(|position| &columns[position]).map(|column| {
                || {
                    let settings = record.parts.iter().map(|part| &self.manifest.segments[part.segment].settings);
                    has_useful_filters |= column.has_filters
                        && condition.sought().is_some()
                        && settings.into_iter().any(|settings| !settings.is_key(&column.name));
                    let kept = self.stored.keep(record, condition, &column.name);
                    is_damaged |= kept.is_none();
                    Ok(kept.unwrap_or_else(|| ZoneSet::all(count)))
                }
            });
            with_folders((condition, partitions, file), count, own)
        })?;
        if is_damaged {
            return Ok(Answer { is_first_of_schema, ..Answer::nothing(Reason::Damaged) });
        }
        Ok(Answer { reason: Reason::Match, row_groups: Some((count, kept)), has_useful_filters, is_first_of_schema })
    }
}
