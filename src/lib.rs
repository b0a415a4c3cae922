//! Skipstone tells a database engine what it need not read.
//!
//! One rule holds everywhere: a skip is a proof, and every doubt answers "maybe".
//!
//! | To | Start with |
//! |---|---|
//! | Filter a join or a lookup | [`bloom::BloomFilter`], or [`bloom::AdaptiveBloom`] if the count is unknown |
//! | Delete keys too | [`cuckoo::CuckooFilter`] |
//! | Compare Arrow columns, or find their min and max | [`order::Comparator`], [`order::MinMax`] |
//! | Index an engine's own storage | [`segment::SegmentWriter`], [`predicate::Predicate`] |
//! | Index and search Parquet files | `table::Table`, with the default feature `parquet` |

#[cfg(target_endian = "big")]
compile_error!("Skipstone reads little-endian files in place, so it needs a little-endian processor");

mod bits;
mod durable;
mod envelope;
mod error;
mod format_version;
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

/// The manual's pages that have Rust examples, so that `cargo test` runs those.
#[cfg(all(doctest, feature = "parquet"))]
mod manual {
    #[doc = include_str!("../docs/bloom-filters.md")]
    mod bloom_filters {}
    #[doc = include_str!("../docs/cuckoo-filters.md")]
    mod cuckoo_filters {}
    #[doc = include_str!("../docs/ordering.md")]
    mod ordering {}
    #[doc = include_str!("../docs/predicates.md")]
    mod predicates {}
    #[doc = include_str!("../docs/segments.md")]
    mod segments {}
}
