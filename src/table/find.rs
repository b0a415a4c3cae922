//! Reading the rows that match a predicate.

use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use arrow_schema::SchemaRef;

use super::matches::BatchStream;
use super::names::resolve;
use super::partitions::Partition;
use super::plan::{Plan, Purpose};
use super::projection::Projection;
use super::reuse::Reused;
use super::storage::Listed;
use super::{Canceller, Matches, Pruned, Table};
use crate::error::{ensure, fail};
use crate::parquet::{Decoder, decoding};
use crate::predicate::{Condition, Predicate, Query, ZoneSet, nameable_columns};
use crate::{Error, Result, parallel};

/// What [`Table::find`] returns of the rows that match.
#[derive(Clone, Debug, Default)]
pub struct FindOptions {
    /// The columns, or fields of structs. The default is every column of any file, and then the partition keys. With
    /// none, batches have only a number of rows, and nothing but the predicate's columns is read.
    pub select: Option<Vec<String>>,
    /// The most rows.
    pub limit: Option<usize>,
    /// Below two, no thread is started.
    pub threads: usize,
}

/// A search that is planned and has read no rows yet.
#[derive(Clone)]
pub struct Search {
    pruned: Pruned,
    /// One for each kept file.
    files: Vec<Listed>,
    reader: Reader,
}

#[derive(Clone)]
struct Reader {
    table: Table,
    query: Arc<Query>,
    partitions: Arc<[Partition]>,
    projection: Projection,
}

/// A file that is opened when its first row group is reached, and closed after its last.
struct Source {
    listed: Listed,
    decoder: Mutex<Option<Arc<Decoder>>>,
}

impl Table {
    /// Finds the rows for which a predicate is true, with or without an index. A column that a file lacks is null, and
    /// one whose type differs between files gets a type that holds them all.
    pub fn find(&self, predicate: &Predicate, options: &FindOptions) -> Result<Matches> {
        self.search(predicate, options)?.read(None, options)
    }

    /// The first half of [`find`](Self::find), for a host that needs the columns before it chooses among them.
    pub fn search(&self, predicate: &Predicate, options: &FindOptions) -> Result<Search> {
        let query = Query::new(predicate)?;
        let prepare = |purpose| {
            let plan = self.plan(&query, purpose, options.threads)?;
            let is_sampled = purpose == Purpose::Find || !plan.schemas.is_empty();
            ensure!(is_sampled, NotFound, "no file was opened");
            Projection::new(&plan, options.select.as_deref()).map(|projection| (plan, projection))
        };
        // A column may be only in the files that were passed over.
        let (Plan { pruned, files, partitions, .. }, projection) = match prepare(Purpose::FindInFolders) {
            Err(Error::NotFound(_)) => prepare(Purpose::Find),
            prepared => prepared,
        }?;
        if let Some((text, _)) = query.unknowns.first() {
            fail!(
                Unsupported,
                "cannot evaluate {text}: a test compares one column, without a cast or a function, with constants that \
                 every engine reads alike"
            );
        }
        let reader = Reader { table: self.clone(), query: query.into(), partitions: partitions.into(), projection };
        Ok(Search { pruned, files, reader })
    }
}

impl Search {
    /// The columns that can be read.
    pub fn schema(&self) -> &SchemaRef {
        &self.reader.projection.schema
    }

    /// The row groups that will be read.
    pub fn pruned(&self) -> &Pruned {
        &self.pruned
    }

    /// The same search, with reads that this can cancel.
    pub fn cancelled_by(&self, canceller: &Canceller) -> Self {
        let mut search = self.clone();
        search.reader.table = self.reader.table.cancelled_by(canceller);
        search
    }

    /// Reads the `columns` at these positions in the schema, or all of them, with the limit and threads of `options`.
    pub fn read(&self, columns: Option<&[usize]>, options: &FindOptions) -> Result<Matches> {
        let (mut reader, pruned) = (self.reader.clone(), self.pruned.clone());
        columns.map_or(Ok(()), |columns| reader.projection.narrow(columns))?;
        let jobs = self.files.clone().into_iter().zip(pruned.kept.clone()).flat_map(|(listed, kept)| {
            let source = Arc::new(Source { listed, decoder: Mutex::default() });
            kept.row_groups.into_iter().map(move |row_group| (source.clone(), row_group))
        });
        let (schema, table, reader) = (reader.projection.schema.clone(), reader.table.clone(), Arc::new(reader));
        let threads = options.threads.min(pruned.kept_row_groups());
        let batches = parallel::flat_map_in_order(threads, jobs, move |(source, row_group)| {
            let batches = decoding(&source.listed.path, || reader.read(&source, row_group));
            batches.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
        })?;
        Ok(Matches { schema, pruned, batches, rows_allowed: options.limit.unwrap_or(usize::MAX), table })
    }
}

