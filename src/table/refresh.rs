//! Bringing an index up to date.
//!
//! New segments are published first and the manifest last, so a reader, or a crash, meets the old index or the new.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use super::location::segment_id;
use super::manifest::{FileRecord, Manifest, SchemaRecord, SegmentRecord, Stretch, note_settings};
use super::settings::StartingPoint;
use super::storage::Listed;
use super::summarise::Step;
use super::{IndexOptions, Table, compaction};
use crate::advisor::Advice;
use crate::segment::{Segment, SegmentWriter};
use crate::summary::ZoneColumn;
use crate::{Result, durable};

/// A segment is written once its zones take this much memory, which is 33 million keys. Building it takes up to twice
/// as much again, and that bounds the memory of a refresh.
const PENDING_BYTES: usize = 256 << 20;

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
    /// Why not, if a remembered workload no longer fits the table.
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

/// Turns row groups into segments, and records them in a manifest.
struct Builder<'a> {
    table: &'a Table,
    manifest: &'a mut Manifest,
    threads: usize,
    zones: Vec<Vec<ZoneColumn>>,
    pending_bytes: usize,
    /// Where the row groups of the current file have gone.
    stretches: Vec<Stretch>,
}

impl Table {
    /// Indexes the files that are new, changed, damaged in the index or indexed with other options, and forgets the
    /// deleted ones. The rest of a larger table stays indexed. A second writer waits for the first.
    pub fn index(&self, options: &IndexOptions, mut progress: impl FnMut(Progress)) -> Result<Refreshed> {
        // Before the lock too, so that a wrong call leaves no folder behind.
        let is_new = self.storage.identify(&self.location.index)?.is_none();
        let advice = if is_new { self.starting_point(options, None)?.advice } else { None };
        let _lock = self.storage.lock(&self.location.index)?;
        let StartingPoint { old, mut manifest, files, advice, warning } = self.starting_point(options, advice)?;
        let settings = manifest.settings.clone();
        let stale = self.forget_stale(&mut manifest, &files)?;
        let compacted = self.forget_compacted(&mut manifest, stale.iter().map(|file| file.identity.size).sum())?;
        let mut wanted: Vec<_> = stale.iter().copied().chain(&compacted).map(|file| (file, &settings)).collect();
        wanted.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));

        std::thread::sleep(stale.iter().map(|file| file.identity.time_to_settle()).max().unwrap_or_default());
        let mut so_far = Progress { done: 0, total: wanted.iter().map(|(file, _)| file.identity.size).sum() };
        progress(so_far);
        let (first_new, mut unsettled) = (manifest.segments.len(), Vec::new());
        let mut builder = Builder {
            table: self,
            manifest: &mut manifest,
            threads: options.threads,
            zones: Vec::new(),
            pending_bytes: 0,
            stretches: Vec::new(),
        };
        self.summarise(
            &wanted,
            options.threads,
            |_, _, columns| columns,
            |step| match step {
                Step::RowGroup(columns) => builder.add_zone(columns),
                Step::End(file, schema) => {
                    so_far.done += file.identity.size;
                    progress(so_far);
                    let is_settled = self.storage.identify(&file.path)? == Some(file.identity);
                    unsettled.extend((!is_settled).then(|| file.path.clone()));
                    builder.end_file(is_settled.then_some(file), schema);
                    Ok(())
                }
            },
        )?;
        builder.publish_segment(false)?;

        let live = manifest.live_bytes();
        manifest
            .segments
            .iter_mut()
            .zip(live)
            .skip(first_new)
            .for_each(|(segment, bytes)| segment.source_bytes = bytes);
        manifest.drop_unused();
        if old.as_ref() != Some(&manifest) {
            self.storage.publish(&self.location.manifest(), &manifest.encode()?)?;
        }
        self.sweep(&manifest, old.as_ref())?;
        Ok(Refreshed {
            columns: settings.key_columns.clone(),
            advice,
            warning,
            indexed: stale.iter().filter(|file| manifest.files.contains_key(&file.name)).count(),
            unchanged: files.len() - stale.len(),
            compacted: compacted.len(),
            unsettled,
            bytes: self.index_bytes(&manifest)?,
        })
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
    /// if the last manifest named it, or if its name is the hash that it holds.
    fn sweep(&self, manifest: &Manifest, old: Option<&Manifest>) -> Result<()> {
        let names = |manifest: &Manifest, id| manifest.segments.iter().any(|segment| segment.id == id);
        let is_ours = |id| {
            old.is_some_and(|old| names(old, id))
                || self.storage.open_segment(&self.location.segment(id)).is_ok_and(|segment| segment.id() == id)
        };
        let is_unwanted = |name: &&String| {
            durable::is_temporary(name) || segment_id(name).is_some_and(|id| !names(manifest, id) && is_ours(id))
        };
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

impl Builder<'_> {
    fn add_zone(&mut self, columns: Vec<ZoneColumn>) -> Result<()> {
        let (segment, zone) = (self.manifest.segments.len(), self.zones.len());
        match self.stretches.last_mut() {
            Some(stretch) if stretch.segment == segment => stretch.zones.end += 1,
            _ => self.stretches.push(Stretch { segment, zones: zone..zone + 1 }),
        }
        self.pending_bytes += columns.iter().map(ZoneColumn::memory_bytes).sum::<usize>();
        self.zones.push(columns);
        if self.pending_bytes >= PENDING_BYTES { self.publish_segment(true) } else { Ok(()) }
    }

    /// The zones of a file that is not recorded are never asked about.
    fn end_file(&mut self, file: Option<&Listed>, schema: SchemaRecord) {
        let (parts, schemas) = (std::mem::take(&mut self.stretches), &mut self.manifest.schemas);
        let Some(file) = file else { return };
        let schema = schemas.iter().rposition(|known| *known == schema).unwrap_or_else(|| {
            schemas.push(schema);
            schemas.len() - 1
        });
        self.manifest.files.insert(file.name.clone(), FileRecord { identity: file.identity, schema, parts });
    }

    fn publish_segment(&mut self, is_full: bool) -> Result<()> {
        let (zone_count, settings) = (self.zones.len(), self.manifest.settings.clone());
        if zone_count == 0 {
            return Ok(());
        }
        let mut writer = SegmentWriter::with_options(zone_count, settings.clone(), self.threads)?;
        note_settings(&mut writer, &settings)?;
        for (zone, columns) in self.zones.drain(..).enumerate() {
            columns.into_iter().try_for_each(|column| writer.add_column(zone, column))?;
        }
        let bytes = bytes::Bytes::from(writer.to_bytes()?);
        let id = Segment::from_bytes(bytes.clone())?.id();
        self.table.storage.publish(&self.table.location.segment(id), &bytes)?;
        self.manifest.segments.push(SegmentRecord { id, zone_count, source_bytes: 0, is_full, settings });
        self.pending_bytes = 0;
        Ok(())
    }
}
