//! What is kept about one column of many zones, so that zones can be skipped.

mod bloom;

use std::ops::Range;

pub(crate) use bloom::{ZoneBlooms, ZoneBloomsBuilder};

use crate::Result;

/// A summary's stored bytes, which are checked as they are read.
pub(crate) trait Stored {
    /// Fails if the range is out of bounds or damaged.
    fn read(&self, range: Range<u64>) -> Result<&[u8]>;
}
