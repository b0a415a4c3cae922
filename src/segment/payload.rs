//! The payload of an open segment, checked a chunk at a time before its first use.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use zerocopy::FromZeros;

use super::format::CHUNK;
use crate::error::{ensure, fail};
use crate::summary::Stored;
use crate::{Error, Result};

/// A bit for each chunk that has passed its check. It is made at the first read, so that opening does not grow with
/// the payload.
#[derive(Default)]
pub(super) struct CheckedChunks(OnceLock<Box<[AtomicU64]>>);

/// A section, or the whole payload.
#[derive(Clone, Copy)]
pub(super) struct Section<'a> {
    pub payload: &'a [u8],
    pub checksums: &'a [[u8; 4]],
    pub checked: &'a CheckedChunks,
    /// `start + len` is within the payload.
    pub start: u64,
    pub len: u64,
}

impl<'a> Section<'a> {
    pub fn whole(self) -> Result<&'a [u8]> {
        self.part(0..self.len)
    }

    #[inline(always)]
    fn part(&self, range: Range<u64>) -> Result<&'a [u8]> {
        if range.start > range.end || range.end > self.len {
            fail!(Damaged, "the segment is damaged: a summary points outside itself");
        }
        let range = (self.start + range.start) as usize..(self.start + range.end) as usize;
        for chunk in range.start / CHUNK..range.end.div_ceil(CHUNK) {
            // The bytes never change, so a check by any thread holds for all and needs no ordering.
            let word = self.checked.0.get().map_or(0, |bits| bits[chunk / 64].load(Ordering::Relaxed));
            if word >> (chunk % 64) & 1 == 0 {
                self.check(chunk)?;
            }
        }
        Ok(&self.payload[range])
    }

    #[cold]
    fn check(&self, chunk: usize) -> Result<()> {
        let bytes = &self.payload[chunk * CHUNK..self.payload.len().min((chunk + 1) * CHUNK)];
        let intact = crc32fast::hash(bytes) == u32::from_le_bytes(self.checksums[chunk]);
        ensure!(intact, Damaged, "the segment is damaged: chunk {chunk} does not match its checksum");
        self.checked_bits()?[chunk / 64].fetch_or(1 << (chunk % 64), Ordering::Relaxed);
        Ok(())
    }

    fn checked_bits(self) -> Result<&'a [AtomicU64]> {
        if let Some(bits) = self.checked.0.get() {
            return Ok(bits);
        }
        let words = self.checksums.len().div_ceil(64);
        let bits = <[AtomicU64]>::new_box_zeroed_with_elems(words).map_err(|_| Error::OutOfMemory(8 * words as u64))?;
        Ok(self.checked.0.get_or_init(|| bits))
    }
}

impl Stored for Section<'_> {
    #[inline(always)]
    fn read(&self, range: Range<u64>) -> Result<&[u8]> {
        self.part(range)
    }
}
