/* Advice on a host's own batches: `row` rises, and `key` is scattered over the zones. */
#include <math.h>

#include "check.h"

enum { ZONES = 10, ROWS = 500 };

static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }
static void release_array(struct ArrowArray *array) { array->release = NULL; }

static sks_advice *advice;

static sks_status advise(size_t count, size_t zone_count, const sks_advise_options *options) {
  static int64_t values[2][ZONES * ROWS];
  const void *buffers[2][2] = {{NULL, values[0]}, {NULL, values[1]}}, *none[] = {NULL};
  struct ArrowSchema field[2], *fields[] = {&field[0], &field[1]};
  struct ArrowArray column[2], *columns[] = {&column[0], &column[1]}, zones[ZONES];
  const struct ArrowArray *batches[ZONES];
  for (int64_t row = 0; row < ZONES * ROWS; row++) values[0][row] = row, values[1][row] = row * 7919 % 5003;
  for (int side = 0; side < 2; side++) {
    field[side] = (struct ArrowSchema){.format = "l", .name = side ? "key" : "row", .release = release_schema};
    column[side] = (struct ArrowArray){.length = ZONES * ROWS, .n_buffers = 2, .buffers = buffers[side], .release = release_array};
  }
  for (int zone = 0; zone < ZONES; zone++) {
    zones[zone] = (struct ArrowArray){.length = ROWS, .offset = zone * ROWS, .n_buffers = 1, .buffers = none,
                                      .n_children = 2, .children = columns, .release = release_array};
    batches[zone] = &zones[zone];
  }
  struct ArrowSchema schema = {.format = "+s", .name = "", .n_children = 2, .children = fields, .release = release_schema};
  sks_advice_free(advice);
  return sks_advise_batches(&schema, batches, count, zone_count, options, &advice, &error);
}

static sks_column_advice ranked(size_t rank) {
  sks_column_advice column = {.struct_size = sizeof column};
  OK(sks_advice_column(advice, rank, &column, &error));
  return column;
}

static sks_advice_info described(void) {
  sks_advice_info info = {.struct_size = sizeof info};
  OK(sks_advice_describe(advice, &info, &error));
  return info;
}

int main(void) {
  OK(advise(ZONES, 0, NULL));
  sks_column_advice key = ranked(0), row = ranked(1);
  CHECK(described().columns == 2 && described().selected == 1 && described().zones == ZONES && !described().warning);
  CHECK(strcmp(key.column, "key") == 0 && strcmp(key.type_name, "integer") == 0 && key.selected && isnan(key.correlation));
  CHECK(key.kind == SKS_SUMMARY_CUCKOO && fabs(key.skipping - 0.9) < 0.001 && key.gain > 0.88);
  CHECK(key.bytes == key.bytes_by_kind[SKS_SUMMARY_CUCKOO] && key.skipping_by_kind[SKS_SUMMARY_BOUNDS] < 0.02);
  CHECK(!row.selected && row.kind == SKS_SUMMARY_BOUNDS && row.gain == 0 && strstr(row.reason, "90%"));
  FAILS(sks_advice_column(advice, 2, &row, &error), SKS_ERR_INVALID, "no column 2");

  OK(advise(ZONES, 1000, &(sks_advise_options){.kind = SKS_INDEX_BLOOM, .threads = 2}));
  CHECK(described().sampled_zones == ZONES && ranked(0).kind == SKS_SUMMARY_BLOOM && ranked(0).bytes > 90 * key.bytes);
  OK(advise(ZONES, 0, &(sks_advise_options){.budget = key.bytes - 1}));
  CHECK(described().selected == 0 && strstr(ranked(0).reason, "budget"));

  sks_advise_options correlation = {.method = SKS_METHOD_CORRELATION, .max_columns = 1};
  OK(advise(ZONES, 0, &correlation));
  CHECK(described().selected == 1 && strcmp(ranked(0).column, "row") == 0 && ranked(0).correlation < 0.01);
  OK(advise(0, 0, &correlation));
  CHECK(described().columns == 2 && described().zones == 0 && ranked(0).selected && isnan(ranked(0).correlation));

  FAILS(advise(ZONES, 3, NULL), SKS_ERR_INVALID, "cannot have 10 batches");
  FAILS(advise(ZONES, 0, &(sks_advise_options){.method = 9}), SKS_ERR_INVALID, "unknown method 9");
  FAILS(advise(ZONES, 0, &(sks_advise_options){.false_rate = 2}), SKS_ERR_INVALID, "false rate");
  CHECK(advice == NULL);
  puts("done");
}
