/* Tracks open sessions in a cuckoo filter that outgrows its capacity, then copies it to a replica in chunks.
 *
 *   cc -std=c99 -Iinclude c-examples/cuckoo.c -Ltarget/release -lskipstone -o cuckoo
 *   LD_LIBRARY_PATH=target/release ./cuckoo
 */
#include <stdio.h>
#include <stdlib.h>

#include "skipstone.h"

enum { OPENED = 50000, CLOSED = 45000 };

static sks_error error;

static void check(sks_status status) {
  if (status != SKS_OK) {
    fprintf(stderr, "%s\n", error.message);
    exit(1);
  }
}

static void describe(const char *name, const sks_cuckoo *cuckoo) {
  sks_cuckoo_info info = {.struct_size = sizeof info};
  check(sks_cuckoo_describe(cuckoo, &info, &error));
  printf("%s: items %llu, sub-filters %u\n", name, (unsigned long long)info.items, (unsigned)info.sub_filters);
}

static sks_cuckoo *replicate(const sks_cuckoo *cuckoo) {
  char chunk[4096];
  uint64_t cursor = 0;
  size_t size;
  sks_cuckoo_loader *loader;
  check(sks_cuckoo_dump(cuckoo, &cursor, chunk, sizeof chunk, &size, &error));
  check(sks_cuckoo_loader_new(chunk, size, 0, &loader, &error));
  while (!sks_cuckoo_loader_is_complete(loader)) {
    check(sks_cuckoo_dump(cuckoo, &cursor, chunk, sizeof chunk, &size, &error));
    check(sks_cuckoo_loader_add(loader, cursor, chunk, size, &error));
  }
  sks_cuckoo *replica;
  check(sks_cuckoo_loader_finish(loader, &replica, &error));
  return replica;
}

int main(void) {
  static int64_t ids[OPENED];
  for (int64_t id = 0; id < OPENED; id++) ids[id] = id;

  sks_cuckoo_options options = {.struct_size = sizeof options, .capacity = 10000};
  sks_cuckoo *open;
  check(sks_cuckoo_new(&options, &open, &error));
  sks_keys keys = {.type = SKS_KEY_INT64, .count = OPENED, .values = ids};
  check(sks_cuckoo_insert(open, &keys, NULL, &error));
  describe("opened", open);

  /* Only keys that were added may be deleted. */
  keys.count = CLOSED;
  check(sks_cuckoo_delete(open, &keys, NULL, &error));
  describe("closed", open);

  sks_cuckoo *replica = replicate(open);
  for (int64_t id = CLOSED - 1; id <= CLOSED; id++) {
    printf("%d: %s\n", (int)id, sks_cuckoo_may_contain_int64(replica, id) ? "maybe" : "absent");
  }
  sks_cuckoo_free(replica);
  sks_cuckoo_free(open);
  return 0;
}
