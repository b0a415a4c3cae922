#include <math.h>

#include "check.h"

static const int64_t one_two[] = {1, 2}, nine[] = {11, 12, 13, 14, 15, 16, 17, 18, 19};
static const double floats[] = {1, 2};

static sks_bloom *filter_of_one_two(void) {
  sks_bloom *bloom;
  OK(sks_bloom_new(NULL, &bloom, NULL));
  OK(sks_bloom_insert(bloom, KEYS(SKS_KEY_INT64, one_two), NULL));
  return bloom;
}

static void bad_options(void) {
  sks_bloom *bloom;
  sks_adaptive *adaptive;
  sks_segment_writer *writer;
  const double rates[] = {NAN, -0.5, 1, 2, INFINITY, 1e-8};
  for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
    bloom = (sks_bloom *)&bloom;
    FAILS(sks_bloom_new(&(sks_bloom_options){.false_rate = rates[i]}, &bloom, &error), SKS_ERR_INVALID, "false rate");
    CHECK(bloom == NULL);
    FAILS(sks_adaptive_new(&(sks_adaptive_options){.false_rate = rates[i]}, &adaptive, &error), SKS_ERR_INVALID, "rate");
    FAILS(sks_segment_writer_new(&(sks_segment_options){.false_rate = rates[i]}, &writer, &error), SKS_ERR_INVALID, "rate");
  }
  FAILS(sks_bloom_new(&(sks_bloom_options){.layout = 7}, &bloom, &error), SKS_ERR_INVALID, "layout 7");
  FAILS(sks_adaptive_new(&(sks_adaptive_options){.layout = 7}, &adaptive, &error), SKS_ERR_INVALID, "layout 7");
  FAILS(sks_adaptive_new(&(sks_adaptive_options){.max_bytes = 63}, &adaptive, &error), SKS_ERR_INVALID, "max_bytes");
  FAILS(sks_bloom_new(&(sks_bloom_options){.expected_keys = UINT64_MAX}, &bloom, &error), SKS_ERR_INVALID, "limit");
  FAILS(sks_bloom_new(&(sks_bloom_options){.block_count = UINT32_MAX}, &bloom, &error), SKS_ERR_INVALID, "blocks");
  FAILS(sks_segment_writer_new(&(sks_segment_options){.zone_count = SIZE_MAX}, &writer, &error), SKS_ERR_INVALID, "zones");
  FAILS(sks_bloom_new(&(sks_bloom_options){.struct_size = 3}, &bloom, &error), SKS_ERR_INVALID, "struct_size");
  FAILS(sks_adaptive_new(&(sks_adaptive_options){.reserved = 7}, &adaptive, &error), SKS_ERR_UNSUPPORTED, "lacks");
  FAILS(sks_bloom_new(NULL, NULL, &error), SKS_ERR_INVALID, "out is NULL");
  CHECK(sks_bloom_new(NULL, NULL, NULL) == SKS_ERR_INVALID);
}

static void options_of_other_releases(void) {
  sks_bloom *bloom;
  /* An older caller's struct ends before `layout`, so what lies there is not read. */
  sks_bloom_options older = {.struct_size = offsetof(sks_bloom_options, layout), .expected_keys = 1, .layout = 7};
  OK(sks_bloom_new(&older, &bloom, &error));
  CHECK(sks_bloom_byte_size(bloom) == 64);
  sks_bloom_free(bloom);

  struct { sks_bloom_options known; uint64_t added; } newer = {{.struct_size = sizeof newer}, 0};
  OK(sks_bloom_new(&newer.known, &bloom, &error));
  sks_bloom_free(bloom);
  newer.added = 1;
  FAILS(sks_bloom_new(&newer.known, &bloom, &error), SKS_ERR_UNSUPPORTED, "this release lacks");
}

