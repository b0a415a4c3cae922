//! Killing refreshes while readers query.

use std::os::unix::process::ExitStatusExt;
use std::sync::RwLock;
use std::thread;

use super::intercept::Verdict;
use super::operation::Kind;
use super::scene::*;
use crate::random::Random;

const FILES: [&str; 4] = ["added.parquet", "changed.parquet", "more/d.parquet", "more/e.parquet"];

/// Each refresh starts from whatever the last one left, and between them files come, change and go.
fn kill_refreshes(count: usize, seed: u64) {
    let (scene, mut random) = (Scene::before_a_refresh(), Random::new(seed));
    // A reader's scan and its query have to see the same rows. The index is never guarded.
    let rows = RwLock::new(());
    let mut kill_one = || {
        if random.below(4) == 0 {
            let (_changing, name) = (rows.write().unwrap(), random.pick(&FILES));
            scene.write(name, 100 * random.below(7) as i64);
            if random.below(3) == 0 {
                std::fs::remove_file(scene.root.join(DATA).join(name)).unwrap();
            }
        }
        // Most operations only read, so the odds favour the moments around the others.
        let command = ["index", DATA, "--threads", "2", "--kind", *random.pick(&["bloom", "cuckoo"])];
        let mut choices = Random::new(random.word());
        let (output, _) = scene.run(&command, |_, operation| {
            let changes_disk = operation.kind.needs_space() || operation.kind == Kind::Unlink;
            if choices.below(if changes_disk { 10 } else { 400 }) == 0 { Verdict::Kill } else { Verdict::Proceed }
        });
        assert!(output.status.success() || output.status.signal() == Some(libc::SIGKILL), "{output:?}");
        assert_eq!(scene.table().verify(1, |_| {}).unwrap().problems, [""; 0]);
        !output.status.success()
    };
    thread::scope(|scope| {
        let writer = scope.spawn(move || (0..count).for_each(|_| while !kill_one() {}));
        let read = || {
            while !writer.is_finished() {
                let _steady = rows.read().unwrap();
                scene.check_queries();
            }
        };
        thread::scope(|readers| (0..2).for_each(|_| drop(readers.spawn(read))));
    });
    scene.refresh();
    scene.check_complete();
}

#[test]
fn readers_lose_no_row_while_200_refreshes_are_killed() {
    need_interception!();
    kill_refreshes(200, 1);
}

#[test]
#[ignore = "slow"]
fn nor_while_2000_are() {
    need_interception!();
    kill_refreshes(2000, 2);
}
