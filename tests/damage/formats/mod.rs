//! Everything that the library parses: samples of it, and what is done with bytes that claim to be it.
//!
//! The fuzz targets are these same formats, so the tests keep them compiling.

pub mod bloom;
pub mod cuckoo;
#[cfg(feature = "parquet")]
#[allow(dead_code)]
#[path = "../../support/files.rs"]
pub mod files;
#[cfg(feature = "parquet")]
pub mod manifest;
pub mod minmax;
#[cfg(feature = "parquet")]
pub mod parquet;
pub mod rows;
pub mod segment;
#[cfg(feature = "parquet")]
pub mod text;

use skipstone::Result;

pub trait Format {
    /// Small and valid, and between them with every part that the format can have.
    fn samples() -> Vec<Vec<u8>>;

    /// Makes the checksums fit, so that the code behind them is reached.
    fn reseal(_bytes: &mut [u8]) {}

    /// Parses any bytes and uses the result. It panics if that breaks a promise which holds whatever the contents.
    fn exercise(bytes: &[u8]) -> Result<()>;
}

/// Stores a checksum, if there is room for it.
fn put_checksum(bytes: &mut [u8], offset: usize, checksum: u32) {
    if let Some(field) = bytes.get_mut(offset..offset + 4) {
        field.copy_from_slice(&checksum.to_le_bytes());
    }
}

/// For the filters and partial states.
fn reseal_envelope(bytes: &mut [u8]) {
    put_checksum(bytes, 4, crc32fast::hash(bytes.get(8..).unwrap_or_default()));
}

/// Keys that any filter takes, whatever its class. The samples hold the first few.
pub fn hashes(numbers: std::ops::Range<u64>) -> Vec<u64> {
    numbers.map(|number| (number + 1).pow(3).wrapping_mul(0xd134_2543_de82_ef95).rotate_left(17)).collect()
}

/// Replaces the first occurrence, if there is one.
pub fn replaced(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let found = bytes.windows(old.len()).position(|window| window == old);
    found.map_or_else(|| bytes.to_vec(), |start| [&bytes[..start], new, &bytes[start + old.len()..]].concat())
}