/* Each call with these nine keys fails, answers "maybe", and poisons what it would have changed. */
static void bad_keys(sks_keys keys, sks_status status, const char *words) {
  sks_bloom *bloom = filter_of_one_two();
  uint8_t bits[3] = {0, 0, 0};
  uint32_t selection[9];
  size_t selected = 0;
  keys.count = 9;
  FAILS(sks_bloom_probe(bloom, &keys, bits, &error), status, words);
  CHECK(bits[0] == 0xff && bits[1] == 1 && bits[2] == 0);
  FAILS(sks_bloom_select(bloom, &keys, selection, &selected, &error), status, words);
  CHECK(selected == 9 && selection[0] == 0 && selection[8] == 8);

  FAILS(sks_bloom_insert(bloom, &keys, &error), status, words);
  bits[0] = bits[1] = 0;
  OK(sks_bloom_probe(bloom, KEYS(SKS_KEY_INT64, nine), bits, &error));
  CHECK(bits[0] == 0xff && bits[1] == 1 && sks_bloom_may_contain_int64(bloom, 77));
  char buffer[4096];
  FAILS(sks_bloom_serialize(bloom, buffer, sizeof buffer, &error), SKS_ERR_POISONED, "poisoned");
  FAILS(sks_bloom_insert_int64(bloom, 1, &error), SKS_ERR_POISONED, "poisoned");
  sks_bloom_free(bloom);

  sks_bloom_shared *shared;
  bloom = filter_of_one_two();
  OK(sks_bloom_share(bloom, &shared, &error));
  FAILS(sks_bloom_shared_insert(shared, &keys, &error), status, words);
  sks_bloom_shared_free(shared);
  CHECK(sks_bloom_may_contain_int64(bloom, 77));
  sks_bloom_free(bloom);

  sks_adaptive *adaptive;
  OK(sks_adaptive_new(NULL, &adaptive, &error));
  OK(sks_adaptive_insert(adaptive, KEYS(SKS_KEY_INT64, one_two), &error));
  FAILS(sks_adaptive_insert(adaptive, &keys, &error), status, words);
  FAILS(sks_adaptive_finish(adaptive, &bloom, &error), SKS_ERR_POISONED, "poisoned");
  FAILS(sks_adaptive_serialize(adaptive, buffer, sizeof buffer, &selected, &error), SKS_ERR_POISONED, "poisoned");
  sks_adaptive_free(adaptive);
}

static void null_pointers(void) {
  sks_bloom *bloom = filter_of_one_two(), *out;
  sks_segment *segment;
  uint8_t bits = 0;
  FAILS(sks_bloom_probe(NULL, KEYS(SKS_KEY_INT64, one_two), &bits, &error), SKS_ERR_INVALID, "bloom is NULL");
  CHECK(bits == 3 && sks_bloom_may_contain_int64(NULL, 1) && sks_bloom_may_contain_bytes(bloom, NULL, 1));
  FAILS(sks_bloom_probe(bloom, NULL, &bits, &error), SKS_ERR_INVALID, "keys is NULL");
  FAILS(sks_bloom_probe(bloom, KEYS(SKS_KEY_INT64, one_two), NULL, &error), SKS_ERR_INVALID, "maybe_bits is NULL");
  OK(sks_bloom_probe(bloom, &(sks_keys){.type = SKS_KEY_INT64}, NULL, &error));
  FAILS(sks_bloom_insert(NULL, KEYS(SKS_KEY_INT64, one_two), &error), SKS_ERR_INVALID, "bloom is NULL");
  FAILS(sks_bloom_insert_int64(NULL, 1, &error), SKS_ERR_INVALID, "bloom is NULL");
  FAILS(sks_bloom_describe(bloom, NULL, &error), SKS_ERR_INVALID, "info is NULL");
  FAILS(sks_bloom_load(NULL, 9, &out, &error), SKS_ERR_INVALID, "data is NULL");
  FAILS(sks_bloom_view(nine, sizeof nine, &out, &error), SKS_ERR_DAMAGED, "not a Skipstone Bloom filter");
  FAILS(sks_segment_open(NULL, &segment, &error), SKS_ERR_INVALID, "path is NULL");
  FAILS(sks_segment_open("missing", &segment, &error), SKS_ERR_NOT_FOUND, "missing: ");
  bits = 0;
  FAILS(sks_segment_prune_keys(NULL, "a", KEYS(SKS_KEY_INT64, one_two), &bits, 5, &error), SKS_ERR_INVALID, "NULL");
  CHECK(bits == 31 && sks_bloom_byte_size(NULL) == 0 && sks_segment_zone_count(NULL) == 0);

  /* No buffer can be as long as this count says, so none is written. */
  bits = 0;
  const sks_keys endless = {.type = SKS_KEY_INT64, .count = SIZE_MAX / 2, .values = one_two};
  FAILS(sks_bloom_probe(bloom, &endless, &bits, &error), SKS_ERR_INVALID, "keys are more than");
  CHECK(bits == 0);

  CHECK(!sks_bloom_may_contain_int64(bloom, 77) && sks_bloom_may_contain_double(bloom, 77));
  FAILS(sks_bloom_union(bloom, NULL, &error), SKS_ERR_INVALID, "from is NULL");
  CHECK(sks_bloom_may_contain_int64(bloom, 77));
  sks_bloom_free(bloom);
  sks_bloom_free(NULL);
  sks_adaptive_free(NULL);
  sks_segment_free(NULL);
  sks_segment_writer_free(NULL);
}

