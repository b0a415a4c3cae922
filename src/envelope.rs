//! What every small serialised object starts with: a magic number, a checksum and a version.

use zerocopy::little_endian::{U16, U32};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::Result;
use crate::error::{ensure, fail};

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Prefix {
    magic: [u8; 4],
    /// CRC-32 of everything after this field.
    checksum: U32,
    version: U16,
}

const CHECKED_FROM: usize = std::mem::offset_of!(Prefix, version);

/// One kind of serialised object: the prefix, a header of its own, and a body.
pub(crate) struct Envelope {
    pub name: &'static str,
    pub magic: [u8; 4],
    pub version: u16,
}

impl Envelope {
    /// Where the body starts, after a header of type `H`.
    pub const fn body_offset<H>() -> usize {
        size_of::<Prefix>() + size_of::<H>()
    }

    /// The part of `bytes` that a body of `len` bytes is to be written to.
    pub fn body_of<'a, H>(&self, bytes: &'a mut [u8], len: usize) -> Result<&'a mut [u8]> {
        let (start, capacity) = (Self::body_offset::<H>(), bytes.len());
        match bytes.get_mut(start..start + len) {
            Some(body) => Ok(body),
            None => fail!(Invalid, "the {} needs {} bytes, and the buffer has {capacity}", self.name, start + len),
        }
    }

    /// Completes an object whose body, of `len` bytes, is in place, and returns its whole length.
    pub fn seal<H: IntoBytes + Immutable>(&self, header: &H, bytes: &mut [u8], len: usize) -> usize {
        let bytes = &mut bytes[..Self::body_offset::<H>() + len];
        let mut prefix = Prefix { magic: self.magic, checksum: U32::ZERO, version: self.version.into() };
        bytes[..Self::body_offset::<H>()].copy_from_slice(&[prefix.as_bytes(), header.as_bytes()].concat());
        prefix.checksum = crc32fast::hash(&bytes[CHECKED_FROM..]).into();
        bytes[..size_of::<Prefix>()].copy_from_slice(prefix.as_bytes());
        bytes.len()
    }

    /// Checks an object, and returns its header and body.
    pub fn open<'a, H: FromBytes + KnownLayout + Immutable + Unaligned>(
        &self,
        bytes: &'a [u8],
    ) -> Result<(&'a H, &'a [u8])> {
        let Self { name, magic, version: newest } = self;
        ensure!(bytes.starts_with(magic), Damaged, "the bytes are not a Skipstone {name}");
        let Ok((prefix, rest)) = Prefix::ref_from_prefix(bytes) else { fail!(Damaged, "the {name} is cut short") };
        let version = prefix.version.get();
        ensure!(
            version <= *newest,
            Unsupported,
            "the {name} has format version {version}, and this release reads up to {newest}"
        );
        let intact = prefix.checksum == crc32fast::hash(&bytes[CHECKED_FROM..]);
        ensure!(intact, Damaged, "the {name} is damaged or cut short: its checksum does not match");
        H::ref_from_prefix(rest).or_else(|_| fail!(Damaged, "the {name} is cut short"))
    }
}
