//! Bringing an index up to date.
//!
//! New segments are published first and the manifest last, so a reader, or a crash, meets the old index or the new.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Table;
use super::location::segment_id;
use super::manifest::{FileRecord, Manifest, SegmentRecord, Settings};
use super::storage::Listed;
use super::summarise::Summarised;
use crate::bloom::check_false_rate;
use crate::error::{InFile, ensure, fail};
use crate::predicate::{is_within, unknown_column};
use crate::segment::{DEFAULT_FALSE_RATE, Segment, SegmentWriter};
use crate::{Error, Result, durable};

/// A segment is written once its filters reach this size, which bounds the memory of a build.
const SEGMENT_BYTES: usize = 64 << 20;

/// What [`Table::index`] builds. What is left out is as it was the last time.
#[derive(Clone, Debug, Default)]
pub struct IndexOptions {
    /// The columns that get a key index. A new index needs them.
    pub columns: Option<Vec<String>>,
    /// The chance that a row group without the key is kept. For a new index it is 0.0001.
    pub false_rate: Option<f64>,
    /// Below two, no thread is started.
    pub threads: usize,
}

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
    /// The columns that are indexed.
    pub columns: Vec<String>,
    /// How many files were read.
    pub indexed: usize,
    /// How many were indexed already.
    pub unchanged: usize,
    /// Files that changed while they were being read, and so stay unindexed.
    pub unsettled: Vec<PathBuf>,
    /// The size of the whole index.
    pub bytes: u64,
}

impl Table {
    /// Indexes the files that are new, changed, damaged in the index or indexed with other options, and forgets the
    /// deleted ones. The rest of a larger table stays as it is. A second writer waits for the first.
    pub fn index(&self, options: &IndexOptions, mut progress: impl FnMut(Progress)) -> Result<Refreshed> {
        // Before the lock too, so that a wrong call leaves no folder behind.
        let first_look = self.settings(options, self.manifest_to_refresh()?.as_ref())?;
        if options.columns.is_some() {
            self.check_columns(&self.storage.list(&self.location)?, &first_look.columns)?;
        }

        let _lock = self.storage.lock(&self.location.index)?;
        let (old, files) = (self.manifest_to_refresh()?, self.storage.list(&self.location)?);
        let settings = self.settings(options, old.as_ref())?;
        let mut manifest = Manifest { root: self.location.root.clone(), settings, ..old.clone().unwrap_or_default() };
        let stale = self.forget_stale(&mut manifest, &files)?;
        let mut report = Refreshed {
            columns: manifest.settings.columns.clone(),
            unchanged: files.len() - stale.len(),
            ..Default::default()
        };

        std::thread::sleep(stale.iter().map(|file| file.identity.time_to_settle()).max().unwrap_or_default());
        let mut so_far = Progress { done: 0, total: stale.iter().map(|file| file.identity.size).sum() };
        progress(so_far);
        let (mut pending, mut pending_bytes) = (Vec::new(), 0);
        self.summarise(&stale, &manifest.settings.clone(), options.threads, |file| {
            let Listed { path, identity, .. } = file.listed;
            so_far.done += identity.size;
            progress(so_far);
            if self.storage.identify(path)? != Some(*identity) {
                report.unsettled.push(path.clone());
                return Ok(());
            }
            report.indexed += 1;
            pending_bytes += file.row_groups.iter().flatten().map(|filter| filter.bitset().len()).sum::<usize>();
            pending.push(file);
            if pending_bytes >= SEGMENT_BYTES {
                pending_bytes = 0;
                self.publish_segment(std::mem::take(&mut pending), &mut manifest)?;
            }
            Ok(())
        })?;
        if !pending.is_empty() {
            self.publish_segment(pending, &mut manifest)?;
        }

        manifest.drop_unused_segments();
        if old.as_ref() != Some(&manifest) {
            self.storage.publish(&self.location.manifest(), &manifest.encode()?)?;
        }
        self.sweep(&manifest)?;
        report.bytes = self.index_bytes(&manifest)?;
        Ok(report)
    }

    /// A damaged manifest is replaced. One from a newer release, or of another table, is not.
    fn manifest_to_refresh(&self) -> Result<Option<Manifest>> {
        let manifest = match self.read_manifest() {
            Err(error) if matches!(error.cause(), Error::Damaged(_) | Error::NotFound(_)) => None,
            other => other?,
        };
        if let Some(Manifest { root, .. }) = manifest.as_ref().filter(|_| self.location.is_index_chosen)
            && !root.starts_with(&self.location.root)
            && self.storage.identify(root)?.is_some()
        {
            let refusal = format!("this is the index of {}: choose another place with --index", root.display());
            return Err(Error::Invalid(refusal)).in_file(&self.location.index);
        }
        Ok(manifest)
    }

