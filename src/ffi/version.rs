//! Which release this is, and what it can read.

use std::ffi::c_char;

use crate::{Backend, format_version};

/// The header's release, such as 1 for 1.2.3.
pub const SKS_VERSION_MAJOR: u32 = 0;
/// Such as 2 for 1.2.3.
pub const SKS_VERSION_MINOR: u32 = 1;
/// Such as 3 for 1.2.3.
pub const SKS_VERSION_PATCH: u32 = 0;
/// The three as one number that only rises, such as 1002003. It works in `#if`.
pub const SKS_VERSION_NUMBER: u32 = SKS_VERSION_MAJOR * 1_000_000 + SKS_VERSION_MINOR * 1000 + SKS_VERSION_PATCH;

/// A serialised Bloom filter.
pub const SKS_FORMAT_BLOOM: u32 = 1;
/// The serialised state of an adaptive filter.
pub const SKS_FORMAT_ADAPTIVE: u32 = 2;
/// A serialised or dumped cuckoo filter, but for dumps in the Redis layout.
pub const SKS_FORMAT_CUCKOO: u32 = 3;
/// The serialised state of a min and max aggregate, grouped or not.
pub const SKS_FORMAT_MINMAX: u32 = 4;
/// A segment.
pub const SKS_FORMAT_SEGMENT: u32 = 5;
/// The manifest of a table's index.
pub const SKS_FORMAT_MANIFEST: u32 = 6;

/// The library's version, such as "0.1.0".
///
/// Ownership: the string is static. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn sks_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The library's SKS_VERSION_NUMBER. If it is no lower than the header's, the library has all that the header has.
///
/// Ownership: nothing is passed. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn sks_version_number() -> u32 {
    SKS_VERSION_NUMBER
}

/// The newest version of one of SKS_FORMAT_* that the library writes. It reads that and every earlier one. It is 0 for
/// a format that the library lacks.
///
/// Ownership: nothing is passed. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn sks_format_version(format: u32) -> u32 {
    u32::from(match format {
        SKS_FORMAT_BLOOM => format_version::BLOOM,
        SKS_FORMAT_ADAPTIVE => format_version::ADAPTIVE,
        SKS_FORMAT_CUCKOO => format_version::CUCKOO,
        SKS_FORMAT_MINMAX => format_version::MINMAX,
        SKS_FORMAT_SEGMENT => format_version::SEGMENT,
        SKS_FORMAT_MANIFEST if cfg!(feature = "parquet") => format_version::MANIFEST,
        _ => 0,
    })
}

/// The instruction set in use: "avx512", "avx2", "neon" or "portable". It is the fastest that the processor has,
/// unless the environment variable SKIPSTONE_SIMD names a lower one.
///
/// Ownership: the string is static. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn sks_simd_backend() -> *const c_char {
    Backend::active().c_name().as_ptr()
}
