//! A value of some column's type.

use arrow_buffer::i256;

use crate::keys::{Hashing, Scalar, hash_key, hash_wide_integer};

/// A key of some column.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// In the column's unit.
    Integer(i256),
    /// Rounded to the column's width.
    Float(f64),
    /// Text, binary data or a UUID.
    Bytes(Vec<u8>),
}

impl Value {
    /// Ready hashes have no value.
    pub(crate) fn of(scalar: Scalar) -> Option<Self> {
        match scalar {
            Scalar::Hash(_) => None,
            Scalar::Integer(integer) => Some(Self::Integer(integer)),
            Scalar::Float(float) => Some(Self::Float(float)),
            Scalar::Bytes(bytes) => Some(Self::Bytes(bytes.to_vec())),
        }
    }

    /// The key's hash under [`Hashing::Native`].
    pub fn native_hash(&self) -> u64 {
        match self {
            Self::Integer(integer) => hash_wide_integer(&integer.to_le_bytes(), true),
            Self::Float(float) => hash_key(Hashing::Native, float),
            Self::Bytes(bytes) => hash_key(Hashing::Native, bytes.as_slice()),
        }
    }

    pub(crate) fn is_nan(&self) -> bool {
        matches!(self, Self::Float(float) if float.is_nan())
    }

    /// Bytes that compare as the values of one type do, NaN apart. Summaries store these.
    pub(crate) fn sort_key(&self) -> Vec<u8> {
        match self {
            Self::Integer(integer) => {
                let (bytes, filler) = (integer.to_be_bytes(), if integer.is_negative() { u8::MAX } else { 0 });
                let digits = &bytes[bytes.iter().take_while(|&&byte| byte == filler).count()..];
                [&[(0x80 + digits.len() as u8) ^ filler], digits].concat()
            }
            Self::Float(float) => {
                // Adding zero turns a negative zero into the other.
                let bits = (float + 0.0).to_bits();
                (bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)).to_be_bytes().to_vec()
            }
            Self::Bytes(bytes) => bytes.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sort_keys_rise_with_the_values() {
        let small = [-65_537, -65_536, -257, -256, -255, -2, -1, 0, 1, 255, 256, i64::MAX].map(i256::from);
        let integers = [&[i256::MIN][..], &small, &[i256::MAX]].concat().into_iter().map(Value::Integer).collect();
        let floats = [f64::NEG_INFINITY, -1.0, -5e-324, -0.0, 5e-324, 1.5, f64::INFINITY].map(Value::Float).to_vec();
        for values in [integers, floats] {
            assert!(values.is_sorted_by(|a, b| a.sort_key() < b.sort_key()));
        }
        assert_eq!(Value::Float(-0.0).sort_key(), Value::Float(0.0).sort_key());
    }
}
