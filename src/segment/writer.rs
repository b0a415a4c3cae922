//! Building a segment.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::Path;

use arrow_array::RecordBatch;

use super::assemble::{Sections, assemble};
use super::format::{Kind, MAX_NAME_BYTES, MAX_ZONES};
use crate::bloom::{BloomView, Layout};
use crate::cuckoo::Cuckoo;
use crate::error::{InFile, ensure};
use crate::keys::{Hashing, Keys};
use crate::predicate::{ColumnType, Nameable, check_fields, nameable_columns};
use crate::summary::*;
use crate::{Error, Result, durable, memory};

/// Collects a segment's contents in memory. A zone that is given no summary for a column is always kept.
///
/// A failed call poisons the writer, which can then write nothing: a summary may be missing keys.
pub struct SegmentWriter {
    zone_count: usize,
    options: SummaryOptions,
    threads: usize,
    columns: BTreeMap<String, ColumnBuilder>,
    /// Stand-alone filters and notes.
    named: BTreeMap<(Kind, String), Vec<u8>>,
    /// The zone whose batches are arriving, with their columns.
    open: Option<(usize, Vec<Nameable>, Summariser)>,
    poisoned: bool,
}

#[derive(Default)]
struct ColumnBuilder {
    /// A bit for each zone that has its summary.
    taken: Vec<u8>,
    by_type: BTreeMap<[u8; 4], TypedZones>,
}

/// The zones in which a column has one type.
#[derive(Default)]
struct TypedZones {
    bounds: ZoneBoundsBuilder,
    keys: Vec<(usize, ZoneKeys)>,
}

impl SegmentWriter {
    /// A writer for the zones numbered below `zone_count`, with the default options.
    pub fn new(zone_count: usize) -> Result<Self> {
        Self::with_options(zone_count, SummaryOptions::default(), 1)
    }

    /// `threads` build a Cuckoo Index. Below two, none is started.
    pub fn with_options(zone_count: usize, options: SummaryOptions, threads: usize) -> Result<Self> {
        ensure!(zone_count <= MAX_ZONES, Invalid, "a segment holds at most {MAX_ZONES} zones, not {zone_count}");
        options.check()?;
        Ok(Self {
            zone_count,
            options,
            threads,
            columns: BTreeMap::new(),
            named: BTreeMap::new(),
            open: None,
            poisoned: false,
        })
    }

    /// Summarises every column of some of a zone's rows. A zone's batches come one after another, with the same columns.
    pub fn add_batch(&mut self, zone: usize, batch: &RecordBatch) -> Result<()> {
        self.change(|writer| {
            check_fields(batch.schema_ref().fields())?;
            let columns = nameable_columns(batch.schema_ref().fields());
            if writer.open.as_ref().is_none_or(|(open, ..)| *open != zone) {
                writer.close_zone()?;
                columns.iter().try_for_each(|column| writer.check_place(&column.name, zone))?;
                writer.open =
                    Some((zone, columns.clone(), Summariser::new(&columns, 0..batch.num_columns(), &writer.options)?));
            }
            let (_, first_columns, summariser) = writer.open.as_mut().expect("the zone was just opened");
            ensure!(columns == *first_columns, Mismatch, "the batches of zone {zone} have different columns");
            summariser.add(batch.columns(), 0)
        })
    }

    fn close_zone(&mut self) -> Result<()> {
        let Some((zone, _, summariser)) = self.open.take() else { return Ok(()) };
        summariser.finish()?.into_iter().try_for_each(|column| self.add_column(zone, column))
    }

    /// Summarises one column of a zone from all of its keys, and gives it a key index.
    pub fn add_keys(&mut self, column: &str, zone: usize, keys: &Keys) -> Result<()> {
        self.change(|writer| {
            let mut collector =
                Collector::new(ColumnType::of_class(keys.class(Hashing::Native)?)?, true, &writer.options)?;
            collector.add_keys(keys)?;
            writer.add_column(zone, collector.finish(column.to_owned())?)
        })
    }

    /// Summarises one column of a zone with nothing but a cache-line filter of all of its keys.
    pub fn add_filter(&mut self, column: &str, zone: usize, filter: BloomView) -> Result<()> {
        self.change(|writer| {
            ensure!(filter.layout() == Layout::CacheLine, Invalid, "a zone's filter must have the cache-line layout");
            if filter.is_poisoned() {
                return Err(Error::Poisoned);
            }
            let (column_type, keys) =
                (ColumnType::of_class(filter.key_class())?, Some(ZoneKeys::Filter(filter.to_filter()?)));
            writer.add_column(zone, ZoneColumn { name: column.to_owned(), column_type, bounds: Vec::new(), keys })
        })
    }

    fn check_place(&self, column: &str, zone: usize) -> Result<()> {
        ensure!(zone < self.zone_count, Invalid, "there is no zone {zone} among {}", self.zone_count);
        let is_free = self.columns.get(column).is_none_or(|column| column.taken[zone / 8] >> (zone % 8) & 1 == 0);
        ensure!(is_free, Invalid, "zone {zone} has a summary of {column:?} already: pass all of its rows together");
        check_name(column)
    }

