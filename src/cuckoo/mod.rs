//! Cuckoo filters that grow, and from which keys can be deleted.
//!
//! A filter is a list of sub-filters, oldest first, each a table of buckets of fingerprints. A key that was added more
//! often than it was deleted is always found, provided that only added keys are deleted.
//!
//! ```
//! use skipstone::cuckoo::{CuckooFilter, CuckooOptions};
//!
//! let mut filter = CuckooFilter::new(1_000, CuckooOptions::default())?;
//! filter.insert(&[3, 5, 5, 8][..].into(), None)?;
//! filter.delete(&[5, 8][..].into(), None)?;
//!
//! let mut maybe = [0];
//! filter.probe(&[3, 5, 8][..].into(), &mut maybe)?;
//! assert_eq!(maybe, [0b011]);
//! # Ok::<(), skipstone::Error>(())
//! ```

mod buckets;
mod dump;
mod geometry;
mod growth;
mod header;
mod load;
mod native;
mod options;
mod overflow;
mod probe;
mod redis;
mod update;

use std::fmt;
use std::ops::Deref;

pub use dump::{Chunk, MAX_CHUNK_BYTES};
pub use load::CuckooLoader;
pub use options::{CuckooOptions, Layout, MAX_BYTES};
pub use update::Outcome;

use self::buckets::Buckets;
use self::geometry::Geometry;
use self::growth::Refusal;
use self::overflow::Overflow;
use crate::error::ensure;
use crate::keys::KeyClass;
use crate::memory::AlignedBytes;
use crate::{Backend, Result};

/// A cuckoo filter whose bytes are held by `S`. Use it as a [`CuckooFilter`] or a [`CuckooView`].
pub struct Cuckoo<S> {
    options: CuckooOptions,
    /// Unset until a key other than a ready hash is added.
    class: Option<KeyClass>,
    /// Oldest first. There is at least one.
    tables: Vec<Table<S>>,
    overflow: Overflow<S>,
    /// Adds less deletes.
    items: u64,
    /// Since the last compaction.
    deletes: u64,
    backend: Backend,
}

/// A filter that owns its bytes and can be changed.
pub type CuckooFilter = Cuckoo<AlignedBytes>;

/// A filter that is probed in place, in the caller's bytes or a segment's.
pub type CuckooView<'a> = Cuckoo<&'a [u8]>;

/// A sub-filter.
struct Table<S> {
    geometry: Geometry,
    bytes: S,
    /// How many slots are in use. A view does not count them.
    len: u64,
}

impl<S: Deref<Target = [u8]>> Table<S> {
    #[inline(always)]
    fn buckets(&self, geometry: Geometry) -> Buckets<&[u8]> {
        Buckets { geometry, bytes: &self.bytes }
    }
}

impl Table<AlignedBytes> {
    fn empty(geometry: Geometry) -> Result<Self, Refusal> {
        Ok(Self { geometry, bytes: Refusal::allocate(geometry.byte_size())?, len: 0 })
    }

    fn filled(geometry: Geometry, bytes: AlignedBytes) -> Self {
        let len =
            bytes.chunks_exact(geometry.fingerprint_bytes).filter(|slot| slot.iter().any(|&byte| byte != 0)).count();
        Self { geometry, bytes, len: len as u64 }
    }

    /// Takes out one copy of a hash's fingerprint. Tells whether there was one.
    #[inline(always)]
    fn remove(&mut self, geometry: Geometry, hash: u64) -> bool {
        let spot = geometry.spot(hash);
        let found = self.buckets_mut(geometry).replace(spot.buckets, spot.fingerprint, 0);
        self.len -= u64::from(found);
        found
    }

    /// How many more fingerprints it takes, in the native layout.
    #[inline(always)]
    fn room(&self) -> u64 {
        self.geometry.capacity().saturating_sub(self.len)
    }

    #[inline(always)]
    fn buckets_mut(&mut self, geometry: Geometry) -> Buckets<&mut [u8]> {
        Buckets { geometry, bytes: &mut self.bytes }
    }
}

