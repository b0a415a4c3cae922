//! The layout of a segment: header, payload, chunk checksums, directory, names. `docs/file-format.md` has the fields.

use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

/// The most zones in one segment.
pub const MAX_ZONES: usize = 1 << 28;
/// The longest name of a column, filter or note.
pub const MAX_NAME_BYTES: usize = u16::MAX as usize;

pub(super) const MAGIC: [u8; 8] = *b"SKIPSEG\n";
/// Raised when an older reader would go wrong. New kinds of section need no new version.
pub(super) const MAJOR_VERSION: u16 = crate::format_version::SEGMENT;

/// The payload is checked in pieces of this size, so a lookup checks little more than it reads.
pub(super) const CHUNK: usize = 4096;
/// Sections start on a cache line.
pub(super) const SECTION_ALIGNMENT: usize = 64;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct Header {
    pub magic: [u8; 8],
    pub major_version: U16,
    pub minor_version: U16,
    pub section_count: U32,
    pub zone_count: U64,
    pub payload_len: U64,
    /// Of the directory and the names together.
    pub directory_len: U64,
    /// A hash of the contents.
    pub id: U64,
    pub reserved: [u8; 8],
    pub directory_checksum: U32,
    /// Of the header up to here.
    pub checksum: U32,
}

impl Header {
    pub fn computed_checksum(&self) -> U32 {
        crc32fast::hash(&self.as_bytes()[..std::mem::offset_of!(Header, checksum)]).into()
    }
}

/// What a section holds. Readers pass over kinds that they do not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u16)]
pub(super) enum Kind {
    /// A column's Bloom filter for each zone. The tag is the column's type.
    ZoneBlooms = 1,
    /// A serialised Bloom filter.
    Bloom = 2,
    /// Bytes that mean something to the host.
    Note = 3,
    /// A serialised cuckoo filter.
    Cuckoo = 4,
    /// A column's bounds and value set in each zone. The tag is the column's type.
    Bounds = 5,
    /// A column's Cuckoo Index. The tag is the column's type.
    CuckooIndex = 6,
}

/// The directory is in order of kind, name and tag, with none twice.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct Entry {
    pub kind: U16,
    pub name_len: U16,
    pub tag: [u8; 4],
    /// Within the names.
    pub name_start: U64,
    /// Within the payload.
    pub start: U64,
    pub len: U64,
}

impl Entry {
    /// What a summary takes for each zone, whatever the zone holds.
    pub fn least_len(&self, zone_count: u64) -> u64 {
        let bits = [(Kind::ZoneBlooms, 64), (Kind::Bounds, 32), (Kind::CuckooIndex, 1)];
        bits.into_iter().find(|(kind, _)| self.kind == *kind as u16).map_or(0, |(_, bits)| zone_count * bits / 8)
    }
}
