//! The table.

use crate::race::{Side, Time, fastest};

/// This close to the limit, and no slower than the peer, also meets a target.
const NEAR_LIMIT: f64 = 1.25;

pub struct Report {
    words: Vec<String>,
    lines: Vec<String>,
}

/// What a row has to reach.
#[derive(Clone, Copy)]
pub enum Target {
    None,
    Ratio(f64),
    RatioOrLimit(f64),
}

impl Report {
    pub fn new(words: Vec<String>) -> Self {
        Self { words, lines: Vec::new() }
    }

    pub fn wants(&self, section: &str) -> bool {
        self.words.iter().all(|word| section.contains(word.as_str()))
    }

    /// Adds a row from the fastest time of each side.
    pub fn add(&mut self, job: &str, times: &[Time], target: Target) {
        let best = |sides: &[Side]| fastest(times, |time| sides.contains(&time.side));
        let (ours, limit) = (best(&[Side::Ours]).expect("we ran").nanos, best(&[Side::Limit]));
        let [peer, unchanged] =
            [&[Side::Peer, Side::RehashedPeer][..], &[Side::Peer]].map(|sides| best(sides).expect("a peer ran"));
        let unchanged =
            if peer.side == Side::Peer { String::new() } else { format!(" ({:.1}x)", unchanged.nanos / ours) };
        let ratio = peer.nanos / ours;
        let near_limit = ratio >= 1.0 && limit.as_ref().is_some_and(|limit| ours <= NEAR_LIMIT * limit.nanos);
        let verdict = match target {
            Target::None => String::new(),
            Target::Ratio(target) | Target::RatioOrLimit(target) if ratio >= target => format!("{target}x, met"),
            Target::RatioOrLimit(target) if near_limit => format!("{target}x, at limit"),
            Target::Ratio(target) | Target::RatioOrLimit(target) => format!("{target}x, **missed**"),
        };
        let limit = limit.map_or(String::new(), |limit| figure(limit.nanos));
        let line = format!(
            "| {job} | {} | {} | {} | {ratio:.2}x{unchanged} | {limit} | {verdict} |",
            figure(ours),
            figure(peer.nanos),
            peer.name
        );
        eprintln!("{line}");
        self.lines.push(line);
    }

    pub fn print(&self) {
        println!(
            "\nNanoseconds a key, on {}. A ratio in brackets leaves Parquet filters their own hash.\n",
            crate::library::backend()
        );
        println!("| Job | Ours | Peer | Fastest peer | Ratio | Limit | Target |\n|---|--:|--:|---|--:|--:|---|");
        self.lines.iter().for_each(|line| println!("{line}"));
    }
}

fn figure(nanos: f64) -> String {
    format!("{nanos:.*}", if nanos < 0.2 { 3 } else { 2 })
}

pub fn size_name(bytes: usize) -> String {
    if bytes < 1 << 20 { format!("{} KiB", bytes >> 10) } else { format!("{} MiB", bytes >> 20) }
}
