//! Which files are indexed, as they were then, and in which zones of which segments.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;

use super::storage::{Identity, Listed};
use crate::advisor::AdviceOptions;
use crate::predicate::ColumnType;
use crate::summary::SummaryOptions;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct SegmentRecord {
    pub id: u64,
    pub zone_count: usize,
    /// How many bytes of Parquet it was built from.
    pub source_bytes: u64,
    /// Whether it is as large as a segment gets.
    pub is_full: bool,
    pub settings: SummaryOptions,
}

/// Lets a predicate's names be resolved without opening the files.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct SchemaRecord {
    /// Tells apart schemas that differ in more than `columns` shows.
    pub fingerprint: u64,
    pub columns: Vec<ColumnRecord>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct ColumnRecord {
    pub name: String,
    pub column_type: ColumnType,
    /// Whether the file has Bloom filters of its own for it.
    pub has_filters: bool,
    /// Whether it is a timestamp that the file marks as being in UTC.
    pub is_instant: bool,
    /// How many structs lie around it, which tells their fields from names with dots.
    pub depth: usize,
}

/// Positions are among the manifest's schemas and segments.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct FileRecord {
    pub identity: Identity,
    pub schema: usize,
    /// A zone for each row group, in order. A large file goes on from one segment to the next.
    pub parts: Vec<Stretch>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Stretch {
    pub segment: usize,
    pub zones: Range<usize>,
}

/// How the key columns were chosen, if nobody named them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Automatic {
    pub options: AdviceOptions,
    /// They are chosen again once the table has this many bytes.
    pub due_at: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Manifest {
    /// Where the table was when it was last indexed.
    pub root: PathBuf,
    /// The latest, which the next refresh uses unless it is given others.
    pub settings: SummaryOptions,
    pub automatic: Option<Automatic>,
    pub segments: Vec<SegmentRecord>,
    pub schemas: Vec<SchemaRecord>,
    /// By path within the root.
    pub files: BTreeMap<OsString, FileRecord>,
}

/// Distinct schemas, numbered as they are met.
#[derive(Default)]
pub(super) struct Schemas(foldhash::HashMap<SchemaRecord, usize>);

impl Schemas {
    pub fn position_of(&mut self, schema: SchemaRecord) -> usize {
        let next = self.0.len();
        *self.0.entry(schema).or_insert(next)
    }

    pub fn into_list(self) -> Vec<SchemaRecord> {
        let mut numbered = Vec::from_iter(self.0);
        numbered.sort_unstable_by_key(|(_, position)| *position);
        numbered.into_iter().map(|(schema, _)| schema).collect()
    }
}

impl FileRecord {
    pub fn row_group_count(&self) -> usize {
        self.parts.iter().map(|part| part.zones.len()).sum()
    }

    /// Each row group's segment and zone.
    pub fn zones(&self) -> impl Iterator<Item = (usize, usize)> {
        self.parts.iter().flat_map(|part| part.zones.clone().map(|zone| (part.segment, zone)))
    }
}

impl Manifest {
    /// The record of a file that is as it was when it was indexed.
    pub fn fresh(&self, file: &Listed) -> Option<&FileRecord> {
        self.files.get(&file.name).filter(|record| record.identity == file.identity)
    }

    /// For each segment, how many bytes of Parquet it still describes.
    pub fn live_bytes(&self) -> Vec<u64> {
        let mut live = vec![0_u64; self.segments.len()];
        for file in self.files.values() {
            let share = file.identity.size.div_ceil(file.row_group_count().max(1) as u64);
            for Stretch { segment, zones } in &file.parts {
                live[*segment] = live[*segment].saturating_add(share.saturating_mul(zones.len() as u64));
            }
        }
        live
    }

    /// Takes in the files of others, in place of any of the same name.
    pub fn absorb(&mut self, others: Vec<Self>) {
        let mut distinct = Schemas::default();
        let own: Vec<_> = self.schemas.drain(..).map(|schema| distinct.position_of(schema)).collect();
        self.files.values_mut().for_each(|file| file.schema = own[file.schema]);
        for part in others {
            let schemas: Vec<_> = part.schemas.into_iter().map(|schema| distinct.position_of(schema)).collect();
            for (name, mut file) in part.files {
                file.schema = schemas[file.schema];
                file.parts.iter_mut().for_each(|stretch| stretch.segment += self.segments.len());
                self.files.insert(name, file);
            }
            self.segments.extend(part.segments);
        }
        self.schemas = distinct.into_list();
    }

    /// Forgets the segments and schemas that no file has.
    pub fn drop_unused(&mut self) {
        fn keep_used<'a, T: Clone>(items: &mut Vec<T>, uses: impl Iterator<Item = &'a mut usize>) {
            let (mut positions, mut used) = (vec![None; items.len()], Vec::new());
            for position in uses {
                *position = *positions[*position].get_or_insert_with(|| {
                    used.push(items[*position].clone());
                    used.len() - 1
                });
            }
            *items = used;
        }
        keep_used(
            &mut self.segments,
            self.files.values_mut().flat_map(|file| &mut file.parts).map(|part| &mut part.segment),
        );
        keep_used(&mut self.schemas, self.files.values_mut().map(|file| &mut file.schema));
    }
}
