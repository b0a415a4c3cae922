//! The C ABI. It converts arguments and holds no logic.
//!
//! `include/skipstone.h` is generated from this folder, so the comments here are written for C programmers.
//!
//! # Safety
//!
//! Every function has one contract, which the header states at its top: each pointer is NULL or valid for what its
//! comment describes, and a handle is used only between its making and its freeing, as its `Threads` line allows.

#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod adaptive;
mod advisor;
mod allocator;
mod arguments;
mod arrow;
mod bloom;
mod bloom_bytes;
mod bloom_parquet;
mod bloom_shared;
mod bloom_single;
mod compare;
mod cuckoo;
mod cuckoo_bytes;
mod cuckoo_single;
mod keys;
mod minmax;
mod minmax_grouped;
mod order;
#[cfg(feature = "parquet")]
mod parquet;
mod predicate;
mod segment;
mod segment_writer;
mod status;
#[cfg(feature = "parquet")]
mod table;
#[cfg(feature = "parquet")]
mod table_prune;
#[cfg(feature = "parquet")]
mod table_search;
mod version;

pub use adaptive::*;
pub use advisor::*;
pub use allocator::*;
pub use arrow::{ArrowArray, ArrowSchema};
pub use bloom::*;
pub use bloom_bytes::*;
pub use bloom_parquet::*;
pub use bloom_shared::*;
pub use bloom_single::*;
pub use compare::*;
pub use cuckoo::*;
pub use cuckoo_bytes::*;
pub use cuckoo_single::*;
pub use keys::*;
pub use minmax::*;
pub use minmax_grouped::*;
pub use order::*;
#[cfg(feature = "parquet")]
pub use parquet::*;
pub use predicate::*;
pub use segment::*;
pub use segment_writer::*;
pub use status::*;
#[cfg(feature = "parquet")]
pub use table::*;
#[cfg(feature = "parquet")]
pub use table_prune::*;
#[cfg(feature = "parquet")]
pub use table_search::*;
pub use version::*;
