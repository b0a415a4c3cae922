//! Asking a manifest's segments about its files. Each segment is opened once, and asked each question once.

use std::collections::hash_map::{Entry, HashMap};

use super::Table;
use super::manifest::{FileRecord, Manifest};
use crate::Error;
use crate::predicate::{Condition, ZoneSet};
use crate::segment::Segment;

pub(super) struct StoredZones<'a> {
    table: &'a Table,
    manifest: &'a Manifest,
    /// By position in the manifest. `None` once it has failed.
    segments: HashMap<usize, Option<Segment>>,
    /// By segment, condition, and the column's exact name.
    kept: foldhash::HashMap<(usize, usize, &'a str), ZoneSet>,
    pub failures: Vec<Error>,
}

impl<'a> StoredZones<'a> {
    pub fn new(table: &'a Table, manifest: &'a Manifest) -> Self {
        Self { table, manifest, segments: HashMap::new(), kept: Default::default(), failures: Vec::new() }
    }

    /// The file's row groups in which a column may satisfy a condition, unless a segment is damaged.
    pub fn keep(&mut self, record: &FileRecord, condition: &Condition, column: &'a str) -> Option<ZoneSet> {
        let (mut kept, mut row_group) = (ZoneSet::all(record.row_group_count()), 0);
        for part in &record.parts {
            let of_segment = self.ask_segment(part.segment, condition, column)?;
            for zone in part.zones.clone() {
                if !of_segment.contains(zone) {
                    kept.remove(row_group);
                }
                row_group += 1;
            }
        }
        Some(kept)
    }

    fn ask_segment(&mut self, position: usize, condition: &Condition, column: &'a str) -> Option<&ZoneSet> {
        let unasked = match self.kept.entry((position, condition.number, column)) {
            Entry::Occupied(asked) => return Some(asked.into_mut()),
            Entry::Vacant(unasked) => unasked,
        };
        let record = &self.manifest.segments[position];
        let mut fail = |error: Error| self.failures.push(error.in_file(&self.table.location.segment(record.id)));
        let segment =
            self.segments.entry(position).or_insert_with(|| self.table.open_segment(record).map_err(&mut fail).ok());
        let kept = segment.as_ref()?.keep(column, condition).map_err(fail).inspect_err(|()| *segment = None).ok()?;
        Some(unasked.insert(kept))
    }
}
