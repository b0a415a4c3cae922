/* The argument is a file of two row groups without filters:
 *   id (INT32) 1, 2 | 3, 4;  at (microseconds) 0, 1 s | 1 day, 5;  price (decimal) 1.50, 2.50 | 3.50, 4.50. */
#include "check.h"

enum { A = SKS_VERDICT_ABSENT, M = SKS_VERDICT_MAYBE, N = SKS_VERDICT_NO_FILTER };

static sks_parquet *file;

static int says(const char *column, sks_keys values, int first, int second) {
  uint8_t verdicts[2];
  values.count = 1;
  OK(sks_parquet_probe(file, column, &values, verdicts, 2, &error));
  return verdicts[0] == first && verdicts[1] == second;
}

static sks_keys text(const char *value) {
  return (sks_keys){.type = SKS_KEY_FIXED_BYTES, .values = value, .width = strlen(value)};
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  OK(sks_parquet_open(argv[1], &file, &error));
  CHECK(sks_parquet_row_group_count(file) == 2 && says("id", text("1"), N, N));
  CHECK(strcmp(sks_parquet_column(file, 2), "price") == 0 && sks_parquet_column(file, 3) == NULL);
  sks_parquet_free(file);

  const char *columns[] = {"id", "at", "price", "prize"};
  FAILS(sks_parquet_add_filters(argv[1], "out", columns, 4, NULL, &error), SKS_ERR_NOT_FOUND, "nearest is \"price\"");
  OK(sks_parquet_add_filters(argv[1], "out", columns, 3, &(sks_parquet_add_options){.threads = 2}, &error));
  OK(sks_parquet_open("out", &file, &error));

  sks_parquet_filter filters[2];
  OK(sks_parquet_list(file, "id", filters, 2, &error));
  CHECK(filters[0].usable && filters[0].length == 47 && filters[0].bits_set > 8 && filters[0].bits_set <= 16);
  CHECK(filters[1].offset == filters[0].offset + 3 * 47 && filters[1].false_rate < 0.01);

  const int64_t one = 1, three = 3, too_big = (1LL << 32) + 3, thirty_five = 35;
  const double whole = 3, fraction = 2.5;
  CHECK(says("id", (sks_keys){.type = SKS_KEY_INT64, .values = &three}, A, M));
  CHECK(says("id", (sks_keys){.type = SKS_KEY_INT64, .values = &too_big}, A, A));
  CHECK(says("id", (sks_keys){.type = SKS_KEY_DOUBLE, .values = &whole}, A, M));
  CHECK(says("id", (sks_keys){.type = SKS_KEY_DOUBLE, .values = &fraction}, A, A));
  CHECK(says("price", (sks_keys){.type = SKS_KEY_DOUBLE, .values = &fraction}, M, A));
  CHECK(says("price", (sks_keys){.type = SKS_KEY_INT64, .values = &thirty_five, .unit = SKS_UNIT_DECIMAL, .scale = 1}, A, M));
  CHECK(says("at", (sks_keys){.type = SKS_KEY_INT64, .values = &one, .unit = SKS_UNIT_TIMESTAMP}, M, A));
  CHECK(says("at", (sks_keys){.type = SKS_KEY_INT64, .values = &one, .unit = SKS_UNIT_DATE}, A, M));
  CHECK(says("at", text("1970-01-02"), A, M));

  const int16_t ids[] = {4, 9, 1};
  uint8_t each[6];
  OK(sks_parquet_probe_each(file, "ID", KEYS(SKS_KEY_INT16, ids), each, 6, &error));
  CHECK(memcmp(each, (uint8_t[]){A, A, M, M, A, A}, 6) == 0);
  FAILS(sks_parquet_probe_each(file, "at", KEYS(SKS_KEY_INT16, ids), each, 6, &error), SKS_ERR_INVALID, "out: 4 does not");
  CHECK(memcmp(each, (uint8_t[]){M, M, M, M, M, M}, 6) == 0);
  sks_parquet_free(file);
  puts("done");
  return 0;
}
