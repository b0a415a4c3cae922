//! Tables of Parquet files.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use arrow_pyarrow::PyArrowType;
use arrow_schema::{Field, Schema};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use skipstone::advisor::{AdviceOptions, ColumnAdvice, Method};
use skipstone::segment::{IndexKind, SummaryOptions};
use skipstone::table::{self, Canceller, FindOptions, IndexOptions, Refreshed};

use crate::convert::{Result, choice};
use crate::parameters::Condition;
use crate::patience::patiently;
use crate::rows::Rows;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    columns: Option<Vec<String>>,
    method: Option<String>,
    max_columns: Option<usize>,
    budget: Option<u64>,
    workload: Option<String>,
    kind: Option<String>,
    false_rate: Option<f64>,
    max_values: Option<usize>,
}

impl Options {
    fn read(self, threads: usize) -> PyResult<IndexOptions> {
        let Self { columns, method, max_columns, budget, workload, kind, false_rate, max_values } = self;
        let kinds = [("auto", IndexKind::Auto), ("cuckoo", IndexKind::Cuckoo), ("bloom", IndexKind::Bloom)];
        let methods = [("skipping", Method::Skipping), ("correlation", Method::Correlation)];
        let kind = kind.map(|name| choice("kind", &name, &kinds)).transpose()?;
        let method = method.map(|name| choice("method", &name, &methods)).transpose()?;
        let advice = AdviceOptions::given(method, max_columns, budget, workload);
        Ok(IndexOptions { columns, advice, kind, false_rate, max_values, threads })
    }
}

/// The fields of `skipstone.Refreshed`, and then any warning.
type Report = ((Vec<String>, usize, usize, usize, Vec<PathBuf>, u64), Option<String>);

fn report(Refreshed { columns, warning, indexed, unchanged, compacted, unsettled, bytes, .. }: Refreshed) -> Report {
    ((columns, indexed, unchanged, compacted, unsettled, bytes), warning)
}

/// The fields of `skipstone.ColumnAdvice`.
type Verdict = (String, String, bool, String, Option<String>, Option<f64>, Option<u64>, Option<f64>, Option<f64>);

fn verdict(ColumnAdvice { column, column_type, is_selected, reason, estimates, correlation }: ColumnAdvice) -> Verdict {
    let (kind, advised) = (estimates.map(|found| found.kind.to_string()), estimates.map(|found| found.advised));
    let (skipping, bytes) = advised.map(|advised| (advised.skipping, advised.bytes)).unzip();
    (
        column,
        column_type.to_string(),
        is_selected,
        reason,
        kind,
        skipping,
        bytes,
        estimates.map(|found| found.gain),
        correlation,
    )
}

/// The fields of `skipstone.KeptFile`.
type Kept = (std::ffi::OsString, Vec<usize>, String);

#[pyclass(frozen)]
pub struct Table {
    table: table::Table,
    threads: usize,
}

impl Table {
    fn run<T: Send + 'static>(
        &self,
        py: Python,
        work: impl FnOnce(table::Table) -> skipstone::Result<T> + Send + 'static,
    ) -> Result<T> {
        let canceller = Canceller::default();
        let table = self.table.cancelled_by(&canceller);
        patiently(py, &canceller, move || work(table))
    }
}

#[pymethods]
impl Table {
    #[new]
    fn new(py: Python, data: PathBuf, index: Option<PathBuf>, threads: Option<usize>) -> Result<Self> {
        let threads = threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        Ok(Self { table: py.detach(|| table::Table::locate(data, index.as_deref()))?, threads })
    }

    fn index(&self, py: Python, options: Options) -> Result<Report> {
        let options = options.read(self.threads)?;
        self.run(py, move |table| table.index(&options, |_| {}).map(report))
    }

    fn begin_refresh(&self, py: Python, options: Options) -> Result<Refresh> {
        let options = options.read(self.threads)?;
        self.run(py, move |table| Ok(Refresh(Mutex::new(Some(table.begin_refresh(&options)?)))))
    }

    fn advise(&self, py: Python, options: Options) -> Result<(Vec<Verdict>, Option<String>)> {
        let options = options.read(self.threads)?;
        let summaries = options.applied_to(SummaryOptions::default());
        let advice =
            self.run(py, move |table| table.advise(&options.advice.unwrap_or_default(), &summaries, options.threads))?;
        Ok((advice.columns.into_iter().map(verdict).collect(), advice.warning))
    }

    fn prune(&self, py: Python, condition: Condition) -> Result<(Vec<Kept>, Vec<String>)> {
        let threads = self.threads;
        let pruned = self.run(py, move |table| table.prune(&condition.parse()?, threads))?;
        let kept = pruned.kept.into_iter().map(|file| (file.path.into(), file.row_groups, file.reason.to_string()));
        Ok((kept.collect(), pruned.warnings))
    }

    fn find(
        &self,
        py: Python,
        condition: Condition,
        select: Option<Vec<String>>,
        limit: Option<usize>,
    ) -> Result<(Rows, Vec<String>)> {
        let options = FindOptions { select, limit, threads: self.threads };
        let rows =
            self.run(py, move |table| Ok(Rows { search: table.search(&condition.parse()?, &options)?, options }))?;
        let warnings = rows.search.pruned().warnings.clone();
        Ok((rows, warnings))
    }
}

/// It holds the index's lock until it is committed or closed.
#[pyclass(frozen)]
pub struct Refresh(Mutex<Option<table::Refresh>>);

impl Refresh {
    fn state(&self) -> std::sync::MutexGuard<'_, Option<table::Refresh>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn closed() -> PyErr {
    PyValueError::new_err("the refresh is over")
}

#[pymethods]
impl Refresh {
    fn tasks(&self, py: Python, workers: usize, task_bytes: Option<u64>) -> Result<Vec<Vec<u8>>> {
        py.detach(|| {
            let state = self.state();
            let refresh = state.as_ref().ok_or_else(closed)?;
            Ok(refresh.tasks(task_bytes.unwrap_or_else(|| refresh.task_bytes(workers)))?)
        })
    }

    fn commit(&self, py: Python, results: Vec<PyBackedBytes>) -> Result<Report> {
        py.detach(|| Ok(report(self.state().take().ok_or_else(closed)?.commit(&results)?)))
    }

    fn close(&self, py: Python) {
        py.detach(|| drop(self.state().take()));
    }
}

#[pyfunction]
pub fn run_task(py: Python, task: &[u8], threads: usize) -> Result<Vec<u8>> {
    Ok(py.detach(|| table::run_task(task, threads))?)
}

/// The positions of the files that a host has to read.
#[pyfunction]
pub fn keep_files(
    py: Python,
    paths: Vec<PathBuf>,
    condition: Condition,
    types: PyArrowType<Schema>,
) -> Result<Vec<usize>> {
    let types: Vec<Field> = types.0.fields().iter().map(|field| Field::clone(field)).collect();
    let paths: Vec<_> = paths.iter().map(PathBuf::as_path).collect();
    Ok(py.detach(|| table::prune_files(&paths, &condition.parse()?, &types))?.iter().collect())
}
