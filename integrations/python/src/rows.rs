//! The rows that a search finds, as an Arrow stream.

use arrow_array::RecordBatch;
use arrow_schema::ffi::FFI_ArrowSchema;
use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use skipstone::table::{Canceller, FindOptions, Matches, Search, export_stream};

use crate::convert::Result;
use crate::patience::Worker;

#[pyclass(frozen)]
pub struct Rows {
    pub search: Search,
    pub options: FindOptions,
}

/// Takes batches from another thread, so that it can answer Ctrl-C while none matches.
struct Reader {
    /// Until the first is asked for. Some engines make a stream only to see its schema.
    unstarted: Option<Box<dyn FnOnce() -> skipstone::Result<Matches> + Send>>,
    batches: Option<Worker<skipstone::Result<RecordBatch>>>,
    canceller: Canceller,
    /// Another thread that asked for the GIL could wait for ever, on a consumer that holds it.
    python_thread: std::thread::ThreadId,
}

impl Reader {
    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        if let Some(start) = self.unstarted.take() {
            let mut matches = start()?;
            self.batches =
                Some(Worker::start(move |sender| _ = matches.try_for_each(|batch| sender.send(batch).ok()))?);
        }
        let Some(batches) = &mut self.batches else { return Ok(None) };
        let may_check = std::thread::current().id() == self.python_thread;
        let check = || if may_check { Python::try_attach(check_signals).unwrap_or(Ok(())) } else { Ok(()) };
        Ok(batches.receive(check)?.transpose()?)
    }
}

/// A stream can fail only with a message, so Python is made to raise KeyboardInterrupt again once it has control.
fn check_signals(py: Python) -> PyResult<()> {
    py.check_signals().inspect_err(|error| {
        if error.is_instance_of::<PyKeyboardInterrupt>(py) {
            // SAFETY: it may be called at any time.
            unsafe { pyo3::ffi::PyErr_SetInterrupt() }
        }
    })
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.canceller.cancel();
    }
}

#[pymethods]
impl Rows {
    fn schema<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let schema = FFI_ArrowSchema::try_from(&**self.search.schema());
        PyCapsule::new_with_value(
            py,
            schema.map_err(|error| PyValueError::new_err(error.to_string()))?,
            c"arrow_schema",
        )
    }

    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let (canceller, options) = (Canceller::default(), self.options.clone());
        let search = self.search.cancelled_by(&canceller);
        let unstarted = Some(Box::new(move || search.read(None, &options)) as _);
        let mut reader = Reader { unstarted, batches: None, canceller, python_thread: std::thread::current().id() };
        let batches = std::iter::from_fn(move || reader.next_batch().transpose());
        PyCapsule::new_with_value(py, export_stream(self.search.schema().clone(), batches), c"arrow_array_stream")
    }

    /// How many will be read, and how many there are.
    fn row_groups(&self) -> (usize, usize) {
        (self.search.pruned().kept_row_groups(), self.search.pruned().row_groups)
    }
}
