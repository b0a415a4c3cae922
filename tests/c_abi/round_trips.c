#include "check.h"

static const int64_t odd[] = {1, 3, 5}, even[] = {2, 4}, one_to_six[] = {1, 2, 3, 4, 5, 6};
static char buffer[1 << 16];

static uint8_t probe_one_to_six(const sks_bloom *bloom) {
  uint8_t bits;
  OK(sks_bloom_probe(bloom, KEYS(SKS_KEY_INT64, one_to_six), &bits, &error));
  return bits;
}

static sks_bloom *filter_of(uint32_t layout, const sks_keys *keys) {
  sks_bloom *bloom;
  OK(sks_bloom_new(&(sks_bloom_options){.layout = layout, .block_count = 12}, &bloom, &error));
  OK(sks_bloom_insert(bloom, keys, &error));
  return bloom;
}

static void filters(uint32_t layout) {
  sks_bloom *bloom = filter_of(layout, KEYS(SKS_KEY_INT64, odd)), *other = filter_of(layout, KEYS(SKS_KEY_INT64, even));
  sks_bloom *view, *copy, *folded;
  const size_t size = sks_bloom_serialized_size(bloom);
  FAILS(sks_bloom_serialize(bloom, buffer, size - 1, &error), SKS_ERR_INVALID, "needs");
  OK(sks_bloom_serialize(bloom, buffer, size, &error));
  OK(sks_bloom_view(buffer, size, &view, &error));
  OK(sks_bloom_load(buffer, size, &copy, &error));
  CHECK(probe_one_to_six(view) == 0x15 && sks_bloom_bitset(view) == (uint8_t *)buffer + 64);

  OK(sks_bloom_union(copy, other, &error));
  OK(sks_bloom_union(copy, copy, &error));
  OK(sks_bloom_fold(copy, 3, &folded, &error));
  CHECK(probe_one_to_six(folded) == 0x1f && sks_bloom_byte_size(folded) * 3 == sks_bloom_byte_size(copy));
  sks_bloom_info info = {.struct_size = sizeof info};
  OK(sks_bloom_describe(folded, &info, &error));
  CHECK(info.layout == layout && info.block_count == 4 && !info.poisoned && info.bits_set > 30 && info.bits_set <= 40);
  CHECK(info.estimated_keys > 4 && info.estimated_keys < 6 && info.false_rate > 0 && info.false_rate < 1e-6);

  uint64_t hashes[6];
  OK(sks_hash_keys(KEYS(SKS_KEY_INT64, one_to_six), layout, hashes, &error));
  CHECK(sks_bloom_may_contain_hash(copy, hashes[0]) && !sks_bloom_may_contain_hash(copy, hashes[5]));
  OK(sks_bloom_insert_hash(copy, hashes[5], &error));
  CHECK(sks_bloom_may_contain_int64(copy, 6));

  FAILS(sks_bloom_insert_int64(view, 6, &error), SKS_ERR_INVALID, "a view cannot be changed");
  CHECK(probe_one_to_six(view) == 0x3f);
  sks_bloom *all[] = {bloom, other, view, copy, folded};
  for (size_t i = 0; i < sizeof all / sizeof *all; i++) sks_bloom_free(all[i]);
}

static void single_keys(uint32_t layout) {
  sks_bloom *of[3];
  for (int i = 0; i < 3; i++) OK(sks_bloom_new(&(sks_bloom_options){.layout = layout}, &of[i], &error));
  OK(sks_bloom_insert_int32(of[0], -5, &error));
  OK(sks_bloom_insert_double(of[1], -0.0, &error));
  OK(sks_bloom_insert_bytes(of[2], NULL, 0, &error));
  CHECK(sks_bloom_may_contain_int32(of[0], -5) && !sks_bloom_may_contain_int32(of[0], 5));
  CHECK(sks_bloom_may_contain_double(of[1], 0.0) && !sks_bloom_may_contain_double(of[1], 5));
  CHECK(sks_bloom_may_contain_bytes(of[2], "", 0) && !sks_bloom_may_contain_bytes(of[2], "a", 1));
  for (int i = 0; i < 3; i++) sks_bloom_free(of[i]);
}

