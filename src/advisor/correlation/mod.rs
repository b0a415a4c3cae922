//! Ranking columns by how little they say about one another, which is the method that Qbeast documents.

mod encode;

use self::encode::encode;
use super::draw::SAMPLE_VALUES;
use super::{Advice, ColumnAdvice, Sample, Selector};
use crate::Result;

/// Selects the columns with the lowest mean absolute Pearson correlation with the others. It chooses clustering keys.
/// It cannot see the order of the rows, and so does not predict skipping.
///
/// A pair of columns is correlated over the rows in which both have a finite value. A pair in which either does not
/// vary is left out of the mean. Columns that never vary come last, and ties keep the schema's order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Correlation;

/// Means that agree to this many parts differ only by rounding, and tie.
const RESOLUTION: f64 = 1e12;
/// Sums that are kept apart, so that the compiler can make vectors of them.
const LANES: usize = 8;

impl Selector for Correlation {
    fn default_max(&self) -> usize {
        3
    }

    fn select(&self, sample: &Sample, max: usize) -> Result<Advice> {
        let is_candidate =
            |column: usize| !sample.columns[column].is_part && sample.columns[column].column_type.class().is_some();
        let candidates = (0..sample.columns.len()).filter(|&column| is_candidate(column)).count();
        // Every row that is taken stands for as many of the table's.
        let heaviest = sample.weights().iter().copied().fold(1.0, f64::max);
        let rows_a_row = (sample.table_rows() * candidates as f64 / SAMPLE_VALUES as f64).max(heaviest);
        let series = sample.map_columns(|column| {
            Ok(if is_candidate(column) { Series::new(encode(sample, column, rows_a_row)?) } else { None })
        })?;
        let means = mean_correlations(sample, &series)?;

        let mut ranked: Vec<_> = (0..means.len()).collect();
        ranked.sort_by_key(|&column| {
            (!is_candidate(column), means[column].map_or(u64::MAX, |mean| (mean * RESOLUTION).round() as u64))
        });
        let advise = |(rank, column): (usize, usize)| {
            let reason = match (is_candidate(column), means[column]) {
                (false, _) => "it has no number for each row".into(),
                (true, None) if sample.table_rows() < 2.0 => "there are too few rows to compare".into(),
                (true, None) => "it does not vary".into(),
                (true, Some(_)) if rank < max => format!("it is among the {max} least correlated"),
                (true, Some(_)) => "others are less correlated".into(),
            };
            let verdict = ColumnAdvice::new(&sample.columns[column], is_candidate(column) && rank < max, reason);
            ColumnAdvice { correlation: means[column], ..verdict }
        };
        Ok(Advice::new(sample, ranked.into_iter().enumerate().map(advise).collect()))
    }
}

/// For each column that varies. One with nothing to compare with has zero.
fn mean_correlations(sample: &Sample, series: &[Option<Series>]) -> Result<Vec<Option<f64>>> {
    let mut totals = vec![(0.0, 0_u32); series.len()];
    let with_earlier = |column: usize| {
        let correlate = |other: &Option<Series>| series[column].as_ref()?.correlation(other.as_ref()?);
        Ok(series[..column].iter().map(correlate).collect::<Vec<_>>())
    };
    sample.for_each_column(with_earlier, |row| {
        for (other, correlation) in row.iter().enumerate().filter_map(|(other, found)| Some((other, (*found)?))) {
            for column in [row.len(), other] {
                totals[column] = (totals[column].0 + correlation.abs().min(1.0), totals[column].1 + 1);
            }
        }
    })?;
    let mean =
        |(series, (sum, count)): (&Option<_>, (f64, u32))| series.as_ref().map(|_| sum / f64::from(count.max(1)));
    Ok(series.iter().zip(totals).map(mean).collect())
}

/// A column that varies, with a mean of zero and a length of one. NaN marks a gap.
struct Series {
    values: Vec<f64>,
    has_gaps: bool,
}

impl Series {
    fn new(mut values: Vec<f64>) -> Option<Self> {
        // Scaling by a power of two loses nothing, and keeps squares finite.
        let exponent = libm::ilogb(values.iter().fold(f64::MIN_POSITIVE, |largest, value| largest.max(value.abs())));
        values.iter_mut().for_each(|value| *value *= libm::scalbn(1.0, -exponent));
        let Moments { means: [mean, _], squares: [squares, _], .. } = Moments::of(&values, &values)?;
        values.iter_mut().for_each(|value| *value = (*value - mean[0] - mean[1]) / squares.sqrt());
        Some(Self { has_gaps: values.iter().any(|value| value.is_nan()), values })
    }

    fn correlation(&self, other: &Self) -> Option<f64> {
        if !self.has_gaps && !other.has_gaps {
            return Some(sums(&self.values, &other.values, |a, b| [a * b])[0]);
        }
        let Moments { squares, products, .. } = Moments::of(&self.values, &other.values)?;
        Some(products / squares[0].sqrt() / squares[1].sqrt())
    }
}

/// Of two columns, over the rows in which neither has a gap.
struct Moments {
    /// Each as a first value and the mean distance from it. That is exact for a constant, and for large close values.
    means: [[f64; 2]; 2],
    squares: [f64; 2],
    products: f64,
}

impl Moments {
    /// `None` unless both vary.
    fn of(left: &[f64], right: &[f64]) -> Option<Self> {
        let (&first_a, &first_b) = left.iter().zip(right).find(|(a, b)| !(*a + *b).is_nan())?;
        let unless_gap = |a: f64, b: f64, terms: [f64; 3]| terms.map(|term| if (a + b).is_nan() { 0.0 } else { term });
        let [count, sum_a, sum_b] = sums(left, right, |a, b| unless_gap(a, b, [1.0, a - first_a, b - first_b]));
        let (rest_a, rest_b) = (sum_a / count, sum_b / count);
        let [squares_a, squares_b, products] = sums(left, right, |a, b| {
            let (x, y) = (a - first_a - rest_a, b - first_b - rest_b);
            unless_gap(a, b, [x * x, y * y, x * y])
        });
        let (means, squares) = ([[first_a, rest_a], [first_b, rest_b]], [squares_a, squares_b]);
        (squares_a > 0.0 && squares_b > 0.0).then_some(Self { means, squares, products })
    }
}

/// The sum of each of some terms over the rows, in an order that is the same on every machine.
#[inline(always)]
fn sums<const N: usize>(left: &[f64], right: &[f64], terms: impl Fn(f64, f64) -> [f64; N]) -> [f64; N] {
    let mut totals = [[0.0; LANES]; N];
    let mut add = |left: &[f64], right: &[f64]| {
        for (lane, (&a, &b)) in left.iter().zip(right).enumerate() {
            totals.iter_mut().zip(terms(a, b)).for_each(|(total, term)| total[lane] += term);
        }
    };
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    left.iter().zip(right).for_each(|(left, right)| add(left, right));
    add(left_rest, right_rest);
    totals.map(|lanes| lanes.iter().sum())
}
