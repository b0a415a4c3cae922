//! Choosing key indexes within a count and a budget.

/// A key index is worth its bytes if it spares a lookup this share of the zones.
const REAL_GAIN: f64 = 0.05;

/// In a large table less will do: this `share` of the zones that are kept without it, if they are this many.
#[derive(Clone, Copy)]
pub(super) struct Threshold {
    share: f64,
    zones: f64,
}

impl Threshold {
    pub const GUESSED_LOOKUPS: Self = Self { share: 0.9, zones: 10.0 };
    /// It is lower because the lookups are known to be made.
    pub const WORKLOAD: Self = Self { share: 0.5, zones: 2.0 };
}

/// The share of zones that the lookups of a column keep, without its key index and with it.
#[derive(Clone, Copy)]
pub(super) struct Effect {
    pub without: f64,
    pub with: f64,
    /// How much those lookups count.
    pub weight: f64,
}

impl Effect {
    pub fn gain(self) -> f64 {
        self.spared() * self.weight
    }

    pub fn spared(self) -> f64 {
        (self.without - self.with).max(0.0)
    }
}

pub(super) struct Choice<'a> {
    /// Each column's key index.
    pub bytes: &'a [u64],
    /// Of a column's key index, given which others have one.
    pub effect: &'a dyn Fn(usize, &[bool]) -> Effect,
    pub zone_count: usize,
    pub threshold: Threshold,
    pub max: usize,
    pub budget: u64,
}

impl Choice<'_> {
    pub fn is_real(&self, effect: Effect) -> bool {
        let (spared, Threshold { share, zones }) = (effect.spared(), self.threshold);
        let spares_most = spared >= share * effect.without && spared * self.zone_count as f64 >= zones;
        effect.weight > 0.0 && (spared >= REAL_GAIN || spares_most)
    }

    /// Which columns get a key index. Under a budget neither gain nor gain for each byte is always the better guide, so
    /// both are tried.
    pub fn best(&self) -> Vec<bool> {
        let by_gain = self.guided_by(|_| 1.0);
        if self.bytes.iter().sum::<u64>() <= self.budget {
            return by_gain;
        }
        let by_value = self.guided_by(|column| self.bytes[column].max(1) as f64);
        if self.total_gain(&by_value) > self.total_gain(&by_gain) { by_value } else { by_gain }
    }

    /// It starts from every column and drops the least useful, because the columns of an OR gain nothing one at a time.
    /// Then it fills what room is left.
    fn guided_by(&self, cost: impl Fn(usize) -> f64) -> Vec<bool> {
        let mut chosen: Vec<bool> = self.bytes.iter().map(|&bytes| bytes <= self.budget).collect();
        // Of two that are equally useful, the smaller is better, and then the earlier.
        let merit = |column: usize, chosen: &[bool]| {
            let effect = (self.effect)(column, chosen);
            let value = (effect.gain() / cost(column)).to_bits();
            (self.is_real(effect), value, std::cmp::Reverse((self.bytes[column], column)))
        };
        let columns = 0..chosen.len();
        while let Some((is_real, _, worst)) =
            columns.clone().filter(|&column| chosen[column]).map(|column| merit(column, &chosen)).min()
            && !(is_real && self.room(&chosen).is_some())
        {
            chosen[worst.0.1] = false;
        }
        while let Some((true, _, best)) = {
            let room = self.room(&chosen).filter(|&(count, _)| count > 0);
            let fits = |&column: &usize| !chosen[column] && room.is_some_and(|(_, bytes)| self.bytes[column] <= bytes);
            columns.clone().filter(fits).map(|column| merit(column, &chosen)).max()
        } {
            chosen[best.0.1] = true;
        }
        chosen
    }

    /// How many more columns and bytes there is room for, unless there are too many already.
    pub fn room(&self, chosen: &[bool]) -> Option<(usize, u64)> {
        let sizes = self.bytes.iter().zip(chosen).filter(|(_, is_chosen)| **is_chosen).map(|(bytes, _)| bytes);
        Some((self.max.checked_sub(sizes.clone().count())?, self.budget.checked_sub(sizes.sum())?))
    }

    fn total_gain(&self, chosen: &[bool]) -> f64 {
        let mut so_far = vec![false; chosen.len()];
        let add = |column: usize| {
            so_far[column] = true;
            (self.effect)(column, &so_far).gain()
        };
        (0..chosen.len()).filter(|&column| chosen[column]).map(add).sum()
    }
}
