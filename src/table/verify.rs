//! Checking an index against its checksums, and against the data.

use super::storage::Listed;
use super::summarise::Step;
use super::{Freshness, Progress, Table};
use crate::Result;
use crate::summary::ZoneColumn;

/// What [`Table::verify`] found.
#[derive(Clone, Debug, Default)]
pub struct Verified {
    /// How the table's files stand. Files that are new or changed are no fault of the index.
    pub freshness: Freshness,
    /// What is wrong, each naming its file and saying what mends it.
    pub problems: Vec<String>,
}

impl Table {
    /// Checks every byte of the index. Then it reads every fresh file, and checks that the index has each row group's
    /// bounds and gives it for each of its keys. Other files only have their footers checked.
    pub fn verify(&self, threads: usize, mut progress: impl FnMut(Progress)) -> Result<Verified> {
        let (manifest, files) = (self.existing_manifest()?, self.storage.list(&self.location)?);
        let segments: Vec<_> = manifest.segments.iter().map(|record| self.open_verified(record)).collect();
        let damage = segments.iter().filter_map(|segment| segment.as_ref().err());
        let mut report = Verified {
            problems: damage.map(|error| format!("{error}; `skipstone index` repairs it")).collect(),
            ..Verified::default()
        };
        let mut fresh = Vec::new();
        for file in &files {
            match report.freshness.count(&manifest, file, |segment| segments[segment].is_ok()) {
                Some(record) => {
                    fresh.push((
                        file,
                        record
                            .parts
                            .first()
                            .map_or(&manifest.settings, |part| &manifest.segments[part.segment].settings),
                    ));
                }
                None => drop(self.open_decoder(&file.path, false)?),
            }
        }

        let mut so_far = Progress { done: 0, total: fresh.iter().map(|(file, _)| file.identity.size).sum() };
        let check = |file: &Listed, row_group, columns: Vec<ZoneColumn>| {
            let place = manifest.files[&file.name].zones().nth(row_group);
            let segment = place.and_then(|(segment, zone)| Some((segments[segment].as_ref().ok()?, zone)));
            segment.is_some_and(|(segment, zone)| {
                columns.iter().all(|column| segment.agrees_with(zone, column).is_ok_and(|agrees| agrees))
            })
        };
        let (mut row_groups, mut agrees) = (0, true);
        self.summarise(&fresh, threads, check, |step| {
            match step {
                Step::RowGroup(this_agrees) => (row_groups, agrees) = (row_groups + 1, agrees && this_agrees),
                Step::End(file, schema) => {
                    let record = &manifest.files[&file.name];
                    agrees &= row_groups == record.row_group_count()
                        && schema.columns == manifest.schemas[record.schema].columns;
                    if !agrees && self.storage.identify(&file.path)? == Some(file.identity) {
                        let path = file.path.display();
                        report.problems.push(format!(
                            "{path}: the index does not agree with this file; touch it, and index again"
                        ));
                    }
                    (row_groups, agrees, so_far.done) = (0, true, so_far.done + file.identity.size);
                    progress(so_far);
                }
            }
            Ok(())
        })?;
        Ok(report)
    }
}
