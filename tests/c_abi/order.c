/* The comparator, and min and max, on plain pointers and on Arrow arrays that do not fit their schemas. */
#include <math.h>

#include "check.h"

static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }
static void release_array(struct ArrowArray *array) { array->release = NULL; }

#define SCHEMA(...) ((struct ArrowSchema){.release = release_schema, __VA_ARGS__})
#define ARRAY(...) ((struct ArrowArray){.release = release_array, __VA_ARGS__})
#define BUFFERS(...) .n_buffers = sizeof((const void *[]){__VA_ARGS__}) / sizeof(void *), .buffers = (const void *[]){__VA_ARGS__}

static void plain_pointers(void) {
  const double left[] = {1, NAN, -0.0, 7}, zero[] = {0};
  const uint8_t validity = 0x7;
  sks_keys column = *KEYS(SKS_KEY_DOUBLE, left);
  column.validity = &validity;
  uint8_t values, valid;
  OK(sks_compare(&column, SKS_GREATER, KEYS(SKS_KEY_DOUBLE, zero), NULL, &values, &valid, &error));
  CHECK(values == 0x3 && valid == 0x7);
  OK(sks_compare(KEYS(SKS_KEY_DOUBLE, zero), SKS_DISTINCT, &column, NULL, &values, NULL, &error));
  CHECK(values == 0xb);
  FAILS(sks_compare(&column, SKS_EQUAL, KEYS(SKS_KEY_INT64, zero), NULL, &values, &valid, &error), SKS_ERR_MISMATCH, "float64");
  CHECK(values == 0xf && valid == 0xf);
  FAILS(sks_compare(&column, 0, &column, NULL, &values, NULL, &error), SKS_ERR_INVALID, "unknown comparison");
  FAILS(sks_compare(&column, SKS_LESS, NULL, NULL, &values, NULL, &error), SKS_ERR_INVALID, "right is NULL");
  FAILS(sks_compare(&column, SKS_LESS, &column, &(sks_order){.nested_nulls = 3}, &values, NULL, &error), SKS_ERR_INVALID, "nested_nulls");

  const sks_order order = {.struct_size = sizeof order, .nulls_first = 1, .descending = 1};
  int8_t signs[4];
  OK(sks_compare_three_way(&column, KEYS(SKS_KEY_DOUBLE, zero), &order, signs, &error));
  CHECK(memcmp(signs, (int8_t[]){-1, -1, 0, -1}, 4) == 0);
  sks_row_comparator *rows;
  OK(sks_row_comparator_new(&column, &column, &order, &rows, &error));
  CHECK(sks_row_comparator_compare(rows, 0, 1) == 1 && sks_row_comparator_compare(rows, 3, 1) == -1);
  CHECK(sks_row_comparator_compare(rows, 0, 4) == SKS_UNKNOWN && sks_row_comparator_compare(NULL, 0, 0) == SKS_UNKNOWN);
  sks_row_comparator_free(rows);

  sks_minmax *bounds;
  struct ArrowArray result;
  uint64_t nulls, nans;
  OK(sks_minmax_new_like(&column, &(sks_order){.ignore_nans = 1}, &bounds, &error));
  OK(sks_minmax_update_keys(bounds, &column, &error));
  OK(sks_minmax_merge(bounds, bounds, &error));
  OK(sks_minmax_counts(bounds, &nulls, &nans, &error));
  OK(sks_minmax_max(bounds, &result, &error));
  CHECK(nulls == 2 && nans == 2 && result.length == 1 && *(const double *)result.buffers[1] == 1);
  result.release(&result);
  char small[8];
  size_t size;
  FAILS(sks_minmax_serialize(bounds, small, sizeof small, &size, &error), SKS_ERR_INVALID, "buffer has 8");
  FAILS(sks_minmax_update_keys(bounds, NULL, &error), SKS_ERR_INVALID, "keys is NULL");
  FAILS(sks_minmax_min(bounds, &result, &error), SKS_ERR_POISONED, "poisoned");
  CHECK(result.release == NULL);
  sks_minmax_free(bounds);
}

