//! Losing whatever has not been synced, at every moment of a command.

use std::collections::BTreeSet;
use std::path::Path;

use super::history::History;
use super::intercept::Verdict;
use super::operation::Kind;
use super::scene::*;

/// Adds a run to the history. It is killed in place of its sync number `fatal_sync`. Tells whether it got to its end.
fn record(history: &mut History, scene: &Scene, command: &[&str], fatal_sync: Option<usize>) -> bool {
    let mut syncs = 0..;
    // On one thread, so that nothing moves while the folder is recorded.
    let (output, _) = scene.run(&[command, &["--threads", "1"]].concat(), |_, operation| {
        let is_sync = operation.kind == Kind::Sync;
        if is_sync && syncs.next() == fatal_sync {
            return Verdict::Kill;
        }
        if operation.kind.needs_space() || operation.kind == Kind::Unlink {
            history.record(is_sync.then_some(&operation.path));
        }
        Verdict::Proceed
    });
    history.record(None);
    output.status.success()
}

fn history_of(scene: &Scene, command: &[&str]) -> History {
    let mut history = History::of(&scene.root);
    assert!(record(&mut history, scene, command, None));
    history
}

fn within(folder: &str, state: &Contents) -> Contents {
    state.iter().filter_map(|(path, bytes)| Some((path.strip_prefix(folder).ok()?.into(), bytes.clone()))).collect()
}

/// Whether every cut leaves the old index or the new, and one after the command has ended leaves the new.
fn is_index_safe(scene: &Scene, [any, last]: &[BTreeSet<Contents>; 2]) -> bool {
    any.iter().all(|state| scene.is_whole(&within(INDEX, state)))
        && last.iter().all(|state| is_in_force(&scene.new, &within(INDEX, state)))
}

/// How many of the syncs cannot be left out. That they are found shows that the test would miss none.
fn needed_syncs(history: &History, is_safe: impl Fn(&[BTreeSet<Contents>; 2]) -> bool) -> usize {
    history.syncs().into_iter().filter(|&sync| !is_safe(&history.states(Some(sync)))).count()
}

#[test]
fn a_power_cut_leaves_the_old_index_or_the_new_and_would_not_without_each_sync() {
    need_interception!();
    // The segment and the manifest each need their own sync and their folder's, and a new folder needs its parent's.
    for (scene, syncs) in [(Scene::before_a_build(), 5), (Scene::before_a_refresh(), 4)] {
        let history = history_of(&scene, &REFRESH);
        let states = history.states(None);
        assert!(is_index_safe(&scene, &states));
        println!("{} states", states[0].len());
        for state in &states[0] {
            scene.set_index(&within(INDEX, state));
            scene.check_recovery();
        }
        assert_eq!(needed_syncs(&history, |states| is_index_safe(&scene, states)), syncs);
    }
}

#[test]
fn a_refresh_does_not_build_on_what_a_killed_one_left_unsynced() {
    need_interception!();
    for scene in [Scene::before_a_build(), Scene::before_a_refresh()] {
        for fatal_sync in 0.. {
            scene.set_index(&scene.old);
            let mut history = History::of(&scene.root);
            if record(&mut history, &scene, &REFRESH, Some(fatal_sync)) {
                assert!(fatal_sync >= 4);
                break;
            }
            assert!(record(&mut history, &scene, &REFRESH, None));
            let states = history.states(None);
            println!("{} states", states[0].len());
            assert!(is_index_safe(&scene, &states), "killed at sync {fatal_sync}");
        }
    }
}

#[test]
fn an_index_in_several_new_folders_outlasts_a_power_cut() {
    need_interception!();
    let scene = Scene::before_a_build();
    let place = scene.root.join("x/y/z");
    let [_, last] = history_of(&scene, &[&REFRESH[..], &["--index", place.to_str().unwrap()]].concat()).states(None);
    assert!(last.iter().all(|state| is_in_force(&scene.new, &within("x/y/z", state))));
}

#[test]
fn a_power_cut_leaves_a_replaced_file_old_or_new_and_would_not_without_each_sync() {
    need_interception!();
    let (scene, name) = (Scene::before_a_build(), "logs1/other.parquet");
    let add = ["bloom", "add", name, "--columns", "id", "--in-place"];
    for command in [&add[..], &["find", DATA, "id < 7", "--output", name]] {
        let file = |state: &Contents| state.get(Path::new(name)).cloned();
        let old = file(&contents(&scene.root));
        let (history, new) = (history_of(&scene, command), file(&contents(&scene.root)));
        let is_safe = |[any, last]: &[BTreeSet<Contents>; 2]| {
            any.iter().all(|state| [&old, &new].contains(&&file(state))) && last.iter().all(|state| file(state) == new)
        };
        assert!(old != new && is_safe(&history.states(None)));
        assert_eq!(needed_syncs(&history, is_safe), 2);
    }
}
