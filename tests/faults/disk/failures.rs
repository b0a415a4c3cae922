//! Failing each file operation of a command in turn.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Output;

use serde_json::Value;

use super::intercept::Verdict;
use super::operation::{Kind, Operation};
use super::scene::*;

#[derive(Clone, Copy, Debug)]
enum Fault {
    /// One operation fails, and the rest work.
    Glitch,
    /// Every operation fails from then on, the tidying up too.
    DeadDisk,
    /// Every operation that needs space fails from then on.
    FullDisk,
}

const EVERY_FAULT: [Fault; 3] = [Fault::Glitch, Fault::DeadDisk, Fault::FullDisk];

impl Fault {
    fn errno(self) -> i32 {
        if matches!(self, Self::FullDisk) { libc::ENOSPC } else { libc::EIO }
    }

    fn strikes(self, first: usize, number: usize, operation: &Operation) -> bool {
        match self {
            Self::Glitch => number == first,
            Self::DeadDisk => number >= first,
            Self::FullDisk => number >= first && operation.kind.needs_space(),
        }
    }
}

/// Runs a command with each fault at each of its operations, and returns their kinds. It has to succeed, or to fail
/// with the cause. `check` is given every outcome, an undisturbed one first, and sets the scene back.
fn fail_each(
    scene: &Scene,
    command: &[&str],
    faults: &[Fault],
    mut check: impl FnMut(&Output, Option<Fault>),
) -> BTreeSet<Kind> {
    let (output, operations) = scene.run(command, |_, _| Verdict::Proceed);
    assert!(output.status.success(), "{output:?}");
    check(&output, None);
    let (mut runs, mut errors) = (0, 0);
    for (&fault, (first, operation)) in
        faults.iter().flat_map(|fault| std::iter::repeat(fault).zip(operations.iter().enumerate()))
    {
        if !fault.strikes(first, first, operation) {
            continue;
        }
        let (output, _) = scene.run(command, |number, operation| {
            if fault.strikes(first, number, operation) { Verdict::Fail(fault.errno()) } else { Verdict::Proceed }
        });
        let message = String::from_utf8_lossy(&output.stderr);
        println!("{fault:?} at {operation:?}: {}: {}", output.status, message.trim());
        let names_cause = message.contains(&io::Error::from_raw_os_error(fault.errno()).to_string());
        assert!(output.status.success() || (output.status.code() == Some(1) && names_cause));
        assert!(!message.contains("panicked") && !message.contains("is damaged"));
        check(&output, Some(fault));
        (runs, errors) = (runs + 1, errors + usize::from(!output.status.success()));
    }
    println!("{command:?}: {} operations, {runs} faults, {errors} errors", operations.len());
    assert!(errors > 0);
    operations.into_iter().map(|operation| operation.kind).collect()
}

fn fail_each_of_index(scene: &Scene, threads: &str, faults: &[Fault]) -> BTreeSet<Kind> {
    fail_each(scene, &[&REFRESH[..], &["--threads", threads]].concat(), faults, |output, _| {
        if output.status.success() && !is_in_force(&scene.new, &scene.index()) {
            // A segment that could not be read was built again, which has left others to merge.
            scene.check_complete();
        } else {
            scene.check_recovery();
        }
        scene.set_index(&scene.old);
    })
}

#[test]
fn a_build_that_fails_anywhere_loses_no_row_and_the_next_one_recovers() {
    need_interception!();
    fail_each_of_index(&Scene::before_a_build(), "1", &[Fault::Glitch, Fault::FullDisk]);
}

#[test]
fn a_refresh_that_fails_anywhere_loses_no_row_and_the_next_one_recovers() {
    use Kind::*;

    need_interception!();
    let kinds = fail_each_of_index(&Scene::before_a_refresh(), "1", &[Fault::Glitch, Fault::FullDisk]);
    assert_eq!(kinds, [Open, Create, Read, Map, Stat, List, Lock, Write, Sync, Rename, Unlink].into());
}

#[test]
#[ignore = "slow"]
fn so_does_either_on_threads_and_on_a_disk_that_stays_dead() {
    need_interception!();
    for scene in [Scene::before_a_build(), Scene::before_a_refresh()] {
        fail_each_of_index(&scene, "3", &EVERY_FAULT);
    }
}

fn json_lines(output: &Output) -> impl Iterator<Item = Value> {
    str::from_utf8(&output.stdout).unwrap().lines().map(|line| serde_json::from_str(line).unwrap())
}

#[test]
fn find_gives_every_row_or_an_error_whichever_read_fails() {
    need_interception!();
    let (scene, (sql, matches)) = (Scene::before_a_refresh(), QUESTIONS[0]);
    let expected = ids_of(&scene.scan(matches));
    fail_each(&scene, &["find", DATA, sql, "--json", "--threads", "2"], &[Fault::Glitch], |output, _| {
        let found: Vec<i64> = json_lines(output).map(|row| row["id"].as_i64().unwrap()).collect();
        assert!(if output.status.success() { found == expected } else { expected.starts_with(&found) }, "{found:?}");
    });
}

