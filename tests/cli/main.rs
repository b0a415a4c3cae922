//! The `skipstone` program, run as people run it.

mod advise;
mod bloom;
#[allow(dead_code)]
#[path = "../support/files.rs"]
mod files;
mod find;
mod folders;
mod freshness;
mod key_files;
mod partitions;
mod refresh;
mod usage;
mod verify;

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use arrow_array::{Int64Array, StringArray};
use serde_json::Value;

/// A working directory.
struct Place(tempfile::TempDir);

struct Outcome {
    code: Option<i32>,
    out: String,
    err: String,
}

impl Place {
    /// With `logs/0.parquet` to `logs/2.parquet`, which hold the ids from 0, 100 and 200 up.
    fn with_logs() -> Self {
        let place = Self(tempfile::tempdir().unwrap());
        (0..3).for_each(|file| place.write(&format!("logs/{file}.parquet"), 100 * file));
        place
    }

    fn with_index() -> Self {
        let place = Self::with_logs();
        place.ok(&["index", "logs", "--columns", "id,name"]);
        place
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Two row groups of ten rows: `id` from `first` up, and `name` as "n" and the id.
    fn write(&self, name: &str, first: i64) {
        let ids = Int64Array::from_iter_values(first..first + 20);
        let names = StringArray::from_iter_values((first..first + 20).map(|id| format!("n{id}")));
        files::write(&self.path(name), vec![("id", Arc::new(ids)), ("name", Arc::new(names))], files::in_groups_of(10));
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skipstone"));
        command.args(arguments).current_dir(&self.0);
        command
    }

    fn run(&self, arguments: &[&str]) -> Outcome {
        let (output, text) = (self.command(arguments).output().unwrap(), |bytes| String::from_utf8(bytes).unwrap());
        Outcome { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }

    fn ok(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.code, Some(0), "{arguments:?}: {}", outcome.err);
        outcome.out
    }

    fn fails(&self, arguments: &[&str], code: i32, words: &str) {
        let outcome = self.run(arguments);
        assert_eq!((outcome.code, outcome.out.as_str()), (Some(code), ""), "{arguments:?}: {}", outcome.err);
        assert!(outcome.err.contains(words), "{arguments:?}: {}", outcome.err);
    }

    fn json(&self, arguments: &[&str]) -> Vec<Value> {
        self.ok(&[arguments, &["--json"]].concat()).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Each kept file as "PATH [0,1] reason".
    fn prune(&self, arguments: &[&str]) -> Vec<String> {
        let describe = |kept: Value| {
            format!("{} {} {}", kept["file"].as_str().unwrap(), kept["row_groups"], kept["reason"].as_str().unwrap())
        };
        self.json(&[&["prune"], arguments].concat()).into_iter().map(describe).collect()
    }

    /// The `id` of each row that `find` prints.
    fn ids(&self, arguments: &[&str]) -> Vec<i64> {
        self.json(&[&["find"], arguments].concat()).iter().map(|row| row["id"].as_i64().unwrap()).collect()
    }

    /// Those of the index of `logs`.
    fn segments(&self) -> Vec<PathBuf> {
        let names = self.names_in("logs.skipstone").into_iter().filter(|name| name.ends_with(".segment"));
        names.map(|name| self.path("logs.skipstone").join(name)).collect()
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().unwrap();
        let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}
