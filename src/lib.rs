//! Skipstone tells a database engine what it need not read.
//!
//! One rule holds everywhere: a skip is a proof, and every doubt answers "maybe".

#[cfg(target_endian = "big")]
compile_error!("Skipstone reads little-endian files in place, so it needs a little-endian processor");

mod bits;
mod error;
mod memory;
mod simd;

pub mod bloom;
pub mod ffi;
pub mod keys;

pub use error::{Error, Result};
pub use simd::Backend;
