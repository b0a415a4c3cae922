#include "summary.h"

#define SUMMARY_VERSION 1
#define HEADER_BYTES offsetof(StoredSummary, state)
#define STATE_HEADER_BYTES 32
// At this rate a filter needs more than 8 bytes a key, so the state keeps its hashes about as long as they fit the cap.
#define LOWEST_FALSE_RATE 1e-7

static bool is_readable(const StoredSummary *stored) {
  return !VARATT_IS_EXTENDED(stored) && VARSIZE(stored) >= HEADER_BYTES && stored->version == SUMMARY_VERSION;
}

Verdict stored_verdict(const StoredSummary *stored, uint64 hash) {
  if (!is_readable(stored)) return UNREADABLE;
  if (stored->blocks == 0) return MAYBE;
  bool maybe;
  sks_status status = sks_adaptive_probe_serialized(stored->state, VARSIZE(stored) - HEADER_BYTES, hash, &maybe, NULL);
  return status != SKS_OK ? UNREADABLE : maybe ? MAYBE : ABSENT;
}

uint16 blocks_within(size_t room) {
  size_t headers = HEADER_BYTES + STATE_HEADER_BYTES;
  return room > headers ? (room - headers) / BLOCK_BYTES : 0;
}

static void set_blocks(Summary *summary, uint16 blocks) {
  summary->blocks = blocks;
  summary->good_rows = blocks * KEYS_PER_BLOCK;
}

static void give_up_unless_ok(Summary *summary, sks_status status) {
  if (status != SKS_OK) set_blocks(summary, 0);
}

static Summary *allocate(MemoryContext context, uint16 blocks) {
  Summary *summary = MemoryContextAllocZero(context, sizeof *summary);
  summary->builder = builder_allocate(context);
  set_blocks(summary, blocks);
  return summary;
}

Summary *summary_new(MemoryContext context, uint16 blocks) {
  Summary *summary = allocate(context, blocks);
  sks_adaptive_options options = {
      .struct_size = sizeof options, .false_rate = LOWEST_FALSE_RATE, .max_bytes = blocks * BLOCK_BYTES};
  if (blocks > 0) give_up_unless_ok(summary, sks_adaptive_new(&options, &summary->builder->handle, NULL));
  return summary;
}

Summary *summary_load(MemoryContext context, const StoredSummary *stored) {
  if (!is_readable(stored)) return allocate(context, 0);
  Summary *summary = allocate(context, stored->blocks);
  summary->rows = stored->rows;
  size_t size = VARSIZE(stored) - HEADER_BYTES;
  if (summary->blocks > 0) {
    give_up_unless_ok(summary, sks_adaptive_load(stored->state, size, &summary->builder->handle, NULL));
  }
  return summary;
}

// The state with every hash so far, or NULL if the summary has given up.
static sks_adaptive *flushed(Summary *summary) {
  if (summary->blocks > 0) give_up_unless_ok(summary, builder_flush(summary->builder, NULL));
  return summary->blocks > 0 ? summary->builder->handle : NULL;
}

double summary_false_rate(Summary *summary) {
  sks_adaptive *state = flushed(summary);
  sks_adaptive_info state_info = {.struct_size = sizeof state_info};
  if (!state || sks_adaptive_describe(state, &state_info, NULL) != SKS_OK) return 1;
  if (!state_info.capped) return 0;
  sks_bloom *filter;
  sks_bloom_info filter_info = {.struct_size = sizeof filter_info, .false_rate = 1};
  if (sks_adaptive_finish(state, &filter, NULL) != SKS_OK) return 1;
  sks_bloom_describe(filter, &filter_info, NULL);
  sks_bloom_free(filter);
  return filter_info.false_rate;
}

void summary_add(Summary *summary, const Key *key) {
  if (summary->rows < PG_UINT32_MAX) summary->rows++;
  if (summary->blocks == 0) return;
  give_up_unless_ok(summary, builder_add(summary->builder, key, NULL));
  // Keys may repeat, so only the filter can tell how many rows it is good for. It is asked until it first says no.
  bool is_due = summary->rows == summary->good_rows + summary->good_rows / 8;
  if (is_due && summary_false_rate(summary) <= GOOD_FALSE_RATE) summary->good_rows = summary->rows;
}

// Every summary of a column starts at one cap and takes the same steps down, so any two can be brought level.
static void lower_cap(Summary *summary) {
  sks_adaptive *state = flushed(summary);
  if (!state || summary->blocks == 1) {
    set_blocks(summary, 0);
    return;
  }
  uint16 factor = summary->blocks % 2 == 0 ? 2 : summary->blocks;
  set_blocks(summary, summary->blocks / factor);
  give_up_unless_ok(summary, sks_adaptive_fold(state, factor, NULL));
}

void summary_merge(Summary *into, Summary *from) {
  while (into->blocks != from->blocks) lower_cap(into->blocks > from->blocks ? into : from);
  into->rows = Min((uint64)into->rows + from->rows, PG_UINT32_MAX);
  // A state that is NULL makes the merge fail.
  if (into->blocks > 0) give_up_unless_ok(into, sks_adaptive_merge(into->builder->handle, flushed(from), NULL));
}

StoredSummary *summary_store(Summary *summary, MemoryContext context, size_t room) {
  while (flushed(summary) && HEADER_BYTES + sks_adaptive_serialized_size_bound(summary->builder->handle) > room) {
    lower_cap(summary);
  }
  sks_adaptive *state = flushed(summary);
  size_t size = sks_adaptive_serialized_size_bound(state);
  StoredSummary *stored = MemoryContextAlloc(context, HEADER_BYTES + size);
  if (state) give_up_unless_ok(summary, sks_adaptive_serialize(state, stored->state, size, &size, NULL));
  SET_VARSIZE(stored, HEADER_BYTES + (summary->blocks > 0 ? size : 0));
  stored->version = SUMMARY_VERSION;
  stored->blocks = summary->blocks;
  stored->rows = summary->rows;
  return stored;
}