    pub(crate) fn add_column(
        &mut self,
        zone: usize,
        ZoneColumn { name, column_type, bounds, keys }: ZoneColumn,
    ) -> Result<()> {
        self.check_place(&name, zone)?;
        let column = self.columns.entry(name).or_default();
        if column.taken.is_empty() {
            column.taken = memory::zeroed_vec(self.zone_count.div_ceil(8))?;
        }
        column.taken[zone / 8] |= 1 << (zone % 8);
        let typed = column.by_type.entry(column_type.code()).or_default();
        if !bounds.is_empty() {
            typed.bounds.add(zone, bounds);
        }
        typed.keys.extend(keys.map(|keys| (zone, keys)));
        Ok(())
    }

    /// Stores a stand-alone filter of either layout under a name.
    pub fn add_bloom(&mut self, name: &str, filter: BloomView) -> Result<()> {
        self.change(|writer| writer.add_named(Kind::Bloom, name, filter.serialize()?))
    }

    /// Stores a cuckoo filter under a name.
    pub fn add_cuckoo(&mut self, name: &str, filter: &Cuckoo<impl Deref<Target = [u8]>>) -> Result<()> {
        self.change(|writer| writer.add_named(Kind::Cuckoo, name, filter.serialize()?))
    }

    /// Stores the host's own bytes under a name, such as which storage each zone stands for.
    pub fn add_note(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        self.change(|writer| {
            let mut copy = memory::zeroed_vec(bytes.len())?;
            copy.copy_from_slice(bytes);
            writer.add_named(Kind::Note, name, copy)
        })
    }

    fn add_named(&mut self, kind: Kind, name: &str, bytes: Vec<u8>) -> Result<()> {
        check_name(name)?;
        ensure!(self.named.insert((kind, name.to_owned()), bytes).is_none(), Invalid, "the name {name:?} is taken");
        Ok(())
    }

    /// Makes writing fail, for a caller that could not pass all of its keys.
    pub fn poison(&mut self) {
        self.poisoned = true;
    }

    /// Stays poisoned unless `change` returns and succeeds.
    fn change(&mut self, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if std::mem::replace(&mut self.poisoned, true) {
            return Err(Error::Poisoned);
        }
        change(self).map(|()| self.poisoned = false)
    }

    /// Writes the segment under a temporary name, syncs it, renames it to `path` and syncs the folder. A crash leaves
    /// what was there before, or the whole segment.
    pub fn write(&mut self, path: impl AsRef<Path>) -> Result<()> {
        durable::write(path.as_ref(), &self.to_bytes()?).in_file(path.as_ref())
    }

    /// Builds the segment. The zone whose batches came last can then take no more.
    pub fn to_bytes(&mut self) -> Result<Vec<u8>> {
        self.change(Self::close_zone)?;
        let Self { zone_count, options, threads, .. } = self;
        let mut sections: Sections =
            self.named.iter().map(|((kind, name), bytes)| ((*kind, &**name, [0; 4]), bytes.into())).collect();
        for (name, column) in &mut self.columns {
            for (&tag, TypedZones { bounds, keys }) in &mut column.by_type {
                let [cuckoo_index, blooms] = key_index(keys, *zone_count, options, *threads)?;
                let kinds = [
                    (Kind::Bounds, bounds.finish(*zone_count)?),
                    (Kind::CuckooIndex, cuckoo_index),
                    (Kind::ZoneBlooms, blooms),
                ];
                sections.extend(
                    kinds.into_iter().filter_map(|(kind, bytes)| Some(((kind, &**name, tag), Cow::Owned(bytes?)))),
                );
            }
        }
        assemble(*zone_count, sections)
    }
}

fn check_name(name: &str) -> Result<()> {
    ensure!(name.len() <= MAX_NAME_BYTES, Invalid, "a name is longer than {MAX_NAME_BYTES} bytes");
    Ok(())
}

/// A column's Cuckoo Index, and the Bloom filters of the zones that are not in it.
fn key_index(
    zones: &[(usize, ZoneKeys)],
    zone_count: usize,
    options: &SummaryOptions,
    threads: usize,
) -> Result<[Option<Vec<u8>>; 2]> {
    let (mut hashed, mut blocks) = (Vec::new(), 0);
    for (zone, keys) in zones {
        if let ZoneKeys::Hashes { hashes, bloom_blocks } = keys {
            hashed.push((*zone, &hashes[..]));
            blocks += bloom_blocks;
        }
    }
    let is_tried = options.kind != IndexKind::Bloom && !hashed.is_empty();
    let cuckoo_index =
        is_tried.then(|| build_cuckoo_index(&hashed, zone_count, options.false_rate, threads)).transpose()?;
    let is_chosen = |index: &Vec<u8>| {
        options.kind == IndexKind::Cuckoo || index.len() <= ZoneBloomsBuilder::len_with(zone_count, blocks)
    };
    let cuckoo_index = cuckoo_index.filter(is_chosen);

    let mut blooms = None;
    for (zone, keys) in zones.iter().filter(|(_, keys)| cuckoo_index.is_none() || matches!(keys, ZoneKeys::Filter(_))) {
        let blooms = match &mut blooms {
            Some(blooms) => blooms,
            none => none.insert(ZoneBloomsBuilder::new(zone_count)?),
        };
        blooms.add(*zone, keys.to_filter()?.view())?;
    }
    Ok([cuckoo_index, blooms.map(ZoneBloomsBuilder::finish)])
}
