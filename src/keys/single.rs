//! One key at a time, and the Rust types that can be keys.

use half::f16;
use zerocopy::{Immutable, IntoBytes};

use super::hash::{float_word, hash_wide_integer};
use super::values::Encoding;
use super::{Hashing, Keys};
use crate::simd::Word;

/// A hash that the caller computed. Every filter accepts it, so the caller vouches that a key always gets the same
/// one, with all 64 bits well mixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct ReadyHash(pub u64);

/// A value that a filter takes as a single key: an integer, a float, a string, bytes or a [`ReadyHash`].
pub trait Key: sealed::Key {}

/// A fixed-width key. A slice of them converts to [`Keys`].
pub trait FixedKey: Key + IntoBytes + Immutable + Sized {}

pub(crate) mod sealed {
    use super::{Encoding, Hashing};

    pub trait Key {
        const ENCODING: Encoding;

        /// Meaningful only if `ENCODING` has a domain under `hashing`.
        fn hash(&self, hashing: Hashing) -> u64;

        /// The value, if it is a float.
        #[inline(always)]
        fn float(&self) -> Option<f64> {
            None
        }
    }
}

impl Key for ReadyHash {}
impl FixedKey for ReadyHash {}
impl sealed::Key for ReadyHash {
    const ENCODING: Encoding = Encoding::Hash;

    #[inline(always)]
    fn hash(&self, _: Hashing) -> u64 {
        self.0
    }
}

macro_rules! integer_keys {
    ($($type:ty),+) => {$(
        impl Key for $type {}
        impl FixedKey for $type {}
        impl sealed::Key for $type {
            const ENCODING: Encoding = Encoding::Integer { width: size_of::<Self>() as u8, signed: Self::MIN != 0 };

            #[inline(always)]
            fn hash(&self, hashing: Hashing) -> u64 {
                match size_of::<Self>() {
                    width @ ..=8 => hashing.of_words(Word(*self as u64), width).0,
                    _ => hash_wide_integer(self.as_bytes(), Self::MIN != 0),
                }
            }
        }
    )+};
}

macro_rules! float_keys {
    ($($type:ty),+) => {$(
        impl Key for $type {}
        impl FixedKey for $type {}
        impl sealed::Key for $type {
            const ENCODING: Encoding = Encoding::Float { width: size_of::<Self>() as u8 };

            #[inline(always)]
            fn hash(&self, hashing: Hashing) -> u64 {
                match hashing {
                    Hashing::Native => hashing.of_words(Word(float_word(f64::from(*self))), 8).0,
                    _ => hashing.of_bytes(self.as_bytes()),
                }
            }

            #[inline(always)]
            fn float(&self) -> Option<f64> {
                Some(f64::from(*self))
            }
        }
    )+};
}

integer_keys!(i8, i16, i32, i64, i128, u8, u16, u32, u64, u128);
float_keys!(f16, f32, f64);

impl Key for [u8] {}
impl sealed::Key for [u8] {
    const ENCODING: Encoding = Encoding::Bytes;

    #[inline(always)]
    fn hash(&self, hashing: Hashing) -> u64 {
        hashing.of_bytes(self)
    }
}

impl Key for str {}
impl sealed::Key for str {
    const ENCODING: Encoding = Encoding::Bytes;

    #[inline(always)]
    fn hash(&self, hashing: Hashing) -> u64 {
        hashing.of_bytes(self.as_bytes())
    }
}

impl<K: Key + ?Sized> Key for &K {}
impl<K: Key + ?Sized> sealed::Key for &K {
    const ENCODING: Encoding = K::ENCODING;

    #[inline(always)]
    fn hash(&self, hashing: Hashing) -> u64 {
        K::hash(self, hashing)
    }

    #[inline(always)]
    fn float(&self) -> Option<f64> {
        K::float(self)
    }
}

impl<'a, K: FixedKey> From<&'a [K]> for Keys<'a> {
    #[inline]
    fn from(keys: &'a [K]) -> Self {
        Keys::packed(K::ENCODING, size_of::<K>(), keys.as_bytes(), keys.len())
    }
}