static void a_failed_writer_writes_nothing(void) {
  sks_segment_writer *writer;
  OK(sks_segment_writer_new(&(sks_segment_options){.zone_count = 1}, &writer, &error));
  OK(sks_segment_writer_add_keys(writer, "a", 0, KEYS(SKS_KEY_DOUBLE, floats), &error));
  FAILS(sks_segment_writer_add_keys(writer, "a", 0, NULL, &error), SKS_ERR_INVALID, "keys is NULL");
  FAILS(sks_segment_writer_write(writer, "segment", &error), SKS_ERR_POISONED, "poisoned");
  CHECK(fopen("segment", "r") == NULL);
  sks_segment_writer_free(writer);
}

int main(void) {
  bad_options();
  options_of_other_releases();
  bad_keys((sks_keys){.type = 0, .values = nine}, SKS_ERR_INVALID, "unknown key type 0");
  bad_keys((sks_keys){.type = 99, .values = nine}, SKS_ERR_INVALID, "unknown key type 99");
  bad_keys((sks_keys){.type = SKS_KEY_INT64}, SKS_ERR_INVALID, "keys.values is NULL");
  bad_keys((sks_keys){.type = SKS_KEY_BYTES, .values = nine}, SKS_ERR_INVALID, "keys.offsets is NULL");
  bad_keys((sks_keys){.type = SKS_KEY_FIXED_BYTES, .values = nine}, SKS_ERR_INVALID, "needs a width");
  bad_keys((sks_keys){.type = SKS_KEY_FIXED_BYTES, .values = nine, .width = SIZE_MAX}, SKS_ERR_INVALID, "cannot be");
  bad_keys((sks_keys){.type = SKS_KEY_INT64, .values = nine, .offset = SIZE_MAX}, SKS_ERR_INVALID, "cannot be");
  bad_keys((sks_keys){.type = SKS_KEY_ARROW}, SKS_ERR_INVALID, "arrow_schema is NULL");
  bad_keys((sks_keys){.type = SKS_KEY_INT64, .values = nine, .unit = 9}, SKS_ERR_INVALID, "unknown key unit 9");
  bad_keys((sks_keys){.type = SKS_KEY_INT64, .values = nine, .reserved = {1}}, SKS_ERR_UNSUPPORTED, "reserved");
  bad_keys((sks_keys){.type = SKS_KEY_DOUBLE, .values = nine}, SKS_ERR_MISMATCH, "holds integer keys");
  bad_keys((sks_keys){.type = SKS_KEY_INT64, .values = nine, .unit = SKS_UNIT_DATE}, SKS_ERR_MISMATCH, "date");
  null_pointers();
  a_failed_writer_writes_nothing();
  puts("done");
  return 0;
}
