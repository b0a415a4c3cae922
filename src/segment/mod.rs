//! Segments: immutable files of summaries for many zones and columns, read in place.
//!
//! A zone is whatever the host can skip. Nothing here knows of Parquet.
//!
//! ```
//! use skipstone::predicate::Predicate;
//! use skipstone::segment::{Segment, SegmentWriter};
//!
//! let mut writer = SegmentWriter::new(2)?;
//! writer.add_keys("id", 0, &[10, 11][..].into())?;
//! writer.add_keys("id", 1, &[20, 21][..].into())?;
//!
//! let segment = Segment::from_bytes(writer.to_bytes()?)?;
//! assert_eq!(segment.prune(&Predicate::equals("id", 21))?.iter().collect::<Vec<_>>(), [1]);
//! # Ok::<(), skipstone::Error>(())
//! ```

mod assemble;
mod columns;
mod format;
mod payload;
mod prune;
mod reader;
mod writer;

pub use columns::{ColumnSummary, ZoneSummary};
pub use format::{MAX_NAME_BYTES, MAX_ZONES};
pub use reader::Segment;
pub use writer::SegmentWriter;

pub use crate::summary::{DEFAULT_FALSE_RATE, IndexKind, MAX_SET_VALUES, SummaryOptions};
