//! Choosing segments to build again as one, so that many small refreshes leave few segments.
//!
//! A Cuckoo Index does not keep its keys, so compacting means reading the files again. With size tiers, each byte is
//! read once for each tier that it rises through.

use super::manifest::Manifest;

/// Segments are merged when this many have like sizes, which is within this factor.
const FAN_IN: u64 = 4;
/// A segment is built again when over half of what it describes is gone, unless that is less than this many bytes.
const TOLERATED_WASTE: u64 = 16 << 20;

/// For each segment, whether its files are to be read along with `new_bytes` of others.
pub(super) fn choose(manifest: &Manifest, new_bytes: u64) -> Vec<bool> {
    let (live, segments) = (manifest.live_bytes(), &manifest.segments);
    let is_current = |position: usize| live[position] > 0 && segments[position].settings == manifest.settings;
    let is_wasteful = |position: usize| {
        segments[position].source_bytes.saturating_sub(live[position]) > live[position].max(TOLERATED_WASTE)
    };
    let mut chosen: Vec<bool> =
        (0..segments.len()).map(|position| is_current(position) && is_wasteful(position)).collect();
    loop {
        let bytes = new_bytes
            + (0..segments.len()).filter(|&position| chosen[position]).map(|position| live[position]).sum::<u64>();
        let Some(tier) = bytes.checked_ilog(FAN_IN) else { return chosen };
        let is_open = |&position: &usize| !chosen[position] && is_current(position) && !segments[position].is_full;
        let no_larger: Vec<usize> =
            (0..segments.len()).filter(is_open).filter(|&position| live[position].ilog(FAN_IN) <= tier).collect();
        if no_larger.iter().filter(|&&position| live[position].ilog(FAN_IN) == tier).count() + 1 < FAN_IN as usize {
            return chosen;
        }
        // The smaller ones add little, so they come along.
        no_larger.into_iter().for_each(|position| chosen[position] = true);
    }
}
