//! Arguments that several commands share.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::Args;
use skipstone::bloom::check_false_rate;
use skipstone::table::Table;
use skipstone::{Error, Result};

#[derive(Args)]
pub struct Data {
    /// A Parquet file, a folder (searched recursively) or a quoted glob
    data: PathBuf,

    /// The folder of the index [default: beside the data, as logs.skipstone for logs]
    #[arg(long, value_name = "DIR")]
    index: Option<PathBuf>,
}

impl Data {
    pub fn table(&self) -> Result<Table> {
        Table::locate(&self.data, self.index.as_deref())
    }
}

#[derive(Args, Default)]
pub struct Threads {
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
}

impl Threads {
    pub fn count(&self) -> usize {
        self.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get)
    }
}

pub fn column_name(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|name| !name.is_empty()).ok_or("a column's name is empty")
}

/// `0.01` or `1%`.
pub fn false_rate(text: &str) -> Result<f64, String> {
    let (number, divisor) = text.trim().strip_suffix('%').map_or((text, 1.0), |percent| (percent, 100.0));
    let rate = number.trim().parse::<f64>().map_err(|_| "write it as in 0.01 or 1%")? / divisor;
    check_false_rate(rate).map(|()| rate).map_err(|error| error.to_string())
}

/// The lines of a text file, without the spaces around them.
pub fn read_lines(path: &Path) -> Result<Vec<String>> {
    let in_file = |cause| Error::InFile { path: path.to_owned(), cause: Box::new(cause) };
    let bytes = std::fs::read(path).map_err(|error| in_file(error.into()))?;
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(&bytes);
    if is_garbled || text.contains('\0') {
        return Err(in_file(Error::Invalid("this is not UTF-8 text: save it as that".into())));
    }
    // Files that were joined have a byte order mark in the middle.
    let lines = text.lines().flat_map(|line| line.split('\r'));
    Ok(lines.map(|line| line.trim_start_matches('\u{feff}').trim().to_owned()).collect())
}
