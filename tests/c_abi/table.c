/* The argument is a folder with logs/0.parquet to logs/2.parquet. Each has two row groups of ten rows: id from 0, 100
 * and 200 up, and name as "n" and the id. */
#define _POSIX_C_SOURCE 200809L
#include <glob.h>
#include <unistd.h>

#include "check.h"

static sks_table *table;
static sks_predicate *wanted;

/* Checks how many row groups are kept, and the last kept file. */
static void check_prune(size_t row_groups, size_t first_in_last_file, uint32_t reason) {
  sks_pruned *pruned;
  sks_pruned_info info = {.struct_size = sizeof info};
  sks_kept_file file = {.struct_size = sizeof file};
  OK(sks_table_prune(table, wanted, 2, &pruned, &error));
  OK(sks_pruned_describe(pruned, &info, &error));
  CHECK(info.files == 3 && info.row_groups == 6 && info.kept_row_groups == row_groups);
  OK(sks_pruned_file(pruned, info.kept_files - 1, &file, &error));
  CHECK(strcmp(file.path, "logs/2.parquet") == 0 && file.row_groups[0] == first_in_last_file && file.reason == reason);
  const char *warning = sks_pruned_warning(pruned, 0);
  CHECK(reason != SKS_REASON_DAMAGED || strstr(warning, "its files are kept"));
  CHECK(sks_pruned_warning(pruned, 1) == NULL);
  FAILS(sks_pruned_file(pruned, info.kept_files, &file, &error), SKS_ERR_INVALID, "no kept file");
  sks_pruned_free(pruned);
}

/* The sum of the ids that are found, which are the first of `columns` columns. */
static int64_t sum_of_ids(const sks_find_options *options, int64_t columns) {
  struct ArrowArrayStream stream;
  struct ArrowSchema schema;
  struct ArrowArray batch;
  int64_t sum = 0;
  OK(sks_table_find(table, wanted, options, &stream, &error));
  CHECK(stream.get_schema(&stream, &schema) == 0 && schema.n_children == columns);
  CHECK(strcmp(schema.children[0]->name, "id") == 0 && strcmp(schema.children[0]->format, "l") == 0);
  schema.release(&schema);
  for (;;) {
    CHECK(stream.get_next(&stream, &batch) == 0);
    if (!batch.release) break;
    const int64_t *ids = (const int64_t *)batch.children[0]->buffers[1] + batch.children[0]->offset + batch.offset;
    for (int64_t row = 0; row < batch.length; row++) sum += ids[row];
    batch.release(&batch);
  }
  stream.release(&stream);
  return sum;
}

static void check_find(void) {
  const char *id[] = {"id"};
  sks_find_options options = {.struct_size = sizeof options, .select = id, .select_count = 1, .limit = 2, .threads = 2};
  CHECK(sum_of_ids(NULL, 2) == 5 + 6 + 215 && sum_of_ids(&options, 1) == 5 + 6);

  /* A stream that is dropped unread has to stop its threads. */
  struct ArrowArrayStream stream;
  OK(sks_table_find(table, wanted, &options, &stream, &error));
  stream.release(&stream);
}

static void count_column(void *count, const sks_column_report *report) {
  const int is_id = strcmp(report->column, "id") == 0;
  CHECK(report->files == 3 && report->row_groups == 6 && report->in_cuckoo_index == (is_id ? 6 : 0));
  CHECK(strcmp(report->type_name, is_id ? "integer" : "string") == 0);
  ++*(int *)count;
}

static bool stop_at_once(void *calls, uint64_t done, uint64_t total) {
  CHECK(done <= total && total > 0);
  ++*(int *)calls;
  return false;
}

static void note_text(void *notes, const char *text) { strcat(notes, text); }

static void a_build_that_is_stopped_leaves_no_index(void) {
  int calls = 0;
  FAILS(sks_table_index(table, &(sks_index_options){.context = &calls, .on_progress = stop_at_once}, NULL, &error),
        SKS_ERR_IO, "cancelled");
  CHECK(calls == 1 && access("logs.skipstone/skipstone.manifest", F_OK) != 0);
}

