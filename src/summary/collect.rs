//! Reading one zone's rows into what is kept about each column.

use std::collections::{BTreeSet, HashMap};

use arrow_array::{Array, ArrayRef, UInt64Array, downcast_run_array};
use arrow_buffer::NullBuffer;

use super::SummaryOptions;
use super::bounds::Record;
use crate::bloom::{AdaptiveBloom, AdaptiveOptions, BloomFilter, Layout};
use crate::keys::{Encoding, Keys};
use crate::order::{Column, End, MinMax, Order};
use crate::predicate::{ColumnType, Nameable, Value, parts_of};
use crate::{Error, Result};

/// A value set may average this many bytes for each value that it is allowed.
const SET_BYTES_A_VALUE: usize = 256;

/// One column of one zone.
pub(crate) struct ZoneColumn {
    pub name: String,
    pub column_type: ColumnType,
    /// A record of its bounds, or nothing.
    pub bounds: Vec<u8>,
    pub keys: Option<ZoneKeys>,
}

pub(crate) enum ZoneKeys {
    /// Every key's hash, with few repeats, and the size of a Bloom filter for them.
    Hashes { hashes: Vec<u64>, bloom_blocks: usize },
    /// A cache-line filter: the host's own, or that of too many keys to hold.
    Filter(BloomFilter),
}

impl ZoneKeys {
    pub fn to_filter(&self) -> Result<BloomFilter> {
        match self {
            Self::Filter(filter) => filter.to_filter(),
            Self::Hashes { hashes, bloom_blocks } => {
                let mut filter = BloomFilter::with_block_count(Layout::CacheLine, *bloom_blocks)?;
                filter.insert(&Keys::from_hashes(hashes)).map(|()| filter)
            }
        }
    }
}

impl ZoneColumn {
    #[cfg(feature = "parquet")]
    pub fn memory_bytes(&self) -> usize {
        let keys = self.keys.as_ref().map_or(0, |keys| match keys {
            ZoneKeys::Hashes { hashes, .. } => size_of_val(&hashes[..]),
            ZoneKeys::Filter(filter) => filter.bitset().len(),
        });
        size_of::<Self>() + self.name.len() + self.bounds.len() + keys
    }
}

/// Collects one column of one zone.
pub(crate) struct Collector {
    column_type: ColumnType,
    rows: u64,
    /// Counted here only for values that cannot be keys.
    nulls: u64,
    extremes: Option<MinMax>,
    /// Given up once it is too large.
    values: Option<BTreeSet<Vec<u8>>>,
    max_values: usize,
    keys: Option<AdaptiveBloom>,
}

impl Collector {
    pub fn new(column_type: ColumnType, is_key: bool, options: &SummaryOptions) -> Result<Self> {
        let keys = is_key
            .then(|| AdaptiveBloom::new(AdaptiveOptions { false_rate: options.false_rate, ..Default::default() }));
        // Engines that keep an INT96's nanoseconds tell apart values that are one here.
        let values = (column_type.class().is_some() && column_type != ColumnType::Int96).then(BTreeSet::new);
        Ok(Self {
            column_type,
            rows: 0,
            nulls: 0,
            extremes: None,
            values,
            max_values: options.max_values,
            keys: keys.transpose()?,
        })
    }

    pub fn add_keys(&mut self, keys: &Keys) -> Result<()> {
        self.keys.as_mut().map_or(Ok(()), |builder| builder.insert(keys))?;
        self.rows += keys.len() as u64;
        if keys.values.encoding() == Encoding::Hash {
            self.nulls += (keys.len() - keys.non_null(0..keys.len()).count()) as u64;
            return Ok(());
        }
        let column = Column::try_from(*keys)?;
        let extremes = match &mut self.extremes {
            Some(extremes) => extremes,
            none => none.insert(MinMax::of_flat(&column, Order { ignore_nans: true, ..Order::default() })?),
        };
        extremes.update(&column)?;
        self.add_to_set(keys)
    }

    fn add_to_set(&mut self, keys: &Keys) -> Result<()> {
        let Some(values) = &mut self.values else { return Ok(()) };
        let (mut seen, mut set_bytes) = (foldhash::HashSet::default(), values.iter().map(Vec::len).sum::<usize>());
        for row in keys.non_null(0..keys.len()) {
            if keys.stored(row).is_some_and(|bytes| !seen.insert(bytes)) {
                continue;
            }
            let Some(value) = keys.get(row)?.and_then(Value::of).filter(|value| !value.is_nan()) else { continue };
            let sort_key = value.sort_key();
            let len = sort_key.len();
            set_bytes += if values.insert(sort_key) { len } else { 0 };
            if values.len() > self.max_values || set_bytes > SET_BYTES_A_VALUE * self.max_values {
                self.values = None;
                break;
            }
        }
        Ok(())
    }

