// What the index knows of one column in one range of pages: an adaptive filter's state, capped at the column's room.
// Nothing here raises the library's errors. A summary that fails gives up, and from then on matches every key.
#pragma once

#include "builder.h"

#define BLOCK_BYTES 64
// This many distinct keys in a block give a false rate just below GOOD_FALSE_RATE.
#define KEYS_PER_BLOCK 48
#define GOOD_FALSE_RATE 0.01

// docs/postgres.md has the format.
typedef struct {
  int32 varlena_header;
  uint16 version;
  // The cap, or 0 if the summary has given up and has no state.
  uint16 blocks;
  uint32 rows;
  char state[FLEXIBLE_ARRAY_MEMBER];
} StoredSummary;

typedef struct {
  Builder *builder;
  uint16 blocks;
  // How many rows were added, and how many of them are known to have kept GOOD_FALSE_RATE.
  uint32 rows, good_rows;
} Summary;

typedef enum { ABSENT, MAYBE, UNREADABLE } Verdict;

Verdict stored_verdict(const StoredSummary *stored, uint64 hash);
// The largest cap at which a stored summary takes at most `room` bytes.
uint16 blocks_within(size_t room);

Summary *summary_new(MemoryContext context, uint16 blocks);
Summary *summary_load(MemoryContext context, const StoredSummary *stored);
void summary_add(Summary *summary, const Key *key);
// `from` may be left with a lower cap.
void summary_merge(Summary *into, Summary *from);
// Lowers the cap until the result takes at most `room` bytes.
StoredSummary *summary_store(Summary *summary, MemoryContext context, size_t room);
// The chance of "maybe" for an absent key.
double summary_false_rate(Summary *summary);
