//! Putting each key of a shard in one of its two buckets, the first wherever it can.

use super::{ODD, Spot};

const NONE: u32 = u32::MAX;
/// Past this, the shard is too full, and grows.
const MAX_KICKS: usize = 2000;

pub(super) struct Placement {
    pub spots: Vec<Spot>,
    /// Key numbers. The first slot fills first.
    slots: Vec<[u32; 2]>,
    /// For each bucket, a list of the keys that have it as their first and live in their second.
    first_exile: Vec<u32>,
    next_exile: Vec<u32>,
}

impl Placement {
    pub fn new(spots: Vec<Spot>, bucket_count: usize) -> Option<Self> {
        let (mut slots, mut waiting, mut waiting_count) = (vec![[NONE; 2]; bucket_count], vec![0; spots.len() + 1], 0);
        for (key, spot) in (0..).zip(&spots) {
            waiting[waiting_count] = key;
            waiting_count += usize::from(!settle(&mut slots[spot.buckets[0] as usize], key));
        }
        let mut random = ODD;
        for &key in &waiting[..waiting_count] {
            let (mut key, mut bucket, mut kicks) = (key, spots[key as usize].buckets[1], 0..MAX_KICKS);
            while !settle(&mut slots[bucket as usize], key) {
                kicks.next()?;
                random = random.wrapping_mul(ODD).wrapping_add(1);
                let other =
                    |resident: u32| spots[resident as usize].buckets.iter().fold(bucket, |other, own| other ^ own);
                let residents = slots[bucket as usize];
                let with_room = residents.iter().position(|&resident| slots[other(resident) as usize][1] == NONE);
                let slot = with_room.unwrap_or((random >> 63) as usize);
                (slots[bucket as usize][slot], key, bucket) = (key, residents[slot], other(residents[slot]));
            }
        }
        let (mut first_exile, mut next_exile) = (vec![NONE; bucket_count], vec![NONE; spots.len()]);
        for (key, spot) in (0..).zip(&spots) {
            let first = spot.buckets[0] as usize;
            let (head, is_home) = (first_exile[first], (slots[first][0] == key) | (slots[first][1] == key));
            (next_exile[key as usize], first_exile[first]) = (head, if is_home { head } else { key });
        }
        Some(Self { spots, slots, first_exile, next_exile })
    }

    #[inline]
    pub fn residents(&self, bucket: usize) -> &[u32] {
        let slots = &self.slots[bucket];
        &slots[..usize::from(slots[0] != NONE) + usize::from(slots[1] != NONE)]
    }

    /// Only a full bucket has any, since no kick leaves a slot empty.
    #[inline]
    pub fn exiles(&self, bucket: usize) -> impl Iterator<Item = u32> {
        let some = |key: u32| (key != NONE).then_some(key);
        std::iter::successors(some(self.first_exile[bucket]), move |&key| some(self.next_exile[key as usize]))
    }
}

/// Takes a free slot, if there is one. Whether there is cannot be predicted, so it does not branch on that.
#[inline]
fn settle(slots: &mut [u32; 2], key: u32) -> bool {
    let (slot, has_room) = (usize::from(slots[0] != NONE), slots[1] == NONE);
    slots[slot] = std::hint::select_unpredictable(has_room, key, slots[slot]);
    has_room
}
