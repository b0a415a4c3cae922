//! Reading files into new segments.

use super::manifest::{FileRecord, Manifest, SchemaRecord, Schemas, SegmentRecord, Stretch};
use super::manifest_format::note_settings;
use super::storage::Listed;
use super::summarise::Step;
use super::{Progress, Table};
use crate::Result;
use crate::segment::{Segment, SegmentWriter};
use crate::summary::{SummaryOptions, ZoneColumn};

/// A segment is written once its zones take this much memory, which is 33 million keys. Building it takes up to twice
/// as much again, and that bounds the memory of a refresh.
const PENDING_BYTES: usize = 256 << 20;
/// Each column takes four bytes in every zone of its segment, also in those that lack it. Where files keep bringing new
/// columns that would grow with their square, so a segment also ends when there are this many gaps, and they outweigh the rest.
const TOLERATED_GAPS: usize = 4 << 20;

/// Turns row groups into segments, and records them in a manifest.
struct Builder<'a> {
    table: &'a Table,
    manifest: Manifest,
    threads: usize,
    schemas: Schemas,
    pending: Pending,
    /// Where the row groups of the current file have gone.
    stretches: Vec<Stretch>,
}

/// The zones of the next segment.
#[derive(Default)]
struct Pending {
    zones: Vec<Vec<ZoneColumn>>,
    bytes: usize,
    names: foldhash::HashSet<String>,
    summaries: usize,
}

impl Pending {
    fn add(&mut self, columns: Vec<ZoneColumn>) {
        for column in &columns {
            self.bytes += column.memory_bytes();
            if !self.names.contains(&column.name) {
                self.names.insert(column.name.clone());
            }
        }
        self.summaries += columns.len();
        self.zones.push(columns);
    }

    fn is_full(&self) -> bool {
        let gaps = self.names.len() * self.zones.len() - self.summaries;
        self.bytes >= PENDING_BYTES || gaps > TOLERATED_GAPS.max(self.bytes / 4)
    }
}

impl Table {
    /// Publishes segments for the files, and returns a manifest of just those. No reader knows of them yet.
    pub(super) fn build(
        &self,
        files: &[Listed],
        settings: &SummaryOptions,
        threads: usize,
        mut progress: impl FnMut(Progress),
    ) -> Result<Manifest> {
        let mut so_far = Progress { done: 0, total: files.iter().map(|file| file.identity.size).sum() };
        progress(so_far);
        let manifest = Manifest { settings: settings.clone(), ..Manifest::default() };
        let mut builder = Builder {
            table: self,
            manifest,
            threads,
            schemas: Schemas::default(),
            pending: Pending::default(),
            stretches: Vec::new(),
        };
        let each = |step| match step {
            Step::RowGroup(columns) => builder.add_zone(columns),
            Step::End(file, schema) => {
                builder.end_file(file, schema);
                so_far.done += file.identity.size;
                progress(so_far);
                Ok(())
            }
        };
        self.summarise(
            &Vec::from_iter(files.iter().map(|file| (file, settings))),
            threads,
            |_, _, columns| columns,
            each,
        )?;
        builder.publish_segment(false)?;

        let (live, mut manifest) = (builder.manifest.live_bytes(), builder.manifest);
        manifest.schemas = builder.schemas.into_list();
        manifest.segments.iter_mut().zip(live).for_each(|(segment, bytes)| segment.source_bytes = bytes);
        Ok(manifest)
    }
}

impl Builder<'_> {
    fn add_zone(&mut self, columns: Vec<ZoneColumn>) -> Result<()> {
        let (segment, zone) = (self.manifest.segments.len(), self.pending.zones.len());
        match self.stretches.last_mut() {
            Some(stretch) if stretch.segment == segment => stretch.zones.end += 1,
            _ => self.stretches.push(Stretch { segment, zones: zone..zone + 1 }),
        }
        self.pending.add(columns);
        if self.pending.is_full() { self.publish_segment(true) } else { Ok(()) }
    }

    fn end_file(&mut self, file: &Listed, schema: SchemaRecord) {
        let (parts, schema) = (std::mem::take(&mut self.stretches), self.schemas.position_of(schema));
        self.manifest.files.insert(file.name.clone(), FileRecord { identity: file.identity, schema, parts });
    }

    fn publish_segment(&mut self, is_full: bool) -> Result<()> {
        let Pending { zones, .. } = std::mem::take(&mut self.pending);
        let (zone_count, settings) = (zones.len(), self.manifest.settings.clone());
        if zone_count == 0 {
            return Ok(());
        }
        let mut writer = SegmentWriter::with_options(zone_count, settings.clone(), self.threads)?;
        note_settings(&mut writer, &settings)?;
        for (zone, columns) in zones.into_iter().enumerate() {
            columns.into_iter().try_for_each(|column| writer.add_column(zone, column))?;
        }
        let bytes = bytes::Bytes::from(writer.to_bytes()?);
        let id = Segment::from_bytes(bytes.clone())?.id();
        self.table.storage.publish(&self.table.location.segment(id), &bytes)?;
        self.manifest.segments.push(SegmentRecord { id, zone_count, source_bytes: 0, is_full, settings });
        Ok(())
    }
}
