//! Looking values up in a Parquet file's own filters.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use super::leaf::Storage;
use super::{Leaf, ParquetFile};
use crate::Result;
use crate::bloom::BloomView;
use crate::error::InFile;
use crate::keys::{Bits, Keys};
use crate::predicate::Literal;

/// What a row group's filter says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Verdict {
    /// Proof that the row group does not hold the value.
    Absent = 0,
    /// The row group may hold it.
    Maybe = 1,
    /// The chunk has no filter, or one that is unknown or not trusted.
    NoFilter = 2,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Absent => "absent",
            Self::Maybe => "maybe",
            Self::NoFilter => "no filter",
        })
    }
}

/// Values as the filters of one type of column hash them.
#[derive(Default)]
struct Hashed {
    hashes: Vec<u64>,
    /// For each value: where its hashes end, and whether a filter can rule it out.
    values: Vec<(usize, bool)>,
}

impl Hashed {
    fn new(values: &[Literal], leaf: &Leaf) -> Result<Self> {
        let (storage, mut hashed) = (leaf.storage(), Self::default());
        for value in values {
            if !storage.filter_type().can_judge(value) {
                hashed.values.push((hashed.hashes.len(), false));
                continue;
            }
            let keys = Literal::fit_all(std::slice::from_ref(value), leaf.path(), storage.filter_type())?;
            let provable = keys.iter().all(|key| storage.add_filter_hashes(key, &mut hashed.hashes));
            hashed.values.push((hashed.hashes.len(), provable));
        }
        Ok(hashed)
    }

    fn any_in(&self, filter: BloomView) -> Result<bool> {
        Ok(filter.may_contain_any(&Keys::from_hashes(&self.hashes))?
            || self.values.iter().any(|(_, provable)| !provable))
    }

    fn each_in(&self, filter: BloomView) -> Result<impl Iterator<Item = bool>> {
        let (mut found, mut start) = (vec![0; self.hashes.len().div_ceil(8)], 0);
        filter.probe(&Keys::from_hashes(&self.hashes), &mut found)?;
        Ok(self.values.iter().map(move |&(end, provable)| {
            (std::mem::replace(&mut start, end)..end).any(|hash| Bits::new(&found, 0).get(hash)) || !provable
        }))
    }
}

/// Values to look up in many files. They are hashed once for each type of column that they meet.
pub(crate) struct Lookup<'a> {
    values: &'a [Literal],
    hashed: Mutex<HashMap<Storage, Arc<Hashed>>>,
}

impl<'a> Lookup<'a> {
    pub fn new(values: &'a [Literal]) -> Self {
        Self { values, hashed: Mutex::default() }
    }

    /// As [`ParquetFile::probe`].
    pub fn probe(&self, file: &ParquetFile, leaf: &Leaf) -> Result<Vec<Verdict>> {
        let hashed = self.hashed_for(leaf).in_file(&file.path)?;
        let mut verdicts = vec![Verdict::NoFilter; file.row_group_count()];
        file.for_each_trusted(leaf, |row_group, filter| {
            hashed.any_in(filter).map(|maybe| verdicts[row_group] = verdict(maybe))
        })?;
        Ok(verdicts)
    }

    fn hashed_for(&self, leaf: &Leaf) -> Result<Arc<Hashed>> {
        let mut known = self.hashed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(hashed) = known.get(&leaf.storage()) {
            return Ok(hashed.clone());
        }
        let hashed = Arc::new(Hashed::new(self.values, leaf)?);
        known.insert(leaf.storage(), hashed.clone());
        Ok(hashed)
    }
}

fn verdict(maybe: bool) -> Verdict {
    if maybe { Verdict::Maybe } else { Verdict::Absent }
}

impl ParquetFile {
    /// For each row group, whether a leaf may hold any of the values, which are cast to its type.
    pub fn probe(&self, leaf: &Leaf, values: &[Literal]) -> Result<Vec<Verdict>> {
        Lookup::new(values).probe(self, leaf)
    }

    /// As [`probe`](Self::probe), with a verdict on each value: all of them for one row group, then for the next.
    pub fn probe_each(&self, leaf: &Leaf, values: &[Literal]) -> Result<Vec<Verdict>> {
        let (hashed, mut verdicts) = (Hashed::new(values, leaf).in_file(&self.path)?, Vec::new());
        let count = self.row_group_count().saturating_mul(values.len());
        crate::memory::reserve(&mut verdicts, count)?;
        verdicts.resize(count, Verdict::NoFilter);
        self.for_each_trusted(leaf, |row_group, filter| {
            let of_row_group = verdicts[row_group * values.len()..].iter_mut();
            of_row_group.zip(hashed.each_in(filter)?).for_each(|(slot, maybe)| *slot = verdict(maybe));
            Ok(())
        })?;
        Ok(verdicts)
    }

    fn for_each_trusted(&self, leaf: &Leaf, mut each: impl FnMut(usize, BloomView) -> Result<()>) -> Result<()> {
        self.for_each_filter(std::slice::from_ref(leaf), |stored| {
            stored.filter.map_or(Ok(()), |filter| each(stored.row_group, filter))
        })
    }
}
