//! Reading one zone's rows into what is kept about each column.

use std::collections::BTreeSet;

use arrow_array::ArrayRef;
use foldhash::HashSetExt;

use super::SummaryOptions;
use super::bounds::Record;
use crate::Result;
use crate::bloom::{AdaptiveBloom, AdaptiveOptions, BloomFilter, Layout};
use crate::keys::{Encoding, Keys};
use crate::order::{Column, End, MinMax, Order};
use crate::predicate::{ColumnType, Nameable, Value};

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
    set_bytes: usize,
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
            set_bytes: 0,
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
        let mut seen = foldhash::HashSet::with_capacity(keys.len().min(self.max_values + 1));
        let mut unseen =
            keys.non_null(0..keys.len()).filter(|&row| keys.stored(row).is_none_or(|bytes| seen.insert(bytes)));
        // Most columns have too many values, and counting shows that without copying any. Floats that differ in their
        // bytes may still be equal.
        let first: Vec<usize> = unseen.by_ref().take(self.max_values + 1).collect();
        if first.len() > self.max_values && !matches!(keys.values.encoding(), Encoding::Float { .. }) {
            self.values = None;
            return Ok(());
        }
        for row in first.into_iter().chain(unseen) {
            let Some(value) = keys.get(row)?.and_then(Value::of).filter(|value| !value.is_nan()) else { continue };
            let sort_key = value.sort_key();
            let len = sort_key.len();
            self.set_bytes += if values.insert(sort_key) { len } else { 0 };
            if values.len() > self.max_values || self.set_bytes > SET_BYTES_A_VALUE * self.max_values {
                self.values = None;
                break;
            }
        }
        Ok(())
    }

    fn add_array(&mut self, column: &Nameable, top: &ArrayRef) -> Result<()> {
        if self.column_type.class().is_some() {
            return column.with_keys(top, |keys| self.add_keys(keys));
        }
        let (array, nulls) = column.values(top);
        self.rows += array.len() as u64;
        self.nulls += nulls.map_or(0, |nulls| nulls.null_count()) as u64;
        Ok(())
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

/// Collects some columns of one zone from its batches.
pub(crate) struct Summariser(Vec<(Nameable, Collector)>);

impl Summariser {
    /// Of `all` the zone's columns, it takes those under the `wanted` top-level ones.
    pub fn new(all: &[Nameable], wanted: std::ops::Range<usize>, options: &SummaryOptions) -> Result<Self> {
        let taken =
            Nameable::summarised(all).map(|(_, column)| column).filter(|column| wanted.contains(&column.route[0]));
        let start = |column: &Nameable| {
            let is_key = column.column_type.class().is_some() && options.is_key(&column.name);
            Ok((column.clone(), Collector::new(column.column_type, is_key, options)?))
        };
        taken.map(start).collect::<Result<_>>().map(Self)
    }

    /// `arrays` are the top-level columns from number `first` on.
    pub fn add(&mut self, arrays: &[ArrayRef], first: usize) -> Result<()> {
        self.0
            .iter_mut()
            .try_for_each(|(column, collector)| collector.add_array(column, &arrays[column.route[0] - first]))
    }

    pub fn finish(self) -> Result<Vec<ZoneColumn>> {
        self.0.into_iter().map(|(column, collector)| collector.finish(column.name)).collect()
    }
}
