/* Indexes a folder of Parquet files, asks which row groups a predicate has to read, and counts the rows that match.
 *
 *   cc -std=c99 -Iinclude c-examples/table.c -Ltarget/release -lskipstone -o table
 *   LD_LIBRARY_PATH=target/release ./table logs "user_id = 42"
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "skipstone.h"

static sks_error error;

static void fail(const char *message) {
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static void check(sks_status status) {
  if (status != SKS_OK) fail(error.message);
}

/* Without options, the key columns are chosen from the data. A second run reads only the files that have changed. */
static void refresh(const sks_table *table) {
  sks_index_report report = {.struct_size = sizeof report};
  check(sks_table_index(table, NULL, &report, &error));
  printf("indexed %zu files, and %zu were unchanged\n", report.indexed, report.unchanged);
}

/* For an engine with a Parquet reader of its own. */
static void prune(const sks_table *table, const sks_predicate *predicate) {
  sks_pruned *pruned;
  sks_pruned_info info = {.struct_size = sizeof info};
  check(sks_table_prune(table, predicate, 0, &pruned, &error));
  check(sks_pruned_describe(pruned, &info, &error));
  for (size_t number = 0; number < info.kept_files; number++) {
    sks_kept_file file = {.struct_size = sizeof file};
    check(sks_pruned_file(pruned, number, &file, &error));
    for (size_t kept = 0; kept < file.row_group_count; kept++) {
      printf("read row group %zu of %s\n", file.row_groups[kept], file.path);
    }
  }
  sks_pruned_free(pruned);
}

/* For one that wants the rows themselves, as Arrow batches. */
static void find(const sks_table *table, const sks_predicate *predicate) {
  struct ArrowArrayStream stream;
  int64_t rows = 0;
  check(sks_table_find(table, predicate, NULL, &stream, &error));
  for (;;) {
    struct ArrowArray batch;
    if (stream.get_next(&stream, &batch) != 0) fail(stream.get_last_error(&stream));
    if (!batch.release) break;
    rows += batch.length;
    batch.release(&batch);
  }
  stream.release(&stream);
  printf("%" PRId64 " rows match\n", rows);
}

int main(int argc, char **argv) {
  if (argc != 3) fail("usage: table DATA PREDICATE");
  sks_table *table;
  sks_predicate *predicate;
  check(sks_table_open(argv[1], NULL, &table, &error));
  check(sks_predicate_parse(argv[2], &predicate, &error));
  refresh(table);
  prune(table, predicate);
  find(table, predicate);
  sks_predicate_free(predicate);
  sks_table_free(table);
  return 0;
}
