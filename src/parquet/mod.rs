//! Parquet files: their rows, their columns' keys, and the statistics and Bloom filters inside them.

mod add;
mod chunk;
mod decode;
mod embedded;
mod encodings;
mod file;
mod leaf;
mod limits;
mod pages;
mod probe;
mod retype;
mod source;
mod statistics;

pub use add::{AddOptions, Added, add_filters};
pub(crate) use decode::Decoder;
pub use embedded::FilterInfo;
pub use file::ParquetFile;
pub(crate) use file::{damaged, decoding};
pub use leaf::Leaf;
pub(crate) use probe::Lookup;
pub use probe::Verdict;
pub(crate) use retype::intervals_of;
pub use source::ReadAt;
