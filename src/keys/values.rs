//! The ways in which a column's values can lie in memory.

use arrow_buffer::Buffer;

use super::foreign::{DuckDbString, ForeignBuffers};
use super::{Domain, Hashing, INLINE_BYTES};
use crate::bits::Bits;

/// How one value is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Hash,
    Boolean,
    /// 1, 2, 4, 8, 16 or 32 bytes wide.
    Integer {
        width: u8,
        signed: bool,
    },
    /// 2, 4 or 8 bytes wide.
    Float {
        width: u8,
    },
    Bytes,
}

impl Encoding {
    /// The domain in which such values are hashed: none for ready hashes, or the reason why they cannot be.
    #[inline(always)]
    pub(crate) fn domain(self, hashing: Hashing) -> Result<Option<Domain>, &'static str> {
        Ok(Some(match (self, hashing) {
            (Self::Hash, _) => return Ok(None),
            (Self::Bytes, Hashing::Native) => Domain::Bytes,
            (Self::Bytes, Hashing::Parquet) => Domain::ParquetBytes,
            (Self::Bytes, Hashing::Redis) => Domain::RedisBytes,
            (_, Hashing::Redis) => return Err("the Redis layout takes only byte strings: pass a number as its text"),
            (Self::Boolean | Self::Integer { .. }, Hashing::Native) => Domain::Integer,
            (Self::Float { .. }, Hashing::Native) => Domain::Float,
            (Self::Boolean, _) => return Err("Parquet writers disagree on how to hash booleans"),
            (Self::Integer { width: ..=4, .. }, _) => Domain::ParquetInt32,
            (Self::Integer { width: 8, .. }, _) => Domain::ParquetInt64,
            (Self::Integer { .. }, _) => {
                return Err("Parquet has no integer wider than 64 bits: pass a decimal as the file stores it");
            }
            (Self::Float { width: 2 }, _) => Domain::ParquetFloat16,
            (Self::Float { width: 4 }, _) => Domain::ParquetFloat,
            (Self::Float { .. }, _) => Domain::ParquetDouble,
        }))
    }
}

/// Values as little-endian bytes, so that nothing needs to be aligned.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Values<'a> {
    /// Values of one width, end to end.
    Packed {
        encoding: Encoding,
        width: usize,
        bytes: &'a [u8],
    },
    Booleans(Bits<'a>),
    Offsets32 {
        offsets: &'a [[u8; 4]],
        bytes: &'a [u8],
    },
    Offsets64 {
        offsets: &'a [[u8; 8]],
        bytes: &'a [u8],
    },
    Views {
        views: &'a [[u8; 16]],
        buffers: ViewBuffers<'a>,
    },
    DuckDb(&'a [DuckDbString<'a>]),
    Slices(&'a [&'a [u8]]),
}

impl<'a> Values<'a> {
    /// A row's bytes, unless they lie outside their buffer. The row is not null, and not a boolean.
    #[inline(always)]
    pub fn string(&self, row: usize) -> Option<&'a [u8]> {
        match *self {
            Self::Offsets32 { offsets, bytes } => {
                let [start, end] = offsets.get(row..)?.first_chunk()?.map(|offset| u32::from_le_bytes(offset) as usize);
                bytes.get(start..end)
            }
            Self::Offsets64 { offsets, bytes } => {
                let [start, end] = offsets.get(row..)?.first_chunk()?.map(|offset| u64::from_le_bytes(offset) as usize);
                bytes.get(start..end)
            }
            Self::Views { views, buffers } => {
                // Rows that are compared in full are mostly long, so unlike in hashing, a branch is the faster way.
                let (view, [len, _, number, start]) = (views.get(row)?, fields(views.get(row)?));
                if len <= INLINE_BYTES { view.get(4..4 + len) } else { buffers.get(number)?.get(start..start + len) }
            }
            Self::DuckDb(strings) => strings.get(row)?.bytes(),
            Self::Slices(strings) => strings.get(row).copied(),
            Self::Packed { width, bytes, .. } => bytes.get(row * width..(row + 1) * width),
            Self::Booleans(_) => None,
        }
    }

    /// The 16-byte views, each of which starts with a length and four bytes of its string.
    #[inline(always)]
    pub fn views(&self) -> Option<&'a [u8]> {
        match *self {
            Self::Views { views, .. } => Some(views.as_flattened()),
            Self::DuckDb(strings) => Some(zerocopy::IntoBytes::as_bytes(strings)),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn encoding(&self) -> Encoding {
        match self {
            Self::Packed { encoding, .. } => *encoding,
            Self::Booleans(_) => Encoding::Boolean,
            _ => Encoding::Bytes,
        }
    }

    /// Whether the slot of a null may point anywhere, and so must not be read.
    pub fn has_wild_nulls(&self) -> bool {
        matches!(self, Self::Views { .. } | Self::DuckDb(_))
    }
}

/// Where the long strings of a view array lie.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ViewBuffers<'a> {
    Arrow(&'a [Buffer]),
    Foreign(ForeignBuffers<'a>),
}

/// A view's length, first bytes, buffer and offset.
#[inline(always)]
fn fields(view: &[u8; 16]) -> [usize; 4] {
    let fields: [u32; 4] = zerocopy::transmute!(*view);
    fields.map(|field| field as usize)
}

impl<'a> ViewBuffers<'a> {
    #[inline(always)]
    fn get(self, number: usize) -> Option<&'a [u8]> {
        match self {
            Self::Arrow(buffers) => buffers.get(number).map(Buffer::as_slice),
            Self::Foreign(buffers) => buffers.get(number),
        }
    }

    /// The string that a view stands for, unless it points outside the buffers.
    #[inline(always)]
    pub fn resolve(self, view: &'a [u8; 16]) -> Option<&'a [u8]> {
        use std::hint::select_unpredictable as select;

        let [len, _, number, start] = fields(view);
        // Short and long strings mix freely, so both are worked out and no branch depends on which it is.
        let inline = len <= INLINE_BYTES;
        let buffer = self.get(select(inline, 0, number));
        let (source, start) = select(inline, (&view[..], 4), (buffer.unwrap_or_default(), start));
        source.get(start..start.checked_add(len)?)
    }
}