#[test]
fn prune_keeps_every_match_or_gives_an_error_whichever_read_fails() {
    need_interception!();
    let (scene, (sql, matches)) = (Scene::before_a_refresh(), QUESTIONS[0]);
    // So that a file's own filters are read too.
    let add = ["bloom", "add", &format!("{DATA}/added.parquet"), "--columns", "id", "--in-place"];
    assert!(scene.command(&add).output().unwrap().status.success());
    let rows = scene.scan(matches);
    fail_each(&scene, &["prune", DATA, sql, "--json", "--threads", "1"], &[Fault::Glitch], |output, _| {
        let kept = json_lines(output).flat_map(|kept| {
            let row_groups: Vec<usize> = serde_json::from_value(kept["row_groups"].clone()).unwrap();
            std::iter::repeat(scene.root.join(kept["file"].as_str().unwrap())).zip(row_groups)
        });
        if output.status.success() { check_kept(&kept.collect(), &rows) } else { assert!(output.stdout.is_empty()) }
    });
}

#[test]
fn a_failed_look_does_not_make_a_delta_table_pass_for_a_plain_one() {
    need_interception!();
    let scene = Scene::before_a_build();
    let marker = scene.root.join("_delta_log");
    fs::create_dir(&marker).unwrap();
    let (output, _) = scene.run(&["find", DATA, "id = 3"], |_, operation| {
        if operation.path == marker { Verdict::Fail(libc::EIO) } else { Verdict::Proceed }
    });
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &[][..]));
}

#[test]
fn a_failed_look_does_not_give_a_part_of_a_table_an_index_of_its_own() {
    need_interception!();
    let scene = Scene::before_a_refresh();
    let (manifest, part) = (scene.root.join(INDEX).join(MANIFEST), format!("{DATA}/more"));
    let (output, _) = scene.run(&["index", &part], |_, operation| {
        if operation.path == manifest { Verdict::Fail(libc::EIO) } else { Verdict::Proceed }
    });
    assert!(output.status.code() == Some(1) && !scene.root.join(part + ".skipstone").exists());
}

/// The command replaces `mine/file.parquet`, which has to end as it was or as it should be, with nothing beside it.
fn fail_each_of_replacing(scene: &Scene, command: &[&str], check: impl Fn()) {
    let (folder, mut new) = (scene.root.join("mine"), None);
    let (path, old) = (folder.join("file.parquet"), contents(&folder));
    fail_each(scene, command, &EVERY_FAULT, |output, fault| {
        let mut now = contents(&folder);
        for (litter, _) in now.extract_if(.., |name, _| !old.contains_key(name)) {
            assert!(matches!(fault, Some(Fault::DeadDisk)), "{litter:?} is left behind");
            fs::remove_file(folder.join(litter)).unwrap();
        }
        let new = new.get_or_insert_with(|| now.clone());
        assert!(*new != old && (now == *new || (now == old && !output.status.success())));
        check();
        fs::write(&path, old.values().next().unwrap()).unwrap();
    });
}

#[test]
fn a_file_that_is_given_filters_in_place_survives_with_its_links_and_attributes() {
    need_interception!();
    let scene = Scene::before_a_build();
    scene.write("../mine/file.parquet", 0);
    let (path, link) = (scene.root.join("mine/file.parquet"), scene.root.join("link.parquet"));
    symlink("mine/file.parquet", &link).unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    // Not every file system has attributes.
    let attribute = xattr::set(&path, "user.origin", b"export").ok().map(|()| b"export".to_vec());
    let rows = rows_of(&path);
    let command = ["bloom", "add", "link.parquet", "--columns", "id", "--in-place", "--threads", "1"];
    fail_each_of_replacing(&scene, &command, || {
        assert!(link.is_symlink() && rows_of(&path) == rows);
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(xattr::get(&path, "user.origin").ok().flatten(), attribute);
    });
}

#[test]
fn the_output_of_find_is_written_whole_or_not_at_all() {
    need_interception!();
    let (scene, (sql, matches)) = (Scene::before_a_build(), QUESTIONS[0]);
    scene.write("../mine/file.parquet", 900);
    let (path, input) = (scene.root.join("mine/file.parquet"), format!("{DATA}/more/b.parquet"));
    let either = [
        ids_of(&rows_of(&path)),
        ids_of(&rows_of(&scene.root.join(&input))).into_iter().filter(|&id| matches(id)).collect(),
    ];
    let command = ["find", &input, sql, "--output", "mine/file.parquet", "--threads", "1"];
    fail_each_of_replacing(&scene, &command, || assert!(either.contains(&ids_of(&rows_of(&path)))));
}
