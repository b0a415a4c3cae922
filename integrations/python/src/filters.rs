//! Bloom, adaptive and cuckoo filters.

use arrow_array::UInt64Array;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyString};
use skipstone::bloom::{AdaptiveBloom, AdaptiveOptions, BloomFilter, BloomView, Layout};
use skipstone::cuckoo::{CuckooFilter, CuckooOptions, CuckooView};
use skipstone::keys::Keys;

use crate::convert::{Array, Exported, Result, bits, choice, export};
use crate::patience::Shared;

fn bloom_layout(name: &str) -> PyResult<Layout> {
    choice("layout", name, &[("cache_line", Layout::CacheLine), ("parquet", Layout::Parquet)])
}

/// `Some(answer)` for the keys that need no array, and otherwise `None`.
macro_rules! may_contain {
    ($filter:expr, $key:expr) => {{
        let (py, key) = ($key.py(), $key);
        Ok(Some(if let Some(integer) = key.cast_exact::<PyInt>().ok().and_then(|key| key.extract::<i64>().ok()) {
            $filter.read_briefly(py, |filter| filter.may_contain(integer))?
        } else if let Ok(text) = key.cast_exact::<PyString>() {
            let text = text.to_str()?;
            $filter.read_briefly(py, |filter| filter.may_contain(text))?
        } else if let Ok(bytes) = key.cast_exact::<PyBytes>().map(|key| key.as_bytes()) {
            $filter.read_briefly(py, |filter| filter.may_contain(bytes))?
        } else if let Ok(float) = key.cast_exact::<PyFloat>().map(|key| key.value()) {
            $filter.read_briefly(py, |filter| filter.may_contain(float))?
        } else {
            return Ok(None);
        }))
    }};
}

#[pyclass(frozen)]
pub struct Bloom(Shared<BloomFilter>);

#[pymethods]
impl Bloom {
    #[new]
    fn new(expected_keys: u64, false_rate: f64, layout: &str) -> Result<Self> {
        Ok(Self(Shared::new(BloomFilter::new(bloom_layout(layout)?, expected_keys, false_rate)?)))
    }

    #[staticmethod]
    fn load(py: Python, bytes: &[u8]) -> Result<Self> {
        Ok(Self(Shared::new(py.detach(|| BloomView::deserialize(bytes)?.to_filter())?)))
    }

    fn save(&self, py: Python) -> Result<Vec<u8>> {
        Ok(self.0.read(py, |filter| filter.serialize())?)
    }

    fn insert(&self, py: Python, keys: Array) -> Result<()> {
        Ok(self.0.change(py, |filter| filter.insert(&Keys::from_arrow(&keys.0)?))?)
    }

    fn probe(&self, py: Python, keys: Array) -> Result<Exported> {
        self.0.read(py, |filter| bits(keys.0.len(), |maybe| filter.probe(&Keys::from_arrow(&keys.0)?, maybe)))
    }

    fn probe_one(&self, key: &Bound<PyAny>) -> Result<Option<bool>> {
        may_contain!(self.0, key)
    }

    /// The other is copied first, so that no two locks are held at once.
    fn union(&self, py: Python, other: &Self) -> Result<()> {
        let other = other.0.read(py, |filter| filter.to_filter())?;
        Ok(self.0.change(py, |filter| filter.union(&other))?)
    }

    fn poison(&self, py: Python) {
        self.0.change(py, BloomFilter::poison);
    }

    fn byte_size(&self, py: Python) -> usize {
        self.0.read(py, |filter| filter.bitset().len())
    }

    fn stats(&self, py: Python) -> (f64, f64) {
        let stats = self.0.read(py, |filter| filter.stats());
        (stats.estimated_keys, stats.false_rate)
    }
}

#[pyclass(frozen)]
pub struct Adaptive(Shared<AdaptiveBloom>);

#[pymethods]
impl Adaptive {
    #[new]
    fn new(false_rate: f64, layout: &str, max_bytes: Option<u64>) -> Result<Self> {
        let max_bytes = max_bytes.unwrap_or(AdaptiveOptions::default().max_bytes);
        Ok(Self(Shared::new(AdaptiveBloom::new(AdaptiveOptions {
            layout: bloom_layout(layout)?,
            false_rate,
            max_bytes,
        })?)))
    }

