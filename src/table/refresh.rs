//! Bringing an index up to date.
//!
//! New segments are published first and the manifest last, so a reader, or a crash, meets the old index or the new.

use std::any::Any;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use super::location::segment_id;
use super::manifest::{Manifest, Stretch};
use super::settings::StartingPoint;
use super::storage::Listed;
use super::{IndexOptions, Table, compaction};
use crate::advisor::Advice;
use crate::{Result, durable};

/// How far [`Table::index`] has come, in bytes of Parquet files.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// In the files that are finished.
    pub done: u64,
    /// In all that need reading.
    pub total: u64,
}

/// What [`Table::index`] did.
#[derive(Clone, Debug, Default)]
pub struct Refreshed {
    /// The columns that have a key index.
    pub columns: Vec<String>,
    /// Why, if the advisor has just chosen them. From a table with no rows it chooses nothing, and waits for some.
    pub advice: Option<Advice>,
    /// Which part of a workload could not count, or that a remembered one no longer fits the table.
    pub warning: Option<String>,
    /// How many files were read because they were not indexed as they are now.
    pub indexed: usize,
    /// How many were indexed already.
    pub unchanged: usize,
    /// How many files were read again, to merge their segments.
    pub compacted: usize,
    /// Files that changed while they were being read, and so stay unindexed.
    pub unsettled: Vec<PathBuf>,
    /// The size of the whole index.
    pub bytes: u64,
}

/// A refresh that knows which files to read. Other writers wait until it is finished or dropped.
pub struct Refresh {
    pub(super) table: Table,
    /// What stays of the old one.
    pub(super) manifest: Manifest,
    /// In order of name.
    pub(super) wanted: Vec<Listed>,
    old: Option<Manifest>,
    stale: Vec<OsString>,
    report: Refreshed,
    _lock: Box<dyn Any + Send + Sync>,
}

impl Refresh {
    /// Adds what was built to the manifest, and publishes that.
    pub(super) fn finish(self, built: Vec<Manifest>) -> Result<Refreshed> {
        let Self { table, mut manifest, wanted, old, stale, mut report, _lock } = self;
        manifest.absorb(built);
        for file in wanted {
            if table.storage.identify(&file.path)? != Some(file.identity) {
                manifest.files.remove(&file.name);
                report.unsettled.push(file.path);
            }
        }
        manifest.drop_unused();
        if old.as_ref() != Some(&manifest) {
            table.storage.publish(&table.location.manifest(), &manifest.encode()?)?;
        }
        table.sweep(Some(&manifest), old.as_ref())?;
        let indexed = stale.iter().filter(|name| manifest.files.contains_key(*name)).count();
        Ok(Refreshed { indexed, bytes: table.index_bytes(&manifest)?, ..report })
    }
}

impl Table {
    /// Indexes the files that are new, changed, damaged in the index or indexed with other options, and forgets the
    /// deleted ones. The rest of a larger table stays indexed. A second writer waits for the first.
    pub fn index(&self, options: &IndexOptions, progress: impl FnMut(Progress)) -> Result<Refreshed> {
        let refresh = self.begin_refresh(options)?;
        let built = self.build(&refresh.wanted, &refresh.manifest.settings, options.threads, progress)?;
        refresh.finish(vec![built])
    }

    /// The start of [`index`](Self::index), for a host that has the files read on other machines.
    pub fn begin_refresh(&self, options: &IndexOptions) -> Result<Refresh> {
        // Before the lock too, so that a wrong call leaves no folder behind.
        let is_new = self.storage.identify(&self.location.index)?.is_none();
        let advice = if is_new { self.starting_point(options, None)?.advice } else { None };
        let _lock = self.storage.lock(&self.location.index)?;
        let StartingPoint { old, mut manifest, files, advice, warning } = self.starting_point(options, advice)?;
        // What a failed writer left may be what fills the disk.
        self.sweep(old.as_ref(), None)?;
        let stale = self.forget_stale(&mut manifest, &files)?;
        let mut wanted = self.forget_compacted(&mut manifest, stale.iter().map(|file| file.identity.size).sum())?;
        let (columns, unchanged) = (manifest.settings.key_columns.clone(), files.len() - stale.len());
        let report = Refreshed { columns, advice, warning, unchanged, compacted: wanted.len(), ..Refreshed::default() };
        wanted.extend(stale.iter().copied().cloned());
        wanted.sort_by(|a, b| a.name.cmp(&b.name));

        std::thread::sleep(stale.iter().map(|file| file.identity.time_to_settle()).max().unwrap_or_default());
        let stale = stale.iter().map(|file| file.name.clone()).collect();
        Ok(Refresh { table: self.clone(), manifest, wanted, old, stale, report, _lock })
    }

