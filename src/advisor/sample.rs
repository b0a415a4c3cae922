//! The zones that a selector reads. They are few, however large the table, and the same every time.

use std::collections::BTreeSet;
use std::collections::hash_map::{Entry, HashMap};

use arrow_array::{ArrayRef, RecordBatch};

use super::draw::{Candidate, draw_zones};
use crate::error::ensure;
use crate::keys::Keys;
use crate::predicate::{ColumnType, Condition, KnownNames, Nameable, Query, nameable_columns};
use crate::{Error, Result, parallel};

/// One sampled zone, which is read a column at a time so that memory does not grow with the table's width.
pub(crate) trait Zone: Sync {
    fn rows(&self) -> u64;

    fn columns(&self) -> &[Nameable];

    /// Calls `each` with every batch's top-level array that holds the column, and the way to the column in it.
    fn read(&self, column: &Nameable, each: &mut dyn FnMut(&Nameable, &ArrayRef) -> Result<()>) -> Result<()>;

    /// Whether the zone's place, such as a partition's folder, lets it satisfy a condition, if that tells anything.
    fn place_admits(&self, _: &Condition) -> Result<Option<bool>> {
        Ok(None)
    }
}

/// Some zones of a table, chosen at random from a fixed seed.
pub struct Sample<'a> {
    pub(super) zones: Vec<Box<dyn Zone + 'a>>,
    weights: Vec<f64>,
    /// Those that hold values, and no other columns, in the order in which they were met.
    pub(super) columns: Vec<Column>,
    zone_count: usize,
    threads: usize,
    names: BTreeSet<String>,
    names_elsewhere: Names<'a>,
}

type Names<'a> = Box<dyn Fn() -> Result<BTreeSet<String>> + Sync + 'a>;

pub(super) struct Column {
    pub name: String,
    pub column_type: ColumnType,
    /// Whether it is the items of a list, or the keys or values of a map.
    pub is_part: bool,
    /// For each zone that has it, its position among that zone's columns.
    positions: Vec<Option<usize>>,
}

impl<'a> Sample<'a> {
    /// Each batch is a zone. They may be all of a table's `zone_count` zones, or some that were chosen at random. Below
    /// two `threads`, a selector starts none.
    pub fn of_batches(batches: &'a [RecordBatch], zone_count: usize, threads: usize) -> Result<Self> {
        let given = batches.len();
        ensure!(zone_count >= given, Invalid, "a table of {zone_count} zones cannot have {given} batches");
        let filled: Vec<_> = batches.iter().filter(|batch| batch.num_rows() > 0).collect();
        let weight = zone_count as f64 / given as f64;
        let candidates: Vec<_> =
            filled.iter().map(|batch| Candidate { size: batch.num_rows() as u64, weight }).collect();
        let columns_of = |batch: &RecordBatch| nameable_columns(batch.schema_ref().fields());
        let schema = batches.first().map(columns_of).unwrap_or_default();
        let drawn = draw_zones(&candidates, schema.len()).into_iter();
        let zones =
            drawn.map(|(zone, weight)| (Box::new(BatchZone(filled[zone], columns_of(filled[zone]))) as _, weight));
        let all_names = move || Ok(batches.iter().flat_map(columns_of).map(|column| column.name).collect());
        Ok(Self::new(zones.collect(), &candidates, &schema, threads).with_names([], Box::new(all_names)))
    }

