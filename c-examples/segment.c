/* Writes a segment for an engine's own zones, maps it, and asks which zones a lookup has to read.
 *
 *   cc -std=c99 -Iinclude c-examples/segment.c -Ltarget/release -lskipstone -o segment
 *   LD_LIBRARY_PATH=target/release ./segment orders.segment
 */
#include <stdio.h>
#include <stdlib.h>

#include "skipstone.h"

enum { ZONES = 100, ROWS = 1000 };

static sks_error error;

static void check(sks_status status) {
  if (status != SKS_OK) {
    fprintf(stderr, "%s\n", error.message);
    exit(1);
  }
}

/* Stands in for the engine's storage: distinct ids in no order. */
static int64_t order_id(size_t zone, size_t row) { return (int64_t)((zone * ROWS + row) * 7919 % 1000003); }

static void write_segment(const char *path) {
  sks_segment_options options = {.struct_size = sizeof options, .zone_count = ZONES};
  sks_segment_writer *writer;
  check(sks_segment_writer_new(&options, &writer, &error));
  for (size_t zone = 0; zone < ZONES; zone++) {
    int64_t ids[ROWS];
    for (size_t row = 0; row < ROWS; row++) ids[row] = order_id(zone, row);
    sks_keys keys = {.type = SKS_KEY_INT64, .count = ROWS, .values = ids};
    check(sks_segment_writer_add_keys(writer, "order_id", zone, &keys, &error));
  }
  check(sks_segment_writer_write(writer, path, &error));
  sks_segment_writer_free(writer);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s FILE\n", argv[0]);
    return 2;
  }
  write_segment(argv[1]);

  sks_segment *segment;
  check(sks_segment_open(argv[1], &segment, &error));

  /* WHERE order_id IN (...). Were this to fail, every bit would be set, and reading on would still be right. */
  int64_t wanted[] = {order_id(17, 5), order_id(64, 900)};
  sks_keys keys = {.type = SKS_KEY_INT64, .count = 2, .values = wanted};
  uint8_t keep[(ZONES + 7) / 8];
  check(sks_segment_prune_keys(segment, "order_id", &keys, keep, ZONES, &error));
  for (size_t zone = 0; zone < ZONES; zone++) {
    if (keep[zone / 8] >> (zone % 8) & 1) printf("read zone %zu\n", zone);
  }
  sks_segment_free(segment);
  return 0;
}
