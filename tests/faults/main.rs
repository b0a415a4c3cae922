//! What happens when things go wrong: failing disks, power cuts, refused memory, old files and outsize input.
//!
//! The outcome is always an error or a superset of the true matches.

mod allocations;
#[cfg(all(feature = "cli", target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod disk;
#[cfg(feature = "parquet")]
#[allow(dead_code)]
#[path = "../support/files.rs"]
mod files;
mod golden;
#[allow(dead_code)]
#[path = "../support/heap.rs"]
mod heap;
mod limits;
#[allow(dead_code)]
#[path = "../support/random.rs"]
mod random;
