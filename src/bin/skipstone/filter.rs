//! The predicate of `prune` and `find`, and the files of keys that `--in` adds to it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{OsStringValueParser, TypedValueParser};
use skipstone::Result;
use skipstone::predicate::{Literal, Predicate, Test};

use crate::output;

#[derive(Args)]
pub struct Filter {
    /// A SQL condition, such as "user_id = 42 AND ts >= '2026-01-15'"
    #[arg(allow_hyphen_values = true, required_unless_present = "key_files")]
    predicate: Option<String>,

    /// Also require the column to equal one of the file's keys, one a line
    #[arg(long = "in", value_name = "COLUMN=FILE", value_parser = OsStringValueParser::new().try_map(|text| split(&text)))]
    key_files: Vec<(String, PathBuf)>,
}

impl Filter {
    pub fn predicate(&self) -> Result<Predicate> {
        let written = self.predicate.iter().filter(|text| self.key_files.is_empty() || !text.trim().is_empty());
        let listed = self.key_files.iter().map(|(column, path)| {
            let lines = crate::arguments::read_lines(path)?;
            let keys: Vec<_> =
                lines.iter().filter(|line| !line.is_empty()).map(|line| Literal::Text(unquoted(line))).collect();
            if keys.is_empty() {
                // That is a fair question, and also what a failed export leaves.
                output::warn([format!("{} has no keys, so no row matches", path.display())]);
            }
            Ok(Predicate::test(column, Test::In(keys)))
        });
        written.map(|text| Predicate::parse(text)).chain(listed).collect::<Result<_>>().map(Predicate::And)
    }
}

fn split(argument: &OsStr) -> Result<(String, PathBuf), &'static str> {
    let mut halves = argument.as_bytes().splitn(2, |&byte| byte == b'=');
    match (halves.next().map(str::from_utf8), halves.next()) {
        (Some(Ok(column)), Some(path @ [_, ..])) => {
            Ok((crate::arguments::column_name(column)?, OsStr::from_bytes(path).into()))
        }
        _ => Err("write it as in user_id=keys.txt"),
    }
}

/// Spreadsheets put a key in double quotes if it has a comma or a quote, and that also keeps spaces around one.
fn unquoted(line: &str) -> String {
    match line.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inside) if !inside.replace("\"\"", "").contains('"') => inside.replace("\"\"", "\""),
        _ => line.to_owned(),
    }
}
