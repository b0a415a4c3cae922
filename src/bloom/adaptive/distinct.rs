//! The hashes of the keys seen so far, in memory that follows their distinct count.
//!
//! A hash set costs several times what the finished filter's inserts do, and is wasted on keys that never repeat. So
//! once the set has [`EXACT_UP_TO`] hashes, further ones are only appended to a log, under the eye of a sketch. If the
//! sketch finds that the log holds many repeats, the log is poured into the set, which takes over for good.

use zerocopy::FromBytes;

use super::set::HashSet;
use super::sketch::Sketch;
use crate::memory::{self, AlignedBytes};
use crate::simd::Batch;
use crate::{Backend, Result};

/// Up to here the count is exact. Beyond, it is the sketch's even if the set knows better, since what the set knows
/// depends on the order of the keys.
const EXACT_UP_TO: usize = 8192;

/// The log is kept while there are at most this many entries for each distinct hash.
const TOLERATED_REPEATS: f64 = 1.25;

pub(super) struct DistinctHashes {
    set: HashSet,
    log: Option<Box<Log>>,
    has_logged: bool,
    backend: Backend,
}

struct Log {
    /// Each is full, but for the last.
    chunks: Vec<AlignedBytes>,
    len: usize,
    /// Free entries in the last chunk.
    room: usize,
    /// Of the log and the set together.
    sketch: Sketch,
}

/// How many distinct hashes there are. It depends on nothing but their set.
#[derive(Clone, Copy)]
pub(super) enum Count {
    Exact(u64),
    /// With a standard error of 0.57%.
    About(f64),
}

impl DistinctHashes {
    pub fn new(backend: Backend) -> Self {
        Self { set: HashSet::new(), log: None, has_logged: false, backend }
    }

    /// How many hashes are held, some of which may be repeats.
    pub fn entries(&self) -> usize {
        self.set.len() + self.log.as_ref().map_or(0, |log| log.len)
    }

    pub fn memory_bytes(&self) -> usize {
        let log_bytes = |log: &Log| size_of::<Log>() + Sketch::BYTES + (log.len + log.room) * size_of::<u64>();
        self.set.memory_bytes() + self.log.as_deref().map_or(0, log_bytes)
    }

    pub fn insert(&mut self, mut hashes: &[u64]) -> Result<()> {
        while !hashes.is_empty() {
            let entries = self.entries();
            match &mut self.log {
                Some(log) if log.room > 0 => hashes = log.append(hashes),
                // Each chunk is half of all before it, which bounds what a run of repeats can waste.
                Some(log) if entries as f64 <= TOLERATED_REPEATS * log.sketch.estimate() => log.grow(entries / 2)?,
                Some(_) => self.remove_repeats()?,
                None if entries > EXACT_UP_TO && !self.has_logged => {
                    self.log =
                        Some(Box::new(Log { chunks: Vec::new(), len: 0, room: 0, sketch: self.sketch_of_set()? }));
                    self.has_logged = true;
                }
                None => {
                    let (now, later) = hashes.split_at(hashes.len().min(Batch::CAPACITY));
                    self.set.insert(self.backend, now)?;
                    hashes = later;
                }
            }
        }
        Ok(())
    }

    /// Pours the log into the set, after which `entries` is the exact count.
    pub fn remove_repeats(&mut self) -> Result<()> {
        let Some(log) = self.log.take() else { return Ok(()) };
        self.set.reserve(self.backend, (1.05 * log.sketch.estimate()) as usize)?;
        log.for_each(|hashes| self.set.insert(self.backend, hashes))
    }

    /// Calls `each` with all the entries, a run at a time.
    pub fn for_each(&self, mut each: impl FnMut(&[u64]) -> Result<()>) -> Result<()> {
        self.set.for_each(&mut each)?;
        self.log.as_ref().map_or(Ok(()), |log| log.for_each(each))
    }

    pub fn count(&self) -> Result<Count> {
        Ok(match &self.log {
            Some(log) => Count::About(log.sketch.estimate()),
            None if self.set.len() <= EXACT_UP_TO => Count::Exact(self.set.len() as u64),
            None => Count::About(self.sketch_of_set()?.estimate()),
        })
    }

    /// Slow if there is a log.
    pub fn exact_count(&self) -> Result<u64> {
        let Some(log) = &self.log else { return Ok(self.set.len() as u64) };
        let mut all = HashSet::new();
        all.reserve(self.backend, (1.05 * log.sketch.estimate()) as usize)?;
        self.for_each(|hashes| all.insert(self.backend, hashes))?;
        Ok(all.len() as u64)
    }

    fn sketch_of_set(&self) -> Result<Sketch> {
        let mut sketch = Sketch::new(self.backend)?;
        self.set.for_each(|hashes| {
            sketch.insert(hashes);
            Ok(())
        })?;
        Ok(sketch)
    }
}

impl Log {
    fn grow(&mut self, entries: usize) -> Result<()> {
        // Small pages cost more in faults than everything else together, so a chunk is whole huge pages once it can be.
        let a_page = memory::HUGE_PAGE / size_of::<u64>();
        let entries = if entries > a_page * 5 / 8 { (entries / a_page).max(1) * a_page } else { entries };
        memory::reserve(&mut self.chunks, 1)?;
        self.chunks.push(AlignedBytes::zeroed(entries * size_of::<u64>())?);
        self.room = entries;
        Ok(())
    }

    /// Returns the hashes that there was no room for.
    fn append<'a>(&mut self, hashes: &'a [u64]) -> &'a [u64] {
        let (taken, rest) = hashes.split_at(hashes.len().min(self.room));
        let chunk =
            <[u64]>::mut_from_bytes(self.chunks.last_mut().expect("there is room")).expect("chunks are aligned");
        let used = chunk.len() - self.room;
        chunk[used..][..taken.len()].copy_from_slice(taken);
        self.sketch.insert(taken);
        (self.len, self.room) = (self.len + taken.len(), self.room - taken.len());
        rest
    }

    fn for_each(&self, mut each: impl FnMut(&[u64]) -> Result<()>) -> Result<()> {
        let mut remaining = self.len;
        self.chunks.iter().try_for_each(|chunk| {
            let hashes = <[u64]>::ref_from_bytes(chunk).expect("chunks are aligned");
            let used = remaining.min(hashes.len());
            remaining -= used;
            each(&hashes[..used])
        })
    }
}
