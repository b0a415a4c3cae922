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
        Ok(Some(self.values.encoding().decode(self.stored(key).ok_or_else(outside)?)))
    }

    /// The bytes of a key that is not null, unless they lie out of range. Equal bytes mean equal keys.
    #[inline]
    pub(crate) fn stored(&self, key: usize) -> Option<&'a [u8]> {
        let row = self.dictionary.as_ref().map_or(Some(key), |dictionary| dictionary.value_of(key))?;
        match self.values {
            Values::Booleans(bits) => Some(if bits.get(row) { &[1] } else { &[0] }),
            _ => self.values.string(row),
        }
    }
}

impl Encoding {
    pub(crate) fn decode(self, bytes: &[u8]) -> Scalar<'_> {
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
            Self::Boolean => Scalar::Integer(widened(false)),
            Self::Bytes => Scalar::Bytes(bytes),
        }
    }
}