    /// `nulls` are the array's own, and those of the structs around it.
    fn add_array(&mut self, array: &dyn Array, nulls: Option<NullBuffer>) -> Result<()> {
        if self.column_type.class().is_none() {
            self.rows += array.len() as u64;
            self.nulls += nulls.map_or(0, |nulls| nulls.null_count()) as u64;
            return Ok(());
        }
        match (Keys::from_arrow(array), nulls) {
            (Ok(keys), None) => self.add_keys(&keys),
            (Ok(keys), Some(nulls)) => self.add_keys(&keys.with_validity(nulls.inner().into())?),
            (Err(refusal), nulls) => self.add_array(&decoded(array).ok_or(refusal)??, nulls),
        }
    }

    pub fn finish(self, name: String) -> Result<ZoneColumn> {
        let mut record = Record { null_count: self.nulls, values: self.values, ..Record::default() };
        if let Some(extremes) = &self.extremes {
            let (counts, mut max) = (extremes.counts()?, extremes.flat_end(End::Max, Value::of)?.flatten());
            if let (Some(Value::Integer(micros)), ColumnType::Int96) = (&mut max, self.column_type) {
                *micros += 1.into();
            }
            (record.null_count, record.nan_count) = (counts.nulls, counts.nans);
            record.min = extremes.flat_end(End::Min, Value::of)?.flatten().map(|min| min.sort_key());
            record.max = max.map(|max| max.sort_key());
        }
        record.value_count = self.rows - record.null_count - record.nan_count;
        let keys = self.keys.map(|builder| match builder.hashes()? {
            Some((hashes, bloom_blocks)) => Ok(ZoneKeys::Hashes { hashes, bloom_blocks }),
            None => builder.finish().map(ZoneKeys::Filter),
        });
        Ok(ZoneColumn { name, column_type: self.column_type, bounds: record.to_bytes(), keys: keys.transpose()? })
    }
}

/// The array without its outermost runs or dictionary, if it has either.
fn decoded(array: &dyn Array) -> Option<Result<ArrayRef>> {
    use arrow_array::cast::AsArray;
    use arrow_select::take::take;

    let taken = downcast_run_array!(
        array => {
            let runs = (0..array.len()).map(|row| array.get_physical_index(row) as u64);
            take(array.values(), &UInt64Array::from_iter_values(runs), None)
        }
        _ => take(array.as_any_dictionary_opt()?.values(), array.as_any_dictionary().keys(), None)
    );
    Some(taken.map_err(|cause| Error::Invalid(cause.to_string())))
}

/// Collects some columns of one zone from its batches.
pub(crate) struct Summariser(Vec<(Nameable, Collector)>);

impl Summariser {
    /// Of `all` the zone's columns, it takes those under the `wanted` top-level ones. Those that share a name get no
    /// summary, and neither do nested parts of lists, which no predicate can test.
    pub fn new(all: &[Nameable], wanted: std::ops::Range<usize>, options: &SummaryOptions) -> Result<Self> {
        let mut uses = HashMap::<&str, usize>::new();
        all.iter().for_each(|column| *uses.entry(&column.name).or_default() += 1);
        let is_taken = |column: &&Nameable| {
            wanted.contains(&column.route[0])
                && uses[&*column.name] == 1
                && !(column.part.is_some() && column.column_type.is_nested())
        };
        let start = |column: &Nameable| {
            let is_key = column.column_type.class().is_some() && options.is_key(&column.name);
            Ok((column.clone(), Collector::new(column.column_type, is_key, options)?))
        };
        all.iter().filter(is_taken).map(start).collect::<Result<_>>().map(Self)
    }

    /// `arrays` are the top-level columns from number `first` on.
    pub fn add(&mut self, arrays: &[ArrayRef], first: usize) -> Result<()> {
        self.0.iter_mut().try_for_each(|(column, collector)| {
            let (array, nulls) = column.locate(&arrays[column.route[0] - first]);
            let Some(part) = column.part else { return collector.add_array(array, nulls) };
            let parts = parts_of(array, part);
            collector.add_array(&parts, parts.logical_nulls())
        })
    }

    pub fn finish(self) -> Result<Vec<ZoneColumn>> {
        self.0.into_iter().map(|(column, collector)| collector.finish(column.name)).collect()
    }
}