    #[staticmethod]
    fn load(py: Python, bytes: &[u8]) -> Result<Self> {
        Ok(Self(Shared::new(py.detach(|| AdaptiveBloom::deserialize(bytes))?)))
    }

    fn save(&self, py: Python) -> Result<Vec<u8>> {
        Ok(self.0.read(py, |builder| builder.serialize())?)
    }

    fn insert(&self, py: Python, keys: Array) -> Result<()> {
        Ok(self.0.change(py, |builder| builder.insert(&Keys::from_arrow(&keys.0)?))?)
    }

    fn merge(&self, py: Python, state: &[u8]) -> Result<()> {
        Ok(self.0.change(py, |builder| builder.merge(&AdaptiveBloom::deserialize(state)?))?)
    }

    fn poison(&self, py: Python) {
        self.0.change(py, AdaptiveBloom::poison);
    }

    fn finish(&self, py: Python) -> Result<Bloom> {
        Ok(Bloom(Shared::new(self.0.read(py, |builder| builder.finish())?)))
    }
}

#[pyclass(frozen)]
pub struct Cuckoo(Shared<CuckooFilter>);

#[pymethods]
impl Cuckoo {
    #[new]
    fn new(capacity: u64, layout: &str, shape: [Option<u32>; 4], max_bytes: Option<u64>) -> Result<Self> {
        use skipstone::cuckoo::Layout::{Native, Redis};

        let defaults = CuckooOptions::of(choice("layout", layout, &[("native", Native), ("redis", Redis)])?);
        let [bucket_size, fingerprint_bits, max_kicks, expansion] = shape;
        let options = CuckooOptions {
            bucket_size: bucket_size.unwrap_or(defaults.bucket_size),
            fingerprint_bits: fingerprint_bits.unwrap_or(defaults.fingerprint_bits),
            max_kicks: max_kicks.unwrap_or(defaults.max_kicks),
            expansion: expansion.unwrap_or(defaults.expansion),
            max_bytes: max_bytes.unwrap_or(defaults.max_bytes),
            ..defaults
        };
        Ok(Self(Shared::new(CuckooFilter::new(capacity, options)?)))
    }

    #[staticmethod]
    fn load(py: Python, bytes: &[u8]) -> Result<Self> {
        Ok(Self(Shared::new(py.detach(|| CuckooView::deserialize(bytes)?.to_filter())?)))
    }

    fn save(&self, py: Python) -> Result<Vec<u8>> {
        Ok(self.0.read(py, |filter| filter.serialize())?)
    }

    fn insert(&self, py: Python, keys: Array) -> Result<()> {
        Ok(self.0.change(py, |filter| filter.insert(&Keys::from_arrow(&keys.0)?, None))?)
    }

    fn delete(&self, py: Python, keys: Array) -> Result<Exported> {
        self.0.change(py, |filter| bits(keys.0.len(), |found| filter.delete(&Keys::from_arrow(&keys.0)?, Some(found))))
    }

    fn probe(&self, py: Python, keys: Array) -> Result<Exported> {
        self.0.read(py, |filter| bits(keys.0.len(), |maybe| filter.probe(&Keys::from_arrow(&keys.0)?, maybe)))
    }

    fn probe_one(&self, key: &Bound<PyAny>) -> Result<Option<bool>> {
        may_contain!(self.0, key)
    }

    fn count(&self, py: Python, keys: Array) -> Result<Exported> {
        let mut counts = vec![0; keys.0.len()];
        self.0.read(py, |filter| filter.count(&Keys::from_arrow(&keys.0)?, &mut counts))?;
        Ok(export(UInt64Array::from(counts)))
    }

    fn byte_size(&self, py: Python) -> u64 {
        self.0.read(py, |filter| filter.byte_size())
    }

    fn stats(&self, py: Python) -> (u64, f64) {
        let info = self.0.read(py, |filter| filter.info());
        (info.items, info.false_rate_bound)
    }
}
