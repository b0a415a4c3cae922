#include "check.h"

static const int64_t one_to_six[] = {1, 2, 3, 4, 5, 6}, two_two_nine[] = {2, 2, 9};
static const double floats[] = {1, 2};
static char buffer[1 << 14];

static void bad_options(void) {
  const struct { sks_cuckoo_options options; const char *words; } cases[] = {
      {{.layout = 2}, "layout 2"},
      {{.bucket_size = 256}, "bucket size"},
      {{.fingerprint_bits = 12}, "8, 16 or 32"},
      {{.layout = SKS_CUCKOO_REDIS, .fingerprint_bits = 16}, "8 bits"},
      {{.layout = SKS_CUCKOO_REDIS, .capacity = 3}, "from 4 to"},
      {{.max_kicks = 65536}, "kicks"},
      {{.expansion = 32769}, "expansion"},
      {{.capacity = UINT64_MAX}, "limit"},
      {{.max_bytes = 100}, "the cap is 100"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    sks_cuckoo *cuckoo;
    FAILS(sks_cuckoo_new(&cases[i].options, &cuckoo, &error), SKS_ERR_INVALID, cases[i].words);
  }
}

static void a_full_filter_says_which_keys_it_took(void) {
  sks_cuckoo *cuckoo;
  uint8_t bits = 0, outcomes[3];
  uint64_t counts[3];
  OK(sks_cuckoo_new(&(sks_cuckoo_options){.capacity = 3, .expansion = SKS_CUCKOO_NO_GROWTH}, &cuckoo, &error));
  FAILS(sks_cuckoo_insert(cuckoo, KEYS(SKS_KEY_INT64, one_to_six), &bits, &error), SKS_ERR_FULL, "may not grow");
  CHECK(bits == 7);
  FAILS(sks_cuckoo_insert(cuckoo, KEYS(SKS_KEY_INT64, two_two_nine), NULL, &error), SKS_ERR_FULL, "full");
  FAILS(sks_cuckoo_insert_if_absent(cuckoo, KEYS(SKS_KEY_INT64, two_two_nine), outcomes, &error), SKS_ERR_FULL, "full");
  CHECK(outcomes[0] == SKS_CUCKOO_PRESENT && outcomes[2] == SKS_CUCKOO_NOT_ADDED);
  OK(sks_cuckoo_count(cuckoo, KEYS(SKS_KEY_INT64, two_two_nine), counts, &error));
  CHECK(counts[0] == 3 && counts[2] == 0);
  OK(sks_cuckoo_delete(cuckoo, KEYS(SKS_KEY_INT64, one_to_six), &bits, &error));
  CHECK(bits == 7);
  OK(sks_cuckoo_insert_if_absent(cuckoo, KEYS(SKS_KEY_INT64, two_two_nine), outcomes, &error));
  CHECK(outcomes[2] == SKS_CUCKOO_ADDED);
  OK(sks_cuckoo_compact(cuckoo, &error));

  sks_cuckoo_info info = {.struct_size = sizeof info};
  OK(sks_cuckoo_describe(cuckoo, &info, &error));
  CHECK(info.items == 3 && info.expansion == SKS_CUCKOO_NO_GROWTH && info.bytes == sks_cuckoo_byte_size(cuckoo));

  FAILS(sks_cuckoo_probe(cuckoo, KEYS(SKS_KEY_DOUBLE, floats), &bits, &error), SKS_ERR_MISMATCH, "integer");
  CHECK(bits == 3);
  FAILS(sks_cuckoo_delete(cuckoo, KEYS(99, floats), &bits, &error), SKS_ERR_INVALID, "key type");
  CHECK(bits == 0);
  FAILS(sks_cuckoo_probe(NULL, KEYS(SKS_KEY_DOUBLE, floats), &bits, &error), SKS_ERR_INVALID, "NULL");
  FAILS(sks_cuckoo_count(NULL, KEYS(SKS_KEY_DOUBLE, floats), counts, &error), SKS_ERR_INVALID, "NULL");
  CHECK(bits == 3 && counts[1] == UINT64_MAX);
  CHECK(sks_cuckoo_may_contain_bytes(cuckoo, "x", 1) && sks_cuckoo_count_int64(NULL, 1) == UINT64_MAX);
  sks_cuckoo_free(cuckoo);
}

static void single_keys_and_storage(uint32_t layout) {
  sks_cuckoo *cuckoo, *view, *copy;
  bool done = true;
  OK(sks_cuckoo_new(&(sks_cuckoo_options){.layout = layout}, &cuckoo, &error));
  OK(sks_cuckoo_insert_bytes(cuckoo, "a", 1, &error));
  OK(sks_cuckoo_insert_bytes(cuckoo, "a", 1, &error));
  OK(sks_cuckoo_insert_if_absent_bytes(cuckoo, "a", 1, &done, &error));
  CHECK(!done && sks_cuckoo_count_bytes(cuckoo, "a", 1) == 2);
  OK(sks_cuckoo_delete_bytes(cuckoo, "a", 1, &done, &error));
  CHECK(done);

  const size_t size = sks_cuckoo_serialized_size(cuckoo);
  OK(sks_cuckoo_serialize(cuckoo, buffer, size, &error));
  OK(sks_cuckoo_view(buffer, size, &view, &error));
  OK(sks_cuckoo_load(buffer, size, &copy, &error));
  FAILS(sks_cuckoo_delete_bytes(view, "a", 1, NULL, &error), SKS_ERR_INVALID, "a view cannot be changed");
  OK(sks_cuckoo_delete_bytes(copy, "a", 1, NULL, &error));
  CHECK(sks_cuckoo_may_contain_bytes(view, "a", 1) && !sks_cuckoo_may_contain_bytes(copy, "a", 1));
  sks_cuckoo_free(copy);

  sks_segment_writer *writer;
  sks_segment *segment;
  OK(sks_segment_writer_new(NULL, &writer, &error));
  OK(sks_segment_writer_add_cuckoo(writer, "letters", view, &error));
  OK(sks_segment_writer_write(writer, "segment", &error));
  sks_segment_writer_free(writer);
  sks_cuckoo_free(view);
  OK(sks_segment_open("segment", &segment, &error));
  OK(sks_segment_cuckoo(segment, "letters", &view, &error));
  CHECK(sks_cuckoo_count_bytes(view, "a", 1) == 1 && !sks_cuckoo_may_contain_bytes(view, "b", 1));
  sks_cuckoo_free(view);
  sks_segment_free(segment);

  sks_cuckoo_loader *loader;
  uint64_t cursor = 0;
  size_t len;
  FAILS(sks_cuckoo_dump(cuckoo, &cursor, buffer, 37, &len, &error), SKS_ERR_INVALID, "the header needs");
  OK(sks_cuckoo_dump(cuckoo, &cursor, buffer, 128, &len, &error));
  FAILS(sks_cuckoo_loader_new(buffer, len, 1000, &loader, &error), SKS_ERR_INVALID, "the cap is 1000");
  OK(sks_cuckoo_loader_new(buffer, len, 0, &loader, &error));
  FAILS(sks_cuckoo_loader_finish(loader, &copy, &error), SKS_ERR_DAMAGED, "half loaded");
  CHECK(copy == NULL);
  for (int chunk = 0; chunk < 2; chunk++) OK(sks_cuckoo_dump(cuckoo, &cursor, buffer, sizeof buffer, &len, &error));
  CHECK(cursor == 0 && len == 0);
  sks_cuckoo_free(cuckoo);
}

static void single_integers(void) {
  sks_cuckoo *cuckoo;
  bool done = false;
  OK(sks_cuckoo_new(NULL, &cuckoo, &error));
  OK(sks_cuckoo_insert_int64(cuckoo, 0, &error));
  OK(sks_cuckoo_insert_if_absent_int64(cuckoo, 1, &done, &error));
  CHECK(done && sks_cuckoo_count_int64(cuckoo, 0) == 1);
  OK(sks_cuckoo_delete_int64(cuckoo, 2, &done, &error));
  CHECK(!done && sks_cuckoo_may_contain_int64(cuckoo, 1) && !sks_cuckoo_may_contain_int64(cuckoo, 2));
  sks_cuckoo_free(cuckoo);
}

int main(void) {
  bad_options();
  a_full_filter_says_which_keys_it_took();
  single_keys_and_storage(SKS_CUCKOO_NATIVE);
  single_keys_and_storage(SKS_CUCKOO_REDIS);
  single_integers();
  puts("done");
  return 0;
}
