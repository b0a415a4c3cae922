//! Arguments that several commands share.

use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use skipstone::Result;
use skipstone::bloom::check_false_rate;
use skipstone::table::Table;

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
