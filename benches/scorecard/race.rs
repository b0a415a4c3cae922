//! Timing contestants side by side.

use std::time::Instant;

const ROUNDS: usize = 7;
const TURN_SECONDS: f64 = 0.003;
/// A run this long is bound by memory, and needs no warming.
const LONG_RUN_SECONDS: f64 = 0.02;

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
    entries: Vec<(Side, String, Box<dyn FnMut() + 'a>)>,
}

/// A contestant's best time, in nanoseconds an item.
#[derive(Clone)]
pub struct Time {
    pub side: Side,
    pub name: String,
    pub nanos: f64,
}

impl<'a> Race<'a> {
    pub fn enter(&mut self, side: Side, name: impl Into<String>, job: impl FnMut() + 'a) {
        self.entries.push((side, name.into(), Box::new(job)));
    }

    /// Contestants take turns, so that a noisy spell falls on all of them. A turn warms the caches with one run, then
    /// times enough runs to last some milliseconds.
    pub fn run(mut self, items: usize) -> Vec<Time> {
        let mut best = vec![f64::INFINITY; self.entries.len()];
        for _ in 0..ROUNDS {
            for ((.., job), best) in self.entries.iter_mut().zip(&mut best) {
                let mut took = seconds(1, job);
                if took < LONG_RUN_SECONDS {
                    let runs = (TURN_SECONDS / took).ceil() as usize;
                    took = seconds(runs, job) / runs as f64;
                }
                *best = best.min(took * 1e9 / items as f64);
            }
        }
        self.entries.into_iter().zip(best).map(|((side, name, _), nanos)| Time { side, name, nanos }).collect()
    }
}

fn seconds(runs: usize, job: &mut dyn FnMut()) -> f64 {
    let start = Instant::now();
    (0..runs).for_each(|_| job());
    start.elapsed().as_secs_f64()
}

pub fn fastest(times: &[Time], wanted: impl Fn(&Time) -> bool) -> Option<Time> {
    times.iter().filter(|time| wanted(time)).min_by(|a, b| a.nanos.total_cmp(&b.nanos)).cloned()
}
