//! A filter as a Parquet file stores it: a Thrift header, then the bitset.

use std::ops::Deref;

use super::{Bloom, BloomView, Layout};
use crate::error::{ensure, fail};
use crate::keys::KeyClass;
use crate::thrift::Struct;
use crate::{Error, Result};

/// Parquet's C++ and Java readers refuse a larger bitset.
pub(super) const MAX_PARQUET_BYTES: usize = 128 << 20;

const NUM_BYTES: i16 = 1;
/// The algorithm, hash and compression. Each is a union, of which only the first variant is defined: split blocks,
/// XXH64 and none.
const METHODS: [i16; 3] = [2, 3, 4];

/// The header before a Parquet filter's bitset.
pub(crate) struct ParquetHeader<'a> {
    #[cfg_attr(not(feature = "parquet"), expect(dead_code))]
    pub fields: Struct<'a>,
    pub len: usize,
    pub bitset_len: usize,
}

impl<'a> ParquetHeader<'a> {
    /// Reads a header from the front of `bytes`, unless it is of a kind of filter that is not understood.
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let mut rest = bytes;
        let fields = Struct::read(&mut rest)?;
        let is_standard = |id| fields.get_struct(id).is_some_and(|method| method.ids().eq([1]));
        let bitset_len = usize::try_from(fields.get_i32(NUM_BYTES)?).ok()?;
        let understood = METHODS.into_iter().all(is_standard) && bitset_len > 0 && bitset_len.is_multiple_of(32);
        understood.then_some(Self { fields, len: bytes.len() - rest.len(), bitset_len })
    }
}

impl<S: Deref<Target = [u8]>> Bloom<S> {
    /// The header that a Parquet file stores before this filter's [`bitset`](Self::bitset).
    ///
    /// The filter has the Parquet layout, and a size that every reader takes: a power of two, up to 128 MiB.
    pub fn parquet_header(&self) -> Result<Vec<u8>> {
        self.parquet_header_fields().map(|fields| fields.to_bytes())
    }

    pub(crate) fn parquet_header_fields(&self) -> Result<Struct<'static>> {
        if self.poisoned {
            return Err(Error::Poisoned);
        }
        let len = self.blocks.len();
        ensure!(self.layout == Layout::Parquet, Invalid, "a Parquet file cannot hold a {} filter", self.layout);
        ensure!(
            len.is_power_of_two() && len <= MAX_PARQUET_BYTES,
            Invalid,
            "some Parquet readers refuse a filter of {len} bytes: it must be a power of two, up to 128 MiB"
        );
        let (mut header, mut first_variant) = (Struct::default(), Struct::default());
        first_variant.set_struct(1, &Struct::default());
        header.set_i32(NUM_BYTES, len as i32);
        METHODS.into_iter().for_each(|id| header.set_struct(id, &first_variant));
        Ok(header)
    }
}

impl<'a> BloomView<'a> {
    /// Probes a Parquet filter, header and bitset, where it lies at the front of `bytes`. The format does not record
    /// the keys' class, so the caller says what it is.
    pub fn from_parquet(bytes: &'a [u8], class: Option<KeyClass>) -> Result<Self> {
        let Some(header) = ParquetHeader::read(bytes) else {
            fail!(Unsupported, "the bytes do not start with the header of an uncompressed, XXH64, split-block filter");
        };
        let Some(bitset) = bytes[header.len..].get(..header.bitset_len) else {
            fail!(Damaged, "the Parquet filter is cut short: its header promises {} bytes", header.bitset_len);
        };
        Self::from_bitset(Layout::Parquet, class, bitset)
    }
}