    /// The zones were `drawn`, with these weights, from the `candidates`. `schema` names columns even if there are none.
    pub(crate) fn new(
        drawn: Vec<(Box<dyn Zone + 'a>, f64)>,
        candidates: &[Candidate],
        schema: &[Nameable],
        threads: usize,
    ) -> Self {
        let (zones, weights): (Vec<_>, _) = drawn.into_iter().unzip();
        let zone_count = candidates.iter().map(|zone| zone.weight).sum::<f64>().round() as usize;
        let (mut columns, mut numbers, mut names) = (Vec::new(), HashMap::new(), BTreeSet::new());
        let of_zones = zones.iter().enumerate().map(|(number, zone)| (Some(number), zone.columns()));
        for (zone, nameable) in of_zones.chain([(None, schema)]) {
            names.extend(nameable.iter().map(|column| column.name.clone()));
            for (position, column) in
                Nameable::summarised(nameable).filter(|(_, column)| !column.column_type.is_nested())
            {
                if let Entry::Vacant(unmet) = numbers.entry(&column.name) {
                    unmet.insert(columns.len());
                    let (name, column_type, is_part) = (column.name.clone(), column.column_type, column.part.is_some());
                    columns.push(Column { name, column_type, is_part, positions: vec![None; zones.len()] });
                }
                zone.into_iter().for_each(|zone| columns[numbers[&column.name]].positions[zone] = Some(position));
            }
        }
        drop(numbers);
        Self { zones, weights, columns, zone_count, threads, names, names_elsewhere: Box::new(|| Ok(BTreeSet::new())) }
    }

    /// A predicate may also name these `others`, and columns of zones that were not sampled, which cost time to list.
    pub(crate) fn with_names(mut self, others: impl IntoIterator<Item = String>, elsewhere: Names<'a>) -> Self {
        self.names.extend(others);
        Self { names_elsewhere: elsewhere, ..self }
    }

    /// How many zones with rows the table has.
    pub fn zones(&self) -> usize {
        self.zone_count
    }

    /// How many are in the sample. They are numbered from zero.
    pub fn sampled_zones(&self) -> usize {
        self.zones.len()
    }

    /// How many of the table's zones each stands for. Large zones are likelier to be drawn, and so stand for fewer.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The name and type of each column that holds values. They are numbered in this order.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = (&str, ColumnType)> {
        self.columns.iter().map(|column| (column.name.as_str(), column.column_type))
    }

    /// Calls `each` with a sampled zone's values of a column, a batch at a time. There are none if the zone lacks the
    /// column, or if its values cannot be keys.
    pub fn read(&self, zone: usize, column: usize, mut each: impl FnMut(&Keys) -> Result<()>) -> Result<()> {
        let column = self.in_zone(zone, column).filter(|column| column.column_type.class().is_some());
        column.map_or(Ok(()), |column| {
            self.zones[zone].read(column, &mut |as_read, top| as_read.with_keys(top, &mut each))
        })
    }

    pub(super) fn in_zone(&self, zone: usize, column: usize) -> Option<&Nameable> {
        Some(&self.zones[zone].columns()[self.columns[column].positions[zone]?])
    }

    /// About how many the table has.
    pub(super) fn table_rows(&self) -> f64 {
        self.zones.iter().zip(&self.weights).map(|(zone, weight)| zone.rows() as f64 * weight).sum()
    }

    /// Passes the result of `work` for each column's number to `each`, in order. The work is on the sample's threads.
    pub(super) fn for_each_column<R: Send>(
        &self,
        work: impl Fn(usize) -> Result<R> + Sync,
        mut each: impl FnMut(R),
    ) -> Result<()> {
        parallel::map_in_order(self.threads, 0..self.columns.len(), work, |result| {
            each(result);
            Ok(())
        })
    }

    pub(super) fn map_columns<R: Send>(&self, work: impl Fn(usize) -> Result<R> + Sync) -> Result<Vec<R>> {
        let mut results = Vec::new();
        self.for_each_column(work, |result| results.push(result)).map(|()| results)
    }

    /// The position of the first query that names a column which the table lacks, and the error for it.
    pub(super) fn first_unknown_name<'q>(
        &self,
        queries: impl Iterator<Item = &'q Query> + Clone,
    ) -> Result<Option<(usize, Error)>> {
        let first_among = |names: &BTreeSet<String>| {
            let known = KnownNames::new(names);
            queries.clone().enumerate().find_map(|(position, query)| Some((position, known.check(query).err()?)))
        };
        match first_among(&self.names) {
            None => Ok(None),
            Some(_) => Ok(first_among(&(&self.names | &(self.names_elsewhere)()?))),
        }
    }
}

struct BatchZone<'a>(&'a RecordBatch, Vec<Nameable>);

impl Zone for BatchZone<'_> {
    fn rows(&self) -> u64 {
        self.0.num_rows() as u64
    }

    fn columns(&self) -> &[Nameable] {
        &self.1
    }

    fn read(&self, column: &Nameable, each: &mut dyn FnMut(&Nameable, &ArrayRef) -> Result<()>) -> Result<()> {
        each(column, self.0.column(column.route[0]))
    }
}