static void partial_states(void) {
  sks_adaptive *state, *other, *loaded;
  sks_bloom *bloom;
  size_t size;
  OK(sks_adaptive_new(NULL, &state, &error));
  OK(sks_adaptive_new(NULL, &other, &error));
  OK(sks_adaptive_insert(state, KEYS(SKS_KEY_INT64, odd), &error));
  OK(sks_adaptive_insert(other, KEYS(SKS_KEY_INT64, even), &error));
  OK(sks_adaptive_serialize(other, buffer, sks_adaptive_serialized_size_bound(other), &size, &error));
  FAILS(sks_adaptive_load(buffer, size - 1, &loaded, &error), SKS_ERR_DAMAGED, "cut short");
  uint64_t hashes[sizeof even / sizeof *even];
  bool maybe;
  OK(sks_hash_keys(KEYS(SKS_KEY_INT64, even), SKS_BLOOM_CACHE_LINE, hashes, &error));
  OK(sks_adaptive_probe_serialized(buffer, size, hashes[0], &maybe, &error));
  CHECK(maybe);
  OK(sks_adaptive_probe_serialized(buffer, size, ~hashes[0], &maybe, &error));
  CHECK(!maybe);
  FAILS(sks_adaptive_probe_serialized(buffer, size - 1, ~hashes[0], &maybe, &error), SKS_ERR_DAMAGED, "cut short");
  CHECK(maybe);
  OK(sks_adaptive_load(buffer, size, &loaded, &error));
  OK(sks_adaptive_merge(state, loaded, &error));
  OK(sks_adaptive_merge(state, state, &error));
  OK(sks_adaptive_finish(state, &bloom, &error));
  CHECK(probe_one_to_six(bloom) == 0x1f && sks_bloom_byte_size(bloom) == 64);
  sks_adaptive_info info = {.struct_size = sizeof info};
  OK(sks_adaptive_describe(state, &info, &error));
  CHECK(info.memory_bytes <= 256 + 5 * 32 && !info.capped && !info.poisoned);
  OK(sks_adaptive_fold(other, 2, &error));
  FAILS(sks_adaptive_merge(loaded, other, &error), SKS_ERR_MISMATCH, "max_bytes 67108864");
  FAILS(sks_adaptive_fold(other, 3, &error), SKS_ERR_INVALID, "cannot fold by 3");
  sks_bloom_free(bloom);
  sks_adaptive_free(state);
  sks_adaptive_free(other);
  sks_adaptive_free(loaded);
}

static void check_segment(sks_segment *segment) {
  uint8_t keep = 0;
  OK(sks_segment_verify(segment, &error));
  CHECK(sks_segment_zone_count(segment) == 3);
  OK(sks_segment_prune_keys(segment, "id", KEYS(SKS_KEY_INT64, even), &keep, 3, &error));
  CHECK(keep == 6);
  FAILS(sks_segment_prune_keys(segment, "di", KEYS(SKS_KEY_INT64, even), &keep, 3, &error), SKS_ERR_NOT_FOUND, "di");
  CHECK(keep == 7);
  FAILS(sks_segment_prune_keys(segment, "id", KEYS(SKS_KEY_INT64, even), &keep, 4, &error), SKS_ERR_INVALID, "has 3");
  CHECK(keep == 15);

  sks_bloom *view;
  const void *note;
  size_t size;
  OK(sks_segment_bloom(segment, "evens", &view, &error));
  CHECK(probe_one_to_six(view) == 0x0a);
  sks_bloom_free(view);
  FAILS(sks_segment_bloom(segment, "odds", &view, &error), SKS_ERR_NOT_FOUND, "odds");
  OK(sks_segment_note(segment, "pages", &note, &size, &error));
  CHECK(size == 4 && memcmp(note, "0-99", 4) == 0);
  sks_segment_free(segment);
}

static void segments(void) {
  sks_segment_writer *writer;
  sks_segment *segment;
  sks_bloom *evens = filter_of(SKS_BLOOM_CACHE_LINE, KEYS(SKS_KEY_INT64, even));
  OK(sks_segment_writer_new(&(sks_segment_options){.zone_count = 3}, &writer, &error));
  OK(sks_segment_writer_add_keys(writer, "id", 0, KEYS(SKS_KEY_INT64, odd), &error));
  OK(sks_segment_writer_add_filter(writer, "id", 1, evens, &error));
  OK(sks_segment_writer_add_bloom(writer, "evens", evens, &error));
  OK(sks_segment_writer_add_note(writer, "pages", "0-99", 4, &error));
  sks_bloom_free(evens);

  OK(sks_segment_writer_write(writer, "segment", &error));
  OK(sks_segment_open("segment", &segment, &error));
  check_segment(segment);
  OK(sks_segment_writer_serialize(writer, buffer + 1, sizeof buffer - 1, &error));
  OK(sks_segment_open_memory(buffer + 1, sks_segment_writer_serialized_size(writer), &segment, &error));
  check_segment(segment);
  sks_segment_writer_free(writer);
}

int main(void) {
  for (uint32_t layout = SKS_BLOOM_CACHE_LINE; layout <= SKS_BLOOM_PARQUET; layout++) {
    filters(layout);
    single_keys(layout);
  }
  partial_states();
  segments();
  CHECK(strlen(sks_version()) >= 5 && strlen(sks_simd_backend()) >= 4);
  puts("done");
  return 0;
}
