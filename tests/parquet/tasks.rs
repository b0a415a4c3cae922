//! A refresh that is shared out as tasks.

use std::path::Path;
use std::sync::Arc;

use arrow_array::Int64Array;
use skipstone::predicate::Predicate;
use skipstone::table::{Canceller, IndexOptions, Reason, Table, run_task};

use crate::files;

fn write(folder: &Path, number: i64, first: i64) {
    let ids = Arc::new(Int64Array::from_iter_values(first..first + 100));
    files::write(&folder.join(format!("logs/{number}.parquet")), vec![("id", ids)], files::in_groups_of(50));
}

fn six_files(folder: &Path) -> (Table, IndexOptions) {
    (0..6).for_each(|number| write(folder, number, 100 * number));
    (
        Table::locate(folder.join("logs"), None).unwrap(),
        IndexOptions { columns: Some(vec!["id".into()]), ..Default::default() },
    )
}

fn reasons(table: &Table, id: i64) -> Vec<Reason> {
    table.prune(&Predicate::equals("id", id), 1).unwrap().kept.iter().map(|file| file.reason).collect()
}

#[test]
fn tasks_that_repeat_go_missing_or_finish_late_leave_a_correct_index() {
    let folder = tempfile::tempdir().unwrap();
    let (table, options) = six_files(folder.path());
    let refresh = table.begin_refresh(&options).unwrap();
    let tasks = refresh.tasks(1).unwrap();
    let results = [4, 0, 3, 0, 2, 1].map(|number| run_task(&tasks[number], 1).unwrap());
    write(folder.path(), 3, 1000);
    let refreshed = refresh.commit(&results).unwrap();
    assert_eq!((tasks.len(), refreshed.indexed, refreshed.unsettled.len()), (6, 4, 1));

    run_task(&tasks[5], 1).unwrap();
    assert_eq!(reasons(&table, 7), [Reason::Match, Reason::Unindexed, Reason::Unindexed]);
    assert!(table.verify(1, |_| {}).unwrap().problems.is_empty());
    assert_eq!(table.begin_refresh(&options).unwrap().tasks(u64::MAX).unwrap().len(), 1);
    assert_eq!((table.index(&options, |_| {}).unwrap().indexed, reasons(&table, 1000)), (2, vec![Reason::Match]));
}

#[test]
fn a_result_whose_segments_are_elsewhere_is_refused() {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let [(here, options), (elsewhere, _)] = folders.each_ref().map(|folder| six_files(folder.path()));
    let result = run_task(&elsewhere.begin_refresh(&options).unwrap().tasks(1).unwrap()[0], 1).unwrap();
    let error = here.begin_refresh(&options).unwrap().commit(&[result]).unwrap_err();
    assert!(error.to_string().contains("may not share this file system"), "{error}");
    assert_eq!(reasons(&here, 7), [Reason::Unindexed; 6]);
}

#[test]
fn a_cancelled_refresh_leaves_the_index_as_it_was() {
    let (folder, canceller) = (tempfile::tempdir().unwrap(), Canceller::default());
    let (table, options) = six_files(folder.path());
    let outcome = table.cancelled_by(&canceller).index(&options, |progress| {
        if progress.done > 0 {
            canceller.cancel()
        }
    });
    assert!(outcome.is_err_and(|error| error.to_string().contains("cancelled")));
    assert_eq!(reasons(&table, 7), [Reason::Unindexed; 6]);
}
