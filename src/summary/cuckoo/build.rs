//! Building a Cuckoo Index from each zone's hashes.

use std::ops::Range;

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::place::Placement;
use super::stream::BitWriter;
use super::{BLOCK_BUCKETS, EXTRA_BITS, ODD, Spot, fingerprint_count, scale, sets, shard_of};
use crate::memory::{self, AlignedBytes};
use crate::predicate::ZoneSet;
use crate::summary::table_entry;
use crate::{Result, parallel};

/// So many pairs, and the tables made of them, fit the second-level cache.
pub(super) const SHARD_PAIRS: usize = 16_384;
/// Buckets of two can be filled to 0.89, and kicking gets slow before that.
pub(super) const KEYS_A_BUCKET: f64 = 2.0 * 0.84;
/// With fewer, most buckets would have to be widened to tell their keys apart.
pub(super) const MIN_FINGERPRINTS: u64 = 8;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C, packed(4))]
struct Pair {
    hash: u64,
    zone: u32,
}

/// An absent key is expected to keep at most `false_rate` of the zones. Keys with one hash get the union of their zones.
pub(crate) fn build_cuckoo_index(
    zones: &[(usize, &[u64])],
    zone_count: usize,
    false_rate: f64,
    threads: usize,
) -> Result<Vec<u8>> {
    let pair_count: usize = zones.iter().map(|(_, hashes)| hashes.len()).sum();
    let shard_count = pair_count.div_ceil(SHARD_PAIRS).max(1);
    let shard_of = |hash| shard_of(hash, shard_count as u64) as usize;
    let mut ends = vec![0; shard_count + 1];
    zones.iter().for_each(|(_, hashes)| hashes.iter().for_each(|&hash| ends[shard_of(hash) + 1] += 1));
    (0..shard_count).for_each(|shard| ends[shard + 1] += ends[shard]);

    let (mut bytes, mut next) = (AlignedBytes::zeroed(pair_count * size_of::<Pair>())?, ends.clone());
    let (pairs, mut covered) =
        (<[Pair]>::mut_from_bytes(&mut bytes).expect("the bytes are aligned pairs"), ZoneSet::none(zone_count));
    for &(zone, hashes) in zones {
        covered.bitmap_mut()[zone / 8] |= 1 << (zone % 8);
        for &hash in hashes {
            pairs[next[shard_of(hash)]] = Pair { hash, zone: zone as u32 };
            next[shard_of(hash)] += 1;
        }
    }

    let (pairs, wrong_zones) = (&*pairs, false_rate * zones.len() as f64);
    let (mut shard_table, mut block_table, mut data) = (vec![[0; 4]], vec![[0; 4]], Vec::new());
    let build = |shard: usize| Ok(Shard::new(&pairs[ends[shard]..ends[shard + 1]], zone_count).encode(wrong_zones));
    parallel::map_in_order(threads, 0..shard_count, build, |(bytes, block_ends)| {
        for end in block_ends {
            block_table.push(table_entry(data.len() + end)?);
        }
        shard_table.push(table_entry(block_table.len() - 1)?);
        memory::reserve(&mut data, bytes.len())?;
        data.extend(bytes);
        Ok(())
    })?;
    drop(bytes);
    let counts = [table_entry(shard_count)?, table_entry(block_table.len() - 1)?];
    Ok([counts.as_flattened(), covered.bitmap(), shard_table.as_flattened(), block_table.as_flattened(), &data]
        .concat())
}

struct Shard {
    /// Each key's hash, and where its zones end in `zones`.
    hashes: Vec<u64>,
    ends: Vec<u32>,
    zones: Vec<u32>,
    zone_count: usize,
}

