//! Skipstone tells a database engine what it need not read.
//!
//! One rule holds everywhere: a skip is a proof, and every doubt answers "maybe".

#[cfg(target_endian = "big")]
compile_error!("Skipstone reads little-endian files in place, so it needs a little-endian processor");

mod bits;
mod durable;
mod envelope;
mod error;
mod memory;
mod parallel;
mod simd;
mod summary;
mod thrift;
mod varint;

pub mod advisor;
pub mod bloom;
pub mod cuckoo;
pub mod ffi;
pub mod keys;
pub mod order;
#[cfg(feature = "parquet")]
pub mod parquet;
pub mod predicate;
pub mod segment;
#[cfg(feature = "parquet")]
pub mod table;

pub use error::{Error, Result};
pub use simd::Backend;
