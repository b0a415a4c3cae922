#include "check.h"

/* One block at a time comes from this arena, `misalignment` bytes past a cache line. */
static char arena[1 << 16];
static size_t misalignment, lent;

static char *lent_block(void) { return arena + (64 - (uintptr_t)arena % 64) + misalignment; }

static void *lend(size_t size) {
  if (lent != 0 || size > sizeof arena - 128) return NULL;
  lent = size;
  return memset(lent_block(), 0, size);
}

static void take_back(void *block) {
  CHECK(block == lent_block() && lent != 0);
  lent = 0;
}

static void a_filter_is_counted_and_stops_growing_when_refused(void) {
  sks_cuckoo *cuckoo;
  int64_t added = 0;
  OK(sks_cuckoo_new(NULL, &cuckoo, &error));
  CHECK(lent == sks_cuckoo_byte_size(cuckoo) + (misalignment ? 63 : 0));
  while (sks_cuckoo_insert_int64(cuckoo, added, NULL) == SKS_OK) added++;
  FAILS(sks_cuckoo_insert_int64(cuckoo, added, &error), SKS_ERR_MEMORY, "bytes");
  CHECK(added >= 1024);
  while (added--) CHECK(sks_cuckoo_may_contain_int64(cuckoo, added));
  sks_cuckoo_free(cuckoo);
  CHECK(lent == 0);
}

static void a_loader_takes_its_memory_when_told_to(const sks_cuckoo *source) {
  sks_cuckoo_loader *loader;
  sks_cuckoo_info info = {.struct_size = sizeof info};
  char header[128];
  uint64_t cursor = 0;
  size_t size;
  OK(sks_cuckoo_dump(source, &cursor, header, sizeof header, &size, &error));
  OK(sks_cuckoo_loader_new(header, size, 0, &loader, &error));
  CHECK(lent == 0);
  OK(sks_cuckoo_loader_reserve(loader, &error));
  OK(sks_cuckoo_loader_describe(loader, &info, &error));
  CHECK(info.bytes == sks_cuckoo_byte_size(source) && lent >= info.bytes);
  FAILS(sks_cuckoo_loader_verify(loader, &error), SKS_ERR_DAMAGED, "half loaded");
  OK(sks_cuckoo_loader_dump(loader, &cursor, header, sizeof header, &size, &error));
  CHECK(cursor == 0 && size == 0);
  sks_cuckoo_loader_free(loader);
  CHECK(lent == 0);
}

int main(void) {
  sks_cuckoo *earlier;
  sks_bloom *bloom;
  OK(sks_cuckoo_new(NULL, &earlier, &error));
  FAILS(sks_set_allocator(lend, NULL, &error), SKS_ERR_INVALID, "NULL");
  OK(sks_set_allocator(lend, take_back, &error));
  FAILS(sks_set_allocator(lend, take_back, &error), SKS_ERR_INVALID, "already");
  a_loader_takes_its_memory_when_told_to(earlier);
  sks_cuckoo_free(earlier);
  for (misalignment = 0; misalignment < 64; misalignment++) a_filter_is_counted_and_stops_growing_when_refused();
  FAILS(sks_bloom_new(&(sks_bloom_options){.expected_keys = 10000000}, &bloom, &error), SKS_ERR_MEMORY, "bytes");
  puts("done");
  return 0;
}
