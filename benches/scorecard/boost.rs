//! Builds and runs `benches/boost_bloom.cpp`, and adds its times to the table.

use std::process::Command;

use crate::library;
use crate::race::{Side, Time};
use crate::report::{Report, Target, size_name};

pub fn run(report: &mut Report) {
    if !report.wants("boost") {
        return;
    }
    let Some(boost) = std::env::var_os("BOOST_INCLUDE") else {
        return eprintln!("skipped Boost.Bloom: set BOOST_INCLUDE to the include folder of Boost 1.90 or later");
    };
    let (root, program) = (env!("CARGO_MANIFEST_DIR"), concat!(env!("CARGO_TARGET_TMPDIR"), "/boost_bloom"));
    let built = Command::new("c++")
        .args(["-std=c++17", "-O3", "-march=native", "-DNDEBUG", "-Wall", "-Wextra", "-Werror", "-o", program])
        .args([format!("-I{root}/include"), format!("{root}/benches/boost_bloom.cpp")])
        .arg("-isystem")
        .arg(boost)
        .arg(library::path())
        .status();
    assert!(built.expect("c++ runs").success());
    let output = Command::new(program).output().expect("the program runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    for line in String::from_utf8(output.stdout).unwrap().lines() {
        let [job, bytes, batch, ours, peer, call] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let (bytes, batch): (usize, usize) = (bytes.parse().unwrap(), batch.parse().unwrap());
        let target = match (job, bytes >> 10, batch) {
            ("Probe", 16, 2048) => 1.8,
            ("Probe", 512, 2048) => 1.3,
            ("Probe", 262_144, 2048) => 1.2,
            ("Insert", 16, 2048) => 1.4,
            _ => 1.0,
        };
        let calls = if batch == 2048 { String::new() } else { format!(", {batch} a call") };
        let times = [(Side::Ours, ours), (Side::Peer, peer)].map(|(side, nanos)| Time {
            side,
            name: format!("Boost.Bloom, {call}"),
            nanos: nanos.parse().unwrap(),
        });
        report.add(&format!("{job} int64{calls}, {}, cache line", size_name(bytes)), &times, Target::Ratio(target));
    }
}
