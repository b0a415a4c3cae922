//! A filter as bytes, whole or in chunks.

use std::borrow::Cow;
use std::ops::Deref;

use super::header::HEADER_LEN;
use super::{Cuckoo, Layout};
use crate::error::{check_room, ensure};
use crate::{Result, memory};

/// The size of RedisBloom's largest chunks.
pub const MAX_CHUNK_BYTES: usize = 16 << 20;

/// A piece of a dump.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chunk<'a> {
    /// Asks for the next chunk, and tells the loader where this one goes. It is 1 for the header, and otherwise one
    /// more than the offset of the chunk's end among the bytes that follow the header.
    pub cursor: u64,
    /// Never empty.
    pub bytes: Cow<'a, [u8]>,
}

/// Checks a request for a chunk. Gives the offset in the body that it asks for, or `None` for the header.
pub(super) fn body_offset(cursor: u64, max_len: usize) -> Result<Option<u64>> {
    ensure!(max_len > 0, Invalid, "a chunk needs room for a byte");
    Ok(cursor.checked_sub(1))
}

impl<S: Deref<Target = [u8]>> Cuckoo<S> {
    /// How many bytes [`serialize_into`](Self::serialize_into) writes.
    pub fn serialized_len(&self) -> usize {
        HEADER_LEN + self.byte_size() as usize
    }

    /// Writes the filter, of either layout, with a version and checksums, to the front of `bytes`.
    pub fn serialize_into(&self, mut bytes: &mut [u8]) -> Result<()> {
        let len = self.serialized_len();
        check_room("cuckoo filter", len, bytes.len())?;
        let header = self.header();
        [&header[..]]
            .into_iter()
            .chain(self.regions())
            .try_for_each(|part| Ok(std::io::Write::write_all(&mut bytes, part)?))
    }

    /// The filter as bytes.
    pub fn serialize(&self) -> Result<Vec<u8>> {
        let mut bytes = memory::zeroed_vec(self.serialized_len())?;
        self.serialize_into(&mut bytes)?;
        Ok(bytes)
    }

    /// The chunk after `cursor`, or `None` at the end. Cursor 0 gives the header, of at most 128 bytes, and any other
    /// chunk has at most `max_len`. The filter must not change until the end.
    ///
    /// In the Redis layout, with [`MAX_CHUNK_BYTES`], these are the replies of CF.SCANDUMP.
    pub fn dump(&self, cursor: u64, max_len: usize) -> Result<Option<Chunk<'_>>> {
        let Some(mut skipped) = body_offset(cursor, max_len)? else {
            let header = if self.options.layout == Layout::Redis { self.redis_header() } else { self.header() };
            return Ok(Some(Chunk { cursor: 1, bytes: header.into() }));
        };
        // Only sub-filters of one size can be thousands, and those are passed over by arithmetic.
        let first_len = self.tables[0].bytes.len() as u64;
        let passed = if self.options.expansion == 1 { (skipped / first_len).min(self.tables.len() as u64) } else { 0 };
        skipped -= passed * first_len;
        for region in self.regions_from(passed as usize) {
            if let Some(after) = skipped.checked_sub(region.len() as u64) {
                skipped = after;
                continue;
            }
            let rest = &region[skipped as usize..];
            let bytes = &rest[..rest.len().min(max_len)];
            return Ok(Some(Chunk { cursor: cursor + bytes.len() as u64, bytes: bytes.into() }));
        }
        Ok(None)
    }
}
