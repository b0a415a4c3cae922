//! Jobs that each give many items, worked on ahead of a reader that takes the items in order.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;

use crossbeam::channel::{Receiver, bounded};

use super::MAX_THREADS;
use crate::Result;

/// For each thread, how many jobs may be started ahead of the reader, and for each job, how many items may wait.
const JOBS_AHEAD: usize = 16;
const ITEMS_AHEAD: usize = 2;

/// With fewer than two threads it starts none, and works only when asked. Dropping it waits for the threads.
pub(crate) fn flat_map_in_order<J, I: Iterator<Item: Send> + Send + 'static>(
    threads: usize,
    jobs: impl Iterator<Item = J> + Send + 'static,
    work: impl Fn(J) -> I + Send + Sync + 'static,
) -> Result<Box<dyn Iterator<Item = I::Item> + Send>> {
    let threads = threads.min(MAX_THREADS);
    if threads < 2 {
        return Ok(Box::new(jobs.flat_map(work)));
    }
    let (shared, (queue, queued)) = (Arc::new((Mutex::new(jobs), work)), bounded(JOBS_AHEAD * threads));
    let mut stream = Stream { queued, current: None, is_dropped: Arc::default(), workers: Vec::new() };
    for queue in vec![queue; threads] {
        let (shared, is_dropped) = (shared.clone(), stream.is_dropped.clone());
        stream.workers.push(std::thread::Builder::new().spawn(move || {
            while !is_dropped.load(Ordering::Relaxed) {
                // A job takes its place in the queue before another can be taken.
                let (mut jobs, (items, receiver)) =
                    (shared.0.lock().unwrap_or_else(PoisonError::into_inner), bounded(ITEMS_AHEAD));
                let Some(job) = jobs.next().filter(|_| queue.send(receiver).is_ok()) else { return };
                drop(jobs);
                let _ = shared.1(job).try_for_each(|item| items.send(item));
            }
        })?);
    }
    Ok(Box::new(stream))
}

struct Stream<T> {
    queued: Receiver<Receiver<T>>,
    current: Option<Receiver<T>>,
    is_dropped: Arc<AtomicBool>,
    workers: Vec<JoinHandle<()>>,
}

impl<T> Iterator for Stream<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        loop {
            if let Some(item) = self.current.as_ref().and_then(|items| items.recv().ok()) {
                return Some(item);
            }
            self.current = self.queued.recv().ok();
            if self.current.is_none() {
                // A worker's panic would otherwise pass for the end of its items.
                self.workers
                    .drain(..)
                    .for_each(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
                return None;
            }
        }
    }
}

impl<T> Drop for Stream<T> {
    fn drop(&mut self) {
        self.is_dropped.store(true, Ordering::Relaxed);
        self.current = None;
        self.queued.iter().for_each(drop);
        self.workers.drain(..).for_each(|worker| drop(worker.join()));
    }
}
