//! Working without the GIL, and waiting in a way that Ctrl-C can end.

use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::sync::{PoisonError, RwLock};
use std::time::Duration;

use pyo3::prelude::*;
use skipstone::table::Canceller;

use crate::convert::Result;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// The next item, or `None` once the sender is gone. The caller does not hold the GIL.
pub fn receive<T>(receiver: &Receiver<T>, mut is_interrupted: impl FnMut() -> PyResult<()>) -> PyResult<Option<T>> {
    loop {
        match receiver.recv_timeout(SIGNAL_INTERVAL) {
            Err(RecvTimeoutError::Timeout) => is_interrupted()?,
            other => return Ok(other.ok()),
        }
    }
}

/// Does `work` on another thread, since only this one can run Python's signal handlers. If one raises, the work is
/// cancelled and left to wind down.
pub fn patiently<T: Send + 'static>(
    py: Python,
    canceller: &Canceller,
    work: impl FnOnce() -> skipstone::Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = sync_channel(1);
    let worker = std::thread::Builder::new().spawn(move || drop(sender.send(work()))).map_err(PyErr::from)?;
    let wait = move || receive(&receiver, || Python::attach(|py| py.check_signals()));
    match py.detach(wait).inspect_err(|_| canceller.cancel())? {
        Some(outcome) => Ok(outcome?),
        None => std::panic::resume_unwind(worker.join().expect_err("only a panic ends it without a result")),
    }
}

/// A value that Python's threads share. They wait for it, and work on it, without the GIL.
pub struct Shared<T>(RwLock<T>);

impl<T: Send + Sync> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(RwLock::new(value))
    }

    /// The library's values poison themselves when a change fails, so a lock's poison adds nothing.
    pub fn read<R: Send>(&self, py: Python, read: impl FnOnce(&T) -> R + Send) -> R {
        py.detach(|| read(&self.0.read().unwrap_or_else(PoisonError::into_inner)))
    }

    pub fn change<R: Send>(&self, py: Python, change: impl FnOnce(&mut T) -> R + Send) -> R {
        py.detach(|| change(&mut self.0.write().unwrap_or_else(PoisonError::into_inner)))
    }

    /// For work that is shorter than giving up the GIL, unless the value is busy.
    pub fn read_briefly<R: Send>(&self, py: Python, read: impl FnOnce(&T) -> R + Send) -> R {
        match self.0.try_read() {
            Ok(value) => read(&value),
            Err(_) => self.read(py, read),
        }
    }
}
