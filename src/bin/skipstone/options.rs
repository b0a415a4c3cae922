//! The options that `index` and `advise` share.

use std::path::PathBuf;

use bytesize::ByteSize;
use clap::{Args, ValueEnum};
use skipstone::Result;
use skipstone::advisor::{self, AdviceOptions};
use skipstone::segment::{IndexKind, MAX_SET_VALUES};
use skipstone::table::IndexOptions;

use crate::arguments;

#[derive(Args)]
pub struct Summaries {
    /// The kind of key index [default: auto]
    #[arg(long, ignore_case = true)]
    kind: Option<Kind>,

    /// The chance that a row group without the key is kept [default: 0.0001]
    #[arg(long, value_name = "R", value_parser = arguments::false_rate, allow_negative_numbers = true)]
    false_rate: Option<f64>,

    /// List a column's values in row groups with at most this many [default: 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=MAX_SET_VALUES as i64))]
    max_values: Option<u32>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// Whichever is smaller
    Auto,
    /// A Cuckoo Index, which gives a key that is there exactly its row groups
    Cuckoo,
    /// A Bloom filter for each row group
    Bloom,
}

impl Summaries {
    pub fn options(self) -> IndexOptions {
        let kind = self.kind.map(|kind| match kind {
            Kind::Auto => IndexKind::Auto,
            Kind::Cuckoo => IndexKind::Cuckoo,
            Kind::Bloom => IndexKind::Bloom,
        });
        let max_values = self.max_values.map(|count| count as usize);
        IndexOptions { kind, false_rate: self.false_rate, max_values, ..IndexOptions::default() }
    }
}

#[derive(Args)]
pub struct Choosing {
    /// The most columns to choose [default: 8, or 3 by correlation]
    #[arg(long, value_name = "N")]
    max: Option<usize>,

    /// The most bytes for the chosen key indexes together, such as 50MB or 1.5GiB
    #[arg(long, value_name = "BYTES", value_parser = byte_count)]
    budget: Option<u64>,

    /// Weigh columns by the SQL conditions in this file, one a line
    #[arg(long, value_name = "FILE")]
    workload: Option<PathBuf>,

    /// How to choose [default: skipping]
    #[arg(long, ignore_case = true)]
    method: Option<Method>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    /// The columns for which a key index adds the most skipping
    Skipping,
    /// The least correlated columns, as keys to cluster the rows by
    Correlation,
}

impl Choosing {
    /// `None` if none is given.
    pub fn options(self) -> Result<Option<AdviceOptions>> {
        let method = self.method.map(|method| match method {
            Method::Skipping => advisor::Method::Skipping,
            Method::Correlation => advisor::Method::Correlation,
        });
        let workload = self.workload.as_deref().map(arguments::read_lines).transpose()?.map(|lines| lines.join("\n"));
        Ok(AdviceOptions::given(method, self.max, self.budget, workload))
    }
}

fn byte_count(text: &str) -> Result<u64, &'static str> {
    text.trim().parse().map(|size: ByteSize| size.as_u64()).map_err(|_| "write it as in 50000000, 50MB or 1.5GiB")
}