    /// Takes out of the manifest what no longer holds, and returns the files that need reading.
    fn forget_stale<'a>(&self, manifest: &mut Manifest, files: &'a [Listed]) -> Result<Vec<&'a Listed>> {
        let intact: Vec<bool> = manifest.segments.iter().map(|record| self.open_verified(record).is_ok()).collect();
        manifest.files.retain(|_, record| record.parts.iter().all(|part| intact[part.segment]));

        let is_current = |part: &Stretch| manifest.segments[part.segment].settings == manifest.settings;
        let is_stale = |file: &&Listed| !manifest.fresh(file).is_some_and(|record| record.parts.iter().all(is_current));
        let stale: Vec<&Listed> = files.iter().filter(is_stale).collect();
        let mut forgotten: Vec<OsString> = stale.iter().map(|file| file.name.clone()).collect();
        // A file that is not listed may only be in another part of the table.
        let listed: BTreeSet<&OsString> = files.iter().map(|file| &file.name).collect();
        for name in manifest.files.keys().filter(|name| !listed.contains(name)) {
            if self.storage.identify(&self.location.path_of(name))?.is_none() {
                forgotten.push(name.clone());
            }
        }
        forgotten.iter().for_each(|name| drop(manifest.files.remove(name)));
        Ok(stale)
    }

    /// Takes out of the manifest the files of the segments that are due to be merged, and returns them.
    fn forget_compacted(&self, manifest: &mut Manifest, new_bytes: u64) -> Result<Vec<Listed>> {
        let (chosen, mut files) = (compaction::choose(manifest, new_bytes), Vec::new());
        for (name, record) in
            manifest.files.extract_if(.., |_, record| record.parts.iter().any(|part| chosen[part.segment]))
        {
            // One in another part of the table may have changed, and then waits for that part's refresh.
            let path = self.location.path_of(&name);
            if self.storage.identify(&path)? == Some(record.identity) {
                files.push(Listed { path, name, partitions: [].into(), identity: record.identity });
            }
        }
        Ok(files)
    }

    /// Deletes our own segments that the manifest does not name, and what a killed writer left. A file is our segment
    /// if the last manifest named it, or if its name is the hash that it holds. Without a manifest they all stay, because
    /// only they know the settings.
    fn sweep(&self, manifest: Option<&Manifest>, old: Option<&Manifest>) -> Result<()> {
        let names = |manifest: &Manifest, id| manifest.segments.iter().any(|segment| segment.id == id);
        let is_ours = |id| {
            old.is_some_and(|old| names(old, id))
                || self.storage.open_segment(&self.location.segment(id)).is_ok_and(|segment| segment.id() == id)
        };
        let is_unused = |id| manifest.is_some_and(|manifest| !names(manifest, id)) && is_ours(id);
        let is_unwanted = |name: &&String| durable::is_temporary(name) || segment_id(name).is_some_and(is_unused);
        let folder = &self.location.index;
        self.storage
            .names_in(folder)?
            .iter()
            .filter(is_unwanted)
            .try_for_each(|name| self.storage.delete(&folder.join(name)))
    }

    pub(super) fn index_bytes(&self, manifest: &Manifest) -> Result<u64> {
        let paths =
            manifest.segments.iter().map(|segment| self.location.segment(segment.id)).chain([self.location.manifest()]);
        paths.map(|path| Ok(self.storage.identify(&path)?.map_or(0, |identity| identity.size))).sum()
    }
}
