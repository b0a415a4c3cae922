//! Work spread over threads, with results in order.

#[cfg(feature = "parquet")]
mod stream;

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use crate::Result;

/// More threads than any machine has cores to run.
const MAX_THREADS: usize = 1024;

/// Passes each job through `work`, and each result to `consume` in the order of the jobs. It stops at the first
/// failure in that order. With fewer than two threads it starts none.
pub(crate) fn map_in_order<J: Send, R: Send>(
    threads: usize,
    mut jobs: impl Iterator<Item = J> + Send,
    work: impl Fn(J) -> Result<R> + Sync,
    mut consume: impl FnMut(R) -> Result<()>,
) -> Result<()> {
    let threads = threads.min(MAX_THREADS).min(jobs.size_hint().1.unwrap_or(usize::MAX));
    if threads < 2 {
        return jobs.try_for_each(|job| consume(work(job)?));
    }
    let (jobs, work) = (&Mutex::new(jobs.enumerate()), &work);
    let next_job = move || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
    std::thread::scope(|scope| {
        // Leaving this closure drops the receiver, which stops the workers.
        let (sender, receiver) = crossbeam::channel::bounded(4 * threads);
        for _ in 0..threads {
            let sender = sender.clone();
            std::thread::Builder::new().spawn_scoped(scope, move || {
                while next_job().is_some_and(|(number, job)| sender.send((number, work(job))).is_ok()) {}
            })?;
        }
        drop(sender);
        let (mut early, mut due) = (BTreeMap::new(), 0);
        for (number, result) in receiver {
            early.insert(number, result);
            while let Some(result) = early.remove(&due) {
                consume(result?)?;
                due += 1;
            }
        }
        Ok(())
    })
}

#[cfg(feature = "parquet")]
pub(crate) use stream::flat_map_in_order;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn results_arrive_in_order_up_to_the_first_failure() {
        for threads in [0, 1, 2, 9] {
            let work = |job: u64| {
                std::thread::sleep(std::time::Duration::from_micros(job % 7 * 50));
                if job >= 90 { Err(Error::Invalid(job.to_string())) } else { Ok(job) }
            };
            let mut seen = Vec::new();
            let outcome = map_in_order(threads, 0.., work, |result| {
                seen.push(result);
                Ok(())
            });
            assert_eq!((outcome.unwrap_err().to_string(), seen), ("90".into(), (0..90).collect()));
        }
    }
}
