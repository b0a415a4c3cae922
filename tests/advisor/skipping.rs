use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Float64Array, Int64Array, ListArray, RecordBatch};
use skipstone::advisor::{Sample, Selector, Skipping, SummaryKind, Workload};
use skipstone::predicate::{Comparison, Predicate};
use skipstone::segment::{IndexKind, Segment, SegmentWriter, SummaryOptions};

use crate::random::Random;
use crate::{batch, column, integers, select, selected};

const ROWS: i64 = 1000;

/// In order of falling gain: `unique`, `user`, `page`. The rest gain nothing.
fn table(zones: i64) -> Vec<RecordBatch> {
    let mut random = Random::new(7);
    let zone = |zone: i64| {
        let mut drawn = |values: usize| integers((0..ROWS).map(|_| random.below(values) as i64));
        let (unique, user, page, common) = (drawn(1 << 50), drawn(5000), drawn(1200), drawn(120));
        batch(vec![
            ("sorted", integers(zone * ROWS..(zone + 1) * ROWS)),
            ("few", integers((0..ROWS).map(|row| [0, 100, 1 + zone % 10][row as usize % 3]))),
            ("common", common),
            ("page", page),
            ("user", user),
            ("unique", unique),
        ])
    };
    (0..zones).map(zone).collect()
}

fn real_index(zones: &[RecordBatch], options: SummaryOptions) -> Segment {
    let mut writer = SegmentWriter::with_options(zones.len(), options, 1).unwrap();
    zones.iter().enumerate().for_each(|(zone, batch)| writer.add_batch(zone, batch).unwrap());
    Segment::from_bytes(writer.to_bytes().unwrap()).unwrap()
}

fn with_workload(predicates: Vec<Predicate>) -> Skipping {
    Skipping { workload: Some(Workload::new(predicates).unwrap()), ..Skipping::default() }
}

#[test]
fn every_estimate_is_close_to_what_a_real_index_does() {
    // One table is read whole, and the other is sampled.
    for zones in [table(30), table(600)] {
        let (advice, mut random) = (select(&Skipping::default(), &zones, 8), Random::new(2));
        assert_eq!((advice.sampled_zones, advice.zones), (zones.len().min(256), zones.len()));
        let key_columns: Vec<_> = advice.columns.iter().map(|column| column.column.clone()).collect();
        let keyed = |kind| SummaryOptions { key_columns: key_columns.clone(), kind, ..SummaryOptions::default() };
        let bounds = SummaryOptions { max_values: 0, ..SummaryOptions::default() };
        let kinds = [bounds, SummaryOptions::default(), keyed(IndexKind::Bloom), keyed(IndexKind::Cuckoo)];
        for (kind, index) in kinds.into_iter().map(|options| real_index(&zones, options)).enumerate() {
            for stored in index.columns().unwrap() {
                let (name, mut kept) = (&stored.column, 0);
                for _ in 0..400 {
                    let values = random.pick(&zones)[name].as_primitive::<Int64Type>().values();
                    kept += index.prune(&Predicate::equals(name, *random.pick(values))).unwrap().iter().count();
                }
                let estimate = column(&advice, name).estimates.unwrap().by_kind[kind];
                let skipping = 1.0 - kept as f64 / (400 * zones.len()) as f64;
                assert!(
                    (estimate.skipping - skipping).abs() < 0.06,
                    "{name}, kind {kind}: {estimate:?}, not {skipping}"
                );
                let bytes = if kind < 2 { stored.bounds_bytes } else { stored.key_bytes };
                let is_close = estimate.bytes.abs_diff(bytes) < bytes / 5 + 300;
                assert!(is_close, "{name}, kind {kind}: {estimate:?}, not {bytes} bytes");
            }
        }
    }
}

#[test]
fn only_columns_that_gain_are_selected_and_the_best_come_first() {
    let zones = table(30);
    let advice = select(&Skipping::default(), &zones, 8);
    assert_eq!(selected(&advice), ["unique", "user", "page"]);
    let kinds = ["sorted", "few", "user"].map(|name| column(&advice, name).estimates.unwrap().kind);
    assert_eq!(kinds, [SummaryKind::Bounds, SummaryKind::ValueSet, SummaryKind::Cuckoo]);
    assert_eq!(column(&advice, "sorted").reason, "96.7% is skipped without a key index");

    let advice = select(&Skipping::default(), &zones, 2);
    assert_eq!(selected(&advice), ["unique", "user"]);
    assert!(column(&advice, "page").reason.ends_with("but the most columns is 2"));
    assert!(selected(&select(&Skipping::default(), &zones, 0)).is_empty());
}

