//! `skipstone bloom`.

use std::path::PathBuf;

use clap::{ArgGroup, Subcommand};
use indicatif::{DecimalBytes, HumanCount};
use serde_json::json;
use skipstone::bloom::DEFAULT_FALSE_RATE;
use skipstone::parquet::{AddOptions, FilterInfo, ParquetFile, Verdict, add_filters};
use skipstone::predicate::{ColumnType, Literal};
use skipstone::{Error, Result};

use crate::arguments::{self, Data, Threads};
use crate::output::{self, counted};

#[derive(Subcommand)]
pub enum Command {
    /// Show each column chunk's filter
    List {
        #[command(flatten)]
        data: Data,

        /// Print one JSON object for each filter
        #[arg(long)]
        json: bool,
    },
    /// Ask each row group's filter about a value: absent, maybe, or no filter
    Probe {
        #[command(flatten)]
        data: Data,

        /// The column; a nested leaf goes by its path, such as address.city
        column: String,

        /// The value, without SQL quotes; binary data is written X'FF00'
        #[arg(allow_hyphen_values = true)]
        value: String,

        /// Print one JSON object for each row group
        #[arg(long)]
        json: bool,
    },
    /// Add filters to a Parquet file without re-encoding it
    #[command(group = ArgGroup::new("destination").required(true))]
    Add {
        /// The Parquet file
        file: PathBuf,

        /// The columns that get filters; a nested leaf goes by its path
        #[arg(long, required = true, value_name = "a,b", value_delimiter = ',', value_parser = arguments::column_name)]
        columns: Vec<String>,

        /// The chance that a row group without the value is kept
        #[arg(long, value_name = "R", value_parser = arguments::false_rate, allow_negative_numbers = true)]
        #[arg(default_value_t = DEFAULT_FALSE_RATE)]
        false_rate: f64,

        /// Write the result here
        #[arg(long, value_name = "FILE", group = "destination")]
        output: Option<PathBuf>,

        /// Replace the file, whole or not at all
        #[arg(long, group = "destination")]
        in_place: bool,

        #[command(flatten)]
        threads: Threads,
    },
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::List { data, json } => list(&data.table()?.files()?, json),
        Command::Probe { data, column, value, json } => probe(&data.table()?.files()?, &column, &value, json),
        Command::Add { file, columns, false_rate, output, threads, .. } => {
            let output = output.as_ref().unwrap_or(&file);
            let added = add_filters(&file, output, &AddOptions { columns, false_rate, threads: threads.count() })?;
            let kept =
                if added.kept == 0 { String::new() } else { format!("; kept {}", counted(added.kept, "filter")) };
            let (filters, size) = (counted(added.filters, "filter"), DecimalBytes(added.bytes));
            output::line(format_args!("{}: added {filters} ({size}){kept}", output.display()))
        }
    }
}

fn list(paths: &[PathBuf], json: bool) -> Result<()> {
    let mut filters: Vec<(&PathBuf, String, FilterInfo)> = Vec::new();
    for path in paths {
        let file = ParquetFile::open(path)?;
        let leaves = file.leaves();
        filters.extend(file.filters(leaves)?.into_iter().map(|info| (path, leaves[info.leaf].path().to_owned(), info)));
    }
    if json {
        output::json_lines(filters.iter().map(
            |(path, column, FilterInfo { row_group, offset, length, stats, .. })| {
                Ok(json!({
                    "file": output::json_path(path)?, "row_group": row_group, "column": column, "offset": offset,
                    "length": length, "bits_set": stats.ok().map(|stats| stats.bits_set),
                    "false_rate": stats.ok().map(|stats| stats.false_rate), "ignored": stats.err(),
                }))
            },
        ))?;
    } else {
        let rows = filters.iter().map(|(path, column, FilterInfo { row_group, offset, length, stats, .. })| {
            let count = |count: Option<u64>| count.map_or(String::new(), |count| HumanCount(count).to_string());
            let rate =
                stats.map_or_else(|why| format!("ignored: {why}"), |stats| format!("{:.4}%", 100.0 * stats.false_rate));
            let (offset, bits_set) = (count(Some(*offset)), count(stats.ok().map(|stats| stats.bits_set)));
            [path.display().to_string(), row_group.to_string(), column.clone(), offset, count(*length), bits_set, rate]
        });
        output::table(["file", "row group", "column", "offset", "length", "bits set", "false rate"], rows)?;
    }
    output::note(format_args!("{} in {}", counted(filters.len(), "filter"), counted(paths.len(), "file")));
    Ok(())
}

fn probe(paths: &[PathBuf], column: &str, value: &str, json: bool) -> Result<()> {
    let (mut verdicts, mut missing, mut is_known) = (Vec::new(), None, false);
    for path in paths {
        let file = ParquetFile::open(path)?;
        let of_file = match file.leaf(column) {
            Ok(leaf) => {
                is_known = true;
                file.probe(leaf, &readings(value, leaf.column_type()))?
            }
            // A table may have gained the column over time.
            Err(error) if matches!(error.cause(), Error::NotFound(_)) => {
                missing.get_or_insert(error);
                vec![Verdict::NoFilter; file.row_group_count()]
            }
            Err(error) => return Err(error),
        };
        verdicts.extend(of_file.into_iter().enumerate().map(|(row_group, verdict)| (path, row_group, verdict)));
    }
    if let Some(error) = missing.filter(|_| !is_known) {
        return Err(error);
    }
    if json {
        return output::json_lines(verdicts.iter().map(|(path, row_group, verdict)| {
            Ok(json!({"file": output::json_path(path)?, "row_group": row_group, "verdict": verdict.to_string()}))
        }));
    }
    let rows = verdicts
        .iter()
        .map(|(path, row_group, verdict)| [path.display().to_string(), row_group.to_string(), verdict.to_string()]);
    output::table(["file", "row group", "verdict"], rows)
}

/// All that a typed value may mean. In a string column `'abc'` could be quoted or could have quotes, and calling it
/// absent needs proof of both.
fn readings(value: &str, column_type: ColumnType) -> Vec<Literal> {
    let quoted = |prefix: &[char]| value.strip_prefix(prefix).unwrap_or(value).strip_prefix('\'')?.strip_suffix('\'');
    let unquoted = match (quoted(&[]), quoted(&['x', 'X'])) {
        (Some(text), _) => Some(Literal::Text(text.replace("''", "'"))),
        (None, digits) => digits.and_then(Literal::from_hex),
    };
    let as_typed =
        (unquoted.is_none() || matches!(column_type, ColumnType::Bytes | ColumnType::Binary)).then(|| value.into());
    unquoted.into_iter().chain(as_typed).collect()
}