static void groups(void) {
  const int32_t offsets[] = {0, 4, 7, 11, 16};
  const sks_keys words = {.type = SKS_KEY_BYTES, .count = 4, .values = "pearfigplumapple", .offsets = offsets};
  sks_grouped_minmax *partial, *total;
  OK(sks_grouped_minmax_new(&words, NULL, &partial, &error));
  OK(sks_grouped_minmax_new(&words, NULL, &total, &error));
  OK(sks_grouped_minmax_update(partial, &words, (const uint32_t[]){0, 0, 1, 1}, &error));
  char state[256];
  size_t size;
  OK(sks_grouped_minmax_serialize(partial, state, sizeof state, &size, &error));
  OK(sks_grouped_minmax_merge_serialized(total, state, size, (const uint32_t[]){2, 0}, 2, &error));
  OK(sks_grouped_minmax_merge(total, total, NULL, 0, &error));
  OK(sks_grouped_minmax_grow(total, 4, &error));
  CHECK(sks_grouped_minmax_group_count(total) == 4);
  struct ArrowArray result;
  uint8_t indeterminate;
  OK(sks_grouped_minmax_min(total, &result, &indeterminate, &error));
  CHECK(result.length == 4 && result.null_count == 2 && indeterminate == 0 && memcmp(result.buffers[2], "applefig", 8) == 0);
  result.release(&result);
  OK(sks_grouped_minmax_max(total, &result, NULL, &error));
  CHECK(memcmp(result.buffers[2], "plumpear", 8) == 0);
  result.release(&result);
  uint64_t nulls[4] = {9, 9, 9, 9};
  OK(sks_grouped_minmax_counts(total, nulls, NULL, &error));
  CHECK(nulls[3] == 0);
  FAILS(sks_grouped_minmax_grow(total, SIZE_MAX, &error), SKS_ERR_INVALID, "groups");
  FAILS(sks_grouped_minmax_merge(total, partial, (const uint32_t[]){0}, 1, &error), SKS_ERR_INVALID, "2 groups");
  sks_grouped_minmax_free(partial);
  sks_grouped_minmax_free(total);
}

/* Every way in gives this status and these words. */
static void refused(struct ArrowSchema schema, struct ArrowArray array, sks_status status, const char *words) {
  const sks_keys keys = {.type = SKS_KEY_ARROW, .count = array.length, .arrow_schema = &schema, .arrow_array = &array};
  uint8_t values;
  sks_row_comparator *rows;
  sks_minmax *aggregate;
  FAILS(sks_compare(&keys, SKS_EQUAL, &keys, NULL, &values, NULL, &error), status, words);
  FAILS(sks_row_comparator_new(&keys, &keys, NULL, &rows, &error), status, words);
  sks_status made = sks_minmax_new(&schema, NULL, &aggregate, &error);
  CHECK((made == SKS_OK ? sks_minmax_update(aggregate, &array, &error) : made) == status && strstr(error.message, words));
  sks_minmax_free(aggregate);
}

