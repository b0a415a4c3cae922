//! Reading keys one at a time, for what is not worth a kernel.

use arrow_buffer::i256;
use half::f16;

use super::{Encoding, Keys, Values};
use crate::{Error, Result};

/// One key's value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar<'a> {
    /// A ready hash.
    Hash(u64),
    /// An integer, in the keys' unit, or a boolean as 0 or 1.
    Integer(i256),
    /// A float.
    Float(f64),
    /// A string or binary value.
    Bytes(&'a [u8]),
}

impl<'a> Keys<'a> {
    /// The key at a position below [`len`](Self::len), or `None` if it is null.
    pub fn get(&self, key: usize) -> Result<Option<Scalar<'a>>> {
        assert!(key < self.len, "there is no key {key}");
        if self.validity.is_some_and(|validity| !validity.get(key)) {
            return Ok(None);
        }
        let outside = || Error::Invalid(format!("key {key} points outside its dictionary or data"));
        let row = self.dictionary.map_or(Some(key), |dictionary| dictionary.value_of(key)).ok_or_else(outside)?;
        if self.dictionary.and_then(|dictionary| dictionary.value_validity).is_some_and(|validity| !validity.get(row)) {
            return Ok(None);
        }
        self.values.get(row).ok_or_else(outside).map(Some)
    }
}

impl<'a> Values<'a> {
    fn get(&self, row: usize) -> Option<Scalar<'a>> {
        let between = |bytes: &'a [u8], [start, end]: [i64; 2]| bytes.get(start.try_into().ok()?..end.try_into().ok()?);
        let string = match *self {
            Self::Packed { encoding, width, bytes } => return Some(encoding.decode(&bytes[row * width..][..width])),
            Self::Booleans(bits) => return Some(Scalar::Integer(i32::from(bits.get(row)).into())),
            Self::Offsets32 { offsets, bytes } => {
                between(bytes, [row, row + 1].map(|at| i32::from_le_bytes(offsets[at]).into()))
            }
            Self::Offsets64 { offsets, bytes } => {
                between(bytes, [row, row + 1].map(|at| i64::from_le_bytes(offsets[at])))
            }
            Self::Views { views, buffers } => buffers.resolve(&views[row]),
            Self::DuckDb(strings) => strings[row].bytes(),
            Self::Slices(strings) => Some(strings[row]),
        };
        string.map(Scalar::Bytes)
    }
}

impl Encoding {
    fn decode(self, bytes: &[u8]) -> Scalar<'_> {
        let widened = |signed: bool| {
            let mut wide = [if signed && bytes[bytes.len() - 1] >= 0x80 { u8::MAX } else { 0 }; 32];
            wide[..bytes.len()].copy_from_slice(bytes);
            i256::from_le_bytes(wide)
        };
        let word = || widened(false).as_i128() as u64;
        match self {
            Self::Hash => Scalar::Hash(word()),
            Self::Integer { signed, .. } => Scalar::Integer(widened(signed)),
            Self::Float { width: 2 } => Scalar::Float(f16::from_bits(word() as u16).into()),
            Self::Float { width: 4 } => Scalar::Float(f32::from_bits(word() as u32).into()),
            Self::Float { .. } => Scalar::Float(f64::from_bits(word())),
            Self::Bytes | Self::Boolean => Scalar::Bytes(bytes),
        }
    }
}