    fn settings(&self, options: &IndexOptions, old: Option<&Manifest>) -> Result<Settings> {
        let old = old.map(|manifest| &manifest.settings);
        let false_rate = options.false_rate.or(old.map(|old| old.false_rate)).unwrap_or(DEFAULT_FALSE_RATE);
        check_false_rate(false_rate)?;
        let mut columns = options.columns.clone().or(old.map(|old| old.columns.clone())).unwrap_or_default();
        let is_lost = || self.storage.identify(&self.location.manifest()).is_ok_and(|manifest| manifest.is_some());
        let cause =
            if columns.is_empty() && old.is_none() && is_lost() { "the index's manifest is damaged, so " } else { "" };
        ensure!(!columns.is_empty(), Invalid, "{cause}name the columns to index with --columns");
        columns.sort();
        columns.dedup();
        Ok(Settings { columns, false_rate })
    }

    /// Fails unless each column can be indexed in some file. The first file usually settles it.
    fn check_columns(&self, files: &[Listed], columns: &[String]) -> Result<()> {
        let (mut missing, mut leaves) = (columns.to_vec(), std::collections::BTreeMap::new());
        for listed in files {
            if missing.is_empty() {
                break;
            }
            let file = self.open_parquet(&listed.path)?;
            leaves.extend(file.leaves().iter().map(|leaf| (leaf.path().to_owned(), leaf.clone())));
            // An ambiguous name is reported when the file is indexed.
            missing.retain(|column| {
                file.find_leaf(column).is_ok_and(|leaf| leaf.is_none_or(|leaf| !listed.can_skip_on(leaf)))
            });
        }
        let Some(column) = missing.first().filter(|_| !files.is_empty()) else { return Ok(()) };
        if files.iter().any(|file| file.is_partitioned_by(column)) {
            fail!(Unsupported, "{column:?} is a partition key, which the folder names already tell: leave it out");
        }
        match leaves.values().find(|leaf| is_within(leaf.path(), column)) {
            Some(leaf) if leaf.is_repeated() => {
                fail!(Unsupported, "column {column:?} is a list or map, which cannot be indexed")
            }
            Some(leaf) => fail!(Invalid, "column {column:?} is a struct: name a field, such as {:?}", leaf.path()),
            None => Err(unknown_column(column, leaves.keys().map(String::as_str))),
        }
    }

    /// Takes out of the manifest what no longer holds, and returns the files that need reading.
    fn forget_stale<'a>(&self, manifest: &mut Manifest, files: &'a [Listed]) -> Result<Vec<&'a Listed>> {
        let intact: Vec<bool> = manifest.segments.iter().map(|record| self.open_verified(record).is_ok()).collect();
        manifest.files.retain(|_, record| intact[record.segment]);

        let is_current = |file: &Listed| {
            manifest.fresh(file).is_some_and(|record| manifest.segments[record.segment].settings == manifest.settings)
        };
        let stale: Vec<&Listed> = files.iter().filter(|file| !is_current(file)).collect();
        let mut forgotten: Vec<PathBuf> = stale.iter().map(|file| file.name.clone()).collect();
        // A file that is not listed may only be in another part of the table.
        for name in manifest.files.keys().filter(|name| files.binary_search_by(|file| file.name.cmp(name)).is_err()) {
            if self.storage.identify(&self.location.path_of(name))?.is_none() {
                forgotten.push(name.clone());
            }
        }
        for name in forgotten {
            manifest.files.remove(&name);
        }
        Ok(stale)
    }

    fn publish_segment(&self, files: Vec<Summarised>, manifest: &mut Manifest) -> Result<()> {
        let zone_count = files.iter().map(|file| file.row_groups.len()).sum();
        let (mut writer, mut all_leaves, mut zone) = (SegmentWriter::new(zone_count)?, BTreeSet::new(), 0);
        for file in files {
            let zones = zone..zone + file.row_groups.len();
            for (zone, filters) in zones.clone().zip(file.row_groups) {
                for (leaf, filter) in file.leaves.iter().zip(filters) {
                    writer.add_typed_filter(leaf.path(), leaf.column_type(), zone, filter.view())?;
                }
            }
            zone = zones.end;
            all_leaves.extend(file.all_leaves);
            let record = FileRecord { identity: file.listed.identity, segment: manifest.segments.len(), zones };
            manifest.files.insert(file.listed.name.clone(), record);
        }
        let bytes = bytes::Bytes::from(writer.to_bytes()?);
        let id = Segment::from_bytes(bytes.clone())?.id();
        self.storage.publish(&self.location.segment(id), &bytes)?;
        let (settings, leaves) = (manifest.settings.clone(), all_leaves.into_iter().collect());
        manifest.segments.push(SegmentRecord { id, zone_count, settings, leaves });
        Ok(())
    }

    /// Deletes our own segments that the manifest does not name, and what a killed writer left.
    fn sweep(&self, manifest: &Manifest) -> Result<()> {
        let named: BTreeSet<u64> = manifest.segments.iter().map(|segment| segment.id).collect();
        self.storage.sweep(&self.location.index, &|name| {
            name.starts_with(durable::TEMPORARY_PREFIX) || segment_id(name).is_some_and(|id| !named.contains(&id))
        })
    }

    pub(super) fn index_bytes(&self, manifest: &Manifest) -> Result<u64> {
        let paths =
            manifest.segments.iter().map(|segment| self.location.segment(segment.id)).chain([self.location.manifest()]);
        paths.map(|path| Ok(self.storage.identify(&path)?.map_or(0, |identity| identity.size))).sum()
    }
}
