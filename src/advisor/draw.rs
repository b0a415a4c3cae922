//! Drawing some of a table's files or zones, whose sizes may differ by orders of magnitude.

use crate::keys::{Hashing, hash_key};

/// Zones are read until they hold about this many values, within the two limits below.
pub(super) const SAMPLE_VALUES: u64 = 1 << 23;
/// With fewer, there are too few pairs of zones to tell how often two share a key.
const MIN_ZONES: usize = 16;
pub(crate) const MAX_ZONES: usize = 256;
/// Opening a zone's column costs about as much as reading this many rows.
const MIN_ROWS: u64 = 1024;
/// This part of the draws goes by size, so that the few which hold most of the rows are not missed. The rest treats all
/// alike, because a small zone counts as much as a large one among those that are skipped.
const BY_SIZE: f64 = 0.25;
const SEED: u64 = 0x5eed;

/// A file or zone that may be drawn.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    /// In bytes or rows.
    pub size: u64,
    /// How many of the table's it stands for.
    pub weight: f64,
}

/// A fixed pseudo-random number for each `number`.
pub(super) fn seeded(number: u64) -> u64 {
    hash_key(Hashing::Native, number ^ SEED)
}

/// As [`draw`], for as many zones of this many columns as are worth reading.
pub(crate) fn draw_zones(zones: &[Candidate], columns: usize) -> Vec<(usize, f64)> {
    let rows_a_draw: f64 = shares(zones).zip(zones).map(|(share, zone)| share * zone.size.max(MIN_ROWS) as f64).sum();
    let affordable = SAMPLE_VALUES as f64 / rows_a_draw / columns.max(1) as f64;
    draw(zones, (affordable as usize).clamp(MIN_ZONES, MAX_ZONES))
}

/// At most `count` positions, in order, each with how many of the table's it stands for.
pub(crate) fn draw(candidates: &[Candidate], count: usize) -> Vec<(usize, f64)> {
    let mut chances: Vec<(usize, f64)> = shares(candidates).enumerate().collect();
    chances.sort_by(|a, b| b.1.total_cmp(&a.1));
    // What would be drawn more than once is drawn once, and leaves its other draws to the rest.
    let (mut draws, mut rest) = (count as f64, 1.0);
    for (_, chance) in &mut chances {
        let share = *chance;
        *chance = if count >= candidates.len() { 1.0 } else { (draws * share / rest).min(1.0) };
        (draws, rest) = (draws - *chance, rest - share);
    }
    // Taking every nth in order of size keeps the proportions of small and large. Sizes count only roughly, or one that
    // drifts along the table would keep neighbours out of the sample.
    chances.sort_by_cached_key(|&(position, _)| (candidates[position].size.checked_ilog2(), seeded(position as u64)));
    let mut due = 0.5;
    chances.retain(|(_, chance)| {
        due += chance;
        let is_drawn = due >= 1.0;
        due -= f64::from(is_drawn);
        is_drawn
    });
    chances.sort_unstable_by_key(|&(position, _)| position);
    // Those that were left to chance make up exactly for those that were not drawn.
    let weight = |&(position, chance): &(usize, f64)| candidates[position].weight / chance;
    let drawn =
        |is_sure: bool| chances.iter().filter(|(_, chance)| (*chance == 1.0) == is_sure).map(weight).sum::<f64>();
    let scale = (candidates.iter().map(|each| each.weight).sum::<f64>() - drawn(true)) / drawn(false);
    chances.iter().map(|each| (each.0, weight(each) * if each.1 == 1.0 { 1.0 } else { scale })).collect()
}

/// Each one's chance in a single draw.
fn shares(candidates: &[Candidate]) -> impl Iterator<Item = f64> {
    let size = |candidate: &Candidate| candidate.weight * candidate.size.max(1) as f64;
    let (weights, sizes): (f64, f64) =
        (candidates.iter().map(|each| each.weight).sum(), candidates.iter().map(size).sum());
    candidates.iter().map(move |each| (1.0 - BY_SIZE) * each.weight / weights + BY_SIZE * size(each) / sizes)
}
