//! A disk that really is full, and so also cuts writes short.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{fs, io, ptr, thread};

use super::scene::*;
use super::skipped;

/// Runs `test` with a small file system on `folder`, which only its thread sees and which ends with it.
fn on_a_small_disk(folder: &Path, test: impl FnOnce() + Send) {
    fs::create_dir_all(folder).unwrap();
    let folder = CString::new(folder.as_os_str().as_bytes()).unwrap();
    let mount_and_test = || {
        let (tmpfs, private) = (c"tmpfs".as_ptr(), libc::MS_REC | libc::MS_PRIVATE);
        // SAFETY: every pointer is a C string, or NULL where the call ignores it.
        let is_mounted = unsafe {
            libc::unshare(libc::CLONE_NEWNS) == 0
                && libc::mount(ptr::null(), c"/".as_ptr(), ptr::null(), private, ptr::null()) == 0
                && libc::mount(tmpfs, folder.as_ptr(), tmpfs, 0, c"nr_blocks=32".as_ptr().cast()) == 0
        };
        if is_mounted { test() } else { skipped(&format!("cannot mount a disk: {}", io::Error::last_os_error())) }
    };
    thread::scope(|scope| drop(scope.spawn(mount_and_test)));
}

/// Takes all the room but so many pages.
fn fill(path: &Path, free_pages: u64) {
    let mut file = fs::File::create(path).unwrap();
    assert_eq!(io::copy(&mut io::repeat(1), &mut file).unwrap_err().kind(), io::ErrorKind::StorageFull);
    let len = file.metadata().unwrap().len();
    // SAFETY: it takes no pointer.
    file.set_len(len - free_pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64).unwrap();
}

/// Tells whether the command succeeded. If not, it has to blame the disk.
fn fits(scene: &Scene, command: &[&str]) -> bool {
    let output = scene.command(command).output().unwrap();
    let blames_disk = String::from_utf8_lossy(&output.stderr).contains("No space left");
    assert!(output.status.success() || (output.status.code() == Some(1) && blames_disk), "{output:?}");
    output.status.success()
}

fn restore(folder: &Path, index: &Contents) {
    paths_in(folder).iter().for_each(|path| fs::remove_file(path).unwrap());
    index.iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
}

#[test]
fn a_refresh_on_a_full_disk_fails_cleanly_however_little_is_missing() {
    for scene in [Scene::before_a_build(), Scene::before_a_refresh()] {
        let (folder, filler) = (scene.root.join(INDEX), scene.root.join(INDEX).join("filler"));
        on_a_small_disk(&folder, || {
            let enough = (0..).find(|&free_pages| {
                restore(&folder, &scene.old);
                fill(&filler, free_pages);
                let fitted = fits(&scene, &REFRESH);
                scene.check_queries();
                fs::remove_file(&filler).unwrap();
                scene.check_recovery();
                fitted
            });
            assert!(enough >= Some(2));
        });
    }
}

#[test]
fn a_disk_that_a_killed_refresh_has_filled_is_freed_by_the_next() {
    for scene in [Scene::before_a_build(), Scene::before_a_refresh()] {
        let folder = scene.root.join(INDEX);
        on_a_small_disk(&folder, || {
            restore(&folder, &scene.old);
            fill(&folder.join(".skipstone-Ab3dEf"), 0);
            assert!(fits(&scene, &REFRESH) && scene.index() == scene.new);
        });
    }
}

#[test]
fn a_file_that_has_no_room_for_filters_stays_as_it_was() {
    let scene = Scene::before_a_build();
    let (folder, filler) = (scene.root.join("mine"), scene.root.join("mine/filler"));
    on_a_small_disk(&folder, || {
        scene.write("../mine/file.parquet", 0);
        let before = contents(&folder);
        fill(&filler, 0);
        assert!(!fits(&scene, &["bloom", "add", "mine/file.parquet", "--columns", "id", "--in-place"]));
        assert!(!fits(&scene, &["find", DATA, "id > 0", "--output", "mine/file.parquet"]));
        fs::remove_file(&filler).unwrap();
        assert!(contents(&folder) == before);
    });
}