#[test]
fn threads_do_not_change_the_advice() {
    let zones = table(300);
    let [alone, together] =
        [1, 4].map(|threads| Skipping::default().select(&Sample::of_batches(&zones, 300, threads)?, 8));
    assert_eq!(alone.unwrap(), together.unwrap());
}

#[test]
fn a_budget_buys_the_most_gain_that_fits() {
    let zones = table(30);
    let unlimited = select(&Skipping::default(), &zones, 8);
    let [unique, user, page] =
        ["unique", "user", "page"].map(|name| column(&unlimited, name).estimates.unwrap().advised.bytes);
    assert!(page < user && user + page < unique);
    for (budget, max, expected) in [
        (unique + user + page, 8, &["unique", "user", "page"][..]),
        (unique, 8, &["user", "page"]),
        (unique, 1, &["unique"]),
        (user, 8, &["user"]),
        (page - 1, 8, &[]),
    ] {
        let advice = select(&Skipping { budget: Some(budget), ..Skipping::default() }, &zones, max);
        assert_eq!(selected(&advice), expected, "{budget} bytes, {max} columns");
    }
}

#[test]
fn a_hosts_own_sample_is_scaled_to_its_table() {
    let zones = table(200);
    let unique = |zones| {
        let advice = Skipping::default().select(&Sample::of_batches(zones, 200, 1).unwrap(), 8).unwrap();
        column(&advice, "unique").estimates.unwrap().advised
    };
    let (whole, part) = (unique(&zones), unique(&zones[..20]));
    assert!((whole.skipping - part.skipping).abs() < 0.001 && whole.bytes.abs_diff(part.bytes) < whole.bytes / 50);
    assert!(Sample::of_batches(&zones, 199, 1).is_err());
}

#[test]
fn a_large_table_gains_even_where_bounds_skip_nearly_everything() {
    // Each zone's keys are spread over the range of its 40 nearest.
    let zone = |zone: i64| batch(vec![("late", integers((0..200).map(|row| (zone * 5 + row) * 2000 + zone)))]);
    let advice = select(&Skipping::default(), &Vec::from_iter((0..2000).map(zone)), 8);
    let gain = advice.columns[0].estimates.unwrap().gain;
    assert!(advice.columns[0].is_selected && (0.01..0.03).contains(&gain), "{advice:?}");
}

#[test]
fn list_items_and_sparse_or_whole_float_keys_are_selected_and_measurements_are_not() {
    let mut random = Random::new(3);
    let zone = |_| {
        let keys: Vec<_> = (0..20_000).map(|_| random.below(1 << 40) as i64).collect();
        let lists = ListArray::from_iter_primitive::<Int64Type, _, _>(
            keys.iter().map(|&key| Some(vec![Some(key); key as usize % 2])),
        );
        batch(vec![
            ("tags", Arc::new(lists)),
            ("sparse", Arc::new(Int64Array::from_iter(keys.iter().map(|&key| (key % 100 == 0).then_some(key))))),
            ("whole", Arc::new(Float64Array::from_iter_values(keys.iter().map(|&key| key as f64)))),
            ("reading", Arc::new(Float64Array::from_iter_values(keys.iter().map(|&key| key as f64 / 7.0)))),
            ("nan", Arc::new(Float64Array::from(vec![f64::NAN; keys.len()]))),
            ("null", Arc::new(Int64Array::new_null(keys.len()))),
        ])
    };
    let zones: Vec<_> = (0..10).map(zone).collect();
    let advice = select(&Skipping::default(), &zones, 8);
    let mut names = selected(&advice);
    names.sort();
    assert_eq!(names, ["sparse", "tags[]", "whole"]);
    assert_eq!(column(&advice, "null").reason, "the sample has only nulls");

    let reading = zones[0]["reading"].as_primitive::<arrow_array::types::Float64Type>().value(5);
    let lookup = Predicate::equals("reading", skipstone::predicate::Literal::Number(reading.to_string()));
    assert_eq!(selected(&select(&with_workload(vec![lookup]), &zones, 8)), ["reading"]);
}

