//! Working without the GIL, and waiting in a way that Ctrl-C can end.

use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{PoisonError, RwLock};
use std::thread::JoinHandle;
use std::time::Duration;

use pyo3::prelude::*;
use skipstone::table::Canceller;

use crate::convert::Result;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// A thread, and what it sends.
pub struct Worker<T> {
    items: Receiver<T>,
    thread: Option<JoinHandle<()>>,
}

impl<T: Send + 'static> Worker<T> {
    pub fn start(work: impl FnOnce(SyncSender<T>) + Send + 'static) -> skipstone::Result<Self> {
        let (sender, items) = sync_channel(1);
        Ok(Self { items, thread: Some(std::thread::Builder::new().spawn(move || work(sender))?) })
    }

    /// The next item, or `None` once the work is done. Its panic goes on here, so that it cannot pass for the end. The
    /// caller does not hold the GIL.
    pub fn receive(&mut self, mut is_interrupted: impl FnMut() -> PyResult<()>) -> PyResult<Option<T>> {
        loop {
            match self.items.recv_timeout(SIGNAL_INTERVAL) {
                Ok(item) => return Ok(Some(item)),
                Err(RecvTimeoutError::Timeout) => is_interrupted()?,
                Err(RecvTimeoutError::Disconnected) => match self.thread.take().map(JoinHandle::join) {
                    Some(Err(panic)) => std::panic::resume_unwind(panic),
                    _ => return Ok(None),
                },
            }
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
    let mut worker = Worker::start(move |sender| drop(sender.send(work())))?;
    let wait = move || worker.receive(|| Python::attach(|py| py.check_signals()));
    Ok(py.detach(wait).inspect_err(|_| canceller.cancel())?.expect("the work sends its outcome")?)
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