/// The pairs with each hash's together, in order of zone. Spreading them over bins leaves few to compare.
fn grouped(pairs: &[Pair]) -> Vec<u128> {
    const BINS: usize = 2 * SHARD_PAIRS;
    let bin = |hash: u64| (hash.wrapping_mul(ODD) >> 17) as usize % BINS;
    let (mut next, mut sorted) = (vec![0_u32; BINS + 1], vec![0; pairs.len()]);
    pairs.iter().for_each(|pair| next[bin(pair.hash) + 1] += 1);
    let (mut crowded, mut crowded_count, mut start) = (vec![(0, 0); BINS], 0, 0);
    for bin in 0..BINS {
        let end = start + next[bin + 1];
        (next[bin], crowded[crowded_count]) = (start, (start, end));
        crowded_count += usize::from(end - start > 1);
        start = end;
    }
    for pair in pairs {
        let next = &mut next[bin(pair.hash)];
        sorted[*next as usize] = u128::from(pair.hash) << 64 | u128::from(pair.zone);
        *next += 1;
    }
    for &(start, end) in &crowded[..crowded_count] {
        match &mut sorted[start as usize..end as usize] {
            [a, b] => (*a, *b) = ((*a).min(*b), (*a).max(*b)),
            several => several.sort_unstable(),
        }
    }
    sorted
}

impl Shard {
    fn new(pairs: &[Pair], zone_count: usize) -> Self {
        let mut sorted = grouped(pairs);
        sorted.dedup();
        let (mut hashes, mut ends) = (Vec::with_capacity(sorted.len()), Vec::with_capacity(sorted.len() + 1));
        ends.push(0);
        for key in sorted.chunk_by(|a, b| a >> 64 == b >> 64) {
            hashes.push((key[0] >> 64) as u64);
            ends.push(ends[ends.len() - 1] + key.len() as u32);
        }
        Self { hashes, ends, zones: sorted.iter().map(|&pair| pair as u32).collect(), zone_count }
    }

    #[inline]
    fn zones_of(&self, key: u32) -> &[u32] {
        &self.zones[self.ends[key as usize] as usize..self.ends[key as usize + 1] as usize]
    }

    /// The blocks, and where each ends. An absent key is expected to keep at most `wrong_zones`.
    fn encode(&self, wrong_zones: f64) -> (Vec<u8>, Vec<usize>) {
        let fewest = ((self.hashes.len() as f64 / KEYS_A_BUCKET) as usize).div_ceil(BLOCK_BUCKETS).max(1);
        let mut sizes = std::iter::successors(Some(fewest), |blocks| Some(blocks + blocks.div_ceil(64)));
        sizes.find_map(|blocks| self.try_encode(blocks * BLOCK_BUCKETS, wrong_zones)).expect("the sizes never end")
    }

    /// Fails if the keys cannot be placed, or if two that meet have the same whole fingerprint.
    fn try_encode(&self, bucket_count: usize, wrong_zones: f64) -> Option<(Vec<u8>, Vec<usize>)> {
        let placement = Placement::new(
            self.hashes.iter().map(|&hash| Spot::of(hash, bucket_count as u64)).collect(),
            bucket_count,
        )?;
        // A lookup goes on to a second bucket only from one that has exiles.
        let overflowing = (0..bucket_count).filter(|&bucket| placement.exiles(bucket).next().is_some()).count();
        let allowance = wrong_zones / (1.0 + overflowing as f64 / bucket_count as f64) * BLOCK_BUCKETS as f64;
        let mut encoder = Encoder { shard: self, placement, out: BitWriter::default(), budget: 0.0 };
        let encode = |first: usize| {
            encoder.budget += allowance;
            encoder.block(first..first + BLOCK_BUCKETS).map(|()| encoder.out.bytes.len())
        };
        let ends = (0..bucket_count).step_by(BLOCK_BUCKETS).map(encode).collect::<Option<_>>()?;
        Some((encoder.out.bytes, ends))
    }
}

struct Encoder<'a> {
    shard: &'a Shard,
    placement: Placement,
    out: BitWriter,
    /// The zones that absent keys may still wrongly get, if one were looked up in each bucket. What a block does not
    /// spend passes to the next, so that widths average out between whole numbers.
    budget: f64,
}

