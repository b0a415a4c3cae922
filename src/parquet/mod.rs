//! Parquet files: their columns' keys, and the Bloom filters inside them.

mod add;
mod embedded;
mod file;
mod leaf;
mod pages;
mod probe;
mod source;

pub use add::{AddOptions, Added, add_filters};
pub use embedded::FilterInfo;
pub use file::ParquetFile;
pub use leaf::Leaf;
pub(crate) use probe::Lookup;
pub use probe::Verdict;
pub use source::ReadAt;
