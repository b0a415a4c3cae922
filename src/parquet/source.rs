//! Where a Parquet file's bytes come from.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::sync::{Arc, OnceLock};

use parquet::file::reader::Length;

use crate::error::ensure;
use crate::{Error, Result, memory};

/// Bytes that any thread can read at any offset.
pub trait ReadAt: Send + Sync {
    /// How many bytes there are.
    fn size(&self) -> io::Result<u64>;

    /// Reads some of the bytes at `offset`, and returns how many. Zero means the end.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;
}

impl ReadAt for File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        FileExt::read_at(self, buffer, offset)
    }
}

/// A position in a file of known length. Unlike the parquet crate's own reader, it shares no cursor between threads.
#[derive(Clone)]
pub(super) struct Source {
    bytes: Arc<dyn ReadAt>,
    len: u64,
    position: u64,
    /// The first read that failed, here or in a clone.
    failure: Arc<OnceLock<io::Error>>,
}

impl Source {
    pub fn new(bytes: Arc<dyn ReadAt>) -> Result<Self> {
        Ok(Self { len: bytes.size()?, bytes, position: 0, failure: Arc::default() })
    }

    /// The parquet crate reports a failed read as it does damage, at times as bare text. This tells the two apart.
    pub fn blame(&self, error: Error) -> Error {
        let failure = self.failure.get().filter(|_| matches!(error.cause(), Error::Damaged(_)));
        failure.map_or(error, |failure| copy_of(failure).into())
    }

    pub fn fetch(&self, start: u64, len: usize) -> Result<Vec<u8>> {
        let inside = start.checked_add(len as u64).is_some_and(|end| end <= self.len);
        ensure!(inside, Damaged, "{len} bytes at offset {start} lie outside the file");
        let mut bytes = memory::zeroed_vec(len)?;
        Self { position: start, ..self.clone() }.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.bytes.read_at(buffer, self.position).inspect(|&count| self.position += count as u64);
        if let Some(error) = read.as_ref().err().filter(|error| error.kind() != io::ErrorKind::Interrupted) {
            self.failure.get_or_init(|| copy_of(error));
        }
        read
    }
}

fn copy_of(error: &io::Error) -> io::Error {
    error.raw_os_error().map_or_else(|| io::Error::new(error.kind(), error.to_string()), io::Error::from_raw_os_error)
}

impl Length for Source {
    fn len(&self) -> u64 {
        self.len
    }
}
