//! Jobs that each give many items, worked on ahead of a reader that takes the items in order.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use crossbeam::channel::{Receiver, Sender, bounded, unbounded};

use super::MAX_THREADS;
use crate::Result;

/// For each thread, how many jobs may be started ahead of the reader, and how many items may wait for it. The items
/// are not shared out among the jobs, or a thread would stall early in each long one.
const JOBS_AHEAD: usize = 16;
const ITEMS_AHEAD: usize = 24;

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
    let mut stream = Stream { queued, current: None, room: Arc::default(), workers: Vec::new() };
    for queue in vec![queue; threads] {
        let (shared, room) = (shared.clone(), stream.room.clone());
        stream.workers.push(std::thread::Builder::new().spawn(move || {
            while !room.state().is_closed {
                // A job takes its place in the queue before another can be taken.
                let (mut jobs, (items, receiver)) =
                    (shared.0.lock().unwrap_or_else(PoisonError::into_inner), unbounded());
                let Some(job) = jobs.next().filter(|_| queue.send(receiver).is_ok()) else { return };
                drop(jobs);
                shared.1(job).all(|item| room.enter(ITEMS_AHEAD * threads, &items) && items.send(item).is_ok());
            }
        })?);
    }
    Ok(Box::new(stream))
}

/// Counts the items that wait for the reader.
#[derive(Default)]
struct Room {
    state: Mutex<RoomState>,
    changed: Condvar,
}

#[derive(Default)]
struct RoomState {
    waiting: usize,
    is_closed: bool,
}

impl Room {
    fn state(&self) -> MutexGuard<'_, RoomState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for room for one more of a job's `items`, and returns whether the reader is still there. A job with none
    /// waiting always has room, since the reader may be waiting for it.
    fn enter<T>(&self, capacity: usize, items: &Sender<T>) -> bool {
        let is_full = |state: &mut RoomState| state.waiting >= capacity && !items.is_empty() && !state.is_closed;
        let mut state = self.changed.wait_while(self.state(), is_full).unwrap_or_else(PoisonError::into_inner);
        state.waiting += 1;
        !state.is_closed
    }

    fn change(&self, change: impl FnOnce(&mut RoomState)) {
        change(&mut self.state());
        self.changed.notify_all();
    }
}

struct Stream<T> {
    queued: Receiver<Receiver<T>>,
    current: Option<Receiver<T>>,
    room: Arc<Room>,
    workers: Vec<JoinHandle<()>>,
}

impl<T> Iterator for Stream<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        loop {
            if let Some(item) = self.current.as_ref().and_then(|items| items.recv().ok()) {
                self.room.change(|state| state.waiting -= 1);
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
        self.room.change(|state| state.is_closed = true);
        self.current = None;
        self.queued.iter().for_each(drop);
        self.workers.drain(..).for_each(|worker| drop(worker.join()));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn long_jobs_arrive_in_order_and_stay_only_a_little_ahead() {
        let made = Arc::new(AtomicUsize::new(0));
        let counter = made.clone();
        let work = move |job: usize| {
            let counter = counter.clone();
            (300 * job..300 * job + 300).inspect(move |_| _ = counter.fetch_add(1, Ordering::Relaxed))
        };
        for (position, item) in flat_map_in_order(3, 0.., work).unwrap().take(10_000).enumerate() {
            assert_eq!(item, position);
            assert!(made.load(Ordering::Relaxed) <= position + 3 * (ITEMS_AHEAD + JOBS_AHEAD + 2));
        }
    }
}