/// A filter's sizes and counters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CuckooInfo {
    /// What it was reserved with, after rounding.
    pub options: CuckooOptions,
    /// The buckets of the first sub-filter.
    pub first_buckets: u64,
    /// How many sub-filters there are.
    pub sub_filters: usize,
    /// Adds less deletes.
    pub items: u64,
    /// Deletes since the last compaction.
    pub deletes: u64,
    /// The size of the sub-filters and the overflow counts.
    pub bytes: u64,
    /// The chance of "maybe" for an absent key is at most this, until the filter next grows.
    pub false_rate_bound: f64,
}

impl CuckooInfo {
    fn new(options: CuckooOptions, first: Geometry, sub_filters: usize, items: u64, deletes: u64, bytes: u64) -> Self {
        let load = if first.layout == Layout::Native { first.load() } else { 1.0 };
        let compared = 2.0 * first.bucket_size as f64 * load * sub_filters as f64;
        let false_rate_bound = (compared / (2_f64.powi(options.fingerprint_bits as i32) - 1.0)).min(1.0);
        Self { options, first_buckets: first.bucket_count(), sub_filters, items, deletes, bytes, false_rate_bound }
    }
}

impl CuckooFilter {
    /// An empty filter. In the native layout it holds `capacity` keys before it grows.
    pub fn new(capacity: u64, options: CuckooOptions) -> Result<Self> {
        let options = options.checked()?;
        let geometry = Geometry::first(options, capacity)?;
        let (bytes, max_bytes) = (geometry.byte_size(), options.max_bytes);
        ensure!(
            bytes <= max_bytes,
            Invalid,
            "a capacity of {capacity} needs {bytes} bytes, and the cap is {max_bytes}"
        );
        let (tables, backend) = (vec![Table::empty(geometry)?], Backend::active());
        Ok(Self { options, class: None, tables, overflow: Overflow::EMPTY, items: 0, deletes: 0, backend })
    }
}

impl<S: Deref<Target = [u8]>> Cuckoo<S> {
    /// Runs this filter's kernels on `backend` instead of the active one.
    pub fn with_backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// Copies the filter into memory of its own.
    pub fn to_filter(&self) -> Result<CuckooFilter> {
        let mut tables = Vec::new();
        crate::memory::reserve(&mut tables, self.tables.len())?;
        for table in &self.tables {
            tables.push(Table::filled(table.geometry, AlignedBytes::copy_of(&table.bytes)?));
        }
        let bytes = self.overflow.bytes.as_deref().map(AlignedBytes::copy_of).transpose()?;
        let Self { options, class, items, deletes, backend, .. } = *self;
        Ok(Cuckoo {
            options,
            class,
            tables,
            overflow: Overflow { bytes, len: self.overflow.len },
            items,
            deletes,
            backend,
        })
    }

    /// The class of the keys, unless there have been none but ready hashes.
    pub fn key_class(&self) -> Option<KeyClass> {
        self.class
    }

    /// The size of the sub-filters and the overflow counts.
    pub fn byte_size(&self) -> u64 {
        self.regions().map(|region| region.len() as u64).sum()
    }

    /// The filter's sizes and counters.
    pub fn info(&self) -> CuckooInfo {
        let (first, sub_filters) = (self.tables[0].geometry, self.tables.len());
        CuckooInfo::new(self.options, first, sub_filters, self.items, self.deletes, self.byte_size())
    }

    /// The bytes that follow the header when the filter is stored.
    fn regions(&self) -> impl Iterator<Item = &[u8]> {
        self.regions_from(0)
    }

    fn regions_from(&self, first: usize) -> impl Iterator<Item = &[u8]> {
        self.tables[first..].iter().map(|table| &*table.bytes).chain([self.overflow.as_bytes()])
    }
}

impl<S: Deref<Target = [u8]>> fmt::Debug for Cuckoo<S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().fmt(formatter)
    }
}