static void count_value_sets(void *count, const sks_column_report *report) { *(size_t *)count += report->value_sets; }

static void value_sets_can_be_turned_off(void) {
  for (size_t turn = 0; turn < 2; turn++) {
    size_t value_sets = 0;
    OK(sks_table_index(table, &(sks_index_options){.max_values = turn ? SKS_NO_VALUE_SETS : 10}, NULL, &error));
    OK(sks_table_inspect(table, count_value_sets, &value_sets, NULL, &error));
    CHECK(value_sets == (turn ? 0 : 12));
  }
}

static void indexing(void) {
  const char *id[] = {"id"};
  sks_index_options options = {
      .struct_size = sizeof options, .columns = id, .column_count = 1, .kind = SKS_INDEX_CUCKOO, .max_values = 1, .threads = 2};
  sks_index_report report = {.struct_size = sizeof report};
  OK(sks_table_index(table, &options, &report, &error));
  CHECK(report.indexed == 3 && report.unchanged == 0 && report.bytes > 0);
  char keyed[100] = "";
  OK(sks_table_index(table, &(sks_index_options){.context = keyed, .on_column = note_text}, &report, &error));
  CHECK(report.indexed == 0 && report.unchanged == 3 && strcmp(keyed, "id") == 0);

  int columns = 0;
  sks_freshness freshness = {.struct_size = sizeof freshness};
  OK(sks_table_inspect(table, count_column, &columns, &freshness, &error));
  CHECK(columns == 2 && freshness.fresh == 3);
  OK(sks_table_inspect(table, NULL, NULL, NULL, &error));
  OK(sks_table_verify(table, 2, NULL, &error));
}

static void damage_and_repair(void) {
  glob_t segments;
  CHECK(glob("logs.skipstone/*.segment", 0, NULL, &segments) == 0 && truncate(segments.gl_pathv[0], 100) == 0);
  globfree(&segments);
  sks_freshness freshness = {.struct_size = sizeof freshness};
  FAILS(sks_table_verify(table, 0, &freshness, &error), SKS_ERR_DAMAGED, ".segment");
  CHECK(freshness.damaged == 3 && freshness.fresh == 0);
  check_prune(6, 0, SKS_REASON_DAMAGED);
  check_find();
  OK(sks_table_index(table, NULL, NULL, &error));
  OK(sks_table_verify(table, 0, &freshness, &error));
  CHECK(freshness.damaged == 0 && freshness.fresh == 3);
}

static void an_unknown_part_is_pruned_around_but_cannot_be_evaluated(void) {
  sks_predicate *unknown;
  OK(sks_predicate_unknown(&unknown, &error));
  OK(sks_predicate_and((sks_predicate *[]){wanted, unknown}, 2, &wanted, &error));
  check_prune(2, 1, SKS_REASON_MATCH);
  struct ArrowArrayStream stream;
  memset(&stream, 1, sizeof stream);
  FAILS(sks_table_find(table, wanted, NULL, &stream, &error), SKS_ERR_UNSUPPORTED, "cannot evaluate");
  CHECK(stream.release == NULL);
}

static void searching(void) {
  sks_search *search;
  struct ArrowSchema schema;
  struct ArrowArrayStream stream;
  sks_pruned_info info = {.struct_size = sizeof info};
  OK(sks_table_search(table, wanted, NULL, &search, &error));
  OK(sks_search_describe(search, &schema, &info, &error));
  CHECK(schema.n_children == 2 && info.kept_row_groups == 2);
  schema.release(&schema);
  FAILS(sks_search_read(search, (size_t[]){2}, 1, &stream, &error), SKS_ERR_INVALID, "only 2 columns");
  OK(sks_search_read(search, (size_t[]){1}, 1, &stream, &error));
  sks_search_free(search);
  CHECK(stream.get_schema(&stream, &schema) == 0 && schema.n_children == 1 && !strcmp(schema.children[0]->name, "name"));
  schema.release(&schema);
  stream.release(&stream);
}

static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }

