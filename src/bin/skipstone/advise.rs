//! `skipstone advise`.

use clap::Args;
use indicatif::{DecimalBytes, HumanCount};
use serde_json::{Map, Value, json};
use skipstone::Result;
use skipstone::advisor::{Advice, ColumnAdvice, Estimate, Method, SummaryKind};
use skipstone::segment::SummaryOptions;

use crate::arguments::{Data, Threads};
use crate::options::{Choosing, Summaries};
use crate::output::{self, counted};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    data: Data,

    #[command(flatten)]
    choosing: Choosing,

    #[command(flatten)]
    summaries: Summaries,

    /// Print one JSON object for each column
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    threads: Threads,
}

pub fn run(Arguments { data, choosing, summaries, json, threads }: Arguments) -> Result<()> {
    let options = choosing.options()?.unwrap_or_default();
    let summaries = summaries.options().applied_to(SummaryOptions::default());
    let advice = data.table()?.advise(&options, &summaries, threads.count())?;
    match options.method {
        _ if json => output::json_lines(advice.columns.iter().map(|column| Ok(to_json(column))))?,
        Method::Skipping => print_estimates(&advice.columns)?,
        Method::Correlation => print_correlations(&advice.columns)?,
    }
    output::warn(&advice.warning);
    note_sample(&advice);
    Ok(())
}

pub fn note_sample(advice: &Advice) {
    let (selected, sampled) = (counted(advice.selected().count(), "column"), HumanCount(advice.sampled_zones as u64));
    match advice.zones {
        0 => output::note("the table has no rows yet: the choice of columns waits for some"),
        zones => {
            output::note(format_args!("chose {selected} from a sample of {sampled} of {}", counted(zones, "row group")))
        }
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn verdict(column: &ColumnAdvice) -> String {
    if column.is_selected { "yes" } else { "no" }.into()
}

fn print_estimates(columns: &[ColumnAdvice]) -> Result<()> {
    let rows = columns.iter().filter_map(|column| {
        let (kind, Estimate { skipping, bytes }) = column.estimates.map(|found| (found.kind, found.advised))?;
        let size = DecimalBytes(bytes).to_string();
        Some([column.column.clone(), verdict(column), kind.to_string(), percent(skipping), size, column.reason.clone()])
    });
    output::table(["column", "selected", "kind", "skips", "size", "reason"], rows)
}

fn print_correlations(columns: &[ColumnAdvice]) -> Result<()> {
    let rows = columns.iter().map(|column| {
        let correlation = column.correlation.map_or(String::new(), |mean| format!("{mean:.4}"));
        [column.column.clone(), verdict(column), correlation, column.reason.clone()]
    });
    output::table(["column", "selected", "correlation", "reason"], rows)
}

fn to_json(column: &ColumnAdvice) -> Value {
    let mut object =
        json!({"column": column.column, "selected": column.is_selected, "type": column.column_type.to_string()});
    if let Some(found) = column.estimates {
        let pair = |Estimate { skipping, bytes }| json!({"skipping": skipping, "bytes": bytes});
        let kinds = SummaryKind::ALL.iter().map(ToString::to_string).zip(found.by_kind.map(pair));
        object["kind"] = found.kind.to_string().into();
        object["skipping"] = found.advised.skipping.into();
        object["bytes"] = found.advised.bytes.into();
        object["gain"] = found.gain.into();
        object["kinds"] = kinds.collect::<Map<_, _>>().into();
    } else {
        object["correlation"] = column.correlation.into();
    }
    object["reason"] = column.reason.as_str().into();
    object
}
