/* For an engine with its own Parquet writer: builds a column chunk's filter from two partial states without knowing
 * the distinct count, writes it as the file stores it, and reads it back.
 *
 *   cc -std=c99 -Iinclude c-examples/parquet_filter.c -Ltarget/release -lskipstone -o parquet_filter
 *   LD_LIBRARY_PATH=target/release ./parquet_filter
 */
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

/* A partial state of the thousand values from `first` on. */
static sks_adaptive *partial_state(int32_t first) {
  sks_adaptive_options options = {.struct_size = sizeof options, .layout = SKS_BLOOM_PARQUET};
  sks_adaptive *state;
  check(sks_adaptive_new(&options, &state, &error));
  int32_t values[1000];
  for (int32_t row = 0; row < 1000; row++) values[row] = first + row;
  sks_keys keys = {.type = SKS_KEY_INT32, .count = 1000, .values = values};
  check(sks_adaptive_insert(state, &keys, &error));
  return state;
}

int main(void) {
  sks_adaptive *state = partial_state(0), *other = partial_state(500);
  sks_bloom *built, *loaded;
  check(sks_adaptive_merge(state, other, &error));
  check(sks_adaptive_finish_for_parquet(state, &built, &error));

  size_t capacity = sks_bloom_byte_size(built) + SKS_PARQUET_HEADER_MAX, length;
  void *stored = malloc(capacity);
  check(sks_bloom_to_parquet(built, stored, capacity, &length, &error));
  printf("bloom_filter_length: %zu\n", length);

  const sks_keys like = {.type = SKS_KEY_INT32};
  check(sks_bloom_from_parquet(stored, length, &like, &loaded, &error));
  for (int32_t value = 1499; value <= 1500; value++) {
    printf("%d: %s\n", (int)value, sks_bloom_may_contain_int32(loaded, value) ? "maybe" : "absent");
  }

  free(stored);
  sks_bloom_free(loaded);
  sks_bloom_free(built);
  sks_adaptive_free(other);
  sks_adaptive_free(state);
  return 0;
}
