//! Summarising one column of the sampled zones, and trying lookups on the summaries.

use crate::Result;
use crate::advisor::draw::seeded;
use crate::advisor::{Estimate, Sample};
use crate::bits::Bits;
use crate::bloom::{BloomFilter, Layout};
use crate::keys::Keys;
use crate::predicate::{Bounds, ColumnType, Condition, Value};
use crate::summary::*;

/// Lookups for each column, which leaves a standard error of at most 1.6 points.
const LOOKUPS: usize = 1024;

/// One column of the sample. A zone that lacks it has no summary.
#[derive(Default)]
pub(super) struct Profile {
    zones: Vec<Option<Summary>>,
    /// How many of the table's zones each stands for.
    weights: Vec<f64>,
    zone_count: usize,
    /// Values of random rows, so that a common value is looked up as often as it occurs.
    lookups: Vec<Lookup>,
    /// Hashes of random keys of each zone, however rare.
    entries: Vec<Entry>,
    /// Whether some lookup is of a float that is not whole. Whole ones are often integers that had nulls among them.
    pub has_fractions: bool,
}

struct Summary {
    column_type: ColumnType,
    record: Vec<u8>,
    /// It stands in for any key index, and is too accurate for its errors to matter.
    keys: Option<BloomFilter>,
    /// About how many keys, unless they are too many for a Cuckoo Index.
    key_count: Option<usize>,
}

struct Entry {
    zone: usize,
    hash: u64,
    /// How many of the table's rows, or keys, it stands for.
    weight: f64,
}

struct Lookup {
    entry: Entry,
    /// NaN has none.
    sort_key: Option<Vec<u8>>,
}

impl Profile {
    pub fn new(sample: &Sample, column: usize, options: &SummaryOptions) -> Result<Self> {
        let mut profile = Self { weights: sample.weights().to_vec(), zone_count: sample.zones(), ..Self::default() };
        let options = SummaryOptions { max_values: options.max_values, ..SummaryOptions::default() };
        let table_rows = sample.table_rows();
        for zone in 0..sample.sampled_zones() {
            let summary = sample.in_zone(zone, column).map(|found| {
                if found.column_type.class().is_none() {
                    return Ok(Summary {
                        column_type: found.column_type,
                        record: Vec::new(),
                        keys: None,
                        key_count: None,
                    });
                }
                let mut collector = Collector::new(found.column_type, true, &options)?;
                sample.read(zone, column, |keys| {
                    collector.add_keys(keys)?;
                    profile.draw_lookups(zone, keys, table_rows)
                })?;
                profile.keep(zone, collector.finish(String::new())?, LOOKUPS.div_ceil(sample.sampled_zones()))
            });
            profile.zones.push(summary.transpose()?);
        }
        Ok(profile)
    }

    /// One from each equal run of the values, so that the draws are in proportion to the `table_rows`.
    fn draw_lookups(&mut self, zone: usize, keys: &Keys, table_rows: f64) -> Result<()> {
        let present: Vec<usize> = keys.non_null(0..keys.len()).collect();
        let share = ((LOOKUPS * keys.len()) as f64 * self.weights[zone] / table_rows).ceil() as usize;
        // Long lists would otherwise give a lookup for every few items.
        let draws = share.min(present.len()).min(LOOKUPS * LOOKUPS / (self.lookups.len() + LOOKUPS) + 1);
        for draw in 0..draws {
            let offset = seeded(self.lookups.len() as u64) as usize % present.len();
            let Some(value) = keys.get(present[(draw * present.len() + offset) / draws])?.and_then(Value::of) else {
                continue;
            };
            self.has_fractions |= matches!(value, Value::Float(float) if float.fract().abs() > 0.0);
            let entry = Entry {
                zone,
                hash: value.native_hash(),
                weight: self.weights[zone] * present.len() as f64 / draws as f64,
            };
            // One byte more than a bound has decides every comparison with it.
            let sort_key = (!value.is_nan()).then(|| value.sort_key().into_iter().take(BOUND_BYTES + 1).collect());
            self.lookups.push(Lookup { entry, sort_key });
        }
        Ok(())
    }

