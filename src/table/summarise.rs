//! Reading Parquet files into summaries, a row group at a time on any thread.

use std::hash::Hasher;
use std::sync::Arc;

use twox_hash::XxHash3_64;

use super::Table;
use super::manifest::{ColumnRecord, SchemaRecord};
use super::storage::Listed;
use crate::parquet::{Decoder, decoding};
use crate::summary::{Summariser, SummaryOptions, ZoneColumn};
use crate::{Result, parallel};

/// Top-level columns that are decoded together, each with a page or two in memory.
const COLUMNS_AT_ONCE: usize = 16;
/// Each pass walks the whole schema, so a wider table gets more columns at once.
const MOST_PASSES: usize = 32;

pub(super) enum Step<'a, T> {
    RowGroup(T),
    /// Follows a file's row groups.
    End(&'a Listed, SchemaRecord),
}

type OpenFile<'a, 'o> = (&'a Listed, &'o SummaryOptions, Arc<Decoder>);

impl Table {
    /// Passes each row group's number and summaries to `digest` on the thread that read it, and the results to `each` in
    /// order.
    pub(super) fn summarise<'a, T: Send>(
        &self,
        files: &[(&'a Listed, &SummaryOptions)],
        threads: usize,
        digest: impl Fn(&Listed, usize, Vec<ZoneColumn>) -> T + Sync,
        each: impl FnMut(Step<'a, T>) -> Result<()>,
    ) -> Result<()> {
        // A job for each row group, so that one huge file uses every thread too, and then one that ends the file.
        let jobs = files.iter().flat_map(|&(listed, options)| match self.open_decoder(&listed.path, false) {
            Ok(decoder) => {
                let row_groups = (0..decoder.file.row_group_count()).map(Some).chain([None]);
                row_groups.zip(std::iter::repeat((listed, options, Arc::new(decoder)))).map(Ok).collect()
            }
            Err(error) => vec![Err(error)],
        });
        let work = |job: Result<(Option<usize>, OpenFile<'a, '_>)>| match job? {
            (Some(row_group), (listed, options, decoder)) => {
                let columns = decoding(&listed.path, || summarise_row_group(&decoder, row_group, options))?;
                Ok(Step::RowGroup(digest(listed, row_group, columns)))
            }
            (None, (listed, _, decoder)) => Ok(Step::End(listed, schema_record(&decoder))),
        };
        parallel::map_in_order(threads, jobs, work, each)
    }
}

fn summarise_row_group(decoder: &Decoder, row_group: usize, options: &SummaryOptions) -> Result<Vec<ZoneColumn>> {
    let (mut summaries, width) = (Vec::new(), decoder.fields().len());
    let at_once = COLUMNS_AT_ONCE.max(width.div_ceil(MOST_PASSES));
    for first in (0..width).step_by(at_once) {
        let roots = first..first + at_once;
        let columns = decoder.columns.iter().filter(|column| roots.contains(&column.route[0]));
        let leaves: Vec<usize> = columns.flat_map(|column| column.leaves.clone()).collect();
        let mut summariser = Summariser::new(&decoder.columns, roots, options)?;
        decoder.read(row_group, leaves, None)?.try_for_each(|batch| summariser.add(batch?.columns(), first))?;
        summaries.extend(summariser.finish()?);
    }
    Ok(summaries)
}

fn schema_record(decoder: &Decoder) -> SchemaRecord {
    let (file, mut fingerprint) = (&decoder.file, XxHash3_64::new());
    decoder.fields().iter().for_each(|field| fingerprint.write(field.data_type().to_string().as_bytes()));
    let columns = decoder.columns.iter().map(|column| ColumnRecord {
        name: column.name.clone(),
        column_type: column.column_type,
        has_filters: column.leaf().is_some_and(|leaf| file.has_filters(&file.leaves()[leaf])),
        is_instant: column.leaf().is_some_and(|leaf| file.leaves()[leaf].is_instant()),
        depth: column.route.len() - 1,
    });
    SchemaRecord { fingerprint: fingerprint.finish(), columns: columns.collect() }
}