#[test]
fn nothing_is_selected_from_one_zone_or_none() {
    for (zones, reason) in
        [(table(1), "there is only one zone"), (vec![table(1)[0].slice(0, 0)], "there are no rows yet")]
    {
        let advice = select(&Skipping::default(), &zones, 8);
        assert_eq!((selected(&advice), column(&advice, "unique").reason.as_str()), (vec![], reason));
    }
}

#[test]
fn a_workload_weighs_columns_by_what_its_predicates_gain() {
    let zones = table(30);
    let (unique, user, page) = (
        || Predicate::equals("unique", 1_i64 << 49),
        || Predicate::equals("USER", 77),
        || Predicate::equals("page", 600),
    );
    for (predicates, max, expected) in [
        (vec![page(), page(), page(), page(), page(), unique()], 8, &["page", "unique"][..]),
        (vec![page(), page(), page(), page(), page(), unique()], 1, &["page"]),
        // A key index does nothing for a range, or where bounds have left one zone.
        (vec![Predicate::compare("user", Comparison::Less, 9), !page()], 8, &[]),
        (vec![Predicate::And(vec![Predicate::equals("sorted", 5), unique()])], 8, &[]),
        // An AND needs its best column, and an OR needs both or neither.
        (vec![Predicate::And(vec![page(), unique()])], 8, &["unique"]),
        (vec![Predicate::Or(vec![user(), unique()])], 8, &["user", "unique"]),
        (vec![Predicate::Or(vec![user(), unique()]), page()], 1, &["page"]),
    ] {
        assert_eq!(selected(&select(&with_workload(predicates.clone()), &zones, max)), expected, "{predicates:?}");
    }
}

#[test]
fn a_workloads_mistakes_are_reported_with_their_line() {
    let zones = table(3);
    for (wrong, message) in [
        (Predicate::equals("usr", 1), "line 2 of the workload: there is no column \"usr\"; the nearest is \"user\""),
        (Predicate::equals("user", "ann"), "line 2 of the workload: "),
    ] {
        let selector = with_workload(vec![Predicate::equals("page", 1), wrong]);
        let error = selector.select(&Sample::of_batches(&zones, 3, 1).unwrap(), 8).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
    assert!(Workload::new([]).is_err());
    assert!(
        Workload::new(std::iter::repeat(Predicate::And(vec![])))
            .is_err_and(|error| error.to_string().contains("100000"))
    );
}

#[test]
fn a_few_large_zones_among_many_small_are_not_missed() {
    let mut random = Random::new(4);
    let zone = |zone| {
        batch(vec![(
            "key",
            integers((0..if zone % 600 == 9 { 200_000 } else { 20 }).map(|_| random.below(1 << 50) as i64)),
        )])
    };
    let zones: Vec<_> = (0..1200).map(zone).collect();
    let estimate =
        select(&Skipping::default(), &zones, 8).columns[0].estimates.unwrap().by_kind[SummaryKind::Cuckoo as usize];
    let real = real_index(&zones, SummaryOptions { key_columns: vec!["key".into()], ..SummaryOptions::default() });
    let bytes = real.columns().unwrap()[0].key_bytes;
    assert!((bytes..bytes * 5 / 4).contains(&estimate.bytes), "{estimate:?}, not {bytes} bytes");
}

#[test]
fn a_key_within_a_short_range_is_selected_wherever_the_range_lies() {
    let zones = table(1000);
    let sample = Sample::of_batches(&zones[..60], 1000, 1).unwrap();
    for zone in [0, 58, 500] {
        let key = zones[zone]["unique"].as_primitive::<Int64Type>().value(0);
        let range = Predicate::between("sorted", zone as i64 * ROWS, (zone as i64 + 20) * ROWS);
        let selector = with_workload(vec![Predicate::And(vec![range, Predicate::equals("unique", key)])]);
        assert_eq!(selected(&selector.select(&sample, 8).unwrap()), ["unique"], "from zone {zone}");
    }
}