impl Reader {
    fn read(self: &Arc<Self>, source: &Arc<Source>, row_group: usize) -> Result<BatchStream> {
        let decoder = self.open(source)?;
        let mut leaves = self.projection.leaves(&decoder, &self.partitions, &source.listed);
        let mut reused = Reused::new(&decoder, &leaves);
        let selected = self.select_rows(&source.listed, &decoder, row_group, &mut reused)?;
        let count = selected.count_set_bits();
        if count == 0 {
            return Ok(Box::new(std::iter::empty()));
        }
        let mut held = reused.finish(&mut leaves)?;
        let batches: BatchStream = if leaves.is_empty() {
            // Constant columns are made a batch at a time, and a count needs none.
            let step = if self.projection.schema.fields().is_empty() { count } else { Decoder::BATCH_ROWS };
            Box::new((0..count).step_by(step).map(move |first| Ok(no_columns(step.min(count - first)))))
        } else {
            Box::new(decoder.read(row_group, leaves, Some(selected))?)
        };
        let (reader, source) = (self.clone(), source.clone());
        Ok(Box::new(batches.map(move |batch| {
            decoding(&source.listed.path, || {
                reader.projection.apply(&held.beside(batch?)?, &reader.partitions, &source.listed)
            })
        })))
    }

    fn open(&self, source: &Source) -> Result<Arc<Decoder>> {
        let mut held = source.decoder.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(decoder) = &*held {
            return Ok(decoder.clone());
        }
        let Some(decoder) = self.table.open_unchanged(&source.listed)? else {
            fail!(Invalid, "the file changed during the search: try again")
        };
        Ok(held.insert(Arc::new(decoder)).clone())
    }

    /// Reads just the predicate's columns. Where a folder has a column's name, the folder wins.
    fn select_rows(
        &self,
        file: &Listed,
        decoder: &Decoder,
        row_group: usize,
        reused: &mut Reused,
    ) -> Result<BooleanBuffer> {
        let resolved =
            resolve(&self.query, decoder.columns.iter().map(|column| (column.name.as_str(), column.column_type)))?;
        let constant = |condition: &Condition| {
            let partition = Partition::find(&self.partitions, &condition.column);
            let by_folder = partition.map_or(Ok(None), |partition| partition.satisfies(condition, file))?;
            Ok(by_folder.or(resolved[condition.number].is_none().then(|| condition.is_met_by_null())))
        };
        let constants = self.query.conditions.iter().map(constant).collect::<Result<Vec<_>>>()?;
        let column_of =
            |condition: &Condition| &decoder.columns[resolved[condition.number].expect("it is no constant")];
        let varying = self.query.conditions.iter().filter(|condition| constants[condition.number].is_none());
        let leaves: Vec<usize> = varying.flat_map(|condition| column_of(condition).leaves.clone()).collect();

        let mut selected = BooleanBufferBuilder::new(0);
        let mut select = |batch: RecordBatch| {
            let (rows, read) = (batch.num_rows(), nameable_columns(batch.schema_ref().fields()));
            let matches = self.query.select(rows, |condition| {
                if let Some(holds) = constants[condition.number] {
                    return Ok(ZoneSet::all_if(holds, rows));
                }
                let as_read = column_of(condition).as_read(&read);
                Ok(ZoneSet::from_bitmap(&condition.rows(&as_read, batch.column(as_read.route[0]))?.sliced(), rows))
            })?;
            selected.append_packed_range(0..rows, matches.bitmap());
            reused.add(&batch, BooleanBuffer::new(matches.bitmap().into(), 0, rows))
        };
        if leaves.is_empty() {
            select(no_columns(decoder.row_count(row_group)))?;
        } else {
            decoder.read(row_group, leaves, None)?.try_for_each(|batch| select(batch?))?;
        }
        Ok(selected.finish())
    }
}

fn no_columns(rows: usize) -> RecordBatch {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    RecordBatch::try_new_with_options(Arc::new(arrow_schema::Schema::empty()), Vec::new(), &options)
        .expect("there is a count")
}
