//! Results on standard output, and everything else on standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use comfy_table::{Table, presets};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use serde_json::Value;
use skipstone::table::Progress;
use skipstone::{Error, Result};

/// Names and values come from files and from users, and must not drive the terminal.
pub fn printable(text: impl Display) -> String {
    let text = text.to_string();
    if !text.contains(char::is_control) {
        return text;
    }
    text.chars().map(|each| if each.is_control() { each.escape_default().to_string() } else { each.into() }).collect()
}

/// Shows a bar on a terminal while `work` runs.
pub fn with_progress<T>(verb: &str, work: impl FnOnce(&mut dyn FnMut(Progress)) -> T) -> T {
    let style = ProgressStyle::with_template(&format!(
        "{verb} {{wide_bar}} {{decimal_bytes}}/{{decimal_total_bytes}}, {{eta}} left"
    ));
    let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
    let outcome = work(&mut |progress| {
        bar.set_length(progress.total);
        bar.set_position(progress.done);
    });
    bar.finish_and_clear();
    outcome
}

pub fn note(text: impl Display) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

pub fn warn(warnings: impl IntoIterator<Item: Display>) {
    warnings.into_iter().for_each(|warning| note(format_args!("warning: {warning}")));
}

pub fn line(text: impl Display) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", printable(text))?)
}

/// Prints nothing if there are no rows.
pub fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Result<()> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(headings).add_rows(rows.into_iter().map(|row| row.map(printable)));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    if !table.is_empty() {
        writeln!(io::stdout(), "{}", table.trim_fmt())?;
    }
    Ok(())
}

pub fn json_lines(objects: impl IntoIterator<Item = Result<Value>>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    objects.into_iter().try_for_each(|object| Ok::<_, Error>(writeln!(out, "{}", object?)?))?;
    Ok(out.flush()?)
}

/// A path that is changed to fit would not open.
pub fn json_path(path: &Path) -> Result<&str> {
    path.to_str()
        .ok_or_else(|| Error::Unsupported(format!("{}: JSON cannot hold a name that is not UTF-8", path.display())))
}

/// "1 file", "1,045 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count as u64), if count == 1 { "" } else { "s" })
}
