//! Segments, with every kind of section.

use skipstone::predicate::{Comparison, Literal, Part, Predicate, Test};
use skipstone::segment::{Segment, ZoneSummary};

use super::read;

/// The last zone has no summary, and so is always kept.
const UNKNOWN_ZONE: usize = 40;

fn open(name: &str) -> Segment {
    let segment = Segment::from_bytes(read(&format!("v1/{name}.segment"))).unwrap();
    segment.verify().unwrap();
    segment
}

fn check(segment: &Segment, predicate: Predicate, zones: impl IntoIterator<Item = usize>) {
    let expected: Vec<usize> = zones.into_iter().chain([UNKNOWN_ZONE]).collect();
    assert_eq!(Vec::from_iter(segment.prune(&predicate).unwrap().iter()), expected, "{predicate:?}");
}

#[test]
fn key_indexes_of_either_kind_know_the_zones_of_every_key() {
    for (name, is_cuckoo) in [("cuckoo-index", true), ("blooms", false)] {
        let segment = open(name);
        let id = segment.columns().unwrap().into_iter().find(|column| column.column == "id").unwrap();
        let summary = ZoneSummary {
            has_bounds: true,
            has_value_set: false,
            is_in_cuckoo_index: is_cuckoo,
            has_bloom: !is_cuckoo,
        };
        assert_eq!(id.zones, [&[summary; 40][..], &[ZoneSummary::default()]].concat());
        for zone in 0..UNKNOWN_ZONE {
            for thousands in [0, 1000, 2000, 3000] {
                check(&segment, Predicate::equals("id", thousands + zone as i64), [zone]);
            }
        }
        check(&segment, Predicate::equals("id", 500), []);
        // Each form of a set of zones: a list, a bitmap, a list of the others, and all.
        check(&segment, Predicate::equals("id", -3), [2, 12, 22, 32]);
        check(&segment, Predicate::equals("id", -21), (1..40).step_by(2));
        check(&segment, Predicate::equals("id", -30), (0..40).filter(|&zone| zone != 7));
        check(&segment, Predicate::equals("id", -40), 0..40);
    }
}

#[test]
fn bounds_counts_and_value_sets_of_every_type_are_as_they_were() {
    let (segment, number) = (open("cuckoo-index"), |digits: &str| Literal::Number(digits.into()));
    let contains = |column, part, value: Literal| Predicate::test(column, Test::Contains(part, value));
    let cases = [
        (Predicate::compare("id", Comparison::Greater, 3037), vec![38, 39]),
        (Predicate::compare("price", Comparison::Less, number("0.3")), vec![0, 1]),
        // NaN is greatest.
        (Predicate::compare("price", Comparison::Greater, number("38.5")), vec![3, 39]),
        (Predicate::test("price", Test::IsNull), (0..40).collect()),
        (Predicate::test("id", Test::IsNull), vec![]),
        // It lies between "blue" and "red", so only value sets can tell.
        (Predicate::equals("colour", "green"), vec![5]),
        // Longer than a bound.
        (Predicate::equals("path", &*format!("17{}7", "/".repeat(70))), vec![17]),
        (Predicate::equals("day", "2026-01-31"), vec![30]),
        (Predicate::equals("at", "1970-01-01 00:11:00.004"), vec![11]),
        (Predicate::equals("cents", number("-23611832414348226068.48")), vec![8]),
        (Predicate::equals("uuid", Literal::Uuid([33; 16])), vec![33]),
        (contains("tags", Part::Items, 6.into()), vec![12, 13]),
        (contains("labels", Part::Keys, "k21".into()), vec![21]),
        (contains("labels", Part::Values, (-22).into()), vec![22]),
        (Predicate::equals("user.is_new", Literal::Boolean(true)), vec![9]),
    ];
    cases.into_iter().for_each(|(predicate, zones)| check(&segment, predicate, zones));
}

#[test]
fn a_hosts_own_filters_and_notes_are_there() {
    let segment = open("blooms");
    check(&segment, Predicate::equals("weight", 0), 0..40);
    check(&segment, Predicate::equals("weight", 3), (0..40).filter(|&zone| zone != 2));
    let (bloom, cuckoo) = (segment.bloom("weights").unwrap(), segment.cuckoo("dozens").unwrap());
    assert_eq!([0.5, 0.0, 0.25].map(|key| bloom.may_contain(key).unwrap()), [true, true, false]);
    assert_eq!([12, 13].map(|key| cuckoo.may_contain(key).unwrap()), [true, false]);
    assert_eq!(segment.note("owner").unwrap(), b"golden\0bytes");
}
