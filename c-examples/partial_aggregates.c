/* The minimum and maximum of a list<int64> column, from partial aggregates that workers send as bytes.
 *
 *   cc -std=c99 -Iinclude c-examples/partial_aggregates.c -Ltarget/release -lskipstone -o partial_aggregates
 *   LD_LIBRARY_PATH=target/release ./partial_aggregates
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "skipstone.h"

static sks_error error;

static void check(sks_status status) {
  if (status != SKS_OK) {
    fprintf(stderr, "%s\n", error.message);
    exit(1);
  }
}

/* These structs own nothing, but a NULL `release` would mark them as released. */
static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }
static void release_array(struct ArrowArray *array) { array->release = NULL; }

static sks_minmax *new_aggregate(void) {
  struct ArrowSchema item = {.format = "l", .release = release_schema}, *children[] = {&item};
  struct ArrowSchema list = {.format = "+l", .n_children = 1, .children = children, .release = release_schema};
  sks_order order = {.struct_size = sizeof order, .nested_nulls = SKS_NULLS_INDETERMINATE};
  sks_minmax *aggregate;
  check(sks_minmax_new(&list, &order, &aggregate, &error));
  return aggregate;
}

/* Aggregates one or two rows of two items each, and returns the partial state for the caller to free. */
static void *worker(int64_t row_count, const int64_t *items, uint8_t item_validity, size_t *size) {
  const int32_t offsets[] = {0, 2, 4};
  const void *item_buffers[] = {&item_validity, items}, *list_buffers[] = {NULL, offsets};
  struct ArrowArray child = {
      .length = 2 * row_count, .null_count = -1, .n_buffers = 2, .buffers = item_buffers, .release = release_array};
  struct ArrowArray *children[] = {&child};
  struct ArrowArray lists = {.length = row_count,
                             .n_buffers = 2,
                             .buffers = list_buffers,
                             .n_children = 1,
                             .children = children,
                             .release = release_array};

  sks_minmax *partial = new_aggregate();
  check(sks_minmax_update(partial, &lists, &error));
  check(sks_minmax_serialize(partial, NULL, 0, size, &error));
  void *state = malloc(*size);
  if (!state) exit(1);
  check(sks_minmax_serialize(partial, state, *size, size, &error));
  sks_minmax_free(partial);
  return state;
}

static void print_result(const char *name, sks_status status, struct ArrowArray *result) {
  if (status == SKS_INDETERMINATE) {
    printf("%s: indeterminate\n", name);
    return;
  }
  check(status);
  const int64_t *items = result->children[0]->buffers[1];
  printf("%s: [%" PRId64 ", %" PRId64 "]\n", name, items[0], items[1]);
  result->release(result);
}

int main(void) {
  /* The first worker has [3, null] twice and could name no minimum. It need not: only the finish decides. */
  size_t sizes[2];
  void *states[] = {worker(2, (const int64_t[]){3, 0, 3, 0}, 0x5, &sizes[0]),
                    worker(1, (const int64_t[]){1, 2}, 0x3, &sizes[1])};

  sks_minmax *total = new_aggregate();
  for (int i = 0; i < 2; i++) {
    check(sks_minmax_merge_serialized(total, states[i], sizes[i], &error));
    free(states[i]);
  }
  struct ArrowArray result;
  print_result("min", sks_minmax_min(total, &result, &error), &result);
  print_result("max", sks_minmax_max(total, &result, &error), &result);
  sks_minmax_free(total);
  return 0;
}
