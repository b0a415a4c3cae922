//! `skipstone prune`.

use clap::Args;
use indicatif::HumanCount;
use serde_json::json;
use skipstone::Result;
use skipstone::table::{KeptFile, Pruned};

use crate::arguments::{Data, Threads};
use crate::filter::Filter;
use crate::output::{self, counted};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    data: Data,

    #[command(flatten)]
    filter: Filter,

    /// Print one JSON object for each kept file
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    threads: Threads,
}

pub fn run(Arguments { data, filter, json, threads }: Arguments) -> Result<()> {
    let pruned = data.table()?.prune(&filter.predicate()?, threads.count())?;
    output::warn(&pruned.warnings);
    if json {
        output::json_lines(pruned.kept.iter().map(|KeptFile { path, row_groups, reason }| {
            Ok(json!({"file": output::json_path(path)?, "row_groups": row_groups, "reason": reason.to_string()}))
        }))?;
    } else {
        print_table(&pruned.kept)?;
    }
    output::note(summary(&pruned));
    Ok(())
}

fn print_table(kept: &[KeptFile]) -> Result<()> {
    let row = |file: &KeptFile| [file.path.display().to_string(), as_ranges(&file.row_groups), file.reason.to_string()];
    output::table(["file", "row groups", "reason"], kept.iter().map(row))
}

pub fn summary(pruned: &Pruned) -> String {
    let kept = pruned.kept_row_groups() as u64;
    let (row_groups, files) = (counted(pruned.row_groups, "row group"), counted(pruned.files, "file"));
    format!("read {} of {row_groups}, in {} of {files}", HumanCount(kept), HumanCount(pruned.kept.len() as u64))
}

/// "0-2, 5".
fn as_ranges(numbers: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(", ")
}
