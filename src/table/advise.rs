//! A table's row groups as the advisor's sample.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow_array::ArrayRef;

use super::Table;
use super::partitions::Partition;
use super::storage::Listed;
use crate::advisor::{Advice, AdviceOptions, Candidate, MAX_ZONES, Sample, Zone, draw, draw_zones};
use crate::parquet::{Decoder, decoding};
use crate::predicate::{Condition, Nameable, nameable_columns};
use crate::summary::SummaryOptions;
use crate::{Result, parallel};

struct RowGroup {
    file: Listed,
    /// Its file's footer, cut down to this row group.
    decoder: Decoder,
    rows: u64,
    partitions: Arc<[Partition]>,
}

impl Table {
    /// Ranks the columns for an index with these `summaries`. It reads a sample of the row groups, and not the index.
    /// Below two `threads`, none is started.
    pub fn advise(&self, options: &AdviceOptions, summaries: &SummaryOptions, threads: usize) -> Result<Advice> {
        options.advise(&self.sample(threads)?, summaries)
    }

    /// Some row groups, for any [`Selector`](crate::advisor::Selector).
    pub fn sample(&self, threads: usize) -> Result<Sample<'_>> {
        self.sample_of(self.storage.list(&self.location)?.into(), threads)
    }

    /// It reads the footers of some files, and chooses among their row groups.
    pub(super) fn sample_of(&self, files: Arc<[Listed]>, threads: usize) -> Result<Sample<'_>> {
        let sizes: Vec<_> = files.iter().map(|file| Candidate { size: file.identity.size, weight: 1.0 }).collect();
        let (mut places, mut candidates, mut widest) = (Vec::new(), Vec::new(), Vec::new());
        let read_footer =
            |(file, weight): (usize, f64)| Ok((file, weight, self.open_decoder(&files[file].path, false)?));
        parallel::map_in_order(
            threads,
            draw(&sizes, MAX_ZONES).into_iter(),
            read_footer,
            |(file, weight, decoder)| {
                for row_group in 0..decoder.file.row_group_count() {
                    if let count @ 1.. = decoder.row_count(row_group) {
                        places.push((file, row_group));
                        candidates.push(Candidate { size: count as u64, weight });
                    }
                }
                if decoder.columns.len() > widest.len() {
                    widest = decoder.columns;
                }
                Ok(())
            },
        )?;

        let (partitions, mut zones): (Arc<[_]>, _) = (Partition::all(&files).into(), Vec::new());
        for drawn in draw_zones(&candidates, widest.len()).chunk_by(|a, b| places[a.0].0 == places[b.0].0) {
            let file = &files[places[drawn[0].0].0];
            let Some(whole) = self.open_unchanged(file)? else { continue };
            for &(zone, weight) in drawn {
                let (decoder, rows) = (Decoder::new(whole.file.with_only(places[zone].1))?, candidates[zone].size);
                let row_group = RowGroup { file: file.clone(), decoder, rows, partitions: partitions.clone() };
                zones.push((Box::new(row_group) as Box<dyn Zone>, weight));
            }
        }
        let sample = Sample::new(zones, &candidates, &widest, threads);
        let all_names = move || {
            files.iter().try_fold(BTreeSet::new(), |mut names, file| {
                names.extend(self.open_decoder(&file.path, false)?.columns.into_iter().map(|column| column.name));
                Ok(names)
            })
        };
        Ok(sample.with_names(partitions.iter().map(|partition| partition.0.name().clone()), Box::new(all_names)))
    }
}

impl Zone for RowGroup {
    fn rows(&self) -> u64 {
        self.rows
    }

    fn columns(&self) -> &[Nameable] {
        &self.decoder.columns
    }

    fn read(&self, column: &Nameable, each: &mut dyn FnMut(&Nameable, &ArrayRef) -> Result<()>) -> Result<()> {
        decoding(&self.file.path, || {
            let all = &self.decoder.columns;
            let whole = &all[all.partition_point(|other| other.route[0] < column.route[0])].leaves;
            let decoder = Decoder::new(self.decoder.file.with_only_column(whole.clone())?)?;
            decoder.read(0, column.leaves.clone().map(|leaf| leaf - whole.start), None)?.try_for_each(|batch| {
                let batch = batch?;
                each(&column.as_read(&nameable_columns(batch.schema_ref().fields())), batch.column(0))
            })
        })
    }

    fn place_admits(&self, condition: &Condition) -> Result<Option<bool>> {
        let partition = Partition::find(&self.partitions, &condition.column);
        partition.map_or(Ok(None), |partition| partition.admits(condition, &self.file))
    }
}