static void arrays_that_do_not_fit(void) {
  const int32_t numbers[] = {1, 2, 3};
  struct ArrowSchema number = SCHEMA(.format = "i"), *one[] = {&number}, *two[] = {&number, &number};
  struct ArrowArray three = ARRAY(.length = 3, BUFFERS(NULL, numbers)), *child[] = {&three}, *missing[] = {NULL};
  const struct ArrowSchema list = SCHEMA(.format = "+l", .n_children = 1, .children = one);
  const struct ArrowSchema fields = SCHEMA(.format = "+s", .n_children = 1, .children = one);
  const struct ArrowSchema dictionary = SCHEMA(.format = "i", .dictionary = &number);
  const struct ArrowSchema runs = SCHEMA(.format = "+r", .n_children = 2, .children = two);
  const int32_t past[] = {0, 1, 4}, backwards[] = {0, 3, 2}, negative[] = {0, -1, 2}, uneven[] = {2, 1, 3};
  const sks_status invalid = SKS_ERR_INVALID;

  refused(number, ARRAY(.length = 3, BUFFERS(numbers)), invalid, "1 buffers");
  refused(number, ARRAY(.length = 3, BUFFERS(NULL, NULL)), invalid, "NULL");
  refused(number, ARRAY(.length = 3, .null_count = 1, BUFFERS(NULL, numbers)), invalid, "no validity");
  refused(number, ARRAY(.length = 3, .offset = -1, BUFFERS(NULL, numbers)), invalid, "negative");
  refused(number, ARRAY(.length = 3, BUFFERS(NULL, numbers), .n_children = 1, .children = child), invalid, "children");
  refused(number, ARRAY(.length = 3, BUFFERS(NULL, numbers), .dictionary = &three), invalid, "dictionary");
  refused(number, (struct ArrowArray){.length = 3, BUFFERS(NULL, numbers)}, invalid, "released");
  refused(dictionary, three, invalid, "dictionary");
  refused(dictionary, ARRAY(.length = 3, BUFFERS(NULL, numbers), .dictionary = &three), invalid, "outside its dictionary");
  refused(dictionary, ARRAY(.length = 2, BUFFERS(NULL, negative), .dictionary = &three), invalid, "outside its dictionary");
  refused(list, ARRAY(.length = 2, BUFFERS(NULL, numbers)), invalid, "0 children");
  refused(list, ARRAY(.length = 2, BUFFERS(NULL, numbers), .n_children = 1, .children = missing), invalid, "NULL");
  refused(list, ARRAY(.length = 2, BUFFERS(NULL, past), .n_children = 1, .children = child), invalid, "need 4");
  refused(list, ARRAY(.length = 2, BUFFERS(NULL, backwards), .n_children = 1, .children = child), invalid, "backwards");
  refused(list, ARRAY(.length = 2, BUFFERS(NULL, negative), .n_children = 1, .children = child), invalid, "backwards");
  refused(SCHEMA(.format = "u"), ARRAY(.length = 2, BUFFERS(NULL, backwards, "abc")), invalid, "backwards");
  refused(fields, ARRAY(.length = 3, .offset = 1, BUFFERS(NULL), .n_children = 1, .children = child), invalid, "needs 4");
  refused(SCHEMA(.format = "+w:2", .n_children = 1, .children = one),
          ARRAY(.length = 2, BUFFERS(NULL), .n_children = 1, .children = child), invalid, "needs 4");
  refused(SCHEMA(.format = "+vl", .n_children = 1, .children = one),
          ARRAY(.length = 2, BUFFERS(NULL, numbers, numbers), .n_children = 1, .children = child), invalid, "outside its child");
  struct ArrowArray unsorted = ARRAY(.length = 3, BUFFERS(NULL, uneven));
  refused(runs, ARRAY(.length = 4, .n_children = 2, .children = (struct ArrowArray *[]){&three, &three}), invalid, "end before");
  refused(runs, ARRAY(.length = 3, .n_children = 2, .children = (struct ArrowArray *[]){&unsorted, &three}), invalid, "ascend");

  refused(SCHEMA(.format = "+l"), three, invalid, "0 children");
  refused(SCHEMA(.format = "+m", .n_children = 1, .children = one), three, invalid, "key and value");
  refused(SCHEMA(.format = "g", .dictionary = &number), three, invalid, "indices");
  refused(SCHEMA(.format = "+us:0", .n_children = 1, .children = one), three, SKS_ERR_UNSUPPORTED, "union");
  refused(SCHEMA(.format = "tin"), three, SKS_ERR_UNSUPPORTED, "interval");
  struct ArrowSchema endless = list, *itself[] = {&endless};
  endless.children = itself;
  refused(endless, three, SKS_ERR_UNSUPPORTED, "more than 128 levels");
}

static void failures_leave_no_stale_answer(void) {
  const int64_t wide[] = {1, 2};
  const int32_t narrow[] = {1, 2};
  int8_t signs[] = {0, 0, 0};
  FAILS(sks_compare_three_way(KEYS(SKS_KEY_INT64, wide), KEYS(SKS_KEY_INT32, narrow), NULL, signs, &error), SKS_ERR_MISMATCH, "");
  CHECK(signs[0] == SKS_UNKNOWN && signs[1] == SKS_UNKNOWN && signs[2] == 0);

  sks_minmax *plain;
  OK(sks_minmax_new_like(KEYS(SKS_KEY_INT64, wide), NULL, &plain, &error));
  FAILS(sks_minmax_update(plain, &ARRAY(.length = 2, BUFFERS(NULL, wide)), &error), SKS_ERR_INVALID, "sks_minmax_update_keys");
  sks_minmax_free(plain);
}

int main(void) {
  failures_leave_no_stale_answer();
  plain_pointers();
  groups();
  arrays_that_do_not_fit();
  puts("done");
  return 0;
}