/* The bits of the files that a host keeps which reads `id` in this format. */
static int kept_files(const char *format) {
  const char *paths[] = {"logs/0.parquet", "logs/1.parquet", "logs/2.parquet", "logs/absent.parquet"};
  struct ArrowSchema id = {.format = format, .name = "id", .release = release_schema}, *fields[] = {&id};
  struct ArrowSchema types = {.format = "+s", .n_children = 1, .children = fields, .release = release_schema};
  uint8_t bits = 0;
  FAILS(sks_prune_files(paths, 4, NULL, &types, &bits, &error), SKS_ERR_INVALID, "predicate is NULL");
  CHECK(bits == 0xf);
  OK(sks_prune_files(paths, 4, wanted, &types, &bits, &error));
  return bits;
}

static void advising(void) {
  sks_advice *advice;
  sks_advice_info info = {.struct_size = sizeof info};
  sks_advise_options options = {.struct_size = sizeof options, .workload = "id = 5\nid + 1 = 6"};
  OK(sks_table_advise(table, &options, &advice, &error));
  OK(sks_advice_describe(advice, &info, &error));
  CHECK(info.columns == 2 && info.selected == 0 && info.zones == 6 && strstr(info.warning, "line 2"));
  sks_advice_free(advice);
  sks_index_report report = {.struct_size = sizeof report};
  char warned[500] = "";
  sks_index_options advised = {.advice = &options, .context = warned, .on_warning = note_text};
  OK(sks_table_index(table, &advised, &report, &error));
  CHECK(report.indexed == 3 && strstr(warned, "line 2"));
  sks_index_options both = {.advice = &options, .columns = (const char *[]){"id"}, .column_count = 1};
  FAILS(sks_table_index(table, &both, NULL, &error), SKS_ERR_INVALID, "not both");
}

static void misuse(void) {
  sks_table *missing;
  sks_predicate *misspelt;
  sks_pruned *pruned;
  FAILS(sks_table_open("lgos", NULL, &missing, &error), SKS_ERR_NOT_FOUND, "lgos");
  FAILS(sks_table_open(NULL, NULL, &missing, &error), SKS_ERR_INVALID, "data is NULL");
  FAILS(sks_predicate_parse("id = ", &misspelt, &error), SKS_ERR_INVALID, "cannot read the predicate");
  OK(sks_predicate_parse("nmae = 'n5'", &misspelt, &error));
  FAILS(sks_table_prune(table, misspelt, 0, &pruned, &error), SKS_ERR_NOT_FOUND, "nearest is \"name\"");
  CHECK(pruned == NULL && missing == NULL);
  sks_predicate_free(misspelt);
  FAILS(sks_table_prune(NULL, wanted, 0, &pruned, &error), SKS_ERR_INVALID, "table is NULL");
  FAILS(sks_table_find(table, wanted, NULL, NULL, &error), SKS_ERR_INVALID, "out is NULL");
  FAILS(sks_table_index(table, &(sks_index_options){.kind = 9}, NULL, &error), SKS_ERR_INVALID, "unknown kind");
  FAILS(sks_table_index(table, &(sks_index_options){.false_rate = 2}, NULL, &error), SKS_ERR_INVALID, "rate");
  FAILS(sks_table_index(table, &(sks_index_options){.column_count = 1}, NULL, &error), SKS_ERR_INVALID, "NULL");
  sks_pruned_free(NULL);
  sks_table_free(NULL);
}

int main(int argc, char **argv) {
  CHECK(argc == 2 && chdir(argv[1]) == 0);
  OK(sks_table_open("logs", NULL, &table, &error));
  OK(sks_predicate_parse("id IN (5, 6, 50) OR id = 215", &wanted, &error));
  FAILS(sks_table_verify(table, 0, NULL, &error), SKS_ERR_NOT_FOUND, "there is no index");
  check_find();
  a_build_that_is_stopped_leaves_no_index();
  indexing();
  check_prune(2, 1, SKS_REASON_MATCH);
  check_find();
  searching();
  CHECK(kept_files("i") == 0xd && kept_files("f") == 0xf);
  damage_and_repair();
  an_unknown_part_is_pruned_around_but_cannot_be_evaluated();
  advising();
  value_sets_can_be_turned_off();
  misuse();
  sks_predicate_free(wanted);
  sks_table_free(table);
  puts("done");
  return 0;
}