    fn keep(
        &mut self,
        zone: usize,
        ZoneColumn { column_type, bounds, keys, .. }: ZoneColumn,
        draws: usize,
    ) -> Result<Summary> {
        let (filter, mut key_count) = (keys.as_ref().map(ZoneKeys::to_filter).transpose()?, None);
        if let Some(ZoneKeys::Hashes { mut hashes, .. }) = keys {
            // The hashes come in no fixed order, and a few are repeats.
            let (mask, weight) = (seeded(zone as u64), (hashes.len() as f64 / draws as f64).max(1.0));
            if hashes.len() > draws {
                hashes.select_nth_unstable_by_key(draws, |hash| hash ^ mask);
                hashes.truncate(draws);
            }
            hashes.sort_unstable();
            hashes.dedup();
            key_count = Some((hashes.len() as f64 * weight) as usize);
            let weight = weight * self.weights[zone];
            self.entries.extend(hashes.into_iter().map(|hash| Entry { zone, hash, weight }));
        }
        Ok(Summary { column_type, record: bounds, keys: filter, key_count })
    }

    /// Whether the sample has anything to look up.
    pub fn has_values(&self) -> bool {
        !self.lookups.is_empty()
    }

    /// Whether most zones that have the column list its values.
    pub fn has_value_sets(&self) -> bool {
        let summaries = self.zones.iter().flatten();
        2 * summaries.clone().filter(|summary| summary.bounds().values.is_some()).count() > summaries.count()
    }

    /// For each kind of summary.
    pub fn estimates(&self, false_rate: f64) -> Result<[Estimate; 4]> {
        let ([bounds, value_sets, exact], bytes) = (self.kept_shares()?, self.sizes(false_rate)?);
        let kept = [bounds, value_sets, exact + false_rate * (value_sets - exact), exact];
        Ok(std::array::from_fn(|kind| Estimate { skipping: (1.0 - kept[kind]).max(0.0), bytes: bytes[kind] }))
    }

    /// The share of zones that a lookup keeps: by bounds, by value sets too, and by an exact index.
    fn kept_shares(&self) -> Result<[f64; 3]> {
        let hashes: Vec<_> = self.lookups.iter().map(|lookup| lookup.entry.hash).collect();
        let mut others = vec![[0.0; 3]; hashes.len()];
        self.for_each_zone(&hashes, |zone, summary, holds| {
            let bounds = summary.bounds();
            for (number, Lookup { entry, sort_key }) in self.lookups.iter().enumerate() {
                let is_within = match sort_key.as_deref() {
                    None => bounds.may_have_nans,
                    Some(key) => bounds.may_have_values && bounds.surround(key),
                };
                if entry.zone != zone && is_within {
                    let kept = [true, holds.get(number) || bounds.values.is_none(), holds.get(number)];
                    others[number]
                        .iter_mut()
                        .zip(kept)
                        .for_each(|(sum, is_kept)| *sum += f64::from(is_kept) * self.weights[zone]);
                }
            }
        })?;
        let total = self.lookups.iter().map(|lookup| lookup.entry.weight).sum::<f64>() * self.zone_count as f64;
        let kept = |kind: usize| {
            let each = self.lookups.iter().zip(&others);
            each.map(|(Lookup { entry, .. }, others)| entry.weight * self.in_table(entry.zone, others[kind]))
                .sum::<f64>()
        };
        Ok(std::array::from_fn(|kind| if total > 0.0 { kept(kind) / total } else { 1.0 }))
    }

