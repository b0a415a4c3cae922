//! A filter as bytes: a header of one cache line, then the blocks. `docs/file-format.md` has the fields.

use std::ops::Deref;

use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout};

use super::{Bloom, BloomView, Layout};
use crate::error::{ensure, fail};
use crate::keys::KeyClass;
use crate::{Error, Result, memory};

const MAGIC: [u8; 4] = *b"SKBF";
const VERSION: u16 = 1;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Header {
    magic: [u8; 4],
    /// Of everything after this field, the blocks included.
    checksum: U32,
    version: U16,
    layout: u8,
    class: [u8; 3],
    reserved: [u8; 2],
    block_count: U64,
    padding: [u8; 40],
}

impl Header {
    fn checksum_with(&self, blocks: &[u8]) -> u32 {
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(&self.as_bytes()[std::mem::offset_of!(Header, version)..]);
        checksum.update(blocks);
        checksum.finalize()
    }
}

impl<S: Deref<Target = [u8]>> Bloom<S> {
    /// How many bytes [`serialize_into`](Self::serialize_into) writes.
    pub fn serialized_len(&self) -> usize {
        size_of::<Header>() + self.blocks.len()
    }

    /// Writes the filter to the front of `bytes`. A poisoned filter is refused.
    pub fn serialize_into(&self, bytes: &mut [u8]) -> Result<()> {
        let len = self.serialized_len();
        ensure!(bytes.len() >= len, Invalid, "the filter needs {len} bytes, and the buffer has {}", bytes.len());
        let (header, blocks) = bytes[..len].split_at_mut(size_of::<Header>());
        header.copy_from_slice(self.header()?.as_bytes());
        blocks.copy_from_slice(&self.blocks);
        Ok(())
    }

    /// The filter as bytes. A poisoned filter is refused.
    pub fn serialize(&self) -> Result<Vec<u8>> {
        memory::concat(&[self.header()?.as_bytes(), &self.blocks])
    }

    fn header(&self) -> Result<Header> {
        if self.poisoned {
            return Err(Error::Poisoned);
        }
        let mut header = Header {
            magic: MAGIC,
            version: VERSION.into(),
            layout: self.layout as u8,
            class: KeyClass::encode(self.class),
            block_count: (self.block_count() as u64).into(),
            ..Header::new_zeroed()
        };
        header.checksum = header.checksum_with(&self.blocks).into();
        Ok(header)
    }
}

impl<'a> BloomView<'a> {
    /// Checks a serialised filter, and probes it where it lies. Any alignment works, and 64 bytes is fastest.
    pub fn deserialize(bytes: &'a [u8]) -> Result<Self> {
        ensure!(bytes.starts_with(&MAGIC), Damaged, "the bytes are not a Skipstone Bloom filter");
        let Ok((header, blocks)) = Header::ref_from_prefix(bytes) else {
            fail!(Damaged, "the Bloom filter is cut short");
        };
        let version = header.version.get();
        ensure!(
            version <= VERSION,
            Unsupported,
            "the Bloom filter has format version {version}, and this release reads up to {VERSION}"
        );
        let intact = header.checksum == header.checksum_with(blocks);
        ensure!(intact, Damaged, "the Bloom filter is damaged or cut short: its checksum does not match");
        let layout = Layout::from_code(header.layout.into())?;
        match Self::from_bitset(layout, KeyClass::decode(header.class)?, blocks) {
            Ok(view) if header.block_count == view.block_count() as u64 => Ok(view),
            _ => fail!(Damaged, "the Bloom filter's header does not fit its blocks"),
        }
    }
}
