//! Reading files into new segments.

use super::manifest::{FileRecord, Manifest, SchemaRecord, SegmentRecord, Stretch, note_settings};
use super::storage::Listed;
use super::summarise::Step;
use super::{Progress, Table};
use crate::Result;
use crate::segment::{Segment, SegmentWriter};
use crate::summary::{SummaryOptions, ZoneColumn};

/// A segment is written once its zones take this much memory, which is 33 million keys. Building it takes up to twice
/// as much again, and that bounds the memory of a refresh.
const PENDING_BYTES: usize = 256 << 20;

/// Turns row groups into segments, and records them in a manifest.
struct Builder<'a> {
    table: &'a Table,
    manifest: Manifest,
    threads: usize,
    zones: Vec<Vec<ZoneColumn>>,
    pending_bytes: usize,
    /// Where the row groups of the current file have gone.
    stretches: Vec<Stretch>,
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
        let mut builder =
            Builder { table: self, manifest, threads, zones: Vec::new(), pending_bytes: 0, stretches: Vec::new() };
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
        manifest.segments.iter_mut().zip(live).for_each(|(segment, bytes)| segment.source_bytes = bytes);
        Ok(manifest)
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

    fn end_file(&mut self, file: &Listed, schema: SchemaRecord) {
        let (parts, schema) = (std::mem::take(&mut self.stretches), self.manifest.add_schema(schema));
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
