//! Stopping a table's work from another thread. All of it reads files often, so that is where it notices.

use std::any::Any;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::storage::{Identity, Listed, Storage};
use super::{Location, Table};
use crate::Result;
use crate::parquet::ReadAt;
use crate::segment::Segment;

/// Cancels the work of the tables that were given it, for good. A refresh then leaves the index as it was.
#[derive(Clone, Debug, Default)]
pub struct Canceller(Arc<AtomicBool>);

impl Canceller {
    /// Their calls fail soon after.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Table {
    /// The same table, with calls that this can cancel.
    pub fn cancelled_by(&self, canceller: &Canceller) -> Self {
        Self { location: self.location.clone(), storage: Arc::new(Watched(self.storage.clone(), canceller.clone())) }
    }
}

struct Watched<T: ?Sized>(Arc<T>, Canceller);

impl<T: ?Sized> Watched<T> {
    fn get(&self) -> io::Result<&T> {
        if self.1.0.load(Ordering::Relaxed) { Err(io::Error::other("cancelled")) } else { Ok(&self.0) }
    }
}

impl ReadAt for Watched<dyn ReadAt> {
    fn size(&self) -> io::Result<u64> {
        self.get()?.size()
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.get()?.read_at(buffer, offset)
    }
}

impl Storage for Watched<dyn Storage> {
    fn list(&self, location: &Location) -> Result<Vec<Listed>> {
        self.get()?.list(location)
    }

    fn identify(&self, path: &Path) -> Result<Option<Identity>> {
        self.get()?.identify(path)
    }

    fn open(&self, path: &Path) -> Result<Arc<dyn ReadAt>> {
        Ok(Arc::new(Watched(self.get()?.open(path)?, self.1.clone())))
    }

    fn open_segment(&self, path: &Path) -> Result<Segment> {
        self.get()?.open_segment(path)
    }

    fn lock(&self, folder: &Path) -> Result<Box<dyn Any + Send + Sync>> {
        self.get()?.lock(folder)
    }

    fn publish(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.get()?.publish(path, bytes)
    }

    fn names_in(&self, folder: &Path) -> Result<Vec<String>> {
        self.get()?.names_in(folder)
    }

    fn delete(&self, path: &Path) -> Result<()> {
        self.get()?.delete(path)
    }
}