impl Encoder<'_> {
    fn block(&mut self, buckets: Range<usize>) -> Option<()> {
        let Self { shard, placement, out, budget } = self;
        let (mut full, mut marked, mut set_count) = (0, 0, 0);
        let mut weights = [0; BLOCK_BUCKETS];
        for (position, bucket) in buckets.clone().enumerate() {
            let residents = placement.residents(bucket);
            full |= u64::from(residents.len() == 2) << position;
            marked |= u64::from((residents.len() == 1) | placement.exiles(bucket).next().is_some()) << position;
            for &key in residents {
                weights[position] += shard.zones_of(key).len();
                set_count += u64::from(shard.zones_of(key).len() > 1);
            }
        }
        let codes = shard.zone_count as u64 + set_count;
        // A wrong match costs as many zones as its key has, so buckets of common keys get longer fingerprints.
        let mut extras = weights.map(|weight| if weight < 8 { 0 } else { weight.ilog2() as usize - 1 });
        let load: f64 = weights.iter().zip(extras).map(|(&weight, extra)| weight as f64 / f64::from(1 << extra)).sum();
        let (narrowest, widest) =
            ((MIN_FINGERPRINTS * codes - 1).ilog2() as usize + 1, ((codes << 32) - 1).ilog2() as usize + 1);
        let width = (narrowest..widest)
            .find(|&width| load <= *budget * fingerprint_count(width, codes) as f64)
            .unwrap_or(widest);

        let (mut wide, mut counts) = (0, [fingerprint_count(width, codes); BLOCK_BUCKETS]);
        for (position, bucket) in buckets.clone().enumerate() {
            if extras[position] > 0 || !tells_apart(placement, bucket, counts[position]) {
                let mut widths = widest.min(width + extras[position])..=widest;
                let enough = widths.find(|&width| tells_apart(placement, bucket, fingerprint_count(width, codes)))?;
                (extras[position], counts[position]) = (enough - width, fingerprint_count(enough, codes));
                wide |= u64::from(enough > width) << position;
            }
        }
        *budget -= weights.iter().zip(counts).map(|(&weight, count)| weight as f64 / count as f64).sum::<f64>();

        [full, marked, wide].into_iter().for_each(|flags| out.write(flags, 64));
        out.write(width as u64 | set_count << 8, 16);
        crate::bits::ones(wide).for_each(|position| out.write(extras[position] as u64 - 1, EXTRA_BITS));
        let mut next_set = shard.zone_count as u64;
        for (position, bucket) in buckets.clone().enumerate() {
            for &key in placement.residents(bucket) {
                let zones = shard.zones_of(key);
                let code = if zones.len() == 1 { zones[0].into() } else { next_set };
                next_set += u64::from(zones.len() > 1);
                let fingerprint = scale(placement.spots[key as usize].fingerprint.into(), counts[position]);
                out.write(fingerprint * codes + code, width + extras[position]);
            }
        }
        for &key in buckets.filter(|_| set_count > 0).flat_map(|bucket| placement.residents(bucket)) {
            if let zones @ [_, _, ..] = shard.zones_of(key) {
                sets::write(out, zones.iter().map(|&zone| zone as usize), shard.zone_count);
            }
        }
        out.flush();
        Some(())
    }
}

/// Whether, with this many fingerprints, no key that is looked up in the bucket matches another's entry first.
#[inline]
fn tells_apart(placement: &Placement, bucket: usize, fingerprint_count: u64) -> bool {
    let fingerprint = |key: u32| scale(placement.spots[key as usize].fingerprint.into(), fingerprint_count);
    let &[first, second] = placement.residents(bucket) else { return true };
    let held = [fingerprint(first), fingerprint(second)];
    held[0] != held[1] && placement.exiles(bucket).all(|exile| !held.contains(&fingerprint(exile)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::summary::{CuckooIndex, Stored};

    impl Stored for Vec<u8> {
        fn read(&self, range: Range<u64>) -> Result<&[u8]> {
            Ok(&self[range.start as usize..range.end as usize])
        }
    }

    #[test]
    fn different_hashes_with_one_bucket_and_fingerprint_are_still_told_apart() {
        let mut seen = std::collections::HashMap::new();
        let identity =
            |hash| (Spot::of(hash, BLOCK_BUCKETS as u64).buckets[0], Spot::of(hash, BLOCK_BUCKETS as u64).fingerprint);
        let (a, b) = (0..).find_map(|hash| seen.insert(identity(hash), hash).map(|twin| (twin, hash))).unwrap();
        let stored = build_cuckoo_index(&[(0, &[a]), (1, &[b])], 2, 0.01, 1).unwrap();
        let index = CuckooIndex { stored, zone_count: 2 };
        assert_eq!(
            [(a, 0), (a, 1), (b, 0), (b, 1)].map(|(hash, zone)| index.gives(&[hash], zone).unwrap()),
            [true, false, false, true]
        );
    }
}
