//! Timing contestants side by side.

use std::time::Instant;

const ROUNDS: usize = 5;
/// A filter as large as the last-level cache takes several runs to settle in it.
const TURN_SECONDS: f64 = 0.04;
/// A smaller job is repeated, or reading the clock would take as long.
const FEWEST_TIMED_ITEMS: usize = 1000;

/// Whom a time belongs to.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Ours,
    Peer,
    /// A Parquet filter that is given another hash than XXH64, and so is no longer one.
    RehashedPeer,
    /// What the hardware allows.
    Limit,
}

/// Contestants that each do the same job.
#[derive(Default)]
pub struct Race<'a> {
    entries: Vec<(Time, Job<'a>)>,
}

type Job<'a> = Box<dyn FnMut() + 'a>;

/// A contestant's best time, in nanoseconds an item.
#[derive(Clone)]
pub struct Time {
    pub side: Side,
    pub name: String,
    pub nanos: f64,
}

impl<'a> Race<'a> {
    pub fn enter(&mut self, side: Side, name: impl Into<String>, job: impl FnMut() + 'a) {
        self.entries.push((Time { side, name: name.into(), nanos: f64::INFINITY }, Box::new(job)));
    }

    /// Contestants take turns, so that a noisy spell falls on all of them, and each keeps its best run.
    pub fn run(mut self, items: usize) -> Vec<Time> {
        let repeats = FEWEST_TIMED_ITEMS.div_ceil(items);
        for _ in 0..ROUNDS {
            for (best, job) in &mut self.entries {
                let turn = Instant::now();
                while turn.elapsed().as_secs_f64() < TURN_SECONDS {
                    let run = Instant::now();
                    (0..repeats).for_each(|_| job());
                    best.nanos = best.nanos.min(run.elapsed().as_nanos() as f64 / (repeats * items) as f64);
                }
            }
        }
        self.entries.into_iter().map(|(best, _)| best).collect()
    }
}

pub fn fastest(times: &[Time], wanted: impl Fn(&Time) -> bool) -> Option<Time> {
    times.iter().filter(|time| wanted(time)).min_by(|a, b| a.nanos.total_cmp(&b.nanos)).cloned()
}