    fn sizes(&self, false_rate: f64) -> Result<[u64; 4]> {
        // The records, their value sets, the Bloom filters, and the filters of zones that have too many keys to list.
        let mut totals = [0.0; 4];
        for (summary, weight) in self.zones.iter().zip(&self.weights) {
            let Some(summary) = summary else { continue };
            let blocks =
                summary.key_count.map_or(Ok(0), |count| Layout::CacheLine.blocks_for(count as u64, false_rate))?;
            let bytes = [
                size_of::<u32>() + summary.record.len(),
                summary.bounds().values.map_or(0, |values| values.0.len()),
                blocks * Layout::CacheLine.block_bytes(),
                summary.keys.as_ref().filter(|_| summary.key_count.is_none()).map_or(0, |filter| filter.bitset().len()),
            ];
            totals.iter_mut().zip(bytes).for_each(|(total, bytes)| *total += bytes as f64 * weight);
        }
        let [records, value_sets, filters, unlisted] = totals.map(|total| total.round() as usize);
        let bloom = ZoneBloomsBuilder::len_with(self.zone_count, 0) + filters;
        let bytes = [records - value_sets, records, bloom + unlisted, self.cuckoo_bytes(false_rate)? + unlisted];
        Ok(bytes.map(|bytes| bytes as u64))
    }

    fn cuckoo_bytes(&self, false_rate: f64) -> Result<usize> {
        let hashes: Vec<_> = self.entries.iter().map(|entry| entry.hash).collect();
        let mut others = vec![0.0; hashes.len()];
        self.for_each_zone(&hashes, |zone, _, holds| {
            for (number, entry) in self.entries.iter().enumerate() {
                others[number] += f64::from(entry.zone != zone && holds.get(number)) * self.weights[zone];
            }
        })?;
        let keys = self.entries.iter().zip(others).map(|(entry, others)| {
            let zones = self.in_table(entry.zone, others);
            (entry.weight / zones, zones.round() as usize)
        });
        Ok(expected_cuckoo_bytes(keys, self.zone_count, false_rate))
    }

    /// How many of the table's zones a key keeps, if it keeps its `own` and others of the sample that have this weight.
    fn in_table(&self, own: usize, others: f64) -> f64 {
        let all_others = self.weights.iter().sum::<f64>() - self.weights[own];
        1.0 + if others > 0.0 { (others / all_others).min(1.0) * (self.zone_count - 1) as f64 } else { 0.0 }
    }

    /// Calls `each` with every zone that has keys, and a bit for each of the hashes that it holds.
    fn for_each_zone(&self, hashes: &[u64], mut each: impl FnMut(usize, &Summary, Bits)) -> Result<()> {
        let mut holds = vec![0; hashes.len().div_ceil(8)];
        for (zone, summary) in self.zones.iter().enumerate() {
            if let Some((summary, keys)) = summary.as_ref().and_then(|summary| Some((summary, summary.keys.as_ref()?)))
            {
                keys.probe(&Keys::from_hashes(hashes), &mut holds)?;
                each(zone, summary, Bits::new(&holds, 0));
            }
        }
        Ok(())
    }

    /// Whether a sampled zone is kept for a condition on the column: without a key index, and with one.
    pub fn admits(&self, zone: usize, condition: &Condition) -> Result<Option<[bool; 2]>> {
        let Some(summary) = &self.zones[zone] else { return Ok(None) };
        let (fitted, Some(keys)) = (condition.fitted(summary.column_type)?, &summary.keys) else {
            return Ok(Some([true; 2]));
        };
        let by_bounds = fitted.admits(&summary.bounds());
        let by_keys = match fitted.sought_hashes() {
            Some(hashes) if by_bounds => keys.may_contain_any(&Keys::from_hashes(hashes))?,
            _ => by_bounds,
        };
        Ok(Some([by_bounds, by_keys]))
    }
}

impl Summary {
    fn bounds(&self) -> Bounds<'_> {
        parse_record(&self.record).unwrap_or_default()
    }
}
