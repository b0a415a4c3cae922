//! Microbenchmarks of the Rust interface, for catching regressions. The scorecard compares with peers.

#[allow(dead_code)]
#[path = "../tests/support/arrays.rs"]
mod arrays;
#[allow(dead_code)]
#[path = "../tests/support/random.rs"]
mod random;

use std::hint::black_box;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use random::Random;
use skipstone::bloom::{AdaptiveBloom, AdaptiveOptions, BloomFilter, BloomView, Layout};
use skipstone::cuckoo::{CuckooFilter, CuckooOptions};
use skipstone::keys::Keys;
use skipstone::predicate::Predicate;
use skipstone::segment::{Segment, SegmentWriter};

const ROWS: usize = 8192;

fn key_columns(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("column");
    group.throughput(Throughput::Elements(ROWS as u64));
    for null_percent in [0, 10] {
        for column in arrays::every_type(ROWS, null_percent, &mut Random::new(1)) {
            let keys = Keys::from_arrow(&column.array).unwrap();
            let mut filter = BloomFilter::new(Layout::CacheLine, ROWS as u64, 0.01).unwrap();
            let (name, mut maybe) = (format!("{}, {null_percent}% null", column.array.data_type()), [0; ROWS / 8]);
            group.bench_function(format!("insert {name}"), |bencher| bencher.iter(|| filter.insert(&keys)));
            group.bench_function(format!("probe {name}"), |bencher| bencher.iter(|| filter.probe(&keys, &mut maybe)));
        }
    }
}

fn calls(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("call");
    group.throughput(Throughput::Elements(ROWS as u64));
    let words = Random::new(1).words(ROWS);
    let (keys, mut selection) = (Keys::from(&words[..]), [0; ROWS]);
    let mut filter = BloomFilter::new(Layout::CacheLine, ROWS as u64, 0.01).unwrap();
    filter.insert(&words[..ROWS / 2].into()).unwrap();
    let (mut other, bytes) = (filter.to_filter().unwrap(), filter.serialize().unwrap());
    group.bench_function("select", |bencher| bencher.iter(|| filter.select(&keys, &mut selection)));
    group.bench_function("may_contain", |bencher| {
        bencher.iter(|| words.iter().filter(|&&word| black_box(&filter).may_contain(word).unwrap()).count());
    });
    group.bench_function("insert_one", |bencher| {
        bencher.iter(|| words.iter().try_for_each(|&word| other.insert_one(word)))
    });
    group.bench_function("union", |bencher| bencher.iter(|| other.union(&filter)));
    group.bench_function("stats", |bencher| bencher.iter(|| filter.stats()));
    group.bench_function("view", |bencher| bencher.iter(|| BloomView::deserialize(&bytes).is_ok()));
    let shared = other.share();
    group.bench_function("shared insert", |bencher| bencher.iter(|| shared.insert(&keys)));
}

fn adaptive(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("adaptive");
    let builder_of = |words: &[u64]| {
        let mut builder = AdaptiveBloom::new(AdaptiveOptions::default()).unwrap();
        builder.insert(&words.into()).unwrap();
        builder
    };
    for distinct in [10, 1000, 100_000] {
        let words = Random::new(1).words(distinct);
        let (builder, bytes) = (builder_of(&words), builder_of(&words).serialize().unwrap());
        group.throughput(Throughput::Elements(distinct as u64));
        group.bench_function(format!("build {distinct}"), |bencher| bencher.iter(|| builder_of(&words).finish()));
        group.bench_function(format!("merge {distinct}"), |bencher| bencher.iter(|| builder_of(&[]).merge(&builder)));
        group.bench_function(format!("serialize {distinct}"), |bencher| bencher.iter(|| builder.serialize()));
        group.bench_function(format!("load {distinct}"), |bencher| bencher.iter(|| AdaptiveBloom::deserialize(&bytes)));
    }
}

fn cuckoo(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("cuckoo");
    group.throughput(Throughput::Elements(ROWS as u64));
    let words = Random::new(1).words(ROWS);
    let (keys, mut maybe, mut counts) = (Keys::from(&words[..]), [0; ROWS / 8], [0; ROWS]);
    for (name, capacity) in [("full", ROWS), ("grown", ROWS / 100)] {
        let empty = || CuckooFilter::new(capacity as u64, CuckooOptions::default()).unwrap();
        let mut filter = empty();
        filter.insert(&keys, None).unwrap();
        let copy = || filter.to_filter().unwrap();
        group.bench_function(format!("insert, {name}"), |bencher| {
            bencher.iter_batched_ref(empty, |filter| filter.insert(&keys, None), BatchSize::SmallInput);
        });
        group.bench_function(format!("delete, {name}"), |bencher| {
            bencher.iter_batched_ref(copy, |filter| filter.delete(&keys, None), BatchSize::SmallInput);
        });
        group.bench_function(format!("probe, {name}"), |bencher| bencher.iter(|| filter.probe(&keys, &mut maybe)));
        group.bench_function(format!("count, {name}"), |bencher| bencher.iter(|| filter.count(&keys, &mut counts)));
    }
}

fn segments(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("segment");
    for zones in [10, 1000, 100_000] {
        let (mut writer, mut random) = (SegmentWriter::new(zones).unwrap(), Random::new(1));
        (0..zones).for_each(|zone| writer.add_keys("id", zone, &random.words(300)[..].into()).unwrap());
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        writer.write(&path).unwrap();
        let (segment, predicate) = (Segment::open(&path).unwrap(), Predicate::equals("id", 7));
        group.bench_function(format!("open {zones} zones"), |bencher| bencher.iter(|| Segment::open(&path)));
        group.bench_function(format!("prune {zones} zones"), |bencher| bencher.iter(|| segment.prune(&predicate)));
    }
}

criterion_group!(benches, key_columns, calls, adaptive, cuckoo, segments);
criterion_main!(benches);
