//! A filter as bytes: one cache line of headers, then the blocks. `docs/file-format.md` has the fields.

use std::ops::Deref;

use zerocopy::little_endian::U64;
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::{Bloom, BloomView, Layout};
use crate::envelope::Envelope;
use crate::error::fail;
use crate::keys::KeyClass;
use crate::{Error, Result, memory};

const ENVELOPE: Envelope = Envelope { name: "Bloom filter", magic: *b"SKBF", version: crate::format_version::BLOOM };

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Header {
    layout: u8,
    class: [u8; 3],
    reserved: [u8; 2],
    block_count: U64,
    padding: [u8; 40],
}

impl<S: Deref<Target = [u8]>> Bloom<S> {
    /// How many bytes [`serialize_into`](Self::serialize_into) writes.
    pub fn serialized_len(&self) -> usize {
        Envelope::body_offset::<Header>() + self.blocks.len()
    }

    /// Writes the filter to the front of `bytes`. A poisoned filter is refused.
    pub fn serialize_into(&self, bytes: &mut [u8]) -> Result<()> {
        if self.poisoned {
            return Err(Error::Poisoned);
        }
        let header = Header {
            layout: self.layout as u8,
            class: KeyClass::encode(self.class),
            block_count: (self.block_count() as u64).into(),
            ..Header::new_zeroed()
        };
        ENVELOPE.body_of::<Header>(bytes, self.blocks.len())?.copy_from_slice(&self.blocks);
        ENVELOPE.seal(&header, bytes, self.blocks.len());
        Ok(())
    }

    /// The filter as bytes. A poisoned filter is refused.
    pub fn serialize(&self) -> Result<Vec<u8>> {
        let mut bytes = memory::zeroed_vec(self.serialized_len())?;
        self.serialize_into(&mut bytes)?;
        Ok(bytes)
    }
}

impl<'a> BloomView<'a> {
    /// Checks a serialised filter, and probes it where it lies. Any alignment works, and 64 bytes is fastest.
    pub fn deserialize(bytes: &'a [u8]) -> Result<Self> {
        let (header, blocks) = ENVELOPE.open::<Header>(bytes)?;
        match Self::from_bitset(Layout::from_code(header.layout.into())?, KeyClass::decode(header.class)?, blocks) {
            Ok(view) if header.block_count == view.block_count() as u64 => Ok(view),
            _ => fail!(Damaged, "the Bloom filter's header does not fit its blocks"),
        }
    }
}
